// The state that the views draw, kept in step with the config.

import { call, request, statusOf, stream } from "./api.js";

export const store = {
  /** @type {State | undefined} */
  state: undefined,
  /** Why the state is not current. @type {"" | "offline" | "logged out"} */
  trouble: "",
  /** Called when anything here has changed. */
  changed: () => {},
};

/** @param {string} name */
export const serverNamed = (name) => store.state?.servers.find((server) => server.name === name);

let following = new AbortController();

/** Reads the state now, and then waits for each next one for as long as the page is visible. */
export async function refresh() {
  following.abort();
  const { signal } = (following = new AbortController());
  await read("", signal);
  void follow(signal);
}

/** @param {AbortSignal} signal */
async function follow(signal) {
  while (!signal.aborted && !document.hidden && store.trouble !== "logged out") {
    if (store.trouble) await new Promise((resolve) => setTimeout(resolve, 1500));
    await read(store.trouble ? "" : store.state?.version, signal);
  }
}

/** @param {string | undefined} after @param {AbortSignal} signal */
async function read(after, signal) {
  try {
    const response = await request(`state?after=${after}`, { signal });
    if (response.status === 204) return;
    store.state = await response.json();
    store.trouble = "";
  } catch (error) {
    if (signal.aborted) return;
    store.trouble = statusOf(error) === 401 ? "logged out" : "offline";
  }
  store.changed();
}

// A browser gives all tabs six connections between them, so a hidden one holds none.
document.addEventListener("visibilitychange", () => (document.hidden ? following.abort() : refresh()));

/** @type {Promise<unknown>} */
let lastChange = Promise.resolve();

/**
 * Saves a change, after those made before it, and resolves once the state shows it.
 * @param {string} name @param {object} input @param {AbortSignal} [signal]
 */
export function change(name, input, signal) {
  const saved = lastChange.then(() => call(name, input, signal)).finally(refresh);
  lastChange = saved.catch(() => {});
  return saved;
}

/** The switches that have been flipped and not yet saved. @type {Map<string, {enabled: boolean}>} */
const flipped = new Map();

/** @param {Row} server */
export const isEnabled = (server) => (flipped.get(server.name) ?? server).enabled;

/** Shows at once, and goes back if the save fails. @param {string} server @param {boolean} enabled */
export async function setEnabled(server, enabled) {
  const flip = { enabled };
  flipped.set(server, flip);
  store.changed();
  try {
    await change("server/enable", { server, enabled });
  } finally {
    if (flipped.get(server) === flip) flipped.delete(server);
    store.changed();
  }
}

/** @type {Map<string, Probed | "running">} */
const probes = new Map();

/** What a probe has found, if the server is still as it was then. @param {Row} server */
export function probeOf(server) {
  const found = probes.get(server.name);
  return found === "running" || found?.revision === server.revision ? found : undefined;
}

/** @param {string} server */
export const forgetProbe = (server) => probes.delete(server);

/** @param {string[]} servers */
export async function probe(servers) {
  for (const name of servers) probes.set(name, "running");
  store.changed();
  try {
    await stream("server/probe", { servers }, (/** @type {Probed} */ found) => {
      probes.set(found.server, found);
      store.changed();
    });
  } finally {
    for (const name of servers) if (probes.get(name) === "running") probes.delete(name);
    store.changed();
  }
}
