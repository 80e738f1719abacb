"""Listing and downloading the workspace's files."""

import io
import re
from datetime import datetime
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel

from emberline.detect.pictures import read_picture
from emberline.detect.watch.alert_file import WATCH_KIND
from emberline.geo.geojson import as_features
from emberline.runtime.errors import InputError
from emberline.runtime.ownership import kind_of
from emberline.spread.inputs.perimeters import read_shapes
from emberline.weather.options import WeatherOptions
from emberline.weather.read import read_weather
from emberline.web.file_kinds import ENDINGS, landscapes_among, recordings_among
from emberline.web.kept.kinds import is_danger_model
from emberline.web.routes.needs import Body, Named, TheWorkspace, confined
from emberline.web.workspace import Workspace

router = APIRouter(tags=["files"])

_MOST_LISTED = 500
_RESULTS = re.compile(r"drawings$|(danger|scans)/\d{8}-\d{6}-")
_THUMBNAIL_PX = 240
_SHOWN = {".jpg": "image/jpeg", ".png": "image/png", ".html": "text/html", ".txt": "text/plain"}
# A page from the workspace may be anyone's, so it gets an origin of its own and no network.
_SANDBOX = (
    "sandbox allow-scripts; default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    "script-src 'unsafe-inline'"
)


class Contents(BaseModel):
    """What could be opened, going by the files' names."""

    landscapes: list[str]
    rasters: list[str]
    shapes: list[str]
    tables: list[str]
    farsite_fuels: list[str]
    danger_models: list[str]
    alerts: list[str]
    joined_tables: list[str]
    """Uploads of several tables, which may be one station's months or years."""
    recordings: list[str]
    """Videos, and folders of frames."""


class WeatherRequest(Body):
    file: Path
    options: WeatherOptions = WeatherOptions()


class WeatherSpan(BaseModel):
    first: datetime
    last: datetime
    latitude: float | None
    stations: tuple[str, ...]


@router.get("/files")
def contents(workspace: TheWorkspace) -> Contents:
    """The workspace's files that could be inputs, by kind."""
    found: dict[str, list[Path]] = {kind: [] for kind in Contents.model_fields}
    for folder, names in workspace.walk():
        found["danger_models"] += filter(is_danger_model, map(folder.joinpath, names))
        found["alerts"] += [folder / name for name in names if name.endswith(".jsonl")]
        if not _holds_results(folder, names, workspace):
            found["landscapes"] += landscapes_among(folder, names)
            tables = sum(name.lower().endswith(ENDINGS["tables"]) for name in names)
            found["joined_tables"] += [folder] * (tables > 1 and folder.parent.name == "uploads")
            found["recordings"] += recordings_among(folder, names)
            for kind, endings in ENDINGS.items():
                found[kind] += [folder / name for name in names if name.lower().endswith(endings)]
    return Contents(**{kind: [*map(workspace.name, found[kind][:_MOST_LISTED])] for kind in found})


@router.get("/file", response_class=FileResponse)
def download(path: Named) -> FileResponse:
    """Any file of the workspace."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Name one.")
    shown = _SHOWN.get(path.suffix.lower())
    return FileResponse(
        path,
        headers={"Content-Security-Policy": _SANDBOX},
        media_type=shown or "application/octet-stream",
        filename=path.name,
        content_disposition_type="inline" if shown else "attachment",
    )


@router.get("/thumbnail", response_class=Response)
def thumbnail(path: Named) -> Response:
    """A picture of the workspace, at 240 pixels."""
    picture, encoded = read_picture(path), io.BytesIO()
    picture.thumbnail((_THUMBNAIL_PX, _THUMBNAIL_PX))
    picture.save(encoded, "JPEG")
    headers = {"Cache-Control": "private, max-age=600"}
    return Response(encoded.getvalue(), headers=headers, media_type="image/jpeg")


@router.get("/shapes")
def shapes(path: Named, crs: str | None = None) -> dict[str, Any]:
    """A file's points, lines and polygons, as GeoJSON."""
    return as_features(read_shapes(path, crs))


@router.post("/weather")
def weather_span(request: WeatherRequest, workspace: TheWorkspace) -> WeatherSpan:
    """Check a weather file, and say what it covers."""
    request = confined(request, workspace)
    weather = read_weather(request.file, request.options, takes_members=True)
    times = weather.table[weather.time_column]
    return WeatherSpan(
        first=times.min(), last=times.max(), latitude=weather.latitude, stations=weather.stations
    )


def _holds_results(folder: Path, names: list[str], workspace: Workspace) -> bool:
    """As do a run, an outlook, a fetched station's years and the pictures of a watch."""
    has_mark = not {"arrival.tif", "outlook.html", "station.json"}.isdisjoint(names)
    return has_mark or bool(_RESULTS.match(workspace.name(folder))) or kind_of(folder) == WATCH_KIND
