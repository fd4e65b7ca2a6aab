// What is on screen, as the part of an address after "#". Its names are those of the app's links.

/** The number of the recorded view that is most like the one that these parts name, and whether it is that one. */
export function viewAt(views, parts, otherwise) {
  const asked = [...parts].filter(([key]) => key === "page" || key === "member" || key.startsWith("show."));
  const worth = (key) => (key.endsWith(".tab") ? 100 : key === "member" ? 10 : 1);
  let best = { number: otherwise, distance: Infinity };
  for (const [number, { address }] of views.entries()) {
    if (address.page !== parts.get("page")) continue;
    const keys = new Set([...Object.keys(address), ...asked.map(([key]) => key)]);
    const distance = [...keys].reduce((sum, key) => sum + (address[key] === (parts.get(key) ?? undefined) ? 0 : worth(key)), 0);
    if (distance < best.distance) best = { number, distance };
  }
  return { number: best.number, isExact: best.distance === 0 || !asked.length };
}

/** A whole number from 0 up, or else undefined. */
export const counted = (text) => (/^\d+$/.test(text ?? "") ? Number(text) : undefined);

export const nearest = (numbers, wanted) => numbers.reduce((best, each) => (Math.abs(each - wanted) < Math.abs(best - wanted) ? each : best));

export function hashOf(parts) {
  const given = Object.entries(parts).filter(([, value]) => value !== undefined);
  return `#${new URLSearchParams(given)}`;
}
