from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.io._disk import Disk, counted


@verifier(
    claim="io.stat shows a cgroup's discards even if it has neither read nor written",
    needs=["io.hierarchy=v2", "io.device"],
    control="discard twice",
    source="Documentation/admin-guide/cgroup-v2.rst, io.stat; blkcg_print_one_stat()",
)
def verify(trial: Trial) -> None:
    disk, worker = Disk(trial), trial.spawn(trial.scratch)

    for _ in range(2 if trial.control else 1):
        worker.call(disk.discard, 1 << 20)

    trial.expect_equal("only_discards", counted(trial.scratch, disk, "dios"), "dios=1")
