// Says which controls need Python, before they are clicked.
export const NEEDS_PYTHON = "This needs Python: it works in the app, and is not in this copy.";
const SAVED_HERE = ["png", "svg"];

/** The values that a control could send, other than the one it has. Undefined for a field that takes any. */
function choicesOf(control) {
  if (control.matches("select")) return [...control.options].filter((option) => !option.selected).map((option) => option.value);
  if (control.type === "checkbox") return [String(!control.checked)];
  if (control.matches("input")) return undefined;
  return control.matches('[aria-pressed="true"], .card.selected') ? [] : [control.dataset.value ?? ""];
}

/** `answers(key, value)` says whether the site can do what a control sends; without a value, whether it can for any. */
export function markControls(root, answers, clickableCards) {
  for (const control of root.querySelectorAll("[data-send]")) {
    const key = control.dataset.send;
    const choices = choicesOf(control);
    const works = choices ? !choices.length || choices.some((value) => answers(key, value)) : answers(key);
    mark(control, !works);
    if (control.matches("input, select")) control.disabled = !works;
    for (const option of control.options ?? []) {
      option.disabled = !option.selected && !answers(key, option.value);
      if (option.disabled) option.label = `${option.text} (needs Python)`;
    }
  }
  for (const plot of root.querySelectorAll(".plot")) {
    plot.title = clickableCards.includes(plot.dataset.figure) ? "A click in this picture needs Python." : "";
  }
}

function mark(control, needsPython) {
  control.classList.toggle("needs-python", needsPython);
  if (!needsPython) return;
  control.title = NEEDS_PYTHON;
  if (control.matches("button")) control.ariaDisabled = "true";
  control.closest("label")?.setAttribute("title", NEEDS_PYTHON);
}

/** A marked control answers a click with the reason. So do the kinds of file that only Python can make of a card. */
export function watchMarks(root, say) {
  const refuse = (event) => {
    if (!event.target.closest("[data-send], [data-node], .take")?.matches(".needs-python")) return;
    event.stopImmediatePropagation();
    say(NEEDS_PYTHON);
  };
  root.addEventListener("click", refuse, { capture: true });
  for (const item of document.querySelectorAll(".stage-menu button")) {
    if (item instanceof HTMLButtonElement && !SAVED_HERE.includes(item.dataset.kind)) {
      item.ariaDisabled = "true";
      item.append(" (needs Python)");
    }
  }
}
