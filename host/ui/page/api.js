// Calls to clawmcp. The token is kept in this origin's storage and sent as a header, never as a cookie.

const tokenKey = "clawmcp-token";

export class ApiError extends Error {
  /** The status is 0 if there was no answer. @param {number} status @param {{error: string, problems?: Problem[]}} failure */
  constructor(status, failure) {
    super(failure.error);
    this.status = status;
    this.problems = failure.problems ?? [];
  }
}

/** @param {unknown} error */
export const statusOf = (error) => (error instanceof ApiError ? error.status : undefined);

/** @param {string} name @param {RequestInit} init */
export async function request(name, init, token = localStorage.getItem(tokenKey)) {
  const response = await fetch(`/api/${name}`, { ...init, headers: { Authorization: `Bearer ${token}` } }).catch((error) => {
    throw init.signal?.aborted ? error : new ApiError(0, { error: "clawmcp does not answer. Is `clawmcp ui` still running?" });
  });
  if (response.ok) return response;
  throw new ApiError(response.status, await response.json().catch(() => ({ error: `HTTP ${response.status} from ${response.url}` })));
}

/** @param {string} name @param {object} input @param {AbortSignal} [signal] */
const post = (name, input, signal) => request(name, { method: "POST", body: JSON.stringify(input), signal });

/** @param {string} name @param {object} input @param {AbortSignal} [signal] */
export const call = async (name, input = {}, signal) => (await post(name, input, signal)).json();

/**
 * Makes a call that reports as it goes.
 * @param {string} name @param {object} input @param {(event: any) => void} heard @param {AbortSignal} [signal]
 */
export async function stream(name, input, heard, signal) {
  const response = await post(name, input, signal);
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let line = "";
  for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
    const [rest, ...starts] = read.value.split("\n");
    line += rest;
    for (const start of starts) {
      const event = JSON.parse(line);
      if (event.error) throw new ApiError(response.status, event);
      heard(event);
      line = start;
    }
  }
}

/** Takes the key out of a login link, and so out of the history. Reports whether there was one. */
export async function logIn() {
  const key = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!key) return false;
  history.replaceState(null, "", "#/");
  try {
    localStorage.setItem(tokenKey, (await (await request("session", { method: "POST" }, key)).json()).token);
  } catch {
    // The stored token may still be good; if not, the page says what to do.
  }
  return true;
}
