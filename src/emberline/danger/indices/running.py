"""Rating a station's hourly readings in one system, from the start or from where it stopped."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from emberline.danger.daily.days import CURING_HEADERS, HELD_DAYS, VARIABLES, Calendar, Days
from emberline.danger.daily.flags import Flag
from emberline.danger.daily.hourly import daily_from_hourly, observed_dates
from emberline.danger.daily.hours import LONGEST_STEP_H, EveryHour, Hours
from emberline.danger.indices import afdrs, fwi2025, nfdrs4
from emberline.danger.indices.compute import INDICES, Start, compute_indices, flags_of
from emberline.danger.indices.memory import Memory, Rows
from emberline.danger.indices.rows import day_rows, table_of
from emberline.danger.indices.stretch import HourStretch, Worked
from emberline.danger.site import Site
from emberline.danger.systems import SYSTEMS
from emberline.runtime.arrays import Floats
from emberline.runtime.errors import InputError

# Each system that can go hour by hour, and the daily indices that it builds on.
HOUR_BY_HOUR: dict[str, tuple[Callable[[HourStretch], Worked], tuple[str, ...]]] = {
    "nfdrs4": (nfdrs4.rate, ("gsi", "kbdi", "fwi")),
    "fwi2025": (fwi2025.rate, ()),
    "afdrs": (afdrs.rate, ("kbdi", "drought_factor")),
}
_CODES = ("ffmc", "dmc", "dc", "kbdi")
_DAY = np.timedelta64(1, "D")
_YEAR_DAYS = 365


@dataclass(frozen=True, eq=False)
class RatedHours:
    """`days` has a row for each date whose midday the readings reach, with its worst hour."""

    days: pd.DataFrame
    notes: list[str]
    memory: Memory
    _weather: Rows
    _hours: Callable[[], pd.DataFrame] | None

    @cached_property
    def weather(self) -> pd.DataFrame:
        """The daily observations of the same dates."""
        return pd.DataFrame(self._weather.columns, self.days.index)

    @cached_property
    def hours(self) -> pd.DataFrame | None:
        """By `time`, if the system went hour by hour."""
        return self._hours() if self._hours else None


def rate_hours(hours: Hours, site: Site, memory: Memory | None = None) -> RatedHours:
    """With a `memory`, only later readings count, and the days begin a little before them."""
    assert site.system is not None
    system, readings = SYSTEMS[site.system], _readings(hours.table, memory)
    times = pd.DatetimeIndex(readings.times)
    every = EveryHour(readings.columns, times, hours.latitude, hours.ahead_of_sun_h)
    dates = every.dates.to_numpy().astype("datetime64[s]")
    begin = int(np.searchsorted(dates, memory.resume)) if memory else 0
    weather = Rows(dates, _observations(readings, times, every.dates))[begin:]
    weather = memory.days.then(weather) if memory else weather
    all_dates = pd.DatetimeIndex(weather.times, name="date")
    observed = {name: values[:, np.newaxis] for name, values in weather.columns.items()}
    days = Days(observed, Calendar.of(all_dates), np.array([hours.latitude], np.float64))
    start = Start(*memory.start.tolist()) if memory else Start.of(site, days)

    is_hourly = goes_by_hour(site, every)
    rate, needed = HOUR_BY_HOUR.get(site.system, (None, system.columns))
    daily = compute_indices(days, site, {*_CODES, *INDICES.keys() & set(needed)}, start)
    flags, pause = flags_of(days, site)[:, 0], max(_last_settled_day(every), begin)
    state, notes, by_hour = np.empty(0), [], None
    if rate and is_hourly:
        state = memory.state if memory else state
        stretch = HourStretch(every, days, daily, site, 24 * begin, 24 * pause, state)
        worked = rate(stretch)
        state, notes = worked.state, list(worked.notes)
        columns, own = _worst(worked, stretch), flags[-len(dates) :]
        own |= every.flags(needs_sun=site.system == "nfdrs4")
        own[every.lacks_afternoon | stretch.own(days.blank)] = Flag.NO_WEATHER

        def by_hour() -> pd.DataFrame:
            return _hour_rows(worked, stretch, flags)
    else:
        columns, notes = day_rows(days, all_dates, site, daily)

    reached = observed_dates(times).to_numpy()
    shown = np.flatnonzero(np.isin(weather.times, reached[reached >= dates[begin]]))
    table = table_of(
        {name: columns[name] for name in system.columns}, flags, days, all_dates, shown
    )
    first = _first_needed_reading(every, readings, 24 * pause)
    past = weather[: len(weather.times) - len(dates) + pause]
    cut = _fresh_start(days, flags, int(np.searchsorted(past.times, readings.times[first] - _DAY)))
    codes = [daily[name][cut - 1, 0] for name in _CODES] if cut else start[:4]
    kept = np.array([*codes, np.ravel(start.annual_rain_mm)[0]])
    memory = Memory(readings[first:], past[cut:], kept, dates[pause], state)
    return RatedHours(table, notes, memory, weather[shown], by_hour)


def goes_by_hour(site: Site, hours: EveryHour | None) -> bool:
    """Whether this weather is rated hour by hour. Refuses it if the system needs that."""
    system = SYSTEMS[site.system] if site.system else None
    if hours and hours.step_h <= LONGEST_STEP_H and hours.observed.any():
        return site.system in HOUR_BY_HOUR
    if system and system.hourly:
        daily = "nfdrs78" if site.system == "nfdrs4" else "fwi"
        raise InputError(
            f"{system.title} needs the temperature and humidity at least every "
            f"{LONGEST_STEP_H} hours. Give hourly weather, or `system='{daily}'`."
        )
    return False


def _readings(table: pd.DataFrame, memory: Memory | None) -> Rows:
    """Up to the last with a temperature, since services send blank rows for hours yet to come."""
    names = [name for name in table if name in VARIABLES or str(name).lower() in CURING_HEADERS]
    times = table.index.to_numpy().astype("datetime64[s]")
    rows = Rows(times, {name: table[name].to_numpy(np.float64) for name in names})
    if memory:
        rows = memory.readings.then(rows[times > memory.readings.times[-1]])
    known = np.flatnonzero(~np.isnan(rows.columns.get("temperature_c", np.empty(0))))
    if not len(known):
        raise InputError("The weather has no temperature, which every index needs.")
    return rows[: known[-1] + 1]


def _observations(
    readings: Rows, times: pd.DatetimeIndex, dates: pd.DatetimeIndex
) -> dict[str, Floats]:
    given = {name: values[:, np.newaxis] for name, values in readings.columns.items()}
    return {name: each[:, 0] for name, each in daily_from_hourly(given, times, dates).items()}


def _worst(worked: Worked, stretch: HourStretch) -> dict[str, Floats]:
    """Each day's lowest moistures and highest indices, for all of the stretch's `days`."""
    columns = {name: values[:, 0] for name, values in worked.by_day.items()}
    for name, values in worked.by_hour.items():
        hours = np.where(stretch.hours.blank, np.nan, values).reshape(-1, 24)
        columns[name] = np.full(stretch.days.shape[0], np.nan)
        columns[name][-len(hours) :] = (np.fmin if name.startswith("fm") else np.fmax).reduce(
            hours, 1
        )
    return columns


def _hour_rows(worked: Worked, stretch: HourStretch, flags: np.ndarray) -> pd.DataFrame:
    hours, site = stretch.hours, stretch.site
    assert site.system is not None
    # A day's FWI is only borrowed for its class, and says nothing of the hour.
    moving = {name: values for name, values in worked.by_day.items() if name != "fwi"}
    columns = {name: hours.by_hour(stretch.latest(each, np.nan)) for name, each in moving.items()}
    columns |= worked.by_hour
    columns = {name: columns[name] for name in SYSTEMS[site.system].columns if name in columns}
    used = hours.temperature_c, hours.humidity_pct, stretch.wind_ms, hours.rain_mm
    times = pd.date_range(hours.dates[0], periods=hours.size, freq="h", name="time")
    lasting = np.uint16(Flag.SPIN_UP | Flag.SUN_ESTIMATED | Flag.OFF_SEASON | Flag.SNOW_IGNORED)
    flagged = np.repeat(flags[-len(hours.dates) :] & lasting, 24) | hours.stand_ins()
    flagged[hours.blank] = Flag.NO_WEATHER
    shown = np.arange(max(stretch.begin, hours.first), hours.end)
    return table_of(columns, flagged, used, times, shown)


def _last_settled_day(hours: EveryHour) -> int:
    """The day before that of the last whole reading. No later reading changes an earlier hour."""
    return int(np.flatnonzero(hours.observed).max(initial=0)) // 24 - 1


def _first_needed_reading(hours: EveryHour, readings: Rows, pause: int) -> int:
    """From some days before the last whole reading before the `pause`, to stand in for gaps."""
    day = int(np.flatnonzero(hours.observed[:pause]).max(initial=0)) // 24 - HELD_DAYS - 1
    return int(np.searchsorted(readings.times, hours.dates[0].to_numpy() + day * _DAY))


def _fresh_start(days: Days, flags: np.ndarray, latest: int) -> int:
    """A day, two years or more before `latest`, from which the codes alone carry all that matters.

    It follows a dry and mild day in season, and no long gap after it needs an earlier year.
    """
    last = latest - 2 * _YEAR_DAYS
    if last < 1:
        return 0
    plain = (days.rain_mm[:, 0] == 0.0) & (days.tmax_c[:, 0] >= 5.0) & ~days.snow[:, 0]
    plain &= flags & (Flag.NO_WEATHER | Flag.OFF_SEASON | Flag.TEMPERATURE_ESTIMATED) == 0
    gaps = days.restart[:, 0].cumsum()
    fit = plain[:last] & plain[1 : last + 1] & (gaps[:last] == gaps[2 * _YEAR_DAYS : latest])
    return int(np.flatnonzero(fit).max(initial=-1)) + 1
