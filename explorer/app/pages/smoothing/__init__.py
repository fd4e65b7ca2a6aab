"""The Over-smoothing page."""
