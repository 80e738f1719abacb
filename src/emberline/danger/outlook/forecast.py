"""The rows that follow a station's observations, in the form of its own."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from emberline.danger.daily.days import HUMIDITIES, SNOW_COVER_CM, TEMPERATURES, WINDS, lacking
from emberline.danger.daily.stations import daily_records
from emberline.danger.outlook.bias import COMPARED_DAYS, corrected
from emberline.danger.outlook.record import Files, Read, Record, whole_record, zone_at
from emberline.danger.outlook.result import Concern
from emberline.danger.outlook.sensors import sensor_faults
from emberline.danger.outlook.station_list import ListedStation, as_columns
from emberline.danger.outlook.supplied import Supplied
from emberline.runtime.errors import InputError
from emberline.runtime.wording import doubts_among
from emberline.weather.headers import mentions
from emberline.weather.joining import weather_files
from emberline.weather.options import WeatherOptions
from emberline.weather.readings import Weather

_HALF_AN_HOUR, _DAY = pd.Timedelta(minutes=30), pd.Timedelta(days=1)


class Ahead(NamedTuple):
    table: pd.DataFrame
    note: str = ""
    concerns: tuple[Concern, ...] = ()
    is_own: bool = False


def days_ahead(
    station: ListedStation,
    record: Record,
    observed: pd.DataFrame,
    later: pd.DataFrame,
    supplied: Supplied,
    read: Callable[[Files], Read],
    end: pd.Timestamp,
) -> Ahead:
    """From the station's forecast file, or else what was fetched, or else its own `later` rows."""
    own = Ahead(
        later[:end], "Its forecast is the later rows of its own weather, as they are.", (), True
    )
    doubts = list[str]()
    try:
        if station.forecast:
            origin, (table, doubts) = station.forecast.name, _from_file(station, record, read)
        elif supplied.forecast is not None:
            origin, table = "Open-Meteo", _from_model(station, record, supplied.forecast)
        else:
            return own if len(own.table) else Ahead(own.table)
    except InputError as error:
        return Ahead(own.table, "", (Concern("forecast unreadable", as_columns(error.args[0])),))
    if not station.forecast and not _has_snow(observed):
        # A model's snow lies on a wide cell, and would hide the danger at a station with none.
        table = table.drop(columns="snow_cm", errors="ignore")
    faulty = [name for each in sensor_faults(observed, daily=record.daily) for name in each.columns]
    sound = observed.drop(columns=faulty, errors="ignore")
    table, changes = corrected(table, sound, daily=record.daily)
    table = table if record.daily else _at_pace_of(table, observed)
    table = table[observed.index[-1] + _HALF_AN_HOUR if len(observed) else None : end]
    if table.empty and end > observed.index.max() + _DAY:
        ended = f"Its forecast, from {origin}, has nothing after its last observation."
        return Ahead(table, "", (Concern("forecast out of date", ended),))
    concerns = tuple(
        Concern("doubts in its forecast", f"{origin}: {as_columns(d)}") for d in doubts
    )
    if changes:
        how = (
            f"corrected by the station's last {COMPARED_DAYS} days: at midday, {', '.join(changes)}"
        )
        return Ahead(table, f"Its forecast is from {origin}, {how}.", concerns)
    note = (
        f"Its forecast is from {origin}, and shares too few days with the station to be corrected."
    )
    return Ahead(
        table, note, concerns if station.forecast else (Concern("forecast uncorrected", note),)
    )


def _at_pace_of(forecast: pd.DataFrame, observed: pd.DataFrame) -> pd.DataFrame:
    """After a logger's minutes, hourly rows would be taken for a record that is mostly gaps."""
    own, step = (
        np.median(np.diff(each.index[-100:].to_numpy())) if len(each) > 1 else None
        for each in (observed, forecast)
    )
    if own is None or step is None or 2 * own > min(step, np.timedelta64(1, "h")):
        return forecast
    table = forecast.resample(pd.Timedelta(own)).mean()
    table = table.interpolate(limit=int(step / own), limit_area="inside")
    if "rain_mm" in table:
        table["rain_mm"] = forecast["rain_mm"].reindex(table.index, method="bfill") * (own / step)
    return table


def _has_snow(observed: pd.DataFrame) -> bool:
    last = observed.iloc[-1] if len(observed) else {}
    return bool(last.get("snow_cm", 0) >= SNOW_COVER_CM or last.get("snow_flag", 0) > 0)


def _from_file(
    station: ListedStation, record: Record, read: Callable[[Files], Read]
) -> tuple[pd.DataFrame, list[str]]:
    """With doubts. The station's options describe it too, if it cannot be read without them."""
    assert station.forecast
    paths = tuple(weather_files(station.forecast))

    def read_by(options: WeatherOptions) -> Record:
        always_dry = options.model_copy(update={"columns": options.columns | {"rain": ""}})
        found = read(Files(paths, options))
        has_rain = any(mentions(name, "rain") for name in found.weather.table)
        return whole_record(found, options if has_rain else always_dry, station, record)

    plain = WeatherOptions(timezone=station.options.timezone)
    try:
        forecast = read_by(plain)
    except InputError:
        forecast = read_by(station.options)
    if lacking(forecast.table).keys() - lacking(record.table).keys() and station.options.columns:
        with suppress(InputError):
            forecast = read_by(station.options)
    if forecast.daily and not record.daily:
        raise InputError(
            f"{station.forecast} has a row for each day, and the station for each hour. Give an "
            "hourly forecast."
        )
    doubts = doubts_among(forecast.notes)
    doubts += ["It has no rain, so every day ahead is taken as dry."] * (
        "rain_mm" not in forecast.table
    )
    if record.daily > forecast.daily:
        return _as_days(forecast.table, record, station), doubts
    return forecast.table, doubts


def _from_model(station: ListedStation, record: Record, hours: pd.DataFrame) -> pd.DataFrame:
    """A clock that the station does not state is taken for the standard time at its place."""
    offset_h = record.utc_offset_h
    zone = hours.index.tz if offset_h is None else zone_at(offset_h)
    hours = hours.tz_convert(zone).tz_localize(None).dropna(axis=1, how="all")
    hours = hours.set_axis(hours.index.as_unit("s"))
    return _as_days(hours, record, station) if record.daily else hours


def _as_days(hours: pd.DataFrame, record: Record, station: ListedStation) -> pd.DataFrame:
    """In the columns that the station reports, so that the same rules stand in for the others."""
    weather = Weather(
        hours.rename_axis("time").reset_index(), "the forecast", False, clock="standard"
    )
    [days], _ = daily_records(weather, station.latitude, station.longitude)
    sources = {"tmean_c": "temperature_c", "rh_mean_pct": "humidity_pct"}
    by_day = hours.resample("D")
    means = {name: by_day[of].mean() for name, of in sources.items() if of in hours}
    if "wind_speed_ms" in hours:
        means["wind_max_ms"] = by_day["wind_speed_ms"].max()
    table, reported = days.table.assign(**means), record.table.dropna(axis=1, how="all")
    kept = ["rain_mm", *reported]
    for family in (TEMPERATURES, HUMIDITIES, WINDS):
        kept += [] if any(name in reported and name in table for name in family) else family[:1]
    return table.filter(dict.fromkeys(kept))
