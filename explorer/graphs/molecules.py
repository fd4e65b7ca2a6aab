"""Molecules as graphs, through RDKit: atoms are nodes, and bonds are edges.

Every molecule gets the same feature columns, so a model trained on one table can read any other molecule.
"""

from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import numpy as np

from explorer.errors import Refusal
from explorer.graphs.graph import Graph, Labels, Role, numbered

NO_RDKIT = 'Molecules are read with RDKit, which is not installed. Install it with: pip install "gnn-explorer[chem]"'
MOST_ATOMS = 1_000  # in one molecule; a larger one takes minutes to lay out
BONDS = ("single", "double", "triple", "aromatic")
ELEMENTS = ("C", "N", "O", "F", "P", "S", "Cl", "Br", "I", "B", "Si", "Na", "other")
ORBITALS = ("SP", "SP2", "SP3")
ATOM_FEATURES = (
    *(f"element = {element}" for element in ELEMENTS),
    *(f"bonds = {count}" for count in ("0", "1", "2", "3", "4+")),
    *(f"hydrogens = {count}" for count in ("0", "1", "2", "3+")),
    *(f"hybridisation = {name.lower()}" for name in ORBITALS),
    "charge",
    "aromatic",
    "in a ring",
)
BOND_FEATURES = (*(f"bond = {kind}" for kind in BONDS), "conjugated", "in a ring")
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
SUPERSCRIPTS = str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")
DEFAULTS = {"depth": 3, "hidden": 32, "pool": "mean", "lr": 0.003, "batch_size": 64, "epochs": 40}

Molecule = Any  # RDKit's Mol


def has_rdkit() -> bool:
    return find_spec("rdkit") is not None


def require_rdkit() -> None:
    if not has_rdkit():
        raise Refusal(NO_RDKIT)


def parse(smiles: str) -> Molecule:
    """RDKit's molecule, or a Refusal that says what is wrong with the text."""
    require_rdkit()
    from rdkit import Chem, rdBase

    if not smiles:
        raise Refusal("it is empty")
    options: Any = Chem.SmilesParserParams()
    options.parseName = False  # or "C C O" would be methane, named "C O"
    options.sanitize = False
    options.removeHs = False
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(smiles, options) if smiles.isascii() and smiles.isprintable() else None
        if molecule is None or not molecule.GetNumAtoms():
            raise Refusal("it is not valid SMILES")
        if molecule.GetNumAtoms() > MOST_ATOMS:
            raise Refusal(f"it has more than {MOST_ATOMS:,} atoms")
        try:
            return Chem.RemoveHs(molecule)  # which also checks the chemistry
        except Chem.AtomValenceException as error:
            raise Refusal("an atom has too many bonds") from error
        except Chem.KekulizeException as error:
            raise Refusal("an aromatic ring cannot be given double bonds") from error
        except (ValueError, RuntimeError) as error:
            raise Refusal("it is not a possible molecule") from error


def collection(name: str, molecules: Sequence[Molecule], smiles: Sequence[str]) -> Graph:
    """One graph for each molecule, without labels. Hydrogens are counted on their atoms, and are not nodes."""
    # RDKit's own iterators over atoms and bonds are several times slower than asking by number.
    atoms = [each.GetAtomWithIdx(at) for each in molecules for at in range(each.GetNumAtoms())]
    bonds = [each.GetBondWithIdx(at) for each in molecules for at in range(each.GetNumBonds())]
    sizes = np.array([each.GetNumAtoms() for each in molecules])
    first_atom = np.repeat(np.cumsum(sizes) - sizes, [each.GetNumBonds() for each in molecules])
    ends = np.array([(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in bonds], dtype=np.int64)
    kinds = np.array([_bond_kind(bond) for bond in bonds], dtype=np.int64)
    flags = np.array([(bond.GetIsConjugated(), bond.IsInRing()) for bond in bonds]).reshape(-1, 2)
    symbols, symbol_of = np.unique([_symbol(atom) for atom in atoms], return_inverse=True)
    return Graph(
        name,
        numbered(len(atoms)),
        ends.reshape(-1, 2).T + first_atom,
        _atom_features(atoms),
        feature_names=ATOM_FEATURES,
        edge_features=np.hstack([np.eye(len(BONDS))[kinds], flags], dtype=np.float32),
        edge_feature_names=BOND_FEATURES,
        names=np.array([atom.GetSymbol() for atom in atoms], dtype=object),
        positions=np.vstack([_coordinates(each) for each in molecules]),
        atoms=Labels(symbol_of, tuple(symbols.tolist()), "atom"),
        bonds=Labels(kinds, BONDS, "bond"),
        graph_of=np.repeat(np.arange(len(molecules)), sizes),
        smiles=np.array(smiles, dtype=object),
        defaults=DEFAULTS,
        noun="atom",
    )


def from_smiles(smiles: str) -> Graph:
    """One molecule, as a collection of one."""
    require_rdkit()
    smiles = smiles.strip()
    try:
        molecule = parse(smiles)
    except Refusal as reason:
        raise Refusal(f"“{smiles[:60]}” cannot be read: {reason}.") from None
    return collection(smiles if len(smiles) <= 40 else f"{smiles[:39]}…", [molecule], [smiles])


def canonical(smiles: str) -> str:
    """One spelling for each molecule. Mirror images are one, as they are to the model."""
    from rdkit import Chem

    return Chem.MolToSmiles(parse(smiles), isomericSmiles=False)


def with_features_of(trained: Graph, molecule: Graph) -> Graph:
    """The molecule with the features of a collection that may name only elements and kinds of bond, as MUTAG does."""
    if trained.smiles is not None:
        return molecule
    assert molecule.names is not None and molecule.edge_features is not None
    if unknown := sorted(set(molecule.names) - set(trained.feature_names)):
        raise Refusal(f"{trained.name} has no feature for {unknown[0]}. It knows {', '.join(trained.feature_names)}.")
    columns = [BOND_FEATURES.index(name) for name in trained.edge_feature_names]
    return replace(
        molecule,
        x=(molecule.names[:, None] == np.array(trained.feature_names)).astype(np.float32),
        feature_names=trained.feature_names,
        edge_features=molecule.edge_features[:, columns],
        edge_feature_names=trained.edge_feature_names,
    )


def scaffold_roles(molecules: Sequence[Molecule]) -> np.ndarray:
    """MoleculeNet's split, 80:10:10. Molecules of one Bemis–Murcko scaffold stay together. The commonest train."""
    from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

    groups: dict[str, list[int]] = {}
    for at, molecule in enumerate(molecules):
        groups.setdefault(MurckoScaffoldSmiles(mol=molecule), []).append(at)
    roles = np.empty(len(molecules), dtype=np.int8)
    counts = dict.fromkeys(Role, 0)
    for group in sorted(groups.values(), key=lambda group: (len(group), group[0]), reverse=True):
        if counts[Role.TRAIN] + len(group) <= 0.8 * len(molecules):
            role = Role.TRAIN
        elif counts[Role.TRAIN] + counts[Role.VAL] + len(group) <= 0.9 * len(molecules):
            role = Role.VAL
        else:
            role = Role.TEST
        roles[group] = role
        counts[role] += len(group)
    return roles


def skeleton_coordinates(graph: Graph) -> np.ndarray:
    """[N, 2]: RDKit's places for molecules that come as `atoms` and `bonds`, with no SMILES."""
    from rdkit import Chem

    assert graph.atoms and graph.bonds
    orders = [Chem.BondType.names[kind.upper()] for kind in graph.bonds.classes]
    molecules = [Chem.RWMol() for _ in range(graph.num_graphs)]
    member = np.repeat(np.arange(graph.num_graphs), np.diff(graph.starts))
    for at, symbol in zip(member, graph.atoms.text(), strict=True):
        molecules[at].AddAtom(Chem.Atom(symbol))
    local = (graph.edges - graph.starts[member[graph.edges]]).T.tolist()
    for at, (begin, end), kind in zip(member[graph.edges[0]], local, graph.bonds.values, strict=True):
        molecules[at].AddBond(begin, end, orders[kind])
    for molecule in molecules:
        molecule.UpdatePropertyCache(strict=False)
    return np.vstack([_coordinates(molecule) for molecule in molecules])


def _coordinates(molecule: Molecule) -> np.ndarray:
    from rdkit.Chem import rdDepictor

    rdDepictor.Compute2DCoords(molecule)
    return molecule.GetConformer().GetPositions()[:, :2].astype(np.float32)


def _atom_features(atoms: list[Any]) -> np.ndarray:
    def one_hot(values: list[int], width: int) -> np.ndarray:
        """A value past the last column goes in the last."""
        return np.eye(width, dtype=np.float32)[np.minimum(values, width - 1)]

    column = {element: at for at, element in enumerate(ELEMENTS)}
    orbitals = np.array([atom.GetHybridization().name for atom in atoms])
    return np.hstack(
        [
            one_hot([column.get(atom.GetSymbol(), len(ELEMENTS)) for atom in atoms], len(ELEMENTS)),
            one_hot([atom.GetDegree() for atom in atoms], 5),
            one_hot([atom.GetTotalNumHs() for atom in atoms], 4),
            orbitals[:, None] == np.array(ORBITALS),
            np.array([(atom.GetFormalCharge(), atom.GetIsAromatic(), atom.IsInRing()) for atom in atoms]),
        ],
        dtype=np.float32,
    )


def _bond_kind(bond: Any) -> int:
    """Rare kinds, such as a dative bond, count as single."""
    name = bond.GetBondType().name.lower()
    return BONDS.index(name) if name in BONDS else 0


def _symbol(atom: Any) -> str:
    """As a chemist writes it: OH, NH₂, O⁻. A plain carbon in a chain or a ring is C."""
    symbol = atom.GetSymbol()
    charge = atom.GetFormalCharge()
    if symbol == "C" and atom.GetDegree() and not charge:
        return symbol
    if hydrogens := atom.GetTotalNumHs():
        symbol += "H" if hydrogens == 1 else f"H{hydrogens}".translate(SUBSCRIPTS)
    if charge:
        amount = abs(charge) if abs(charge) > 1 else ""
        symbol += f"{amount}{'+' if charge > 0 else '-'}".translate(SUPERSCRIPTS)
    return symbol
