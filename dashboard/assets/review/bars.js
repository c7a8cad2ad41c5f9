// The strips above and below the answer: where the reviewer is, what is special about it, and what they can do.
import { h, receiptLink } from "../shared/dom.js";
import { counted, number, since, stateBadge } from "../shared/words.js";
import { nextStep, unlabelled } from "./checking.js";

/** @param {Desk} desk */
export function topBar(desk) {
  const { answer } = desk;
  const held = answer.claims.filter((claim) => claim.held).length;
  const look = (text, key) => desk.keyButton(text, key, { kind: "quiet" });
  return [
    stateBadge(answer.state),
    h("h1", { title: answer.name }, answer.name),
    h(
      "span.sd-muted.summary",
      [
        held > 0 && `${held} of ${counted(answer.claims.length, "claim")} held`,
        `received ${since(answer.received)} ago`,
      ]
        .filter(Boolean)
        .join(" · "),
    ),
    h(
      "nav.push",
      receiptLink(answer.receipt_url),
      look("Citations", "Z"),
      look("Open its repair", "I"),
      look("Scores", "C"),
      look("Sources", "V"),
      look("Conversation", "T"),
      look("Raw", "X"),
      look("History", "H"),
      look("Keys", "?"),
    ),
  ];
}

/** @param {Desk} desk */
export function banners(desk) {
  const { answer } = desk;
  const opinion = ({ reviewer, summary, note }) =>
    h("p", h("b", reviewer), ` ${summary}`, note && h("span.sd-muted", ` “${note}”`));
  return [
    answer.notices.map(({ text, kind }) => h(`.sd-notice.sd-${kind}`, text)),
    answer.reviews.length > 0 && h(".sd-notice.sd-warning.opinions", answer.reviews.map(opinion)),
    answer.outcome && h(".sd-notice.sd-info", answer.outcome.summary),
    answer.released_text != null && h(".sd-notice.sd-success", h("b", "Released instead: "), answer.released_text),
  ];
}

/** @param {Desk} desk */
export function actionBar(desk) {
  const { answer, view, work } = desk;
  const guarded = (text, key, kind) => desk.keyButton(text, key, { kind, disabled: !desk.ready });
  const quiet = (text, key) => desk.keyButton(text, key, { kind: "quiet" });
  const waiting = quiet(`${number(view.waiting)} waiting${view.filtered ? " (filtered)" : ""}`, "Q");
  const reject = guarded(answer.is_block ? "Accept block" : "Reject", "A");
  if (desk.repair.shown) {
    const leave = [guarded("Leave it for later", "R", "quiet"), desk.keyButton("Edit by hand", "I", { kind: "quiet" })];
    return [
      guarded("Release the repair", "Enter", "primary"),
      desk.keyButton("Back to the claims", "Esc"),
      reject,
      leave,
      h("span.push"),
      waiting,
    ];
  }
  const step = nextStep(desk);
  return [
    step?.ready && guarded(step.text, "Enter", "primary"),
    guarded(`The rest are fine (${unlabelled(desk).length})`, "F"),
    reject,
    guarded(answer.is_block ? "Override" : "Release with a reason", "O", step ? "quiet" : ""),
    desk.keyButton("Reopen", "P"),
    guarded(answer.can.retry ? "Retry" : "Repair later", "R", "quiet"),
    guarded(answer.can.decide ? "Skip" : "Next in the queue", "S", answer.can.decide ? "quiet" : "primary"),
    guarded("Escalate", "E", "quiet"),
    quiet(work.values.note ? "Edit note" : "Note", "N"),
    h("span.push", undoButton(desk)),
    quiet("Back", "B"),
    waiting,
  ];
}

/**
 * It names what it takes back: the last label given here, or else the last action on any answer.
 * @param {Desk} desk
 */
function undoButton(desk) {
  const name = (desk.answer && desk.work.steps.at(-1)?.name) ?? desk.view.last?.summary;
  return name && desk.keyButton(h("span.last", `Undo: ${name}`), "U", { kind: "quiet", title: name });
}

/** @param {Desk} desk */
export function emptyDesk(desk) {
  const { waiting, verifying, missing } = desk.view;
  let [title, text] = [
    "All caught up",
    `Nothing ${desk.view.filtered ? "that matches the filters " : ""}is waiting for review. New answers open here by themselves.`,
  ];
  if (verifying)
    [title, text] = [
      "Verifying",
      `${counted(verifying, "answer")} still to verify. The first that is held opens here by itself.`,
    ];
  if (waiting)
    [title, text] = [
      "Nothing for you right now",
      `${counted(waiting, "answer")} waiting, but skipped just now, escalated, or with a colleague.`,
    ];
  if (missing) [title, text] = ["No such answer", missing];
  return h(
    ".sd-empty",
    h(".emblem", { "aria-hidden": "true" }, missing ? "?" : "✓"),
    h("h2", title),
    h("p", text),
    h(".row", desk.keyButton("Open the queue", "Q", { kind: "primary" }), desk.keyButton("Go back", "B")),
    h(".row", undoButton(desk)),
  );
}
