// Any source in full, with a search across all of them, and the raw trace in the same viewer.
import { button, fill, h, reveal, scrollByPage } from "../shared/dom.js";
import { repeating } from "../shared/screen.js";
import { number } from "../shared/words.js";
import { evidenceOf, sourceFacts } from "./source_panel.js";
import { SourceText } from "./source_text.js";

const MOST_HITS = 100000;
const MARKED_HITS = 200;

class Reader {
  hits = [];
  at = 0;
  count = h("span.sd-muted", { role: "status" });
  list = h("nav.source-list", { "aria-label": "Sources" });
  body = h(".reader-body");

  /** `load` resolves once the given sources have their text. `marks` are shown beside the hits. */
  constructor(sources, { load = async (_sources) => true, marks = [] } = {}) {
    this.sources = sources;
    this.load = load;
    this.marks = marks;
    this.input = h("input", {
      type: "text",
      placeholder: sources.length > 1 ? "Search all sources ( / )" : "Search ( / )",
      "aria-label": "Search",
      oninput: () => this.#search(),
      onkeydown: (event) => {
        if (event.key === "Enter") this.#step(event.shiftKey ? -1 : 1);
        else if (/^(Arrow|Page)(Up|Down)$/.test(event.key)) this.keys[event.key.toLowerCase()]();
      },
    });
    const steps = [button("Previous", null, () => this.#step(-1)), button("Next", "Enter", () => this.#step(1))];
    this.root = h(".reader", h(".search", this.input, this.count, steps), this.body);
    const [down, up] = [1, -1].map((by) =>
      repeating(() => this.open(sources.at((sources.indexOf(this.current) + by) % sources.length))),
    );
    const [pagedown, pageup] = [1, -1].map((by) =>
      repeating(() => scrollByPage(this.body.querySelectorAll(".source-text"), by)),
    );
    const focus = () => this.input.focus();
    this.keys = {
      "/": focus,
      enter: () => this.#step(1),
      j: down,
      k: up,
      arrowdown: down,
      arrowup: up,
      pagedown,
      pageup,
    };
  }

  async open(source) {
    this.current = source;
    const first = this.hits.findIndex((hit) => hit.source === source);
    if (first >= 0 && this.hits[this.at].source !== source) this.at = first;
    this.#drawList();
    if (!(await this.load([source])) || this.current !== source) return;
    const view = new SourceText(source);
    fill(this.body, source.tool && sourceFacts(source), view.root);
    const here = (hits) => hits.filter((hit) => hit?.source === source);
    view.show([
      ...here([this.hits[this.at]]).map((hit) => ({ ...hit, kind: "current" })),
      ...this.marks.filter((mark) => mark.source_id === source.id).map(view.offsets.local),
      ...here(this.hits.slice(Math.max(0, this.at - MARKED_HITS), this.at + MARKED_HITS)),
    ]);
  }

  #drawList() {
    const { hits } = this;
    const total = `${number(hits.length)}${hits.length >= MOST_HITS ? "+" : ""}`;
    this.count.textContent = hits.length ? `${number(this.at + 1)} of ${total}` : this.input.value && "No match";
    const counts = new Map();
    for (const { source } of hits) counts.set(source, (counts.get(source) ?? 0) + 1);
    const entry = (source) =>
      h(
        "button",
        { "aria-current": String(source === this.current), title: source.name, onclick: () => this.open(source) },
        h("b", source.name),
        h("span.sd-muted", source.id),
        counts.has(source) && h("span.sd-badge.sd-info", number(counts.get(source))),
      );
    fill(this.list, this.sources.map(entry));
    reveal(this.list, this.list.querySelector("[aria-current=true]"));
  }

  async #search() {
    const query = this.input.value;
    if (!(await this.load(this.sources)) || query !== this.input.value) return;
    const pattern = new RegExp(query.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"), "gi");
    this.hits = [];
    for (const source of query ? this.sources : []) {
      for (const { index, 0: words } of source.content.text.matchAll(pattern)) {
        if (this.hits.length >= MOST_HITS) break;
        this.hits.push({ source, start: index, end: index + words.length, kind: "hit" });
      }
    }
    this.at = Math.max(
      0,
      this.hits.findIndex((hit) => hit.source === this.current),
    );
    this.#step(0);
  }

  #step(by) {
    const { hits } = this;
    this.at = hits.length && (this.at + by + hits.length) % hits.length;
    this.open(hits[this.at]?.source ?? this.current);
  }
}

/** @param {Desk} desk */
export function openSources(desk, { search = false } = {}) {
  const { answer, selected, sources } = desk;
  const reader = new Reader(answer.sources, {
    load: (wanted) => sources.load(wanted),
    marks: evidenceOf(selected?.claim),
  });
  desk.openSheet("Sources", h(".library", reader.list, reader.root), { kind: "wide", keys: reader.keys });
  reader.open(sources.shown ?? answer.sources[0]);
  if (search) reader.input.focus();
}

/** @param {Desk} desk */
export function openRawTrace(desk, text) {
  const trace = { layout: "raw", content: { text, tables: [], values: [] } };
  const reader = new Reader([trace]);
  desk.openSheet("Raw trace", reader.root, { kind: "wide", keys: reader.keys });
  reader.open(trace);
}
