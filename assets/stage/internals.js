// Plotly's private names, which no other file uses. tests/browser/test_internals.py fails when one changes.

/** The figure's size, font and first pair of axes as Plotly drew them, or undefined before it has. */
export function drawnLayout(graph) {
  const full = graph._fullLayout;
  if (!full) return undefined;
  const pixels = (axis) => axis && { range: axis.range, type: axis.type, length: axis._length, offset: axis._offset };
  return { width: full.width, height: full.height, font: full.font, xaxis: pixels(full.xaxis), yaxis: pixels(full.yaxis) };
}

export const isDragged = (graph) => Boolean(graph._dragging);
