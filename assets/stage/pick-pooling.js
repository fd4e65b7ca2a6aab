// The Assignments tab of Pooling (explorer/app/lenses/pooling/flow.py).
import { html, upperFirst } from "./format.js";

export function flow(node, { says, share, cluster, unsure, rows, labels, bars }, { called }) {
  const row = rows[node];
  const assignment = ({ layout }) => {
    for (const box of layout.shapes) Object.assign(box, { y0: row - 0.5, y1: row + 0.5 });
    if (labels) Object.assign(layout.yaxis, { tickvals: [row], ticktext: [labels[node]] });
  };
  const sankey = ({ data }) => {
    const { marker } = data.find((trace) => trace.type === "bar");
    marker.color = marker.color.map((_, at) => (at === row ? bars.selected : bars.other));
  };
  return {
    headline: html(says, upperFirst(called[node]), share[node], cluster[node], unsure, rows.length),
    cards: { assignment: { figure: assignment }, sankey: bars ? { figure: sankey } : {} },
  };
}
