from dataclasses import replace
from pathlib import Path

import pytest
from msgspec import structs

from tests.support.records import matrix_of
from verifleet.catalogue.verifier import Verifier
from verifleet.changes.diff import Diff, compare, one_per_cell
from verifleet.hosts.host import Host
from verifleet.hosts.selection import Target
from verifleet.lab.spec import GuestSpec
from verifleet.nightly import bisecting
from verifleet.nightly.settings import Settings
from verifleet.results.observation import Observation
from verifleet_agent.contract.messages import Program

OLD, NEW = "a" * 12, "b" * 12


def side(verdict, release, names=("v",)):
    matrix = matrix_of(*((name, "h", verdict) for name in names))
    facts = {"kernel.release": release, "kernel.version": release.partition("-")[0]}
    attempts = (cell.shown for cell in matrix.cells)
    return one_per_cell(
        Observation(
            structs.replace(a, probe=replace(a.probe, facts=facts), suite="v" * ("/" in a.verifier) or None),
            matrix.run,
        )
        for a in attempts
    )


def commands(before, after, kernel="6.12", verifiers=()):
    target = Target(Host("h", "lab" if kernel else "ssh", guest=kernel and GuestSpec(kernel)))
    settings = Settings(verifiers, (target,), 0, Path(), None, (), None)
    lines = bisecting.commands(Diff(None, "tonight", compare(before, after)), settings)
    return [line.removeprefix("verifleet bisect ") for line in lines]


@pytest.mark.parametrize(
    ("kernel", "old", "new", "wanted"),
    [
        ("6.12", "6.12.111-1", "6.12.117-1", ["v --on h --good 6.12.111 --bad 6.12.117"]),
        (None, "6.12.111-1", "6.12.117-1", ["v --on LAB_HOST --good 6.12.111 --bad 6.12.117"]),
        ("git:/@main", f"7.3.0-g{OLD}", f"7.3.1-g{NEW}", [f"v --on h --repo / --good {OLD} --bad {NEW}"]),
        ("git:/@main", f"7.3.0-g{OLD}", f"7.3.0-g{OLD}", []),
        ("6.12", "6.12.111-1", "6.12.111-1", []),
    ],
)
def test_a_regression_on_another_kernel_gets_its_command(kernel, old, new, wanted):
    assert commands(side("PASS", old), side("FAIL", new), kernel) == wanted


def test_a_case_stands_for_its_suite_and_a_loss_is_no_regression():
    names = ("v", "v/one case")
    before = side("PASS", "6.1.1", names)

    assert commands(before, side("FAIL", "6.1.2", names)) == ["'v/one case' --on h --good 6.1.1 --bad 6.1.2"]
    assert commands(before, side("BLOCKED", "6.1.2", names)) == []


@pytest.mark.parametrize(
    ("word", "old", "new", "wanted"),
    [
        ("{artifact}", "6.12.1-1", "6.12.2-1", ["v --on h --good 6.12.1 --bad 6.12.2 --artifact PATH"]),
        ("{artifact}", f"7.3.0-g{OLD}", f"7.3.1-g{NEW}", []),
        ("{subject}", "6.12.1-1", "6.12.2-1", []),
    ],
)
def test_a_kernels_command_brings_what_the_verifier_uses_or_is_left_out(word, old, new, wanted):
    verifier = Verifier.make("v", "", "exit", Program(1, command=["cat", word]))
    assert commands(side("PASS", old), side("FAIL", new), verifiers=(verifier,)) == wanted
