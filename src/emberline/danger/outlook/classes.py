"""From an index to a class: by a station's breakpoints, its percentiles or a published scale."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from emberline.danger.indices.severe import CLASS_PERCENTILES
from emberline.danger.systems import System
from emberline.runtime.arrays import Floats
from emberline.runtime.errors import InputError

CLASSES = ("low", "moderate", "high", "very high", "extreme")
LEVELS = {
    "no rating": 0, "low": 0, "low-moderate": 0, "moderate": 1, "high": 2, "very high": 3,
    "severe": 4, "extreme": 4, "very extreme": 5, "catastrophic": 5,
}  # fmt: skip
"""One order for the words of every scale, so that a word has one colour."""
_YEAR_DAYS, _FEWEST_RATED_DAYS = 365, 300
_MOST_LOW_SHARE, _MOST_EXTREME_SHARE = 0.99, 0.5


class Breakpoints(NamedTuple):
    """Where moderate, high, very high and extreme begin. With none, the published scale serves."""

    values: tuple[float, ...]
    are_percentiles: bool = False


@dataclass(frozen=True)
class Classes:
    index: str
    bounds: tuple[float, ...]
    names: tuple[str, ...]
    basis: str
    """"given", "percentiles" or "published"."""
    source: str
    """Where the bounds come from, in words."""
    is_stand_in: bool = False
    """Whether the record is too short for the percentiles that were wanted."""

    def of(self, value: float) -> str:
        """A percentile must be passed, or an index that is mostly 0 would be extreme at 0."""
        if np.isnan(value):
            return ""
        rank = bisect_left if self.basis == "percentiles" else bisect_right
        return self.names[rank(self.bounds, value)]

    def misfit(self, history: Floats) -> str:
        """Why given bounds seem to be of another index or fuel model, if they do."""
        if self.basis != "given":
            return ""
        if self.bounds[-2:] == tuple(CLASS_PERCENTILES[-2:]):
            return "Its `breakpoints` look like percentiles. If they are, give each with a %."
        if not covers_a_year(history):
            return ""
        days = history[~np.isnan(history)]
        mild, worst = np.mean(days < self.bounds[0]), np.mean(days >= self.bounds[-1])
        if mild < _MOST_LOW_SHARE and worst < _MOST_EXTREME_SHARE:
            return ""
        return (
            f"By its `breakpoints`, {max(mild, worst):.0%} of its days were "
            f"{self.names[0 if mild > worst else -1]}. Its {self.index.upper()} has run from "
            f"{days.min():.0f} to {days.max():.0f}, so they may be of another index or fuel model."
        )


def parse_breakpoints(text: str) -> Breakpoints:
    if text.lower() == "published":
        return Breakpoints(())
    words = re.findall(r"[^\s;/|]+", re.sub(r"\s+%", "%", text).strip("[]()"))
    if len(words) != len(CLASSES) - 1:
        words = re.findall(r"[^,]+", ",".join(words))
    percents = {word.rstrip(",").endswith("%") for word in words}
    try:
        values = tuple(float(word.rstrip("%,").replace(",", ".")) for word in words)
    except ValueError:
        values = ()
    steps = np.diff([0, *values, 100 if True in percents else np.inf])
    if len(values) != len(CLASSES) - 1 or len(percents) > 1 or not (steps > 0).all():
        raise InputError(
            f"'{text:.40}' are no `breakpoints`. Give the four rising values at which moderate, "
            "high, very high and extreme begin, as in 25 40 55 70 or 60% 80% 90% 97%."
        )
    return Breakpoints(values, True in percents)


def choose_classes(
    system: System, index: str, given: Breakpoints | None, history: Floats, settled: Floats
) -> Classes:
    """`history` is the index on each day before today, and `settled` lacks its days of spin-up."""
    if given and given.values and not given.are_percentiles:
        return Classes(index, given.values, CLASSES, "given", "the breakpoints in the list")
    scale = system.published
    published = Classes(scale.index, scale.bounds, scale.classes, "published", scale.source)
    if not (given.values if given else system.by_percentile or index != scale.index):
        return published
    if not covers_a_year(history):
        return replace(published, is_stand_in=True)
    sample = settled if covers_a_year(settled) else history
    percentiles = given.values if given else CLASS_PERCENTILES
    bounds = tuple(np.percentile(sample[~np.isnan(sample)], percentiles).tolist())
    listed = ", ".join(f"{percentile:g}" for percentile in percentiles)
    source = f"percentiles {listed} of its own {np.count_nonzero(~np.isnan(sample)):,} days"
    return Classes(index, bounds, CLASSES, "percentiles", source)


def covers_a_year(by_day: Floats) -> bool:
    rated = np.flatnonzero(~np.isnan(by_day))
    return len(rated) >= _FEWEST_RATED_DAYS and rated[-1] - rated[0] + 1 >= _YEAR_DAYS
