// Heads on the graph, as explorer/figures/attention/ draws them. A test holds the two equal.
import { argsort, range, sum, take, where } from "./arrays.js";
import { format, plain, text } from "./format.js";
import {
  ACCENT, FAINT, GRID, INK, WARM, arrows, axis, caption, clip, cut, extent, frame, halo, lines, longest, network, nodeSize, painted, pickable, placesOf, points, ring, words,
} from "./traces.js";

/** A weight's place on the colour scale: −1 for far below even, 0 for even, 1 for far above. */
export const tone = (relative) => Math.log2(clip(relative, 1 / 4, 4)) / 2;
export const weightDigits = (senders) => (senders <= 25 ? 2 : senders <= 500 ? 3 : 4);
const stepOf = (relative) => Math.round(4 * tone(relative)) || 0;

/** The scene's arrows, each { at: its message, x, y }, and its loops. */
function routes(scene, layer, node) {
  const drawn = layer.inside(scene).filter((at) => !layer.isGlobal || layer.target[at] === node);
  const ends = (at) => [scene.local[layer.source[at]], scene.local[layer.target[at]]];
  const pair = (one, other) => one * scene.nodes.length + other;
  const pairs = new Set(drawn.map((at) => pair(...ends(at))));
  const [messages, loops] = [[], []];
  for (const at of drawn) {
    const [one, other] = ends(at);
    const along = (place) => [pairs.has(pair(other, one)) ? (place[one] + place[other]) / 2 : place[one], place[other], NaN];
    if (one !== other) messages.push({ at, x: along(scene.x), y: along(scene.y) });
    else if (layer.senders[at] > 1) loops.push({ at, x: [scene.x[one]], y: [scene.y[one]] });
  }
  return { messages, loops };
}

const stepped = (marks, layer, head) => marks.map((mark) => ({ ...mark, step: stepOf(layer.relative(mark.at, head)) }));

/** A trace for each step of the colour scale that some of the `marks` are on. */
function bySteps(graph, marks, trace) {
  return graph.steps.flatMap(([step, colour, opacity, width]) => {
    const here = marks.filter((mark) => mark.step === step);
    const places = { x: Float32Array.from(here.flatMap((mark) => mark.x)), y: Float32Array.from(here.flatMap((mark) => mark.y)) };
    return here.length ? [painted(trace(places, colour, width), { opacity })] : [];
  });
}

function weightTraces(graph, messages, loops, size, ringSize = size, scale = 1) {
  const arrow = (places, colour, width) => ({
    ...lines(places, [], colour, scale * width), ...places, meta: { arrows: { size: scale * (5.5 + 2.7 * width), standoff: size / 2 } },
  });
  const circle = (places, colour, width) => points(places, colour, ringSize + 4 + width, { symbol: "circle-open", line: { width: 0.8 * width } });
  return [...bySteps(graph, messages, arrow), ...bySteps(graph, loops, circle)];
}

function backdropOf(graph, scene, small, withEdges) {
  const size = Math.min(0.8 * nodeSize(scene.nodes.length), 24) * (small ? 0.8 : 1);
  const drawn = network(graph, scene, size, { edgeColour: withEdges && GRID, captions: !small });
  if (!small) return drawn;
  const layout = { ...frame(graph, scene, null, 0.07), dragmode: false };
  return { ...drawn, edges: drawn.edges.map((trace) => painted(trace)), nodes: painted(drawn.nodes), layout };
}

export function headGraph(graph, scene, layer, node, { head, small = false, off, named = true, backdrop = undefined }) {
  const { size, edges, nodes, names, layout } = backdrop ?? backdropOf(graph, scene, small, off || layer.isGlobal);
  const { messages, loops } = routes(scene, layer, node);
  const rings = stepped(loops, layer, head).filter(({ step }) => step || !small);
  const weights = off ? [] : weightTraces(graph, stepped(messages, layer, head), rings, size);
  const tip = (label, told) => {
    const values = scene.nodes.map(() => NaN);
    for (const at of told) if (scene.local[layer.source[at]] >= 0) values[scene.local[layer.source[at]]] = layer.weights[head][at];
    return { label, values };
  };
  const tips = small ? [] : [tip("Weight on itself", loops.map(({ at }) => at)), tip(`Weight from ${graph.captions[node]}`, layer.to(node))];
  const marked = where(scene.nodes, (each) => layer.informants.includes(each));
  const ringed = size + (small ? 1 : 7);
  const over = [ring(scene, scene.local[node], ringed, INK)];
  if (marked.length) over.unshift(points(placesOf(scene, marked), INK, size, { symbol: "circle-open", line: { width: 2 } }));
  const data = [...edges, ...weights, { ...nodes, meta: { ...nodes.meta, tips } }, ...names, ...over.map((trace) => ({ ...trace, type: nodes.type }))];
  return { data: named ? [...data, caption(graph, scene, scene.local[node], ringed, INK)] : data, layout };
}

export function star(graph, scene, layer, node, head) {
  const every = layer.to(node);
  const count = scene.nodes.length;
  const centre = scene.local[node];
  const size = clip(620 / count, 13, 46);
  const heard = every.filter((at) => scene.local[layer.source[at]] >= 0).map((at) => (
    { at, sender: scene.local[layer.source[at]], weight: layer.weights[head][at], share: layer.shares[head][at] || 0 }));
  const turns = range(40).map((k) => (Math.PI * k) / 39);
  const loop = { x: turns.map((turn) => 0.2 * Math.sin(2 * turn) * Math.sin(turn)), y: turns.map((turn) => 0.56 * Math.sin(turn)) };
  const data = heard.map(({ at, sender, share }) => {
    const [, colour, opacity] = graph.steps.find(([step]) => step === stepOf(layer.relative(at, head)));
    const width = 1.2 + 13 * share;
    return { ...(sender === centre ? { ...lines(scene, [], colour, width), ...loop } : arrows(scene, [[sender, centre]], colour, width, size / 2 + 7, 1.45)), opacity };
  });

  const written = take(heard, argsort(heard.map(({ weight }) => -Math.abs(weight))).slice(0, count <= 14 ? 14 : 6));
  const spots = written.map(({ sender, share }) => {
    const [x, y] = [scene.x[sender], scene.y[sender]];
    const aside = (x < 0 ? -1 : 1) * (0.05 + 0.06 * Math.abs(y) + 0.04 * share); // the upper side of the arrow
    return sender === centre ? [0, 0.66] : [0.66 * x - aside * y, 0.66 * y + aside * x];
  });
  const numbers = written.map(({ sender, weight }) => (sender === centre ? "itself " : "") + format(weight, `.${weightDigits(every.length)}f`));
  const colours = take(graph.colours, scene.nodes);
  const from = range(count).map((place) => heard.filter(({ sender }) => sender === place));
  const marked = from.map((told) => told.some(({ at }) => layer.planted[at]));
  const tip = { label: "Weight", values: from.map((told) => sum(told.map(({ weight }) => weight))) };
  const labels = [
    words({ x: spots.map(([x]) => x), y: spots.map(([, y]) => y) }, numbers, { color: INK, size: 18, shadow: halo(3, 3, 3, 3, 3, 3) }),
    pickable(points(scene, colours, size, { line: { color: INK, width: marked.map((flag) => 3 * +flag) } }), graph, scene, [tip]),
    ring(scene, centre, size, INK),
  ];
  const captions = take(graph.captions, scene.nodes);
  const names = captions.map((name) => plain(cut(name, 14)));
  const fits = longest(captions) <= size / 11.5;
  if (fits) labels.push(words(scene, names, { color: colours.map((colour) => (colour === FAINT ? INK : "#ffffff")), size: 17, weight: 600 }));
  if (count <= 26) {
    const beside = { x: scene.x, y: scene.y.map((y) => y + (y > 0.01 ? 1 : -1) * (0.045 + size / 380)) };
    labels.push(words(beside, names.map((name, at) => (marked[at] ? "★ " : "") + (fits ? "" : name)), { color: INK, size: 16, shadow: halo(3, 3) }));
  }
  return { data: [...data, ...labels], layout: { ...frame(graph, { x: [-1.1, 1.1], y: [-1.12, 1] }, "star"), dragmode: false } };
}

export function everyHead(graph, scene, layers, node, { grid, side }) {
  const [targets] = grid.data;
  const size = clip((0.26 * side) / Math.sqrt(scene.nodes.length), 3, 14);
  const [x, y] = [scene.x, scene.y].map((values) => {
    const [low, high] = extent(values);
    return (value) => (0.78 * (value - (low + high) / 2)) / Math.max(high - low, 1e-3);
  });
  const drawn = layers.map((layer) => routes(scene, layer, node));
  const tiles = Array.from(targets.x, (across, k) => {
    const [head, row] = [across - 1, -targets.y[k] - 1];
    const moved = (mark) => ({ ...mark, x: mark.x.map((each) => across + x(each)), y: mark.y.map((each) => targets.y[k] + y(each)) });
    const [messages, loops] = [drawn[row].messages, drawn[row].loops].map((marks) => stepped(marks, layers[row], head).map(moved));
    return { messages, loops, ...moved(scene), colours: take(graph.colours, scene.nodes) };
  });
  const all = (name) => tiles.flatMap((tile) => tile[name]);
  const weights = weightTraces(graph, all("messages"), all("loops"), size, size - 2, clip(side / 330, 0.5, 1));
  return { ...grid, data: [...weights, painted(points({ x: all("x"), y: all("y") }, all("colours"), size)), targets] };
}

/** `groups` and `colours` are those of the scene's nodes. */
export function matrix(graph, scene, layer, node, head, groups, colours) {
  const count = scene.nodes.length;
  const order = argsort(groups.map((group) => (group < 0 ? Infinity : group)));
  const place = argsort(order);
  const names = scene.nodes.map((each) => plain(cut(graph.captions[each], 16)));
  const inside = layer.inside(scene);
  const filled = (empty, value) => {
    const rows = range(count).map(() => range(count).fill(empty));
    for (const at of inside) {
      const [listener, sender] = [scene.local[layer.target[at]], scene.local[layer.source[at]]];
      rows[place[listener]][place[sender]] = value(at, names[listener], names[sender]);
    }
    return rows;
  };
  const weights = layer.weights[head];
  const tips = inside.length <= 3000
    ? { text: filled("", (at, ...ends) => text("{} gives {} {:.3f}<br>{:.2f}× even", ...ends, weights[at], layer.relative(at, head))), hoverinfo: "text" }
    : { customdata: filled(NaN, (at) => weights[at]), hovertemplate: "Weight %{customdata:.3g}<extra></extra>" };
  const gap = +(count <= 80);
  const scale = { zmin: -1, zmax: 1, colorscale: [[0, WARM], [0.5, GRID], [1, ACCENT]], showscale: false };
  const cells = { type: "heatmap", z: filled(NaN, (at) => tone(layer.relative(at, head))), ...scale, hoverongaps: false, xgap: gap, ygap: gap, ...tips };

  const margin = -0.5 - Math.max(0.6, 0.018 * count);
  const edge = place.map(() => margin);
  const strips = [{ x: edge, y: place }, { x: place, y: edge }].map((places) => pickable(points(places, colours, Math.min(400 / count, 14)), graph, scene));
  const [low, high] = [-0.5, count - 0.5];
  const shape = (type, x0, x1, y0, y1, color = FAINT, width = 1) => ({ type, x0, x1, y0, y1, line: { color, width } });
  const cuts = where(order, (each, k) => k > 0 && groups[each] !== groups[order[k - 1]]).map((k) => k - 0.5);
  const row = place[scene.local[node]];
  const shapes = [
    shape("rect", low, high, low, high),
    ...cuts.flatMap((at) => [shape("line", at, at, low, high), shape("line", low, high, at, at)]),
    shape("rect", low, high, row - 0.5, row + 0.5, INK, 1.5),
  ];
  const ticks = { tickvals: range(count), ticktext: take(names, order), tickfont: { size: 11 }, showticklabels: count <= 42 };
  const xaxis = axis({ range: [2 * margin + 0.5, high], side: "top", title: { text: "Sender", standoff: 4 }, ...ticks });
  const yaxis = axis({ range: [high, 2 * margin + 0.5], title: { text: "Listener", standoff: 10 }, ...ticks });
  return { data: [cells, ...strips], layout: { ...graph.layout, xaxis, yaxis, shapes } };
}

/** `sampled_curves`, from a `blank` of one line. Each of `series` is { name, values, color, dash, named }. */
export function sampledCurves(blank, now, series) {
  const [low, top] = extent([0, ...series.flatMap(({ values }) => values)]).map((end) => Math.sign(end) * roundedUp(Math.abs(end)));
  const high = top > low ? top : 1;
  const data = series.flatMap(({ name, values, color, dash }) => [values.slice(now), values.slice(0, now + 1)].map((y, k) => (
    { ...blank.data[k], y, name: plain(name), line: { color, width: 2, dash } })));
  const { yaxis, margin, annotations: [label] } = blank.layout;
  const room = 0.04 * (high - low);
  const ticks = low === 0 && high === 1 ? { tickvals: [0, 0.5, 1], ticktext: ["0", "0.5", "1"] } : {};
  const layout = {
    ...blank.layout,
    yaxis: { ...yaxis, range: [low - room, high + room], ...ticks },
    margin: { ...margin, r: 14 + 6 * Math.max(8, longest(series.map(({ name }) => name))) },
    annotations: series.filter(({ named }) => named).map(({ name, values, color }) => (
      { ...label, text: plain(name), y: clip((values.at(-1) - low) / (high - low), 0, 1), font: { color } })),
  };
  return { data, layout };
}

function roundedUp(size) {
  const unit = size > 0 ? 10 ** Math.floor(Math.log10(size)) : 0;
  return unit * ([1, 1.5, 2, 3, 4, 6, 8].find((step) => step * unit >= size) ?? 10);
}
