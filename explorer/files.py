"""Writing a file so that Ctrl-C or a full disk leaves it whole, or as it was."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    """Write beside the file, then take its place. A link is followed, and permissions are kept."""
    path = Path(path).expanduser()
    if path.exists() and not path.is_file():  # such as /dev/stdout, which cannot be replaced
        path.write_bytes(content)
        return
    target = path.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    with reported_as(path):
        try:
            write_draft(draft, content, target)
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)


def write_draft(draft: Path, content: bytes, target: Path) -> None:
    """Write `draft`, ready to replace `target`. A network drive may report a full disk only at the sync."""
    if target.exists():
        check_writable(target)
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if target.is_file():
        shutil.copymode(target, draft)


def check_writable(path: Path) -> None:
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))


@contextmanager
def reported_as(path: Path) -> Iterator[None]:
    """Make an OSError in this block name `path`, and not a draft."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
