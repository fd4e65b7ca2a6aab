import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import plotly.offline
import pytest

from explorer import load_graph, train
from explorer.app.export.cards import card_file, save_card
from explorer.app.headless import Viewer
from explorer.app.lenses.catalog import listed_pages
from explorer.app.ui.board import Board, Card, Row, html, joined, message, swatch, table
from explorer.errors import Refusal
from explorer.figures.curves import Line, curves
from explorer.figures.paper import for_paper
from explorer.figures.plotly_internals import plotly_script
from explorer.figures.theme import ACCENT, WARM, axis, figure

KARATE = load_graph("karate")
LINES = [Line("$a$ < b", np.array([3.0, 2, 1]), ACCENT), Line("held out", np.array([4.0, 3, 3]), WARM)]
LOSS = Card("loss", "Loss", curves(LINES, 2, now=1), footer=swatch(WARM, "Officer"))
HEADS = Card("heads", "Heads", table(["head", "prefers"], [[swatch(WARM, "1"), html("<b>{}</b> & co", "=A1")]]))


def words(card):
    svg = ElementTree.fromstring(card_file(card, KARATE, "svg"))
    return {text.text for text in svg.iter("{http://www.w3.org/2000/svg}text")}


def csv(card):
    return pd.read_csv(io.BytesIO(card_file(card, KARATE, "csv")))


def test_plotly_keeps_its_script_where_we_read_it():
    assert plotly_script().read_text(encoding="utf-8") == plotly.offline.get_plotlyjs()


def test_a_curve_has_titles_and_no_cursor():
    paper = for_paper(LOSS.body, "Loss")
    assert paper["layout"]["shapes"] == [] and {trace["opacity"] for trace in paper["data"]} == {1}
    assert len(LOSS.body["layout"]["shapes"]) == 1
    assert list(csv(LOSS)) == ["series", "epoch", "Loss"]
    assert 'data-x-title="epoch" data-y-title="Loss"' in LOSS.render({})


def test_a_picture_has_its_axis_titles_and_its_legend():
    assert {"epoch", "Loss", "$a$ < b", "held out", "Officer"} <= words(LOSS)
    assert card_file(LOSS, KARATE, "pdf").startswith(b"%PDF")


def test_a_heat_map_is_named_by_its_axes():
    named = {"tickvals": [0, 1], "ticktext": ["a", "b"]}
    cells = figure(
        [{"type": "heatmap", "z": np.eye(2)}], xaxis=axis(title="to", **named), yaxis=axis(title="from", **named)
    )
    assert csv(Card("", "Overlap", cells)).iloc[1].to_dict() == {"from": "a", "to": "b", "Overlap": 0}


def test_a_table_can_be_saved_and_its_text_stays_text():
    assert csv(HEADS).to_dict("records") == [{"head": 1, "prefers": "'=A1 & co"}]
    assert {"Heads", "prefers", "=A1 & co"} <= words(HEADS)
    assert "csv" in HEADS.render({}) and "take" not in Card("", "Nothing", message("Not yet.")).render({})
    assert 'data-kinds="png svg html"' in Card("", "Words", joined(["A sentence."])).render({})


def test_the_path_chooses_the_format_and_a_mistake_is_named(tmp_path):
    board = Board("", [Row([LOSS, HEADS])])
    save_card(board, KARATE, "Heads", tmp_path / "heads.PDF")
    assert (tmp_path / "heads.PDF").read_bytes().startswith(b"%PDF")
    with pytest.raises(Refusal, match="Choose from: loss, heads"):
        save_card(board, KARATE, "los", tmp_path / "loss.svg")
    with pytest.raises(Refusal, match=r"\.svg, \.pdf"):
        save_card(board, KARATE, None, tmp_path / "loss.eps")


def test_a_run_saves_a_figure_from_python(tmp_path):
    run = train("karate", epochs=3)
    run.save_figure(tmp_path / "loss.csv", card="loss")
    assert pd.read_csv(tmp_path / "loss.csv")["epoch"].max() == 3
    run.save_figure(tmp_path / "answers.svg", node="5")
    assert all(text in (tmp_path / "answers.svg").read_text() for text in ("member 5", "Officer"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("graph", "settings"),
    [("karate", {"layer": "gat"}), ("community-shapes", {"pool": "diffpool"}), ("friends-and-foes", {"layer": "rgcn"})],
)
def test_every_figure_and_table_of_every_page_can_be_saved(graph, settings):
    run = train(graph, epochs=3, **settings)
    saved = 0
    for page in listed_pages(None).values():
        for tab in page.tabs if page.in_notebooks else ():
            viewer = Viewer.of(run, page.url, tab.key)
            for card in [card for card in viewer.draw().cards() if card.has_numbers][:4]:
                assert card_file(card, viewer.context.graph, "pdf").startswith(b"%PDF")
                assert card_file(card, viewer.context.graph, "csv").strip(), (page.url, tab.key, card.key)
                saved += 1
    assert saved > 20
