// Chooses the view by the address, and shows what concerns the whole page.

import { logIn } from "./api.js";
import { detailView } from "./detail.js";
import { byId, redraw } from "./dom.js";
import { editorView, unsaved } from "./editor.js";
import { listView } from "./list.js";
import { refresh, store } from "./store.js";
import { blank, command, notice } from "./widgets.js";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const nav = /** @type {HTMLElement} */ (document.querySelector("nav"));

/** @type {View | undefined} */
let view;
let shown = "";
/** The sandbox that this document's CSP lets it frame. @type {string | undefined} */
let sandbox;

/** @param {HTMLElement} element @returns {View} */
const still = (element) => ({ element, update() {} });

/** @returns {[string, () => View]} the name of the view that is wanted, and its maker */
function route() {
  const { state, trouble } = store;
  const [path, query] = location.hash.slice(1).split("?");
  const server = new URLSearchParams(query).get("name");
  if (!state && trouble === "offline") return [trouble, () => still(blank("clawmcp does not answer", "Start it again, and open the address that it prints.", command("clawmcp ui")))];
  if (!state) return ["logged out", () => still(blank("Open the address that clawmcp printed", "This page can start programs, so it needs the token in that address. Each run has a new one.", command("clawmcp ui")))];
  if (path === "/json") return [location.hash, () => editorView(server)];
  if (state.error) return [state.error, () => still(blank("The config cannot be read", "Correct it in a text editor. This page follows the file.", notice("error", state.error ?? "")))];
  if (path === "/server" && server !== null) return [location.hash, () => detailView(server)];
  return ["list", listView];
}

function draw() {
  const { state, trouble } = store;
  if (!state && !trouble) return;
  const [name, make] = route();
  if (name !== shown) {
    const first = !view;
    view?.leave?.();
    [shown, view] = [name, make()];
    main.replaceChildren(view.element);
    if (!first) main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  view?.update();
  const json = location.hash.startsWith("#/json");
  nav.hidden = !state;
  byId("tab-servers").ariaCurrent = json ? null : "page";
  byId("tab-json").ariaCurrent = json ? "page" : null;
  byId("path").textContent = state?.path ?? "";
  if (state) drawBanners(state);
}

/** @param {State} state */
function drawBanners(state) {
  const { trouble } = store;
  sandbox ??= state.sandbox;
  const outdated = state.sandbox !== "" && state.sandbox !== sandbox;
  if (outdated && shown === "list" && !unsaved() && !document.querySelector("dialog")) location.reload();
  redraw(byId("banners"), [trouble, state.readOnly, outdated], () => [
    trouble === "offline" && notice("error", "clawmcp does not answer, so this page may be out of date. Is `clawmcp ui` still running?"),
    trouble === "logged out" && notice("error", "clawmcp has been restarted. Open the new address that it printed."),
    state.readOnly && notice("warning", state.readOnly),
    outdated && notice("info", "The settings of MCP Apps have changed. Reload this page to see Apps."),
  ]);
}

store.changed = draw;
addEventListener("hashchange", async () => ((await logIn()) ? refresh() : draw()));
addEventListener("storage", refresh); // another tab has logged in
addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
addEventListener("keydown", (event) => {
  const search = /** @type {HTMLElement | null} */ (main.querySelector(".search"));
  if (event.key !== "/" || !search || document.querySelector("dialog, :is(input:not([type=checkbox]), textarea, select):focus")) return;
  event.preventDefault();
  search.focus();
});

await logIn();
await refresh();
