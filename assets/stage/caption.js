// Where a node's caption goes. Boxes are { x, y, width, height } in pixels, with x and y at their centre.

// The sides to try, the most wanted first. Only a ringed node is plainly the owner of a name at its side or corner.
export const ANY_SIDE = [[0, -1], [0, 1], [1, 0], [-1, 0], [1, -1], [-1, -1], [1, 1], [-1, 1]];
export const BELOW_OR_ABOVE = [[0, 1], [0, -1]];

const within = (value, half, length) => Math.max(half, Math.min(value, length - half));

function overlap(a, b) {
  const along = (at, size) => Math.min(a[size], b[size], (a[size] + b[size]) / 2 - Math.abs(a[at] - b[at]));
  const across = along("x", "width");
  return across > 0 ? across * Math.max(along("y", "height"), 0) : 0;
}

/** The box beside `node` that lies inside the panel and covers least of the `marks`, and above all not the node. */
export function clearestPlace(node, { width, height }, marks, panel, sides = ANY_SIDE) {
  const own = { x: node.x, y: node.y, width: 1.4 * node.radius, height: 1.4 * node.radius };
  let best;
  for (const [across, down] of sides) {
    const reach = node.radius / Math.hypot(across, down) + 1;
    const x = within(node.x + across * (reach + width / 2), width / 2, panel.width);
    const y = within(node.y + down * (reach + height / 2), height / 2, panel.height);
    const box = { x, y, width, height };
    const hidden = marks.reduce((sum, mark) => sum + (mark.weight ?? 1) * overlap(box, mark), 1000 * overlap(box, own));
    if (!best || hidden < best.hidden) best = { box, hidden };
  }
  return best.box;
}
