from verifleet_agent.kit import Trial, loads, verifier
from verifleet_agent.verifiers.freezer._observe import frozen


@verifier(
    claim="Freezing completes for a spinning process with several threads and for one that keeps forking, "
    "and none of them uses CPU time",
    needs=["has.cgroup.freeze"],
    control="do not freeze",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.freeze",
)
def verify(trial: Trial) -> None:
    spinner, forker = trial.spawn(trial.scratch), trial.spawn(trial.scratch)
    spinner.call(loads.start_thread)
    spinner.start(loads.spin)
    forker.call(loads.fork_chain)

    trial.scratch.write("cgroup.freeze", 0 if trial.control else 1)
    trial.expect_soon("frozen", lambda: frozen(trial.scratch), least=1)

    trial.spawn().call(loads.burn, 0.02)  # by then the last of them has left the CPU
    before, members = spinner.cpu_seconds, trial.scratch.members()
    trial.spawn().call(loads.burn, 0.05)
    trial.expect_equal("time_used", round(spinner.cpu_seconds - before, 3), 0, "s")
    trial.expect_equal("new_processes", len(set(trial.scratch.members()).difference(members)), 0)
