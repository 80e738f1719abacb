"""The Fire Behaviour Index of the Australian Fire Danger Rating System, for forest and grass.

It is the head fire's intensity on level ground, on a scale that is anchored at the system's
thresholds. The rate of spread is by the laws that `spread` uses.
"""

import numpy as np
import pandas as pd

from emberline.behaviour.empirical import (
    HEAT_KJ_KG,
    empirical_fire,
    empirical_terms,
    fine_moisture,
    times_of_day,
)
from emberline.behaviour.empirical_fuels import EMPIRICAL_FUELS
from emberline.danger.daily.days import Days
from emberline.danger.indices.stretch import HourStretch, Worked
from emberline.danger.site import Site
from emberline.runtime.arrays import Floats, Floats32
from emberline.runtime.compiled import kernel

FULLY_CURED = "Grass is taken as fully cured all year. Give `curing=` if it is not."
_FUELS = {fuel.name: fuel for fuel in EMPIRICAL_FUELS.values()}
_INDEX = (0, 6, 12, 24, 50, 100, 200)
_KW_M = {
    "eucalypt": (0, 100, 750, 4_000, 10_000, 30_000, 90_000),
    "grassland": (0, 100, 3_000, 9_000, 17_500, 25_000, 90_000),
}
_AFTERNOON_H = 15


def fire_behaviour_index(intensity_kw_m: Floats, law: str) -> Floats:
    """Whole numbers, rounded down. The last stretch of the scale goes on without end."""
    anchors = _KW_M[law]
    beyond = np.maximum(intensity_kw_m - anchors[-1], 0.0) * 100 / (anchors[-1] - anchors[-2])
    return np.asarray(np.floor(np.interp(intensity_kw_m, anchors, _INDEX) + beyond))


def rate(stretch: HourStretch) -> Worked:
    hours, site = stretch.hours, stretch.site
    curing = stretch.curing_pct
    notes = (FULLY_CURED,) if np.isnan(curing[hours.observed]).any() else ()
    by_hour = _indices(
        site,
        (hours.temperature_c, hours.humidity_pct, stretch.wind_ms),
        np.nan_to_num(curing, nan=100.0),
        hours.by_hour(stretch.latest(stretch.daily["drought_factor"], np.nan)),
        _since_1970(hours.dates[:1]) + (np.arange(hours.size) - hours.ahead_of_sun_h) / 24,
        hours.latitude,
    )
    return Worked(by_hour, stretch.daily, stretch.state, notes)


def rate_days(
    days: Days, dates: pd.DatetimeIndex, site: Site, curing_pct: Floats, drought_factor: Floats
) -> dict[str, Floats]:
    """From daily weather: the wind, with the day's highest temperature and lowest humidity."""
    air = days.tmax_c[:, 0], days.rh_min_pct[:, 0], days.wind_ms[:, 0]
    afternoons = _since_1970(dates) + _AFTERNOON_H / 24
    found = _indices(site, air, curing_pct, drought_factor, afternoons, days.latitude_deg[0])
    return {name: np.where(days.blank[:, 0], np.nan, values) for name, values in found.items()}


def _since_1970(dates: pd.DatetimeIndex) -> Floats:
    return np.asarray(dates.to_numpy().astype("datetime64[D]").astype(np.float64))


def _indices(
    site: Site,
    air: tuple[Floats, Floats, Floats],
    curing_pct: Floats,
    drought_factor: Floats,
    solar_days: Floats,
    latitude_deg: float,
) -> dict[str, Floats]:
    temperature_c, humidity_pct, wind_ms = np.nan_to_num(air)
    is_grass = site.fuel_model.startswith("GRASS")
    fuels = _FUELS["EUCALYPT"], _FUELS[site.fuel_model if is_grass else "GRASS-GRAZED"]
    times = times_of_day(solar_days, latitude_deg)
    moistures = np.transpose([fine_moisture(f, temperature_c, humidity_pct, *times) for f in fuels])
    # Until the first drought factor is known, all of the forest's fuel can burn.
    drought_factor = np.nan_to_num(drought_factor, nan=10.0)
    terms = empirical_terms(fuels, moistures, curing_pct, drought_factor)
    forest_ms, grass_ms = (_head_rates_ms(terms, place, wind_ms) for place in range(2))
    forest_kw_m = HEAT_KJ_KG * forest_ms * _forest_load_kg_m2(forest_ms, drought_factor)
    forest = fire_behaviour_index(forest_kw_m, "eucalypt")
    grass = fire_behaviour_index(HEAT_KJ_KG * grass_ms * fuels[1].load_kg_m2, "grassland")
    own = grass if is_grass else forest if site.fuel_model else np.maximum(forest, grass)
    return {"curing": curing_pct, "fbi_forest": forest, "fbi_grass": grass, "fbi": own}


def _forest_load_kg_m2(rate_ms: Floats, drought_factor: Floats) -> Floats:
    """What the system counts as burning in its usual forest, to which its thresholds belong.

    That is 10 t/ha of litter at most and the near-surface fuel, then shrubs 2 m tall and half of a
    canopy 20 m tall as the flames reach them (Cheney and others 2012).
    """
    flame_m = 1.07 * 0.0193 * (3600.0 * rate_ms) ** 0.723 * np.exp(0.64 * 2.0)
    reached = 1.35 + 0.2 * (flame_m > 1.0) + 0.225 * (flame_m > 0.66 * 20.0)
    return np.asarray(drought_factor / 10.0 * reached)


@kernel
def _head_rates_ms(terms: Floats32, fuel: int, wind_ms: Floats) -> Floats:
    found = np.empty(len(wind_ms))
    for period, wind in enumerate(wind_ms):
        found[period] = empirical_fire(terms, period, fuel, wind, 0.0, 0.0, 0.0)[0]
    return found
