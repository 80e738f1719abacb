"""Stopping the FWI system for the winter, and starting it again from the autumn's drought."""

import math
from typing import NamedTuple, Self

import numpy as np

from emberline.behaviour.fwi import (
    buildup_index,
    dc_day_length,
    fire_weather_index,
    next_dc,
    spring_dc,
)
from emberline.danger.daily.days import Days
from emberline.runtime.arrays import Floats, Integers, Mask
from emberline.runtime.compiled import kernel

_SPRING_C, _AUTUMN_C, _RUN_DAYS = 12.0, 5.0, 3
_SHORTEST_WINTER_DAYS = 30


class Winters(NamedTuple):
    """By day and place. A season ends after three days below 5 °C, and begins after three above
    12 °C (Wotton and Flannigan 1993). A long gap in the weather is a winter too."""

    off_season: Mask
    spring: Mask
    """The first days of seasons. None follows a mere cold spell, through which the codes run on."""
    rain_mm: Floats
    """On those days, all that fell in the winter."""

    @classmethod
    def of(cls, days: Days) -> Self:
        return cls(*_winters(days.tmax_c, days.at_noon().rain_mm, days.restart))

    def doubts(self, days: Days) -> list[str]:
        if not self.spring.any():
            return ["No winter ends in this weather, so `overwinter=True` changes no code."]
        if (self.spring[1:] & days.blank[:-1]).any():
            return ["A winter lacks weather. Its missing days count as dry, which raises the DC."]
        return []


def overwinter(
    series: Floats, noon: Days, winters: Winters, start_dc: float, shares: tuple[float, float]
) -> None:
    """Work the DC, BUI and FWI of `fwi_at_places` again, with each spring's DC from its autumn."""
    weather = noon.temperature_c, noon.rain_mm, noon.calendar.month, noon.latitude_deg
    _carry(series, *weather, winters, float(start_dc), *shares)


@kernel
def _winters(tmax_c: Floats, rain_mm: Floats, restart: Mask) -> tuple[Mask, Mask, Floats]:
    off_season, spring = np.zeros(tmax_c.shape, np.bool_), restart.copy()
    winter_mm = np.zeros(tmax_c.shape)
    for k in range(tmax_c.shape[1]):
        warm, cold, winter_days, fallen = 0, 0, 0, 0.0
        for day in range(len(tmax_c)):
            if restart[day, k] or (winter_days and warm >= _RUN_DAYS):
                spring[day, k] |= winter_days >= _SHORTEST_WINTER_DAYS
                winter_mm[day, k], winter_days, fallen = fallen, 0, 0.0
            elif winter_days or cold >= _RUN_DAYS:
                off_season[day, k] = True
                winter_days, fallen = winter_days + 1, fallen + rain_mm[day, k]
            warm = warm + 1 if tmax_c[day, k] > _SPRING_C else 0
            cold = cold + 1 if tmax_c[day, k] < _AUTUMN_C else 0
    return off_season, spring, winter_mm


@kernel
def _carry(
    series: Floats,
    temperature_c: Floats,
    rain_mm: Floats,
    months: Integers,
    latitudes: Floats,
    winters: Winters,
    start_dc: float,
    kept: float,
    soaked: float,
) -> None:
    for k, latitude in enumerate(latitudes):
        dc = autumn_dc = start_dc
        for day, month in enumerate(months):
            if winters.spring[day, k]:
                dc = spring_dc(autumn_dc, winters.rain_mm[day, k], kept, soaked)
            if math.isnan(temperature_c[day, k]):
                continue
            day_length = dc_day_length(latitude, month)
            dc = next_dc(dc, temperature_c[day, k], rain_mm[day, k], day_length)
            if not winters.off_season[day, k]:
                autumn_dc = dc
            bui = buildup_index(series[1, day, k], dc)
            series[2, day, k], series[4, day, k] = dc, bui
            series[5, day, k] = fire_weather_index(series[3, day, k], bui)
