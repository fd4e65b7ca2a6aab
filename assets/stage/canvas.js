// Paints scattergl traces on a 2D canvas. A page can hold any number of these, and needs no WebGL.
export const at = (value, index) => (typeof value === "object" && value !== null ? value[index] : value);

/** A cleared context in CSS pixels, and the functions from a figure's coordinates to those. */
export function surface(plot, canvas) {
  const { width, height, xaxis, yaxis } = plot.graph._fullLayout;
  const density = window.devicePixelRatio;
  Object.assign(canvas, { width: width * density, height: height * density });
  const context = canvas.getContext("2d");
  context.scale(density, density);
  return { context, ...(xaxis && project(plot, { xaxis, yaxis })) };
}

export function project(plot, { xaxis, yaxis } = plot.graph._fullLayout) {
  const scale = ({ range: [low, high], _length, _offset }, flip) => (value) =>
    _offset + (flip ? high - value : value - low) * (_length / (high - low));
  const zoom = plot.span ? plot.span / (xaxis.range[1] - xaxis.range[0]) : 1;
  return { x: scale(xaxis, false), y: scale(yaxis, true), grow: Math.min(Math.max(Math.sqrt(zoom), 1), 4) };
}

export function paint(plot) {
  plot.overlay.width = 0;
  if (!plot.painted.length) return void (plot.canvas.width = 0);
  const view = surface(plot, plot.canvas);
  for (const trace of plot.painted) {
    if (trace.mode.includes("lines")) lines(view, trace);
    if (trace.mode.includes("markers")) markers(view, trace);
  }
}

function lines({ context, x, y, grow }, trace) {
  const { color, width = 1, dash } = trace.line;
  const head = trace.meta?.arrows;
  Object.assign(context, { strokeStyle: color, fillStyle: color, globalAlpha: trace.opacity ?? 1, lineWidth: width });
  context.setLineDash(dash && dash !== "solid" ? [4, 3] : []);
  for (let i = 1; i < trace.x.length; i++) {
    const [x0, y0, x1, y1] = [x(trace.x[i - 1]), y(trace.y[i - 1]), x(trace.x[i]), y(trace.y[i])];
    if (Number.isNaN(x0 + x1)) continue;
    context.beginPath(); // short paths rasterise far faster than one long one
    context.moveTo(x0, y0);
    context.lineTo(x1, y1);
    context.stroke();
    const length = Math.hypot(x1 - x0, y1 - y0);
    if (!head || length < 3 * head.size * grow) continue;
    const [dx, dy, size, back] = [(x1 - x0) / length, (y1 - y0) / length, head.size * grow, head.standoff * grow];
    context.beginPath();
    context.moveTo(x1 - dx * back, y1 - dy * back);
    for (const side of [-0.4, 0.4]) context.lineTo(x1 - dx * (back + size) - dy * side * size, y1 - dy * (back + size) + dx * side * size);
    context.fill();
  }
  context.setLineDash([]);
}

function markers({ context, x, y, grow }, trace) {
  const { color, size = 6, opacity = 1, symbol = "circle", line } = trace.marker;
  for (let i = 0; i < trace.x.length; i++) {
    const [cx, cy, r, shape] = [x(trace.x[i]), y(trace.y[i]), Math.max((at(size, i) * grow) / 2, 1), at(symbol, i)];
    context.globalAlpha = at(opacity, i) * (trace.opacity ?? 1);
    context.beginPath();
    if (shape.startsWith("square")) context.rect(cx - r, cy - r, 2 * r, 2 * r);
    else if (shape.startsWith("diamond")) for (const [a, b] of [[0, -1], [1, 0], [0, 1], [-1, 0], [0, -1]]) context.lineTo(cx + 1.3 * a * r, cy + 1.3 * b * r);
    else if (shape.startsWith("x")) for (const side of [-r, r]) context.moveTo(cx - r, cy - side), context.lineTo(cx + r, cy + side);
    else context.arc(cx, cy, r, 0, 2 * Math.PI);
    const open = shape.endsWith("-open");
    if (!open && !shape.startsWith("x")) {
      context.fillStyle = at(color, i);
      context.fill();
    }
    if (!at(line?.width, i)) continue;
    Object.assign(context, { strokeStyle: at(open ? color : (line.color ?? color), i), lineWidth: at(line.width, i) });
    context.stroke();
  }
}
