// Finding a node by its name with no server, as explorer/graphs/names.py and explorer/app/ui/node_search.py do.
import { html, joined } from "./format.js";

const indexes = new WeakMap();

function folded(text, plainLetters) {
  const lower = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
  return lower.replace(/\P{ASCII}/gu, (letter) => plainLetters[letter] ?? letter);
}

/** The nodes whose name or id holds every word of `text`: exact matches, then names that start with it, then the rest. */
export function search({ names, ids, search: { order, plainLetters } }, text) {
  const fold = (each) => folded(each, plainLetters);
  if (!indexes.has(names)) indexes.set(names, Array.from(order, (node) => ({ node, name: fold(names[node]), id: fold(ids[node]) })));
  const exact = text.trim();
  const typed = fold(exact);
  const words = typed.split(/\s+/);
  const found = indexes.get(names).filter(({ name, id }) => words.every((word) => name.includes(word) || id.includes(word)));
  if (!typed) return found.map(({ node }) => node);
  const rank = ({ node, name, id }) =>
    [names[node] === exact, ids[node] === exact, name === typed || id === typed, name.startsWith(typed)].reduce((sum, test) => 2 * sum + +!test, 0);
  return found.sort((a, b) => rank(a) - rank(b)).map(({ node }) => node);
}

/** The entries of the list under the field. The best match is marked, or with no text the `current` node. */
export function matches(arrays, text, current) {
  const { most, says, shownIds } = arrays.search;
  const found = search(arrays, text);
  const marked = text.trim() ? 0 : Math.max(found.indexOf(current), 0);
  const first = Math.max(0, Math.min(marked - Math.floor(most / 2), found.length - most));
  const options = found.slice(first, first + most).map((node) => {
    const id = shownIds[node] ? arrays.ids[node] : "";
    return html(says.option, { key: "node", node, marked: node === found[marked], name: arrays.names[node], id });
  });
  if (!found.length) options.push(html(says.none, arrays.noun));
  else if (found.length > most) options.push(html(says.more, most, found.length));
  return joined(options);
}
