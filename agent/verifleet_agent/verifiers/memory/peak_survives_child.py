from verifleet_agent.kit import LOAD, SLACK, Trial, touch_and_exit, verifier


@verifier(
    claim="Recreating a child cgroup does not reset memory.peak of its parent or grandparent",
    needs=["memory.hierarchy=v2", "has.memory.peak"],
    control="recreate the parent too",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.peak",
)
def verify(trial: Trial) -> None:
    grandparent = trial.scratch.enable("memory").child("grandparent").enable("memory")
    parent = grandparent.child("parent").enable("memory")
    child = parent.child("child")

    def peaks(moment: str) -> "list[int]":
        family = {"grandparent": grandparent, "parent": parent, "child": child}
        return [
            trial.record(f"{n}_peak_{moment}", c.number("memory.peak"), "bytes") for n, c in family.items()
        ]

    touch_and_exit(child, trial.record("load", LOAD, "bytes"))
    before, old_inode = peaks("before"), child.inode
    trial.require(min(before) >= LOAD, "the load was not charged to the child and both its ancestors")

    child.remove()
    if trial.control:
        parent.remove()
        parent = grandparent.child("parent").enable("memory")
    child = parent.child("child")
    after = peaks("after")
    trial.require(child.inode != old_inode, "the child is still the old cgroup")

    trial.expect(after[0] == before[0], f"the grandparent's peak went from {before[0]} to {after[0]} bytes")
    trial.expect(after[1] == before[1], f"the parent's peak went from {before[1]} to {after[1]} bytes")
    trial.expect(after[2] < SLACK, f"the new child began with a peak of {after[2]} bytes")
