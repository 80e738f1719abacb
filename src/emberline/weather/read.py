"""Read any weather file, or a table that stands in for one."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import InMemory, Source, as_source
from emberline.weather.formats import campbell, dialects, farsite, noaa, spot, spot_text, wims, wrcc
from emberline.weather.in_memory import (
    facts_in,
    label_table,
    listing_in_memory,
    listing_of,
    with_standard_time,
)
from emberline.weather.members import member_listings, read_members
from emberline.weather.options import WeatherOptions
from emberline.weather.raw_table import RawTable
from emberline.weather.readings import Weather
from emberline.weather.tables import parse_sheet, read_lines
from emberline.weather.tidy import tidy

__all__ = ["WeatherOptions", "read_weather"]

_AS_WRITTEN = WeatherOptions()
_NOT_WEATHER = {
    ".atm": "lists wind grids and is no weather table. Give it with `wind_grid=`.",
    ".nc": "is a NetCDF grid, not a station's table. Export one point of it as CSV.",
    ".xml": "is XML, which is not read. From WIMS, export the observations as FW13.",
    ".json": "is JSON, which is not read. Ask the service for CSV.",
    ".zip": "is an archive. Unpack it, and give the weather file inside.",
    ".fms": "holds fuel moistures, not weather. Give it to `spread run` with `fms=`.",
    ".fmd": "holds custom fuel models, not weather. Give it to `spread run` with `fmd=`.",
    ".adj": "holds FARSITE's spread adjustments, not weather. Give the .wxs or .wtr.",
} | dict.fromkeys(
    ".lcp .tif .tiff .gpkg .geojson .kml .shp .shx .dbf .prj .qpj .cpg".split(),  # noqa: SIM905
    "is a GIS file, not weather. Give a table of weather, or FARSITE's .wxs or .wtr.",
)
_FIXED_WIDTH = (
    (wims.RECORD, wims.read_records),
    (noaa.ISD_RECORD, noaa.read_isd),
    (noaa.GHCN_RECORD, noaa.read_ghcn),
)


class Part(NamedTuple):
    """A file's weather, with its rain as it was written."""

    source: Source
    weather: Weather
    listing: RawTable


def read_weather(
    path: Source | str | pd.DataFrame | Weather,
    options: WeatherOptions = _AS_WRITTEN,
    *,
    start: datetime | None = None,
    usual_wind_height_m: float | None = None,
    takes_members: bool = False,
) -> Weather:
    """A file's or a table's weather in tidy columns and units. What it leaves open is refused.

    The `start` of a forecast gives its year to a format that has none, such as FARSITE's .wtr.
    `usual_wind_height_m` is that of the station's mast, for a file that states no height.
    """
    source = as_source(path, "the given weather")
    listing = _listing(source, options, start)
    listing.usual_wind_height_m = usual_wind_height_m

    def read(listing: RawTable) -> Weather:
        return spot.read_forecast(listing, options, start) or tidy(listing, options, start)

    if (members := member_listings(listing)) and not takes_members:
        raise InputError(
            f"{source} holds the members of a weather ensemble, which only a fire's forecast "
            "takes. Give one weather: of a fetched place, its weather.csv."
        )
    weather = read_members(members, read) if members else read(listing)
    if isinstance(source, InMemory) and not options.timezone:
        weather = with_standard_time(weather, source, listing)
    label_table(weather)
    return weather


def read_part(
    source: Source,
    options: WeatherOptions,
    usual_wind_height_m: float | None = None,
    lines: list[str] | None = None,
) -> Part:
    """One of several files for `weather.joining`, or just these `lines` of it."""
    listing = _listing(source, options, None, lines)
    listing.usual_wind_height_m, listing.is_part = usual_wind_height_m, True
    if member_listings(listing):
        raise InputError(f"{source} holds the members of a weather ensemble. Give one weather.")
    return Part(source, tidy(listing, options, None), listing)


def _listing(
    source: Source, options: WeatherOptions, start: datetime | None, lines: list[str] | None = None
) -> RawTable:
    if source.suffix.lower() != ".wtr":
        options.refuse("wind_file", because=f"{source} is no FARSITE .wtr")
    if isinstance(source, InMemory):
        return listing_in_memory(source, options)
    return _read_listing(source, options, start, lines)


def _read_listing(
    path: Path, options: WeatherOptions, start: datetime | None, lines: list[str] | None
) -> RawTable:
    suffix, source = path.suffix.lower(), str(path)
    if suffix in _NOT_WEATHER:
        raise InputError(f"{path} {_NOT_WEATHER[suffix]}")
    lines = lines or read_lines(path, options.encoding, options.sheet)
    if suffix in (".wtr", ".wnd"):
        return farsite.read_pair(path, options, start)
    if farsite.has_switches(path, lines):
        return farsite.read_switches(path, lines, options, start)
    for record, read in _FIXED_WIDTH:
        if any(map(record.match, lines[:20])):
            return read(lines, source)
    if spot_text.is_product(lines):
        return spot_text.read_product(lines, source)
    if campbell.is_toa5(lines):
        return campbell.read_toa5(lines, source)
    if wrcc.is_summary(lines):
        return wrcc.read_summary(lines, source)
    if facts := facts_in(lines[0], source):
        return listing_of(
            parse_sheet(["", *lines[1:]], source, numbers=True), source, facts, options
        )
    return dialects.as_listing(parse_sheet(lines, source, numbers=True), source)
