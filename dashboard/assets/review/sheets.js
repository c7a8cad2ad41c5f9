// The dialogs in which a reviewer decides something: release, escalate, reopen, note, right source.
import { button, h, kbd } from "../shared/dom.js";
import { repeating } from "../shared/screen.js";
import { sourceName } from "./source_panel.js";
import { marked } from "./spans.js";

const MUST_HOLD = ["wrong_source", "contradicted", "unsupported"];

/** Buttons that the digits press. Beyond the ninth, the arrow keys reach them. */
export function choiceList(choices) {
  const buttons = choices.map(({ title, detail, choose, chosen }, index) =>
    h("button", { type: "button", onclick: choose, "aria-pressed": String(Boolean(chosen)) }, index < 9 && kbd(String(index + 1)), h("b", title), h("span.sd-muted", detail)),
  );
  const step = (by) => repeating(() => buttons.at((buttons.indexOf(document.activeElement) + by) % buttons.length)?.focus());
  const digits = Object.fromEntries(choices.slice(0, 9).map(({ choose }, index) => [index + 1, choose]));
  return { list: h(".choices", buttons), buttons, keys: { ...digits, arrowdown: step(1), arrowup: step(-1), j: step(1), k: step(-1) } };
}

function noteField(desk, submit, placeholder) {
  const field = h("textarea", {
    rows: 2,
    maxlength: 4000,
    placeholder,
    "aria-label": "Note",
    oninput: () => desk.work.change({ note: field.value }, { soon: true }),
    onkeydown: (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      submit();
    },
  });
  field.value = desk.work.values.note;
  return field;
}

/** The draft names the open sheet, so that a reload brings it back. */
function openDraftSheet(desk, name, title, content, options) {
  desk.work.change({ sheet: name });
  desk.openSheet(title, content, { ...options, onDismiss: () => desk.leaveSheet() });
}

/** The answer, with what is still held or was labelled wrong marked in it. */
function withDoubtsMarked({ answer, work, pane }) {
  const doubts = work.targets.flatMap((target) => {
    const verdict = work.labelOf(target)?.label ?? target.claim?.verdict;
    return [...MUST_HOLD, "unverifiable"].includes(verdict) ? [{ ...pane.offsets.local(target), kind: `sd-${verdict}` }] : [];
  });
  return marked(answer.text, 0, answer.text.length, doubts);
}

export function openRelease(desk) {
  const { answer, work, view } = desk;
  const faulted = work.labels.filter(({ label }) => MUST_HOLD.includes(label)).length;
  if (answer.blind && !faulted && !work.values.reason) work.change({ reason: "supported" });
  const submit = () => work.values.reason && desk.decide("allow");
  const confirm = button("Release", "Enter", submit, { kind: "primary" });
  const refresh = () => {
    view.reasons.forEach(([reason], index) => buttons[index].setAttribute("aria-pressed", String(reason === work.values.reason)));
    confirm.disabled = !work.values.reason;
  };
  const choose = (reason) => () => {
    work.change({ reason });
    refresh();
    desk.sheet.dialog.focus();
  };
  const { list, buttons, keys } = choiceList(view.reasons.map(([reason, title]) => ({ title, choose: choose(reason) })));
  const note = noteField(desk, submit, "Optional note (N)");
  const content = [
    h("h3", answer.changes_state ? "This exact text will be released" : "The text that you would release"),
    h(".released-text", { dir: "auto", tabindex: 0 }, (answer.changes_state && answer.released_text) || withDoubtsMarked(desk)),
    faulted > 0 && h(".sd-notice.sd-warning", `You labelled ${faulted === 1 ? "a claim" : `${faulted} claims`} in it as wrong.`),
    h("h3", "Reason"),
    list,
    note,
    h("footer", h("span.sd-muted", answer.changes_state ? "U undoes it." : "This is recorded as your opinion, and releases nothing by itself."), confirm),
  ];
  openDraftSheet(desk, "release", answer.is_block ? "Override the block" : "Release this answer", content, { keys: { ...keys, n: () => note.focus(), enter: submit } });
  refresh();
}

export function openEscalate(desk) {
  const submit = () => desk.move("escalate", { work: desk.work.values });
  const note = noteField(desk, submit, "What should the admin look at? (optional)");
  const footer = h("footer", h("span.sd-muted", "It waits for an admin on the Adjudication page."), button("Escalate", "Enter", submit, { kind: "primary" }));
  openDraftSheet(desk, "escalate", "Escalate", [note, footer], { keys: { enter: submit } });
  note.focus();
}

export function openNote(desk) {
  const done = () => desk.leaveSheet();
  const note = noteField(desk, done, "Kept with your decision");
  openDraftSheet(desk, "note", "Note", [note, h("footer", h("span"), button("Done", "Enter", done, { kind: "primary" }))], { keys: { enter: done } });
  note.focus();
}

export function openReopen(desk) {
  const submit = () => desk.move("reopen");
  const { summary, consequence } = desk.answer.outcome;
  const content = [h("p", summary), h(".sd-notice.sd-warning", consequence), h("footer", h("span"), button("Reopen", "Enter", submit, { kind: "primary" }))];
  desk.openSheet("Reopen this decision", content, { keys: { enter: submit } });
}

export function openRightSource(desk, then = () => {}) {
  const { selected, work, answer } = desk;
  const label = work.labelOf(selected);
  const rank = (source) => selected.claim?.nearest.indexOf(source.id) >>> 0;
  const choose = (source) => () => {
    const credited = selected.claim?.stated_source_ids ?? [];
    const implied = credited.length && !credited.includes(source.id) ? "wrong_source" : "supported";
    work.setLabel([selected], ["supported", "wrong_source"].includes(label?.label) ? label.label : implied, [source.id]);
    desk.closeSheet();
    desk.select({ ...selected, pending: false });
    then();
  };
  const sources = answer.sources.toSorted((a, b) => rank(a) - rank(b));
  const { list, keys } = choiceList(sources.map((source) => ({ title: sourceName(source), detail: source.id, choose: choose(source), chosen: label?.source_ids?.includes(source.id) })));
  desk.openSheet("Which source really supports it?", list, { keys });
}

export const DRAFT_SHEETS = { release: openRelease, escalate: openEscalate, note: openNote };
