"""Listing, renaming and deleting what a workspace keeps."""

import csv
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel

from emberline.detect.watch.alert_file import WATCH_KIND, files_folder
from emberline.detect.watch.status import read_status
from emberline.runtime.atomic import remove_folder
from emberline.runtime.errors import InputError
from emberline.runtime.ownership import kind_of, listed_files
from emberline.web.kept.kinds import Kind, Thing, inputs_of, own_files, things_in
from emberline.web.kept.labels import changing_label, label_file, read_label
from emberline.web.kept.survey import Survey
from emberline.web.kept.titles import Description, describe
from emberline.web.workspace import Workspace, is_plain, is_stamped

MOST_OF_A_KIND = 1000
_OF_DAMAGED_FILES = (
    InputError,
    OSError,
    LookupError,
    ValueError,
    TypeError,
    StopIteration,
    csv.Error,
)


class Kept(BaseModel):
    kind: Kind
    path: str
    title: str
    about: list[str]
    figures: dict[str, float]
    """A run's `burned_ha`, and its wind if that is steady."""
    written: datetime
    refusal: str | None
    """Why an upload could not be read, until something has been made from it."""


class Dependants(BaseModel):
    made_from_it: list[Kept]
    """These would still open, but could not be changed or made again."""
    within_it: list[Kept]
    """These would be deleted too."""


def listing(workspace: Workspace) -> list[Kept]:
    """Newest first."""
    things, survey = list(_things(workspace)), Survey(workspace)
    found = [kept(thing, survey) for thing in things]
    if any(each.refusal for each in found):
        read = {each for thing in things for each in inputs_of(thing, survey)}
        read |= {parent for file in read for parent in file.parents}
        for each in found:
            each.refusal = None if workspace.root / each.path in read else each.refusal
    newest, counts = [], Counter[Kind]()
    for each in sorted(found, key=lambda each: each.written, reverse=True):
        counts[each.kind] += 1
        newest += [each] * (counts[each.kind] <= MOST_OF_A_KIND)
    return newest


def kept(thing: Thing, workspace: Survey) -> Kept:
    """One that cannot be read is listed all the same, so that it can be seen and deleted."""
    name, label = workspace.name(thing.path), read_label(thing.path)
    written = datetime.now(UTC)
    try:
        found = describe(thing, workspace)
    except _OF_DAMAGED_FILES:
        found = Description(name, thing.path, ["cannot be read"])
    with suppress(OSError):
        written = datetime.fromtimestamp(found.dated_by.stat().st_mtime, UTC)
    return Kept(
        kind=thing.kind,
        path=name,
        title=label.title or workspace.without_root(found.title),
        about=[*map(workspace.without_root, [found.title] * bool(label.title) + found.about)],
        figures=found.figures,
        written=written,
        refusal=label.refusal,
    )


def thing_at(path: Path, workspace: Workspace) -> Thing:
    path = path.resolve()
    if path == workspace.root:
        raise InputError("This is the workspace itself, so it is left as it is.")
    folder, files = (path, list(path.iterdir())) if path.is_dir() else (path.parent, [path])
    for thing in things_in(folder, [file.name for file in files if is_plain(file.name)]):
        if thing.path == path:
            return thing
    raise InputError(f"{path} is no result or upload, so it is left as it is.")


def rename(thing: Thing, title: str) -> None:
    """Its files keep their names, so all that refers to them holds. A blank is the usual title."""
    with changing_label(thing.path) as label:
        label.title = " ".join(title.split()) or None


def dependants(thing: Thing, workspace: Workspace) -> Dependants:
    going = set(own_files(thing))
    going |= {up for file in going for up in file.parents if up.is_relative_to(thing.path)}
    others = [other for other in _things(workspace) if other != thing]
    within, survey = [other for other in others if other.path in going], Survey(workspace)
    users = [o for o in others if o not in within and going & {*inputs_of(o, survey)}]
    return Dependants(
        made_from_it=[kept(other, survey) for other in users],
        within_it=[kept(other, survey) for other in within],
    )


def delete(thing: Thing, workspace: Workspace, *, anyway: bool = False) -> None:
    """Of a folder, only the files that Emberline wrote there, and that nobody has changed."""
    found = dependants(thing, workspace)
    if not anyway and (others := [*found.made_from_it, *found.within_it]):
        raise InputError(
            f"{thing.path} is needed by {others[0].path}. To delete it all the same, ask "
            "DELETE /api/kept with anyway=true."
        )
    (_delete_folder if thing.path.is_dir() else _delete_file)(thing)
    survey = Survey(workspace)
    # Their usual titles came from it, and would now be lost.
    for other in found.made_from_it:
        made = Thing(other.kind, workspace.root / other.path)
        if kept(made, survey).title != other.title:
            rename(made, other.title)


def _delete_folder(thing: Thing) -> None:
    folder = thing.path
    if kind_of(folder) is None:
        raise InputError(
            f"Nothing shows which files of {folder} Emberline wrote, so it is left as it is. "
            "Delete the folder yourself."
        )
    spared = listed_files(folder).keys() - own_files(thing)
    remove_folder(folder, str(kind_of(folder)), sparing=spared)
    # A rating's label also says what its model was trained on.
    if folder.exists() and not spared:
        label_file(folder).unlink(missing_ok=True)
    _clear_away(folder)


def _delete_file(thing: Thing) -> None:
    path = thing.path
    if (status := read_status(path)) and status.is_running():
        raise InputError(f"{path} is being written by a watch. Stop that watch first.")
    for file in (*own_files(thing), label_file(path)):
        if not file.parent.is_symlink():
            file.unlink(missing_ok=True)
    if kind_of(pictures := files_folder(path)) == WATCH_KIND and not pictures.is_symlink():
        _clear_away(pictures)
    if is_stamped(path.parent):
        _clear_away(path.parent)


def _clear_away(folder: Path) -> None:
    """Remove a folder in which only Emberline's hidden records are left."""
    left = (file for file in folder.rglob("*") if file.is_symlink() or not file.is_dir())
    if folder.exists() and all(file.name.startswith(".emberline.") for file in left):
        shutil.rmtree(folder)


def _things(workspace: Workspace) -> Iterator[Thing]:
    return (thing for folder, names in workspace.walk() for thing in things_in(folder, names))
