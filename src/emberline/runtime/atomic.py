"""Outputs that appear whole or not at all, and never replace what is not ours."""

import functools
import inspect
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import ParamSpec, TypeVar

from emberline.runtime import ownership
from emberline.runtime.errors import InputError
from emberline.runtime.ownership import MANIFEST, check_replaceable, digest, listed_files
from emberline.runtime.parallel import map_in_order
from emberline.runtime.scratch import PREFIX, flush, reserved_in, scratch_in, swap

Given = ParamSpec("Given")
Result = TypeVar("Result")

_NEXT, _EARLIER = f"{PREFIX}next", f"{PREFIX}earlier"
_FLUSHES_AT_ONCE = 16
# A folder with more than this is the user's own place of work, and is never swapped.
_MOST_OTHER_FILES = 1000


def reserves_out(workflow: Callable[Given, Result]) -> Callable[Given, Result]:
    """Keep other writers from the workflow's `out` while it computes, not only while it writes."""
    signature = inspect.signature(workflow)

    @functools.wraps(workflow)
    def reserving(*arguments: Given.args, **named: Given.kwargs) -> Result:
        with ExitStack() as stack:
            if out := signature.bind(*arguments, **named).arguments.get("out"):
                for place in _working_places(Path(out).resolve()):
                    stack.enter_context(reserved_in(place, Path(out)))
            return workflow(*arguments, **named)

    return reserving


def check_file(path: Path, kind: str, inputs: Iterable[Path] = ()) -> None:
    """Refuse `path` unless it is new, empty, or an unchanged output of the same `kind`."""
    _refuse_folder(path)
    _refuse_inputs([path], inputs)
    check_replaceable(path, ownership.read_receipt(path.resolve(), kind), kind)


@contextmanager
def new_file(path: Path, kind: str, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a scratch path of the same name, which becomes `path` if the block succeeds."""
    check_file(path, kind, inputs)
    target = path.resolve()
    with scratch_in(target.parent, path) as scratch:
        ready = scratch / path.name
        yield ready
        # Checked again, since it may have been saved in the meantime.
        earlier = check_replaceable(path, ownership.read_receipt(target, kind), kind)
        # The receipt comes first and fits both files, so that a kill leaves neither unproven.
        ownership.write_receipt(ready, kind, sorted(filter(None, {earlier, digest(ready)})))
        for file in (ownership.receipt_of(ready), ready):
            flush(file)
        try:
            ownership.receipt_of(ready).replace(ownership.receipt_of(target))
            ready.replace(target)
        except OSError as error:
            raise _in_use(path, error) from error


@contextmanager
def working_file(path: Path) -> Iterator[Path]:
    """As `new_file`, for a name that is Emberline's own choice: whatever is there is replaced."""
    with scratch_in(path.parent, path) as scratch:
        yield scratch / path.name
        flush(scratch / path.name)
        (scratch / path.name).replace(path)


def check_folder(path: Path, kind: str, inputs: Iterable[Path] = ()) -> None:
    """Refuse `path` unless it is new, empty, or an unchanged output of the same `kind`."""
    inputs = list(inputs)
    if not path.exists():
        return
    if not path.is_dir():
        raise InputError(f"{path} is a file. Give a folder to write into.")
    _refuse_inputs([path], inputs)
    # A kill may have come between one manifest and the next.
    is_ours = kind in map(ownership.kind_of, (path, path / _NEXT))
    if not (is_ours or ownership.is_empty(path) or ownership.is_overwriting()):
        raise InputError(
            f"{path} holds files that `emberline {kind}` did not write. Give a new or empty "
            "folder, or write there with `overwrite=True`."
        )
    _check_lost(path, (), kind, inputs)


@contextmanager
def new_folder(path: Path, kind: str, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a scratch folder whose files, subfolders' too, move into `path` if the block succeeds.

    They replace the files of an earlier output there. Files that the user added stay.
    """
    inputs, folder = list(inputs), path.resolve()
    check_folder(path, kind, inputs)
    with ExitStack() as stack:
        places = _working_places(folder)
        scratch = {place: stack.enter_context(scratch_in(place, path)) for place in places}
        ready = scratch[places[-1]] / "ready"
        ready.mkdir()
        yield ready
        names = _seal(ready, kind)
        if not folder.exists():
            ready.rename(folder)
            return
        # Checked again, since a file may have been saved in the meantime.
        _check_lost(path, names, kind, inputs)
        _replace(folder, ready, scratch.get(folder.parent))


def claim_folder(path: Path, kind: str) -> None:
    """Make a new or empty `path` an output of this `kind`, for files that come one by one."""
    check_folder(path, kind)
    if ownership.kind_of(path) != kind:
        with new_folder(path, kind):
            pass


def remove_folder(path: Path, kind: str, sparing: Collection[Path] = ()) -> None:
    """Delete an output of this `kind`, but for `sparing` and what the user added or changed."""
    if ownership.kind_of(path) != kind:
        raise InputError(f"{path} is not an output of `emberline {kind}`, so it is left as it is.")
    with scratch_in(path, path) as scratch:
        listed = listed_files(path)
        files = [file for file in listed if not listed[file] or digest(file) in listed[file]]
        files = [file for file in files if file not in sparing]
        going = enumerate(files if sparing else [*files, path / MANIFEST])
        _move_all([(file, scratch / str(number)) for number, file in going], path)
    for folder in sorted({path, *(file.parent for file in files)}, reverse=True):
        with suppress(OSError):
            folder.rmdir()


def _working_places(output: Path) -> list[Path]:
    """Beside an output, and within a folder that exists, since that may be a mount of its own."""
    if not output.is_dir():
        return [output.parent]
    can_move = os.access(output.parent, os.W_OK) and not os.path.ismount(output)
    return [output.parent, output] if can_move else [output]


def _seal(ready: Path, kind: str) -> list[Path]:
    def flushed(name: Path) -> tuple[str, str]:
        flush(ready / name)
        return name.as_posix(), digest(ready / name)

    names = _files_under(ready)
    ownership.write_manifest(ready, kind, dict(map_in_order(flushed, names, _FLUSHES_AT_ONCE)))
    flush(ready / MANIFEST)
    return names


def _check_lost(folder: Path, names: Iterable[Path], kind: str, inputs: Iterable[Path]) -> None:
    """Check what would be lost: the earlier output, and any other file of one of these `names`."""
    lost = {folder / name: list[str]() for name in names} | listed_files(folder)
    _refuse_inputs(lost, inputs)
    for file, digests in lost.items():
        _refuse_folder(file)
        check_replaceable(file, digests, kind)


def _replace(folder: Path, ready: Path, beside: Path | None) -> None:
    _clear(folder)
    earlier = listed_files(folder)
    ready.rename(folder / _NEXT)
    if not (beside and _stand_in(folder, copy := beside / "copy")):
        _move_in(folder, folder)
        return
    # The folder now bears the copy's name. It comes back, so that a shell in it stays in it.
    try:
        _move_in(copy, folder)
    except InputError:
        swap(folder, copy)
        raise
    if not swap(folder, copy):
        raise InputError(f"{folder} was moved while it was written. Run the command again.")
    replaced = {*earlier, *listed_files(folder)}
    for name in _files_under(copy):
        if folder / name not in replaced and (copy / name).stat().st_nlink == 1:
            _move(copy / name, folder / name)  # Saved by the user in the meantime.


def _stand_in(folder: Path, copy: Path) -> bool:
    """Swap the folder for a copy made of hard links, which is what a kill then leaves."""
    own = len(listed_files(folder)) + len(listed_files(folder / _NEXT))
    if any(islice(folder.rglob("*"), own + _MOST_OTHER_FILES, None)):
        return False
    try:
        scratch = shutil.ignore_patterns(f"{PREFIX}*")
        shutil.copytree(folder, copy, symlinks=True, ignore=scratch, copy_function=os.link)
    except OSError:
        return False
    return swap(folder, copy)


def _move_in(folder: Path, output: Path) -> None:
    """The earlier files go before any new one comes, so two outputs never mix."""
    coming = [Path(MANIFEST), *_files_under(folder / _NEXT)]
    going = [*(file.relative_to(folder) for file in listed_files(folder)), *reversed(coming)]
    moves = [(folder / name, folder / _EARLIER / name) for name in dict.fromkeys(going)]
    moves += [(folder / _NEXT / name, folder / name) for name in coming]
    try:
        _move_all([move for move in moves if os.path.lexists(move[0])], output)
    except InputError:
        _clear(folder)
        raise
    _clear(folder)


def _move_all(moves: Iterable[tuple[Path, Path]], output: Path) -> None:
    """Every move or none. Files are moved aside, not deleted, so that they can come back."""
    with ExitStack() as undo:
        for file, to in moves:
            try:
                _move(file, to)
            except OSError as error:
                raise _in_use(f"{file.name} in {output}", error) from error
            undo.callback(_move, to, file)
        undo.pop_all()


def _move(file: Path, to: Path) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    file.replace(to)


def _clear(folder: Path) -> None:
    for hidden in (_NEXT, _EARLIER):
        shutil.rmtree(folder / hidden, ignore_errors=True)


def _in_use(file: object, error: OSError) -> InputError:
    return InputError(
        f"Cannot replace or delete {file}: {error.strerror or error}. Close any program that has "
        "it open, and try again. Earlier results are as they were."
    )


def _files_under(folder: Path) -> list[Path]:
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != MANIFEST)
    return sorted(file.relative_to(folder) for file in files)


def _refuse_folder(path: Path) -> None:
    if path.exists() and not path.is_file():
        what = "a folder" if path.is_dir() else "not a file"
        raise InputError(f"{path} is {what}, so no file can take its place. Give another name.")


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
