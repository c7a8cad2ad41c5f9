// A repair, as both the Review and the Repairs page show it: the difference, each edit, and the text that results.
import { h, kbd, reveal } from "./dom.js";
import { drawMarkdown } from "./markdown.js";
import { offsetsOf, pieces } from "./spans.js";
import { claimBadge, quoteLine } from "./words.js";

const WAITING = { queued: "Repairing…", verifying: "Verifying…" };

/** @param {Repair} repair */
export const isBusy = (repair) => repair.status in WAITING;

export const questionBox = (question) =>
  question && h(".question", h("h3", "Question"), h("p", { dir: "auto" }, question));

export const scrollHint = () => h("span.hint.more", "Scroll for the rest", kbd("Space"));

export const rawHint = (raw) => h("span.hint", raw ? "As drawn" : "Raw text", kbd("M"));

/**
 * @param {Repair} repair
 * @param {boolean} raw
 */
export function diffCard(repair, raw) {
  const { text } = repair.original;
  const changes = (repair.version?.changes ?? []).map(offsetsOf(text).local);
  const drawLeaf = ({ start, end, next, isFirst }) => {
    const removed = changes.filter((change) => !change.added);
    const here = changes.filter((change) => change.added && (change.start >= start || isFirst) && change.start < next);
    const addedAt = (at) =>
      here
        .filter((change) => Math.max(start, Math.min(change.start, end)) === at)
        .map((change) => h("ins", change.added));
    const drawn = pieces(start, end, [...removed, ...here]).map((piece) => {
      const words = text.slice(piece.start, piece.end);
      return [piece.spans.length ? h("del", words) : words, addedAt(piece.end)];
    });
    return [addedAt(start), drawn];
  };
  return h(
    "section.card.answer.diff",
    { "aria-label": "Changes" },
    questionBox(repair.question),
    h("header", h("h3", "Changes"), h("span.push", rawHint(raw))),
    h(".answer-pane", drawMarkdown(repair.original, raw, drawLeaf)),
  );
}

/**
 * @param {Repair} repair
 * @param {boolean} raw
 */
export function resultCard(repair, raw) {
  const { version, can } = repair;
  const title = can.approve || can.override ? "This exact text will be released" : "The repaired text";
  return h(
    "section.card.answer.result",
    { "aria-label": "Repaired text" },
    h("header", h("h3", title), scrollHint()),
    h(
      ".answer-pane",
      version ? drawMarkdown(version, raw) : h("p.sd-muted", WAITING[repair.status] ?? "There is none."),
    ),
  );
}

/**
 * What is still held comes first. `extra` adds to the card of the edit at a position.
 * @param {Repair} repair
 * @param {(position: number) => any} [extra]
 */
export function editList(repair, extra) {
  const { version, claims, notices } = repair;
  const held = claims.filter((claim) => claim.held);
  const words = (span) => Array.from(version.text).slice(span.start, span.end).join("");
  const change = ({ removed, added }) =>
    h("p.change", { dir: "auto" }, removed && h("del", removed), added && h("ins", added));
  return h(
    ".edits",
    notices.map(({ kind, text }) => h(`.sd-notice.sd-${kind}`, text)),
    held.length > 0 && h("h3", "Still held"),
    held.map((claim) =>
      h("article.card.edit", h("header", claimBadge(claim)), h("p", words(claim)), h("p.sd-muted", claim.reason)),
    ),
    version?.edits.length > 0 && h("h3", "Edits"),
    version?.edits.map((edit, position) =>
      h(
        "article.card.edit",
        h("header", h("b", edit.title), h("span.push", extra?.(position))),
        edit.changes.map(change),
        h("p.sd-muted", edit.reason),
        edit.quotes.map((quote) => quoteLine(quote, quote.source_name)),
      ),
    ),
  );
}

/** Scrolls each card's text to its first change, or for the result to about the same place. */
export function revealChanges(columns) {
  const [diff, result] = columns.querySelectorAll(".answer-pane");
  reveal(diff, diff.querySelector("del, ins"));
  result.scrollTop = diff.scrollTop;
  result.parentElement.classList.toggle("scrolling", result.scrollHeight > result.clientHeight);
}
