"""What the verifiers of memory.min and memory.low share."""

from __future__ import annotations

from verifleet_agent.kit import DRIFT, PORTION, Trial, charge_cache


def contest(trial: Trial, name: str, settings: dict[str, object]) -> dict[str, int]:
    """Reclaims from two cgroups that hold equal page cache. Returns what each lost.

    They are "leaf", which is below "parent", and "rival", beside it. `settings` has their values of a file.
    """
    names = ("parent", "leaf", "rival")
    cgroups = dict(
        zip(names, trial.scratch.forbid_swap().tree("parent", "parent/leaf", "rival", enable="memory"))
    )
    trial.load(2 * PORTION)
    for key, value in settings.items():
        cgroups[key].write(name, value)
    del cgroups["parent"]
    for cgroup in cgroups.values():
        charge_cache(trial, cgroup, PORTION)
    before = {key: cgroup.usage for key, cgroup in cgroups.items()}

    trial.scratch.squeeze(trial.scratch.usage - PORTION // 2)

    return {key: before[key] - cgroup.usage for key, cgroup in cgroups.items()}


def expect_spared(trial: Trial, lost: dict[str, int], spared: str) -> None:
    (other,) = set(lost) - {spared}
    trial.expect_range(f"{spared}_lost", lost[spared], "bytes", most=DRIFT)
    trial.expect_range(f"{other}_lost", lost[other], "bytes", least=PORTION // 2 - DRIFT)


def protect(trial: Trial, name: str) -> None:
    """The control protects the rival."""
    settings: dict[str, object] = (
        {"rival": "max"} if trial.control else dict.fromkeys(("parent", "leaf"), PORTION * 5 // 4)
    )
    expect_spared(trial, contest(trial, name, settings), "leaf")


def limit_by_parent(trial: Trial, name: str) -> None:
    """The control protects the parent wholly, and the rival not at all."""
    settings: dict[str, object] = {"leaf": "max", "parent": PORTION // 4, "rival": "max"}
    expect_spared(
        trial, contest(trial, name, {"leaf": "max", "parent": "max"} if trial.control else settings), "rival"
    )
