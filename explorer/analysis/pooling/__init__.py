"""The numbers behind the Pooling page."""
