from verifleet_agent.kit import PORTION, Trial, listen, loads, verifier


@verifier(
    claim="Under memory_localevents, memory.events leaves out what happens in descendants",
    needs=["memory.hierarchy=v2", "sysctl.vm.panic_on_oom!=2", "disposable", "root", "!container"],
    control="mount without the option",
    source="Documentation/admin-guide/cgroup-v2.rst, Mounting",
)
def verify(trial: Trial) -> None:
    trial.host.mount_option("memory_localevents", not trial.control)
    parent, leaf = trial.scratch.tree("parent", "parent/leaf", enable="memory")
    file = loads.uncached_file(trial.load(PORTION))
    own, above = listen("memory.events", leaf.limit_memory(PORTION // 2), parent)

    trial.spawn(leaf).call(loads.read_through, file)

    trial.expect_range("leaf", leaf.number("memory.events", "max"), least=1)
    trial.expect_equal("parent", parent.number("memory.events", "max"), 0)
    trial.expect_notice("leaf_hears", own)
    trial.expect_notice("parent_hears", above, False)
