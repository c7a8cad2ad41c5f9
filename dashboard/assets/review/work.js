// A reviewer's work on one answer: labels, note, reason, and their place in it.
//
// The server is sent only what has changed, so a second tab overwrites nothing that it did not touch. Until the server
// confirms a change, a copy in the tab's storage outlives a reload.
import { isWrong } from "../shared/words.js";

const STORAGE_KEY = "sourcedesk.unsaved";
const TYPING_PAUSE_MS = 250;
const PLACE_FIELDS = ["selected", "sheet"];

const nothingChanged = () => ({ fields: {}, given: {}, removed: {} });
const idOf = (label) => (label.claim === null ? spanTarget(label).id : `claim-${label.claim}`);

/** @returns {Target} */
export const spanTarget = ({ start, end }) => ({ id: `span-${start}-${end}`, start, end });

export const forgetUnsaved = () => sessionStorage.removeItem(STORAGE_KEY);

export class Work {
  /** The labelling done since the answer was opened, each with the labels that it replaced. */
  steps = [];
  #unsaved = nothingChanged();
  #timer = null;
  #changes = 0;
  #sent = 0;

  /**
   * @param {Answer} answer
   * @param {Desk} desk
   */
  constructor(answer, desk) {
    this.answer = answer;
    this.channel = desk.channel;
    this.owner = JSON.stringify([desk.view.me, answer.seen]);
    this.values = answer.work;
    const stored = JSON.parse(sessionStorage.getItem(STORAGE_KEY));
    if (stored?.owner === this.owner) {
      this.#unsaved = stored.unsaved;
      this.#apply(stored.unsaved);
      this.#saveAfter(0);
    }
  }

  /**
   * What J and K step through, in reading order: the claims, and the spans that somebody flagged.
   * @returns {Target[]}
   */
  get targets() {
    const claims = this.answer.claims.map((claim, position) => ({
      id: `claim-${position}`,
      position,
      claim,
      start: claim.start,
      end: claim.end,
    }));
    const given = [
      ...this.values.labels,
      ...this.answer.opinions.filter(({ reviewer }) => reviewer).map(({ label }) => label),
    ];
    const flags = new Map(
      given.filter((label) => label.claim === null).map((label) => [idOf(label), spanTarget(label)]),
    );
    return [...claims, ...flags.values()].sort((a, b) => a.start - b.start);
  }

  get wrong() {
    return this.targets.filter((target) => isWrong(this.labelOf(target)?.label));
  }

  ownLabel(target) {
    return this.values.labels.find((label) => idOf(label) === target.id);
  }

  /** The reviewer's own, or else a colleague's. */
  labelOf(target) {
    return this.ownLabel(target) ?? this.opinionsOn(target).findLast((opinion) => opinion.counts)?.label;
  }

  /** An imported label names no claim, so it goes with every claim that it overlaps. */
  opinionsOn(target) {
    return this.answer.opinions.filter(({ label, reviewer }) =>
      reviewer ? idOf(label) === target.id : label.start < target.end && label.end > target.start,
    );
  }

  /** A `label` of null takes the reviewer's own away. `name` is what an undo calls the step. */
  setLabel(name, targets, label, { sourceIds = null, inferred = false } = {}) {
    const given = ({ position, start, end }) => ({
      claim: position ?? null,
      start,
      end,
      label,
      source_ids: sourceIds,
      inferred,
    });
    this.steps.push({ name, targets, before: targets.map((target) => this.ownLabel(target)).filter(Boolean) });
    this.#replace(targets, label ? targets.map(given) : []);
  }

  /** Returns the step that was undone. */
  undoStep() {
    const step = this.steps.pop();
    this.#replace(step.targets, step.before);
    return step;
  }

  change(fields, { soon = false } = {}) {
    Object.assign(this.#unsaved.fields, fields);
    this.values = { ...this.values, ...fields };
    this.#saveAfter(soon ? TYPING_PAUSE_MS : 0);
  }

  /** With `leaving`, the reviewer's place in the answer is not worth a request of its own. */
  async flush({ leaving = false } = {}) {
    clearTimeout(this.#timer);
    const { fields, given, removed } = this.#unsaved;
    const isOnlyPlace = Object.keys({ ...fields, ...given, ...removed }).every((name) => PLACE_FIELDS.includes(name));
    if (this.#sent === this.#changes) return;
    const sent = this.#changes;
    this.#sent = sent;
    if (leaving && isOnlyPlace) return forgetUnsaved();
    const work = { ...fields, labels: Object.values(given), removed: Object.values(removed) };
    const reply = await this.channel.request("save", { seen: this.answer.seen, work }, { latest: true });
    if (reply.superseded || sent !== this.#changes) return;
    // After an error, the next flush tries again.
    if (reply.error) this.#changes += 1;
    else this.discard();
  }

  /** Stops saving. What is in the tab's storage stays for whatever opens this answer next. */
  close() {
    clearTimeout(this.#timer);
  }

  discard() {
    this.#unsaved = nothingChanged();
    if (JSON.parse(sessionStorage.getItem(STORAGE_KEY))?.owner === this.owner) forgetUnsaved();
  }

  #replace(targets, labels) {
    const { given, removed } = this.#unsaved;
    for (const target of targets) {
      if (this.ownLabel(target)) removed[target.id] = this.ownLabel(target);
      delete given[target.id];
    }
    for (const label of labels) given[idOf(label)] = label;
    this.#apply(this.#unsaved);
    this.#saveAfter(0);
  }

  #apply({ fields, given, removed }) {
    const kept = this.values.labels.filter((label) => !(idOf(label) in given || idOf(label) in removed));
    this.values = { ...this.values, ...fields, labels: [...kept, ...Object.values(given)] };
  }

  #saveAfter(milliseconds) {
    if (!this.answer.can.decide) return;
    this.#changes += 1;
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ owner: this.owner, unsaved: this.#unsaved }));
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.flush(), milliseconds);
  }
}
