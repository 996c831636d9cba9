// The host side of an MCP App: its frame, its handshake, and what it may ask for.

import { call } from "./api.js";
import { div, el, fill, messageOf, span } from "./dom.js";
import { badge, button, notice, webLink } from "./widgets.js";

const protocolVersion = "2026-01-26";
const [leastHeight, mostHeight] = [80, 1200];
const teardownPatience = 1000;
/** The requests that go to the server at once, so that the page keeps some of the browser's connections; and those that may wait. */
const [lanes, mostWaiting] = [3, 100];
const mostNotes = 20;
const dark = matchMedia("(prefers-color-scheme: dark)");
const theme = () => (dark.matches ? "dark" : "light");

/**
 * Shows an App until it is closed, its lease ends or signal aborts.
 * @param {AppOpening} opening @param {AbortSignal} signal
 */
export function showApp(opening, signal) {
  const { origin } = new URL(opening.url);
  const frame = el("iframe", "", { title: "MCP App" });
  frame.sandbox.add("allow-scripts", "allow-same-origin", "allow-forms"); // its own origin, not this page's
  frame.src = opening.url;
  const notes = el("ul", "notes", { role: "log" });
  const heading = div("title", el("h3", "", {}, "App"), badge("sandboxed"), button("Close", () => close("The App is closed."), "quiet"));
  const element = div("stack app", heading, frame, notes);
  const alive = new AbortController();
  const forward = forwarder(opening.view, alive.signal);
  let ready = false;
  let tornDown = () => {};

  /** @param {object} message */
  const send = (message) => frame.contentWindow?.postMessage({ jsonrpc: "2.0", ...message }, origin);

  /** There is no model here, so what an App would tell one is shown to the user. @param {string} kind @param {Child} content */
  function note(kind, content) {
    notes.append(el("li", "", {}, span("hint", kind), content));
    if (notes.children.length > mostNotes) notes.firstChild?.remove();
    return {};
  }

  /** @type {Record<string, (params: any) => unknown>} */
  const methods = {
    "ui/notifications/sandbox-proxy-ready": () => send({ method: "ui/notifications/sandbox-resource-ready", params: { html: opening.html } }),
    "ui/initialize": () => greeting(opening, frame),
    "ui/notifications/initialized": () => {
      if (ready) return;
      ready = true;
      send({ method: "ui/notifications/tool-input", params: { arguments: opening.arguments } });
      send({ method: "ui/notifications/tool-result", params: opening.result });
    },
    "ui/notifications/size-changed": ({ height }) => {
      if (Number.isFinite(height)) frame.style.height = `${Math.min(Math.max(height, leastHeight), mostHeight)}px`;
    },
    "ui/notifications/request-teardown": () => close("The App closed itself."),
    "ui/request-display-mode": () => ({ mode: "inline" }),
    "ui/open-link": ({ url }) => {
      const link = webLink(url, brief(url)); // only the user's own click opens it
      return link ? note("Asks to open", link) : { isError: true };
    },
    "ui/message": ({ content }) => note("Says", textOf(content)),
    "ui/update-model-context": ({ content, structuredContent }) => note("Tells the model", textOf(content) || brief(structuredContent)),
    "notifications/message": ({ data }) => note("Logs", brief(data)),
    ping: () => ({}),
  };
  for (const method of ["tools/call", "resources/read", "resources/list", "resources/templates/list"]) methods[method] = (params) => forward(method, params);

  /** @param {MessageEvent} event */
  async function receive({ source, origin: from, data }) {
    if (source !== frame.contentWindow || from !== origin || data?.jsonrpc !== "2.0") return;
    const { id, method, params } = data;
    if (method === undefined) return id === "teardown" && tornDown();
    /** @param {object} outcome */
    const reply = (outcome) => id !== undefined && send({ id, ...outcome });
    if (!Object.hasOwn(methods, method)) return reply({ error: { code: -32601, message: "Method not found" } });
    try {
      reply({ result: (await methods[method](params ?? {})) ?? {} });
    } catch (error) {
      reply({ error: { code: -32000, message: messageOf(error) } });
    }
  }

  /** @param {string} why */
  async function close(why) {
    if (ready) {
      ready = false;
      send({ id: "teardown", method: "ui/resource-teardown", params: {} });
      await new Promise((resolve) => setTimeout((tornDown = () => resolve(null)), teardownPatience));
    }
    if (alive.signal.aborted) return;
    alive.abort();
    clearTimeout(expiry);
    fill(element, notice("info", why));
    Object.assign(opening, { html: "", arguments: {}, result: {} });
    call("app/close", { view: opening.view }).catch(() => {}); // the lease ends anyway
  }

  const expiry = setTimeout(close, opening.milliseconds, "This view has expired. Run the tool again for a new one.");
  addEventListener("message", receive, { signal: alive.signal });
  dark.addEventListener("change", () => ready && send({ method: "ui/notifications/host-context-changed", params: { theme: theme() } }), { signal: alive.signal });
  signal.addEventListener("abort", () => close("The App is closed."));
  return element;
}

/** The answer to ui/initialize. @param {AppOpening} opening @param {HTMLElement} frame */
function greeting({ version, tool }, frame) {
  const { locale, timeZone } = Intl.DateTimeFormat().resolvedOptions();
  return {
    protocolVersion,
    hostInfo: { name: "clawmcp", version },
    hostCapabilities: { serverTools: {}, serverResources: {}, openLinks: {}, logging: {}, message: { text: {} }, updateModelContext: { text: {}, structuredContent: {} } },
    hostContext: {
      toolInfo: { tool }, theme: theme(), platform: "web", locale, timeZone,
      displayMode: "inline", availableDisplayModes: ["inline"], containerDimensions: { width: frame.clientWidth, maxHeight: mostHeight },
    },
  };
}

/** Makes the function that sends an App's requests to its server, a few at a time. @param {string} view @param {AbortSignal} signal */
function forwarder(view, signal) {
  /** @type {(() => void)[]} */
  const waiting = [];
  let free = lanes;
  return async (/** @type {string} */ method, /** @type {unknown} */ params) => {
    if (waiting.length >= mostWaiting) throw new Error("The App has too many requests waiting.");
    if (free > 0) free--;
    else await new Promise((resolve) => waiting.push(() => resolve(null)));
    try {
      return (await call("app/request", { view, method, params }, signal)).result;
    } finally {
      const next = waiting.shift();
      if (next) next();
      else free++;
    }
  };
}

/** @param {unknown} value */
const brief = (value) => (typeof value === "string" ? value : (JSON.stringify(value) ?? "")).slice(0, 1000);

/** @param {unknown} content */
const textOf = (content) => (Array.isArray(content) ? brief(content.map((block) => block?.text ?? `[${block?.type}]`).join("\n")) : "");
