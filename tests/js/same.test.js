import assert from "node:assert/strict";
import { test } from "node:test";
import { same } from "../../assets/stage/same.js";

test("a figure is the same whether its numbers are typed or plain", () => {
  assert.ok(same({ x: Float32Array.of(0.1, NaN), line: { color: "red" } }, { line: { color: "red" }, x: [0.1, null] }));
});

test("any change that can be seen makes it another", () => {
  const pairs = [[[1], [1, 2]], [1e-9, 2e-9], [0, null], [{ a: 1 }, { a: 1, b: 2 }], [{ a: 1 }, { b: 1 }], [[], {}], ["1", 1], [[1], undefined], [1, Infinity]];
  for (const [a, b] of pairs) assert.equal(same(a, b) || same(b, a), false);
});
