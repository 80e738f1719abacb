"""Daily weather with every variable present: the rules for missing variables and missing days.

Arrays run by day, then place. No rule looks at a later day.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from emberline.danger.daily import sun
from emberline.danger.daily.flags import Flag
from emberline.runtime.arrays import Floats, Integers, Mask
from emberline.runtime.errors import InputError
from emberline.weather.humidity import saturation_kpa

HELD_DAYS = 3
RESTART_AFTER_DAYS = 60
SPIN_UP_DAYS = 60
USUAL_WIND_MS = 3.0
USUAL_RANGE_C = 10.0
DEW_BELOW_MINIMUM_C = 2.0
SNOW_COVER_CM = 2.5
_DEEP_SNOW_CM, _TOO_WARM_FOR_SNOW_C, _SNOW_IGNORED_DAYS = 15.0, 20.0, 14
MEAN_TO_PEAK_WIND = 0.6
_YEAR_DAYS = 365

TEMPERATURES = ("temperature_c", "tmax_c", "tmean_c", "tmin_c")
HUMIDITIES = ("humidity_pct", "rh_min_pct", "rh_mean_pct", "rh_max_pct", "dew_point_c")
WINDS = ("wind_speed_ms", "wind_max_ms")
EXTRAS = ("rain_hours", "solar_wm2", "sunshine_h", "snow_cm", "snow_flag", "state_of_weather")
# Hourly weather has a second observation, because the FWI system is read an hour before NFDRS.
AT_NOON = {
    f"noon_{name}": name for name in ("temperature_c", "humidity_pct", "wind_speed_ms", "rain_mm")
}
VARIABLES = (*TEMPERATURES, *HUMIDITIES, *WINDS, "rain_mm", *EXTRAS, *AT_NOON)
CURING_HEADERS = ("curing", "curing_pct", "percent_cured")
CURING_LASTS_DAYS = 30
_WITHOUT = {
    "rain": (
        ("rain_mm",),
        "every day is taken as dry, which overstates the danger more with each shower missed",
    ),
    "humidity": (
        HUMIDITIES,
        f"the dew point is taken as {DEW_BELOW_MINIMUM_C:g} °C below the day's minimum, which "
        "understates the danger in dry air",
    ),
    "wind": (
        (*WINDS, "east_ms"),
        f"it is taken as {USUAL_WIND_MS:g} m/s, which understates the danger on windy days",
    ),
}


@dataclass(frozen=True)
class Calendar:
    """Consecutive days."""

    month: Integers
    day_of_year: Integers

    @classmethod
    def of(cls, dates: Any) -> Self:
        """From a pandas index."""
        return cls(np.array(dates.month, np.int64), np.array(dates.day_of_year, np.int64))


class Days:
    """Observations, any of `VARIABLES` with NaN where missing, and what follows from them.

    Each variable is worked out when first asked for, so a grid pays only for what it needs.
    """

    def __init__(self, observed: Mapping[str, Floats], calendar: Calendar, latitude_deg: Floats):
        self.observed, self.calendar, self.latitude_deg = observed, calendar, latitude_deg
        self.shape = (len(calendar.month), len(latitude_deg))
        self._day_of_year = calendar.day_of_year[:, np.newaxis].astype(np.float64)

    def at_noon(self) -> "Days":
        """The same days with their noon observations, where they have any of their own."""
        noon = {
            name: _or(self.observed[key], self._given(name))
            for key, name in AT_NOON.items()
            if key in self.observed
        }
        return Days({**self.observed, **noon}, self.calendar, self.latitude_deg) if noon else self

    def bridged(self) -> "Days":
        """These days with each long gap filled from the year before, so that no index starts cold.

        A gap that the year before shares, such as a seasonal station's winter, stays.
        """
        if not self.restart.any():
            return self
        to_restart, to_weather = (
            days_since(day[::-1])[::-1] for day in (self.restart, ~self.blank)
        )
        gap = self.blank & (to_restart == to_weather)
        filled = {name: values.copy() for name, values in self.observed.items()}
        for values in filled.values():
            for first in range(_YEAR_DAYS, len(values), _YEAR_DAYS):
                year = values[first : first + _YEAR_DAYS]
                lacking = gap[first : first + _YEAR_DAYS] & np.isnan(year)
                year[lacking] = values[first - _YEAR_DAYS :][: len(year)][lacking]
        return Days(filled, self.calendar, self.latitude_deg)

    @cached_property
    def temperature_c(self) -> Floats:
        """At midday. NaN marks a day that cannot be rated."""
        return hold(self._first("temperature_c", "tmax_c", self._tmax_from_mean))

    @cached_property
    def tmax_c(self) -> Floats:
        return np.fmax(self._given("tmax_c"), self.temperature_c)

    @cached_property
    def tmin_c(self) -> Floats:
        given = hold(self._first("tmin_c", lambda: 2 * self._given("tmean_c") - self.tmax_c))
        return np.minimum(_or(given, self.tmax_c - USUAL_RANGE_C), self.temperature_c)

    @cached_property
    def humidity_pct(self) -> Floats:
        """At midday."""
        return self._first("humidity_pct", "rh_min_pct", lambda: self._rh(self.temperature_c))

    @cached_property
    def rh_min_pct(self) -> Floats:
        lowest = self._first("rh_min_pct", lambda: self._rh(self.tmax_c))
        return np.minimum(lowest, self.humidity_pct)

    @cached_property
    def rh_max_pct(self) -> Floats:
        highest = self._first("rh_max_pct", lambda: self._rh(self.tmin_c))
        return np.maximum(highest, self.humidity_pct)

    @cached_property
    def wind_ms(self) -> Floats:
        """At 10 m."""
        wind = self._first("wind_speed_ms", lambda: MEAN_TO_PEAK_WIND * self._given("wind_max_ms"))
        wind = hold(wind)
        known = ~np.isnan(wind)
        if known.all():
            return wind
        count = known.cumsum(axis=0)
        mean_so_far = np.nancumsum(wind, axis=0) / np.maximum(count, 1)
        return np.where(known, wind, np.where(count > 0, mean_so_far, USUAL_WIND_MS))

    @cached_property
    def rain_mm(self) -> Floats:
        return np.fmax(self._given("rain_mm"), 0.0)

    @cached_property
    def rain_hours(self) -> Floats:
        """NaN where not reported."""
        return self._given("rain_hours")

    @cached_property
    def snow(self) -> Mask:
        """Whether snow covers the fuel."""
        return self._reported_snow & ~self.snow_is_false

    @cached_property
    def snow_is_false(self) -> Mask:
        """After snow in summer heat: a flag was left on, or grass grew under the gauge."""
        if not self._reported_snow.any():
            return self._reported_snow
        thin = ~(hold(self._given("snow_cm")) >= _DEEP_SNOW_CM)
        warm = self._reported_snow & thin & (self.temperature_c >= _TOO_WARM_FOR_SNOW_C)
        lately = np.logical_or.accumulate(warm) & (days_since(warm) <= _SNOW_IGNORED_DAYS)
        return np.asarray(lately & thin)

    @cached_property
    def curing_pct(self) -> Floats:
        """The last report of it, for some weeks. NaN where there is none."""
        header = curing_header(self.observed)
        reports = self._given(header)
        known = reports[~np.isnan(reports)]
        if len(known) and (known.min() < 0 or known.max() > 100 or 0 < known.max() <= 1):
            raise InputError(
                f"The column '{header}' runs from {known.min():g} to {known.max():g}. Give the "
                "percentage of the grass that is dead, from 0 to 100."
            )
        return np.where(days_since(~np.isnan(reports)) <= CURING_LASTS_DAYS, held(reports), np.nan)

    @cached_property
    def day_length_h(self) -> Floats:
        return sun.day_length_h(self.latitude_deg, self._day_of_year)

    @cached_property
    def solar_wm2(self) -> Floats:
        """The day's mean, or Ångström's estimate from sunshine. NaN where there is neither."""
        sunny = self._given("sunshine_h") / np.maximum(self.day_length_h, 1.0)
        return self._first("solar_wm2", lambda: (0.25 + 0.5 * sunny) * self._top_of_atmosphere)

    @cached_property
    def clearness(self) -> Floats:
        """Sunlight as a share of a clear day's. NaN where it is not known."""
        return np.minimum(self.solar_wm2 / (0.75 * self._top_of_atmosphere + 1.0), 1.0)

    @cached_property
    def state_of_weather(self) -> Floats:
        """The NFDRS code: 0 clear to 3 overcast, and 5 to 7 raining or snowing."""
        clouds = 3.0 - np.digitize(self.clearness, [0.5, 0.75, 0.85])
        return _or(self._given("state_of_weather"), np.where(np.isnan(self.clearness), 1.0, clouds))

    @cached_property
    def blank(self) -> Mask:
        """The days that cannot be rated."""
        return np.isnan(self.temperature_c)

    @cached_property
    def restart(self) -> Mask:
        """The first days after long gaps. Unless those are `bridged`, indices start afresh."""
        restart = np.zeros(self.shape, dtype=np.bool_)
        if self.blank.any():
            waited = days_since(~self.blank)[:-1]
            started = np.logical_or.accumulate(~self.blank)[:-1]
            restart[1:] = ~self.blank[1:] & started & (waited + HELD_DAYS > RESTART_AFTER_DAYS)
        return restart

    @cached_property
    def flags(self) -> NDArray[np.uint16]:
        flags = np.zeros(self.shape, dtype=np.uint16)
        families = {
            Flag.TEMPERATURE_ESTIMATED: TEMPERATURES,
            Flag.HUMIDITY_ESTIMATED: HUMIDITIES,
            Flag.WIND_ESTIMATED: WINDS,
            Flag.RAIN_ASSUMED: ("rain_mm",),
        }
        for flag, names in families.items():
            flags |= self._lacking(names) * np.uint16(flag)
        flags |= spinning_up(~self.blank, self.restart) * np.uint16(Flag.SPIN_UP)
        flags |= (self._reported_snow & self.snow_is_false) * np.uint16(Flag.SNOW_IGNORED)
        flags[self.blank] = Flag.NO_WEATHER
        return flags

    @cached_property
    def _reported_snow(self) -> Mask:
        return (hold(self._given("snow_cm")) >= SNOW_COVER_CM) | (self._given("snow_flag") > 0)

    @cached_property
    def _top_of_atmosphere(self) -> Floats:
        return sun.top_of_atmosphere_wm2(self.latitude_deg, self._day_of_year)

    @cached_property
    def _vapour_kpa(self) -> Floats:
        """Taken as steady through the day. With no humidity, it follows the minimum (FAO-56)."""
        given = self._given
        vapour = self._first(
            lambda: given("humidity_pct") / 100 * saturation_kpa(self.temperature_c),
            lambda: given("rh_min_pct") / 100 * saturation_kpa(self.tmax_c),
            lambda: saturation_kpa(given("dew_point_c")),
            lambda: given("rh_mean_pct") / 100 * saturation_kpa(self._tmean()),
        )
        at_dawn = given("rh_max_pct") / 100 * saturation_kpa(self.tmin_c)
        return _or(_or(hold(vapour), at_dawn), saturation_kpa(self.tmin_c - DEW_BELOW_MINIMUM_C))

    def _rh(self, temperature_c: Floats) -> Floats:
        return np.clip(100.0 * self._vapour_kpa / saturation_kpa(temperature_c), 1.0, 100.0)

    def _tmean(self) -> Floats:
        return self._first("tmean_c", lambda: (self.tmax_c + self.tmin_c) / 2)

    def _tmax_from_mean(self) -> Floats:
        mean = self._given("tmean_c")
        return _or(2 * mean - self._given("tmin_c"), mean + USUAL_RANGE_C / 2)

    def _given(self, name: str) -> Floats:
        return self.observed.get(name, np.broadcast_to(np.nan, self.shape))

    def _first(self, *sources: str | Callable[[], Floats]) -> Floats:
        """Each day's value from the first source that has one."""
        values = None
        for source in sources:
            if values is not None and not np.isnan(values).any():
                break
            found = self._given(source) if isinstance(source, str) else source()
            values = found if values is None else _or(values, found)
        assert values is not None
        return values

    def _lacking(self, names: tuple[str, ...]) -> Mask:
        """The days with none of `names`, or without one that the place usually reports."""
        none, unusual = np.ones(self.shape, np.bool_), np.zeros(self.shape, np.bool_)
        for name in self.observed.keys() & set(names):
            missing = np.isnan(self.observed[name])
            none &= missing
            if missing.any():
                unusual |= missing & (2 * (~missing).sum(axis=0) > (~self.blank).sum(axis=0))
        return none | unusual


def curing_header(names: Iterable[str]) -> str:
    """That of the column which reports the grass's curing, or nothing."""
    return next((name for name in names if name.lower() in CURING_HEADERS), "")


def stand_ins(variables: Iterable[str]) -> list[str]:
    """The rules that `Days` applies to a record with only these variables, in words."""
    has = set(variables)
    humidity = has & {"humidity_pct", "rh_min_pct"}
    vapour = has & {"rh_mean_pct", "dew_point_c", "rh_max_pct"}
    warmest = has & {"temperature_c", "tmax_c"}
    wind = has & {*WINDS, "east_ms"}
    rules = {
        "The day's maximum stands in for the midday temperature.": warmest == {"tmax_c"},
        "The midday temperature is estimated from the day's mean.": not warmest,
        "The day's minimum stands in for the midday humidity.": humidity == {"rh_min_pct"},
        "Midday humidity comes from the day's vapour pressure.": vapour and not humidity,
        f"The wind is taken as {MEAN_TO_PEAK_WIND} of the day's highest.": wind == {"wind_max_ms"},
        **dict.fromkeys(lacking(has).values(), True),
    }
    return [rule for rule, applies in rules.items() if applies]


def lacking(variables: Iterable[str]) -> dict[str, str]:
    """Which of rain, humidity and wind a record has in no form, and what follows from that."""
    has = set(variables)
    return {
        quantity: f"There is no {quantity}: {outcome}."
        for quantity, (forms, outcome) in _WITHOUT.items()
        if has.isdisjoint(forms)
    }


def days_since(event: Mask) -> Integers:
    """0 on a day with the event. Before the first, the days since the record began, plus one."""
    day = np.arange(len(event)).reshape(-1, *[1] * (event.ndim - 1))
    since: Integers = day - np.maximum.accumulate(np.where(event, day, -1), axis=0)
    return since


def spinning_up(rated: Mask, restart: Mask) -> Mask:
    """The first `SPIN_UP_DAYS` from the first rated day, and from each restart."""
    if rated.all():
        return (np.arange(len(rated)) < SPIN_UP_DAYS).reshape(-1, *[1] * (rated.ndim - 1)) & rated
    first = rated & (rated.cumsum(axis=0, dtype=np.int32) == 1)
    return days_since(first | restart) < SPIN_UP_DAYS


def held(values: Floats) -> Floats:
    """Carry each value down over any NaN that follow it."""
    rows = np.arange(len(values)).reshape(-1, *[1] * (values.ndim - 1))
    return np.take_along_axis(values, (rows - days_since(~np.isnan(values))).clip(0), axis=0)


def hold(values: Floats) -> Floats:
    """Carry the last value over up to `HELD_DAYS` missing days."""
    missing = np.isnan(values)
    if missing.all() or not missing.any():
        return values
    held = values.copy()
    for _ in range(HELD_DAYS):
        held[1:] = _or(held[1:], held[:-1])
    return held


def _or(values: Floats, otherwise: Floats | float) -> Floats:
    return np.where(np.isnan(values), otherwise, values)
