// The dialogs in which a reviewer decides something: release, escalate, reopen, note, right source.
import { choiceList, noteField, overrideForm } from "../shared/choices.js";
import { button, h } from "../shared/dom.js";
import { marked } from "../shared/spans.js";
import { isWrong, toneOf, VERDICTS } from "../shared/words.js";

/** @param {Desk} desk */
function note(desk, submit, placeholder) {
  const onChange = (text) => desk.work.change({ note: text }, { soon: true });
  return noteField({ value: desk.work.values.note, placeholder, onChange, submit });
}

/**
 * The draft names the open sheet, so that a reload brings it back.
 * @param {Desk} desk
 */
function openDraftSheet(desk, name, title, content, keys) {
  desk.work.change({ sheet: name });
  desk.openSheet(title, content, { keys, onDismiss: () => desk.leaveSheet() });
}

const footer = (remark, action) => h("footer", h("span.sd-muted", remark), action);
const confirmButton = (text, submit) => button(text, "Enter", submit, { kind: "primary" });
const exactText = (content) => h(".released-text", { dir: "auto", tabindex: 0 }, content);

/**
 * The answer, with what is still held or was labelled wrong marked in it.
 * @param {Desk} desk
 */
function withDoubtsMarked({ answer, work, pane }) {
  const doubts = work.targets.flatMap((target) => {
    const label = work.labelOf(target)?.label;
    const tone = label ? isWrong(label) && label : target.claim?.held && toneOf(target.claim);
    return tone ? [{ ...pane.offsets.local(target), kind: `sd-${tone}` }] : [];
  });
  return marked(answer.text, 0, answer.text.length, doubts);
}

/** @param {Desk} desk */
export function openRelease(desk) {
  const { answer, work, view } = desk;
  const wrong = work.wrong.length;
  const { fields, confirm, keys } = overrideForm({
    reasons: view.reasons,
    reason: work.values.reason ?? (answer.blind ? "supported" : null),
    ruledOut: wrong > 0 && answer.released_text == null ? "supported" : undefined,
    note: work.values.note,
    onChange: (changed) => work.change(changed, { soon: "note" in changed }),
    submit: ({ reason }) => desk.decide("allow", reason),
  });
  const content = [
    h("h3", answer.changes_state ? "This exact text will be released" : "The text that you would release"),
    exactText((answer.changes_state && answer.released_text) || withDoubtsMarked(desk)),
    wrong > 0 &&
      h(".sd-notice.sd-warning", `${wrong === 1 ? "A claim in it is" : `${wrong} claims in it are`} labelled wrong.`),
    fields,
    footer(
      answer.changes_state ? "U undoes it." : "This is recorded as your opinion, and releases nothing by itself.",
      confirm,
    ),
  ];
  openDraftSheet(desk, "release", answer.is_block ? "Override the block" : "Release this answer", content, keys);
}

/** @param {Desk} desk */
export function openEscalate(desk) {
  const submit = () => desk.move("escalate", { work: desk.work.values });
  const field = note(desk, submit, "What should the admin look at? (optional)");
  const content = [field, footer("It waits for an admin on the Adjudication page.", confirmButton("Escalate", submit))];
  openDraftSheet(desk, "escalate", "Escalate", content, { enter: submit });
  field.focus();
}

/** @param {Desk} desk */
export function openNote(desk) {
  const done = () => desk.leaveSheet();
  const field = note(desk, done, "Kept with your decision");
  openDraftSheet(desk, "note", "Note", [field, footer("", confirmButton("Done", done))], { enter: done });
  field.focus();
}

/** @param {Desk} desk */
export function openReopen(desk) {
  const submit = () => desk.move("reopen");
  const { summary, consequence } = desk.answer.outcome;
  const content = [
    h("p", summary),
    h(".sd-notice.sd-warning", consequence),
    footer("", confirmButton("Reopen", submit)),
  ];
  desk.openSheet("Reopen this decision", content, { keys: { enter: submit } });
}

/** @param {Desk} desk */
export function openReleaseAgain(desk, action, text) {
  const submit = desk.settled(() => desk.undo(true));
  const content = [
    h("p", `Your last action was: ${action}.`),
    h("h3", "Undoing it releases this exact text again"),
    exactText(text),
    footer("", confirmButton("Undo and release", submit)),
  ];
  desk.openSheet("Release it again?", content, { keys: { enter: submit } });
  desk.settle();
}

/**
 * It never changes a label: where the claim has none, the choice implies one.
 * @param {Desk} desk
 */
export function openRightSource(desk, then = () => {}) {
  const { selected, work, answer } = desk;
  const own = work.ownLabel(selected);
  const label = own && !own.inferred ? own.label.replace("fine", "supported") : null;
  if (label && label !== "supported" && label !== "wrong_source") {
    return desk.toast(`This is labelled “${VERDICTS[label].name}”, so no source supports it. Change the label first.`);
  }
  const credited = selected.claim?.stated_source_ids ?? [];
  const choice = (source) => {
    const isCredited = credited.includes(source.id);
    const choose = () => {
      const implied = credited.length && !isCredited ? "wrong_source" : "supported";
      work.setLabel("Right source", [selected], label ?? implied, { sourceIds: [source.id] });
      desk.closeSheet();
      desk.draw();
      then();
    };
    const detail = isCredited ? "the answer credits this one" : source.id;
    return {
      title: source.name,
      detail,
      choose,
      chosen: own?.source_ids?.includes(source.id),
      disabled: isCredited && label === "wrong_source",
    };
  };
  // A source that was no candidate has the rank -1, which as an unsigned number sorts last.
  const rank = (source) => (selected.claim?.nearest.indexOf(source.id) ?? 0) >>> 0;
  const { list, keys } = choiceList(answer.sources.toSorted((a, b) => rank(a) - rank(b)).map(choice));
  desk.openSheet("Which source really supports it?", list, { keys });
}

export const DRAFT_SHEETS = { release: openRelease, escalate: openEscalate, note: openNote };
