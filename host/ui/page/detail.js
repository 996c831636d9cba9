// One server: its settings, findings and tools.

import { div, el, redraw } from "./dom.js";
import { openForm } from "./form.js";
import { addressOf, badges, commandList, connectButtons, enableSwitch, factsOf, serverFindings } from "./server.js";
import { change, forgetProbe, serverNamed } from "./store.js";
import { toolsPanel } from "./tools.js";
import { blank, button, confirmed, toast } from "./widgets.js";

/** @type {string | undefined} */
let wanted;

/** Has the next view of a server list its tools. An address alone never starts one. @param {string} name */
export const connectOnArrival = (name) => void (wanted = name);

/** @param {string} name @returns {View} */
export function detailView(name) {
  const head = div("row panel head");
  const tools = toolsPanel(name, wanted === name);
  const commands = div("stack");
  wanted = undefined;
  return {
    element: div("stack wide", el("a", "back", { href: "#/" }, "← All servers"), head, tools.element, commands),
    leave: tools.leave,
    update() {
      const server = serverNamed(name);
      tools.element.hidden = commands.hidden = !server;
      if (!server) return redraw(head, null, () => [blank("There is no such server", "It may have been removed or renamed.")]);
      redraw(head, factsOf(server), () => headParts(server));
      redraw(commands, server.commands, () => [el("h2", "", {}, "From a terminal"), commandList(server)]);
      tools.update();
    },
  };
}

/** @param {Row} server */
function headParts(server) {
  return [
    enableSwitch(server),
    div("identity", el("h1", "name", {}, server.label), el("code", "launch", {}, server.launch), badges(server)),
    div(
      "actions",
      ...connectButtons(server),
      server.login === "authorized" && button("Log out", () => logOut(server)),
      button("Edit", () => openForm(server)),
      el("a", "button", { href: addressOf("json", server.name), "data-key": "JSON" }, "JSON"),
      button("Remove", () => remove(server), "danger"),
    ),
    serverFindings(server),
  ];
}

/** @param {Row} server */
async function logOut(server) {
  forgetProbe(server.name);
  await change("oauth/logout", { server: server.name });
  toast(`Logged out of “${server.label}”.`);
}

/** @param {Row} server */
async function remove(server) {
  const loses = `Its entry${server.login === "authorized" ? " and its login are" : " is"} deleted. To keep it for later, switch it off instead.`;
  if (!(await confirmed(`Remove the server “${server.label}”?`, "Remove", el("p", "", {}, loses)))) return;
  await change("server/remove", { server: server.name });
  location.hash = "#/";
  toast(`Removed “${server.label}”.`);
}
