// The part of a graph round one node, as explorer/analysis/attention/scenes.py chooses and places it.
import { range, sum, take, where } from "./arrays.js";
import { text } from "./format.js";
import { extent, pairsOf, placesOf } from "./traces.js";

const ROUNDS = 40;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
export const ascending = (numbers) => [...new Set(numbers)].sort((a, b) => a - b);

/** These nodes, with the edges between them. `local` is each node's place among them, or −1. */
export function sceneOf(graph, nodes, places, note = "") {
  const local = new Int32Array(graph.ids.length).fill(-1);
  for (const [at, node] of nodes.entries()) local[node] = at;
  const links = [];
  for (let end = 0; end < graph.links.length; end += 2) {
    const [one, other] = [local[graph.links[end]], local[graph.links[end + 1]]];
    if (one >= 0 && other >= 0) links.push(one, other);
  }
  return { nodes, local, links, note, ...places };
}

/** A small graph whole, or else the `most` nodes nearest to this one. */
export function sceneNear(graph, node, most) {
  const count = graph.ids.length;
  const known = (nodes, note) => sceneOf(graph, nodes, placesOf(graph, nodes), note && text(note, nodes.length, count));
  if (!graph.tiles) return known(range(count));
  if (graph.tiles[node] >= 0) return known(where(graph.tiles, (tile) => tile === graph.tiles[node]), "{} of {:,}");
  const scene = known(ascending(nearest(graph, node, most)), "the nearest {} of {:,}");
  return Number.isFinite(scene.x[0]) ? scene : { ...scene, ...placed(scene.nodes.length, scene.links) };
}

const neighboursOf = new WeakMap();

function nearest({ ids, links }, node, most) {
  if (!neighboursOf.has(links)) {
    const lists = Array.from(ids, () => []);
    for (let end = 0; end < links.length; end++) lists[links[end]].push(links[end ^ 1]);
    neighboursOf.set(links, lists);
  }
  const found = new Set([node]);
  for (const each of found) {
    for (const next of ascending(neighboursOf.get(links)[each])) if (found.size < most) found.add(next);
  }
  return [...found];
}

function dot(a, b) {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

const mean = (values) => sum(values) / values.length;

function placed(count, links) {
  const all = range(count);
  const wanted = distances(count, links);
  let [x, y] = scaled(wanted);
  /** Each node's sum over the others of `pull(node, other, distance)` times the way from the other to it. */
  const sums = (pull) => {
    const [alongX, alongY] = [all.map(() => 0), all.map(() => 0)];
    for (let i = 0; i < count; i++) {
      for (let j = 0; j < count; j++) {
        const dx = x[i] - x[j];
        const dy = y[i] - y[j];
        const times = i === j ? 0 : pull(i, j, Math.sqrt(dx * dx + dy * dy) + 1e-6);
        alongX[i] += times * dx;
        alongY[i] += times * dy;
      }
    }
    return [alongX, alongY];
  };
  const move = (pull) => ([x, y] = sums(pull).map((along, k) => along.map((step, i) => [x, y][k][i] + step)));

  const total = wanted.map((row) => sum(row.map((length) => (length ? 1 / length ** 2 : 0))));
  for (let round = 0; round < ROUNDS; round++) move((i, j, apart) => (1 / apart - 1 / wanted[i][j]) / wanted[i][j] / total[i]);
  const gap = 1.7 * Math.sqrt(sum([x, y].map((values) => dot(values, values) / count - mean(values) ** 2)) / count);
  for (let round = 0; round < ROUNDS / 4; round++) move((_, __, apart) => 0.3 * Math.max(gap / apart - 1, 0));

  const [[left, right], [bottom, top]] = [extent(x), extent(y)];
  const height = Math.max(top - bottom, (right - left) / 3);
  return { x: x.map((each) => Math.fround(1.5 * ((each - left) / (right - left)))), y: y.map((each) => Math.fround((each - bottom) / height)) };
}

/** Along the edges, of which one is longer the fewer neighbours its ends share. */
function distances(count, links) {
  const linked = range(count).map(() => new Float64Array(count));
  for (const [one, other] of pairsOf(links)) linked[one][other] = linked[other][one] = +(one !== other);
  const degree = linked.map(sum);
  const length = (i, j) => (linked[i][j] ? (degree[i] + degree[j] - 2 * dot(linked[i], linked[j])) ** 0.4 : Infinity);
  const apart = linked.map((row, i) => row.map((_, j) => (i === j ? 0 : length(i, j))));
  for (const [k, via] of apart.entries()) {
    for (const row of apart) for (let j = 0; j < count; j++) row[j] = Math.min(row[j], row[k] + via[j]);
  }
  return apart;
}

/** Classical scaling, by power iteration. */
function scaled(wanted) {
  const means = wanted.map((row) => dot(row, row) / row.length);
  const overall = mean(means);
  const products = wanted.map((row, i) => row.map((length, j) => (means[i] + means[j] - overall - length ** 2) / 2));
  const times = (vector) => products.map((row) => dot(row, vector));
  const plus = (a, b, factor = 1) => a.map((value, i) => value + factor * b[i]);
  const unit = (vector, length = Math.sqrt(dot(vector, vector))) => vector.map((value) => value / length);
  const spiral = [Math.cos, Math.sin].map((wave) => wanted.map((_, i) => wave(GOLDEN_ANGLE * i)));
  let [x, y] = spiral;
  for (let round = 0; round < ROUNDS; round++) {
    x = unit(plus(times(x), x));
    y = plus(times(y), y);
    y = unit(plus(y, x, -dot(x, y)));
  }
  return [x, y].map((vector, k) => plus(spiral[k].map((value) => 0.3 * value), vector, Math.sqrt(Math.abs(dot(vector, times(vector))))));
}

/** The node, with these senders in a circle round it. */
export function starScene(graph, node, senders) {
  const others = ascending(senders).filter((sender) => sender !== node);
  const gap = Math.max(1, others.length / 7);
  const nodes = ascending([...others, node]);
  const angle = (sender) => Math.PI / 2 - (2 * Math.PI * (others.indexOf(sender) + gap)) / (others.length - 1 + 2 * gap);
  const [x, y] = [Math.cos, Math.sin].map((wave) => nodes.map((each) => (each === node ? 0 : Math.fround(wave(angle(each))))));
  return sceneOf(graph, nodes, { x, y });
}

/** One layer's weights on its messages, as `weights.Attention`. Heads count from 0. */
export class Layer {
  constructor({ source, target, senders, weights, shares, planted, informants, isGlobal }) {
    this.source = source;
    this.target = target;
    this.senders = senders;
    this.weights = weights;
    this.shares = shares ?? weights;
    this.planted = planted ?? [];
    this.informants = informants;
    this.isGlobal = isGlobal;
    this.known = new Map();
  }

  relative(message, head) {
    return Math.fround(this.shares[head][message] * this.senders[message]);
  }

  /** The messages to a node. */
  to(node) {
    const found = [];
    for (let at = this.target.indexOf(node); at >= 0; at = this.target.indexOf(node, at + 1)) found.push(at);
    return found;
  }

  /** The messages within a scene. */
  inside(scene) {
    if (!this.known.has(scene)) {
      const found = [];
      for (let at = 0; at < this.target.length; at++) if (scene.local[this.target[at]] >= 0 && scene.local[this.source[at]] >= 0) found.push(at);
      this.known.set(scene, found);
    }
    return this.known.get(scene);
  }

  /** The messages to a node, ordered by sender, with its own last. Keeps the `most` that any head weighs most. */
  heardBy(node, most) {
    const isOwn = (at) => +(this.source[at] === node);
    const strength = (at) => Math.max(...this.weights.map((head) => Math.abs(head[at])));
    const kept = this.to(node).sort((a, b) => isOwn(b) - isOwn(a) || (isOwn(a) ? 0 : strength(b) - strength(a))).slice(0, most);
    return kept.sort((a, b) => isOwn(a) - isOwn(b) || this.source[a] - this.source[b] || a - b);
  }

  star(graph, node, most) {
    return starScene(graph, node, take(this.source, this.heardBy(node, most)));
  }
}
