import assert from "node:assert/strict";
import { test } from "node:test";
import { Chunks } from "../../assets/stage/chunks.js";
import { KnownFrames } from "../../assets/stage/known.js";

const STOPS = Array.from({ length: 41 }, (_, epoch) => epoch);

/** Each frame has 1,000 characters of its own, and shares 1,000 with all the others. */
function receiver(budget) {
  const chunks = new Chunks();
  const known = new KnownFrames(chunks, budget);
  const receive = (epoch, replay = {}) => {
    const texts = { shared: "x".repeat(1000), [epoch]: "y".repeat(1000) };
    const frame = { html: "", chunks: texts, uses: Object.keys(texts), replay: replay && { scene: "a", stops: STOPS, playing: false, epoch, ...replay } };
    chunks.take(frame);
    known.add(frame);
    return frame;
  };
  return { chunks, known, receive };
}

test("frames and their chunks are kept within the budget, the oldest going first", () => {
  const { chunks, known, receive } = receiver(21_000);
  for (const epoch of STOPS) receive(epoch);
  assert.deepEqual(STOPS.filter((epoch) => known.at(epoch)), STOPS.slice(21));
  assert.equal(known.size, 21_000);
  assert.ok(chunks.texts.has("21") && !chunks.texts.has("19"));
});

test("another scene, or a frame that waits, ends what was known", () => {
  const { known, receive } = receiver();
  receive(1);
  receive(2, { scene: "b" });
  assert.ok(!known.at(1) && known.at(2));
  receive(3, null);
  assert.ok(!known.at(2) && !known.at(3) && known.size === 0);
});

test("a frame drawn while playing does not replace the whole one", () => {
  const { known, receive } = receiver();
  const whole = receive(1);
  receive(1, { playing: true });
  assert.equal(known.at(1), whole);
});

test("playing bridges a few missing stops, but not many", () => {
  const { known, receive } = receiver();
  const [first] = [0, 2, 30].map((epoch) => receive(epoch));
  assert.equal(known.near(1), first);
  assert.equal(known.near(10), undefined);
  assert.ok(known.playsFrom(0) && !known.playsFrom(2));
});
