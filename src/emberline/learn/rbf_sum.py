"""The inner loop of every LSSVM prediction, written so that the compiler vectorises it."""

import numpy as np
from numpy.typing import NDArray

from emberline.runtime.arrays import Floats32
from emberline.runtime.compiled import inlined, kernel

# Rows are taken this many at a time and padded, so each goes through the same instructions.
_LANES = 256
_LANE_SUMS = np.dtype([("distance", np.float32, _LANES), ("total", np.float32, _LANES)])


@inlined
def _half_to_the(power: np.float32) -> np.float32:
    """2^−power for power ≥ 0, to float32 accuracy. A call to exp would not vectorise."""
    power = np.float32(60) if power > np.float32(60) else power
    whole = np.rint(power)
    x = (whole - power) * np.float32(0.6931471805599453)
    series = np.float32(1 / 120) + x * np.float32(1 / 720)
    series = np.float32(1 / 6) + x * (np.float32(1 / 24) + x * series)
    series = np.float32(1) + x * (np.float32(1) + x * (np.float32(0.5) + x * series))
    return np.float32(series * np.int32((127 - np.int32(whole)) << 23).view(np.float32))


def rbf_sum(rows: Floats32, centres: Floats32, coefficients: Floats32) -> Floats32:
    """Σᵢ coefficientᵢ 2^−‖row − centreᵢ‖² for each row."""
    sums = np.empty(len(rows), np.float32)
    block = np.zeros((rows.shape[1], _LANES), np.float32)
    _add_up(rows, centres, coefficients, sums, block, np.zeros(1, _LANE_SUMS))
    return sums


@kernel
def _add_up(
    rows: Floats32,
    centres: Floats32,
    coefficients: Floats32,
    sums: Floats32,
    block: Floats32,
    lanes: NDArray[np.void],
) -> None:
    count, width = rows.shape
    distance, total = lanes[0]["distance"], lanes[0]["total"]
    for first in range(0, count, _LANES):
        used = min(_LANES, count - first)
        for lane in range(used):
            for feature in range(width):
                block[feature, lane] = rows[first + lane, feature]
        for centre in range(len(centres)):
            for feature in range(width):
                position = centres[centre, feature]
                for lane in range(_LANES):
                    gap = block[feature, lane] - position
                    distance[lane] += gap * gap
            coefficient = coefficients[centre]
            for lane in range(_LANES):
                total[lane] += coefficient * _half_to_the(distance[lane])
                distance[lane] = 0
        for lane in range(_LANES):
            if lane < used:
                sums[first + lane] = total[lane]
            total[lane] = 0
