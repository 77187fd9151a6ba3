// Drawing the table, and moving about in it. Of a large one, only the cells in sight are in the document.

const DRAWN_WHOLE = 2500;
const MARGIN_PIXELS = 200;

// A place in the grid is {verifier, host}. Without a host it is a row's label; without a verifier, a column's head.
class Grid {
  constructor() {
    this.element = byId("grid");
    this.main = byId("main");
    this.head = this.element.tHead.rows[0];
    this.body = this.element.tBodies[0];
    this.drawn = new Map();
    this.cursor = null;
    this.selected = null;
  }

  show(table) {
    this.table = table;
    const shown = new Set(table.columns);
    table.hosts.forEach((_, column) => update(this.head.cells[column + 1], { hidden: !shown.has(column) }));
    this.isLarge = table.lines.length * shown.size > DRAWN_WHOLE;
    this.element.classList.toggle("large", this.isLarge);
    this.element.classList.toggle("few", shown.size <= 6);
    const share = (some, all, noun) => (some === all ? "" : `${some} of `) + counted(all, noun);
    const rows = share(table.matching.length, table.rows.length, "row");
    update(byId("shown"), { textContent: `${rows}, ${share(shown.size, table.hosts.length, "host")}` });
    this.draw();
  }

  measure() {
    const width = (cell) => cell?.getBoundingClientRect().width ?? 0;
    return {
      view: this.main.getBoundingClientRect(),
      origin: this.body.getBoundingClientRect(),
      label: width(this.head.cells[0]),
      width: width(this.head.cells[this.table.columns[0] + 1]),
      height: parseFloat(getComputedStyle(this.element).getPropertyValue("--row")),
    };
  }

  draw() {
    const { lines, columns } = this.table;
    const { view, origin, label, width, height } = this.measure();
    const span = (start, end, step, count) => {
      if (!this.isLarge) return [0, count];
      const within = (number) => Math.max(0, Math.min(count, number));
      return [within(Math.floor((start - MARGIN_PIXELS) / step)), within(Math.ceil((end + MARGIN_PIXELS) / step))];
    };
    const [top, bottom] = span(view.top - origin.top, view.bottom - origin.top, height, lines.length);
    const [left, right] = span(view.left - origin.left, view.right - origin.left - label, width, columns.length);
    const hadFocus = this.body.contains(document.activeElement);
    const before = this.drawn;
    this.drawn = new Map();
    const rows = lines.slice(top, bottom).map((line) => {
      const key = line.name ?? `\0${line.heading}`;
      const parts = before.get(key) ?? (line.name ? rowParts(line) : headingParts(line));
      this.drawn.set(key, parts);
      return line.name ? this.fill(parts, line, columns.slice(left, right)) : parts.element;
    });
    arrange(this.body, rows);
    this.body.style.setProperty("--skipped", `${left * width}px`);
    this.body.style.paddingTop = `${top * height}px`;
    this.body.style.height = `${lines.length * height}px`;
    this.mark();
    if (hadFocus && !this.body.contains(document.activeElement)) this.element.focus({ preventScroll: true });
  }

  fill(parts, row, columns) {
    const { table } = this;
    update(parts.count, { textContent: `${row.measured}/${row.asked}`, className: row.measured ? "count" : "count none" });
    const isOpen = table.unfolded.has(row.name);
    update(parts.fold, {
      hidden: !row.cases || table.isSearch,
      textContent: `${isOpen ? "▾" : "▸"} ${row.cases ?? 0}`,
      ariaExpanded: String(isOpen),
      title: `${isOpen ? "Fold" : "Show"} its ${counted(row.cases, "case")}`,
    });
    parts.cells = new Map(
      columns.map((column) => {
        const host = table.hosts[column].name;
        const look = table.lookAt(row, column);
        const cell = parts.cells.get(host) ?? make("td", { place: { verifier: row.name, host } });
        const title = `${row.label} on ${host}: ${look?.marks.replaceAll(" ", ", ") ?? "not run"}`;
        if (cell.title === title) return [host, cell];
        if (look) cell.className = look.marks;
        else cell.removeAttribute("class");
        return [host, Object.assign(cell, { textContent: look?.sign ?? "", title, ariaLabel: title })];
      }),
    );
    arrange(parts.element, [parts.label, ...parts.cells.values()]);
    return parts.element;
  }

  // The grid is one stop for the Tab key.
  mark() {
    const selected = this.cellAt(this.selected);
    const cursor = this.cellAt(this.cursor) ?? this.body.querySelector("tr:not(.area) .label");
    const stop = cursor?.querySelector("a") ?? cursor;
    if (this.marked !== selected) this.marked?.removeAttribute("aria-selected");
    (this.marked = selected)?.setAttribute("aria-selected", "true");
    if (this.stop && this.stop !== stop) this.stop.tabIndex = -1;
    if ((this.stop = stop)) stop.tabIndex = 0;
  }

  placeOf(element) {
    const cell = element.closest("td, th");
    if (!cell || cell.parentNode !== this.head) return cell?.place;
    return cell.cellIndex ? { verifier: "", host: this.table.hosts[cell.cellIndex - 1].name } : undefined;
  }

  cellAt(place) {
    if (!place) return undefined;
    if (!place.verifier) return this.table.columnOf.has(place.host) ? this.head.cells[this.table.columnOf.get(place.host) + 1] : undefined;
    const parts = this.drawn.get(place.verifier);
    return place.host ? parts?.cells.get(place.host) : parts?.label;
  }

  point(element) {
    this.head.querySelector(".here")?.classList.remove("here");
    const host = element.closest("td")?.place.host;
    if (host) this.cellAt({ host }).classList.add("here");
  }

  // Returns whether the place is shown.
  focus(place) {
    if (!this.cellAt(place)) return false;
    this.cursor = place;
    this.mark();
    this.stop.focus({ preventScroll: true });
    return true;
  }

  // Scrolls a place out from under the sticky headers and the panel.
  reveal({ verifier, host }, centred = false) {
    const { table, main } = this;
    const { view, origin, label, width, height } = this.measure();
    const shift = (start, size, least, most) => {
      const needed = Math.min(start - least, Math.max(0, start + size - most));
      return centred && Math.abs(needed) > size ? start + (size - least - most) / 2 : needed;
    };
    const line = verifier ? table.lines.indexOf(table.byName.get(verifier)) : -1;
    const column = table.columns.indexOf(table.columnOf.get(host));
    const covered = byId("panel").offsetWidth < view.width ? byId("panel").offsetWidth : 0;
    main.scrollBy(
      column < 0 ? 0 : shift(origin.left + label + column * width, width, view.left + label, view.left + main.clientWidth - covered),
      line < 0 ? 0 : shift(origin.top + line * height, height, view.top + this.head.offsetHeight, view.top + main.clientHeight),
    );
    this.draw();
  }

  // Returns whether the key was one that moves.
  move(key) {
    const moves = {
      ArrowLeft: ["host", -1], ArrowRight: ["host", 1], Home: ["host", -Infinity], End: ["host", Infinity],
      ArrowUp: ["verifier", -1], ArrowDown: ["verifier", 1], PageUp: ["verifier", -15], PageDown: ["verifier", 15],
    };
    if (!Object.hasOwn(moves, key) || !this.cursor) return false;
    const [axis, step] = moves[key];
    const { lines, columns, hosts } = this.table;
    const names = axis === "host" ? columns.map((column) => hosts[column].name) : lines.flatMap((line) => line.name ?? []);
    if (this.cursor[axis === "host" ? "verifier" : "host"]) names.unshift("");
    const at = Math.max(0, Math.min(names.length - 1, names.indexOf(this.cursor[axis]) + step));
    const next = { ...this.cursor, [axis]: names[at] };
    this.reveal(next);
    this.focus(next);
    return true;
  }
}

function headingParts({ heading }) {
  const label = make("th", { className: "label", role: "rowheader" }, make("b", {}, heading), make("span", {}, "measured on"));
  return { element: make("tr", { className: "area" }, label) };
}

function rowParts(row) {
  const place = { verifier: row.name, host: "" };
  const area = row.label.startsWith(`${row.area}.`) ? `${row.area}.` : "";
  const name = row.suite ? [row.label.slice(row.suite.length + 1)] : [make("span", {}, area), row.label.slice(area.length)];
  const href = `#${new URLSearchParams({ verifier: row.name })}`;
  const link = make("a", { href, tabIndex: -1, title: row.claim ?? row.label }, ...name);
  const fold = make("button", { type: "button", className: "fold", tabIndex: -1 });
  const count = make("span", { title: "Hosts that measured it" });
  const label = make("th", { className: "label", role: "rowheader", place }, link, fold, count);
  return { element: make("tr", { className: row.suite ? "case" : "" }), label, fold, count, cells: new Map() };
}
