// What the review, repairs and queue pages have in common: the channel, keys, dialogs and messages.
import { Channel } from "./channel.js";
import { button, fill, h } from "./dom.js";

const TOAST_MS = 7000;
// Nobody reads a text this fast, so a deciding key that comes sooner was meant for what was there before.
const SETTLE_MS = 300;
const TYPING = "textarea, select, [contenteditable], input:not([type=checkbox], [type=radio])";

export class Screen {
  /** The open dialog, with the keys that it takes. */
  sheet = null;
  /** @type {any} All that Python last sent to draw. */
  view = null;
  /** True while a request is out that may change what is on screen. */
  moving = false;
  #settling = null;
  #listening = new AbortController();
  #timers = [];
  #toastTimer = null;
  #leaving = false;

  constructor(name) {
    this.toastSlot = h(".toast-slot", { "aria-live": "polite" });
    this.stall = h(
      ".stall",
      { role: "alert", hidden: true },
      "Waiting for the server. Your last step is sent again when it answers.",
    );
    this.root = h(`.sd-screen.sd-${name}`, this.toastSlot, this.stall);
    this.channel = new Channel({
      onView: (view, requested) => this.show(view, requested),
      onError: (text) => this.toast(text, "error"),
      onStall: (stalled) => {
        this.stall.hidden = !stalled;
      },
    });
    // Capturing on the window gets a key before Streamlit's own shortcuts do.
    this.listen("keydown", (event) => this.#onKey(event));
    // Back may be pressed before the next page has replaced this one.
    this.listen("popstate", (event) => {
      this.#leaving &&= !event.isTrusted;
    });
  }

  /** Each page draws what Python sends. `requested` is false where the page did not ask for it. */
  show(_view, _requested) {}

  /** Each page's actions by key. One that does not apply just now is absent or false. */
  commands() {
    return {};
  }

  /** Redraws the buttons that rest while the page is not ready. */
  drawActions() {}

  keys() {
    return this.moving ? {} : this.commands();
  }

  run(key) {
    const action = this.keys()[key];
    if (action) action();
  }

  /** The button for a key, where that key applies. */
  keyButton(text, key, options) {
    const name = key === "Esc" ? "escape" : key.toLowerCase();
    const action = this.commands()[name];
    // The second click of a double click would land on whatever the first one brought up.
    return action && button(text, key, (event) => (event.detail < 2 || action.repeats) && this.run(name), options);
  }

  get ready() {
    return !this.moving && this.#settling === null;
  }

  /** An action that is dropped unless the page has been still for a moment. */
  settled(action) {
    return () => this.ready && action();
  }

  /** Call it when the text on screen changes. */
  settle() {
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => {
      this.#settling = null;
      this.#showReadiness();
    }, SETTLE_MS);
    this.root.dataset.ready = "false";
  }

  /** Keys pressed meanwhile are dropped, not kept for whatever comes next. */
  async whileMoving(request) {
    if (this.moving) return { error: "busy" };
    this.moving = true;
    fill(this.toastSlot);
    this.closeSheet();
    this.#showReadiness();
    const reply = await request();
    this.moving = false;
    this.#showReadiness();
    return reply;
  }

  #showReadiness() {
    this.root.dataset.ready = String(this.ready);
    this.drawActions();
  }

  listen(type, listener) {
    window.addEventListener(type, listener, { capture: true, signal: this.#listening.signal });
  }

  every(milliseconds, action) {
    this.#timers.push(setInterval(() => this.#leaving || action(), milliseconds));
  }

  close() {
    this.#listening.abort();
    this.#timers.forEach(clearInterval);
    this.channel.close();
    this.root.remove();
  }

  /**
   * Goes to another page as the browser's Forward button would. A switch made by the server can be overtaken by a
   * request from the page that it leaves, and Streamlit then draws neither.
   */
  async leaveFor(address) {
    if (this.#leaving) return;
    this.#leaving = true;
    await this.channel.drained();
    history.pushState({}, "", address);
    dispatchEvent(new PopStateEvent("popstate"));
  }

  /** True while one of Streamlit's own dialogs or menus is in front. */
  get covered() {
    return Boolean(document.querySelector('[data-testid="stDialog"], [data-testid="stPopoverBody"], [role="menu"]'));
  }

  toast(text, kind = "info") {
    clearTimeout(this.#toastTimer);
    const dismiss = () => fill(this.toastSlot);
    fill(
      this.toastSlot,
      h(`.toast.${kind}`, h("span", text), button("×", null, dismiss, { kind: "quiet", "aria-label": "Dismiss" })),
    );
    if (kind !== "error") this.#toastTimer = setTimeout(dismiss, TOAST_MS);
  }

  openSheet(title, content, { keys = {}, kind = "", onDismiss = null } = {}) {
    this.closeSheet();
    const dismiss = () => {
      this.closeSheet();
      onDismiss?.();
    };
    const dialog = h(
      `dialog.${kind}`,
      {
        "aria-label": title,
        tabindex: -1,
        oncancel: dismiss,
        onmousedown: (event) => event.target === dialog && dismiss(),
      },
      h(".sheet", h("header", h("h2", title), button("Close", "Esc", dismiss, { kind: "quiet" })), content),
    );
    this.root.append(dialog);
    dialog.showModal();
    dialog.focus();
    this.sheet = { dialog, keys };
  }

  closeSheet() {
    this.sheet?.dialog.remove();
    this.sheet = null;
  }

  #onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || this.covered || this.#leaving) return;
    if (event.target.matches?.(TYPING)) return;
    if ((event.key === "Enter" || event.key === " ") && event.target.matches?.("button, a, summary")) return;
    // The digit row by position, since some layouts need Shift for its digits.
    const digit = !event.shiftKey && /^Digit(\d)$/.exec(event.code)?.[1];
    const keys = this.sheet?.keys ?? this.keys();
    const action = keys[event.key.toLowerCase()] || keys[digit];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat || action.repeats) action(event);
  }
}

/** Relative, so that it holds behind a proxy that adds a path. */
export function pageAddress(page, query) {
  const parameters = new URLSearchParams(query);
  const project = new URLSearchParams(location.search).get("project");
  if (project) parameters.set("project", project);
  return `${page}?${parameters}`.replace(/\?$/, "");
}

/** Marks an action as safe to run again while its key is held down. */
export const repeating = (action) => Object.assign(action, { repeats: true });

/** The default export of a component. Streamlit calls it again for each new `data`. */
export function mount(ScreenClass) {
  const screens = new WeakMap();
  return (component) => {
    const parent = component.parentElement;
    if (!screens.has(parent)) screens.set(parent, new ScreenClass());
    const screen = screens.get(parent);
    if (!screen.root.isConnected) parent.append(screen.root);
    screen.channel.receive(component);
    return () => {
      screen.close();
      screens.delete(parent);
    };
  };
}
