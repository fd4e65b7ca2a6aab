// Pictures of a node's surroundings: other colours on a network, and a field in rings. `graph` is from `shipping.drawable`.
import { range, take, where } from "./arrays.js";
import { edgesOf, inRings } from "./field.js";
import { follow } from "./follow.js";
import { STALE } from "./select.js";
import * as small from "./traces.js";
import { ACCENT, FAINT, GRID, INK, PAPER, caption, clip, frame, longest, network, nodeSize, painted, points, ring } from "./traces.js";

export const SVG_UP_TO = 150; // nodes
export const ACCENT_PALE = "#c7c4f7";

/** A colour of text that can be read on a node of this colour. */
export function inkOn(colour, opacity = 1) {
  if (colour === INK) return PAPER;
  return colour === ACCENT_PALE || opacity < 0.6 ? INK : small.inkOn(colour);
}

export function lines(scene, edges, color, width, dash = "solid") {
  const trace = { ...small.lines(scene, edges, color, width), line: { color, width, dash } };
  return scene.x.length <= SVG_UP_TO ? trace : painted(trace);
}

export function arrows(scene, edges, colour, width, standoff) {
  if (scene.x.length <= SVG_UP_TO) return small.arrows(scene, edges, colour, width, standoff);
  return { ...lines(scene, edges, colour, width), meta: { arrows: { size: 3 + 1.5 * width, standoff } } };
}

/** The scene of a whole graph's figure. */
export function sceneOf(graph, figure) {
  const { x, y, customdata, meta } = figure.data.find((trace) => trace.meta?.nodes);
  return { nodes: Array.from(customdata), x, y, edges: edgesOf(meta.links, graph.drawnVirtual) };
}

const marked = (trace, marks = {}) => ({ ...trace, meta: { ...trace.meta, ...marks } });

/** Give a network's nodes another `color` and `opacity`; and where they are given, `size`, `tips` and the traces `under` them. */
export function paint(graph, figure, node, look) {
  const { color, opacity, size, tips, under, edgeColour } = look;
  figure.data = figure.data.filter((trace) => !trace.meta?.flow);
  const at = figure.data.findIndex((trace) => trace.meta?.nodes);
  const [nodes, labels] = figure.data.slice(at);
  const first = nodes.type === "scatter" ? at - 1 : at; // a small graph has paper under its nodes
  Object.assign(nodes.marker, { color, opacity });
  if (tips) nodes.meta.tips = tips;
  if (Array.isArray(labels.textfont?.color)) labels.textfont.color = color.map((each, index) => inkOn(each, opacity[index]));
  if (edgeColour && !graph.isMolecule) for (const trace of figure.data.slice(0, first)) trace.line.color = edgeColour;
  if (size) {
    for (const trace of figure.data.slice(first, at + 1)) trace.marker.size = size;
    const marks = figure.data.filter((trace) => trace.meta?.follow?.kind === "mark");
    for (const { meta } of marks) meta.follow.size = size.map((each) => each + (meta.caption ? 12 : 9));
  }
  if (under) figure.data.splice(first, 0, ...under.map((trace) => marked(trace, { flow: true })));
  follow(figure, node);
  return figure;
}

/** A scene `inRings` on its guide circles. Beside what `paint` reads, the look may ask for `captions` and a `highlight`. */
export function ringed(graph, scene, node, look) {
  const { nodes, edges, rings } = scene;
  const at = nodes.indexOf(node);
  const isSmall = nodes.length <= SVG_UP_TO;
  const width = edges.length < 600 ? 1.1 : 0.6;
  const edgeTrace = (pairs, ...style) => (graph.directed ? arrows(scene, pairs, ...style, nodeSize(nodes.length) / 2) : lines(scene, pairs, ...style));
  const colours = Object.fromEntries(nodes.map((each) => [each, FAINT]));
  const parts = network({ ...graph, colours }, { ...scene, links: edges.flatMap((edge) => edge.slice(0, 2)) }, 0, { edgeColour: null, captions: look.captions && isSmall });
  const data = [
    graph.virtual && lines(scene, edges.filter((edge) => edge[2]), FAINT, 0.7 * width, "dash"),
    edgeTrace(edges.filter((edge) => !edge[2]), FAINT, width),
    look.highlight && marked(edgeTrace(edges.filter(([source, target]) => source === at || target === at), INK, 1.5)),
    isSmall && points(scene, PAPER, 0),
    parts.nodes,
    ...parts.names.map(withoutCentre),
    marked(ring(scene, at, look.size[at], ACCENT)),
    caption(graph, scene, at, look.size[at], ACCENT),
  ].filter(Boolean);

  const reach = rings + 0.045 * (2 * rings);
  const axis = () => ({ visible: false, range: [-reach, reach] });
  const layout = { ...frame(graph, scene, `${graph.name} ${node} ${rings}`, 0, { stretch: 1 }), xaxis: axis(), yaxis: axis() };
  const figure = paint(graph, { data, layout }, node, look);
  const circles = (wave) => Float32Array.from(range(74 * rings), (step) => (step % 74 < 73 ? Math.floor(1 + step / 74) * wave((Math.PI * (step % 74)) / 36) : NaN));
  figure.data.unshift({ ...lines(scene, [], GRID, 1.5), x: circles(Math.cos), y: circles(Math.sin) });
  return figure;
}

/** Names beside nodes leave out the selected one, which has its own. */
function withoutCentre(names) {
  if (!names.meta?.caption) return names;
  const kept = where(names.x, (x, at) => Boolean(x || names.y[at]));
  return { ...names, ...small.placesOf(names, kept), text: take(names.text, kept) };
}

/** The card of the graph, or on a large one of the node's surroundings, with those that it does not hear faded. */
export function neighbours(graph, colours, node, sources) {
  const heard = new Set([...sources, node]);
  const look = (nodes) => ({ color: take(colours, nodes), opacity: nodes.map((each) => (heard.has(each) ? 1 : 0.25)) });
  if (colours.length <= SVG_UP_TO) return { figure: (figure) => paint(graph, figure, node, look(range(colours.length))) };
  if (graph.isMolecule) return STALE;
  const scene = inRings(graph, node, 3, clip(heard.size, 10, SVG_UP_TO));
  const count = scene.nodes.length;
  const size = scene.nodes.map(() => Math.min(nodeSize(count), 900 / count));
  const captions = count <= 30 && longest(take(graph.captions, scene.nodes)) <= 3;
  const figure = ringed(graph, scene, node, { ...look(scene.nodes), size, highlight: true, captions });
  figure.layout.meta.fit = [540, 340];
  return { figure };
}
