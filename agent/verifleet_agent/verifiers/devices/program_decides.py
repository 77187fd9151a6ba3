import ctypes
import os
import struct

from verifleet_agent.kit import Blocked, Cgroup, Trial, loads, verifier
from verifleet_agent.verifiers.devices._access import access

SYS_BPF = {"x86_64": 321, "aarch64": 280, "riscv64": 280, "ppc64le": 361}
PROG_LOAD, PROG_ATTACH, DEVICE_PROGRAM, ON_DEVICES, ALLOW_MULTI = 5, 8, 15, 6, 2
ALL_BUT_MINOR_3 = (
    (0x61, 0x12, 8, 0),  # r2 = the device's minor number
    (0xB7, 0x00, 0, 1),  # r0 = 1
    (0x55, 0x02, 1, 3),  # if r2 != 3, skip a step
    (0xB7, 0x00, 0, 0),  # r0 = 0
    (0x95, 0x00, 0, 0),  # return r0
)


@verifier(
    claim="A BPF device program on a cgroup decides which devices its subtree may open, and a refusal is "
    "EPERM",
    needs=["core.hierarchy=v2", "root"],
    control="attach it to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, Device controller",
)
def verify(trial: Trial) -> None:
    parent, leaf, sibling = trial.scratch.tree("parent", "parent/leaf", "sibling")
    worker, outsider = trial.spawn(leaf), trial.spawn(sibling)

    attach_to(sibling if trial.control else parent)

    trial.expect_equal("inside", access(worker), "EPERM EPERM ok")
    trial.expect_equal("outside", access(outsider), "ok ok ok")


def attach_to(cgroup: Cgroup) -> None:
    """It goes away with the cgroup."""
    sys_bpf = SYS_BPF.get(os.uname().machine)
    if sys_bpf is None:
        raise Blocked(f"the number of bpf() on {os.uname().machine} is not known here")
    code = ctypes.create_string_buffer(b"".join(struct.pack("<BBhi", *step) for step in ALL_BUT_MINOR_3))
    licence = ctypes.create_string_buffer(b"")
    load = struct.pack("IIQQ", DEVICE_PROGRAM, len(ALL_BUT_MINOR_3), *map(ctypes.addressof, (code, licence)))
    try:
        program = loads.libc("syscall", sys_bpf, PROG_LOAD, load, len(load))
    except OSError as error:
        raise Blocked(
            f"no device program can be loaded ({error.strerror})",
            "Log in as root outside a container, on a kernel built with CONFIG_CGROUP_BPF=y",
        ) from None
    attach = struct.pack("IIII", os.open(cgroup.path, os.O_RDONLY), program, ON_DEVICES, ALLOW_MULTI)
    loads.libc("syscall", sys_bpf, PROG_ATTACH, attach, len(attach))
