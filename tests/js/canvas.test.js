import assert from "node:assert/strict";
import { test } from "node:test";
import { at, unescaped } from "../../assets/stage/canvas.js";

test("a name comes back from its escaped form exactly", () => {
  assert.equal(unescaped("&lt;b&gt;R&amp;D &amp;lt;"), "<b>R&D &lt;");
});

test("a marker has one value, or one for each point", () => {
  assert.deepEqual([at("red", 1), at(["red", "blue"], 1), at(Float32Array.of(1, 2), 1), at(null, 1)], ["red", "blue", 2, null]);
});
