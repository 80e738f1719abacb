"""A station's last months beside the same dates of its earlier years."""

from typing import NamedTuple, Self

import numpy as np

from emberline.runtime.arrays import Floats

DAYS, DAYS_BEFORE, STEP_DAYS = 365, 274, 5


class SeasonSoFar(NamedTuple):
    """A year of days, of which `DAYS_BEFORE` are before today. NaN where there is nothing."""

    observed: Floats
    forecast: Floats
    lowest: Floats
    """Like `median` and `highest`, of the earlier years, for each `STEP_DAYS`."""
    median: Floats
    highest: Floats
    years: int

    @classmethod
    def of(cls, by_day: Floats, settled: Floats, today: int, first_forecast: int) -> Self:
        """`today` and `first_forecast` count the days of `by_day`. `settled` lacks its spin-up."""
        days = today - DAYS_BEFORE + np.arange(DAYS)
        back = np.round(365.25 * np.arange(1, max(today, 0) // DAYS + 2)).astype(int)
        earlier = _at(settled, days - back[:, np.newaxis])
        years = round(np.count_nonzero(~np.isnan(earlier)) / DAYS)
        steps = (
            earlier.reshape(len(back), -1, STEP_DAYS).swapaxes(0, 1).reshape(DAYS // STEP_DAYS, -1)
        )
        steps, rows = np.sort(steps), np.arange(len(steps))
        last = np.maximum(np.count_nonzero(~np.isnan(steps), axis=1) - 1, 0)
        median = (steps[rows, last // 2] + steps[rows, (last + 1) // 2]) / 2
        now = _at(by_day, days)
        return cls(
            np.where(days < first_forecast, now, np.nan),
            np.where(days >= first_forecast, now, np.nan),
            steps[:, 0],
            median,
            steps[rows, last],
            years,
        )


def _at(values: Floats, days: np.ndarray) -> Floats:
    found: Floats = np.r_[np.nan, values, np.nan].take(days + 1, mode="clip")
    return found
