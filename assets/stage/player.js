// The entry of an exported HTML file: plays the frames that the file holds (explorer/app/standalone.py).
import { Chunks } from "./chunks.js";
import { morph } from "./morph.js";
import { drawPlot, dropPlots } from "./plot.js";
import { watchPointer } from "./pointer.js";

const FRAME_MS = 160;

function unsqueezed(id) {
  const bytes = Uint8Array.from(atob(document.getElementById(id).textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

document.head.append(Object.assign(document.createElement("script"), { text: await unsqueezed("plotly") }));
const [{ colours, autoplay }, ...frames] = JSON.parse(await unsqueezed("frames"));
const chunks = new Chunks();
chunks.texts = new Map(frames.flatMap((frame) => Object.entries(frame.chunks)));
const bar = /** @type {HTMLElement} */ (document.querySelector(".transport"));
const play = bar.querySelector("button");
const slider = bar.querySelector("input");
const main = document.querySelector("main");
const last = frames.length - 1;
let drawing, timer;

async function draw() {
  const frame = frames[slider.value];
  bar.querySelector("b").textContent = frame.epoch;
  slider.style.setProperty("--at", `${(100 * slider.valueAsNumber) / last}%`);
  morph(main, Chunks.recolour(frame.html, colours), {});
  dropPlots();
  for (const element of /** @type {NodeListOf<HTMLElement>} */ (main.querySelectorAll(".plot"))) {
    const name = frame.figures[element.dataset.figure].$;
    await drawPlot(element, name, () => chunks.read(name, colours), () => {});
  }
  document.body.dataset.epoch = frame.epoch;
}

function go(index, playing) {
  clearTimeout(timer);
  slider.value = index;
  playing &&= index < last;
  play.textContent = playing ? "Pause" : "Play";
  play.dataset.value = String(!playing);
  const turn = (drawing = Promise.resolve(drawing).then(draw));
  if (playing) timer = setTimeout(() => turn.then(() => turn === drawing && go(index + 1, true)), FRAME_MS);
}

bar.hidden = !last;
bar.querySelector("small").textContent = `of ${frames[last].epoch}`;
slider.max = String(last);
slider.addEventListener("input", () => go(+slider.value, false));
play.addEventListener("click", () => go(+slider.value === last ? 0 : +slider.value, play.dataset.value === "true"));
watchPointer(document.body, () => {});
go(autoplay ? 0 : last, autoplay);
