// The form that adds a server or changes one.

import { call, statusOf } from "./api.js";
import { aborted, count, div, el, fill, messageOf, span } from "./dom.js";
import { addressOf } from "./server.js";
import { refresh, store } from "./store.js";
import { button, dialog, field, notice, prose, toast, whileBusy, working } from "./widgets.js";

/** The status of a save that was refused because the server did not connect. */
const failedTrial = 424;

/** @param {Row} [server] the one to change */
export async function openForm(server) {
  /** @type {FilledForm} */
  const opened = server ? await read(server) : { server: "", revision: "", form: {} };
  const status = div("");
  const cancelled = new AbortController();
  const submit = el("button", "button primary", {}, server ? "Save" : "Add server");
  const form = el("form", "stack", {}, ...fields(opened), status, div("actions end", button("Cancel", () => box.close()), submit));
  const box = dialog(server ? `Edit “${server.label}”` : "Add a server", form);
  box.addEventListener("close", () => cancelled.abort());

  /** @param {boolean} trial */
  async function save(trial) {
    const { name = opened.server, kind: _, oauth, ...texts } = Object.fromEntries(new FormData(form));
    const input = { server: name, revision: opened.revision, try: trial, form: { ...texts, oauth: Boolean(oauth) } };
    fill(status, trial && working("Connecting to it first…"));
    try {
      const { tools } = await call("server/save", input, cancelled.signal);
      await refresh();
      box.close();
      toast(`Saved “${name}”${tools === undefined ? "" : `, with ${count(tools, "tool")}`}.`);
    } catch (error) {
      if (aborted(error)) return;
      const anyway = statusOf(error) === failedTrial ? [button("Save it untested", () => save(false))] : [];
      fill(status, notice("error", messageOf(error), ...anyway));
      status.scrollIntoView({ block: "nearest" });
    }
  }
  form.onsubmit = (event) => {
    event.preventDefault();
    void whileBusy(submit, () => save(!server));
  };
}

/** Goes to the JSON of a server that the form cannot show. @param {Row} server */
function read(server) {
  return call("server/form", { server: server.name }).catch((error) => {
    if (statusOf(error) === 422) location.hash = addressOf("json", server.name);
    throw error;
  });
}

/** @param {FilledForm} opened */
function fields({ revision, form }) {
  /** @param {string} name */
  const props = (name, placeholder = "") => ({ name, placeholder, value: String(form[name] ?? ""), spellcheck: false, autocapitalize: "off" });
  /** @param {string} name @param {string} placeholder */
  const line = (name, placeholder, required = false) => el("input", "mono", { ...props(name, placeholder), required, autocomplete: "off" });
  /** @param {string} name @param {string} placeholder */
  const list = (name, placeholder) => el("textarea", "mono", { ...props(name, placeholder), rows: 2 });
  const secrets = () => prose("One a line. Write a secret as `${VAR}` to keep it out of the file." + (revision ? " One that is masked stays as it is." : ""));

  const [command, args] = [line("command", "npx -y @modelcontextprotocol/server-memory", true), list("args", "")];
  // The field does not grow as the command loses the focus, or the click that took it would miss.
  const fit = () => (args.rows = Math.max(3, args.value.split("\n").length));
  args.classList.add("steady");
  args.oninput = fit;
  fit();
  command.onchange = () => splitCommand(command, args);
  command.onpaste = () => setTimeout(() => {
    splitCommand(command, args);
    fit();
  });
  const local = el(
    "fieldset", "stack", {},
    field("Command", command, "Paste a whole command line, and its arguments move below."),
    field("Arguments", args, "One a line, without quotes."),
    field("Environment", list("env", "API_KEY=${API_KEY}"), ...secrets()),
    field("Folder", line("cwd", "")),
  );

  const names = new Set([...(store.state?.transports ?? []), String(form.transport ?? "")].filter((name) => name && name !== "stdio"));
  const transport = el("select", "", { name: "transport" }, new Option(revision ? "Not set (sse)" : "Detect", ""), ...[...names].map((name) => new Option(name)));
  transport.value = String(form.transport ?? "");
  const oauth = el("input", "", { type: "checkbox", name: "oauth", checked: form.oauth === true });
  const scope = field("Scope", line("scope", "what the server asks for"));
  const remote = el(
    "fieldset", "stack", {},
    div("pair lopsided", field("URL", line("url", "https://example.com/mcp", true)), field("Transport", transport)),
    field("Headers", list("headers", "Authorization: Bearer ${TOKEN}"), ...secrets()),
    el("label", "check", {}, oauth, "Log in with OAuth"),
    scope,
  );

  /** @param {string} label @param {string} value @param {boolean} checked */
  const kind = (label, value, checked) => el("label", "", {}, el("input", "", { type: "radio", name: "kind", value, checked, onchange: show }), span("", label));
  const kinds = el("div", "segments", { role: "radiogroup", ariaLabel: "Kind" }, kind("Run a program", "local", !form.url), kind("Connect to a URL", "remote", Boolean(form.url)));
  function show() {
    const isLocal = kinds.querySelector("[value=local]:checked") !== null;
    local.hidden = local.disabled = !isLocal;
    remote.hidden = remote.disabled = isLocal;
    scope.hidden = !oauth.checked;
  }
  oauth.onchange = show;
  show();

  const tuned = ["include", "exclude", "connectTimeout", "requestTimeout"].some((name) => form[name]);
  const more = el(
    "details", "more", { open: tuned },
    el("summary", "", {}, "Tool filter and timeouts"),
    div("pair", field("Only these tools", list("include", "read_*"), "One a line; * matches anything."), field("Never these tools", list("exclude", "delete_*"))),
    div("pair", field("Seconds to connect", line("connectTimeout", "30")), field("Seconds for a request", line("requestTimeout", "60"))),
  );
  return [!revision && field("Name", line("name", "memory", true)), kinds, local, remote, more];
}

/**
 * Moves a pasted command line's arguments to their own field, where they can be seen to be right.
 * A full path may hold spaces, so it is split only if a flag follows.
 * @param {HTMLInputElement} command @param {HTMLTextAreaElement} args
 */
function splitCommand(command, args) {
  const text = command.value.trim();
  if (args.value.trim() || (/^(\/|[a-z]:\\)/i.test(text) && !/\s-/.test(text))) return;
  const words = (text.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
  [command.value, args.value] = [words[0] ?? "", words.slice(1).join("\n")];
}
