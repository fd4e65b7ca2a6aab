"""The Streamlit app. `main.py` is its entry point; pages use `board`, `context` and `live`."""
