"""Outputs that appear whole or not at all, and never replace what is not ours."""

import codecs
import json
import mmap
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from emberline.runtime.errors import InputError
from emberline.runtime.parallel import map_in_order
from emberline.runtime.scratch import PREFIX, flush, scratch_in, swap

MANIFEST = ".emberline.json"
_NEXT = f"{PREFIX}next"
_FLUSHES_AT_ONCE = 16
_HEADER_BYTES, _TO_COMMAS = 4096, bytes.maketrans(b";\t", b",,")


def check_file(path: Path, inputs: Iterable[Path] = (), *, ours: bytes = b"") -> None:
    """Refuse `path` if it is an input, or holds something that does not match `ours`.

    `ours` is a regular expression for how the outputs of this command begin.
    """
    if path.exists() and not path.is_file():
        what = "a folder" if path.is_dir() else "not a file"
        raise InputError(f"{path} is {what}. Give the name of a file to write.")
    _refuse_inputs([path], inputs)
    if ours and path.exists() and path.stat().st_size:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as held:
            # A table may have been saved again by a spreadsheet.
            header = held[:_HEADER_BYTES].removeprefix(codecs.BOM_UTF8).translate(_TO_COMMAS, b'"')
            if not (re.match(ours, held, re.DOTALL) or re.match(ours, header, re.DOTALL)):
                raise InputError(
                    f"{path} is there already, and is not an earlier output of this command. "
                    "Give another name, or delete it."
                )


@contextmanager
def new_file(path: Path, inputs: Iterable[Path] = (), *, ours: bytes = b"") -> Iterator[Path]:
    """Yield a scratch path of the same name, which becomes `path` if the block succeeds."""
    check_file(path, inputs, ours=ours)
    # A link is followed only to what was checked, since a folder of others may hold any link.
    target = path.resolve() if ours else path.absolute()
    with scratch_in(target.parent, path) as scratch:
        yield scratch / path.name
        flush(scratch / path.name)
        (scratch / path.name).replace(target)


def check_folder(path: Path, kind: str, inputs: Iterable[Path] = ()) -> None:
    """Refuse `path` unless it is new, empty, or an earlier output of the same `kind`."""
    if not path.exists():
        return
    if not path.is_dir():
        raise InputError(f"{path} is a file. Give a folder to write into.")
    taken = any(not file.name.startswith(PREFIX) for file in path.iterdir())
    if taken and _manifest(path).get("kind") != kind:
        raise InputError(
            f"{path} holds files that `emberline {kind}` did not write. Give a new or empty folder."
        )
    _refuse_inputs([path, *_own_files(path, kind)], inputs)


@contextmanager
def new_folder(path: Path, kind: str, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a scratch folder whose files, subfolders' too, move into `path` if the block succeeds.

    They replace the files of an earlier output there. Files that the user added stay.
    """
    check_folder(path, kind, inputs)
    folder = path.resolve()
    with ExitStack() as stack:
        beside = None
        if not folder.exists() or _can_move(folder):
            beside = stack.enter_context(scratch_in(folder.parent, path))
        if beside and not folder.exists():
            ready = beside / "ready"
        else:
            # Within a folder that exists, since that may be a mount of its own.
            ready = stack.enter_context(scratch_in(folder, path)) / "ready"
        ready.mkdir()
        yield ready
        _seal(ready, kind)
        if folder.exists():
            _replace(folder, ready, kind, beside)
        else:
            ready.rename(folder)


def claim_folder(path: Path, kind: str) -> None:
    """Make a new or empty `path` an output of this `kind`, for files that come one by one."""
    check_folder(path, kind)
    if not (path / MANIFEST).exists():
        with new_folder(path, kind):
            pass


def remove_folder(path: Path, kind: str) -> None:
    """Delete an output of this `kind`. Files that the user added stay, and so does their folder."""
    if _manifest(path).get("kind") != kind:
        raise InputError(f"{path} is not an output of `emberline {kind}`, so it is left as it is.")
    with scratch_in(path, path):
        files = [*_own_files(path, kind), path / MANIFEST]
        for file in files:
            file.unlink(missing_ok=True)
    for folder in sorted({file.parent for file in files}, reverse=True):
        with suppress(OSError):
            folder.rmdir()


def _can_move(folder: Path) -> bool:
    return os.access(folder.parent, os.W_OK) and not os.path.ismount(folder)


def _seal(ready: Path, kind: str) -> None:
    names = [name.as_posix() for name in _files_under(ready)]
    (ready / MANIFEST).write_text(json.dumps({"kind": kind, "files": names}), encoding="utf-8")
    list(map_in_order(flush, (ready / name for name in (*names, MANIFEST)), _FLUSHES_AT_ONCE))


def _replace(folder: Path, ready: Path, kind: str, beside: Path | None) -> None:
    shutil.rmtree(folder / _NEXT, ignore_errors=True)
    earlier = set(_replaced(folder, ready, kind))
    for name in _files_under(ready):
        if os.path.lexists(folder / name) and folder / name not in earlier:
            raise InputError(f"{folder / name} would be overwritten. Give another folder.")
    ready.rename(folder / _NEXT)
    if not (beside and _stand_in(folder, copy := beside / "copy")):
        _move_in(folder, kind)
        return
    # The folder now bears the copy's name. It comes back, so that a shell in it stays in it.
    _move_in(copy, kind)
    if not swap(folder, copy):
        raise InputError(f"{folder} was moved while it was written. Run the command again.")
    for name in _files_under(copy):
        if folder / name not in earlier and (copy / name).stat().st_nlink == 1:
            _move(copy / name, folder / name)  # Saved by the user in the meantime.


def _stand_in(folder: Path, copy: Path) -> bool:
    """Swap the folder for a copy made of hard links, which is what a kill then leaves."""
    try:
        scratch = shutil.ignore_patterns(f"{PREFIX}*")
        shutil.copytree(folder, copy, symlinks=True, ignore=scratch, copy_function=os.link)
    except OSError:
        return False
    return swap(folder, copy)


def _move_in(folder: Path, kind: str) -> None:
    """The earlier files go before any new one comes, so two outputs never mix."""
    ready = folder / _NEXT
    for file in _replaced(folder, ready, kind):
        file.unlink(missing_ok=True)
    (ready / MANIFEST).replace(folder / MANIFEST)
    for name in _files_under(ready):
        _move(ready / name, folder / name)
    shutil.rmtree(ready)


def _move(file: Path, to: Path) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    file.replace(to)


def _replaced(folder: Path, ready: Path, kind: str) -> list[Path]:
    """The earlier output. A subfolder that is written again may have a manifest of its own."""
    files = _own_files(folder, kind)
    for part in (folder / entry.name for entry in ready.iterdir() if entry.is_dir()):
        if listed := _own_files(part, kind):
            files += [*listed, part / MANIFEST]
    return files


def _own_files(folder: Path, kind: str) -> list[Path]:
    """A manifest may have come from anywhere, and is not trusted outside its folder."""
    manifest, inside = _manifest(folder), folder.resolve()
    names = manifest.get("files", []) if manifest.get("kind") == kind else []
    files = [folder / str(name) for name in names]
    places = {
        place for place in {file.parent for file in files} if place.resolve().is_relative_to(inside)
    }
    return [file for file in files if file.parent in places and not file.is_dir()]


def _files_under(folder: Path) -> list[Path]:
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != MANIFEST)
    return sorted(file.relative_to(folder) for file in files)


def _manifest(folder: Path) -> dict[str, str | list[str]]:
    try:
        return dict(json.loads((folder / MANIFEST).read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError):
        return {}


def _refuse_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    read = {_identity(Path(source)) for source in inputs}
    for output in outputs if read else ():
        if _identity(output) in read:
            raise InputError(f"{output} is also an input. Write the result somewhere else.")


def _identity(path: Path) -> object:
    """The same for every link to a file and every spelling of its name."""
    try:
        found = path.stat()
    except OSError:
        return path.resolve()
    return (found.st_dev, found.st_ino) if found.st_ino else path.resolve()
