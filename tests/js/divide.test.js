import assert from "node:assert/strict";
import { test } from "node:test";
import { divide } from "../../assets/stage/divide.js";

const AXES = { xaxis: { range: [0, 1] }, yaxis: { range: [0, 1] } };
const line = { type: "scatter", mode: "lines", x: [0, 1], y: [0, 1] };
const caption = { ...line, mode: "markers+text", text: ["Valjean"], textposition: "top center", meta: { caption: "selected" } };

test("plain traces are painted, and Plotly gets unseen copies only for its tooltips", () => {
  const idle = divide([line, caption], AXES, false);
  assert.deepEqual([idle.whole, idle.painted, idle.traces], [true, [line, caption], []]);
  assert.deepEqual(divide([line, caption], AXES, true).traces, [{ ...line, opacity: 0 }]);
});

test("what the canvas cannot paint leaves the figure to Plotly", () => {
  const hard = [{ type: "heatmap" }, { ...line, x: ["a", "b"] }, { ...line, mode: "text", text: ["<b>a</b>"] }, { ...line, marker: { color: [1, 2] } }];
  for (const trace of hard) assert.deepEqual(divide([line, trace], AXES, false).traces, [line, trace]);
  assert.equal(divide([line], {}, false).whole, false);
});

test("large graphs and captions never reach Plotly", () => {
  const large = { ...line, type: "scattergl" };
  const { painted, traces } = divide([{ type: "heatmap" }, large, caption], AXES, true);
  assert.deepEqual([painted, traces], [[large, caption], [{ type: "heatmap" }]]);
});
