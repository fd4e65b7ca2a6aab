// A site's recorded pieces, which are loaded as they are needed (explorer/app/export/site/store.py).
import { Chunks } from "../stage/chunks.js";

const MOST_DECODED = 2000;

export class Packs {
  chunks = new Chunks();
  #paths;
  #loading = new Map();

  /** A pack that has no path is in the page itself. */
  constructor(paths) {
    this.#paths = paths;
  }

  /** The value with this name in this pack, once all the chunks that it names are here. */
  async value([name, pack]) {
    await this.#load(pack);
    const value = JSON.parse(this.chunks.texts.get(name));
    await Promise.all(value.packs.map((each) => this.#load(each)));
    return value;
  }

  /** A frame as the view takes it. */
  async frame(ref) {
    const frame = await this.value(ref);
    if (this.chunks.parsed.size > MOST_DECODED) this.chunks.parsed.clear();
    return { ...frame, pieces: frame.html.map((name) => JSON.parse(this.chunks.texts.get(name))) };
  }

  plotly() {
    return this.#once("plotly", (text) => document.head.append(Object.assign(document.createElement("script"), { text })));
  }

  #load(pack) {
    return this.#once(pack, (text) => {
      for (const line of text.split("\n")) this.chunks.texts.set(line.slice(0, line.indexOf(" ")), line.slice(line.indexOf(" ") + 1));
    });
  }

  /** A pack that fails to load is tried again the next time. */
  #once(pack, use) {
    if (!this.#loading.has(pack)) {
      const loading = this.#text(pack).then(unpacked).then(use);
      this.#loading.set(pack, loading);
      loading.catch(() => this.#loading.delete(pack));
    }
    return this.#loading.get(pack);
  }

  async #text(pack) {
    const src = this.#paths[pack];
    if (!src) return document.getElementById(`pack-${pack}`).textContent;
    const script = Object.assign(document.createElement("script"), { src, pack: "" });
    await new Promise((arrive) => document.head.append(Object.assign(script, { onload: arrive, onerror: arrive })));
    script.remove();
    if (!script.pack) throw new Missing(`${src} could not be loaded. Keep that folder beside this page, and unpack a zip before opening it.`);
    return script.pack;
  }
}

export class Missing extends Error {}

function unpacked(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}
