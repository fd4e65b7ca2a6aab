// The field that finds a node (explorer/app/ui/node_search.py). This opens and steers its list of matches.
// The list is made here where the frame's arrays hold every name, and otherwise by the server.
import { matches } from "./names.js";

const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 };

const isOpen = (field) => field.getAttribute("aria-expanded") === "true";
const keyOf = (field) => field.parentElement.dataset.search;
const entries = (field) => [...field.parentElement.querySelectorAll("[role=option]")];

/** The entry that the arrow keys reached, or else the server's best match, unless that is for an earlier text. */
function marked(field) {
  const steered = entries(field).find((entry) => entry.id === field.steered);
  if (steered || field.nextElementSibling?.dataset.text !== field.asked) return steered;
  return highlighted(field);
}

const highlighted = (field) => entries(field).find((entry) => entry.getAttribute("aria-selected") === "true");

function mark(field, entry) {
  if (!entry) return field.removeAttribute("aria-activedescendant");
  for (const other of entries(field)) other.setAttribute("aria-selected", other === entry);
  field.setAttribute("aria-activedescendant", entry.id);
  entry.scrollIntoView({ block: "nearest" });
}

function list(field) {
  const box = field.nextElementSibling;
  box.innerHTML = matches(field.known, field.asked, field.known.names.indexOf(field.defaultValue));
  box.dataset.text = field.asked;
  mark(field, highlighted(field));
}

export function watchSearch(root, send) {
  const arrivals = new MutationObserver(() => {
    const field = root.querySelector(".search [aria-expanded=true]");
    if (field) mark(field, marked(field));
  });

  function ask(field, text) {
    if (!isOpen(field)) field.known = keyOf(field) === "node" && root.picked?.()?.search ? root.picked() : undefined;
    field.typing = true; // frames leave the field alone
    field.asked = text;
    field.steered = undefined;
    field.setAttribute("aria-expanded", true);
    if (field.known) return list(field);
    arrivals.observe(field.parentElement, { childList: true, subtree: true, attributeFilter: ["data-version"] });
    send(`${keyOf(field)} typing`, text, true);
  }

  function finish(field, action, value = "") {
    arrivals.disconnect();
    field.typing = false;
    field.setAttribute("aria-expanded", false);
    field.removeAttribute("aria-activedescendant");
    if (field.known) field.nextElementSibling.replaceChildren();
    if (field.known) field.value = field.defaultValue = action === "pick" ? field.known.names[value] : field.defaultValue;
    if (!field.known || action === "find") send(`${keyOf(field)} ${action}`, value);
    else if (action === "pick") send("node", value);
  }

  /** Enter may be quicker than the list. The server then takes the best match for the text. */
  function accept(field, entry = marked(field)) {
    if (entry) finish(field, "pick", entry.dataset.value);
    else finish(field, "find", field.asked);
  }

  const on = (kind, handle) =>
    root.addEventListener(kind, (event) => event.target.matches(".search input") && handle(event.target, event), true);

  on("click", (field) => {
    if (isOpen(field)) return;
    field.select();
    ask(field, "");
  });
  on("input", (field) => ask(field, field.value));
  on("change", (field, event) => event.isTrusted && event.stopPropagation()); // leaving the field is handled below
  on("focusout", (field) => isOpen(field) && (field.asked ? accept(field) : finish(field, "close")));
  on("keydown", (field, event) => {
    const step = STEPS[event.key];
    if (event.isComposing) return;
    if (!isOpen(field)) {
      if (!step) return;
      field.select();
      ask(field, "");
    } else if (step) {
      const all = entries(field);
      const next = all[Math.min(Math.max(all.indexOf(highlighted(field)) + step, 0), all.length - 1)];
      field.steered = next?.id;
      mark(field, next);
    } else if (event.key === "Enter") accept(field);
    else if (event.key === "Escape") finish(field, "close");
    else return;
    event.preventDefault();
  });
  root.addEventListener("mousedown", (event) => event.target.closest(".search [role=listbox]") && event.preventDefault()); // the field keeps the focus
  root.addEventListener("click", ({ target }) => {
    const entry = target.closest(".search [role=option]");
    if (entry) accept(entry.closest(".search").firstElementChild, entry);
  });
}
