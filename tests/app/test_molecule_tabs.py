import pytest

from explorer import load_graph, train
from explorer.analysis.predictions import number_text, predictions
from explorer.analysis.view import view_of
from explorer.app.headless import Viewer
from explorer.app.lenses.graph import upload, upload_events
from explorer.app.session.events import handle
from explorer.app.session.visit import Visit
from explorer.app.ui.context import PageContext

pytest.importorskip("rdkit")

SMILES = ["CCO", "CC(=O)O", "c1ccccc1", "CC#N", "CCCCl", "CCN", "OCCO", "CCCC", "C1CCCCC1", "CC=O"]
TABLE = (
    "smiles,size,logS\n"
    + "".join(f"{text},{len(text) % 2},{at / 3}\n" for at, text in enumerate(SMILES))
    + "C1CC,0,1\n"
)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path = tmp_path_factory.mktemp("molecules") / "few.csv"
    path.write_text(TABLE)
    return train(load_graph(path, label="logS"), layer="gine", epochs=3)


def typed(run, smiles):
    return Viewer.of(run, "tasks", "molecule", epoch=3).send("smiles", smiles).render({})


def test_a_typed_molecule_can_be_shown_on_the_other_pages(run):
    viewer = Viewer.of(run, "tasks", "molecule")
    viewer.send("smiles Aspirin")
    viewer.send("smiles show")
    for page in ("playground", "layer", "receptive-field", "explain"):
        other = Viewer(viewer.visit, page)
        assert any(isinstance(card.body, dict) for card in other.draw().cards())
        assert other.context.graph.num_nodes == 13


def test_a_typed_molecule_gets_the_prediction_that_it_has_in_the_data(run):
    page = typed(run, "OC(C)=O")
    assert f"<b>{number_text(predictions(view_of(run, 3)).predicted.values[1])}</b> for logS" in page
    assert "It is graph 1 of few" in page


def test_a_new_element_and_bad_text_are_named(run):
    assert "No molecule there has Br" in typed(run, "CCBr")
    assert "“&lt;b&gt;” cannot be read" in typed(run, "<b>")


def test_mutag_reads_a_typed_molecule_of_its_own_elements(real):
    real("pyg/MUTAG")
    run = train("mutag", layer="gine", epochs=3)
    assert "mutagenic</b>, with probability" in typed(run, "c1ccccc1[N+](=O)[O-]")
    assert "MUTAG has no feature for S" in typed(run, "CS")


@pytest.mark.slow
def test_the_upload_tab_names_bad_rows_and_takes_another_label(run):
    visit = Visit()
    upload_events.read(visit, [("few.csv", TABLE.encode())], None, None)
    context = PageContext(visit, None, run)
    assert "line 12, “C1CC”" in upload.board(context).render({})
    assert visit.graph.graph_labels.name == "logS" and visit.experiment.target == "number"
    handle(visit, context.events, "upload-molecules-1", "label")
    assert visit.graph.graph_labels.classes == ("0", "1") and visit.experiment.target == "class"
