// Keeps a visit's pins in the browser (explorer/app/ui/keeping.py). The server checks each line that it is given.
const MOST_KEPT = 48; // as in explorer/app/session/pins.py
const LONGEST_PIN = 7000;
const REPEAT_MS = 5000;

export class PinKeeper {
  #applied;
  #told = { text: "", at: 0 };

  constructor(records, send) {
    this.records = records;
    this.send = send;
  }

  /** `lines` are the visit's pins, and `stored` those that the server last heard of from here. */
  sync(marker) {
    const { records } = this;
    const { lines, stored } = JSON.parse(marker);
    if (!lines.length && !records.isOpen) return; // somebody who keeps nothing need not hear that storage is blocked
    if (marker !== this.#applied) {
      const last = Math.max(Date.now(), ...records.all(["pin"]).map(([, at]) => at));
      const added = lines.filter((line) => !stored.includes(line) && records.get(["pin", line]) === undefined);
      added.forEach((line, turn) => records.set(["pin", line], last + turn + 1));
      for (const line of stored) if (!lines.includes(line)) records.remove(["pin", line]);
      this.#applied = marker;
    }
    if (!records.isSafe) return; // the server's are then the only true list
    const kept = this.#kept().join("\n");
    const isSettled = kept === stored.join("\n");
    const text = `${marker}${kept}`;
    if (isSettled) this.#told = { text: "", at: 0 };
    if (isSettled || (text === this.#told.text && Date.now() - this.#told.at < REPEAT_MS)) return;
    this.#told = { text, at: Date.now() };
    this.send("pins", kept, true);
  }

  #kept() {
    const inTurn = this.records.all(["pin"]).sort(([, first], [, second]) => first - second);
    const lines = inTurn.map(([path]) => path[1]).filter((line) => line && line.length <= LONGEST_PIN && !line.includes("\n"));
    return lines.slice(0, MOST_KEPT);
  }
}
