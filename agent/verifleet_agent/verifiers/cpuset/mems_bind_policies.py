import os
import struct

from verifleet_agent.kit import Blocked, Trial, attempt, loads, verifier
from verifleet_agent.verifiers.cpuset._lists import on_node, two_nodes

SET_MEMPOLICY = {"x86_64": 238, "aarch64": 237}
PREFERRED, BIND = 1, 2
SIZE = 4 << 20


@verifier(
    claim="A memory policy cannot name only a node outside cpuset.mems (EINVAL), and one that was set before "
    "puts no memory there",
    needs=["cpuset.hierarchy=v2"],
    control="grant both nodes",
    source="Documentation/admin-guide/mm/numa_memory_policy.rst, Memory Policies and cpusets",
)
def verify(trial: Trial) -> None:
    first, last = two_nodes()
    if os.uname().machine not in SET_MEMPOLICY or last > 62:
        raise Blocked("the verifier cannot set a memory policy here", "Use an x86-64 or arm64 host")
    leaf = trial.scratch.enable("cpuset").child("leaf")
    worker = trial.spawn(leaf)
    if (answer := attempt(worker.call, set_policy, BIND, first)) in ("EPERM", "ENOSYS"):
        raise Blocked(f"set_mempolicy() is refused ({answer})", "Let seccomp allow it")
    trial.expect_equal("while_granted", answer, "ok")

    leaf.write("cpuset.mems", f"{first},{last}" if trial.control else last)
    size = trial.record("load", on_node(worker, last) + SIZE, "bytes")  # more than the heap that moved there
    worker.call(loads.touch_small_pages, size)

    trial.expect_range("on_the_granted_node", on_node(worker, last), "bytes", least=size)
    for name, mode in (("bind", BIND), ("prefer", PREFERRED)):
        trial.expect_equal(name, attempt(worker.call, set_policy, mode, first), "EINVAL")


def set_policy(mode: int, node: int) -> None:
    loads.libc("syscall", SET_MEMPOLICY[os.uname().machine], mode, struct.pack("Q", 1 << node), 64)
