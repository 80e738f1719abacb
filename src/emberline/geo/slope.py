"""The rise of the ground in a cell, compiled so that a solver can ask for only those it needs."""

import math

import numpy as np

from emberline.runtime.arrays import Floats32
from emberline.runtime.compiled import inlined, lean_kernel


@inlined
def rise_per_cell(heights: Floats32, row: int, column: int) -> tuple[float, float]:
    """The rise for one cell to the right and one cell up, and 0 where there is no data.

    This is Horn's (1981) weighting, as in GDAL. At an edge or beside a hole it uses the
    differences that exist, so a plane has its true slope in every cell.
    """
    if 0 < row < heights.shape[0] - 1 and 0 < column < heights.shape[1] - 1:
        above, level, below = np.uint64(row - 1), np.uint64(row), np.uint64(row + 1)
        left, middle, right = np.uint64(column - 1), np.uint64(column), np.uint64(column + 1)
        rising = heights[above, right] - heights[below, left]
        falling = heights[below, right] - heights[above, left]
        across = rising + falling + 2 * (heights[level, right] - heights[level, left])
        up = rising - falling + 2 * (heights[above, middle] - heights[below, middle])
        if not math.isnan(across + up + heights[level, middle]):
            return across / 8, up / 8
    if math.isnan(heights[row, column]):
        return 0.0, 0.0
    return _known_rise(heights, row, column), -_known_rise(heights.T, column, row)


@inlined
def _known_rise(heights: Floats32, row: int, column: int) -> float:
    total = weights = 0.0
    for line in range(max(row - 1, 0), min(row + 2, heights.shape[0])):
        for left in range(max(column - 1, 0), min(column + 1, heights.shape[1] - 1)):
            rise = heights[line, left + 1] - heights[line, left]
            if not math.isnan(rise):
                weight = 2.0 if line == row else 1.0
                total, weights = total + weight * rise, weights + weight
    return total / max(weights, 1.0)


def rises_per_cell(heights: Floats32) -> Floats32:
    """`rise_per_cell` everywhere, as [right or up, row, column]."""
    rises = np.empty((2, *heights.shape), np.float32)
    _fill_rises(heights, rises)
    return rises


@lean_kernel
def _fill_rises(heights: Floats32, rises: Floats32) -> None:
    for row in range(heights.shape[0]):
        for column in range(heights.shape[1]):
            rises[0, row, column], rises[1, row, column] = rise_per_cell(heights, row, column)
