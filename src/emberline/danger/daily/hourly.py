"""One row a day from a station's hourly readings."""

from collections.abc import Mapping
from datetime import UTC, timezone

import numpy as np
import pandas as pd

from emberline.danger.daily.days import AT_NOON, CURING_HEADERS
from emberline.runtime.arrays import Floats, Mask
from emberline.runtime.errors import InputError
from emberline.weather.zones import solar_zone, standard_time

NFDRS_HOUR, FWI_HOUR = 13, 12
_FURTHEST_READING_H = 2.0
_FULL_DAY_H = 18
_RAINING = 6
_GAUGE_TIP_MM = 0.2  # Weather models drizzle less than this for hours on end.
# Part of a day improves on the midday reading for the afternoon's extremes, but not the night's.
_EXTREMES = {
    "tmax_c": ("temperature_c", np.fmax, 0),
    "tmin_c": ("temperature_c", np.fmin, _FULL_DAY_H),
    "rh_min_pct": ("humidity_pct", np.fmin, 0),
    "rh_max_pct": ("humidity_pct", np.fmax, _FULL_DAY_H),
}
_WARMEST_HOURS = (10.5, 18.5)
# One zone for each widely used rule of daylight saving.
_SUMMER_TIME_ZONES = (
    "America/Denver", "America/Mexico_City", "America/Santiago",
    "Europe/Lisbon", "Europe/Madrid", "Europe/Athens", "Australia/Sydney", "Pacific/Auckland",
)  # fmt: skip


def local_standard_times(
    table: pd.DataFrame, longitude: float | None, source: str
) -> tuple[pd.Series, timezone | None]:
    """The readings' times on the station's own winter clock, and that clock if it is known."""
    times, zone = table["time"], None
    if times.dt.tz is not None:
        zone = standard_time(times.dt.tz, times.iloc[0])
        if longitude is not None and not zone.utcoffset(None):
            zone = solar_zone(longitude)
        times = times.dt.tz_convert(zone).dt.tz_localize(None)
    days = (times.iloc[-1] - times.iloc[0]).days
    in_doubt = zone == UTC or days >= 30
    if "temperature_c" in table and (in_doubt or days >= 3):
        # In a few days, passing weather can outweigh a weak daily cycle.
        _check_afternoon(times, table["temperature_c"], 1.0 if in_doubt else 4.0, source)
    return times, zone


def refuse_summer_time(times: pd.Series, source: str) -> None:
    """A clock with no zone is read as standard time, unless it jumps whenever some zone's does."""
    steps = times.diff()
    jumps = steps == steps.median() + pd.Timedelta(hours=1)
    for zone in _SUMMER_TIME_ZONES if jumps.any() else ():
        placed = times.dt.tz_localize(zone, np.ones(len(times), bool), nonexistent="NaT")
        sprung = jumps & (placed.diff() < steps)
        if sprung.any() and placed.notna().all():
            raise InputError(
                f"{source} skips an hour on {times[sprung].iloc[0]:%Y-%m-%d}, as daylight saving "
                "does, and the indices need standard time. Give `timezone=` with the zone's name, "
                "such as America/Denver, or if the clock never changes, its offset, such as "
                "UTC-07:00."
            )


def _check_afternoon(
    times: pd.Series, temperature: pd.Series, least_amplitude_c: float, source: str
) -> None:
    """A clock on which the day is not warmest in the afternoon is not the station's own."""
    known = ~np.isnan(readings := temperature.to_numpy(float))
    of_day = times.to_numpy()[known].astype("M8[h]").astype(np.int64) % 24
    counts = np.bincount(of_day)
    hours = np.flatnonzero(counts)
    if not len(hours) or np.diff(hours, append=hours[0] + 24).max() > 6:
        return
    means = np.bincount(of_day, readings[known])[hours] / counts[hours]
    cycle = np.mean((means - means.mean()) * np.exp(2j * np.pi * hours / 24))
    warmest = np.angle(cycle) * 12 / np.pi % 24
    if 2 * abs(cycle) > least_amplitude_c and not _WARMEST_HOURS[0] <= warmest <= _WARMEST_HOURS[1]:
        raise InputError(
            f"{source}: days are warmest near {round(warmest) % 24:02d}:00, so these times are not "
            "local, and the indices need the local noon. For times marked as UTC, give the "
            "station's `timezone=`. For unmarked UTC times, give `timezone='UTC'` and `longitude=`."
        )


def observed_dates(times: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """The days whose midday the readings reach."""
    hour, reach = pd.Timedelta(hours=NFDRS_HOUR), pd.Timedelta(hours=_FURTHEST_READING_H)
    first, last = (times[0] - hour - reach).ceil("D"), (times[-1] - hour + reach).floor("D")
    return pd.date_range(first, last, name="date")


def daily_from_hourly(
    readings: Mapping[str, Floats], times: pd.DatetimeIndex, dates: pd.DatetimeIndex
) -> dict[str, Floats]:
    """The 13:00 reading with the extremes and rain of the 24 hours to it, and the same for noon.

    `readings` run by `times`, which are local standard time, and then by place.
    """
    if dates.empty:
        return {}
    hours = ((times - dates[0]) / pd.Timedelta(hours=1)).to_numpy()
    afternoon, noon = (_Windows(hours, len(dates), hour) for hour in (NFDRS_HOUR, FWI_HOUR))
    daily = {name: afternoon.observe(name, values) for name, values in readings.items()}
    for key, name in AT_NOON.items():
        if name in readings:
            daily[key] = noon.observe(name, readings[name])
    for extreme, (name, operation, least_h) in _EXTREMES.items():
        if name in readings:
            daily[extreme] = afternoon.extreme(operation, readings[name], least_h)
    # Readings hours apart do not say how long it rained, or whether it still does.
    if "rain_mm" in readings and afternoon.step_h <= 1.0:
        daily["rain_hours"], raining = afternoon.wet_hours(readings["rain_mm"])
        state = daily.get("state_of_weather", np.full(raining.shape, np.nan))
        daily["state_of_weather"] = np.where(np.isnan(state) & raining, _RAINING, state)
    return daily


class _Windows:
    """For each day, the 24 hours of readings that end with its observation."""

    def __init__(self, hours: Floats, days: int, hour: int) -> None:
        self.hours = hours
        self.step_h = float(np.median(np.diff(hours))) if len(hours) > 1 else 1.0
        self.moments = hour + 24.0 * np.arange(days)
        # Hourly stations report some minutes off the hour.
        self.ends = self.moments + min(self.step_h, 1.0) / 2
        self.edges = np.searchsorted(hours, np.r_[self.ends[0] - 24, self.ends], side="right")

    def observe(self, name: str, values: Floats) -> Floats:
        if name.lower() in CURING_HEADERS:  # It is reported at any hour.
            return self._reduce(np.fmax, values)
        if name not in ("rain_mm", "sunshine_h", "solar_wm2"):
            return self._nearest(values)
        total, covered_h = self._reduce(np.add, np.nan_to_num(values)), self._covered_h(values)
        if name == "rain_mm":
            return np.where((total > 0) | (covered_h >= _FULL_DAY_H), total, np.nan)
        mean = total * self.step_h / np.where(covered_h >= _FULL_DAY_H, covered_h, np.nan)
        return mean if name == "solar_wm2" else mean * 24.0 / self.step_h

    def extreme(self, operation: np.ufunc, values: Floats, least_h: float) -> Floats:
        enough = self._covered_h(values) >= least_h
        return np.where(enough, self._reduce(operation, values), np.nan)

    def wet_hours(self, rain_mm: Floats) -> tuple[Floats, Mask]:
        """How many of the 24 hours had rain, and whether the last one did."""
        so_far = np.vstack([np.zeros_like(rain_mm[:1]), np.nancumsum(rain_mm, axis=0)])
        hour_ends = self.ends[:, np.newaxis] + np.arange(-24, 1)
        by_hour = np.diff(so_far[np.searchsorted(self.hours, hour_ends, side="right")], axis=1)
        wet = by_hour >= _GAUGE_TIP_MM - 1e-6
        return wet.sum(axis=1).astype(np.float64), wet[:, -1]

    def _covered_h(self, values: Floats) -> Floats:
        return self._reduce(np.add, ~np.isnan(values) * self.step_h)

    def _reduce(self, operation: np.ufunc, values: Floats) -> Floats:
        padded = np.vstack([values, np.full_like(values[:1], np.nan)])
        reduced = operation.reduceat(padded, self.edges, axis=0)[:-1]
        return np.where(np.diff(self.edges)[:, np.newaxis] > 0, reduced, np.nan)

    def _nearest(self, values: Floats) -> Floats:
        found = np.full((len(self.moments), values.shape[1]), np.nan)
        nearest_h = np.full(found.shape, _FURTHEST_READING_H + 1e-6)
        first = np.searchsorted(self.hours, self.moments - _FURTHEST_READING_H)
        last = np.searchsorted(self.hours, self.moments + _FURTHEST_READING_H, side="right")
        for later in range((last - first).max()):
            rows = np.minimum(first + later, len(self.hours) - 1)
            away_h = np.abs(self.hours[rows] - self.moments)[:, np.newaxis]
            nearer = (away_h <= nearest_h) & ~np.isnan(values[rows])
            found = np.where(nearer, values[rows], found)
            nearest_h = np.where(nearer, away_h, nearest_h)
        return found
