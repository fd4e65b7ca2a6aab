"""The Tasks and splits page."""
