"""A run as files, as an animation, and in a notebook."""
