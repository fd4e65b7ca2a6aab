// The pieces of a graph's figure, as explorer/figures/network.py makes them for up to 150 nodes.
// A scene is { nodes, x, y, links, note }. Its `graph` has columns over all nodes: ids, captions, titles and colours.
import { argsort, path, range, take } from "./arrays.js";
import { plain } from "./format.js";

export const [INK, MUTED, FAINT, GRID, PAPER] = ["#1d2433", "#667085", "#c9ced9", "#e8eaf0", "#fffffe"];
export const [ACCENT, WARM] = ["#4f46e5", "#d55e01"];
const FIT = [640, 430];
const single = Math.fround;

export const clip = (value, low, high) => Math.min(Math.max(value, low), high);
export const cut = (words, most) => [...words].slice(0, most).join("");
export const isNumber = (words) => /^\p{Nd}+$/u.test(words);
export const longest = (names) => Math.max(...names.map((name) => [...name].length));
export const extent = (values) => [Math.min(...values), Math.max(...values)];
export const nodeSize = (count) => clip(165 / Math.sqrt(count), 4.5, 30);
export const halo = (...pixels) => pixels.map((each) => `0 0 ${each}px ${PAPER}`).join(", ");
/** Some of the points { x, y }. */
export const placesOf = ({ x, y }, at) => ({ x: take(x, at), y: take(y, at) });
export const pairsOf = (links) => range(links.length / 2).map((edge) => [links[2 * edge], links[2 * edge + 1]]);
export const painted = (trace, more) => ({ ...trace, type: "scattergl", ...more });
export const axis = (options) => ({ showgrid: false, gridcolor: GRID, zeroline: false, ticks: "", fixedrange: true, automargin: true, ...options });

export function points({ x, y }, color, size, marker) {
  const type = x.length <= 150 ? "scatter" : "scattergl";
  return { type, mode: "markers", x, y, marker: { color, size, opacity: 1, line: { width: 0 }, ...marker }, hoverinfo: "skip" };
}

export function pickable(trace, graph, { nodes }, tips = [], more) {
  return { ...trace, customdata: nodes, hovertext: take(graph.titles, nodes), hoverinfo: "text", meta: { nodes: true, tips, ...more } };
}

export const lines = ({ x, y }, pairs, color, width) => ({ type: "scatter", mode: "lines", ...path(x, y, pairs), line: { color, width, dash: "solid" }, hoverinfo: "skip" });
export const words = ({ x, y }, text, textfont) => ({ type: "scatter", mode: "text", x, y, hoverinfo: "skip", text, textfont });
export const ring = (scene, at, size, colour) => points(placesOf(scene, [at]), colour, size + 9, { symbol: "circle-open", line: { width: 2.2 } });

export function arrows(scene, pairs, color, width, standoff, grow = 1) {
  const size = pairs.flatMap(() => [0, grow * (7 + 2 * width), 0]);
  const marker = { symbol: "arrow", angleref: "previous", size, standoff, color, opacity: 1, line: { width: 0 } };
  return { ...lines(scene, pairs, color, width), mode: "lines+markers", marker };
}

export function caption(graph, scene, at, size, color) {
  const node = scene.nodes[at];
  const hasNamesake = scene.nodes.some((other) => other !== node && graph.captions[other] === graph.captions[node]);
  let name = hasNamesake ? `${graph.captions[node]} (${graph.ids[node]})` : graph.captions[node];
  if (isNumber(name)) name = `${graph.noun} ${name}`;
  if (longest([name]) > 32) name = `${cut(name, 31)}…`;
  return beside(placesOf(scene, [at]), [name], size + 12, { color, size: 14, weight: 700, shadow: halo(3) }, "selected");
}

function beside(places, names, size, font, which) {
  return { ...words(places, names.map(plain), font), mode: "markers+text", marker: { size, opacity: 0 }, textposition: "top center", meta: { caption: which } };
}

/** A layout without axes. It is in float32 like Python's, so that the server's frame does not make Plotly redraw. */
export function frame(graph, { x, y }, uirevision, pad = 0.05, meta = {}) {
  const ends = [extent(x), extent(y)].map((pair) => pair.map(single));
  const sides = ends.map(([low, high]) => single(high - low));
  const widest = Math.max(...sides);
  const [xaxis, yaxis] = ends.map(([low, high], k) => {
    const room = single(sides[k] < 0.2 * widest ? single(0.1) * widest : single(pad) * sides[k]) || 1;
    return { visible: false, range: [single(low - room), single(high + room)] };
  });
  return { ...graph.layout, dragmode: "pan", xaxis, yaxis, uirevision, meta: { fit: FIT, ...meta } };
}

/** `network` with nothing selected, in parts. */
export function network(graph, scene, size, { edgeColour, captions }) {
  const count = scene.nodes.length;
  const pairs = pairsOf(scene.links);
  const width = pairs.length < 600 ? 1.1 : 0.6;
  const edges = graph.directed ? arrows(scene, pairs, edgeColour, width, nodeSize(count) / 2) : lines(scene, pairs, edgeColour, width);
  return {
    size,
    edges: edgeColour ? [edges] : [],
    nodes: pickable(points(scene, take(graph.colours, scene.nodes), size), graph, scene, [], { links: scene.links }),
    names: captions ? [namesOn(graph, scene)] : [],
    layout: frame(graph, scene, `${graph.name} ${count} ${plain(graph.ids[scene.nodes[0]])}`, 0.05, { stretch: 1.45 }),
  };
}

function namesOn(graph, scene) {
  const names = take(graph.captions, scene.nodes);
  const count = names.length;
  if (longest(names) <= (count <= 40 ? 3 : 2) && count <= 70) {
    return words(scene, names.map(plain), { color: take(graph.colours, scene.nodes).map(inkOn), size: 0.42 * nodeSize(count) + 1.5, weight: 600 });
  }
  const short = names.map((name) => cut(name, 18));
  const named = count > 40 && names.every(isNumber) ? [] : roomy(scene, short);
  return beside(placesOf(scene, named), take(short, named), nodeSize(count), { color: count <= 80 ? INK : MUTED, size: 12, shadow: halo(3, 2) }, "other");
}

export function inkOn(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  if (colour === FAINT) return INK;
  return 0.3 * red + 0.59 * green + 0.11 * blue > 140 ? "#101420" : "#ffffff";
}

/** The best-connected nodes whose names have room. */
function roomy(scene, names) {
  const [x, y] = [scene.x, scene.y].map((values, k) => {
    const [low, high] = extent(values);
    return values.map((value) => (value / Math.max(high - low, 1e-9)) * FIT[k]);
  });
  const half = names.map((name) => 3.4 * longest([name]) + 8);
  const rank = names.map(() => 0);
  for (const end of scene.links) rank[end]--;
  const chosen = [];
  for (const node of argsort(rank)) {
    const isClear = (other) => Math.abs(x[other] - x[node]) > half[other] + half[node] || Math.abs(y[other] - y[node]) > 26;
    if (chosen.length < 22 && chosen.every(isClear)) chosen.push(node);
  }
  return chosen;
}
