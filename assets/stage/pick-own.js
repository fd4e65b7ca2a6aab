// The Steps tab of somebody's own model, for any node (explorer/app/lenses/layer/own_model.py).
import { argmax, sum, take } from "./arrays.js";
import { neighbours } from "./drawing.js";
import { counted, html, joined, raw } from "./format.js";
import { asShares, bar, funnel, largest, lengthOf, messagesOf, number, NUMBERS_UP_TO, rowOf, scoreOf, sender, strip } from "./strips.js";

export function steps(node, data, { called }) {
  const messages = messagesOf(data.heard, node);
  const shares = asShares(messages.map(({ vector, weight }) => (vector ? lengthOf(vector) : Math.abs(weight))));
  const top = messages[argmax(shares)]?.source;
  const fields = {
    name: called[node],
    heard: counted(messages.length, "message"),
    share: shares[argmax(shares)],
    who: top === node ? "itself" : data.senders.mentions[top],
  };
  return {
    headline: html(sentence(data.says, shares), fields),
    cards: {
      equation: { body: raw(data.abouts[data.reduce[node]]) },
      flow: { body: flow(node, data, messages, shares) },
      "layer-graph": neighbours(data.graph, data.senders.colours, node, messages.map(({ source }) => source)),
    },
  };
}

function sentence(says, shares) {
  if (!shares.length) return says.nobody;
  if (!shares.some(Boolean)) return says.zero;
  const isEven = shares.length > 1 && shares.every((share) => Math.abs(share - shares[0]) <= 1e-8 + 1e-5 * shares[0]);
  return isEven ? says.even : says.most;
}

function flow(node, data, messages, shares) {
  const { markup, heard } = data;
  const drawn = ([name, { rows, marked }]) => [name, strip(rowOf(rows, node), { numbersUpTo: NUMBERS_UP_TO, marked, upright: true })];
  const vectors = Object.fromEntries(Object.entries(data.vectors).map(drawn));
  const [shown, rest] = largest(shares);
  const rows = take(messages, shown).map((message) => {
    const { source, weight, vector } = message;
    const weights = joined([scoreOf(message), bar(Math.abs(weight) / (heard.heaviest?.[node] ?? 1), weight)]);
    const sent = vector && strip(vector, { numbersUpTo: NUMBERS_UP_TO });
    return html(markup.row, { source, who: sender(data, source, node), weights, sent });
  });
  const sizes = take(shares, shown);
  if (rest.length) {
    rows.push(html(markup.rest, rest.length, number(sum(rest.map((index) => messages[index].weight)))));
    sizes.push(sum(take(shares, rest)));
  }
  const isNamed = shown.some((index) => data.senders.isLong[messages[index].source]);
  const heardRows = rows.length ? joined(rows) : raw(markup.nobody);
  return html(markup.flows[+isNamed], { ...vectors, rows: heardRows, lines: Math.max(rows.length, 2), curves: funnel(sizes) });
}
