"""A stored forecast as pixels that a web map can paint at any time of the run."""

import base64
import math
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from pydantic import BaseModel
from rasterio.warp import Resampling

from emberline.geo.geojson import as_features
from emberline.geo.grid import MapGrid
from emberline.geo.raster import warped
from emberline.geo.vector import Shape
from emberline.geo.web_mercator import covering, lon_lat_bounds
from emberline.geo.windows import widened
from emberline.report.maps import frame_around
from emberline.report.spread_maps import ANIMATION_STEPS
from emberline.runtime.arrays import Floats32
from emberline.runtime.errors import InputError
from emberline.runtime.parallel import map_in_order
from emberline.spread.inputs.perimeters import read_areas
from emberline.spread.outputs import OTHER_CASE_FILE
from emberline.spread.results import legends
from emberline.spread.results.isochrones import cells_by
from emberline.spread.results.stored_forecast import StoredForecast

NONE = 65535
LONGEST_SIDE_PX = 1200
_MOST_PIXELS_A_CELL = 12


class OverlayLayer(BaseModel):
    """`data` is base64 of zlib of little-endian uint16, by rows. 65535 is no value."""

    step: float
    """What one unit of the data stands for."""
    data: str


class Overlay(BaseModel):
    """Web Mercator pixels within `bounds`: west, south, east and north."""

    bounds: tuple[float, float, float, float]
    likely_bounds: tuple[float, float, float, float]
    """Of the ground that a tenth of the members reach, with a margin."""
    width: int
    height: int
    layers: dict[str, OverlayLayer]
    legends: dict[str, legends.Legend]
    areas_ha: list[float]
    """Of the best outline, at even steps from the start to the end."""
    mean_ha: float
    """The members' mean area at the end."""
    other_case: dict[str, Any] | None
    """As GeoJSON: the last outline if the fire is fought when this one is not, or the reverse."""


def overlay(forecast: StoredForecast) -> Overlay:
    """Where cells are smaller than pixels, a pixel shows the earliest and the worst of them."""
    window = widened(forecast.reached, np.add(forecast.reached.shape, 4).tolist(), forecast.grid)
    pixels = covering(window, min(_MOST_PIXELS_A_CELL * max(window.shape), LONGEST_SIDE_PX))
    steps = {"probability": 1e-4, "flame_length": 0.01}
    steps |= dict.fromkeys(("arrival", "arrival_early"), forecast.duration_min / 60_000)
    rasters = {name: forecast.read(name, window) for name in steps if forecast.has(name)}

    on_pixels = _pooling(window, pixels)

    def encoded(name: str) -> OverlayLayer:
        values = rasters[name]
        if name == "probability":
            values = np.where(values > 0, values, np.float32(np.nan))
        pooled = on_pixels(values, np.fmin if name.startswith("arrival") else np.fmax)
        units = np.fmin(np.rint(pooled / steps[name]).clip(0, NONE - 1), NONE)
        packed = zlib.compress(units.astype("<u2").tobytes(), 1)
        return OverlayLayer(step=steps[name], data=base64.b64encode(packed).decode())

    if lacking := {"arrival", "arrival_early"} - rasters.keys():
        raise InputError(f"{forecast.folder} lacks {min(lacking)}.tif. Run the forecast again.")
    likely = np.isfinite(rasters["arrival_early"])
    minutes = np.linspace(0, forecast.duration_min, ANIMATION_STEPS + 1)
    cells = cells_by(rasters["arrival"], forecast.duration_min)(minutes)
    other = forecast.folder / OTHER_CASE_FILE
    return Overlay(
        other_case=as_features(_without_islands(other)) if other.is_file() else None,
        bounds=lon_lat_bounds(pixels),
        likely_bounds=lon_lat_bounds(frame_around(likely, window, forecast.grid)),
        width=pixels.shape[1],
        height=pixels.shape[0],
        layers=dict(zip(rasters, map_in_order(encoded, rasters), strict=True)),
        legends={
            "arrival": legends.arrival_legend(forecast.start, forecast.duration_min),
            "probability": legends.PROBABILITY,
            "flame_length": legends.FLAME_LENGTH,
            "flame_length_us": legends.in_units(legends.FLAME_LENGTH, "length", "us"),
        },
        areas_ha=list((cells * window.cell_area_ha).round(2)),
        mean_ha=np.nansum(rasters["probability"], dtype=float) * window.cell_area_ha,
    )


def _pooling(cells: MapGrid, pixels: MapGrid) -> Callable[[Floats32, np.ufunc], Floats32]:
    """A pixel takes the cell under its centre, and each cell whose centre it holds.

    No cell is lost, and two warps serve every layer.
    """

    def nearest(source: MapGrid, target: MapGrid) -> NDArray[np.int32]:
        numbers = np.arange(math.prod(source.shape), dtype=np.int32).reshape(source.shape)
        return warped(numbers, source, target, Resampling.nearest, -1).ravel()

    cell_of, pixel_of = nearest(cells, pixels), nearest(pixels, cells)

    def pooled(values: Floats32, pool: np.ufunc) -> Floats32:
        flat = values.ravel()
        result = np.where(cell_of < 0, np.float32(np.nan), flat[cell_of])
        known = ~np.isnan(flat) & (pixel_of >= 0)
        pool.at(result, pixel_of[known], flat[known])
        return result

    return pooled


def _without_islands(path: Path) -> list[Shape]:
    """A line around each patch of bare ground would hide the fire."""
    return [
        replace(shape, geometry=shapely.Polygon(part.exterior))
        for shape in read_areas(path)
        for part in shapely.get_parts(shape.geometry)
    ]
