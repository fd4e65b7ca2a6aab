"""The entry point: `streamlit run` this file, or start it with `gnn-explorer`."""

import sys

import streamlit as st

from explorer.app.server import stage_socket
from explorer.app.ui.shell import show

if __name__ == "__main__":  # Streamlit runs it for each visitor
    show()
else:  # and imports it once, to find the server
    sys.setswitchinterval(0.001)  # while a frame is being drawn, other visitors' messages pass sooner
    app = st.App(__file__, routes=[stage_socket.route(st.get_option("server.baseUrlPath"))])
