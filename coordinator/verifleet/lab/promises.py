"""The facts that a lab host's entry stands for, and whether a guest lived up to them."""

import re

from verifleet.lab.architectures import ARCHITECTURES
from verifleet.lab.spec import GuestSpec
from verifleet_agent.contract.conditions import Term, parse
from verifleet_agent.contract.facts import CONFIG, Facts


def promises(spec: GuestSpec) -> tuple[str, ...]:
    """A guest's entry is a promise of these facts. A PASS on one that is something else is in doubt."""
    return tuple(_asked(spec, {}))


def mismatches(spec: GuestSpec, facts: Facts) -> list[str]:
    """Where the probed facts differ from what was asked for. A fact that was not probed says nothing."""
    found = [
        words
        for promise, words in _asked(spec, facts).items()
        if _is_broken(parse(promise)[0].terms[0], facts)
    ]
    # Only a warning: a kernel with no v1 memory controller, booted hybrid, is still what was asked for.
    memory, expected = facts.get("memory.hierarchy"), "v2" if spec.cgroup == "v2" else "v1"
    is_explained = (
        facts.get("cgroup.mode") not in (None, spec.cgroup) or facts.get("memory.cause") == "disabled-at-boot"
    )
    if "memory.hierarchy" in facts and memory != expected and not is_explained:
        place = f"on {memory}" if memory else "mounted nowhere"
        found.append(
            f"Asked for cgroup {spec.cgroup}, but the memory controller is {place}, not on {expected}."
        )
    return found


def _is_broken(promise: Term, facts: Facts) -> bool:
    is_seen = facts.get(promise.fact) is not None or (
        promise.fact in facts and promise.fact.startswith(CONFIG)
    )
    return is_seen and not promise.holds(facts)


def _asked(spec: GuestSpec, facts: Facts) -> dict[str, str]:
    """Each condition that the entry stands for, with the words for a guest that does not meet it."""
    asked = {}
    if spec.kernel[0].isdigit():
        asked[f"kernel.version={spec.kernel}"] = (
            f"kernel {spec.kernel}, but it runs {facts.get('kernel.release')}"
        )
    asked[f"cgroup.mode={spec.cgroup}"] = (
        f"cgroup {spec.cgroup}, but the visible mounts are {facts.get('cgroup.mode')}"
    )
    if spec.swap:
        asked["swap.bytes>0"] = "swap, but there is none"
    else:
        asked["swap.bytes=0"] = "no swap, but has some"
    if spec.login == "root":
        asked["root"] = "the login root, but runs as an unprivileged user"
    else:
        asked["!root"] = f"the login {spec.login}, but runs as root"
    if spec.container:
        asked["container"] = "a container, but sees none"
    else:
        asked["!container"] = "no container, but is in one"
    if spec.arch != "amd64":
        asked[f"kernel.arch={ARCHITECTURES[spec.arch].uname}"] = (
            f"{spec.arch}, but it is {facts.get('kernel.arch')}"
        )
    if spec.cpus > 1 and not re.search(r"\b(isolcpus|maxcpus|nr_cpus|nosmp)\b", spec.cmdline):
        asked[f"cpu.count={spec.cpus}"] = f"{spec.cpus} CPUs, but may use {facts.get('cpu.count')}"
    if spec.flavour == "rt":
        asked["config.PREEMPT_RT=y"] = "the flavour rt, but the kernel was built without PREEMPT_RT"
    if spec.flavour == "16k":
        asked["page.bytes=16384"] = f"16K pages, but they have {facts.get('page.bytes')} bytes"
    return {promise: f"Asked for {words}." for promise, words in asked.items()}
