// Vectors as strips of coloured cells, and the other small parts of a layer's flow (explorer/app/lenses/layer/strips.py).
import { argsort, range } from "./arrays.js";
import { format, html, joined, raw, round } from "./format.js";

const MOST_CELLS = 64;
const MOST_ROWS = 11;
export const NUMBERS_UP_TO = 16;

/** One row of a matrix from `shipping.rows`. */
export function rowOf({ width, values, columns, starts }, index) {
  if (!starts) return Array.from(values.slice(index * width, (index + 1) * width));
  const row = Array(width).fill(0);
  for (let at = starts[index]; at < starts[index + 1]; at++) row[columns[at]] += values[at];
  return row;
}

/** Whole numbers stay whole; the others get about two decimals. */
export function number(value) {
  const size = Math.abs(value);
  if (size < 5e-4) return "0";
  let written;
  if (!(size < 1e4)) written = format(value, ".1e").replace("e+0", "e").replace("e+", "e");
  else if (size >= 100 || Math.abs(value - Math.round(value)) < 1e-6) written = String(round(value));
  else written = format(value, size < 0.01 ? ".3f" : size < 10 ? ".2f" : ".1f");
  return written.replaceAll("-", "−");
}

export const classes = (wanted) => Object.keys(wanted).filter((name) => wanted[name]).join(" ");

/** A long vector is cut into MOST_CELLS runs, each shown by its largest entry. With `send`, a click picks one. */
export function strip(values, { numbersUpTo = 8, marked = [], send = "", upright = false } = {}) {
  const run = Math.ceil(values.length / MOST_CELLS);
  const written = values.length <= numbersUpTo;
  const lit = new Set(marked.map((entry) => Math.floor(entry / run)));
  const cells = range(Math.ceil(values.length / run)).map((cell) => {
    let entry = cell * run;
    for (let next = entry + 1; next < (cell + 1) * run; next++) if (Math.abs(values[next]) > Math.abs(values[entry])) entry = next;
    const size = Math.min(Math.abs(values[entry]) || 0, 1e9);
    const level = size && Math.sign(values[entry]) * Math.sqrt(size / (size + 1));
    const kinds = classes({ on: lit.has(cell), deep: written && Math.abs(level) > 0.7 });
    const click = send && ` data-send="${send}" data-value="${entry + 1}"`;
    const text = number(values[entry]);
    return `<i style="--v:${level.toFixed(2)}" class="${kinds}" title="entry ${entry + 1}: ${text}"${click}>${written ? `<b>${text}</b>` : ""}</i>`;
  });
  const kind = classes({ strip: true, upright, written, fine: cells.length > (upright ? 32 : 16) });
  return raw(`<span class="${kind}" style="--cells:${cells.length}">${cells.join("")}</span>`);
}

export const bar = (share, value) => html('<span class="bar"><i style="width:{:.0%}"></i><b>{}</b></span>', Math.min(Math.max(share, 0), 1), number(value));

/** A curve from each row to the aggregate, as thick as its part in it. */
export function funnel(shares, state = "") {
  const curve = '<path d="M0 {0:.1f}C55 {0:.1f} 45 50 100 50" stroke-width="{1:.1f}"/>';
  const curves = shares.map((share, row) => html(curve, (100 * (row + 0.5)) / shares.length, 0.8 + 11 * share));
  return html('<svg class="funnel t-aggregate {}" viewBox="0 0 100 100" preserveAspectRatio="none">{}</svg>', state, joined(curves));
}

/** The start of a row: who sends it. */
export const sender = ({ senders, graph }, source, node, tag = raw("")) =>
  html(senders.template, source === node ? "itself" : senders.labels[source], graph.ids[source], senders.colours[source], tag);

/** The largest of these messages and the rest, each in their own order. */
export function largest(sizes, most = MOST_ROWS) {
  const ranked = argsort(sizes.map((size) => -size));
  const cut = ranked.length <= most ? most : most - 1;
  return [ranked.slice(0, cut), ranked.slice(cut)].map((part) => part.sort((a, b) => a - b));
}

/** The messages that reach a node, each with its `source`, `weight`, `score`, `vector`, and place `at` among all. */
export function messagesOf(heard, node) {
  return range(heard.starts[node + 1] - heard.starts[node]).map((index) => {
    const at = heard.starts[node] + index;
    const vector = heard.messages && rowOf(heard.messages, heard.row[at]);
    return { at, source: heard.sources[at], weight: heard.weights[at], score: heard.scores?.[at], relation: heard.relation?.[at], vector };
  });
}

export function asShares(sizes) {
  const total = sizes.reduce((sum, size) => sum + size, 0) || 1;
  return sizes.map((size) => size / total);
}

export const lengthOf = (vector) => Math.sqrt(vector.reduce((sum, value) => sum + value * value, 0));
export const scoreOf = ({ score }) => (score === undefined ? "" : html("<em>{}</em>", number(score)));
