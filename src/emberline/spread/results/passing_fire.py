"""How the fire behaves in each cell as its front passes."""

from typing import NamedTuple

import numpy as np

from emberline.behaviour.fire import flame_length_m
from emberline.behaviour.spotting import LEAST_EMBER_KW_M, far_ember_m
from emberline.runtime.arrays import Floats, Floats32
from emberline.runtime.compiled import lean_kernel
from emberline.weather.periods import WeatherPeriods

SURFACE, PASSIVE_CROWN, ACTIVE_CROWN = 1, 2, 3
"""Numbered as FlamMap's crown fire activity is."""

# The laws rate a head. Flanks weaker than these do not torch, or run through the crowns
# (the intensity classes of Alexander and de Groot 1988).
_TORCHING_KW_M, _CROWNING_KW_M = 350.0, 4000.0


class PassingFire(NamedTuple):
    """Named as a `Forecast`'s fields are."""

    flame_length_m: Floats32
    intensity_kw_m: Floats32
    spread_rate_m_min: Floats32
    fire_type: Floats32
    spotting_distance_m: Floats32


def from_means(
    means: Floats32, arrival_min: Floats32, weather: WeatherPeriods, ember_reach: float
) -> PassingFire:
    """`means` is by cell: intensity, the share that crowns, rate, and the share that is active."""
    kw_m, crowning, rate_ms, active = means.T
    periods = weather.bounds_s[1:-1].searchsorted(60 * arrival_min)
    fire_type = np.select(
        [(active >= 0.5) & (kw_m >= _CROWNING_KW_M), (crowning >= 0.5) & (kw_m >= _TORCHING_KW_M)],
        [ACTIVE_CROWN, PASSIVE_CROWN],
        SURFACE,
    )
    spotting_m = np.zeros(len(kw_m))
    _fill_spotting(kw_m.copy(), weather.wind_speed_ms[periods], ember_reach, spotting_m)
    layers = flame_length_m(kw_m, crowning), kw_m, 60 * rate_ms, fire_type, spotting_m
    return PassingFire(*(np.asarray(layer, np.float32) for layer in layers))


@lean_kernel
def _fill_spotting(
    intensity_kw_m: Floats32, wind_ms: Floats, reach: float, distance_m: Floats
) -> None:
    for cell in range(len(wind_ms)):
        if intensity_kw_m[cell] > LEAST_EMBER_KW_M:
            distance_m[cell] = far_ember_m(intensity_kw_m[cell], wind_ms[cell], reach)
