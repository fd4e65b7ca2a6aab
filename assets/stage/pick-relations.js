// The tab "A node's messages" of Relations (explorer/app/lenses/relations/messages.py, explorer/figures/relations.py).
import { argmax, argsort, path, range, rowsOf, sum, take, where } from "./arrays.js";
import { counted, format, html, letters, plain, text } from "./format.js";

const length = (row) => Math.hypot(...row);
const added = (rows) => rows[0].map((_, column) => sum(rows.map((row) => row[column])));
const roundUp = (values) => 2 ** Math.ceil(Math.log2(values.reduce((most, value) => Math.max(most, Math.abs(value)), 2 ** -20)));
const mean = (values) => sum(values) / values.length;

export function messages(node, arrays, { called }) {
  const cards = { senders: senders(node, arrays) };
  if (!arrays.terms) return { cards };
  const heard = rowsOf(arrays.terms.heard, node);
  const { says, own } = arrays.terms;
  const name = text(says.name, called[node]);
  const lengths = heard.terms.map(length);
  const loudest = argmax(lengths);
  const headline = lengths.length
    ? html(says.some, name, counted(lengths.length, "relation"), lengths[loudest], arrays.relations[heard.relations[loudest]], length(own[node]))
    : html(says.none, name);
  return { headline, cards: { ...cards, terms: { figure: (figure) => drawTerms(figure, heard, own[node], arrays) } } };
}

function drawTerms({ data: [heat, bars], layout }, { relations, neighbours, terms }, own, arrays) {
  const { bias, weighted, last, faint } = arrays.terms;
  const first = argsort(neighbours.map((count) => -count));
  const rest = first.splice(arrays.mostTerms);
  const label = (at) => `${plain(letters(arrays.relations[relations[at]], 26))}  ${weighted ? "" : `× 1/${neighbours[at]}`}`;
  const rows = first.map((at) => [terms[at], label(at), arrays.colours[relations[at]]]);
  if (rest.length) rows.push([added(take(terms, rest)), `${rest.length} more relations`, faint]);
  for (const [at, values] of [own, Array.from(bias), added([own, ...terms, bias])].entries()) rows.push([values, ...last[at]]);
  const [z, names, colours] = range(3).map((column) => rows.map((row) => row[column]));
  const lengths = z.map(length);
  const most = roundUp(z.flat());
  Object.assign(heat, { z, zmin: -most, zmax: most });
  Object.assign(bars, { x: lengths, marker: { color: colours }, text: lengths.map((each) => format(each, ".2f")) });
  layout.xaxis2.range = [0, roundUp(lengths)];
  Object.assign(layout.yaxis, { range: [Math.max(rows.length, 5) - 0.5, -0.5], tickvals: range(rows.length), ticktext: names });
}

function senders(node, arrays) {
  const { source, relation } = rowsOf(arrays.senders, node);
  const all = [...new Set(relation)].sort((a, b) => a - b).map((kind) => ({ kind, nodes: take(source, where(relation, (each) => each === kind)) }));
  const groups = all.sort((a, b) => b.nodes.length - a.nodes.length).slice(0, arrays.mostTerms);
  const drawnWith = (most) => sum(groups.map(({ nodes }) => Math.min(nodes.length, most)));
  const each = range(arrays.mostSenders + 1).findLast((most) => drawnWith(most) <= arrays.mostSenders);
  const shown = groups.map(({ kind, nodes }) => ({
    nodes: nodes.slice(0, each),
    name: `${letters(arrays.relations[kind], 22)} (${nodes.length})`,
    colour: arrays.colours[kind],
  }));
  const note = drawnWith(each) < source.length ? text(arrays.notes.part, drawnWith(each), source.length) : arrays.notes.all;
  return { note, figure: (figure) => drawSenders(figure, node, shown, arrays) };
}

function drawSenders(figure, node, groups, { captions, titles, line }) {
  const owner = groups.flatMap(({ nodes }, at) => nodes.map(() => at));
  const rows = owner.map((at, index) => -(index + 0.8 * at));
  const members = groups.map((_, at) => where(owner, (each) => each === at));
  const hubs = members.map((indices) => mean(take(rows, indices)));
  const middle = hubs.length ? mean(hubs) : 0;
  const [x, y] = [[...rows.map(() => 0), ...hubs.map(() => 1), 2.1], [...rows, ...hubs, middle]];
  const lines = groups.map(({ colour }, at) => {
    const hub = rows.length + at;
    return { ...line, ...path(x, y, [...members[at].map((index) => [index, hub]), [hub, x.length - 1]]), line: { ...line.line, color: colour } };
  });
  const [squares, ring, dots, names, kinds, own] = figure.data.slice(-6);
  const nodes = [...groups.flatMap((group) => group.nodes), node];
  const colours = groups.map(({ colour }) => colour);
  const words = nodes.map((each) => `${plain(letters(captions[each], 18))} `);
  Object.assign(squares, { x: hubs.map(() => 1), y: hubs, marker: { ...squares.marker, color: colours } });
  ring.y = own.y = [middle];
  Object.assign(dots, { x: [...rows.map(() => 0), 2.1], y: [...rows, middle], customdata: nodes, hovertext: take(titles, nodes) });
  Object.assign(dots.marker, { color: [...take(colours, owner), dots.marker.color.at(-1)], size: [...rows.map(() => 11), 24] });
  Object.assign(names, { x: rows.map(() => 0), y: rows, text: words.slice(0, -1) });
  Object.assign(kinds, { x: squares.x, y: hubs, text: groups.map(({ name }) => plain(letters(name, 30))) });
  own.text = [`<br>${words.at(-1)}`];
  figure.data = [...lines, squares, ring, dots, names, kinds, own];
  figure.layout.xaxis.range = [-0.15 - 0.045 * Math.max(...words.map((word) => [...word].length)), 2.5];
  figure.layout.yaxis.range = [Math.min(...rows, 0) - 1, 1.3];
}
