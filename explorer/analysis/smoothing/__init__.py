"""The numbers behind the Over-smoothing page."""
