import networkx as nx
import numpy as np
import pytest

import explorer
from explorer.analysis.explain import mistakes
from explorer.analysis.predictions import Predictions, predictions
from explorer.analysis.view import ModelView
from explorer.graphs.graph import Labels, Role


def test_groups_agree_with_networkx():
    view = ModelView(explorer.train("karate", epochs=1), 1, 0)
    club, answers = nx.Graph(view.graph.edges.T.tolist()), predictions(view)
    label, items = answers.truth.values, mistakes.scored_items(answers, Role.TEST)
    degree, like, hops = mistakes.groupings(view.task)
    distance = nx.multi_source_dijkstra_path_length(club, np.flatnonzero(answers.roles == Role.TRAIN).tolist())
    for node in club:
        bounds = [int(each) for each in degree.names[degree.group[node]].split("–")]
        assert bounds[0] <= club.degree[node] <= bounds[-1]
        assert like.group[node] == min(int(4 * np.mean(label[list(club[node])] == label[node])), 3)
        assert hops.names[hops.group[node]] == str(distance[node])
    for each in mistakes.breakdowns(view.task, answers, items):
        assert each.counts.sum() == len(items)
        assert np.average(each.scores, weights=each.counts) == pytest.approx(view.metrics["test"])


def test_helped_hurt_and_worst():
    def answers(*second):
        scores = np.stack([np.zeros(4), second], axis=1)
        return Predictions(
            Labels(scores.argmax(1), ("a", "b")), scores, Labels(np.ones(4, int), ("a", "b")), np.ones(4)
        )

    ours, edgeless, items = answers(1, -1, 2, -3), answers(-1, 1, 1, -1), np.arange(4)
    assert [each.tolist() for each in mistakes.helped_and_hurt(ours, edgeless, items)] == [[0], [1]]
    assert mistakes.worst_first(ours, items).tolist() == [3, 1]
