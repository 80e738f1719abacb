"""From a file's own table to `Weather`."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd

from emberline.runtime.errors import InputError
from emberline.runtime.wording import Doubt
from emberline.weather.columns import find_daily_means, mapped_columns, match_columns
from emberline.weather.humidity import humidity_from_dew_point
from emberline.weather.options import WeatherOptions
from emberline.weather.rain_column import RAIN_WINDOW_H, rain_per_row
from emberline.weather.raw_table import RawTable
from emberline.weather.readings import MEASURED, Weather
from emberline.weather.row_names import first_row
from emberline.weather.stamps import Stamps, read_stamps
from emberline.weather.stations import (
    name_parts,
    one_place,
    station_header,
    station_names,
    station_places,
)
from emberline.weather.tables import find_column, list_headers, parse_numbers
from emberline.weather.times import apply_zone, local_days, refuse_unread
from emberline.weather.values import tidy_values
from emberline.weather.zones import parse_zone, standard_time

_FIRE_WORDS = {"fire": "1", "yes": "1", "not fire": "0", "no fire": "0", "no": "0"}
_SUMMARY = r"(?i)(grand )?(total|sum|mean|average|avg|max|min)"
_MEANS = {"tmean_c": "temperature_c", "rh_mean_pct": "humidity_pct"}


def tidy(listing: RawTable, options: WeatherOptions, start: datetime | None) -> Weather:
    mapped = mapped_columns(listing, options)
    if listing.parts is not None and "station" not in mapped:
        name_parts(listing, mapped, read_stamps(listing, mapped, options, start).clock_times)
    station = station_header(listing, mapped, options.station)
    stamps = read_stamps(listing, mapped, options, start)
    if stamps.clock_times.isna().all():
        refuse_unread(stamps.cells, stamps.clock_times.isna(), listing.source)
    elif options.year != (year := stamps.clock_times.min().year):
        options.refuse("year", because=f"{listing.source} has years of its own, from {year}")
    matches = match_columns(listing, mapped, [*stamps.headers, station, *listing.not_weather])
    used = {*stamps.headers, station, *(header for header, _ in matches.values())}
    others = _other_columns(listing, mapped, used)
    names = station_names(listing.frame[station]) if station else None
    if names is not None and "\ufffd" in "".join(names.unique()):
        listing.notes.append("Station names lost their accents. Give `encoding=`, such as cp1252.")
    step_s = _usual_step_s(stamps.clock_times)
    daily = _is_daily(stamps.clock_times, names, step_s)
    measured = tidy_values(listing, matches, options, 86400 if daily else step_s)
    if daily:
        local = stamps.clock_times[stamps.offsets.ne(0)]
        find_daily_means(measured, matches, mapped, listing, local.dt.hour.median())
    else:
        _check_humidity(measured, listing)
    table = pd.DataFrame(_completed(measured, daily, listing) | others, listing.frame.index)
    _check_something_was_read(table, listing)
    _refuse_undated(stamps, table, listing)
    keys = {"station": names} if station else {}
    if daily:
        keys["date"] = local_days(
            stamps.clock_times, stamps.offsets, options.timezone, listing.source
        )
    else:
        keys["time"] = _zoned(stamps, names, listing, options)
    for place, (name, cells) in enumerate(keys.items()):
        table.insert(place, name, cells)
    if stamps.clock_times.hasnans:
        table = table[stamps.clock_times.notna()]
    table = _in_order(table, list(keys), listing)
    listing.lines = table.index.to_numpy()
    if "rain_mm" in table:
        listing.rain_header = matches["rain_mm"][0]
        if not listing.is_part:
            table["rain_mm"] = rain_per_row(table, listing, listing.rain_header, options.rain_total)
        elif listing.rain_window_h is not None:
            table[RAIN_WINDOW_H] = listing.rain_window_h
    else:
        options.refuse("rain_total", because=f"{listing.source} has no known rain")
    if "gust_ms" in table and "wind_speed_ms" in table:
        listing.notes.append(_unused_gusts(matches["gust_ms"][0], table["gust_ms"]))
    weather = Weather(
        table.reset_index(drop=True),
        listing.source,
        daily,
        tuple(dict.fromkeys([*listing.notes, *listing.left_out.values()])),
        clock=listing.clock,
        wind_holds=listing.wind_holds,
        left_out=listing.left_out,
    )
    if len(weather.stations) > 1:
        offsets = stamps.offsets * np.nan if options.timezone else stamps.offsets
        return replace(weather, places=station_places(listing, mapped, names, offsets))
    latitude, longitude, elevation_m = (
        one_place(listing, mapped, key) for key in ("latitude", "longitude", "elevation_m")
    )
    return replace(weather, latitude=latitude, longitude=longitude, elevation_m=elevation_m)


def _unused_gusts(header: str, gust_ms: pd.Series) -> str:
    return (
        f"The gusts of '{header}', up to {gust_ms.max():.0f} m/s, are not used: fire models take "
        f"the sustained wind. To use them in its place, give `column='wind={header}'`."
    )


def _other_columns(
    listing: RawTable, mapped: dict[str, str], used: set[str]
) -> dict[str, pd.Series]:
    """Columns that are no weather, such as fire counts and indices: numbers where they can be."""
    fires = mapped.get("fires", find_column(listing.frame, ["fires"]))
    others = {}
    for header, cells in listing.frame.items():
        if header in used or header in (*MEASURED, "station", "time", "date"):
            continue
        if header == fires and not pd.api.types.is_numeric_dtype(cells):
            cells = cells.astype(str).str.lower().map(_FIRE_WORDS).fillna(cells)
        with suppress(InputError):
            cells = parse_numbers(cells, listing.source)
        others["fires" if header == fires else header] = cells
    return others


def _usual_step_s(clock_times: pd.Series) -> float:
    steps = np.abs(np.diff(clock_times.dropna().to_numpy("M8[s]").astype(float)))
    return float(np.median(steps[steps > 0])) if steps.any() else 3600.0


def _is_daily(clock_times: pd.Series, stations: pd.Series | None, step_s: float) -> bool:
    """Whether rows are bare dates, or one observation a day."""
    times = clock_times.dropna()
    days = times.to_numpy().astype("M8[D]")
    if (times.to_numpy() == days).all():
        return True
    if step_s < 20 * 3600:
        return False
    rows = pd.DataFrame({"day": days, "time": times, "station": stations}, times.index)
    return not rows.drop_duplicates().duplicated(["station", "day"]).any()


def _check_humidity(measured: dict[str, pd.Series], listing: RawTable) -> None:
    if not {"temperature_c", "dew_point_c", "humidity_pct"} <= measured.keys():
        return
    implied = humidity_from_dew_point(measured["temperature_c"], measured["dew_point_c"])
    if (apart := (implied - measured["humidity_pct"]).abs().median()) > 10:
        if measured["dew_point_c"].nunique() > 1 or measured["humidity_pct"].nunique() == 1:
            raise InputError(
                f"{listing.source}: the humidity is about {apart:.0f} points from what the dew "
                "point implies. Leave out the wrong one, with `column='humidity='` or "
                "`column='dew_point='`."
            )
        del measured["dew_point_c"]
        listing.notes.append("The dew point never changes, as from a dead sensor: left out.")


def _completed(
    measured: dict[str, pd.Series], daily: bool, listing: RawTable
) -> dict[str, pd.Series]:
    """Give columns the meaning that they have at this time step, and derive humidity."""
    for mean, instant in _MEANS.items():
        if not daily and mean in measured and instant not in measured:
            measured[instant] = measured.pop(mean)
    if "humidity_pct" not in measured and {"temperature_c", "dew_point_c"} <= measured.keys():
        measured["humidity_pct"] = humidity_from_dew_point(
            measured["temperature_c"], measured["dew_point_c"]
        )
        listing.notes.append("Humidity was computed from the temperature and the dew point.")
    for low, high in (("tmin_c", "tmax_c"), ("rh_min_pct", "rh_max_pct")):
        if low in measured and high in measured:
            crossed = measured[low] > measured[high]
            if crossed.mean() > 0.5:
                raise InputError(
                    f"{listing.source}: {low} is above {high} in most rows. Are the two columns "
                    "swapped? Name them with `column=`."
                )
            if crossed.any():
                listing.notes.append(
                    f"{low} is above {high} in {crossed.sum()} rows{listing.first_of(crossed)}; "
                    "both were read as missing."
                )
                measured |= {name: measured[name].mask(crossed) for name in (low, high)}
    return {name: measured[name] for name in MEASURED if name in measured}


def _check_something_was_read(table: pd.DataFrame, listing: RawTable) -> None:
    numeric = table.select_dtypes("number").columns
    if numeric.empty:
        raise InputError(
            f"{listing.source} has no weather column that is known by its name. Map them with "
            f"`column='NAME=HEADER'`. The columns are: {list_headers(listing.frame)}."
        )
    found = {MEASURED[name] for name in numeric if name in MEASURED}
    lacking = [
        quantity for quantity in ("temperature", "humidity", "wind") if quantity not in found
    ]
    unread = [name for name in numeric if name not in (*MEASURED, "fires")]
    unread = [name for name in unread if name.lower() not in ("latitude", "longitude")]
    if lacking and unread:
        doubt = Doubt(
            f"No column was recognised as {' or '.join(lacking)}. If one of "
            f"{', '.join(unread[:8])}{', ...' if unread[8:] else ''} is, name it with `column=`."
        )
        listing.notes.append(doubt)


def _refuse_undated(stamps: Stamps, table: pd.DataFrame, listing: RawTable) -> None:
    """A row with no readable date may be dropped only if it is empty or sums up the others."""
    undated = stamps.clock_times.isna()
    if not undated.any():
        return
    summary = stamps.cells[undated].astype(str).str.match(_SUMMARY, na=False)
    # Beside the date only a whole word counts, since a station may be called Summit.
    for _, labels in listing.frame[undated].iloc[:, :3].astype(str).items():
        summary |= labels.str.match(rf"{_SUMMARY}(s|imum)?\b", na=False)
    filled = table[undated].select_dtypes("number").notna().any(axis=1)
    lost = (filled & ~summary) | undated.all()
    refuse_unread(stamps.cells[undated], lost, listing.source)
    if lost.any():
        raise InputError(
            f"{listing.source}, {first_row(lost)} has values but no date. Fill it in, or "
            "delete the row."
        )


def _zoned(
    stamps: Stamps, stations: pd.Series | None, listing: RawTable, options: WeatherOptions
) -> pd.Series:
    times, offsets, source = stamps.clock_times, stamps.offsets, listing.source
    zone = parse_zone(options.timezone) if options.timezone else None
    if zone and listing.clock == "standard":
        zone = standard_time(zone, times.dropna().iloc[0])
    if listing.zone and offsets.isna().all():
        own = apply_zone(times, offsets, listing.zone, source)
        return own.dt.tz_convert(zone or listing.zone)
    if stations is None or zone is None or offsets.notna().any():
        return apply_zone(times, offsets, zone, source)
    parts = [
        apply_zone(part, offsets[part.index], zone, source) for _, part in times.groupby(stations)
    ]
    return pd.concat(parts).reindex(times.index)


def _in_order(table: pd.DataFrame, keys: list[str], listing: RawTable) -> pd.DataFrame:
    """Sort the rows. Rows of one time are joined if they agree, and refused if not."""
    if len(keys) == 1 and table[keys[0]].is_monotonic_increasing and table[keys[0]].is_unique:
        return table
    table = table.sort_values(keys, kind="stable")
    repeated = table.duplicated(keys, keep=False)
    if not repeated.any():
        return table
    compared = [name for name in table if name in (*MEASURED, "fires")] or list(table)[len(keys) :]
    groups = table[repeated].groupby(keys)
    clash = groups[compared].transform("nunique").gt(1).any(axis=1)
    if clash.any():
        when, second = table.loc[clash.idxmax(), keys[-1]], clash & (clash.cumsum() == 2)
        raise InputError(
            f"{listing.source}: {first_row(clash)} and {first_row(second)} give different values "
            f"for {f'{when:%Y-%m-%d %H:%M}'.removesuffix(' 00:00')}. Correct the time or delete "
            "one. If they are different stations, give `column='station=HEADER'`; if the clocks "
            "went back then, give `timezone=` with the zone's name."
        )
    listing.notes.append(f"{repeated.sum() - groups.ngroups} repeated rows were left out.")
    table = table.fillna(groups[compared].transform("first"))
    return table.drop_duplicates(keys)
