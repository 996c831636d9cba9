// A server's tools: ticking them on and off, and choosing one to run.

import { call } from "./api.js";
import { aborted, count, div, el, fill, matches, messageOf, redraw, span } from "./dom.js";
import { runner } from "./runner.js";
import { change, serverNamed } from "./store.js";
import { badge, blank, button, complain, notice, searchBox, working } from "./widgets.js";

/** @typedef {{tool: Tool, row: HTMLElement, box: HTMLInputElement, open: HTMLElement}} Item */

/** @param {string} server @param {boolean} connected whether to list the tools at once @returns {View} */
export function toolsPanel(server, connected) {
  /** @type {Map<string, Item>} */
  let items = new Map();
  /** @type {ReturnType<typeof runner> | undefined} */
  let running;
  let listing = new AbortController();
  let listedFor = "";
  let saving = 0;

  const search = searchBox("Search tools", drawList);
  const tally = el("span", "hint", { role: "status" });
  const list = el("ul", "tools", { ariaLabel: "Tools" });
  const shown = () => [...items.values()].filter(({ row }) => !row.hidden);
  const bulk = div("bulk", tally, button("All on", () => void allow(shown(), true), "quiet"), button("All off", () => void allow(shown(), false), "quiet"));
  const pane = div("pane", blank("Try a tool", "Choose one to fill in its arguments and run it. Untick one to hide it from every client."));
  const browser = div("browser", div("chooser", search, bulk, list), pane);
  const element = div("panel");

  /** Shows something in place of the tools. @param {string} why @param {Child[]} children */
  function showInstead(why, ...children) {
    running?.stop();
    redraw(element, why, () => children);
  }

  async function load() {
    listing.abort();
    const { signal } = (listing = new AbortController());
    if (!browser.isConnected) showInstead("loading", div("blank", working("Connecting…")));
    try {
      /** @type {Tool[]} */
      const tools = await call("tools/list", { server }, signal);
      if (tools.length === 0) return showInstead("none", blank("This server has no tools", "It connected, and its list is empty."));
      if (saving === 0) setTools(tools);
      redraw(element, "tools", () => [browser]);
    } catch (error) {
      if (!aborted(error)) showInstead(messageOf(error), div("blank", notice("error", messageOf(error), button("Try again", load))));
    }
  }

  /** Keeps the rows if only their ticks differ. @param {Tool[]} tools */
  function setTools(tools) {
    redraw(list, tools.map((tool) => ({ ...tool, allowed: null })), () => {
      items = new Map(tools.map((tool) => [tool.name, newItem(tool)]));
      return [...items.values()].map(({ row }) => row);
    });
    for (const { name, allowed } of tools) Object.assign(items.get(name)?.tool ?? {}, { allowed });
    drawList();
  }

  /** @param {Tool} tool @returns {Item} */
  function newItem(tool) {
    const title = tool.barrier ? `Hidden by the pattern ${tool.barrier}; change that under Edit` : "";
    const box = el("input", "", { type: "checkbox", ariaLabel: `Allow ${tool.label}`, disabled: Boolean(tool.barrier), title });
    const open = el("button", "", { onclick: () => choose(item) }, span("title", span("mono", tool.label), ...marks(tool)), span("hint", tool.description.slice(0, 200)));
    const item = { tool, box, open, row: el("li", "", { "data-tool": tool.name }, box, open) };
    box.onchange = () => allow([item], box.checked);
    return item;
  }

  function drawList() {
    let on = 0;
    for (const { tool, row, box } of items.values()) {
      const hidden = !matches(search.value, `${tool.label} ${tool.description}`);
      if (row.hidden !== hidden) row.hidden = hidden;
      if ((box.checked = tool.allowed)) on++;
    }
    const found = search.value ? `${shown().length.toLocaleString("en")} found · ` : "";
    tally.textContent = `${found}${on.toLocaleString("en")} of ${count(items.size, "tool")} on`;
    running?.setAllowed(items.get(running.name)?.tool.allowed ?? false);
  }

  /** Shows at once; the list is read again when the last save has ended. @param {Item[]} chosen @param {boolean} allowed */
  async function allow(chosen, allowed) {
    const tools = chosen.map(({ tool }) => tool).filter((tool) => tool.allowed !== allowed && !tool.barrier);
    if (tools.length === 0) return;
    for (const tool of tools) tool.allowed = allowed;
    drawList();
    listing.abort();
    saving++;
    await change("tools/allow", { server, tools: tools.map((tool) => tool.name), allowed }).catch(complain);
    saving--;
    listedFor = "";
    if (element.isConnected) update();
  }

  /** @param {Item} item */
  function choose({ tool, open }) {
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    open.ariaCurrent = "true";
    running?.stop();
    running = runner(server, tool);
    fill(pane, running.element);
    running.element.focus();
  }

  function connect() {
    connected = true;
    update();
  }

  function update() {
    const { enabled, revision, login } = serverNamed(server) ?? {};
    if (!enabled) {
      listing.abort();
      [connected, listedFor] = [false, ""];
      showInstead("off", blank("Tools", "Switch the server on to see its tools."));
    } else if (!connected) {
      showInstead("idle", blank("Tools", "Listing them starts the server, or connects to it.", button("Show tools", connect, "primary")));
    } else if (saving === 0 && listedFor !== `${revision} ${login}`) {
      listedFor = `${revision} ${login}`;
      void load();
    }
  }

  return {
    element,
    update,
    leave() {
      listing.abort();
      running?.stop();
    },
  };
}

/** @param {Tool} tool */
function marks(tool) {
  return [
    tool.destructive && !tool.readOnly && badge("destructive", "warning"),
    tool.appOnly ? badge("App only") : tool.hasApp && badge("App", "info"),
    tool.added && badge("added", "", "clawmcp offers this tool for the server's resources or prompts"),
    tool.barrier && badge(`not ${tool.barrier}`),
  ];
}
