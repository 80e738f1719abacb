"""A table of cameras: each one's name and source, and perhaps where it stands and looks."""

import re
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from emberline.detect.media.addresses import is_address, missing
from emberline.geo.pose import CameraPose
from emberline.runtime.errors import InputError
from emberline.runtime.settings import from_names
from emberline.weather.tables.worded import read_worded_rows
from emberline.workflows.detect_settings import TypedPose

MOST_CAMERAS = 1000
_POSE = ("camera_height", "camera_elevation", "heading", "tilt", "roll", "fov")
_COLUMNS = ("name", "source", "lon", "lat", *_POSE, "heading_error", "tilt_error")
_OTHER_NAMES = {
    **dict.fromkeys(("url", "address"), "source"),
    **{"camera": "name", "longitude": "lon", "latitude": "lat"},
    **{"height": "camera_height", "elevation": "camera_elevation"},
}
# It names files on any system.
_NAME = re.compile(r"\w[\w .'&#()+-]{0,99}(?<![ .])")


class ListedCamera(NamedTuple):
    name: str
    source: str | Path
    pose: CameraPose | None


def read_cameras(path: Path) -> list[ListedCamera]:
    """A recording's path is taken from the list's own folder."""
    rows = read_worded_rows(path, _COLUMNS, ("name", "source"), _column)
    cameras: dict[str, ListedCamera] = {}
    if not 0 < len(rows) <= MOST_CAMERAS:
        raise InputError(f"{path} lists {len(rows):,} cameras. Give 1 to {MOST_CAMERAS:,}.")
    for line, row in rows.items():
        try:
            camera = _camera(row, path.parent)
            if cameras.setdefault(camera.name.casefold(), camera) is not camera:
                raise InputError(f"Another camera is named {camera.name}. Give each its own name.")
        except InputError as error:
            raise InputError(f"Line {line} of {path}: {error}") from None
    return list(cameras.values())


def _column(header: str) -> str:
    name = re.sub(r"[\s-]+", "_", header.lower())
    return _OTHER_NAMES.get(name, name.removesuffix("_deg"))


def _camera(row: dict[str, str], folder: Path) -> ListedCamera:
    name, source = normalize("NFC", row.pop("name")), row.pop("source")
    if not _NAME.fullmatch(name):
        raise InputError("The `name` names files, so give letters, digits, spaces and hyphens.")
    if not source:
        raise InputError("The `source` is blank. Give an address, a video or a folder.")
    if not is_address(source) and not (folder / source).exists():
        raise InputError(f"{missing(source)} Give an address, a video or a folder.")
    pose = None
    if given := {column: cell for column, cell in row.items() if cell}:
        numbers = {
            column: cell.replace(",", ".").replace("−", "-")
            for column, cell in given.items()
            if "camera" not in column
        }
        given |= numbers
        place = {"camera": f"{given.pop('lon', '')},{given.pop('lat', '')}", "camera_name": name}
        pose = from_names(TypedPose, given | place)
    return ListedCamera(name, source if is_address(source) else folder / source, pose)
