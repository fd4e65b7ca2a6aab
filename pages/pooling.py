"""How does a whole graph become one vector?"""

from explorer.app.board import Board
from explorer.app.cards import pooling, pooling_flow, pooling_rivals
from explorer.app.live import live
from explorer.app.moment import Moment

VIEWS = {
    "clusters": ("Clusters", pooling.clusters_board),
    "flow": ("Assignments", pooling_flow.flow_board),
    "collection": ("Collection", pooling_flow.collection_board),
    "global": ("Against global pooling", pooling_rivals.readouts_board),
    "louvain": ("Beside Louvain", pooling_rivals.louvain_board),
    "toy": ("Toy example", pooling_rivals.toy_board),
}


def draw(moment: Moment) -> Board:
    unfit = ("louvain",) if moment.source.num_graphs > 1 else ("collection", "global")
    titles = {key: title for key, (title, _) in VIEWS.items() if key not in unfit}
    tabs = moment.choice("pool.view", "", titles, "What to look at")
    board = VIEWS[tabs.value][1](moment)
    board.toolbar = [tabs, *board.toolbar]
    return board


live(draw)
