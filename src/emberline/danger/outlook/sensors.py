"""Sensors that have failed. A wet hygrometer or a jostled rain gauge would rate a bad day low."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from emberline.danger.daily.days import HUMIDITIES
from emberline.danger.outlook.result import Concern
from emberline.runtime.arrays import Floats

_LOOKED_AT = np.timedelta64(21, "D")
"""A checkpoint keeps no more at hand."""
# A column, its name, and how many hours, or days of a daily record, it may rightly stay the same.
_LONGEST_STEADY = {
    "temperature_c": ("temperature", 24, 6),
    "tmax_c": ("temperature", 24, 6),
    "humidity_pct": ("humidity", 48, 6),
    "rh_min_pct": ("humidity", 48, 6),
    "wind_speed_ms": ("wind", 48, 10),
}
_WIDE_RANGE_C, _NARROW_RANGE_PCT, _DESERT_PCT, _FEWEST_FLAT_DAYS = 10, 5, 30, 2
_DRY_AIR_PCT, _MOST_DRY_RAIN_MM, _MOST_DRY_RAIN_HOURS = 40, 5, 5
_LARGEST_JUMP = {"temperature_c": ("temperature", 20, "°C"), "wind_speed_ms": ("wind", 20, "m/s")}


class SensorFault(NamedTuple):
    """`columns` are those that it makes unfit to correct a forecast."""

    concern: Concern
    since: date
    until: date = date.max
    columns: tuple[str, ...] = ()


def sensor_faults(observed: pd.DataFrame, *, daily: bool) -> list[SensorFault]:
    """Those of the record's last weeks. Most still count once mended, since slow fuels remember."""
    if observed.empty:
        return []
    recent = _Recent(observed, daily)
    stuck = [*recent.stuck()]
    is_named = any(fault.concern.detail == "humidity" for fault in stuck)
    return [*stuck, *([] if is_named else recent.flat()), *recent.dry_rain(), *recent.jumps()]


class _Recent:
    def __init__(self, observed: pd.DataFrame, daily: bool) -> None:
        times = observed.index.to_numpy()
        first = times.searchsorted(times[-1] - _LOOKED_AT)
        self._times, self._daily = times[first:], daily
        numbers = observed.iloc[first:].select_dtypes("number")
        self._columns = dict(zip(numbers, numbers.to_numpy(float).T, strict=True))
        self._dates = self._times.astype("M8[D]")

    def stuck(self) -> Iterator[SensorFault]:
        """What has not changed up to the end of the record."""
        for name, (sensor, hours, days) in _LONGEST_STEADY.items():
            values = self._column(name)
            known = np.flatnonzero(~np.isnan(values))
            changes = np.flatnonzero(values[known] != values[known[-1:]]) if len(known) else known
            steady = known[changes[-1] + 1 :] if len(changes) else known
            if len(steady) <= (days if self._daily else 8):
                continue
            if self._daily or np.ptp(self._times[steady]) >= np.timedelta64(hours, "h"):
                since = self._dates[steady[0]].item()
                text = f"Its {sensor} has not changed since {since}, as from a stuck sensor."
                yield SensorFault(Concern("stuck sensor", text, sensor), since, columns=(name,))

    def flat(self) -> Iterator[SensorFault]:
        """Air that warms by 10 °C loses about half of its relative humidity."""
        starts = np.unique(self._dates, return_index=True)[1]

        def extreme(pick: np.ufunc, of_day: str, of_hour: str) -> Floats:
            by_day: Floats = pick.reduceat(self._column(of_day if self._daily else of_hour), starts)
            return by_day

        coolest = extreme(np.fmin, "tmin_c", "temperature_c")
        driest = extreme(np.fmin, "rh_min_pct", "humidity_pct")
        flat = extreme(np.fmax, "tmax_c", "temperature_c") - coolest >= _WIDE_RANGE_C
        flat &= extreme(np.fmax, "rh_max_pct", "humidity_pct") - driest <= _NARROW_RANGE_PCT
        flat &= driest >= _DESERT_PCT
        if not self._daily:  # A sensor that was silent for most of the day has no range either.
            gaps = np.isnan(self._column("humidity_pct")) > np.isnan(self._column("temperature_c"))
            flat &= ~np.logical_or.reduceat(gaps, starts)
        if flat.sum() >= _FEWEST_FLAT_DAYS:
            since = self._dates[starts[flat][0]].item()
            text = (
                f"On {flat.sum()} days from {since}, its humidity did not follow its temperature, "
                "as from a stuck sensor."
            )
            yield SensorFault(Concern("stuck sensor", text, "humidity"), since, columns=HUMIDITIES)

    def dry_rain(self) -> Iterator[SensorFault]:
        """Rain that no reading of humidity within two hours, or a day, bears out."""
        rain = self._column("rain_mm")
        humidity = self._column("rh_max_pct" if self._daily else "humidity_pct")
        wet, near = np.flatnonzero(rain > 0), np.timedelta64(24 if self._daily else 2, "h")
        humid = np.r_[0, np.cumsum(~(humidity < _DRY_AIR_PCT))]
        first = self._times.searchsorted(self._times[wet] - near)
        last = self._times.searchsorted(self._times[wet] + near, side="right")
        dry = wet[humid[last] == humid[first]]
        hours = len(np.unique(self._times[dry].astype("M8[h]")))
        if rain[dry].sum() > _MOST_DRY_RAIN_MM or hours > _MOST_DRY_RAIN_HOURS:
            since = self._dates[dry[0]].item()
            text = (
                f"From {since}, it has {rain[dry].sum():.0f} mm of rain in air below "
                f"{_DRY_AIR_PCT}% humidity, as from a gauge that was tested or is faulty."
            )
            yield SensorFault(Concern("rain in dry air", text), since)

    def jumps(self) -> Iterator[SensorFault]:
        """A wild reading leaves no lasting mark, so only the last two days' are named."""
        steps = np.diff(self._times) <= np.timedelta64(90, "m")
        steps &= self._dates[1:] >= self._dates[-1] - 1
        for name, (sensor, most, unit) in _LARGEST_JUMP.items():
            wild = steps & (np.abs(np.diff(self._column(name))) > most)
            for day in np.unique(self._dates[1:][wild]).tolist():
                text = f"Its {sensor} jumped by over {most} {unit} between readings on {day}."
                yield SensorFault(Concern("wild reading", text, sensor), day, day, (name,))

    def _column(self, name: str) -> Floats:
        values: Floats = self._columns.get(name, np.full(len(self._times), np.nan))
        return values
