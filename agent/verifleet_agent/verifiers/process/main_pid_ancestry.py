import os
import subprocess

from verifleet_agent.kit import Trial, ancestors, systemd, verifier


@verifier(
    claim="A process in a unit sits in the unit's cgroup and has its main PID as itself or an ancestor; an "
    "outsider that exports the same environment has neither",
    needs=["systemd", "program.systemd-run", "program.systemctl"],
    control="start the outsider inside the unit",
    source="systemd.service(5), $MAINPID; systemd.exec(5), $INVOCATION_ID",
)
def verify(trial: Trial) -> None:
    user = os.geteuid() != 0
    with systemd.service(user=user) as unit:
        shell = int(unit.ask("echo $$"))
        child, second_child = (int(unit.ask("sleep 600 >/dev/null 2>&1 & echo $!")) for _ in range(2))
        listed = systemd.properties(unit.name, "MainPID", "ControlGroup", user=user)
        main = trial.record("main_pid", int(listed["MainPID"]))
        exported = environment(shell)
        trial.require(b"INVOCATION_ID" in exported, "the unit exports no INVOCATION_ID")

        pipe = subprocess.PIPE
        with subprocess.Popen(
            ["sh", "-c", "echo; read _"], env=exported, stdin=pipe, stdout=pipe
        ) as impostor:
            assert impostor.stdout
            impostor.stdout.readline()  # until its exec is complete, its environment cannot be read
            trial.require(environment(impostor.pid) == exported, "the environments differ")
            outsider = second_child if trial.control else impostor.pid
            for name, pid, inside in (
                ("main", shell, True),
                ("child", child, True),
                ("outsider", outsider, False),
            ):
                trial.expect_equal(f"{name}_in_cgroup", listed["ControlGroup"] in cgroups(pid), inside)
                trial.expect_equal(f"{name}_under_main_pid", main in (pid, *ancestors(pid)), inside)


def environment(pid: int) -> "dict[bytes, bytes]":
    with open(f"/proc/{pid}/environ", "rb") as file:
        return {name: value for name, _, value in (e.partition(b"=") for e in file.read().split(b"\0") if e)}


def cgroups(pid: int) -> "list[str]":
    with open(f"/proc/{pid}/cgroup") as file:
        return [line.rstrip("\n").split(":", 2)[2] for line in file]
