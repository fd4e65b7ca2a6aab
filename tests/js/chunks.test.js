import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { test } from "node:test";
import { Chunks } from "../../assets/stage/chunks.js";

const base64 = (array) => Buffer.from(array.buffer).toString("base64");
const frame = (chunks, uses = Object.keys(chunks)) => ({
  chunks: Object.fromEntries(Object.entries(chunks).map(([name, value]) => [name, JSON.stringify(value)])),
  uses,
});

function read(value) {
  const chunks = new Chunks();
  chunks.take(frame({ value }));
  return chunks.read("value", {});
}

test("numbers, matrices and repeated words are decoded", () => {
  assert.deepEqual(read({ $array: "f4", data: base64(Float32Array.of(0.5, NaN)), shape: [2] }), [0.5, NaN]);
  assert.deepEqual(read({ $array: "i4", data: base64(Int32Array.of(1, 2, 3, 4, 5, -6)), shape: [2, 3] }), [[1, 2, 3], [4, 5, -6]]);
  assert.deepEqual(read({ $array: "words", data: base64(Uint8Array.of(1, 0, 1)), words: ["a", "é"] }), ["é", "a", "é"]);
});

test("a figure is a fresh copy whose arrays are shared", () => {
  const chunks = new Chunks();
  chunks.take(frame({ figure: { x: { $: "xs" } }, xs: [1, 2] }));
  const [first, second] = [chunks.read("figure", {}), chunks.read("figure", {})];
  assert.notEqual(first, second);
  assert.equal(first.x, second.x);
});

test("a chunk is kept while recent frames use it, and a lost one is noticed", () => {
  const chunks = new Chunks();
  assert.ok(chunks.take(frame({ used: 1, idle: 2 })));
  for (let count = 0; count < 20; count++) assert.ok(chunks.take(frame({}, ["used"])));
  assert.ok(!chunks.take(frame({}, ["idle"])));
});

test("dark mode swaps the theme's colours, also in a chunk that was read before", () => {
  const chunks = new Chunks();
  chunks.take(frame({ figure: { colours: { $: "list" } }, list: ["#1d2433", "#0072b2"] }));
  assert.deepEqual(chunks.read("figure", {}).colours, ["#1d2433", "#0072b2"]);
  assert.deepEqual(chunks.read("figure", { "#1d2433": "#e8eaf2" }).colours, ["#e8eaf2", "#0072b2"]);
});
