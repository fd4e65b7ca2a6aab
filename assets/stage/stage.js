// The stage's entry in the app: shows the server's frames, and tells it what the visitor does (explorer/app/ui/live.py).
import { Chunks } from "./chunks.js";
import { KnownFrames } from "./known.js";
import { Line } from "./line.js";
import { Menu } from "./menu.js";
import { loadPlotly } from "./plot.js";
import { Replay } from "./replay.js";
import { save } from "./takeaway.js";
import { View } from "./view.js";

const REST_MS = 120; // on one frame, before its arrays are asked for
const TELL_MS = 1000; // between reports of where a replay has got to
const root = Object.assign(document.createElement("div"), { className: "stage" });
const chunks = new Chunks();
const known = new KnownFrames(chunks);
const replay = new Replay({ stops: () => known.stops, show: showKnown });
let host, setup, line, menu, view, timer;
let frame; // the one on the stage
let newest = 0; // the number of the server's last frame
let picked; // the last arrays for showing another node: { picks, name }
let told = { at: 0, playing: false };
let shown = 0;

/** Streamlit calls this each time that it runs. */
export function start(newHost, newSetup, base) {
  const isNewSession = newSetup.secret !== setup?.secret;
  host = newHost;
  setup = newSetup;
  if (root.parentElement !== host.parentElement) host.parentElement.append(root);
  const plotly = () => loadPlotly(new URL(`${setup.plotly}/plotly.min.js`, new URL("component/", base)));
  view ??= new View(root, { chunks, send, plotly, course: { pins: true } });
  menu ??= new Menu(base, setup.home, send);
  if (frame && !isNewSession && !line.awaits("page")) menu.show(frame); // Streamlit may have drawn it again
  if (!isNewSession) return;
  line?.close(); // its reports were meant for a page of another session
  newest = 0;
  replay.stop();
  known.clear();
  line = new Line(new URL("_stage", base), setup.secret, receive);
  plotly().catch(reportError);
}

function receive(message) {
  if (message.uses) chunks.take(message);
  if (message.rerun) host.setTriggerValue("rerun", Date.now());
  if (message.html !== undefined) return receiveFrame(message);
  if (message.uses) return receiveArrays(message);
  if (frame && message.query !== undefined && !line.awaits("replayed")) menu.show((frame = { ...frame, query: message.query }));
  if (message.rerun) root.dataset.busy = "true";
  else view.drawn().then(markBusy);
}

function receiveFrame(next) {
  const { download, number } = next;
  if (download && number > newest) save(download.name, Uint8Array.from(atob(download.data), (letter) => letter.charCodeAt(0)));
  newest = number;
  next = { ...next, dark: setup.dark, chunks: undefined, download: undefined };
  if (next.picks && next.picks === picked?.picks) next = withArrays(next);
  known.add(next);
  if (line.awaits("replayed")) return; // the visitor has gone on to an epoch that is known here
  replay.stop();
  told.playing = false;
  if (next.replay) replay.epoch = next.replay.epoch;
  if (!line.awaits("node")) view.node = undefined;
  // What the visitor has just done is ahead of this frame, so their controls are left as they are.
  show(next, { keepInputs: line.isBusy }).then((isShown) => isShown && askForMore(next), reportError);
}

function receiveArrays({ picks, figures, uses }) {
  picked = { picks, name: figures.arrays?.$, uses };
  chunks.hold("arrays", uses);
  if (!picks || picks !== frame?.picks) return;
  frame = withArrays(frame);
  if (frame.replay) known.add(frame);
  view.takeArrays(frame).then(() => (root.dataset.picks = picks), reportError);
}

function withArrays(plain) {
  return { ...plain, picks: undefined, arrays: picked.name && { $: picked.name }, uses: [...plain.uses, ...picked.uses] };
}

async function show(next, options) {
  clearTimeout(timer);
  frame = next;
  chunks.hold("shown", next.uses);
  if (!line.awaits("page")) menu.show(next);
  if (!next.arrays) delete root.dataset.picks;
  if (!(await view.show(next, options))) return false;
  Object.assign(root.dataset, { frame: ++shown, resumed: next.resumed });
  markBusy();
  return true;
}

function markBusy() {
  root.dataset.busy = String(!frame?.idle || replay.playing || line.isBusy);
}

/** The next frame, if something moves. Or else what the browser needs to show any other node of this one. */
function askForMore({ tick, picks }) {
  if (tick !== null) timer = setTimeout(askForFrame, Math.max(0, 1000 * tick - (performance.now() - line.sentAt)));
  if (picks && !line.isBusy) setTimeout(() => picks === frame.picks && !line.isBusy && !line.awaits("arrays") && line.send("arrays", ""), REST_MS);
}

function askForFrame() {
  if (document.hidden) return document.addEventListener("visibilitychange", askForFrame, { once: true });
  if (root.isConnected && !line.isBusy && !line.awaits("tick") && frame.tick !== null) line.send("tick", "");
}

function send(key, value, replaces = false) {
  root.dataset.busy = "true";
  if (canReplay(key, value)) return void replay.handle(key, value);
  if (replay.playing) {
    tell(replay.epoch, true); // the server plays on from here
    replay.stop();
  }
  line.send(key, value, replaces);
}

/** Whether this is an event of the transport bar, and leads to a frame that is here. */
function canReplay(key, value) {
  const isAbsolute = key === "epoch" || key === "reset";
  const harmless = isAbsolute ? ["replayed", "epoch"] : ["replayed"];
  if (!frame?.replay || frame.replay.scene !== known.scene || !line.awaitsOnly(harmless)) return false;
  if (!isAbsolute && frame.replay.playing && !frame.idle) return false; // the server is playing
  const target = replay.target(key, value);
  return Boolean(target && (target.playing ? known.playsFrom(target.epoch) : known.at(target.epoch)));
}

/** Where the known frames end, or one lacks cards that are drawn only when paused, the server takes over. */
function showKnown(epoch, playing) {
  const kept = playing ? known.near(epoch) : known.at(epoch);
  if (!kept) {
    line.send("epoch", String(epoch), true);
    if (playing) line.send("play", "true");
    return false;
  }
  if (!playing || !told.playing || performance.now() - told.at > TELL_MS) tell(epoch, playing);
  if (!playing && kept.replay.playing) line.send("epoch", String(epoch), true);
  view.node = undefined;
  const next = { ...kept, page: frame.page, query: null, tick: null, idle: true, picks: undefined };
  return show(next, { playing }).then(() => true);
}

function tell(epoch, playing) {
  told = { at: performance.now(), playing };
  line.send("replayed", `${known.scene} ${epoch} ${playing}`, true);
}
