"""Features from a vector file, or from a table with a column for each coordinate."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import shapely
from numpy.typing import NDArray
from rasterio.crs import CRS

from emberline.geo.crs import LON_LAT, crs_of_file
from emberline.geo.grid import MapGrid
from emberline.geo.offline import VECTOR_SUFFIXES
from emberline.geo.raster import is_raster
from emberline.geo.shapes_in_memory import features_of, holds_shapes
from emberline.geo.vector import (
    MOST_FEATURES,
    Features,
    Shape,
    check_limit,
    in_cells,
    kept_fields,
    read_layers,
)
from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import InMemory, Source

if TYPE_CHECKING:
    import pandas as pd

_TABLES = (".csv", ".txt", ".tsv", ".xlsx", ".gz")
_FIRST_CELL_ALONE = re.compile(r"(\w[^,;\t]*)[,;\t]+\s*")
_DEGREES = (("longitude", "lon", "lng", "long"), ("latitude", "lat"))
_ANY_UNIT = (("x", "easting", "point_x"), ("y", "northing", "point_y"))
_UNIT = re.compile(r"\s*[(\[](°|deg\w*|dd|wgs ?84|m)?[ _]?(n|e|north|east)?[)\]]$", re.IGNORECASE)


def read_features(
    path: Source, crs: CRS | None = None, wanted: Callable[[str], bool] | None = None
) -> list[Features]:
    """As `read_layers`. A table is in degrees, unless its numbers cannot be: then in `crs`."""
    if isinstance(path, InMemory) and holds_shapes(path.data):
        features = features_of(path, crs)
        return [replace(features, fields=kept_fields(features.fields, wanted))]
    if isinstance(path, Path) and path.suffix.lower() not in _TABLES:
        return read_layers(path, crs, wanted)
    # Imported here because a run from a longitude and latitude can do without pandas.
    from emberline.weather.row_names import row_name
    from emberline.weather.tables import read_table

    table = read_table(path, errors="replace")
    check_limit(path, len(table), MOST_FEATURES, "rows")
    geometries = _geometries(table, path)
    if (lost := ~np.isfinite(shapely.bounds(geometries)).all(axis=1)).any():
        raise InputError(
            f"{path}, {row_name(table.index, table.index[lost][0])}: the place is missing or "
            "unreadable. Correct the row, or remove it."
        )
    crs = crs_of_file(path, LON_LAT, crs, tuple(shapely.total_bounds(geometries)))
    fields = kept_fields({name: table[name].to_numpy(object) for name in table}, wanted)
    return [Features(geometries, crs, fields, table.index.to_numpy())]


def holds_features(path: Source) -> bool:
    """Whether an input that may also be a raster is for `read_features`."""
    if isinstance(path, InMemory):
        return not (is_raster(path) or (isinstance(path.data, np.ndarray) and path.data.ndim > 1))
    return path.suffix.lower() in (*VECTOR_SUFFIXES, *_TABLES)


def placed_in_cells(layers: list[Features], grid: MapGrid) -> NDArray[np.object_]:
    """Each feature's geometry, as `in_cells` gives it."""
    shapes = [Shape(geometry, layer.crs) for layer in layers for geometry in layer.geometries]
    return np.array(in_cells(shapes, grid), dtype=object)


def placeless_rows(path: Source) -> list[str]:
    """The text of a table's rows that have only their first cell, and so are read as headings."""
    if not (isinstance(path, Path) and path.suffix.lower() in _TABLES):
        return []
    from emberline.weather.tables import parse_sheet, read_lines

    sheet = parse_sheet([*(lines := read_lines(path))], str(path))
    below_the_header = range(len(sheet.preamble) + 2, len(lines) + 1)
    left_out = (lines[number - 1] for number in np.setdiff1d(below_the_header, sheet.frame.index))
    return [found[1] for line in left_out if (found := _FIRST_CELL_ALONE.fullmatch(line))]


def field_table(layers: list[Features]) -> "pd.DataFrame":
    """The fields of all the layers, indexed by each feature's line or number in its layer."""
    import pandas as pd

    return pd.concat([pd.DataFrame(layer.fields, layer.rows) for layer in layers])


def _from_wkt(cells: "pd.Series") -> NDArray[np.object_]:
    return np.asarray(shapely.from_wkt(cells.fillna("").tolist(), on_invalid="ignore"))


def _geometries(table: "pd.DataFrame", path: Source) -> NDArray[np.object_]:
    from emberline.weather.tables import find_column, parse_numbers

    if text := find_column(table, ["wkt"]):
        return _from_wkt(table[text])
    # A unit may follow the name, as in "Latitude (°N)". West and south would turn the sign.
    table = table.rename(columns=lambda name: _UNIT.sub("", name))
    for names in (_DEGREES, _ANY_UNIT):
        if all(columns := [find_column(table, spellings) for spellings in names]):
            cells = table[columns]
            if names is _DEGREES:  # 45,123 cannot be thousands of degrees.
                cells = cells.replace(r"^([^,.]+),(\d+)$", r"\1.\2", regex=True)
            x, y = (parse_numbers(cells[column], str(path)) for column in columns)
            return np.asarray(shapely.points(x, y))
    if text := find_column(table, ["geometry", "geom"]):
        return _from_wkt(table[text])
    raise InputError(
        f"{path} has no columns called longitude and latitude, or x and y. Its columns are: "
        f"{', '.join(table.columns[:20])}. Name two of them so, or give a vector file."
    )
