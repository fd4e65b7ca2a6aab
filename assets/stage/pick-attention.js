// The Attention page's cards for any node, from the arrays of explorer/app/lenses/attention/redrawn.py.
import { argsort, sum, take, where } from "./arrays.js";
import { everyHead, headGraph, matrix, sampledCurves, star, tone, weightDigits } from "./attention-figures.js";
import { rolledOut, rolloutGraph, rolloutPaths } from "./attention-rollout.js";
import { Layer, ascending, sceneNear, sceneOf } from "./attention-scenes.js";
import { format, html, joined, message, raw, swatch, text } from "./format.js";
import { STALE } from "./select.js";
import { FAINT, WARM, cut, isNumber, pairsOf } from "./traces.js";

const counted = (count, noun) => text("{:,} {}{}", count, noun, count === 1 ? "" : "s");

function percent(share) {
  if (share > 0 && share < 0.01) return share >= 1e-6 ? text("{:.1g}%", 100 * share) : "under 0.0001%";
  return share >= 0.995 && share < 1 - 1e-9 ? "over 99%" : format(share, ".0%");
}

/** What all the cards of one click share. */
function focusOn(node, { graph, layers = {} }, { called, names }) {
  const scenes = {};
  return {
    node,
    graph,
    name: called[node],
    layers: Object.fromEntries(Object.entries(layers).map(([number, arrays]) => [number, new Layer(arrays)])),
    near: (most) => (scenes[most] ??= sceneNear(graph, node, most)),
    senderName: (sender) => (sender === node ? "itself" : cut(graph.captions[sender], 14) + (names[sender] === graph.captions[sender] ? "" : ` ${graph.ids[sender]}`)),
  };
}

export function board(node, arrays, shared) {
  const focus = focusOn(node, arrays, shared);
  const drawn = (spec) => (spec ? CARDS[spec.draw](focus, focus.layers[spec.layer], spec) : STALE);
  return { cards: Object.fromEntries(Object.entries(arrays.cards).map(([key, spec]) => [key, drawn(spec)])) };
}

/** A card that stands on another page. */
export const card = (node, arrays, shared) => Object.values(board(node, arrays, shared).cards)[0];

const CARDS = {
  onGraph: ({ graph, node, name, near }, layer, spec) => ({ figure: headGraph(graph, near(spec.most), layer, node, spec), slots: { listener: name } }),

  asStar({ graph, node }, layer, spec) {
    const scene = layer.star(graph, node, spec.most);
    if (spec.off) return { figure: headGraph(graph, scene, layer, node, spec) };
    const heard = layer.to(node);
    const drawn = heard.filter((at) => scene.local[layer.source[at]] >= 0);
    const part = text("{} of {:,} senders, with {} of the weight", drawn.length, heard.length, percent(sum(take(layer.shares[spec.head], drawn))));
    return { figure: star(graph, scene, layer, node, spec.head), slots: { remark: (drawn.length < heard.length ? part : "width: weight") + spec.marks } };
  },

  senders({ graph, node, name, senderName }, layer, { most, scores, off, template, corner, titles }) {
    const title = `Whom ${name} hears`;
    const [heard, listed] = [layer.to(node), layer.heardBy(node, most)];
    if (!listed.length) return { title, body: message("No message reaches it.") };
    const digits = scores ? 2 - +(off.length > 4) : weightDigits(heard.length);
    const cells = (messages) => joined(off.map((isOff, head) => {
      if (isOff) return shaded(0, "–", "Switched off");
      const value = take((scores ?? layer.weights)[head], messages).reduce((total, each) => total + each);
      const times = sum(messages.map((at) => layer.relative(at, head))) / messages.length;
      const number = format(value, `z.${digits}f`).replace("-", "−");
      return shaded(tone(times) || 0, off.length > 6 && !scores ? number.replace(/^0/, "") : number, text("{:.4g}; {:.2f}× even", value, times));
    }));
    const rows = listed.map((at, _, __, sender = layer.source[at]) => (
      html('<tr data-node="{}"><th>{}{} {}</th>{}</tr>', sender, layer.planted[at] ? "★ " : "", senderName(sender), swatch(graph.colours[sender]), cells([at]))));
    const rest = heard.filter((at) => !listed.includes(at));
    if (rest.length) {
      const together = scores ? html('<td colspan="{}">not listed</td>', off.length) : cells(rest);
      rows.push(html('<tr class="rest"><th>{}</th>{}</tr>', counted(rest.length, "other"), together));
    }
    return { title, body: html(template, 20 + 30 * rows.length, corner, raw(titles), joined(rows)) };
  },

  curves({ graph, node, senderName }, layer, { head, history, now, blank, most, named }) {
    const heard = layer.to(node);
    const sizes = layer.weights.map((weights) => take(weights, heard).map(Math.abs));
    const series = take(heard, argsort(sizes[head].map((size) => -size)).slice(0, most)).map((at, rank) => {
      const sender = layer.source[at];
      const color = rank < named ? graph.colours[sender] : FAINT;
      return { name: senderName(sender), values: history.map((weights) => weights[at]), color, dash: "solid", named: rank < named };
    });
    const share = Math.max(...sizes.map(sum)) / Math.max(heard.length, 1);
    const even = { name: "even", values: history.map(() => share), color: WARM, dash: "dot", named: true };
    const title = heard.length <= most ? "Each weight by epoch" : `Top ${most} weights by epoch`;
    return { title, figure: sampledCurves(blank, now, [...series.reverse(), even]) };
  },

  allHeads({ graph, node, name, near, layers }, layer, spec) {
    let scene = near(spec.most);
    let part = scene.note;
    if (sum(pairsOf(scene.links).map(([one, other]) => (graph.directed || one === other ? 1 : 2))) > spec.mostArcs) {
      scene = layer.star(graph, node, spec.mostSenders);
      const senders = new Set([node, ...take(layer.source, layer.to(node))]).size;
      part = `what ${name} hears${scene.nodes.length < senders ? text(", from {} of {:,} senders", scene.nodes.length, senders) : ""}`;
    }
    return { figure: everyHead(graph, scene, Object.values(layers), node, spec), slots: { part } };
  },

  asMatrix({ graph, node, near }, layer, { head, most, sample, groups, names, palette, mostInKey }) {
    const nodes = sample && ascending([...sample, node]);
    const note = nodes?.length < graph.ids.length ? text("{} of {:,}, drawn at random", nodes.length, graph.ids.length) : "";
    const scene = sample ? sceneOf(graph, nodes, {}, note) : near(most);
    const own = take(groups, scene.nodes);
    const key = ascending(own).filter((group) => group >= 0).slice(0, mostInKey).map((group) => swatch(palette[group], names[group]));
    const figure = matrix(graph, scene, layer, node, head, own, own.map((group) => palette[group] ?? FAINT));
    return { figure, slots: { part: scene.note, key: joined(key) } };
  },
};

function shaded(shade, number, title) {
  const depth = shade >= 0 ? 100 * shade : -42 * shade;
  return html('<td class="{}{}" style="--depth:{:.0f}%" title="{}">{}</td>', shade >= 0 ? "more" : "less", depth > 62 ? " deep" : "", depth, title, number);
}

export function rollout(node, arrays, shared) {
  const { graph, name, near, senderName } = focusOn(node, arrays, shared);
  const { steps, route, rows: most } = arrays;
  const [rolled, even] = ["weights", "even"].map((column) => rolledOut(steps, route, graph.ids.length, node, column));
  const [share, usual] = [rolled.held[0], even.held[0]];
  const fullest = share.map((_, each) => Math.max(...rolled.held.map((row) => row[each])));
  const [order, reached] = [share, fullest].map((values) => where(values).sort((a, b) => values[b] - values[a]));
  const rows = ascending([...reached.slice(0, Math.min(most, order.length + 1)), node]);
  const top = Math.max(0.25, Math.ceil(4 * Math.max(...share, ...usual) - 1e-9) / 4);
  const row = '<tr data-node="{}"><td>{}</td><td><span class="attention-bar"><span><i style="width:{:.1%}"></i><u style="left:{:.1%}"></u></span><b>{}</b></span></td></tr>';
  const listed = order.slice(0, most).map((at) => html(row, at, swatch(graph.colours[at], senderName(at)), share[at] / top, usual[at] / top, percent(share[at])));
  const [first] = order;
  const whom = first !== node && isNumber(graph.captions[first]) ? `${graph.noun} ${graph.captions[first]}` : senderName(first);
  const scene = near(arrays.most);
  return {
    headline: html(arrays.says, arrays.through, name, whom, percent(share[first]), percent(usual[first])),
    cards: {
      rollout: { title: `What reaches ${name}`, note: scene.note, figure: rolloutGraph(graph, scene, rolled, node, arrays.backdrop) },
      paths: {
        note: rows.length === reached.length ? "heads averaged" : text("heads averaged; {} of {:,} nodes", rows.length, reached.length),
        figure: rolloutPaths(graph, rolled, rows, arrays.xaxis),
      },
      shares: {
        body: html('<table class="attention-heads"><tbody>{}</tbody></table>', joined(listed)),
        footer: order.length > most ? `${counted(order.length - most, "other")}: ${percent(sum(take(share, order.slice(most))))}` : "",
      },
    },
  };
}
