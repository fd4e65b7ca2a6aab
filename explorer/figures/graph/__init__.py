"""The figures of the Graph page."""
