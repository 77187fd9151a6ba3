from verifleet_agent.kit import PORTION, Trial, loads, verifier
from verifleet_agent.verifiers.memory._bells import bell, rang


@verifier(
    claim="On v1, reclaim at a limit is told to the cgroup's listeners on memory.pressure_level, and to its "
    "parent's only if they ask for the hierarchy",
    needs=["memory.hierarchy=v1", "!config.PREEMPT_RT", "sysctl.vm.panic_on_oom!=2"],
    control="set the limit above the load",
    source="Documentation/admin-guide/cgroup-v1/memory.rst, Memory Pressure",
)
def verify(trial: Trial) -> None:
    parent, leaf = trial.scratch.tree("parent", "parent/leaf", enable="memory")
    file = loads.uncached_file(trial.load(2 * PORTION))
    leaf.limit_memory(4 * PORTION if trial.control else PORTION // 2)
    own = bell(leaf, "memory.pressure_level", "low")
    above = {mode: bell(parent, "memory.pressure_level", f"low,{mode}") for mode in ("hierarchy", "local")}

    trial.spawn(leaf).call(loads.read_through, file)

    trial.expect_equal("own", trial.soon(lambda: rang(own)), True)
    trial.expect_equal("hierarchy_above", trial.soon(lambda: rang(above["hierarchy"])), True)
    trial.expect_equal("local_above", rang(above["local"]), False)
