import os

from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.cpuset._lists import allowed, two_cpus


@verifier(
    claim="A process keeps the CPU that it chose with sched_setaffinity when cpuset.cpus widens, and gets it "
    "back after a change that ruled it out",
    needs=["cpuset.hierarchy=v2", "cpu.count>=2", "kernel.version>=6.2"],
    control="choose no CPU",
    source="sched: Enforce user requested affinity",
)
def verify(trial: Trial) -> None:
    first, last = two_cpus()
    leaf, both = trial.scratch.enable("cpuset").child("leaf"), f"{first},{last}"
    leaf.write("cpuset.cpus", last)
    worker = trial.spawn(leaf, pinned=False)
    if not trial.control:
        os.sched_setaffinity(worker.pid, {last})

    for name, cpus, due in (("widened", both, last), ("ruled_out", first, first), ("back", both, last)):
        leaf.write("cpuset.cpus", cpus)
        trial.expect_equal(name, allowed(worker.pid), str(due))
