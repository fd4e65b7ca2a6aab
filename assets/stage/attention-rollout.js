// Attention multiplied through the layers, and its two figures: rollout.py and maps.py, for a node picked in the browser.
import { range, take, where } from "./arrays.js";
import { plain } from "./format.js";
import { ACCENT, FAINT, INK, PAPER, axis, caption, cut, extent, halo, lines, network, nodeSize, painted, points, ring, words } from "./traces.js";

const WIDTHS = range(15).map((k) => 0.004 * 1.5 ** k);

/** `held` is [steps + 1][nodes], and `flows` has each step's messages, the last step's first. `column` names the weights. */
export function rolledOut(steps, route, count, node, column) {
  const zeros = () => new Float64Array(count);
  const depth = steps.length;
  const held = range(depth + 1).map(zeros);
  const read = route.skip === "jumping" ? held.slice(1) : held.slice(-1);
  for (const row of read) row[node] = 1 / read.length;
  const direct = zeros();
  const flows = [];
  for (let step = depth; step > 0; step--) {
    const messages = [];
    for (const { source, target, [column]: weights } of steps[step - 1]) {
      for (let at = 0; at < target.length; at++) if (held[step][target[at]]) messages.push({ source: source[at], target: target[at], share: weights[at] });
    }
    const totals = (end) => messages.reduce((sums, message) => ((sums[message[end]] += message.share), sums), zeros());
    const skip = step < depth || route.last_skips ? route.skip : "none";
    const initial = skip === "initial" ? route.initial_share : 0;
    const here = held[step].map((share) => (1 - initial) * share);
    const passed = ["residual", "gated"].includes(skip) ? 0.5 : 1;
    const total = totals("target");
    for (const message of messages) message.share *= (passed * here[message.target]) / Math.max(total[message.target] + route.own_message, 1e-30);
    const [heard, sent] = [totals("target"), totals("source")];
    for (let each = 0; each < count; each++) {
      const stays = here[each] - heard[each];
      held[step - 1][each] += sent[each] + (stays > 1e-9 * here[each] ? stays : 0);
      direct[each] += initial * held[step][each];
    }
    flows.push({ step, messages, sent });
  }
  held[0] = held[0].map((share, each) => share + direct[each]);
  return { held, flows };
}

/** `edges` are [source, target, share]. */
function flowLines(places, edges, widest) {
  return WIDTHS.flatMap((width, k) => {
    const pairs = edges.filter(([, , share]) => share > width && !(share > WIDTHS[k + 1]));
    return pairs.length ? [painted(lines(places, pairs, ACCENT, 0.4 + widest * width ** 0.8), { opacity: 0.45 })] : [];
  });
}

export function rolloutGraph(graph, scene, { held, flows }, node, backdrop) {
  const count = scene.nodes.length;
  const behind = backdrop ?? network(graph, scene, 0.33 * nodeSize(count), { edgeColour: FAINT, captions: false });
  const carried = new Float64Array(count * count);
  for (const { source, target, share } of flows.flatMap((flow) => flow.messages)) {
    const [one, other] = [scene.local[source], scene.local[target]];
    if (one >= 0 && other >= 0 && one !== other) carried[one * count + other] = Math.max(carried[one * count + other], share);
  }
  const edges = where(carried).map((pair) => [Math.floor(pair / count), pair % count, carried[pair]]);
  const shares = take(held[0], scene.nodes);
  const size = shares.map((share) => Math.max(80 * Math.sqrt(share), behind.size));
  const marker = { ...behind.nodes.marker, size, opacity: shares.map((share) => (share > 0 ? 1 : 0.3)) };
  const at = scene.local[node];
  const named = where(shares, (share, k) => share >= 0.045 && k !== at);
  const [bottom, top] = extent(scene.y);
  const below = { x: take(scene.x, named), y: named.map((k) => scene.y[k] - ((top - bottom) * (size[k] / 2 + 11)) / 540) };
  const font = { color: INK, size: 13, weight: 600, shadow: halo(2, 2, 2, 2, 2, 2, 2, 2) };
  const data = [
    ...behind.edges,
    ...flowLines(scene, edges, 22),
    points(scene, PAPER, size),
    { ...behind.nodes, marker, meta: { ...behind.nodes.meta, tips: [{ label: "Share of the answer", values: shares }] } },
    ...behind.names,
    ring(scene, at, size[at], ACCENT),
    caption(graph, scene, at, size[at], ACCENT),
    words(below, named.map((k) => plain(cut(graph.captions[scene.nodes[k]], 12))), font),
  ];
  return { data, layout: behind.layout };
}

export function rolloutPaths(graph, { held, flows }, nodes, xaxis) {
  const count = nodes.length;
  const rows = new Map(nodes.map((node, row) => [node, row]));
  const places = { x: held.flatMap((_, step) => nodes.map(() => step)), y: held.flatMap(() => nodes.map((_, row) => -row)) };
  const edges = flows.flatMap(({ step, messages, sent }) => {
    const edge = (source, target, share) => [(step - 1) * count + rows.get(source), step * count + rows.get(target), share];
    const inside = messages.filter(({ source, target }) => rows.has(source) && rows.has(target));
    const kept = nodes.map((node) => edge(node, node, Math.min(held[step - 1][node] - sent[node], held[step][node]))); // by skips
    return [...inside.map(({ source, target, share }) => edge(source, target, share)), ...kept];
  });
  const shares = held.flatMap((row) => take(row, nodes));
  const everyone = held.flatMap(() => nodes);
  const scale = Math.sqrt(Math.min(1, 12 / flows.length));
  const names = nodes.map((node) => plain(cut(graph.captions[node], 16)));
  const sizes = shares.map((share) => scale * (4 + 30 * Math.sqrt(share)));
  const dots = {
    ...points(places, take(graph.colours, everyone), sizes, { opacity: shares.map((share) => (share > 0 ? 1 : 0.2)) }),
    customdata: everyone,
    hovertext: held.flatMap(() => names),
    meta: { nodes: true, tips: [{ label: "Share of the answer", values: shares }] },
  };
  const yaxis = axis({ range: [0.4 - count, 0.6], tickvals: range(count).map((row) => -row), ticktext: names });
  return { data: [...flowLines(places, edges, 26 * scale), dots], layout: { ...graph.layout, xaxis, yaxis } };
}
