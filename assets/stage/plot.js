// One figure, updated in place: a canvas paints what it can, and Plotly draws the rest.
import { paint, project } from "./canvas.js";
import { divide } from "./divide.js";
import { drawnLayout, isDragged } from "./internals.js";
import { same } from "./same.js";
import { recoloured } from "./select.js";

export const plots = new Map(); // by the .plot element
let loading;

export function loadPlotly(url) {
  loading ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src: url, onload, onerror }));
  });
  return loading;
}

const resized = new ResizeObserver((entries) => {
  for (const { target } of entries) if (target.isConnected && plots.has(target)) render(plots.get(target));
});

document.fonts.addEventListener("loadingdone", () => plots.forEach((plot) => drawnLayout(plot.graph) && paint(plot)));

export function dropPlots() {
  for (const [element, plot] of plots) {
    if (element.isConnected) continue;
    Plotly.purge(plot.graph);
    resized.unobserve(element);
    plots.delete(element);
  }
}

export async function drawPlot(element, version, read, send) {
  if (!plots.has(element)) {
    const [canvas, graph, overlay] = ["canvas", "div", "canvas"].map((tag) => document.createElement(tag));
    element.append(canvas, graph, overlay);
    plots.set(element, { element, canvas, graph, overlay, send });
    resized.observe(element);
    for (const [kind, pointedAt] of [["pointerenter", true], ["pointerleave", false]]) {
      element.addEventListener(kind, ({ pointerType }) => {
        if (pointedAt || pointerType !== "touch") render(Object.assign(plots.get(element), { pointedAt }));
      });
    }
    // The wheel scrolls the page; with Ctrl, or as a pinch, it zooms.
    element.addEventListener("wheel", (event) => event.ctrlKey || event.stopPropagation(), { capture: true });
    // Likewise a finger scrolls the page, and moves the picture only once that is zoomed in.
    const scrolls = (plot = plots.get(element)) => plot.zooms && drawnLayout(graph) && project(plot).grow < 1.001;
    element.addEventListener("touchstart", (event) => scrolls() && event.stopPropagation(), { capture: true, passive: true });
  }
  await render(Object.assign(plots.get(element), { version, read }));
}

async function render(plot) {
  const { element, graph } = plot;
  const [width, height] = [element.clientWidth, element.clientHeight];
  const state = `${plot.version} ${width} ${height} ${plot.pointedAt === true && plot.whole}`;
  if (state === plot.state || !width || !height) return;
  if (isDragged(graph)) return void setTimeout(render, 100, plot); // a redraw would end the drag
  const first = !plot.state;
  plot.state = state;

  const { data, layout } = plot.read();
  if (layout.meta?.fit) fit(data, Math.sqrt((width * height) / (layout.meta.fit[0] * layout.meta.fit[1])));
  const type = element.closest(".presenting") ? LARGE_TYPE : 1;
  if (type > 1) enlarge(layout, type);
  if (layout.meta?.stretch) keepShape(layout, width, height);
  if (layout.meta?.spread) spread(layout.annotations, (height - layout.margin.t - layout.margin.b) / type);
  const { whole, painted, traces, layout: rest } = divide(data, layout, plot.pointedAt);
  const nodes = data.filter((trace) => trace.meta?.nodes);
  const isPainted = same(painted, plot.painted) && same(data, plot.data);
  Object.assign(plot, { data, whole, painted, nodes, span: layout.xaxis?.range && layout.xaxis.range[1] - layout.xaxis.range[0] });
  element.classList.toggle("whole", whole);
  const forPlotly = [traces.map((trace) => ({ ...trace, meta: trace.meta?.send })), rest, width, height];
  if (same(forPlotly, plot.forPlotly)) return isPainted || paint(plot);
  plot.forPlotly = recoloured(forPlotly); // a copy, as Plotly writes to what it is given
  const zooms = layout.dragmode === "pan";
  plot.zooms = zooms;
  await Plotly.react(graph, traces.length ? traces : [{ x: [], y: [] }], { ...rest, width, height, modebar: MODEBAR }, {
    displayModeBar: zooms && height > 220 ? "hover" : false,
    modeBarButtons: [["zoomIn2d", "zoomOut2d", "resetScale2d"]],
    displaylogo: false,
    scrollZoom: zooms,
    doubleClick: zooms && "reset",
    showTips: false,
  });
  paint(plot);
  if (!first) return;
  graph.on("plotly_relayouting", () => paint(plot));
  graph.on("plotly_relayout", () => paint(plot));
  graph.on("plotly_click", ({ points: [point] }) => {
    const key = point.data.meta?.send;
    if (key) plot.send(key, point.customdata ?? [point.x, point.y]);
  });
}

const LARGE_TYPE = 1.3;
const MODEBAR = { bgcolor: "rgba(0,0,0,0)", color: "#8790a3", activecolor: "#7c74f0", orientation: "v" };
const times = (value, by) => (typeof value === "number" ? value * by : Array.from(value, (each) => each * by));

/** Markers, lines and names follow the size of the panel. Names that would be too small to read go, but for the selected node's. */
function fit(data, ratio) {
  const by = Math.min(Math.max(ratio, 0.36), 1.7);
  for (const { marker, line, textfont, meta } of data) {
    if (marker?.size) marker.size = times(marker.size, by);
    if (marker?.standoff) marker.standoff *= by;
    if (marker?.line?.width) marker.line.width = times(marker.line.width, Math.sqrt(by));
    if (line?.width) line.width *= Math.sqrt(by);
    if (meta?.arrows) meta.arrows = { size: meta.arrows.size * by, standoff: meta.arrows.standoff * by };
    if (typeof textfont?.size === "number") textfont.size *= Math.max(by, 0.75);
  }
  for (const trace of data) if ((trace.mode === "text" || trace.meta?.caption === "other") && by < 0.58) trace.visible = false;
}

/** Larger ticks and labels, and the margins that hold them. */
function enlarge(layout, by) {
  for (const { font } of [layout, ...(layout.annotations ?? [])]) if (font?.size) font.size *= by;
  for (const side of "lrtb") if (layout.margin?.[side]) layout.margin[side] *= by;
}

/** Widen the axis that would be stretched too far, so that a ring still looks like a ring. */
function keepShape({ xaxis, yaxis, meta }, width, height) {
  const units = ({ range: [low, high] }, pixels) => (high - low) / pixels;
  const least = Math.max(units(xaxis, width), units(yaxis, height)) / meta.stretch;
  for (const [axis, pixels] of [[xaxis, width], [yaxis, height]]) {
    const more = (Math.max(least - units(axis, pixels), 0) * pixels) / 2;
    axis.range = [axis.range[0] - more, axis.range[1] + more];
  }
}

/** Move the names at the ends of lines apart. */
function spread(names, height) {
  const gap = 14 / height;
  const sorted = [...names].sort((a, b) => b.y - a.y);
  sorted.reduce((above, name) => (name.y = Math.min(name.y, above - gap)), 1 + gap / 2);
  sorted.reverse().reduce((below, name) => (name.y = Math.max(name.y, below + gap)), -gap);
}
