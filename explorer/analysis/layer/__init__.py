"""The numbers behind the Inside a layer page."""
