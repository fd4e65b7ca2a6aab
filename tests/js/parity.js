// Run by tests/app/parity.py: for each line of JSON, a frame and some nodes, it answers with what select.js makes of them.
import { Buffer } from "node:buffer";
import process from "node:process";
import { createInterface } from "node:readline";
import { matches } from "../../assets/stage/names.js";
import { selected } from "../../assets/stage/select.js";

/** Arrays in the shapes that the stage's chunks give them. */
function revive(_, value) {
  if (!value?.$array) return value;
  const flat = new (value.$array === "f4" ? Float32Array : Int32Array)(Uint8Array.from(Buffer.from(value.data, "base64")).buffer);
  if (value.shape.length < 2) return flat.length > 24 ? flat : Array.from(flat);
  const width = flat.length / value.shape[0];
  return Array.from({ length: value.shape[0] }, (_, row) => Array.from(flat.subarray(row * width, (row + 1) * width)));
}

const plain = (key, value) => (key === "follow" ? undefined : ArrayBuffer.isView(value) ? Array.from(value) : value);

for await (const line of createInterface({ input: process.stdin })) {
  const { html, plan, arrays, figures, nodes, typed = [] } = JSON.parse(line);
  const frame = { html, plan, arrays: JSON.parse(arrays, revive), figure: (key) => JSON.parse(figures[key], revive) };
  try {
    const results = typed.map((text) => String(matches(frame.arrays, text, plan.node)));
    for (const node of nodes) results.push(await selected(frame, node));
    console.log(JSON.stringify({ results }, plain));
  } catch (error) {
    console.log(JSON.stringify({ error: error.stack }));
  }
}
