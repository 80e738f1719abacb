"""One task of a grid: a strip of places, rated from plain arrays."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from emberline.danger.daily.days import Calendar, Days
from emberline.danger.daily.flags import Flag
from emberline.danger.daily.hourly import daily_from_hourly
from emberline.danger.gridded.variables import GridVariable
from emberline.danger.indices.compute import INDICES, compute_indices, flags_of
from emberline.danger.indices.severe import SHORTEST_CLIMATOLOGY_DAYS
from emberline.danger.site import Site
from emberline.runtime.arrays import Floats
from emberline.weather.zones import solar_zone


class Strip(NamedTuple):
    """Some of a tile's places. `weather` is by time and place. Only hours need a `longitude`."""

    weather: dict[str, np.ndarray]
    latitude: Floats
    longitude: Floats | None


@dataclass(frozen=True, eq=False)
class Rater:
    """Rates a strip on any machine: it holds no open file, and its variables hold no data."""

    site: Site
    names: tuple[str, ...]
    variables: Mapping[str, GridVariable]
    times: pd.Index
    times_s: Floats
    dates: pd.Index
    rows: np.ndarray
    calendar: Calendar
    source: str

    def __call__(self, strip: Strip) -> dict[str, np.ndarray]:
        observed = {
            name: self.variables[name].tidy(values, self.times_s, self.source)
            for name, values in strip.weather.items()
        }
        if "east_ms" in observed:
            observed["wind_speed_ms"] = np.hypot(observed.pop("east_ms"), observed.pop("north_ms"))
        rows: slice | np.ndarray = slice(None)
        if strip.longitude is not None:
            observed = self._daily(observed, strip.longitude)
        elif len(self.rows) < len(self.calendar.month):
            rows = self.rows
            observed = {name: _spread_out(values, rows) for name, values in observed.items()}
        days = Days(observed, self.calendar, strip.latitude)
        results = empty_results(self.names, (len(self.dates), len(strip.latitude)))
        for name, values in compute_indices(days, self.site, self.names).items():
            results[name][:] = values[rows]
        results["flags"][:] = flags_of(days, self.site)[rows]
        if "sfdi" in results:
            short = (~days.blank).sum(axis=0) < SHORTEST_CLIMATOLOGY_DAYS
            results["flags"] |= short * np.uint16(Flag.SHORT_CLIMATOLOGY)
        return results

    def _daily(self, hourly: Mapping[str, Floats], longitude: Floats) -> dict[str, Floats]:
        """Times are UTC, and each place is observed at its own solar midday."""
        offsets = np.array([solar_zone(east).utcoffset(None) for east in longitude])
        daily: dict[str, Floats] = {}
        for offset in np.unique(offsets):
            readings = {name: values[:, offsets == offset] for name, values in hourly.items()}
            for name, values in daily_from_hourly(
                readings, self.times + offset, self.dates
            ).items():
                daily.setdefault(name, np.empty((len(self.dates), len(offsets))))
                daily[name][:, offsets == offset] = values
        return daily


def empty_results(names: Collection[str], shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    results = {name: np.empty(shape, np.float32) for name in INDICES if name in names}
    return {**results, "flags": np.empty(shape, np.uint16)}


def _spread_out(values: Floats, rows: np.ndarray) -> Floats:
    every_day = np.full((rows[-1] + 1, values.shape[1]), np.nan)
    every_day[rows] = values
    return every_day
