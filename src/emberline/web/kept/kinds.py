"""How each kind of thing is known, what it is made of, and what it was made from."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from emberline.detect.records import read_alerts
from emberline.detect.watch.alert_file import check_log, files_folder
from emberline.detect.watch.dismissed import dismissals_file
from emberline.detect.watch.status import status_file
from emberline.runtime.errors import InputError
from emberline.runtime.ownership import kind_of, listed_files, receipt_of
from emberline.web.kept.labels import read_label
from emberline.web.kept.survey import Survey, read_once
from emberline.web.workspace import is_stamped
from emberline.workflows.spread_record import FETCHED, read_record

Kind = Literal["run", "rating", "outlook", "model", "scan", "watch", "place", "upload"]

MODEL, MODEL_REPORT = "model.json", "report.html"
"""In the folder of the rating that trained it."""
_MODEL_FORMAT = b'"emberline danger model"'


class Thing(NamedTuple):
    kind: Kind
    path: Path


def things_in(folder: Path, names: list[str]) -> Iterator[Thing]:
    """The folder itself, if it is one, and those among its files."""
    if kind := _kind_of_folder(folder, {*names}):
        yield Thing(kind, folder)
    for name in names:
        if name.endswith(".jsonl") and _holds_alerts(folder / name):
            yield Thing("watch", folder / name)
        elif is_danger_model(folder / name):
            yield Thing("model", folder / name)


def is_danger_model(file: Path) -> bool:
    if file.suffix.lower() == ".json" and file.name != "run.json":
        with suppress(OSError), file.open("rb") as stored:
            return _MODEL_FORMAT in stored.read(200)
    return False


def _holds_alerts(file: Path) -> bool:
    with suppress(InputError, OSError):
        check_log(file)
        return True
    return False


def own_files(thing: Thing) -> list[Path]:
    """What goes when it is deleted. A rating's model and a watch's forecasts stand alone."""
    path = thing.path
    if thing.kind == "model":
        is_trained_here = (
            path.name == MODEL and is_stamped(path.parent) and path.match("danger/*/*")
        )
        return [path, receipt_of(path), *[path.with_name(MODEL_REPORT)] * is_trained_here]
    if thing.kind == "watch":
        return [path, receipt_of(path), dismissals_file(path), status_file(path), *_pictures(path)]
    spared = (MODEL, MODEL_REPORT) if thing.kind == "rating" and (path / MODEL).exists() else ()
    return [file for file in listed_files(path) if file.name not in spared]


def inputs_of(thing: Thing, workspace: Survey) -> list[Path]:
    if thing.kind != "run":
        return [workspace.root / name for name in read_label(thing.path).inputs]
    with suppress(InputError, OSError):
        return workspace.inputs(read_once(read_record, thing.path / "run.json"))[1]
    return []


def _kind_of_folder(folder: Path, names: set[str]) -> Kind | None:
    if {"run.json", "arrival.tif"} <= names:
        return "run"
    if {"outlook.csv", "outlook.html"} <= names:
        return "outlook"
    match folder.parent.name, kind_of(folder):
        case "danger", "serve" if names & {"indices.csv", "chances.csv"}:
            return "rating"
        case "scans", "serve" if "scan.csv" in names:
            return "scan"
        case "uploads", "serve":
            return "upload"
        case _, "fetch" if folder.name != FETCHED.name:
            return "place"
    return None


def _pictures(alerts: Path) -> list[Path]:
    """Those that its lines name, and the notes of their failed forecasts."""
    with suppress(InputError):
        pictures = {alerts.parent / each.picture for each in read_alerts(alerts) if each.picture}
        own = [picture for picture in pictures if picture.parent == files_folder(alerts)]
        return [*own, *(file.with_name(f"{file.stem}-forecast.failed.txt") for file in own)]
    return []
