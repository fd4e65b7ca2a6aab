// Hovering a node names it, and lights it and its edges in every figure and table. None of it needs the server.
import { at, project, surface, unescaped } from "./canvas.js";
import { drawnLayout } from "./internals.js";
import { plots } from "./plot.js";

const tip = Object.assign(document.createElement("div"), { className: "stage-tip", hidden: true });

export function watchPointer(root, send) {
  document.body.append(tip);
  let pressed, lit;
  const light = (node) => {
    if (node === lit) return;
    lit = node;
    for (const plot of plots.values()) if (plot.nodes?.length) outline(plot, node, getComputedStyle(root));
    for (const element of root.querySelectorAll("[data-node]")) element.classList.toggle("lit", +element.dataset.node === node);
  };
  root.addEventListener("pointermove", (event) => {
    const hit = event.buttons ? undefined : nodeAt(event);
    event.target.closest(".plot")?.classList.toggle("pointing", Boolean(hit));
    const row = event.target.closest("[data-node]");
    light(hit?.node ?? (row ? +row.dataset.node : undefined));
    describe(hit, event);
  });
  root.addEventListener("pointerleave", () => (light(undefined), describe()));
  root.addEventListener("pointerdown", (event) => (pressed = { hit: nodeAt(event), x: event.clientX, y: event.clientY }), true);
  document.addEventListener("pointerup", ({ clientX, clientY }) => {
    if (pressed?.hit && Math.hypot(clientX - pressed.x, clientY - pressed.y) < 5) send(pressed.hit.trace.meta.send ?? "node", pressed.hit.node);
    pressed = undefined;
  });
}

function nodeAt({ target, clientX, clientY, pointerType }) {
  const plot = plots.get(target.closest(".plot"));
  if (!plot?.nodes?.length || !drawnLayout(plot.graph) || target.closest(".modebar")) return;
  const box = plot.element.getBoundingClientRect();
  const { x, y } = project(plot);
  const reach = pointerType === "touch" ? 18 : 8; // pixels by which a small node may be missed
  let best;
  for (const trace of plot.nodes) {
    for (let i = 0; i < trace.x.length; i++) {
      const distance = Math.hypot(x(trace.x[i]) + box.left - clientX, y(trace.y[i]) + box.top - clientY);
      if (distance > Math.max(at(trace.marker.size, i) / 2 + 2, reach) || distance > best?.distance) continue;
      best = { distance, trace, index: i, node: trace.customdata[i] };
    }
  }
  return best;
}

function describe(hit, event) {
  tip.hidden = !hit;
  if (!hit) return;
  const facts = (hit.trace.meta.tips ?? [])
    .map(({ label, values }) => [label, values[hit.index]])
    .filter(([, value]) => value !== "" && value !== null && !Number.isNaN(value))
    .map(([label, value]) => `${label}: ${typeof value === "number" && value % 1 ? +value.toPrecision(3) : value}`);
  tip.textContent = [unescaped(hit.trace.hovertext[hit.index]), ...facts].join("\n");
  tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8)}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
}

function outline(plot, node, style) {
  if (node === undefined || !drawnLayout(plot.graph)) return void (plot.overlay.width = 0);
  const { context, x, y, grow } = surface(plot, plot.overlay);
  Object.assign(context, { strokeStyle: style.getPropertyValue("--accent"), lineWidth: 2 });
  for (const trace of plot.nodes) {
    const place = (i) => [x(trace.x[i]), y(trace.y[i]), (at(trace.marker.size, i) / 2) * (trace.type === "scattergl" ? grow : 1)];
    for (let index = trace.customdata.indexOf(node); index >= 0; index = trace.customdata.indexOf(node, index + 1)) {
      const [x0, y0, r0] = place(index);
      context.moveTo(x0 + r0 + 2, y0);
      context.arc(x0, y0, r0 + 2, 0, 2 * Math.PI);
      const links = trace.meta.links ?? [];
      for (let end = links.indexOf(index); end >= 0; end = links.indexOf(index, end + 1)) {
        const [x1, y1, r1] = place(links[end ^ 1]);
        const length = Math.hypot(x1 - x0, y1 - y0);
        if (length <= r0 + r1 + 2) continue;
        context.moveTo(x0 + ((x1 - x0) * (r0 + 2)) / length, y0 + ((y1 - y0) * (r0 + 2)) / length);
        context.lineTo(x1 - ((x1 - x0) * r1) / length, y1 - ((y1 - y0) * r1) / length);
      }
    }
  }
  context.stroke();
}
