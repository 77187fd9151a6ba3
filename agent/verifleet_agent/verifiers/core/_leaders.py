import os

from verifleet_agent.kit import Blocked, Trial, Worker, eventually, loads

_SYS_EXIT = {"x86_64": 60, "aarch64": 93, "riscv64": 93, "ppc64le": 1, "s390x": 1}  # ends one thread alone


def end_main_thread(trial: Trial, worker: Worker) -> None:
    machine = os.uname().machine
    if machine not in _SYS_EXIT:
        raise Blocked(f"the number of exit() on {machine} is not known here")
    worker.start(loads.libc, "syscall", _SYS_EXIT[machine], 0)
    trial.require(eventually(lambda: worker.state == "Z"), "the main thread did not exit")
