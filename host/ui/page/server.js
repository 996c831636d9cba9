// The parts of a server that both its row and its own view show.

import { div, el, span } from "./dom.js";
import { logInTo } from "./oauth.js";
import { change, isEnabled, probe, probeOf, setEnabled } from "./store.js";
import { badge, button, command, complain, prose, toast } from "./widgets.js";

/** @param {string} view @param {string} name */
export const addressOf = (view, name) => `#/${view}?${new URLSearchParams({ name })}`;

/** @param {Row} server */
export const isFiltered = ({ filter }) => Boolean(filter.include || filter.exclude);

/** All that the functions here draw from. @param {Row} server */
export const factsOf = (server) => [server, isEnabled(server), probeOf(server)];

/** @param {Row} server */
export function enableSwitch(server) {
  const self = el("input", "switch", { type: "checkbox", role: "switch", checked: isEnabled(server), ariaLabel: `Enable ${server.label}`, "data-key": "switch" });
  self.onchange = () => setEnabled(server.name, self.checked).catch(complain);
  return self;
}

/** @param {Row} server */
export function badges(server) {
  const { include = [], exclude = [] } = server.filter;
  const found = probeOf(server);
  const authorized = server.login === "authorized";
  return div(
    "badges",
    server.transport && badge(server.transport),
    server.login ? badge(authorized ? "OAuth · logged in" : "OAuth", authorized ? "ok" : "warning") : server.auth && badge(server.auth),
    include.length > 0 && badge(`only ${brief(include)}`, "info", include.join(", ")),
    exclude.length > 0 && badge(`not ${brief(exclude)}`, "info", exclude.join(", ")),
    badge(`connect ${server.connectTimeout} s · request ${server.requestTimeout} s`, "plain", "Timeouts"),
    found === "running" ? span("badge plain", span("spinner"), "connecting") : found && badge(found.summary || "failed", `probed ${found.ok ? "ok" : "error"}`),
  );
}

/** @param {string[]} patterns */
const brief = ([first, ...rest]) => (rest.length > 0 ? `${first} +${rest.length}` : first);

/** The buttons that connect. @param {Row} server */
export function connectButtons(server) {
  if (!isEnabled(server)) return [];
  const needsLogin = server.login && server.login !== "authorized";
  return [needsLogin && button("Log in", () => logInTo(server), "primary"), button("Probe", () => probe([server.name]))];
}

/** The doctor's findings, with those of a probe if there has been one. @param {Row} server */
export function serverFindings(server) {
  const found = probeOf(server);
  const probed = typeof found === "object";
  return findingList(probed ? found.findings : server.findings, async () => {
    await change("server/repair", { server: server.name, probe: probed });
    toast(`Repaired “${server.label}”.`);
  });
}

/** @param {Finding[]} findings @param {() => unknown} [repair] */
export function findingList(findings, repair) {
  if (findings.length === 0) return null;
  return div("findings", ...findings.map((finding) => {
    const summary = [span("level", finding.level), span("", ...prose(finding.message))];
    if (!finding.evidence && !finding.fix) return div(`finding ${finding.level}`, div("summary", ...summary));
    return el(
      "details", `finding ${finding.level}`, { open: finding.level === "error", "data-key": finding.message },
      el("summary", "summary", {}, ...summary),
      div(
        "stack",
        finding.evidence && el("pre", "", {}, finding.evidence.join("\n")),
        finding.fix && command(finding.fix),
        finding.repair && repair && div("actions", button("Repair", repair), span("hint", finding.repair)),
      ),
    );
  }));
}

/** @param {Row} server */
export const commandList = (server) => div("commands", ...server.commands.map(command));
