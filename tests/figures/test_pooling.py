import numpy as np
import pytest
from scipy.spatial.distance import pdist

from explorer import load_graph
from explorer.analysis.pooling.clusters import Clusters
from explorer.analysis.scene import scene_of
from explorer.figures.pooling import NARROW_PANEL, pooled

SCENE = scene_of(load_graph("grid:rows=9,columns=9"))
ROW, COLUMN = np.divmod(np.arange(81), 9)


def discs(cluster):
    """The pooled graph's discs: their centres in the graph's coordinates and in pixels, and their radii."""
    shares = np.eye(cluster.max() + 1)[cluster]
    figure = pooled(SCENE, Clusters(shares, shares, shares.T @ SCENE.graph.adjacency @ shares))
    hubs = figure["data"][-1]
    low, high = np.transpose([figure["layout"][axis]["range"] for axis in ("xaxis", "yaxis")])
    xy = np.column_stack([hubs["x"], hubs["y"]])
    return xy, (xy - low) / (high - low) * NARROW_PANEL, hubs["marker"]["size"] / 2


@pytest.mark.parametrize(
    "cluster",
    [np.maximum(abs(ROW - 4), abs(COLUMN - 4)), (ROW + COLUMN) % 2, np.minimum(np.arange(81), 80 - np.arange(81))],
    ids=["rings", "chessboard", "41 opposite pairs"],
)
def test_clusters_with_one_centre_are_all_seen(cluster):
    _, pixels, radii = discs(cluster)
    first, second = np.triu_indices(len(radii), 1)
    assert (pdist(pixels) >= radii[first] + radii[second]).all()
    assert ((pixels >= radii[:, None] - 0.01) & (pixels <= NARROW_PANEL - radii[:, None] + 0.01)).all()


def test_clusters_that_have_room_stay_at_their_members_centre():
    cluster = (COLUMN > 4).astype(int)
    centres = [SCENE.xy[cluster == k].mean(axis=0) for k in range(2)]
    np.testing.assert_allclose(discs(cluster)[0], centres, atol=1e-3 * np.ptp(SCENE.xy))
