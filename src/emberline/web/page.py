"""The one HTML page, with the figures that its scripts share with the library."""

from dataclasses import asdict
from typing import get_args

from jinja2 import Environment, PackageLoader
from starlette.requests import Request
from starlette.responses import HTMLResponse

from emberline.behaviour.units import WIND_10_M_OVER_20_FT
from emberline.danger.outlook.classes import LEVELS
from emberline.danger.systems import SYSTEMS
from emberline.report.outlook import COLOURS, FIRST_DARK_LEVEL
from emberline.runtime.display_units import Quantity, Units, unit_of
from emberline.weather.units import conversion
from emberline.weather.values import FASTEST_WIND_MS
from emberline.web.base_map import BaseMap
from emberline.web.guard import content_policy

_TEMPLATES = Environment(loader=PackageLoader("emberline.web"), autoescape=True)
_UNITS = {
    quantity: {units: unit_of(quantity, units)._asdict() for units in get_args(Units)}
    for quantity in get_args(Quantity)
}
_AT_10_M = {f"{unit} at 10 m": conversion("wind", unit)[1] for unit in ("km/h", "m/s", "kn", "mph")}
_WINDS_MS = _AT_10_M | {"mph at 20 ft": _AT_10_M["mph at 10 m"] * WIND_10_M_OVER_20_FT}
_DANGER = {
    "systems": {name: asdict(system) for name, system in SYSTEMS.items()},
    "levels": LEVELS,
    "colours": COLOURS,
    "first_dark": FIRST_DARK_LEVEL,
}


def page(request: Request) -> HTMLResponse:
    shared = {"units": _UNITS, "winds_ms": _WINDS_MS, "fastest_wind_ms": FASTEST_WIND_MS}
    base_map: BaseMap | None = request.app.state.base_map
    text = _TEMPLATES.get_template("index.html").render(shared, base_map=base_map, danger=_DANGER)
    policy = content_policy(base_map.origin) if base_map else content_policy()
    return HTMLResponse(text, headers={"Content-Security-Policy": policy})
