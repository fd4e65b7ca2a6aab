"""The entry point for people's own models. It lies here because Streamlit reads `.streamlit` beside it.

It is a function, since Streamlit would run a script in place of the program's own `__main__`.
"""

import streamlit as st

from explorer.app.server import own
from explorer.app.server.own_gate import NO_TOKEN
from explorer.app.ui import shell


def main() -> None:
    if run := own.requested_run():
        shell.show(run)
    else:
        st.info(NO_TOKEN)
