"""Open compressed files and archives, within the size limit."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from explorer.errors import Refusal
from explorer.limits import limit

File = tuple[str, bytes]

COMPRESSED: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh91AY": bz2.open, b"\xfd7zXZ": lzma.open}
ZIP = b"PK\x03\x04"
ASIDE = re.compile(r"(?i)(^|/)(__MACOSX/.*|\.[^/]*|readme[^/]*|licen[cs]e[^/]*|meta\.[^/]*|[^/]*\.(md|pdf|png|html))$")
MOST_MEMBERS = 5_000


def check_bytes(name: str, size: int, unpacked: bool = False) -> None:
    if size > limit("file_mb") * 2**20:
        state = " once unpacked" if unpacked else ""
        raise Refusal(f"{name} is larger than {limit('file_mb'):,} MB{state}, which is the limit. Use a part of it.")


def unpack(name: str, data: bytes) -> list[File]:
    """The files inside. Workbooks and .npz files are zip archives too; they are checked, and stay whole."""
    check_bytes(name, len(data))
    files: list[File] = []
    total = 0
    for file in _opened(name, data, depth=0):
        total += len(file[1])
        check_bytes(name, total, unpacked=True)
        files.append(file)
    if not files:
        raise Refusal(f"{name} is an archive with no graph file in it.")
    return files


def _opened(name: str, data: bytes, depth: int) -> Iterator[File]:
    if depth > 2:
        raise Refusal(f"{name} is an archive inside other archives. Unpack it first.")
    if opener := next((opener for magic, opener in COMPRESSED.items() if data.startswith(magic)), None):
        data = opener(io.BytesIO(data)).read(limit("file_mb") * 2**20 + 1)
        check_bytes(name, len(data), unpacked=True)
        yield from _opened(re.sub(r"(?i)\.(gz|bz2|xz)$", "", name), data, depth + 1)
    elif data.startswith(ZIP):
        archive = zipfile.ZipFile(io.BytesIO(data))
        _check_members(name, [member.file_size for member in archive.infolist()])
        if zip_kind(data):
            yield name, data
            return
        for member in archive.infolist():
            if member.flag_bits & 1:
                raise Refusal(f"{name} is protected by a password. Unpack it first.")
            if not member.is_dir() and not ASIDE.search(member.filename):
                inner = archive.open(member).read(member.file_size)
                yield from _opened(PurePosixPath(member.filename).name, inner, depth + 1)
    elif data[257:262] == b"ustar":
        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            _check_members(name, [entry.size for entry in tar])
            for entry in tar:
                if entry.isfile() and not ASIDE.search(entry.name) and (content := tar.extractfile(entry)):
                    yield from _opened(PurePosixPath(entry.name).name, content.read(), depth + 1)
    else:
        yield name, data


def _check_members(name: str, sizes: Sequence[int]) -> None:
    check_bytes(name, sum(sizes), unpacked=True)
    if len(sizes) > MOST_MEMBERS:
        raise Refusal(f"{name} holds {len(sizes):,} files. Give only those of one graph.")


def zip_kind(data: bytes) -> str | None:
    """What a zip archive is, where it is one document rather than a folder of files."""
    names = zipfile.ZipFile(io.BytesIO(data)).namelist() if data.startswith(ZIP) else []
    if "xl/workbook.xml" in names:
        return "xlsx"
    if names and all(name.endswith(".npy") for name in names):
        return "npz"
    if any(name.endswith("data.pkl") for name in names):
        return "pickle"
    return "document" if {"[Content_Types].xml", "mimetype"} & set(names) else None
