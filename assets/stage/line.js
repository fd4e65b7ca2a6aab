// The stage's socket (explorer/app/server/stage_socket.py). Reports are numbered, and kept until a message confirms them.
const UNASKED = ["tick", "arrays"]; // the visitor waits for neither
const LONGEST_VALUE = 500_000;
const MOST_WAITING = 50;
const REFUSED = 1008;

export class Line {
  sentAt = 0;
  #reports = []; // [number, key, value]
  #count = 0;
  #sent = 0; // the number of the last report on this socket
  #socket;
  #retry;

  constructor(url, secret, receive) {
    url.protocol = url.protocol.replace("http", "ws");
    const connect = (pause) => {
      const socket = (this.#socket = new WebSocket(url));
      socket.onopen = () => socket.send(secret);
      socket.onmessage = ({ data }) => {
        const message = JSON.parse(data);
        pause = 250;
        this.#count = Math.max(this.#count, message.handled);
        this.#reports = this.#reports.filter(([number]) => number > message.handled);
        this.#flush(); // the server works on what is waiting while this frame is drawn
        receive(message);
      };
      socket.onclose = ({ code }) => {
        this.#sent = 0;
        if (code === REFUSED) this.#reports = [];
        this.#retry = setTimeout(connect, pause, Math.min(2 * pause, 8000));
      };
    };
    connect(250);
  }

  /**
   * With `replaces`, an earlier report under this key is dropped, unless it is on its way.
   * A node is reported once its picture has been painted, which the server's answer would else hold up.
   */
  send(key, value, replaces = false) {
    if (replaces) this.#reports = this.#reports.filter(([number, other]) => other !== key || number <= this.#sent);
    if (this.#reports.length >= MOST_WAITING || value.length > LONGEST_VALUE) return;
    this.#reports.push([++this.#count, key, value]);
    if (key === "node") requestAnimationFrame(() => setTimeout(() => this.#flush()));
    else this.#flush();
  }

  awaits(key) {
    return this.#reports.some(([, other]) => other === key);
  }

  /** Whether all that the visitor did and the server has not confirmed is under these keys. */
  awaitsOnly(keys) {
    return this.#reports.every(([, key]) => keys.includes(key) || UNASKED.includes(key));
  }

  get isBusy() {
    return !this.awaitsOnly([]);
  }

  close() {
    clearTimeout(this.#retry);
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
  }

  // One click is under way at a time, so a slow server is never buried under a fast drag.
  #flush() {
    const waiting = this.#reports.filter(([number]) => number > this.#sent);
    const isUnderWay = this.#reports.some(([number, key]) => number <= this.#sent && !UNASKED.includes(key));
    if (!waiting.length || isUnderWay || this.#socket.readyState !== WebSocket.OPEN) return;
    this.#socket.send(JSON.stringify(waiting));
    this.#sent = waiting.at(-1)[0];
    this.sentAt = performance.now();
  }
}
