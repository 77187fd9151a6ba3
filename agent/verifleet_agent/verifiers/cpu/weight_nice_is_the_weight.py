from verifleet_agent.kit import Trial, expect_setting, verifier


@verifier(
    claim="cpu.weight.nice takes -20 to 19, sets cpu.weight as nice(2) would, and shows the level nearest to "
    "any weight",
    needs=["cpu.hierarchy=v2", "has.cpu.weight"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.weight.nice",
)
def verify(trial: Trial) -> None:
    leaf = expect_setting(trial, "cpu.weight.nice", 0, {19: 19, 20: "ERANGE", -20: -20, -21: "ERANGE"})

    for nice, weight in ((-20, 8668), (-5, 305), (0, 100), (5, 33), (19, 1)):
        leaf.write("cpu.weight.nice", nice)
        trial.expect_equal(f"weight of nice {nice}", leaf.number("cpu.weight"), weight)
    for weight, nice in ((10000, -20), (200, -3), (115, -1), (108, 0), (50, 3), (1, 19)):
        leaf.write("cpu.weight", weight)
        trial.expect_equal(f"nice of weight {weight}", leaf.number("cpu.weight.nice"), nice)
