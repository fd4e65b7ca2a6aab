"""What a user would write in Streamlit: one button, and one `st.plotly_chart` of a graph whose colours change."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from explorer.graphs.catalog.gallery import gallery_graph
from explorer.graphs.layout import layout

graph = gallery_graph(st.query_params["graph"])
xy = layout(graph)
st.button("Next")
st.session_state.clicks = clicks = st.session_state.get("clicks", 0) + 1

scatter = go.Scattergl if graph.num_nodes > 1000 else go.Scatter  # as Plotly Express chooses
path = np.full((graph.num_edges, 3, 2), np.nan)
path[:, :2] = xy[graph.edges.T]
edges = scatter(x=path[..., 0].ravel(), y=path[..., 1].ravel(), mode="lines")
nodes = scatter(x=xy[:, 0], y=xy[:, 1], mode="markers", marker={"color": np.sin(xy[:, 0] + clicks)})
st.plotly_chart(go.Figure([edges, nodes], {"title": f"frame {clicks}"}))
