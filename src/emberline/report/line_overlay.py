"""Where a stored forecast's fire gets past its barriers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from pydantic import BaseModel

from emberline.geo.geojson import as_features
from emberline.geo.grid import MapGrid
from emberline.geo.rasterise import wall
from emberline.geo.vector import Shape, in_cells
from emberline.geo.windows import widened
from emberline.runtime.arrays import Floats, Floats32, Mask
from emberline.spread.ensemble import EARLY
from emberline.spread.front.gaps import WIDEST_M
from emberline.spread.outputs import ALIGHT
from emberline.spread.results.stored_forecast import StoredForecast

_BEYOND_M = 300.0
"""Fire from an ember need not back up to the line that it crossed."""

_Geometries = NDArray[np.object_]


class LineOverlay(BaseModel):
    """Shares of the members, each at the place where it is greatest."""

    reached: float
    """That burn beside a barrier."""
    passed: float
    """That burn on both sides of one, having crossed it or gone round."""
    stretches: dict[str, Any]
    """As GeoJSON: where a tenth of the members or more get past."""


def line_overlay(forecast: StoredForecast, barriers: Sequence[Shape]) -> LineOverlay:
    """A stretch that lies inside the fire at the start has nothing to hold, and is left out."""
    window = widened(forecast.reached, np.add(forecast.reached.shape, 4).tolist(), forecast.grid)
    geometries = in_cells(barriers, window)
    closed = np.isfinite(wall(geometries, [0.0] * len(geometries), window.shape))
    steps, lines = _steps(geometries, window)
    middles, along = steps.mean(axis=1), steps[:, 1] - steps[:, 0]
    across = along[:, ::-1] * (1, -1) / np.hypot(*along.T)[:, None]
    chances = forecast.read("probability", window)
    sides = [_beside(chances, closed, middles, way, lines, window) for way in (across, -across)]
    passed = np.minimum(*sides)
    if forecast.has("start"):
        alight = forecast.read("start", window) == ALIGHT
        passed[_at(alight, middles + 2 * across) & _at(alight, middles - 2 * across)] = 0
    x, y = window.transform @ steps[passed >= EARLY - 1e-6].reshape(-1, 2).T
    merged = shapely.line_merge(shapely.multilinestrings(np.column_stack([x, y]).reshape(-1, 2, 2)))
    return LineOverlay(
        reached=round(float(np.max(sides, initial=0)), 4),
        passed=round(float(passed.max(initial=0)), 4),
        stretches=as_features([Shape(line, window.crs) for line in shapely.get_parts(merged)]),
    )


def _steps(geometries: Sequence[shapely.Geometry], window: MapGrid) -> tuple[Floats, _Geometries]:
    """The lines and the polygons' edges in steps of up to a cell, as [step, end, x and y].

    Each comes with the line that it is part of, or None if that is a polygon's edge.
    """
    edges = [each.boundary if each.area else each for each in geometries]
    clipped = shapely.clip_by_rect(edges, 0, 0, *window.shape[::-1])
    parts, wholes = shapely.get_parts(clipped, return_index=True)
    points, owners = shapely.get_coordinates(shapely.segmentize(parts, 1), return_index=True)
    is_step = (owners[:-1] == owners[1:]) & (points[:-1] != points[1:]).any(axis=1)
    lines = np.where(shapely.area(geometries) > 0, None, clipped)
    shapely.prepare(lines)
    return np.stack([points[:-1], points[1:]], axis=1)[is_step], lines[wholes[owners[1:][is_step]]]


def _beside(
    chances: Floats32, closed: Mask, starts: Floats, way: Floats, lines: _Geometries, grid: MapGrid
) -> Floats:
    """The greatest chance on the first open ground in one direction, up to any next barrier."""
    beyond = max(math.ceil(_BEYOND_M / grid.cell_width_m), 2)
    farthest = beyond + math.ceil(WIDEST_M / grid.cell_width_m) + 1
    # Inside a bend, the way leads over the same line again, and back to its first side.
    rays = shapely.linestrings(np.stack([starts + 1e-3 * way, starts + farthest * way], axis=1))
    limits, is_bent = np.full(len(starts), np.inf), shapely.intersects(lines, rays)
    meetings = shapely.intersection(lines[is_bent], rays[is_bent])
    limits[is_bent] = shapely.distance(shapely.points(starts[is_bent]), meetings)
    greatest, walked = np.zeros(len(starts)), np.zeros(len(starts), int)
    for cells in range(1, farthest + 1):
        places = starts + cells * way
        is_closed = _at(closed, places)
        walked[(is_closed & (walked > 0)) | (cells > limits)] = beyond
        is_seen = ~is_closed & (walked < beyond)
        greatest[is_seen] = np.fmax(greatest, _at(chances, places))[is_seen]
        walked += is_seen
    return greatest


def _at(values: Any, places: Floats) -> Any:
    """Beyond the grid, the nearest cell's."""
    columns, rows = places.astype(int).clip(0, np.subtract(values.shape[::-1], 1)).T
    return values[rows, columns]
