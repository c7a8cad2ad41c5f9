// The question and the whole answer, as its reader would see it, with each claim marked.
import { fill, h, reveal } from "../shared/dom.js";
import { drawMarkdown } from "../shared/markdown.js";
import { questionBox, rawHint, scrollHint } from "../shared/repair.js";
import { marked, offsetsOf, pieces } from "../shared/spans.js";
import { isWrong, toneOf, VERDICTS } from "../shared/words.js";

const SIZES = [1.1, 1, 0.93, 0.87];
const SCROLLING_SIZE = 0.93;

export class AnswerPane {
  text = h(".answer-text", { onmouseup: (event) => this.#onPointer(event) });
  pane = h(".answer-pane", this.text);
  hints = h("span.push");

  /** @param {Desk} desk */
  constructor(desk) {
    this.desk = desk;
    this.offsets = offsetsOf(desk.answer.text);
    const head = h("header", h("h3", "Answer"), scrollHint(), this.hints);
    this.root = h(
      "section.card.answer",
      { "aria-label": "Answer" },
      questionBox(desk.answer.question),
      head,
      this.pane,
    );
  }

  draw() {
    const { answer, work, selected, raw } = this.desk;
    const all = new Map([...work.targets, ...(selected ? [selected] : [])].map((target) => [target.id, target]));
    const targets = Array.from(all.values(), (target) => ({ ...this.offsets.local(target), target }));
    const marks = [
      ...(selected?.claim?.mismatches ?? []).map((span) => ({ ...this.offsets.local(span), kind: "differs" })),
      ...(selected?.claim?.credits ?? []).map((span) => ({ ...this.offsets.local(span), kind: "credit" })),
    ];
    const drawLeaf = ({ start, end, next }) =>
      pieces(start, end, targets).map((piece) => {
        const ending = targets.filter(
          (span) => span.end >= piece.end && span.end <= (piece.end === end ? next : piece.end),
        );
        return [this.#piece(piece, marks), ending.map((span) => this.#tag(span.target))];
      });
    const top = this.pane.scrollTop;
    fill(this.hints, rawHint(raw));
    fill(this.text, answer.text ? drawMarkdown(answer, raw, drawLeaf) : h("span.sd-muted", "The answer is empty."));
    this.pane.scrollTop = top;
    reveal(this.pane, this.text.querySelector(".selected"));
  }

  /** Takes the largest size at which the whole answer shows. A longer one scrolls. */
  fit() {
    const fitsAt = (size) => {
      this.text.style.fontSize = `${size}em`;
      return this.pane.scrollHeight <= this.pane.clientHeight;
    };
    this.root.classList.toggle("scrolling", !SIZES.some(fitsAt) && !fitsAt(SCROLLING_SIZE));
    reveal(this.pane, this.text.querySelector(".selected"));
  }

  #piece(piece, marks) {
    const { answer, selected, work } = this.desk;
    const covering = piece.spans.map((span) => span.target).sort((a, b) => a.end - a.start - (b.end - b.start));
    const chosen = covering.find((target) => target.id === selected?.id);
    const shown = chosen ?? covering.find((target) => target.claim?.held) ?? covering[0];
    const classes = shown
      ? `.claim.sd-${work.labelOf(shown)?.label ?? toneOf(shown.claim)}${chosen ? ".selected" : ""}`
      : "";
    const attributes = { "data-start": piece.start, "data-target": shown && (chosen ? covering[0] : shown).id };
    return h(`span${classes}`, attributes, marked(answer.text, piece.start, piece.end, marks));
  }

  /** Only what is held or labelled gets one. Its sign comes from CSS, and so is no part of a selection or a copy. */
  #tag(target) {
    const { work } = this.desk;
    const { claim } = target;
    const label = work.labelOf(target)?.label;
    const kind = label ?? (claim?.held && toneOf(claim));
    const author = work.ownLabel(target) ? "Your label" : label ? "A colleague's label" : "Verdict";
    return (
      kind &&
      h(`span.tag.sd-${kind}${label ? ".mine" : ""}`, {
        role: "img",
        title: `${author}: ${VERDICTS[kind].name}`,
        "data-target": target.id,
        "data-text": isWrong(label) ? "✕" : VERDICTS[kind].icon,
      })
    );
  }

  #onPointer(event) {
    const span = this.#selectedSpan();
    if (span && this.desk.answer.can.decide) return this.desk.selectSpan(this.offsets.server(span));
    const id = event.target.closest("[data-target]")?.dataset.target;
    const target = this.desk.work.targets.find((candidate) => candidate.id === id);
    if (target && !span) this.desk.select(target);
  }

  /** Each drawn piece knows where it starts in the answer, so markup inside the selection is counted too. */
  #selectedSpan() {
    const selection = getSelection();
    if (selection.isCollapsed) return null;
    const range = selection.getRangeAt(0);
    const spans = Array.from(this.text.querySelectorAll("[data-start]"))
      .filter((piece) => range.intersectsNode(piece))
      .map((piece) => {
        const lengthTo = (node, offset) => {
          const before = new Range();
          before.selectNodeContents(piece);
          const side = before.comparePoint(node, offset);
          if (side === 0) before.setEnd(node, offset);
          return side < 0 ? 0 : before.toString().length;
        };
        const from = lengthTo(range.startContainer, range.startOffset);
        const words = piece.textContent.slice(from, lengthTo(range.endContainer, range.endOffset));
        const start = Number(piece.getAttribute("data-start")) + from + words.length - words.trimStart().length;
        return { start, end: start + words.trim().length };
      })
      .filter(({ start, end }) => end > start);
    return spans.length ? { start: spans[0].start, end: spans.at(-1).end } : null;
  }
}
