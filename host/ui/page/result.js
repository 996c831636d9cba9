// Shows what a tool returned. Nothing in it is fetched, run or read as markup.

import { highlight } from "./code.js";
import { count, div, el, span } from "./dom.js";
import { badge, button, webLink } from "./widgets.js";

/** The most characters shown of one text. The rest can be downloaded. */
const mostShown = 100_000;

/** @param {Result} result @param {string} tool */
export function resultView({ isError, milliseconds, blocks, structured }, tool) {
  const compact = (/** @type {string} */ text) => text.replace(/\s/g, "");
  // Servers are asked to repeat a structured result as text.
  const distinct = blocks.filter(({ text }) => !structured || !text || compact(text) !== compact(structured));
  return div(
    `stack result ${isError ? "failed" : ""}`,
    el("div", "title", { role: "status" }, el("h3", "", {}, "Result"), isError ? badge("the tool reported an error", "error") : badge("ok", "ok"), span("hint", `${milliseconds} ms`)),
    ...distinct.map((block) => blockView(block, tool)),
    structured && figure("Structured content", textView(structured, `${tool}.json`, true)),
    blocks.length === 0 && !structured && el("p", "hint", {}, "It returned nothing."),
  );
}

/** @param {Block} block @param {string} tool */
function blockView({ text, data, type = "", uri }, tool) {
  const name = uri?.split("/").pop() || `${tool}.${type.split(/[/+;]/)[1] ?? "txt"}`;
  if (data) {
    const src = `data:${type};base64,${data}`;
    const about = [uri, type, count(Math.floor((data.replace(/=+$/, "").length * 3) / 4), "byte")].filter(Boolean).join(" · ");
    const media = /^image\/[\w.+-]+$/.test(type) ? el("img", "", { src, alt: `The image that ${tool} returned` }) : type.startsWith("audio/") && el("audio", "", { src, controls: true });
    return figure(about, media, div("actions", download(name, () => Uint8Array.from(atob(data), (c) => c.charCodeAt(0)))));
  }
  if (uri && text === undefined) return figure("Link", webLink(uri, uri) ?? el("code", "", {}, uri));
  return figure(uri, textView(text ?? "", name, false));
}

/** @param {string | undefined} caption @param {Child[]} children */
const figure = (caption, ...children) => el("figure", "", {}, caption && el("figcaption", "hint", {}, caption), ...children);

/** @param {string} text @param {string} name @param {boolean} json */
function textView(text, name, json) {
  if (text.length <= mostShown) return el("pre", "", { tabIndex: 0 }, ...(json ? text.split(/^/m).map((line) => span("", ...highlight(line))) : [text]));
  const about = `The first ${mostShown.toLocaleString("en")} of ${count(text.length, "character")}.`;
  return div("stack", el("pre", "", { tabIndex: 0 }, text.slice(0, mostShown)), div("actions", download(name, () => text), span("hint", about)));
}

/** The file gets no type of the server's choosing, so it cannot open as a page of this origin. @param {string} name @param {() => BlobPart} content */
function download(name, content) {
  return button("Download", () => {
    const href = URL.createObjectURL(new Blob([content()], { type: "application/octet-stream" }));
    el("a", "", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 10_000);
  });
}
