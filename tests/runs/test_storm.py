from tests.runs.storm import FAULTS, harm, storm_in


def test_one_fault_of_each_kind_loses_nothing_and_repeats_nothing(tmp_path):
    with storm_in(tmp_path, seed=1) as storm:
        tally = storm.rage(faults=len(FAULTS), scripts=40)
    assert not any(harm(tally).values()), tally
    assert {tally[f"faults: {fault.__name__}"] for fault in FAULTS} == {1}
    assert tally["PASS"] > tally["cells"] / 2
