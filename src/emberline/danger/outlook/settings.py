"""The settings of an outlook. They load no numerical library."""

from datetime import date, datetime
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field

from emberline.runtime.in_memory import Source
from emberline.runtime.settings import Setting, Settings
from emberline.sources.settings import day_setting

MOST_DAYS = 14
MOST_HISTORY_YEARS = 50


class Morning(NamedTuple):
    """The day of an outlook, its days ahead, and the moment that it is made."""

    today: date
    days: int
    now: datetime


class OutlookSettings(Settings):
    stations: Annotated[
        Source,
        Setting(
            "A table of station, latitude, longitude and weather.", "STATIONS", is_argument=True
        ),
    ]
    today: Annotated[
        date | None, day_setting("today", "The outlook's day. Default: today at the stations.")
    ] = None
    days: Annotated[int, Field(ge=0, le=MOST_DAYS), Setting("Days after today.", "N")] = 7
    title: Annotated[str, Setting("The page's heading.", "TEXT")] = "Fire danger outlook"
    fetch_forecast: Annotated[
        bool, Setting("Ask Open-Meteo for the forecast of stations that have files, too.")
    ] = False
    history: Annotated[
        Path | None,
        Setting("Where to keep what the next run needs. Default: beside STATIONS.", "DIR"),
    ] = None
    history_years: Annotated[
        int, Field(ge=1, le=MOST_HISTORY_YEARS), Setting("Whole years of history to fetch.", "N")
    ] = 10
    offline: Annotated[bool, Setting("Use only what was fetched before.")] = False
