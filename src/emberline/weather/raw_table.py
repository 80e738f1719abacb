"""A weather file's table as it was written, with what its format says about it."""

from dataclasses import dataclass, field
from datetime import tzinfo

import numpy as np
import pandas as pd

from emberline.weather.options import DateOrder
from emberline.weather.rain import Counting
from emberline.weather.readings import Clock
from emberline.weather.row_names import first_row


@dataclass
class RawTable:
    """`frame` is indexed by line number. `columns` are by tidy name, and `units` by quantity."""

    frame: pd.DataFrame
    source: str
    columns: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    wind_height_m: float | None = None
    usual_wind_height_m: float | None = None
    """For a wind whose height neither the format nor its header states."""
    date_order: DateOrder | None = None
    zone: tzinfo | None = None
    clock: Clock = "unstated"
    issued: pd.Timestamp | None = None
    """The date of a forecast whose periods have none."""
    latitude: float | None = None
    longitude: float | None = None
    elevation_m: float | None = None
    numbered: bool = True
    """Whether the rows are still those of the file, so that messages can name their lines."""
    wind_holds: bool = False
    rain_window_h: pd.Series | None = None
    """The hours that each row's rain covers, if those overlap the rows before."""
    rain_counting: Counting | None = None
    rain_header: str = ""
    """Known once the table is tidied."""
    is_part: bool = False
    """Whether other files continue this one, so that its rain totals must wait for them."""
    lines: np.ndarray | None = None
    """Once it is tidied, the line or position of each row."""
    parts: pd.Series | None = None
    """The title over each row, in a file of several titled parts."""
    not_weather: tuple[str, ...] = ()
    """Headers that are only to be kept, whatever they seem to say."""
    left_out: dict[str, str] = field(default_factory=dict)
    """As in `Weather`."""
    notes: list[str] = field(default_factory=list)

    def first_of(self, rows: pd.Series) -> str:
        """Where the first of the marked rows is, for a message."""
        return f" (first on {first_row(rows)})" if self.numbered else ""
