import time

from verifleet_agent.kit import Trial, verifier
from verifleet_agent.kit.triggers import fired, require_short_windows, set_trigger
from verifleet_agent.verifiers.pressure._stalls import contend


@verifier(
    claim="Under a lasting stall a trigger fires again, but only once in each window",
    needs=["has.cpu.pressure", "root"],
    control="use five triggers",
    source="Documentation/accounting/psi.rst, Monitoring for pressure thresholds",
)
def verify(trial: Trial) -> None:
    require_short_windows()
    trial.scratch.stalled("cpu")
    contend(trial, trial.scratch)  # before the clock starts: on a busy host this alone can take a window
    began, count = time.monotonic(), 0
    triggers = [set_trigger(trial.scratch, "some 10000 500000") for _ in range(5 if trial.control else 1)]

    def fired_three_times() -> bool:
        nonlocal count
        count += sum(map(fired, triggers))
        return count >= 3

    trial.expect_equal("fired_again", trial.soon(fired_three_times), True)
    trial.expect_range("third_came_after", round(time.monotonic() - began, 2), "s", least=1)
