// Taking things away: the menu on each card, and the Copy buttons of the Share dialog.
import { pngOf, svgOf } from "./picture.js";

const KINDS = { png: "PNG image", svg: "SVG image", pdf: "PDF for a paper", html: "Interactive HTML", csv: "Data as CSV" };

export function save(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(URL.revokeObjectURL, 60_000, href);
}

export function watchMenus(root, send) {
  const menu = Object.assign(document.createElement("div"), { className: "stage-menu", role: "menu", popover: "auto" });
  let opener;
  for (const [kind, label] of Object.entries(KINDS)) {
    const item = Object.assign(document.createElement("button"), { role: "menuitem", textContent: label });
    item.dataset.kind = kind;
    item.addEventListener("click", () => (menu.hidePopover(), take(root, opener.closest(".card"), kind, send)));
    menu.append(item);
  }
  menu.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Tab") menu.hidePopover();
    if (!step) return;
    event.preventDefault();
    const items = [...menu.querySelectorAll("button")].filter((item) => !item.hidden);
    items.at((items.findIndex((item) => item === event.target) + step) % items.length).focus();
  });
  document.body.append(menu);
  root.addEventListener("click", ({ target }) => {
    if (!target.matches(".take")) return;
    opener = target;
    for (const item of menu.querySelectorAll("button")) item.hidden = !target.dataset.kinds.includes(item.dataset.kind);
    const theme = getComputedStyle(root);
    for (const name of ["--ink", "--paper", "--line", "--accent"]) menu.style.setProperty(name, theme.getPropertyValue(name));
    menu.showPopover();
    const { right, top, bottom } = opener.getBoundingClientRect();
    menu.style.left = `${Math.max(4, right - menu.offsetWidth)}px`;
    menu.style.top = `${top > menu.offsetHeight + 8 ? top - menu.offsetHeight - 4 : bottom + 4}px`;
    menu.querySelector("button").focus();
  });
  document.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLElement && target.matches("[data-copy]"))) return;
    target.parentElement.querySelector("textarea").select();
    // navigator.clipboard is withheld from a classroom's plain http address.
    if (document.execCommand("copy")) target.textContent = "Copied";
    setTimeout(() => (target.textContent = "Copy"), 1500);
  });
}

async function take(root, card, kind, send) {
  const title = card.querySelector("h3")?.textContent || "figure";
  const epoch = root.querySelector(".epoch b")?.textContent ?? 0;
  const name = `${title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-")}-epoch-${epoch}.${kind}`.replace(/-+/g, "-");
  if (kind === "svg") save(name, await svgOf(card));
  else if (kind === "png") save(name, await pngOf(card));
  else send("take", JSON.stringify([card.dataset.key, kind, name, root.matches(".dark")]));
}
