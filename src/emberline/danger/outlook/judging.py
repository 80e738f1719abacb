"""From a station's rated days to their classes, and to what is doubtful about them."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from emberline.danger.daily.days import HUMIDITIES, WINDS
from emberline.danger.outlook.classes import Classes, choose_classes, covers_a_year
from emberline.danger.outlook.rating import NO_MIDDAY, SPIN_UP, RatedStation, lacks
from emberline.danger.outlook.record import FORECAST
from emberline.danger.outlook.result import (
    DOUBTFUL,
    STRONG_WIND,
    Concern,
    Day,
    StationOutlook,
    days_of,
)
from emberline.danger.outlook.season import SeasonSoFar
from emberline.danger.outlook.sensors import sensor_faults
from emberline.danger.outlook.settings import Morning
from emberline.danger.outlook.station_list import ListedStation, as_columns
from emberline.danger.systems import SYSTEMS
from emberline.runtime.arrays import Floats
from emberline.runtime.errors import InputError
from emberline.runtime.wording import Doubt

_MOST_MISSING_DAYS = {14: 3, 60: 14}
"""Of so many days before today."""
_LONGEST_SILENCE_DAYS, _EARLIEST_MIDDAY_H = 3, 11
_WINDY_PERCENTILE = 97
_DAY, _LONGEST_WITHOUT_RAIN = pd.Timedelta(days=1), pd.Timedelta(days=7)
_OF_FLAGS = {
    "spin_up": Concern(
        "just started", "Its indices started under 60 days ago, and may still be too low."
    ),
    "part_day": Concern(
        "part of a day", "Part of a day has no readings, so its worst hour may be missed."
    ),
}


class _Doubt(NamedTuple):
    """A concern, and the days on which it puts the class in doubt, if it does."""

    concern: Concern
    since: date = date.min
    until: date = date.max


def judged(station: ListedStation, rated: RatedStation, morning: Morning) -> StationOutlook:
    series = rated.series
    if series.empty:
        raise InputError("Its weather has no reading near any midday. Give a longer record.")
    first, first_forecast = series.index[0].date(), _first_forecast(rated)
    today, ahead = (morning.today - first).days, (first_forecast - first).days
    past = slice(max(min(today, ahead), 0))

    def history(index: str) -> Floats:
        by_day: Floats = series[index].to_numpy()[past]
        return by_day

    def settled(index: str) -> Floats:
        return np.where(history(SPIN_UP) > 0, np.nan, history(index))

    index, windy_bi = rated.index, np.inf
    classes = choose_classes(
        SYSTEMS[rated.system], index, station.breakpoints, history(index), settled(index)
    )
    if classes.index == "erc" and covers_a_year(history("bi")):
        windy_bi = np.nanpercentile(history("bi"), _WINDY_PERCENTILE)
    doubts = [*_doubts(rated, morning, series[NO_MIDDAY].to_numpy()[: max(today, 0)])]
    if misfit := classes.misfit(settled(classes.index)):
        doubts.append(_Doubt(Concern("breakpoints do not fit", misfit)))
    concerns, days = [doubt.concern for doubt in doubts], []
    for day, own in _days(rated, classes, morning):
        if day.rating:
            is_doubtful = bool(own) or any(d.since <= day.date <= d.until for d in doubts)
            is_windy = day.values.get("bi", 0) > windy_bi
            flags = (*day.flags, *[DOUBTFUL] * is_doubtful, *[STRONG_WIND] * bool(is_windy))
            day = day._replace(
                is_forecast=day.is_forecast or day.date >= first_forecast, flags=flags
            )
        days.append(day)
        concerns += own
    said = dict.fromkeys(map(as_columns, [*rated.record.notes, *rated.notes, rated.ahead.note]))
    concerns += [Concern("doubts in its files", str(n)) for n in said if isinstance(n, Doubt)]
    concerns += [*rated.ahead.concerns, *[_short_record(classes)] * classes.is_stand_in]
    return StationOutlook(
        station.name,
        station.latitude,
        station.longitude,
        days,
        rated.system,
        rated.site.fuel_model,
        classes,
        SeasonSoFar.of(series[classes.index].to_numpy(), settled(classes.index), today, ahead),
        [*dict.fromkeys(concerns)],
        [rated.site.describe(), *(note for note in said if note and not isinstance(note, Doubt))],
    )


def _short_record(classes: Classes) -> Concern:
    return Concern(
        "under a year of record, so published thresholds",
        "Its record is under a year long, so its class is from published thresholds: "
        f"{classes.source}.",
    )


def _first_forecast(rated: RatedStation) -> date:
    """The first day whose rating rests on a forecast row."""
    if rated.ahead.table.empty:
        return date.max
    takes_the_worst_hour = SYSTEMS[rated.system].hourly or rated.system == "afdrs"
    decided_h = 0 if rated.record.daily else 18 if takes_the_worst_hour else 13.5
    first: date = (rated.ahead.table.index[0] - pd.Timedelta(hours=decided_h)).ceil("D").date()
    return first


def _doubts(rated: RatedStation, morning: Morning, missing: Floats) -> Iterator[_Doubt]:
    """`missing` is 1 for each day before today that has no weather."""
    observed, daily, today = rated.observed, rated.record.daily, pd.Timestamp(morning.today)
    if observed.empty:
        yield _Doubt(Concern("no observations", "It has only a forecast."))
        return
    last = observed.index[-1]
    if last < today - _DAY + pd.Timedelta(hours=0 if daily else _EARLIEST_MIDDAY_H):
        silent_days = (today - last).days
        when = f"{last:%Y-%m-%d}" + ("" if daily else f" at {last:%H:%M}")
        seen = f"last seen {last.day} {last:%b}" + f" {last.year}" * (silent_days > 180)
        stale = Concern("stale", f"Its data is stale: the last observation is of {when}.", seen)
        yield _Doubt(stale, date.min if silent_days > _LONGEST_SILENCE_DAYS else date.max)
    else:
        for days, most in _MOST_MISSING_DAYS.items():
            if (count := int(missing[-days:].sum())) > most:
                text = f"{count} of its last {days} days have no weather, and so no drying."
                yield _Doubt(Concern("recent gaps", text))
                break
    for fault in sensor_faults(observed, daily=daily):
        yield _Doubt(fault.concern, fault.since, fault.until)
    if lacks(observed[last - _LONGEST_WITHOUT_RAIN :], ["rain_mm"]).all():
        text = "It has had no reading of rain for a week. Every day is taken as dry."
        yield _Doubt(Concern("no rain readings", text), date.max)
    if "snow_ignored" in " ".join(rated.recent["flags"][last - 2 * _DAY : last]):
        text = "It reports snow in summer heat, so its fuel is taken to be bare."
        yield _Doubt(Concern("snow in summer heat", text), date.max)
    own = rated.record.table
    if (
        daily
        and last < today == own.index[-1]
        and not own[FORECAST].iloc[-1]
        and rated.ahead.is_own
    ):
        text = "Its last row is of today, before midday, and may hold only the morning."
        yield _Doubt(Concern("part of a day", text), morning.today)


def _days(
    rated: RatedStation, classes: Classes, morning: Morning
) -> Iterator[tuple[Day, list[Concern]]]:
    """Each day, and what its own weather leaves in doubt."""
    dates = days_of(morning.today, morning.days)
    shown = slice(pd.Timestamp(dates[0]), pd.Timestamp(dates[-1]))
    recent, weather = rated.recent[shown], rated.weather[shown]
    numbers = {name: cells.tolist() for name, cells in recent.items() if cells.dtype.kind == "f"}
    no_midday, words = rated.series[NO_MIDDAY][shown].tolist(), recent["flags"].tolist()
    lacking = {"humidity": lacks(weather, HUMIDITIES), "wind": lacks(weather, WINDS)}
    rows = {time.date(): row for row, time in enumerate(recent.index)}
    for day in dates:
        row, blank = rows.get(day), Day(day, day > morning.today)
        if row is None or no_midday[row]:
            yield blank, []
            continue
        values = {name: column[row] for name, column in numbers.items()}
        flags = tuple(flag for flag in words[row].split() if flag != "short_climatology")
        if not (rating := classes.of(values[classes.index])):
            yield blank, []
            continue
        concerns = [_OF_FLAGS[flag] for flag in flags if flag in _OF_FLAGS] + [
            Concern(
                f"no {name}", f"Its {name} is missing, and what stands in understates bad days."
            )
            for name in lacking
            if lacking[name][row]
        ]
        yield blank._replace(rating=rating, flags=flags, values=values), concerns
