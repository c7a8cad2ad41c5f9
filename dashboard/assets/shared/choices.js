// Lists to choose from in a dialog, and the note that goes with a choice.
import { button, h, kbd } from "./dom.js";
import { repeating } from "./screen.js";

/** Buttons that the digits press. Beyond the ninth, the arrow keys reach them. */
export function choiceList(choices) {
  const buttons = choices.map(({ title, detail, choose, chosen, disabled }, index) =>
    h(
      "button",
      { type: "button", onclick: choose, disabled, "aria-pressed": String(Boolean(chosen)) },
      index < 9 && kbd(String(index + 1)),
      h("b", title),
      h("span.sd-muted", detail),
    ),
  );
  const step = (by) =>
    repeating(() => buttons.at((buttons.indexOf(document.activeElement) + by) % buttons.length)?.focus());
  const digits = Object.fromEntries(buttons.slice(0, 9).map((each, index) => [index + 1, () => each.click()]));
  const keys = { ...digits, arrowdown: step(1), arrowup: step(-1), j: step(1), k: step(-1) };
  return { list: h(".choices", buttons), buttons, keys };
}

/** Enter submits it, and Shift with Enter breaks the line. */
export function noteField({ value, placeholder, onChange, submit }) {
  const field = h("textarea", {
    rows: 2,
    maxlength: 4000,
    placeholder,
    "aria-label": "Note",
    oninput: () => onChange(field.value),
    onkeydown: (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      submit();
    },
  });
  field.value = value;
  return field;
}

/**
 * Why held text is released: a reason, a note, and the button that does it.
 * @param {{reasons: string[][], reason: string | null, note: string, ruledOut?: string, onChange?: Function, submit: Function}} options
 */
export function overrideForm({ reasons, reason, note, ruledOut, onChange, submit }) {
  const values = { reason: reason === ruledOut ? null : reason, note };
  const isComplete = () => Boolean(values.reason) && (values.reason !== "other" || values.note.trim() !== "");
  const send = () => isComplete() && submit(values);
  const confirm = button("Release", "Enter", send, { kind: "primary" });
  const refresh = () => {
    for (const [index, [key]] of reasons.entries())
      buttons[index].setAttribute("aria-pressed", String(key === values.reason));
    field.placeholder = values.reason === "other" ? "Say what the reason is" : "Optional note (N)";
    confirm.disabled = !isComplete();
  };
  const change = (changed) => {
    Object.assign(values, changed);
    onChange?.(changed);
    refresh();
  };
  const choose = (key) => () => {
    change({ reason: key });
    (key === "other" ? field : list.closest("dialog")).focus();
  };
  const { list, buttons, keys } = choiceList(
    reasons.map(([key, title]) => ({ title, choose: choose(key), disabled: key === ruledOut })),
  );
  const field = noteField({ value: note, placeholder: "", onChange: (text) => change({ note: text }), submit: send });
  refresh();
  return { fields: [h("h3", "Reason"), list, field], confirm, keys: { ...keys, n: () => field.focus(), enter: send } };
}
