"""Fire danger from a station's file."""

import json
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, Self

import pandas as pd
from fastapi import APIRouter
from pydantic import BaseModel, model_validator

from emberline.danger.daily.days import TEMPERATURES
from emberline.danger.fuel_models import FUEL_MODELS
from emberline.danger.model.fire_day import load_model
from emberline.danger.settings import TrainSettings
from emberline.runtime.atomic import new_folder
from emberline.runtime.errors import InputError
from emberline.runtime.progress import Progress
from emberline.weather.forecast_rows import forecast_from
from emberline.weather.joining import read_joined
from emberline.web.jobs import JobState
from emberline.web.kept.kinds import MODEL, MODEL_REPORT
from emberline.web.kept.labels import note_origin, read_label
from emberline.web.routes.needs import Named, TheJobs, TheWorkspace, confined
from emberline.web.workspace import is_plain
from emberline.workflows.danger_indices import StationFile, count_flags, write_indices
from emberline.workflows.danger_predict import predict_danger
from emberline.workflows.danger_train import write_model

router = APIRouter(tags=["danger"])

_NO_RECORD = (
    "An earlier Emberline made this rating, and did not keep its warnings. Rate the station again "
    "to see them."
)


class DangerRequest(TrainSettings, defer_build=False):
    """A `model`, or one that it is told to `train`, adds each day's chance of a fire."""

    model: Path | None = None
    as_station: str | None = None
    """Which of the model's stations this is."""
    train: bool = False

    @model_validator(mode="after")
    def _takes_the_daily_indices(self) -> Self:
        """The indices may be of any system, since only `training` is trained on."""
        return self

    def training(self) -> TrainSettings:
        fuel_model = self.site.fuel_model if self.site.fuel_model in FUEL_MODELS else ""
        site = replace(self.site, system=None, curing=None, fuel_model=fuel_model)
        own = {name: getattr(self, name) for name in TrainSettings.model_fields}
        return TrainSettings.model_validate(own | {"site": site})


class Rating(BaseModel):
    """One that an earlier version made has no `weather`, `request` or `notes`."""

    path: str
    weather: str | None = None
    request: dict[str, Any] | None = None
    files: list[str]
    stations: list[str]
    forecast_from: dict[str, date] = {}
    """By station, the first of the last days that were not observed but forecast."""
    weak_model: str | None = None
    """The verdict on a model that did no better than the season's usual chance."""
    notes: list[str] = []
    warnings: list[str] = []


@router.post("/danger", status_code=202)
def rate(request: DangerRequest, workspace: TheWorkspace, jobs: TheJobs) -> JobState:
    """Write a station's daily indices, and perhaps its chances of a fire."""
    request, out = confined(request, workspace), workspace.new_path("danger")
    station = StationFile.of(request)
    if station.grid_files():
        raise InputError(f"{station.path} is a grid. Use `emberline danger indices` for it.")
    if request.model and (request.train or request.fires):
        raise InputError("Give a model, or train one, not both.")

    def work(progress: Progress) -> Rating:
        with new_folder(out, "serve") as folder:
            said = _write_tables(request, folder, progress)
        for texts in ("notes", "warnings"):
            said[texts] = [*map(workspace.without_root, dict.fromkeys(said[texts]))]
        note_origin(out, request, workspace, **said)
        return rating(out, workspace)

    return jobs.start("Rating the danger", work)


@router.get("/danger")
def rating(path: Named, workspace: TheWorkspace) -> Rating:
    """A rating that was made before."""
    stations, label = _tables(path, ["date", "station"])[0]["station"].unique(), read_label(path)
    said = label.result or {"warnings": [_NO_RECORD], "weak_model": _weakness(path / MODEL)}
    return Rating(
        path=workspace.name(path),
        weather=(label.request or {}).get("weather"),
        request=label.request,
        files=sorted(file.name for file in path.iterdir() if is_plain(file.name)),
        stations=[*filter(None, stations)],
        **said,
    )


@router.get("/danger/days")
def days(path: Named, station: int = 0) -> dict[str, list[Any]]:
    """The columns of a rating, for one of its `stations` by number."""
    tables = _tables(path)
    names = tables[0]["station"].unique()
    if not 0 <= station < len(names):
        raise InputError(f"{path} has stations 0 to {len(names) - 1}, not {station}.")
    own = [table[table["station"] == names[station]].set_index("date") for table in tables]
    joined = own[-1].combine_first(own[0]).drop(columns="station")
    flags = pd.concat([table["flags"] for table in own], axis=1).reindex(joined.index).fillna("")
    joined["flags"] = [
        " ".join(dict.fromkeys(" ".join(day).split())) or None for day in flags.values
    ]
    joined = joined.reset_index()
    return {name: json.loads(joined[name].to_json(orient="values")) for name in joined}


def _tables(folder: Path, only: list[str] | None = None) -> list[pd.DataFrame]:
    files = [file for file in (folder / "indices.csv", folder / "chances.csv") if file.exists()]
    if not files:
        raise InputError(f"{folder} holds no indices.csv. Give the `path` of a rating.")
    return [_table(file, only) for file in files]


def _table(file: Path, only: list[str] | None) -> pd.DataFrame:
    try:
        table = pd.read_csv(
            file,
            dtype={"station": str},
            index_col="date",
            usecols=lambda name: not only or name in only,
        ).reset_index()
    except ValueError as error:
        raise InputError(f"{file} is not a table of days. Rate the station again.") from error
    if file.name == "indices.csv":
        table = table.rename(columns={"class": "index_class"})
    return table.assign(station=table.get("station", "")).fillna({"station": ""})


def _write_tables(request: DangerRequest, folder: Path, progress: Progress) -> dict[str, Any]:
    """Gives what there is to say of them, as the fields of a `Rating`."""
    station, model = StationFile.of(request), request.model
    weather = read_joined(station.sources(), request.options)
    notes, warnings, repeated = list[str](), list[str](), tuple[str, ...]()
    wants_chances = bool(model or request.train or request.fires)
    # A table of ready-made indices has no weather to compute others from.
    if not wants_chances or weather.table.filter(TEMPERATURES[:3]).notna().any(axis=None):
        indices = write_indices(station, folder / "indices.csv", request.site, (), progress)
        assert indices.table is not None
        # The chances' count of flags takes in that of the daily indices.
        repeated = count_flags(indices.table) if wants_chances and not request.site.system else ()
        notes += [note for note in indices.notes if note not in repeated]
        warnings += [warning for warning in indices.warnings if warning not in repeated]
    if request.train or request.fires:
        model = folder / MODEL
        trained = write_model(request.training(), model, folder / MODEL_REPORT, progress)
        seen = f"the days up to {request.until}" if request.until else "these days"
        flattery = (
            f"The model learned from {seen}, so its chances for them flatter it. The report shows "
            "its skill on unseen days."
        )
        notes, warnings = [*notes, *trained.notes], [flattery, *trained.warnings, *warnings]
    if model:
        out = folder / "chances.csv"
        chances = predict_danger(station, model, out, request.as_station, progress)
        notes, warnings = [*notes, *chances.notes], [*warnings, *chances.warnings]
    return {
        "notes": notes,
        "warnings": warnings,
        "weak_model": model and _weakness(model),
        "forecast_from": forecast_from(weather),
    }


def _weakness(file: Path) -> str | None:
    model = load_model(file) if file.exists() else None
    return model.verdict if model and not model.beats_climatology else None
