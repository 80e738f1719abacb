"""A weather model's forecast, moved by how the model has lately differed from the station."""

import numpy as np
import pandas as pd

from emberline.danger.daily.days import HUMIDITIES, TEMPERATURES, WINDS
from emberline.runtime.arrays import Floats

COMPARED_DAYS, FEWEST_DAYS = 14, 3
_LEAST_WIND_FACTOR, _MOST_WIND_FACTOR = 0.5, 2.0
_WORDS = {"temperature": TEMPERATURES, "humidity": HUMIDITIES, "wind": WINDS}
_MIDDAY = 13


def corrected(
    forecast: pd.DataFrame, observed: pd.DataFrame, *, daily: bool
) -> tuple[pd.DataFrame, list[str]]:
    """The forecast, and what was done to it at midday, in words. Both are by local time.

    Each hour of the day has its own correction, since a valley's nights differ from its
    afternoons. Temperature is shifted, wind is scaled, and so are the odds of humidity, which keeps
    it below 100%. Rain is left alone: two weeks hold too few showers to judge it.
    """
    if observed.empty:
        return forecast, []
    recent = observed[observed.index[-1] - pd.Timedelta(days=COMPARED_DAYS) :]
    seen, wanted = _nearest_hours(recent), _nearest_hours(forecast)
    rows = seen.searchsorted(wanted).clip(max=len(seen) - 1)
    hours = np.full(len(forecast), _MIDDAY) if daily else wanted % 24
    changed, said = {}, dict[str, str]()
    for quantity, names in _WORDS.items():
        for name in (name for name in names if name in forecast and name in recent):
            model = forecast[name].to_numpy(float)
            station = np.where(seen[rows] == wanted, recent[name].to_numpy(float)[rows], np.nan)
            both = ~np.isnan(model + station)
            if len(np.unique(wanted[both] // 24)) < FEWEST_DAYS:
                continue
            if name.endswith("_c"):
                shift = _by_hour(station - model, hours, 0)
                changed[name], words = model + shift[hours], f"{shift[_MIDDAY]:+.1f} °C"
            elif quantity == "humidity":
                shift = _by_hour(_log_odds(station) - _log_odds(model), hours, 0)
                changed[name] = 101 / (1 + np.exp(-_log_odds(model) - shift[hours]))
                changed[name] = changed[name].clip(1, 100)
                words = f"{_by_hour(changed[name] - model, hours, 0)[_MIDDAY]:+.0f} points"
            else:
                means = (_by_hour(np.where(both, v, np.nan), hours, 1) for v in (station, model))
                factor = np.divide(*(np.maximum(mean, 0.1) for mean in means))
                factor = factor.clip(_LEAST_WIND_FACTOR, _MOST_WIND_FACTOR)
                changed[name], words = model * factor[hours], f"× {factor[_MIDDAY]:.2f}"
            said.setdefault(quantity, f"{quantity} {words}")
    return forecast.assign(**changed), list(said.values())


def _nearest_hours(table: pd.DataFrame) -> np.ndarray:
    hours: np.ndarray = (table.index.to_numpy("M8[m]").astype(np.int64) + 30) // 60
    return hours


def _by_hour(values: Floats, hours: np.ndarray, otherwise: float) -> Floats:
    """The mean at each hour of the day, with half a weight for the hours beside it."""
    known = ~np.isnan(values)
    total, count = (
        2 * each + np.roll(each, 1) + np.roll(each, -1)
        for each in (np.bincount(hours[known], weights, 24) for weights in (values[known], None))
    )
    return np.where(count > 0, total / np.maximum(count, 1), otherwise)


def _log_odds(humidity_pct: Floats) -> Floats:
    share = humidity_pct.clip(1, 100) / 101
    log_odds: Floats = np.log(share / (1 - share))
    return log_odds
