import os
import select

from verifleet_agent.kit import Blocked, Trial, loads, verifier

IN_MODIFY = 2


@verifier(
    claim="A change of cgroup.events reaches an inotify watch as IN_MODIFY",
    needs=["has.cgroup.events"],
    control="populate a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, [Un]populated Notification",
)
def verify(trial: Trial) -> None:
    watched, leaf, sibling = trial.scratch.tree("watched", "watched/leaf", "sibling")
    try:
        watcher = loads.libc("inotify_init1", 0)
        loads.libc("inotify_add_watch", watcher, os.fsencode(f"{watched.path}/cgroup.events"), IN_MODIFY)
    except OSError as error:
        raise Blocked(
            f"no inotify watch is to be had ({error.strerror})", "Raise the fs.inotify sysctls"
        ) from None

    trial.spawn(sibling if trial.control else leaf)

    trial.expect_equal("modified", trial.soon(lambda: select.select([watcher], [], [], 0)[0], 3), True)
