// The editor of the mcp section. Its text outlives the view, and nothing but the user discards it.

import { ApiError, call, statusOf } from "./api.js";
import { codeEditor } from "./code.js";
import { div, el, fill, messageOf, redraw, span } from "./dom.js";
import { publish } from "./publish.js";
import { change, store } from "./store.js";
import { button, complain, confirmed, notice, prose } from "./widgets.js";

const checkDelay = 300;

/** The section that the text began as. @type {Section} */
let base = { text: "", revision: "" };
/** @type {Problem[]} */
let problems = [];
let comments = false;
let saving = false;
let checkTimer = 0;
/** The server to scroll to, once the text is there. @type {string | null} */
let target = null;

const code = codeEditor("The mcp section, as JSON", () => {
  clearTimeout(checkTimer);
  checkTimer = setTimeout(check, checkDelay);
  fill(outcome);
  draw();
});
const [alerts, outcome, faults, status] = [div("stack"), el("div", "", { role: "status" }), div("stack"), span("hint")];
const discard = button("Discard", async () => (await confirmed("Discard your changes?", "Discard", el("p", "", {}, "The text goes back to what the file has now."))) && load());
const saveButton = button("Save", save);
const element = div(
  "stack wide editor",
  div("toolbar", div("title", el("h1", "", {}, "The mcp section"), status), div("actions", discard, saveButton, button("Save & Publish", saveAndPublish, "primary"))),
  alerts, outcome, code.element, faults,
  el("p", "hint", {}, "Masked secrets and the file's comments are kept. Publishing makes the section live in OpenClaw's Gateway."),
);
element.onkeydown = (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  saveButton.click();
};

export const unsaved = () => code.text !== base.text;

/** @param {string | null} server @returns {View} */
export function editorView(server) {
  target = server;
  fill(outcome);
  return { element, update };
}

const behind = () => !saving && !store.state?.error && store.state?.revision !== base.revision;

function update() {
  if (behind() && !unsaved()) follow().catch(complain);
  else goToTarget();
  draw();
}

/** Takes up the newer section, unless the user has typed meanwhile. */
async function follow() {
  const section = await call("section/read");
  if (unsaved()) return;
  fill(outcome); // what was saved or published is no longer this
  show(section);
}

const load = async () => show(await call("section/read"));

/** @param {Section} section */
function show(section, text = section.text) {
  base = section;
  code.text = text;
  goToTarget();
  setProblems([]);
  void check();
}

function goToTarget() {
  const line = target === null ? -1 : code.text.split("\n").findIndex((text) => text.startsWith(`    ${JSON.stringify(target)}: `));
  if (line >= 0) code.goTo(line + 1);
  target = null;
}

async function check() {
  const { text } = code;
  const found = await call("section/check", { text }).catch(() => null); // a save says why
  if (!found || text !== code.text) return;
  comments = found.comments;
  setProblems(found.problems);
}

/** @param {Problem[]} found */
function setProblems(found) {
  code.mark((problems = found));
  draw();
}

function draw() {
  const [conflict, error] = [behind() && unsaved(), store.state?.error];
  status.textContent = unsaved() ? "Unsaved changes" : "";
  discard.hidden = !unsaved();
  redraw(alerts, [conflict, error], () => [
    error && notice("error", error),
    conflict && notice("warning", "Someone has changed this section since you began. Your text is kept, and cannot be saved over theirs.", button("Merge my changes into theirs", merge)),
  ]);
  redraw(faults, [problems, comments], () => [
    ...problems.map(({ line, message }) => div("notice error fault", line > 0 && button(`Line ${line}`, () => code.goTo(line)), el("p", "", {}, ...prose(message)))),
    comments && problems.length === 0 && notice("warning", "Comments typed here are not saved. Add them to the file itself."),
  ]);
}

async function merge() {
  const merged = await call("section/merge", { base: base.text, text: code.text });
  show({ text: merged.base, revision: merged.revision }, merged.text);
  fill(outcome, notice("info", "Merged, and not saved yet. Where both of you changed a value, this has yours."));
}

/** Reports whether the file now has the text. */
async function save() {
  const { text } = code;
  saving = true;
  try {
    /** @type {Section} */
    const saved = await change("section/save", { text, revision: base.revision });
    show(saved, code.text === text ? saved.text : code.text);
    fill(outcome, notice("ok", "Saved."));
    return true;
  } catch (error) {
    const placed = error instanceof ApiError ? error.problems.filter(({ line }) => line > 0) : [];
    const message = placed.length > 0 ? `Nothing was saved: see line ${placed[0].line}.` : statusOf(error) === 409 ? "Nothing was saved." : messageOf(error);
    fill(outcome, notice("error", message));
    if (placed.length > 0) {
      setProblems(placed);
      code.goTo(placed[0].line);
    }
    return false;
  } finally {
    saving = false;
    update();
  }
}

async function saveAndPublish() {
  if (!unsaved() || (await save())) await publish(outcome);
}
