"""Writes a site into a folder. Only an earlier site's own files are ever replaced or removed."""

import io
import os
import re
import zipfile
from pathlib import Path

from explorer.app.export.site.page import DATA, INDEX, data_path, is_sealed
from explorer.errors import Refusal
from explorer.files import check_writable, write_whole

DATA_PATH = re.compile(rf"{DATA}/[0-9a-f]{{20}}\.js")


def check_folder(folder: Path) -> None:
    """Refuse now what `write_site` would refuse after recording."""
    data = folder / DATA
    nearest = next(path for path in (data, *data.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise Refusal(f"{nearest} is not a folder. Choose another --out.")
    check_writable(nearest)
    index = folder / INDEX
    if os.path.lexists(index) and not (index.is_file() and is_sealed(index.read_bytes())):
        raise Refusal(
            f"--out would replace {index}, which GNN Explorer did not write, or which changed since.\n"
            "Choose another folder, or move that out of this one."
        )


def write_site(files: dict[str, bytes], folder: Path) -> None:
    """The page is written last, so an earlier site works until the new one is whole."""
    check_folder(folder)
    index = folder / INDEX
    earlier = set(DATA_PATH.findall(index.read_text(encoding="utf-8"))) if index.exists() else set()
    (folder / DATA).mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        if not _is_pack(folder, path):
            write_whole(folder / path, content)
    for path in earlier - set(files):
        if _is_pack(folder, path):
            (folder / path).unlink()


def zipped(files: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return file.getvalue()


def _is_pack(folder: Path, path: str) -> bool:
    """Whether the file is there, and is named after its content."""
    file = folder / path
    return file.is_file() and data_path(file.read_bytes().replace(b"\r\n", b"\n")) == path
