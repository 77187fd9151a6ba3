import os
from pathlib import Path

from verifleet_agent.kit import Blocked, Trial, verifier


@verifier(
    claim="On v1, under notify_on_release, the release agent is run for a cgroup that loses its last "
    "process, and for one that loses its last child",
    needs=["pids.hierarchy=v1", "disposable", "root", "!container", "!config.STATIC_USERMODEHELPER"],
    control="set notify_on_release back to 0",
    source="Documentation/admin-guide/cgroup-v1/cgroups.rst, What does notify_on_release do",
)
def verify(trial: Trial) -> None:
    log, root = Path("released").absolute(), trial.host.root
    log.touch()
    agent = log.with_name("agent")
    agent.write_text('#!/bin/sh\necho "$1" >> "${0%/*}/released"\n')
    agent.chmod(0o700)
    if not os.access(agent, os.X_OK):
        raise Blocked("no program can be run from the working folder", "Move state_dir off a noexec mount")
    # An empty write never reaches the kernel.
    trial.host.write(f"{root.path}/release_agent", agent, back=root.read("release_agent") + "\n")
    parent = trial.scratch.child("parent")
    parent.write("notify_on_release", 1)
    leaf = parent.child("leaf")
    prefix = "/" + os.path.relpath(trial.scratch.path, root.path) + "/"

    def released(last: str) -> str:
        trial.soon(lambda: prefix + last in log.read_text().split(), 10)
        return " ".join(
            sorted({it[len(prefix) :] for it in log.read_text().split() if it.startswith(prefix)})
        )

    trial.expect_equal("inherited", leaf.number("notify_on_release"), 1)
    for cgroup in (parent, leaf) if trial.control else ():
        cgroup.write("notify_on_release", 0)
    trial.spawn(leaf).stop()
    trial.expect_equal("after_exit", released("parent/leaf"), "parent/leaf")
    leaf.remove()
    trial.expect_equal("after_removal", released("parent"), "parent parent/leaf")
