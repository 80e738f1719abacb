"""Taking uploads in, and keeping none that cannot be what it was sent as."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, UploadFile
from pydantic import BaseModel

from emberline.danger.fires import read_fires
from emberline.danger.model.fire_day import load_model
from emberline.danger.outlook.station_list import read_stations
from emberline.danger.settings import FireOptions
from emberline.runtime.errors import InputError
from emberline.runtime.wording import settings_in
from emberline.spread.inputs.perimeters import read_shapes
from emberline.spread.landscape_source import open_elevation
from emberline.weather.joining import read_joined, weather_files
from emberline.weather.options import WeatherOptions
from emberline.weather.read import read_weather
from emberline.web import uploads
from emberline.web.file_kinds import ENDINGS, MEDIA, landscapes_among, recordings_among
from emberline.web.kept.labels import changing_label
from emberline.web.routes.needs import TheWorkspace
from emberline.web.workspace import Workspace

router = APIRouter(tags=["files"])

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
    "shapes": (*ENDINGS["shapes"], ".json", ".tif", ".tiff"),
    "weather": (".wtr",),
}


class Upload(BaseModel):
    folder: str
    files: list[str]
    landscapes: list[str]
    """The folders and files among them that may be landscapes."""
    recordings: list[str]
    main: str
    """What to open: the file with which the others only go, or a station's whole folder."""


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
        landscapes=among(landscapes_among),
        recordings=among(recordings_among),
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
        case "pictures" if not any(name.lower().endswith(MEDIA) for name in stored.files):
            raise InputError("No picture or video is among these files. Give JPEG, PNG or MP4.")
