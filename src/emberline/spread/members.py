"""The members of an ensemble: each is one guess at how the inputs are wrong."""

from dataclasses import dataclass, fields
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emberline.runtime.arrays import Floats, Floats32
from emberline.runtime.parallel import usable_cores
from emberline.runtime.seeds import generator

MOST_CELLS_AT_ONCE = 200_000_000
"""Each thread that burns has its own copy of the grid's times, so a large grid gets fewer."""

_WANDER_MEMORY_S = 3 * 3600.0


@dataclass(frozen=True)
class Errors:
    """Standard deviations of the errors: degrees for directions, and else of a factor's logarithm.

    The plain ones hold for a whole run. `wander` changes over hours, and `patch` from place to
    place.
    """

    wind_speed: float = 0.2
    wind_direction: float = 12.0
    moisture: float = 0.15
    rate: float = 0.4
    embers: float = 1.0
    pace: float = 1.0
    wander_speed: float = 0.15
    wander_direction: float = 12.0
    patch_rate: float = 0.4
    patch_direction: float = 15.0
    patch_pace: float = 1.0


NO_ERRORS = Errors(*[0.0] * len(fields(Errors)))


@dataclass(frozen=True)
class Member:
    """The defaults are the unperturbed run. A veer turns the wind clockwise."""

    seed: int = 0
    wind_scale: float = 1.0
    wind_veer_deg: float = 0.0
    moisture_scale: float = 1.0
    rate_scale: float = 1.0
    ember_scale: float = 1.0
    pace_scale: float = 1.0
    liveliness: float | None = None
    """A standard normal draw: more of a mapped edge is alight when it is high. None lights all."""
    errors: Errors = NO_ERRORS

    def wind_changes(self, bounds_s: Floats) -> NDArray[np.complex64]:
        """For each period, the complex factor that turns the given wind into this member's."""
        draws = generator(self.seed, 0).standard_normal((len(bounds_s) - 1, 2))
        for period, kept in enumerate(np.exp(-np.diff(bounds_s[:-1]) / _WANDER_MEMORY_S), start=1):
            draws[period] = kept * draws[period - 1] + np.sqrt(1 - kept**2) * draws[period]
        veer = np.radians(self.wind_veer_deg + self.errors.wander_direction * draws[:, 0])
        change = self.wind_scale * np.exp(self.errors.wander_speed * draws[:, 1] - 1j * veer)
        return np.asarray(change, dtype=np.complex64)


class Burn(NamedTuple):
    """One member's fire: flat cell numbers, and for each its arrival and its intensity."""

    cells: NDArray[np.int32]
    arrival_s: Floats32
    intensity_kw_m: Floats32 | None = None
    """Negative in a crown fire."""
    came_from: NDArray[np.int32] | None = None
    """If traced: the place in `cells` of the earlier cell that lit each, or −1 for a source."""


def threads_for(cells: int, wanted: int | None) -> int:
    """How many fires may burn at once on a grid of so many cells."""
    return min(wanted or usable_cores(), max(MOST_CELLS_AT_ONCE // cells, 1))


def draw_members(count: int, seed: int, errors: Errors) -> list[Member]:
    """A Latin hypercube, so that even a few members span each error. One member is unperturbed."""
    if count == 1:
        return [Member(seed)]
    random = generator(seed)
    scores = np.array([NormalDist().inv_cdf((rank + 0.5) / count) for rank in range(count)])
    draws = np.column_stack([random.permutation(scores) for _ in range(6)]).tolist()
    return [
        Member(
            seed=int(random.integers(2**62)),
            wind_scale=float(np.exp(errors.wind_speed * speed)),
            wind_veer_deg=errors.wind_direction * veer,
            moisture_scale=float(np.exp(errors.moisture * moisture)),
            rate_scale=float(np.exp(errors.rate * rate)),
            ember_scale=float(np.exp(errors.embers * embers)),
            pace_scale=float(np.exp(errors.pace * liveliness)),
            liveliness=liveliness,
            errors=errors,
        )
        for speed, veer, moisture, rate, embers, liveliness in draws
    ]
