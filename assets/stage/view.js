// Shows frames and listens to the visitor. It does not know where frames come from: a server, or published files.
import { Chunks } from "./chunks.js";
import { watchControls } from "./controls.js";
import { morph } from "./morph.js";
import { drawPlot, dropPlots } from "./plot.js";
import { watchPointer } from "./pointer.js";
import { watchSearch } from "./search.js";
import { watchMenus } from "./takeaway.js";

export class View {
  /** The node that the visitor picked here. Every frame is shown for it, until the source sets it to undefined. */
  node;
  #turn = 0;
  #drawing = Promise.resolve(false);
  #last;

  /**
   * `root` has the class "stage". The `source` gives:
   * - `chunks`, which holds all that a frame names before the frame is shown;
   * - `plotly()`, a promise that Plotly is loaded;
   * - `send(key, value, replaces)`, which hears what the visitor does. With `replaces`, only the newest value matters.
   */
  constructor(root, source) {
    this.root = root;
    this.source = source;
    for (const watch of [watchControls, watchPointer, watchMenus, watchSearch]) watch(root, this.#send);
    root.classList.toggle("embedded", window.top !== window);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => setTimeout(() => this.redraw(), 200));
  }

  /**
   * Show `{html, figures, dark, presenting}`. The answer is false if a newer frame took its place first.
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

  #send = (key, value, replaces = false) => this.source.send(key, String(value), replaces);

  async #draw(frame, { keepInputs = false, playing = undefined }, turn) {
    const { root, source } = this;
    const started = performance.now();
    const dark = getComputedStyle(root).colorScheme === "dark";
    const colours = dark ? frame.dark : {};
    root.classList.toggle("dark", dark);
    root.classList.toggle("presenting", Boolean(frame.presenting));
    morph(root, Chunks.recolour(frame.html, colours), { keepInputs });
    if (playing !== undefined) offerPause(root.querySelector(".play"), playing);
    await source.plotly();
    if (turn !== this.#turn) return false;
    dropPlots();
    for (const element of root.querySelectorAll(".plot")) {
      const name = frame.figures[element.dataset.figure].$;
      await drawPlot(element, `${name} ${dark} ${frame.presenting}`, () => source.chunks.read(name, colours), this.#send);
    }
    root.dataset.drawMs = Math.round(performance.now() - started);
    root.dispatchEvent(new CustomEvent("shown", { bubbles: true, detail: { send: this.#send } }));
    return turn === this.#turn;
  }
}

function offerPause(button, playing) {
  if (!button) return;
  button.textContent = playing ? "Pause" : "Play";
  button.dataset.value = String(!playing);
}
