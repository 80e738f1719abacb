"""The table of stations: where each one is, where its weather comes from, and how it is rated."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from difflib import get_close_matches
from itertools import chain
from os import PathLike, fspath
from pathlib import Path

import pandas as pd

from emberline.danger.outlook.classes import Breakpoints, parse_breakpoints
from emberline.danger.site import Site
from emberline.geo.borders import country_at
from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import InMemory, Source, files_of
from emberline.runtime.settings import from_names, named_settings
from emberline.runtime.wording import Doubt, reworded
from emberline.weather.options import WeatherOptions
from emberline.weather.tables import find_column, list_headers, parse_number, read_table
from emberline.weather.units import plain
from emberline.weather.zones import parse_zone, solar_zone

MOST_STATIONS = 3000
Confine = Callable[[Path], object]

_NEEDED = ("station", "latitude", "longitude", "weather")
_SOURCES = ("weather", "forecast", "model")
_OWN = (*_NEEDED, "forecast", "fems_id", "index", "breakpoints", "model")
# In the singular, these two would be taken for a forest's unit and the like.
_LISTS = {"units": "unit", "columns": "column"}
_READING = ("timezone", "wind_height", "rain_total", "date_order", "encoding", "sheet", *_LISTS)
_OTHER_NAMES = {
    "station": ("station name", "name", "station id"),
    "latitude": ("lat", "latitude (deg)"),
    "longitude": ("lon", "long", "lng", "longitude (deg)"),
    "weather": ("weather file", "file"),
    "fuel_model": ("fuel",),
    "model": ("trained model",),
    "breakpoints": ("thresholds", "breaks"),
    "timezone": ("tz",),
}


@dataclass(frozen=True)
class ListedStation:
    """With a `fault` in its row, it has only what could be read before that."""

    name: str
    latitude: float | None = None
    longitude: float | None = None
    weather: tuple[Source, ...] = ()
    forecast: Source | None = None
    fems_id: int | None = None
    site: Site = Site()  # noqa: RUF009 (frozen)
    options: WeatherOptions = WeatherOptions()  # noqa: RUF009 (frozen)
    index: str | None = None
    breakpoints: Breakpoints | None = None
    model: Source | None = None
    fault: str = ""

    @property
    def place(self) -> tuple[float, float]:
        """Its longitude and latitude."""
        assert self.longitude is not None and self.latitude is not None
        return self.longitude, self.latitude

    @property
    def country(self) -> str:
        """Its code. The territories of the United States have their stations and their system."""
        code = country_at(*self.place)
        return "USA" if code in ("PRI", "VIR", "GUM", "ASM", "MNP") else code

    def date_at(self, moment: datetime) -> date:
        """By the sun."""
        return moment.astimezone(solar_zone(self.place[0])).date()

    @property
    def is_fetched(self) -> bool:
        return not self.fault and (self.fems_id is not None or not self.weather)


def read_stations(source: Source, confine: Confine = id) -> tuple[list[ListedStation], list[str]]:
    """The stations, and notes. Paths are taken from the table's own folder.

    `confine` sees every path that a row names, and may refuse the whole table.
    """
    source, objects = _without_objects(source)
    table = read_table(source, errors="strict")
    headers, notes = _headers(table, source)
    if len(table) > MOST_STATIONS:
        raise InputError(f"{source} lists {len(table):,} stations. Give {MOST_STATIONS:,} at most.")
    folder = source.parent if isinstance(source, Path) else Path()
    table = table[[*headers.values()]].set_axis([*headers], axis=1).dropna(how="all")
    stations: dict[str, ListedStation] = {}
    for line, cells in table.to_dict("index").items():
        row = {name: cell for name, cell in cells.items() if isinstance(cell, str)}
        where = f"{source}, {'line' if isinstance(source, Path) else 'row'} {line}"
        name = unicodedata.normalize("NFC", " ".join(row.get("station", "").split()))
        name = "".join(letter for letter in name if unicodedata.category(letter) != "Cc")
        if not name or name.casefold() in stations:
            fault = f"names {name} again" if name else "has no `station`"
            raise InputError(f"{where} {fault}. Give each station a name of its own.")
        paths = {key: _sources(row.get(key, ""), folder, objects) for key in _SOURCES}
        for path in files_of(*chain(*paths.values())):
            confine(path)
        station = ListedStation(name)
        try:
            station = ListedStation(
                name, _degrees(row, "latitude", 90), _degrees(row, "longitude", 360)
            )
            station = _completed(station, row, paths)
        except InputError as error:
            station = replace(station, fault=f"{where}: {as_columns(error.args[0])}")
        stations[name.casefold()] = station
    return list(stations.values()), notes


def as_columns(message: str) -> str:
    """A message about one station, in which the settings are columns of its row."""
    names = {setting: column for column, setting in _LISTS.items()}
    own = {*_OWN, *_READING, *named_settings(Site), *names}

    def column(setting: str, value: str) -> str | None:
        cell = f"`{names.get(setting, setting)}`"
        return None if setting not in own else f"{value} under {cell}" if value else cell

    return type(message)(reworded(message, column))


def _headers(table: pd.DataFrame, source: Source) -> tuple[dict[str, str], list[str]]:
    known = dict.fromkeys([*_OWN, *_READING, *named_settings(Site)])
    found = {name: find_column(table, [name, *_OTHER_NAMES.get(name, ())]) for name in known}
    headers = {name: header for name, header in found.items() if header}
    if "index" in headers and table[headers["index"]].str.fullmatch(r"\d+", na=False).all():
        del headers["index"]  # It only numbers the rows.
    if lacking := [name for name in _NEEDED if name not in headers]:
        raise InputError(
            f"{source} has no column `{lacking[0]}`. It needs station, latitude, longitude and "
            f"weather, which is a file or is blank to fetch it. It has: {list_headers(table)}."
        )
    notes = []
    for header in table.columns.difference([*headers.values()], sort=False):
        name = plain(re.sub(r" #\d+$", "", header))
        if name in map(plain, headers.values()):
            raise InputError(f"{source} has two columns for `{name}`. Keep one.")
        said = f"The column '{header}' of {source.name} is not used."
        close = get_close_matches(name, [each for each in known if each not in headers], 1, 0.75)
        notes.append(Doubt(f"{said} Did you mean `{close[0]}`?") if close else said)
    return headers, notes


def _without_objects(source: Source) -> tuple[Source, dict[str, InMemory]]:
    """A DataFrame's cells may hold weather or a model. Each gives way to a name for it."""
    objects: dict[str, InMemory] = {}

    def named(cell: object) -> object:
        if isinstance(cell, list | tuple):
            return ";".join(str(named(part)) for part in cell)
        if isinstance(cell, PathLike):
            return fspath(cell)
        if pd.api.types.is_scalar(cell):
            return cell
        name = f"the given {type(cell).__name__} {len(objects) + 1}"
        objects[name] = InMemory(cell, name)
        return name

    if isinstance(source, Path) or not isinstance(source.data, pd.DataFrame):
        return source, objects
    return InMemory(source.data.map(named), source.name), objects


def _sources(cell: str, folder: Path, objects: dict[str, InMemory]) -> list[Source]:
    """A list that was typed on Windows works anywhere."""
    names = filter(None, map(str.strip, cell.split(";")))
    return [objects.get(name) or folder / name.replace("\\", "/") for name in names]


def _value(cell: str) -> str:
    """A number such as 1,250.5, without the mark of its thousands."""
    is_grouped = re.fullmatch(r"[1-9]\d?(,\d{3}(\.\d+)?|[\s'’]\d{3}([.,]\d+)?)", cell)
    return str(parse_number(cell)) if is_grouped else cell


def _degrees(row: dict[str, str], name: str, most: float) -> float:
    cell = row.get(name, "")
    with suppress(ValueError):
        if -min(most, 180) <= (degrees := parse_number(cell)) <= most:
            return degrees - 360 * (degrees > 180)
    found = f"'{cell:.40}' is no {name}" if cell else f"The {name} is blank"
    raise InputError(f"{found}. Give decimal degrees, with south and west negative.")


def _completed(
    station: ListedStation, row: dict[str, str], paths: dict[str, list[Source]]
) -> ListedStation:
    for name in ("forecast", "model"):
        if paths[name][1:]:
            raise InputError(f"`{name}` names several files. Give one.")
    if len(row.get("model", "")) == 1:
        raise InputError("`model` is a trained model's file. Put a letter under `fuel_model`.")
    number = row.get("fems_id", "").removesuffix(".0")
    if number and not (number.isascii() and number.isdigit()):
        raise InputError(f"'{number:.40}' is no `fems_id`. Give the number, such as 50406.")
    reading: dict[str, object] = {
        _LISTS.get(name, name): row[name].split(";") if name in _LISTS else row[name]
        for name in _READING
        if name in row
    }
    if "timezone" in row:
        parse_zone(row["timezone"])
    site = from_names(
        Site, {name: _value(row[name]) for name in named_settings(Site) if name in row}
    )
    if site.system is None and "fuel_model" in row:
        site = replace(site, system="nfdrs78")
    return replace(
        station,
        weather=tuple(paths["weather"]),
        forecast=next(iter(paths["forecast"]), None),
        fems_id=int(number) if number else None,
        site=site,
        options=from_names(WeatherOptions, reading),
        index=row["index"].lower() if "index" in row else None,
        breakpoints=parse_breakpoints(row["breakpoints"]) if "breakpoints" in row else None,
        model=next(iter(paths["model"]), None),
    )
