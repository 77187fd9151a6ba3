// The run as rows and columns, and what the filters leave of it. It knows nothing of the document.

const VERDICTS = ["PASS", "FAIL", "BLOCKED", "ERROR", "UNREACHABLE", "WAITING"];

class Table {
  constructor(data) {
    Object.assign(this, data);
    for (const look of this.looks) {
      const marks = look.marks.split(" ");
      look.verdict = marks[0];
      look.sign = this.signs[marks[1]] ?? this.signs[marks[0]];
      look.text = look.said.join("\n").toLowerCase();
    }
    this.byName = new Map(this.rows.map((row) => [row.name, row]));
    this.columnOf = new Map(this.hosts.map((host, column) => [host.name, column]));
    this.rows.forEach((row, index) => {
      row.index = index;
      row.label ??= row.name;
      const suite = this.byName.get(row.suite);
      if (suite) suite.cases = (suite.cases ?? 0) + 1;
    });
  }

  lookAt(row, column) {
    return this.looks[row.cells[column]];
  }

  // Only the hosts that are shown count: in what is searched, and in every number.
  filter({ text, on, verdicts, disagree }) {
    this.problem = "";
    this.columns = [...this.hosts.keys()];
    try {
      const wanted = hostSelector(on, this);
      this.columns = this.columns.filter((column) => wanted(this.hosts[column]));
    } catch (error) {
      this.problem = error.message;
    }
    const tests = text.toLowerCase().split(/\s+/).filter(Boolean).map(wordTest);
    this.isSearch = Boolean(tests.length || verdicts.length || disagree);
    this.counts = Object.fromEntries(VERDICTS.map((verdict) => [verdict, 0]));
    this.matching = this.rows.filter((row) => {
      const looks = this.columns.map((column) => this.lookAt(row, column)).filter(Boolean);
      const has = (verdict) => looks.some((look) => look.verdict === verdict);
      row.asked = looks.length;
      row.measured = looks.filter(({ verdict }) => verdict === "PASS" || verdict === "FAIL").length;
      row.isBad = has("FAIL") || has("ERROR");
      if (!looks.length || !tests.every((test) => test(row, looks))) return false;
      if (disagree && !(has("PASS") && has("FAIL"))) return false;
      for (const look of looks) this.counts[look.verdict] += 1;
      return !verdicts.length || verdicts.some(has);
    });
  }

  // A suite's cases are folded away, but for those that failed, were searched for or are selected.
  fold(unfolded, selected) {
    this.unfolded = new Set(unfolded);
    this.lines = [];
    let area, suite;
    for (const row of this.matching) {
      if (row.suite && !(this.isSearch || row.isBad || this.unfolded.has(row.suite) || row.name === selected)) continue;
      if (row.area !== area) this.lines.push({ heading: (area = row.area) });
      if (row.suite && row.suite !== suite && this.byName.has(row.suite)) this.lines.push(this.byName.get(row.suite));
      suite = row.suite ?? row.name;
      this.lines.push(row);
    }
  }
}

// A word with * or ? may be a glob for the name. Any word may be part of a name, claim, reason or remedy.
function wordTest(word) {
  const asGlob = /[*?]/.test(word) && glob(word.replaceAll("[", "?"));
  return (row, looks) => {
    const name = row.label.toLowerCase();
    return (
      name.includes(word) ||
      (asGlob && asGlob({ name })) ||
      row.claim?.toLowerCase().includes(word) ||
      looks.some((look) => look.text.includes(word))
    );
  };
}
