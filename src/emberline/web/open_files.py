"""Landscapes and weather that stay open between requests, for as long as their files are unchanged.

Reading and checking them anew would take half of the time to a first outline.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from emberline.geo.grid import MapGrid
from emberline.runtime.in_memory import Source, each_source
from emberline.spread.forecast_inputs import open_fuelled_landscape
from emberline.spread.landscape_source import LandscapeSource
from emberline.spread.layers import LandscapeLayers
from emberline.spread.opening import Openers
from emberline.spread.run_weather import Draws, Weathers, WeatherSource, open_weather
from emberline.spread.settings import FuelSettings, WeatherSettings
from emberline.web.workspace import changed_ns, companions


@dataclass(frozen=True)
class _Opening:
    """Two are equal if they would read the same files in the same way."""

    asked: str
    stamp: int
    opener: Callable[[], Any] = field(compare=False)


def stamp_of(*given: object) -> int:
    """Changes whenever a file does that these paths and settings name, or that goes with one."""
    named: list[Path] = []
    parts = tuple(each.model_dump() if isinstance(each, BaseModel) else each for each in given)
    each_source(parts, named.append)
    files = {file for path in named for file in (path, *companions(path))}
    files |= {file for path in named if path.is_file() for file in path.parent.glob("*.prj")}
    return hash(frozenset((file, changed_ns(file)) for file in files if file.is_file()))


def _opening(opener: Callable[..., Any], *given: object, **named: object) -> _Opening:
    return _Opening(repr((given, named)), stamp_of(*given), partial(opener, *given, **named))


@lru_cache(maxsize=8)
def _landscape(opening: _Opening) -> LandscapeSource:
    source: LandscapeSource = opening.opener()
    return source


class _KeptWeather(WeatherSource):
    """Keeps the periods of the last outline and ensemble, and of the year before them."""

    def all_during(
        self, start: datetime, hours: float, grid: MapGrid, draws: Draws | None = None
    ) -> Weathers:
        return self._kept_during(start, hours, grid, draws)

    @cached_property
    def _kept_during(self) -> Callable[..., Weathers]:
        return lru_cache(maxsize=2)(super().all_during)


@lru_cache(maxsize=2)
def _weather(opening: _Opening) -> WeatherSource:
    return _KeptWeather(**vars(opening.opener()))


def kept_landscape(
    path: Source, layers: LandscapeLayers, fuel: FuelSettings, *, needs_fuel: bool
) -> LandscapeSource:
    models = FuelSettings(fmd=fuel.fmd)
    return _landscape(_opening(open_fuelled_landscape, path, layers, models, needs_fuel=needs_fuel))


def kept_weather(
    settings: WeatherSettings, start: datetime, crs: str | None, *, is_needed: bool
) -> WeatherSource:
    return _weather(_opening(open_weather, settings, start, crs, is_needed=is_needed))


KEPT_OPEN = Openers(kept_landscape, kept_weather)
