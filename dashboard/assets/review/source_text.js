// A source's text with spans marked. Only the part near the place of interest is drawn, and more as it is scrolled.
import { fill, h, reveal } from "../shared/dom.js";
import { marked, offsetsOf } from "../shared/spans.js";
import { blocksOf } from "./blocks.js";

const STEP_BLOCKS = 120;
const STEP_CHARACTERS = 12000;
const NEAR_EDGE_PX = 400;
const SIDE_MARGIN_PX = 40;

const prepared = new WeakMap();

function prepare(source) {
  if (!prepared.has(source)) {
    const offsets = offsetsOf(source.content.text);
    prepared.set(source, { blocks: blocksOf(source, offsets), offsets });
  }
  return prepared.get(source);
}

export class SourceText {
  constructor(source) {
    const { blocks, offsets } = prepare(source);
    this.blocks = blocks;
    this.offsets = offsets;
    this.text = source.content.text;
    this.root = h(`.source-text.${source.layout}`, { tabindex: 0, onscroll: () => this.#extend() });
    const widest = this.blocks.reduce(
      (most, { key, value, depth }) => (key && value ? Math.max(most, key.end - key.start + 2 * depth) : most),
      12,
    );
    this.root.style.setProperty("--keys", widest + 1);
  }

  /** Marks count characters as JavaScript does, and the first is scrolled to. Call it once `root` is on the page. */
  show(marks) {
    this.marks = marks;
    const centre = Math.max(
      0,
      this.blocks.findLastIndex((block) => block.start <= (marks[0]?.start ?? 0)),
    );
    this.from = this.#step(centre, -1);
    this.to = this.#step(centre, 1);
    fill(this.root, this.#draw(this.from, this.to), !this.blocks.length && h("p.sd-muted", "This source is empty."));
    this.root.scrollTop = 0;
    const focus = marks[0] && this.root.children[centre - this.from];
    const target = focus?.querySelector(`mark.${marks[0].kind}`) ?? focus?.querySelector("[data-first]") ?? focus;
    reveal(this.root, target);
    // A wide table is scrolled sideways until the deciding field shows.
    const cell = target?.closest("td");
    if (cell) focus.scrollLeft = cell.offsetLeft + cell.offsetWidth - focus.clientWidth + SIDE_MARGIN_PX;
  }

  #step(index, direction) {
    let at = index;
    for (let count = 0, size = 0; count < STEP_BLOCKS && size < STEP_CHARACTERS; count += 1, at += direction) {
      const block = this.blocks[direction < 0 ? at - 1 : at];
      if (!block) break;
      size += block.end - block.start;
    }
    return at;
  }

  #extend() {
    const { root } = this;
    if (this.to < this.blocks.length && root.scrollHeight - root.scrollTop - root.clientHeight < NEAR_EDGE_PX) {
      const to = this.#step(this.to, 1);
      root.append(...this.#draw(this.to, to));
      this.to = to;
    }
    if (this.from > 0 && root.scrollTop < NEAR_EDGE_PX) {
      const from = this.#step(this.from, -1);
      const below = root.scrollHeight - root.scrollTop;
      root.prepend(...this.#draw(from, this.from));
      root.scrollTop = root.scrollHeight - below;
      this.from = from;
    }
  }

  #draw(from, to) {
    return this.blocks.slice(from, to).map((block) => {
      if (block.kind === "prose")
        return h(block.end > block.start ? "p" : "p.gap", { dir: "auto" }, this.#words(block));
      if (block.kind === "table") return this.#table(block);
      const element = this.#field(block);
      element.style.setProperty("--depth", String(Math.min(block.depth, 8)));
      return element;
    });
  }

  #field(field) {
    const heading = !field.value;
    const kinds = {
      item: field.item,
      heading,
      bare: !field.key,
      long: field.key && field.long,
      blank: field.start === field.end,
    };
    return h(
      `.field.${Object.keys(kinds)
        .filter((kind) => kinds[kind])
        .join(".")}${this.#inEvidence(field)}`,
      field.key && h("span.key", this.#cell(field.key)),
      field.value && h("span", { dir: "auto" }, this.#cell(field.value)),
    );
  }

  #table({ columns, rows }) {
    const [first] = this.marks;
    const isFirst = (cell) => Boolean(first) && first.start < cell.end && first.end > cell.start;
    const cell = (span) =>
      span ? h(`td${this.#inEvidence(span)}`, { "data-first": isFirst(span) }, this.#cell(span)) : h("td");
    const head = h(
      "tr",
      columns.map((name) => h("th", name)),
    );
    return h(
      ".rows",
      h(
        "table",
        h("thead", head),
        h(
          "tbody",
          rows.map((row) => h("tr", row.map(cell))),
        ),
      ),
    );
  }

  #inEvidence({ start, end }) {
    return this.marks.some((mark) => mark.kind === "evidence" && mark.start < end && mark.end > start)
      ? ".in-evidence"
      : "";
  }

  #words({ start, end }) {
    return marked(this.text, start, end, this.marks);
  }

  /** A short field that is evidence is tinted whole, so only the finer marks are drawn inside it. */
  #cell({ start, end }) {
    const finer = this.marks.filter((mark) => mark.kind !== "evidence" || mark.start > start || mark.end < end);
    return marked(this.text, start, end, finer);
  }
}
