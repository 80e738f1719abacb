"""Decide which of a file's columns holds which variable, and in which unit."""

import re
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from emberline.runtime.errors import InputError
from emberline.weather.headers import (
    BARE_RANKS,
    TIDY_UNITS,
    Meaning,
    read_header,
    stated_unit,
)
from emberline.weather.options import WeatherOptions
from emberline.weather.raw_table import RawTable
from emberline.weather.readings import MEASURED
from emberline.weather.tables import named_column
from emberline.weather.units import conversion, find_unit, plain

KEYS = (
    "time", "date", "year", "month", "day", "hour", "minute", "station", "latitude", "longitude",
    "fires",
)  # fmt: skip
# A mean lies near the middle of the day's range, and a midday reading near its top.
_MIDDAY_SHARE_OF_RANGE, _USUAL_RANGE_C = 0.62, 8.0


def tidy_name(name: str) -> str:
    """The column that a user means by `temperature_c`, `temperature`, `temp` and so on."""
    if name.lower() in KEYS:
        return name.lower()
    meaning = read_header(name)
    if meaning is None:
        known = ", ".join([*KEYS, *MEASURED])
        raise InputError(f"`column=`: '{name}' is no weather variable. Use one of {known}.")
    return meaning.name


def mapped_columns(listing: RawTable, options: WeatherOptions) -> dict[str, str]:
    """Tidy name -> header, where the user or the format says so. '' leaves a variable out."""
    mapped = {
        tidy_name(name): header and named_column(listing.frame, header, listing.source)
        for name, header in options.columns.items()
    }
    free = {name: text for name, text in listing.columns.items() if text not in mapped.values()}
    return free | mapped


def match_columns(
    listing: RawTable, mapped: dict[str, str], taken: Iterable[str]
) -> dict[str, tuple[str, Meaning]]:
    """Each variable's header, and what that header says."""
    frame, used = listing.frame, {*taken, *mapped.values()}
    headers = [header for header in frame if header not in used and frame[header].count()]
    prefix = _shared_prefix(headers)
    rivals: dict[str, list[tuple[str, Meaning]]] = {}
    for header in headers:
        name = re.sub(r" #\d+$", "", header)  # the second column of one name
        meaning = read_header(name) or read_header(name.removeprefix(prefix))
        if meaning and meaning.name not in mapped:
            rivals.setdefault(meaning.name, []).append((header, meaning))
    matches = {name: _best(name, found, listing) for name, found in rivals.items()}
    for name, header in mapped.items():
        if header and name in MEASURED:
            own = read_header(header)
            if own is None or MEASURED[own.name] != MEASURED[name]:
                own = Meaning(name, stated_unit(header, MEASURED[name]))
            matches[name] = header, replace(own, name=name)
    return {name: matches[name] for name in MEASURED if name in matches}


def find_daily_means(
    measured: dict[str, pd.Series],
    matches: dict[str, tuple[str, Meaning]],
    mapped: dict[str, str],
    listing: RawTable,
    hour: float,
) -> None:
    """In a daily table, a bare "temp" or "humidity" may be no midday reading.

    It may be the day's mean, or have been read at another `hour` of the station's clock.
    """

    def is_bare(midday: str) -> bool:
        return midday in measured and matches[midday][1].rank in BARE_RANKS and midday not in mapped

    def move(midday: str, mean: str) -> None:
        if is_bare(midday) and mean not in measured:
            header, measured[mean] = matches[midday][0], measured.pop(midday)
            listing.notes.append(
                f"'{header}' was read as the day's mean. If it is the midday reading, give "
                f"`column='{midday}={header}'`."
            )

    if {"temperature_c", "tmax_c"} <= measured.keys():
        warmth = (measured.get(name) for name in ("temperature_c", "tmax_c", "tmin_c"))
        if is_daily_mean(*warmth):
            move("temperature_c", "tmean_c")
    if "temperature_c" not in measured:
        move("humidity_pct", "rh_mean_pct")
    if is_bare("temperature_c") and (4 <= hour < 10 or 19 <= hour < 23):
        header = matches["temperature_c"][0]
        raise InputError(
            f"{listing.source}: '{header}' is read once a day at about {hour:02.0f}:00, when it "
            "is cooler and damper than at midday. If that is the station's midday, give "
            f"`column='temperature={header}'`. If not, leave it out with `column='temperature='` "
            "and `column='humidity='`, and give the day's extremes."
        )


def is_daily_mean(temperature_c: pd.Series, tmax_c: pd.Series, tmin_c: pd.Series | None) -> bool:
    range_c = _USUAL_RANGE_C if tmin_c is None else tmax_c - tmin_c
    return bool((1 - (tmax_c - temperature_c) / range_c).median() < _MIDDAY_SHARE_OF_RANGE)


def _shared_prefix(headers: list[str]) -> str:
    """A station's name before every header, as in PERPIGNAN_temp_max."""
    starts = [header.partition("_")[0] for header in headers if "_" in header]
    if len(starts) < 3 or len(set(starts)) > 1:
        return ""
    return "" if plain(starts[0]) in ("soil", "fuel", "water", "indoor") else f"{starts[0]}_"


def _best(name: str, found: list[tuple[str, Meaning]], listing: RawTable) -> tuple[str, Meaning]:
    found.sort(key=lambda item: (item[1].unit is None, item[1].rank))
    (header, best), *others = found
    for other, meaning in others:
        same_kind = (meaning.rank, meaning.unit) == (best.rank, best.unit)
        if same_kind and not listing.frame[header].equals(listing.frame[other]):
            raise InputError(
                f"{listing.source}: both '{header}' and '{other}' could be {name}. Pick one "
                f"with `column='{name}={header}'`."
            )
    if others:
        passed = ", ".join(f"'{other}'" for other, _ in others)
        listing.notes.append(f"{name} is column '{header}', not {passed}.")
    return header, best


def given_units(
    matches: dict[str, tuple[str, Meaning]], units: dict[str, str], source: str
) -> dict[str, str]:
    """Tidy name -> unit, from `units` keyed by header, by tidy name or by quantity."""
    by_quantity: dict[str, str] = {}
    by_name: dict[str, str] = {}
    for key, unit in units.items():
        if key.lower() in TIDY_UNITS:
            members = [name for name in matches if MEASURED[name] == key.lower()]
            names = [name for name in members if matches[name][1].unit is None] or members
            by_quantity |= dict.fromkeys(names, unit)
        else:
            names = [name for name, (header, _) in matches.items() if plain(header) == plain(key)]
            if not names and (meaning := read_header(key)) and meaning.name in matches:
                names = [meaning.name]
            by_name |= dict.fromkeys(names, unit)
        if not names:
            found = ", ".join(f"'{header}'" for header, _ in matches.values()) or "nothing"
            raise InputError(
                f"`unit='{key}={unit}'` describes nothing in {source}, whose weather is {found}. "
                "Leave it out, or if a file has that variable, name it with `column=`."
            )
    chosen = by_quantity | by_name
    for name, unit in chosen.items():
        conversion(MEASURED[name], unit)
    return {name: find_unit(MEASURED[name], unit) or unit for name, unit in chosen.items()}


def evident_unit(quantity: str, values: pd.Series) -> str | None:
    """The unit of an unlabelled column, where its values leave only one."""
    if quantity == "humidity":
        return "fraction" if values.quantile(0.95) <= 1.05 else "%"
    if quantity == "temperature" and values.quantile(0.9) > 60:
        return "K" if values.median() > 200 else "F" if values.quantile(0.99) < 135 else None
    if quantity == "code" or (quantity == "duration" and values.max() <= 24):
        return TIDY_UNITS[quantity]
    if quantity == "rain" and not values.fillna(0).any():
        return "mm"
    return None


def direction_unit(values: pd.Series, stated: str | None) -> str | None:
    """Whole numbers that never pass 36 may be tens of degrees, with 88 or 99 for none."""
    if stated == "10deg" or values.max() > 99:
        return stated or "deg"
    seen = values[~values.isin([88, 99])].dropna()
    if seen.max() > 36 or (seen % 1).any() or not (seen % 10).any():
        return "deg"
    # Over days, a real wind does not roam through the north-north-east and never leave it.
    roams = len(seen) >= 72 and seen.nunique() >= 10 and seen.max() - seen.min() > 27
    if roams:
        return None if stated else "10deg"
    return stated
