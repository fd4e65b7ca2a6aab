"""The cards of the page that opens a layer up."""
