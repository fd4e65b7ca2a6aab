// The Steps tab of Inside a layer, for any node. The markup comes from explorer/app/lenses/layer/picker.py.
import { argmax, range, sum, take } from "./arrays.js";
import { neighbours } from "./drawing.js";
import { counted, html, joined, raw } from "./format.js";
import { asShares, bar, funnel, largest, lengthOf, messagesOf, number, NUMBERS_UP_TO, rowOf, scoreOf, sender, strip } from "./strips.js";

const WRITTEN_OUT = 4; // messages, in the equation
const MOST_RELATIONS = 3;

export function steps(node, data, { called }) {
  const focus = new Focus(node, data);
  return {
    headline: headline(focus, called[node]),
    slots: data.relationChoice ? { relation: relationChoice(focus) } : {},
    cards: {
      equation: { slots: { entry: html(data.entryField, { value: focus.entry + 1 }), numbers: numbers(focus) } },
      flow: { body: flow(focus) },
      "layer-graph": neighbours(data.graph, data.senders.colours, node, focus.messages.map(({ source }) => source)),
    },
  };
}

/** One node's messages and vectors, and the entry of them that is followed. */
class Focus {
  constructor(node, data) {
    this.node = node;
    this.data = data;
    this.markup = data.markup;
    this.reduce = data.reduce;
    this.entry = typeof data.entry === "number" ? data.entry : data.entry[node];
    this.messages = messagesOf(data.heard, node);
    this.chain = this.forEachVector((name) => rowOf(data.chain[name].rows, name === "bias" ? 0 : node));
    const wins = ({ vector }) => vector.filter((value, entry) => value && value === this.chain.aggregate[entry]).length;
    this.shares = asShares(this.messages.map(this.reduce === "max" ? wins : ({ vector, weight }) => lengthOf(vector) * weight));
    const kinds = this.markup.relations ? new Set(this.messages.map(({ relation }) => relation)) : [];
    this.relations = [...kinds].sort((a, b) => a - b);
    this.favoured = this.relations.length > 1 ? this.relations.find((relation) => String(relation) === data.relationChoice.sent) : undefined;
  }

  forEachVector(make) {
    return Object.fromEntries(Object.keys(this.data.chain).map((name) => [name, make(name)]));
  }

  entries(name) {
    return this.data.chain[name].entries.map((first) => (first + this.entry) % this.chain[name].length);
  }

  lit(name, inner) {
    return html(this.markup.lit[name], { inner });
  }

  /** The indices of the messages to show, and of the rest. An LSTM shows those that it reads last. */
  split(most, favoured) {
    const sizes = this.reduce === "lstm" ? range(this.messages.length) : this.shares;
    const relationOf = (index) => this.messages[index].relation ?? 0;
    const [shown, rest] = largest(sizes.map((size, index) => size + (relationOf(index) === favoured ? 2 : 0)), most);
    return [shown.sort((a, b) => relationOf(a) - relationOf(b)), rest];
  }

  /** What these messages give between them: their weighted sum, or their max. */
  together(messages) {
    const at = (entry) => messages.map(({ vector, weight }) => (this.reduce === "max" ? vector[entry] : vector[entry] * weight));
    return messages[0].vector.map((_, entry) => (this.reduce === "max" ? Math.max(...at(entry)) : sum(at(entry))));
  }
}

function headline({ node, data, messages, shares, reduce }, name) {
  const { says, senders } = data;
  const others = messages.filter(({ source }) => source !== node);
  const count = new Set(others.map(({ source }) => source)).size;
  const top = messages[reduce === "lstm" ? messages.length - 1 : argmax(shares)]?.source;
  let sentence = says.start + says.hears + (shares.some(Boolean) || reduce === "lstm" ? says.most : says.zero);
  if (data.markup.alone || !(count || data.seesAll)) sentence = says.start + says.nobody;
  return html(sentence, {
    name,
    heard: data.seesAll ? counted(count + 1, "node") : counted(count, "neighbour"),
    itself: others.length < messages.length ? " and itself" : "",
    share: shares[argmax(shares)],
    who: top === node && reduce !== "lstm" ? "its own message" : senders.mentions[top],
  });
}

/** As `Controls.choice`, among the relations that reach the node. */
function relationChoice({ data, markup, relations, favoured = -1 }) {
  if (relations.length < 2) return "";
  const options = [[-1, "All"], ...relations.map((relation) => [relation, markup.relations.names[relation]])];
  const isList = options.length > 8 || sum(options.map(([, name]) => [...name].length)) > 80;
  const option = ([value, name]) =>
    isList
      ? html('<option value="{}"{}>{}</option>', value, value === favoured ? " selected" : "", name)
      : html('<button data-send="flow-relation" data-value="{}" aria-pressed="{}">{}</button>', value, value === favoured, name);
  return html(data.relationChoice[isList ? "list" : "buttons"], { options: joined(options.map(option)) });
}

const signed = (text) => (text.startsWith("−") ? `(${text})` : text);

function numbers(focus) {
  const values = focus.forEachVector((name) => {
    const texts = take(focus.chain[name], focus.entries(name)).map(number);
    const text = texts.length > 1 ? `[${texts.join(" ‖ ")}]` : texts[0];
    return focus.lit(name, name === "output" ? text : signed(text));
  });
  return html(focus.markup.numbers, { ...values, heard: focus.chain.aggregate && heardTerms(focus) });
}

function heardTerms(focus) {
  const { messages, reduce } = focus;
  if (!messages.length) return focus.lit("aggregate", "0");
  const [shown, rest] = focus.split(WRITTEN_OUT);
  const [entry] = focus.entries("aggregate");
  const parts = take(messages, shown).map(({ vector, weight }) => {
    if (reduce !== "sum") return focus.lit("messages", number(vector[entry]));
    return html("{}×{}", focus.lit("weights", number(weight)), focus.lit("messages", signed(number(vector[entry]))));
  });
  if (rest.length && reduce !== "lstm") {
    const given = signed(number(focus.together(take(messages, rest))[entry]));
    parts.push(focus.lit("aggregate", html("{}<small> from {:,} more</small>", given, rest.length)));
  }
  if (reduce === "sum") return joined(parts, " + ");
  return html("{}({}{})", focus.lit("aggregate", raw(focus.markup.reducer)), reduce === "lstm" ? "…, " : "", joined(parts, ", "));
}

function flow(focus) {
  const { data, markup, messages } = focus;
  const upright = (values, more) => strip(values, { numbersUpTo: NUMBERS_UP_TO, upright: true, ...more });
  const vectors = focus.forEachVector((name) => upright(focus.chain[name], { marked: focus.entries(name), send: data.chain[name].send }));
  if (markup.alone) return html(markup.alone, { own: upright(rowOf(data.inputs, focus.node)), chain: html(markup.chain, vectors) });

  const [shown, rest] = focus.split(undefined, focus.favoured);
  const rows = take(messages, shown).map((message) => row(focus, message));
  const shares = take(focus.shares, shown);
  if (rest.length) {
    const place = focus.reduce === "lstm" ? 0 : rows.length;
    rows.splice(place, 0, restRow(focus, take(messages, rest)));
    shares.splice(place, 0, sum(take(focus.shares, rest)));
  }
  const columns = relationColumns(focus, (values) => upright(values, { marked: focus.entries("aggregate"), send: "entry" }));
  const sign = (text) => html('<span class="sign ">{}</span>', text);
  const isNamed = shown.some((index) => data.senders.isLong[messages[index].source]);
  return html(markup.layout, {
    kinds: markup.kinds[Object.keys(vectors).length + columns.length][+isNamed],
    rows: rows.length ? joined(rows) : raw(markup.nobody),
    lines: Math.max(rows.length, 2),
    curves: funnel(shares, markup.state),
    chain: joined([...columns.flatMap((column, index) => [column, sign(index < columns.length - 1 ? "+" : "=")]), html(markup.chain, vectors)]),
  });
}

function row(focus, message) {
  const { data, markup, node } = focus;
  const { heard } = data;
  const { at, source, weight, vector, relation } = message;
  const cells = html(markup.cells, {
    vectors: strip(rowOf(data.inputs, source)),
    edge: heard.edgeWords && (heard.edgeWords[at] ? raw(heard.edgeWords[at]) : strip(rowOf(heard.edgeFeatures, at), { numbersUpTo: 2 })),
    messages: strip(vector, { marked: focus.entries("aggregate"), send: "entry" }),
    weights: joined([scoreOf(message), bar(weight / (heard.heaviest?.[node] ?? 1), weight)]),
  });
  return html('<div class="line" data-node="{}">{}{}</div>', source, sender(data, source, node, raw(markup.relations?.tags[relation] ?? "")), cells);
}

/** One row that counts for all the messages left out: their weighted mean and total weight, or their max. */
function restRow(focus, rest) {
  const { heard } = focus.data;
  const total = sum(rest.map(({ weight }) => weight));
  const together = () => focus.together(rest).map((value) => value / ((focus.reduce === "sum" && total) || 1));
  const cells = html(focus.markup.cells, {
    vectors: html("<em>{}</em>", focus.markup.rest),
    edge: "",
    messages: focus.reduce === "lstm" ? "" : strip(together(), { marked: focus.entries("aggregate") }),
    weights: joined([raw(heard.scores ? "<em></em>" : ""), bar(total / (heard.heaviest?.[focus.node] ?? 1), total)]),
  });
  return html('<div class="line rest"><span class="who"><b>{:,} more</b></span>{}</div>', rest.length, cells);
}

/** Each relation's mean message, where there are several; they add up to the aggregate. */
function relationColumns(focus, drawn) {
  if (focus.relations.length < 2) return [];
  const { tags, more, column } = focus.markup.relations;
  const parts = focus.relations.map((relation) => {
    const messages = focus.messages.filter((message) => message.relation === relation);
    return { relation, tag: raw(tags[relation]), count: `c = ${messages.length}`, vector: focus.together(messages) };
  });
  const [shown, rest] = largest(parts.map(({ relation, vector }) => (relation === focus.favoured ? Infinity : lengthOf(vector))), MOST_RELATIONS);
  const columns = take(parts, shown);
  if (rest.length) {
    const vector = parts[0].vector.map((_, entry) => sum(rest.map((index) => parts[index].vector[entry])));
    columns.push({ tag: html(more, { count: rest.length }), count: "relations", vector });
  }
  return columns.map(({ tag, count, vector }) => html(column, { tag, count, body: drawn(vector) }));
}
