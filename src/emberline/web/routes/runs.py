"""Forecasts that lie in the workspace, whatever wrote them."""

import io
import zipfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel

from emberline.report.forecast_overlay import Overlay, overlay
from emberline.runtime.errors import InputError
from emberline.spread.outputs import ALIGHT, BURNT_OUT, NO_ELEVATION
from emberline.spread.results.isochrones import clock_time
from emberline.spread.results.stored_forecast import StoredForecast
from emberline.web.kept import shelf
from emberline.web.kept.survey import read_once
from emberline.web.routes.needs import Latitude, Longitude, Named, TheWorkspace
from emberline.web.run_inputs import run_inputs
from emberline.web.workspace import Workspace
from emberline.workflows.spread_record import (
    OtherCaseFigures,
    RunRecord,
    read_record,
)

router = APIRouter(tags=["runs"])

_MOST_LISTED = 200
_AT_THE_START = {ALIGHT: "alight", BURNT_OUT: "burnt out", NO_ELEVATION: "no data"}


class Listed(BaseModel):
    path: str
    written: datetime
    burned_ha: float
    has_barriers: bool


class Run(Listed):
    start: datetime
    end: datetime
    members_ha: dict[str, float]
    assumptions: list[str]
    warnings: list[str]
    files: list[str]
    settings: dict[str, Any] | None
    """With paths as names. None if an input is outside the workspace."""
    is_fresh: bool
    """Whether its inputs and Emberline's version are known to be as they were."""
    members: int
    burnt_ha: float
    """What had burnt out before the start. The other areas leave it out."""
    fought: bool | None
    """None for a run from before there were two cases."""
    head_km: float | None
    other_case: OtherCaseFigures | None


class ArrivalAtPlace(BaseModel):
    """Times are None where the fire does not arrive within the run."""

    at_start: str | None
    """"alight", "burnt out" or "no data"."""
    is_edge: bool
    """Whether it is on or by ground that cannot burn, so that the figures are of that edge."""
    probability: float
    arrival: datetime | None
    arrival_early: datetime | None
    arrival_median: datetime | None
    arrival_late: datetime | None
    flame_length_m: float | None


def _forecast(path: Named) -> StoredForecast:
    return StoredForecast(path)


TheForecast = Annotated[StoredForecast, Depends(_forecast)]


@router.get("/runs")
def runs(workspace: TheWorkspace) -> list[Listed]:
    """The latest forecasts, newest first."""
    found = []
    for folder, names in workspace.walk():
        if {"run.json", "arrival.tif"} <= {*names}:
            with suppress(InputError, OSError):
                record = read_once(read_record, folder / "run.json")
                found.append(_listed(folder, record, workspace))
    return sorted(found, key=lambda run: run.written, reverse=True)[:_MOST_LISTED]


@router.get("/run")
def run(forecast: TheForecast, workspace: TheWorkspace) -> Run:
    """A forecast's figures, warnings, files and settings."""
    folder, record = forecast.folder, read_record(forecast.folder / "run.json")
    inputs = run_inputs(folder, record, workspace)
    stale = [f"{name} has changed since this forecast was made." for name in inputs.changed]
    return Run(
        **dict(_listed(folder, record, workspace)),
        start=forecast.start,
        end=forecast.end,
        members=record.settings.members,
        fought=None if record.head_km is None else record.settings.fought,
        burnt_ha=record.burnt_ha,
        head_km=record.head_km,
        other_case=record.other_case,
        members_ha=record.members_ha,
        assumptions=[workspace.without_root(note) for note in record.assumptions],
        warnings=[*stale, *map(workspace.without_root, record.warnings)],
        files=[file.name for file in _files(folder)],
        settings=inputs.settings,
        is_fresh=inputs.is_fresh,
    )


@router.get("/run/overlay")
def run_overlay(forecast: TheForecast) -> Overlay:
    """Arrival, probability and flame length as the pixels of a web map."""
    return overlay(forecast)


@router.get("/run/place")
def run_at(forecast: TheForecast, lon: Longitude, lat: Latitude) -> ArrivalAtPlace:
    """When, and how likely, the fire reaches a place."""
    cell = forecast.cell_at(lon, lat)
    if cell is None:
        raise InputError("This place is off the landscape, so the forecast says nothing of it.")

    from emberline.spread.threats.one_place import surroundings_of  # Loads SciPy.

    around = surroundings_of(forecast, cell)

    def most(layer: str) -> float | None:
        return max(around.values(forecast, layer).astype(float).round(4), default=None)

    def time(layer: str) -> datetime | None:
        minutes = around.values(forecast, layer)
        return clock_time(forecast.start, float(minutes.min())) if len(minutes) else None

    at_start = np.nan_to_num(forecast.read("start", cell)[0, 0]) if forecast.has("start") else 0
    return ArrivalAtPlace(
        at_start=_AT_THE_START.get(int(at_start)),
        is_edge=len(around.cells) > 1 or around.fuel_distance_m > 0,
        probability=most("probability") or 0,
        arrival=time("arrival"),
        arrival_early=time("arrival_early"),
        arrival_median=time("arrival_median"),
        arrival_late=time("arrival_late"),
        flame_length_m=most("flame_length"),
    )


@router.get("/run/zip", response_class=Response)
def run_zip(forecast: TheForecast) -> Response:
    """A forecast's GIS files, report and record in one zip."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
        for file in _files(forecast.folder):
            archive.write(file, file.name)
    name = f'attachment; filename="forecast-{forecast.start:%Y%m%d-%H%M}.zip"'
    return Response(packed.getvalue(), 200, {"Content-Disposition": name}, "application/zip")


@router.delete("/run", status_code=204)
def delete_run(path: Named, workspace: TheWorkspace) -> None:
    """Delete the files that a forecast wrote. Any others in its folder stay."""
    read_record(path / "run.json")
    shelf.delete(shelf.thing_at(path, workspace), workspace)


def _listed(folder: Path, record: RunRecord, workspace: Workspace) -> Listed:
    return Listed(
        path=workspace.name(folder),
        written=datetime.fromtimestamp((folder / "run.json").stat().st_mtime, UTC),
        burned_ha=record.burned_ha,
        has_barriers=bool(record.settings.barriers),
    )


def _files(folder: Path) -> list[Path]:
    kinds = (".tif", ".gpkg", ".qml", ".html", ".json", ".geojson", ".csv", ".pdf", ".kmz")
    return sorted(f for f in folder.iterdir() if f.suffix in kinds and not f.name.startswith("."))
