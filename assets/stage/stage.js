// The stage's entry: takes frames from the server, shows the newest, and sends back what the visitor does.
import { Chunks } from "./chunks.js";
import { loadPlotly } from "./plot.js";
import { save } from "./takeaway.js";
import { View } from "./view.js";

const RESEND_MS = 4000;
const chunks = new Chunks();
const root = Object.assign(document.createElement("div"), { className: "stage" });
let host, view, frame, timer, retry;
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
  draw(frame, base).catch(reportError);
}

async function draw(shown, base) {
  if (root.parentElement !== host.parentElement) host.parentElement.append(root);
  view ??= new View(root, { chunks, send, plotly: () => loadPlotly(new URL(`${shown.plotly}/plotly.min.js`, base)) });
  // What the visitor has just done is ahead of this frame, so their controls are left as they are.
  if (!(await view.show(shown, { keepInputs: events.some(([, key]) => key !== "tick") }))) return;
  if (shown.tick !== null) timer = setTimeout(tick, Math.max(0, 1000 * shown.tick - (performance.now() - sent.at)));
  if (shown.query !== null) history.replaceState(history.state, "", location.pathname + (shown.query && `?${shown.query}`));
  Object.assign(root.dataset, { frame: shown.number, resumed: shown.resumed, busy: !shown.idle || events.length > 0 });
}

function tick() {
  if (document.hidden) return document.addEventListener("visibilitychange", tick, { once: true });
  if (root.isConnected && !events.length) send("tick", "");
}

function send(key, value, replaces = false) {
  if (replaces) events = events.filter(([number, other]) => other !== key || number <= sent.number);
  events.push([++count, key, String(value)]);
  root.dataset.busy = "true";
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
