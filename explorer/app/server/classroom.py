"""Serving a class: the address to give out, and the passcode."""

import hmac
import io
import ipaddress
import os
import socket
import threading
import time
from functools import cache
from typing import Any

import psutil
import segno

FRONT = "GNN_EXPLORER_FRONT"  # the front tells its page servers its host and port in this variable
PASS_COOKIE = "gnn_explorer_pass"  # so that another server, or a replaced one, does not ask for the passcode again

_guessing = threading.Lock()


def addresses(host: str, port: int) -> list[str]:
    """Where the app can be reached, likeliest first. It asks the machine, and never the network."""
    hosts = [host]
    if host in ("0.0.0.0", "::"):
        up = {name for name, state in psutil.net_if_stats().items() if state.isup}
        own = [
            (name.startswith(("docker", "br-", "veth", "virbr", "vEthernet")), ipaddress.ip_address(each.address))
            for name, found in psutil.net_if_addrs().items()
            for each in found
            if name in up and each.family == socket.AF_INET
        ]
        hosts = [str(ip) for _, ip in sorted(own) if not (ip.is_loopback or ip.is_link_local)] or ["127.0.0.1"]
    return [f"http://{f'[{each}]' if ':' in each else each}:{port}" for each in hosts]


def listening() -> tuple[str | None, int]:
    """The host and port that visitors come to."""
    import streamlit as st

    if FRONT in os.environ:
        host, _, port = os.environ[FRONT].rpartition(" ")
        return host, int(port)
    return st.get_option("server.address"), st.get_option("server.port")


def welcome(host: str, port: int) -> str:
    """What the terminal shows at the start: the address, and where others can reach it, its QR code."""
    first, *others = addresses(host, port)
    text = f"GNN Explorer is at {first}" + (f" (also {', '.join(others)})" if others else "")
    if host in ("127.0.0.1", "localhost", "::1"):
        return text
    code = io.StringIO()
    segno.make(first).terminal(code)
    guard = "Visitors need the passcode." if _passcode() else "Anyone who can reach it may use it; see --passcode."
    return f"{code.getvalue()}\n{text}\n{guard}"


def _passcode() -> str:
    return os.environ.get("GNN_EXPLORER_PASSCODE", "")


@cache
def _cookie_setter() -> Any:
    import streamlit as st

    return st.components.v2.component("pass", js="export default ({ data }) => { document.cookie = data; };")


def admitted() -> bool:
    """Whether this visitor may come in. If not, the form that asks for the passcode has been drawn."""
    import streamlit as st  # not at the top, as the front has no use for it

    if not _passcode():
        return True
    proof = hmac.new(_passcode().strip().encode(), PASS_COOKIE.encode(), "sha256").hexdigest()
    shown = str(st.context.cookies.get(PASS_COOKIE, ""))
    if st.session_state.get("admitted") or hmac.compare_digest(shown.encode(), proof.encode()):
        st.html("<style>.st-key-pass { display: none; }</style>")
        _cookie_setter()(data=f"{PASS_COOKIE}={proof}; Path=/; SameSite=Lax", key="pass")
        return True
    with st.columns([1, 2, 1])[1].form("passcode"):
        st.subheader("GNN Explorer", anchor=False)
        typed = st.text_input("Passcode", type="password", help="Ask whoever runs this class.")
        if st.form_submit_button("Enter", type="primary"):
            if hmac.compare_digest(typed.strip().encode(), _passcode().strip().encode()):
                st.session_state.admitted = True
                st.rerun()
            with _guessing:
                time.sleep(0.5)
            st.error("That is not the passcode.")
    return False
