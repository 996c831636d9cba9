// The outer frame of an App. It holds the App in an inner frame, whose origin is
// opaque, and relays messages between that frame and the settings page alone.

const page = document.documentElement.dataset.page ?? "";
/** @type {HTMLIFrameElement | undefined} */
let inner;

/** @param {any} message */
const isOurs = (message) => String(message?.method).startsWith("ui/notifications/sandbox-");

/** @param {string} html */
function load(html) {
  inner = document.createElement("iframe");
  inner.title = "MCP App";
  inner.sandbox.add("allow-scripts", "allow-forms");
  inner.srcdoc = html;
  document.body.append(inner);
}

addEventListener("message", ({ source, origin, data }) => {
  if (source === parent && origin === page) {
    if (!isOurs(data)) inner?.contentWindow?.postMessage(data, "*");
    else if (!inner && data.method === "ui/notifications/sandbox-resource-ready") load(data.params.html);
  } else if (inner && source === inner.contentWindow && !isOurs(data)) {
    parent.postMessage(data, page);
  }
});

parent.postMessage({ jsonrpc: "2.0", method: "ui/notifications/sandbox-proxy-ready", params: {} }, page);
