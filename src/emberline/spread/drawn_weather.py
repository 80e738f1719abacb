"""Weather for the days past a forecast's end, drawn from the same season of a station's history.

Runs of days are resampled by their nearest neighbours (Lall and Sharma 1996): each run is one that
came after a day like the last, so a dry spell or a steady wind tends to go on. Real spells
outlast that, so each draw also leans towards mild runs or severe ones for all its length.
"""

import math
from dataclasses import dataclass, fields, replace
from datetime import datetime
from statistics import NormalDist
from typing import Self

import numpy as np

from emberline.runtime.arrays import Floats, Integers
from emberline.runtime.errors import InputError
from emberline.runtime.wording import Doubt
from emberline.spread.inputs.hourly_record import HourlyRecord
from emberline.spread.weather_spread import severity
from emberline.weather.periods import HOUR_S, WeatherPeriods, show_time

SEASON_DAYS = 21
"""To either side of the date."""
RUN_DAYS = 3
FEWEST_RUNS = 25
_ENOUGH_RUNS = 100
_NEAREST_SHARE = 1 / 3
# The correlation between a draw's lean and the rank of each of its runs.
_LEAN = 0.7
_DAY_S, _YEAR_DAYS = 24 * HOUR_S, 365.2425


@dataclass(frozen=True, eq=False)
class SeasonDays:
    """The runs of days that can follow a forecast, each from the hour at which that ends."""

    source: str
    hours: WeatherPeriods
    known_s: float
    duration_s: float
    firsts: list[Integers]
    """For each run to be drawn, the hours of the record at which it may begin, mildest first."""
    days_before: list[Floats]
    """What the day before each of those was like."""

    @classmethod
    def after(
        cls, record: HourlyRecord, source: str, start: datetime, known_s: float, duration_s: float
    ) -> Self:
        """The hours of the run itself are no history, even if the record has them."""
        begins_s = record.hours.bounds_s[:-1] + record.hours.start.timestamp() - start.timestamp()
        usable = record.known & ((begins_s < 0) | (begins_s >= duration_s))
        gaps = np.append(0, np.cumsum(~usable))
        firsts = np.arange(round((known_s - begins_s[0]) / HOUR_S) % 24 + 24, len(usable), 24)
        firsts = firsts[firsts + 24 * RUN_DAYS <= len(usable)]
        firsts = firsts[gaps[firsts + 24 * RUN_DAYS] == gaps[firsts - 24]]
        so_far = np.append(0, np.nancumsum(severity(record.hours)))
        firsts = firsts[np.argsort(so_far[firsts + 24 * RUN_DAYS] - so_far[firsts], kind="stable")]
        pools = []
        for run in range(math.ceil((duration_s - known_s) / (RUN_DAYS * _DAY_S))):
            days = (begins_s[firsts] - known_s) / _DAY_S - run * RUN_DAYS
            apart = np.abs((days + _YEAR_DAYS / 2) % _YEAR_DAYS - _YEAR_DAYS / 2)
            pools.append(firsts[apart <= SEASON_DAYS])
        if (fewest := min(map(len, pools))) < FEWEST_RUNS:
            raise InputError(
                f"The weather ends too early, at {show_time(start, known_s)}, and {source} has too "
                f"little history to go on with: {fewest} runs of days within {SEASON_DAYS} days of "
                f"the date in any year, where {FEWEST_RUNS} are needed. Give a year or more as "
                "`weather_history=`, or shorten `hours=`."
            )
        before = [_days(record.hours, pool[:, None] + np.arange(-24, 0)) for pool in pools]
        return cls(source, record.hours, known_s, duration_s, pools, before)

    def note(self, start: datetime) -> Doubt:
        count = min(map(len, self.firsts))
        few = " So few show little of the season's extremes." * (count < _ENOUGH_RUNS)
        return Doubt(
            f"From {show_time(start, self.known_s)} the weather is no forecast. Each member goes "
            f"on with runs of {RUN_DAYS} days of the same season, drawn from {count:,} in "
            f"{self.source}.{few}"
        )

    def continued(self, forecast: WeatherPeriods, random: np.random.Generator) -> WeatherPeriods:
        """The forecast, and then one draw of what follows."""
        middles_s = np.arange(self.known_s - _DAY_S + HOUR_S / 2, self.known_s, HOUR_S)
        last_day = _days(forecast, (forecast.bounds_s.searchsorted(middles_s) - 1).clip(0)[None])[0]
        runs: list[Integers] = []
        lean = random.standard_normal()
        for firsts, before in zip(self.firsts, self.days_before, strict=True):
            scales = before.std(axis=0).clip(1e-6)
            unlike = np.nansum(((before - last_day) / scales) ** 2, axis=1)
            # Shuffled first, so that days which are equally alike have equal chances.
            order = random.permutation(len(firsts))
            if runs or self.known_s >= _DAY_S:
                nearest = math.ceil(_NEAREST_SHARE * len(firsts))
                order = order[np.argsort(unlike[order], kind="stable")[:nearest]]
            rank = NormalDist().cdf(random.normal(_LEAN * lean, math.sqrt(1 - _LEAN**2)))
            chosen = np.sort(order)[min(int(rank * len(order)), len(order) - 1)]
            runs.append(firsts[chosen] + np.arange(24 * RUN_DAYS))
            last_day = _days(self.hours, runs[-1][None, -24:])[0]
        # The last period takes in a sliver that rounding may leave.
        bounds_s = np.append(np.arange(self.known_s, self.duration_s - 1, HOUR_S), self.duration_s)
        hours, series = np.concatenate(runs)[: len(bounds_s) - 1], {}
        for name in (each.name for each in fields(forecast) if each.name != "bounds_s"):
            own, drawn = getattr(forecast, name), getattr(self.hours, name)
            if isinstance(own, np.ndarray):
                drawn = np.zeros(self.hours.count) if drawn is None and name == "rain_mm" else drawn
                series[name] = None if drawn is None else np.append(own, drawn[hours])
        return replace(forecast, bounds_s=np.append(forecast.bounds_s, bounds_s[1:]), **series)  # type: ignore[arg-type]


def _days(weather: WeatherPeriods, periods: Integers) -> Floats:
    """For each row of `periods`: its mean warmth, humidity, wind and rain, or NaN if not known."""

    def mean(values: Floats | None) -> Floats:
        return np.full(len(periods), np.nan) if values is None else values[periods].mean(axis=1)

    winds = weather.wind_speed_ms[periods] * np.exp(1j * np.radians(weather.wind_from_deg[periods]))
    air = map(mean, (weather.temperature_c, weather.humidity_pct, weather.wind_speed_ms))
    rain = np.log1p(24 * mean(weather.rain_mm))
    return np.column_stack([*air, winds.mean(axis=1).real, winds.mean(axis=1).imag, rain])
