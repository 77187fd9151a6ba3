import os
from contextlib import suppress

from verifleet_agent.kit import DRIFT, PORTION, SLACK, Trial, loads, verifier
from verifleet_agent.verifiers.memory._statistics import Statistics, require_accounting


@verifier(
    claim="Data that waits in a pipe is charged to the cgroup that wrote it, until the pipe is closed",
    needs=["memory.hierarchy=v2"],
    control="do the work outside the subtree",
    source="pipe: account to kmemcg",
)
def verify(trial: Trial) -> None:
    require_accounting("kmem")
    stats, load = Statistics(trial), trial.load(PORTION // 2)
    worker = trial.spawn(stats.home)

    worker.call(fill_pipes, load)

    trial.expect_range("usage", stats.top.usage, "bytes", least=load, most=load + SLACK)
    worker.call(loads.release)
    trial.expect_soon("usage_after_close", lambda: stats.top.usage, "bytes", most=2 * DRIFT)


def fill_pipes(size: int) -> None:
    while size > 0:
        outlet, inlet = os.pipe2(os.O_NONBLOCK)
        loads.hold(os.fdopen(outlet, "rb", buffering=0))
        with suppress(BlockingIOError):
            while True:
                size -= os.write(inlet, bytes(1 << 16))
        os.close(inlet)
