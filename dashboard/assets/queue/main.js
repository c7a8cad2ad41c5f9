// The queue page: counts, filters, one page of answers, and a selection to act on.
import { button, fill, h, kbd, reveal } from "../shared/dom.js";
import { mount, pageAddress, repeating, Screen } from "../shared/screen.js";
import { number, since } from "../shared/words.js";
import { confirmBulk } from "./bulk.js";
import { FilterBar } from "./filters.js";
import { rowsTable } from "./rows.js";
import { Selection } from "./selection.js";

const REFRESH_MS = 3000;
const TABS = { open: "Needs review", held: "Held", released: "Released", rejected: "Rejected", blind: "Blind review", escalated: "Escalated", disputed: "Disputed", queued: "Verifying", failed: "Failed", all: "All" };
const RARE_TABS = ["blind", "escalated", "disputed", "queued", "failed"];

/** A filter with several values is a repeated parameter. */
const pairs = (query) => Object.entries(query).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));

class Queue extends Screen {
  filters = {};
  selection = new Selection();
  #loading = 0;
  #lastMoved = 0;

  constructor() {
    super("queue");
    this.bar = new FilterBar(this);
    this.slots = { overview: h("header.overview"), tabs: h("nav.tabs", { "aria-label": "State" }), list: h(".list.card"), foot: h("footer.foot") };
    const { overview, tabs, list, foot } = this.slots;
    this.root.prepend(h(".page", overview, tabs, this.bar.root, list, foot));
    list.onpointermove = () => (this.#lastMoved = Date.now());
    this.every(REFRESH_MS, () => this.#refresh());
  }

  show(view, requested) {
    // A newer request is on its way, and this list would flash up under filters that it does not match.
    if (requested && this.#loading > 1) return;
    if (JSON.stringify(view) === JSON.stringify(this.view)) return this.#drawOverview();
    this.view = view;
    this.filters = view.filters;
    this.current = view.page.rows.find((row) => row.id === this.current?.id) ?? view.page.rows[0];
    this.#drawOverview();
    fill(this.slots.tabs, this.#tabs());
    this.bar.draw();
    this.#drawRows();
  }

  keys() {
    if (!this.view) return {};
    const [down, up] = [1, -1].map((by) => repeating(() => this.#step(by)));
    const { current } = this;
    return {
      j: down,
      k: up,
      arrowdown: down,
      arrowup: up,
      arrowright: () => this.#turn(1),
      arrowleft: () => this.#turn(-1),
      "/": () => this.bar.fields.q.focus(),
      enter: () => current && this.open(current),
      x: () => current && this.view.can_act && this.choose([current], !this.selection.has(current)),
      r: () => this.view.can_act && this.view.to_review > 0 && this.open(null),
    };
  }

  async load(page = this.view.page.number) {
    this.#loading += 1;
    await this.channel.request("list", { filters: this.filters, page }, { latest: true });
    this.#loading -= 1;
    if (!this.#loading) this.slots.list.ariaBusy = "false";
  }

  filter(changes) {
    this.filters = Object.fromEntries(Object.entries({ ...this.filters, ...changes }).filter(([, value]) => value.length > 0));
    this.current = null;
    this.deselect();
    this.slots.list.scrollTop = 0;
    fill(this.slots.tabs, this.#tabs());
    this.bar.draw();
    this.slots.list.ariaBusy = "true";
    this.load(1);
  }

  /** Without a row, the first answer that waits under the filters. The tab and page go along, for the way back. */
  reviewAddress(row) {
    return pageAddress("review", pairs({ ...(row && { trace: row.name }), ...this.view.place }));
  }

  open(row) {
    this.leaveFor(this.reviewAddress(row));
  }

  choose(rows, on) {
    this.selection.set(rows, on);
    this.#drawRows();
  }

  deselect() {
    this.selection = new Selection();
    this.#drawRows();
  }

  /** Rows do not move under a pointer or a selection. */
  #refresh() {
    const inUse = this.sheet || this.covered || this.#selected > 0 || Date.now() - this.#lastMoved < REFRESH_MS;
    if (this.view && this.channel.idle && !inUse && !document.hidden) this.load();
  }

  get #selected() {
    return this.selection.size(this.view?.page.total ?? 0);
  }

  #step(by) {
    const { rows } = this.view.page;
    this.current = rows[rows.findIndex((row) => row.id === this.current?.id) + by] ?? this.current;
    this.#drawRows();
    reveal(this.slots.list, this.slots.list.querySelector(".current"));
  }

  #turn(by) {
    const { number: page, size, total } = this.view.page;
    if (page + by < 1 || (page + by - 1) * size >= total) return;
    this.slots.list.scrollTop = 0;
    this.load(page + by);
  }

  #drawOverview() {
    const { page, worker, filters, can_act: canAct, to_review: toReview } = this.view;
    const underFilters = (title, name) => h("a", { href: pageAddress(name, pairs({ state: "open", ...filters })) }, title);
    fill(
      this.slots.overview,
      h("h1", "Queue"),
      page.oldest && h("span", h("span.sd-muted", "Oldest wait "), since(page.oldest)),
      h(`span.worker.sd-${worker.kind}`, { title: worker.advice }, worker.title, worker.kind === "error" && `: ${worker.advice}`),
      h(
        "span.push",
        underFilters("Insights on these", "insights"),
        canAct && [underFilters("Export these", "export"), button("Start reviewing", "R", () => this.open(null), { kind: "primary", disabled: !toReview })],
      ),
    );
  }

  #tabs() {
    const { counts } = this.view.page;
    const active = this.filters.state ?? "open";
    return Object.entries(TABS)
      .filter(([state]) => counts[state] || state === active || !RARE_TABS.includes(state))
      .map(([state, title]) =>
        h("button", { "aria-pressed": String(state === active), onclick: () => this.filter({ state }) }, title, h("span.count", number(counts[state] ?? 0))),
      );
  }

  #drawRows() {
    const { list, foot } = this.slots;
    const top = list.scrollTop;
    fill(list, rowsTable(this));
    list.scrollTop = top;
    const { number: page, size, total, rows } = this.view.page;
    const first = (page - 1) * size;
    fill(
      foot,
      this.#selected > 0 ? this.#bulkActions() : h("span.hint", kbd("J"), kbd("K"), h("span", "move"), kbd("Enter"), h("span", "open"), this.view.can_act && [kbd("X"), "select"]),
      h(
        "span.push",
        this.view.hides_blind && h("span.hint", "Blind reviews are not listed under this filter."),
        total > 0 && h("span.sd-muted", `${number(first + 1)}–${number(first + rows.length)} of ${number(total)}`),
        total > size && button("Previous", "←", () => this.#turn(-1), { disabled: page === 1 }),
        total > size && button("Next", "→", () => this.#turn(1), { disabled: first + size >= total }),
      ),
    );
  }

  #bulkActions() {
    const { total } = this.view.page;
    const chooseEverything = () => {
      this.selection = new Selection({ everything: true });
      this.#drawRows();
    };
    return [
      h("b", `${number(this.#selected)} selected`),
      total > this.#selected && button(`Select all ${number(total)}`, null, chooseEverything, { kind: "quiet" }),
      button("Accept blocks", null, () => confirmBulk(this, "accept")),
      button("Verify again", null, () => confirmBulk(this, "reverify")),
      button("Assign", null, () => confirmBulk(this, "assign")),
      button("Deselect", null, () => this.deselect(), { kind: "quiet" }),
    ];
  }
}

export default mount(Queue);
