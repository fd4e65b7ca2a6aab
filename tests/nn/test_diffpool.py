import numpy as np
import pytest
import torch
from torch_geometric.nn import dense_diff_pool
from torch_geometric.utils import to_dense_batch

from explorer.graphs.catalog.shapes import community_shapes
from explorer.graphs.experiments.defaults import experiment_for
from explorer.nn import diffpool
from explorer.nn.diffpool import pool_clusters, pool_nodes
from explorer.nn.pooled_models import DiffPoolModel
from explorer.nn.wiring import Batch, Wiring
from explorer.training.batches import batch_of

CPU = torch.device("cpu")


def batch_from(*matrices):
    """Row v of each matrix holds the weights of the edges into v."""
    whole = torch.block_diag(*matrices)
    target, source = whole.nonzero().T
    graph_of = torch.repeat_interleave(torch.tensor([len(a) for a in matrices]))
    wiring = Wiring.of(torch.stack([source, target]), len(whole), whole[target, source])
    return Batch(torch.ones(len(whole), 1), wiring, graph_of, len(matrices))


def random_graph(nodes, weighted=False, directed=False):
    """Node 0 is isolated."""
    a = (torch.rand(nodes, nodes) < 0.6).float() * (torch.rand(nodes, nodes) + 0.5 if weighted else 1)
    a[0], a[:, 0], a[1, 2] = 0, 0, 1
    return a if directed else a.triu(1) + a.triu(1).T


def dense_link(a, s):
    """The weighted squared error between A and the scaled SSᵀ, less the part that S cannot change, plus 1."""
    degree, k = (a.sum(0) + a.sum(1)) / 2, s.shape[1]
    both = degree[:, None] * degree
    error = (a - k * both / a.sum() * (s @ s.T)).square() - a.square()
    return 1 + (error[both > 0] / (k * both[both > 0])).sum()


@pytest.mark.parametrize("directed", [False, True])
def test_pooled_graph_and_entropy_equal_pyg(directed):
    torch.manual_seed(0)
    a, scores, z = random_graph(9, directed=directed), torch.randn(9, 3), torch.randn(9, 5)
    level = pool_nodes(scores.softmax(-1), z, batch_from(a))
    x, adjacency, _, entropy = dense_diff_pool(z, a, scores)
    torch.testing.assert_close((level.x, level.adjacency, level.entropy[0]), (x, adjacency, entropy))

    scores = torch.randn(1, 3, 2)
    later = pool_clusters(scores.softmax(-1), x, adjacency)
    x, pooled, _, entropy = dense_diff_pool(x, adjacency, scores)
    torch.testing.assert_close((later.x, later.adjacency, later.entropy[0]), (x, pooled, entropy))
    torch.testing.assert_close(later.link[0], dense_link(adjacency[0], scores[0].softmax(-1)))


@pytest.mark.parametrize(("weighted", "directed"), [(False, False), (True, False), (True, True)])
def test_link_loss_and_its_gradient_equal_the_dense_formula_in_any_units(weighted, directed):
    torch.manual_seed(1)
    a, scores = random_graph(10, weighted, directed), torch.randn(10, 4, requires_grad=True)
    ours = pool_nodes(scores.softmax(-1), scores[:, :0], batch_from(1e-5 * a)).link[0]
    dense = dense_link(a, scores.softmax(-1))
    torch.testing.assert_close(ours, dense)
    torch.testing.assert_close(torch.autograd.grad(ours, scores), torch.autograd.grad(dense, scores))


@pytest.mark.parametrize(
    ("s", "link", "entropy"),
    [([[1, 0], [1, 0], [0, 1], [0, 1]], 0, 0), ([[0.5, 0.5]] * 4, 0.5, np.log(2)), ([[1, 0]] * 4, 1, 0)],
    ids=["perfect", "even", "collapsed"],
)
def test_losses_of_two_disjoint_edges_by_hand_also_beside_a_larger_graph(s, link, entropy):
    edge, s = 1 - torch.eye(2), torch.tensor(s, dtype=torch.float32)
    s = torch.cat([s, torch.rand(8, 2).softmax(-1)])
    level = pool_nodes(s, s, batch_from(torch.block_diag(edge, edge), 1 - torch.eye(8)))
    assert (level.link[0], level.entropy[0]) == (pytest.approx(link, abs=1e-6), pytest.approx(entropy, abs=1e-6))


def test_graphs_without_edges_have_no_link_loss_and_finite_gradients():
    scores = torch.randn(4, 2, requires_grad=True)
    level = pool_nodes(scores.softmax(-1), scores, batch_from(torch.zeros(1, 1), torch.zeros(3, 3)))
    later = pool_clusters(level.x.softmax(-1), level.x, level.adjacency)
    assert level.link.tolist() == later.link.tolist() == [0, 0]
    assert torch.autograd.grad((level.link + later.link + later.entropy).sum(), scores)[0].isfinite().all()


@pytest.mark.parametrize("levels", [1, 3])
def test_padding_changes_nothing_and_follows_the_batch(levels, monkeypatch):
    graph, lengths = community_shapes(12), []
    sizes = np.diff(graph.starts)
    model = DiffPoolModel(experiment_for(graph, {"levels": levels, "clusters": 8}), graph.num_features, 2).eval()

    def padded(*args, **options):
        dense, mask = to_dense_batch(*args, **options)
        lengths.append(dense.shape[1])
        return dense, mask

    def first_graph(members):
        scores, found = model.pooled(batch_of(graph, CPU, members))
        return [scores[0], *(part[0] for level in found for part in vars(level).values())]

    monkeypatch.setattr(diffpool, "to_dense_batch", padded)
    order = np.argsort(sizes)
    for size in (2, 12):
        torch.testing.assert_close(first_graph(order[:size]), first_graph(order[:1]), atol=1e-4, rtol=1e-4)
    assert lengths == [sizes[order[1]], sizes.max()] and lengths[0] < lengths[1]
