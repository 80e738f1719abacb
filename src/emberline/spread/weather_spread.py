"""How the members of a weather ensemble differ, and how much of a forecast's errors that leaves."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from emberline.behaviour.moisture import equilibrium_moisture
from emberline.runtime.arrays import Floats
from emberline.spread.perturbations import Errors
from emberline.weather.periods import WARM_TEMPERATURE_C, WeatherPeriods

# The ground and the fire bend the wind, and shade dampens fuel, in ways that no member shows.
_LEAST_LEFT = 0.5
_CALM_MS, _USUAL_HUMIDITY_PCT = 0.5, 30.0
_MOST_TIMES = 720


class WeatherSpread:
    """The members' weather at even steps, as [member, time]."""

    def __init__(self, members: Sequence[WeatherPeriods]) -> None:
        count = min(max(each.count for each in members), _MOST_TIMES)
        times_s = (np.arange(count) + 0.5) * members[0].duration_s / count
        series = np.array(
            [_series(each)[:, each.bounds_s.searchsorted(times_s) - 1] for each in members]
        )
        self.speed_ms, from_deg, self.moisture = series.swapaxes(0, 1)
        self.winds = self.speed_ms * np.exp(1j * np.radians(from_deg))

    @property
    def mildest_first(self) -> list[int]:
        """By how windy and dry each is."""
        totals = _severity(self.speed_ms, self.moisture).sum(axis=1)
        return [int(member) for member in np.argsort(totals, kind="stable")]

    @property
    def typical(self) -> int:
        """Of the middle third by severity, the member whose winds are nearest to the others'.

        It is a real member, since a mean of winds that disagree is weaker than any of them.
        """
        order = self.mildest_first
        middle = order[len(order) // 3 : len(order) - len(order) // 3]
        apart = np.abs(self.winds - self.winds.mean(axis=0)).sum(axis=1)
        return min(reversed(middle), key=lambda member: round(apart[member], 6))

    def left_of(self, errors: Errors) -> Errors:
        """The calibrated errors, less the part that these members supply.

        That is the least spread, at any time, of their means since the start. What they gain
        later is the weather forecast's own error, which runs under known weather never showed.
        """
        steps = np.arange(1, self.speed_ms.shape[1] + 1)

        def log_spread(values: Floats) -> float:
            return float(np.log(values.cumsum(axis=1) / steps).std(axis=0).min())

        def left(error: float, supplied: float) -> float:
            return math.sqrt(max(error**2 - supplied**2, (_LEAST_LEFT * error) ** 2))

        headings = np.exp(1j * np.angle(self.winds.cumsum(axis=1)))
        off_deg = np.angle(headings * headings.sum(axis=0).conj(), deg=True)
        return replace(
            errors,
            wind_speed=left(errors.wind_speed, log_spread(np.maximum(self.speed_ms, _CALM_MS))),
            wind_direction=left(errors.wind_direction, float(off_deg.std(axis=0).min())),
            moisture=left(errors.moisture, log_spread(self.moisture)),
        )


def severity(weather: WeatherPeriods) -> Floats:
    """How windy and dry each period is."""
    speed_ms, _, moisture = _series(weather)
    return _severity(speed_ms, moisture)


def _severity(speed_ms: Floats, moisture: Floats) -> Floats:
    return (1 + speed_ms) / moisture


def _series(weather: WeatherPeriods) -> Floats:
    warmth_c, humidity_pct = weather.temperature_c, weather.humidity_pct
    moisture = equilibrium_moisture(
        WARM_TEMPERATURE_C if warmth_c is None else warmth_c,
        _USUAL_HUMIDITY_PCT if humidity_pct is None else humidity_pct,
    )
    series = weather.wind_speed_ms, weather.wind_from_deg, moisture.clip(0.01)
    return np.array(np.broadcast_arrays(*series))
