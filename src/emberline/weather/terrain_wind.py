"""How terrain turns and speeds a wind that is given for the whole area.

Air that conserves its mass flows over low hills as potential flow does: faster across ridges, and
slower and along the valley below them. The change is linear in the wind, so one map serves every
wind. Like WindNinja's mass solver, it has no wakes, lee eddies or winds that the sun drives.
"""

import math
from typing import NamedTuple

import numpy as np

from emberline.geo.grid import MapGrid
from emberline.runtime.arrays import Floats, Floats32
from emberline.runtime.compiled import inlined

_BLOCK_M, _MOST_BLOCKS = 90.0, 4_000_000
# Terrain is felt from this far away, and smoothed as it is at this height.
_REACH_M, _HEIGHT_M = 1500.0, 50.0
# Near the ground, shear makes up to twice potential flow's change (Jackson and Hunt 1975).
_GAIN = 1.5
# The theory is for gentle slopes, and on steep ones would stop or reverse the wind.
_LEAST_FACTOR, _MOST_FACTOR = 0.4, 2.0


class TerrainWind(NamedTuple):
    """Cell (row, column) lies in block `((row + top) // step, (column + left) // step)`."""

    matrices: Floats32
    """By block: xx, yy and xy of the symmetric matrix that multiplies the wind."""
    step: int
    """0 where terrain changes nothing."""
    top: int = 0
    left: int = 0


EVEN_WIND = TerrainWind(np.zeros((1, 1, 3), np.float32), 0)


def terrain_wind(elevation_m: Floats32, grid: MapGrid) -> TerrainWind:
    """Blocks lie alike in every window of a grid."""
    by_memory = math.ceil(math.sqrt(elevation_m.size / _MOST_BLOCKS))
    step = max(round(_BLOCK_M / max(grid.cell_width_m, grid.cell_height_m)), by_memory)
    corner = grid.transform.f / grid.transform.e, grid.transform.c / grid.transform.a
    top, left = (math.floor(cells + 0.25) % step for cells in corner)
    heights_m = _block_means(elevation_m, step, top, left)
    known = np.isfinite(heights_m)
    if min(known.shape) < 3 or not known.any() or np.ptp(heights_m[known]) < 1:
        return EVEN_WIND
    width_m, height_m = step * grid.cell_width_m, step * grid.cell_height_m
    weights = _weights(width_m, height_m)
    margins = [(size // 2 + 1,) * 2 for size in weights.shape]
    heights_m = np.where(known, heights_m - heights_m[known].mean(), 0)
    if not known.all():  # A hole takes the height of the ground around it, and so is no cliff.
        around = (_convolved(np.pad(part, margins), weights**3) for part in (heights_m, known))
        total, weight = (part[1:-1, 1:-1] for part in around)
        heights_m = np.where(known, heights_m, total / (weight + 1e-9 * weight.max()))
    # Slopes go on beyond the edge, which then is no ridge.
    potential = _convolved(np.pad(heights_m, margins, "reflect", reflect_type="odd"), weights)
    return TerrainWind(_matrices(potential, width_m, height_m), step, top, left)


@inlined
def local_wind(
    terrain: TerrainWind, row: int, column: int, wind_x: float, wind_y: float
) -> tuple[float, float]:
    """The wind in one cell, from that of the whole area."""
    if terrain.step == 0:
        return wind_x, wind_y
    step, matrices = np.uint32(terrain.step), terrain.matrices
    down, along = np.uint32(row + terrain.top) // step, np.uint32(column + terrain.left) // step
    across = matrices[down, along, 2]
    return (
        matrices[down, along, 0] * wind_x + across * wind_y,
        matrices[down, along, 1] * wind_y + across * wind_x,
    )


def _weights(width_m: float, height_m: float) -> Floats:
    """The potential of a source on the ground, faded out towards the reach."""
    reach_m = max(_REACH_M, 3 * width_m, 3 * height_m)
    rows, columns = int(reach_m / height_m), int(reach_m / width_m)
    down, along = np.ogrid[-rows : rows + 1, -columns : columns + 1]
    squares = (down * height_m) ** 2 + (along * width_m) ** 2
    # A block's own source is spread over it, and is no point.
    lift_m = max(_HEIGHT_M, 0.3 * width_m)
    fade = (1 - squares / reach_m**2).clip(0) ** 2
    return np.asarray(fade * width_m * height_m / (2 * np.pi * np.sqrt(squares + lift_m**2)))


def _convolved(values: Floats, weights: Floats) -> Floats:
    """Only where the weights lie wholly on the values."""
    shape = [-size // 32 * -32 for size in values.shape]
    spectrum = np.fft.rfft2(values, shape, (0, 1)) * np.fft.rfft2(weights, shape, (0, 1))
    whole = np.fft.irfft2(spectrum, shape, (0, 1))
    return whole[len(weights) - 1 : len(values), weights.shape[1] - 1 : values.shape[1]].copy()


def _block_means(elevation_m: Floats32, step: int, top: int, left: int) -> Floats:
    """NaN where a block has no known height."""
    rows, columns = elevation_m.shape
    shape = (rows + top - 1) // step + 1, (columns + left - 1) // step + 1
    total, count = np.zeros(shape), np.zeros(shape, np.int32)
    for down, along in np.ndindex(step, step):
        part = elevation_m[down::step, along::step]
        row, column, known = (down + top) // step, (along + left) // step, ~np.isnan(part)
        blocks = np.s_[row : row + part.shape[0], column : column + part.shape[1]]
        np.add(total[blocks], part, out=total[blocks], where=known)
        count[blocks] += known
    return np.divide(total, count, out=np.full(shape, np.nan), where=count > 0)


def _matrices(potential: Floats, width_m: float, height_m: float) -> Floats32:
    """From the potential's curvature, with the factor along each of its axes kept in bounds."""
    xx = (np.diff(potential[1:-1], 2, 1) * (-_GAIN / width_m**2)).astype(np.float32)
    yy = (np.diff(potential[:, 1:-1], 2, 0) * (-_GAIN / height_m**2)).astype(np.float32)
    down = potential[2:] - potential[:-2]
    xy = ((down[:, 2:] - down[:, :-2]) * (_GAIN / (4 * width_m * height_m))).astype(np.float32)
    middle, half = 1 + (xx + yy) / 2, np.sqrt((xx - yy) ** 2 / 4 + xy * xy)
    least, most = np.clip([middle - half, middle + half], _LEAST_FACTOR, _MOST_FACTOR)
    mean, kept = (most + least) / 2, (most - least) / (2 * half + 1e-12)
    lean = kept * (xx - yy) / 2
    return np.stack([mean + lean, mean - lean, kept * xy], axis=-1, dtype=np.float32)
