"""Herbaceous and woody fuel moisture of NFDRS 1978 (Burgan 1979) and version 4, north or south."""

import math
from typing import NamedTuple

import numpy as np

from emberline.danger.daily import sun
from emberline.danger.daily.days import Days, days_since
from emberline.danger.site import Site
from emberline.runtime.arrays import Floats, Integers, Mask
from emberline.runtime.compiled import inlined, kernel
from emberline.weather.humidity import deficit_kpa

GREEN_UP_GSI = 0.5
_GSI_DAYS = 21
_DORMANT_AFTER_SNOW_DAYS = 5
_FIRST_FREEZE_DAY = 244  # 1 September in the north, and 1 March in the south.
DORMANT, GREENING, GREEN, DRYING, CURED = range(5)


class Lines(NamedTuple):
    """Slope and intercept of each moisture against X1000, or for wood the 1000-hour moisture."""

    green: tuple[float, float]
    drying_perennial: tuple[float, float]
    drying_annual: tuple[float, float]
    woody: tuple[float, float]
    dormant_woody: float


LINES_BY_CLIMATE_CLASS = {
    1: Lines((12.8, -70.0), (7.4, 11.2), (18.4, -150.5), (7.5, 12.5), 50.0),
    2: Lines((14.0, -100.0), (8.3, -10.3), (19.6, -187.7), (8.2, -5.0), 60.0),
    3: Lines((15.5, -137.5), (9.8, -42.7), (22.0, -245.2), (8.9, -22.5), 70.0),
    4: Lines((17.4, -185.0), (12.2, -93.5), (24.3, -305.2), (9.8, -45.0), 80.0),
}


def growing_season_index(days: Days) -> Floats:
    """Jolly, Nemani and Running (2005), from 0 to 1, with the limits of NFDRS version 4."""

    def ramp(values: Floats, zero: float, one: float) -> Floats:
        return np.clip((values - zero) / (one - zero), 0.0, 1.0)

    dryness = deficit_kpa(days.tmax_c, np.maximum(days.rh_min_pct, 5.0))
    declination = -0.4092797 * np.cos(0.017214 * (days.calendar.day_of_year + 10.25))
    light_s = 86400 / np.pi * sun.sunset_angle(np.radians(days.latitude_deg), declination[:, None])
    daily = ramp(days.tmin_c, -2, 5) * ramp(dryness, 4.1, 0.9) * ramp(light_s, 36000, 39600)
    totals = np.array([np.nan_to_num(daily), ~days.blank]).cumsum(axis=1)
    totals[:, _GSI_DAYS:] -= totals[:, :-_GSI_DAYS].copy()
    return np.where(days.blank, np.nan, np.clip(totals[0] / np.maximum(totals[1], 1), 0.0, 1.0))


def live_moisture(
    days: Days, fm1: Floats, fm1000: Floats, gsi: Floats, site: Site
) -> tuple[Floats, Floats]:
    """Herbaceous and woody moisture in percent.

    Plants green up once a year: on the site's date, or else when the growing
    season index first reaches `GREEN_UP_GSI`. In the south the plants' year begins on 1 July.
    """
    day_of_year = days.calendar.day_of_year[:, np.newaxis]
    plant_day = _plant_day(day_of_year, days.latitude_deg)
    green_up_day = site.green_up_day()
    if green_up_day is None:
        may_green = gsi >= GREEN_UP_GSI
    else:
        may_green = plant_day >= _plant_day(np.array(green_up_day), days.latitude_deg)
    tmin_f, mean_f = 1.8 * days.tmin_c + 32.0, 0.9 * (days.tmin_c + days.tmax_c) + 32.0
    lines, greening_days = LINES_BY_CLIMATE_CLASS[site.climate_class], 7 * site.climate_class
    return _run(
        fm1, fm1000, tmin_f, mean_f, plant_day, may_green, lines, greening_days, site.annual_herbs
    )


def live_moisture_by_gsi(days: Days, gsi: Floats, annual: bool) -> tuple[Floats, Floats]:
    """Version 4's herbaceous and woody moisture in percent. Lasting snow makes both dormant."""
    greenness = np.clip((gsi - GREEN_UP_GSI) / (1.0 - GREEN_UP_GSI), 0.0, 1.0)
    greenness[days_since(~days.snow) >= _DORMANT_AFTER_SNOW_DAYS] = 0.0
    herb = 30.0 + 220.0 * greenness
    if annual:
        plant_day = _plant_day(days.calendar.day_of_year[:, np.newaxis], days.latitude_deg)
        for place, column in enumerate(herb.T):
            for year in np.split(column, 1 + np.flatnonzero(np.diff(plant_day[:, place]) < 0)):
                # Annuals that were lush and have begun to cure do not recover that year.
                curing = np.logical_or.accumulate(year >= 120.0) & (year < 120.0)
                since = np.logical_or.accumulate(curing)
                year[since] = np.fmin.accumulate(year[since])
    return herb, 50.0 + 150.0 * greenness


def cured_by_gsi(gsi: Floats) -> Floats:
    """Version 4's share of the herbs that count as dead."""
    return np.clip((1.0 - gsi) / (1.0 - GREEN_UP_GSI), 0.0, 1.0)


def _plant_day(day_of_year: Integers, latitude_deg: Floats) -> Integers:
    return np.where(latitude_deg < 0, (day_of_year - 182) % 366 + 1, day_of_year)


@inlined
def woody_moisture(lines: Lines, fm1000: float, greenness: float) -> float:
    """Between the dormant value and 200 percent."""
    growing = lines.woody[0] * fm1000 + lines.woody[1]
    return min(200.0, lines.dormant_woody + greenness * max(0.0, growing - lines.dormant_woody))


@inlined
def herb_moisture(
    lines: Lines, stage: int, x1000: float, ceiling: float, annual: bool
) -> tuple[int, float]:
    """The stage and moisture of herbs that have greened up. Annuals stay below `ceiling`."""
    if stage == GREEN:
        moisture = min(250.0, lines.green[0] * x1000 + lines.green[1], ceiling)
        if moisture >= 120.0:
            return stage, moisture
    if stage == CURED and annual:
        return stage, 0.0
    slope, intercept = lines.drying_annual if annual else lines.drying_perennial
    moisture = max(30.0, min(150.0, slope * x1000 + intercept, ceiling))
    if moisture > 30.0 and stage != CURED:
        return DRYING, moisture
    return CURED, (0.0 if annual else moisture)


@inlined
def _next_x1000(x1000: float, fm1000: float, change: float, mean_f: float) -> float:
    """The 1000-hour moisture as plants feel it: slower to rise, and slower in the cold."""
    wetting = 1.0 if change <= 0.0 or fm1000 > 25.0 else 0.167 + 0.033 * fm1000
    return max(2.0, x1000 + wetting * (0.6 if mean_f <= 50.0 else 1.0) * change)


@kernel
def _run(
    fm1: Floats,
    fm1000: Floats,
    tmin_f: Floats,
    mean_f: Floats,
    plant_day: Integers,
    may_green: Mask,
    lines: Lines,
    greening_days: int,
    annual: bool,
) -> tuple[Floats, Floats]:
    herb, woody = np.full(fm1.shape, np.nan), np.full(fm1.shape, np.nan)
    for k in range(fm1.shape[1]):
        stage, greened, age, frosts = DORMANT, False, 0, 0
        x1000 = last_fm1000 = moisture = math.nan
        for day in range(fm1.shape[0]):
            if day > 0 and plant_day[day, k] < plant_day[day - 1, k]:
                stage, greened, frosts = (DORMANT if stage == CURED else stage), False, 0
            dead, logs = fm1[day, k], fm1000[day, k]
            if math.isnan(logs):
                continue
            if may_green[day, k] and not greened:
                # Herbs that never died back go straight to green.
                stage = GREENING if stage in (DORMANT, CURED) else GREEN
                greened, age, x1000, moisture = True, 0, logs, 250.0
            change = 0.0 if math.isnan(last_fm1000) else logs - last_fm1000
            x1000, last_fm1000 = _next_x1000(x1000, logs, change, mean_f[day, k]), logs
            if stage >= GREEN and plant_day[day, k] >= _FIRST_FREEZE_DAY:
                frosts += tmin_f[day, k] <= 32.0001
                if frosts >= 5 or tmin_f[day, k] <= 25.0001:
                    stage = DORMANT
            age += 1
            greenness = 0.0 if stage == DORMANT else 1.0
            if stage == DORMANT:
                moisture = dead
            elif stage == GREENING and age < greening_days:
                greenness = age / greening_days
                green = min(250.0, lines.green[0] * x1000 + lines.green[1])
                moisture = dead + greenness * (green - dead)
            else:
                ceiling = moisture if annual and stage != GREENING else 250.0
                stage, moisture = herb_moisture(lines, max(stage, GREEN), x1000, ceiling, annual)
            herb[day, k] = max(moisture, dead)
            woody[day, k] = woody_moisture(lines, logs, greenness)
    return herb, woody
