// A reviewer's unsent work on one answer: labels, note, reason, and their place in it.
//
// Every change goes to the server. Until the server confirms it, a copy in the tab's storage outlives a reload.

const STORAGE_KEY = "sourcedesk.unsaved";
const TYPING_PAUSE_MS = 250;

export class Work {
  #timer = null;
  #changes = 0;

  constructor(answer, screen) {
    this.answer = answer;
    this.screen = screen;
    const unsaved = JSON.parse(sessionStorage.getItem(STORAGE_KEY));
    const restore = unsaved?.owner === this.#owner;
    this.values = restore ? unsaved.values : answer.work;
    if (restore) this.change({});
  }

  get #owner() {
    return JSON.stringify([this.screen.view.me, this.answer.seen]);
  }

  get labels() {
    return this.values.labels;
  }

  /** What the arrow keys step through, in reading order: the claims, and the spans that the reviewer flagged. */
  get targets() {
    const claims = this.answer.claims.map((claim, position) => ({ id: `claim-${position}`, position, claim, start: claim.start, end: claim.end }));
    const flags = this.labels.filter((label) => label.claim === null).map(spanTarget);
    return [...claims, ...flags].sort((a, b) => a.start - b.start);
  }

  get unlabelled() {
    return this.targets.filter((target) => !this.labelOf(target));
  }

  labelOf(target) {
    return this.labels.find((label) =>
      target.claim ? label.claim === target.position : label.claim === null && label.start === target.start && label.end === target.end,
    );
  }

  /** A `label` of null takes the target's label away. */
  setLabel(targets, label, sourceIds = null) {
    const replaced = new Set(targets.map((target) => this.labelOf(target)));
    const added = targets.map(({ position, start, end }) => ({ claim: position ?? null, start, end, label, source_ids: sourceIds }));
    this.change({ labels: [...this.labels.filter((kept) => !replaced.has(kept)), ...(label ? added : [])] });
  }

  change(values, { soon = false } = {}) {
    this.values = { ...this.values, ...values };
    if (!this.answer.can.label) return;
    this.#changes += 1;
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ owner: this.#owner, values: this.values }));
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.flush(), soon ? TYPING_PAUSE_MS : 0);
  }

  /** For a request that carries the work itself, and so needs no save ahead of it. */
  async sentWith(request) {
    clearTimeout(this.#timer);
    this.#timer = null;
    const reply = await request();
    if (!reply.error) sessionStorage.removeItem(STORAGE_KEY);
    return reply;
  }

  async flush() {
    if (this.#timer === null) return;
    clearTimeout(this.#timer);
    this.#timer = null;
    const sent = this.#changes;
    const reply = await this.screen.channel.request("save", { seen: this.answer.seen, work: this.values }, { latest: true });
    if (!reply.superseded && !reply.error && sent === this.#changes) sessionStorage.removeItem(STORAGE_KEY);
  }
}

export const spanTarget = ({ start, end }) => ({ id: `span-${start}-${end}`, start, end });
