"""Files from a browser, each batch in a new folder of the workspace."""

import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from emberline.runtime.atomic import new_folder
from emberline.runtime.errors import InputError
from emberline.web.workspace import is_plain

MOST_BYTES = 2 * 2**30
"""Of one upload, both as it is sent and once unpacked."""
MOST_FILES = 1000
SPARE_BYTES = 2**29
"""Uploads leave this much of the disk for results."""
_LONGEST_NAME = 200


class Incoming(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes]]


def store(files: Sequence[Incoming], folder: Path) -> list[Path]:
    """Write the files, with zips unpacked, all or none. The names of their folders are dropped."""
    try:
        unpacked = [part for file in files for part in _unpacked(file)]
        named = _by_name(unpacked)
        _check_room(sum(file.size for file in unpacked), folder)
        with new_folder(folder, "serve") as scratch:
            for name, file in named.items():
                with file.open() as source, (scratch / name).open("wb") as copy:
                    shutil.copyfileobj(source, copy)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            "A zip is damaged, locked or packed in an unusual way. Upload its files themselves."
        ) from error
    return [folder / name for name in named]


def _unpacked(file: Incoming) -> Iterator[Incoming]:
    if not file.name.lower().endswith(".zip"):
        yield file
        return
    # Python reads no more of a member than the size that it declares.
    archive = zipfile.ZipFile(file.open())
    for member in archive.infolist():
        if not member.is_dir():
            yield Incoming(member.filename, member.file_size, partial(archive.open, member))


def _by_name(files: Sequence[Incoming]) -> dict[str, Incoming]:
    named: dict[str, Incoming] = {}
    for file in files:
        name = PurePosixPath(file.name.replace("\\", "/")).name.replace(":", "-")
        if name.startswith("."):
            continue
        if not is_plain(name) or len(name.encode()) > _LONGEST_NAME:
            raise InputError(f"{file.name[:80]!r} cannot be a file's name here. Rename it.")
        if len(named) == MOST_FILES:
            raise InputError(f"An upload may hold {MOST_FILES:,} files. Send fewer at a time.")
        if name.casefold() in map(str.casefold, named):
            raise InputError(f"Two files are called {name}. Upload one folder at a time.")
        named[name] = file
    if not named:
        raise InputError("The upload holds no files. Choose some.")
    return named


def _check_room(size: int, folder: Path) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"An upload may unpack to {MOST_BYTES / 2**30:g} GiB. Copy larger data into the "
            "workspace instead."
        )
    folder.parent.mkdir(exist_ok=True)
    if shutil.disk_usage(folder.parent).free < size + SPARE_BYTES:
        raise InputError("The workspace's disk is too full for this upload. Make room on it.")
