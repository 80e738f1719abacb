"""A weather file as one daily record for each station."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pandas as pd

from emberline.danger.daily.days import (
    HUMIDITIES,
    TEMPERATURES,
    VARIABLES,
    WINDS,
    Calendar,
    Days,
    curing_header,
)
from emberline.danger.daily.hourly import (
    daily_from_hourly,
    local_standard_times,
    observed_dates,
    refuse_summer_time,
)
from emberline.danger.daily.hours import Hours
from emberline.runtime.errors import InputError
from emberline.weather.humidity import saturation_kpa
from emberline.weather.readings import StationPlace, Weather

LONGEST_RECORD_YEARS = 300
MOST_STATION_DAYS = 10_000_000
"""From each station's first day to its last, added up."""
SUSTAINED_SHARE_OF_GUST = {"date": 0.46, "time": 0.67}
"""Of the day's highest, at 3 pm at five Australian stations. Of the hour's, the usual 1 / 1.5."""
_STRAY_AMONG_ROWS = 20
# Old stations do have lone reports between long silences.
_STRAY_YEARS, _STRAY_FUTURE_YEARS = 20, 2


@dataclass(frozen=True)
class StationRecord:
    """One station's numbers, with a row for every day from its first to its last."""

    name: str
    """Empty if the file names no station."""
    latitude: float | None
    table: pd.DataFrame
    longitude: float | None = None
    shares_latitude: bool = False
    """Whether the latitude is one that was given for several stations."""
    hours: Hours | None = None
    """The readings that the days were made of, if they are hourly."""

    @property
    def has_weather(self) -> bool:
        return bool(self.table.filter(TEMPERATURES[:3]).notna().to_numpy().any())

    def days(self) -> Days:
        if self.latitude is None:
            raise InputError(
                f"Day length and seasons need the latitude of {self.name or 'the station'}. Give "
                "`latitude=`, or a column `latitude`."
            )
        observed = {
            name: np.array(self.table[name].to_numpy(), np.float64)[:, np.newaxis]
            for name in (*VARIABLES, curing_header(self.table))
            if name in self.table
        }
        return Days(observed, Calendar.of(self.table.index), np.array([self.latitude], np.float64))


def check_position(latitude: float | None, longitude: float | None) -> None:
    if latitude is not None and not -90 <= latitude <= 90:
        raise InputError(f"`latitude=` must be from -90 (south) to 90 (north), not {latitude:g}.")
    if longitude is not None and not -180 <= longitude <= 360:
        raise InputError(f"`longitude=` must be from -180 (west) to 360, not {longitude:g}.")


def daily_records(
    weather: Weather, latitude: float | None = None, longitude: float | None = None
) -> tuple[list[StationRecord], list[str]]:
    """The stations' records, and notes on what was assumed.

    A position wins over what a file says of one station, but not over columns that place many.
    """
    check_position(latitude, longitude)
    table, notes = with_wind(weather)
    parts = list(table.groupby("station")) if weather.stations else [("", table)]
    spans = [_span_days(part[weather.time_column], weather.source) for _, part in parts]
    if sum(spans) > MOST_STATION_DAYS:
        raise InputError(
            f"{weather.source}: its stations span over {MOST_STATION_DAYS:,} days in all, which is "
            "the limit. Pick one with `station=`, or split the file."
        )
    records = []
    for name, part in parts:
        own = weather.places.get(name, StationPlace())
        north = _first(own.latitude, latitude, weather.latitude)
        east = _first(own.longitude, longitude, weather.longitude)
        hours = None
        if weather.daily:
            # Text under `fires` is kept, for training to say what is wrong with it.
            text = part.select_dtypes(exclude="number").columns.drop("fires", errors="ignore")
            daily = part.set_index(part["date"]).drop(columns=text).asfreq("D")
            if {"VPDM", "tmax_c"} <= set(daily) and daily.filter(HUMIDITIES).columns.empty:
                daily["rh_min_pct"] = _humidity_from_deficit(daily["VPDM"], daily["tmax_c"])
                notes.append("Humidity comes from VPDM, FireFamilyPlus's greatest deficit in Pa.")
        else:
            hours, note = _hours(weather, part, own, north or 0.0, east)
            daily = _daily_table(hours.table)
            notes.append(note)
        if len(daily):
            shared = len(parts) > 1 and own.latitude is None and north is not None
            records.append(StationRecord(name, north, daily, east, shared, hours))
    if not records:
        raise InputError(f"{weather.source} has no reading near any midday. Give a longer record.")
    if latitude is not None and len(parts) > 1 and not any(r.shares_latitude for r in records):
        notes.append(
            "Each station has its own latitude in the file, so `latitude=` was not needed."
        )
    return records, list(dict.fromkeys(notes))


def station_hours(
    weather: Weather, latitude: float, longitude: float | None = None
) -> tuple[Hours, list[str]]:
    """One station's hourly weather as `daily_records` takes it, and notes on what was assumed."""
    check_position(latitude, longitude)
    table, notes = with_wind(weather)
    _span_days(table["time"], weather.source)
    own = next(iter(weather.places.values()), StationPlace())
    east = _first(longitude, own.longitude, weather.longitude)
    hours, note = _hours(weather, table, own, latitude, east)
    return hours, [*notes, note]


def with_wind(weather: Weather) -> tuple[pd.DataFrame, list[str]]:
    table, notes = weather.table.copy(deep=False), list(weather.assumptions)
    table.attrs = {}  # They describe the readings, not the days that are made of them.
    if "gust_ms" in table and table.filter(WINDS).columns.empty:
        share = SUSTAINED_SHARE_OF_GUST[weather.time_column]
        table = table.assign(wind_speed_ms=share * table["gust_ms"])
        notes.append(f"There are only gusts: the wind is taken as {share} of them.")
    return table, notes


def _hours(
    weather: Weather, part: pd.DataFrame, own: StationPlace, north: float, east: float | None
) -> tuple[Hours, str]:
    """One station's rows on its own winter clock, and a note that says which that is."""
    if weather.clock == "unstated" and part["time"].dt.tz is None:
        refuse_summer_time(part["time"], weather.source)
    if own.utc_offset_minutes is not None:
        stated = timezone(timedelta(minutes=own.utc_offset_minutes))
        part = part.assign(time=part["time"].dt.tz_convert(stated))
    times, zone = local_standard_times(part, east, weather.source)
    table = part.select_dtypes("number").set_axis(pd.DatetimeIndex(times))
    if zone is None:
        return Hours(table, north, east), "Times have no zone and were read as local standard time."
    offset_h = zone.utcoffset(None) / timedelta(hours=1)
    return Hours(table, north, east, offset_h), f"Local standard time is {zone}."


def _daily_table(numbers: pd.DataFrame) -> pd.DataFrame:
    times = pd.DatetimeIndex(numbers.index)
    dates = observed_dates(times)
    readings = {name: numbers[name].to_numpy(float)[:, None] for name in numbers if name != "fires"}
    columns = daily_from_hourly(readings, times, dates)
    daily = pd.DataFrame({name: values[:, 0] for name, values in columns.items()}, dates)
    if "fires" in numbers:
        by_day = numbers["fires"].resample("D").sum(min_count=1)
        daily["fires"] = by_day.reindex(dates)
    return daily


def _humidity_from_deficit(deficit_pa: pd.Series, tmax_c: pd.Series) -> pd.Series:
    return (100.0 - deficit_pa / 10.0 / saturation_kpa(tmax_c.to_numpy())).clip(1.0, 100.0)


def _span_days(times: pd.Series, source: str) -> int:
    """Refuses the span that a mistyped year makes."""
    first, last = times.iloc[0], times.iloc[-1]
    if last.year - first.year > LONGEST_RECORD_YEARS:
        raise InputError(
            f"{source} runs from the year {first.year} to {last.year}, and the limit is "
            f"{LONGEST_RECORD_YEARS} years. Correct the date that is wrong."
        )
    if len(times) > _STRAY_AMONG_ROWS:
        for end, nearest in ((first, times.iloc[1]), (last, times.iloc[-2])):
            years = _STRAY_FUTURE_YEARS if end.year > datetime.now(UTC).year else _STRAY_YEARS
            if abs(end - nearest).days > years * 365:
                raise InputError(
                    f"{source}: the row of {end:%Y-%m-%d} lies years from the nearest other, "
                    f"{nearest:%Y-%m-%d}. Correct its year, or delete it."
                )
    return int((last - first).days) + 1


def _first(*choices: float | None) -> float | None:
    return next((choice for choice in choices if choice is not None), None)
