// The answers that are ticked: some, or all that the filters find but some.

export class Selection {
  /** The ids that are ticked; with `everything`, those that are not. */
  #exceptions = new Set();

  constructor({ everything = false } = {}) {
    this.everything = everything;
  }

  has({ id }) {
    return this.everything !== this.#exceptions.has(id);
  }

  set(rows, on) {
    for (const { id } of rows) {
      if (on === this.everything) this.#exceptions.delete(id);
      else this.#exceptions.add(id);
    }
  }

  size(total) {
    return this.everything ? total - this.#exceptions.size : this.#exceptions.size;
  }

  /** As the server takes it. */
  get request() {
    const ids = [...this.#exceptions];
    return this.everything ? { ids: null, unticked: ids } : { ids };
  }
}
