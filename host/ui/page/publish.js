// Making the saved section live in the Gateway.

import { call } from "./api.js";
import { el, fill, messageOf, span } from "./dom.js";
import { badge, confirmed, notice, prose, working } from "./widgets.js";

const tones = { add: "ok", update: "info", resend: "", remove: "error" };

/** @param {HTMLElement} report where to say how it went */
export async function publish(report) {
  try {
    for (let consent = ""; ; ) {
      fill(report, working("Saved. Publishing…"));
      /** @type {Outcome} */
      const outcome = await call("publish", { consent });
      if (outcome.live) return fill(report, notice("ok", `Saved, and ${outcome.restart ? "applied by a restart of" : "live in"} the Gateway at ${outcome.gateway}.`));
      if (!(await agrees(outcome))) return fill(report, notice("info", "Saved, and not published."));
      consent = outcome.consent ?? "";
    }
  } catch (error) {
    fill(report, notice("warning", `Saved, but not published: ${messageOf(error)}`));
  }
}

/** @param {Outcome} outcome */
function agrees({ gateway, path, changes = [] }) {
  return confirmed(
    "Change the Gateway's own config?", "Publish",
    el("p", "", {}, ...prose(`The Gateway at ${gateway} is not known to read this file. It has \`${path}\`, whose mcp section becomes a copy of this one:`)),
    el("ul", "changes", {}, ...changes.map(({ action, name }) => el("li", "", {}, badge(action, tones[action]), span("mono", name)))),
    notice("warning", "The Gateway rewrites its file without its comments. Secrets written in this section are sent to it."),
  );
}
