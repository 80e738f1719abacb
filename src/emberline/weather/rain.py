"""Rain per row, from totals that overlap or keep running."""

import re
from collections import deque

import numpy as np
import pandas as pd

from emberline.runtime.arrays import Floats
from emberline.runtime.errors import InputError
from emberline.weather.listing import Listing


def rain_per_row(table: pd.DataFrame, listing: Listing, header: str) -> pd.Series:
    """The rain since the row before. `table` is in order, and indexed by the file's lines."""
    count, windows_h = listing.rain_count, listing.rain_window_h
    if header != listing.columns.get("rain_mm", header):  # the user picked another column
        count, windows_h = None, None
    if re.search(r"24[ _]?h", header, re.IGNORECASE):
        windows_h = pd.Series(24.0, table.index)
    elif re.match(r"(?i)daily|day[ _]|.*[ _](daily|today)", header) and windows_h is None:
        raise InputError(
            f"{listing.source}: '{header}' is a daily total, but the rows are not days. Name the "
            "rain of each row with --column rain=HEADER, or leave rain out with --column rain=."
        )
    if count is None and (windows_h is None or not windows_h.any()):
        if not _is_gauge(table["rain_mm"].dropna(), header):
            return table["rain_mm"]
        count, windows_h = "gauge", None

    def of_station(rows: pd.DataFrame) -> pd.Series:
        rain, times = rows["rain_mm"], rows["time"]
        if windows_h is None:
            return from_gauge(rain) if count == "gauge" else from_daily_count(rain, times)
        times_s = (times - times.iloc[0]).dt.total_seconds().to_numpy()
        windows_s = windows_h[rows.index].to_numpy() * 3600
        return pd.Series(from_running_totals(rain.to_numpy(), times_s, windows_s), rows.index)

    listing.notes.append("Rain is given as running totals, and was turned into rain per row.")
    stations = [rows for _, rows in table.groupby("station")] if "station" in table else [table]
    return pd.concat(map(of_station, stations))


def _is_gauge(readings: pd.Series, header: str) -> bool:
    """No sky gives 10 mm in row after row without ever easing off."""
    if header == "rain_mm" and readings.nunique() == 1:  # A steady downpour, made up for a trial.
        return False
    return len(readings) >= 24 and readings.median() > 10 and (readings.diff() < 0).mean() < 0.05


def from_running_totals(totals: Floats, times_s: Floats, windows_s: Floats) -> Floats:
    """Each total covers the window before its row. A row gets what earlier rows do not explain."""
    rain = totals.copy()
    fallen: deque[tuple[float, float]] = deque()
    longest_s = float(windows_s.max())
    wet = np.flatnonzero(totals > 0)
    recent = 0.0
    for row, total, time_s, window_s in zip(
        wet.tolist(),
        *(column[wet].tolist() for column in (totals, times_s, windows_s)),
        strict=True,
    ):
        while fallen and fallen[0][0] <= time_s - longest_s:
            recent -= fallen.popleft()[1]
        counted = recent
        if window_s < longest_s:
            counted = sum(amount for at_s, amount in fallen if at_s > time_s - window_s)
        rain[row] = new = total - counted if total - counted > 1e-6 else 0.0
        if new:
            fallen.append((time_s, new))
            recent += new
    return rain


def from_gauge(readings: pd.Series) -> pd.Series:
    """The rises of a gauge that is emptied now and then, and may waver in between."""
    known = readings.dropna()
    emptied = known < known.shift() / 2
    level = known.groupby(emptied.cumsum()).cummax()
    # A large reading just after a drop is a gauge that was set, not rain.
    after_emptying = known.where(known < 25, 0)
    return level.diff().fillna(0).mask(emptied, after_emptying).reindex(readings.index)


def from_daily_count(readings: pd.Series, times: pd.Series) -> pd.Series:
    """The rises of a count that starts again just after each midnight, UTC."""
    times = times.dt.tz_convert("UTC") if times.dt.tz else times
    known = readings.dropna()
    days = (times[known.index] - pd.Timedelta(seconds=1)).dt.normalize()
    rises = known.groupby(days).diff().fillna(known).clip(lower=0)
    return rises.mask(rises.index == known.first_valid_index(), 0).reindex(readings.index)
