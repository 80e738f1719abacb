"""Where a station's rating stopped: enough to go on from there as if it never had."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from emberline.runtime.arrays import Floats


@dataclass(frozen=True, eq=False)
class Rows:
    """A table as plain arrays, which are far quicker to cut and join than a DataFrame."""

    times: NDArray[np.datetime64]
    columns: dict[str, Floats]

    def __getitem__(self, rows: Any) -> "Rows":
        return Rows(self.times[rows], {name: each[rows] for name, each in self.columns.items()})

    def then(self, later: "Rows") -> "Rows":
        """A column that one of the two lacks is missing there."""

        def column(rows: Rows, name: str) -> Floats:
            return rows.columns.get(name, np.full(len(rows.times), np.nan))

        names = self.columns | later.columns
        joined = {name: np.concatenate([column(self, name), column(later, name)]) for name in names}
        return Rows(np.concatenate([self.times, later.times]), joined)


class Memory(NamedTuple):
    """It holds for the site that it was made with."""

    readings: Rows
    """The last few days' own."""
    days: Rows
    """The daily weather of about two years up to the day on which the rating goes on."""
    start: Floats
    """FFMC, DMC, DC and KBDI before the first of `days`, and the mean annual rain."""
    resume: np.datetime64
    state: Floats
    """Of the system's own hourly model, at the midnight `resume`."""

    @property
    def last(self) -> pd.Timestamp:
        """The time of the last reading."""
        return pd.Timestamp(self.readings.times[-1])

    def to_arrays(self) -> dict[str, Any]:
        """For `numpy.savez`. None of them needs a pickle."""
        arrays = {"start": self.start, "resume": np.array(self.resume), "state": self.state}
        for part, rows in (("readings", self.readings), ("days", self.days)):
            arrays[f"{part}_times"] = rows.times
            arrays[f"{part}_names"] = np.array(list(rows.columns), np.str_)
            arrays[part] = np.array(list(rows.columns.values()))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        readings, days = (
            Rows(
                arrays[f"{part}_times"],
                dict(zip(arrays[f"{part}_names"].tolist(), arrays[part], strict=True)),
            )
            for part in ("readings", "days")
        )
        return cls(readings, days, arrays["start"], arrays["resume"][()], arrays["state"])
