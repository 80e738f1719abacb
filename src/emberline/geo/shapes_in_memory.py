"""Features from shapely, GeoPandas or GeoJSON objects, and those objects as GeoJSON."""

import json
from typing import Any

import numpy as np
import shapely
from rasterio.crs import CRS

from emberline.geo.crs import LON_LAT, crs_of_file
from emberline.geo.vector import MOST_FEATURES, MOST_VERTICES, Features, check_limit
from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import InMemory


def holds_shapes(data: object) -> bool:
    """Anything but a plain table, whose columns would give the places."""
    return _is_of_geopandas(data) or not type(data).__module__.startswith("pandas")


def _is_of_geopandas(data: object) -> bool:
    return hasattr(type(data), "to_crs")


def features_of(source: InMemory, stated: CRS | None = None) -> Features:
    """Shapes with no CRS of their own are in degrees, unless they cannot be: then in `stated`."""
    data = source.data
    if isinstance(data, list | tuple) and any(map(_is_of_geopandas, data)):
        raise InputError(f"{source} is a list of tables. Give one, as `pandas.concat` makes it.")
    geometries, fields = _of_table(data) if _is_of_geopandas(data) else _of_shapes(source)
    check_limit(source, len(geometries), MOST_FEATURES, "features")
    vertices = shapely.get_num_coordinates(geometries)
    check_limit(source, vertices.sum(), MOST_VERTICES, "vertices")
    if not len(drawn := np.flatnonzero(vertices)):
        raise InputError(f"{source} holds no points, lines or polygons. Give some.")
    own = getattr(data, "crs", None)
    declared = CRS.from_user_input(own) if own else LON_LAT
    crs = crs_of_file(source, declared, stated, tuple(shapely.total_bounds(geometries)))
    kept = {
        name: np.array([*map(_plain, column)], object)[drawn] for name, column in fields.items()
    }
    undrawn = len(geometries) - len(drawn)
    return Features(shapely.force_2d(geometries[drawn]), crs, kept, drawn + 1, undrawn)


def as_geojson(features: Features) -> str:
    """In the features' own CRS, so that reading it back changes no coordinate."""
    listed = [
        {
            "type": "Feature",
            "geometry": geometry.__geo_interface__,
            "properties": {name: column[at] for name, column in features.fields.items()},
        }
        for at, geometry in enumerate(features.geometries)
    ]
    name = {"type": "name", "properties": {"name": features.crs.to_string()}}
    crs = {} if features.crs == LON_LAT else {"crs": name}
    return json.dumps({"type": "FeatureCollection", **crs, "features": listed}, default=str)


def _of_table(data: Any) -> tuple[Any, dict[str, list[Any]]]:
    """An index counts as a column if it has a name, or holds times."""
    if not hasattr(data, "index"):
        return np.asarray(data), {}
    levels = map(data.index.get_level_values, range(data.index.nlevels))
    columns = [
        (each.name or "time", each) for each in levels if each.name or each.dtype.kind == "M"
    ]
    columns += data.items() if data.ndim == 2 else ()
    fields = {str(name): each.tolist() for name, each in columns if each.dtype.name != "geometry"}
    return data.geometry.to_numpy(), fields


def _of_shapes(source: InMemory) -> tuple[Any, dict[str, list[Any]]]:
    """Geometries, GeoJSON, or pairs of longitude and latitude."""
    sequence = (list, tuple, np.ndarray)
    try:
        parts = source.data if isinstance(source.data, sequence) else [source.data]
        parts = [shapely.Point(part) if isinstance(part, sequence) else part for part in parts]
        parts = [getattr(part, "__geo_interface__", part) for part in parts]
        features = [each for part in parts for each in part.get("features", [part])]
        shapes = [each.get("geometry", each) for each in features]
        geometries = np.array([shape and shapely.geometry.shape(shape) for shape in shapes], object)
        rows = [dict(each.get("properties") or {}) for each in features]
    except (
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
        shapely.errors.ShapelyError,
    ) as error:
        raise InputError(
            f"{source} is not well-formed shapes ({error}). Give a file, a shapely geometry, a "
            "GeoDataFrame or GeoJSON."
        ) from error
    names = [*dict.fromkeys(name for row in rows for name in row)]
    return geometries, {name: [row.get(name) for row in rows] for name in names}


def _plain(value: Any) -> Any:
    """As a vector file would give it: a time as text, and None for a blank."""
    if str(value) in ("nan", "NaT", "<NA>"):
        return None
    return value.isoformat() if hasattr(value, "isoformat") else value
