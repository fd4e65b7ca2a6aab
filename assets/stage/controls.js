// Buttons, fields and keys. Each reports what the visitor did as `send(key, value)` (explorer/app/ui/controls.py).

/** In presenter mode the keyboard and a clicker steer, wherever the focus is. */
function present(event, root, send) {
  if (!root.matches(".presenting") || event.defaultPrevented || event.ctrlKey || event.altKey || event.metaKey) return;
  const step = { ArrowLeft: -1, PageUp: -1, ArrowRight: 1, PageDown: 1 }[event.key];
  if (event.key === "Escape" && window.top === window) send("leave", "");
  else if (event.target.matches("input:not([type=range]), textarea")) return;
  else if (step) send("nudge", step);
  else if (event.key === " ") root.querySelector(".play").click();
  else return;
  event.preventDefault();
}

export function watchControls(root, send) {
  document.addEventListener("keydown", (event) => present(event, root, send));
  root.addEventListener("click", ({ target }) => {
    const element = target.closest("[data-send], [data-node]");
    if (!element || element.matches("input, select") || target.matches(".take")) return;
    if (!element.dataset.send) return send("node", element.dataset.node);
    send(element.dataset.send, element.dataset.value ?? "");
    if (!element.hasAttribute("aria-pressed")) return;
    for (const other of element.parentElement.children) other.setAttribute("aria-pressed", other === element);
  });
  root.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (target.matches("[role=button]") && (key === "Enter" || key === " ")) {
      event.preventDefault();
      target.click();
    }
    const nudge = target.dataset.send === "epoch" && { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[key];
    if (nudge) {
      event.preventDefault(); // the next stop may be several epochs away
      send("nudge", nudge);
    }
  });
  root.addEventListener("input", ({ target }) => {
    if (target.type !== "range") return void (target.typing = target.matches("[type=text], [type=number]"));
    if (target.dataset.send === "epoch") {
      target.style.setProperty("--at", `${(100 * target.value) / target.max}%`);
      root.querySelector(".epoch b").textContent = target.value;
    }
    send(target.dataset.send, target.value, true);
  });
  root.addEventListener("change", ({ target }) => {
    target.typing = false;
    if (!target.dataset.send || target.type === "range") return;
    send(target.dataset.send, target.type === "checkbox" ? target.checked : target.value, true);
  });
}
