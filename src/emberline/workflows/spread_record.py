"""The run.json of a command that burns a landscape: written, read, and its inputs found again."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from emberline.geo.crs import parse_crs
from emberline.geo.dataset_maps import write_dataset
from emberline.geo.lon_lat import is_lon_lat
from emberline.geo.raster import is_raster
from emberline.geo.shapes_in_memory import as_geojson, features_of, holds_shapes
from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import InMemory, each_source
from emberline.runtime.stored import read_stored, write_stored
from emberline.spread.learned.model_file import Model, model_text
from emberline.spread.settings import BurnSettings, CalibrationSettings, GroundSettings, RunSettings
from emberline.weather.in_memory import as_csv

FORMAT_VERSION = 1
KIND = "spread run"
PLACE_COMMAND = "forecast"
FETCHED = Path("inputs")

Placing = Callable[[Path], Path]
"""From a path as a record has it to where that file is now."""


class FetchedFolder:
    """Holds a run's inputs for as long as it is in use. The run's folder gets a copy of it."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="emberline-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


def kind_of_output(command: str) -> str:
    return command if command == PLACE_COMMAND else f"spread {command}"


class OtherCaseFigures(BaseModel):
    fought: bool
    burned_ha: float
    head_km: float


class RunRecord(BaseModel):
    """`inputs` has each file's size in bytes, by its path from the working `directory`.

    Inputs that were objects, or were fetched, are `kept` as files in the run's own folder.
    """

    command: str
    version: str
    directory: Path
    inputs: dict[Path, int]
    kept: tuple[Path, ...] = ()
    settings: RunSettings | CalibrationSettings
    burned_ha: float
    members_ha: dict[str, float]
    assumptions: list[str]
    warnings: list[str]
    burnt_ha: float = 0.0
    head_km: float | None = None
    """Runs from before there were two cases have none."""
    other_case: OtherCaseFigures | None = None

    def settings_with(self, place: Callable[[Path], object], **dump: Any) -> dict[str, Any]:
        """The settings, with each of their paths put through `place`."""
        given = self.settings.model_dump(**dump)
        if given.get("ignition") and not is_lon_lat(str(given["ignition"])):
            given["ignition"] = Path(given["ignition"])
        return dict(each_source(given, place, Path))


def write_record(
    folder: Path,
    kind: str,
    settings: GroundSettings,
    inputs: Iterable[Path],
    about: Mapping[str, Any],
    fetched: FetchedFolder | None = None,
) -> None:
    """run.json: enough to repeat the run, and then what is said `about` its result."""
    kept: list[Path] = []

    def keep(source: InMemory) -> Path:
        kept.append(_saved(source, folder, len(kept) + 1, settings.layers.crs))
        return kept[-1]

    def as_copied(path: Path) -> Path:
        if not (fetched and path.is_relative_to(fetched.path)):
            return path
        kept.append(FETCHED / path.relative_to(fetched.path))
        return kept[-1]

    given = each_source(each_source(settings.model_dump(), keep, InMemory), as_copied)
    if fetched:
        (folder / FETCHED).mkdir()
        for file in fetched.path.iterdir():
            shutil.copyfile(file, folder / FETCHED / file.name)
        inputs = [file for file in inputs if not file.is_relative_to(fetched.path)]
    record = {
        **({"seed": settings.seed} if isinstance(settings, BurnSettings) else {}),
        "directory": Path.cwd(),
        "settings": settings.model_validate(given).model_dump(mode="json"),
        "inputs": {str(file): file.stat().st_size for file in inputs},
        **({"kept": kept} if kept else {}),
    }
    write_stored(folder / "run.json", kind, FORMAT_VERSION, {**record, **about})


def read_record(path: Path) -> RunRecord:
    """That of a forecast or a calibration."""
    stored = read_stored(path, KIND, FORMAT_VERSION, KIND, "format_version")
    kind = CalibrationSettings if stored.get("command") == "calibrate" else RunSettings
    try:
        if "\\x00" not in repr(stored):  # No file's name holds a null.
            settings = _as_it_was_run(kind.model_validate(stored.get("settings")))
            return RunRecord.model_validate(stored | {"settings": settings})
    except ValidationError:
        pass
    raise InputError(
        f"{path} does not hold the settings of a `spread run`. Give the run.json of one."
    )


def _as_it_was_run(settings: BurnSettings) -> BurnSettings:
    """A record holds every setting, so one that it lacks is of something that did not yet act."""
    if "terrain_wind" in settings.model_fields_set:
        return settings
    unshaded = settings.fuel.model_copy(update={"sun": False})
    return settings.model_copy(update={"terrain_wind": False, "fuel": unshaded})


def find_inputs(
    record: RunRecord, folder: Path, roots: Sequence[Path], is_there: Callable[[Path], object]
) -> Placing | None:
    """Where the inputs of the run in `folder` are, even if they have moved to one of `roots`."""
    for place, must_match in _placings(record, roots):
        sizes = {place(file): size for file, size in record.inputs.items()}
        if all(
            is_there(now) and (not must_match or now.stat().st_size == size)
            for now, size in sizes.items()
        ):
            return lambda file: folder / file if file in record.kept else place(file)
    return None


def resized_inputs(record: RunRecord, place: Placing) -> list[Path]:
    """Those that have changed size since the run, as the record names them."""
    return [
        file
        for file, size in record.inputs.items()
        if place(file).is_file() and place(file).stat().st_size != size
    ]


def _placings(record: RunRecord, roots: Sequence[Path]) -> Iterator[tuple[Placing, bool]]:
    """From another working directory; then, for files of the same size, from another root."""

    def in_folder(folder: Path) -> Placing:
        return lambda file: Path(os.path.normpath(folder / file))

    def moved(former: Path, root: Path) -> Placing:
        return lambda file: in_folder(root)(Path(os.path.relpath(record.directory / file, former)))

    yield from ((in_folder(folder), False) for folder in (record.directory, *roots))
    folders = [in_folder(record.directory)(file).parent for file in record.inputs]
    shared = [
        each
        for each in (folders[0], *folders[0].parents)
        if all(f.is_relative_to(each) for f in folders)
    ]
    yield from ((moved(former, root), True) for former, root in product(shared, roots))


def _saved(source: InMemory, folder: Path, number: int, crs: str | None) -> Path:
    """The name of the file in `folder` that reads back as the same input."""
    word = "".join(filter(str.isalnum, source.name.split()[-1]))
    stem = f"input_{number}_{word}"
    is_table = word.startswith(
        ("weather", "fuelhistory")
    )  # Even as a Dataset, which is then one point.
    if is_raster(source) and not is_table:
        write_dataset(source, file := folder / f"{stem}.nc", parse_crs(crs))
    elif isinstance(model := getattr(source.data, "model", None), Model):
        (file := folder / f"{stem}.json").write_text(model_text(model), encoding="utf-8")
    elif holds_shapes(source.data) and not is_table:
        text = as_geojson(features_of(source, parse_crs(crs)))
        (file := folder / f"{stem}.geojson").write_text(text, encoding="utf-8")
    else:
        (file := folder / f"{stem}.csv").write_text(as_csv(source), encoding="utf-8")
    return Path(file.name)
