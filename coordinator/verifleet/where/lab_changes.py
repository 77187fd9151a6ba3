"""The change to a lab host's entry that would meet one need, and entries as TOML."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from verifleet.lab import grid
from verifleet.lab.spec import GuestSpec
from verifleet.where import expected
from verifleet_agent.contract import needs, remedies
from verifleet_agent.contract.conditions import Condition, Term, parse_size
from verifleet_agent.contract.facts import SYSCTL

MODES = ("v2", "hybrid", "v1")
_KERNELS = [*product(("amd64", "arm64"), ("cloud", "rt")), ("arm64", "16k")]
_MEMORIES = (*(1 << power for power in range(10, 18)), 512, 256)


def adjusted(guest: GuestSpec, need: Condition) -> GuestSpec | None:
    """Never on another series, which would be another host."""
    return next(
        (changed for term in need.terms for changed in _options(guest, term) if changed != guest), None
    )


def with_flag(guest: GuestSpec, flag: str) -> GuestSpec:
    """In the place of any other value that its command line gives that parameter."""
    name = flag.partition("=")[0]
    return replace(guest, cmdline=f"{without_flags(guest, f'{name}=').cmdline} {flag}".strip())


def without_flags(guest: GuestSpec, start: str) -> GuestSpec:
    return replace(guest, cmdline=" ".join(w for w in guest.cmdline.split() if not w.startswith(start)))


def lines(guest: GuestSpec, unlike: GuestSpec, always: tuple[str, ...] = ()) -> list[str]:
    """Those of its entry in which it differs."""
    values = {
        key: getattr(guest, key)
        for key in grid.KEYS
        if key in always or getattr(guest, key) != getattr(unlike, key)
    }
    spelled = {"memory": grid.size_text(guest.memory), "container": guest.container or "none"}
    return [
        f"{key} = {json.dumps(spelled.get(key, value), ensure_ascii=False)}" for key, value in values.items()
    ]


def _options(guest: GuestSpec, term: Term) -> Iterator[GuestSpec]:
    if term.fact.startswith(SYSCTL):
        if (setting := remedies.sysctl_for(term)) and not any(c.isspace() or c == '"' for c in setting):
            yield with_flag(guest, SYSCTL + setting)
    elif package := expected.PACKAGES.get(needs.program_of(term) or ""):
        yield replace(guest, packages=tuple(sorted({*guest.packages, package})))
    else:
        for other in _variants(guest, term):
            # On a series whose facts can be told. None of these changes hangs on it.
            sides = expected.extremes(replace(other, kernel="6.12"))
            if all(term.fact in facts and term.holds(facts) for facts in sides):
                yield other


def _variants(guest: GuestSpec, term: Term) -> list[GuestSpec]:
    counts = (
        cpus
        for cpus in grid.COUNTS["cpus"]
        if cpus in (1, 2) or cpus - (parse_size(term.operand) or 0) in (0, 1)
    )
    has_flavours = guest.kernel_spec.is_debians or guest.kernel_spec.is_from_git
    kernels = [kernel for kernel in _KERNELS if has_flavours]
    kernels.sort(key=lambda kernel: (kernel[0] != guest.arch) + (kernel[1] != guest.flavour))
    by_fact = {
        "cgroup.mode": [replace(guest, cgroup=mode) for mode in MODES],
        "swap.bytes swap.kinds": [replace(guest, swap=not guest.swap)],
        "root": [replace(guest, login=login) for login in ("root", "user")],
        "container": [replace(guest, container=kind) for kind in (None, "privileged")],
        "cpu.count": [replace(guest, cpus=cpus) for cpus in counts],
        "ram.bytes": [replace(guest, memory=memory) for memory in _MEMORIES],
        "io.device": [replace(guest, disks=0 if guest.disks else 1)],
        "kernel.arch page.bytes config.PREEMPT_RT": [replace(guest, arch=a, flavour=f) for a, f in kernels],
    }
    return next((guests for facts, guests in by_fact.items() if term.fact in facts.split()), [])
