// Filtering the grid, and moving about in it.

const VERDICTS = ["PASS", "FAIL", "BLOCKED", "ERROR", "UNREACHABLE"];
const byId = (id) => document.getElementById(id);

class Grid {
  constructor() {
    this.table = byId("grid");
    this.data = JSON.parse(byId("data").textContent);
    this.head = this.table.tHead.rows[0];
    this.columns = this.data.hosts.map(() => true);
    this.rows = [...this.table.querySelectorAll("tbody tr:not(.area)")].map((element, index) => {
      const cells = [...element.cells].slice(1);
      const verdicts = cells.map((cell) => cell.className.split(" ", 1)[0]);
      return { ...this.data.rows[index], element, cells, verdicts };
    });
    this.viewport = new Viewport(this.table, this.rows);
  }

  filter({ text, on, verdicts, disagree }) {
    let problem = "";
    try {
      this.showColumns(this.data.hosts.map(hostSelector(on, this.data)));
    } catch (error) {
      problem = error.message;
      this.showColumns(this.data.hosts.map(() => true));
    }
    const words = text.toLowerCase().split(/\s+/).filter(Boolean);
    for (const row of this.rows) {
      const seen = row.verdicts.filter((verdict, column) => verdict && this.columns[column]);
      const measured = seen.filter((verdict) => verdict === "PASS" || verdict === "FAIL").length;
      const count = row.element.cells[0].lastElementChild;
      if (count.textContent !== `${measured}/${seen.length}`) count.textContent = `${measured}/${seen.length}`;
      count.classList.toggle("none", !measured);
      row.element.hidden = !(
        seen.length &&
        words.every((word) => row.text.includes(word)) &&
        (!verdicts.length || verdicts.some((verdict) => seen.includes(verdict))) &&
        (!disagree || (seen.includes("PASS") && seen.includes("FAIL")))
      );
    }
    for (const area of this.table.tBodies) area.hidden = !area.querySelector("tr:not(.area, [hidden])");
    for (const verdict of VERDICTS) {
      this.table.classList.toggle(`hide-${verdict}`, verdicts.length > 0 && !verdicts.includes(verdict));
    }
    const rows = this.rows.filter((row) => !row.element.hidden);
    const hosts = this.columns.filter(Boolean).length;
    const share = (some, all, noun) => (some === all ? "" : `${some} of `) + counted(all, noun);
    byId("shown").textContent = `${share(rows.length, this.rows.length, "verifier")}, ${share(hosts, this.columns.length, "host")}`;
    byId("nothing").hidden = rows.length > 0;
    this.table.classList.toggle("few", hosts <= 6);
    this.draw();
    return problem;
  }

  draw() {
    this.viewport.draw();
    if (!this.entry?.offsetParent) this.enterAt(this.rows.find((row) => !row.element.hidden)?.element.querySelector("a"));
  }

  showColumns(wanted) {
    wanted.forEach((shown, column) => {
      if (shown === this.columns[column]) return;
      this.head.cells[column + 1].hidden = !shown;
      for (const row of this.rows) row.cells[column].hidden = !shown;
    });
    this.columns = wanted;
  }

  // The names of the cell, row header or column header that holds `element`.
  namesAt(element) {
    const cell = element.closest("td, th");
    const row = this.rows.find((row) => row.element === cell?.parentNode);
    return { verifier: row?.name, host: this.data.hosts[cell?.cellIndex - 1]?.name };
  }

  cellAt({ verifier, host }) {
    const line = verifier ? this.rows.find(({ name }) => name === verifier)?.element : this.head;
    return line?.cells[this.data.hosts.findIndex(({ name }) => name === host) + 1];
  }

  select(verifier, host) {
    this.selected?.removeAttribute("aria-selected");
    this.selected = verifier || host ? this.cellAt({ verifier, host }) : null;
    this.selected?.setAttribute("aria-selected", "true");
  }

  // Words for a cell are made when it is reached: written out for each, they would be most of the page.
  point(element) {
    const cell = element.closest("td");
    this.head.querySelector(".here")?.classList.remove("here");
    if (!cell) return;
    const { verifier, host } = this.namesAt(cell);
    cell.title = cell.ariaLabel = `${verifier} on ${host}: ${[...cell.classList].join(", ") || "not run"}`;
    this.head.cells[cell.cellIndex].classList.add("here");
  }

  // The grid is one stop for the Tab key.
  enterAt(element) {
    if (this.entry) this.entry.tabIndex = -1;
    this.entry = element;
    if (element) element.tabIndex = 0;
  }

  focus(cell) {
    this.enterAt(cell.querySelector("a") ?? cell);
    this.entry.focus({ preventScroll: true });
  }

  // Returns whether the key was one that moves.
  move(from, key) {
    const cell = from.closest("td, th");
    const lines = [this.head, ...this.rows.map((row) => row.element).filter((line) => !line.hidden)];
    const across = [...cell.parentNode.cells].filter((other) => !other.hidden && other !== this.head.cells[0]);
    const down = lines.map((line) => line.cells[cell.cellIndex]).filter((other) => other !== this.head.cells[0]);
    const moves = {
      ArrowLeft: [across, -1], ArrowRight: [across, 1], Home: [across, -Infinity], End: [across, Infinity],
      ArrowUp: [down, -1], ArrowDown: [down, 1], PageUp: [down, -15], PageDown: [down, 15],
    };
    if (!Object.hasOwn(moves, key)) return false;
    const [line, step] = moves[key];
    const next = line[Math.max(0, Math.min(line.length - 1, line.indexOf(cell) + step))];
    this.viewport.reveal(next);
    this.focus(next);
    return true;
  }
}
