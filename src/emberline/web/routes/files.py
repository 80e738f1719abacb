"""Listing, uploading and downloading the workspace's files."""

import io
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, Response, UploadFile
from fastapi.responses import FileResponse
from pydantic import BaseModel

from emberline.danger.fires import read_fires
from emberline.danger.model.fire_day import load_model
from emberline.danger.outlook.station_list import read_stations
from emberline.danger.settings import FireOptions
from emberline.detect.media.frames import VIDEO_SUFFIXES
from emberline.detect.pictures import PICTURE_SUFFIXES, read_picture
from emberline.geo.geojson import as_features
from emberline.runtime.errors import InputError
from emberline.runtime.wording import settings_in
from emberline.spread.inputs.perimeters import read_shapes
from emberline.spread.landscape_source import open_elevation
from emberline.weather.joining import read_joined, weather_files
from emberline.weather.options import WeatherOptions
from emberline.weather.read import read_weather
from emberline.web import uploads
from emberline.web.kept.kinds import is_danger_model
from emberline.web.kept.labels import changing_label
from emberline.web.routes.needs import Body, Named, TheWorkspace, confined
from emberline.web.workspace import Workspace

router = APIRouter(tags=["files"])

_MOST_LISTED = 500
_RESULTS = re.compile(r"drawings$|(danger|scans|outlooks)/\d{8}-\d{6}-|.*-files$|.*-history(/|$)")
_THUMBNAIL_PX = 240
_RASTERS = (".tif", ".tiff", ".asc", ".bil", ".hgt", ".jp2")
_ENDINGS = {
    "rasters": _RASTERS,
    "shapes": (".shp", ".geojson", ".gpkg", ".kml", ".kmz", ".gpx"),
    "tables": (
        ".csv", ".tsv", ".txt", ".dat", ".gz", ".xlsx", ".wxs", ".raws", ".wtr",
        ".fw9", ".fw13", ".fw21", ".fwx", ".dly",
    ),
    "farsite_fuels": (".fmd", ".fms", ".adj"),
}  # fmt: skip
_VIDEOS = (*VIDEO_SUFFIXES, ".gif")
_MEDIA = (*_VIDEOS, *PICTURE_SUFFIXES)
_SHOWN = {".jpg": "image/jpeg", ".png": "image/png", ".html": "text/html", ".txt": "text/plain"}
# A page from the workspace may be anyone's, so it gets an origin of its own and no network.
_SANDBOX = (
    "sandbox allow-scripts; default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    "script-src 'unsafe-inline'"
)


Holding = Literal[
    "weather",
    "station",
    "stations",
    "fires",
    "model",
    "shapes",
    "landscape",
    "pictures",
    "recording",
]
_MAIN_ENDINGS: dict[Holding | None, tuple[str, ...]] = {
    "shapes": (*_ENDINGS["shapes"], ".json", ".tif", ".tiff"),
    "weather": (".wtr",),
}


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


class Upload(BaseModel):
    folder: str
    files: list[str]
    landscapes: list[str]
    """The folders and files among them that may be landscapes."""
    recordings: list[str]
    main: str
    """What to open: the file with which the others only go, or a station's whole folder."""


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
        if not _RESULTS.match(workspace.name(folder)) and "arrival.tif" not in names:
            found["landscapes"] += _landscapes(folder, names)
            tables = sum(name.lower().endswith(_ENDINGS["tables"]) for name in names)
            found["joined_tables"] += [folder] * (tables > 1 and folder.parent.name == "uploads")
            found["recordings"] += _recordings(folder, names)
            for kind, endings in _ENDINGS.items():
                found[kind] += [folder / name for name in names if name.lower().endswith(endings)]
    return Contents(**{kind: [*map(workspace.name, found[kind][:_MOST_LISTED])] for kind in found})


@router.post("/uploads", status_code=201)
def upload(
    files: list[UploadFile], workspace: TheWorkspace, holds: Holding | None = None
) -> Upload:
    """Store files in a new folder. Zips are unpacked, and what is not as it `holds` is refused."""
    folder, incoming = workspace.new_path("uploads"), [_incoming(file) for file in files]
    stored = uploads.store(incoming, folder)

    def among(find: Callable[[Path, list[str]], list[Path]]) -> list[str]:
        return [
            workspace.name(found)
            for parent in sorted({file.parent for file in stored})
            for found in find(parent, [file.name for file in stored if file.parent == parent])
        ]

    answer = Upload(
        folder=workspace.name(folder),
        files=[workspace.name(file) for file in stored],
        landscapes=among(_landscapes),
        recordings=among(_recordings),
        main=workspace.name(_main_file(stored, holds)),
    )
    refusal = _refusal(answer, holds, workspace) if holds else None
    if refusal and not settings_in(refusal):
        shutil.rmtree(folder)
        raise InputError(refusal)
    # A setting may yet make it readable, so it is kept, though no list of files offers it.
    with changing_label(folder) as label:
        label.refusal, label.result = refusal, {"folder": uploads.sent_folder(incoming)}
    return answer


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


def _incoming(file: UploadFile) -> uploads.Incoming:
    return uploads.Incoming(file.filename or "", file.size or 0, lambda: file.file)


def _main_file(files: list[Path], holds: Holding | None) -> Path:
    if holds == "station" and len(files) > 1 and not any(f.suffix.lower() == ".wtr" for f in files):
        return files[0].parent
    if holds == "stations":
        by_size = sorted(files, key=lambda file: file.stat().st_size)
        return next(filter(_lists_stations, by_size), by_size[0])
    endings = _MAIN_ENDINGS.get(holds, (".wtr", ".shp"))
    return next((file for file in files if file.suffix.lower() in endings), files[0])


def _lists_stations(file: Path) -> bool:
    with suppress(InputError):
        return bool(read_stations(file))
    return False


def _refusal(stored: Upload, holds: Holding, workspace: Workspace) -> str | None:
    try:
        _check(stored, holds, workspace)
    except InputError as error:
        return workspace.without_root(str(error)).replace(f"{stored.folder}/", "")
    return None


def _check(stored: Upload, holds: Holding, workspace: Workspace) -> None:
    main = workspace.path(stored.main)
    match holds:
        case "weather":
            read_weather(main, takes_members=True)
        case "station":
            read_joined(weather_files(main), WeatherOptions())
        case "stations":
            read_stations(main)
        case "fires":
            read_fires(main, FireOptions(), [])
        case "model":
            load_model(main)
        case "shapes":
            read_shapes(main, None)
        case "landscape" if not stored.landscapes:
            raise InputError(
                "No landscape is among these files. Give an .lcp, a GeoTIFF, or a folder with "
                "dem.tif."
            )
        case "landscape" if len(stored.landscapes) == 1:
            open_elevation(workspace.path(stored.landscapes[0]))
        case "recording" if not stored.recordings:
            raise InputError("This is no recording. Give a video, or two or more frames.")
        case "pictures" if not any(name.lower().endswith(_MEDIA) for name in stored.files):
            raise InputError("No picture or video is among these files. Give JPEG, PNG or MP4.")


def _recordings(folder: Path, names: list[str]) -> list[Path]:
    endings = [Path(name).suffix.lower() for name in names]
    frames = sum(ending in PICTURE_SUFFIXES and ending not in _RASTERS for ending in endings)
    videos = [folder / name for name in names if name.lower().endswith(_VIDEOS)]
    return [folder] * (frames > 1) + videos


def _landscapes(folder: Path, names: list[str]) -> list[Path]:
    rasters = [name for name in names if name.lower().endswith(_RASTERS)]
    whole = [folder / name for name in names if name.lower().endswith(".lcp")]
    if any(Path(name).stem.lower() in ("dem", "elevation") for name in rasters):
        return [folder, *whole]
    return whole or [folder / name for name in rasters]
