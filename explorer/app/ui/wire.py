"""Figures on their way to the browser. Large values are named by their content, and sent only once."""

import base64
import hashlib
import json
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

INLINE_UP_TO = 24  # entries of an array
FRAMES_KEPT = 6  # the browser keeps the chunks of more frames than this


@dataclass(frozen=True)
class Packed:
    """Values as JSON texts, in which {"$": name} stands for another chunk."""

    names: dict[str, dict[str, str]] = field(default_factory=dict)  # {"$": name}, by the value's key
    chunks: dict[str, str] = field(default_factory=dict)  # by name

    @property
    def nbytes(self) -> int:
        return sum(map(len, self.chunks.values()))


def packed(values: Mapping[str, Any]) -> Packed:
    """Each value, such as a figure, becomes a chunk, and so does each large array in it."""
    chunks: dict[str, str] = {}

    def chunk(text: str) -> dict[str, str]:
        name = hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
        chunks[name] = text
        return {"$": name}

    def encode(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"A figure cannot hold a {type(value).__name__}.")
        if value.dtype.kind not in "fiub":
            return value.tolist() if value.size <= INLINE_UP_TO else chunk(_words(value))
        kind = "f4" if value.dtype.kind == "f" else "i4"
        data = base64.b64encode(value.astype(f"<{kind}").tobytes()).decode()
        array = {"$array": kind, "data": data, "shape": value.shape}
        return array if value.size <= INLINE_UP_TO else chunk(json.dumps(array))

    def dumps(value: Any) -> str:
        try:
            return json.dumps(value, default=encode, allow_nan=False)
        except ValueError:  # a NaN outside an array, which JSON cannot say
            return json.dumps(json.loads(json.dumps(value, default=encode), parse_constant=lambda _: None))

    return Packed({key: chunk(dumps(value)) for key, value in values.items()}, chunks)


class Wire:
    """One connection, which delivers in order. The chunks of its last few messages are not sent again."""

    def __init__(self) -> None:
        self._recent: deque[frozenset[str]] = deque(maxlen=FRAMES_KEPT)

    def text(self, content: Mapping[str, Any], figures: Packed | None) -> str:
        if figures is None:
            return json.dumps(content)
        held = frozenset().union(*self._recent)
        self._recent.append(frozenset(figures.chunks))
        new = {name: text for name, text in figures.chunks.items() if name not in held}
        return json.dumps({**content, "figures": figures.names, "chunks": new, "uses": list(figures.chunks)})

    def pack(self, content: Mapping[str, Any]) -> str:
        """The same, for a content that holds its own `figures`."""
        return self.text(content, packed(content["figures"]))


def _words(values: np.ndarray) -> str:
    """Text that repeats, such as colours, goes as its distinct values and a number for each entry."""
    words = values.tolist()
    if values.ndim > 1 or len(distinct := dict.fromkeys(words)) > 255:
        return json.dumps(words)
    number = {word: index for index, word in enumerate(distinct)}
    data = base64.b64encode(bytes(map(number.__getitem__, words))).decode()
    return json.dumps({"$array": "words", "words": list(distinct), "data": data})
