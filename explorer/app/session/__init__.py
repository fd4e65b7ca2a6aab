"""One visitor's state, the events that change it, and links."""
