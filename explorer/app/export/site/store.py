"""The recorded pieces of a site. Each is named by its content and kept once, in packs that are loaded as needed."""

import base64
import hashlib
import json
import math
import zlib
from collections.abc import Hashable, Mapping
from typing import Any

PACK_BYTES = 200_000  # a pack takes no more frames once it is this large
GZIP = 31  # zlib's name for the format that browsers unpack

Ref = tuple[str, int]  # a chunk's name, and the number of its pack


class TooLarge(Exception):
    """Nothing of it has been kept."""


class Pack:
    """Lines of "name text", compressed as they come."""

    def __init__(self) -> None:
        self._compressor = zlib.compressobj(6, wbits=GZIP)
        self._content = bytearray()

    @property
    def nbytes(self) -> int:
        """Its size in a file, where three bytes take four letters."""
        return len(self._content) * 4 // 3

    def add(self, chunks: Mapping[str, str]) -> None:
        lines = "".join(f"{name} {text}\n" for name, text in chunks.items())
        self._content += self._compressor.compress(lines.encode()) + self._compressor.flush(zlib.Z_SYNC_FLUSH)

    def text(self) -> str:
        """In letters that cannot end a script."""
        return base64.b64encode(self._content + self._compressor.copy().flush()).decode()


class Store:
    def __init__(self) -> None:
        self.packs: list[Pack] = []
        self.nbytes = 0
        self._pack_of: dict[str, int] = {}
        self._open: dict[Hashable, int] = {}

    def put(self, value: dict[str, Any], chunks: Mapping[str, str], group: Hashable, most: float = math.inf) -> Ref:
        """Keep a value and the chunks that it names. What is new goes into a pack with the rest of its `group`.

        The value gains `packs`, the numbers of all packs that are needed to show it.
        What is new may take `most` bytes.
        """
        name = name_of(json.dumps(value))
        if name not in self._pack_of:
            new = {key: text for key, text in chunks.items() if key not in self._pack_of}
            if sum(map(len, new.values())) > most and len(zlib.compress("".join(new.values()).encode())) > most:
                raise TooLarge
            number = self._pack_for(group)
            self._pack_of |= dict.fromkeys([*new, name], number)
            new[name] = json.dumps(value | {"packs": sorted({self._pack_of[key] for key in chunks})})
            pack = self.packs[number]
            before = pack.nbytes
            pack.add(new)
            self.nbytes += pack.nbytes - before
        return name, self._pack_of[name]

    def _pack_for(self, group: Hashable) -> int:
        if group not in self._open or self.packs[self._open[group]].nbytes > PACK_BYTES:
            self._open[group] = len(self.packs)
            self.packs.append(Pack())
        return self._open[group]


def name_of(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()
