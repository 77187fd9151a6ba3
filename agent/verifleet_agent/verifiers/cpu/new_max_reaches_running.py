from verifleet_agent.kit import Trial, eventually, verifier
from verifleet_agent.verifiers.cpu._spinning import spinners


@verifier(
    claim="Setting cpu.max throttles a process that is already spinning, and lifting it lets one go that is "
    "throttled",
    needs=["cpu.hierarchy=v2", "has.cpu.max"],
    control="do not lift it",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.max",
)
def verify(trial: Trial) -> None:
    leaf = trial.scratch
    (worker,) = spinners(trial, leaf)
    trial.require(eventually(lambda: worker.cpu_seconds > 0.03), "the process did not spin")

    leaf.write("cpu.max", "1000 100000")
    trial.expect_soon("throttled", lambda: leaf.number("cpu.stat", "nr_throttled"), "periods", least=1)
    if not trial.control:
        leaf.write("cpu.max", "max")

    before = worker.cpu_seconds
    trial.expect_soon("time_once_lifted", lambda: round(worker.cpu_seconds - before, 3), "s", least=0.15)
    leaf.write("cpu.max", "max")  # or it would be slow to die
