"""The rating systems that agencies use, and their published classes. No numerical library loads."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass

from emberline.danger.fuel_models import AUSTRALIAN_FUELS, FUEL_MODELS, VERSION_4_MODELS


@dataclass(frozen=True)
class Scale:
    """Classes of one index. A value at a bound is in the higher class."""

    index: str
    bounds: tuple[float, ...]
    classes: tuple[str, ...]
    source: str

    def class_of(self, values: Iterable[float]) -> list[str]:
        """Nothing for NaN."""
        return ["" if math.isnan(v) else self.classes[bisect_right(self.bounds, v)] for v in values]


@dataclass(frozen=True)
class System:
    title: str
    index: str
    """The one that a day is rated by."""
    columns: tuple[str, ...]
    published: Scale
    by_percentile: bool
    """Whether agencies set its classes from each station's own record."""
    hourly: bool = False
    """Whether it needs hourly weather."""
    fuel_models: tuple[str, ...] = ()
    usual_fuel_model: str = ""


_EFFIS = Scale(
    "fwi",
    (11.2, 21.3, 38.0, 50.0, 70.0),
    ("low", "moderate", "high", "very high", "extreme", "very extreme"),
    "the European Forest Fire Information System's classes of the FWI",
)
_AFDRS = Scale(
    "fbi",
    (12.0, 24.0, 50.0, 100.0),
    ("no rating", "moderate", "high", "extreme", "catastrophic"),
    "the ratings of the Australian Fire Danger Rating System",
)
_MCARTHUR = Scale(
    "ffdi",
    (12.0, 25.0, 50.0, 75.0, 100.0),
    ("low-moderate", "high", "very high", "severe", "extreme", "catastrophic"),
    "Australia's ratings of the FFDI from 2009 to 2022",
)
# NFDRS has only each station's percentiles, so a short record borrows the FWI and its classes.
_NFDRS = (
    "fm1", "fm10", "fm100", "fm1000", "fm_herb", "fm_woody", "gsi", "kbdi",
    "sc", "erc", "bi", "ic", "fwi",
)  # fmt: skip
_FWI = ("ffmc", "dmc", "dc", "isi", "bui", "fwi", "dsr")

SYSTEMS = {
    "nfdrs4": System(
        "NFDRS version 4", "erc", _NFDRS, _EFFIS, True, True, tuple(VERSION_4_MODELS), "Y"
    ),
    "nfdrs78": System("NFDRS 1978", "erc", _NFDRS, _EFFIS, True, False, tuple(FUEL_MODELS), "G"),
    "fwi": System("Canadian FWI", "fwi", _FWI, _EFFIS, True),
    "fwi2025": System(
        "Canadian FWI of 2025",
        "fwi",
        (*_FWI, "curing", "gfmc", "grass_spread_index", "gfwi"),
        _EFFIS,
        True,
        True,
    ),
    "afdrs": System(
        "Australian Fire Danger Rating System",
        "fbi",
        ("kbdi", "drought_factor", "curing", "fbi_forest", "fbi_grass", "fbi"),
        _AFDRS,
        False,
        fuel_models=AUSTRALIAN_FUELS,
    ),
    "ffdi": System("McArthur's FFDI", "ffdi", ("kbdi", "drought_factor", "ffdi"), _MCARTHUR, False),
}
