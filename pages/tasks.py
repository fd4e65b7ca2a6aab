"""What is predicted, and what may the model see?"""

from explorer.app.board import Board, html
from explorer.app.cards import objective, pairs, results, splits, transfer
from explorer.app.live import live
from explorer.app.moment import Moment
from explorer.app.visit import current

TITLES = {"split": "Split", "objective": "Objective", "results": "Results", "pairs": "Pairs", "new": "New graph"}
BOARDS = {"split": splits, "objective": objective, "results": results, "pairs": pairs, "new": transfer}


def draw(moment: Moment) -> Board:
    if moment.experiment.task == "cluster":
        return objective.without_labels(moment)
    tab = moment.choice("tab", "", TITLES, "Which side of the task to look at")
    board = BOARDS[tab.value].board(moment)
    board.toolbar = [html('<span class="task-tabs">{}</span>', tab), *board.toolbar]
    return board


live(draw)
if (upload := current().kept(transfer.Upload)).asked_for:
    upload.asked_for = False
    transfer.upload_dialog(current())
