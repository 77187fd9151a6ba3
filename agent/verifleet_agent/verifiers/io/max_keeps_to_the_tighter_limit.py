from verifleet_agent.kit import Trial, best_of_each, verifier
from verifleet_agent.verifiers.io._disk import BLOCK, Disk, too_slow

# Blocks a second. They are far apart, so that a slow disk cannot pass for a limited one.
TIGHT, QUICK = 20, 60


@verifier(
    claim="Where io.max limits both the bytes and the operations of one direction, the tighter of the two "
    "holds",
    needs=["io.hierarchy=v2", "io.device", "has.io.max"],
    control="set only the looser limit",
    source="Documentation/admin-guide/cgroup-v2.rst, io.max",
)
def verify(trial: Trial) -> None:
    disk, parent = Disk(trial), trial.scratch.enable("io")
    tight, loose = 1000 if trial.control else TIGHT, 1000
    names, streams = [], []
    for unit, blocks, operations in (("bytes", tight, loose), ("operations", loose, tight)):
        for direction in ("read", "write"):
            names.append(f"{direction}s_by_{unit}")
            leaf, letter = parent.child(names[-1]), direction[0]
            leaf.write("io.max", f"{disk.number} {letter}bps={blocks * BLOCK} {letter}iops={operations}")
            streams.append((trial.spawn(leaf), direction, 16))
    free = parent.child("free")
    streams += [(trial.spawn(free), direction, 48) for direction in ("read", "write")]

    enough = [0.6 * TIGHT] * len(names) + [QUICK, QUICK, 0]
    rates = best_of_each(lambda: disk.rates_once(*streams), enough, capped=True)
    *limited, free_reads, free_writes, _ = rates
    is_quick = trial.record("unlimited", min(free_reads, free_writes), "blocks/s") >= QUICK
    for name, rate in zip(names, limited):
        trial.expect_range(name, rate, "blocks/s", least=TIGHT / 2 if is_quick else None, most=TIGHT + 2)
    if not is_quick:
        raise too_slow()
