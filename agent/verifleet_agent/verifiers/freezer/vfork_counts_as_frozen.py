import os
import signal

from verifleet_agent.kit import Trial, eventually, loads, verifier
from verifleet_agent.verifiers.freezer._observe import frozen

CLONE_VFORK = 0x4000


@verifier(
    claim="A parent that waits in vfork() does not hold up freezing, and stays frozen when its child ends",
    needs=["has.cgroup.freeze"],
    control="do not freeze",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.freeze; "
    "tools/testing/selftests/cgroup/test_freezer.c",
)
def verify(trial: Trial) -> None:
    cold, warm = trial.scratch.tree("cold", "warm")
    parent = trial.spawn(cold)
    parent.start(loads.clone_into, warm.path, loads.sleep_forever, loads.CLONE_INTO_CGROUP | CLONE_VFORK)
    waits = eventually(lambda: not parent.busy or (warm.members() and parent.state == "D"))
    if not parent.busy:
        parent.finish()  # says why there is no child
    trial.require(waits, "the parent did not come to wait for its child")
    (child,) = warm.members()

    cold.write("cgroup.freeze", 0 if trial.control else 1)
    trial.expect_soon("frozen", lambda: frozen(cold), least=1)

    os.kill(child, signal.SIGKILL)
    trial.expect_equal("returns_while_frozen", eventually(lambda: not parent.busy, 0.2), False)
    cold.write("cgroup.freeze", 0)
    trial.expect_equal("returns_after_thaw", trial.soon(lambda: not parent.busy), True)
