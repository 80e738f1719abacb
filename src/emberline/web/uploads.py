"""Files from a browser, each batch in a new folder of the workspace."""

import shutil
import zipfile
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path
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
_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}


class Incoming(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes]]


def store(files: Sequence[Incoming], folder: Path) -> list[Path]:
    """Write the files, with zips unpacked, all or none. Folders that hold them all are dropped."""
    try:
        unpacked = [part for file in files for part in _unpacked(file)]
        named = _by_place(unpacked)
        _check_room(sum(file.size for file in unpacked), folder)
        with new_folder(folder, "serve") as scratch:
            for name, file in named.items():
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                with file.open() as source, (scratch / name).open("wb") as copy:
                    shutil.copyfileobj(source, copy)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            "A zip is damaged, locked or packed in an unusual way. Upload its files themselves."
        ) from error
    except (FileExistsError, IsADirectoryError, NotADirectoryError) as error:
        raise InputError("A file has the name of a folder beside it. Rename one.") from error
    return [folder / name for name in named]


def _unpacked(file: Incoming) -> list[Incoming]:
    if not file.name.lower().endswith(".zip"):
        return [file._replace(name=name) for name in _parts(file.name)[-1:]]
    # Python reads no more of a member than the size that it declares.
    archive = zipfile.ZipFile(file.open())
    kept = [
        (m, parts) for m in archive.infolist() if not m.is_dir() and (parts := _parts(m.filename))
    ]
    levels = zip(*(parts[:-1] for _, parts in kept), strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    return [
        Incoming("/".join(parts[shared:]), member.file_size, partial(archive.open, member))
        for member, parts in kept
    ]


def _parts(name: str) -> list[str]:
    """A file's folders and name, safe on any system. None for what systems leave lying about."""
    parts = name.replace(":", "-").replace("\\", "/").split("/")
    parts = [part for part in parts if part.strip(". ")]
    is_litter = any(part.startswith(".") or part.lower() in _LITTER for part in parts)
    return [] if is_litter else parts


def _by_place(files: Sequence[Incoming]) -> dict[str, Incoming]:
    if not files:
        raise InputError("The upload holds no files. Choose some.")
    if len(files) > MOST_FILES:
        raise InputError(f"An upload may hold {MOST_FILES:,} files. Send fewer at a time.")
    taken = set()
    for file in files:
        if not is_plain(file.name) or len(file.name.encode()) > _LONGEST_NAME:
            raise InputError(f"{file.name[:80]!r} cannot be a file's name here. Rename it.")
        if file.name.casefold() in taken:
            raise InputError(f"Two files are called {file.name}. Upload them one at a time.")
        taken.add(file.name.casefold())
    return {file.name: file for file in files}


def _check_room(size: int, folder: Path) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"An upload may unpack to {MOST_BYTES / 2**30:g} GiB. Copy larger data into the "
            "workspace instead."
        )
    folder.parent.mkdir(exist_ok=True)
    if shutil.disk_usage(folder.parent).free < size + SPARE_BYTES:
        raise InputError("The workspace's disk is too full for this upload. Make room on it.")
