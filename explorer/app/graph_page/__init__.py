"""The tabs of the Graph page. Each module has a `board(moment)`; some add Streamlit widgets under the stage."""
