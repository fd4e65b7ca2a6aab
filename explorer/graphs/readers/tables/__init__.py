"""Spreadsheets and delimited text, whose shape has to be worked out: an edge list, a matrix, and so on."""
