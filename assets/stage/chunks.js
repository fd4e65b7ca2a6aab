// The large values of figures, which the server sends once and then refers to by name (explorer/app/ui/wire.py).
const FRAMES_KEPT = 12;

export class Chunks {
  texts = new Map();
  parsed = new Map();
  recent = [];
  #held = new Map();

  /** Keep these chunks for a `holder`, in place of those that it held before. */
  hold(holder, names) {
    if (names.length) this.#held.set(holder, names);
    else this.#held.delete(holder);
  }

  /** Store a frame's new chunks and let go of old ones. False if one that it needs is not here. */
  take(frame) {
    for (const [name, text] of Object.entries(frame.chunks)) this.texts.set(name, text);
    this.recent = [frame.uses, ...this.recent.slice(0, FRAMES_KEPT)];
    const used = new Set([...this.recent, ...this.#held.values()].flat());
    for (const name of this.texts.keys()) if (!used.has(name)) this.texts.delete(name);
    const fresh = new Set(this.recent.flat());
    for (const name of this.parsed.keys()) if (!fresh.has(name)) this.parsed.delete(name);
    return frame.uses.every((name) => this.texts.has(name));
  }

  /** A fresh copy of a figure, since Plotly writes to it. Its arrays are shared, so Plotly sees they are unchanged. */
  read(name, colours) {
    const dark = Object.keys(colours).length > 0;
    return JSON.parse(Chunks.recolour(this.texts.get(name), colours), (_, value) => {
      if (value?.$array) return decode(value);
      if (!value?.$) return value;
      if (this.parsed.get(value.$)?.dark !== dark) this.parsed.set(value.$, { dark, value: this.read(value.$, colours) });
      return this.parsed.get(value.$).value;
    });
  }

  static recolour(text, colours) {
    return Object.keys(colours).length ? text.replace(/#[0-9a-f]{6}/g, (colour) => colours[colour] ?? colour) : text;
  }
}

function decode({ $array: kind, data, shape, words }) {
  const binary = atob(data);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  if (kind === "words") return Array.from(bytes, (index) => words[index]);
  const flat = new (kind === "f4" ? Float32Array : Int32Array)(bytes.buffer);
  if (shape.length < 2) return shape.length ? (flat.length > 24 ? flat : Array.from(flat)) : flat[0];
  const width = flat.length / shape[0];
  return Array.from({ length: shape[0] }, (_, row) => Array.from(flat.subarray(row * width, (row + 1) * width)));
}
