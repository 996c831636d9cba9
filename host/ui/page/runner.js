// The form that runs one tool, made from its schema. clawmcp turns the text into typed arguments.

import { stream } from "./api.js";
import { showApp } from "./app.js";
import { aborted, div, el, fill, messageOf, span } from "./dom.js";
import { resultView } from "./result.js";
import { badge, button, field, notice, whileBusy, working } from "./widgets.js";

/** @param {string} server @param {Tool} tool */
export function runner(server, tool) {
  let current = new AbortController();
  const controls = tool.parameters.map(control);
  const json = el("textarea", "mono", { rows: 3, placeholder: "{}", spellcheck: false, name: "json" });
  const run = el("button", "button primary", {}, "Run");
  const why = span("hint");
  const output = div("stack output");
  const form = el(
    "form", "stack", {},
    ...tool.parameters.map((parameter, i) => field(parameter.name, controls[i], span("mono", kindOf(parameter)), parameter.description && ` · ${parameter.description}`)),
    el("details", "more", {}, el("summary", "", {}, "Other arguments, as JSON"), field("A filled field wins over the same key here", json)),
    div("actions", run, why),
  );

  async function start() {
    current.abort();
    const { signal } = (current = new AbortController());
    const filled = tool.parameters.flatMap(({ name }, i) => (controls[i].value !== "" ? [[name, controls[i].value]] : []));
    const progress = working("Running…");
    fill(output, div("actions", progress, button("Stop", () => current.abort(), "quiet")));
    /** @param {RunEvent} event */
    const heard = (event) => {
      if (event.progress) fill(progress, span("spinner"), event.progress);
      if (event.result) fill(output, resultView(event.result, tool.name));
      if (event.appError) output.prepend(notice("warning", event.appError));
      if (event.app) output.prepend(showApp(event.app, signal));
    };
    try {
      await stream("tools/run", { server, tool: tool.name, fields: Object.fromEntries(filled), json: json.value }, heard, signal);
    } catch (error) {
      fill(output, aborted(error) ? notice("info", "Stopped. The tool may have done some of its work.") : notice("error", messageOf(error)));
    }
    output.scrollIntoView({ block: "nearest" });
  }
  json.oninput = () => (form.noValidate = json.value.trim() !== ""); // it may have the required ones
  form.onsubmit = (event) => {
    event.preventDefault();
    void whileBusy(run, start);
  };

  /** @param {boolean} allowed */
  function setAllowed(allowed) {
    run.disabled = !allowed || Boolean(tool.appOnly);
    why.textContent = tool.appOnly ? "Only the server's own App may call it." : allowed ? "" : "The tool filter turns it off.";
  }
  setAllowed(tool.allowed);

  const heading = div("title", el("h2", "mono", {}, tool.label), tool.readOnly && badge("read-only", "ok"));
  const element = el("section", "stack runner", { tabIndex: -1, ariaLabel: tool.label }, heading, tool.description && el("p", "description", {}, tool.description), form, output);
  return { name: tool.name, element, setAllowed, stop: () => current.abort() };
}

/** @param {Parameter} parameter */
const kindOf = ({ types, required }) => `${types.join(" | ") || "any"}${required ? ", required" : ""}`;

/** A field that is left empty is not sent. @param {Parameter} parameter */
function control({ name, types, choices, required, default: preset }) {
  const kinds = types.filter((type) => type !== "null");
  const only = kinds.length === 1 ? kinds[0] : "";
  const options = choices.length === 0 && only === "boolean" ? ["true", "false"] : choices;
  const common = { required, "data-parameter": name };
  if (options.length > 0) {
    const select = el("select", "", common, new Option(preset && !required ? `Default (${preset})` : "", ""), ...options.map((option) => new Option(option, option)));
    if (required) select.value = preset;
    return select;
  }
  const text = { ...common, value: required ? preset : "", placeholder: preset, spellcheck: false };
  if (only === "number" || only === "integer") return el("input", "mono", { ...text, autocomplete: "off" });
  const example = only === "object" ? '{"key": "value"}' : only === "array" ? '["one", "two"]' : "";
  return el("textarea", example && "mono", { ...text, rows: 1, placeholder: preset || example, onkeydown: submitOnControlEnter });
}

/** @param {KeyboardEvent} event */
function submitOnControlEnter(event) {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) /** @type {HTMLTextAreaElement} */ (event.target).form?.requestSubmit();
}
