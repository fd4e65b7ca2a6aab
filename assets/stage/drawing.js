// Pictures of a node's surroundings, as explorer/figures/network.py draws them. `graph` is from `shipping.drawable`.
import { argsort, path, range, take } from "./arrays.js";
import { edgesOf, inRings } from "./field.js";
import { follow } from "./follow.js";
import { plain, text } from "./format.js";
import { STALE } from "./select.js";

const FIT = [640, 430];

export const counted = (count, noun) => text("{:,} {}{}", count, noun, count === 1 ? "" : "s");
export const clip = (value, low, high) => Math.min(Math.max(value, low), high);
export const nodeSize = (count) => clip(165 / Math.sqrt(count), 4.5, 30);
export const letters = (name) => [...name].length;
const cut = (name, most) => [...name].slice(0, most).join("");
const isNumber = (name) => /^\p{Nd}+$/u.test(name);
const kind = (graph, count) => (count <= graph.svgUpTo ? "scatter" : "scattergl");

/** A colour of text that can be read on this one. */
export function inkOn({ theme }, colour, opacity = 1) {
  if (colour === theme.INK) return theme.PAPER;
  if (theme.PALES.includes(colour) || opacity < 0.6) return theme.INK;
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue > 140 ? "#101420" : "#ffffff";
}

export function lines(graph, { x, y }, edges, color, width, dash = "solid") {
  return { type: kind(graph, x.length), mode: "lines", ...path(x, y, edges), line: { color, width, dash }, hoverinfo: "skip" };
}

export function arrows(graph, scene, edges, color, width, standoff) {
  const trace = lines(graph, scene, edges, color, width);
  if (trace.type === "scattergl") return { ...trace, meta: { arrows: { size: 3 + 1.5 * width, standoff } } };
  const size = edges.flatMap(() => [0, 7 + 2 * width, 0]);
  return { ...trace, mode: "lines+markers", marker: { symbol: "arrow", angleref: "previous", size, standoff, color, opacity: 1, line: { width: 0 } } };
}

/** The scene of a whole graph's figure. */
export function sceneOf(graph, figure) {
  const { x, y, customdata, meta } = figure.data.find((trace) => trace.meta?.nodes);
  return { nodes: Array.from(customdata), x, y, edges: edgesOf(meta.links, graph.drawnVirtual) };
}

/** Give a network's nodes other colours and opacities; and where they are given, sizes, `tips` and the traces `under` them. */
export function paint(graph, figure, node, { color, opacity, size = undefined, tips = undefined, under = undefined, edgeColour = undefined }) {
  figure.data = figure.data.filter((trace) => !trace.meta?.flow);
  const at = figure.data.findIndex((trace) => trace.meta?.nodes);
  const [nodes, labels] = figure.data.slice(at);
  const first = nodes.type === "scatter" ? at - 1 : at; // a small graph has paper under its nodes
  Object.assign(nodes.marker, { color, opacity });
  if (tips) nodes.meta.tips = tips;
  if (Array.isArray(labels.textfont?.color)) labels.textfont.color = color.map((each, index) => inkOn(graph, each, opacity[index]));
  if (edgeColour && !graph.isMolecule) for (const trace of figure.data.slice(0, first)) trace.line.color = edgeColour;
  if (size) {
    for (const trace of figure.data.slice(first, at + 1)) trace.marker.size = size;
    const marks = figure.data.filter((trace) => trace.meta?.follow?.kind === "mark");
    for (const { meta } of marks) meta.follow.size = size.map((each) => each + (meta.caption ? 12 : 9));
  }
  if (under) figure.data.splice(first, 0, ...under.map((trace) => ({ ...trace, meta: { ...trace.meta, flow: true } })));
  follow(figure, node);
  return figure;
}

/** The network of a scene `inRings`, on its guide circles. It is still to be painted. */
export function ringed(graph, scene, node, look) {
  const { INK, FAINT, GRID, PAPER, ACCENT } = graph.theme;
  const { nodes, x, y, edges, rings } = scene;
  const size = nodeSize(nodes.length);
  const edgeTrace = (pairs, colour, width) => (graph.directed ? arrows(graph, scene, pairs, colour, width, size / 2) : lines(graph, scene, pairs, colour, width));
  const points = (color, type = kind(graph, nodes.length)) => ({ type, mode: "markers", x, y, marker: { color, size, opacity: 1, line: { width: 0 } }, hoverinfo: "skip" });
  const links = edges.flatMap((edge) => edge.slice(0, 2));
  const width = edges.length < 600 ? 1.1 : 0.6;
  const places = { nodes, x, y };

  /** @type {object[]} */
  const data = [edgeTrace(edges.filter((edge) => !edge[2]), FAINT, width)];
  if (graph.virtual) data.unshift(lines(graph, scene, edges.filter((edge) => edge[2]), FAINT, 0.7 * width, "dash"));
  if (look.highlight) {
    const own = { meta: {}, ...edgeTrace([], INK, 1.5) };
    data.push({ ...own, meta: { ...own.meta, follow: { kind: "edges", ...places, links, head: 10 } } });
  }
  if (nodes.length <= graph.svgUpTo) data.push(points(PAPER));
  data.push({ ...points(FAINT), customdata: nodes, hovertext: take(graph.titles, nodes), hoverinfo: "text", meta: { nodes: true, tips: [], links } });
  if (look.captions && nodes.length <= graph.svgUpTo) data.push(captions(graph, scene));
  const ring = points(ACCENT, "scatter");
  Object.assign(ring.marker, { size: size + 9, symbol: "circle-open", line: { width: 2.2 } });
  data.push({ ...ring, meta: { follow: { kind: "mark", ...places, size: size + 9 } } });
  const font = { color: ACCENT, size: 14, weight: 700, shadow: `0 0 3px ${PAPER}` };
  data.push(beside(size + 12, font, "selected", { kind: "mark", ...places, size: size + 12, text: fullNames(graph, nodes) }));

  const reach = () => ({ visible: false, range: [-1.09 * rings, 1.09 * rings] });
  const layout = { ...graph.layout, xaxis: reach(), yaxis: reach(), dragmode: "pan", uirevision: `${graph.name} ${node} ${rings}`, meta: { fit: FIT, stretch: 1 } };
  const figure = paint(graph, { data, layout }, node, look);
  const circles = (wave) => Float32Array.from(range(74 * rings), (at) => (at % 74 < 73 ? Math.floor(1 + at / 74) * wave((Math.PI * (at % 74)) / 36) : NaN));
  figure.data.unshift({ ...lines(graph, scene, [], GRID, 1.5), x: circles(Math.cos), y: circles(Math.sin) });
  return figure;
}

const beside = (size, textfont, caption, following) =>
  ({ type: "scatter", mode: "markers+text", marker: { size, opacity: 0 }, textposition: "top center", textfont, hoverinfo: "skip", meta: { caption, follow: following } });

/** What is written beside each of these nodes when it is selected. */
function fullNames({ captions: names, ids, noun }, nodes) {
  const bearers = new Map();
  for (const node of nodes) bearers.set(names[node], (bearers.get(names[node]) ?? 0) + 1);
  return nodes.map((node) => {
    const distinct = bearers.get(names[node]) > 1 ? `${names[node]} (${ids[node]})` : names[node];
    const name = isNumber(distinct) ? `${noun} ${distinct}` : distinct;
    return plain(letters(name) <= 32 ? name : `${cut(name, 31)}…`);
  });
}

/** Short names go inside their nodes. Long ones go beside the best-connected nodes, where there is room. */
function captions(graph, { nodes, x, y, edges }) {
  const { INK, MUTED, PAPER } = graph.theme;
  const names = take(graph.captions, nodes);
  const count = nodes.length;
  if (count <= 70 && names.every((name) => letters(name) <= (count <= 40 ? 3 : 2))) {
    const textfont = { color: [], size: 0.42 * nodeSize(count) + 1.5, weight: 600 };
    return { type: "scatter", mode: "text", hoverinfo: "skip", x, y, text: names.map(plain), textfont };
  }
  const [across, upward] = [x, y].map((values, axis) => values.map((value) => (value / Math.max(Math.max(...values) - Math.min(...values), 1e-9)) * FIT[axis]));
  const half = names.map((name) => 3.4 * Math.min(letters(name), 18) + 8);
  const rank = nodes.map(() => 0);
  for (const edge of edges) for (const end of edge.slice(0, 2)) rank[end]--;
  const chosen = [];
  for (const at of count > 40 && names.every(isNumber) ? [] : argsort(rank)) {
    const isClear = (other) => Math.abs(across[other] - across[at]) > half[other] + half[at] || Math.abs(upward[other] - upward[at]) > 26;
    if (chosen.length < 22 && chosen.every(isClear)) chosen.push(at);
  }
  const font = { color: count <= 80 ? INK : MUTED, size: 12, shadow: `0 0 3px ${PAPER}, 0 0 2px ${PAPER}` };
  const written = chosen.map((at) => plain(cut(names[at], 18)));
  return beside(nodeSize(count), font, "other", { kind: "others", nodes: take(nodes, chosen), x: take(x, chosen), y: take(y, chosen), text: written });
}

/** The card of the graph, or on a large one of the node's surroundings, with those that it does not hear faded. */
export function neighbours(graph, colours, node, sources) {
  const heard = new Set([...sources, node]);
  const look = (nodes) => ({ color: take(colours, nodes), opacity: nodes.map((each) => (heard.has(each) ? 1 : 0.25)) });
  if (colours.length <= graph.svgUpTo) return { figure: (figure) => paint(graph, figure, node, look(range(colours.length))) };
  if (graph.isMolecule) return STALE;
  const scene = inRings(graph, node, 3, clip(heard.size, 10, graph.svgUpTo));
  const count = scene.nodes.length;
  const size = scene.nodes.map(() => Math.min(nodeSize(count), 900 / count));
  const areShort = count <= 30 && scene.nodes.every((each) => letters(graph.captions[each]) <= 3);
  const figure = ringed(graph, scene, node, { ...look(scene.nodes), size, highlight: true, captions: areShort });
  figure.layout.meta.fit = [540, 340];
  return { figure };
}
