"""Dates and times as people write them, parsed a column at a time.

Cells are grouped by shape (every digit turned to 0). Each shape is matched once, and its digits
are then read from all its cells together, which keeps 30 years of hours to a few hundredths of
a second however the spellings are mixed.
"""

import re
from datetime import tzinfo

import numpy as np
import pandas as pd

from emberline.runtime.arrays import Floats
from emberline.runtime.errors import InputError
from emberline.weather.options import DateOrder
from emberline.weather.row_names import first_row
from emberline.weather.zones import ABBREVIATION_HOURS, parse_zone, place_in_zone, with_offsets

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_LONGEST_CELL = 64
_NAME = rf"(?P<name>{'|'.join(MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>00?)(?:st|nd|rd|th|\.)?"
_DATES = (
    r"(?P<year>0000)[-/. _](?P<month>00?)[-/. _](?P<day>00?)",
    r"(?P<year>0000)(?P<month>00)(?P<day>00)",
    r"(?P<first>00?)(?:[-/. ]|\. )(?P<second>00?)(?:[-/. ]|\. )(?P<third>0000|00)(?!0)",
    rf"{_DAY}[-/ ]?{_NAME}[-/, ]*(?P<year>0000|00)(?!0)",
    rf"{_NAME}[-/ ]{_DAY}[-/, ]+(?P<year>0000|00)(?!0)",
    rf"(?P<year>0000)[-/ ]{_NAME}[-/ ]{_DAY}",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* +)?"
_CLOCK = (
    r"(?:(?:[t_, ]*| at )(?P<hour>00?)(?:[:h.]?(?P<minute>00)(?:[:.]?(?P<sec>00)(?:[.,]0+)?)?|h)?"
    r" *(?P<half>[ap])?(?(half)(?:\.?m\.?|\b)) *(?P<zone>[a-z]{1,4})? *"
    r"(?:(?P<sign>[+-])(?P<zone_hour>00?)(?::?(?P<zone_minute>00))?)?|z)?"
)
_PATTERNS = [re.compile(rf"\s*{_WEEKDAY}{date}{_CLOCK}\s*") for date in _DATES]
_ISO_MINUTE = re.compile(r"(19|20)\d\d-\d\d-\d\d[T ]\d\d:\d\d[-+:\dZ]*")
_FIELDS = ("year", "month", "day", "first", "second", "third", "hour", "minute", "sec", "offset")
_ORDERS: dict[DateOrder, tuple[str, str, str]] = {
    "dmy": ("third", "second", "first"),
    "mdy": ("third", "first", "second"),
    "ymd": ("first", "second", "third"),
}
Fields = dict[str, Floats]


def parse_dates(cells: pd.Series, source: str, *, date_order: DateOrder | None = None) -> pd.Series:
    """The day written in each cell, whatever time and zone follow it, or NaT where blank."""
    clock_times, _ = read_clock(cells, source, date_order)
    refuse_unread(cells, clock_times.isna(), source)
    return clock_times.dt.normalize()


def holds_dates(cells: pd.Series) -> bool:
    if len(cells) and isinstance(cells.iloc[0], str) and _ISO_MINUTE.fullmatch(cells.iloc[0]):
        return True  # The usual case, at a small part of the cost.
    first = cells.iloc[:50].dropna().iloc[:3]
    return any(read_clock(first, "", order)[0].count() for order in ("dmy", "mdy"))


def local_days(
    clock_times: pd.Series, offsets: pd.Series, timezone: str | None, source: str
) -> pd.Series:
    """The day as written, unless it is that of a clock time in another zone."""
    days = clock_times.dt.normalize()
    if timezone is None or offsets.isna().all() or days.equals(clock_times):
        return days
    times = apply_zone(clock_times, offsets, parse_zone(timezone), source)
    return times.dt.tz_localize(None).dt.normalize()


def refuse_unread(cells: pd.Series, unread: pd.Series, source: str) -> None:
    bad = cells[unread].dropna()
    if len(bad):
        raise InputError(
            f"{source}, {first_row(bad.notna())}: '{bad.iloc[0]!s:.40}' in column '{cells.name}' "
            "is not a date that exists, or is in a spelling that is not read. Write it like "
            "2024-08-31 or 2024-08-31T14:00-06:00, or correct any `date_order=`."
        )


def apply_zone(
    clock_times: pd.Series, offsets: pd.Series, zone: tzinfo | None, source: str
) -> pd.Series:
    """Join what `read_clock` gives into one column of times."""
    unstated = offsets.isna()
    if unstated.all():
        return place_in_zone(clock_times, zone, source) if zone else clock_times
    times = with_offsets(clock_times, offsets)
    if not unstated.any():
        return times.dt.tz_convert(zone) if zone else times
    bare = unstated & clock_times.notna()
    if zone is None and bare.any():
        raise InputError(
            f"{source}, {first_row(bare)}: this time has no UTC offset, though others do. "
            "Add it, or give `timezone=`."
        )
    if zone is None:
        return times
    return times.dt.tz_convert(zone).mask(bare, place_in_zone(clock_times[bare], zone, source))


def read_clock(
    cells: pd.Series, source: str, date_order: DateOrder | None = None, *, series: bool = False
) -> tuple[pd.Series, pd.Series]:
    """Clock times (NaT if unreadable) and their UTC offsets in minutes (NaN if unstated).

    The days of a `series` follow one another, which can settle the order of day and month.
    """
    if pd.api.types.is_datetime64_any_dtype(cells):
        clock_times = cells.dt.tz_localize(None)
        utc = cells.dt.tz_convert(None) if cells.dt.tz else pd.NaT
        return clock_times, (clock_times - utc).dt.total_seconds() / 60
    filled = cells.dropna() if cells.hasnans else cells
    if filled.empty:
        return pd.Series(pd.NaT, cells.index, "M8[s]"), pd.Series(np.nan, cells.index)
    counted = _counted_times(filled)
    if counted is not None:
        return counted[0].reindex(cells.index), counted[1].reindex(cells.index)
    if pd.api.types.is_numeric_dtype(filled):
        filled = filled.map("{:.0f}".format)
    fields = _read_fields(filled)
    days = _days(fields, filled, source, date_order, series)
    hour, minute, second = (np.nan_to_num(fields[name]) for name in ("hour", "minute", "sec"))
    seconds = hour * 3600 + minute * 60 + second
    days[(seconds > 86400) | (minute > 59) | (second > 60)] = np.nan
    times = pd.Series((days * 86400 + seconds).astype("M8[s]"), filled.index)
    offsets = pd.Series(fields["offset"], filled.index)
    if filled is cells:
        return times, offsets
    return times.reindex(cells.index), offsets.reindex(cells.index)


def _counted_times(cells: pd.Series) -> tuple[pd.Series, pd.Series] | None:
    """A spreadsheet's day numbers, or Unix seconds or milliseconds from 2001 to 2029."""
    if not re.fullmatch(r"([1-5]\d{4}|1[0-8]\d{8}|1[0-8]\d{11})(\.\d+)?", str(cells.iloc[0])):
        return None
    counts = pd.to_numeric(cells, errors="coerce").astype(float)
    if counts.iloc[0] < 1e5:
        seconds, offset = ((counts - 25569) * 1440).round() * 60, np.nan
    else:
        seconds, offset = counts / (1000 if counts.iloc[0] > 1e11 else 1), 0.0
    seconds = seconds.where(seconds.abs() < 3e9)
    times = pd.Series(seconds.to_numpy().astype("M8[s]"), cells.index)
    return times, pd.Series(offset, cells.index)


def _read_fields(cells: pd.Series) -> Fields:
    texts = cells.tolist()
    width = min(max(map(len, texts)), _LONGEST_CELL) or 1
    try:
        encoded = np.array(texts, dtype=f"S{width}")
    except UnicodeEncodeError:
        spaced = [" ".join(text.replace("−", "-").split()) for text in texts]
        encoded = np.array([text.encode() for text in spaced], dtype=f"S{width}")
    digits = encoded.view(np.uint8).reshape(-1, width) - np.uint8(ord("0"))
    shapes = (digits * (digits > 9) + np.uint8(ord("0"))).view(encoded.dtype).ravel()
    groups: dict[bytes, slice | np.ndarray] = {bytes(shapes[0]): slice(None)}
    if (shapes != shapes[0]).any():
        kinds = pd.Series(shapes.tolist(), dtype=object)
        groups = kinds.groupby(kinds, sort=False).indices
    fields = {name: np.full(len(texts), np.nan) for name in _FIELDS}
    for shape, rows in groups.items():
        for name, values in _read_shape(shape.decode("latin-1").lower(), digits[rows]).items():
            fields[name][rows] = values
    return fields


def _read_shape(shape: str, digits: np.ndarray) -> dict[str, Floats | float]:
    match = next(filter(None, (pattern.fullmatch(shape) for pattern in _PATTERNS)), None)
    if match is None or (match["zone"] and match["zone"] not in (*ABBREVIATION_HOURS, "lst")):
        return {}
    found: dict[str, Floats | float] = {}
    for name, text in match.groupdict().items():
        if text and text.isdigit():
            value = np.zeros(len(digits), np.int16)
            for place in range(*match.span(name)):
                value = value * 10 + digits[:, place]
            found[name] = value.astype(float)
            if name in ("year", "third") and len(text) == 4:  # 0021 is a slip, not 2021.
                found[name] = np.where(value < 100, np.nan, value)
    if "name" in match.groupdict():
        found["month"] = MONTHS.index(match["name"]) + 1
    if match["half"]:
        found["hour"] = found["hour"] % 12 + 12 * (match["half"] == "p")
    if match["sign"]:
        size = found.pop("zone_hour") * 60 + found.pop("zone_minute", 0)
        found["hour"] = np.where(size <= 14 * 60, found["hour"], 99)  # No clock is so far off.
        found["offset"] = -size if match["sign"] == "-" else size
    elif match["zone"] in ABBREVIATION_HOURS:
        found["offset"] = ABBREVIATION_HOURS[match["zone"]] * 60
    return found


def day_numbers(year: Floats, month: Floats, day: Floats) -> Floats:
    """Days since 1970, or NaN where there is no such date. Years 00 to 39 are 2000 to 2039."""
    year = np.where(year < 100, year + np.where(year < 40, 2000, 1900), year)
    real = (month >= 1) & (month <= 12) & (day >= 1) & (year >= 1700) & (year < 2200)
    real &= (year == np.floor(year)) & (month == np.floor(month))
    starts = np.arange("1700-01", "2200-02", dtype="M8[M]").astype("M8[D]").astype(float)
    months = np.where(real, (year - 1700) * 12 + month - 1, 0).astype(int)
    days = starts[months] + day - 1
    return np.where(real & (days < starts[months + 1]), days, np.nan)


def since_midnight(hhmm: pd.Series) -> pd.Series:
    """1330 as 13 h 30 min, or NaT if it is no time of day."""
    minutes = (hhmm // 100 * 60 + hhmm % 100).where(hhmm.between(0, 2400) & (hhmm % 100 < 60))
    return pd.Series((minutes.to_numpy(float) * 60).astype("m8[s]"), hhmm.index)


def times_from_parts(
    year: pd.Series, month: pd.Series, day: pd.Series, hhmm: pd.Series, source: str
) -> pd.Series:
    """Clock times from columns of numbers that are indexed by line."""
    days = day_numbers(*(part.to_numpy(float) for part in (year, month, day)))
    times = pd.Series((days * 86400).astype("M8[s]"), month.index) + since_midnight(hhmm)
    if times.isna().any():
        line = times.isna().idxmax()
        raise InputError(
            f"{source}, line {line}: month {month[line]:g}, day {day[line]:g}, time "
            f"{hhmm[line]:04.0f} does not exist in {year[line]:g}. Correct it."
        )
    return times


def _days(
    fields: Fields, cells: pd.Series, source: str, date_order: DateOrder | None, series: bool
) -> Floats:
    days = day_numbers(fields["year"], fields["month"], fields["day"])
    open_rows = ~np.isnan(fields["first"])
    if not open_rows.any():
        return days
    orders: list[DateOrder] = ["dmy", "mdy", "ymd"] if series else ["dmy", "mdy"]
    readings = [
        np.where(open_rows, day_numbers(*(fields[name] for name in _ORDERS[order])), days)
        for order in ([date_order] if date_order else orders)
    ]
    fewest = min(np.isnan(reading).sum() for reading in readings)
    readings = [reading for reading in readings if np.isnan(reading).sum() == fewest]
    if series and fewest < len(days):
        best = max(map(_density, readings))
        readings = [reading for reading in readings if _density(reading) > best / 2]
    differ = np.nan_to_num(np.ptp(readings, axis=0)) > 0
    if differ.any():
        raise InputError(
            f"{source}, {first_row(pd.Series(differ, cells.index))}: '{cells[differ].iloc[0]}' can "
            "be read as more than one date. Give `date_order=` as dmy, mdy or ymd."
        )
    return readings[0]


def _density(days: Floats) -> float:
    """The share of the days between first and last that are there."""
    present = pd.unique(days[~np.isnan(days)])
    return float(len(present) / (np.ptp(present) + 1))
