from verifleet_agent.kit import Trial, loads, verifier
from verifleet_agent.verifiers.namespaces._views import mount_privately


@verifier(
    claim="Mount options are the host's: a mount from inside a cgroup namespace neither sets nor clears one",
    needs=["core.hierarchy=v2", "disposable", "root", "!container"],
    control="mount from the host's namespace",
    source="Documentation/admin-guide/cgroup-v2.rst, Mounting",
)
def verify(trial: Trial) -> None:
    trial.host.keep_mount_options()
    before, insider = trial.scratch.mount_options(), trial.spawn(trial.scratch)
    insider.call(loads.unshare, 0 if trial.control else loads.CLONE_NEWCGROUP)

    insider.call(mount_privately, before ^ {"nsdelegate", "memory_localevents"})

    after = trial.scratch.mount_options()
    trial.expect_equal("options", ",".join(["rw", *sorted(after)]), ",".join(["rw", *sorted(before)]))
