import assert from "node:assert/strict";
import { test } from "node:test";
import { Replay } from "../../assets/stage/replay.js";

function replayOf(stops, answer = () => true) {
  const shown = [];
  const replay = new Replay({ stops: () => stops, show: (epoch, playing) => (shown.push([epoch, playing]), answer(epoch)) });
  return { replay, shown };
}

async function playOut(context) {
  for (let turn = 0; turn < 10; turn++) {
    await Promise.resolve();
    context.mock.timers.tick(200);
  }
}

test("the slider snaps to a stop, and steps stay within the run", () => {
  const { replay, shown } = replayOf([0, 1, 10, 50]);
  for (const event of [["epoch", "12"], ["step", ""], ["nudge", "1"], ["nudge", "-1"], ["reset", ""], ["nudge", "-1"]]) replay.handle(...event);
  assert.deepEqual(shown.map(([epoch]) => epoch), [10, 50, 50, 10, 0, 0]);
  assert.equal(replay.handle("node", "3"), false);
});

test("playing from the end starts again, and ends at the last stop", async (context) => {
  context.mock.timers.enable({ apis: ["setTimeout"] });
  const { replay, shown } = replayOf([0, 1, 2]);
  replay.epoch = 2;
  replay.handle("play", "true");
  await playOut(context);
  assert.deepEqual(shown, [[0, true], [1, true], [2, false]]);
});

test("playing ends at an epoch that the source cannot show", async (context) => {
  context.mock.timers.enable({ apis: ["setTimeout"] });
  const { replay, shown } = replayOf([0, 1, 2, 3], (epoch) => epoch < 1);
  replay.handle("play", "true");
  await playOut(context);
  assert.deepEqual(shown.map(([epoch]) => epoch), [0, 1]);
  assert.equal(replay.playing, false);
});
