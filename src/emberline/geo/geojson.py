"""Shapes as GeoJSON, in longitude and latitude."""

from collections.abc import Sequence
from typing import Any

import shapely

from emberline.geo.crs import LON_LAT, move_points
from emberline.geo.vector import Shape

_DECIMALS = 6


def as_features(shapes: Sequence[Shape]) -> dict[str, Any]:
    """A FeatureCollection, with each shape's `time` as a property."""
    return {"type": "FeatureCollection", "features": [_feature(shape) for shape in shapes]}


def _feature(shape: Shape) -> dict[str, Any]:
    moved = shapely.transform(
        shape.geometry, lambda points: move_points(points, shape.crs, LON_LAT).round(_DECIMALS)
    )
    geometry = shapely.geometry.mapping(shapely.orient_polygons(moved))
    return {"type": "Feature", "geometry": geometry, "properties": {"time": shape.time}}
