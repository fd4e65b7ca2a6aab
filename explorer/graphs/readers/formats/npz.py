"""NumPy archives: an edge list or a matrix, dense or in SciPy's parts, with features, labels and masks."""

import io
import re
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from explorer.errors import Refusal
from explorer.graphs.graph import Role, check_size
from explorer.graphs.readers import words
from explorer.graphs.readers.contents import Tables, check_cells, quoted, table
from explorer.graphs.readers.tables.matrices import from_matrix

Arrays = dict[str, np.ndarray]
EDGES = ("edge_index", "edges", "edge_list", "edgelist")
MATRIX = ("adj", "adjacency", "adj_matrix", "adjacency_matrix", "a", "")
FEATURES = ("x", "features", "node_features", "feat", "node_feat", "attr", "attr_matrix")
EDGE_FEATURES = ("edge_attr", "edge_features", "edge_feat")
LABELS = ("y", "labels", "label", "node_labels", "node_label", "target")
KNOWN = re.compile(
    f"({'|'.join(MATRIX + FEATURES)})[_.]?(data|indices|indptr|row|col|shape|format|is_array)?|"
    f"{'|'.join(EDGES + EDGE_FEATURES + LABELS)}|(edge_)?weight|weights|edge_type|"
    "(node_)?names|ids|pos|positions|(train|val|test)_masks?"
)


def read_npz(data: bytes) -> Tables:
    arrays, pickled = _arrays(data)
    x, labels = _matrix(arrays, FEATURES), _first(arrays, LABELS)
    edges, matrix = _first(arrays, EDGES), _matrix(arrays, MATRIX)
    if edges is None and matrix is None and len(arrays) == 1 and (only := next(iter(arrays.values()))).ndim == 2:
        edges, matrix = (only, None) if 2 in only.shape else (None, only)
    if edges is not None:
        tables = _listed(edges, arrays, max((part.shape[0] for part in (x, labels) if part is not None), default=0))
    elif matrix is not None and matrix.ndim == 2:
        tables = from_matrix(matrix)
    elif pickled:
        raise Refusal(f"{quoted(pickled)} is stored as a pickle, which is never opened. Save plain arrays of numbers.")
    else:
        raise Refusal(f"It needs an array named edge_index or adjacency, and has {quoted(arrays)}.")
    notes = [f"Left out {quoted(pickled)}, as pickles are never opened."] if pickled else []
    if edges is None and _first(arrays, EDGE_FEATURES) is not None:
        notes.append("Edge features are not used: they need the edges as a list, named edge_index.")
    if len(arrays) > 1 and (unused := [name for name in arrays if not KNOWN.fullmatch(name)]):
        notes.append(f"Arrays not used: {quoted(unused)}.")
    count = len(tables.nodes)
    columns = _columns(arrays, labels, count)
    if x is not None:
        x = _features(x, count, notes)
    nodes = tables.nodes.join(table(columns, "node")) if columns else tables.nodes
    return replace(tables, nodes=nodes, x=x, splits=_splits(arrays, count), notes=(*tables.notes, *notes))


def _arrays(data: bytes) -> tuple[Arrays, list[str]]:
    arrays, pickled = {}, []
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        for name in archive.files:
            try:
                arrays[name.lower()] = archive[name]
            except ValueError as error:
                if "pickle" not in str(error):
                    raise
                pickled.append(name)
    return arrays, pickled


def _first(arrays: Arrays, names: tuple[str, ...]) -> np.ndarray | None:
    return next((arrays[name] for name in names if name in arrays), None)


def _matrix(arrays: Arrays, names: tuple[str, ...]) -> Any:
    for prefix in (name + joint for name in names for joint in ("_", ".", "")):
        part = {key: arrays.get(prefix + key) for key in ("data", "indices", "indptr", "row", "col", "shape", "format")}
        if part["data"] is None or part["shape"] is None:
            continue
        shape = tuple(part["shape"].tolist())
        check_size(max(shape), 0)
        if part["row"] is not None:
            return sparse.coo_array((part["data"], (part["row"], part["col"])), shape).tocsr()
        kind = sparse.csc_array if "csc" in str(part["format"]) else sparse.csr_array
        matrix = kind((part["data"], part["indices"], part["indptr"]), shape)
        matrix.check_format(full_check=True)
        return matrix.tocsr()
    return _first(arrays, names)


def _listed(edges: np.ndarray, arrays: Arrays, count: int) -> Tables:
    if edges.ndim != 2 or 2 not in edges.shape or edges.dtype.kind not in "iuf" or (edges % 1 != 0).any():
        raise Refusal(f"The edges should be whole numbers of shape [2, E] or [E, 2], not {list(edges.shape)}.")
    across = edges.shape[0] == 2 and (edges.shape[1] != 2 or "edge_index" in arrays)
    edges = (edges if across else edges.T).astype(np.int64)
    count = count or int(edges.max(initial=-1)) + 1
    check_size(count, edges.shape[1])
    if (outside := (edges < 0) | (edges >= count)).any():
        raise Refusal(f"An edge links to node {edges[outside][0]}, but nodes run from 0 to {count - 1}.")
    columns = {"source": edges[0], "target": edges[1]}
    for name, keys in (("weight", ("edge_weight", "weights", "weight")), ("relation", ("edge_type",))):
        if (values := _first(arrays, keys)) is not None:
            if values.size != edges.shape[1]:
                raise Refusal(f"There are {edges.shape[1]:,} edges but {values.size:,} values of their {name}.")
            columns[name] = values.ravel()
    if (values := _first(arrays, EDGE_FEATURES)) is not None and edges.size:
        if len(values) != edges.shape[1]:
            raise Refusal(f"There are {edges.shape[1]:,} edges but {len(values):,} rows of edge features.")
        check_cells(values.size)
        values = values.reshape(len(values), -1).astype(np.float32)
        columns |= {f"{words.FEATURE}edge feature {at}": column for at, column in enumerate(values.T, 1)}
    return Tables(table(columns, "edge"), table({"id": np.arange(count)}, "node"))


def _columns(arrays: Arrays, labels: np.ndarray | None, count: int) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    if labels is not None:
        if len(labels) != count:
            raise Refusal(f"There are {count:,} nodes but {len(labels):,} labels.")
        labels = labels.reshape(count, -1)
        if labels.shape[1] > 1 and (labels.sum(axis=1) > 1).any():
            raise Refusal("Some nodes have several labels. Give each node one class or one number.")
        values = labels[:, 0] if labels.shape[1] == 1 else np.where(labels.any(axis=1), labels.argmax(axis=1), -1)
        unknown = (values == -1) & (values.dtype.kind == "i") & (values == 0).any()
        columns["y"] = np.where(unknown, "", values.astype(str))
    if (names := _first(arrays, ("node_names", "names", "ids"))) is not None and names.shape == (count,):
        columns["name"] = names.astype(str)
    if (spots := _first(arrays, ("pos", "positions"))) is not None and spots.shape == (count, 2):
        columns |= {"pos x": spots[:, 0], "pos y": spots[:, 1]}
    for role, mask in _masks(arrays, count).items():
        columns["role"] = np.where(mask[:, 0], role.name.lower(), columns.get("role", ""))
    return columns


def _masks(arrays: Arrays, count: int) -> dict[Role, np.ndarray]:
    """[N, S] for each role that has a mask. Where masks overlap, the later role wins."""
    masks = {}
    for role in (Role.TEST, Role.VAL, Role.TRAIN):
        mask = _first(arrays, (f"{role.name.lower()}_mask", f"{role.name.lower()}_masks"))
        if mask is not None and count in mask.shape:
            masks[role] = (mask if len(mask) == count else mask.T).reshape(count, -1)
    return masks


def _splits(arrays: Arrays, count: int) -> np.ndarray | None:
    """[N, S] roles, if the masks hold several splits."""
    masks = _masks(arrays, count)
    widths = {mask.shape[1] for mask in masks.values()} - {1}
    if len(widths) != 1:
        return None
    splits = np.zeros((count, widths.pop()), dtype=np.int8)
    for role, mask in masks.items():
        splits[np.broadcast_to(mask.astype(bool), splits.shape)] = role
    return splits


def _features(x: Any, count: int, notes: list[str]) -> np.ndarray | sparse.csr_array:
    if x.shape[0] != count:
        raise Refusal(f"There are {count:,} nodes but {x.shape[0]:,} rows of features.")
    check_cells(x.size)
    with np.errstate(over="ignore"):  # what is too large becomes infinite, and is filled below
        x = x.astype(np.float32).reshape(count, -1)
    x = sparse.csr_array(x) if sparse.issparse(x) else x
    values = x.data if sparse.issparse(x) else x
    if gaps := np.count_nonzero(~np.isfinite(values)):
        values[~np.isfinite(values)] = 0
        notes.append(f"Feature values that are missing or infinite were filled with 0 ({gaps:,}).")
    return x
