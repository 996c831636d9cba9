// Logging in to a server that uses OAuth.

import { call, stream } from "./api.js";
import { aborted, div, el, fill, messageOf } from "./dom.js";
import { forgetProbe, refresh } from "./store.js";
import { button, dialog, field, notice, toast, webLink, whileBusy, working } from "./widgets.js";

/** @param {Row} server */
export async function logInTo(server) {
  const cancelled = new AbortController();
  const steps = div("stack", working("Asking the server where to log in…"));
  const box = dialog(`Log in to “${server.label}”`, steps, div("actions end", button("Cancel", () => box.close())));
  box.addEventListener("close", () => cancelled.abort());
  try {
    await stream("oauth/login", { server: server.name }, (start) => fill(steps, ...approval(server, start)), cancelled.signal);
    forgetProbe(server.name);
    await refresh();
    box.close();
    toast(`Logged in to “${server.label}”.`);
  } catch (error) {
    if (!aborted(error)) fill(steps, notice("error", messageOf(error)));
  }
}

/** @param {Row} server @param {{url: string, listening: boolean}} start */
function approval(server, { url, listening }) {
  const link = webLink(url, `Continue at ${URL.parse(url)?.host}`, "button primary");
  if (!link) throw new Error("The provider's address is not that of a web page.");
  queueMicrotask(() => link.focus());
  const pasted = el("input", "mono", { name: "code", required: true, autocomplete: "off", spellcheck: false });
  const [finish, status] = [el("button", "button", {}, "Finish"), div("")];
  const form = el("form", "stack", {}, field("The address that it ends on", pasted), status, div("actions", finish));
  form.onsubmit = (event) => {
    event.preventDefault();
    void whileBusy(finish, () => call("oauth/finish", { server: server.name, code: pasted.value }).catch((error) => fill(status, notice("error", messageOf(error)))));
  };
  return [
    el("p", "", {}, "Approve the login with the provider, in a new tab. OpenClaw uses the same login."),
    div("actions", link, listening && working("Waiting for your approval…")),
    el("details", "more", { open: !listening }, el("summary", "", {}, "If that tab ends on a page that does not load"), form),
  ];
}
