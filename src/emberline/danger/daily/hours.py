"""A station's readings on every hour of the clock: the rules for missing hours and variables."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from emberline.danger.daily import sun
from emberline.danger.daily.days import HELD_DAYS, SNOW_COVER_CM, curing_header, days_since, held
from emberline.danger.daily.flags import Flag
from emberline.danger.daily.hourly import NFDRS_HOUR
from emberline.runtime.arrays import Floats, Mask

LONGEST_STEP_H = 6
"""Readings this far apart are joined by a straight line."""
_AFTERNOON = slice(12, 19)
_PEAK_IS_PAST_H = 16
_HIGH_SUN = 0.5  # The sine of 30°. Even a storm lets some light through.
_STAND_INS = {
    "temperature_c": Flag.TEMPERATURE_ESTIMATED,
    "humidity_pct": Flag.HUMIDITY_ESTIMATED,
    "wind_speed_ms": Flag.WIND_ESTIMATED,
    "rain_mm": Flag.RAIN_ASSUMED,
}


@dataclass(frozen=True, eq=False)
class Hours:
    """Readings in tidy columns, on a rising index of local standard time with no zone."""

    table: pd.DataFrame
    latitude: float
    longitude: float | None = None
    utc_offset_h: float | None = None

    @property
    def is_hourly(self) -> bool:
        """Whether it has the temperature and humidity often enough to follow the day's cycle."""
        both = self.table.reindex(columns=["temperature_c", "humidity_pct"]).dropna()
        return bool(both.index.diff().median() <= pd.Timedelta(hours=LONGEST_STEP_H))

    @property
    def ahead_of_sun_h(self) -> float:
        """How far the clock is ahead of mean solar time. Not at all, unless that is known."""
        if self.longitude is None or self.utc_offset_h is None:
            return 0.0
        return (self.utc_offset_h - self.longitude / 15.0 + 12.0) % 24.0 - 12.0


class EveryHour:
    """Whole days of consecutive hours. Each variable is worked out when first asked for.

    No variable has NaN. Hours that cannot be rated, which are `blank`, have stand-ins too.
    """

    def __init__(
        self,
        readings: Mapping[str, Floats],
        times: pd.DatetimeIndex,
        latitude: float,
        ahead_of_sun_h: float,
    ) -> None:
        self._readings, self.latitude, self.ahead_of_sun_h = readings, latitude, ahead_of_sun_h
        midnight = times[0].normalize()
        hours = (times.to_numpy() - midnight.to_numpy()) / np.timedelta64(1, "h")
        self.step_h = float(np.median(np.diff(hours))) if len(hours) > 1 else 1.0
        # Hourly stations report some minutes off the hour.
        self._slots = np.ceil(hours - min(self.step_h, 1.0) / 2).astype(np.int64)
        self.first, self.end = int(self._slots[0]), int(self._slots[-1]) + 1
        self.dates = pd.date_range(midnight, periods=-(-self.end // 24), name="date")
        self.size = 24 * len(self.dates)

    def given(self, name: str) -> Floats:
        """The last reading of each hour, or NaN."""
        found = np.full(self.size, np.nan)
        if name in self._readings:
            known = ~np.isnan(self._readings[name])
            found[self._slots[known]] = self._readings[name][known]
        return found

    def by_hour(self, daily: Floats) -> Floats:
        """Each day's value from its observation on. `daily` begins with the day before's."""
        return np.repeat(daily, 24)[24 - NFDRS_HOUR : -NFDRS_HOUR]

    @cached_property
    def temperature_c(self) -> Floats:
        return self._filled("temperature_c")

    @cached_property
    def humidity_pct(self) -> Floats:
        return self._filled("humidity_pct", lowest_of_days=HELD_DAYS).clip(0.0, 100.0)

    def wind_ms(self, usual_by_day: Floats) -> Floats:
        """At 10 m. After some days with no reading, it is the usual one."""
        wind = self.given("wind_speed_ms")
        stale = self._stale(~np.isnan(wind))
        if stale.any():
            usual = np.repeat(usual_by_day, 24)
            return usual if stale.all() else np.where(stale, usual, self._filled("wind_speed_ms"))
        return self._filled("wind_speed_ms")

    @cached_property
    def rain_mm(self) -> Floats:
        rain = np.fmax(self._readings.get("rain_mm", np.zeros(len(self._slots))), 0.0)
        return np.bincount(self._slots, rain, self.size).astype(np.float64)

    @cached_property
    def snow(self) -> Mask:
        """Whether snow covers the fuel. A report of its depth lasts for some days."""
        snow = np.zeros(self.size, np.bool_)
        for name, least, lasts_h in (
            ("snow_cm", SNOW_COVER_CM, 24 * HELD_DAYS),
            ("snow_flag", 0.5, LONGEST_STEP_H),
        ):
            if name in self._readings:
                reports = self.given(name)
                age = days_since(~np.isnan(reports))
                snow |= (reports[(np.arange(self.size) - age).clip(0)] >= least) & (age <= lasts_h)
        return snow

    @cached_property
    def curing_pct(self) -> Floats:
        """Unlike the others, NaN where the weather does not give it."""
        return self.given(curing_header(self._readings))

    @cached_property
    def sun(self) -> sun.SunCourse:
        days_in_year = 365.0 + self.dates.is_leap_year
        turn = 2.0 * np.pi * (self.dates.day_of_year.to_numpy() - 1) / days_in_year
        return sun.SunCourse(turn, self.latitude, self.ahead_of_sun_h)

    @cached_property
    def solar_wm2(self) -> Floats:
        """Where it is not measured, it comes from the sun's height and the air's dryness."""
        solar, lacking = self.given("solar_wm2"), self._lacks_sun
        air = self.temperature_c[lacking], self.humidity_pct[lacking]
        solar[lacking] = sun.sunlight_wm2(self.sun.height[lacking], *air)
        return solar

    @cached_property
    def observed(self) -> Mask:
        return ~np.isnan(self.given("temperature_c") + self.given("humidity_pct"))

    @cached_property
    def blank(self) -> Mask:
        """The hours that cannot be rated."""
        blank = self._stale(self.observed)
        blank[self.end :] = True
        return blank

    @property
    def lacks_afternoon(self) -> Mask:
        """The days that cannot be rated: a night's or a morning's worst hour would mislead."""
        return np.asarray(self.blank.reshape(-1, 24)[:, NFDRS_HOUR:_PEAK_IS_PAST_H].all(axis=1))

    def flags(self, needs_sun: bool) -> NDArray[np.uint16]:
        """By day."""
        afternoons = self.observed.reshape(-1, 24)[:, _AFTERNOON]
        unseen = ~afternoons[:, _PEAK_IS_PAST_H - _AFTERNOON.start :].any(axis=1)
        unseen |= ~afternoons[:, : _PEAK_IS_PAST_H - _AFTERNOON.start].any(axis=1)
        flags = unseen * np.uint16(Flag.PART_DAY)
        if needs_sun:
            guessed = self._lacks_sun & (self.sun.height > 0.0) & self.observed & ~self.snow
            flags |= (guessed.reshape(-1, 24).sum(axis=1) > 2) * np.uint16(Flag.SUN_ESTIMATED)
        return np.asarray(flags)

    def stand_ins(self) -> NDArray[np.uint16]:
        """By hour, the flags of the readings that it lacks."""
        flags = np.zeros(self.size, np.uint16)
        for name, flag in _STAND_INS.items():
            flags |= np.isnan(self.given(name)) * np.uint16(flag)
        return flags

    @cached_property
    def _lacks_sun(self) -> Mask:
        """A dead sensor reads zero."""
        solar = self.given("solar_wm2")
        return np.isnan(solar) | ((solar <= 0.0) & (self.sun.height > _HIGH_SUN))

    def _stale(self, known: Mask) -> Mask:
        return (days_since(known) > 24 * HELD_DAYS) | ~np.logical_or.accumulate(known)

    def _filled(self, name: str, lowest_of_days: int = 1) -> Floats:
        """A short gap is crossed in a line. A long one has the same hours of the last day or days.

        Taking the lowest humidity of several keeps one wet day from lasting for weeks.
        """
        values = self.given(name)
        known, missing = np.flatnonzero(~np.isnan(values)), np.flatnonzero(np.isnan(values))
        line = np.interp(missing, known, values[known])
        is_long = np.r_[np.inf, np.diff(known), 0][np.searchsorted(known, missing)] > LONGEST_STEP_H
        values[missing[~is_long]] = line[~is_long]
        if is_long.any():
            days = values.reshape(-1, 24)
            lowest = days.copy()
            for back in range(1, lowest_of_days):
                lowest[back:] = np.fmin(lowest[back:], days[:-back])
            before = held(np.where(np.isnan(days), np.nan, lowest)).ravel()[missing[is_long]]
            values[missing[is_long]] = np.where(np.isnan(before), line[is_long], before)
        return values
