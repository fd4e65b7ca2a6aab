// The dialog in which a student hands in or forgets their work, and the notice of trouble with storage.
import { gathered, handIn } from "./handin.js";
import { save } from "./takeaway.js";

const THEME = ["--ink", "--muted", "--paper", "--line", "--accent", "--on-accent", "--warm"];
const told = new Set();

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Put it over the page, outside the stage, whose frames would sweep it away. */
function lay(root, made) {
  const theme = getComputedStyle(root);
  for (const name of THEME) made.style.setProperty(name, theme.getPropertyValue(name));
  return document.body.appendChild(made);
}

/** Each sentence is said once. */
export function showTrouble(root, sentence) {
  if (told.has(sentence)) return;
  told.add(sentence);
  const list = document.querySelector(".stage-troubles") ?? lay(root, element("div", { className: "stage-troubles" }));
  const notice = element("p", { role: "alert" }, element("span", {}, sentence), element("button", { onclick: () => notice.remove() }, "Dismiss"));
  list.append(notice);
}

/** `current` is the name of the lesson in the panel, if any. */
export function openWork(course, current) {
  const dialog = lay(course.root, element("dialog", { className: "stage-dialog", ariaLabel: "Your work" }));
  const close = element("button", { className: "close", ariaLabel: "Close", onclick: () => dialog.close() }, "×");
  dialog.addEventListener("keydown", (event) => event.stopPropagation()); // presenter mode has keys of its own
  dialog.addEventListener("close", () => dialog.remove());
  dialog.append(element("h2", {}, "Your work"), handInForm(course, current), forgetting(course, dialog), close);
  dialog.showModal();
}

function handInForm({ records, album, answers }, current) {
  const names = [...new Set(records.all(["answer"]).map(([path]) => path[1]))].sort();
  if (!names.length) return element("p", {}, "Once you have answered a lesson's question, you can hand it in here as one file.");
  const name = element("input", { type: "text", required: true, pattern: ".*\\S.*", maxLength: 200, value: records.get(["name"]) ?? "" });
  name.addEventListener("input", () => records.set(["name"], name.value));
  const boxes = names.map((value) => element("input", { type: "checkbox", value, checked: value === current || !names.includes(current) }));
  const button = element("button", { className: "primary" }, "Save the file to hand in");
  const onchange = () => (button.disabled = !boxes.some((box) => box.checked));
  const onsubmit = async (event) => {
    event.preventDefault();
    await answers.settled();
    const lessons = await Promise.all(boxes.filter((box) => box.checked).map((box) => gathered(records, album, box.value)));
    const student = name.value.trim();
    const stem = `${student} ${lessons.length === 1 ? lessons[0].title : "answers"}`.replace(/[^\p{L}\p{M}\p{N}]+/gu, " ");
    save(`${stem.slice(0, 80).trim().replaceAll(" ", "-") || "answers"}.html`, handIn(student, lessons));
  };
  return element(
    "form",
    { onsubmit, onchange },
    element("label", { className: "name" }, "Your name", name),
    ...boxes.map((box) => element("label", {}, box, ...progressOf(records, box.value))),
    element("p", {}, "One HTML file, with each question, your answer, its picture and its link. Nothing is sent anywhere."),
    button,
  );
}

function progressOf(records, name) {
  const { title, steps } = records.get(["lesson", name]) ?? { title: name, steps: [] };
  const count = steps.filter(({ id }) => records.get(["answer", name, id])).length;
  return [element("span", {}, title), element("small", { className: count < steps.length ? "short" : "" }, `${count} of ${steps.length} answered`)];
}

function forgetting(course, dialog) {
  const says = element("p", {}, "Your work is kept in this browser only. On a shared computer, forget it before you leave.");
  const forget = () => course.forget().then(() => dialog.close());
  const ask = () => {
    says.textContent = "This removes your name, answers, pictures, progress, pins and graphs from this browser, for good.";
    const keep = element("button", { onclick: () => dialog.close() }, "Keep it");
    button.replaceWith(keep, element("button", { className: "danger", onclick: forget }, "Yes, forget everything"));
    keep.focus();
  };
  const button = element("button", { onclick: ask }, "Forget everything…");
  return element("footer", {}, says, button);
}
