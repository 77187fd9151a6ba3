import errno
import os
import signal
import struct

from verifleet_agent.kit import Blocked, Trial, loads, verifier

SYS_CLONE3 = 435
CLONE_INTO_CGROUP = 1 << 33


@verifier(
    claim="clone3() with CLONE_INTO_CGROUP starts the child in the target cgroup, and leaves the parent "
    "where it was",
    needs=["core.hierarchy=v2"],
    control="leave the flag out",
    source="clone(2), CLONE_INTO_CGROUP",
)
def verify(trial: Trial) -> None:
    parent, target = trial.spawn(trial.scratch.child("home")), trial.scratch.child("target")

    child = parent.call(clone, 0 if trial.control else CLONE_INTO_CGROUP, target.path)

    trial.expect_equal("child", trial.scratch.locate(child), "target")
    trial.expect_equal("parent", trial.scratch.locate(parent.pid), "home")


def clone(flags: int, directory: str) -> int:
    fd = os.open(directory, os.O_RDONLY)
    arguments = struct.pack("11Q", flags, 0, 0, 0, signal.SIGCHLD, 0, 0, 0, 0, 0, fd)
    try:
        return loads.libc("syscall", SYS_CLONE3, arguments, len(arguments)) or loads.sleep_forever()
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.E2BIG, errno.EPERM):
            raise
        raise Blocked(
            f"clone3() does not take a cgroup here ({error.strerror})",
            "Boot Linux 5.7 or later, and let seccomp allow clone3",
        ) from None
