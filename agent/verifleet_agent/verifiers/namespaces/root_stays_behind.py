from verifleet_agent.kit import Trial, loads, verifier
from verifleet_agent.verifiers.namespaces._views import path_of


@verifier(
    claim="A cgroup namespace keeps its root when its creator moves, and shows every other cgroup relative "
    "to that root",
    needs=["core.hierarchy=v2"],
    control="move first, and make the namespace there",
    source="Documentation/admin-guide/cgroup-v2.rst, Namespace: The Root and Views",
)
def verify(trial: Trial) -> None:
    _, top, below, _, cousin = trial.scratch.tree("a", "a/top", "a/top/below", "b", "b/cousin")
    creator, other = trial.spawn(below if trial.control else top), trial.spawn(cousin)
    creator.call(loads.unshare, loads.CLONE_NEWCGROUP)

    below.add(creator.pid)
    trial.expect_equal("below", creator.call(path_of, creator.pid), "/below")
    trial.expect_equal("cousin", creator.call(path_of, other.pid), "/../../b/cousin")
    cousin.add(creator.pid)
    trial.expect_equal("moved_out", creator.call(path_of, creator.pid), "/../../b/cousin")
