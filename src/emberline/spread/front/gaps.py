"""Whether flames get across a barrier or a strip of bare ground.

Half the time, they cross a gap as wide as they are long in calm air, and one 1.5 times that with
5 m/s of wind behind them, which is Byram's (1959) rule for a firebreak. Wilson (1988) found about
1 to 2.3 flame lengths in grass, the more where trees stood near the break.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from emberline.behaviour.fast_math import power
from emberline.behaviour.fire import one_flame_length_m
from emberline.behaviour.spotting import SPOT_DELAY_S
from emberline.geo.windows import with_neighbours
from emberline.runtime.arrays import Floats32, Mask
from emberline.runtime.compiled import inlined
from emberline.runtime.seeds import keyed_uniform
from emberline.spread.front.stencil import REACH
from emberline.spread.inputs.start import HOLDING_WIDTH_M

OPEN, BESIDE_BARE, BESIDE_A_LINE, BARE, LINE, SEALED, HOLDS = 0, 1, 2, 3, 4, 254, 255
"""A cell's code. Those from `LINE` on are barriers of rising width. Only embers cross one that is
`SEALED`, and nothing one that `HOLDS`."""


WIDEST_M = 400.0
"""Flames cross nothing wider, nor a run of barrier cells that is longer than twice this."""

_NARROWEST_M = 0.1
_WIDENING = (WIDEST_M / _NARROWEST_M) ** (1 / (SEALED - LINE))
_DOUBLING_WIND_MS = 10.0
# Each length of a gap this long has its own luck: one in 60 gets twice the usual reach.
_LUCK_M, _LUCK_SCATTER = 250.0, 0.17


def gap_codes(bare: Mask, sealed: Mask, width_m: Floats32 | None) -> NDArray[np.uint8]:
    """Flat, on the padded grid. `width_m` is 0 or less where there is no barrier."""
    codes = bare * np.uint8(BARE)
    if width_m is not None:
        lines = (width_m > 0) & ~bare
        codes[lines] = line_codes(width_m[lines])
        codes[width_m >= HOLDING_WIDTH_M] = HOLDS
    codes[sealed & (codes != HOLDS)] = SEALED
    padded = np.pad(codes, REACH, constant_values=SEALED)
    mark_beside(padded)
    return padded.ravel()


def line_codes(width_m: ArrayLike) -> NDArray[np.uint8]:
    ranks = np.log(np.clip(width_m, _NARROWEST_M, WIDEST_M) / _NARROWEST_M) / np.log(_WIDENING)
    return np.asarray(LINE + np.rint(ranks), np.uint8)


def mark_beside(codes: NDArray[np.uint8]) -> None:
    """Flag the open cells from which flames have something to cross."""
    is_gap = (codes >= BARE) & (codes < SEALED)
    beside = is_gap.view(np.uint8) + (is_gap & (codes >= LINE))
    np.maximum(codes, with_neighbours(beside), out=codes)


@inlined
def flame_reach_m(intensity_kw_m: float, is_crowning: bool, tailwind_ms: float) -> float:
    flame_m = one_flame_length_m(intensity_kw_m, is_crowning)
    return flame_m * (1.0 + max(tailwind_ms, 0.0) / _DOUBLING_WIND_MS)


@inlined
def gap_luck(seed: int, x_m: float, y_m: float) -> float:
    """A factor on the flames' reach that depends on the place, and not on the size of the cells."""
    draw = keyed_uniform(seed, (int(y_m / _LUCK_M) << 32) + int(x_m / _LUCK_M), -1)
    return power(draw / (1.0 - draw), _LUCK_SCATTER)


@inlined
def steps_across(
    codes: NDArray[np.uint8],
    clock_s: Floats32,
    closes_s: Floats32,
    cell: int,
    offset: int,
    step_m: float,
    reach_m: float,
) -> int:
    """How many steps of `offset` lead to fuel beyond a gap within reach, or else 0."""
    bare_m = line_m = 0.0
    steps, at = 1, cell + offset
    while codes[at] >= BARE:
        # Fire walks through a line that it reaches before that is ready.
        if codes[at] >= SEALED or clock_s[at] < closes_s[at]:
            return 0
        if codes[at] == BARE:
            bare_m += step_m
        else:
            line_m = max(line_m, _NARROWEST_M * power(_WIDENING, codes[at] - LINE))
        if bare_m + line_m > reach_m or (steps - 1) * step_m > 2 * WIDEST_M:
            return 0
        steps, at = steps + 1, at + offset
    return steps


@inlined
def is_held_between(
    codes: NDArray[np.uint8],
    closes_s: Floats32,
    stride: int,
    cell: int,
    down: int,
    right: int,
    now: float,
) -> bool:
    """Whether an ember's flight crosses a line that holds, where crews put out what lands."""
    steps = max(abs(down), abs(right))
    for step in range(1, steps):
        at = cell + round(down * step / steps) * stride + round(right * step / steps)
        if codes[at] == HOLDS and closes_s[at] <= now + SPOT_DELAY_S:
            return True
    return False
