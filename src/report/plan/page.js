// @ts-check
/**
 * The document of `slotlint plan --format json`, as far as the page uses it.
 * @typedef {{path: string, line: number, column: number, code: string}} Place
 * @typedef {Place & {command: string, access: "read" | "write"}} Use
 * @typedef {Place & {command: string, fails: boolean, families: number[]}} Operation
 * @typedef {{ranges: number[], slots: number}} Spread
 * @typedef {{id: number, name: string, new_name: string?, spellings: Place[], uses: Use[],
 *   spread: Spread, new_spread: Spread?}} Family
 * @typedef {{id: number, status: string, tag: string?, reason: string?, advice: string?, families: number[],
 *   renames: number[], operations: Operation[], patch: {applies: boolean, reason: string?}?}} Group
 * @typedef {{summary: Record<string, number>, families: Family[], groups: Group[],
 *   client_cures: (Place & {command: string, advice: string})[],
 *   other_findings: (Place & {rule: string, severity: string, message: string})[],
 *   untraced: Place[], skipped: {path: string, reason: string}[]}} Plan
 * @typedef {Node | string} Child
 */

const FAMILIES_AT_FIRST = 50;
const ITEMS_AT_FIRST = 12;
const OPEN_GROUPS = 2;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {number} count */
const figure = (count) => count.toLocaleString("en");
/** @type {(count: number, one: string, many?: string) => string} */
const counted = (count, one, many = `${one}s`) => `${figure(count)} ${count === 1 ? one : many}`;

/** @type {Plan} */
const plan = JSON.parse(byId("plan").textContent ?? "");

/**
 * Strings become text nodes, so no key or excerpt is ever parsed as markup.
 * @param {string} selector A tag name, then any classes, each after a dot.
 * @param {Child[]} children
 */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.className = classes.join(" ");
  element.append(...children);
  return element;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Record<string, string>} attributes
 */
function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/**
 * Puts the first items in `list`, and returns the button that adds the rest.
 * @template T
 * @param {HTMLElement} list
 * @param {T[]} items
 * @param {(item: T, index: number) => HTMLElement} render
 * @returns {Child}
 */
function fill(list, items, render, limit = ITEMS_AT_FIRST) {
  list.replaceChildren(...items.slice(0, limit).map(render));
  if (items.length <= limit) return "";
  const button = el("button.more", `Show ${figure(items.length - limit)} more`);
  button.onclick = () => {
    const rest = items.slice(limit).map((item, index) => render(item, limit + index));
    rest.forEach((element) => list.append(element));
    // The keyboard carries on from the first new item.
    (rest[0].querySelector("button") ?? rest[0].querySelector("summary") ?? set(rest[0], { tabindex: "-1" })).focus();
    button.remove();
  };
  return button;
}

/**
 * A key's name, with its hash tag and its holes marked.
 * @param {string} name
 */
function key(name, selector = "code") {
  /** @param {string} text */
  const holes = (text) => text.split(/(<[^<>]*>)/).map((part, index) => (index % 2 ? el("span.hole", part) : part));
  const [, before, tag, after] = name.match(/^([^{]*)(\{[^}]+\})(.*)$/s) ?? [];
  return tag ? el(selector, ...holes(before), el("span.tag", ...holes(tag)), ...holes(after)) : el(selector, ...holes(name));
}

/** @type {(name: string, newName: string?) => HTMLElement} */
const names = (name, newName) =>
  newName ? el("span.names", key(name, "code.old"), el("span", el("small", "→ "), key(newName))) : el("span.names", key(name));

/** @type {(label: string, at: Place, note?: string) => HTMLElement} */
const place = (label, at, note) =>
  el("li", el("span", label), el("small", `${at.path}:${at.line}`), el("code", at.code), note ? el("p", note) : "");

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T, index: number) => HTMLElement} render
 */
function places(items, render, selector = "div") {
  const list = el("ul.places");
  return el(selector, list, fill(list, items, render));
}

/** @type {(heading: string, spellings: Place[]) => Child[]} */
function spellingList(heading, spellings) {
  const lines = new Map(spellings.map((at) => [`${at.path}:${at.line}`, at]));
  return lines.size ? [el("h3", heading), places([...lines.values()], (at) => place("spelling", at))] : [];
}

function showTotals() {
  const { summary, families, groups } = plan;
  const renamed = families.filter((family) => family.new_name).length;
  byId("lead").textContent =
    `${counted(summary.files, "file")}, ${counted(summary.operations, "operation")} with several keys, ` +
    `${counted(families.length, "key family", "key families")} and ${counted(groups.length, "group")}. ` +
    (renamed ? `The plan renames ${counted(renamed, "family", "families")}.` : "The plan renames nothing.");
  const totals = [
    { name: "Safe", count: summary.same_slot + summary.split_by_client, note: "in one slot, or split by the client" },
    { name: "Failing", count: summary.reported, note: "with an error or a warning" },
    { name: "Unproven", count: summary.unproven, note: "not shown either way" },
  ];
  for (const { name, count, note } of totals) {
    const selector = `div.${name.toLowerCase()}`;
    byId("totals").append(el(selector, el("dt", name), el("dd", el("b", figure(count)), el("small", note))));
    if (count) byId("shares").append(set(el(selector), { style: `flex: ${count}` }));
  }
  byId("migration").hidden = !renamed;
  byId("caution").hidden = !renamed || plan.untraced.length + plan.skipped.length === 0;
}

/** @param {Operation} operation */
const tone = (operation) => (operation.fails ? "failing" : "safe");

/**
 * A call that is reached with several sets of keys is listed once, with all of them.
 * @param {Group} group
 */
function operationsOf(group) {
  /** @type {Map<string, Operation>} */
  const merged = new Map();
  for (const next of group.operations) {
    const id = [next.path, next.line, next.column, next.command].join();
    const seen = merged.get(id) ?? next;
    merged.set(id, { ...next, fails: seen.fails || next.fails, families: [...seen.families, ...next.families] });
  }
  return [...merged.values()];
}

/** @type {(group: Group, operations: Operation[]) => HTMLElement} */
function picture(group, operations) {
  // Rows in the order of their first use keep the lines short.
  const ids = [...new Set([...operations.flatMap((operation) => operation.families), ...group.families, ...group.renames])];
  const columns = operations.map((operation) => {
    const tied = operation.families.map((id) => ids.indexOf(id));
    return { operation, tied, first: Math.min(...tied), last: Math.max(...tied) };
  });
  const heads = operations.map(({ command, path, line }, index) =>
    set(el("th.operation", el("code", command), String(index + 1)), { scope: "col", title: `${path}:${line}` }));
  const rows = ids.map((id, row) => {
    const family = plan.families[id];
    const label = names(family.name, group.renames.includes(id) ? family.new_name : null);
    if (!group.families.includes(id)) label.append(el("small", "shares a spelling or keys with these"));
    const cells = columns.map(({ operation, tied, first, last }) => {
      const dot = tied.includes(row) ? set(el("span.dot"), { role: "img", "aria-label": "used" }) : "";
      const cell = el(`td.${tone(operation)}`, dot);
      cell.classList.toggle("within", first <= row && row <= last);
      cell.classList.toggle("first", row === first);
      cell.classList.toggle("last", row === last);
      return cell;
    });
    return el("tr", set(el("th", label), { scope: "row" }), ...cells);
  });
  const corner = el("th", "Families, and the operations that tie them");
  const table = el("table", el("thead", el("tr", corner, ...heads)), el("tbody", ...rows));
  table.style.setProperty("--operations", String(operations.length));
  return set(el("div.picture", table), { role: "group", "aria-label": `Families and operations of group ${group.id}`, tabindex: "0" });
}

/**
 * @param {Group} group
 * @returns {{badge: HTMLElement, step: Child}}
 */
function verdict({ status, advice, patch }) {
  if (status === "refused") return { badge: el("span.badge.failing", "Change the code"), step: el("p", advice ?? "") };
  if (!patch) return { badge: el("span.badge.safe", "No change"), step: "" };
  return patch.applies
    ? { badge: el("span.badge.safe", "In the patch"), step: el("p", el("code", "slotlint plan --diff | git apply"), " makes this change.") }
    : { badge: el("span.badge.unproven", "Rename by hand"), step: el("p", `Not in the patch: ${patch.reason}.`) };
}

/** @type {(group: Group, isOpen: boolean) => HTMLElement} */
function groupCard(group, isOpen) {
  const { badge, step } = verdict(group);
  const operations = operationsOf(group);
  const size = `${counted(group.families.length, "family", "families")}, ${counted(operations.length, "operation")}`;
  const example = el("span.example", " · ", key(plan.families[group.families[0]].name));
  const title = el("span.title", group.reason ?? key(`{${group.tag}}`), " ", el("small", `· ${size}`, group.reason ? "" : example));
  const card = el("details.card.group", el("summary", el("b", `Group ${group.id}`), title, badge));
  const draw = () => {
    const calls = places(operations, (operation, index) =>
      set(place(`${index + 1} ${operation.command}`, operation), { class: tone(operation) }));
    const byHand = group.patch?.applies === false ? group.renames.flatMap((id) => plan.families[id].spellings) : [];
    card.append(el("div", step, picture(group, operations), calls, ...spellingList("Rename by hand at", byHand)));
  };
  if (isOpen) draw();
  else card.addEventListener("toggle", draw, { once: true });
  card.toggleAttribute("open", isOpen);
  return card;
}

/** @type {(label: string, spread: Spread) => HTMLElement} */
function strip(label, { ranges, slots }) {
  const svg = (/** @type {string} */ tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const samples = ranges.reduce((sum, count) => sum + count, 0);
  const peak = Math.max(...ranges);
  const bars = ranges.map((count, index) => (count ? `M${index + 0.5} 1v-${(count / peak).toFixed(2)}` : ""));
  const description = `${counted(samples, "sample key")} in ${counted(slots, "slot")}`;
  const chart = set(svg("svg"), { viewBox: `0 0 ${ranges.length} 1`, preserveAspectRatio: "none", role: "img", "aria-label": description });
  chart.append(set(svg("path"), { d: bars.join("") }));
  return set(el(`div.spread.${label}`, el("small", label), chart, el("small", counted(slots, "slot"))), { title: description });
}

/** @param {Family} family */
function excerpts({ uses, spellings }) {
  /** @type {(heading: string, access: string) => Child[]} */
  const useList = (heading, access) => {
    const found = uses.filter((use) => use.access === access);
    return found.length ? [el("h3", heading), places(found, (use) => place(use.command, use))] : [];
  };
  const cell = el("td", ...spellingList("Spelled at", spellings), ...useList("Read at", "read"), ...useList("Written at", "write"));
  return el("tr.excerpts", set(cell, { colspan: "5" }));
}

/** @param {Family} family */
function familyRow(family) {
  const toggle = set(el("button.toggle", names(family.name, family.new_name)), { "aria-expanded": "false" });
  /** @type {(label: string, access: string) => HTMLElement} */
  const count = (label, access) =>
    set(el("td.number", figure(family.uses.filter((use) => use.access === access).length)), { "data-label": label });
  const strips = family.new_spread ? [strip("before", family.spread), strip("after", family.new_spread)] : [strip("now", family.spread)];
  const commands = [...new Set(family.uses.map((use) => use.command))].sort().join(" ");
  const row = el("tr.family", set(el("th", toggle), { scope: "row" }), el("td.commands", commands),
    count("Reads", "read"), count("Writes", "write"), el("td", ...strips));
  toggle.onclick = () => {
    const wasOpen = toggle.ariaExpanded === "true";
    if (wasOpen) row.nextElementSibling?.remove();
    else row.after(excerpts(family));
    toggle.ariaExpanded = String(!wasOpen);
  };
  return row;
}

function showFamilies() {
  const input = /** @type {HTMLInputElement} */ (byId("search"));
  const renamedFirst = [...plan.families].sort((a, b) => Number(!a.new_name) - Number(!b.new_name));
  const index = renamedFirst.map((family) => {
    const sources = [...family.spellings, ...family.uses].map((at) => `${at.path}:${at.line} ${at.code}`);
    const text = [family.name, family.new_name, ...family.uses.map((use) => use.command), ...sources].join(" ");
    return { family, text: text.toLowerCase() };
  });
  const search = () => {
    const words = input.value.toLowerCase().split(/\s+/);
    const found = index.filter(({ text }) => words.every((word) => text.includes(word)));
    byId("more").replaceChildren(fill(byId("rows"), found, ({ family }) => familyRow(family), FAMILIES_AT_FIRST));
    byId("matches").textContent = `${figure(found.length)} of ${counted(index.length, "family", "families")}`;
  };
  input.oninput = search;
  search();
}

/** @type {<T>(id: string, items: T[], render: (item: T) => HTMLElement) => void} */
function showListing(id, items, render) {
  byId(id).hidden = items.length === 0;
  byId(id).append(places(items, render, "div.card.listing"));
}

showTotals();
for (const status of ["needs-tag", "refused", "settled"]) {
  const groups = plan.groups.filter((group) => group.status === status).sort((a, b) => b.families.length - a.families.length);
  const list = el("div");
  byId(status).hidden = groups.length === 0;
  byId(status).append(list, fill(list, groups, (group, index) => groupCard(group, status !== "settled" && index < OPEN_GROUPS)));
}
showFamilies();
showListing("cures", plan.client_cures, (cure) => place(cure.command, cure, cure.advice));
showListing("other", plan.other_findings, (finding) => place(finding.severity, finding, `${finding.rule}: ${finding.message}`));
showListing("untraced", plan.untraced, (call) => place("call", call));
showListing("skipped", plan.skipped, ({ path, reason }) => el("li", el("span", "file"), el("small", path), el("span", reason)));
for (const heading of document.querySelectorAll("section:not([hidden]) > h2")) {
  document.querySelector("nav")?.append(set(el("a", heading.textContent ?? ""), { href: `#${heading.parentElement?.id}` }));
}
