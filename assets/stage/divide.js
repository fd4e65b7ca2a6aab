// Which parts of a figure the canvas paints. Plotly takes 10 to 40 ms to redraw a figure, and the canvas about one.
const SYMBOLS = /^(circle|square|diamond|x-thin|triangle-(up|down|left)|arrow)(-open)?$/;
const every = (value, test) => (typeof value === "object" && value !== null ? Array.prototype.every.call(value, test) : test(value));
const isColour = (colour) => colour === undefined || typeof colour === "string";
const isPlain = (text) => !String(text).includes("<");
const alwaysPainted = ({ type, meta }) => type === "scattergl" || Boolean(meta?.caption || meta?.painted);

function paintable({ type, meta, mode, x, y, xaxis, yaxis, fill = "toself", line, marker, text, textposition }) {
  if (alwaysPainted({ type, meta })) return true;
  if (type !== "scatter" || !mode || xaxis || yaxis || fill !== "toself" || line?.shape || textposition) return false;
  if (typeof x[0] === "string" || typeof y[0] === "string" || (mode.includes("text") && !every(text, isPlain))) return false;
  return every(marker?.color, isColour) && every(marker?.symbol ?? "circle", (symbol) => SYMBOLS.test(symbol));
}

/**
 * The traces to paint, and the figure that is left for Plotly. Where every trace can be painted (`whole`), Plotly keeps
 * only the axes, which seldom change; while the figure is pointed at it also holds unseen copies, for its tooltips.
 */
export function divide(data, layout, pointedAt) {
  const whole = Boolean(layout.xaxis?.range && layout.yaxis?.range) && !layout.showlegend && data.every(paintable);
  const svg = data.filter((trace) => !alwaysPainted(trace));
  if (!whole) {
    const traces = svg.map((trace) => (trace.meta?.nodes ? { ...trace, hoverinfo: "skip" } : trace));
    return { whole, painted: data.filter(alwaysPainted), traces, layout };
  }
  const telling = pointedAt ? svg.filter((trace) => !trace.meta?.nodes && trace.hoverinfo !== "skip") : [];
  const isRule = (shape) => shape.type === "line" && shape.yref === "paper" && !shape.xref;
  const shapes = layout.shapes ?? [];
  const names = layout.meta?.spread ? layout.annotations : [];
  return {
    whole,
    painted: [...data.filter((trace) => trace.visible !== false).map(headed), ...shapes.filter(isRule).map(rule), ...names.map(name)],
    traces: telling.map((trace) => ({ ...trace, opacity: 0 })),
    layout: { ...layout, shapes: shapes.filter((shape) => !isRule(shape)), ...(names.length && { annotations: [] }) },
  };
}

function headed(trace) {
  if (trace.marker?.symbol !== "arrow") return trace;
  return { ...trace, mode: "lines", meta: { arrows: { size: 0.9 * trace.marker.size[1], standoff: trace.marker.standoff } } };
}

const rule = ({ x0, x1, y0, y1, line }) => ({ mode: "lines", x: [x0, x1], y: [y0, y1], line, paper: "y" });
const name = ({ x, y, text, font }) => ({ mode: "text", x: [x], y: [y], text: [text], textfont: font, paper: "xy", align: "left" });
