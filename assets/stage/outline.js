// Reads and changes a frame's HTML without a DOM. Python wrote it, so every < and > that is not a tag's is escaped.
const TAGS = /<(\/?)([a-zA-Z][\w-]*)[^>]*?(\/?)>/g;
const VOID = /^(input|br|hr|img|col|wbr)$/;

/** Where the first element lies whose opening tag holds `mark`: it is start…end, and its content open…close. */
export function find(html, mark, { open: from = 0, close: to = html.length } = {}) {
  for (let at = html.indexOf(mark, from); at >= 0 && at < to; at = html.indexOf(mark, at + 1)) {
    const start = html.lastIndexOf("<", at);
    if (html.indexOf(">", start) >= at + mark.length - 1) return elementAt(html, start);
  }
}

function elementAt(html, start) {
  let depth = 0;
  TAGS.lastIndex = start;
  for (let tag; (tag = TAGS.exec(html)); ) {
    if (!tag[3] && !VOID.test(tag[2])) depth += tag[1] ? -1 : 1;
    if (!depth) return { start, open: html.indexOf(">", start) + 1, close: tag.index, end: TAGS.lastIndex };
  }
}

/** The elements directly inside this one. */
export function children(html, { open, close }) {
  const found = [];
  for (let at = html.indexOf("<", open); at >= 0 && at < close; at = html.indexOf("<", found.at(-1).end)) found.push(elementAt(html, at));
  return found;
}

export const replaced = (html, from, to, text) => html.slice(0, from) + text + html.slice(to);
export const withContent = (html, { open, close }, content) => replaced(html, open, close, content);

/** Set an attribute of this element. The value is escaped already. */
export function withAttribute(html, { start, open }, name, value) {
  const tag = html.slice(start, open);
  const written = () => ` ${name}="${value}"`;
  const old = new RegExp(` ${name}="[^"]*"`);
  return replaced(html, start, open, old.test(tag) ? tag.replace(old, written) : tag.replace(/(?=>$)/, written));
}
