import os

from verifleet_agent.kit import LIGHT_LOAD, SLACK, Trial, loads, verifier


@verifier(
    claim="Page cache is charged to the cgroup that reads a file first, and not to later readers",
    needs=["memory.hierarchy=v2"],
    control="evict the file between the two reads",
    source="Documentation/admin-guide/cgroup-v2.rst, Memory Ownership",
)
def verify(trial: Trial) -> None:
    first, second = trial.scratch.enable("memory").child("first"), trial.scratch.child("second")
    load = trial.load(LIGHT_LOAD)
    file = loads.uncached_file(load)

    trial.spawn(first).call(loads.read_through, file)
    trial.require(trial.scratch.number("memory.current") >= load, "the file was not cached")
    if trial.control:
        os.posix_fadvise(file, 0, 0, os.POSIX_FADV_DONTNEED)
    trial.spawn(second).call(loads.read_through, file)

    trial.expect_range("first_usage", first.number("memory.current"), "bytes", least=load)
    trial.expect_range("second_usage", second.number("memory.current"), "bytes", most=SLACK)
