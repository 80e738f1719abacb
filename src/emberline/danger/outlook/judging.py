"""From a station's rated days to their classes, and to what is doubtful about them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from emberline.danger.daily.days import HELD_DAYS, HUMIDITIES, WINDS
from emberline.danger.outlook.classes import Classes, choose_classes, covers_a_year
from emberline.danger.outlook.rating import NO_MIDDAY, SPIN_UP, Rated, lacks
from emberline.danger.outlook.result import (
    DOUBTFUL,
    STRONG_WIND,
    Concern,
    Day,
    StationOutlook,
    days_of,
)
from emberline.danger.outlook.season import Season
from emberline.danger.outlook.sensors import stuck_sensors
from emberline.danger.outlook.settings import Morning
from emberline.danger.outlook.station_list import ListedStation, as_columns
from emberline.danger.systems import SYSTEMS
from emberline.runtime.errors import InputError
from emberline.runtime.wording import Doubt

_RECENT_DAYS, _EARLIEST_MIDDAY_H = 14, 11
_WINDY_PERCENTILE = 97
_DAY = pd.Timedelta(days=1)


def judged(station: ListedStation, rated: Rated, morning: Morning) -> StationOutlook:
    series, system = rated.series, SYSTEMS[rated.system]
    if series.empty:
        raise InputError("Its weather has no reading near any midday. Give a longer record.")
    first = series.index[0].date()
    today = (morning.today - first).days
    first_forecast = _first_forecast(rated)
    ahead = len(series) if first_forecast is None else (first_forecast.date() - first).days
    past = slice(max(min(today, ahead), 0))
    is_settled = series[SPIN_UP].to_numpy() == 0

    def settled(index: str) -> np.ndarray:
        return np.where(is_settled, series[index].to_numpy(), np.nan)[past]

    history = series[rated.index].to_numpy()[past]
    classes = choose_classes(
        system, rated.index, station.breakpoints, history, settled(rated.index)
    )
    windy_bi = np.inf
    if classes.index == "erc" and covers_a_year(history):
        windy_bi = np.nanpercentile(series["bi"].to_numpy()[past], _WINDY_PERCENTILE)
    by_day = series[classes.index].to_numpy()
    recent = by_day[max(today - _RECENT_DAYS, 0) : max(today, 0)]
    concerns, doubted_from = _concerns(rated, morning, recent)
    if classes.is_stand_in:
        text = "Its record is under a year long, so its class is from published thresholds"
        label = "under a year of record, so published thresholds"
        concerns.append(Concern(label, f"{text}: {classes.source}."))
    days = _days(rated, classes, morning, first_forecast, doubted_from, windy_bi, concerns)
    site = (
        rated.site if rated.site.system else replace(rated.site, system=rated.system, fuel_model="")
    )
    said = [*rated.record.notes, *rated.notes, rated.ahead.note]
    concerns += [
        Concern("doubts in its files", as_columns(str(n))) for n in said if isinstance(n, Doubt)
    ]
    concerns += rated.ahead.concerns
    return StationOutlook(
        station.name,
        station.latitude,
        station.longitude,
        days,
        rated.system,
        site.fuel_model,
        classes,
        Season.of(by_day, settled(classes.index), today, ahead),
        concerns,
        [
            site.describe(),
            *(
                as_columns(note)
                for note in dict.fromkeys(said)
                if note and not isinstance(note, Doubt)
            ),
        ],
    )


def _first_forecast(rated: Rated) -> pd.Timestamp | None:
    """The first day whose rating rests on a forecast row."""
    if rated.ahead.table.empty:
        return None
    first = rated.ahead.table.index[0]
    if rated.record.daily:
        return first
    takes_the_worst_hour = SYSTEMS[rated.system].hourly or rated.system == "afdrs"
    return (first - pd.Timedelta(hours=18 if takes_the_worst_hour else 13.5)).ceil("D")


def _concerns(
    rated: Rated, morning: Morning, recent: np.ndarray
) -> tuple[list[Concern], pd.Timestamp]:
    """And the day from which they put each class in doubt. `recent` is the last days' index."""
    observed, daily, today = rated.observed, rated.record.daily, pd.Timestamp(morning.today)
    if observed.empty:
        return [Concern("no observations", "It has only a forecast.")], pd.Timestamp.min
    concerns, doubted, last = [], [pd.Timestamp.max], observed.index[-1]
    if last < today - _DAY + pd.Timedelta(hours=0 if daily else _EARLIEST_MIDDAY_H):
        when = f"{last:%Y-%m-%d}" + ("" if daily else f" at {last:%H:%M}")
        day = f"{last.day} {last:%b}" + (f" {last.year}" if (today - last).days > 180 else "")
        text = f"Its data is stale: the last observation is of {when}."
        concerns.append(Concern("stale", text, f"last seen {day}"))
        doubted += [last.normalize() + _DAY] * ((today - last).days > HELD_DAYS)
    elif (missing := int(np.isnan(recent).sum())) > HELD_DAYS:
        text = f"{missing} of its last {_RECENT_DAYS} days have no weather, and so no drying."
        concerns.append(Concern("recent gaps", text))
        doubted.append(pd.Timestamp.min)
    for sensor, since in dict(stuck_sensors(observed, daily=daily).values()).items():
        text = f"Its {sensor} has not changed since {since:%Y-%m-%d}, as from a stuck sensor."
        concerns.append(Concern("stuck sensor", text, sensor))
        doubted.append(since.normalize())
    return concerns, min(doubted)


def _days(
    rated: Rated,
    classes: Classes,
    morning: Morning,
    first_forecast: pd.Timestamp | None,
    doubted_from: pd.Timestamp,
    windy_bi: float,
    concerns: list[Concern],
) -> list[Day]:
    """Adds to `concerns` what some of these days lack."""
    dates = days_of(morning.today, morning.days)
    first, last = pd.Timestamp(dates[0]), pd.Timestamp(dates[-1])
    recent, weather = rated.recent[first:last], rated.weather[first:last]
    numbers = {name: recent[name].tolist() for name in recent if recent[name].dtype.kind == "f"}
    no_midday, words = rated.series[NO_MIDDAY][first:last].to_numpy() > 0, recent["flags"].tolist()
    lacking = {"humidity": lacks(weather, HUMIDITIES), "wind": lacks(weather, WINDS)}
    rows = {time.date(): row for row, time in enumerate(recent.index)}
    days, found = [], dict[str, str]()
    for day in dates:
        row, stamp = rows.get(day), pd.Timestamp(day)
        if row is None or no_midday[row] or np.isnan(numbers[classes.index][row]):
            days.append(Day(day, day > morning.today))
            continue
        values = {name: column[row] for name, column in numbers.items()}
        flags = [flag for flag in words[row].split() if flag != "short_climatology"]
        own = {
            f"no {name}": f"Its {name} is missing, and what stands in understates bad days."
            for name in lacking
            if lacking[name][row]
        }
        if "spin_up" in flags:
            own["just started"] = "Its indices started under 60 days ago, and may still be too low."
        if "part_day" in flags:
            own["part of a day"] = (
                "On some days its afternoon has no readings, so the worst hour may be missed."
            )
        found |= own
        flags += [DOUBTFUL] * bool(own or stamp >= doubted_from)
        flags += [STRONG_WIND] * bool(values.get("bi", 0) > windy_bi)
        is_forecast = day > morning.today or (
            first_forecast is not None and stamp >= first_forecast
        )
        days.append(Day(day, is_forecast, classes.of(values[classes.index]), tuple(flags), values))
    concerns += [Concern(*each) for each in found.items()]
    return days
