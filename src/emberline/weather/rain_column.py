"""A table's rain per row, by what the user, the format, the header or the readings say."""

import re

import numpy as np
import pandas as pd

from emberline.runtime.errors import InputError
from emberline.weather.headers import RAIN_RUNNING, RAIN_WINDOW
from emberline.weather.rain import (
    HOUR_S,
    PER_ROW,
    WAVER,
    Counting,
    find_counting,
    from_running_totals,
)
from emberline.weather.raw_table import RawTable

RAIN_WINDOW_H = "hours that the rain covers"
"""A column that carries `RawTable.rain_window_h` until several files are joined."""
_DAY_TOTAL = re.compile(r"(?i)daily|^day[ _]|today")
_SINCE_ROW = re.compile(r"(?i)since.*(reading|obs|report|record)")
_NUMBERS = {"one": "1", "three": "3", "six": "6"}


def rain_per_row(
    table: pd.DataFrame, listing: RawTable, header: str, told: str | None
) -> pd.Series:
    """The rain since the row before. `table` is in order, and indexed by the file's lines."""
    times = table["time" if "time" in table else "date"]
    times_s = times.to_numpy("M8[s]").astype(float)
    readings, where = table["rain_mm"].to_numpy(float), f"{listing.source}: '{header}'"
    as_format = told is None and header == listing.columns.get("rain_mm", header)
    stations = table.groupby("station").indices.values() if "station" in table else [slice(None)]
    rain, totals = readings.copy(), set()
    for rows in stations:
        own = readings[rows], times_s[rows]
        if as_format and listing.rain_window_h is not None and "time" in table:
            windows_s = listing.rain_window_h[table.index[rows]].to_numpy() * HOUR_S
            rain[rows] = from_running_totals(*own, windows_s)
            totals |= {"totals that overlap"} if windows_s.any() else set()
            continue
        counting = listing.rain_counting if as_format else None
        if counting is None and told is None:
            counting = _by_header(header, *own, where, daily="date" in table)
        counting = counting or find_counting(*own, told, where, tidy_name=header == "rain_mm")
        if counting != PER_ROW:
            rain[rows] = counting.per_row(*own)
            totals.add(counting.describe())
    if totals:
        listing.notes.append(
            f"'{header}' was read as {' or '.join(sorted(totals))}, and turned into rain per row "
            "(`rain_total=`)."
        )
    return pd.Series(rain, table.index)


def _by_header(
    header: str, readings: np.ndarray, times_s: np.ndarray, where: str, *, daily: bool
) -> Counting | None:
    """In a daily table, even "since 9am" is the row's own rain."""
    if daily or len(times_s) < 2 or not np.any(readings > 0):
        return None
    if window := RAIN_WINDOW.search(header):
        size = (window["size"] or "1").lower()
        window_s = float(_NUMBERS.get(size, size)) * (60 if window["minutes"] else HOUR_S)
        steps_s = np.diff(times_s)
        if np.median(steps_s) < WAVER * window_s:
            return Counting("window", window_s)
        if steps_s.min() < WAVER * window_s:
            return Counting("window", WAVER * window_s)
    elif _DAY_TOTAL.search(header):
        if (counting := find_counting(readings, times_s, None, where)) != PER_ROW:
            return counting
        raise InputError(
            f"{where} is a daily total, but the rows are not days. If it counts up through the "
            "day, give `rain_total='running'`. If not, name the rain of each row with "
            "`column='rain=HEADER'`."
        )
    elif (running := RAIN_RUNNING.search(header)) and not _SINCE_ROW.search(header):
        # "Accumulated" is also said of each row's own rain, which would fall now and then.
        is_running = running["since"] or not np.any(np.diff(readings) < 0)
        return find_counting(readings, times_s, "running", where) if is_running else None
    return None
