"""Shapes as GeoJSON, in longitude and latitude."""

import json
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import shapely

from emberline.geo.crs import LON_LAT, move_points
from emberline.geo.vector import Shape

_DECIMALS = 6


def as_features(shapes: Sequence[Shape]) -> dict[str, Any]:
    """A FeatureCollection, with each shape's `time` as a property."""
    features = []
    for _, group in groupby(shapes, key=lambda shape: id(shape.crs)):
        alike = list(group)
        features += [
            {"type": "Feature", "geometry": json.loads(text), "properties": {"time": shape.time}}
            for shape, text in zip(alike, _in_degrees(alike), strict=True)
        ]
    return {"type": "FeatureCollection", "features": features}


def _in_degrees(shapes: Sequence[Shape]) -> list[str]:
    """The GeoJSON of shapes that share a CRS, which are moved in one call."""
    moved = shapely.transform(
        [shape.geometry for shape in shapes],
        lambda points: move_points(points, shapes[0].crs, LON_LAT).round(_DECIMALS),
    )
    return list(shapely.to_geojson(shapely.orient_polygons(moved)))
