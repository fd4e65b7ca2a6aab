import shutil

import numpy as np
import pytest

from explorer.errors import Refusal
from explorer.graphs import molecules, packing, writers
from explorer.graphs.catalog.gallery import gallery_graph
from explorer.graphs.graph import Role
from explorer.graphs.loading import load

pytest.importorskip("rdkit")

TABLE = """name,smiles,logS,toxic,split
ethanol,CCO,1.1,no,train
benzene,c1ccccc1,-1.64,yes,train
broken,C1CC,0.3,no,train
acetonitrile,CC#N,0.26,yes,val
five bonds,C(C)(C)(C)(C)C,0.5,no,test
acetate,CC(=O)[O-],1.2,no,test
"""


@pytest.fixture
def read(tmp_path):
    def loaded(text, name="molecules.csv", **choices):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(tmp_path / name, **choices)

    return loaded


def test_each_row_is_a_graph_and_those_that_do_not_parse_are_named(read):
    graph = read(TABLE, label="logS")
    assert graph.graph_names.tolist() == ["ethanol", "benzene", "acetonitrile", "acetate"]
    assert graph.graph_labels.values.tolist() == pytest.approx([1.1, -1.64, 0.26, 1.2])
    assert graph.graph_roles.tolist() == [Role.TRAIN, Role.TRAIN, Role.VAL, Role.TEST]
    assert np.diff(graph.starts).tolist() == [3, 6, 3, 4]
    (skipped,) = (note for note in graph.notes if note.startswith("Skipped"))
    assert "line 4, “broken” (it is not valid SMILES)" in skipped
    assert "line 6, “five bonds” (an atom has too many bonds)" in skipped
    assert read(TABLE, label="toxic").graph_labels.text().tolist() == ["no", "yes", "yes", "no"]


def test_atoms_and_bonds_are_as_a_chemist_has_them(read):
    graph = read(TABLE)
    assert graph.member(3).atoms.text().tolist() == ["C", "C", "O", "O⁻"]
    assert graph.member(0).atoms.text().tolist() == ["C", "C", "OH"]
    assert graph.member(2).bonds.text().tolist() == ["single", "triple"]
    ring = graph.member(1)
    assert set(ring.bonds.text()) == {"aromatic"}
    assert (ring.edge_features[:, ring.edge_feature_names.index("bond = aromatic")] == 1).all()
    assert np.linalg.norm(ring.positions - ring.positions.mean(axis=0), axis=1) == pytest.approx(1.5, abs=0.01)


def test_a_typed_molecule_has_the_features_that_it_has_in_a_table(read):
    member = read(TABLE).member(3)
    typed = molecules.from_smiles(" CC(=O)[O-] ")
    assert np.array_equal(typed.x, member.x) and np.array_equal(typed.edge_features, member.edge_features)


@pytest.mark.parametrize("text", ["", "C C O", "CCOé", "C" * 1001, "<b>", "c1cccc1"])
def test_what_is_no_molecule_is_refused(text):
    with pytest.raises(Refusal, match="cannot be read"):
        molecules.from_smiles(text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plain.smi", "CC(=O)O acid\nc1ccccc1 benzene\nCC#N nitrile\n"),
        ("alone.txt", "CC(=O)O\nc1ccccc1\nCC#N\n"),
        ("header.csv", "SMILES\nCC(=O)O\nc1ccccc1\nCC#N\n"),
        ("unnamed.csv", "mol,Class\nCC(=O)O,1\nc1ccccc1,0\nCC#N,1\n"),
        ("german.csv", "Canonical SMILES;Wert\r\nCC(=O)O;1,5\r\nc1ccccc1;2,5\r\nCC#N;0,1\r\n"),
        ("tabs.tsv", "id\tsmiles\ty\na\tCC(=O)O\t1\nb\tc1ccccc1\t0\nc\tCC#N\t1\n"),
    ],
)
def test_tables_as_chemists_save_them(read, name, text):
    assert read(text, name).smiles.tolist() == ["CC(=O)O", "c1ccccc1", "CC#N"]


@pytest.mark.parametrize("text", ["C1,C2\nC2,C3\nC3,C1\n", "smiles1,smiles2\nCC(=O)O,CC#N\nCC#N,c1ccccc1\n"])
def test_an_edge_list_stays_one(read, text):
    graph = read(text)
    assert graph.smiles is None and graph.num_nodes == 3


def test_a_download_and_a_saved_run_read_back(read):
    graph = read(TABLE, label="logS")
    assert packing.unpack(*packing.pack(graph)).digest == graph.digest
    again = read(writers.smiles_table(graph))
    for field in ("x", "edges", "edge_features", "graph_roles", "graph_names"):
        assert np.array_equal(getattr(again, field), getattr(graph, field))
    assert np.array_equal(again.graph_labels.values, graph.graph_labels.values)


def test_refusals_name_the_cause(read, monkeypatch):
    with pytest.raises(Refusal, match="no molecule column “pIC50”.*logS"):
        read(TABLE, label="pIC50")
    with pytest.raises(Refusal, match="No row of “smiles”.*line 2"):
        read("smiles,y\nC1CC,1\nC(C,0\n")
    monkeypatch.setattr(molecules, "has_rdkit", lambda: False)
    with pytest.raises(Refusal, match=r"gnn-explorer\[chem\]"):
        read(TABLE)


@pytest.mark.slow
def test_bbbp_keeps_each_scaffold_on_one_side(real, data_dir):
    from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

    (data_dir / "pyg/bbbp/raw").mkdir(parents=True, exist_ok=True)
    shutil.copy(real("molecules/BBBP.csv"), data_dir / "pyg/bbbp/raw")
    graph = gallery_graph("bbbp")
    assert np.bincount(graph.graph_roles).tolist() == [0, 1631, 204, 204]
    sides = set(zip(map(MurckoScaffoldSmiles, graph.smiles), graph.graph_roles, strict=True))
    assert len(sides) == len({scaffold for scaffold, _ in sides})
    assert graph.notes[0].startswith("Skipped 11 rows")
