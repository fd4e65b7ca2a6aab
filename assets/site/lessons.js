// The way through a site's lessons (explorer/app/export/site/of_lessons.py). Answers are kept by stage/course.js.
import { counted, viewAt } from "./address.js";

export class Lessons {
  #lesson;
  #index = 0;
  #ran = false;
  #turn = 0;

  /** `contents` has the `lessons`, each step with a recording of its `question` and its `result`, and one of the `tiles`. */
  constructor(contents, reader, packs) {
    this.contents = contents;
    this.reader = reader;
    this.packs = packs;
  }

  #actions = {
    "lesson.start": (value) => {
      const [, name, index] = value.match(/^(.*?)(?:\/(\d+))?$/);
      return this.#begin(name, Number(index ?? 0));
    },
    "lesson.go": (index) => this.#begin(this.#lesson.name, Number(index)),
    "lesson.next": () => this.#begin(this.#lesson.name, this.#index + 1),
    "lesson.again": () => this.#begin(this.#lesson.name, this.#index),
    "lesson.finish": () => this.#begin(),
    "lesson.leave": () => this.#begin(),
    "lesson.run": () => this.#run(() => this.reader.playTo(0, this.reader.recording.home)),
    "lesson.back": () => {
      const { reader } = this;
      reader.node = undefined;
      return reader.open(reader.current.address.member ? 0 : reader.number, reader.recording.home);
    },
  };

  /** A question's model is untrained, so the transport bar leads on to the result. */
  #beforeRunning = {
    play: this.#actions["lesson.run"],
    step: () => this.#run(() => this.reader.open(0, 0).then(() => this.reader.replay.handle("step", ""))),
    reset: () => this.reader.open(this.reader.number, 0),
    epoch: (epoch) => this.#run(() => this.reader.open(0, Number(epoch))),
  };

  actionFor(key) {
    const tables = this.#lesson && !this.#ran ? [this.#actions, this.#beforeRunning] : [this.#actions];
    return tables.find((table) => Object.hasOwn(table, key))?.[key];
  }

  get title() {
    return this.#lesson?.title ?? "Lessons";
  }

  /** The parts of the address that name the step, if one is open. */
  get address() {
    return this.#lesson && { lesson: this.#lesson.name, step: this.#index + 1, ran: this.#ran ? 1 : undefined };
  }

  /** False if the address names something that is not here. */
  async follow(parts) {
    const { reader } = this;
    if (!(await this.#load(parts.get("lesson"), (counted(parts.get("step")) ?? 1) - 1, parts.has("ran")))) return true;
    const { number, isExact } = viewAt(reader.recording.views, parts, 0);
    reader.node = counted(parts.get("node"));
    await reader.open(number, counted(parts.get("epoch")) ?? reader.recording.home);
    return this.#lesson ? isExact : !parts.has("lesson");
  }

  async #begin(name, index = 0) {
    if (await this.#load(name, index, false)) await this.reader.open(0, 0);
  }

  async #run(show) {
    const { node } = this.reader;
    if (!(await this.#load(this.#lesson.name, this.#index, true))) return;
    this.reader.node = node;
    await show();
  }

  /** Without such a lesson, the tiles. False if the reader has gone elsewhere meanwhile. */
  async #load(name, wanted, ran) {
    const turn = ++this.#turn;
    const lesson = this.contents.lessons.find((each) => each.name === name);
    const index = lesson ? Math.min(Math.max(wanted, 0), lesson.steps.length - 1) : 0;
    this.reader.replay.stop();
    this.reader.root.dataset.busy = "true";
    const recording = await this.packs.value(lesson ? lesson.steps[index][ran ? "result" : "question"] : this.contents.tiles);
    if (turn !== this.#turn) return false;
    this.#lesson = lesson;
    this.#index = index;
    this.#ran = ran;
    Object.assign(this.reader, { recording, number: 0, node: undefined });
    return true;
  }
}
