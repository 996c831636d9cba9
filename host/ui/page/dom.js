// Building elements. Strings only ever become text nodes, and the CSP forbids any other way.

/**
 * Makes an element. A key of props with a dash in it is an attribute, and any other a property.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string} className
 * @param {Partial<HTMLElementTagNameMap[T]> & Record<`${string}-${string}`, string>} props
 * @param {Child[]} children
 */
export function el(tag, className, props = {}, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const [key, value] of Object.entries(props)) {
    if (key.includes("-")) element.setAttribute(key, String(value));
    else Reflect.set(element, key, value);
  }
  element.append(...present(children));
  return element;
}

/** @param {Child[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/** @param {string} className @param {Child[]} children */
export const div = (className, ...children) => el("div", className, {}, ...children);

/** @param {string} className @param {Child[]} children */
export const span = (className, ...children) => el("span", className, {}, ...children);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Replaces an element's children. The focus, and whether a fold is open, pass to the new element that has the same data-key.
 * @param {HTMLElement} parent @param {Child[]} children
 */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  const folds = [...parent.querySelectorAll("details")];
  parent.replaceChildren(...present(children));
  /** @param {Element | null} old @returns {HTMLElement | null} */
  const heir = (old) => (old?.hasAttribute("data-key") ? parent.querySelector(`[data-key="${CSS.escape(old.getAttribute("data-key") ?? "")}"]`) : null);
  for (const fold of folds) heir(fold)?.toggleAttribute("open", fold.open);
  heir(focused)?.focus({ preventScroll: true });
}

/** @type {WeakMap<HTMLElement, string>} */
const drawn = new WeakMap();

/**
 * Fills an element, unless it was last drawn from the same facts.
 * @param {HTMLElement} parent @param {unknown} facts @param {() => Child[]} children
 */
export function redraw(parent, facts, children) {
  const key = JSON.stringify(facts);
  if (drawn.get(parent) === key) return;
  drawn.set(parent, key);
  fill(parent, ...children());
}

/** @param {number} n @param {string} thing */
export const count = (n, thing) => `${n.toLocaleString("en")} ${thing}${n === 1 ? "" : "s"}`;

/** Whether every word of a search is in the text. @param {string} search @param {string} text */
export const matches = (search, text) => search.toLowerCase().split(/\s+/).every((word) => text.toLowerCase().includes(word));

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {unknown} error */
export const aborted = (error) => error instanceof DOMException && error.name === "AbortError";
