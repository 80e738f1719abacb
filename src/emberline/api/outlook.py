"""Every station's fire danger, today and in the days ahead."""

from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from emberline.api.docstrings import lists_settings
from emberline.danger.outlook.result import Outlook
from emberline.danger.outlook.settings import OutlookSettings
from emberline.runtime.errors import InputError
from emberline.runtime.ownership import overwriting
from emberline.runtime.progress import Progress, silent
from emberline.runtime.settings import from_names
from emberline.runtime.wording import with_warnings
from emberline.workflows.danger_outlook import make_outlook, write_files

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class DangerOutlook(Outlook):
    """The class of each station on each day, and what is doubtful about its data."""

    def to_pandas(self) -> pd.DataFrame:
        """Give the rows of outlook.csv."""
        return self.table.copy()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the grid of stations by days."""
        import matplotlib.pyplot as plt

        from emberline.report.outlook import draw_grid

        size = 2 + 0.9 * len(self.dates), 1.2 + 0.3 * len(self.stations)
        ax = ax or plt.subplots(figsize=size, layout="constrained")[1]
        draw_grid(ax, self)
        return ax

    def write(self, folder: str | Path, *, overwrite: bool = False) -> Path:
        """Write outlook.html and outlook.csv. Gives the folder."""
        if not isinstance(folder, str | PathLike):
            raise InputError("Give the path of a folder to write into.")
        with overwriting(overwrite):
            write_files(self, Path(folder))
        return Path(folder)

    def __repr__(self) -> str:
        return with_warnings(self.summary, self.warnings)

    def _repr_html_(self) -> str:
        from emberline.api.display import card
        from emberline.report.outlook import grid_in_words

        return card(
            f"{self.title}, {self.today}",
            text=self.summary,
            tables=[grid_in_words(self)],
            warnings=self.warnings,
            assumptions=self.notes,
        )


@lists_settings(OutlookSettings)
def danger_outlook(stations: Any, *, progress: Progress = silent, **settings: Any) -> DangerOutlook:
    """Give every station's class of fire danger for yesterday, today and the days ahead.

    Parameters
    ----------
    stations : path or pandas.DataFrame
        A row for each `station`, with `latitude`, `longitude` and `weather`. That is a file, or
        is blank to fetch it. In a DataFrame it may also be a table of weather.
    progress : callable, optional
        Called with a stage's name, the steps done and the steps in all.

    Returns
    -------
    DangerOutlook
        It has `summary`, `warnings`, `to_pandas()`, `plot()` and `write()`. A station that could
        not be rated is named in `warnings`, and its days have no class.

    Examples
    --------
    >>> import pandas as pd
    >>> row = {"station": "Jacksboro", "latitude": 36.6, "longitude": -84.2}
    >>> stations = pd.DataFrame([row | {"weather": em.example("station")}])
    >>> outlook = em.danger_outlook(stations, today="2023-09-01", days=2)
    >>> outlook.to_pandas()["forecast"].tolist()
    [0, 0, 1, 1]
    """
    made = make_outlook(from_names(OutlookSettings, {"stations": stations, **settings}), progress)
    return DangerOutlook(**{each.name: getattr(made, each.name) for each in fields(made)})
