"""Weather during one forecast, as a series of steady periods."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial

import numpy as np
import pandas as pd

from emberline.runtime.arrays import Floats, Mask
from emberline.runtime.errors import InputError
from emberline.weather.day_and_night import with_daily_cycle
from emberline.weather.readings import Weather
from emberline.weather.times import apply_zone, read_clock
from emberline.weather.values import FASTEST_WIND_MS
from emberline.weather.zones import parse_zone, place_in_zone

HOUR_S = 3600.0
WARM_TEMPERATURE_C = 25.0
"""Stands in where the weather gives no temperature."""
SHORTEST_PERIOD_S = 600.0
LONGEST_GAP_S = 6 * HOUR_S
LONGEST_RUN_H = 24 * 366
_INTERPOLATED = ("wind_speed_ms", "wind_from_deg", "temperature_c", "humidity_pct")
NO_ZONE = (
    "{}: its times have no time zone. Give `timezone=`, such as America/Denver, UTC-06:00 or UTC."
)


@dataclass(frozen=True)
class WeatherPeriods:
    """Period `k` lasts from `bounds_s[k]` to `bounds_s[k + 1]`, in seconds after `start`.

    Wind is at 10 m in the open, and its direction is where it comes from, clockwise from true
    north. A variable that the weather lacks is None.
    """

    start: datetime
    bounds_s: Floats
    wind_speed_ms: Floats
    wind_from_deg: Floats
    temperature_c: Floats | None = None
    humidity_pct: Floats | None = None
    rain_mm: Floats | None = None
    assumptions: tuple[str, ...] = ()

    @property
    def duration_s(self) -> float:
        return float(self.bounds_s[-1])

    @property
    def count(self) -> int:
        return len(self.bounds_s) - 1


def weather_periods(
    weather: Weather, start: datetime, hours: float, *, hold_last: bool = False
) -> WeatherPeriods:
    """The weather at the middle of periods of 10 to 60 minutes that follow the table's rows.

    With `hold_last`, the last row lasts for ever instead of the weather ending early.
    """
    duration_s = run_seconds(start, hours)
    _check_fit_for_a_run(weather)
    weather = with_daily_cycle(weather, start)
    notes = list(weather.assumptions)
    row_s = row_seconds(weather, start, notes)
    for name, known in known_rows(weather.table).items():
        label = "the weather" if weather.table[name].notna().all() else name
        notes += _check_cover(row_s[known], start, duration_s, weather.source, label, hold_last)
        if blanks := np.sum(~known & (row_s >= 0) & (row_s <= duration_s)):
            notes.append(f"{name} is missing in {blanks} rows of the run, and was interpolated.")
    periods = resampled(weather, start, row_s, _bounds(row_s, duration_s))
    return replace(periods, assumptions=tuple(dict.fromkeys(notes)))


def known_rows(table: pd.DataFrame) -> dict[str, Mask]:
    """Which rows give each variable that is interpolated. A calm needs no direction."""
    known = table.filter(_INTERPOLATED).notna()
    if "wind_from_deg" in known:
        known["wind_from_deg"] |= table["wind_speed_ms"] == 0
    return {name: rows.to_numpy() for name, rows in known.items()}


def resampled(weather: Weather, start: datetime, row_s: Floats, bounds_s: Floats) -> WeatherPeriods:
    """The weather at each period's middle, across any gap. A wind with no direction is northerly.

    Directions turn the short way round, and what a calm row says of direction is ignored. A row's
    rain fell evenly since the row before.
    """
    table, middles_s = weather.table, (bounds_s[:-1] + bounds_s[1:]) / 2
    blowing = (table["wind_speed_ms"] != 0).to_numpy()
    series = {"wind_from_deg": np.zeros(len(middles_s))}
    for name, cells in table.filter(_INTERPOLATED).items():
        values, rows = cells.to_numpy(float), cells.notna().to_numpy()
        if name == "wind_from_deg" and (rows & blowing).any():
            rows, values = rows & blowing, values.copy()
            values[rows] = np.unwrap(values[rows], period=360)
        if not rows.any():
            series[name] = np.zeros(len(middles_s))
        elif weather.wind_holds and name.startswith("wind"):
            series[name] = values[rows][(row_s[rows].searchsorted(middles_s, "right") - 1).clip(0)]
        else:
            series[name] = np.interp(middles_s, row_s[rows], values[rows])
    series["wind_from_deg"] %= 360
    if "rain_mm" in table:
        series["rain_mm"] = np.diff(np.interp(bounds_s, row_s, table["rain_mm"].fillna(0).cumsum()))
    return WeatherPeriods(start, bounds_s, assumptions=weather.assumptions, **series)


def followed_by(first: WeatherPeriods, then: WeatherPeriods) -> WeatherPeriods:
    """One series from two, of which the second begins where the first ends."""
    series = {
        name: np.concatenate([getattr(first, name), values])
        for name in (*_INTERPOLATED, "rain_mm")
        if (values := getattr(then, name)) is not None
    }
    bounds_s = np.append(first.bounds_s[:-1], first.duration_s + then.bounds_s)
    return WeatherPeriods(first.start, bounds_s, assumptions=then.assumptions, **series)


def steady_periods(
    start: datetime,
    hours: float,
    wind_speed_ms: float,
    wind_from_deg: float,
    temperature_c: float | None = None,
    humidity_pct: float | None = None,
) -> WeatherPeriods:
    """The same weather in every hour."""
    if not 0 <= wind_speed_ms <= FASTEST_WIND_MS:
        raise InputError(f"A wind of {wind_speed_ms:g} m/s is not within 0 to {FASTEST_WIND_MS:g}.")
    if not 0 <= wind_from_deg <= 360:
        raise InputError(f"The wind's direction, {wind_from_deg:g}, must be 0 to 360 degrees.")
    if temperature_c is not None and not -60 <= temperature_c <= 57:
        raise InputError(f"{temperature_c:g} °C is no air temperature. For °F, write it like 95F.")
    if humidity_pct is not None and not 1 <= humidity_pct <= 100:
        raise InputError(f"Humidity is in percent, 1 to 100, not a fraction: got {humidity_pct:g}.")
    duration_s = run_seconds(start, hours)
    bounds_s = np.append(np.arange(0, duration_s, HOUR_S), duration_s)
    ones = np.ones(len(bounds_s) - 1)
    temperature, humidity = (None if x is None else x * ones for x in (temperature_c, humidity_pct))
    speed, direction = wind_speed_ms * ones, wind_from_deg % 360 * ones
    return WeatherPeriods(start, bounds_s, speed, direction, temperature, humidity)


def parse_time(text: str, timezone: str | None = None) -> datetime:
    """A date and time with its own UTC offset, or else on the clock of `timezone`."""
    where = f"The time '{text}'"
    example = "2024-08-31T14:00-06:00"
    readings = [read_clock(pd.Series([text]), where, order) for order in ("dmy", "mdy")]
    found = {times.iloc[0]: (times, offsets) for times, offsets in readings if times.notna().all()}
    if len(found) != 1 or not re.search(r"\d{4}", text):
        raise InputError(f"{where} is not one clear date and time. Write it like {example}.")
    [(times, offsets)] = found.values()
    if offsets.isna().all() and timezone is None:
        raise InputError(
            f"{where} has no time zone. Add its UTC offset, as in {example} (Z for UTC), or give "
            "`timezone=`, such as America/Denver."
        )
    zone = parse_zone(timezone) if timezone and offsets.isna().all() else None
    moment: datetime = apply_zone(times, offsets, zone, where).iloc[0].to_pydatetime()
    if moment.replace(fold=1).utcoffset() != moment.replace(fold=0).utcoffset():
        raise InputError(f"{where} came twice, as the clocks went back. Add its UTC offset.")
    # With a fixed offset, adding hours is right across a change of the clocks.
    return datetime.fromisoformat(moment.isoformat())


def run_seconds(start: datetime, hours: float) -> float:
    if start.utcoffset() is None:
        raise InputError(f"The start, {start}, has no time zone. Give it one.")
    if not 0 < hours <= LONGEST_RUN_H:
        raise InputError(f"`hours=` must be above 0 and at most {LONGEST_RUN_H}, not {hours:g}.")
    return hours * HOUR_S


def row_seconds(weather: Weather, start: datetime, notes: list[str]) -> Floats:
    """Each row's time in seconds after `start`."""
    times = weather.table["time"]
    if times.dt.tz is None:
        if weather.clock != "run":
            raise InputError(NO_ZONE.format(weather.source))
        times = on_start_clock(times, start, weather.source, notes)
    return np.asarray((times - pd.Timestamp(start)).dt.total_seconds(), float)


def on_start_clock(times: pd.Series, start: datetime, source: str, notes: list[str]) -> pd.Series:
    """FARSITE's times are on the clock of its run. A start in UTC does not tell which that is."""
    if start.tzinfo is None or not start.utcoffset():
        raise InputError(NO_ZONE.format(source))
    notes.append(f"Times in {source} were read on the clock of the start, {start.tzinfo}.")
    return place_in_zone(times, start.tzinfo, source)


def time_after(start: datetime, seconds: float) -> datetime:
    """In the zone of `start`. Plain addition would be an hour out across a change of the clocks."""
    return (start.astimezone(UTC) + timedelta(seconds=seconds)).astimezone(start.tzinfo)


def show_time(start: datetime, seconds: float) -> str:
    return time_after(start, seconds).isoformat(" ", "minutes")


def _check_cover(
    times_s: Floats, start: datetime, duration_s: float, source: str, what: str, hold_last: bool
) -> list[str]:
    """Refuse times that do not span the run. Returns what had to be assumed."""
    clock = partial(show_time, start)
    span = (
        f"it runs from {clock(times_s[0])} to {clock(times_s[-1])}, and the forecast from "
        f"{clock(0)} to {clock(duration_s)}"
    )
    if times_s[0] > 0:
        raise InputError(
            f"{source}: {what} starts too late: {span}. Start later, check the time zones, or "
            "add earlier rows."
        )
    if times_s[-1] + HOUR_S < duration_s and not hold_last:
        raise InputError(
            f"{source}: {what} ends too early: {span}. Check `start=`, shorten `hours=`, or add "
            "later rows."
        )
    long = (np.diff(times_s) > LONGEST_GAP_S) & (times_s[1:] > 0) & (times_s[:-1] < duration_s)
    if long.any() and not hold_last:
        before, after = times_s[long.argmax() :][:2]
        raise InputError(
            f"{source}: {what} has a gap from {clock(before)} to {clock(after)}, inside the "
            f"forecast. Add rows, at most {LONGEST_GAP_S / HOUR_S:g} hours apart, or give one row "
            "for each afternoon and each night."
        )
    if times_s[-1] < duration_s:
        return [f"The last weather, of {clock(times_s[-1])}, was held until {clock(duration_s)}."]
    return []


def _check_fit_for_a_run(weather: Weather) -> None:
    if weather.daily:
        raise InputError(
            f"{weather.source} has one row a day, but a spread forecast needs weather through the "
            "day. Give hourly rows with their times (for a .wtr, `wind_file=`), or `wind_speed=` "
            "and `wind_from=`."
        )
    if len(weather.stations) > 1:
        raise InputError(
            f"{weather.source} holds {len(weather.stations)} stations "
            f"({', '.join(weather.stations[:8])}). Pick one with `station=`."
        )
    for name in ("wind_speed_ms", "wind_from_deg"):
        if name in weather.left_out:
            raise InputError(f"{weather.source}: {weather.left_out[name]}")
        if name not in weather.table:
            raise InputError(
                f"{weather.source} has no column for {name}. Name it with `column='{name}=HEADER'`."
            )


def _bounds(row_s: Floats, duration_s: float) -> Floats:
    edges = [0.0]
    for time_s in row_s[(row_s > 0) & (row_s <= duration_s - SHORTEST_PERIOD_S)].tolist():
        if time_s - edges[-1] >= SHORTEST_PERIOD_S:
            edges.append(time_s)
    return split_into_hours(np.array([*edges, duration_s]))


def split_into_hours(edges_s: Floats) -> Floats:
    """Cut each span between two edges into equal parts of at most an hour."""
    spans_s = np.diff(edges_s)
    parts = np.ceil(spans_s / HOUR_S).astype(int)
    span = np.repeat(np.arange(len(parts)), parts)
    place = np.arange(len(span)) - (np.cumsum(parts) - parts)[span]
    return np.append(edges_s[span] + place * (spans_s[span] / parts[span]), edges_s[-1])
