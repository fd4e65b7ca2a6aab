// The Receptive field page, for any node. The arrays come from explorer/app/lenses/receptive_field/picker.py.
import { argmax, range, sum, take, where } from "./arrays.js";
import { ACCENT_PALE, SVG_UP_TO, arrows, lines, paint, ringed, sceneOf } from "./drawing.js";
import { farthest, inRings, search, walks, within } from "./field.js";
import { counted, format, html, joined, swatch, text, upperFirst } from "./format.js";
import { bars, profile } from "./profiles.js";
import { STALE } from "./select.js";
import { lengthOf, rowOf } from "./strips.js";
import { ACCENT, FAINT, GRID, INK, nodeSize } from "./traces.js";
import { branchesOf, countText, oneStep, treeFigure, unroll, widthsOf } from "./tree.js";

const MOST_HOPS = 64;
const HOP_COLOURS = 7;

/** Hops to this node, with NaN for nodes that not even an infinite radius takes in. */
function distancesTo({ graph, sides }, node) {
  const { hops } = search(graph.heard, node);
  return sides ? hops.map((hop, other) => (sides[other] === sides[node] ? hop : NaN)) : hops;
}

/** A colour for each node's hop. The first four rings have their own, and the others share the rest. */
function hopColours({ shades, noRoute }, hops) {
  const last = Math.max(farthest(hops), HOP_COLOURS);
  const shade = (hop) => shades[hop <= 4 ? 20 * (hop - 1) : 60 + Math.floor((60 * (hop - 4)) / (last - 4))];
  return hops.map((hop) => (hop === 0 ? INK : hop < Infinity ? shade(hop) : noRoute));
}

/** The slider, which goes on while the fields grow: its step `now`, the radius at each step, and its markup. */
function layers({ slider }, ...distances) {
  const far = Math.min(Math.max(1, ...distances.map(farthest)), MOST_HOPS);
  const radii = Array.from(slider.radii).filter((radius, step) => step <= slider.depth || radius <= far);
  const now = Math.min(slider.asked, radii.length - 1);
  return { radii, now, after: slider.after[now], control: html(slider.markup, { max: radii.length - 1, value: now }) };
}

const hopsTip = (hops, label = "hops away") => ({ label, values: hops.map((hop) => (hop < Infinity ? hop : NaN)) });

/** How a scene's nodes look, with those outside the field faint. In a large graph a small field stands out by size. */
function fieldLook(colours, inside) {
  const usual = nodeSize(inside.length);
  const isLarge = inside.length > SVG_UP_TO;
  const larger = Math.max(usual, Math.min(nodeSize(Math.max(sum(inside), 1)), 10));
  return {
    color: colours.map((colour, at) => (inside[at] ? colour : FAINT)),
    opacity: inside.map((isInside) => (isInside ? 1 : 0.5)),
    size: inside.map((isInside) => (!isLarge ? usual : isInside ? larger : 0.75 * usual)),
    edgeColour: isLarge && !inside.every(Boolean) ? GRID : FAINT,
  };
}

/** Nodes within `radius` hops, with a colour for each hop, and arrows where a message comes a hop nearer. */
function ringsLook(graph, scene, distances, radius) {
  const hops = take(distances, scene.nodes);
  const colours = take(hopColours(graph, distances), scene.nodes);
  const look = fieldLook(colours, hops.map((hop) => hop <= radius));
  const arcs = graph.directed ? scene.edges : scene.edges.flatMap(([source, target, isVirtual]) => [[source, target, isVirtual], [target, source, isVirtual]]);
  const inward = arcs.filter(([source, target]) => hops[source] <= radius && hops[source] - hops[target] === 1).sort((a, b) => a[1] - b[1] || a[0] - b[0]);
  const width = inward.length < 200 ? 1.6 : 0.7;
  const under = [...new Set(inward.map(([source]) => colours[source]))].flatMap((shade) => {
    const [real, virtual] = [false, true].map((wanted) => inward.filter(([source, , isVirtual]) => colours[source] === shade && Boolean(isVirtual) === wanted));
    return [arrows(scene, real, shade, width, Math.max(...look.size) / 2), ...(virtual.length ? [lines(scene, virtual, shade, 0.7 * width, "dash")] : [])];
  });
  return { ...look, under, tips: [hopsTip(hops)], captions: true };
}

/** The field on the whole graph, or in rings up to `ringsTo`, and a note of what is left out. */
function fieldFigure({ graph, ringsTo }, node, distances, radius) {
  if (ringsTo === null) return { figure: (old) => paint(graph, old, node, ringsLook(graph, sceneOf(graph, old), distances, radius)), note: graph.note };
  const scene = inRings(graph, node, Math.max(radius, ringsTo));
  return { figure: ringed(graph, scene, node, ringsLook(graph, scene, distances, radius)), note: scene.note };
}

const needsPython = ({ graph, ringsTo }) => graph.isMolecule && ringsTo !== null; // to draw its bonds anew

export function thumbnail(node, data, { called }) {
  if (needsPython(data)) return STALE;
  const distances = distancesTo(data, node);
  const [radius] = data.radius;
  const footer = text(data.says, upperFirst(called[node]), within(distances, radius), distances.length);
  return { figure: fieldFigure(data, node, distances, radius).figure, footer };
}

export function canReach(node, data, { called }) {
  const { graph, says, spread } = data;
  const distances = distancesTo(data, node);
  const { radii, now, after, control } = layers(data, distances);
  const radius = radii[now];
  const grown = radii.map((each) => within(distances, each));
  const colours = hopColours(graph, distances);
  const { figure, note } = fieldFigure(data, node, distances, radius);
  const [low, tenth, median, ninetieth, high] = spread;
  const span = [+(distances.length > SVG_UP_TO), distances.length];
  return {
    headline: html(says.hears, after, called[node], grown[now], distances.length, remark(data, node, distances, radius, median[now]), says.mixing),
    slots: { layers: control },
    cards: {
      rings: needsPython(data) ? STALE : { figure, footer: joined([key(graph, distances, colours, radius), note]) },
      growth: { figure: profile(data.growth, [median, grown], { end: radii.length - 1, now, span, bands: [[low, high], [tenth, ninetieth]] }) },
      tree: treeCard(data, node, radii.slice(0, now + 1), colours, where(distances, (hop) => hop <= radius)),
    },
  };
}

function remark({ graph, says, dropsItself }, node, distances, radius, typical) {
  if (radius === Infinity) return says.seesAll;
  const field = within(distances, radius);
  const arrive = dropsItself ? [...walks(Array(radius).fill(graph.heard), node, distances.length)].at(-1).filter(Boolean).length : field;
  if (arrive !== field) return text(says.exactly, arrive, counted(radius, "step"));
  if (field === 1 || radius < farthest(distances)) return text(says.typical, graph.noun, typical);
  return text(field === distances.length ? says.whole : says.stopped, counted(farthest(distances), "hop"));
}

/** Each ring's colour and size, or past seven rings the run of colours. */
function key({ noRoute }, distances, colours, radius) {
  const rings = range(Math.min(radius, farthest(distances))).map((index) => where(distances, (hop) => hop === index + 1));
  const shades = rings.map(([first]) => colours[first]);
  const scale = '<span class="colour-run">1 hop<i style="background:linear-gradient(90deg,{})"></i>{} hops</span>';
  const named = rings.map((ring, index) => swatch(shades[index], text("{}: {:,}", counted(index + 1, "hop"), ring.length)));
  const keys = rings.length > HOP_COLOURS ? [html(scale, shades.join(","), rings.length)] : [swatch(INK, "itself"), ...named];
  const apart = distances.filter((hop) => hop === Infinity).length;
  if (radius === Infinity && apart) keys.push(swatch(noRoute, text("no route: {:,}", apart)));
  return joined(keys);
}

function treeCard({ graph, says }, node, radii, colours, field) {
  const isOneStep = radii.at(-1) === Infinity;
  const steps = isOneStep ? [] : Array(radii.at(-1)).fill(graph.heard);
  const widths = isOneStep ? [1, field.length] : widthsOf(steps, node, colours.length);
  const root = isOneStep ? oneStep(node, field) : unroll(steps, node, widths);
  const step = isOneStep ? "step" : radii.every((radius, layer) => radius === layer) ? "layer" : "hop";
  const note = text(isOneStep ? says.oneStep : says.inputs, { inputs: countText(widths.at(-1)), field: counted(field.length, "node") });
  return { figure: treeFigure(graph, root, colours, widths, step), note: branchesOf(root).some(({ folded }) => folded) ? note + says.folded : note };
}

/** Whole percents, with more digits where those would say none or all. */
function percent(share) {
  if (share > 0 && share < 0.01) return share >= 1e-6 ? `${format(100 * share, ".1g")}%` : "under 0.0001%";
  return share >= 0.995 && share < 1 - 1e-9 ? "over 99%" : format(share, ".0%");
}

/** A node to compare with before anyone picks one: well connected, and just near enough to share some. */
function partner({ graph, degrees, radius: [radius] }, node) {
  const { hops } = search(graph.heard, node);
  const away = Math.min(Math.max(2 * radius - 1, 2), farthest(hops));
  return argmax(hops.map((hop, other) => ((away ? hop === away : hop > 0) ? degrees[other] : -1)));
}

export function twoNodes(node, data, { names }) {
  const { graph, says } = data;
  const pair = [node, data.other ?? partner(data, node)];
  const [first, second] = pair.map((each) => distancesTo(data, each));
  const { radii, now, after, control } = layers(data, first, second);
  const farther = first.map((hop, other) => Math.max(hop, second[other]));
  const both = radii.map((radius) => within(farther, radius));
  const only = [first, second].map((hops) => radii.map((radius, step) => within(hops, radius) - both[step]));
  const heard = both.map((count, step) => count + only[0][step] + only[1][step]);
  const shares = both.map((count, step) => count / heard[step]);
  const nearly = shares.findIndex((share) => share >= 0.9);
  const isCutShort = radii.at(-1) < Math.max(farthest(first), farthest(second));
  const most = percent(Math.max(...shares));
  let outlook = text(isCutShort ? says.atMost : says.never, { last: radii.length - 1, most });
  if (nearly >= 0) outlook = text(says.nearly, counted(nearly, "layer"), percent(shares[nearly]));

  const called = take(data.mentions, pair);
  const groups = [{ name: "both", values: both }, ...only.map((values, index) => ({ name: `only ${called[index]}`, values }))];
  const legend = groups.map(({ name, values }, index) => swatch(data.colours[index], text("{}: {:,}", name, values[now])));
  const cosines = data.embeddings.map((rows) => {
    const [a, b] = pair.map((each) => rowOf(rows, each));
    return sum(a.map((value, entry) => value * b[entry])) / lengthOf(a) / lengthOf(b);
  });
  const span = [cosines.some((cosine) => cosine < -0.02) ? -1 : 0, 1];
  return {
    headline: html(says.share, after, ...called, both[now], heard[now], shares[now] >= 0.9 ? "" : outlook),
    slots: { layers: control, other: html(data.otherField, { value: names[pair[1]] }) },
    cards: {
      fields: { figure: (figure) => twoFields(data, figure, pair, [first, second], radii[now]), footer: joined([...legend, graph.note]) },
      shared: { figure: bars(groups) },
      overlap: { figure: profile(data.overlap, [data.usual, cosines, shares], { end: radii.length - 1, now, span }) },
    },
  };
}

/** Nodes that both hear are square as well as dark. The figure ends in two rings for each of the pair, and their names. */
function twoFields({ graph, colours, written }, figure, pair, distances, radius) {
  const [a, b] = distances.map((hops) => hops.map((hop) => hop <= radius));
  const look = fieldLook(a.map((isHeard, at) => colours[isHeard && b[at] ? 0 : isHeard ? 1 : 2]), a.map((isHeard, at) => isHeard || b[at]));
  paint(graph, figure, -1, { ...look, tips: [hopsTip(distances[0], "hops to the first"), hopsTip(distances[1], "hops to the second")] });
  const { x, y, marker } = figure.data.find((trace) => trace.meta?.nodes);
  marker.symbol = a.map((isHeard, at) => (isHeard && b[at] ? "square" : "circle"));
  const marks = figure.data.slice(-6);
  for (const [index, node] of pair.entries()) {
    for (const [trace, wider] of [[marks[2 * index], 9], [marks[2 * index + 1], 13], [marks[4 + index], 16]]) {
      Object.assign(trace, { x: [x[node]], y: [y[node]] }, trace.text && { text: [written[node]] });
      trace.marker.size = look.size[node] + wider;
    }
  }
}

export function sampling(selected, data, { called }) {
  const { graph, says, inside, steps, depth } = data;
  const node = inside[selected] || data.standIn === null ? selected : data.standIn;
  const { hops } = search(graph.heard, node);
  const colours = hopColours(graph, hops);
  const [full, few] = [Array(depth).fill(graph.heard), steps].map((each) => {
    const widths = widthsOf(each, node, hops.length);
    return { inputs: countText(widths.at(-1)), figure: treeFigure(graph, unroll(each, node, widths), colours, widths) };
  });
  const fronts = inside[node] ? [...walks(steps, node, hops.length)] : [];
  const heard = hops.map((_, other) => fronts.some((copies) => copies[other]));
  const near = data.batches ? inside : search(graph.heard, selected).hops.map((hop) => hop <= depth);
  const look = {
    color: heard.map((isHeard, other) => (isHeard ? ACCENT : near[other] ? ACCENT_PALE : FAINT)),
    opacity: heard.map((isHeard, other) => (isHeard || near[other] ? 1 : 0.35)),
  };
  const sentence = says.start + (node === selected ? "" : says.outside) + (inside[node] ? says.tree : "");
  return {
    headline: html(sentence, { name: called[selected], Name: upperFirst(called[selected]), shown: data.mentions[node], full: full.inputs, few: few.inputs }),
    cards: {
      sampled: { figure: (figure) => paint(graph, figure, selected, look) },
      "full-tree": { figure: full.figure },
      "sampled-tree": inside[node] ? { figure: few.figure } : {},
    },
  };
}
