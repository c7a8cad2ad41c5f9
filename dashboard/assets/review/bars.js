// The strips above and below the answer: where the reviewer is, what is special about it, and what they can do.
import { button, h } from "../shared/dom.js";
import { counted, number, since, stateBadge } from "../shared/words.js";

const isFiltered = (view) => Object.keys(view.filters).length > 0;

export function keyButton(desk, text, key, options) {
  const name = key.toLowerCase();
  return desk.offers(name) && button(text, key, () => desk.run(name), options);
}

export function topBar(desk) {
  const { answer } = desk;
  const held = answer.claims.filter((claim) => claim.held).length;
  const look = (text, key) => keyButton(desk, text, key, { kind: "quiet" });
  return [
    stateBadge(answer.state),
    h("h1", { title: answer.name }, answer.name),
    h(
      "span.sd-muted.summary",
      [held > 0 && `${held} of ${counted(answer.claims.length, "claim")} held`, `received ${since(answer.received)} ago`].filter(Boolean).join(" · "),
    ),
    h("nav.push", look("Scores", "C"), look("Sources", "V"), look("Conversation", "T"), look("Raw", "X"), look("History", "H"), look("Keys", "?")),
  ];
}

export function banners(desk) {
  const { answer } = desk;
  const opinion = ({ reviewer, summary, note }) => h("p", h("b", reviewer), ` ${summary}`, note && h("span.sd-muted", ` “${note}”`));
  return [
    answer.notices.map(({ text, kind }) => h(`.sd-notice.sd-${kind}`, text)),
    answer.opinions.length > 0 && h(".sd-notice.sd-warning.opinions", answer.opinions.map(opinion)),
    answer.outcome && h(".sd-notice.sd-info", answer.outcome.summary),
    answer.released_text != null && h(".sd-notice.sd-success", h("b", "Released instead: "), answer.released_text),
  ];
}

export function actionBar(desk) {
  const { answer, view, work } = desk;
  const neutral = !answer.is_block;
  const guarded = (text, key, kind) => keyButton(desk, text, key, { kind, disabled: !desk.ready });
  const left = work.unlabelled.length;
  return [
    answer.blind && left > 0 && keyButton(desk, `The rest are fine (${left})`, "F", { kind: "primary" }),
    guarded(neutral ? "Reject" : "Accept block", "A", neutral ? "" : "primary"),
    guarded(neutral ? "Release" : "Override", "O"),
    keyButton(desk, "Reopen", "P"),
    guarded(answer.can.retry ? "Retry" : "Repair", "R"),
    guarded(answer.can.decide ? "Skip" : "Next in the queue", "S", answer.can.decide ? "quiet" : "primary"),
    guarded("Escalate", "E", "quiet"),
    keyButton(desk, work.values.note ? "Edit note" : "Note", "N", { kind: "quiet" }),
    h("span.push", lastDecision(desk)),
    keyButton(desk, "Back", "B", { kind: "quiet" }),
    keyButton(desk, `${number(view.waiting)} waiting${isFiltered(view) ? " (filtered)" : ""}`, "Q", { kind: "quiet" }),
  ];
}

function lastDecision(desk) {
  const { last } = desk.view;
  return last && [h("span.last.sd-muted", { title: last.summary }, last.summary), keyButton(desk, "Undo", "U", { kind: "quiet" })];
}

export function emptyDesk(desk) {
  const { waiting, verifying, missing } = desk.view;
  let [title, text] = ["All caught up", `Nothing ${isFiltered(desk.view) ? "that matches the filters " : ""}is waiting for review. New answers open here by themselves.`];
  if (verifying) [title, text] = ["Verifying", `${counted(verifying, "answer")} still to verify. The first that is held opens here by itself.`];
  if (waiting) [title, text] = ["Nothing for you right now", `${counted(waiting, "answer")} waiting, but skipped just now, escalated, or with a colleague.`];
  if (missing) [title, text] = ["No such answer", missing];
  return h(
    ".sd-empty",
    h(".emblem", { "aria-hidden": "true" }, missing ? "?" : "✓"),
    h("h2", title),
    h("p", text),
    h(".row", keyButton(desk, "Open the queue", "Q", { kind: "primary" }), keyButton(desk, "Go back", "B")),
    h(".row", lastDecision(desk)),
  );
}
