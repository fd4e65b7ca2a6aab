// Text and numbers for pickers, written exactly as Python writes them. A plain string is always text.

export class Markup {
  constructor(text) {
    this.text = text;
  }

  toString() {
    return this.text;
  }
}

const ALL_DIGITS = 100;
const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "'": "&#39;", '"': "&#34;" };

/** HTML that Python made. Never give it users' text. */
export const raw = (text) => new Markup(text);
export const escaped = (value) => (value instanceof Markup ? value.text : String(value).replace(/[&<>'"]/g, (sign) => ENTITIES[sign]));
export const joined = (parts, between = "") => raw(Array.from(parts, escaped).join(between));
/** Users' text for a figure, as `theme.plain`. */
export const plain = (value) => String(value).replace(/[&<>]/g, (sign) => ENTITIES[sign]);

/** Python's `template.format(*values)`. Named fields are read from the last value. */
export const text = (template, ...values) => fill(template, values, String);
/** As `board.html`: `template.format(...)`, with every value that is not markup escaped. */
export const html = (template, ...values) => raw(fill(template, values, escaped));

function fill(template, values, show) {
  let next = 0;
  return template.replace(/\{\{|\}\}|\{(\w*)(?::([^}]*))?\}/g, (whole, name, spec) => {
    if (name === undefined) return whole[0];
    const value = /^\d*$/.test(name) ? values[name === "" ? next++ : name] : values.at(-1)[name];
    if (value === undefined) throw new Error(`No value for ${whole} in: ${template}`);
    return show(spec ? format(value, spec) : value);
  });
}

/** Python's `format(value, spec)`, for specs such as ",", "+.2f", ".0%", ".3g" and ".1e". */
export function format(value, spec) {
  const parts = spec.match(/^(\+?)(z?)(,?)(?:\.(\d+))?([dfeg%]?)$/);
  if (!parts) throw new Error(`Unknown format: ${spec}`);
  const [, plus, noMinusZero, commas, digits = 6, kind] = parts;
  const size = Math.abs(kind === "%" ? 100 * value : value);
  let written = Number.isNaN(size) ? "nan" : "inf";
  if (Number.isFinite(size)) written = ({ f: fixed, "%": fixed, e: scientific, g: general }[kind] ?? String)(size, +digits);
  if (commas) written = written.replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
  const negative = (value < 0 || Object.is(value, -0)) && !(noMinusZero && +written === 0);
  return (negative ? "-" : plus) + written + (kind === "%" ? "%" : "");
}

/** JavaScript rounds an exact half up, and Python to the even digit. `exact` has the digits that were cut off. */
function toEven(rounded, exact, kept) {
  const [digits, power = ""] = exact.split(/(?=e)/);
  const cut = digits.indexOf(".") + 1 + kept;
  const start = digits.slice(0, cut).replace(/\.$/, "");
  return /^50*$/.test(digits.slice(cut)) && +start.at(-1) % 2 === 0 ? start + power : rounded;
}

const fixed = (size, digits) => (size < 1e21 ? toEven(size.toFixed(digits), size.toFixed(ALL_DIGITS), digits) : BigInt(size) + (0).toFixed(digits).slice(1));
const scientific = (size, digits) => toEven(size.toExponential(digits), size.toExponential(ALL_DIGITS), digits).replace(/e(.)(\d)$/, "e$10$2");

function general(size, digits) {
  const short = scientific(size, Math.max(digits, 1) - 1);
  const power = +short.split("e")[1];
  const written = power < -4 || power >= Math.max(digits, 1) ? short : fixed(size, Math.max(digits, 1) - 1 - power);
  return written.replace(/(\.\d*?)0*(e|$)/, "$1$2").replace(/\.(e|$)/, "$1");
}

/** Python's `round` to a whole number. */
export const round = (value) => +format(value, ".0f") + 0;
/** As `predictions.number_text`. */
export const numberText = (value) => format(value, Math.abs(value) >= 100 && Math.abs(value) < 1e9 ? ",.0f" : ".3g");
/** Python's `text[:count]`. */
export const letters = (words, count) => [...words].slice(0, count).join("");
/** As `stepping.counted`. */
export const counted = (count, noun) => `${format(count, ",")} ${noun}${count === 1 ? "" : "s"}`;
/** Python's `text[0].upper() + text[1:]`. */
export const upperFirst = (words) => words.replace(/^./u, (letter) => letter.toUpperCase());

export const swatch = (colour, name = "") => html('<span class="key"><i style="background:{}"></i>{}</span>', colour, name);
export const slot = (name, content) => html('<span data-slot="{}">{}</span>', name, content);
export const message = (words, ...buttons) => html('<div class="message"><p>{}</p>{}</div>', words, joined(buttons));

export function table(head, rows) {
  const cells = (tag, row) => joined(Array.from(row, (cell) => html("<{0}>{1}</{0}>", tag, cell)));
  const body = joined(rows.map((row) => html("<tr>{}</tr>", cells("td", row))));
  return html("<table><thead><tr>{}</tr></thead><tbody>{}</tbody></table>", cells("th", head), body);
}
