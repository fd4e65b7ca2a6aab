"""A table of molecules as a collection of graphs: which column plays which part, and the rows that cannot be read."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from explorer.errors import Refusal
from explorer.graphs import molecules
from explorer.graphs.graph import Graph
from explorer.graphs.readers import words
from explorer.graphs.readers.contents import Choices, Tables, counted, place, quoted
from explorer.graphs.readers.tables.smiles import smiles_columns
from explorer.graphs.readers.targets import holds_roles, is_numeric, node_labels, roles_of
from explorer.graphs.readers.values import numbers

ROWS_NAMED = 20  # of those that cannot be read
MOST_GUESSED_CLASSES = 20
MEASURED = re.compile(r"(?i)measured|\bexp(t|erimental)?\b|activ|\bp_np\b")
NAMES = (*words.NAME[:1], "compound", "molecule", "drug", "iupac", "title", "compoundid", "molid", "id")


def guess(tables: Tables, label: str | None = None) -> Choices:
    rows = tables.nodes
    smiles, *other_smiles = smiles_columns(rows)
    if label == smiles:
        raise Refusal(f"“{label}” holds the molecules, so it cannot be the label too.")
    free = [name for name in rows if name not in (smiles, label, *other_smiles)]
    role = next((name for name in words.named(free, words.ROLE) if holds_roles(rows[name])), None)
    free = [name for name in free if name != role]
    label = label or _label(tables, free)
    free = [name for name in free if name != label]
    names = [name for name in free if words.plain(name).endswith("name")] + words.named(free, NAMES)
    names += [name for name in free if re.fullmatch(r"column \d+", name) and not numbers(rows[name]).convincing]
    numeric = label is not None and is_numeric(tables, rows[label])
    return Choices("", "", smiles=smiles, label=label, numeric_label=numeric, name=next(iter(names), None), role=role)


def _label(tables: Tables, free: list[str]) -> str | None:
    """A column named as labels are, or else the last that could be predicted."""
    possible = _predictable(tables, free)
    named = words.marked(free, words.CLASS, words.NUMBER) + words.named(possible, words.LABEL)
    named += [name for name in possible if MEASURED.search(name)]
    return next(iter(named + possible[::-1]), None)


def _predictable(tables: Tables, names: list[str]) -> list[str]:
    """The columns of numbers or of a few classes, but no ids."""
    found = []
    for name in names:
        column = tables.nodes[name]
        if words.IDENTIFIER.fullmatch(name) or words.plain(name) in ("num", "no", "nr", *NAMES):
            continue
        kinds = column[column != ""].nunique()
        few = kinds <= min(MOST_GUESSED_CLASSES, max(2, len(column) / 2))
        if kinds > 1 and (few or numbers(column, tables.decimal_comma).convincing):
            found.append(name)
    return found


def build(tables: Tables, choices: Choices, scaffold_split: bool = False) -> Graph:
    molecules.require_rdkit()
    chosen = [name for name in (choices.smiles, choices.label, choices.name, choices.role) if name]
    if unknown := [name for name in chosen if name not in tables.nodes]:
        raise Refusal(f"There is no column {quoted(unknown)}. Choose from: {quoted(tables.nodes.columns, 40)}.")
    if choices.smiles is None:
        raise Refusal("Choose the column that holds the SMILES.")
    notes = list(tables.notes)
    rows, parsed = _parsed(tables.nodes, choices, notes)
    smiles = rows[choices.smiles].to_numpy(object)
    graph = molecules.collection(tables.name, parsed, smiles.tolist())
    notes.append(f"A collection of {counted(len(rows), 'molecule')}. Atoms are nodes, and hydrogens are left implicit.")
    if repeats := len(smiles) - len(set(smiles)):
        notes.append(f"{counted(repeats, 'row')} with the SMILES of an earlier one may be both trained on and tested.")

    labels = node_labels(tables, rows[choices.label], choices, notes, "molecule") if choices.label else None
    others = _predictable(tables, [name for name in rows if name not in chosen])
    if labels:
        kind = ", ".join(labels.classes[:6]) if labels.classes else "numbers"
        notes.append(f"Labels come from “{choices.label}”: {kind}{', …' if len(labels.classes) > 6 else ''}.")
        if unlabelled := np.count_nonzero(~labels.known):
            notes.append(f"There is no label for {counted(unlabelled, 'molecule')}.")
    if others:
        notes.append(f"Other columns that could be the label: {quoted(others)}. No column is a feature.")

    roles = molecules.scaffold_roles(parsed) if scaffold_split else None
    if choices.role:
        roles = roles_of(rows[choices.role], notes, "molecules")
        notes.append(f"The split comes from “{choices.role}”.")
    names = np.where(rows[choices.name] == "", smiles, rows[choices.name].to_numpy(object)) if choices.name else smiles
    defaults = dict(graph.defaults)
    if labels is None:
        defaults["task"] = "node"
    elif not labels.classes:
        defaults["target"] = "number"
    return replace(
        graph, graph_labels=labels, graph_roles=roles, graph_names=names, defaults=defaults, notes=tuple(notes)
    )


def _parsed(rows: pd.DataFrame, choices: Choices, notes: list[str]) -> tuple[pd.DataFrame, list[molecules.Molecule]]:
    """The rows that RDKit reads, and their molecules. A note names each of the others."""
    kept, parsed = [], []
    faults: list[str] = []
    for at, smiles in enumerate(rows[choices.smiles].tolist()):
        try:
            parsed.append(molecules.parse(smiles))
            kept.append(at)
        except Refusal as reason:
            name = rows[choices.name].iloc[at] if choices.name else ""
            called = f", {quoted([name or smiles])}" if name or smiles else ""
            faults.append(f"{place(rows, at)}{called} ({reason})")
    if not parsed:
        raise Refusal(f"No row of “{choices.smiles}” can be read as a molecule: {'; '.join(faults[:3])}.")
    if faults:
        more = f"; and {len(faults) - ROWS_NAMED:,} more" if len(faults) > ROWS_NAMED else ""
        listed = "; ".join(faults[:ROWS_NAMED])
        notes.append(f"Skipped {counted(len(faults), 'row')} that RDKit cannot read: {listed}{more}.")
    return rows.iloc[kept], parsed
