"""The numbers behind the Tasks and splits page."""
