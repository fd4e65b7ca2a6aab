// Paints scatter traces on a 2D canvas. A page can hold any number of these, and needs no WebGL.
import { ANY_SIDE, BELOW_OR_ABOVE, clearestPlace } from "./caption.js";
import { drawnLayout } from "./internals.js";
import { same } from "./same.js";

export const at = (value, index) => (typeof value === "object" && value !== null ? value[index] : value);
export const unescaped = (text) => String(text).replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

const DASHES = { dot: [3, 3], dash: [7, 5], longdash: [14, 7], dashdot: [8, 3, 3, 3] };
const LAYER_FROM = 600; // points, from which a trace is quicker to copy than to paint again
const CORNERS = {
  diamond: [[0, -1.3], [1.3, 0], [0, 1.3], [-1.3, 0]],
  "triangle-up": [[0, -1], [1.15, 0.5], [-1.15, 0.5]],
  "triangle-down": [[0, 1], [1.15, -0.5], [-1.15, -0.5]],
  "triangle-left": [[-1, 0], [0.5, 1.15], [0.5, -1.15]],
};

/** A cleared context in CSS pixels, and the functions from a figure's coordinates to those. */
export function surface(plot, canvas) {
  const { width, height, xaxis } = drawnLayout(plot.graph);
  const density = window.devicePixelRatio;
  const size = { width: Math.floor(width * density), height: Math.floor(height * density) };
  const context = canvas.getContext("2d");
  if (canvas.width === size.width && canvas.height === size.height && context.reset) context.reset();
  else Object.assign(canvas, size);
  context.scale(density, density);
  return { context, ...(xaxis && project(plot)) };
}

export function project(plot) {
  const { xaxis, yaxis } = drawnLayout(plot.graph);
  const scale = ({ range, type, length, offset }, flip) => (given) => {
    const value = type === "log" ? Math.log10(given ?? NaN) : (given ?? NaN);
    return offset + (flip ? range[1] - value : value - range[0]) * (length / (range[1] - range[0]));
  };
  const zoom = plot.span ? plot.span / (xaxis.range[1] - xaxis.range[0]) : 1;
  const share = { range: [0, 1], type: "linear" };
  return {
    x: scale(xaxis, false),
    y: scale(yaxis, true),
    paper: { x: scale({ ...xaxis, ...share }, false), y: scale({ ...yaxis, ...share }, true) },
    grow: Math.min(Math.max(Math.sqrt(zoom), 1), 4),
  };
}

export function paint(plot) {
  plot.overlay.width = 0;
  if (!plot.painted.length) return void (plot.canvas.width = 0);
  const whole = surface(plot, plot.canvas);
  const panel = drawnLayout(plot.graph);
  const isLayer = (trace) => trace.x.length >= LAYER_FROM && whole.context.drawImage; // a saved picture has no pixels to copy
  const layers = layersOf(plot, plot.painted.filter(isLayer));
  for (const trace of plot.painted) {
    if (!isLayer(trace)) paintTrace(whole, trace, panel.font);
    else copy(whole.context, layers.shift().canvas);
  }
  captions(whole, plot);
}

function paintTrace(whole, trace, font) {
  const view = { ...whole, grow: trace.type === "scattergl" ? whole.grow : 1 }; // only a large graph's dots grow with the zoom
  for (const axis of trace.paper ?? "") view[axis] = whole.paper[axis];
  if (trace.mode.includes("lines") || trace.fill) lines(view, trace);
  if (trace.meta?.arrows) heads(view, trace);
  if (trace.mode.includes("markers")) markers(view, trace);
  if (trace.mode.includes("text") && !trace.meta?.caption) words(view, trace, font);
}

/** Each of these traces on a canvas of its own, which is kept for as long as the trace and the axes stay the same. */
function layersOf(plot, traces) {
  if (!traces.length) return (plot.layers = []);
  const panel = structuredClone({ ...drawnLayout(plot.graph), density: window.devicePixelRatio, span: plot.span });
  const spare = new Set(plot.layers);
  const looks = traces.map((trace) => ({ ...trace, meta: trace.meta?.arrows, panel }));
  const kept = looks.map((look) => [...spare].find((layer) => same(layer.look, look) && spare.delete(layer)));
  const free = [...spare];
  plot.layers = traces.map((trace, index) => {
    if (kept[index]) return kept[index];
    const canvas = free.pop()?.canvas ?? document.createElement("canvas");
    paintTrace(surface(plot, canvas), trace, panel.font);
    return { canvas, look: looks[index] };
  });
  return [...plot.layers];
}

function copy(context, canvas) {
  context.save();
  context.resetTransform();
  context.globalAlpha = 1;
  context.drawImage(canvas, 0, 0);
  context.restore();
}

const textBox = (text, size) => ({ width: 0.57 * size * unescaped(text).length, height: size });

/** Names beside their nodes, each on the side where it hides least. The selected node's has the first choice. */
function captions({ context, x, y }, plot) {
  const shown = plot.data.filter((trace) => trace.visible !== false);
  const names = ["selected", "other"].flatMap((which) => shown.filter((trace) => trace.meta?.caption === which));
  if (!names.length) return;
  const panel = drawnLayout(plot.graph);
  const marks = [];
  for (const { x: xs, y: ys, marker } of shown.filter((trace) => trace.meta?.nodes)) {
    for (let i = 0; i < xs.length; i++) marks.push({ x: x(xs[i]), y: y(ys[i]), width: at(marker.size, i), height: at(marker.size, i) });
  }
  for (const trace of names) {
    const sides = trace.meta.caption === "selected" ? ANY_SIDE : BELOW_OR_ABOVE;
    for (const [i, text] of trace.text.entries()) {
      const node = { x: x(trace.x[i]), y: y(trace.y[i]), radius: trace.marker.size / 2 };
      if (!(node.x >= 0 && node.x <= panel.width && node.y >= 0 && node.y <= panel.height)) continue; // zoomed away
      const place = clearestPlace(node, textBox(text, trace.textfont.size), marks, panel, sides);
      marks.push({ ...place, weight: 4 }); // a covered name is lost sooner than a covered node
      words({ context, x: (pixel) => pixel, y: (pixel) => pixel }, { ...trace, x: [place.x], y: [place.y], text: [text] }, panel.font);
    }
  }
}

function lines({ context, x, y }, trace) {
  const { color, width = 2, dash } = trace.line ?? {};
  Object.assign(context, { strokeStyle: color, fillStyle: trace.fillcolor, globalAlpha: trace.opacity ?? 1, lineWidth: width, lineJoin: "round" });
  context.setLineDash(DASHES[dash] ?? []);
  context.beginPath();
  for (let i = 0; i <= trace.x.length; i++) {
    const [px, py] = [x(trace.x[i]), y(trace.y[i])];
    if (!Number.isNaN(px + py)) {
      context.lineTo(px, py);
      continue;
    }
    if (trace.fill) context.fill();
    if (width && trace.mode.includes("lines")) context.stroke();
    context.beginPath(); // short paths rasterise far faster than one long one
  }
  context.setLineDash([]);
}

function heads({ context, x, y, grow }, trace) {
  const [size, back] = [trace.meta.arrows.size * grow, trace.meta.arrows.standoff * grow];
  context.fillStyle = trace.line.color;
  for (let i = 1; i < trace.x.length; i++) {
    const [x0, y0, x1, y1] = [x(trace.x[i - 1]), y(trace.y[i - 1]), x(trace.x[i]), y(trace.y[i])];
    const length = Math.hypot(x1 - x0, y1 - y0);
    if (!(length >= (trace.type === "scattergl" ? 3 * size : size + back))) continue;
    const [dx, dy] = [(x1 - x0) / length, (y1 - y0) / length];
    context.beginPath();
    context.moveTo(x1 - dx * back, y1 - dy * back);
    for (const side of [-0.4, 0.4]) context.lineTo(x1 - dx * (back + size) - dy * side * size, y1 - dy * (back + size) + dx * side * size);
    context.fill();
  }
}

function markers({ context, x, y, grow }, trace) {
  const { color = trace.line?.color, size = 6, opacity = 1, symbol = "circle", line } = trace.marker ?? {};
  if (opacity === 0) return;
  for (let i = 0; i < trace.x.length; i++) {
    const [cx, cy, r, shape] = [x(trace.x[i]), y(trace.y[i]), Math.max((at(size, i) * grow) / 2, 1), at(symbol, i)];
    if (Number.isNaN(cx + cy) || !at(size, i)) continue;
    const [open, cross, corners] = [shape.endsWith("-open"), shape.startsWith("x"), CORNERS[shape.replace("-open", "")]];
    context.globalAlpha = at(opacity, i) * (trace.opacity ?? 1);
    context.beginPath();
    if (shape.startsWith("square")) context.rect(cx - r, cy - r, 2 * r, 2 * r);
    else if (corners) for (const [a, b] of [...corners, corners[0]]) context.lineTo(cx + a * r, cy + b * r);
    else if (cross) diagonals(context, cx, cy, r);
    else context.arc(cx, cy, r, 0, 2 * Math.PI);
    if (!open && !cross) {
      context.fillStyle = at(color, i);
      context.fill();
    }
    const lineWidth = at(line?.width, i) || +open;
    if (!lineWidth) continue;
    Object.assign(context, { strokeStyle: at(open ? color : (line.color ?? color), i), lineWidth });
    context.stroke();
  }
}

function diagonals(context, x, y, radius) {
  for (const side of [-radius, radius]) {
    context.moveTo(x - radius, y - side);
    context.lineTo(x + radius, y + side);
  }
}

function words({ context, x, y }, trace, font) {
  const { color = font.color, size = font.size, weight = 400, shadow } = trace.textfont ?? {};
  const [halo] = shadow?.match(/#\w{6}/) ?? [];
  Object.assign(context, { textAlign: trace.align ?? "center", globalAlpha: trace.opacity ?? 1, strokeStyle: halo, lineWidth: 3, lineJoin: "round" });
  for (let i = 0, last; i < trace.x.length; i++) {
    const [text, height] = [unescaped(at(trace.text, i) ?? ""), at(size, i)];
    if (!text) continue;
    const place = [x(trace.x[i]) + (trace.align ? 5 : 0), y(trace.y[i]) + 0.34 * height];
    if (height !== last) context.font = `${weight} ${(last = height)}px ${font.family}`;
    context.fillStyle = at(color, i);
    if (halo) context.strokeText(text, ...place);
    context.fillText(text, ...place);
  }
}
