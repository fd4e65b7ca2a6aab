"""How does a whole graph become one vector?"""

from explorer.app.pages.pooling import clusters, flow, rivals
from explorer.app.ui.board import Board
from explorer.app.ui.context import PageContext
from explorer.app.ui.live import live

VIEWS = {
    "clusters": ("Clusters", clusters.clusters_board),
    "flow": ("Assignments", flow.flow_board),
    "collection": ("Collection", flow.collection_board),
    "global": ("Against global pooling", rivals.readouts_board),
    "louvain": ("Beside Louvain", rivals.louvain_board),
    "toy": ("Toy example", rivals.toy_board),
}


def draw(context: PageContext) -> Board:
    unfit = ("louvain",) if context.source.num_graphs > 1 else ("collection", "global")
    titles = {key: title for key, (title, _) in VIEWS.items() if key not in unfit}
    tabs = context.choice("pool.view", "", titles, "What to look at")
    board = VIEWS[tabs.value][1](context)
    board.toolbar = [tabs, *board.toolbar]
    return board


live(draw)
