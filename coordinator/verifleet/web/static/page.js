// The address after # is the whole state of the page, so any view of it can be shared.

const FILTERS = ["text", "on", "verdict", "disagree"];
const state = () => new URLSearchParams(location.hash.slice(1));
let grid = new Grid();
let filtered = null;
let opened = null;
let opener = null;

function go(changes, { replace = false } = {}) {
  const next = state();
  for (const [key, value] of Object.entries(changes)) value ? next.set(key, value) : next.delete(key);
  history[replace ? "replaceState" : "pushState"](null, "", `#${next}`);
  return show();
}

async function show() {
  const now = state();
  const [text, on, verdict, disagree] = FILTERS.map((key) => now.get(key) ?? "");
  const filters = JSON.stringify([text, on, verdict, disagree]);
  if (filters !== filtered) {
    filtered = filters;
    const verdicts = verdict.toUpperCase().split(",").filter((word) => VERDICTS.includes(word));
    const problem = grid.filter({ text, on, verdicts, disagree });
    for (const [id, value] of Object.entries({ text, on })) if (byId(id).value !== value) byId(id).value = value;
    for (const button of document.querySelectorAll("[data-verdict]")) {
      button.ariaPressed = verdicts.includes(button.dataset.verdict);
    }
    byId("disagree").ariaPressed = Boolean(disagree);
    byId("clear").hidden = !(text || on || verdict || disagree);
    byId("on").ariaInvalid = Boolean(problem);
    byId("problem").textContent = problem;
    byId("problem").hidden = !problem;
  }
  await showPanel(now.get("verifier") ?? "", now.get("host") ?? "");
}

async function showPanel(verifier, host) {
  const wanted = verifier || host ? JSON.stringify([verifier, host]) : null;
  const panel = byId("panel");
  grid.select(verifier, host);
  if (wanted === opened) return;
  opened = wanted;
  // Moving through the grid with the panel open keeps the keyboard in the grid.
  const following = !panel.hidden && grid.table.contains(document.activeElement);
  if (wanted && !panel.contains(document.activeElement)) opener = document.activeElement;
  if (wanted && !(await fillPanel(verifier, host))) return;
  panel.hidden = !wanted;
  panel.scrollTop = 0;
  if (!wanted) return (opener?.isConnected && opener !== document.body ? opener : byId("main")).focus({ preventScroll: true });
  // Somebody who is working through the summary keeps it in sight.
  if (grid.selected && !grid.selected.closest("[hidden]") && !byId("summary").contains(opener)) {
    grid.viewport.reveal(grid.selected, true);
  }
  if (!following) panel.focus();
}

// Returns false if the reader has moved on meanwhile.
async function fillPanel(verifier, host) {
  const wanted = opened;
  const html = await (grid.data.address ? fetchPanel : unpackPanel)(verifier, host).catch(() => null);
  if (wanted !== opened) return false;
  if (html) byId("detail").innerHTML = html; // our own templates' output, escaped there
  else if (html === null) byId("detail").textContent = "This could not be loaded. Reload the page to try again.";
  else byId("detail").textContent = `This run has nothing for ${[verifier, host].filter(Boolean).join(" on ")}.`;
  showAges();
  return true;
}

async function fetchPanel(verifier, host) {
  const response = await fetch(`${location.origin}${grid.data.address}/panel?${new URLSearchParams({ verifier, host })}`);
  if (response.status === 404) return "";
  return response.ok ? response.text() : null;
}

// A file holds each row's panels in one compressed block, and the hosts' in another.
async function unpackPanel(verifier, host) {
  const block = byId(verifier ? `panels-${grid.rows.findIndex(({ name }) => name === verifier)}` : "panels-hosts");
  if (!block) return "";
  const bytes = Uint8Array.from(atob(block.textContent), (letter) => letter.charCodeAt(0));
  const panels = await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
  return new Map(panels).get(host) ?? "";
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

const closePanel = () => go({ verifier: "", host: "" });
const BUTTONS = {
  close: closePanel,
  clear: () => go(Object.fromEntries(FILTERS.map((key) => [key, ""]))),
  disagree: () => go({ disagree: state().get("disagree") ? "" : "1" }),
  share: (button) => copy(button, new URL((grid.data.address ?? "") + location.hash, location.href).href),
};

document.addEventListener("click", (event) => {
  const target = event.target.closest('a[href^="#"], button, #grid td[class]');
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (target.matches("a")) {
    go({ verifier: "", host: "", ...Object.fromEntries(new URLSearchParams(target.hash.slice(1))) });
  } else if (target.matches("td")) {
    grid.focus(target);
    go(grid.namesAt(target));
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
  else if (key === "Escape" && opened) closePanel();
  else if (!grid.table.contains(target)) return;
  else if (target.matches("td") && (key === "Enter" || key === " ")) {
    if (target === grid.selected) byId("panel").focus();
    else target.click();
  } else if (!grid.move(target, key)) return;
  else if (opened) go(grid.namesAt(document.activeElement), { replace: true });
  event.preventDefault();
});

document.addEventListener("input", ({ target }) => go({ [target.id]: target.value }, { replace: true }));
for (const type of ["mouseover", "focusin"]) {
  document.addEventListener(type, ({ target }) => grid.table.contains(target) && grid.point(target));
}
addEventListener("hashchange", show);
byId("main").addEventListener("scroll", () => grid.draw());
new ResizeObserver(() => grid.draw()).observe(byId("main"));
byId("main").focus({ preventScroll: true });
show();
