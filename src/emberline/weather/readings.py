"""Weather as one tidy table in one set of units."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

# Each measured column, and the quantity that decides its units and its possible values.
MEASURED = {
    "temperature_c": "temperature",
    "tmean_c": "temperature",
    "tmax_c": "temperature",
    "tmin_c": "temperature",
    "dew_point_c": "temperature",
    "humidity_pct": "humidity",
    "rh_mean_pct": "humidity",
    "rh_max_pct": "humidity",
    "rh_min_pct": "humidity",
    "wind_speed_ms": "wind",
    "wind_max_ms": "wind",
    "gust_ms": "wind",
    "wind_from_deg": "direction",
    "rain_mm": "rain",
    "rain_hours": "duration",
    "sunshine_h": "duration",
    "solar_wm2": "solar",
    "cloud_pct": "cloud",
    "snow_cm": "snow",
    "snow_flag": "code",
    "state_of_weather": "code",
}

# What a format says of times that carry no zone: nothing, that they are local standard time
# all year, or that they are on the same clock as the start of the run.
Clock = Literal["unstated", "standard", "run"]


def forecast_rows(table: pd.DataFrame) -> np.ndarray:
    """The rows that say they are no observations, as FEMS's do, or in a column `forecast`."""
    marked = np.zeros(len(table), bool)
    for header in table:
        if header.lower().replace("_", "") in ("forecast", "isforecast", "observationtype"):
            marks = [cell for cell in table[header].dropna().unique() if _is_forecast(cell)]
            marked |= table[header].isin(marks).to_numpy()
    return marked


def _is_forecast(cell: object) -> bool:
    return cell == 1 or str(cell).lower() in ("f", "forecast", "yes", "y", "true", "1")


class StationPlace(NamedTuple):
    latitude: float | None = None
    longitude: float | None = None
    utc_offset_minutes: float | None = None
    """The least that its times state, which is its standard time."""


@dataclass(frozen=True)
class Weather:
    """Rows in order of station and time, with no time repeated and gaps left as they are.

    `table` has `date` (midnight, no zone) if `daily`, and otherwise `time`, which has a zone
    if the file or the options give one and is the file's own clock if not. `station` is text,
    and is there if the file names stations. Then come those of `MEASURED` that the file has,
    as floats with NaN for missing, and the file's other columns under their own names.

    Wind is at 10 m. Rain is what fell since the row before (in a daily table, in the day).
    In a daily table `temperature_c` and `humidity_pct` are the midday observation,
    `wind_speed_ms` is that or the day's mean, and `solar_wm2` is the mean over 24 hours.
    """

    table: pd.DataFrame
    source: str
    daily: bool
    assumptions: tuple[str, ...] = ()
    latitude: float | None = None
    longitude: float | None = None
    elevation_m: float | None = None
    clock: Clock = "unstated"
    wind_holds: bool = False
    """Whether a row's wind lasts until the next row, instead of being that of an instant."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """By tidy name, why a variable of the file is not in `table`, and the remedy."""
    places: Mapping[str, StationPlace] = field(default_factory=dict)
    """Each station's own. In a file of several, `latitude` and `longitude` are None."""
    rain_is_as_written: bool = False
    """Whether joined files showed rain, and none of it was a total."""
    has_members: bool = False
    """Whether `table` is an ensemble's, in order of `member` and time. See `weather.members`."""

    @property
    def time_column(self) -> str:
        return "date" if self.daily else "time"

    @property
    def stations(self) -> tuple[str, ...]:
        """The stations' names, or nothing if the file names none."""
        return tuple(self.table["station"].unique()) if "station" in self.table else ()
