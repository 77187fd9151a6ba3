from functools import partial

from verifleet_agent.kit import Trial, listen, verifier
from verifleet_agent.verifiers.freezer._observe import frozen


@verifier(
    claim="poll() on cgroup.events hears of freezing and of thawing, in the cgroup and in its descendants",
    needs=["has.cgroup.freeze"],
    control="freeze a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.freeze",
)
def verify(trial: Trial) -> None:
    parent, child, sibling = trial.scratch.tree("parent", "parent/child", "sibling")
    trial.spawn(child)

    for event, value in (("freeze", 1), ("thaw", 0)):
        listeners = listen("cgroup.events", parent, child)
        (sibling if trial.control else parent).write("cgroup.freeze", value)
        for name, cgroup, listener in zip(("parent", "child"), (parent, child), listeners):
            trial.expect_soon(f"{name}_after_{event}", partial(frozen, cgroup), least=value, most=value)
            trial.expect_notice(f"{name}_hears_{event}", listener)
