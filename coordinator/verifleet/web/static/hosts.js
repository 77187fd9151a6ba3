// The language of `--on`, for a page with no server behind it. A test holds it to the same answers as Python's.

const FORM = /^(!?)\s*([^\s!=<>]+)\s*(?:(!=|<=|>=|==|=|<|>)\s*([^\s!=<>].*))?$/;
const ALTERNATIVE = /([^|=<>]*[=<>]+\s*(?:".*?"|'.*?')\s*|[^|]*)\|/g;
const VERSION = /^\d+(\.\d+)*$/;
const FLAGS = new Map([["true", 1], ["yes", 1], ["false", 0], ["no", 0]]);
const HOLDS = {
  "=": (order) => order === 0,
  "==": (order) => order === 0,
  "!=": (order) => order !== 0,
  "<": (order) => order < 0,
  "<=": (order) => order <= 0,
  ">": (order) => order > 0,
  ">=": (order) => order >= 0,
};

// Returns a test on a host, or throws an Error whose message is for the reader.
function hostSelector(text, { hosts, facts, families }) {
  const named = (name) => hosts.some((host) => host.name === name);
  const ofFamily = (name) => families.find(([pattern]) => new RegExp(`^(?:${pattern})$`).test(name))?.[1];
  const known = (name) => (Object.hasOwn(facts, name) ? facts[name] : ofFamily(name));
  const terms = named(text) ? [text] : text.split(",").map((term) => term.trim()).filter(Boolean);
  const tests = terms.map((term) => {
    if (named(term)) return (host) => host.name === term;
    if (term.startsWith("@")) return (host) => host.tags.includes(term.slice(1));
    if (/^!|[=<>|]|^has\./.test(term) || known(term)) {
      const either = [...`${term}|`.matchAll(ALTERNATIVE)].map(([, part]) => condition(part.trim(), known));
      return (host) => either.some((test) => test(host));
    }
    if (/[*?[]/.test(term)) return glob(term);
    if (hosts.some((host) => host.name.includes(term))) return (host) => host.name.includes(term);
    throw new Error(`No host or fact is named “${term}”.`);
  });
  return (host) => tests.every((test) => test(host));
}

function glob(term) {
  const source = term.replace(/\[(!?)([^\]]+)\]|[^\w]/g, (piece, negated, set) => {
    if (set) return `[${negated && "^"}${set.replace(/[\\^]/g, "\\$&")}]`;
    return { "*": ".*", "?": "." }[piece] ?? `\\${piece}`;
  });
  const pattern = new RegExp(`^${source}$`);
  return (host) => pattern.test(host.name);
}

function condition(term, known) {
  const [, negated, name, sign, written] = FORM.exec(term) ?? [];
  if (!name || (negated && sign)) throw new Error(`Cannot read “${term}”. Write FACT, !FACT or FACT OP VALUE.`);
  const fact = known(name);
  if (!fact) throw new Error(`There is no fact “${name}”. A host's panel lists the facts.`);
  const isKnown = (facts) => Object.hasOwn(facts, name) || !fact.mayBeUnknown;
  const isSet = (value) => Boolean(value?.length ?? value) && !(fact.kind === "SETTING" && value === "0");
  if (!sign) return ({ facts }) => isKnown(facts) && isSet(facts[name]) === !negated;
  const operand = written.replace(/^(["'])(.*)\1$/, "$2");
  const ordered = /[<>]/.test(sign);
  if (ordered && ["FLAG", "TEXT", "LIST"].includes(fact.kind)) throw new Error(`${name} has no order. Use = or !=.`);
  if (fact.choices?.length && !fact.choices.includes(operand)) {
    throw new Error(`${name} is never “${operand}”. Choose from ${fact.choices.join(", ")}.`);
  }
  const compare = comparison(fact.kind, operand, ordered);
  if (!compare) throw new Error(`Cannot compare ${name} with “${operand}”.`);
  return ({ facts }) => {
    const value = facts[name] ?? (name.startsWith("config.") ? "n" : null);
    const order = value === null && fact.kind !== "SETTING" ? null : compare(value);
    return isKnown(facts) && order !== null && HOLDS[sign](order);
  };
}

// Gives a value's order against the operand, or null for a value of another kind. Nothing if the operand is unreadable.
function comparison(kind, operand, ordered) {
  if (kind === "FLAG") {
    const wanted = FLAGS.get(operand.toLowerCase());
    return wanted !== undefined && ((value) => (typeof value === "boolean" ? value - wanted : null));
  }
  if (kind === "NUMBER") {
    const wanted = size(operand);
    return wanted !== null && ((value) => (typeof value === "number" ? value - wanted : null));
  }
  if (kind === "SETTING") return settingComparison(operand, ordered);
  if (kind === "LIST") return (value) => (Array.isArray(value) ? Number(!value.includes(operand)) : null);
  if (kind === "TEXT" || (kind === "RELEASE" && !ordered)) return (value) => Number(value !== operand);
  if (kind === "RELEASE") return releaseKey(operand) && ((value) => releaseOrder(value, operand));
  const parts = (text) => /^\d+(\.\d+)*/.exec(text)?.[0].split(".").map(Number);
  const wanted = VERSION.test(operand) && parts(operand);
  return wanted && ((value) => {
    const seen = parts(value);
    return seen ? (wanted.map((part, index) => (seen[index] ?? 0) - part).find(Boolean) ?? 0) : null;
  });
}

function size(text) {
  const [, digits, prefix = " ", suffix] = /^(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?b?)|b|bytes)?$/.exec(text.toLowerCase()) ?? [];
  return digits ? Math.floor(digits * (suffix === "b" ? 1000 : 1024) ** " kmgt".indexOf(prefix)) : null;
}

// As numbers if both sides are, else as versions. For = and !=, as text unless the value is a number.
function settingComparison(operand, ordered) {
  const number = (text) => (/^-?\d+$/.test(text) ? Number(text) : VERSION.test(text) ? null : size(text));
  const wanted = number(operand);
  if (!ordered) return (value) => Number(value !== (typeof value === "number" ? wanted : operand));
  const asVersion = comparison("VERSION", operand, ordered);
  return (wanted !== null || asVersion) && ((value) => {
    const seen = number(String(value));
    if (seen !== null && wanted !== null) return seen - wanted;
    return asVersion ? asVersion(String(value)) : null;
  });
}

// Three numbers, the release candidate if any, then the numbers and words of the vendor's build.
function releaseKey(text) {
  const [, numbers, rest] = /^(\d{1,9}(?:\.\d{1,9}){0,2})(.*)/.exec(text) ?? [];
  if (!numbers) return null;
  const [, candidate = Infinity, build = rest] = /(?<![A-Za-z])rc(\d{1,9})(.*)/.exec(rest) ?? [];
  const parts = (some) => (some.match(/\d{1,15}|[A-Za-z]+/g) ?? []).map((part) => (/\d/.test(part) ? Number(part) : part));
  return [...parts(`${numbers}.0.0`).slice(0, 3), Number(candidate), ...parts(build)];
}

function releaseOrder(release, wanted) {
  const [seen, goal] = [releaseKey(release), releaseKey(wanted)];
  if (!seen) return null;
  const rank = (part) => ["undefined", "string", "number"].indexOf(typeof part);
  const order = (a, b) => rank(a) - rank(b) || (a > b) - (a < b);
  const upTo = (length) => goal.slice(0, length).map((part, index) => order(seen[index], part)).find(Boolean) ?? 0;
  if (upTo(4) < 0) return -1;
  return upTo(/^\d+(\.\d+){0,2}$/.test(wanted) ? wanted.split(".").length : goal.length);
}
