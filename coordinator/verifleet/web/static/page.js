// The address after # is the whole state of the page, so any view of it can be shared.

const FILTERS = ["text", "on", "verdict", "disagree"];
const NOWHERE = { verifier: "", host: "" };
const state = () => new URLSearchParams(location.hash.slice(1));
const grid = new Grid();
const panel = new Panel();
let table = new Table(JSON.parse(byId("data").textContent));
let filtered = null;
let opener = null;
let typingIn = null;

function go(changes, { replace = false } = {}) {
  const next = state();
  for (const [key, value] of Object.entries(changes)) {
    next.delete(key);
    for (const each of [value].flat()) if (each) next.append(key, each);
  }
  history[replace ? "replaceState" : "pushState"](null, "", `#${next}`);
  typingIn = null;
  show();
}

function show() {
  const now = state();
  const [text, on, verdict, disagree] = FILTERS.map((key) => now.get(key) ?? "");
  const place = { verifier: now.get("verifier") ?? "", host: now.get("host") ?? "" };
  const filters = JSON.stringify([text, on, verdict, disagree]);
  if (filters !== filtered) {
    filtered = filters;
    const verdicts = verdict.toUpperCase().split(",").filter((word) => VERDICTS.includes(word));
    table.filter({ text, on, verdicts, disagree });
    showFilters({ text, on, verdicts, disagree });
  }
  table.fold(now.getAll("open"), place.verifier);
  grid.selected = place.verifier || place.host ? place : null;
  grid.show(table);
  for (const link of document.querySelectorAll("#masthead [rel]")) link.hash = location.hash;
  if (JSON.stringify(grid.selected) !== JSON.stringify(panel.place)) showPanel(grid.selected);
}

function showFilters({ text, on, verdicts, disagree }) {
  for (const [id, value] of Object.entries({ text, on })) update(byId(id), { value });
  for (const button of document.querySelectorAll("[data-verdict]")) {
    const { verdict } = button.dataset;
    const pressed = verdicts.includes(verdict);
    button.ariaPressed = pressed;
    button.hidden = verdict === "WAITING" && !pressed && !table.looks.some((look) => look.verdict === verdict);
    update(button.lastElementChild, { textContent: `${table.counts[verdict]}` });
    grid.element.classList.toggle(`hide-${verdict}`, verdicts.length > 0 && !pressed);
  }
  byId("disagree").ariaPressed = Boolean(disagree);
  byId("clear").hidden = !(text || on || verdicts.length || disagree);
  byId("on").ariaInvalid = Boolean(table.problem);
  update(byId("problem"), { textContent: table.problem, hidden: !table.problem });
  byId("nothing").hidden = table.matching.length > 0;
}

function showPanel(place) {
  const from = document.activeElement;
  const isFromGrid = grid.element.contains(from);
  const isFromPanel = panel.element.contains(from);
  if (!isFromPanel) opener = from;
  panel.open(table, place);
  if (!place) {
    if (opener?.isConnected && opener !== document.body && !grid.element.contains(opener)) opener.focus({ preventScroll: true });
    else if (!grid.focus(grid.cursor)) byId("main").focus({ preventScroll: true });
    return;
  }
  // Nothing moves under a pointer in the grid, and somebody who works through the summary keeps it in sight.
  const isFromSummary = byId("summary").contains(opener);
  if (!isFromGrid && !isFromSummary) {
    grid.reveal(place, true);
    grid.cursor = place;
  }
  const coversAll = panel.element.offsetWidth >= byId("main").offsetWidth;
  if (coversAll || isFromPanel || isFromSummary || !grid.focus(place)) panel.element.focus();
}

function toggleSuite(name) {
  const open = new Set(state().getAll("open"));
  if (!open.delete(name)) open.add(name);
  go({ open: [...open] }, { replace: true });
}

async function copy(button, text) {
  const label = (button.dataset.label ??= button.textContent);
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    return prompt("Copy this:", text); // there is no clipboard over plain HTTP
  }
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = label), 1500);
}

const BUTTONS = {
  close: () => go(NOWHERE),
  clear: () => go(Object.fromEntries(FILTERS.map((key) => [key, ""]))),
  disagree: () => go({ disagree: state().get("disagree") ? "" : "1" }),
  share: (button) => copy(button, new URL(location.pathname + location.hash, location.href).href),
  retry: () => panel.open(table, panel.place),
};

document.addEventListener("click", (event) => {
  const target = event.target.closest("a, button, #grid td[class]");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  // The second half of a double click may land on the panel that the first half opened.
  if (event.detail > 1 && (target.matches("td") || panel.element.contains(target))) return event.preventDefault();
  if (target.matches("a") && !target.getAttribute("href").startsWith("#")) return;
  event.preventDefault();
  if (target.matches("a")) {
    go({ ...NOWHERE, ...Object.fromEntries(new URLSearchParams(target.hash.slice(1))) });
  } else if (target.matches("td")) {
    grid.focus(target.place);
    go(target.place);
  } else if (target.matches(".fold")) {
    toggleSuite(grid.placeOf(target).verifier);
  } else if (target.dataset.host) {
    panel.follow(panel.followed === target.dataset.host ? null : target.dataset.host);
  } else if (target.dataset.verdict) {
    const chosen = VERDICTS.filter((verdict) => {
      const button = document.querySelector(`[data-verdict="${verdict}"]`);
      return (button.ariaPressed === "true") !== (button === target);
    });
    go({ verdict: chosen.join(",") });
  } else if (target.matches(".command button")) {
    copy(target, target.previousElementSibling.textContent);
  } else {
    BUTTONS[target.id](target);
  }
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input")) return;
  if (key === "/") byId("text").focus();
  else if (key === "Escape" && panel.place) go(NOWHERE);
  else if (!grid.element.contains(target)) return;
  else if (key === " " && table.byName.get(grid.cursor?.verifier)?.cases) toggleSuite(grid.cursor.verifier);
  else if (key === "Enter" && target.closest("[aria-selected]")) panel.element.focus();
  else if (target.matches("td") && (key === "Enter" || key === " ")) target.click();
  else if (!grid.move(key)) return;
  else if (panel.place) go(grid.cursor, { replace: true });
  event.preventDefault();
});

// What is typed in one go is one step in the browser's history.
document.addEventListener("input", ({ target }) => {
  go({ [target.id]: target.value }, { replace: typingIn === target });
  typingIn = target;
});
document.addEventListener("focusout", () => (typingIn = null));
grid.element.addEventListener("focusin", ({ target }) => (grid.cursor = grid.placeOf(target) ?? grid.cursor));
for (const type of ["mouseover", "focusin"]) grid.element.addEventListener(type, ({ target }) => grid.point(target));
addEventListener("hashchange", () => {
  typingIn = null;
  show();
});
addEventListener("refreshed", () => {
  table = new Table(JSON.parse(byId("data").textContent));
  filtered = null;
  show();
  panel.load(table);
});
addEventListener("beforeprint", () => byId("paper").replaceChildren(...paperTables(table)));
addEventListener("afterprint", () => byId("paper").replaceChildren());

// An address that is passed on must go on showing this run.
if (table.address) history.replaceState(null, "", location.href.replace(/(\/\/[^/]*)[^#]*/, `$1${table.address}`));
byId("main").focus({ preventScroll: true });
show();
byId("main").addEventListener("scroll", () => grid.isLarge && grid.draw());
new ResizeObserver(() => grid.draw()).observe(byId("main"));
