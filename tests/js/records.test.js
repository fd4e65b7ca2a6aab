import assert from "node:assert/strict";
import { test } from "node:test";
import { Records, TROUBLES } from "../../assets/stage/records.js";

function storageOf(entries = {}) {
  const map = new Map(Object.entries(entries));
  return {
    map,
    get length() {
      return map.size;
    },
    key: (at) => [...map.keys()][at],
    getItem: (key) => map.get(key) ?? null,
    setItem: (key, value) => void map.set(key, value),
    removeItem: (key) => void map.delete(key),
  };
}

function opened(storage, scope = "") {
  const told = [];
  return { told, records: new Records(() => storage, (sentence) => told.push(sentence), scope) };
}

// Version 1, as browsers hold it. It must stay readable.
const KEPT = {
  'gnn-explorer/1/["","done","two-labels"]': "1798600000000",
  'gnn-explorer/1/["","pin","graph=karate&layer=gin"]': "1798600000001",
  'gnn-explorer/1/["","answer","own-clubs","0123456789ab"]': '{"title":"T","text":"","question":"Q?","answer":"Yes","first":"","late":false,"at":1798600000002}',
};

test("work that was kept in version 1 is read", () => {
  const { records, told } = opened(storageOf(KEPT));
  assert.equal(records.get(["answer", "own-clubs", "0123456789ab"]).answer, "Yes");
  assert.deepEqual(records.all(["pin"]), [[["pin", "graph=karate&layer=gin"], 1798600000001]]);
  assert.deepEqual(told, []);
});

test("a damaged record and a newer one are told of, left as they are, and spare the rest", () => {
  const storage = storageOf({ ...KEPT, 'gnn-explorer/1/["","done","messages"]': "{", "gnn-explorer/2/x": "1" });
  const { records, told } = opened(storage);
  assert.equal(records.all(["done"]).length, 1);
  assert.deepEqual(told, [TROUBLES.damaged, TROUBLES.newer]);
  assert.equal(storage.length, 5);
});

test("two sites on one host are apart, and forgetting leaves other programs' keys", () => {
  const storage = storageOf({ ...KEPT, theme: "dark" });
  const { records } = opened(storage, "/another-course/");
  assert.deepEqual(records.all(["done"]), []);
  records.forget();
  assert.deepEqual([...storage.map.keys()], ["theme"]);
});

test("what a full storage refuses is held, and saved once there is room", () => {
  const storage = storageOf();
  const { records, told } = opened(storage);
  const { setItem } = storage;
  storage.setItem = () => assert.fail(Object.assign(new Error("full"), { name: "QuotaExceededError" }));
  records.set(["name"], "Zoë");
  assert.deepEqual([records.get(["name"]), records.isSafe, told], ["Zoë", false, [TROUBLES.full]]);
  storage.setItem = setItem;
  records.set(["declined"], 1);
  assert.equal(opened(storage).records.get(["name"]), "Zoë");
});
