import os

from verifleet_agent.kit import Trial, attempt, verifier


@verifier(
    claim="A cgroup keeps up to 128 extended attributes of users, and removing one makes room for another",
    needs=["core.hierarchy=v2", "kernel.version>=5.7"],
    control="remove none",
    source="cgroupfs: Support user xattrs",
)
def verify(trial: Trial) -> None:
    path = trial.scratch.child("leaf").path

    answers = [attempt(os.setxattr, path, f"user.{number}", b"%d" % number) for number in range(129)]

    trial.expect_equal("taken", answers.count("ok"), 128)
    trial.expect_equal("one_more", answers[-1], "ENOSPC")
    kept = {name: os.getxattr(path, name).decode() for name in os.listxattr(path) if name.startswith("user.")}
    trial.expect_equal("listed", len(kept), 128)
    trial.expect_equal("value", kept.get("user.7", "none"), "7")
    if not trial.control:
        trial.expect_equal("removal", attempt(os.removexattr, path, "user.7"), "ok")
    trial.expect_equal("in_its_place", attempt(os.setxattr, path, "user.new", b"1"), "ok")
