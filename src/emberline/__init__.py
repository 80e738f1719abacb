"""Emberline: wildfire spread forecasts, daily fire danger, and flame and smoke detection.

The functions here take paths or xarray, pandas, NumPy, shapely, GeoPandas and Pillow objects, and
give labelled results. Each is loaded when it is first used. Start with `forecast` and `example`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from emberline.api.behaviour import fire_behaviour as fire_behaviour
    from emberline.api.behaviour_maps import map_behaviour as map_behaviour
    from emberline.api.behaviour_table import behaviour_table as behaviour_table
    from emberline.api.cameras import dismiss_alert as dismiss_alert
    from emberline.api.cameras import watch as watch
    from emberline.api.danger import danger_indices as danger_indices
    from emberline.api.danger import predict_danger as predict_danger
    from emberline.api.danger import read_weather as read_weather
    from emberline.api.danger import train_danger as train_danger
    from emberline.api.examples import example as example
    from emberline.api.fetch import fetch as fetch
    from emberline.api.landscapes import open_landscape as open_landscape
    from emberline.api.outlook import danger_outlook as danger_outlook
    from emberline.api.past_fires import map_scar as map_scar
    from emberline.api.past_fires import train_spread as train_spread
    from emberline.api.pictures import find_fire as find_fire
    from emberline.api.pictures import render as render
    from emberline.api.place import forecast_place as forecast_place
    from emberline.api.risk import burn_probability as burn_probability
    from emberline.api.risk import plan_breaks as plan_breaks
    from emberline.api.spread import calibrate as calibrate
    from emberline.api.spread import forecast as forecast
    from emberline.api.spread import open_forecast as open_forecast
    from emberline.api.spread import score as score
    from emberline.runtime.errors import InputError as InputError

__version__ = "0.3.0"

_MODULES = {
    "api.landscapes": ("open_landscape",),
    "api.spread": ("forecast", "calibrate", "score", "open_forecast"),
    "api.place": ("forecast_place",),
    "api.behaviour": ("fire_behaviour",),
    "api.behaviour_table": ("behaviour_table",),
    "api.behaviour_maps": ("map_behaviour",),
    "api.risk": ("burn_probability", "plan_breaks"),
    "api.past_fires": ("map_scar", "train_spread"),
    "api.danger": ("read_weather", "danger_indices", "train_danger", "predict_danger"),
    "api.outlook": ("danger_outlook",),
    "api.pictures": ("find_fire", "render"),
    "api.cameras": ("watch", "dismiss_alert"),
    "api.fetch": ("fetch",),
    "api.examples": ("example",),
    "runtime.errors": ("InputError",),
}
__all__ = [name for names in _MODULES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"emberline.{module}"), name)
    raise AttributeError(f"module 'emberline' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
