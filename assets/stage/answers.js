// A student's answer to one step, with the picture and the link that go with it.
import { imageOf } from "./picture.js";

const words = (element) => element?.innerText.replace(/\s+/g, " ").trim() ?? "";

export class Answers {
  #taking = Promise.resolve();

  /** `link()` is the address of what `root` shows. `changed()` hears that a picture has been kept. */
  constructor(root, records, album, link, changed) {
    this.root = root;
    this.records = records;
    this.album = album;
    this.link = link;
    this.changed = changed;
  }

  given(step) {
    return this.records.get(["answer", ...step.path]);
  }

  /** An empty answer is none. A prediction that is changed after its result was seen remembers what it was before. */
  give(step, answer) {
    const { records } = this;
    if (!answer.trim()) return records.remove(["answer", ...step.path]);
    const before = this.given(step);
    const late = !step.open && records.get(["ran", ...step.path]) !== undefined;
    const first = late && before ? (before.late ? before.first : before.answer) : "";
    const { title, text, question, lesson } = step;
    records.set(["answer", ...step.path], { title, text, question, answer, first, late, at: Date.now() });
    records.remove(["result", ...step.path]);
    if (!records.get(["lesson", lesson.name])) records.set(["lesson", lesson.name], lesson);
  }

  /** Keep the page as it is at this moment, as the step's "view" or its "result". */
  keepPage(step, kind) {
    const { root, records, album } = this;
    const path = [kind, ...step.path];
    const caption = `Epoch ${words(root.querySelector(".epoch b")) || 0}. ${words(root.querySelector(".headline"))}`;
    const verdict = words(root.querySelector(".lesson .verdict > b"));
    const story = [...root.querySelectorAll(".lesson .result > p")].map(words).join("\n");
    const view = { link: this.link(), caption, verdict, story, at: Date.now() };
    const drawing = imageOf(root.querySelector(".rows")).catch(() => undefined); // the words count even without it
    if (!records.get(path)) records.set(path, view); // the tab may close before the picture is ready
    const keep = async () => {
      const image = await drawing;
      if (!this.given(step)) return;
      if (image) await album.set(records.keyOf(path), view.at, image);
      records.set(path, view);
      this.changed();
    };
    this.#taking = this.#taking.then(keep).catch(reportError);
  }

  async picture(step) {
    const path = ["view", ...step.path];
    return this.album.get(this.records.keyOf(path), this.records.get(path)?.at);
  }

  /** Resolves once every picture that was asked for is kept. */
  settled() {
    return this.#taking;
  }
}
