from verifleet_agent.kit import Trial, verifier


@verifier(
    claim="cgroup.kill sends SIGKILL to every process in the subtree, and to none outside it",
    needs=["has.cgroup.kill"],
    control="put the nested process in a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.kill",
)
def verify(trial: Trial) -> None:
    target, sibling = trial.scratch.child("target"), trial.scratch.child("sibling")
    member, bystander = trial.spawn(target), trial.spawn(sibling)
    nested = trial.spawn((sibling if trial.control else target).child("nested"))

    target.write("cgroup.kill", 1)

    trial.expect_equal("member", member.fate(), "killed")
    trial.expect_equal("nested", nested.fate(), "killed")
    trial.expect_equal("bystander", bystander.fate(), "survived")
