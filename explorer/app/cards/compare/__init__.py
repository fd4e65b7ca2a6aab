"""The Compare page's cards."""
