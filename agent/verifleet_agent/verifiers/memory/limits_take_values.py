from verifleet_agent.kit import PAGE, Trial, expect_setting, verifier

DEFAULTS = {"memory.min": "0", "memory.low": "0", "memory.high": "max", "memory.max": "max"}


@verifier(
    claim="memory.min and low start at 0, memory.high and max at max; each takes bytes, a suffix or max, and "
    "leaves the others alone",
    needs=["memory.hierarchy=v2", "has.memory.min"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, Memory Interface Files",
)
def verify(trial: Trial) -> None:
    answers = {
        "16M": 16 << 20,
        "1g": 1 << 30,
        3 * PAGE: 3 * PAGE,
        "4M5": "EINVAL",
        -1: "EINVAL",
        "max": "max",
        0: 0,
        "256K": 1 << 18,
    }
    for name, default in DEFAULTS.items():
        leaf = expect_setting(trial, name, default, answers)
        changed = [other for other, value in DEFAULTS.items() if other != name and leaf.read(other) != value]
        trial.expect_equal(f"changed with {name}", " ".join(changed), "")
