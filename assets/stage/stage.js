// The stage's entry: takes frames from the server, shows the newest, and sends back what the visitor does.
import { Chunks } from "./chunks.js";
import { morph } from "./morph.js";
import { drawPlot, dropPlots, loadPlotly } from "./plot.js";
import { watchPointer } from "./pointer.js";
import { watchSearch } from "./search.js";
import { save, watchMenus } from "./takeaway.js";

const RESEND_MS = 4000;
const chunks = new Chunks();
let host, root, frame, drawing, timer, retry;
let held = 0; // the last frame whose chunks are all here
let events = []; // [number, key, value], until a frame says that the server has handled them
let count = 0;
let sent = { number: 0, at: 0 };

export function show(newHost, newFrame, base) {
  if (newFrame.wire === frame?.wire && newFrame.number < frame.number) return; // while scripts load, frames can swap places
  const { download } = newFrame;
  if (download && newFrame.number !== frame?.number) save(download.name, Uint8Array.from(atob(download.data), (letter) => letter.charCodeAt(0)));
  if (newFrame.wire !== frame?.wire) events = []; // they were meant for a page of another session
  host = newHost;
  frame = newFrame;
  count = Math.max(count, frame.handled);
  events = events.filter(([number]) => number > frame.handled);
  held = chunks.take(frame) ? frame.number : 0;
  clearTimeout(timer);
  if (!held) return send("tick", "");
  flush(); // the server works on what is waiting while this frame is drawn
  drawing = Promise.resolve(drawing).then(() => newFrame === frame && draw(newFrame, base)).catch(reportError);
}

async function draw(shown, base) {
  const started = performance.now();
  mount();
  const dark = getComputedStyle(root).colorScheme === "dark";
  root.classList.toggle("dark", dark);
  root.classList.toggle("presenting", shown.presenting);
  root.classList.toggle("embedded", window.top !== window);
  const colours = dark ? shown.dark : {};
  // What the visitor has just done is ahead of this frame, so their controls are left as they are.
  morph(root, Chunks.recolour(shown.html, colours), { keepInputs: events.some(([, key]) => key !== "tick") });
  await loadPlotly(new URL(`${shown.plotly}/plotly.min.js`, base));
  if (shown !== frame) return;
  if (shown.tick !== null) timer = setTimeout(tick, Math.max(0, 1000 * shown.tick - (performance.now() - sent.at)));
  dropPlots();
  for (const element of root.querySelectorAll(".plot")) {
    const name = shown.figures[element.dataset.figure].$;
    await drawPlot(element, `${name} ${dark} ${shown.presenting}`, () => chunks.read(name, colours), send);
  }
  if (shown.query !== null) history.replaceState(history.state, "", location.pathname + (shown.query && `?${shown.query}`));
  Object.assign(root.dataset, { frame: shown.number, resumed: shown.resumed, busy: !shown.idle || events.length > 0 });
  root.dataset.drawMs = Math.round(performance.now() - started);
}

function tick() {
  if (document.hidden) return document.addEventListener("visibilitychange", tick, { once: true });
  if (root.isConnected && !events.length) send("tick", "");
}

function send(key, value, replaces = false) {
  if (replaces) events = events.filter(([number, other]) => other !== key || number <= sent.number);
  events.push([++count, key, String(value)]);
  if (root) root.dataset.busy = true;
  flush();
}

// One message is under way at a time, so a slow server is never buried under a fast drag.
function flush() {
  if (!events.length) return;
  if (events[0][0] <= sent.number && performance.now() - sent.at < RESEND_MS) return;
  sent = { number: count, at: performance.now() };
  host.setTriggerValue("events", { frame: held, events });
  clearTimeout(retry);
  retry = setTimeout(flush, RESEND_MS + 50);
}

function mount() {
  if (root?.parentElement === host.parentElement) return;
  if (!root) {
    root = Object.assign(document.createElement("div"), { className: "stage" });
    listen();
    watchPointer(root, send);
    watchMenus(root, send);
    watchSearch(root, send);
    document.addEventListener("keydown", present);
  }
  host.parentElement.append(root);
}

/** In presenter mode the keyboard and a clicker steer, wherever the focus is. */
function present(event) {
  if (!frame.presenting || event.defaultPrevented || event.ctrlKey || event.altKey || event.metaKey) return;
  const step = { ArrowLeft: -1, PageUp: -1, ArrowRight: 1, PageDown: 1 }[event.key];
  if (event.key === "Escape" && window.top === window) send("leave", "");
  else if (event.target.matches("input:not([type=range]), textarea")) return;
  else if (step) send("nudge", step);
  else if (event.key === " ") root.querySelector(".play").click();
  else return;
  event.preventDefault();
}

function listen() {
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
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => setTimeout(send, 200, "tick", ""));
}
