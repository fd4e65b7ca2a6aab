// Shows one recorded run (explorer/app/export/site/recorder.py), and answers its controls from what was recorded.
import { Replay } from "../stage/replay.js";
import { View } from "../stage/view.js";
import { nearest } from "./address.js";
import { markControls, NEEDS_PYTHON, watchMarks } from "./marks.js";

const TRANSPORT = ["play", "step", "reset", "epoch"];
const STEP_MS = 550; // of a slider that plays itself, as in explorer/app/lenses/stepping.py
const OWN_SLIDER = "playing ";

export class Reader {
  recording; // {home, views}
  number = 0; // of the view that is shown
  node; // if the reader has picked one
  #wanted; // the epoch that was asked for, which this view may lack
  #until; // the epoch at which playing stops
  #frame;
  #turn = 0;
  #stepping;

  /**
   * The `site` gives `packs`, the `dark` colours, `say(text)`, `fail(error)`, and `shown()`, which is called after each picture.
   * `actionFor(key)` is a function if the site answers that key itself, and `course` holds the options of `watchCourse`.
   */
  constructor(root, site) {
    this.root = root;
    this.site = site;
    const { packs } = site;
    const send = (key, value) => this.#send(key, value);
    this.view = new View(root, { chunks: packs.chunks, plotly: () => packs.plotly(), send, course: site.course });
    this.replay = new Replay({ stops: () => this.stops, show: (epoch, playing) => this.#show(epoch, playing) });
    watchMarks(root, site.say);
    root.addEventListener("shown", () => this.#mark());
  }

  get current() {
    return this.recording.views[this.number];
  }

  get stops() {
    return Object.keys(this.current.frames).map(Number);
  }

  get epoch() {
    return this.replay.epoch;
  }

  /** Show a view at the recorded epoch that is nearest to the one asked for. */
  open(number, epoch, playing = false) {
    this.#until = undefined;
    this.number = number;
    this.#wanted = epoch;
    return this.replay.go(nearest(this.stops, epoch), playing);
  }

  /** Show another view at the same epoch, or say that it lacks that one. */
  turnTo(number) {
    const before = this.epoch;
    const wanted = this.replay.playing ? before : (this.#wanted ?? before);
    const opened = this.open(number, wanted, this.replay.playing);
    if (this.epoch !== before && this.epoch !== wanted) this.site.say(`This view is here at epoch ${this.epoch}, and not at ${wanted}.`);
    return opened;
  }

  /** Play from the first epoch to this one, and stop there. */
  playTo(number, epoch) {
    this.number = number;
    this.#wanted = epoch;
    this.#until = epoch;
    return this.replay.go(this.stops[0], this.stops[0] < epoch);
  }

  /** What the reader should know about this view's limits. */
  limits() {
    const { stops, current } = this;
    const noun = this.root.picked()?.noun ?? "node";
    const hasAll = Object.keys(current.nodes).length + 1 >= this.#frame.plan?.count;
    const epochs = stops.length > 1 ? `${stops.length} epochs of this view are here.` : `Only epoch ${stops[0]} of this view is here.`;
    const said = this.site.actionFor("epoch") ? [] : [epochs];
    if (current.needsPython && !hasAll) said.push(`For another ${noun}, parts of it need Python.`);
    else if (current.needsPython && stops.length > 1) said.push(`Every ${noun} is here at epoch ${this.recording.home}.`);
    if (this.root.querySelector(".needs-python")) said.push("Greyed controls need Python.");
    return said.join(" ");
  }

  async #show(epoch, playing) {
    if (epoch >= this.#until) return this.open(this.number, this.#until);
    const turn = ++this.#turn;
    const { current, node } = this;
    this.root.dataset.busy = "true";
    const ref = (epoch === this.recording.home && current.nodes[node]) || current.frames[epoch];
    const frame = await this.site.packs.frame(ref).catch(this.site.fail);
    if (!frame || turn !== this.#turn) return Boolean(frame);
    const { pieces, plan } = frame;
    const html = pieces.join("");
    this.#frame = frame;
    if (!(node < plan?.count)) this.node = undefined;
    this.view.node = this.node ?? plan?.node;
    const shown = { ...frame, html, dark: this.site.dark, plan: frame.needsPicker ? { ...plan, node: null } : plan };
    await this.view.show(shown, { playing }).catch(this.site.fail);
    if (turn !== this.#turn) return true;
    this.root.dataset.busy = String(playing);
    document.body.dataset.epoch = String(epoch);
    this.site.shown();
    return true;
  }

  #answers(key, value) {
    if (this.site.actionFor(key) || key === "node find" || key === "home") return true;
    if (TRANSPORT.includes(key)) return this.stops.length > 1;
    if (key.startsWith(OWN_SLIDER)) return this.#answers(key.slice(OWN_SLIDER.length));
    const moves = this.current.moves[key] ?? {};
    return value === undefined ? Object.values(moves).some(([number]) => number !== this.number) : Object.hasOwn(moves, value);
  }

  #mark() {
    const { root } = this;
    if (root.matches(".still")) return; // its controls are only labels
    markControls(root, (key, value) => this.#answers(key, value), this.#frame.clickable);
    const share = root.querySelector('[data-send="share"]');
    if (share) share.title = "Copy a link to this picture";
    if (this.view.node === this.#frame.plan?.node) for (const part of root.querySelectorAll("[data-stale]")) delete part.dataset.stale;
    const isAtHome = this.node in this.current.nodes;
    const words = isAtHome ? `Show epoch ${this.recording.home}, where it is here` : `Back to the ${root.picked()?.noun ?? "node"} that is here`;
    for (const part of root.querySelectorAll(":is(.card, .headline)[data-stale]:not(:has(> .stale-note))")) {
      const note = Object.assign(document.createElement("span"), { className: "stale-note", textContent: "For this selection, this needs Python. " });
      const back = Object.assign(document.createElement("button"), { className: "link", textContent: words });
      back.dataset.send = "home";
      note.append(back);
      part.append(note);
    }
  }

  #send(key, value) {
    clearTimeout(this.#stepping);
    if (key === "node") return this.#pick(Number(value));
    this.#until = undefined;
    const action = this.site.actionFor(key);
    if (action) return action(value);
    if (this.replay.handle(key, value)) return void (this.#wanted = undefined);
    if (key === "home") return this.node in this.current.nodes ? this.open(this.number, this.recording.home) : this.#pick(undefined);
    if (key === "node find") return this.#find(value.trim());
    if (key.startsWith(OWN_SLIDER)) return this.#playSlider(key.slice(OWN_SLIDER.length));
    if (/ (typing|close)$/.test(key) || key === "nothing" || key === "forget") return;
    this.#move(key, value);
  }

  #pick(node) {
    this.node = node;
    return this.replay.go(this.epoch, this.replay.playing);
  }

  /** Where only a part of a large graph is drawn, only its nodes can be found. */
  #find(text) {
    const { nodes, names, ids, noun } = this.root.picked();
    const at = [names, ids].map((list) => list.indexOf(text)).find((index) => index >= 0);
    if (text && at === undefined) this.site.say(`This copy has no ${noun} called “${text}”.`);
    return this.#pick(at === undefined ? this.node : nodes[at]);
  }

  #move(key, value) {
    const moves = this.current.moves[key] ?? {};
    if (!Object.hasOwn(moves, value)) {
      const numbers = Object.keys(moves).filter((each) => /^\d+$/.test(each));
      this.site.say(numbers.length > 1 ? `This copy has ${numbers.join(", ")}. Any other needs Python.` : NEEDS_PYTHON);
      return this.turnTo(this.number);
    }
    const [number, node] = moves[value];
    if (this.recording.views[number].address.member !== this.current.address.member) this.node = undefined;
    this.node = node ?? this.node;
    return this.turnTo(number);
  }

  async #playSlider(key, steps = Object.keys(this.current.moves[key])) {
    this.#stepping = steps.length > 1 ? setTimeout(() => this.#playSlider(key, steps.slice(1)), STEP_MS) : undefined;
    await this.#move(key, steps[0]);
  }
}
