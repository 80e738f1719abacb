"""The members of an ensemble: each is one guess at how the inputs are wrong."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emberline.runtime.arrays import Floats, Floats32
from emberline.runtime.parallel import usable_cores
from emberline.runtime.seeds import generator
from emberline.runtime.workers import Workers

MOST_CELLS_AT_ONCE = 200_000_000
"""Each thread that burns has its own copy of the grid's times, so a large grid gets fewer."""

ONE_IN_TEN = NormalDist().inv_cdf(0.9)

_WANDER_MEMORY_S = 3 * 3600.0
# Measured runs say nothing of rates rarer than one in fifty.
_RAREST = NormalDist().inv_cdf(0.98)
# Irrational steps spread each other error evenly over the members of like rate.
_STEPS = ((5**0.5 - 1) / 2, 2**0.5, 3**0.5, 7**0.5, 6**0.5)


@dataclass(frozen=True)
class Errors:
    """Standard deviations: in degrees for a direction, and else of a factor's logarithm."""

    wind_speed: float = 0.0
    wind_direction: float = 0.0
    wander_direction: float = 0.0
    """This one changes over hours. The others hold for the whole run."""
    moisture: float = 0.0
    slow_rate: float = 0.0
    fast_rate: float = 0.0
    """Of the members that are slower than the likeliest rate, and of those that are faster."""
    tilt: float = 0.0
    """The power of `cell_fire.wind_share` by which the fastest tenth's gain falls."""


NO_ERRORS = Errors()


@dataclass(frozen=True)
class Member:
    """The defaults are the unperturbed run. A veer turns the wind clockwise."""

    seed: int = 0
    wind_scale: float = 1.0
    wind_veer_deg: float = 0.0
    moisture_scale: float = 1.0
    rate_scale: float = 1.0
    tilt: float = 0.0
    luck: float | None = None
    """A standard normal draw: crews hold more of the edge when it is high."""
    side: int = 1
    """1 or −1. Two members of one seed and opposite sides err in opposite ways."""
    errors: Errors = NO_ERRORS
    start: int | None = None
    """The flat number of the one cell that it lights, in place of the ignition."""
    weather_rank: float = 0.5
    """Which of several weathers it has, from 0 for the mildest towards 1 for the most severe."""

    def wind_changes(self, bounds_s: Floats) -> NDArray[np.complex64]:
        """For each period, the complex factor that turns the given wind into this member's."""
        draws = self.side * generator(self.seed, 0).standard_normal(len(bounds_s) - 1)
        for period, kept in enumerate(np.exp(-np.diff(bounds_s[:-1]) / _WANDER_MEMORY_S), start=1):
            draws[period] = kept * draws[period - 1] + np.sqrt(1 - kept**2) * draws[period]
        veer = np.radians(self.wind_veer_deg + self.errors.wander_direction * draws)
        return np.asarray(self.wind_scale * np.exp(-1j * veer), dtype=np.complex64)


class Burn(NamedTuple):
    """One member's fire: flat cell numbers, and for each its arrival and its intensity."""

    cells: NDArray[np.int32]
    arrival_s: Floats32
    intensity_kw_m: Floats32 | None = None
    """Negative in a crown fire."""
    came_from: NDArray[np.int32] | None = None
    """If traced: the place in `cells` of the earlier cell that lit each, or −1 for a source."""
    rate_ms: Floats32 | None = None
    """Of the front along its normal, on the map. Negative in an active crown fire."""


def threads_for(cells: int, wanted: int | None) -> int:
    """How many fires may burn at once on a grid of so many cells."""
    return min(wanted or usable_cores(), max(MOST_CELLS_AT_ONCE // cells, 1))


def workers_for(cells: int, workers: Workers) -> Workers:
    """As `threads_for`. A cluster's workers have their own memory."""
    return workers if workers.scheduler else Workers(threads=threads_for(cells, workers.threads))


def draw_members(count: int, seed: int, errors: Errors) -> list[Member]:
    """A Latin hypercube of opposite pairs. The seed sets only what comes and goes, and the embers.

    With an odd count, the last member has no error that lasts the whole run.
    """
    if count == 1:
        return [Member(seed)]
    pairs = count // 2
    scores = np.array([NormalDist().inv_cdf((rank + 0.5) / count) for rank in range(pairs)])
    halves = [scores]
    for step in _STEPS:
        places = step * np.arange(1, pairs + 1) % 1
        ranks = np.argsort(np.argsort(np.minimum(places, 1 - places)))
        halves.append(scores[ranks] * np.where(places < 0.5, 1, -1))
    seeds = generator(seed).integers(2**62, size=pairs + 1).tolist()
    members = [
        _member(pair_seed, side, errors, *(side * draws).tolist())
        for pair_seed, draws in zip(seeds, np.column_stack(halves), strict=False)
        for side in (1, -1)
    ]
    return members + [Member(seeds[-1], luck=0.0, errors=errors)] * (count % 2)


def _member(
    seed: int,
    side: int,
    errors: Errors,
    rate: float,
    veer: float,
    luck: float,
    speed: float,
    damp: float,
    weather: float,
) -> Member:
    rate = min(rate, _RAREST)
    return Member(
        seed=seed,
        wind_scale=math.exp(errors.wind_speed * speed),
        wind_veer_deg=errors.wind_direction * veer,
        moisture_scale=math.exp(errors.moisture * damp),
        rate_scale=math.exp(rate * (errors.fast_rate if rate > 0 else errors.slow_rate)),
        tilt=errors.tilt * min(max(rate / ONE_IN_TEN, 0), 1),
        luck=luck,
        side=side,
        weather_rank=NormalDist().cdf(weather),
        errors=errors,
    )
