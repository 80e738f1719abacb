"""One station's files as a table by its own standard time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta, timezone
from typing import NamedTuple

import numpy as np
import pandas as pd

from emberline.danger.daily.completeness import refuse_lacking, reversed_seasons
from emberline.danger.daily.days import CURING_HEADERS, TEMPERATURES, VARIABLES, lacking
from emberline.danger.daily.stations import StationRecord, daily_records, station_hours, with_wind
from emberline.danger.outlook.station_list import ListedStation
from emberline.danger.outlook.tails import Changed, Mark, Opened, open_after
from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import Source
from emberline.runtime.wording import Doubt
from emberline.weather.joining import check_joinable, join_parts
from emberline.weather.options import WeatherOptions
from emberline.weather.readings import MEASURED, Weather, forecast_rows
from emberline.weather.stations import name_key
from emberline.weather.tables import NoRows

FORECAST = "forecast"
_FURTHEST_DEG, _FURTHEST_CLOCK_H = 0.5, 4
_HALF_AN_HOUR, _HALF_A_YEAR = pd.Timedelta(minutes=30), pd.Timedelta(days=150)
_SAMPLED_ROWS = 23


class Files(NamedTuple):
    """Files that are read alike and joined."""

    paths: tuple[Source, ...]
    options: WeatherOptions
    wind_height_m: float | None = None


class Read(NamedTuple):
    weather: Weather
    opened: list[Opened]
    faults: list[str]
    """Of the files that were left out."""


@dataclass(frozen=True)
class Record:
    table: pd.DataFrame
    """By date, or by local standard time with no zone. `FORECAST` marks rows that say they are."""
    daily: bool
    utc_offset_h: float | None = None
    notes: tuple[str, ...] = ()
    opened: tuple[Opened, ...] = ()
    """Empty unless the files are this station's alone, and all were read."""
    rain_is_as_written: bool = False

    def then(self, later: "Record") -> "Record":
        """With the other's rows after the end of this one's observations."""
        if self.daily or later.daily:
            raise InputError(
                "Its file has a row for each day, so FEMS's hours cannot continue it. Leave "
                "`weather` or `fems_id` blank."
            )
        end = last_observed(self.table[self.table[FORECAST] == 0]) or pd.Timestamp.min
        more = later.table[later.table.index > end + _HALF_AN_HOUR]
        reach = more.index[-1] if len(more) else end
        own = self.table[(self.table.index <= end) | (self.table.index > reach)]
        return Record(
            pd.concat([own, more]).sort_index(),
            False,
            later.utc_offset_h if self.utc_offset_h is None else self.utc_offset_h,
            self.notes + later.notes,
            self.opened and later.opened and self.opened + later.opened,
            self.rain_is_as_written and later.rain_is_as_written,
        )


def read_files(files: Files) -> Read:
    """One file that cannot be read, among several, costs only its own days."""
    check_joinable(files.paths)
    opened, faults, empty = list[Opened](), list[str](), list[str]()
    for path in files.paths:
        try:
            opened += filter(None, [open_after(path, None, files.options, files.wind_height_m)])
        except InputError as error:
            (empty if isinstance(error, NoRows) else faults).append(error.args[0])
    if not opened:
        raise InputError([*faults, *empty][0])
    return Read(join_parts([each.part for each in opened], files.options), opened, faults)


def whole_record(
    read: Read, options: WeatherOptions, station: ListedStation, before: Record | None = None
) -> Record:
    """It takes the clock of the record `before` it, if that states one."""
    weather, (longitude, latitude) = _own(read.weather, station), station.place
    if not any(name in weather.table for name in TEMPERATURES[: 3 if weather.daily else 1]):
        raise InputError(
            f"{weather.source} has no midday, mean or maximum temperature. If a column holds one, "
            "name it with `column='temperature=HEADER'`."
        )
    doubts = [f"A file was left out. {fault}" for fault in read.faults]
    if abs((weather.latitude or latitude) - latitude) > _FURTHEST_DEG:
        doubts.append(f"Its weather is from latitude {weather.latitude:g}, not from its place.")
    if weather.daily:
        [days], notes = daily_records(weather, latitude, longitude)
        notes += _lacking(days.table, options, weather.source)
        doubts += reversed_seasons(days)
        return Record(days.table.fillna({FORECAST: 0}), True, None, (*notes, *map(Doubt, doubts)))
    hours, notes = station_hours(weather, latitude, longitude)
    notes += _lacking(hours.table, options, weather.source)
    if hours.table.index[-1] - hours.table.index[0] > _HALF_A_YEAR:
        sample = hours.table[["temperature_c"]][::_SAMPLED_ROWS]
        doubts += reversed_seasons(StationRecord(station.name, latitude, sample))
    offset_h = hours.utc_offset_h
    if offset_h and abs(hours.ahead_of_sun_h) > _FURTHEST_CLOCK_H:
        doubts.append("Its clock does not fit its longitude. West is negative.")
    if before and before.utc_offset_h is not None:
        offset_h = before.utc_offset_h
    is_markable = len(read.weather.stations) < 2 and not read.faults
    said, opened = (*notes, *map(Doubt, doubts)), tuple(read.opened) if is_markable else ()
    return Record(
        _hours(weather, offset_h), False, offset_h, said, opened, weather.rain_is_as_written
    )


def record_after(
    files: Files, marks: Mapping[str, Mark], utc_offset_h: float | None, rain_is_as_written: bool
) -> Record | None:
    """The hours that follow each file's mark, with those of files that have none."""
    opened = []
    try:
        for path in files.paths:
            try:
                tail = open_after(path, marks.get(str(path)), files.options, files.wind_height_m)
            except NoRows:
                continue
            opened += [tail] if tail else []
        if not opened:
            return None
        told = WeatherOptions(rain_total="row") if rain_is_as_written else files.options
        weather = join_parts([each.part for each in opened], told)
    except InputError as error:
        raise Changed from error
    if weather.daily or len(weather.stations) > 1:
        raise Changed
    if weather.table["time"].dt.tz is not None and utc_offset_h is None:
        raise Changed
    doubts = tuple(note for note in weather.assumptions if isinstance(note, Doubt))
    table = _hours(weather, utc_offset_h)
    return Record(table, False, utc_offset_h, doubts, tuple(opened), rain_is_as_written)


def last_observed(table: pd.DataFrame) -> pd.Timestamp | None:
    """The last row with a temperature."""
    known = np.zeros(len(table), bool)
    for name in TEMPERATURES[:3]:
        known |= ~np.isnan(table[name].to_numpy()) if name in table else False
    return table.index[np.flatnonzero(known)[-1]] if known.any() else None


def zone_at(utc_offset_h: float) -> timezone:
    return timezone(timedelta(hours=utc_offset_h))


def _lacking(table: pd.DataFrame, options: WeatherOptions, source: str) -> list[str]:
    """Refuses weather with no rain, and says what stands in for the rest."""
    has = [name for name in table if table[name].count()]
    unread = {name: name for name in has if name not in (*VARIABLES, *MEASURED)}
    refuse_lacking(has, unread, options, source)
    return [*lacking(has).values()]


def _own(weather: Weather, station: ListedStation) -> Weather:
    """Of a file of several stations, the rows of this one."""
    table = weather.table
    if weather.daily:  # Hours get this column as they are put on the station's clock.
        table = table.assign(**{FORECAST: forecast_rows(table).astype(float)})
    if len(names := weather.stations) < 2:
        return replace(weather, table=table)
    own = next((name for name in names if name_key(name) == name_key(station.name)), None)
    if own is None:
        raise InputError(
            f"{weather.source} has no station '{station.name}'. It has: {', '.join(names[:10])}."
        )
    place = weather.places[own]
    return replace(
        weather,
        table=table[table["station"] == own],
        latitude=place.latitude,
        places={own: place._replace(latitude=None, longitude=None)},
    )


def _hours(weather: Weather, utc_offset_h: float | None) -> pd.DataFrame:
    table = with_wind(weather)[0]
    times = pd.DatetimeIndex(table["time"])
    if times.tz is not None and utc_offset_h is not None:
        times = times.tz_convert(zone_at(utc_offset_h)).tz_localize(None)
    columns = {
        name: table[name].to_numpy(float)
        for name in table
        if name in MEASURED or (name.lower() in CURING_HEADERS and table[name].dtype.kind == "f")
    }
    columns[FORECAST] = forecast_rows(table).astype(float)
    return pd.DataFrame(columns, times.as_unit("s"))


def joined(records: Sequence[Record]) -> Record:
    return records[0].then(records[1]) if records[1:] else records[0]
