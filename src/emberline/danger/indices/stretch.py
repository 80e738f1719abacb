"""What a system that goes hour by hour is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from emberline.danger.daily.days import Days, held
from emberline.danger.daily.hours import EveryHour
from emberline.danger.site import Site
from emberline.runtime.arrays import Floats


class Worked(NamedTuple):
    by_hour: dict[str, Floats]
    by_day: dict[str, Floats]
    """Those that move once a day, for all of the stretch's `days`."""
    state: Floats
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class HourStretch:
    """Hours to be rated from the hour `begin` on, and the days that lead up to them and hold them.

    `days` ends with the hours' last day. The hour `pause` is where the next stretch will begin.
    """

    hours: EveryHour
    days: Days
    daily: dict[str, Floats]
    """The daily indices of `days`."""
    site: Site
    begin: int
    pause: int
    state: Floats
    """As it was at `begin`. Empty at the start of a record."""

    @property
    def wind_ms(self) -> Floats:
        return self.hours.wind_ms(self.own(self.days.wind_ms))

    @property
    def curing_pct(self) -> Floats:
        """The site's, the hour's own, or the last that was reported. NaN where there is none."""
        if self.site.curing is not None:
            return np.full(self.hours.size, self.site.curing)
        own, last = self.hours.curing_pct, np.repeat(self.own(self.days.curing_pct), 24)
        return np.where(np.isnan(own), last, own)

    def own(self, by_day: Any) -> Any:
        """For the hours' days, of one that is by `days` and place."""
        return by_day[-len(self.hours.dates) :, 0]

    def latest(self, by_day: Floats, otherwise: float) -> Floats:
        """The last known value on the day before the hours' first, and on each of theirs."""
        return held(np.r_[otherwise, by_day[:, 0]])[-len(self.hours.dates) - 1 :]

    def run(
        self, advance: Callable[[Floats, Floats], Floats], inputs: Floats, state: Floats
    ) -> tuple[Floats, Floats]:
        """Rows of results for every hour, and the state at the `pause`.

        `advance` takes some hours of the rows of `inputs`, and moves the state on in place.
        """
        begin, end = max(self.begin, self.hours.first), self.hours.end
        pause, state = max(self.pause, begin), state.copy()
        before = advance(np.ascontiguousarray(inputs[:, begin:pause]), state)
        paused = state.copy()
        after = advance(np.ascontiguousarray(inputs[:, pause:end]), state)
        found = np.full((len(after), self.hours.size), np.nan)
        found[:, begin:pause], found[:, pause:end] = before, after
        return found, paused if pause > begin else self.state
