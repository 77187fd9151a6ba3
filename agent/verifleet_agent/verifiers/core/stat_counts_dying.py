from verifleet_agent.kit import Cgroup, Trial, loads, verifier


@verifier(
    claim="A removed cgroup that a zombie still holds is in nr_dying_descendants of every ancestor, until "
    "the zombie is reaped",
    needs=["has.cgroup.stat"],
    control="leave the cgroup in place",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.stat",
)
def verify(trial: Trial) -> None:
    top, parent, grave = trial.scratch.tree("top", "top/parent", "top/parent/grave")
    zombie = trial.spawn(grave)
    zombie.start(loads.leave)
    zombie.await_end()
    if not trial.control:
        grave.remove()

    trial.expect_equal("parent", dying(parent), 1, "cgroups")
    trial.expect_equal("grandparent", dying(top), 1, "cgroups")
    zombie.stop()
    trial.soon(lambda: dying(top) + dying(parent) == 0, 60)
    trial.expect_equal("once_reaped", dying(top) + dying(parent), 0, "cgroups")


def dying(cgroup: Cgroup) -> int:
    return cgroup.number("cgroup.stat", "nr_dying_descendants")
