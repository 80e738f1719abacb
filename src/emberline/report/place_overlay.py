"""The roads, buildings and names in one view of a web map."""

import numpy as np
import shapely
from pydantic import BaseModel

from emberline.geo.crs import LON_LAT, move_points
from emberline.report.threat_words import shortened
from emberline.runtime.arrays import Floats
from emberline.spread.inputs.assets import (
    BUILDING,
    MINOR_ROADS,
    PLACE,
    ROAD,
    SITE,
    TRIGGER_LINE,
    Assets,
)

_MOST_ROADS, _MOST_BUILDINGS, _MOST_NAMES = 5000, 5000, 200
_PIXELS_ACROSS = 1500
_LARGEST_FIRST = (
    "city", "town", "village", "suburb", "hamlet", "motorway", "trunk", "primary", "secondary",
)  # fmt: skip

_Place = tuple[float, float]


class Name(BaseModel):
    text: str
    kind: str
    place: _Place


class PlaceOverlay(BaseModel):
    """In longitude and latitude. Minor roads and buildings are left out of a view with too many."""

    roads: list[list[_Place]]
    minor_roads: list[list[_Place]]
    trigger_lines: list[list[_Place]]
    buildings: list[_Place]
    names: list[Name]
    """The most important first."""
    credit: str


def place_overlay(assets: Assets, bounds: tuple[float, float, float, float]) -> PlaceOverlay:
    """`bounds` are west, south, east and north."""

    def in_degrees(points: Floats) -> list[_Place]:
        return list(move_points(points, assets.grid.crs, LON_LAT).round(6).tolist())

    def lines(rows: Floats) -> list[list[_Place]]:
        parts = shapely.get_parts(shapely.simplify(rows, (view[2] - view[0]) / _PIXELS_ACROSS))
        points, owners = shapely.get_coordinates(parts, return_index=True)
        places, ends = in_degrees(points), np.flatnonzero(np.diff(owners, append=-1)) + 1
        return [places[first:last] for first, last in zip([0, *ends], ends, strict=False)]

    corners = move_points(shapely.get_coordinates(shapely.box(*bounds)), LON_LAT, assets.grid.crs)
    view = (*corners.clip(-1e9, 1e9).min(axis=0), *corners.clip(-1e9, 1e9).max(axis=0))
    in_view = shapely.intersects(shapely.box(*view), assets.geometries)
    table = assets.table.assign(shape=assets.geometries)[in_view]
    kind, is_minor = table["kind"], table["class"].isin(MINOR_ROADS)
    is_line = kind.isin((ROAD, TRIGGER_LINE))
    table.loc[is_line, "shape"] = shapely.intersection(table["shape"][is_line], shapely.box(*view))
    table["rank"] = table["class"].map({c: k for k, c in enumerate(_LARGEST_FIRST)}).fillna(99)
    table["group"] = np.select([kind == PLACE, kind == SITE, ~is_minor], [0, 1, 2], 3)
    table = table.sort_values(["group", "rank"], kind="stable")
    roads, buildings = table[table["kind"] == ROAD], table[table["kind"] == BUILDING]["shape"]
    minor = roads[roads["group"] == 3]["shape"]
    named = table[(table["name"] != "") & (table["kind"] != BUILDING)].head(_MOST_NAMES)
    spots = in_degrees(shapely.get_coordinates([*map(_spot_for_name, named["shape"])]))
    return PlaceOverlay(
        roads=lines(roads[roads["group"] == 2]["shape"].head(_MOST_ROADS).to_numpy()),
        minor_roads=lines(minor.to_numpy()) if len(minor) <= _MOST_ROADS else [],
        trigger_lines=lines(table[table["kind"] == TRIGGER_LINE]["shape"].to_numpy()),
        buildings=in_degrees(shapely.get_coordinates(shapely.centroid(buildings.to_numpy())))
        if len(buildings) <= _MOST_BUILDINGS
        else [],
        names=[
            Name(text=shortened(name), kind=kind, place=spot)
            for name, kind, spot in zip(named["name"], named["kind"], spots, strict=True)
        ],
        credit=assets.credit,
    )


def _spot_for_name(shape: shapely.Geometry) -> shapely.Point:
    """A place of several points has its centre first."""
    if shape.area:
        return shape.point_on_surface()
    longest = max(shapely.get_parts(shape), key=lambda part: part.length)
    return longest.interpolate(0.5, normalized=True) if longest.length else longest.centroid
