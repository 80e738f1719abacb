"""What a fetch gives a station."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd


@dataclass
class Supplied:
    files: list[Path] = field(default_factory=list)
    """Its stored years."""
    utc_offset_h: int | None = None
    is_modelled: bool = False
    """Whether those are a weather model's, for want of a station."""
    forecast: pd.DataFrame | None = None
    """Tidy hours by the standard time of its place, which begin some weeks ago."""
    doubts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    credits: list[str] = field(default_factory=list)
