from tests.support.past import Past
from verifleet.reports.folding import folded
from verifleet.store import open_store


def folded_run(project, hosts):
    with open_store(project.database_url) as store:
        return folded(store.results.matrix(Past(store).run(hosts)))


def test_many_hosts_that_are_alike_share_a_column_and_an_odd_one_keeps_its_own(project):
    shown = folded_run(project, {f"h{n}": {"v": "FAIL" if n == 150 else "PASS"} for n in range(201)})
    assert {host: cell.verdict for host, cell in shown.rows[0].cells.items()} == {
        "h0 and 199 like it": "PASS",
        "h150": "FAIL",
    }


def test_of_very_many_cases_those_that_failed_or_broke_are_shown(project):
    cases = {f"s/{n}": {390: "FAIL", 395: "ERROR"}.get(n, "PASS") for n in range(400)}
    shown = folded_run(project, {"h": {"s": "FAIL", **cases}})
    assert [row.verifier for row in shown.rows] == ["s", "s/390", "s/395"]
