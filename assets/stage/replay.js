// Play, Step, Reset and the slider, for epochs whose frames the browser can get without anything being drawn for it.
const SLOWEST = 7; // stops a second, as in explorer/app/session/playhead.py
const WHOLE_RUN = 15; // seconds, for a run with many stops
const QUICKEST_MS = 110; // between frames

export const stopsPerSecond = (stops) => Math.max(SLOWEST, stops.length / WHOLE_RUN);

export class Replay {
  epoch = 0;
  playing = false;
  #timer;
  #turn = 0;

  /**
   * The `source` gives `stops()`, the epochs that can be shown, in order,
   * and `show(epoch, playing)`, which may be async. If that answers false, playing ends.
   */
  constructor(source) {
    this.source = source;
  }

  /** Where an event of the transport bar leads, as `{epoch, playing}`. Undefined for any other event. */
  target(key, value) {
    const stops = this.source.stops();
    if (key === "play") {
      const playing = value === "true";
      return { epoch: playing && this.epoch >= stops.at(-1) ? stops[0] : this.epoch, playing };
    }
    if (key === "step" || key === "nudge") return { epoch: this.#after(Number(value || 1)), playing: false };
    if (key !== "epoch" && key !== "reset") return undefined;
    const away = (stop) => Math.abs(stop - Number(value));
    return { epoch: stops.reduce((best, stop) => (away(stop) < away(best) ? stop : best)), playing: false };
  }

  /** Act on an event, if it is one of the transport bar's. */
  handle(key, value) {
    const target = this.target(key, value);
    if (target) this.go(target.epoch, target.playing);
    return Boolean(target);
  }

  /** Show this epoch, and perhaps play on from it. A slow machine skips epochs rather than falling behind. */
  async go(epoch, playing = false) {
    this.stop();
    const turn = this.#turn;
    const stops = this.source.stops();
    const began = performance.now();
    this.epoch = epoch;
    this.playing = playing && epoch < stops.at(-1);
    const shown = await this.source.show(epoch, this.playing);
    if (turn !== this.#turn || !this.playing) return;
    if (shown === false) return this.stop();
    const stopMs = 1000 / stopsPerSecond(stops);
    const next = () => this.go(this.#after(Math.max(1, Math.round(Math.min(performance.now() - began, 2000) / stopMs))), true);
    this.#timer = setTimeout(next, Math.max(stopMs, QUICKEST_MS) - (performance.now() - began));
  }

  /** Stop playing, and show nothing new. */
  stop() {
    clearTimeout(this.#timer);
    this.#turn += 1;
    this.playing = false;
  }

  #after(count) {
    const stops = this.source.stops();
    const index = stops.findLastIndex((stop) => stop <= this.epoch) + count;
    return stops[Math.min(Math.max(index, 0), stops.length - 1)];
  }
}
