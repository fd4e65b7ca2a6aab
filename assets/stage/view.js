// Shows frames and listens to the visitor. It does not know where frames come from: a server, or published files.
import { Chunks } from "./chunks.js";
import { watchControls } from "./controls.js";
import { watchCourse } from "./course.js";
import { morph } from "./morph.js";
import { drawPlot, dropPlots } from "./plot.js";
import { watchPointer } from "./pointer.js";
import { watchSearch } from "./search.js";
import { loadPickers, recoloured, selected } from "./select.js";
import { watchMenus } from "./takeaway.js";

const PREFERS_DARK = "(prefers-color-scheme: dark)";

export class View {
  /** The node that the visitor picked here. Every frame is shown for it, until the source sets it to undefined. */
  node;
  #turn = 0;
  #drawing = Promise.resolve(false);
  #last;
  #decoded = { name: undefined, arrays: undefined };

  /**
   * `root` has the class "stage". The `source` gives:
   * - `chunks`, which holds all that a frame names before the frame is shown;
   * - `plotly()`, a promise that Plotly is loaded;
   * - `send(key, value, replaces)`, which hears what the visitor does. With `replaces`, only the newest value matters;
   * - perhaps `course`, the options of `watchCourse`.
   */
  constructor(root, source) {
    this.root = root;
    this.source = source;
    for (const watch of [watchControls, watchPointer, watchMenus, watchSearch]) watch(root, this.#send);
    this.course = watchCourse(root, this.#send, source.course);
    root.picked = () => this.#arraysOf(this.#last?.frame);
    root.classList.toggle("embedded", window.top !== window);
    matchMedia(PREFERS_DARK).addEventListener("change", () => setTimeout(() => this.redraw(), 200));
  }

  /**
   * Show `{html, figures, dark, presenting}`. The answer is false if a newer frame took its place first.
   * With a `plan`, and perhaps `arrays` ({$: a chunk's name}), another node is shown here at once (select.js).
   * `keepInputs` leaves the fields as the visitor has them. `playing` says what the Play button is to offer.
   */
  show(frame, options = {}) {
    const turn = ++this.#turn;
    this.#last = { frame, options };
    this.#drawing = this.#drawing.catch(() => false).then(() => turn === this.#turn && this.#draw(frame, options, turn));
    return this.#drawing;
  }

  redraw() {
    return this.#last && this.show(this.#last.frame, this.#last.options);
  }

  /** The frame on the stage has got its `arrays`. They are made ready now, so that a click need not wait. */
  async takeArrays(frame) {
    this.#last = { ...this.#last, frame };
    this.#arraysOf(frame);
    await loadPickers(frame.plan);
    if (this.node !== undefined) await this.redraw();
  }

  /** Resolves once all that was asked for is on the screen. */
  async drawn() {
    for (let waited; waited !== this.#drawing; ) await (waited = this.#drawing).catch(() => {});
  }

  #arraysOf(frame) {
    const name = frame?.arrays?.$;
    if (name !== this.#decoded.name) this.#decoded = { name, arrays: name && this.source.chunks.read(name, {}) };
    return this.#decoded.arrays;
  }

  #send = (key, value, replaces = false) => {
    const node = Number(value);
    const isPicked = key === "node" && value !== "" && Number.isInteger(node) && node >= 0 && node < this.#last?.frame.plan?.count;
    if (isPicked) this.node = node;
    this.source.send(key, String(value), replaces);
    if (isPicked) this.show(this.#last.frame, { ...this.#last.options, keepInputs: false }).catch(reportError);
  };

  /** The frame's markup for the node that was picked here, and the figures that differ for that node. */
  #forNode(frame) {
    const { html, plan, figures } = frame;
    if (!plan || !(this.node < plan.count)) return { html, figures: {} };
    const figure = (key) => this.source.chunks.read(figures[key].$, {});
    return selected({ html, plan, arrays: this.#arraysOf(frame), figure }, this.node);
  }

  async #draw(frame, { keepInputs = false, playing = undefined }, turn) {
    const { root, source, node } = this;
    const started = performance.now();
    const dark = isDark(root);
    const colours = dark ? frame.dark : {};
    const { html, figures } = await this.#forNode(frame);
    root.classList.toggle("dark", dark);
    root.classList.toggle("presenting", Boolean(frame.presenting));
    morph(root, Chunks.recolour(html, colours), { keepInputs });
    // For a page's own styles. Under a :has(), a rule for many elements makes every change restyle them all.
    root.dataset.tabs = root.querySelector('.toolbar [data-send$=".tab"]')?.dataset.send ?? "";
    this.course.patched();
    if (playing !== undefined) offerPause(root.querySelector(".play"), playing);
    await source.plotly();
    if (turn !== this.#turn) return false;
    dropPlots();
    for (const element of root.querySelectorAll(".plot")) {
      const key = element.dataset.figure;
      const name = frame.figures[key]?.$;
      const version = figures[key] ? `${name} ${frame.arrays?.$} ${node}` : name;
      const read = () => (figures[key] ? recoloured(figures[key], colours) : source.chunks.read(name, colours));
      await drawPlot(element, `${version} ${dark} ${frame.presenting}`, read, this.#send);
    }
    this.course.drawn();
    root.dataset.drawMs = Math.round(performance.now() - started);
    root.dispatchEvent(new CustomEvent("shown", { bubbles: true, detail: { send: this.#send, node } }));
    return turn === this.#turn;
  }
}

/** A page that allows both schemes takes the system's. */
function isDark(root) {
  const { colorScheme } = getComputedStyle(root);
  return colorScheme === "dark" || (colorScheme === "light dark" && matchMedia(PREFERS_DARK).matches);
}

function offerPause(button, playing) {
  if (!button) return;
  button.textContent = playing ? "Pause" : "Play";
  button.dataset.value = String(!playing);
}
