// The file that a student hands in: one HTML page with no script, which asks for nothing from outside itself.
import { isImage } from "./album.js";

const escaped = (text) => String(text).replace(/[<>&"']/g, (letter) => `&#${letter.charCodeAt(0)};`);
const timeOf = (at) => new Date(at).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
const paragraph = (kind, text) => (text ? `<p class="${kind}">${escaped(text)}</p>` : "");
const POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
const STYLE = `
@page { margin: 16mm; }
body { max-width: 52em; margin: 2em auto; padding: 0 1em; background: #fff; color: #1d2433; font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; }
h2 { margin: 1.4em 0 0; padding-bottom: 0.2em; border-bottom: 2px solid #1d2433; }
h3 { margin: 1.4em 0 0.3em; }
h2, h3, .text, .question { break-after: avoid; }
p { margin: 0.4em 0; white-space: pre-wrap; }
.text, .note, figcaption { color: #556; }
.note, figcaption { font-size: 0.87em; }
.question { font-weight: 600; }
.answer { padding: 0.5em 0.8em; border-left: 4px solid #4f46e5; background: #f4f4fe; }
.missing { color: #a14400; font-style: italic; }
.views { display: flex; gap: 1em; break-inside: avoid; }
figure { flex: 1; min-width: 0; margin: 0.6em 0; }
img { display: block; max-width: 100%; margin-bottom: 0.3em; border: 1px solid #dfe2ea; border-radius: 6px; }
figure a { display: block; color: #4f46e5; font-size: 0.9em; }
@media screen { .views { display: block; } }
@media print { body { max-width: none; margin: 0; padding: 0; font-size: 10.5pt; } img { max-height: 105mm; } }`;

/** A lesson's steps in order, each with its answer if it has one; then the answers to steps that it no longer has. */
export async function gathered(records, album, name) {
  const outline = records.get(["lesson", name]) ?? { title: name, steps: [] };
  const viewOf = async (path) => {
    const view = records.get(path);
    return view && { ...view, image: await album.get(records.keyOf(path), view.at) };
  };
  const whole = async ({ id, title }) => {
    const given = records.get(["answer", name, id]);
    return { title, given, view: await viewOf(["view", name, id]), result: await viewOf(["result", name, id]) };
  };
  const answered = records.all(["answer", name]).map(([path, { title }]) => ({ id: path[2], title }));
  const gone = answered.filter(({ id }) => !outline.steps.some((step) => step.id === id));
  return { title: outline.title, steps: await Promise.all(outline.steps.map(whole)), earlier: await Promise.all(gone.map(whole)) };
}

export function handIn(student, lessons, now = Date.now()) {
  const title = [student, ...lessons.map((lesson) => lesson.title)].join(" · ");
  return (
    `<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="${POLICY}">` +
    `<meta name="viewport" content="width=device-width, initial-scale=1"><title>${escaped(title)}</title><style>${STYLE}</style></head>\n` +
    `<body><h1 dir="auto">${escaped(student)}</h1>${paragraph("note", `Made with GNN Explorer on ${timeOf(now)}.`)}\n` +
    `${lessons.map(lessonPart).join("\n")}</body></html>\n`
  );
}

function lessonPart({ title, steps, earlier }) {
  const count = `${steps.filter((step) => step.given).length} of ${steps.length} questions answered.`;
  const parts = [
    ...steps.map((step, at) => stepPart(`${at + 1}. ${step.title}`, step)),
    ...earlier.map((step) => stepPart(`From an earlier version of the lesson: ${step.title}`, step)),
  ];
  return `<h2>${escaped(title)}</h2>${paragraph("note", count)}\n${parts.join("\n")}`;
}

function stepPart(heading, { given, view, result }) {
  if (!given) return `<section><h3>${escaped(heading)}</h3><p class="missing">Not answered.</p></section>`;
  const notes = [`Answered on ${timeOf(given.at)}${given.late ? ", after seeing the result" : ""}.`];
  if (given.first && given.first !== given.answer) notes.push(`Before that: “${given.first}”.`);
  if (result?.verdict) notes.push(`The lesson said: ${result.verdict}.`);
  return (
    `<section><h3>${escaped(heading)}</h3>${paragraph("text", given.text)}${paragraph("question", given.question)}` +
    `<p class="answer" dir="auto">${escaped(given.answer)}</p>${paragraph("note", notes.join(" "))}${paragraph("text", result?.story)}` +
    `<div class="views">${figure("When answering", view)}${figure("The result", result)}</div></section>`
  );
}

function figure(when, view) {
  if (!view) return "";
  const picture = isImage(view.image) ? `<img src="${view.image}" alt="${escaped(view.caption)}">` : paragraph("missing", "The browser kept no picture.");
  const link = /^(https?|file):\/\//.test(view.link) ? `<a href="${escaped(view.link)}" rel="noreferrer">${escaped(view.link)}</a>` : "";
  return `<figure>${picture}<figcaption><b>${when}.</b> ${escaped(view.caption)}${link}</figcaption></figure>`;
}
