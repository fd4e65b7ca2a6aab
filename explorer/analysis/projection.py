"""Embeddings on a plane that holds still from one epoch to the next."""

import numpy as np
from scipy import sparse
from scipy.linalg import orthogonal_procrustes
from scipy.sparse.linalg import LinearOperator, svds

from explorer.graphs.graph import Labels


def project(h: np.ndarray | sparse.csr_array, anchors: np.ndarray) -> np.ndarray:
    """[n, 2], about ±1: the first two principal components, turned to lie as near the anchors as they can.

    PCA leaves signs and order open. Fixed anchors settle them without reference to any other epoch,
    so that the picture is the same however one got there.
    """
    h = h.astype(np.float64) / max(abs(h).max(), 1e-30)
    mean = np.asarray(h.mean(axis=0)).ravel()
    if min(h.shape) <= 256:
        u, s, _ = np.linalg.svd((h.toarray() if isinstance(h, sparse.csr_array) else h) - mean, full_matrices=False)
    else:
        centred = LinearOperator(
            h.shape, matvec=lambda v: h @ v - mean @ v, rmatvec=lambda v: h.T @ v.ravel() - mean * v.sum()
        )
        u, s, _ = svds(centred, k=2, v0=np.cos(np.arange(min(h.shape))), tol=1e-3)
    xy = np.zeros((h.shape[0], 2))
    xy[:, : min(2, len(s))] = (u * s)[:, :2]
    xy = xy @ orthogonal_procrustes(xy, anchors - anchors.mean(axis=0))[0]
    stray = 0.002 if len(xy) > 500 else 0  # in a large cloud, a few hubs would squeeze the rest into a line
    low, high = np.quantile(xy, [stray, 1 - stray], axis=0)
    half = np.maximum(high - low, max((high - low).max() / 3, 1e-6)) / 2  # a thin cloud is widened, up to 3 times
    return ((xy - (low + high) / 2) / half).astype(np.float32)


def anchors(xy: np.ndarray, labels: Labels | None) -> np.ndarray:
    """Where each point would like to be: near its place in the drawing, and with its class."""
    near = (xy - xy.mean(axis=0)) / max(xy.std(), 1e-9)
    if labels is None or not labels.classes:
        return near
    angle = np.pi + 2 * np.pi * labels.values / len(labels.classes)
    return 0.3 * near + labels.known[:, None] * np.stack([np.cos(angle), np.sin(angle)], axis=1)
