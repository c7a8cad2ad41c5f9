// A source's text with spans marked. Only the part near the place of interest is drawn, and more as it is scrolled.
import { fill, h, reveal } from "../shared/dom.js";
import { blocksOf } from "./records.js";
import { marked, offsetsOf } from "./spans.js";

const STEP_BLOCKS = 120;
const STEP_CHARACTERS = 12000;
const NEAR_EDGE_PX = 400;

const prepared = new WeakMap();

function prepare(source) {
  if (!prepared.has(source)) prepared.set(source, { blocks: blocksOf(source.text, source.layout), offsets: offsetsOf(source.text) });
  return prepared.get(source);
}

export class SourceText {
  constructor(source) {
    Object.assign(this, prepare(source), { text: source.text });
    this.root = h(`.source-text.${source.layout}`, { tabindex: 0, onscroll: () => this.#extend() });
    const widest = this.blocks.reduce((most, { key, value, depth }) => (key && value.end > value.start ? Math.max(most, key.end - key.start + 2 * depth) : most), 12);
    this.root.style.setProperty("--keys", widest + 1);
  }

  /** Marks count characters as JavaScript does, and the first is scrolled to. Call it once `root` is on the page. */
  show(marks) {
    this.marks = marks;
    const centre = Math.max(0, this.blocks.findLastIndex((block) => block.start <= (marks[0]?.start ?? 0)));
    this.from = this.#step(centre, -1);
    this.to = this.#step(centre, 1);
    fill(this.root, this.#draw(this.from, this.to), !this.blocks.length && h("p.sd-muted", "This source is empty."));
    this.root.scrollTop = 0;
    const focus = marks[0] && this.root.children[centre - this.from];
    reveal(this.root, focus?.querySelector(`mark.${marks[0].kind}`) ?? focus);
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
      if (block.kind === "prose") return h(block.end > block.start ? "p" : "p.gap", { dir: "auto" }, this.#words(block));
      const element = block.kind === "table" ? this.#table(block) : this.#field(block);
      element.style.setProperty("--depth", Math.min(block.depth, 8));
      return element;
    });
  }

  #field(field) {
    const heading = field.key && field.value.start === field.end;
    const kinds = { item: field.item, heading, bare: !field.key, long: field.key && field.long, blank: field.start === field.end };
    return h(
      `.field.${Object.keys(kinds).filter((kind) => kinds[kind]).join(".")}${this.#inEvidence(field)}`,
      field.key && h("span.key", this.#cell(field.key)),
      h("span", { dir: "auto" }, this.#cell(field.value)),
    );
  }

  #table({ rows }) {
    const row = (cells) => h("tr", cells.map((cell) => h(`td${this.#inEvidence(cell)}`, this.#cell(cell.value), this.#keyHit(cell))));
    const head = rows[0].map(({ key }) => h("th", this.text.slice(key.start, key.end)));
    return h(".rows", h("table", h("thead", h("tr", head)), h("tbody", rows.map(row))));
  }

  /** A row shows no keys, so a search that stops on one names it in its cell. */
  #keyHit({ key }) {
    return this.marks.some((mark) => mark.kind === "current" && mark.start < key.end && mark.end > key.start) && h("small", " ", this.#cell(key));
  }

  #inEvidence({ start, end }) {
    return this.marks.some((mark) => mark.kind === "evidence" && mark.start < end && mark.end > start) ? ".in-evidence" : "";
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
