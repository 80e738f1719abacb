"""Where one ember lands, and whether it lights a fire. The caller supplies the randomness."""

import math

import numpy as np

from emberline.behaviour import units
from emberline.behaviour.fire import direction
from emberline.runtime.arrays import Floats, Floats32
from emberline.runtime.compiled import inlined
from emberline.runtime.display_units import FOOT_M, MPH_MS

MAX_DISTANCE_M = 5000.0
LEAST_EMBER_KW_M = 350.0
SPOT_DELAY_S = 600.0
"""A spot fire takes about this long to grow into a front."""

# The fit grows without bound in both, so it is held at the fiercest fires that it suits.
_MAX_INTENSITY_MW_M = 60.0
_MAX_WIND_MS = 25.0
# Air's density × heat capacity × temperature × √g, in MW/m per m ** 1.5 of plume.
_PLUME_SCALE = 1.2 * 1005.0 * 293.0 * math.sqrt(9.81) / 1e6
_SIDEWAYS_SHARE = 0.1
_ONE_IN_A_HUNDRED = 2.326
# Half-shaded fuel is this much warmer than the air.
_FUEL_WARMING_C = 8.3


@inlined
def ember_distance_m(intensity_kw_m: float, wind10_ms: float, normal: float) -> float:
    """How far downwind an ember lands, for a standard normal draw (0 gives the median).

    This is the lognormal of Sardoy and others (2008) for wind-driven plumes. Their fit for
    buoyant plumes sends embers without limit as the wind drops, so below a Froude number of 1
    the wind-driven distance is scaled by that number instead.
    """
    if intensity_kw_m <= 0.0 or wind10_ms <= 0.0:
        return 0.0
    intensity = min(intensity_kw_m / 1000.0, _MAX_INTENSITY_MW_M)
    wind = min(wind10_ms, _MAX_WIND_MS)
    mean = 1.32 * math.pow(intensity, 0.26) * math.pow(wind, 0.11) - 0.02
    spread = 4.95 * math.pow(intensity, -0.01) * math.pow(wind, -0.02) - 3.48
    froude = wind / math.sqrt(9.81 * math.pow(intensity / _PLUME_SCALE, 2 / 3))
    return min(min(froude, 1.0) * math.exp(mean + spread * normal), MAX_DISTANCE_M)


@inlined
def far_ember_m(intensity_kw_m: float, wind10_ms: float, reach: float) -> float:
    """The distance that one ember in a hundred passes. `reach` is a factor on it."""
    return min(
        reach * ember_distance_m(intensity_kw_m, wind10_ms, _ONE_IN_A_HUNDRED), MAX_DISTANCE_M
    )


def farthest_spot_m(
    intensity_kw_m: Floats, wind10_ms: Floats, cover_m: Floats | Floats32 | float
) -> Floats:
    """Albini's (1983) greatest distance from a wind-driven line of fire, on level ground.

    It is worked in feet and miles, as in Behave. `cover_m` is the height of the trees downwind.
    """
    mph = np.maximum(wind10_ms / (units.WIND_10_M_OVER_20_FT * MPH_MS), 1e-6)
    btu_ft_s = np.maximum(intensity_kw_m, 1e-9) / (units.BTU_PER_FT2_KJ_M2 * FOOT_M)
    loft_ft = 1.055 * np.sqrt(322 * (0.474 * mph) ** -1.01 * btu_ft_s)
    cover_ft = np.maximum(np.maximum(cover_m / FOOT_M, 2.2 * loft_ft**0.337 - 4), 0.1)
    above = np.maximum(loft_ft / cover_ft, 1)
    fall_mi = 0.000718 * mph * np.sqrt(cover_ft) * (0.362 + np.sqrt(above) / 2 * np.log(above))
    drift_mi = 0.000278 * mph * loft_ft**0.643
    burns = (intensity_kw_m > 0) & (wind10_ms > 0)
    return np.asarray(burns * (fall_mi + drift_mi) * 5280 * FOOT_M)


@inlined
def ember_offset_m(
    intensity_kw_m: float,
    wind10_x_ms: float,
    wind10_y_ms: float,
    first: float,
    second: float,
    reach: float,
) -> tuple[float, float]:
    """An ember's flight to grid east and north, from two uniform draws strictly inside (0, 1).

    `reach` is a factor on the distance.
    """
    radius, angle = math.sqrt(-2.0 * math.log(first)), 2.0 * math.pi * second
    wind_ms, downwind_x, downwind_y = direction(wind10_x_ms, wind10_y_ms)
    along = reach * ember_distance_m(intensity_kw_m, wind_ms, radius * math.cos(angle))
    along = min(along, MAX_DISTANCE_M)
    across = _SIDEWAYS_SHARE * along * radius * math.sin(angle)
    return along * downwind_x - across * downwind_y, along * downwind_y + across * downwind_x


def ignition_probability(fine_moisture: Floats | float, temperature_c: Floats | float) -> Floats:
    """Schroeder's (1969) chance that an ember lights fine dead fuel, given the air temperature.

    The moisture is a fraction.
    """
    fuel_c = temperature_c + _FUEL_WARMING_C
    heating = 144.51 - fuel_c * (0.266 + 0.00058 * fuel_c + fine_moisture)
    drying = 18.54 * (1.0 - np.exp(-15.1 * fine_moisture)) + 640.0 * fine_moisture
    surplus = np.maximum(400.0 - heating - drying, 0.0) / 10.0
    return np.asarray(np.minimum(0.000048 / 50.0 * surplus**4.3, 1.0))
