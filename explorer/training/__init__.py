"""Tasks, training in slices, runs, and the workers that advance them."""
