"""The settings of a fetch. They load no numerical library."""

import re
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from emberline.geo.lon_lat import lon_lat_fields
from emberline.runtime.errors import InputError
from emberline.runtime.settings import Setting, Settings

SOURCES = {
    "dem": "Copernicus DEM",
    "land-cover": "ESA WorldCover",
    "sentinel": "Sentinel-2",
    "landfire": "LANDFIRE",
    "weather": "Open-Meteo",
    "ensemble": "Open-Meteo ensemble",
    "hotspots": "NASA FIRMS",
    "perimeters": "NIFC WFIGS",
    "assets": "OpenStreetMap",
}
OPTIONAL = ("ensemble", "assets")
"""Unless it was asked for by name, a fetch does without one of these that fails."""
SIZE_KM, CELL_SIZE_M = 30.0, 30.0
DAYS, HISTORY_DAYS = 7, 365


def source_names(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^,;\s]+", text))


def day_setting(name: str, meaning: str) -> Setting:
    def parse(text: str) -> date:
        try:
            return date.fromisoformat(re.split("[T ]", text.strip())[0])
        except ValueError:
            raise InputError(f"`{name}=` {text} is not a date. Write it as 2020-03-30.") from None

    return Setting(meaning, "YYYY-MM-DD", name, parse)


class FetchSettings(Settings):
    lon: Annotated[
        float, Setting("The centre. West and south are negative.", "LON,LAT", "place", str)
    ]
    lat: float
    day: Annotated[date | None, day_setting("date", "The fire's first day. Default: today.")] = None
    size_km: Annotated[float, Setting("The side of the square, in km.", "KM", "size")] = SIZE_KM
    cell_size_m: Annotated[float, Setting("The side of a cell, in m.", "METRES", "cell_size")] = (
        CELL_SIZE_M
    )
    days: Annotated[int, Setting("Days of weather and hotspots from the date.", "N")] = DAYS
    history_days: Annotated[int, Setting("Days of weather before the date.", "N")] = HISTORY_DAYS
    after: Annotated[
        date | None,
        day_setting("after", "A day when the fire was out. Adds bands for `spread scar`."),
    ] = None
    only: Annotated[
        tuple[str, ...],
        Setting(f"Just these of {', '.join(SOURCES)}.", "NAMES", parse=source_names),
    ] = ()
    skip: Annotated[
        tuple[str, ...], Setting("Sources to leave out.", "NAMES", parse=source_names)
    ] = ()
    land_cover_table: Annotated[
        Path | None, Setting("Your own fuel for each land-cover class.", "CSV")
    ] = None
    landfire_layers: Annotated[
        tuple[str, ...],
        Setting(
            "Fuel, canopy cover, height, base height and bulk density.", "NAMES", parse=source_names
        ),
    ] = ()
    offline: Annotated[bool, Setting("Use only the cache.")] = False

    @classmethod
    def from_typed(cls, given: dict[str, Any], others: Mapping[str, Any]) -> dict[str, Any]:
        return given | lon_lat_fields(given.get("lon"), "`place=`")
