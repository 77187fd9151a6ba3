from verifleet_agent.kit import Trial, loads, verifier
from verifleet_agent.verifiers.namespaces._views import path_of


@verifier(
    claim="In a new cgroup namespace a process sees its cgroup as /, and a sibling as /../NAME; the view "
    "from outside is unchanged",
    needs=["core.hierarchy=v2"],
    control="do not make the namespace",
    source="Documentation/admin-guide/cgroup-v2.rst, Namespace: The Root and Views",
)
def verify(trial: Trial) -> None:
    insider, neighbour = (trial.spawn(trial.scratch.child(name)) for name in ("inside", "beside"))

    insider.call(loads.unshare, 0 if trial.control else loads.CLONE_NEWCGROUP)

    trial.expect_equal("sees_itself_at", insider.call(path_of, insider.pid), "/")
    trial.expect_equal("sees_sibling_at", insider.call(path_of, neighbour.pid), "/../beside")
    trial.expect_equal("seen_from_outside_at", trial.scratch.locate(insider.pid), "inside")
