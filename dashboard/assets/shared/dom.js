// Elements are built here and nowhere else. Strings become text nodes, so no text is ever parsed as HTML.

/**
 * `h("button.primary", {onclick}, "Save")`. Children that are null or false are left out.
 * @returns {HTMLElement & Partial<HTMLInputElement & HTMLDialogElement>}
 */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child || child === 0) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

export const kbd = (key) => h("kbd", { "aria-hidden": "true" }, key);

/** @type {(text: any, key: string | null, onclick: Function, attributes?: Record<string, any>) => ReturnType<typeof h>} */
export function button(text, key, onclick, { kind = "", ...attributes } = {}) {
  return h(
    `button.${kind}`,
    { type: "button", onclick, "aria-keyshortcuts": key, ...attributes },
    text,
    key && kbd(key),
  );
}

/** Opens in a tab of its own, so that the reviewer keeps their place. */
export const receiptLink = (href) => href && h("a.receipt", { href, target: "_blank" }, "Receipt");

/** Saves `text` as a file that is named after a trace. */
export function download(text, traceName, ending) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  h("a", { href, download: traceName.replace(/[^\w.-]/g, "_").slice(0, 100) + ending }).click();
  URL.revokeObjectURL(href);
}

/** Scrolls `target` to the middle of `pane` unless it is in view. `scrollIntoView` would move the whole page too. */
export function reveal(pane, target) {
  if (!target) return;
  const outer = pane.getBoundingClientRect();
  const inner = target.getBoundingClientRect();
  if (inner.top >= outer.top && inner.bottom <= outer.bottom) return;
  pane.scrollTop += inner.top - outer.top - Math.max(8, (outer.height - inner.height) / 2);
}

/** Leaves a little of the last page in view. */
export function scrollByPage(panes, direction) {
  for (const pane of panes) pane.scrollTop += direction * pane.clientHeight * 0.85;
}
