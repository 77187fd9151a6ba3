// Asks the server whether the page has changed, and if so brings its live parts up to date.

const POLL_MILLISECONDS = 2000;

async function refresh() {
  const headers = { "If-None-Match": `"${document.body.dataset.version}"` };
  const signal = AbortSignal.timeout(120_000);
  const response = await fetch(location.origin + location.pathname + location.search, { headers, signal, cache: "no-store" });
  if (response.status === 304) return;
  if (!response.ok) throw new Error(response.statusText);
  if (document.body.matches(".empty")) return location.reload();
  const next = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) morph(part, next.getElementById(part.id));
  document.title = next.title;
  document.body.dataset.version = next.body.dataset.version;
  dispatchEvent(new Event("refreshed"));
  showAges();
}

async function poll() {
  const start = performance.now();
  if (!document.hidden) byId("offline").hidden = await refresh().then(() => true, () => false);
  // A large run is slow to render, and the server may share its machine with the run itself.
  setTimeout(poll, Math.max(POLL_MILLISECONDS, 3 * (performance.now() - start)));
}

setTimeout(poll, POLL_MILLISECONDS);
