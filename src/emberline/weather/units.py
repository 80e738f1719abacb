"""Units as people spell them, and wind at other heights than 10 m."""

import math
import re
import unicodedata
from functools import lru_cache

from emberline.runtime.display_units import FOOT_M, MPH_MS
from emberline.runtime.errors import InputError

TWENTY_FEET_M = 20 * FOOT_M
TWENTY_FEET_TO_10_M = 1.15
DEGREE_SIGNS = ("°", "º", "\ufffd")  # The last is what is left of one in another encoding.
_DAY_S = 86400

# Quantity -> spellings (the first is the one shown in messages) -> factor to the tidy unit.
_FACTORS: dict[str, dict[str, float]] = {
    "temperature": {
        "C degC degreeC degreesC celsius degreescelsius centigrade": 1,
        "F degF degreeF degreesF fahrenheit degreesfahrenheit": 5 / 9,
        "K kelvin": 1,
        "0.1C": 0.1,
    },
    "humidity": {"% pct percent perc": 1, "fraction frac 0-1": 100},
    "wind": {
        "m/s mps ms-1 m/sec meters/second metres/second": 1,
        "km/h kph kmph km/hr kmh-1": 1 / 3.6,
        "mph mi/h mi/hr miles/hour milesperhour": MPH_MS,
        "kn kt kts knot knots": 1852 / 3600,
        "ft/s fps": FOOT_M,
        "0.1m/s": 0.1,
    },
    "direction": {"deg degree degrees degtrue degreestrue": 1, "10deg 10sdeg": 10},
    "rain": {
        "mm millimeters millimetres kg/m2 l/m2": 1,
        "cm": 10,
        "in inch inches": 25.4,
        "0.01in hundredthsinch": 0.254,
        "0.1mm": 0.1,
        "m": 1000,
        "mm/s mms-1 kg/m2/s kgm-2s-1": 1,
        "mm/h mm/hr mmh-1": 1,
        "in/h in/hr": 25.4,
        "mm/day mm/d mmd-1 mmday-1": 1,
        "in/day": 25.4,
    },
    "duration": {"h hr hrs hours": 1, "minutes": 1 / 60, "s sec seconds": 1 / 3600},
    "solar": {
        "W/m2 wm-2 watts/m2 W/m\ufffd": 1,
        "100W/m2": 100,
        "kW/m2": 1000,
        "MJ/m2 MJ/m2/day": 1e6 / _DAY_S,
        "kWh/m2 kW-hr/m2 kWh/m2/day": 3.6e6 / _DAY_S,
        "J/cm2": 1e4 / _DAY_S,
        "Ly Ly/day langleys": 41840 / _DAY_S,
    },
    "cloud": {"% pct percent": 1, "fraction": 100, "oktas okta": 12.5, "tenths": 10},
    "snow": {"cm": 1, "mm": 0.1, "m": 100, "in inch inches": 2.54},
    "code": {"code": 1},
}
_ZEROS = {"F": 32.0, "K": 273.15}
RAIN_RATES_S = {"mm/s": 1, "mm/h": 3600, "in/h": 3600, "mm/day": _DAY_S, "in/day": _DAY_S}
# These are sums over a row's interval; their factors above are for an interval of one day.
_ENERGY_SUMS = ("MJ/m2", "kWh/m2", "J/cm2", "Ly")


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """Lower-case letters, digits and % alone, without accents."""
    text = unicodedata.normalize("NFKD", text.replace("º", "")).lower()
    return re.sub(r"[^a-z0-9%]", "", text)


_SPELLINGS = {
    quantity: {
        plain(spelling): (spellings.split()[0], factor)
        for spellings, factor in units.items()
        for spelling in spellings.split()
    }
    for quantity, units in _FACTORS.items()
}


def find_unit(quantity: str, text: str) -> str | None:
    """The usual spelling of a unit of this quantity, or None if `text` is not one."""
    found = _SPELLINGS[quantity].get(plain(text))
    return found[0] if found else None


def is_unit(text: str) -> bool:
    return text.strip() in DEGREE_SIGNS or any(find_unit(quantity, text) for quantity in _FACTORS)


def unit_choices(quantity: str) -> str:
    return ", ".join(spellings.split()[0] for spellings in _FACTORS[quantity])


def conversion(quantity: str, unit: str) -> tuple[float, float]:
    """`zero` and `factor` such that the tidy value is `(value - zero) * factor`."""
    if plain(unit) not in _SPELLINGS[quantity]:
        raise InputError(f"'{unit}' is no unit of {quantity}. Use one of {unit_choices(quantity)}.")
    usual, factor = _SPELLINGS[quantity][plain(unit)]
    return _ZEROS.get(usual, 0.0), factor


def per_row(unit: str, step_s: float) -> float:
    """A further factor for units whose meaning depends on the time between rows."""
    if unit in _ENERGY_SUMS:
        return _DAY_S / step_s
    return step_s / RAIN_RATES_S.get(unit, step_s)


def factor_to_10_m(height_m: float) -> float:
    """1.15 from 20 ft, as fire behaviour models take it; otherwise FAO-56's profile over grass."""
    if not 0.5 <= height_m <= 200:
        raise InputError(f"A wind height of {height_m:g} m is not within 0.5 to 200 m.")
    if abs(height_m - TWENTY_FEET_M) < 0.11:
        return TWENTY_FEET_TO_10_M
    return math.log(67.8 * 10 - 5.42) / math.log(67.8 * height_m - 5.42)


def split_amount(text: str) -> tuple[float, str] | None:
    """'20 km/h' as (20.0, 'km/h'), or None if it does not start with a plain number."""
    match = re.fullmatch(r"\s*(\d+(?:[.,]\d+)?|\.\d+)\s*([^\d.,].*?)?\s*", text)
    return (float(match[1].replace(",", ".")), match[2] or "") if match else None


def parse_height(text: str) -> float:
    """'20ft' or '10m' in metres."""
    value, unit = split_amount(text) or (0.0, "")
    metres = {"m": 1, "meters": 1, "metres": 1, "ft": FOOT_M, "feet": FOOT_M}.get(plain(unit))
    if metres is None:
        raise InputError(f"'{text}' is not a height with a unit. Write it like 10m or 20ft.")
    return value * metres
