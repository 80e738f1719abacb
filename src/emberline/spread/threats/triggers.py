"""The line at which a place must leave, after Cova and others (2005).

A fast fire is run backwards from the place for the lead time, through each part of the run's
weather. The forecast's own members then test that line, and push it out if they outrun it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from emberline.geo.grid import MapGrid
from emberline.runtime.arrays import Floats, Integers, Mask
from emberline.spread.ensemble import EARLY, NEVER, Ensemble
from emberline.spread.front.engine import Front
from emberline.spread.perturbations import ONE_IN_TEN, Errors, Member
from emberline.spread.results.forecast import Forecast
from emberline.spread.results.isochrones import outline
from emberline.spread.results.reach import farthest_m
from emberline.spread.results.threats import Trigger

PROMISE = (
    "A trigger line gives its lead time in nine in ten of the members that reach the place. It "
    "allows for {}. A spot fire inside it counts as crossing it."
)
FREE_FIRE = "a fast fire that nobody fights, in this forecast's weather alone"
HELD_FIRE = "the fastest tenth of the members, in all of which the fire is fought"
TOO_CLOSE = (
    "With no weather, the trigger lines rest on a fire that crews hold. They are too close for one "
    "that gets away: give `weather=`."
)

_MOST_SPANS, _MOST_WEATHERS, _MOST_TIMES = 8, 20, 48
_SMOOTHED_CELLS = 3


class Backwards(NamedTuple):
    """The fronts that are run backwards, one for each weather, and how their members differ."""

    weathers: int
    front: Callable[[int], Front]
    errors: Errors


def first_zones(
    places: Sequence[Integers], lead_h: float, forecast: Forecast, backwards: Backwards | None
) -> list[Mask]:
    """For each place's cells, the ground from which a fast fire gets to them in the lead time."""
    grid = forecast.landscape.grid
    if backwards is None:
        run_m = _longest_run_m(forecast, 60 * lead_h)
        return [_distance_m(_mask(cells, grid), grid) <= run_m for cells in places]
    weathers = np.unique(np.linspace(0, backwards.weathers - 1, _MOST_WEATHERS).round().astype(int))
    spans = _MOST_SPANS if len(weathers) == 1 else _MOST_SPANS // 2
    counts = np.zeros((len(places), *grid.shape), np.uint8)
    for front in map(backwards.front, weathers.tolist()):
        for own, cells in zip(counts, places, strict=True):
            own += _mask(_reaching(cells, 3600 * lead_h, front, backwards.errors, spans), grid)
    least = math.ceil(round(EARLY * len(weathers), 6))
    return [(own >= least) | _mask(cells, grid) for own, cells in zip(counts, places, strict=True)]


def trigger_of(
    name: str,
    zone: Mask,
    ticks: NDArray[np.uint16],
    lead_h: float,
    grid: MapGrid,
    ensemble: Ensemble,
) -> Trigger:
    """From one of the `first_zones`, and the `ticks` at which each member reaches its place."""
    distance_m = _distance_m(zone, grid)
    lead = math.ceil(3600 * lead_h / ensemble.tick_s)
    shortfalls_m = [
        ensemble.least_by(int(member), int(ticks[member]) - lead, distance_m)
        for member in np.flatnonzero(ticks != NEVER)
    ]
    further_m = np.quantile(shortfalls_m or [0], 1 - EARLY, method="higher")
    # Widened and shrunk again, so that the line does not wind around each patch of slow fuel.
    smooth_m = _SMOOTHED_CELLS * grid.cell_width_m
    wide = ndimage.binary_fill_holes(distance_m <= further_m + smooth_m)
    shrunk = ndimage.binary_erosion(wide, iterations=_SMOOTHED_CELLS, border_value=1)
    zone = shrunk | (distance_m <= further_m)
    crossed = ensemble.first_ticks(zone)
    (early_min,) = ensemble.quantiles_min(crossed, (EARLY,))
    return Trigger(
        name, lead_h, outline(zone, grid), float(np.mean(crossed != NEVER)), float(early_min)
    )


def _reaching(cells: Integers, lead_s: float, front: Front, errors: Errors, spans: int) -> Integers:
    """The cells from which a fire at the fastest tenth's rate gets to these within `lead_s`."""
    fast = Member(rate_scale=math.exp(ONE_IN_TEN * errors.fast_rate), tilt=errors.tilt)
    conditions, found = front.conditions(fast), []
    conditions = conditions._replace(course=conditions.course._replace(is_fought=False), sense=-1.0)
    never_paused = replace(front, clock=None)
    for first_s in _spans_s(front, lead_s)[-spans:]:
        during = conditions._replace(bounds_s=(conditions.bounds_s - first_s).clip(0, lead_s))
        burn = never_paused.burn_from(cells, during)
        found.append(burn.cells[burn.arrival_s <= lead_s])
    return np.concatenate(found)


def _spans_s(front: Front, lead_s: float) -> Floats:
    """When each span of the run's weather begins, the worst last. Neighbours overlap by half."""
    bounds_s = front.burning_bounds_s
    last_s = max(bounds_s[-1] - lead_s, 0)
    firsts_s = np.linspace(0, last_s, math.ceil(2 * last_s / lead_s) + 1)
    so_far = np.cumsum([0, *front.period_weights])
    weights = np.interp(firsts_s + lead_s, bounds_s, so_far) - np.interp(firsts_s, bounds_s, so_far)
    return firsts_s[np.argsort(weights)]


def _longest_run_m(forecast: Forecast, lead_min: float) -> float:
    """How far the early arrival's head goes in any one span of this length."""
    alight, grid = forecast.fire.alight, forecast.landscape.grid
    last_min = max(forecast.weather.duration_s / 60 - lead_min, 0)

    def head_m(minute: float) -> float:
        return farthest_m((forecast.arrival_early_min <= minute) | alight, alight, grid)

    firsts = np.linspace(0, last_min, min(math.ceil(2 * last_min / lead_min) + 1, _MOST_TIMES))
    return max(head_m(first + lead_min) - head_m(first) for first in firsts)


def _mask(cells: Integers, grid: MapGrid) -> Mask:
    mask = np.zeros(grid.shape, bool)
    mask.flat[cells] = True
    return mask


def _distance_m(zone: Mask, grid: MapGrid) -> Floats:
    return np.asarray(
        ndimage.distance_transform_edt(~zone, (grid.cell_height_m, grid.cell_width_m))
    )
