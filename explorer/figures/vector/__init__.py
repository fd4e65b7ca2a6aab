"""Figures and tables as SVG or PDF files, drawn by Matplotlib. Plotly would need a browser for that."""
