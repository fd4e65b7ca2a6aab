// The way through a site's lessons (explorer/app/export/site/of_lessons.py). Answers are kept by stage/course.js.
import { counted, viewAt } from "./address.js";

export class Lessons {
  #lesson;
  #index = 0;
  #ran = false;
  #turn = 0;

  /** `contents` has the `lessons`, each with a recording of each step, and a recording of the `tiles`. */
  constructor(contents, reader, packs) {
    this.contents = contents;
    this.reader = reader;
    this.packs = packs;
  }

  actions = {
    "lesson.start": (value) => {
      const [, name, index] = value.match(/^(.*?)(?:\/(\d+))?$/);
      return this.#begin(name, Number(index ?? 0));
    },
    "lesson.go": (index) => this.#begin(this.#lesson.name, Number(index)),
    "lesson.next": () => this.#begin(this.#lesson.name, this.#index + 1),
    "lesson.again": () => this.#begin(this.#lesson.name, this.#index),
    "lesson.finish": () => this.#begin(),
    "lesson.leave": () => this.#begin(),
    "lesson.run": () => {
      this.#setRan(true);
      return this.reader.playTo(this.reader.recording.result, this.reader.recording.home);
    },
    "lesson.back": () => {
      const { reader } = this;
      reader.node = undefined;
      return reader.open(reader.current.address.member ? reader.recording.result : reader.number, reader.recording.home);
    },
  };

  get title() {
    return this.#lesson?.title ?? "Lessons";
  }

  /** The parts of the address that name the step, if one is open. */
  get address() {
    return this.#lesson && { lesson: this.#lesson.name, step: this.#index + 1, ran: this.#ran ? 1 : undefined };
  }

  /** False if the address names something that is not here. */
  async follow(parts) {
    if (!(await this.#load(parts.get("lesson"), (counted(parts.get("step")) ?? 1) - 1))) return true;
    const { reader } = this;
    const { views, start, result, home } = reader.recording;
    if (!this.#lesson) return reader.open(0, 0).then(() => !parts.has("lesson"));
    this.#setRan(parts.has("ran"));
    const { number, isExact } = viewAt(views, parts, this.#ran ? result : start);
    reader.node = counted(parts.get("node"));
    await reader.open(number, counted(parts.get("epoch")) ?? (this.#ran ? home : 0));
    return isExact;
  }

  async #begin(name, index = 0) {
    if (await this.#load(name, index)) await this.reader.open(this.reader.recording.start, 0);
  }

  /** Without such a lesson, the tiles. False if the reader has gone elsewhere meanwhile. */
  async #load(name, wanted) {
    const turn = ++this.#turn;
    const lesson = this.contents.lessons.find((each) => each.name === name);
    const index = lesson ? Math.min(Math.max(wanted, 0), lesson.steps.length - 1) : 0;
    this.reader.replay.stop();
    this.reader.root.dataset.busy = "true";
    const recording = await this.packs.value(lesson ? lesson.steps[index] : this.contents.tiles);
    if (turn !== this.#turn) return false;
    this.#lesson = lesson;
    this.#index = index;
    Object.assign(this.reader, { recording, number: recording.start, node: undefined });
    this.#setRan(false);
    return true;
  }

  #setRan(ran) {
    this.#ran = ran;
    this.reader.panel = ran ? undefined : this.reader.recording.question;
  }
}
