// The question and the whole answer, with each claim marked.
import { fill, h, reveal } from "../shared/dom.js";
import { VERDICTS } from "../shared/words.js";
import { marked, offsetsOf, pieces } from "./spans.js";

// From the roomiest down. A `tall` answer takes its whole column, and a `split` one is set in two.
const FITS = [[1.2], [1.1], [1], [1, "dense"], [1, "dense", "tall"], [0.93, "dense", "tall"], [0.87, "dense", "tall"], [0.87, "dense", "tall", "split"]];
const SCROLLING = [0.93, "dense", "tall", "scrolling"];
const BLANK_LINES = /(?<=\n)[ \t\r\n]*\n/g;

export class AnswerPane {
  constructor(desk) {
    this.desk = desk;
    this.offsets = offsetsOf(desk.answer.text);
    this.text = h(".answer-text", { dir: "auto", onmouseup: (event) => this.#onPointer(event) });
    this.pane = h(".answer-pane", this.text);
    const { question, text, can } = desk.answer;
    this.blanks = Array.from(text.matchAll(BLANK_LINES), (match) => ({ start: match.index, end: match.index + match[0].length, kind: "blank" }));
    this.root = h(
      "section.card.answer",
      { "aria-label": "Answer" },
      question && h(".question", h("h3", "Question"), h("p", { dir: "auto" }, question)),
      h("header", h("h3", "Answer"), h("span.hint.more", "Scroll for the rest"), can.label && h("span.push.hint", "Select text to flag it")),
      this.pane,
    );
  }

  draw() {
    const { answer, work, selected } = this.desk;
    const targets = [...work.targets, ...(selected?.pending ? [selected] : [])].map((target) => ({ ...this.offsets.local(target), target }));
    const marks = [
      ...this.blanks,
      ...(selected?.claim?.mismatches ?? []).map((span) => ({ ...this.offsets.local(span), kind: "differs" })),
      ...(selected?.claim?.credits ?? []).map((span) => ({ ...this.offsets.local(span), kind: "credit" })),
    ];
    const top = this.pane.scrollTop;
    fill(
      this.text,
      pieces(0, answer.text.length, targets).map((piece) => [
        this.#piece(piece, marks),
        piece.spans.filter((span) => span.end === piece.end).map((span) => this.#tag(span.target)),
      ]),
      !answer.text && h("span.sd-muted", "The answer is empty."),
    );
    this.pane.scrollTop = top;
    reveal(this.pane, this.text.querySelector(".selected"));
  }

  /** Takes the roomiest setting at which the whole answer shows. A longer one scrolls. */
  fit() {
    for (const [size, ...classes] of [...FITS, SCROLLING]) {
      this.text.style.fontSize = `${size}em`;
      this.root.className = ["card", "answer", ...classes].join(" ");
      if (this.pane.scrollHeight <= this.pane.clientHeight) break;
    }
    reveal(this.pane, this.text.querySelector(".selected"));
  }

  #piece(piece, marks) {
    const { answer, selected } = this.desk;
    const content = marked(answer.text, piece.start, piece.end, marks);
    const covering = piece.spans.map((span) => span.target).sort((a, b) => a.end - a.start - (b.end - b.start));
    const chosen = covering.find((target) => target.id === selected?.id);
    const shown = chosen ?? covering.find((target) => target.claim?.held) ?? covering[0];
    const classes = shown ? `.claim.sd-${this.#tone(shown)}${chosen ? ".selected" : ""}` : "";
    return h(`span${classes}`, { "data-start": piece.start, "data-target": covering[0]?.id }, content);
  }

  #tone(target) {
    return this.desk.work.labelOf(target)?.label ?? target.claim?.verdict ?? "unlabelled";
  }

  /** Its words come from CSS, so that they are no part of a selection or a copy of the answer. */
  #tag(target) {
    const label = this.desk.work.labelOf(target)?.label;
    const tag = (verdict, words, by) =>
      h(`span.tag.sd-${verdict}.${by}`, {
        role: "img",
        title: `${by === "mine" ? "Your label" : "Verdict"}: ${VERDICTS[verdict].name}`,
        "data-target": target.id,
        "data-text": words ? `${VERDICTS[verdict].icon} ${VERDICTS[verdict].name}` : VERDICTS[verdict].icon,
      });
    const { verdict, held } = target.claim ?? {};
    return [verdict && tag(verdict, held && !label, "machine"), label && tag(label, label !== "fine", "mine")];
  }

  #onPointer(event) {
    const span = this.#selectedSpan();
    if (span && this.desk.answer.can.label) return this.desk.selectSpan(this.offsets.server(span));
    const id = event.target.closest("[data-target]")?.dataset.target;
    const target = this.desk.work.targets.find((candidate) => candidate.id === id);
    if (target && !span) this.desk.select(target);
  }

  #selectedSpan() {
    const selection = getSelection();
    if (selection.isCollapsed) return null;
    const range = selection.getRangeAt(0);
    const offsetOf = (node, offset) => {
      const before = document.createRange();
      before.selectNodeContents(this.text);
      const side = before.comparePoint(node, offset);
      if (side === 0) before.setEnd(node, offset);
      return side < 0 ? 0 : before.toString().length;
    };
    const start = offsetOf(range.startContainer, range.startOffset);
    const words = this.desk.answer.text.slice(start, offsetOf(range.endContainer, range.endOffset));
    const from = start + words.length - words.trimStart().length;
    return words.trim() ? { start: from, end: from + words.trim().length } : null;
  }
}
