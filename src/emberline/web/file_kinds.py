"""What a folder's files could be, going by their names."""

from pathlib import Path

from emberline.detect.media.frames import VIDEO_SUFFIXES
from emberline.detect.pictures import PICTURE_SUFFIXES

RASTERS = (".tif", ".tiff", ".asc", ".bil", ".hgt", ".jp2")
ENDINGS = {
    "rasters": RASTERS,
    "shapes": (".shp", ".geojson", ".gpkg", ".kml", ".kmz", ".gpx"),
    "tables": (
        ".csv", ".tsv", ".txt", ".dat", ".gz", ".xlsx", ".wxs", ".raws", ".wtr",
        ".fw9", ".fw13", ".fw21", ".fwx", ".dly",
    ),
    "farsite_fuels": (".fmd", ".fms", ".adj"),
}  # fmt: skip
_VIDEOS = (*VIDEO_SUFFIXES, ".gif")
MEDIA = (*_VIDEOS, *PICTURE_SUFFIXES)


def recordings_among(folder: Path, names: list[str]) -> list[Path]:
    endings = [Path(name).suffix.lower() for name in names]
    frames = sum(ending in PICTURE_SUFFIXES and ending not in RASTERS for ending in endings)
    videos = [folder / name for name in names if name.lower().endswith(_VIDEOS)]
    return [folder] * (frames > 1) + videos


def landscapes_among(folder: Path, names: list[str]) -> list[Path]:
    rasters = [name for name in names if name.lower().endswith(RASTERS)]
    whole = [folder / name for name in names if name.lower().endswith(".lcp")]
    if any(Path(name).stem.lower() in ("dem", "elevation") for name in rasters):
        return [folder, *whole]
    return whole or [folder / name for name in rasters]
