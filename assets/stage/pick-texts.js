// The picker of `picker.texts`: Python has written each part for every node.
import { raw } from "./format.js";

const PARTS = ["headline", "title", "note", "footer", "body"];

export function lookUp(node, columns) {
  const changes = { slots: {} };
  for (const [name, texts] of Object.entries(columns)) (PARTS.includes(name) ? changes : changes.slots)[name] = raw(texts[node]);
  return changes;
}
