"""Figures on their way to the browser. Large values are named by their content, and sent only once."""

import base64
import hashlib
import json
import secrets
from collections import OrderedDict
from typing import Any

import numpy as np

INLINE_UP_TO = 24  # entries of an array
FRAMES_KEPT = 6  # the browser keeps the chunks of more frames than this


class Wire:
    """One visitor's connection. A chunk counts as delivered once a frame that held it is confirmed."""

    def __init__(self) -> None:
        self.name = secrets.token_hex(4)
        self.number = 0
        self._sent: OrderedDict[int, set[str]] = OrderedDict()
        self._held: set[str] = set()

    def confirm(self, number: int) -> None:
        """The browser has drawn this frame. It says 0 when it has lost a chunk, and gets everything again."""
        self._held = self._sent.get(number, set())

    def pack(self, content: dict[str, Any]) -> str:
        """JSON in which {"$": name} stands for a chunk. Each of the content's `figures` is a chunk too."""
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

        figures = {key: chunk(dumps(figure)) for key, figure in content.get("figures", {}).items()}
        self.number += 1
        self._sent[self.number] = set(chunks)
        while len(self._sent) > FRAMES_KEPT:
            self._sent.popitem(last=False)
        new = {name: text for name, text in chunks.items() if name not in self._held}
        return json.dumps(content | {"number": self.number, "figures": figures, "chunks": new, "uses": list(chunks)})


def _words(values: np.ndarray) -> str:
    """Text that repeats, such as colours, goes as its distinct values and a number for each entry."""
    words = values.tolist()
    if values.ndim > 1 or len(distinct := dict.fromkeys(words)) > 255:
        return json.dumps(words)
    number = {word: index for index, word in enumerate(distinct)}
    data = base64.b64encode(bytes(map(number.__getitem__, words))).decode()
    return json.dumps({"$array": "words", "words": list(distinct), "data": data})
