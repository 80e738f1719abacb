"""Where `spread` meets `danger`. A run with no `fuel_history=` does not wait for the latter."""

from datetime import datetime
from typing import TYPE_CHECKING

from emberline.geo.grid import MapGrid
from emberline.spread.settings import FuelSettings
from emberline.weather.options import WeatherOptions

if TYPE_CHECKING:
    from emberline.workflows.fuel_history import FuelHistory


def fuel_history(
    fuel: FuelSettings, options: WeatherOptions, grid: MapGrid
) -> "FuelHistory | None":
    """That of the settings, if they name one."""
    if fuel.history is None:
        return None
    from emberline.workflows.fuel_history import FuelHistory

    return FuelHistory.read(fuel.history, options.timezone, grid)


def fuel_at(
    fuel: FuelSettings, options: WeatherOptions, grid: MapGrid, time: datetime
) -> FuelSettings:
    """The settings with what their history says of that time, if they name one."""
    history = fuel_history(fuel, options, grid)
    return history.starting(fuel, time) if history else fuel
