// The traces that follow the selected node in any figure: those with `meta.follow` (explorer/figures/following.py).
import { path, take, where } from "./arrays.js";

const KINDS = {
  /** A ring or a name at the node. */
  mark(trace, { x, y, size, text }, at) {
    const here = at < 0 ? [] : [at];
    Object.assign(trace, { x: take(x, here), y: take(y, here) }, text && { text: take(text, here) });
    if (typeof size !== "number") trace.marker.size = at < 0 ? 0 : size[at];
  },
  /** The names of some nodes, but for the selected one. */
  others(trace, { x, y, text }, at) {
    const kept = where(text, (_, index) => index !== at);
    Object.assign(trace, { x: take(x, kept), y: take(y, kept), text: take(text, kept) });
  },
  /** The points of a line or a shape that belong to the node. */
  outline(trace, { x, y, nodes }, at) {
    const own = where(nodes, (node) => node === nodes[at]);
    Object.assign(trace, { x: take(x, own), y: take(y, own) });
  },
  /** The node's own edges. */
  edges(trace, { x, y, links, head }, at) {
    const pairs = [];
    for (let end = 0; end < links.length; end += 2) if (links[end] === at || links[end + 1] === at) pairs.push([links[end], links[end + 1]]);
    Object.assign(trace, path(x, y, pairs));
    if (trace.marker) trace.marker.size = pairs.flatMap(() => [0, head, 0]);
  },
};

/** Move these traces to `node`. False if the figure has none. */
export function follow(figure, node) {
  const traces = figure.data.filter((trace) => trace.meta?.follow);
  for (const trace of traces) {
    const { kind, nodes } = trace.meta.follow;
    KINDS[kind](trace, trace.meta.follow, nodes.indexOf(node));
  }
  return traces.length > 0;
}
