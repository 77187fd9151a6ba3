import ctypes
import socket
import struct

from verifleet_agent.kit import PAGE, Trial, loads, verifier
from verifleet_agent.verifiers.memory._statistics import Statistics, require_accounting

SO_ATTACH_FILTER, RETURN = 26, 6
FILTERS = 200


@verifier(
    claim="Socket filters, which the kernel keeps in pages from vmalloc(), are vmalloc in memory.stat until "
    "their sockets are closed",
    needs=["memory.hierarchy=v2"],
    control="do the work outside the subtree",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.stat; kernel/bpf/core.c, bpf_prog_alloc()",
)
def verify(trial: Trial) -> None:
    require_accounting("kmem")
    require_accounting("bpf")
    stats = Statistics(trial)
    stats.of("vmalloc")
    worker = trial.spawn(stats.home)

    worker.call(attach_filters)

    stats.expect("vmalloc", FILTERS * PAGE * 3 // 4, FILTERS * PAGE * 2)
    worker.call(loads.release)
    stats.expect("vmalloc", 0, FILTERS * PAGE // 2, name="vmalloc_after_close")


def attach_filters() -> None:
    code = ctypes.create_string_buffer(struct.pack("HBBI", RETURN, 0, 0, 0))
    for _ in range(FILTERS):
        filtered = loads.hold(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        filtered.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, struct.pack("HP", 1, ctypes.addressof(code)))
