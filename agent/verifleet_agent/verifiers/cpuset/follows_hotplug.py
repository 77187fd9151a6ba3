from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.cpuset._lists import allowed, listed, spelled, two_cpus
from verifleet_agent.verifiers.cpuset._partitions import cpu_switch


@verifier(
    claim="An offline CPU leaves cpuset.cpus.effective but not cpuset.cpus, and is granted again when it "
    "returns",
    needs=["cpuset.hierarchy=v2", "cpu.count>=2", "disposable", "root", "!container"],
    control="leave the CPU online",
    source="Documentation/admin-guide/cgroup-v2.rst, cpuset.cpus and cpuset.cpus.effective",
)
def verify(trial: Trial) -> None:
    first, last = two_cpus()
    wide, parent, child = trial.scratch.tree("wide", "parent", "parent/child", enable="cpuset")
    for cgroup in (wide, parent):
        cgroup.write("cpuset.cpus", f"{first},{last}")
    child.write("cpuset.cpus", last)
    worker, in_wide = trial.spawn(child, pinned=False), trial.spawn(wide, pinned=False)

    def granted() -> str:
        return f"{child.read('cpuset.cpus.effective')}, and the process {allowed(worker.pid)}"

    for name, online, due in (("offline", int(trial.control), first), ("online", 1, last)):
        trial.host.write(cpu_switch(last), online)
        wanted = f"{due}, and the process {due}"
        trial.soon(lambda: granted() == wanted)  # noqa: B023
        trial.expect_equal(f"granted_{name}", granted(), wanted)
        both = spelled(list({first, due}))
        trial.soon(lambda: allowed(in_wide.pid) == both)  # noqa: B023
        trial.expect_equal(f"wide_granted_{name}", spelled(listed(wide, "cpuset.cpus.effective")), both)
        trial.expect_equal(f"wide_allowed_{name}", allowed(in_wide.pid), both)
        trial.expect_equal(f"asked_{name}", child.read("cpuset.cpus"), str(last))
