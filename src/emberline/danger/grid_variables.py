"""Which of a NetCDF file's variables holds which weather, and in which unit."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import xarray as xr

from emberline.runtime.arrays import Floats
from emberline.runtime.errors import InputError
from emberline.weather.columns import tidy_name
from emberline.weather.headers import TIDY_UNITS
from emberline.weather.options import WeatherOptions
from emberline.weather.table import MEASURED
from emberline.weather.units import conversion, factor_to_10_m, find_unit, per_row, plain

# The names of CMIP, ERA5, gridMET and GFWED.
_NAMES = {
    "temperature_c": "tas t2m t temp temperature",
    "tmean_c": "tmean tg",
    "tmax_c": "tasmax tmax tmmx tx mx2t",
    "tmin_c": "tasmin tmin tmmn tn mn2t",
    "dew_point_c": "tdps d2m dewpoint",
    "humidity_pct": "hurs rh r2 humidity",
    "rh_mean_pct": "rhmean",
    "rh_max_pct": "hursmax rhmax rmax",
    "rh_min_pct": "hursmin rhmin rmin",
    "wind_speed_ms": "sfcwind si10 ws vs wind windspeed",
    "east_ms": "uas u10",
    "north_ms": "vas v10",
    "rain_mm": "pr tp prec precip prbc rr rain precipitation precipitationamount",
    "solar_wm2": "rsds srad",
    "snow_cm": "snd sde snowdepth",
}
_STANDARD_NAMES = {
    "wind_speed": "wind_speed_ms",
    "eastward_wind": "east_ms",
    "northward_wind": "north_ms",
    "precipitation_flux": "rain_mm",
    "precipitation_amount": "rain_mm",
    "lwe_precipitation_rate": "rain_mm",
}
_QUANTITIES = MEASURED | {"east_ms": "wind", "north_ms": "wind"}
# Past the outer limits a value is missing. Between them and the inner ones it is held to those.
_LIMITS = {
    "temperature": (-90, -90, 60, 60),
    "humidity": (0, 0, 100, 200),
    "wind": (-75, -75, 75, 75),
    "rain": (-1, 0, 1900, 1900),
    "solar": (-20, 0, 1600, 1600),
    "snow": (-1, 0, 1e5, 1e5),
}


@dataclass(frozen=True)
class GridVariable:
    data: xr.DataArray
    quantity: str
    unit: str
    zero: float
    factor: float

    def tidy(self, values: np.ndarray, source: str) -> Floats:
        """Some of the data in the tidy unit, with impossible values as NaN."""
        tidied = values.astype(np.float64, order="C")
        if (self.zero, self.factor) != (0, 1):
            tidied -= self.zero
            tidied *= self.factor
        lowest, low, high, highest = _LIMITS.get(self.quantity, (0, 0, np.inf, np.inf))
        least, most = np.fmin.reduce(tidied, axis=None), np.fmax.reduce(tidied, axis=None)
        fractions = self.quantity == "humidity" and 0 < most < 2
        if not (least < low or most > high or fractions):
            return tidied
        wrong = (tidied < lowest) | (tidied > highest)
        if fractions or wrong.sum() > 0.2 * np.sum(~np.isnan(tidied)):
            raise InputError(
                f"{source}: '{self.data.name}', read in {self.unit}, runs from {least:.4g} to "
                f"{most:.4g} {TIDY_UNITS[self.quantity]}, which cannot be. Give --unit "
                f"{self.quantity}=UNIT, or mark its missing values with _FillValue."
            )
        return np.where(wrong, np.nan, tidied.clip(low, high))


def find_variables(
    arrays: Mapping[str, xr.DataArray], options: WeatherOptions, step_s: float, source: str
) -> dict[str, GridVariable]:
    """By tidy name, or `east_ms` and `north_ms` for a wind given as a vector."""
    found: dict[str, xr.DataArray] = {}
    for name, data in arrays.items():
        if (meaning := _meaning(name, data)) and name not in options.columns.values():
            found.setdefault(meaning, data)
    if step_s == 86400:
        _separate_means(found)
    for key, name in options.columns.items():
        if name and name not in arrays:
            raise InputError(f"{source} has no variable '{name}'. It has: {', '.join(arrays)}.")
        found.pop(tidy_name(key), None)
        found |= {tidy_name(key): arrays[name]} if name and tidy_name(key) in MEASURED else {}
    if "wind_speed_ms" in found or not {"east_ms", "north_ms"} <= found.keys():
        found = {name: data for name, data in found.items() if name in MEASURED}
    if not found.keys() & {"temperature_c", "tmax_c", "tmean_c"}:
        raise InputError(
            f"{source} has no variable known as a temperature. Name it with --column "
            f"temperature=NAME. It has: {', '.join(arrays)}."
        )
    return {name: _with_unit(name, data, options, step_s, source) for name, data in found.items()}


def _meaning(name: str, data: xr.DataArray) -> str | None:
    for tidy, known in _NAMES.items():
        if name == tidy or plain(name) in known.split():
            return tidy
    return _STANDARD_NAMES.get(str(data.attrs.get("standard_name")))


def _separate_means(found: dict[str, xr.DataArray]) -> None:
    """A daily `tas` or `hurs` is the midday value, unless the file shows it to be the mean."""
    for midday, mean in (("temperature_c", "tmean_c"), ("humidity_pct", "rh_mean_pct")):
        if midday in found and found[midday].name != midday:
            said = " ".join(str(found[midday].attrs.get(k)) for k in ("cell_methods", "long_name"))
            is_mean = "time: mean" in said or "daily mean" in said.lower().replace("-", " ")
            if is_mean or "temperature_c" not in found:
                found[mean] = found.pop(midday)


def _with_unit(
    name: str, data: xr.DataArray, options: WeatherOptions, step_s: float, source: str
) -> GridVariable:
    quantity = _QUANTITIES[name]
    told = [options.units.get(key) for key in (str(data.name), name, quantity)]
    unit = next(filter(None, told), data.attrs.get("units"))
    if unit is None and data.name == name:
        unit = TIDY_UNITS[quantity]
    if quantity == "humidity" and unit in ("1", ""):
        unit = "fraction"
    if unit is None:
        raise InputError(f"{source}: '{data.name}' has no unit. Give --unit {quantity}=UNIT.")
    unit = str(unit)
    if (known := find_unit(quantity, unit)) is None:
        raise InputError(
            f"{source}: '{data.name}' has the unknown unit '{unit}'. Give --unit {quantity}=UNIT."
        )
    zero, factor = conversion(quantity, unit)
    factor *= per_row(known, step_s)
    if quantity == "wind" and options.wind_height_m is not None:
        factor *= factor_to_10_m(options.wind_height_m)
    return GridVariable(data, quantity, unit, zero, factor)
