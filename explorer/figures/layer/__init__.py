"""The figures of the Inside a layer page."""
