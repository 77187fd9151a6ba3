"""What was seen and what to do about it, in words, for each cause."""

from __future__ import annotations

from verifleet_agent.contract.conditions import Term, version_parts
from verifleet_agent.contract.facts import (
    CONFIG,
    CORE,
    INTERFACES,
    ONLY_ON_V1,
    PEAK_RESET,
    SYSCTL,
    Facts,
    Value,
    interface,
)
from verifleet_agent.contract.verdicts import Cause, Obstacle

_CONFIG = {
    "memory": "CONFIG_MEMCG",
    "cpu": "CONFIG_CGROUP_SCHED",
    "pids": "CONFIG_CGROUP_PIDS",
    "io": "CONFIG_BLK_CGROUP",
    "cpuset": "CONFIG_CPUSETS",
    "hugetlb": "CONFIG_CGROUP_HUGETLB",
    "misc": "CONFIG_CGROUP_MISC (5.13 or later)",
    "freezer": "CONFIG_CGROUP_FREEZER",
    "devices": "CONFIG_CGROUP_DEVICE",
    CORE: "CONFIG_CGROUPS (4.5 or later)",
}
# From these releases on, a controller's v1 code is an option that is off by default.
_V1_CONFIG = {"memory": ("6.11", "CONFIG_MEMCG_V1"), "cpuset": ("6.12", "CONFIG_CPUSETS_V1")}
CONTROLLER_CAUSES = (*(cause for cause in Cause if cause.rank <= Cause.OCCUPIED.rank), Cause.NO_PRIVILEGE)
AS_ROOT = 'Log in as root, or set via = ["sudo", "-n"] for this host'
_BOOT_V2 = "Boot with systemd.unified_cgroup_hierarchy=1"
_LEGACY_FLAGS = {
    "hybrid": "systemd.unified_cgroup_hierarchy=0",
    "v1": "systemd.unified_cgroup_hierarchy=0 systemd.legacy_systemd_cgroup_controller=1",
}
_FORCE_LEGACY = "SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1"
SYSCTL_DEFAULTS = {"vm.swappiness": 60, "vm.panic_on_oom": 0}


def controller_obstacle(cause: Cause, controller: str, facts: Facts, wanted: str | None = None) -> Obstacle:
    """`wanted` is the hierarchy on which the controller is needed, if that matters."""
    it = "the cgroup2 tree" if controller == CORE else f"the {controller} controller"
    option = v1_option(controller, facts)
    to_v1 = boot_in("hybrid", facts) + (f" on a kernel built with {option}=y" if option else "")
    mount = to_v1 if wanted == "v1" or controller in ONLY_ON_V1 else _BOOT_V2
    if facts.get("container"):
        mount = f"Mount /sys/fs/cgroup in the container. If its host lacks it too: {mount}"
    reason, remedy = {
        Cause.NOT_BUILT: (f"this kernel lacks {it}", _build_with(_CONFIG[controller])),
        Cause.DISABLED_AT_BOOT: _switched_off(it, controller, facts),
        Cause.NOT_MOUNTED: (f"{it} is not mounted anywhere that this login can see", mount),
        Cause.HELD_BY_V1: (f"{it} is bound to cgroup v1, and this needs it on v2", _BOOT_V2),
        Cause.HELD_BY_V2: (f"{it} is on cgroup v2, and this needs it on v1", to_v1),
        Cause.NOT_DELEGATED: (f"{it} is not delegated to this login", _delegate(controller, facts)),
        Cause.READ_ONLY: (
            "cgroupfs is mounted read-only",
            "Start the container with --privileged, or give it a writable cgroup mount"
            if facts.get("container")
            else "Mount cgroupfs read-write, or drop ProtectControlGroups= from the unit that runs the agent",
        ),
        Cause.THREADED: (
            f"the agent sits in a threaded subtree, where {it} cannot work",
            "Start the agent in a cgroup whose cgroup.type is domain, or name one as cgroup_parent",
        ),
        Cause.OCCUPIED: (
            f"the container's root cgroup holds processes, so it cannot pass on {it}",
            "Set disposable = true to let the agent move them to a child cgroup",
        ),
        Cause.NO_PRIVILEGE: (f"the files that describe {it} cannot be read", AS_ROOT),
    }[cause]
    return Obstacle(cause, reason, remedy)


SCRATCH_FORBIDDEN = Obstacle(
    Cause.NO_SCRATCH,
    "this needs a scratch cgroup, and the host has scratch = false",
    "Remove scratch = false if Verifleet may make cgroups there, or use another host",
)


def no_scratch(reason: str) -> Obstacle:
    return Obstacle(
        Cause.NO_SCRATCH,
        reason,
        "Set cgroup_parent to an empty cgroup that Verifleet may own, "
        "or disposable = true if nothing else on the host matters",
    )


def boot_in(mode: str, facts: Facts) -> str:
    """How this host's systemd can be brought to a cgroup mode."""
    if mode == "v2":
        return _BOOT_V2
    flags, systemd = _LEGACY_FLAGS[mode], _systemd_version(facts)
    if refuses_v1(facts):
        return f"Use another host: systemd {systemd} has no cgroup v1. With 255 or older, boot with {flags}"
    if systemd:
        return f"Boot with {flags} {_FORCE_LEGACY}" if systemd >= 256 else f"Boot with {flags}"
    return f"Boot with {flags} (systemd 256 and 257 also need {_FORCE_LEGACY}, and 258 has no v1)"


def refuses_v1(facts: Facts) -> bool:
    return _systemd_version(facts) >= 258


def v1_option(controller: str, facts: Facts) -> str | None:
    """The build option for want of which this kernel has the controller only on v2, or may have."""
    since, option = _V1_CONFIG.get(controller, ("", ""))
    is_built = facts.get(option.replace("CONFIG_", CONFIG))
    return option if since and _version(facts) >= version_parts(since) and not is_built else None


def predates(name: str, facts: Facts) -> bool:
    """Whether the kernel is older than the mainline release that brought an interface file."""
    return () < _version(facts) < version_parts(interface(name).since or "")


def boot_linux(version: str) -> str:
    return f"Boot Linux {version} or later"


def boot_flag_for(name: str, facts: Facts) -> str | None:
    """The flag that switches on an interface file, which this kernel is new enough to have."""
    if predates(name, facts):
        return None
    if name.endswith(".pressure"):
        return None if facts.get("has.cpu.pressure") or facts.get("config.PSI", "y") is None else "psi=1"
    accounts_swap = ".memsw." in name or name.startswith("memory.swap.")
    return "swapaccount=1" if accounts_swap and _version(facts) < (6, 1) else None  # since then it is ignored


def missing_interface(name: str, facts: Facts) -> Obstacle:
    reason = "memory.peak cannot be reset" if name == PEAK_RESET else f"cgroups have no {name}"
    flag = boot_flag_for(name, facts)
    if predates(name, facts):
        remedy = boot_linux(str(interface(name).since))
    elif flag == "psi=1" and is_disabled("pressure", facts):
        remedy = "Remove cgroup_disable=pressure from the kernel command line and reboot"
    elif flag == "psi=1":
        remedy = "Boot with psi=1" + (
            "" if facts.get("config.PSI") else " on a kernel built with CONFIG_PSI=y"
        )
    elif flag:
        remedy = f"Boot with {flag} on a kernel built with swap accounting"
    elif name.endswith(".pressure"):
        remedy = _build_with("CONFIG_IRQ_TIME_ACCOUNTING" if facts.get("has.cpu.pressure") else "CONFIG_PSI")
    elif interface(name).hierarchy:
        remedy = f"Boot a kernel built with the option that provides {name}"
    else:
        import difflib

        nearest = "".join(
            f" (did you mean {n}?)" for n in difflib.get_close_matches(name, INTERFACES, 1, 0.85)
        )
        remedy = f"Check the name{nearest}, or boot a kernel that has {name}"
    return Obstacle(Cause.MISSING_INTERFACE, f"{reason} on this kernel", remedy)


def is_disabled(name: str, facts: Facts) -> bool:
    """By the kernel's command line."""
    listed = facts.get("cgroup.disabled")
    return isinstance(listed, list) and bool({name, {"io": "blkio"}.get(name)}.intersection(listed))


def add_swap(need: Term) -> str:
    kind = need.operand if need.fact == "swap.kinds" and need.operator == "=" else None
    what = {None: "swap file or device", "zram": "zram device"}.get(kind, f"swap {kind}")
    return f"Add a {what}, and `swapon` it"


def sysctl_for(need: Term) -> str | None:
    """NAME=VALUE, with the kernel's default if that meets the need, or else the nearest value that does."""
    name = need.fact[len(SYSCTL) :]
    near = [int(need.operand) + step for step in (0, 1, -1)] if need.operand.isdecimal() else [need.operand]
    values: list[Value] = [SYSCTL_DEFAULTS.get(name), *near, 0, 1]
    return next((f"{name}={v}" for v in values if v not in (None, "") and need.holds({need.fact: v})), None)


def setting_for(need: Term, facts: Facts) -> str | None:
    """The change to a host's configuration that would meet a need, where one is known."""
    value = facts.get(need.fact)
    if need.fact == "io.device" and need.operator == "":
        return "Name a disk that may be overwritten as the host's io_device, and set disposable = true"
    if need.fact == "disposable" and need.operator == "":
        return "Set disposable = true if nothing else on the host matters"
    if need.fact.startswith(CONFIG) and need.fact not in facts:
        return f"Put the kernel's configuration at /boot/config-{facts.get('kernel.release') or 'RELEASE'}"
    if value is None:
        return None
    if need.fact == "cgroup.mode":
        modes = (mode for mode in ("v2", *_LEGACY_FLAGS) if need.holds({need.fact: mode}))
        return next((boot_in(mode, facts) for mode in modes), None)
    if need.fact == "cgroup.options" and need.operator == "=":
        return f"Mount cgroup2 with the option {need.operand}"
    if need.fact.startswith("swap."):
        if need.holds({"swap.bytes": 0, "swap.kinds": []}):
            return "Switch swap off with `swapoff -a`"
        return add_swap(need) if need.operator in (">", ">=") or need.fact == "swap.kinds" else None
    if need.fact.startswith(SYSCTL):
        return (setting := sysctl_for(need)) and f"Set it with `sysctl -w {setting}`"
    if need.fact == "root":
        return "Log in as an unprivileged user"
    if need.fact == "subids" and not value:
        return "Give the login ranges of ids with `usermod --add-subuids RANGE --add-subgids RANGE`"
    if need.fact == "container":
        return "Log in outside the container" if value else "Enter a container with this host's via setting"
    return None


def elsewhere(need: Term) -> str:
    if need.fact.startswith(CONFIG) and need.operator in ("", "!", "="):
        option = need.fact.replace(CONFIG, "CONFIG_", 1)
        is_off = need.holds({need.fact: None})
        return f"Boot a kernel built without {option}" if is_off else _build_with(option, need.operand or "y")
    return f"{'Boot a kernel' if is_of_the_kernel(need) else 'Use a host'} where {need} holds"


def is_of_the_kernel(need: Term) -> bool:
    return need.fact.startswith(("kernel.", CONFIG, "page."))


def missing_program(name: str) -> Obstacle:
    return Obstacle(Cause.MISSING_PROGRAM, f"{name} was not found", f"Install {name} on the host")


def _build_with(option: str, value: str = "y") -> str:
    name, space, since = option.partition(" ")
    return f"Boot a kernel built with {name}={value}{space}{since}"


def _switched_off(it: str, controller: str, facts: Facts) -> tuple[str, str]:
    """Raspberry Pi's firmware adds cgroup_disable=memory, which only the vendor's own flag undoes."""
    is_pi = any(mark in str(facts.get("kernel.release")) for mark in ("+rpt", "-rpi", "-raspi", "-v7", "-v8"))
    if facts.get("cgroup.disabled") is not None and (is_pi or not is_disabled(controller, facts)):
        return (
            f"this kernel's vendor switches {it} off by default",
            f"Add cgroup_enable={controller} to the kernel command line and reboot",
        )
    return (
        f"{it} was switched off at boot",
        f"Remove cgroup_disable={controller} from the kernel command line and reboot",
    )


def _systemd_version(facts: Facts) -> int:
    stated = facts.get("systemd.version") or facts.get("program.systemctl.version")
    return (*version_parts(str(stated)), 0)[0]


def _delegate(controller: str, facts: Facts) -> str:
    hierarchy = facts.get(f"{controller}.hierarchy")
    if facts.get("container") and (hierarchy is None or facts.get("root")):
        return f"Delegate {controller} to the container's cgroup on its host"
    if facts.get("root"):
        return f"Enable {controller} in cgroup.subtree_control down to a cgroup, and name it as cgroup_parent"
    if hierarchy == "v1" or facts.get("cgroup.mode") != "v2" or not facts.get("systemd", True):
        return AS_ROOT
    if facts.get("systemd.user") is False:
        return "Give the login a systemd user manager: install dbus-user-session and `loginctl enable-linger`"
    return "Add Delegate=cpu cpuset io memory pids to a drop-in for user@.service, and log in again"


def _version(facts: Facts) -> tuple[int, ...]:
    return version_parts(str(facts.get("kernel.version")))
