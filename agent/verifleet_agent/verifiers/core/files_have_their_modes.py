import os
import stat

from verifleet_agent.kit import Trial, verifier

MODES = {
    "-r--r--r--": "cgroup.controllers cgroup.events cgroup.stat cpu.stat memory.current pids.current",
    "--w-------": "cgroup.kill memory.reclaim",
    "-rw-r--r--": "cgroup.procs cgroup.threads cgroup.subtree_control cgroup.freeze memory.max pids.max",
}


@verifier(
    claim="Files that report are read-only, those that act are write-only, and only the owner may write a "
    "setting",
    needs=["memory.hierarchy=v2", "pids.hierarchy=v2"],
    control="let everybody write cgroup.procs",
    source="Documentation/admin-guide/cgroup-v2.rst, Core Interface Files",
)
def verify(trial: Trial) -> None:
    if trial.control:
        os.chmod(f"{trial.scratch.path}/cgroup.procs", 0o666)

    for due, names in MODES.items():
        for name in filter(trial.scratch.has, names.split()):
            trial.expect_equal(name, stat.filemode(os.stat(f"{trial.scratch.path}/{name}").st_mode), due)
