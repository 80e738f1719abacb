"""Version 4 of the National Fire Danger Rating System, hour by hour."""

import numpy as np

from emberline.danger.daily.hourly import NFDRS_HOUR
from emberline.danger.fuel_models import VERSION_4_MODELS
from emberline.danger.indices import ratings
from emberline.danger.indices.live_fuel import cured_by_gsi, live_moisture_by_gsi
from emberline.danger.indices.sticks import WET_START, stick_moistures
from emberline.danger.indices.stretch import HourStretch, Worked
from emberline.runtime.arrays import Floats
from emberline.runtime.display_units import MPH_MS
from emberline.weather.units import TWENTY_FEET_TO_10_M

SHORT_RECORD_DAYS = 180
_UNDER_SNOW = np.array([[0.0], [99.9], [0.0], [0.0]])
_WEEK_H, _SETTLING_H = 7 * 24, 120 * 24


def rate(stretch: HourStretch) -> Worked:
    hours, site, daily = stretch.hours, stretch.site, stretch.daily
    air = np.array([hours.temperature_c, hours.humidity_pct, hours.solar_wm2, hours.rain_mm])
    air[:, hours.snow & ~np.repeat(stretch.own(stretch.days.snow_is_false), 24)] = _UNDER_SNOW
    start, notes = stretch.state, []
    if not start.size and len(hours.dates) >= SHORT_RECORD_DAYS:
        start = WET_START
    elif not start.size:
        start = _settled(air[:, hours.first : hours.end])
        notes.append("The record is short, so dead fuel starts as its first week would leave it.")
    dead, state = stretch.run(stick_moistures, air, start)
    herb, woody = live_moisture_by_gsi(stretch.days, daily["gsi"], site.annual_herbs)

    # The bed changes once a day, so it is worked once for each row of 24 hours from then on.
    def in_rows(values: Floats) -> Floats:
        return np.pad(values, (24 - NFDRS_HOUR, NFDRS_HOUR), "edge").reshape(-1, 24)

    def once(values: Floats, otherwise: float) -> Floats:
        return stretch.latest(values, otherwise)[:, np.newaxis]

    fm1, fm10, fm100, fm1000, fuel_c = map(in_rows, dead)
    rated = ratings.rate(
        VERSION_4_MODELS[site.fuel_model],
        ratings.Moistures(fm1, fm10, fm100, fm1000, once(woody, 50.0), once(herb, 30.0)),
        cured_by_gsi(once(daily["gsi"], 0.0)),
        in_rows(stretch.wind_ms / TWENTY_FEET_TO_10_M / MPH_MS),
        fuel_c,
        site.slope_class,
        once(daily["kbdi"], site.start_kbdi),
    )
    by_hour = dict(zip(("fm1", "fm10", "fm100", "fm1000"), dead, strict=False))
    by_hour |= {k: v.ravel()[24 - NFDRS_HOUR : -NFDRS_HOUR] for k, v in rated._asdict().items()}
    return Worked(by_hour, daily | {"fm_herb": herb, "fm_woody": woody}, state, tuple(notes))


def _settled(air: Floats) -> Floats:
    """The sticks after months of the first week's weather, without its rain.

    NFDRS4 starts them at 30%, which would hide the danger through all of a short record.
    """
    length = min(air.shape[1] // 24 * 24, _WEEK_H) or air.shape[1]
    months, state = air[:, np.arange(_SETTLING_H // length * length) % length], WET_START.copy()
    months[3] = 0.0
    stick_moistures(months, state)
    return state
