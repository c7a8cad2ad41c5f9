// The review page: which answer is open, which claim is selected, and the moves from one answer to the next.
import { fill, h } from "../shared/dom.js";
import { mount, pageAddress, Screen } from "../shared/screen.js";
import { counted } from "../shared/words.js";
import { AnswerPane } from "./answer.js";
import { actionBar, banners, emptyDesk, topBar } from "./bars.js";
import { claimCard } from "./claim.js";
import { commands } from "./commands.js";
import { DRAFT_SHEETS, openRightSource } from "./sheets.js";
import { drawSources, panelsFor } from "./source_panel.js";
import { spanTarget, Work } from "./work.js";

// Nobody reads an answer this fast, so a deciding key that comes sooner was meant for the one before.
const SETTLE_MS = 250;
const TICK_MS = 1000;

class Desk extends Screen {
  answer = null;
  moving = false;
  #settling = null;
  #lastActive = Date.now();
  #lastPulse = Date.now();

  constructor() {
    super("review");
    this.page = h(".page");
    this.root.prepend(this.page);
    for (const type of ["keydown", "pointerdown", "pointermove", "wheel"]) this.listen(type, () => (this.#lastActive = Date.now()));
    this.listen("resize", () => this.answer && this.pane.fit());
    this.every(TICK_MS, () => this.#pulse());
  }

  get ready() {
    return !this.moving && this.#settling === null;
  }

  get shownSource() {
    return this.browsing ?? panelsFor(this.selected?.claim, this.answer)[0]?.source;
  }

  keys() {
    return this.moving || !this.view ? {} : Object.fromEntries(Object.entries(commands(this)).filter(([, action]) => action));
  }

  offers(key) {
    return Boolean(commands(this)[key]);
  }

  run(key) {
    this.keys()[key]?.();
  }

  show(view) {
    const identity = (answer) => JSON.stringify(answer && [answer.seen, answer.can, answer.notices, answer.outcome]);
    const unchanged = this.answer && identity(view.answer) === identity(this.answer);
    this.view = view;
    if (unchanged) return this.#drawActions();
    this.work?.flush();
    this.answer = view.answer;
    if (this.answer || this.root.dataset.trace) this.closeSheet();
    this.root.dataset.trace = this.answer?.name ?? "";
    if (this.answer) this.#open();
    else fill(this.page, emptyDesk(this));
  }

  #open() {
    this.work = new Work(this.answer, this);
    this.pane = new AnswerPane(this);
    const { targets, values } = this.work;
    const riskiest = targets.toSorted((a, b) => (b.claim?.held ?? 0) - (a.claim?.held ?? 0) || (b.claim?.risk ?? 0) - (a.claim?.risk ?? 0));
    this.selected = targets.find((target) => target.id === values.selected) ?? riskiest[0];
    this.browsing = null;
    this.slots = { top: h("header.top"), claim: h(".claim-slot"), sources: h(".sources"), actions: h("footer.actions") };
    const { top, claim, sources, actions } = this.slots;
    fill(this.page, top, h(".banners", banners(this)), h(".columns", this.pane.root, claim, sources), actions);
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => {
      this.#settling = null;
      this.#drawActions();
    }, SETTLE_MS);
    this.#draw();
    this.pane.fit();
    drawSources(this, sources);
    if (this.answer.can.decide) DRAFT_SHEETS[values.sheet]?.(this);
  }

  #draw() {
    fill(this.slots.top, topBar(this));
    fill(this.slots.claim, claimCard(this));
    this.#drawActions();
    this.pane.draw();
  }

  #drawActions() {
    this.root.dataset.ready = this.ready;
    if (this.answer) fill(this.slots.actions, actionBar(this));
  }

  select(target) {
    this.selected = target;
    this.browsing = null;
    if (!target.pending) this.work.change({ selected: target.id }, { soon: true });
    this.#draw();
    if (target.claim) drawSources(this, this.slots.sources);
  }

  selectSpan(span) {
    getSelection().removeAllRanges();
    const known = this.work.targets.find((target) => target.start === span.start && target.end === span.end);
    this.select(known ?? { ...spanTarget(span), pending: true });
  }

  stepClaim(by) {
    const { targets } = this.work;
    if (targets.length) this.select(targets.at((targets.findIndex((target) => target.id === this.selected?.id) + by) % targets.length));
  }

  stepToHeld() {
    const held = this.work.targets.filter((target) => target.claim?.held);
    const after = (target) => (this.selected.claim ? target.position > this.selected.position : target.start >= this.selected.start);
    this.select(held.find(after) ?? held[0]);
  }

  stepSource(by) {
    const { sources } = this.answer;
    this.browsing = sources.at((sources.indexOf(this.shownSource) + by) % sources.length);
    drawSources(this, this.slots.sources);
  }

  label(label) {
    if (this.moving) return;
    const { selected, work, answer } = this;
    const takenBack = work.labelOf(selected)?.label === label;
    work.setLabel([selected], takenBack ? null : label);
    this.selected = { ...selected, pending: takenBack && !selected.claim };
    this.#draw();
    if (takenBack || !answer.blind) return;
    const advance = () => {
      const next = work.unlabelled.find((target) => target.start >= selected.start) ?? work.unlabelled[0];
      if (next) this.select(next);
    };
    if (label === "wrong_source" && answer.sources.length) openRightSource(this, advance);
    else advance();
  }

  markTheRestFine() {
    if (!this.ready) return;
    this.work.setLabel(this.work.unlabelled, "fine");
    this.#draw();
  }

  requireLabels() {
    const left = this.answer.blind ? this.work.unlabelled : [];
    if (left.length) {
      this.toast(`${counted(left.length, "claim")} still to label. Press F if the rest are fine.`);
      this.select(left[0]);
    }
    return left.length === 0;
  }

  leaveSheet() {
    this.closeSheet();
    this.work.change({ sheet: null });
    this.#drawActions();
  }

  decide(decision) {
    return this.work.sentWith(() => this.move("decide", { decision, work: this.work.values }));
  }

  openQueue() {
    this.work?.flush();
    this.leaveFor(pageAddress("queue", this.view.filters));
  }

  /** Every request names what was on screen, and the server acts on that or refuses. */
  async ask(type, body = {}) {
    if (this.answer) this.work.flush();
    const reply = await this.channel.request(type, { seen: this.answer?.seen, ...body });
    if (reply.notice) this.toast(reply.notice);
    return reply;
  }

  /** A request that may open another answer. Keys pressed meanwhile are dropped, not kept for that one. */
  async move(type, body) {
    if (this.moving) return { error: "busy" };
    this.moving = true;
    fill(this.toastSlot);
    this.closeSheet();
    this.#drawActions();
    const reply = await this.ask(type, body);
    this.moving = false;
    this.#drawActions();
    if (reply.result === "confirm_reopen") this.run("p");
    return reply;
  }

  /** Large sources come when they are first shown. */
  async load(source) {
    source.loading ??= this.ask("source", { source_id: source.id });
    const reply = await source.loading;
    if (reply.error) source.loading = null;
    else source.text = reply.result;
    return !reply.error;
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
