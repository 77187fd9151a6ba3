from verifleet_agent.kit import DRIFT, PORTION, Trial, loads, verifier
from verifleet_agent.verifiers.swap._returns import SIZE, read_back, swap_out
from verifleet_agent.verifiers.swap._room import swapping_tree


@verifier(
    claim="A page that comes back from swap is charged to the cgroup that swapped it out, even if its "
    "process has moved",
    needs=["memory.hierarchy=v2", "swap.bytes>=128MiB", "sysctl.vm.swappiness>0", "has.memory.swap.current"],
    control="have the process use new memory",
    source="Documentation/admin-guide/cgroup-v2.rst, Memory Ownership",
)
def verify(trial: Trial) -> None:
    _, home = swapping_tree(trial)
    worker, elsewhere = swap_out(trial, home), trial.scratch.child("elsewhere")
    elsewhere.add(worker.pid)

    if trial.control:
        worker.call(loads.touch_small_pages, SIZE)
    else:
        worker.call(read_back)

    trial.expect_range("home", home.usage, "bytes", least=SIZE - DRIFT)
    trial.expect_range("elsewhere", elsewhere.usage, "bytes", most=PORTION // 4)
