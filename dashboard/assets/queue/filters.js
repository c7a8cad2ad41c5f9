// The filter bar. Its inputs are made once, so that a refresh of the list never disturbs someone typing.
import { button, fill, h } from "../shared/dom.js";
import { VERDICTS } from "../shared/words.js";

const TYPING_PAUSE_MS = 250;
const VERDICT_FILTERS = ["wrong_source", "contradicted", "unsupported", "unverifiable", "supported", "not_a_claim"];

export class FilterBar {
  #timer = null;
  /** The metadata filters that stand as chips. One more may be in the field. */
  #keptMeta = [];

  constructor(queue) {
    this.queue = queue;
    const input = (name, attributes) => h("input", { name, autocomplete: "off", oninput: () => this.#soon(), ...attributes });
    const select = (name, label) => h("select", { name, "aria-label": label, onchange: () => this.#apply() });
    const leave = (event) => ["Enter", "Escape", "ArrowDown"].includes(event.key) && event.target.blur();
    this.fields = {
      q: input("q", { placeholder: "Search questions, answers and ids ( / )", "aria-label": "Search", onkeydown: leave }),
      verdict: select("verdict", "Verdict"),
      tool: select("tool", "Tool"),
      upload: select("upload", "Upload"),
      reviewer: select("reviewer", "Reviewer"),
      meta: input("meta", { placeholder: "Metadata key=value", "aria-label": "Metadata", title: "Enter keeps it, and makes room for another", list: "metadata-keys", onkeydown: (event) => event.key === "Enter" && this.#keepMeta() }),
      since: input("since", { type: "date", max: "9999-12-31" }),
      until: input("until", { type: "date", max: "9999-12-31" }),
    };
    const { since, until, ...others } = this.fields;
    this.keys = h("datalist", { id: "metadata-keys" });
    this.extra = h(".extra");
    this.root = h(".filters", { role: "search" }, Object.values(others), h("label", "From", since), h("label", "to", until), this.keys, this.extra);
  }

  draw() {
    const { choices } = this.queue.view;
    const { filters } = this.queue;
    const meta = filters.meta ?? [];
    this.#keptMeta = meta.filter((value, at) => at < meta.length - 1 || this.#keptMeta.includes(value));
    const same = (values) => values.map((value) => [value, value]);
    const options = {
      verdict: VERDICT_FILTERS.map((verdict) => [verdict, VERDICTS[verdict].name]),
      tool: same(choices.tools),
      upload: choices.uploads.map(([id, name]) => [String(id), name]),
      reviewer: same(choices.reviewers),
    };
    for (const [name, field] of Object.entries(this.fields)) {
      const value = name === "meta" ? filters.meta?.[this.#keptMeta.length] : filters[name];
      field.classList.toggle("set", Boolean(value));
      if (field === document.activeElement || this.#timer !== null) continue;
      if (options[name]) this.#offer(field, options[name], value);
      field.value = value ?? "";
    }
    if (this.fields.meta !== document.activeElement) fill(this.keys, choices.metadata_keys.map((key) => h("option", { value: `${key}=` })));
    const active = Object.keys(filters).filter((name) => name !== "state");
    const chip = (name, value, rest) => button(`${name.replace("_", " ")}: ${value} ×`, null, () => this.queue.filter({ [name]: rest }), { kind: "set" });
    const chipsOf = (name, values) => values.map((value) => chip(name, value, [filters[name]].flat().filter((other) => other !== value)));
    const chips = active.filter((name) => !this.fields[name]).map((name) => chipsOf(name, [filters[name]].flat()));
    const clear = () => this.queue.filter(Object.fromEntries(active.map((name) => [name, ""])));
    fill(this.extra, chipsOf("meta", this.#keptMeta), chips, active.length > 0 && button("Clear", null, clear, { kind: "quiet" }));
  }

  #keepMeta() {
    const field = this.fields.meta;
    this.#keptMeta = this.#meta;
    field.value = "";
    this.#apply();
  }

  get #meta() {
    return [...new Set([...this.#keptMeta, this.fields.meta.value.trim()])].filter(Boolean);
  }

  #offer(field, options, value) {
    const all = value && !options.some(([known]) => known === value) ? [...options, [value, value]] : options;
    fill(field, h("option", { value: "" }, `Any ${field.name}`), all.map(([known, text]) => h("option", { value: known }, text)));
  }

  #soon() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#apply(), TYPING_PAUSE_MS);
  }

  #apply() {
    clearTimeout(this.#timer);
    this.#timer = null;
    const typed = Object.entries(this.fields).map(([name, field]) => [name, field.value.trim()]);
    this.queue.filter({ ...Object.fromEntries(typed), meta: this.#meta });
  }
}
