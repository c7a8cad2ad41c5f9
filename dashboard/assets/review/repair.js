// The repair of the claims that were labelled wrong, shown in place of the claims until it is released or left.
import { diffCard, editList, isBusy, resultCard } from "../shared/repair.js";

const SHORTEST_WAIT_MS = 150;
const LONGEST_WAIT_MS = 2000;

export class RepairStep {
  /** @type {Repair | null} */
  shown = null;

  /** @param {Desk} desk */
  constructor(desk) {
    this.desk = desk;
  }

  async start() {
    const { desk } = this;
    const reply = await desk.move("repair_as_labelled", { work: desk.work.values });
    if (reply.result && desk.repair === this) this.#follow(reply.result);
  }

  leave() {
    this.shown = null;
    this.desk.drawColumns();
  }

  release() {
    const { id, version } = this.shown;
    return this.desk.move("release_repaired", { repair_id: id, version_id: version.id, work: this.desk.work.values });
  }

  columns() {
    return [diffCard(this.shown, this.desk.raw), editList(this.shown), resultCard(this.shown, this.desk.raw)];
  }

  async #follow(repair) {
    const { desk } = this;
    this.#show(repair);
    const isFollowed = () => this.shown?.id === repair.id && desk.repair === this && desk.root.isConnected;
    for (
      let wait = SHORTEST_WAIT_MS;
      isFollowed() && isBusy(this.shown);
      wait = Math.min(wait * 1.15, LONGEST_WAIT_MS)
    ) {
      await new Promise((resolve) => setTimeout(resolve, wait));
      if (!isFollowed() || desk.moving) continue;
      const reply = await desk.ask("repair_progress", { repair_id: repair.id });
      if (reply.result && isFollowed()) this.#show(reply.result);
    }
  }

  #show(repair) {
    if (JSON.stringify(repair) === JSON.stringify(this.shown)) return;
    this.shown = repair;
    // An Enter that was on its way before this text appeared must not release it.
    this.desk.settle();
    this.desk.drawColumns();
  }
}
