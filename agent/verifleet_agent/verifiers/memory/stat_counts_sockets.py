import socket
from contextlib import suppress

from verifleet_agent.kit import DRIFT, PORTION, Blocked, Trial, loads, verifier
from verifleet_agent.verifiers.memory._statistics import Statistics, require_accounting


@verifier(
    claim="Data that waits in a TCP socket is charged to its cgroup, as sock in memory.stat",
    needs=["memory.hierarchy=v2"],
    control="do the work outside the subtree",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.stat, and Memory",
)
def verify(trial: Trial) -> None:
    require_accounting("socket")
    stats = Statistics(trial)
    worker = trial.spawn(stats.home)

    try:
        queued = trial.record("queued", worker.call(fill_connection), "bytes")
    except OSError as error:
        raise Blocked(f"there is no TCP on loopback ({error.strerror})", "Bring lo up") from None

    stats.expect("sock", queued // 2, 3 * queued + DRIFT)
    trial.expect_range("usage", stats.top.usage, "bytes", least=stats.of("sock") + stats.of("anon") // 2)
    worker.call(loads.release)
    stats.expect("sock", 0, queued // 4, name="sock_after_close")


def fill_connection() -> int:
    server = loads.hold(socket.create_server(("127.0.0.1", 0)))
    client = loads.hold(socket.create_connection(server.getsockname()))
    loads.hold(server.accept()[0])
    sent = 0
    with suppress(BlockingIOError):
        while sent < PORTION // 2:
            sent += client.send(bytes(1 << 16), socket.MSG_DONTWAIT)
    return sent
