// A frame as it would be with another node selected, made from arrays (explorer/app/ui/picking.py). It needs no DOM.
import { follow } from "./follow.js";
import { escaped, html, joined } from "./format.js";
import { children, find, replaced, withAttribute, withContent } from "./outline.js";

/** What a picker gives for a board, a card or a part that only Python can draw. */
export const STALE = Symbol("stale");

const modules = new Map();
const isScript = (draw) => draw.includes(":");
const moduleOf = ({ draw }) => `pick-${draw.split(":")[0]}`;

/** Fetch the pickers of a frame's plan. */
export async function loadPickers(plan) {
  const names = plan.jobs.filter(({ draw }) => isScript(draw)).map(moduleOf);
  await Promise.all(names.filter((name) => !modules.has(name)).map(async (name) => modules.set(name, await import(`./${name}.js`))));
}

/**
 * `frame` is { html, plan, arrays, figure }: `arrays` may be missing, and `figure(key)` gives a fresh copy in light colours.
 * The result has the whole new `html`, the `figures` that changed, and the names of the parts that are `stale`.
 */
export async function selected(frame, node) {
  const { plan, arrays } = frame;
  const page = new Page(frame, node);
  if (node === plan.node) return page.result();
  if (arrays) await loadPickers(plan);
  const at = arrays ? arrays.nodes.indexOf(node) : -1;
  const keepsScene = !plan.isPart || (at >= 0 && arrays.keepsScene);
  page.setBar(arrays, at);
  page.chooseRows();
  for (const [index, job] of plan.jobs.entries()) {
    const changes = keepsScene ? changesOf(job, node, arrays?.jobs[index], arrays) : STALE;
    if (job.isBoard) page.setBoard(job.prefix, changes);
    for (const key of job.cards) page.setCard(job.prefix + key, job.isBoard && changes !== STALE ? changes.cards?.[key] : changes);
  }
  return page.result();
}

function changesOf({ draw }, node, own, arrays) {
  if (draw === "rings") return {};
  if (!isScript(draw) || !own) return STALE;
  return modules.get(moduleOf({ draw }))[draw.split(":")[1]](node, own, { called: arrays.called, names: arrays.names, noun: arrays.noun });
}

/** A copy that Plotly may write to, with `colours` swapped as for dark mode. Arrays of numbers are shared. */
export function recoloured(value, colours = {}) {
  if (typeof value === "string") return value.includes("#") ? value.replace(/#[0-9a-f]{6}/g, (colour) => colours[colour] ?? colour) : value;
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return value;
  if (!Array.isArray(value)) return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, recoloured(each, colours)]));
  const isLong = value.length > 24 && typeof value[0] !== "object";
  return isLong && !Object.keys(colours).length ? value : value.map((each) => recoloured(each, colours));
}

class Page {
  figures = {};
  stale = [];

  constructor(frame, node) {
    this.html = frame.html;
    this.figure = frame.figure;
    this.node = node;
    this.isInert = frame.plan.isInert;
  }

  result() {
    return { html: this.html, figures: this.figures, stale: [...new Set(this.stale)] };
  }

  find(mark, within) {
    return find(this.html, mark, within);
  }

  markStale(name, element) {
    if (!element) return;
    this.html = withAttribute(this.html, element, "data-stale", name);
    this.stale.push(name);
  }

  /** Put `content` into an element, or mark that as stale. Nothing changes if either is missing. */
  fill(name, element, content) {
    if (content === STALE) this.markStale(escaped(name), element);
    else if (element && content !== undefined) this.html = withContent(this.html, element, escaped(content));
  }

  setBar(arrays, at) {
    const bar = () => this.find('data-key="transport"');
    if (!bar()) return;
    const search = this.find('data-search="node"', bar());
    if (at < 0) this.markStale("node", search);
    else if (search) this.html = withAttribute(this.html, children(this.html, search)[0], "value", escaped(arrays.names[at]));
    this.fill("about", this.find('class="about"', bar()), at < 0 ? STALE : about(arrays.facts, at));
  }

  /** Those of `picker.chosen_with`. */
  chooseRows() {
    this.html = this.html.replace(/class="\w*"( data-chosen-with="(\d+)")/g, (_, mark, node) => `class="${+node === this.node ? "chosen" : ""}"${mark}`);
  }

  setBoard(prefix, changes) {
    const { headline, toolbar, slots = {} } = changes === STALE ? { headline: STALE, toolbar: STALE } : changes;
    const sentence = () => (prefix ? this.find('class="side-says"', this.find(`data-key="${prefix}said"`)) : this.find('data-key="headline"'));
    const controls = () => (prefix === "b-" ? undefined : this.find('data-key="toolbar"')); // two runs share the left one's
    this.fill(`${prefix}headline`, sentence(), headline);
    this.fill("toolbar", controls(), toolbar);
    for (const within of [sentence, controls]) this.setSlots(slots, within);
  }

  setSlots(slots, within) {
    for (const [name, content] of Object.entries(slots)) if (within()) this.fill(name, this.find(`data-slot="${escaped(name)}"`, within()), content);
  }

  setCard(key, changes = {}) {
    const card = () => this.find(`data-key="${escaped(key)}" style=`);
    if (!card()) return;
    const part = (opening) => children(this.html, card()).find(({ start }) => this.html.startsWith(opening, start));
    const plot = () => part('<div class="plot"');
    const { title, note, body, footer, figure, selected: isChosen, slots = {} } = changes === STALE ? {} : changes;
    if (plot() && body === undefined && !this.isInert) this.setFigure(key, figure);
    const lacksPlace = (figure && !plot()) || ((title || note) && !part("<header"));
    if (changes === STALE || lacksPlace) return this.markStale(escaped(key), card());

    if (part("<header")) for (const [index, content] of [title, note].entries()) this.fill(key, children(this.html, part("<header"))[index], content);
    if (plot() && title !== undefined) this.html = withAttribute(this.html, plot(), "aria-label", escaped(title).replace(/<[^>]*>/g, ""));
    const old = plot() ?? part('<div class="prose"');
    if (body !== undefined) this.html = replaced(this.html, old.start, old.end, html('<div class="prose">{}</div>', body));
    if (footer !== undefined) {
      const { end } = plot() ?? part('<div class="prose"');
      this.html = replaced(this.html, end, part("<footer")?.end ?? end, String(footer) && html("<footer>{}</footer>", footer));
    }
    if (isChosen !== undefined) this.html = withAttribute(this.html, card(), "class", isChosen ? "card selected" : "card");
    this.setSlots(slots, card);
  }

  /** `change` is a whole figure, or a function that changes the old one. */
  setFigure(key, change) {
    if (typeof change === "object") return void (this.figures[key] = change);
    const figure = this.figure(key);
    const moved = follow(figure, this.node);
    change?.(figure);
    if (moved || change) this.figures[key] = figure;
  }
}

function about(facts, at) {
  const lines = facts.map(([name, pieces]) => [name, pieces.map((piece) => piece[at]).join("")]);
  return joined(lines.filter(([, text]) => text).map((line) => html('<span>{0}</span><b title="{1}">{1}</b>', ...line)));
}
