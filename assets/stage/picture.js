// A card as an SVG picture: its words, legends and tables, what the canvas paints, and what Plotly draws.
import { paint } from "./canvas.js";
import { drawPlot, dropPlots, plots } from "./plot.js";

const escaped = (text) => String(text).replace(/[<>&"]/g, (letter) => `&#${letter.charCodeAt(0)};`).replace(/\p{Cc}/gu, " ");
const short = (number) => +number.toFixed(2);
const LEFT_OUT = '.plot, svg, .take, .link, .button, .segments [aria-pressed="false"], select, label:has(input:not(:checked))';
const ROOM_FOR_A_TITLE = 20;
const IMAGE_WIDTH = 1500; // pixels, of a whole board: sharp across a printed page
let fontRule;

export async function svgOf(card) {
  if (card.querySelector(".plot")) return picture(card, figure(card, true));
  const copy = card.cloneNode(true); // with the rows that are scrolled out of view
  copy.classList.add("copy");
  delete copy.dataset.send;
  copy.style.width = `${card.offsetWidth + card.querySelector(".prose").scrollWidth - card.querySelector(".prose").clientWidth}px`;
  card.after(copy);
  const made = picture(copy, drawings(copy));
  copy.remove();
  return made;
}

/** The card is measured before anything is awaited. */
async function picture(card, inner) {
  const box = card.getBoundingClientRect();
  const [width, height] = [Math.ceil(box.width), Math.ceil(box.height) + 4];
  const style = getComputedStyle(card);
  const font = escaped(style.fontFamily);
  const ground = `<rect width="${width}" height="${height}" fill="${style.getPropertyValue("--paper")}"/>${marks(card, box)}${words(card, box)}`;
  const content = ground + (await inner);
  return (
    `<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="${width}" height="${height}" ` +
    `viewBox="0 0 ${width} ${height}" font-family="${font}"><style>${await (fontRule ??= fontFace())}</style>${content}</svg>`
  );
}

function placeOf(element, box) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return `x="${short(left - box.left)}" y="${short(top - box.top)}" width="${short(width)}" height="${short(height)}"`;
}

/** The figure as it is zoomed on screen, or drawn afresh `forExport` if it has a cursor or lacks an axis title. */
async function figure(card, forExport) {
  const element = card.querySelector(".plot");
  const [width, height] = [element.clientWidth, element.clientHeight];
  const place = placeOf(element, card.getBoundingClientRect());
  const { read } = plots.get(element);
  const { xTitle, yTitle } = element.dataset;
  const copy = element.cloneNode();
  const afresh = forExport && (xTitle || yTitle || read().layout.shapes?.some(isCursor));
  if (afresh) {
    copy.style.cssText = `position:fixed;top:0;left:-9999px;width:${width}px;height:${height}px`;
    document.body.append(copy);
    await drawPlot(copy, "", () => forPaper(read(), { x: xTitle, y: yTitle }), () => {});
  }
  const plot = plots.get(afresh ? copy : element);
  const canvas = painted(plot);
  const url = await Plotly.toImage(plot.graph, { format: "svg", width, height });
  const layers = [canvas, decodeURIComponent(url.slice(url.indexOf(",") + 1))];
  copy.remove();
  dropPlots();
  return `<svg ${place}>${(plot.whole ? layers.reverse() : layers).join("")}</svg>`;
}

const isCursor = (shape) => shape.type === "line" && shape.yref === "paper" && !shape.xref;

/** As `for_paper` in explorer/figures/paper.py. It changes the figure that it is given. */
function forPaper({ data, layout }, titles) {
  for (const [name, text] of Object.entries(titles)) {
    if (!text) continue;
    layout[`${name}axis`] = { ...layout[`${name}axis`], title: { text: escaped(text), standoff: 4 } };
    layout.margin[name === "x" ? "b" : "l"] += ROOM_FOR_A_TITLE;
  }
  if (layout.shapes?.some(isCursor)) {
    layout.shapes = layout.shapes.filter((shape) => !isCursor(shape));
    for (const trace of data) if (trace.name) trace.opacity = 1;
  }
  return { data, layout };
}

/** The SVG drawings inside a card of text, with the looks that the style sheets give them. */
function drawings(card) {
  const box = card.getBoundingClientRect();
  const parts = [...card.querySelectorAll(".prose svg")].map((drawing) => {
    const copy = drawing.cloneNode(true);
    const copies = copy.querySelectorAll("*");
    drawing.querySelectorAll("*").forEach((part, at) => {
      const style = getComputedStyle(part);
      for (const name of ["fill", "stroke", "stroke-width", "opacity", "font-size", "text-anchor"]) copies[at].style.setProperty(name, style.getPropertyValue(name));
    });
    return `<svg ${placeOf(drawing, box)}>${new XMLSerializer().serializeToString(copy)}</svg>`;
  });
  return parts.join("");
}

/** Whatever has a colour of its own: swatches, scales, shaded cells, and the rules of a table. */
function marks(card, box) {
  const parts = [];
  for (const element of card.querySelectorAll("*")) {
    const { left, right, top, bottom, width, height } = element.getBoundingClientRect();
    if (!width || element.closest(`${LEFT_OUT}, .control`)) continue;
    const style = getComputedStyle(element);
    const stops = style.backgroundImage.match(/rgba?\([^)]*\)/g);
    let fill = rgba(style.backgroundColor);
    if (stops?.length > 1) {
      const steps = stops.map((colour, at) => `<stop offset="${at / (stops.length - 1)}" stop-color="${colour}"/>`);
      fill = `url(#scale${parts.length})`;
      parts.push(`<linearGradient id="scale${parts.length}">${steps.join("")}</linearGradient>`);
    }
    const radius = style.borderRadius.endsWith("%") ? width / 2 : Math.min(parseFloat(style.borderRadius), height / 2);
    if (fill) parts.push(`<rect ${placeOf(element, box)} rx="${short(radius)}" fill="${fill}" opacity="${style.opacity}"/>`);
    for (const [side, y] of [["top", top], ["bottom", bottom]]) {
      const [thick, kind, colour] = ["width", "style", "color"].map((part) => style.getPropertyValue(`border-${side}-${part}`));
      if (!parseFloat(thick) || !rgba(colour)) continue;
      const line = `M${short(left - box.left)} ${short(y - box.top)}H${short(right - box.left)}`;
      parts.push(`<path d="${line}" stroke="${rgba(colour)}" stroke-width="${thick}"${kind === "solid" ? "" : ' stroke-dasharray="3 3"'}/>`);
    }
  }
  return parts.join("");
}

/** A computed colour in the one notation that every SVG editor reads, or nothing if it is clear. */
function rgba(colour) {
  const [red, green, blue, alpha = 1] = colour.match(/-?[\d.]+(e-\d+)?/g).map(Number);
  const scale = colour.startsWith("color(") ? 255 : 1;
  return alpha ? `rgba(${[red, green, blue].map((part) => Math.round(scale * part))},${short(alpha)})` : "";
}

/** All the cards in `rows` as one small image, in a data URL. They are read at once, so the page may move on. */
export async function imageOf(rows) {
  const cards = [...rows.querySelectorAll(".card")].filter((card) => card.offsetWidth && card.offsetHeight);
  const places = cards.map((card) => card.getBoundingClientRect());
  const svgs = cards.map((card) => picture(card, plots.has(card.querySelector(".plot")) ? figure(card, false) : drawings(card)));
  const { left, top, width } = rows.getBoundingClientRect();
  const height = Math.max(...places.map((place) => place.bottom)) - top;
  const scale = Math.min(IMAGE_WIDTH / width, 2);
  const theme = getComputedStyle(rows);
  const canvas = Object.assign(document.createElement("canvas"), { width: scale * width, height: scale * height });
  const context = Object.assign(canvas.getContext("2d"), { fillStyle: theme.getPropertyValue("--paper"), strokeStyle: theme.getPropertyValue("--line") });
  context.scale(scale, scale);
  context.fillRect(0, 0, width, height);
  const images = await Promise.all(svgs.map(decoded));
  places.forEach((place, at) => {
    context.drawImage(images[at], place.left - left, place.top - top);
    context.strokeRect(place.left - left + 0.5, place.top - top + 0.5, place.width - 1, place.height - 1);
  });
  return canvas.toDataURL("image/webp", 0.85); // or PNG, where the browser cannot write WebP
}

async function decoded(svg) {
  const image = new Image();
  image.src = await dataUrl(new Blob([await svg], { type: "image/svg+xml" }));
  await image.decode();
  return image;
}

export async function pngOf(card) {
  const image = await decoded(svgOf(card));
  const scale = Math.max(3, Math.ceil(1600 / image.width)); // sharp on a slide
  const canvas = Object.assign(document.createElement("canvas"), { width: scale * image.width, height: scale * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((done) => canvas.toBlob(done));
}

function dataUrl(blob) {
  const reader = new FileReader();
  reader.readAsDataURL(blob);
  return new Promise((done) => (reader.onload = () => done(reader.result)));
}

async function fontFace() {
  const sheets = [...document.styleSheets].filter((sheet) => !sheet.href?.startsWith("file:")); // those cannot be read
  const rules = sheets.flatMap((sheet) => [...sheet.cssRules]);
  const rule = rules.find((each) => each instanceof CSSFontFaceRule && /SourceSans.*Upright|Source Sans.*url\("?data:/.test(each.cssText));
  if (!rule) return "";
  if (rule.cssText.includes("data:")) return rule.cssText;
  const file = await fetch(new URL(rule.cssText.match(/url\("?([^")]+)/)[1], rule.parentStyleSheet.href ?? location.href));
  return `@font-face{font-family:"Source Sans";font-weight:100 900;src:url(${await dataUrl(await file.blob())})}`;
}

/** Each line of the card's text, where it stands on screen. */
function words(card, box) {
  const parts = [];
  const write = (element, text, { left, top, height }) => {
    const { color, fontSize, fontWeight, fontStyle } = getComputedStyle(element);
    const [x, y] = [short(left - box.left), short(top - box.top + height / 2 + 0.33 * parseFloat(fontSize))];
    const fill = element.matches("[aria-pressed]") ? getComputedStyle(card).color : color;
    parts.push(`<text x="${x}" y="${y}" fill="${fill}" font-size="${fontSize}" font-weight="${fontWeight}" font-style="${fontStyle}">${escaped(text)}</text>`);
  };
  const walker = document.createTreeWalker(card, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    if (node.parentElement.closest(LEFT_OUT)) continue;
    const lines = new Map();
    for (const { 0: word, index } of node.data.matchAll(/\S+/g)) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      const [place] = range.getClientRects();
      if (place) lines.set(place.top, [...(lines.get(place.top) ?? [place]), word]);
    }
    for (const [place, ...line] of lines.values()) write(node.parentElement, line.join(" "), place);
  }
  for (const field of card.querySelectorAll("select, [type=number], [type=text]")) {
    write(field, field.selectedOptions?.[0]?.text ?? field.value, field.getBoundingClientRect());
  }
  return parts.join("");
}

/** The canvas's own painting, on a context that writes SVG. */
function painted(plot) {
  const paths = [];
  let [path, dash] = ["", []];
  const add = (style) => {
    if (!path) return;
    if (paths.at(-1)?.style === style && style.startsWith('fill="none"') && context.globalAlpha === 1) paths.at(-1).path += path;
    else paths.push({ style, path });
  };
  const write = (text, x, y, style) => {
    const anchor = context.textAlign === "center" ? "middle" : "start";
    paths.push({ text, style: `x="${short(x)}" y="${short(y)}" text-anchor="${anchor}" style="font:${escaped(context.font)}" ${style}` });
  };
  const context = {
    fillText: (...where) => write(...where, `fill="${escaped(context.fillStyle)}" opacity="${short(context.globalAlpha)}"`),
    strokeText: (...where) => write(...where, `fill="none" stroke="${escaped(context.strokeStyle)}" stroke-width="3" stroke-linejoin="round"`),
    scale() {},
    setLineDash: (lengths) => (dash = lengths),
    beginPath: () => (path = ""),
    closePath: () => (path += "Z"),
    moveTo: (x, y) => (path += `M${short(x)} ${short(y)}`),
    lineTo: (x, y) => (path += `${path ? "L" : "M"}${short(x)} ${short(y)}`),
    rect: (x, y, width, height) => (path += `M${short(x)} ${short(y)}h${short(width)}v${short(height)}h${-short(width)}Z`),
    arc(x, y, radius) {
      const r = short(radius);
      path += `M${short(x - r)} ${short(y)}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0Z`;
    },
    fill: () => add(`fill="${escaped(context.fillStyle)}" opacity="${short(context.globalAlpha)}"`),
    stroke: () =>
      add(
        `fill="none" stroke="${escaped(context.strokeStyle)}" stroke-width="${short(context.lineWidth)}" ` +
          `opacity="${short(context.globalAlpha)}"${dash.length ? ` stroke-dasharray="${dash}"` : ""}`,
      ),
  };
  paint({ ...plot, overlay: {}, canvas: { getContext: () => context } });
  return paths.map(({ style, path, text }) => (path ? `<path d="${path}" ${style}/>` : `<text ${style}>${escaped(text)}</text>`)).join("");
}
