// A node's computation tree and its figure (explorer/analysis and explorer/figures, receptive_field/unrolled.py).
import { range, sum, take } from "./arrays.js";
import { inkOn } from "./drawing.js";
import { sendersOf, walks } from "./field.js";
import { format, plain } from "./format.js";
import { clip, longest } from "./traces.js";

const MOST_LEVELS = 4;
const MOST_LEAVES = 90;
const MOST_CHILDREN = 16;
const COUNTLESS = 1e300;
const PIXELS = 880;

const branch = (node, level) => ({ node, level, children: [], folded: 0 });
const ownFirst = (nodes, own) => Array.from(nodes).sort((a, b) => +(b === own) - +(a === own));
export const branchesOf = (root) => [root, ...root.children.flatMap(branchesOf)];

/** The size of each level of the whole tree. `steps` has who hears whom at each hop. */
export const widthsOf = (steps, node, count) => Array.from(walks(steps, node, count), (copies) => Math.min(sum(copies), COUNTLESS));

export function countText(count) {
  if (count < 1e7) return format(count, ",.0f");
  const power = Math.trunc(Math.log10(count));
  const raised = String(power).replace(/\d/g, (digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[+digit]);
  return count >= COUNTLESS ? `over 10${raised}` : `${(Math.floor(count / +`1e${power - 1}`) / 10).toFixed(1)} × 10${raised}`;
}

/** The tree of one step that reads all these nodes. */
export function oneStep(node, heard) {
  const shown = ownFirst(heard, node).slice(0, heard.length <= MOST_LEAVES ? MOST_LEAVES : 2 * MOST_CHILDREN);
  return { node, level: 0, children: shown.map((child) => branch(child, 1)), folded: heard.length - shown.length };
}

/** The top MOST_LEVELS levels. Each takes its part of MOST_LEAVES, unless the whole tree fits. */
export function unroll(steps, node, widths) {
  const levels = Math.min(steps.length, MOST_LEVELS);
  const whole = Math.max(...widths.slice(0, levels + 1)) <= MOST_LEAVES;
  const root = branch(node, 0);
  let level = [root];
  let room = MOST_LEAVES - 1;
  for (let number = 1; number <= levels; number++) {
    let allowed = whole || number === levels ? room : Math.max(Math.floor(room / (levels - number + 1)), MOST_CHILDREN);
    const most = whole ? MOST_LEAVES : number === 1 ? MOST_CHILDREN : Math.floor(MOST_CHILDREN / number) + 2;
    // A node's own copy repeats the level above, so it is the first to be folded.
    for (const parent of level.toSorted((a, b) => +(a.node === node) - +(b.node === node))) {
      const children = ownFirst(sendersOf(steps[number - 1], parent.node), parent.node);
      const cost = Math.min(children.length, most + 1) - 1;
      if (cost <= allowed) {
        parent.children = children.slice(0, most).map((child) => branch(child, number));
        allowed -= cost;
        room -= cost;
      }
      parent.folded = children.length - parent.children.length;
    }
    level = level.flatMap((parent) => parent.children);
  }
  if (levels < steps.length) for (const leaf of level) leaf.folded = sendersOf(steps[levels], leaf.node).length;
  return root;
}

/** Set a branch down from `left`, above the middle of its children, and give its right edge. */
function place(parent, left, levels, stubs) {
  if (!parent.children.length) {
    const width = parent.level === levels ? 1 : 1.3 + 0.9 * +(parent.level === 1);
    parent.x = left + width / 2;
    return left + width;
  }
  let right = parent.children.reduce((edge, child) => place(child, edge, levels, stubs), left + 0.2);
  if (parent.folded) {
    stubs.push({ parent, x: right + 1 });
    right += 2;
  }
  parent.x = (left + right + 0.2) / 2;
  return right + 0.2;
}

/** A function that puts this tree into the figure of any other. `step` is what a level is called. */
export const treeFigure = (graph, root, colours, widths, step = "layer") => (figure) => {
  const branches = branchesOf(root);
  const depth = widths.length - 1;
  const levels = Math.max(...branches.map(({ level }) => level));
  const stubs = [];
  const width = place(root, 0, levels, stubs);
  const sizes = range(levels + 1).map((level) => {
    const places = branches.filter((each) => each.level === level).map(({ x }) => x);
    const gap = Math.min(width, ...places.slice(1).map((x, index) => x - places[index]));
    return clip((0.95 * PIXELS * gap) / width, 6, levels <= 2 ? 26 : 19);
  });
  const size = branches.map(({ level }) => sizes[level]);
  const nodes = branches.map(({ node }) => node);
  const names = take(graph.captions, nodes).map(plain);
  const at = (some, below = 0) => ({ x: some.map(({ x }) => x), y: some.map(({ level }) => -level - below) });
  const links = [
    ...branches.flatMap((parent) => parent.children.map((child) => [parent, child])),
    ...stubs.map(({ parent, x }) => [parent, { x, level: parent.level + 0.8 }]),
  ];
  const folds = branches.filter(({ folded, children }) => folded && !children.length);

  const [lines, triangles, more, dots, labels] = figure.data;
  Object.assign(lines, at(links.flatMap((ends) => [...ends, { x: NaN, level: NaN }])));
  Object.assign(triangles, at(folds, 0.11 * (levels + 1)));
  triangles.marker.size = folds.map(({ level }) => Math.min(sizes[level], 12));
  Object.assign(more, { x: stubs.map(({ x }) => x), y: stubs.map(({ parent }) => -parent.level - 1), text: stubs.map(({ parent }) => `+${parent.folded}`) });
  Object.assign(dots, at(branches), { customdata: nodes, hovertext: names.map((name) => `${plain(graph.nounFirst)} ${name}`) });
  Object.assign(dots.marker, { color: take(colours, nodes), size });
  dots.meta.tips[0].values = branches.map(({ folded }) => folded || NaN);
  Object.assign(labels, at(branches), { text: names.map((name, index) => (Math.max(5.2 * longest([name]) + 3, 13) <= size[index] ? name : "")) });
  labels.textfont = { color: dots.marker.color.map((colour) => inkOn(colour)), size: size.map((each) => Math.min(0.4 * each + 3, 12)) };

  const levelName = (level) => `${level < depth ? `${step} ${depth - level}` : "inputs"}: <b>${countText(widths[level])}</b> `;
  const ticktext = range(levels + 1).map(levelName);
  if (levels < depth) ticktext.push(`⋮ ${levelName(depth)}`);
  figure.layout.xaxis.range = [-0.5, width + 0.5];
  Object.assign(figure.layout.yaxis, { range: [1 - ticktext.length - 0.35, 0.45], tickvals: ticktext.map((_, level) => -level), ticktext });
};
