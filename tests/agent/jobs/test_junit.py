from verifleet_agent.jobs import junit

ONE_PASS = '<testsuite><testcase name="a"/></testsuite>'


def test_a_report_that_a_link_leads_to_is_read_once(tmp_path):
    (tmp_path / "run-1").mkdir()
    (tmp_path / "run-1/report.xml").write_text(ONE_PASS)
    (tmp_path / "latest").symlink_to("run-1")
    report = junit.written_since(f"{tmp_path}/**/*.xml", {})
    assert (report.cases, report.problem) == ([("a", "", "")], "")


def test_a_new_link_to_an_old_report_measures_nothing(tmp_path):
    pattern = f"{tmp_path}/*.xml"
    (tmp_path / "old.xml").write_text(ONE_PASS)
    before = junit.stamps(pattern)
    (tmp_path / "latest.xml").symlink_to("old.xml")
    report = junit.written_since(pattern, before)
    assert (report.cases, report.problem) == ([], f"it wrote no new report {pattern}")
