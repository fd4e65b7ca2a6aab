// Looking up and slicing the arrays that pickers get. They may be typed or plain; every result here is plain.

export const range = (count) => Array.from({ length: count }, (_, index) => index);
export const take = (values, indices) => Array.from(indices, (index) => values[index]);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
/** The indices at which `test` holds. */
export const where = (values, test = (value, _index) => Boolean(value)) => range(values.length).filter((index) => test(values[index], index));
/** As `np.argsort(values, kind="stable")`. */
export const argsort = (values) => range(values.length).sort((a, b) => values[a] - values[b] || 0);
export const argmax = (values) => range(values.length).reduce((best, index) => (values[index] > values[best] ? index : best), 0);

/** One node's rows of what `picker.by_node` grouped, by column. @returns {any} */
export function rowsOf({ starts, ...columns }, node) {
  return Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, Array.from(column.slice(starts[node], starts[node + 1]))]));
}

/** The `x` and `y` of `network.lines`, for these [source, target] pairs of points. */
export function path(x, y, pairs) {
  const along = (values) => Float32Array.from(pairs.flatMap(([source, target]) => [values[source], values[target], NaN]));
  return { x: along(x), y: along(y) };
}
