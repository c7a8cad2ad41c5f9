// Any source in full, with search, and the raw trace in the same viewer.
import { button, fill, h, reveal } from "../shared/dom.js";
import { repeating } from "../shared/screen.js";
import { number } from "../shared/words.js";
import { marksFor, sourceFacts, sourceName } from "./source_panel.js";
import { SourceText } from "./source_text.js";

const MOST_HITS = 100000;
const MARKED_HITS = 200;

class Reader {
  hits = [];
  at = 0;

  constructor(leave) {
    this.count = h("span.sd-muted", { role: "status" });
    this.input = h("input", {
      type: "text",
      placeholder: "Search ( / )",
      "aria-label": "Search this text",
      oninput: () => this.#search(),
      onkeydown: (event) => {
        if (event.key === "Enter") this.#step(event.shiftKey ? -1 : 1);
        if (event.key === "ArrowDown" || event.key === "ArrowUp") leave?.(event.key === "ArrowDown" ? 1 : -1);
      },
    });
    this.body = h(".reader-body");
    const steps = [button("Previous", null, () => this.#step(-1)), button("Next", "Enter", () => this.#step(1))];
    this.root = h(".reader", h(".search", this.input, this.count, steps), this.body);
    this.keys = { "/": () => this.input.focus(), enter: () => this.#step(1) };
  }

  show(source, facts, marksOf = () => []) {
    this.view = new SourceText(source);
    this.marks = marksOf(this.view.offsets);
    fill(this.body, facts, this.view.root);
    this.#search();
  }

  #search() {
    if (!this.view) return;
    const query = this.input.value;
    this.hits = [];
    for (const match of query ? this.view.text.matchAll(new RegExp(query.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"), "gi")) : []) {
      if (this.hits.push({ start: match.index, end: match.index + match[0].length, kind: "hit" }) >= MOST_HITS) break;
    }
    this.at = 0;
    this.#step(0);
  }

  #step(by) {
    const { hits } = this;
    this.at = hits.length && (this.at + by + hits.length) % hits.length;
    const total = `${number(hits.length)}${hits.length >= MOST_HITS ? "+" : ""}`;
    this.count.textContent = hits.length ? `${number(this.at + 1)} of ${total}` : this.input.value && "No match";
    const near = hits.slice(Math.max(0, this.at - MARKED_HITS), this.at + MARKED_HITS);
    this.view?.show([...(hits.length ? [{ ...hits[this.at], kind: "current" }] : []), ...this.marks, ...near]);
  }
}

export function openSources(desk, { search = false } = {}) {
  const { sources } = desk.answer;
  const list = h("nav.source-list", { "aria-label": "Sources" });
  let current;
  const step = (by) => choose(sources.at((sources.indexOf(current) + by) % sources.length));
  const reader = new Reader(step);
  async function choose(source) {
    current = source;
    const entry = (each) => h("button", { "aria-current": String(each === source), onclick: () => choose(each) }, h("b", sourceName(each)), h("span.sd-muted", each.id));
    fill(list, sources.map(entry));
    reveal(list, list.querySelector("[aria-current=true]"));
    if ((source.text !== null || (await desk.load(source))) && current === source) {
      reader.show(source, sourceFacts(source), (offsets) => marksFor(desk.selected?.claim, source, offsets));
    }
  }
  const [down, up] = [repeating(() => step(1)), repeating(() => step(-1))];
  desk.openSheet("Sources", h(".library", list, reader.root), { kind: "wide", keys: { ...reader.keys, j: down, k: up, arrowdown: down, arrowup: up } });
  choose(desk.shownSource);
  if (search) reader.input.focus();
}

export function openRawTrace(desk, text) {
  const reader = new Reader();
  desk.openSheet("Raw trace", reader.root, { kind: "wide", keys: reader.keys });
  reader.show({ text, layout: "raw" });
}
