// The Repairs page: read what a repair changed, revise it, and approve or reject it.
import { button, download, fill, h, receiptLink, scrollByPage } from "../shared/dom.js";
import { diffCard, editList, isBusy, resultCard, revealChanges } from "../shared/repair.js";
import { mount, pageAddress, repeating, Screen } from "../shared/screen.js";
import { number } from "../shared/words.js";
import { openEditor, openOverride, openVersions } from "./sheets.js";

const REFRESH_MS = 1000;
const SHELVES = { waiting: "Waiting", closed: "Closed" };
const STATUSES = {
  queued: ["Repairing…", "queued"],
  verifying: ["Verifying…", "queued"],
  ready: ["Awaits approval", "info"],
  failed: ["Failed", "failed"],
  approved: ["Approved", "released"],
  rejected: ["Rejected", "rejected"],
};
const DECISIONS = {
  allow: ["Verifies as allowed", "success"],
  block: ["Still held", "held"],
  unavailable: ["Could not be checked", "unavailable"],
};
const EMPTY = {
  waiting: ["No repair is waiting", "Press R on a held answer in Review, and its repair will appear here."],
  closed: ["No closed repairs", "Approved and rejected repairs are kept here, with every version."],
};

export class Repairs extends Screen {
  /** @type {Repair | null} */
  repair = null;
  raw = false;
  page = h(".page");
  actions = h("footer.actions");

  constructor() {
    super("repairs");
    this.root.prepend(this.page);
    this.every(REFRESH_MS, () => this.#refresh());
  }

  commands() {
    if (!this.repair) return {};
    const { can, version, history } = this.repair;
    const step = (by) => this.#neighbour(by) && (() => this.move("show", { repair_id: this.#neighbour(by) }));
    return {
      j: step(1),
      k: step(-1),
      a: can.approve && this.settled(() => this.move("approve")),
      o: can.override && this.settled(() => openOverride(this)),
      x: can.change && this.settled(() => this.move("reject")),
      u: can.undo && this.settled(() => this.move("undo")),
      r: can.retry && (() => this.move("retry")),
      e: can.change && version && (() => openEditor(this)),
      v: history.length > 0 && (() => openVersions(this)),
      m: () => {
        this.raw = !this.raw;
        this.#draw();
      },
      " ": repeating((event) => scrollByPage(this.page.querySelectorAll(".answer-pane"), event.shiftKey ? -1 : 1)),
    };
  }

  show(view) {
    if (JSON.stringify(view) === JSON.stringify(this.view)) return;
    const identity = (repair) => JSON.stringify([repair?.id, repair?.version?.id, repair?.status]);
    if (identity(view.repair) !== identity(this.repair)) this.settle();
    this.view = view;
    this.repair = view.repair;
    this.#draw();
  }

  /** Every request names the version that was on screen. */
  ask(type, body = {}, options = {}) {
    const seen = { shelf: this.view.shelf, repair_id: this.repair?.id ?? 0, version_id: this.repair?.version?.id ?? 0 };
    return this.channel.request(type, { ...seen, ...body }, options);
  }

  move(type, body) {
    return this.whileMoving(() => this.ask(type, body));
  }

  drawActions() {
    if (!this.repair) return;
    const { name, released, draft, history } = this.repair;
    const guarded = (text, key, kind) => this.keyButton(text, key, { kind, disabled: !this.ready });
    fill(
      this.actions,
      guarded("Approve", "A", "primary"),
      guarded("Override", "O"),
      guarded("Try again", "R"),
      guarded(draft === null ? "Edit" : "Go on editing", "E"),
      guarded("Reject", "X"),
      guarded("Undo", "U"),
      released && button("Download released text", null, () => download(released.text, name, `-${released.kind}.txt`)),
      receiptLink(this.repair.receipt_url),
      h("span.push", this.keyButton(`Versions (${history.length})`, "V", { kind: "quiet" })),
    );
  }

  #draw() {
    const { repair, view } = this;
    const top = h("header.top", this.#title(), h("nav.push", this.#shelves(), this.#picker()));
    if (!repair)
      return fill(this.page, top, h(".sd-empty", h("h2", EMPTY[view.shelf][0]), h("p", EMPTY[view.shelf][1])));
    const revert = (position) =>
      repair.can.change &&
      button(
        "Revert",
        null,
        this.settled(() => this.move("revert", { position })),
      );
    const columns = h(".columns", diffCard(repair, this.raw), editList(repair, revert), resultCard(repair, this.raw));
    fill(this.page, top, columns, this.actions);
    this.drawActions();
    revealChanges(columns);
  }

  #title() {
    const { repair } = this;
    if (!repair) return h("h1", "Repairs");
    const badges = [STATUSES[repair.status], DECISIONS[repair.decision], repair.is_fallback && ["Fallback", "warning"]];
    return [
      h(
        "h1",
        h(
          "a",
          { href: pageAddress("review", { trace: repair.name }), title: "Open the original in Review" },
          repair.name,
        ),
      ),
      badges.filter(Boolean).map(([text, tone]) => h(`span.sd-badge.sd-${tone}`, text)),
    ];
  }

  #shelves() {
    const { shelf, total } = this.view;
    return Object.entries(SHELVES).map(([key, title]) =>
      button(
        key === shelf ? `${title} (${number(total)})` : title,
        null,
        () => this.move("show", { shelf: key, repair_id: 0 }),
        {
          kind: "quiet",
          "aria-pressed": String(key === shelf),
        },
      ),
    );
  }

  #picker() {
    const option = ({ id, trace_name, status, question }) =>
      h(
        "option",
        { value: id, selected: id === this.repair?.id },
        [trace_name, STATUSES[status][0], question.slice(0, 90)].filter(Boolean).join(" · "),
      );
    const { lines } = this.view;
    const onchange = (event) => this.move("show", { repair_id: Number(event.target.value) });
    const choose = h("option", { value: "", hidden: true }, "Choose another repair");
    const steps = [this.keyButton("Previous", "K", { kind: "quiet" }), this.keyButton("Next", "J", { kind: "quiet" })];
    return lines.length > 0 && [h("select", { "aria-label": "Repair", onchange }, choose, lines.map(option)), steps];
  }

  /** The open repair may have left the list, so its place is found by its id. */
  #neighbour(by) {
    const { lines, shelf } = this.view;
    const others = lines.map((line) => line.id).filter((id) => id !== this.repair.id);
    const isLater = (id) => id > this.repair.id === (shelf === "waiting");
    return [...others.filter(isLater), ...others.filter((id) => !isLater(id))].at(Math.min(by, 0));
  }

  /** Only while something is awaited, so that text never changes under a reader. */
  #refresh() {
    const { repair } = this;
    const isAwaited = !repair || isBusy(repair) || (repair.status === "approved" && repair.can.undo);
    if (this.view && isAwaited && this.channel.idle && !this.sheet && !this.covered && !document.hidden)
      this.ask("show");
  }
}

export default mount(Repairs);
