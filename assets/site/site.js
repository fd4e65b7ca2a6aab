// The entry of a published site, a notebook's page and an exported file (explorer/app/export/site/page.py).
import { hashOf } from "./address.js";
import { Lessons } from "./lessons.js";
import { Missing, Packs } from "./packs.js";
import { Reader } from "./reader.js";
import { Run } from "./run.js";

const SAID_MS = 5000;
const contents = JSON.parse(document.getElementById("contents").textContent);
const hasAddress = contents.kind === "run" || contents.kind === "lessons";
const title = document.title;
const root = document.querySelector("main");
const said = document.querySelector(".site-said");
const packs = new Packs(contents.paths);
const actionFor = (key) => (key === "share" ? share : guide.actionFor(key));
// Two courses on one host keep their students' work apart. A folder on a disk may be moved, and keeps its work.
const scope = location.protocol.startsWith("http") ? new URL(".", location.href).pathname : "";
const reader = new Reader(root, { packs, dark: contents.dark, actionFor, course: { scope, link }, say, fail, shown });
const guide = new (contents.lessons ? Lessons : Run)(contents, reader, packs);
let saying, lastPlace;

function say(text) {
  said.textContent = text;
  clearTimeout(saying);
  saying = setTimeout(() => (said.textContent = ""), SAID_MS);
}

function fail(error) {
  if (!(error instanceof Missing)) console.error(error);
  say(error.message);
  clearTimeout(saying);
}

function hash() {
  return hashOf(guide.address ? { ...guide.address, ...reader.current.address, epoch: reader.epoch, node: reader.node } : {});
}

function link() {
  return new URL(hash(), location.href).href;
}

async function share() {
  // A page on plain http has no clipboard, and any page may be refused it.
  const copied = await navigator.clipboard?.writeText(link()).then(() => true, () => false);
  say(copied ? "The link to this picture is copied." : "The address bar holds the link to this picture.");
}

function shown() {
  const { page } = reader.current.address;
  const lesson = guide.address?.lesson;
  for (const link of document.querySelectorAll(".site-menu a")) {
    link.ariaCurrent = link.getAttribute("data-page") === page || link.getAttribute("data-lesson-name") === (lesson ?? "") ? "page" : null;
  }
  document.querySelector(".site-status span").textContent = guide.address ? reader.limits() : "";
  if (!hasAddress || reader.replay.playing) return;
  document.title = `${guide.title} · ${title}`;
  const place = JSON.stringify([page, lesson, guide.address?.step]);
  const hasMoved = lastPlace !== undefined && place !== lastPlace;
  if (hasMoved) scrollTo(0, 0);
  lastPlace = place;
  try {
    history[hasMoved ? "pushState" : "replaceState"](null, "", hash());
  } catch {
    // Safari limits how often an address may change, and a course's file area may forbid it.
  }
}

async function follow() {
  lastPlace = undefined;
  const isWhole = await guide.follow(new URLSearchParams(hasAddress ? location.hash.slice(1) : ""));
  if (!isWhole) say("This copy does not have all that the link asks for. This is the nearest picture.");
}

/** Another page keeps the epoch and the node, as in the app. */
function turnPage(event) {
  const page = event.target.closest("a[data-page]")?.dataset.page;
  if (!page || !reader.recording || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (reader.current.address.member) reader.node = undefined;
  reader.turnTo(reader.recording.pages[page]);
}

root.classList.toggle("still", contents.kind === "still");
document.querySelector(".site-menu").addEventListener("click", turnPage);
document.querySelector(".site-status button").addEventListener("click", () => {
  document.documentElement.style.colorScheme = root.matches(".dark") ? "light" : "dark";
  reader.view.redraw();
});
addEventListener("unhandledrejection", (event) => event.reason instanceof Missing && (event.preventDefault(), fail(event.reason)));
if (hasAddress) addEventListener("hashchange", follow);
packs.plotly().catch(fail);
follow();
