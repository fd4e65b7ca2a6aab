"""The numbers behind the Attention page."""
