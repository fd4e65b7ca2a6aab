"""The seam between models and lenses, and its three sources: a built-in run, somebody's own module, a recording."""
