from verifleet_agent.kit import DRIFT, PORTION, Blocked, Cgroup, Trial, charge_anonymous, verifier


@verifier(
    claim="memory.numa_stat shows memory under the node that it is on",
    needs=["memory.hierarchy=v2", "cpuset.hierarchy=v2", "has.memory.numa_stat"],
    control="allocate on another node",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.numa_stat",
)
def verify(trial: Trial) -> None:
    leaf = trial.scratch
    nodes = [name[1:] for name in leaf.fields("memory.numa_stat", "anon")]
    node = nodes[0 if trial.control else -1]
    # Not by the cpuset files, or a fault in those would hide as BLOCKED.
    if Cgroup("/proc/self").read("status").partition("Mems_allowed_list:")[2].split()[0].isdigit():
        raise Blocked(
            "the scratch cgroup is granted only one memory node",
            "Boot with numa=fake=2 on a kernel built with CONFIG_NUMA_EMU=y",
        )
    leaf.write("cpuset.mems", node)
    load = trial.load(PORTION)

    charge_anonymous(trial, leaf, load)

    trial.expect_soon("on_that_node", lambda: anonymous(leaf, nodes[-1]), "bytes", least=load - DRIFT)
    trial.expect_range("on_another", anonymous(leaf, nodes[0]), "bytes", most=DRIFT)


def anonymous(cgroup: Cgroup, node: str) -> int:
    return int(cgroup.fields("memory.numa_stat", "anon")[f"N{node}"])
