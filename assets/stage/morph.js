// Make the page match new HTML by changing only what differs, so that focus, drags and figures survive.
export function morph(root, html, options) {
  const template = document.createElement("template");
  template.innerHTML = html;
  const cards = new Map([...root.querySelectorAll("[data-key]")].map((element) => [element.dataset.key, element]));
  children(root, template.content, { ...options, cards });
}

const keyOf = (node) => node.dataset?.key;

function children(parent, wanted, options) {
  let next = parent.firstChild;
  for (const want of Array.from(wanted.childNodes)) {
    let match = options.cards.get(keyOf(want));
    options.cards.delete(keyOf(want));
    if (!keyOf(want) && next && !keyOf(next) && alike(next, want)) match = next;
    if (!match && want.querySelector?.("[data-key]")) match = want.cloneNode(false); // it may hold cards that exist
    if (match === next) next = next.nextSibling;
    else if (match?.parentNode === parent) next = removeUpTo(next, match);
    else parent.insertBefore(match ?? want, next);
    if (match) update(match, want, options);
    if (next?.parentNode !== parent) next = (match ?? want).nextSibling;
  }
  removeUpTo(next, null);
}

function removeUpTo(node, stop) {
  while (node && node !== stop) {
    const after = node.nextSibling;
    node.remove();
    node = after;
  }
  return stop?.nextSibling;
}

function alike(a, b) {
  return a.nodeName === b.nodeName && a.type === b.type && a.dataset?.figure === b.dataset?.figure;
}

function update(node, want, options) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== want.nodeValue) node.nodeValue = want.nodeValue;
    return;
  }
  if (node.matches(".plot")) return;
  if (want.dataset.version && want.dataset.version === node.dataset.version) return; // what the browser marked in it stays
  const field = node.matches("input, select");
  if (field && (options.keepInputs || node.typing || node.matches("[type=range]:active"))) return;
  if (options.keepInputs && node.matches(".epoch, .segments")) return;
  const { value, checked } = want;
  if (!node.isEqualNode(want)) {
    for (const { name } of Array.from(node.attributes)) if (!want.hasAttribute(name)) node.removeAttribute(name);
    for (const { name, value } of want.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
    children(node, want, options);
  } else if (node.querySelector("input, select")) {
    children(node, want, options); // what a field shows is not among its attributes
  }
  if (field && node.value !== value) node.value = value;
  if (field && node.checked !== checked) node.checked = checked;
}
