"""The hourly Fire Weather Index system of 2025, with its three indices for grassland.

The equations are those of the Canadian Forest Service's cffdrs-ng.
"""

import functools
import math

import numpy as np

from emberline.behaviour.empirical import curing_effect
from emberline.behaviour.fwi import (
    FFMC_SCALE,
    START_DC,
    START_DMC,
    START_FFMC,
    buildup_index,
    daily_severity_rating,
    duff_wetting,
    ffmc_from_moisture,
    fine_fuel_factor,
    fire_weather_index,
    relaxed,
    relaxed_litter,
    spring_dc,
    wetted_dc,
    wetted_litter,
)
from emberline.danger.daily.hours import EveryHour
from emberline.danger.indices.overwinter import Winters
from emberline.danger.indices.stretch import HourStretch, Worked
from emberline.runtime.arrays import Floats, Mask
from emberline.runtime.compiled import inlined, kernel

_GRASS_KG_M2 = 0.35
_CANOPY_DRIES_H = 5
_START_MOISTURE = FFMC_SCALE * (101.0 - START_FFMC) / (59.5 + START_FFMC)
# The system's own year of grass, every ten days from 11 March. It is that of the boreal plains.
_CANADIAN_CURING = (
    96, 95, 93, 92, 90.5, 88.4, 84.4, 78.1, 68.7, 50.3, 32.9, 23, 22, 21, 20, 25.7, 35, 43, 49.8,
    60, 68, 72, 75, 78.9, 86, 96,
)  # fmt: skip
_CANADIAN_FROM_DEG = 45.0
_IN_SEASON, _OFF_SEASON, _NO_WEATHER = range(3)
_RESULTS = ("ffmc", "dmc", "dc", "isi", "bui", "fwi")


def rate(stretch: HourStretch) -> Worked:
    hours, site, wind_kmh = stretch.hours, stretch.site, 3.6 * stretch.wind_ms
    air = hours.temperature_c, hours.humidity_pct, wind_kmh, hours.rain_mm, hours.solar_wm2 / 1000
    start = stretch.state
    if not start.size:
        ffmc, dmc, dc = site.start_codes
        litter = FFMC_SCALE * (101.0 - ffmc) / (59.5 + ffmc)
        start = np.array([litter, dmc, dc, dc, 0.0, 0.0, _START_MOISTURE, _START_MOISTURE])
    advance = functools.partial(_advance, site.overwinter, *site.overwinter_shares)
    found, state = stretch.run(
        advance, np.array([*air, hours.sun.is_up, *_seasons(stretch)]), start
    )
    by_hour = dict(zip(_RESULTS, found, strict=False))
    curing, standing, notes = _grass_year(hours, stretch.curing_pct)
    by_hour |= _grassland(np.where(standing, found[-1], found[-2]), wind_kmh, curing, standing)
    by_hour |= {"dsr": daily_severity_rating(by_hour["fwi"]), "curing": curing}
    return Worked(by_hour, {}, state, notes)


def _seasons(stretch: HourStretch) -> tuple[Floats, Floats]:
    """Each hour's season, and on the hours at which the codes start again, the winter's rain."""
    days, blank = stretch.days, stretch.hours.blank
    winters = Winters.of(days)
    off_season = np.repeat(stretch.own(winters.off_season), 24)
    spring = stretch.own(winters.spring if stretch.site.overwinter else days.restart)
    winter_mm = np.where(np.repeat(spring, 24), np.repeat(stretch.own(winters.rain_mm), 24), np.nan)
    # Only the first hour of such a day that has weather.
    winter_mm[(~blank).reshape(-1, 24).cumsum(axis=1).ravel() != 1] = np.nan
    return np.where(blank, _NO_WEATHER, off_season).astype(np.float64), winter_mm


def _grass_year(hours: EveryHour, curing: Floats) -> tuple[Floats, Mask, tuple[str, ...]]:
    """Each hour's curing, and whether the grass stands or lies matted by last winter's snow."""
    dates, note = hours.dates, "Grass is taken as fully cured all year"
    usual, standing = np.full(len(dates), 100.0), np.ones(len(dates), np.bool_)
    if hours.latitude >= _CANADIAN_FROM_DEG:
        since = dates.day_of_year.to_numpy() - 70 - dates.is_leap_year
        usual = np.interp(since / 10, np.arange(len(_CANADIAN_CURING)), _CANADIAN_CURING)
        standing = dates.month.to_numpy() >= 7
        note = "Grass follows the system's Canadian year, and so is green from June to September"
    guessed = np.isnan(curing)
    notes = (f"{note}. Give `curing=` if it is not.",) if guessed[hours.observed].any() else ()
    return np.where(guessed, np.repeat(usual, 24), curing), np.repeat(standing, 24), notes


def _grassland(
    moisture: Floats, wind_kmh: Floats, curing_pct: Floats, standing: Mask
) -> dict[str, Floats]:
    """The rate is that of Cheney, Gould and Catchpole (1998), as this system rounds it."""
    cured = np.where(curing_pct >= 20.0, curing_effect(curing_pct), 0.0)
    by_wind = 1.49 + 0.075 * 0.75 * wind_kmh
    flaming = np.minimum(cured / (1.0 + np.exp(0.11 * moisture - by_wind)), 1.0 - 1e-12)
    with np.errstate(divide="ignore"):
        # The moisture at which fully cured grass would be as likely to flame.
        as_if = np.minimum((by_wind - np.log(flaming / (1.0 - flaming))) / 0.11, 250.0)
    light = 0.054 + np.where(standing, 0.269, 0.209) * wind_kmh
    excess = np.maximum(wind_kmh - 5.0, 0.0) ** 0.844
    strong = np.where(standing, 1.4 + 0.838 * excess, 1.1 + 0.715 * excess)
    is_light = wind_kmh < 9.5 - 1e-9  # Under 10 km/h, once it is rounded.
    damp = np.where(is_light, 0.6838 - 0.0342 * moisture, 0.547 - 0.0228 * moisture)
    dryness = np.where(moisture < 12.0, np.exp(-0.108 * moisture), damp.clip(0) * (moisture < 23.9))
    m_min = 16.67 * np.where(wind_kmh < 5.0, light, strong) * dryness * cured
    kw_m = 300.0 * _GRASS_KG_M2 * m_min
    return {
        "gfmc": 59.5 * (250.0 - as_if) / (FFMC_SCALE + np.maximum(as_if, -100.0)),
        "grass_spread_index": 1.11 * m_min,
        "gfwi": np.where(kw_m > 100.0, np.log(np.maximum(kw_m, 100.0) / 60.0) / 0.14, kw_m / 25.0),
    }


@kernel
def _advance(overwinter: bool, kept: float, soaked: float, inputs: Floats, state: Floats) -> Floats:
    """Rows of `_RESULTS`, and of the moistures of matted and of standing grass."""
    found = np.full((8, inputs.shape[1]), np.nan)
    litter, dmc, dc, autumn_dc, shower_mm, dry_h, matted, standing = state
    for hour in range(inputs.shape[1]):
        celsius, humidity, wind, rain, solar_kw, is_day, season, winter_mm = inputs[:, hour]
        if season == _NO_WEATHER:
            continue
        if not math.isnan(winter_mm):
            litter = matted = standing = _START_MOISTURE
            dmc, dc = START_DMC, START_DC
            if overwinter:
                dc = spring_dc(autumn_dc, winter_mm, kept, soaked)
        # Each layer loses the first of a shower, which ends after some dry hours.
        dry_h = 0.0 if rain > 0.0 else dry_h + 1.0
        earlier_mm = 0.0 if dry_h >= _CANOPY_DRIES_H else shower_mm
        shower_mm = np.rint(1e6 * (earlier_mm + rain)) / 1e6  # 0.6 + 2.2 must not pass 2.8.
        if rain > 0.0 and shower_mm > 0.5:
            litter = wetted_litter(litter, min(rain, shower_mm - 0.5))
        if rain > 0.0 and shower_mm > 1.5:
            net_mm = 0.92 * shower_mm - 1.27 if earlier_mm <= 1.5 else 0.92 * rain
            wetness = math.exp(-dmc / 43.43) + duff_wetting(dmc, net_mm) / 280.0
            dmc = max(0.0, -43.43 * math.log(wetness))
        if rain > 0.0 and shower_mm > 2.8:
            dc = wetted_dc(dc, 0.83 * shower_mm - 1.27 if earlier_mm <= 2.8 else 0.83 * rain)
        litter = relaxed_litter(litter, celsius, humidity, wind, 0.1158)
        if is_day and celsius > 0.0:
            dmc += 2.22e-4 * celsius * (100.0 - humidity)
            dc += 0.015 * celsius + 3.0 / 16.0
        if season == _IN_SEASON:
            autumn_dc = dc
        matted = _next_grass(matted, celsius, humidity, wind, rain, solar_kw)
        standing = _next_grass(standing, celsius, humidity, wind, 0.06 * rain, 0.0)
        ffmc, bui = ffmc_from_moisture(litter), buildup_index(dmc, dc)
        gusty = 12.0 * (1.0 - math.exp(-0.0818 * (wind - 28.0))) if wind >= 40.0 else 0.0
        isi = fine_fuel_factor(ffmc) * (gusty or math.exp(0.05039 * wind))
        for row, value in enumerate(
            (ffmc, dmc, dc, isi, bui, fire_weather_index(isi, bui), matted, standing)
        ):
            found[row, hour] = value
    for row, value in enumerate((litter, dmc, dc, autumn_dc, shower_mm, dry_h, matted, standing)):
        state[row] = value
    return found


@inlined
def _next_grass(
    moisture: float, air_c: float, air_pct: float, wind_kmh: float, rain_mm: float, solar_kw: float
) -> float:
    """Cured grass's moisture after an hour (Wotton 2009)."""
    moisture = min(moisture + 100.0 * rain_mm / _GRASS_KG_M2, 250.0)
    celsius = air_c + 17.9 * max(solar_kw, 0.0) * math.exp(-0.034 * wind_kmh)
    humidity = air_pct * 10.0 ** (7.5 * (air_c / (air_c + 237.0) - celsius / (celsius + 237.0)))
    warmth = 0.27 * (26.7 - celsius) * (1.0 - math.exp(-0.115 * humidity))
    drying = 1.62 * humidity**0.532 + 13.7 * math.exp((humidity - 100.0) / 13.0) + warmth
    wetting = 1.42 * humidity**0.512 + 12.0 * math.exp((humidity - 100.0) / 18.0) + warmth
    return relaxed(moisture, drying, wetting, celsius, humidity, wind_kmh, 0.389633)
