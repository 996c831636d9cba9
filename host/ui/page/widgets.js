// The controls that every view uses.

import { aborted, byId, div, el, messageOf, span } from "./dom.js";

/** @typedef {"ok" | "info" | "warning" | "error"} Tone */

/**
 * A button that is busy while its action runs, and shows the action's failure.
 * @param {string} label @param {(event: Event) => unknown} action
 */
export function button(label, action, className = "") {
  const self = el("button", `button ${className}`, { type: "button", "data-key": label }, label);
  self.onclick = (event) => whileBusy(self, () => action(event));
  return self;
}

/** The control is not disabled, which would lose the focus. @param {HTMLElement} control @param {() => unknown} action */
export async function whileBusy(control, action) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    complain(error);
  } finally {
    control.ariaBusy = null;
  }
}

/** @param {unknown} error */
export function complain(error) {
  if (!aborted(error)) toast(messageOf(error), "error");
}

/** An error stays until it is dismissed or replaced. @param {string} message @param {Tone} tone */
export function toast(message, tone = "ok") {
  const self = notice(tone, message, button("Dismiss", () => self.remove(), "quiet"));
  byId("toasts").replaceChildren(self);
  if (tone !== "error") setTimeout(() => self.remove(), 5000);
}

/** @param {Tone} tone @param {string} message @param {Child[]} actions */
export function notice(tone, message, ...actions) {
  return el("div", `notice ${tone}`, { role: tone === "error" ? "alert" : null }, el("p", "", {}, ...prose(message)), actions.length > 0 && div("actions", ...actions));
}

/** Sets what a message has in backticks as code. @param {string} message */
export const prose = (message) => message.split(/`([^`\n]+)`/).map((part, i) => (i % 2 ? el("code", "", {}, part) : part));

/** @param {string} text */
export const badge = (text, tone = "", title = "") => el("span", `badge ${tone}`, { title }, text);

/** @param {string} text */
export const working = (text) => el("p", "working", { role: "status" }, span("spinner"), text);

/** What a view shows in place of content. @param {string} heading @param {string} text @param {Child[]} more */
export const blank = (heading, text, ...more) => div("blank", el("h2", "", {}, heading), el("p", "", {}, ...prose(text)), ...more);

/** A command with a button that copies it. @param {string} text */
export function command(text) {
  const code = el("code", "", {}, text);
  const copy = button("Copy", async () => {
    getSelection()?.selectAllChildren(code); // all that a page off loopback and without TLS can do
    if (!isSecureContext) return toast("Selected: copy it with the keyboard.", "info");
    await navigator.clipboard.writeText(text);
    toast("Copied.");
  }, "quiet");
  copy.ariaLabel = `Copy ${text}`;
  return div("command", code, copy);
}

/** @param {string} label @param {HTMLElement} control @param {Child[]} hint */
export const field = (label, control, ...hint) => el("label", "field", {}, span("label", label), control, hint.length > 0 && span("hint", ...hint));

/** @param {string} label @param {() => void} changed */
export const searchBox = (label, changed) => el("input", "search", { type: "search", placeholder: label, ariaLabel: label, oninput: changed });

/** Opens a modal dialog, which is removed when it closes. @param {string} title @param {Child[]} children */
export function dialog(title, ...children) {
  const self = el("dialog", "", { ariaLabel: title }, el("h2", "", {}, title), ...children);
  self.addEventListener("close", () => self.remove());
  document.body.append(self);
  self.showModal();
  return self;
}

/**
 * Asks before doing something that is hard to undo.
 * @param {string} title @param {string} yes @param {Child[]} body
 * @returns {Promise<boolean>}
 */
export function confirmed(title, yes, ...body) {
  const cancel = button("Cancel", () => self.close());
  const self = dialog(title, div("stack", ...body), div("actions end", cancel, button(yes, () => self.close("yes"), "primary")));
  cancel.focus();
  return new Promise((resolve) => self.addEventListener("close", () => resolve(self.returnValue === "yes")));
}

/** A link to another site, or null if the address is not a web page's. @param {unknown} address @param {string} text */
export function webLink(address, text, className = "") {
  const url = URL.parse(String(address));
  if (url?.protocol !== "https:" && url?.protocol !== "http:") return null;
  return el("a", className, { href: url.href, target: "_blank", rel: "noopener noreferrer" }, text);
}
