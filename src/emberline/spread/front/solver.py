"""Arrival times of a front that spreads as an ellipse from every point.

Cells are fixed in order of arrival, as in fast marching. Fire reaches a cell from a fixed
neighbour, or from any point between two, so its direction is free of the grid. A crossing that
outlasts a weather period goes on at the next period's rate. Rates are worked out only where and
when the front needs them.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emberline.behaviour.ellipse import edge_share
from emberline.behaviour.fire import ACTIVE_CROWN_FRACTION, direction
from emberline.behaviour.spotting import LEAST_EMBER_KW_M, SPOT_DELAY_S, ember_offset_m
from emberline.runtime.arrays import Floats, Floats32
from emberline.runtime.compiled import apart, inlined, lean_kernel
from emberline.runtime.errors import InputError
from emberline.runtime.prefetch import prefetch
from emberline.runtime.references import by_reference
from emberline.runtime.seeds import keyed_uniform
from emberline.spread.front.cell_fire import (
    CellFire,
    FrontGround,
    MemberWeather,
    cell_fire,
    cell_wind,
)
from emberline.spread.front.gaps import (
    BARE,
    BESIDE_BARE,
    OPEN,
    flame_reach_m,
    gap_luck,
    is_held_between,
    steps_across,
)
from emberline.spread.front.stencil import DRIFT_LEVELS, REACH, Stencils

MEMO_SIZE = 1 << 16
_CELL_FIRE = "a", "w_x", "w_y", "kw_m", "is_free", "crowns"
MEMO = np.dtype([("key", np.int64), *((name, np.float32) for name in _CELL_FIRE)], align=True)

_MOST_EMBER_MW_M = 50.0
_FREE, _USED = 0, 1
_BUCKETS_AHEAD = 8
_LEAST_S_M, _MOST_S_M = 1e-9, 1e15
_NO_RATE = (
    "A cell's spread rate is not a usable number. Check the elevation, canopy, wind and custom "
    "fuels for impossible values."
)


class SolverMemory(NamedTuple):
    """One thread's memory. Cells are numbered on the grid padded by `REACH`."""

    closes_s: Floats32
    """From when each cell stops fire, and at the latest the run's end. Never written."""
    clock_s: Floats32
    """The earliest arrival so far, from `closes_s` down. A fixed time t is stored as −1 − t."""
    gaps: NDArray[np.uint8]
    """As `gaps.gap_codes` gives them."""
    buckets_per_s: float
    buckets: NDArray[np.int32]
    """The first queue entry in each short span of time."""
    entries: NDArray[np.int32]
    """A cell, and the next entry of the same bucket."""
    counters: NDArray[np.int64]
    open_steps: NDArray[np.uint32]
    memo: NDArray[np.void]
    """Recent results of `cell_fire`."""
    burned: NDArray[np.int32]
    burned_s: Floats32
    burned_kw_m: Floats32
    burned_ms: Floats32
    burned_from: NDArray[np.int32]
    came_from: NDArray[np.int32]
    """By cell: the place in `burned` of its source and, once fixed, its own. Empty if untraced."""


class _Front(NamedTuple):
    ground: FrontGround
    conditions: MemberWeather
    stencils: Stencils
    space: SolverMemory


@lean_kernel
def advance(
    ground: FrontGround,
    conditions: MemberWeather,
    stencils: Stencils,
    space: SolverMemory,
    sources: NDArray[np.int64],
    lead_m: float,
) -> int:
    """Burn from `sources`, whose fire starts `lead_m` beyond their centres.

    Returns how many cells it wrote to `space.burned`, sources included, by their number on the
    unpadded grid. It leaves `space` ready for another run.
    """
    return _advance(by_reference(_Front(ground, conditions, stencils, space)), sources, lead_m)


@apart
def _advance(front: _Front, sources: NDArray[np.int64], lead_m: float) -> int:
    ground, conditions, space = front.ground, front.conditions, front.space
    for slot in range(MEMO_SIZE):
        space.memo[slot]["key"] = -1
    space.counters[_FREE], space.counters[_USED] = -1, 0
    for source in sources:
        _offer(space, source, 0.0, 0)
        if len(space.came_from):
            space.came_from[source] = -1
    count = period = 0
    for bucket in range(len(space.buckets)):
        while space.buckets[bucket] >= 0:
            cell = _take(space, bucket)
            now = np.float64(space.clock_s[np.uint64(cell)])
            if now < 0.0:
                continue
            space.clock_s[np.uint64(cell)] = -1.0 - now
            period = _period_at(conditions.bounds_s, now, period)
            coming = _next_cell(space, bucket)
            if coming >= 0:
                _prefetch_around(front, coming, period)
            fire = _fire(front, cell, period)
            rate_ms = _normal_rate_ms(ground, space.clock_s, cell, now, fire)
            intensity_kw_m = fire[3] * rate_ms * _head_s_m(fire)
            space.burned[count], space.burned_s[count] = cell, now
            space.burned_kw_m[count] = intensity_kw_m
            space.burned_ms[count] = -rate_ms if fire[5] >= ACTIVE_CROWN_FRACTION else rate_ms
            if len(space.came_from):
                space.burned_from[count], space.came_from[cell] = space.came_from[cell], count
            count += 1
            _spread(front, cell, now, period, bucket, fire, lead_m if now == 0.0 else 0.0)
            if space.gaps[np.uint64(cell)] != OPEN:
                _cross_gaps(front, cell, now, period, bucket, fire, abs(intensity_kw_m))
            embers = fire[4] * conditions.embers_per_mw_m[period]
            if embers > 0.0 and abs(intensity_kw_m) > LEAST_EMBER_KW_M:
                _throw_embers(front, cell, now, period, bucket, fire, abs(intensity_kw_m))
    for index in range(count):
        cell = space.burned[index]
        space.clock_s[cell] = space.closes_s[cell]
        row, column = _row_column(ground.columns, cell)
        space.burned[index] = row * ground.columns + column
    return count


@inlined
def _spread(
    front: _Front, cell: int, now: float, period: int, bucket: int, fire: CellFire, lead_m: float
) -> None:
    """Offer an arrival time to each open cell of this cell's stencil."""
    began_s, ends_s = front.conditions.bounds_s[period], front.conditions.bounds_s[period + 1]
    level, middle = DRIFT_LEVELS / fire[0], DRIFT_LEVELS + 0.5
    drift = int(fire[1] * level + middle) * (2 * DRIFT_LEVELS + 1) + int(fire[2] * level + middle)
    spans, steps = front.stencils.spans, front.stencils.steps
    clock_s, closes_s = front.space.clock_s, front.space.closes_s
    # Listed first, without a branch that the processor could not predict.
    open_steps, count = front.space.open_steps, np.uint64(0)
    for index in range(spans[np.uint64(drift), 0], spans[np.uint64(drift), 1]):
        open_steps[count] = index
        count += np.uint64(clock_s[np.uint64(cell + steps[index]["target"])] > now)
    for index in range(count):
        step = steps[open_steps[index]]
        latest = clock_s[np.uint64(cell + step["target"])]
        if step["touches"] and _closing_s(closes_s, cell, step) <= now:
            continue
        a, w_x, w_y = _step_metric(front, cell, step, period)
        leaves, x, y, length = _quickest_ray(clock_s, closes_s, steps, cell, step, now, a, w_x, w_y)
        if lead_m > 0.0:
            share = 1.0 - lead_m / length
            x, y, length = share * x, share * y, share * length
        arrives = leaves + a * length - w_x * x - w_y * y
        if leaves < began_s or arrives > ends_s:
            arrives = _through_periods(front, cell, step, period, leaves, x, y, latest)
        if np.float32(arrives) < latest and arrives < _closing_s(closes_s, cell, step):
            _offer(front.space, cell + step["target"], arrives, bucket)
            if len(front.space.came_from):
                _trace(front.space.came_from, clock_s, cell, step, x, y)


@inlined
def _trace(
    came_from: NDArray[np.int32], clock_s: Floats32, cell: int, step: np.void, x: float, y: float
) -> None:
    """Credit a ray to one of the two cells that it left between, by lot, to favour no direction."""
    source, lot = cell, keyed_uniform(0, cell, 0)
    for side in range(2):
        beside = cell + step["beside"][side]
        along = (x - step["x"]) * step["edge_x"][side] + (y - step["y"]) * step["edge_y"][side]
        if along * step["per_edge"][side] ** 2 > lot and clock_s[beside] < 0.0:
            source = beside
    came_from[cell + step["target"]] = came_from[source]


@inlined
def _quickest_ray(
    clock_s: Floats32,
    closes_s: Floats32,
    steps: NDArray[np.void],
    cell: int,
    step: np.void,
    now: float,
    a: float,
    w_x: float,
    w_y: float,
) -> tuple[float, float, float, float]:
    """When the best ray to a step's target leaves, its x and y, and its length.

    It leaves `cell`, or a point on the way from there to a fixed cell beside it.
    """
    ray = now, step["x"], step["y"], step["length"]
    least = a * step["length"]
    for side in range(2):
        beside = cell + step["beside"][side]
        stored = clock_s[np.uint64(beside)]
        earlier_s = now + 1.0 + stored
        edge_x, edge_y, per_edge = (
            step["edge_x"][side],
            step["edge_y"][side],
            step["per_edge"][side],
        )
        # At the best point, this is `a` times the cosine of the angle between ray and edge.
        along = (w_x * edge_x + w_y * edge_y + earlier_s) * per_edge
        within = (along > a * step["cos_near"][side]) & (along < a * step["cos_far"][side])
        if not within & (stored < 0.0):
            continue
        across = math.sqrt(a * a - along * along)
        cost = step["height"][side] * across + along * step["foot"][side]
        other = steps[step["beside_step"][side]]
        if cost < least and (other["touches"] == 0 or _closing_s(closes_s, beside, other) > now):
            least, reach = cost, step["height"][side] / across
            part = (along * reach - step["foot"][side]) * per_edge
            x, y = step["x"] + part * edge_x, step["y"] + part * edge_y
            ray = now - part * earlier_s, x, y, a * reach
    return ray


@inlined
def _through_periods(
    front: _Front,
    cell: int,
    step: np.void,
    period: int,
    leaves: float,
    x: float,
    y: float,
    latest: float,
) -> float:
    """The arrival of a ray that meets a change of weather; infinity if not before `latest`."""
    bounds_s = front.conditions.bounds_s
    time, left, length = leaves, 1.0, math.sqrt(x * x + y * y)
    period = _period_at(bounds_s, leaves, period)
    while time < latest and period < len(bounds_s) - 1:
        a, w_x, w_y = _step_metric(front, cell, step, period)
        whole_s = a * length - w_x * x - w_y * y
        if time + left * whole_s <= bounds_s[period + 1]:
            return time + left * whole_s
        period += 1
        left -= (bounds_s[period] - time) / whole_s
        time = bounds_s[period]
    return math.inf


@inlined
def _step_metric(
    front: _Front, cell: int, step: np.void, period: int
) -> tuple[float, float, float]:
    """`a` and `w` averaged over the cells that a step enters."""
    target = _fire(front, cell + step["target"], period)
    a, w_x, w_y = target[:3]
    for index in range(step["enters"]):
        fire, share = _fire(front, cell + step["cells"][index], period), step["shares"][index]
        a += share * (fire[0] - target[0])
        w_x += share * (fire[1] - target[1])
        w_y += share * (fire[2] - target[2])
    return a, w_x, w_y


@inlined
def _closing_s(closes_s: Floats32, cell: int, step: np.void) -> float:
    """From when something between its ends blocks a step. A diagonal needs one open side."""
    one, other = np.uint64(cell + step["sides"][0]), np.uint64(cell + step["sides"][1])
    closing_s = max(closes_s[one], closes_s[other])
    for index in range(step["touches"]):
        closing_s = min(closing_s, closes_s[np.uint64(cell + step["cells"][index])])
    return float(closing_s)


@inlined
def _fire(front: _Front, cell: int, period: int) -> CellFire:
    kept = front.space.memo[np.uint64(_memo_slot(cell, period))]
    if kept["key"] != (period << 32) + cell:
        _keep_fire(front, cell, period, kept)
    return (
        np.float64(kept["a"]),
        np.float64(kept["w_x"]),
        np.float64(kept["w_y"]),
        np.float64(kept["kw_m"]),
        np.float64(kept["is_free"]),
        np.float64(kept["crowns"]),
    )


@inlined
def _memo_slot(cell: int, period: int) -> int:
    return (cell + period * 20011) & (MEMO_SIZE - 1)


@inlined
def _prefetch_around(front: _Front, cell: int, period: int) -> None:
    """Cells burn in turn all round a large fire, and each would wait for its ground to load."""
    ground, space = front.ground, front.space
    (row, column), stride = _row_column(ground.columns, cell), ground.columns + 2 * REACH
    prefetch(space.gaps, cell)
    for down in range(-2, 3):
        padded, flat = cell + down * stride, (row + down) * ground.columns + column
        prefetch(space.clock_s, padded)
        prefetch(ground.elevation_m, flat)
        if abs(down) < 2:
            prefetch(space.closes_s, padded)
            prefetch(space.memo, _memo_slot(padded - 1, period))
            prefetch(space.memo, _memo_slot(padded + 1, period))
            prefetch(ground.fuel, flat)
            if len(ground.canopy) > 1:
                prefetch(ground.canopy, flat * ground.canopy.shape[1])
                prefetch(ground.sheltered_midflame, flat)
                prefetch(ground.cover, flat)


@apart
def _keep_fire(front: _Front, cell: int, period: int, kept: np.void) -> None:
    kept["key"] = (period << 32) + cell
    row, column = _row_column(front.ground.columns, cell)
    fire = cell_fire(front.ground, front.conditions, row, column, period)
    # The ellipse picks the stencil, whose index nothing else checks.
    if not (_LEAST_S_M < fire[0] < _MOST_S_M and abs(fire[1]) + abs(fire[2]) < 2 * fire[0]):
        raise InputError(_NO_RATE)
    kept["a"], kept["w_x"], kept["w_y"], kept["kw_m"], kept["is_free"], kept["crowns"] = fire


@inlined
def _normal_rate_ms(
    ground: FrontGround, clock_s: Floats32, cell: int, now: float, fire: CellFire
) -> float:
    """The front's speed along its normal: the head's at the head, and less on the flanks."""
    by_x = _lag_s(clock_s, cell, 1, now) / ground.cell_width_m
    by_y = _lag_s(clock_s, cell, ground.columns + 2 * REACH, now) / ground.cell_height_m
    drift = math.sqrt(fire[1] * fire[1] + fire[2] * fire[2])
    head, back = fire[0] - drift, fire[0] + drift
    return 1.0 / min(max(math.sqrt(by_x * by_x + by_y * by_y), head), back)


@inlined
def _lag_s(clock_s: Floats32, cell: int, offset: int, now: float) -> float:
    """How long ago the earlier of two opposite neighbours was fixed; 0 if neither is."""
    one, other = clock_s[np.uint64(cell - offset)], clock_s[np.uint64(cell + offset)]
    stored = max(one, other) if one < 0.0 and other < 0.0 else min(one, other)
    return now + 1.0 + stored if stored < 0.0 else 0.0


@inlined
def _throw_embers(
    front: _Front,
    cell: int,
    now: float,
    period: int,
    bucket: int,
    fire: CellFire,
    intensity_kw_m: float,
) -> None:
    ground, conditions, space = front.ground, front.conditions, front.space
    (row, column), stride = _row_column(ground.columns, cell), ground.columns + 2 * REACH
    seed, key = conditions.seed, ((row + ground.origin_row) << 32) + column + ground.origin_column
    expected = conditions.embers_per_mw_m[period] * min(intensity_kw_m / 1000, _MOST_EMBER_MW_M)
    count = int(expected + keyed_uniform(seed, key, 0))
    if count == 0:
        return
    wind_x, wind_y = _carrying_wind(front, row, column, period)
    wind_ms = direction(wind_x, wind_y)[0]
    for ember in range(count):
        draw = 4 * ember + 1
        first, second = keyed_uniform(seed, key, draw), keyed_uniform(seed, key, draw + 1)
        east_m, north_m = ember_offset_m(
            intensity_kw_m, wind_x, wind_y, first, second, conditions.ember_reach
        )
        to_row = row + keyed_uniform(seed, key, draw + 2) - north_m / ground.cell_height_m
        to_column = column + keyed_uniform(seed, key, draw + 3) + east_m / ground.cell_width_m
        if 0 <= to_row < ground.rows and 0 <= to_column < ground.columns:
            down, right = int(to_row) - row, int(to_column) - column
            target = cell + down * stride + right
            flight_m = direction(right * ground.cell_width_m, down * ground.cell_height_m)[0]
            lights_s = now + flight_m / max(wind_ms, 0.1) + SPOT_DELAY_S
            if lights_s < space.clock_s[target]:
                head_s_m = min(_head_s_m(fire), _head_s_m(_fire(front, target, period)))
                lights_s = max(lights_s, now + flight_m * head_s_m / conditions.ember_lead)
                if lights_s < space.clock_s[target] and not is_held_between(
                    space.gaps, space.closes_s, stride, cell, down, right, now
                ):
                    _light(space, cell, target, lights_s, bucket)


@inlined
def _carrying_wind(front: _Front, row: int, column: int, period: int) -> tuple[float, float]:
    wind_x, wind_y = cell_wind(front.ground, front.conditions, row, column, period)
    return front.conditions.sense * wind_x, front.conditions.sense * wind_y


@inlined
def _head_s_m(fire: CellFire) -> float:
    return fire[0] - math.sqrt(fire[1] * fire[1] + fire[2] * fire[2])


@inlined
def _cross_gaps(
    front: _Front, cell: int, now: float, period: int, bucket: int, fire: CellFire, edge_kw_m: float
) -> None:
    """Flames that meet a barrier or bare ground have one try at the fuel beyond it."""
    ground, conditions, space = front.ground, front.conditions, front.space
    row, column = _row_column(ground.columns, cell)
    wind_x, wind_y = _carrying_wind(front, row, column, period)
    north_m = (row + ground.origin_row) * ground.cell_height_m
    luck = gap_luck(conditions.seed, (column + ground.origin_column) * ground.cell_width_m, north_m)
    if space.gaps[np.uint64(cell)] == BESIDE_BARE:
        most_m = luck * flame_reach_m(edge_kw_m, fire[3] < 0.0, direction(wind_x, wind_y)[0])
        if most_m < min(ground.cell_width_m, ground.cell_height_m):
            return
    drift, heading_x, heading_y = direction(fire[1], fire[2])
    for way in range(9):
        east, north = way % 3 - 1, way // 3 - 1
        offset = east - north * (ground.columns + 2 * REACH)
        if way == 4 or space.gaps[cell + offset] < BARE:
            continue
        step_m, x, y = direction(east * ground.cell_width_m, north * ground.cell_height_m)
        facing_kw_m = abs(fire[3]) * edge_share(drift / fire[0], x * heading_x + y * heading_y)
        kw_m = min(edge_kw_m, facing_kw_m)
        reach_m = luck * flame_reach_m(kw_m, fire[3] < 0.0, wind_x * x + wind_y * y)
        steps = steps_across(
            space.gaps, space.clock_s, space.closes_s, cell, offset, step_m, reach_m
        )
        if steps:
            crossing_s = steps * step_m * (fire[0] - drift) * abs(fire[3]) / facing_kw_m
            _light(space, cell, cell + steps * offset, now + crossing_s, bucket)


@inlined
def _light(space: SolverMemory, source: int, target: int, time_s: float, bucket: int) -> None:
    """Start a fire that no step leads to."""
    if np.float32(time_s) < space.clock_s[target]:
        _offer(space, target, float(np.float32(time_s)), bucket)
        if len(space.came_from):
            space.came_from[target] = space.came_from[source]


@inlined
def _offer(space: SolverMemory, cell: int, time_s: float, bucket: int) -> None:
    """Lower a cell's time and queue it. Its older entries are skipped when their turn comes."""
    space.clock_s[np.uint64(cell)] = time_s
    entry = space.counters[_FREE]
    if entry >= 0:
        space.counters[_FREE] = space.entries[np.uint64(entry), 1]
    else:
        entry = space.counters[_USED]
        if entry == len(space.entries):
            raise MemoryError("The fire's front is longer than the solver's queue.")
        space.counters[_USED] += 1
    due = np.uint64(max(bucket, int(time_s * space.buckets_per_s)))
    space.entries[np.uint64(entry), 0], space.entries[np.uint64(entry), 1] = (
        cell,
        space.buckets[due],
    )
    space.buckets[due] = entry


@inlined
def _take(space: SolverMemory, bucket: int) -> int:
    entry = np.uint64(space.buckets[bucket])
    space.buckets[bucket] = space.entries[entry, 1]
    space.entries[entry, 1], space.counters[_FREE] = space.counters[_FREE], entry
    return int(np.int64(space.entries[entry, 0]))


@inlined
def _next_cell(space: SolverMemory, bucket: int) -> int:
    """The cell that is likely to burn next, or −1 if none is due soon."""
    for ahead in range(bucket, min(bucket + _BUCKETS_AHEAD, len(space.buckets))):
        entry = space.buckets[np.uint64(ahead)]
        while entry >= 0:
            cell = space.entries[np.uint64(entry), 0]
            if space.clock_s[np.uint64(cell)] >= 0.0:
                return int(cell)
            entry = space.entries[np.uint64(entry), 1]
    return -1


@inlined
def _period_at(bounds_s: Floats, time_s: float, period: int) -> int:
    """The period that holds a time, searching from one nearby."""
    while time_s < bounds_s[period]:
        period -= 1
    while period + 2 < len(bounds_s) and time_s >= bounds_s[period + 1]:
        period += 1
    return period


@inlined
def _row_column(columns: int, cell: int) -> tuple[int, int]:
    row, column = divmod(np.uint32(cell), np.uint32(columns + 2 * REACH))
    return int(row) - REACH, int(column) - REACH
