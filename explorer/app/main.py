"""The entry point: `streamlit run` this file, or start it with `gnn-explorer`."""

from explorer.app.ui.shell import show

show()
