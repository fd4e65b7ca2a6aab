"""The figures of the Tasks and splits page."""
