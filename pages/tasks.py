"""What is predicted, and what may the model see?"""

from explorer.app.pages.tasks import objective, pairs, results, splits, transfer
from explorer.app.session.visit import current
from explorer.app.ui.board import Board, html
from explorer.app.ui.context import PageContext
from explorer.app.ui.live import live

TITLES = {"split": "Split", "objective": "Objective", "results": "Results", "pairs": "Pairs", "new": "New graph"}
BOARDS = {"split": splits, "objective": objective, "results": results, "pairs": pairs, "new": transfer}


def draw(context: PageContext) -> Board:
    if context.experiment.task == "cluster":
        return objective.without_labels(context)
    tab = context.choice("tab", "", TITLES, "Which side of the task to look at")
    board = BOARDS[tab.value].board(context)
    board.toolbar = [html('<span class="task-tabs">{}</span>', tab), *board.toolbar]
    return board


live(draw)
if (upload := current().kept(transfer.Upload)).asked_for:
    upload.asked_for = False
    transfer.upload_dialog(current())
