"""Points, lines and polygons from any vector file."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from rasterio.crs import CRS
from shapely.geometry.base import BaseGeometry

from emberline.geo.crs import crs_of_file, move_points
from emberline.geo.damage import refuse_damage
from emberline.geo.grid import MapGrid
from emberline.geo.labels import LAYER, Labels, is_label_field, labels_of
from emberline.geo.offline import local_vector_sources
from emberline.geo.time_fields import Fields, dating, may_give_time
from emberline.runtime.arrays import Integers
from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import Source

MOST_FEATURES = 2_000_000
MOST_VERTICES = 20_000_000
MOST_LAYERS = 1000
MOST_MB = 500
"""Of a file, a folder, or an archive once it is unpacked."""

_BYTES_PER_VERTEX = 16
_PLAIN_ZIP = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_REPEATED_GPX_LAYERS = ("route_points", "track_points")
# Left to parse a time itself, GDAL drops the zone of one that has no seconds.
_TIMES_AS_TEXT = {"DATE_AS_STRING": "YES"}


@dataclass(frozen=True)
class Shape:
    """One valid point, line or polygon, with its feature's time as the file spells it."""

    geometry: BaseGeometry
    crs: CRS
    time: str | None = None
    guessed_from: str | None = None
    """The field that gave `time`, if it was known only by holding dates."""
    labels: Labels = field(default_factory=Labels)


@dataclass(frozen=True)
class Features:
    """The features of one layer that have a geometry. `rows` are their numbers in the file."""

    geometries: NDArray[np.object_]
    crs: CRS
    fields: dict[str, NDArray[Any]]
    rows: Integers
    undrawn: int = 0
    """How many more features have none."""

    def shapes(self) -> list[Shape]:
        """Every part of every feature, repaired."""
        times, guessed_from = dating(self.fields, len(self.rows))
        labels = labels_of(self.fields, len(self.rows))
        parts, owners = _single_parts(self.geometries, np.arange(len(times)))
        finite = np.isfinite(shapely.bounds(parts)).all(axis=1)
        broken = finite & ~shapely.is_valid(parts)
        parts[broken] = shapely.make_valid(parts[broken], method="structure")
        parts, owners = _single_parts(parts[finite], owners[finite])
        return [
            Shape(part, self.crs, times[k], times[k] and guessed_from, labels[k])
            for part, k in zip(parts, owners, strict=True)
        ]


def read_layers(
    path: Path, crs: CRS | None = None, wanted: Callable[[str], bool] | None = None
) -> list[Features]:
    """Each layer that has geometries, with the fields that `kept_fields` gives."""
    with _explained(path):
        _check_file(path)
        choices = [
            (source, choice)
            for source in local_vector_sources(path)
            for choice in _layer_choices(path, source)
        ]
        read = [_read_layer(path, *each, crs, wanted, len(choices) > 1) for each in choices]
    if not any(read):
        raise InputError(f"{path} holds no points, lines or polygons. Give a file that does.")
    return [layer for layer in read if layer]


def kept_fields(fields: Fields, wanted: Callable[[str], bool] | None) -> dict[str, NDArray[Any]]:
    """All of them, or else the `wanted` codes and whatever may date or label a feature."""
    return {
        name: column
        for name, column in fields.items()
        if not wanted or wanted(name) or is_label_field(name) or may_give_time(name, column)
    }


def in_cells(shapes: Sequence[Shape], grid: MapGrid) -> list[BaseGeometry]:
    """The geometries with x as a column and y as a row of `grid`, from its top left corner."""
    placed = np.array([shape.geometry for shape in shapes], dtype=object)
    # The shapes of one layer share one CRS object, and comparing two by value is slow.
    for crs in {id(shape.crs): shape.crs for shape in shapes}.values():
        same = np.array([shape.crs is crs for shape in shapes])
        points = move_points(shapely.get_coordinates(placed[same]), crs, grid.crs).clip(-1e9, 1e9)
        cells = np.column_stack(~grid.transform @ points.T)
        placed[same] = shapely.set_coordinates(placed[same], cells)
    return list(placed)


def check_limit(path: Source, count: float, most: int, what: str) -> None:
    """Refuse a file that holds more of something than one fire or landscape could need."""
    if count > most:
        raise InputError(
            f"{path} holds {count:,.0f} {what}, and the limit is {most:,}. "
            "Save only the part around the fire or the landscape."
        )


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """The libraries' complaints become an `InputError`."""
    # Imported here because it loads pandas, which a run from a longitude and latitude can skip.
    import pyogrio

    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    try:
        # GDAL remarks on what is repaired or refused later.
        with warnings.catch_warnings(action="ignore"):
            yield
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} has text that is not in the encoding that it declares. Correct or remove a "
            "shapefile's .cpg, or save the file again as a GeoPackage."
        ) from error
    except (
        pyogrio.errors.DataSourceError,
        pyogrio.errors.DataLayerError,
        shapely.errors.GEOSException,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        cause = re.split(r"[;.] |\.$", str(error))[0].rstrip(".")
        raise InputError(
            f"{path} cannot be read as a vector file ({cause}). Give a whole GeoJSON, GeoPackage "
            "or KML, or a shapefile with its .shx and .dbf."
        ) from error


def _check_file(path: Path) -> None:
    if path.suffix.lower() in (".zip", ".kmz", ".shz") and zipfile.is_zipfile(path):
        _check_archive(path)
        return
    files = list(path.iterdir()) if path.is_dir() else [path]
    check_limit(path, sum(file.stat().st_size for file in files) / 1e6, MOST_MB, "MB")
    if path.is_file():
        with path.open("rb") as stream:
            refuse_damage(path, stream, path.stat().st_size)


def _check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        check_limit(path, sum(each.file_size for each in members) / 1e6, MOST_MB, "MB unpacked")
        for member in members:
            if member.flag_bits & 1 or member.compress_type not in _PLAIN_ZIP:
                raise InputError(f"{path} has a password or an unusual compression. Unpack it.")
            with archive.open(member) as stream:
                refuse_damage(path / member.filename, stream, member.file_size)


def _layer_choices(path: Path, source: str) -> list[dict[str, str]]:
    """The options that pick each layer."""
    import pyogrio

    # The frame of a picture laid on the ground would pass for a perimeter.
    pyogrio.set_gdal_config_options({"LIBKML_READ_GROUND_OVERLAY": "NO"})
    listed = pyogrio.list_layers(source)
    names = [name for name, kind in listed if kind and name not in _REPEATED_GPX_LAYERS]
    check_limit(path, len(names), MOST_LAYERS, "layers")
    if len(names) > 1 and source.lower().endswith((".kml", ".kmz")):
        # Each folder is a layer, and GDAL would parse the whole file again for each.
        return [{"sql": " UNION ALL ".join(map(_folder_query, names))}]
    return [{"layer": name} for name in names]


def _folder_query(name: str) -> str:
    quoted, text = name.replace("\\", "\\\\").replace('"', '\\"'), re.sub(r"['\\]", " ", name)
    return f"SELECT *, '{text}' AS {LAYER} FROM \"{quoted}\""


def _read_layer(
    path: Path,
    source: str,
    choice: dict[str, str],
    stated: CRS | None,
    wanted: Callable[[str], bool] | None,
    is_one_of_several: bool,
) -> Features | None:
    import pyogrio

    suffix = Path(source).suffix.lower()
    options: dict[str, Any] = choice | (_TIMES_AS_TEXT if "json" in suffix else {})
    if wanted and suffix == ".shp":
        # Shapefiles often misstate their encoding. This one takes any bytes, and keeps digits.
        options["encoding"] = "ISO-8859-1"
    about = pyogrio.read_info(source, force_feature_count=True, **options)
    check_limit(path, about["features"], MOST_FEATURES, "features")
    meta, _, wkb, columns = pyogrio.raw.read(
        source, force_2d=True, datetime_as_string=True, **options
    )
    size = sum(map(len, filter(None, wkb)))
    check_limit(path, size / _BYTES_PER_VERTEX, MOST_VERTICES, "vertices")
    geometries = shapely.from_wkb(wkb, on_invalid="fix")
    drawn = np.flatnonzero(shapely.get_num_coordinates(geometries))
    if not len(drawn):
        return None
    declared = CRS.from_user_input(meta["crs"]) if meta["crs"] else None
    crs = crs_of_file(path, declared, stated, tuple(shapely.total_bounds(geometries)))
    fields = {name: column[drawn] for name, column in zip(meta["fields"], columns, strict=True)}
    if is_one_of_several and "layer" in choice:
        fields = {LAYER: np.full(len(drawn), choice["layer"], object)} | fields
    undrawn = len(geometries) - len(drawn)
    return Features(geometries[drawn], crs, kept_fields(fields, wanted), drawn + 1, undrawn)


def _single_parts(
    geometries: NDArray[np.object_], owners: Integers
) -> tuple[NDArray[np.object_], Integers]:
    """The points, lines and polygons at any depth of collections, each with its owner."""
    while (shapely.get_type_id(geometries) >= shapely.GeometryType.MULTIPOINT).any():
        geometries, index = shapely.get_parts(geometries, return_index=True)
        owners = owners[index]
    drawn = ~shapely.is_empty(geometries)
    return geometries[drawn], owners[drawn]
