"""The daily Canadian Forest Fire Weather Index system (Van Wagner 1987).

Constants and latitude bands are those of the Canadian Forest Service's cffdrs package. Inputs are
the noon temperature, humidity and 10 m wind, and the rain of the 24 hours before noon.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from emberline.behaviour.fast_math import vector_exp as exp
from emberline.behaviour.fast_math import vector_log as log
from emberline.behaviour.fast_math import vector_power as power
from emberline.runtime.arrays import Floats, Integers, Mask
from emberline.runtime.compiled import inlined, kernel

START_FFMC, START_DMC, START_DC = 85.0, 6.0, 15.0
FFMC_SCALE = 250.0 * 59.5 / 101.0
_LN10 = math.log(10.0)

_DMC_NORTH = (6.5, 7.5, 9.0, 12.8, 13.9, 13.9, 12.4, 10.9, 9.4, 8.0, 7.0, 6.0)
_DMC_NORTH_SUBTROPICS = (7.9, 8.4, 8.9, 9.5, 9.9, 10.2, 10.1, 9.7, 9.1, 8.6, 8.1, 7.8)
_DMC_SOUTH_SUBTROPICS = (10.1, 9.6, 9.1, 8.5, 8.1, 7.8, 7.9, 8.3, 8.9, 9.4, 9.9, 10.2)
_DMC_SOUTH = (11.5, 10.5, 9.2, 7.9, 6.8, 6.2, 6.5, 7.4, 8.7, 10.0, 11.2, 11.8)
_DC_NORTH = (-1.6, -1.6, -1.6, 0.9, 3.8, 5.8, 6.4, 5.0, 2.4, 0.4, -1.6, -1.6)

# One day's work for a strip of places sits in one record. Its fields are at fixed offsets, so the
# compiler can see that they do not overlap, and vectorises the loop over places.
STRIP = 64
_STRIP_FIELDS = (
    "temperature",
    "humidity",
    "wind",
    "rain",
    "dmc_hours",
    "dc_term",
    "ffmc",
    "dmc",
    "dc",
)
_STRIP_TYPE = np.dtype(
    [*((name, np.float64, STRIP) for name in _STRIP_FIELDS), ("results", np.float64, (6, STRIP))],
    align=True,
)


class FwiSeries(NamedTuple):
    """The three moisture codes and the three behaviour indices, one value a day."""

    ffmc: Floats
    dmc: Floats
    dc: Floats
    isi: Floats
    bui: Floats
    fwi: Floats


@inlined
def dmc_day_length(latitude_deg: float, month: int) -> float:
    """The effective hours of drying in `month` (1 to 12)."""
    if latitude_deg > 30.0:
        return _DMC_NORTH[month - 1]
    if latitude_deg > 10.0:
        return _DMC_NORTH_SUBTROPICS[month - 1]
    if latitude_deg > -10.0:
        return 9.0
    if latitude_deg > -30.0:
        return _DMC_SOUTH_SUBTROPICS[month - 1]
    return _DMC_SOUTH[month - 1]


@inlined
def dc_day_length(latitude_deg: float, month: int) -> float:
    """The seasonal term of the Drought Code's evaporation in `month` (1 to 12)."""
    if latitude_deg > 20.0:
        return _DC_NORTH[month - 1]
    if latitude_deg > -20.0:
        return 1.4
    return _DC_NORTH[(month + 5) % 12]


@inlined
def moisture_from_ffmc(ffmc: float) -> float:
    """Litter moisture in percent of dry weight."""
    return FFMC_SCALE * (101.0 - ffmc) / (59.5 + ffmc)


@inlined
def ffmc_from_moisture(moisture_pct: float) -> float:
    """The inverse of `moisture_from_ffmc`, held to the code's scale."""
    return min(101.0, max(0.0, 59.5 * (250.0 - moisture_pct) / (FFMC_SCALE + moisture_pct)))


@inlined
def wetted_litter(moisture_pct: float, net_rain_mm: float) -> float:
    """Litter moisture after the rain that passes the canopy, which must be above zero."""
    gain = 42.5 * net_rain_mm * exp(-100.0 / (251.0 - moisture_pct))
    gain *= 1.0 - exp(-6.93 / net_rain_mm)
    excess = max(moisture_pct - 150.0, 0.0)
    gain += 0.0015 * excess * excess * math.sqrt(net_rain_mm)
    return min(250.0, moisture_pct + gain)


@inlined
def relaxed(
    moisture_pct: float,
    drying_pct: float,
    wetting_pct: float,
    temperature_c: float,
    humidity_pct: float,
    wind_kmh: float,
    rate: float,
) -> float:
    """Fine fuel's moisture after one step down to `drying_pct`, or up to `wetting_pct`."""
    equilibrium, share = drying_pct, humidity_pct / 100.0
    if moisture_pct <= drying_pct:
        equilibrium, share = max(wetting_pct, moisture_pct), 1.0 - share
    eighth_power = (share * share * share * share) * (share * share * share * share)
    speed = 0.424 * (1.0 - power(share, 1.7)) + 0.0694 * math.sqrt(wind_kmh) * (1.0 - eighth_power)
    speed *= rate * exp(0.0365 * temperature_c)
    return equilibrium + (moisture_pct - equilibrium) * exp(-_LN10 * speed)


@inlined
def relaxed_litter(
    moisture_pct: float, temperature_c: float, humidity_pct: float, wind_kmh: float, rate: float
) -> float:
    """Litter moisture after one step towards equilibrium. `rate` is 0.581 for a day."""
    warmth = 0.18 * (21.1 - temperature_c) * (1.0 - exp(-0.115 * humidity_pct))
    saturation = exp((humidity_pct - 100.0) / 10.0)
    drying = 0.942 * power(humidity_pct, 0.679) + 11.0 * saturation + warmth
    wetting = 0.618 * power(humidity_pct, 0.753) + 10.0 * saturation + warmth
    return relaxed(moisture_pct, drying, wetting, temperature_c, humidity_pct, wind_kmh, rate)


@inlined
def next_ffmc(
    ffmc: float, temperature_c: float, humidity_pct: float, wind_kmh: float, rain_mm: float
) -> float:
    """Today's Fine Fuel Moisture Code from yesterday's."""
    moisture = moisture_from_ffmc(ffmc)
    if rain_mm > 0.5:
        moisture = wetted_litter(moisture, rain_mm - 0.5)
    moisture = relaxed_litter(moisture, temperature_c, humidity_pct, wind_kmh, 0.581)
    return ffmc_from_moisture(moisture)


@inlined
def duff_wetting(dmc: float, net_rain_mm: float) -> float:
    """The percentage points of moisture that the rain which reaches the duff adds to it."""
    if dmc <= 33.0:
        slope = 100.0 / (0.5 + 0.3 * dmc)
    else:
        log_dmc = log(dmc)
        slope = 14.0 - 1.3 * log_dmc if dmc <= 65.0 else 6.2 * log_dmc - 17.2
    return 1000.0 * net_rain_mm / (48.77 + slope * net_rain_mm)


@inlined
def next_dmc(
    dmc: float, temperature_c: float, humidity_pct: float, rain_mm: float, day_length: float
) -> float:
    """Today's Duff Moisture Code from yesterday's. `day_length` is `dmc_day_length`."""
    if rain_mm > 1.5:
        moisture = 280.0 * exp(-0.023 * dmc) + duff_wetting(dmc, 0.92 * rain_mm - 1.27)
        dmc = max(0.0, 43.43 * (5.6348 - log(moisture)))
    return dmc + 1.894e-4 * max(temperature_c + 1.1, 0.0) * (100.0 - humidity_pct) * day_length


@inlined
def wetted_dc(dc: float, net_rain_mm: float) -> float:
    """The Drought Code after the rain that reaches the deep duff."""
    return max(0.0, dc - 400.0 * log(1.0 + 3.937 * net_rain_mm / 800.0 * exp(dc / 400.0)))


@inlined
def spring_dc(autumn_dc: float, winter_rain_mm: float, kept: float, soaked: float) -> float:
    """The Drought Code after a winter (Lawson and Armitage 2008).

    The soil has `kept` a share of the autumn's moisture, and `soaked` up one of what has fallen.
    """
    moisture = 800.0 * kept * exp(-autumn_dc / 400.0) + 3.94 * soaked * winter_rain_mm
    return max(START_DC, 400.0 * log(800.0 / moisture))


@inlined
def next_dc(dc: float, temperature_c: float, rain_mm: float, day_length: float) -> float:
    """Today's Drought Code from yesterday's. `day_length` is `dc_day_length`."""
    if rain_mm > 2.8:
        dc = wetted_dc(dc, 0.83 * rain_mm - 1.27)
    return dc + max(0.0, (0.36 * max(temperature_c + 2.8, 0.0) + day_length) / 2.0)


@inlined
def fine_fuel_factor(ffmc: float) -> float:
    """The Initial Spread Index in still air."""
    moisture = moisture_from_ffmc(ffmc)
    return 19.1152 * exp(-0.1386 * moisture) * (1.0 + power(moisture, 5.31) / 4.93e7)


@inlined
def initial_spread_index(ffmc: float, wind_kmh: float) -> float:
    """The FWI system's ISI, without the FBP system's limit above 40 km/h."""
    return fine_fuel_factor(ffmc) * exp(0.05039 * wind_kmh)


@inlined
def buildup_index(dmc: float, dc: float) -> float:
    """The fuel available to a fire."""
    if dmc <= 0.0:
        return 0.0
    drought_share = 0.8 * dc / (dmc + 0.4 * dc)
    if dmc <= 0.4 * dc:
        return dmc * drought_share
    return max(0.0, dmc - (1.0 - drought_share) * (0.92 + power(0.0114 * dmc, 1.7)))


@inlined
def fire_weather_index(isi: float, bui: float) -> float:
    """The intensity of a spreading fire."""
    if bui <= 80.0:
        intensity = 0.1 * isi * (0.626 * power(bui, 0.809) + 2.0)
    else:
        intensity = 100.0 * isi / (25.0 + 108.64 * exp(-0.023 * bui))
    if intensity <= 1.0:
        return intensity
    return exp(2.72 * power(0.434 * log(intensity), 0.647))


def daily_severity_rating(fwi: Floats) -> Floats:
    """The effort that a fire takes to control."""
    return 0.0272 * fwi**1.77


def fwi_series(
    temperature_c: Floats,
    humidity_pct: Floats,
    wind_kmh: Floats,
    rain_mm: Floats,
    months: Integers,
    latitude_deg: float,
    start: tuple[float, float, float] = (START_FFMC, START_DMC, START_DC),
) -> FwiSeries:
    """Run the system over consecutive days with no value missing.

    `start` is the FFMC, DMC and DC of the day before the first.
    """
    weather = np.array([temperature_c, humidity_pct, wind_kmh, rain_mm], dtype=np.float64)
    if not np.isfinite(weather).all():
        raise ValueError("The FWI system needs every day's weather. Fill the gaps first.")
    series = fwi_at_places(list(weather[:, :, np.newaxis]), months, latitude_deg, start)
    return FwiSeries(*series[:, :, 0])


def fwi_at_places(
    weather: Sequence[Floats],
    months: Integers,
    latitude_deg: Floats | float,
    start: tuple[float, float, float] = (START_FFMC, START_DMC, START_DC),
    restart: Mask | None = None,
) -> Floats:
    """The six of `FwiSeries` by day and place, from the four inputs of `fwi_series` likewise.

    A day whose temperature is NaN gives NaN and leaves the codes as they were. Where `restart` is
    set, the day begins from the standard codes.
    """
    temperature, humidity, wind, rain = (np.require(each, float, ["C", "W"]) for each in weather)
    days, places = shape = temperature.shape
    months = np.array(months, dtype=np.int64)
    if months.shape != (days,) or ((months < 1) | (months > 12)).any():
        raise ValueError("Give one month, from 1 to 12, for each day.")
    if not shape == humidity.shape == wind.shape == rain.shape:
        raise ValueError("The four weather variables must have one shape.")
    latitudes = np.full(places, latitude_deg, dtype=np.float64)
    restarts = np.full(shape, False if restart is None else restart, dtype=np.bool_)
    series = np.empty((6, days, places))
    for first in range(0, places, STRIP):
        strip = np.zeros(1, _STRIP_TYPE)
        strip["ffmc"], strip["dmc"], strip["dc"] = start
        _run(temperature, humidity, wind, rain, months, latitudes, restarts, first, strip, series)
    return series


@kernel
def _run(
    temperature: Floats,
    humidity: Floats,
    wind: Floats,
    rain: Floats,
    months: Integers,
    latitudes: Floats,
    restarts: Mask,
    first: int,
    strips: Any,
    series: Floats,
) -> None:
    strip, here = strips[0], slice(first, first + STRIP)
    count = len(latitudes[here])
    for day, month in enumerate(months):
        if day == 0 or month != months[day - 1]:
            for k, latitude in enumerate(latitudes[here]):
                strip.dmc_hours[k] = dmc_day_length(latitude, month)
                strip.dc_term[k] = dc_day_length(latitude, month)
        for k, restart in enumerate(restarts[day, here]):
            if restart:
                strip.ffmc[k], strip.dmc[k], strip.dc[k] = START_FFMC, START_DMC, START_DC
        _copy(temperature[day, here], strip.temperature, count)
        _copy(humidity[day, here], strip.humidity, count)
        _copy(wind[day, here], strip.wind, count)
        _copy(rain[day, here], strip.rain, count)
        _step(strip, count)
        for row in range(6):
            _copy(strip.results[row], series[row, day, here], count)


@inlined
def _copy(source: Floats, target: Floats, count: int) -> None:
    for k in range(count):
        target[k] = source[k]


@kernel
def _step(strip: Any, count: int) -> None:
    for k in range(min(count, STRIP)):
        temperature, humidity = strip.temperature[k], min(max(strip.humidity[k], 0.0), 100.0)
        wind, rain = max(strip.wind[k], 0.0), strip.rain[k]
        ffmc = next_ffmc(strip.ffmc[k], temperature, humidity, wind, rain)
        dmc = next_dmc(strip.dmc[k], temperature, humidity, rain, strip.dmc_hours[k])
        dc = next_dc(strip.dc[k], temperature, rain, strip.dc_term[k])
        isi, bui = initial_spread_index(ffmc, wind), buildup_index(dmc, dc)
        fwi = fire_weather_index(isi, bui)
        if math.isnan(temperature):
            ffmc = dmc = dc = isi = bui = fwi = math.nan
        else:
            strip.ffmc[k], strip.dmc[k], strip.dc[k] = ffmc, dmc, dc
        results = strip.results
        results[0, k], results[1, k], results[2, k] = ffmc, dmc, dc
        results[3, k], results[4, k], results[5, k] = isi, bui, fwi
