// Lessons in the browser, in the app and on a published site. Frames are the same for every student
// (explorer/app/ui/lesson_panel.py), and this adds what is their own: their place, their answers and their pins.
import { Album } from "./album.js";
import { Answers } from "./answers.js";
import { PinKeeper } from "./pins.js";
import { LONGEST_ANSWER, Records } from "./records.js";
import { element, openWork, showTrouble } from "./work.js";

const REST_MS = 250; // without a new frame or a key, after which the page counts as still

/**
 * Call `patched()` straight after each change of the markup, and `drawn()` once the figures are drawn.
 * `link()` is the address of the picture, `scope` keeps sites on one host apart, and `pins` are kept only in the app.
 */
export function watchCourse(root, send, { link = () => location.href, scope = "", pins = false } = {}) {
  return new Course(root, send, link, scope, pins);
}

class Course {
  #step; // the one in the panel
  #follows = false; // the picture follows the typing, as the answer was begun in this sitting
  #owed = false; // the answer's picture is yet to be taken of a still page
  #timer;

  constructor(root, send, link, scope, keepsPins) {
    const tell = (sentence) => showTrouble(root, sentence);
    this.root = root;
    this.send = send;
    this.records = new Records(() => localStorage, tell, scope);
    this.album = new Album(tell);
    this.answers = new Answers(root, this.records, this.album, link, () => this.#showPicture());
    this.pins = keepsPins ? new PinKeeper(this.records, send) : undefined;
    root.addEventListener("click", ({ target }) => this.#clicked(target), { capture: true });
    root.addEventListener("input", ({ target }) => target.matches(".work textarea") && this.#typed(target.value));
    root.addEventListener("focusout", ({ target }) => target.matches(".work textarea") && this.#payPicture());
    for (const kind of ["storage", "focus", "pageshow"]) window.addEventListener(kind, () => this.patched());
  }

  patched() {
    const { root, records } = this;
    const marker = root.querySelector("[data-pins]");
    if (marker) this.pins?.sync(marker.dataset.pins);
    const offer = root.querySelector(".lesson-offer");
    if (offer && records.isOpen && (records.get(["declined"]) || records.all(["reached"]).length)) offer.remove();
    this.#markTiles();
    const panel = root.querySelector(".lesson[data-step]");
    this.#enter(panel);
    if (panel) this.#fill(panel);
  }

  drawn() {
    clearTimeout(this.#timer);
    if (this.#step) this.#timer = setTimeout(() => this.#rest(), REST_MS);
  }

  #markTiles() {
    const { root, records } = this;
    const tiles = [...root.querySelectorAll(".lesson-tile")];
    tiles.forEach((tile, at) => {
      const lesson = JSON.parse(tile.dataset.lesson);
      const isDone = records.get(["done", lesson.name]) !== undefined;
      const index = isDone ? -1 : this.#furthest(lesson);
      if (records.get(["lesson", lesson.name])) this.#note(lesson);
      tile.classList.toggle("done", isDone);
      tile.dataset.value = index > 0 ? `${lesson.name}/${index}` : lesson.name;
      tile.dataset.place = index > 0 ? `Carry on at step ${index + 1} of ${lesson.steps.length}` : "";
      tile.querySelector("i").textContent = isDone ? "✓" : at + 1;
    });
    const left = tiles.filter((tile) => !tile.matches(".done"));
    const following = left.find((tile) => tile.dataset.place) ?? left[0];
    for (const tile of tiles) tile.classList.toggle("following", tile === following);
    const finished = root.querySelector(".headline .finished");
    if (finished) finished.textContent = left.length < tiles.length ? ` You have finished ${tiles.length - left.length}.` : "";
  }

  #furthest(lesson) {
    return lesson.steps.findLastIndex(({ id }) => this.records.get(["reached", lesson.name, id]) !== undefined);
  }

  /** The hand-in lists the steps as the lesson has them now. */
  #note(lesson) {
    const path = ["lesson", lesson.name];
    if (JSON.stringify(this.records.get(path)) !== JSON.stringify(lesson)) this.records.set(path, lesson);
  }

  #enter(panel) {
    const last = this.#step;
    const shows = panel && panel.dataset.step + panel.dataset.ran;
    if (shows === last?.shows) return;
    this.#owed = false;
    this.#step = undefined;
    if (!panel) return;
    const about = JSON.parse(panel.dataset.step);
    const { id, title } = about.lesson.steps[about.index];
    const step = { ...about, shows, title, path: [about.lesson.name, id], ran: panel.dataset.ran === "true" };
    const goesOn = step.ran && String(step.path) === String(last?.path);
    if (!goesOn) this.#follows = !this.answers.given(step);
    this.#step = step;
    this.#note(step.lesson);
    this.records.set(["reached", ...step.path], Date.now());
  }

  #fill(panel) {
    const step = this.#step;
    const { lesson } = step;
    const answer = this.answers.given(step)?.answer;
    panel.querySelectorAll("nav button").forEach((dot, at) => {
      dot.classList.toggle("answered", this.records.get(["answer", lesson.name, lesson.steps[at].id]) !== undefined);
    });
    for (const option of panel.querySelectorAll("[data-answer]")) {
      option.setAttribute("aria-pressed", answer === undefined ? option.matches(".linked") : option.dataset.answer === answer);
    }
    const verdicts = panel.querySelector("[data-verdicts]");
    if (verdicts && verdicts.shownFor !== `${verdicts.dataset.version}${answer}`) {
      const byAnswer = new Map(JSON.parse(verdicts.dataset.verdicts));
      verdicts.innerHTML = byAnswer.get(answer) ?? byAnswer.get(null);
      verdicts.shownFor = `${verdicts.dataset.version}${answer}`;
    }
    const work = panel.querySelector(".work");
    if (work) this.#fillWork(work, answer ?? "");
  }

  #fillWork(work, answer) {
    const step = this.#step;
    if (!work.firstChild) {
      if (step.open) {
        const retake = element("button", { className: "link retake", textContent: "Use the picture on screen now" });
        const caption = element("figcaption", {}, "This picture goes with your answer. ", retake);
        work.append(element("textarea", { ariaLabel: "Your answer", placeholder: "Your answer", rows: 6, maxLength: LONGEST_ANSWER, dir: "auto" }));
        work.append(element("figure", { hidden: true }, element("img", { alt: "" }), caption));
      }
      work.append(...this.#asides(answer));
    }
    const box = work.querySelector("textarea");
    if (box && box.value !== answer && (answer || box.value.trim())) box.value = answer; // as another tab has it
    if (box) this.#showPicture();
  }

  /** Where the student had got to, and what they answered before the lecturer changed this step. */
  #asides(answer) {
    const { lesson, index, title } = this.#step;
    const asides = [];
    const isEarlier = ([path, given]) => given.title === title && !lesson.steps.some(({ id }) => id === path[2]);
    const earlier = answer ? [] : this.records.all(["answer", lesson.name]).filter(isEarlier);
    for (const [, given] of earlier) {
      asides.push(element("p", { className: "aside" }, `This step has changed since you answered “${given.answer}”. That answer is kept, and is handed in with its own question.`));
    }
    const furthest = this.#furthest(lesson);
    if (index === 0 && furthest > 0 && this.records.get(["done", lesson.name]) === undefined) {
      const go = element("button", { className: "link", textContent: "Carry on there" });
      Object.assign(go.dataset, { send: "lesson.go", value: furthest });
      asides.push(element("p", { className: "aside" }, `You had reached step ${furthest + 1}. `, go));
    }
    return asides;
  }

  async #showPicture() {
    const step = this.#step;
    const figure = this.root.querySelector(".work figure");
    const at = step && this.answers.given(step) && this.records.get(["view", ...step.path])?.at;
    if (!figure || (figure.at === at && !figure.hidden)) return;
    const image = at && (await this.answers.picture(step));
    Object.assign(figure, { at, hidden: !image });
    if (image) figure.querySelector("img").src = image;
  }

  #clicked(target) {
    const step = this.#step;
    const option = target.closest("[data-answer]");
    const key = target.closest("[data-send]")?.dataset.send;
    if (option && step && option.dataset.answer !== this.answers.given(step)?.answer) {
      this.answers.give(step, option.dataset.answer);
      this.#takePicture();
      this.patched();
    }
    if (target.closest(".retake")) this.#takePicture();
    if (key || target.closest("[data-work]")) this.#keepResult();
    if (key === "lesson.finish" && step) this.records.set(["done", step.lesson.name], Date.now());
    if (key === "lesson.decline") this.records.set(["declined"], Date.now());
    if (target.closest("[data-work]")) openWork(this, step?.lesson.name);
  }

  #typed(text) {
    const step = this.#step;
    const isNew = !this.answers.given(step);
    this.answers.give(step, text);
    this.#follows ||= isNew;
    if (isNew) this.#takePicture();
    else this.#owed ||= this.#follows;
    this.drawn();
  }

  #takePicture() {
    if (!this.answers.given(this.#step)) return;
    this.answers.keepPage(this.#step, "view");
    this.#owed = this.#isMoving;
    this.drawn();
  }

  #payPicture() {
    if (this.#owed && this.#step) this.#takePicture();
    this.#owed = false;
  }

  get #isMoving() {
    return this.root.dataset.busy === "true" || Boolean(this.root.querySelector('.play[data-value="false"], .working, .lesson progress'));
  }

  #rest() {
    if (!this.#step) return;
    if (this.#isMoving) return this.drawn();
    this.#payPicture();
    this.#keepResult();
  }

  /** Once, when the result of a prediction is first on the screen. */
  #keepResult() {
    const { root, records, answers } = this;
    const step = this.#step;
    if (!step || step.open || !root.querySelector(".lesson .result")) return;
    if (!records.get(["ran", ...step.path])) records.set(["ran", ...step.path], Date.now());
    if (answers.given(step) && !records.get(["result", ...step.path])) answers.keepPage(step, "result");
  }

  async forget() {
    this.#owed = false;
    this.records.forget();
    this.send("forget", "");
    await this.answers.settled();
    this.records.forget(); // a picture that was under way
    await this.album.forget();
    this.root.querySelector(".work")?.replaceChildren();
    this.patched();
  }
}
