import os

from verifleet_agent.kit import Trial, attempt, verifier
from verifleet_agent.verifiers.freezer._observe import freeze, frozen, runs, wakes


@verifier(
    claim="Below a frozen cgroup a new child is born frozen, and children come and go without thawing it",
    needs=["has.cgroup.freeze"],
    control="thaw the parent first",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.freeze",
)
def verify(trial: Trial) -> None:
    parent, old = trial.scratch.tree("parent", "parent/old")
    worker = trial.spawn()
    freeze(trial, parent)
    if trial.control:
        parent.write("cgroup.freeze", 0)

    new = parent.child("new")
    trial.expect_equal("new_child_frozen", frozen(new), 1)
    trial.expect_equal("rmdir", attempt(os.rmdir, old.path), "ok")
    new.add(worker.pid)
    trial.expect_soon("parent_frozen", lambda: frozen(parent), least=1)
    trial.expect_equal("newcomer_runs", runs(trial, worker), False)

    parent.write("cgroup.freeze", 0)
    trial.expect_equal("runs_after_thaw", wakes(worker), True)
    parent.write("cgroup.freeze", 1)
    trial.expect_soon("frozen_again", lambda: frozen(parent), least=1)
