// The browser's end of apps/kit/exchange.py: input goes to Python in order, and figures come back.
import { morph, rootOf, showNotice } from "./dom.js";
import { watchOutdated } from "./outdated.js";

const TYPING_PAUSE = 250;

export const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("");

// `scope` is the document, or a shadow root. `onUnconnected` may answer input while Python cannot.
export class Client {
  queue = []; // input that Python has not been sent, in order
  latest = {}; // the last input to each control
  uploading = []; // the controls whose files are on their way
  previewed = 0; // how much of the queue was answered without Python
  python = null; // the connection, once it is made: `request(message)` and `upload(id, file)`
  status = { serial: 0, progress: {} };

  #sent = 0;
  #posted = []; // the input in the message that is in flight
  #answered = []; // and in the one before
  #uploads = Promise.resolve();
  #visit = 0;
  #typing = null;
  #onConnected = null;
  #onCaughtUp = null;

  constructor(scope, { onStatus, onUnconnected }) {
    Object.assign(this, { scope, onStatus, onUnconnected, markOutdated: watchOutdated(scope) });
  }

  send = (name, value, { replaces = false, waits = false } = {}) => {
    if (replaces && this.queue.at(-1)?.[0] === name) this.queue.pop();
    this.queue.push([name, value]);
    this.latest[name] = value;
    clearTimeout(this.#typing);
    this.#typing = waits ? setTimeout(() => ((this.#typing = null), this.flush()), TYPING_PAUSE) : null;
    this.flush();
  };

  // The bytes of files go beside the messages, to where Python can open them. Their event follows.
  sendBytes = (name, files, { limit, total }) => {
    const visit = this.#visit;
    const listed = files.map(({ name, size }) => ({ name, size, id: newId() }));
    const fits = files.every(({ size }) => size <= limit) && files.reduce((sum, { size }) => sum + size, 0) <= total;
    this.uploading.push([name]);
    this.flush();
    this.#uploads = this.#uploads.then(async () => {
      const { upload } = this.python ?? (await new Promise((done) => (this.#onConnected = done)));
      for (const [n, file] of files.entries()) if (fits && visit === this.#visit) await upload(listed[n].id, file);
    }).catch(() => {}).then(() => {
      this.uploading.shift(); // if the bytes did not arrive, Python says so
      if (visit === this.#visit) this.send(name, JSON.stringify(listed));
      else this.flush();
    });
  };

  // Call this when another chapter takes the page: files on their way are then dropped.
  dropUploads() {
    this.#visit += 1;
  }

  get isAnswered() {
    return !this.queue.length && this.status.serial === this.#sent;
  }

  // Waits until Python has answered all input, or is gone.
  catchUp() {
    return this.python && new Promise((done) => ((this.#onCaughtUp = done), this.flush()));
  }

  // One message is in flight at a time; what comes meanwhile waits in the queue.
  flush() {
    if (!this.python) return this.onUnconnected();
    const { status } = this;
    if (this.queue.length && !this.#typing && status.serial === this.#sent) {
      this.python.request({ serial: ++this.#sent, events: this.queue });
      [this.#posted, this.queue, this.previewed] = [this.queue.slice(this.previewed), [], 0];
    }
    this.markOutdated(status, this.#answered, [...this.#posted, ...(this.#typing ? this.queue.slice(0, -1) : this.queue), ...this.uploading]);
    const caughtUp = this.isAnswered && !this.uploading.length;
    if (caughtUp) this.#onCaughtUp?.();
    if (status.serial) rootOf(this.scope).dataset.lab = caughtUp && !status.sandbox_job && !Object.keys(status.progress).length ? "live" : "busy";
  }

  connect(python) {
    this.python = python;
    this.#onConnected?.(python);
  }

  disconnect() {
    [this.python, this.#sent, this.status, this.#posted, this.#answered] = [null, 0, { serial: 0, progress: {} }, [], []];
    this.#onCaughtUp?.();
  }

  paint(name, markup, waiting) {
    const slot = this.scope.querySelector(`[data-figure="${name}"]`); // a notebook has none for the QR code
    if (slot) morph(slot, markup, (control) => waiting.some(([target]) => target === control.name));
  }

  receive({ figures, ...status }) {
    if (status.serial > this.status.serial) [this.#answered, this.#posted] = [this.#posted, []];
    // A slow figure may repaint while input is still on its way to Python.
    for (const [name, markup] of Object.entries(figures)) this.paint(name, markup, [...this.#posted, ...this.queue]);
    this.status = status;
    this.onStatus(status);
    for (const slot of this.scope.querySelectorAll("[data-figure]")) {
      const done = status.progress[slot.dataset.figure];
      slot.ariaBusy = done === undefined ? null : "true";
      slot.style.setProperty("--done", done ?? 0);
    }
    const notices = status.notices.join(" ");
    if (this.scope.getElementById("notices").textContent !== notices) showNotice(this.scope, notices);
    this.flush();
  }
}
