// Asks the server whether the page has changed, and if so swaps in the new parts.

const POLL_MILLISECONDS = 2000;

async function refresh() {
  const headers = { "If-None-Match": `"${document.body.dataset.version}"` };
  const response = await fetch(location.origin + location.pathname, { headers, cache: "no-store" });
  if (response.status === 304) return;
  if (!response.ok) throw new Error(response.statusText);
  if (!document.getElementById("grid")) return location.reload();
  const next = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!next.getElementById("grid")) return location.reload();
  const focused = grid.table.contains(document.activeElement) && grid.namesAt(document.activeElement);
  const unfolded = (within) => [...within.querySelectorAll("details")].map((details) => details.open);
  const unfold = (within, was) => within.querySelectorAll("details").forEach((details, index) => (details.open = was[index] ?? details.open));
  for (const part of document.querySelectorAll("[data-live]")) {
    const was = unfolded(part);
    part.replaceWith(next.getElementById(part.id));
    unfold(byId(part.id), was);
  }
  document.title = next.title;
  document.body.dataset.version = next.body.dataset.version;
  grid = new Grid();
  filtered = null;
  await show();
  if (focused && grid.cellAt(focused)) grid.focus(grid.cellAt(focused));
  if (opened) {
    const was = unfolded(byId("detail"));
    if (await fillPanel(...JSON.parse(opened))) unfold(byId("detail"), was);
  }
  showAges();
}

async function poll() {
  const start = performance.now();
  if (!document.hidden) {
    const answered = await refresh().then(() => true, () => false);
    document.getElementById("offline").hidden = answered;
  }
  // A large run is slow to render, and the server may share its machine with the run itself.
  setTimeout(poll, Math.max(POLL_MILLISECONDS, 3 * (performance.now() - start)));
}

setTimeout(poll, POLL_MILLISECONDS);
