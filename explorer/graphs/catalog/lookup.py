"""The dictionary lookup of Brody, Alon and Yahav (2022): listeners who share neighbours, and want different ones."""

import numpy as np

from explorer.graphs.graph import Graph, Labels, numbered


def lookup(groups: int = 60, keys: int = 5, seed: int = 0) -> Graph:
    """In each group every query hears every entry. A query's class is the value of the entry that has its key."""
    values = tuple(chr(ord("A") + value) for value in range(keys))
    key = np.tile(np.arange(keys), (groups, 1))  # [groups, keys]
    value = np.random.default_rng(seed).permuted(key, axis=1)
    query = 2 * keys * np.arange(groups)[:, None] + key
    entry = query + keys

    count = 2 * groups * keys
    x = np.zeros((count, 3 * keys), dtype=np.float32)
    x[query, key] = x[entry, keys + key] = x[entry, 2 * keys + value] = 1
    label, names = np.full(count, -1), np.empty(count, dtype=object)
    label[query] = value
    names[query] = [[f"{k + 1}?" for k in range(keys)]]
    names[entry] = [[f"{k + 1}={values[v]}" for k, v in enumerate(row)] for row in value]

    edges = np.stack([np.tile(entry, keys).ravel(), np.repeat(query, keys)])
    group, place = np.divmod(np.arange(count), 2 * keys)
    row, column = np.divmod(group, int(np.ceil(np.sqrt(groups))))
    return Graph(
        "Lookup",
        numbered(count),
        edges,
        x,
        directed=True,
        feature_names=(
            *(f"{part} {k + 1}" for part in ("asks for key", "has key") for k in range(keys)),
            *(f"has value {name}" for name in values),
        ),
        names=names,
        positions=np.stack([(keys + 1) * column + place % keys, 2.5 * (place // keys) - 4.5 * row], axis=1),
        node_labels=Labels(label, values, "value"),
        planted_edges=edges[0] - edges[1] == keys,
        defaults={"depth": 1, "heads": 1, "hidden": 32, "lr": 0.02, "weight_decay": 0.0},
    )
