"""Several files of the same stations, such as one for each month, as one `Weather`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import tzinfo
from fnmatch import fnmatch
from pathlib import Path

import pandas as pd

from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import InMemory, Source, files_of
from emberline.runtime.wording import Doubt
from emberline.weather.options import WeatherOptions
from emberline.weather.rain_column import RAIN_WINDOW_H, rain_per_row
from emberline.weather.read import Part, read_part, read_weather
from emberline.weather.readings import MEASURED, StationPlace, Weather, forecast_rows
from emberline.weather.stations import name_key
from emberline.weather.tables import NoRows, limits

_SUFFIXES = ".csv .tsv .txt .psv .dat .gz .xlsx .fw9 .fw13 .fw21 .wxs .raws .dly"
_FURTHEST_DEG, _MOST_ALIKE_NOTES = 0.5, 2
# Revisions touch a few rows. Two stations differ in most.
_MOST_REVISED_ROWS, _MOST_REVISED_SHARE = 24 * 20, 0.5


def weather_files(given: Source) -> list[Source]:
    """The files that a path stands for: itself, a folder's tables, or the matches of a pattern."""
    if isinstance(given, InMemory) or given.is_file():
        return [given]
    is_pattern = not given.is_dir() and not {*given.name}.isdisjoint("*?[")
    folder = given.parent if is_pattern else given
    if not folder.is_dir():
        raise InputError(f"{given} does not exist. Check the path.")
    files: list[Source] = [
        file
        for file in sorted(folder.iterdir())
        if not file.name.startswith((".", "~$"))
        and file.is_file()
        and (fnmatch(file.name, given.name) if is_pattern else _is_table(file))
    ]
    if not files:
        raise InputError(f"{given} holds no weather file. Check the path.")
    return files


def check_joinable(files: Sequence[Source]) -> None:
    """Before any of them is read."""
    size = sum(file.stat().st_size for file in files_of(*files)) if files[1:] else 0
    if len(files) > limits.MOST_FILES or size > limits.MOST_CHARACTERS:
        raise InputError(
            f"{files[0]} and the files with it are {len(files):,} files of {size / 1e6:,.0f} MB. "
            f"Join {limits.MOST_FILES:,} files and {limits.MOST_CHARACTERS / 1e6:,.0f} MB at most."
        )


def read_joined(
    files: Sequence[Source], options: WeatherOptions, usual_wind_height_m: float | None = None
) -> Weather:
    if len(files) == 1:
        return read_weather(files[0], options, usual_wind_height_m=usual_wind_height_m)
    return join_parts(read_parts(files, options, usual_wind_height_m), options)


def read_parts(
    files: Sequence[Source], options: WeatherOptions, usual_wind_height_m: float | None = None
) -> list[Part]:
    """A file with only its header, as a new month's may be, is passed over."""
    check_joinable(files)
    parts = []
    for file in files:
        with suppress(NoRows):
            parts.append(read_part(file, options, usual_wind_height_m))
    if not parts:
        raise NoRows(f"{files[0]} has column names but no rows.")
    return parts


def join_parts(parts: Sequence[Part], options: WeatherOptions) -> Weather:
    """Where files overlap, a value of the one that ends later wins, and a blank erases none.

    An observation wins over a row that is marked as a forecast. Rain totals run on from one file
    into the next, so they become rain per row only here.
    """
    if parts[1:]:
        parts = _on_one_clock(_named_alike(parts))
        parts.sort(key=lambda part: part.weather.table[part.weather.time_column].max())
    last, notes = parts[-1].weather, list[str]()
    source = last.source if len(parts) == 1 else f"{last.source} with the files before it"
    keys = [*["station"] * ("station" in last.table), last.time_column]
    alike: dict[object, list[Part]] = {}
    for part in parts:
        rain_kind = part.listing.rain_header, part.listing.rain_counting
        alike[rain_kind] = [*alike.pop(rain_kind, []), part]
    tables, as_written = [], []
    for group in alike.values():
        table = _overlaid([part.weather.table for part in group], keys, source, notes)
        listing = replace(group[-1].listing, notes=notes, rain_window_h=table.get(RAIN_WINDOW_H))
        if listing.rain_header:
            rain = rain_per_row(table, listing, listing.rain_header, options.rain_total)
            as_written.append(rain.equals(table["rain_mm"]) and rain.max() > 0)
            table = table.assign(rain_mm=rain)
        tables.append(table.drop(columns=RAIN_WINDOW_H) if RAIN_WINDOW_H in table else table)
    table = _overlaid(tables, keys, source, notes)
    said = [*_notes_of(parts), *notes]
    said += [f"{len(parts)} files were joined."] if parts[1:] else []
    joined = replace(last, table=table, source=source, assumptions=tuple(dict.fromkeys(said)))
    joined = replace(joined, rain_is_as_written=bool(as_written) and all(as_written))
    return _placed(joined, [part.weather for part in parts]) if parts[1:] else joined


def _notes_of(parts: Sequence[Part]) -> list[str]:
    """Every doubt. Of many notes that differ only in their numbers, the last speaks for all."""
    alike: dict[str, dict[str, Part]] = {}
    for part in parts:
        for note in part.weather.assumptions:
            kind = note if isinstance(note, Doubt) else re.sub(r"\d[\d.,]*", "", note)
            alike.setdefault(kind, {})[note] = part
    said: list[str] = []
    for notes in alike.values():
        *_, (last, part) = notes.items()
        summed = f"In {part.source.name}, and with other figures in earlier files: {last}"
        said += [summed] if len(notes) > _MOST_ALIKE_NOTES else notes
    return said


def _is_table(file: Path) -> bool:
    return file.suffix.lower() in _SUFFIXES.split() and not file.stem.upper().startswith("README")


def _named_alike(parts: Sequence[Part]) -> list[Part]:
    """One spelling for each station. A file that names none is of the one that the rest name."""
    spelt = {name_key(name): name for part in parts for name in part.weather.stations}
    renamed = []
    for part in parts:
        weather, own = part.weather, part.weather.stations
        if spelt and not own and len(spelt) > 1:
            raise InputError(
                f"{part.weather.source} names no station, and the other files name several. Give "
                "it a column `station`, or pick one with `station=`."
            )
        if spelt:
            names = {name: spelt[name_key(name)] for name in own}
            column = weather.table["station"].map(names) if own else next(iter(spelt.values()))
            places = {names.get(name, name): place for name, place in weather.places.items()}
            weather = replace(weather, table=weather.table.assign(station=column), places=places)
        renamed.append(part._replace(weather=weather))
    return renamed


def _on_one_clock(parts: Sequence[Part]) -> list[Part]:
    """Files with offsets go on the least of them, which is standard time, or on a named zone."""
    for part in parts:
        if part.weather.daily != parts[0].weather.daily:
            hourly, daily = sorted((parts[0].weather, part.weather), key=lambda each: each.daily)
            raise InputError(
                f"{daily.source} has a row for each day, and {hourly.source} for each hour, so "
                "they cannot be joined. Give files of one kind."
            )
    if parts[0].weather.daily:
        return list(parts)
    zones = [part.weather.table["time"].dt.tz for part in parts]
    if not any(zones):
        return list(parts)
    if None in zones:
        raise InputError(
            f"The times of {parts[zones.index(None)].weather.source} have no zone, though those of "
            "other files do. Give `timezone=`."
        )
    zone, moved = min(zones, key=_rank_of_clock), []
    for part, own in zip(parts, zones, strict=True):
        weather = part.weather
        if len(weather.stations) == 1 and not weather.places:
            # Among other stations, it keeps its own clock.
            minutes = _offset_minutes(own) or None
            place = StationPlace(weather.latitude, weather.longitude, minutes)
            weather = replace(weather, places={weather.stations[0]: place})
        table = weather.table.assign(time=weather.table["time"].dt.tz_convert(zone))
        moved.append(part._replace(weather=replace(weather, table=table)))
    return moved


def _offset_minutes(zone: tzinfo) -> float | None:
    """None for a zone with summer time."""
    offset = zone.utcoffset(None)
    return None if offset is None else offset.total_seconds() / 60


def _rank_of_clock(zone: tzinfo) -> tuple[int, float]:
    """UTC comes last, since it says nothing of the station's own clock."""
    minutes = _offset_minutes(zone)
    return (0, 0) if minutes is None else (1 if minutes else 2, minutes)


def _overlaid(
    tables: Sequence[pd.DataFrame], keys: list[str], source: str, notes: list[str]
) -> pd.DataFrame:
    if len(tables) == 1:
        return tables[0]
    table = pd.concat(tables, ignore_index=True).sort_values(keys, kind="stable")
    if (forecast := pd.Series(forecast_rows(table), table.index)).any():
        table = table[~forecast | forecast.groupby([table[key] for key in keys]).transform("all")]
    repeated = table.duplicated(keys, keep=False)
    if repeated.any():
        groups = table[repeated].groupby(keys)
        measured = groups[[name for name in table if name in MEASURED] or [*table][len(keys) :]]
        revised = (measured.nunique() > 1).any(axis=1)
        if revised.any():
            _check_revisions(revised, keys[-1] == "date", source, notes)
        table = pd.concat([table[~repeated], groups.last().reset_index()]).sort_values(keys)
    return table.reset_index(drop=True)


def _check_revisions(revised: pd.Series, daily: bool, source: str, notes: list[str]) -> None:
    count, first = int(revised.sum()), revised[revised].index.get_level_values(-1)[0]
    found = f"files give different values for {count:,} of their times, from {first:%Y-%m-%d}"
    if count * (24 if daily else 1) > _MOST_REVISED_ROWS and revised.mean() > _MOST_REVISED_SHARE:
        raise InputError(
            f"{source}: the {found}, as two stations would. Give one station's files, or give "
            "each a column `station`."
        )
    notes.append(Doubt(f"The {found}. The file that ends later was believed."))


def _placed(joined: Weather, parts: Sequence[Weather]) -> Weather:
    """Each station's place, from the last file that states it."""
    places: dict[str, StationPlace] = {}
    for part in parts:
        for name in part.stations or [""]:
            own = part.places.get(name) or StationPlace(part.latitude, part.longitude)
            before = places.setdefault(name, own)
            for old, new in zip(before[:2], own[:2], strict=True):
                if old is not None and new is not None and abs(old - new) > _FURTHEST_DEG:
                    raise InputError(
                        f"{part.source} is from another place than the files before it. Give one "
                        "station's files, or give each a column `station`."
                    )
            offsets = [at.utc_offset_minutes for at in (before, own) if at.utc_offset_minutes]
            known = before if own.latitude is None else own
            places[name] = known._replace(utc_offset_minutes=min(offsets, default=None))
    if len(places) > 1:
        return replace(joined, latitude=None, longitude=None, elevation_m=None, places=places)
    [place] = places.values()
    return replace(joined, latitude=place.latitude, longitude=place.longitude, places={})
