// Whether two figures, or parts of them, would look the same. The browser's numbers differ from Python's in their last digits.
/** @type {(value: any) => boolean} */
const isList = (value) => Array.isArray(value) || ArrayBuffer.isView(value);
const isGap = (value) => value === null || Number.isNaN(value);

export function same(a, b) {
  if (a === b || (isGap(a) && isGap(b))) return true;
  if (typeof a === "number" && typeof b === "number") return Math.abs(a - b) <= 1e-5 * Math.min(Math.abs(a), Math.abs(b));
  if (!a || !b || typeof a !== "object" || typeof b !== "object" || isList(a) !== isList(b)) return false;
  if (isList(a)) return a.length === b.length && a.every((each, index) => same(each, b[index]));
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => same(a[key], b[key]));
}
