// Requests from a component to its Python side, which is components/channel.py.
//
// Streamlit drops a trigger when another overtakes it or the connection is down. So one request is out at a time,
// and it is sent again until its reply comes; the Python side answers a repeat without acting twice.

const RESEND_MS = 2500;

export class Channel {
  #waiting = [];
  #current = null;
  #timer = null;
  #serial = null;
  #prefix = Math.random().toString(36).slice(2);
  #count = 0;
  #last = null;

  /** `onView` and `onError` get what Python sends; `onStall` is told when replies stop and when they resume. */
  constructor({ onView, onError, onStall }) {
    this.onView = onView;
    this.onError = onError;
    this.onStall = onStall;
  }

  get idle() {
    return !this.#current;
  }

  /** Resolves to the reply. With `latest`, it takes the place of an unsent request of the same type. */
  request(type, body = {}, { latest = false } = {}) {
    this.#last = new Promise((resolve) => {
      const request = { message: { id: `${this.#prefix}-${++this.#count}`, type, body }, resolve };
      if (latest && this.#waiting.at(-1)?.message.type === type) this.#waiting.pop().resolve({ superseded: true });
      this.#waiting.push(request);
      this.#next();
    });
    return this.#last;
  }

  /** Resolves once every request has its reply. */
  async drained() {
    while (!this.idle) await this.#last;
  }

  receive(component) {
    this.trigger = component.setTriggerValue;
    const reply = JSON.parse(component.data);
    if (reply.serial === this.#serial) return;
    this.#serial = reply.serial;
    const answered = this.#current?.message.id === reply.id ? this.#current : null;
    if (answered) {
      this.#current = null;
      clearTimeout(this.#timer);
      this.onStall(false);
    }
    if (reply.view) this.onView(reply.view, Boolean(answered));
    if (reply.error) this.onError(reply.error);
    answered?.resolve(reply);
    this.#next();
  }

  close() {
    clearTimeout(this.#timer);
    this.#waiting = [];
    this.#current = null;
  }

  #next() {
    if (this.#current || !this.#waiting.length) return;
    this.#current = this.#waiting.shift();
    this.#send(0);
  }

  #send(attempt) {
    if (attempt > 1) this.onStall(true);
    this.trigger("request", JSON.stringify({ ...this.#current.message, attempt }));
    this.#timer = setTimeout(() => this.#send(attempt + 1), RESEND_MS);
  }
}
