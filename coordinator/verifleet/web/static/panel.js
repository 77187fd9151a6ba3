// Filling the panel: from the server, or from the blocks that a file carries.

const RETRY_MILLISECONDS = 3000;

class Panel {
  constructor() {
    this.element = byId("panel");
    this.detail = byId("detail");
    this.place = null;
    this.asked = 0;
  }

  // What another cell said is never left standing while this one loads.
  open(table, place) {
    this.place = place;
    this.element.hidden = !place;
    this.element.scrollTop = 0;
    this.followed = null;
    this.say(place ? `Loading ${this.title}…` : "");
    return this.load(table);
  }

  get title() {
    return [this.place.verifier, this.place.host].filter(Boolean).join(" on ");
  }

  say(...content) {
    this.isLoaded = false;
    this.detail.replaceChildren(make("p", { className: "soft", role: "status" }, ...content));
  }

  async load(table) {
    const asked = ++this.asked;
    clearTimeout(this.retry);
    if (!this.place) return;
    const html = await (table.address ? fetchPanel : unpackPanel)(table, this.place).catch(() => null);
    if (asked !== this.asked) return;
    if (html === null) {
      const button = make("button", { type: "button", id: "retry" }, "Try again");
      if (!this.isLoaded && !byId("retry")) this.say(`${this.title} could not be loaded. `, button);
      this.retry = setTimeout(() => this.load(table), RETRY_MILLISECONDS);
      return;
    }
    const content = html ? make("template", { innerHTML: html }).content : briefPanel(table, this.place); // escaped by our templates
    if (!content) return this.say(`This run has nothing for ${this.title}.`);
    if (this.isLoaded) morphChildren(this.detail, content);
    else this.detail.replaceChildren(content);
    this.isLoaded = true;
    this.follow(this.followed);
    showAges();
  }

  // In the plots, one host stands out from the others.
  follow(host) {
    this.followed = host;
    for (const element of this.detail.querySelectorAll("#readings [data-host]")) {
      const isIt = element.dataset.host === host;
      if (element.matches("button")) element.ariaPressed = isIt;
      else element.setAttribute("class", isIt ? "followed" : host ? "faded" : "");
    }
  }
}

async function fetchPanel(table, place) {
  const signal = AbortSignal.timeout(60_000);
  const response = await fetch(`${location.origin}${table.address}/panel?${new URLSearchParams(place)}`, { signal });
  if (response.status === 404) return "";
  return response.ok ? response.text() : null;
}

// A file holds each row's panels in one compressed block, and the hosts' in another.
async function unpackPanel(table, { verifier, host }) {
  const block = byId(verifier ? `panels-${table.byName.get(verifier)?.index}` : "panels-hosts");
  if (!block) return "";
  const bytes = Uint8Array.from(atob(block.textContent), (letter) => letter.charCodeAt(0));
  const joined = await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text();
  const texts = joined.split("\0"); // each name, and then its panel
  return texts.find((_, at) => at % 2 && texts[at - 1] === host) ?? "";
}

// For a row of a large run that the file had no room to describe: what the grid knows of it.
function briefPanel(table, { verifier, host }) {
  const row = table.byName.get(verifier);
  const look = row && table.lookAt(row, table.columnOf.get(host));
  if (!row || (host && !look)) return null;
  const quoted = (word) => (/^[\w@%+=:,./][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const words = host ? ["show", "--run", `${table.run}`, "--", quoted(verifier), quoted(host)] : ["history", "--", quoted(verifier)];
  const command = make("div", { className: "command" }, make("pre", {}, `verifleet ${words.join(" ")}`), make("button", { type: "button" }, "Copy"));
  const header = make("header", {}, make("h2", {}, host ? `${row.label} on ${host}` : row.label));
  if (look) {
    header.prepend(make("p", {}, make("span", { className: `badge ${look.verdict}` }, look.marks)));
    header.append(...look.said.map((text) => make("p", {}, text)));
  }
  const content = new DocumentFragment();
  content.append(header, make("section", {}, make("p", { className: "soft" }, "This run is too large for one file to hold every detail. For the rest:"), command));
  return content;
}
