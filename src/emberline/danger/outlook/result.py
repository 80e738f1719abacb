"""An outlook: each station's days, its season, and what is doubtful about it."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from emberline.danger.outlook.classes import LEVELS, Classes
from emberline.danger.outlook.season import SeasonSoFar

DOUBTFUL, STRONG_WIND = "doubtful", "strong_wind"


class Day(NamedTuple):
    date: date
    is_forecast: bool
    rating: str = ""
    """The class, or nothing if the day has no weather."""
    flags: tuple[str, ...] = ("no_weather",)
    values: dict[str, float] = {}  # noqa: RUF012 (never changed)
    """The indices, the weather, and any `probability`."""

    @property
    def level(self) -> int | None:
        return LEVELS.get(self.rating)


class Concern(NamedTuple):
    """`label` is a few words, for the front page, where `detail` follows the station's name."""

    label: str
    text: str
    detail: str = ""


@dataclass
class StationOutlook:
    """One that failed has no `classes`, and the cause is its first concern."""

    name: str
    latitude: float | None
    longitude: float | None
    days: list[Day]
    system: str = ""
    fuel_model: str = ""
    classes: Classes | None = None
    season: SeasonSoFar | None = None
    concerns: list[Concern] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Outlook:
    """Every station has the same days, from yesterday on."""

    title: str
    today: date
    made: datetime
    stations: list[StationOutlook]
    notes: tuple[str, ...]
    credits: tuple[str, ...]
    general_warnings: tuple[str, ...]

    @property
    def dates(self) -> list[date]:
        return [day.date for day in self.stations[0].days]

    @property
    def latest(self) -> date:
        """Today, or yesterday if only that has any class."""
        rated = [day for day in self.dates[:2] if any(self.counts(day))]
        return max(rated, default=self.today)

    @property
    def warnings(self) -> tuple[str, ...]:
        """Stations that share a concern share its warning."""
        names: dict[str, list[str]] = {}
        for station in self.stations:
            for concern in station.concerns:
                names.setdefault(concern.text, []).append(station.name)
        everyone = len(self.stations) if len(self.stations) > 2 else 0
        own = (
            f"{'Every station' if len(some) == everyone else ', '.join(some)}: {text}"
            for text, some in names.items()
        )
        return (*self.general_warnings, *own)

    @cached_property
    def table(self) -> pd.DataFrame:
        rows = [
            {
                "station": station.name,
                "date": pd.Timestamp(day.date),
                "forecast": int(day.is_forecast),
                "class": day.rating,
                "level": day.level,
                "system": station.system,
                "fuel_model": station.fuel_model,
                "index": station.classes.index if station.classes else "",
                "value": day.values.get(station.classes.index) if station.classes else None,
                "basis": station.classes.basis if station.classes else "",
                "flags": " ".join(day.flags),
                **day.values,
            }
            for station in self.stations
            for day in station.days
        ]
        return pd.DataFrame(rows).astype({"level": "Int64", "value": float})

    def counts(self, day: date) -> Counter[str]:
        """How many stations are in each class, the worst first, and "" for those with none."""
        column = self.dates.index(day)
        days = [station.days[column] for station in self.stations]
        return Counter(sorted((each.rating for each in days), key=_rank, reverse=True))

    @property
    def summary(self) -> str:
        def counted(day: date, most: int | None = None) -> str:
            column, words = self.dates.index(day), []
            for name, count in [*self.counts(day).items()][:most]:
                days = (station.days[column] for station in self.stations)
                doubted = sum(each.rating == name and DOUBTFUL in each.flags for each in days)
                doubt = (
                    " (in doubt)" if doubted == count else f" ({doubted} in doubt)" * bool(doubted)
                )
                words.append(f"{count} " * bool(self.stations[1:]) + (name or "not rated") + doubt)
            return ", ".join(words)

        def severity(day: date) -> list[tuple[int, int]]:
            return [(_rank(name), count) for name, count in self.counts(day).items()][:2]

        said = f"Today: {counted(self.today)}."
        worst = max((day for day in self.dates if day >= self.today), key=severity)
        if worst > self.today:
            said += f" Worst ahead, {worst:%A} {worst.day}: {counted(worst, 2)}."
        if self.latest < self.today:
            said += f" Yesterday: {counted(self.latest)}."
        return said


def _rank(rating: str) -> int:
    """Words of one level differ here, so that "very extreme" never hides "catastrophic"."""
    return ["", *LEVELS].index(rating)


def days_of(today: date, ahead: int) -> list[date]:
    return [today + timedelta(days=later) for later in range(-1, ahead + 1)]
