import assert from "node:assert/strict";
import { test } from "node:test";
import { clearestPlace } from "../../assets/stage/caption.js";

const PANEL = { width: 400, height: 300 };
const TEXT = { width: 80, height: 14 };
const apart = (a, b) => Math.abs(a.x - b.x) >= (a.width + b.width) / 2 || Math.abs(a.y - b.y) >= (a.height + b.height) / 2;

test("a caption stands above its node where there is room", () => {
  const { x, y } = clearestPlace({ x: 200, y: 150, radius: 10 }, TEXT, [], PANEL);
  assert.deepEqual([x, y], [200, 132]);
});

test("a caption avoids other marks", () => {
  const marks = [130, 170].map((y) => ({ x: 200, y, width: 20, height: 20 }));
  const place = clearestPlace({ x: 200, y: 150, radius: 10 }, TEXT, marks, PANEL);
  assert.ok(marks.every((mark) => apart(mark, place)));
});

test("at any edge or corner a caption is whole, and off its node", () => {
  for (const x of [0, 30, 200, 400]) {
    for (const y of [0, 12, 150, 300]) {
      const place = clearestPlace({ x, y, radius: 10 }, TEXT, [], PANEL);
      assert.ok(place.x >= 40 && place.x <= 360 && place.y >= 7 && place.y <= 293, `inside at ${x}, ${y}`);
      assert.ok(apart(place, { x, y, width: 14, height: 14 }), `clear at ${x}, ${y}`);
    }
  }
});
