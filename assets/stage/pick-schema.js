// The typed graph round the selected node (explorer/app/lenses/relations/schema.py, `relations.typed_graph`).
import { take, where } from "./arrays.js";
import { sceneNear } from "./attention-scenes.js";
import { follow } from "./follow.js";
import { html, raw } from "./format.js";
import { STALE } from "./select.js";
import { ACCENT, INK, PAPER, arrows, caption, lines, network, nodeSize, pairsOf, points, ring } from "./traces.js";

export function near(node, { graph, most, strokes, stroke, types, legend, footer }) {
  if (node >= graph.ids.length) return STALE; // the virtual node
  const scene = sceneNear(graph, node, most);
  const pairs = pairsOf(scene.links);
  const inside = Array.from(stroke).filter((_, edge) => scene.local[graph.links[2 * edge]] >= 0 && scene.local[graph.links[2 * edge + 1]] >= 0);
  const shown = take(pairs, where(inside, (each) => each >= 0));
  const size = nodeSize(scene.nodes.length);
  const width = shown.length < 150 ? 1.8 : shown.length < 1000 ? 1.1 : 0.6;
  const edges = strokes.map((colour, index) => {
    const own = take(pairs, where(inside, (each) => each === index));
    if (graph.directed && shown.length <= 400) return arrows(scene, own, colour, width, size / 2);
    return { ...lines(scene, own, colour, width), opacity: shown.length < 400 ? 0.85 : 0.5 };
  });

  const touched = new Set(shown.flat());
  const opacity = scene.nodes.map((_, at) => (touched.has(at) || shown.length === pairs.length ? 1 : 0.25));
  const { nodes, names: [names], layout } = network(graph, scene, size, { edgeColour: null, captions: true });
  nodes.marker.opacity = opacity;
  if (types) nodes.meta.tips = [{ label: "type", values: take(types, scene.nodes) }];
  const at = scene.local[node];
  if (names.meta) {
    const named = names.x.map((x, index) => (x === scene.x[at] && names.y[index] === scene.y[at] ? node : -1));
    names.meta.follow = { kind: "others", nodes: named, x: names.x, y: names.y, text: names.text };
  } else {
    names.textfont.color = names.textfont.color.map((ink, index) => (opacity[index] < 0.6 || graph.pale ? INK : ink));
  }
  const data = [...edges, points(scene, PAPER, size), nodes, names, { ...ring(scene, at, size, ACCENT), meta: {} }, caption(graph, scene, at, size, ACCENT)];
  follow({ data }, node);
  return { figure: { data, layout }, footer: html(footer, raw(legend), scene.note) };
}
