// The first view: the summary cards, and a row for each server.

import { connectOnArrival } from "./detail.js";
import { count, div, el, matches, redraw, span } from "./dom.js";
import { openForm } from "./form.js";
import { addressOf, badges, commandList, connectButtons, enableSwitch, factsOf, findingList, isFiltered, serverFindings } from "./server.js";
import { isEnabled, probe, store } from "./store.js";
import { blank, button, command, searchBox } from "./widgets.js";

/** The cards, each of which counts the servers that it shows when pressed. @type {Record<string, (server: Row) => boolean>} */
const cards = { Total: () => true, Enabled: isEnabled, OAuth: (server) => server.oauth, Filtered: isFiltered };
let chosen = "Total";

/** The servers whose commands are unfolded. @type {Set<string>} */
const unfolded = new Set();
/** @type {Map<string, HTMLElement>} */
const rows = new Map();

/** A row is only a name until it is among the first that show, or has come near the window. */
const firstRows = 20;
/** @type {WeakSet<Element>} */
const reached = new WeakSet();
const approach = new IntersectionObserver((entries) => {
  const near = entries.filter(({ isIntersecting, target }) => isIntersecting && !reached.has(target));
  for (const { target } of near) reached.add(target);
  if (near.length > 0) update();
}, { rootMargin: "100% 0px" });

const summary = div("cards");
const findings = div("");
const search = searchBox("Search servers", update);
const probeAll = button("Probe all", () => probe(visible().filter(isEnabled).map((server) => server.name)));
const toolbar = div("toolbar", search, div("actions", probeAll, button("Add server", () => openForm(), "primary")));
const list = el("ul", "rows panel", { ariaLabel: "Servers" });
const empty = div("");
const element = div("stack wide", el("h1", "", {}, "MCP servers"), summary, findings, toolbar, list, empty);

/** @returns {View} */
export const listView = () => ({ element, update });

const servers = () => store.state?.servers ?? [];
const visible = () => servers().filter((server) => cards[chosen](server) && matches(search.value, `${server.label} ${server.launch}`));

function update() {
  const [all, shown] = [servers(), new Set(visible())];
  const counts = Object.values(cards).map((test) => all.filter(test).length);
  redraw(summary, [counts, chosen], () => Object.keys(cards).map((name, i) => card(name, counts[i])));
  redraw(findings, store.state?.findings, () => [findingList(store.state?.findings ?? [])]);
  redraw(empty, [all.length, shown.size], () => [shown.size === 0 && nothing(all.length)]);
  probeAll.textContent = shown.size === all.length ? "Probe all" : "Probe these";
  toolbar.hidden = all.length === 0;
  list.hidden = shown.size === 0;
  placeRows(all, shown);
}

/** Leaves alone the rows that are the same, so that they keep their focus and folds. @param {Row[]} all @param {Set<Row>} shown */
function placeRows(all, shown) {
  const names = new Set(all.map((server) => server.name));
  for (const [name, row] of rows) {
    if (names.has(name)) continue;
    rows.delete(name);
    approach.unobserve(row);
    row.remove();
  }
  let [next, place] = [list.firstElementChild, 0];
  for (const server of all) {
    const row = rows.get(server.name) ?? newRow(server.name);
    if (row === next) next = next.nextElementSibling;
    else list.insertBefore(row, next);
    row.hidden = !shown.has(server);
    row.classList.toggle("off", !isEnabled(server));
    if (!row.hidden && place++ < firstRows) reached.add(row);
    row.classList.toggle("distant", !reached.has(row));
    if (reached.has(row)) redraw(row, [factsOf(server), unfolded.has(server.name)], () => rowParts(server));
    else redraw(row, null, () => [nameLink(server)]);
  }
}

/** @param {string} name */
function newRow(name) {
  const row = el("li", "row", { "data-server": name });
  rows.set(name, row);
  approach.observe(row);
  return row;
}

/** @param {Row} server */
const nameLink = (server) => el("a", "name", { href: addressOf("server", server.name), "data-key": "name" }, server.label);

/** @param {string} name @param {number} n */
function card(name, n) {
  const onclick = () => {
    chosen = chosen === name ? "Total" : name;
    update();
  };
  return el("button", "card", { onclick, ariaPressed: String(chosen === name), "data-key": name }, span("label", name), span("number", n.toLocaleString("en")));
}

/** @param {Row} server */
function rowParts(server) {
  const href = addressOf("server", server.name);
  const commands = button("Commands", () => {
    if (!unfolded.delete(server.name)) unfolded.add(server.name);
    update();
  }, "quiet");
  commands.ariaExpanded = String(unfolded.has(server.name));
  return [
    enableSwitch(server),
    div("identity", nameLink(server), el("code", "launch", { title: server.launch }, server.launch), badges(server)),
    div(
      "actions",
      ...connectButtons(server),
      isEnabled(server) && el("a", "button", { href, onclick: () => connectOnArrival(server.name), "data-key": "Tools" }, "Tools"),
      button("Edit", () => openForm(server)),
      commands,
    ),
    serverFindings(server),
    unfolded.has(server.name) && commandList(server),
  ];
}

/** @param {number} total */
function nothing(total) {
  if (total === 0) {
    const text = "Add a program to run or a URL to connect to. Or bring over the servers of Claude, Codex, Cursor, Gemini and VS Code:";
    return blank("No servers yet", text, command("clawmcp import"), button("Add server", () => openForm(), "primary"));
  }
  return blank("No server matches", `There ${total === 1 ? "is" : "are"} ${count(total, "server")} in all.`, button("Show all", () => {
    [chosen, search.value] = ["Total", ""];
    update();
  }));
}
