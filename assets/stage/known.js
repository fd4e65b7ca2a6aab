// The frames of one scene that the server has drawn so far, by epoch, so that they can be shown again without it.
import { stopsPerSecond } from "./replay.js";

const BUDGET = 48 * 2 ** 20; // characters of markup and chunks
const WIDEST_GAP = 0.4; // seconds of play that may lack a frame

export class KnownFrames {
  scene;
  stops = [0];
  #frames = new Map(); // by epoch, the oldest first
  #users = new Map(); // how many frames use each chunk, and its size
  size = 0;

  constructor(chunks, budget = BUDGET) {
    this.chunks = chunks;
    this.budget = budget;
  }

  /** A frame of another scene takes the place of them all. One that cannot be replayed ends the scene. */
  add(frame) {
    const { scene, epoch, stops, playing } = frame.replay ?? {};
    if (scene !== this.scene) this.clear();
    if (!scene) return;
    Object.assign(this, { scene, stops });
    if (playing && this.at(epoch)?.replay.playing === false) return; // the one drawn when paused has every card
    this.#drop(epoch);
    this.#frames.set(epoch, frame);
    this.#count(frame, 1);
    while (this.size > this.budget) this.#drop(this.#frames.keys().next().value);
    this.chunks.hold(this, [...this.#users.keys()]);
  }

  clear() {
    this.scene = undefined;
    this.#frames.clear();
    this.#users.clear();
    this.size = 0;
    this.chunks.hold(this, []);
  }

  at(epoch) {
    return this.#frames.get(epoch);
  }

  /** The frame of this stop, or of one a little before: playing skips some. */
  near(epoch) {
    const index = this.stops.indexOf(epoch);
    return this.stops.slice(Math.max(index - this.#gap, 0), index + 1).map((stop) => this.at(stop)).findLast(Boolean);
  }

  /** Whether there is a frame here and another soon after. */
  playsFrom(epoch) {
    const index = this.stops.indexOf(epoch);
    return Boolean(this.near(epoch)) && this.stops.slice(index + 1, index + 1 + this.#gap).some((stop) => this.at(stop));
  }

  get #gap() {
    return Math.ceil(WIDEST_GAP * stopsPerSecond(this.stops));
  }

  #drop(epoch) {
    if (this.at(epoch)) this.#count(this.at(epoch), -1);
    this.#frames.delete(epoch);
  }

  #count(frame, change) {
    this.size += change * frame.html.length;
    for (const name of new Set(frame.uses)) {
      const { users, size } = this.#users.get(name) ?? { users: 0, size: this.chunks.texts.get(name).length };
      if (!users || !(users + change)) this.size += change * size;
      if (users + change) this.#users.set(name, { users: users + change, size });
      else this.#users.delete(name);
    }
  }
}
