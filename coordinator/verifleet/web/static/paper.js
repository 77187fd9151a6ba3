// The grid for printing: real tables, whose heads repeat on each sheet, with as many hosts in each as fit.

const HOSTS_ACROSS = 16;

function paperTables(table) {
  const { columns, lines } = table;
  const across = Math.ceil(columns.length / Math.ceil(columns.length / HOSTS_ACROSS));
  const tables = [];
  for (let first = 0; first < columns.length; first += across) {
    const band = columns.slice(first, first + across);
    const title = `Run ${table.run}: hosts ${first + 1} to ${first + band.length} of ${columns.length}`;
    const heads = band.map((column) => make("th", {}, make("span", {}, table.hosts[column].name)));
    const body = make("tbody");
    for (const line of lines) {
      if (!line.name) continue;
      const looks = band.map((column) => table.lookAt(line, column));
      const cells = looks.map((look) => make("td", { className: look?.marks ?? "" }, look?.sign ?? ""));
      body.append(make("tr", {}, make("th", {}, line.label), ...cells));
    }
    tables.push(make("table", { className: "plain" }, make("thead", {}, make("tr", {}, make("th", {}, title), ...heads)), body));
  }
  const folded = table.matching.length - lines.filter((line) => line.name).length;
  const notes = [
    (table.isSearch || columns.length < table.hosts.length) && `Filtered: ${byId("shown").textContent}.`,
    folded > 0 && `Folded into their suites: ${counted(folded, "case")}, of which none failed or broke.`,
  ];
  return [make("p", {}, notes.filter(Boolean).join(" ")), ...tables];
}
