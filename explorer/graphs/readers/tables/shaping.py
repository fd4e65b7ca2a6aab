"""Decide a sheet's shape on evidence, and hand it to the reader of that shape."""

from collections.abc import Callable
from dataclasses import replace

from explorer.errors import Refusal
from explorer.graphs.readers.contents import Tables, quoted
from explorer.graphs.readers.tables import adjacency, edge_index, edge_lists, matrices, neighbours, smiles, two_mode
from explorer.graphs.readers.tables.evidence import Fit
from explorer.graphs.readers.tables.sheets import Sheet, title_notes
from explorer.graphs.table_shapes import SHAPES

READERS: dict[str, tuple[Callable[[Sheet], Fit | None], Callable[[Sheet], Tables]]] = {
    "edges": (edge_lists.fits, edge_lists.read),
    "counted-edges": (edge_lists.fits_counted, edge_lists.read_counted),
    "matrix": (matrices.fits, matrices.read),
    "two-mode": (two_mode.fits, two_mode.read),
    "adjacency-list": (adjacency.fits, adjacency.read),
    "neighbours": (neighbours.fits, neighbours.read),
    "edge-index": (edge_index.fits, edge_index.read),
    "molecules": (smiles.fits, smiles.read),
}
HOW = "Choose under “Read as” (--read-as, or read_as in Python)"


class UnclearShape(Refusal):
    """A table that was not read. Another choice of shape may read it, so its first rows come along."""

    first_rows: tuple[tuple[str, ...], ...] = ()


def shaped(sheet: Sheet, read_as: str | None) -> Tables:
    try:
        shape, why = (read_as, "you chose so") if read_as else _decide(sheet)
        tables = READERS[shape][1](sheet)
    except Refusal as refusal:
        unclear = UnclearShape(str(refusal) if sheet.name in str(refusal) else f"{sheet.name}: {refusal}")
        unclear.first_rows = sheet.first_rows
        raise unclear from refusal
    title = () if shape == "adjacency-list" else title_notes(sheet)  # whose first lines may only look like a title
    return replace(
        tables,
        name=sheet.name,
        notes=(*title, *sheet.notes, f"Read as {SHAPES[shape]}, because {why}.", *tables.notes),
        decimal_comma=sheet.decimal_comma,
        shape=shape,
        first_rows=sheet.first_rows,
    )


def _decide(sheet: Sheet) -> tuple[str, str]:
    """The shape with the strongest evidence, and that evidence."""
    if fit := smiles.fits(sheet):  # what the other columns of such a table look like is no evidence
        return "molecules", fit.why
    fits = {shape: fit for shape, (test, _) in READERS.items() if (fit := test(sheet))}
    if not fits:
        edge_lists.check_columns(sheet)
        raise Refusal(
            f"{sheet.name} does not look like a list of edges, a matrix or any other table of links: "
            f"{edge_lists.doubt(sheet)}. Its first row is {quoted(sheet.top)}. If it does hold a graph, name two "
            f"columns source and target, or give its shape. {HOW}: {', '.join(SHAPES)}."
        )
    strongest = max(fit.strength for fit in fits.values())
    best = {shape: fit.why for shape, fit in fits.items() if fit.strength == strongest}
    if len(best) > 1:
        options = ", or ".join(f"{SHAPES[shape]}, because {why}" for shape, why in best.items())
        raise Refusal(f"{sheet.name} could be {options}. {HOW}: {' or '.join(best)}.")
    return best.popitem()
