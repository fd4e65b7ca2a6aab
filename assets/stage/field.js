// A node's receptive field: a walk over the edges, and its layout in rings (explorer/analysis/receptive_field/reach.py).
import { argsort, range, take, where } from "./arrays.js";
import { text } from "./format.js";

export const sendersOf = ({ starts, senders }, node) => senders.slice(starts[node], starts[node + 1]);

/** Each node's `hops` to this one, infinite without a route, and the next node `onward` on one shortest route. */
export function search(heard, node) {
  const hops = Array(heard.starts.length - 1).fill(Infinity);
  const onward = Array(hops.length).fill(-1);
  const queue = [node];
  hops[node] = 0;
  for (const listener of queue) {
    for (const sender of sendersOf(heard, listener)) {
      if (hops[sender] < Infinity) continue;
      hops[sender] = hops[listener] + 1;
      onward[sender] = listener;
      queue.push(sender);
    }
  }
  return { hops, onward };
}

/** The hop after which the field stops growing. */
export const farthest = (hops) => hops.reduce((most, hop) => (hop > most && hop < Infinity ? hop : most), 0);
export const within = (hops, radius) => hops.reduce((count, hop) => count + +(hop <= radius), 0);

/** From a node back through each of these `heard` in turn: how many walks end at each node, after 0, 1 … steps. */
export function* walks(steps, node, count) {
  let copies = new Float64Array(count);
  copies[node] = 1;
  yield copies;
  for (const { starts, senders } of steps) {
    const next = new Float64Array(count);
    copies.forEach((ways, listener) => {
      if (ways) for (let at = starts[listener]; at < starts[listener + 1]; at++) next[senders[at]] = Math.min(next[senders[at]] + ways, 1e300);
    });
    yield (copies = next);
  }
}

/** [source, target, isVirtual] for each edge of a flat list of ends. */
export const edgesOf = (ends, virtual) => range(ends.length / 2).map((edge) => [ends[2 * edge], ends[2 * edge + 1], virtual?.[edge]]);

/** The field as a scene with a ring for each hop. Each node gets a wedge for those that are heard through it. */
export function inRings(graph, node, depth, most = graph.mostInRings) {
  const { hops, onward } = search(graph.heard, node);
  const inside = where(hops, (hop) => hop <= depth);
  const nodes = take(inside, argsort(take(hops, inside)).slice(0, most)).sort((a, b) => a - b);
  const rings = range(farthest(take(hops, nodes)) + 1).map(() => []);
  for (const each of nodes) rings[hops[each]].push(each);

  const [wedge, start, turn] = range(3).map(() => new Float64Array(hops.length));
  for (const ring of rings.slice(1).reverse()) {
    for (const each of ring) wedge[onward[each]] += wedge[each] ||= 1 / hops[each];
  }
  for (const [hop, ring] of rings.entries()) {
    if (!hop) continue;
    const used = new Map();
    const middles = ring.map((each) => {
      start[each] = used.get(onward[each]) ?? start[onward[each]];
      used.set(onward[each], start[each] + wedge[each]);
      return (start[each] + wedge[each] / 2) / wedge[node];
    });
    const eased = Math.min(ring.length / 20 / hop, 0.5); // a crowded ring is eased towards even steps
    for (const [rank, at] of argsort(middles).entries()) turn[ring[at]] = middles[at] + ((rank + 0.5) / ring.length - middles[at]) * eased;
  }

  const place = new Map(nodes.map((each, at) => [each, at]));
  const all = edgesOf(graph.edges, graph.virtual).filter(([source, target]) => place.has(source) && place.has(target));
  const kept = all.length > 600 ? all.filter(([source, target]) => onward[source] === target || onward[target] === source) : all;
  const notes = [];
  if (nodes.length < inside.length) notes.push(text("the nearest {:,} of {:,} nodes", nodes.length, inside.length));
  if (kept.length < all.length) notes.push("one shortest route from each node");
  const along = (wave) => Float32Array.from(nodes, (each) => hops[each] * wave(2 * Math.PI * turn[each]));
  const edges = kept.map(([source, target, isVirtual]) => [place.get(source), place.get(target), isVirtual]);
  return { nodes, x: along(Math.cos), y: along(Math.sin), edges, rings: Math.max(rings.length - 1, 1), note: notes.join("; ") };
}
