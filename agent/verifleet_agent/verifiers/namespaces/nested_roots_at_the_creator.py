from verifleet_agent.kit import Trial, loads, verifier
from verifleet_agent.verifiers.namespaces._views import path_of


@verifier(
    claim="A cgroup namespace that is made inside another has its creator's cgroup as its root",
    needs=["core.hierarchy=v2", "root"],
    control="make no second namespace",
    source="Documentation/admin-guide/cgroup-v2.rst, Namespace: The Root and Views",
)
def verify(trial: Trial) -> None:
    outer, inner = trial.scratch.tree("outer", "outer/inner")
    creator = trial.spawn(outer)
    creator.call(loads.unshare, loads.CLONE_NEWCGROUP)
    stayer = creator.call(loads.fork_sleeper)
    inner.add(creator.pid)

    creator.call(loads.unshare, 0 if trial.control else loads.CLONE_NEWCGROUP)

    trial.expect_equal("sees_itself_at", creator.call(path_of, creator.pid), "/")
    trial.expect_equal("sees_outer_root_at", creator.call(path_of, stayer), "/..")
