"""Indices as the rows of a table, beside their flags and the weather that was used."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from emberline.danger.daily.days import Days
from emberline.danger.daily.flags import Flag, flag_names
from emberline.danger.indices import afdrs
from emberline.danger.site import Site
from emberline.runtime.arrays import Floats, Integers

USED = ("temperature_c", "humidity_pct", "wind_speed_ms", "rain_mm")


def day_rows(
    days: Days,
    dates: pd.DatetimeIndex,
    site: Site,
    daily: Mapping[str, Floats],
) -> tuple[dict[str, Floats], list[str]]:
    """One station's `daily` indices with any that its system adds to them, and notes."""
    columns = {name: values[:, 0] for name, values in daily.items()}
    if site.system != "afdrs":
        return columns, []
    curing_pct = days.curing_pct[:, 0] if site.curing is None else np.full(len(dates), site.curing)
    notes = [afdrs.FULLY_CURED] * bool(np.isnan(curing_pct[~days.blank[:, 0]]).any())
    curing_pct = np.nan_to_num(curing_pct, nan=100.0)
    return columns | afdrs.rate_days(
        days, dates, site, curing_pct, columns["drought_factor"]
    ), notes


def table_of(
    columns: Mapping[str, Floats],
    flags: NDArray[np.uint16],
    used: Days | Sequence[Floats],
    index: pd.DatetimeIndex,
    rows: Integers | slice = slice(None),
) -> pd.DataFrame:
    """These `rows` of them. A row with no weather has no numbers."""
    if isinstance(used, Days):
        used = [
            v[:, 0] for v in (used.temperature_c, used.humidity_pct, used.wind_ms, used.rain_mm)
        ]
    numbers = np.array([values[rows] for values in (*columns.values(), *used)])
    numbers[:, flags[rows] & Flag.NO_WEATHER > 0] = np.nan
    table = pd.DataFrame(numbers.T, index[rows], [*columns, *USED])
    table.insert(len(columns), "flags", pd.array(flag_names(flags[rows]), "str"))
    return table
