// A card as an SVG picture: its title and legend, what the canvas paints, and what Plotly draws.
import { paint } from "./canvas.js";
import { plots } from "./plot.js";

const escaped = (text) => String(text).replace(/[<>&"]/g, (letter) => `&#${letter.charCodeAt(0)};`).replace(/\p{Cc}/gu, " ");
const short = (number) => +number.toFixed(2);
const LEFT_OUT = '.plot, .take, .link, .button, [aria-pressed="false"], select, label:has(input:not(:checked))';

export async function svgOf(card) {
  const plot = plots.get(card.querySelector(".plot"));
  const [box, inner] = [card, plot.element].map((element) => element.getBoundingClientRect());
  const [width, height] = [Math.ceil(box.width), Math.ceil(box.height) + 4];
  const url = await Plotly.toImage(plot.graph, { format: "svg", width: plot.element.clientWidth, height: plot.element.clientHeight });
  const style = getComputedStyle(card);
  const layers = [painted(plot), decodeURIComponent(url.slice(url.indexOf(",") + 1))];
  return (
    `<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="${width}" height="${height}" ` +
    `viewBox="0 0 ${width} ${height}" font-family="${escaped(style.fontFamily)}"><style>${await fontFace()}</style>` +
    `<rect width="${width}" height="${height}" fill="${style.getPropertyValue("--paper")}"/>${words(card, box)}` +
    `<svg x="${short(inner.left - box.left)}" y="${short(inner.top - box.top)}" width="${short(inner.width)}" height="${short(inner.height)}">` +
    `${(plot.whole ? layers.reverse() : layers).join("")}</svg></svg>`
  );
}

export async function pngOf(card) {
  const image = new Image();
  image.src = await dataUrl(new Blob([await svgOf(card)], { type: "image/svg+xml" }));
  await image.decode();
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
  const rules = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules]);
  const rule = rules.find((each) => each instanceof CSSFontFaceRule && /SourceSans.*Upright/.test(each.cssText));
  if (!rule) return "";
  const file = await fetch(new URL(rule.cssText.match(/url\("?([^")]+)/)[1], rule.parentStyleSheet.href ?? location.href));
  return `@font-face{font-family:"Source Sans";font-weight:100 900;src:url(${await dataUrl(await file.blob())})}`;
}

/** Each line of the card's text, and each swatch, where it stands on screen. */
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
  for (const swatch of card.querySelectorAll(".key i")) {
    const { left, top, width, height } = swatch.getBoundingClientRect();
    const { backgroundColor, borderRadius } = getComputedStyle(swatch);
    const place = `x="${short(left - box.left)}" y="${short(top - box.top)}" width="${width}" height="${height}"`;
    parts.push(`<rect ${place} rx="${borderRadius.endsWith("%") ? width / 2 : 0}" fill="${backgroundColor}"/>`);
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
