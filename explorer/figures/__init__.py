"""From arrays to Plotly figures.

A figure is the plain dict that `plotly.graph_objects.Figure(figure)` accepts. Building Plotly's own
objects, which check every value, would take longer than everything else in a frame.
"""
