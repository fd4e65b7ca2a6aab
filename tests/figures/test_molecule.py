import numpy as np
import pytest

from explorer.analysis.scene import scene_of
from explorer.figures.molecule import bond_lines
from explorer.figures.network import network
from explorer.figures.theme import ACCENT
from explorer.graphs.molecules import from_smiles

pytest.importorskip("rdkit")


@pytest.mark.parametrize(
    ("smiles", "solid", "dashed"), [("CC#N", 4, 0), ("CC(=O)C=CC", 7, 0), ("c1ccccc1O", 7, 6), ("O", 0, 0)]
)
def test_a_bond_has_as_many_lines_as_its_order(smiles, solid, dashed):
    molecule = from_smiles(smiles)
    assert [part.shape[1] for part in bond_lines(molecule, molecule.positions)] == [solid, dashed]


def test_aromatic_lines_lie_inside_their_ring():
    molecule = from_smiles("c1c(C)c(C)c(C)c(C)c1C")
    centre = molecule.positions[np.unique(molecule.edges[:, molecule.bonds.text() == "aromatic"])].mean(axis=0)
    assert (np.linalg.norm(bond_lines(molecule, molecule.positions)[1].mean(axis=0) - centre, axis=1) < 1.1).all()


def test_elements_and_bonds_are_drawn_under_whatever_a_page_paints():
    painted = {"type": "scatter", "mode": "lines", "x": [], "y": []}
    figure = network(scene_of(from_smiles("NCC(=O)O")), ACCENT, edge_colour=None, captions=False, under=[painted])
    assert len(figure["data"][0]["x"]) == 3 * 5 and figure["data"][2] is painted
    assert figure["data"][-1]["text"] == ["NH₂", "", "", "O", "OH"]
    assert figure["layout"]["meta"]["stretch"] == 1
