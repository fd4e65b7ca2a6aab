// Other values in the figures of explorer/figures/profiles.py, over the steps 0, 1, 2 …
import { range, take, where } from "./arrays.js";
import { format, plain } from "./format.js";
import { clip } from "./traces.js";

const powerOfTwo = (ratio) => 2 ** Math.max(0, Math.trunc(Math.log2(ratio)));

/**
 * `blank` is Python's `profile` with one point for each series, and `series` are their values.
 * `bands` are pairs of low and high values for the areas under them.
 */
export function profile(blank, series, { end, now, span, bands = [] }) {
  const [low, high] = span;
  const { data, layout } = structuredClone(blank);
  const isLog = layout.yaxis.type === "log";
  const scaled = (value) => (isLog ? Math.log10(value) : value);
  const steps = range(end + 1);
  for (const [index, [below, above]] of bands.entries()) {
    Object.assign(data[index], { x: [...steps, ...steps.toReversed()], y: [...take(below, steps), ...take(above, steps).reverse()] });
  }
  for (const [index, values] of series.entries()) {
    const x = where(take(values, steps), Number.isFinite);
    const unclipped = take(values, x);
    const y = unclipped.map((value) => clip(value, low, high));
    const trace = data[bands.length + index];
    Object.assign(trace, { x, y, text: unclipped.map((value) => format(value, value >= 100 ? ",.0f" : ".3g")), customdata: x.map(String) });
    trace.marker.size = x.length <= 17 ? 6 : 1;
    trace.meta.unclipped = unclipped;
    layout.annotations[index].y = (scaled(y.at(-1)) - scaled(low)) / (scaled(high) - scaled(low));
  }
  const room = 0.05 * (scaled(high) - scaled(low));
  layout.yaxis.range = [scaled(low) - room, scaled(high) + room];
  Object.assign(layout.xaxis, { range: [-0.03 * end, 1.03 * end], dtick: powerOfTwo(end / 4.5) });
  Object.assign(layout.shapes[0], { x0: now, x1: now });
  layout.annotations = layout.annotations.filter(({ y }) => !Number.isNaN(y));
  return { data: data.filter(({ x }) => x.length), layout };
}

/** A function that gives a figure of `bars` these names and values. */
export const bars = (groups) => (figure) => {
  const x = range(groups[0].values.length);
  for (const [index, { name, values }] of groups.entries()) Object.assign(figure.data[index], { x, y: values, name: plain(name) });
  const tickvals = x.filter((step) => step % powerOfTwo(x.length / 6) === 0);
  Object.assign(figure.layout.xaxis, { tickvals, ticktext: tickvals.map(String) });
};
