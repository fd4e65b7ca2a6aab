from explorer import load_graph, train
from explorer.app.session.playhead import Playhead
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Card, html, table
from explorer.app.ui.controls import Controls


def test_settings_survive_a_change_of_graph_and_those_left_alone_follow_it():
    visit = Visit()
    visit.change(layer="gat")
    visit.playhead.epoch = 9
    assert visit.use_graph("informants")
    assert (visit.experiment.layer, visit.experiment.depth, visit.playhead.epoch) == ("gat", 1, 0)


def test_a_setting_that_stops_fitting_is_let_go_and_the_rest_stay():
    visit = Visit()
    visit.change(identity=0.5, depth=5)
    visit.change(layer="gat")
    assert visit.settings == {"layer": "gat", "depth": 5}


def test_a_refused_change_leaves_everything_as_it_was():
    visit = Visit()
    visit.change(depth=3)
    assert not visit.change(task="graph") and "collection" in visit.notice
    assert not visit.use_graph("../secret.csv") and "gallery" in visit.notice
    assert (visit.source, visit.settings) == ("karate", {"depth": 3})


def test_uploads_are_a_visitors_own():
    one, other = Visit(), Visit()
    assert one.use_graph("mine.csv", load_graph("communities"))
    assert not other.use_graph("mine.csv")


def test_playing_stops_at_the_end_and_then_starts_again():
    run, head = train("karate", epochs=4), Playhead()
    head.toggle(run, True)
    seen = []
    while head.playing:
        head.tick(run)
        seen.append(head.epoch)
    assert seen == sorted(set(seen)) and seen[-1] == 4
    head.toggle(run, True)
    assert (head.epoch, head.playing) == (0, True)


def test_controls_fall_back_when_a_link_holds_nonsense():
    controls = Controls(Visit(controls={"layer": "9", "size": "nan", "top": "1e99", "tab": "b"}))
    assert controls.choice("layer", "", [1, 2, 3], "", default=2).value == 2
    assert controls.choice("tab", "", {"a": "A", "b": "B"}, "").value == "b"
    assert [controls.number(key, "", "", 3, 1, 5).value for key in ("size", "top")] == [3, 5]


def test_text_stays_text():
    name = '"><img src=x onerror=alert(1)>'
    body = html("<b>{}</b>{}", name, table([name], [[name]]))
    for card in (Card(name, name, name, name, name, send=(name, name)), Card("key", body=body)):
        assert "<img" not in card.render({})
