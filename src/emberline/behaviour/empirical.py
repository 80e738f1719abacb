"""The rate laws of `empirical_fuels`. Inside, winds are in km/h and moistures in percent.

- Grassland: Cheney, Gould and Catchpole (1998), with the curing curve of Cruz and others (2015).
- Shrubland: Anderson and others (2015).
- Eucalypt forest: Vesta Mk 2 (Cruz and others 2022).
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from emberline.behaviour.ellipse import MAX_LENGTH_TO_BREADTH, eccentricity, length_to_breadth
from emberline.behaviour.empirical_fuels import EmpiricalFuel
from emberline.behaviour.fast_math import exp, power
from emberline.behaviour.fire import CrowningFire, direction
from emberline.runtime.arrays import Floats, Floats32, Mask
from emberline.runtime.compiled import inlined

HEAT_KJ_KG = 18_600.0
STEEPEST_DEG = 20.0
"""The slope factor was not fitted on steeper ground, and is held there."""

_LAWS = ("grassland", "shrubland", "eucalypt")
_GRASSLAND, _SHRUBLAND, _EUCALYPT = range(3)
# Columns of the table. Each law says in `_row` what its three coefficients are.
_LAW, _EXPOSURE, _LOAD_KG_M2, _MOISTURE_EFFECT, _FIRST, _SECOND, _THIRD, _TERMS = range(8)
# What a forest fire also burns once it is in the understorey, and then in the crowns.
_ELEVATED_KG_M2, _CROWN_KG_M2 = 0.4, 0.3


def curing_effect(curing_pct: Floats | float) -> Floats:
    """Grass's rate as a share of that when it is fully cured."""
    return np.asarray(1.036 / (1 + 103.989 * np.exp(-0.0996 * (curing_pct - 20))))


def times_of_day(days: Floats, latitude_deg: float) -> tuple[Mask, Mask]:
    """`sunny` and `night` for `fine_moisture`, at times in days since 1970 by the sun's clock."""
    solar_h, is_summer = days % 1 * 24, (np.abs(days % 365.2425 - 182) < 92) == (latitude_deg > 0)
    return is_summer & (np.abs(solar_h - 14.5) < 2.5), np.abs(solar_h - 12.5) > 6.5


def fine_moisture(
    fuel: EmpiricalFuel, temperature_c: Floats, humidity_pct: Floats, sunny: Mask, night: Mask
) -> Floats:
    """The dead fine fuel moisture that a law was fitted with, as a fraction.

    The sources are McArthur (1966) for grass, Anderson and others (2015) for shrubs, and Matthews
    and others (2010) for forest litter. `sunny` marks the afternoons of the warm half of the year.
    """
    if fuel.law == "grassland":
        percent = 9.58 - 0.205 * temperature_c + 0.138 * humidity_pct
    elif fuel.law == "shrubland":
        percent = 4.37 + (0.161 - 0.027 * sunny) * humidity_pct - 0.1 * (temperature_c - 25)
    else:
        in_sun = 2.76 + 0.124 * humidity_pct - 0.0187 * temperature_c
        by_day = 3.60 + 0.169 * humidity_pct - 0.0450 * temperature_c
        by_night = 3.08 + 0.198 * humidity_pct - 0.0483 * temperature_c
        percent = np.select([sunny, night], [in_sun, by_night], by_day)
    return np.asarray(np.maximum(percent, 2.0) / 100)


def empirical_terms(
    fuels: Sequence[EmpiricalFuel],
    moistures: ArrayLike,
    curing_pct: Floats | float = 100.0,
    drought_factor: Floats | float = 10.0,
) -> Floats32:
    """The table that `empirical_fire` reads, from dead fine moistures [period, fuel]."""
    percent = 100 * np.asarray(moistures, dtype=np.float64)
    table = np.empty((len(percent), len(fuels), _TERMS), np.float32)
    for place, fuel in enumerate(fuels):
        row = _row(fuel, percent[:, place], curing_pct, drought_factor)
        for column, values in enumerate((_LAWS.index(fuel.law), fuel.exposure, *row)):
            table[:, place, column] = values
    return table


def _row(
    fuel: EmpiricalFuel,
    moisture: Floats,
    curing_pct: Floats | float,
    drought_factor: Floats | float,
) -> tuple[float | Floats, ...]:
    """The load that burns, the effect of moisture and the three coefficients."""
    if fuel.law == "grassland":
        scale = fuel.exposure * curing_effect(curing_pct)
        in_light_wind, in_wind = (
            scale * np.where(moisture < 12, np.exp(-0.108 * moisture), damp.clip(0))
            for damp in (0.684 - 0.0342 * moisture, 0.547 - 0.0228 * moisture)
        )
        # The coefficients are the effect up to 10 km/h, and the rate's rise below and above 5.
        rises = (0.269, 0.838) if fuel.standing else (0.209, 0.715)
        return fuel.load_kg_m2, in_wind, in_light_wind, *rises
    if fuel.law == "shrubland":
        return fuel.load_kg_m2, fuel.height_m**0.22 * np.exp(-0.076 * moisture), 0, 0, 0
    available = 1.008 / (1 + 104.9 * np.exp(-0.9306 * drought_factor))
    curve = np.polyval([-0.00003467, 0.001853, -0.03106, 0.1206, 0.9082], moisture)
    effect = available * np.select([moisture <= 4.1, moisture > 24], [1, 0], curve)
    # The coefficients are the scales of phases 1 and 2, and the log odds of phase 2 in calm air.
    load = fuel.load_kg_m2
    scales = 0.05024 * load**0.79928, 0.19591 * load**0.4672 * fuel.height_m**0.495
    return available * load, effect, *scales, -23.9315 + 12.0822 * effect + 9.5236 * load


@inlined
def empirical_fire(
    terms: Floats32,
    period: int,
    fuel: int,
    wind10_x_ms: float,
    wind10_y_ms: float,
    slope_x: float,
    slope_y: float,
) -> CrowningFire:
    """The head fire in one cell. The wind is the open wind at 10 m."""
    wind_ms, downwind_x, downwind_y = direction(wind10_x_ms, wind10_y_ms)
    wind, law = 3.6 * wind_ms, terms[period, fuel, _LAW]
    load, crown_fraction = float(terms[period, fuel, _LOAD_KG_M2]), 0.0
    if law == _EUCALYPT:
        rate_kmh, in_understorey, crown_fraction = _eucalypt(terms, period, fuel, wind)
        load += in_understorey * _ELEVATED_KG_M2 + crown_fraction * _CROWN_KG_M2
        shape = 0.9286 * exp(0.0505 * wind) if wind < 25.0 else 0.1143 * wind + 0.4143
    else:
        if law == _GRASSLAND:
            rate_kmh = _grassland(terms, period, fuel, wind)
        else:
            rate_kmh = _shrubland(terms, period, fuel, wind)
        shape = 1.1 * power(wind, 0.464)
    shape = min(max(shape, 1.0), MAX_LENGTH_TO_BREADTH)
    factor, x, y, shape = _on_slope(shape, downwind_x, downwind_y, slope_x, slope_y)
    head_ms = factor * rate_kmh / 3.6
    return head_ms, x, y, shape, HEAT_KJ_KG * load * head_ms, crown_fraction


@inlined
def _grassland(terms: Floats32, period: int, fuel: int, wind: float) -> float:
    effect = terms[period, fuel, _MOISTURE_EFFECT if wind > 10.0 else _FIRST]
    rate = 0.054 + terms[period, fuel, _SECOND] * min(wind, 5.0)
    return float(effect * (rate + terms[period, fuel, _THIRD] * power(max(wind - 5.0, 0.0), 0.844)))


@inlined
def _shrubland(terms: Floats32, period: int, fuel: int, wind: float) -> float:
    """Under 5 km/h, the rate falls in a straight line to that of calm air."""
    m_min = 5.67 * power(terms[period, fuel, _EXPOSURE] * max(wind, 5.0), 0.91)
    m_min = 5.0 + (m_min - 5.0) * min(wind / 5.0, 1.0)
    return float(0.06 * m_min * terms[period, fuel, _MOISTURE_EFFECT])


@inlined
def _eucalypt(terms: Floats32, period: int, fuel: int, wind: float) -> tuple[float, float, float]:
    """The rate, and the chances that the fire is past phase 1 and in phase 3."""
    effect, below = terms[period, fuel, _MOISTURE_EFFECT], terms[period, fuel, _EXPOSURE] * wind
    by_wind = terms[period, fuel, _FIRST] * power(below - 1.0, 0.92628) if below > 2.0 else 0.0
    first = effect * (0.03 + by_wind)
    second = effect * terms[period, fuel, _SECOND] * power(below, 0.8257)
    third = effect * 0.05235 * power(wind, 1.19128)
    past_first = 1.0 / (1.0 + exp(-terms[period, fuel, _THIRD] - 1.7033 * below))
    in_third = 1.0 / (1.0 + exp(32.3074 - 0.2951 * wind - 26.8734 * effect))
    if past_first < 0.5 or second < 0.3:
        in_third = 0.0
    # Phase 2's curve goes through zero, and calm air does not put a fire out.
    rate = first + past_first * max(second - first, 0.0)
    return rate + in_third * (third - rate), past_first, in_third


@inlined
def _on_slope(
    shape: float, downwind_x: float, downwind_y: float, slope_x: float, slope_y: float
) -> tuple[float, float, float, float]:
    """The factor on the head's rate, its heading and its length to breadth.

    The rate doubles with each 10° uphill (McArthur), and falls downhill so that a hill takes as
    long to cross as level ground (Sullivan and others 2014). That alone is an ellipse, which is
    joined to the wind's. The result is exact in calm air, and for the head when both agree.
    """
    steepness, uphill_x, uphill_y = direction(slope_x, slope_y)
    angle = min(math.atan(steepness), math.radians(STEEPEST_DEG))
    by_slope = 1.0 - exp(-angle * (math.log(2.0) / math.radians(10.0)))
    by_wind = eccentricity(shape)
    wind, slope = by_wind / (1.0 - by_wind), by_slope / (1.0 - by_slope)
    pull, x, y = direction(
        wind * downwind_x + slope * uphill_x, wind * downwind_y + slope * uphill_y
    )
    off_wind = (1.0 - by_wind) / (1.0 - by_wind * (x * downwind_x + y * downwind_y))
    factor = off_wind / (1.0 - by_slope * (x * uphill_x + y * uphill_y))
    return factor, x, y, length_to_breadth(pull / (1.0 + pull))
