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
        zips = [file for file in files if file.name.lower().endswith(".zip")]
        unpacked = _from_their_top([file for file in files if file not in zips])
        unpacked += [part for file in zips for part in _unpacked(file)]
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


def sent_folder(files: Sequence[Incoming]) -> str | None:
    """The name of the folder or the one zip that was sent, which `store` drops."""
    if len(files) == 1 and files[0].name.lower().endswith(".zip"):
        return "".join(_parts(files[0].name)[-1:]) or None
    return "".join(_shared_folders(files)[:1]) or None


def _unpacked(file: Incoming) -> list[Incoming]:
    # Python reads no more of a member than the size that it declares.
    archive = zipfile.ZipFile(file.open())
    members = [member for member in archive.infolist() if not member.is_dir()]
    return _from_their_top(
        [Incoming(each.filename, each.file_size, partial(archive.open, each)) for each in members]
    )


def _from_their_top(files: Sequence[Incoming]) -> list[Incoming]:
    depth = len(_shared_folders(files))
    placed = [(file, _parts(file.name)) for file in files]
    return [file._replace(name="/".join(parts[depth:])) for file, parts in placed if parts]


def _shared_folders(files: Sequence[Incoming]) -> list[str]:
    levels = zip(*(parts[:-1] for file in files if (parts := _parts(file.name))), strict=False)
    return [folders[0] for folders in takewhile(lambda folders: len(set(folders)) == 1, levels)]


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
