// The Prediction card of Explain (explorer/app/lenses/explain/subject.py). The explanations themselves need the model.
import { argsort, range, take } from "./arrays.js";
import { format, numberText, plain } from "./format.js";

/** Give a figure of `charts.named_bars` other values. It keeps its number of bars. */
function setBars({ data: [bar], layout }, { names, labels, values, texts, colours }, most) {
  const [low, high] = [Math.min(...values, 0), Math.max(...values, 0, most)];
  const room = 0.02 * (high - low) || 1;
  Object.assign(bar, { x: values, marker: { color: colours }, hovertext: names.map((name, row) => `${plain(name)}: ${texts[row]}`) });
  layout.xaxis.range = [low - room, high + room];
  layout.yaxis.ticktext = labels;
  layout.margin.r = 14 + 7 * Math.max(...texts.map((text) => text.length));
  const spare = Math.max(5 - names.length, 0) / 2;
  Object.assign(layout.yaxis, { range: [names.length - 0.5 + spare, -0.5 - spare], tickvals: range(names.length) });
  layout.annotations = texts.map((text, y) => ({ ...layout.annotations[0], y, text }));
  bar.y = range(names.length);
}

export function classes(node, { chances, truths, notes, names, labels, colours, most }) {
  const [chance, truth] = [chances[node], truths[node]];
  const shown = argsort(chance.map((each, k) => -each - +(k === truth))).slice(0, most).sort((a, b) => a - b);
  const ticked = (both) => shown.map((k) => both[+(k === truth)][k]);
  const values = take(chance, shown);
  const bars = { names: ticked(names), labels: ticked(labels), values, texts: values.map((each) => format(each, ".0%")), colours: take(colours, shown) };
  return { note: notes[node], figure: (figure) => setBars(figure, bars, 1) };
}

export function number(node, { said, truths, notes, names, colours }) {
  const values = notes[node] ? [said[node], truths[node]] : [said[node]];
  const first = (all) => all.slice(0, values.length);
  const bars = { names: first(names), labels: first(names), values, texts: values.map(numberText), colours: first(colours) };
  return { note: notes[node], figure: (figure) => setBars(figure, bars, 0) };
}
