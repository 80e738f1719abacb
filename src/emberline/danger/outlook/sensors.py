"""Sensors that have stuck. A wet hygrometer or a seized anemometer would rate a bad day low."""

import numpy as np
import pandas as pd

_LOOKED_AT = np.timedelta64(15, "D")
# A column, its name, and how many hours, or days of a daily record, it may rightly stay the same.
_LONGEST_STEADY = {
    "temperature_c": ("temperature", 24, 6),
    "tmax_c": ("temperature", 24, 6),
    "humidity_pct": ("humidity", 48, 6),
    "rh_min_pct": ("humidity", 48, 6),
    "wind_speed_ms": ("wind", 48, 10),
}


def stuck_sensors(observed: pd.DataFrame, *, daily: bool) -> dict[str, tuple[str, pd.Timestamp]]:
    """By column, what has not changed up to the end of the record, and since when."""
    stuck = {}
    times = observed.index.to_numpy()
    first = times.searchsorted(times[-1] - _LOOKED_AT) if len(times) else 0
    for name, (words, hours, days) in _LONGEST_STEADY.items():
        values = observed[name].to_numpy()[first:] if name in observed else np.array([])
        known = np.flatnonzero(~np.isnan(values))
        changes = np.flatnonzero(values[known] != values[known[-1:]]) if len(known) else known
        steady = known[changes[-1] + 1 :] if len(changes) else known
        if len(steady) > (days if daily else 8):
            since, until = times[first + steady[[0, -1]]]
            if daily or until - since >= np.timedelta64(hours, "h"):
                stuck[name] = words, pd.Timestamp(since)
    return stuck
