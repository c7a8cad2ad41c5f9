// The review page: which answer is open, which claim is selected, and the moves from one answer to the next.
import { fill, h } from "../shared/dom.js";
import { revealChanges } from "../shared/repair.js";
import { mount, pageAddress, Screen } from "../shared/screen.js";
import { AnswerPane } from "./answer.js";
import { actionBar, banners, emptyDesk, topBar } from "./bars.js";
import { toCheck, unchecked } from "./checking.js";
import { ClaimList } from "./claims.js";
import { commands } from "./commands.js";
import { RepairStep } from "./repair.js";
import { DRAFT_SHEETS, openReleaseAgain, openReopen } from "./sheets.js";
import { SourcePanels } from "./source_panel.js";
import { forgetUnsaved, spanTarget, Work } from "./work.js";

const TICK_MS = 1000;
const DECIDING = ["decide", "release_repaired", "repair_as_labelled"];

export class Desk extends Screen {
  /** @type {Answer | null} */
  answer = null;
  /** @type {Target | undefined} */
  selected;
  /** Whether the answer is shown as it was written, and not drawn. */
  raw = false;
  page = h(".page");
  slots = { top: h("header.top"), columns: h(".columns"), actions: h("footer.actions") };
  #lastActive = Date.now();
  #lastPulse = Date.now();

  constructor() {
    super("review");
    this.root.prepend(this.page);
    for (const type of ["keydown", "pointerdown", "pointermove", "wheel"]) {
      this.listen(type, () => {
        this.#lastActive = Date.now();
      });
    }
    this.listen("resize", () => this.answer && this.pane.fit());
    this.every(TICK_MS, () => this.#pulse());
  }

  commands() {
    return this.view ? commands(this) : {};
  }

  show(view) {
    const identity = (answer) => JSON.stringify(answer && [answer.seen, answer.can, answer.notices, answer.outcome]);
    const unchanged = this.answer && !view.start_over && identity(view.answer) === identity(this.answer);
    this.view = view;
    if (unchanged) return this.drawActions();
    this.work?.close();
    if (view.start_over) forgetUnsaved();
    this.answer = view.answer;
    if (this.answer || this.root.dataset.trace) this.closeSheet();
    this.root.dataset.trace = this.answer?.name ?? "";
    this.repair = new RepairStep(this);
    if (this.answer) this.#open();
    else fill(this.page, emptyDesk(this));
  }

  #open() {
    this.work = new Work(this.answer, this);
    this.pane = new AnswerPane(this);
    this.claims = new ClaimList(this);
    this.sources = new SourcePanels(this);
    const { targets, values } = this.work;
    const riskiest = targets.toSorted((a, b) => (b.claim?.risk ?? 0) - (a.claim?.risk ?? 0));
    this.selected =
      targets.find((target) => target.id === values.selected) ?? unchecked(this)[0] ?? toCheck(this)[0] ?? riskiest[0];
    const { top, columns, actions } = this.slots;
    fill(this.page, top, h(".banners", banners(this)), columns, actions);
    this.settle();
    this.drawColumns();
    if (this.answer.can.decide) DRAFT_SHEETS[values.sheet]?.(this);
  }

  drawColumns() {
    const { columns } = this.slots;
    fill(columns, this.repair.shown ? this.repair.columns() : [this.pane.root, this.claims.root, this.sources.root]);
    this.draw();
    if (this.repair.shown) return revealChanges(columns);
    this.pane.fit();
    this.sources.draw();
  }

  draw() {
    fill(this.slots.top, topBar(this));
    this.drawActions();
    this.claims.draw();
    this.pane.draw();
  }

  drawActions() {
    if (this.answer) fill(this.slots.actions, actionBar(this));
  }

  toggleRaw() {
    this.raw = !this.raw;
    this.drawColumns();
  }

  /** @param {Target} target */
  select(target) {
    this.selected = target;
    this.work.change({ selected: target.id }, { soon: true });
    this.draw();
    this.sources.draw();
  }

  selectSpan(span) {
    getSelection().removeAllRanges();
    this.select(
      this.work.targets.find((target) => target.start === span.start && target.end === span.end) ?? spanTarget(span),
    );
  }

  /** @param {Target[]} targets */
  stepThrough(targets, by) {
    const at = targets.findIndex((target) => target.id === this.selected?.id);
    if (targets.length) this.select(targets.at((at < 0 ? Math.min(by, 0) : at + by) % targets.length));
  }

  leaveSheet() {
    this.closeSheet();
    this.work.change({ sheet: null });
    this.drawActions();
  }

  decide(decision, reason = null) {
    return this.move("decide", { decision, work: { ...this.work.values, reason } });
  }

  async undo(mayRelease = false) {
    const { last } = this.view;
    const { result } = await this.move("undo", { event_id: last.event_id, may_release: mayRelease });
    if (result?.would_release !== undefined) openReleaseAgain(this, last.summary, result.would_release);
    if (result?.is_announced && this.answer?.can.reopen) openReopen(this);
  }

  /** The address holds the queue's tab, search and page as they were when the reviewer came from it. */
  openQueue() {
    const query = new URLSearchParams(location.search);
    query.delete("trace");
    this.open("queue", query);
  }

  open(page, query) {
    if (this.answer) this.work.flush();
    this.leaveFor(pageAddress(page, query));
  }

  /** Every request names what was on screen, and the server acts on that or refuses. */
  async ask(type, body = {}) {
    if (this.answer) this.work.flush({ leaving: DECIDING.includes(type) });
    const reply = await this.channel.request(type, { seen: this.answer?.seen, ...body });
    if (reply.notice) this.toast(reply.notice);
    return reply;
  }

  /** A request that may open another answer. */
  move(type, body) {
    return this.whileMoving(() => this.ask(type, body));
  }

  /** Keeps the reservation while the reviewer is active, and watches for news while there is nothing to decide. */
  #pulse() {
    if (!this.view || !this.channel.idle || this.covered || document.hidden || this.view.missing) return;
    const watching = !this.answer || this.answer.state === "queued" || this.answer.locked;
    const due = Date.now() - this.#lastPulse >= (watching ? 2 * TICK_MS : this.view.pulse_seconds * 1000);
    if (!due || (!watching && this.#lastActive < this.#lastPulse)) return;
    this.#lastPulse = Date.now();
    this.ask("pulse", { watching });
  }
}

export default mount(Desk);
