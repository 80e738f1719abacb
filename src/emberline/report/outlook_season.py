"""A station's season as SVG paths, which `outlook.html` stretches to a chart or a table's cell."""

import math
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from emberline.danger.outlook.classes import LEVELS, Classes
from emberline.danger.outlook.season import DAYS, DAYS_BEFORE, STEP_DAYS, SeasonSoFar
from emberline.runtime.arrays import Floats

HEIGHT = 200
"""One unit across is a day."""


class SeasonChart(NamedTuple):
    extremes: str
    median: str
    observed: str
    forecast: str
    bounds: list[tuple[int, int]]
    """Where each class begins, and its level."""
    ticks: list[tuple[float, str]]
    """Percent from the top, and the label."""
    years: int


def season_chart(season: SeasonSoFar, classes: Classes) -> SeasonChart:
    most = np.fmax.reduce(
        np.r_[season.observed, season.forecast, season.highest, classes.bounds[0], 1.0]
    )
    power = 10.0 ** math.floor(math.log10(most / 3))
    step = next(digit * power for digit in (1, 2, 2.5, 5, 10) if digit * power >= most / 5)
    top = 1.05 * most

    def height(values: Floats) -> Floats:
        heights: Floats = np.rint(HEIGHT * (1 - values / top))
        return heights

    days, steps = np.arange(DAYS), np.arange(STEP_DAYS // 2, DAYS, STEP_DAYS)
    forecast = season.forecast.copy()
    # The forecast's line begins where that of the observations ends.
    for first in np.flatnonzero(~np.isnan(forecast))[:1]:
        forecast[max(first - 1, 0)] = season.observed[max(first - 1, 0)]
    upper, lower = height(season.highest), height(season.lowest)
    extremes = (
        _line(np.r_[steps[run], steps[run][::-1]], np.r_[upper[run], lower[run][::-1]])
        for run in _runs(upper)
    )
    bounds = zip(height(np.array(classes.bounds)).tolist(), classes.names[1:], strict=True)
    return SeasonChart(
        "".join(extremes),
        _lines(steps, height(season.median)),
        _lines(days, height(season.observed)),
        _lines(days, height(forecast)),
        [(int(y), LEVELS[name]) for y, name in bounds if y > 0],
        [(round(100 * (1 - at / top), 1), f"{at:g}") for at in np.arange(0, top, step)],
        season.years,
    )


def month_ticks(today: date) -> list[tuple[float, str]]:
    """Where every other month begins, in percent from the left."""
    days = (today + timedelta(days=later - DAYS_BEFORE) for later in range(DAYS - 30))
    return [
        (round(100 * number / DAYS, 1), f"{day:%b}")
        for number, day in enumerate(days)
        if day.day == 1 and day.month % 2
    ]


def _runs(values: Floats) -> list[slice]:
    edges = np.flatnonzero(np.diff(~np.isnan(values), prepend=False, append=False))
    return [slice(*run) for run in edges.reshape(-1, 2).tolist()]


def _lines(x: np.ndarray, y: Floats) -> str:
    """Broken at each gap. A lone day shows as a dot."""
    return "".join(_line(x[run], y[run]) + "h0" for run in _runs(y))


def _line(x: np.ndarray, y: Floats) -> str:
    return "M" + " ".join(map(str, np.column_stack([x, y]).astype(int).ravel().tolist()))
