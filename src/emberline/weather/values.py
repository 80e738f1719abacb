"""Turn a file's cells into tidy values, leaving out those that cannot be true."""

import re

import numpy as np
import pandas as pd

from emberline.runtime.errors import InputError
from emberline.runtime.wording import Doubt
from emberline.weather.columns import direction_unit, evident_unit, given_units
from emberline.weather.compass import column_degrees
from emberline.weather.headers import TIDY_RANK, TIDY_UNITS, Meaning
from emberline.weather.options import WeatherOptions
from emberline.weather.rain import PER_ROW
from emberline.weather.raw_table import RawTable
from emberline.weather.readings import MEASURED
from emberline.weather.tables import parse_numbers
from emberline.weather.units import (
    DEGREE_SIGNS,
    RAIN_RATES_S,
    conversion,
    factor_to_10_m,
    find_unit,
    per_row,
    unit_choices,
)

FASTEST_WIND_MS = 75.0
# In tidy units: what is possible, and how far past it a sensor's error is put down to the limit.
_LIMITS = {
    "temperature": (-80, 57, 0),
    "humidity": (0.01, 100, 5),
    "wind": (0, FASTEST_WIND_MS, 0),
    "direction": (0, 360, 0),
    "rain": (0, 1900, 0),
    "duration": (0, 24, 0),
    "solar": (0, 1600, 20),
    "cloud": (0, 100, 0),
    "snow": (0, 1200, 0),
    "code": (0, 9, 0),
}
_SENTINELS = (
    -99999, -32768, -9999.9, -9999, -7999, -6999, -999.9, -999, -99.99, -99.9, -99,
    9999, 9999.9, 32767, 99999, -np.inf, np.inf,
)  # fmt: skip
_WORDS: dict[str, dict[str, float]] = {
    "direction": dict.fromkeys(["CALM", "CALMA", "CALME", "VRB", "VAR", "VARIABLE"], np.nan),
    "wind": {"CALM": 0, "CALMA": 0, "CALME": 0},
    "rain": {"T": 0, "TR": 0, "TRACE": 0, "IP": 0, "ACUM": np.nan},
    "snow": {"T": 0, "TR": 0, "TRACE": 0},
    "code": {"Y": 1, "N": 0, "YES": 1, "NO": 0, "TRUE": 1, "FALSE": 0},
}
_NO_DIRECTION = (88, 99)  # In tens of degrees: unknown, and variable.
_ESSENTIAL = ("temperature", "humidity", "wind", "rain")
# A column that is a mere extra once the file has the variable named beside it.
_STANDS_IN_FOR = {
    "dew_point_c": "humidity_pct",
    "wind_max_ms": "wind_speed_ms",
    "gust_ms": "wind_speed_ms",
}


def read_cells(cells: pd.Series, quantity: str, listing: RawTable) -> tuple[pd.Series, str | None]:
    """Numbers without missing-value codes, and the unit if it is written in the cells."""
    unit = None
    if not pd.api.types.is_numeric_dtype(cells):
        cells, unit = _without_words(cells, quantity, listing.source)
    values = parse_numbers(cells, listing.source)
    if not ((values.to_numpy() <= -99) | (values.to_numpy() >= 999)).any():
        return values, unit
    coded = values.isin(_SENTINELS if quantity == "solar" else (*_SENTINELS, 999, 999.9))
    if coded.any():
        listing.notes.append(
            f"'{cells.name}': {values[coded].iloc[0]:g} was read as missing ({coded.sum()} rows)."
        )
    return values.mask(coded), unit


def _without_words(cells: pd.Series, quantity: str, source: str) -> tuple[pd.Series, str | None]:
    texts, units, distinct = {}, set[str | None](), cells.dropna().unique()
    points = column_degrees(distinct, str(cells.name), source) if quantity == "direction" else {}
    for cell in distinct:
        text = str(cell)
        amount = re.fullmatch(r"(.*\d) ?([^\d.,]+|W/m2)", text)
        if cell in points:
            text = str(points[cell])
            units.add("deg")
        elif text.upper() in _WORDS.get(quantity, {}):
            text = str(_WORDS[quantity][text.upper()])
        elif amount and (amount[2] in DEGREE_SIGNS or find_unit(quantity, amount[2])):
            text = amount[1]
            units.add(find_unit(quantity, amount[2]))
        elif text.startswith("<"):  # below what the instrument reports
            text = "0" if quantity == "rain" else ""
        texts[cell] = text
    if len(units := units - {None}) > 1:
        raise InputError(f"{source}: column '{cells.name}' mixes units. Convert it to one.")
    return cells.map(texts), next(iter(units), None)


def tidy_values(
    listing: RawTable,
    matches: dict[str, tuple[str, Meaning]],
    options: WeatherOptions,
    step_s: float,
) -> dict[str, pd.Series]:
    """Each matched column in its tidy unit. `step_s` is the usual time between rows."""
    told = given_units(matches, options.units, listing.source)
    columns, unknown = {}, {}
    for name, (header, meaning) in matches.items():
        quantity = MEASURED[name]
        values, written = read_cells(listing.frame[header], quantity, listing)
        if np.isnan(values.to_numpy()).all():
            continue
        usual = find_unit(quantity, listing.units.get(quantity, ""))
        unit = stated = told.get(name) or written or meaning.unit or usual
        if quantity == "direction" and name not in told and not usual:
            unit = direction_unit(values, stated)
        elif unit is None:
            unit = evident_unit(quantity, values)
        if stated is None and unit in ("F", "K", "fraction", "10deg"):
            listing.notes.append(
                Doubt(f"'{header}' states no unit; its values can only be {unit}.")
            )
        if unit == "10deg":
            values = values.mask(values.isin(_NO_DIRECTION))
        if unit is None and _is_needed(name, matches):
            unknown[header] = quantity
        elif unit is None:
            choices = ("10deg", "deg") if quantity == "direction" else ("UNIT",)
            ask = " or ".join(f"`unit='{quantity}={choice}'`" for choice in choices)
            listing.left_out[name] = (
                f"'{header}' was left out, as its unit is in doubt. Give {ask}."
            )
        else:
            if unit in RAIN_RATES_S:
                listing.rain_counting = PER_ROW
            zero, factor = conversion(quantity, unit)
            factor *= per_row(unit, step_s)
            converted = pd.Series((values.to_numpy() - zero) * factor, values.index, name=header)
            columns[name] = _possible(converted, name, unit, listing)
    if unknown:
        raise InputError(_ask_for_units(unknown, listing.source))
    _raise_wind(columns, matches, listing, options)
    return columns


def _is_needed(name: str, matches: dict[str, tuple[str, Meaning]]) -> bool:
    return MEASURED[name] in _ESSENTIAL and _STANDS_IN_FOR.get(name) not in matches


def _ask_for_units(unknown: dict[str, str], source: str) -> str:
    asks = [
        f"`unit='{quantity}=UNIT'` ({unit_choices(quantity)})"
        for quantity in dict.fromkeys(unknown.values())
    ]
    headers = ", ".join(f"'{header}'" for header in unknown)
    return f"{source} states no unit for {headers}. Give {' and '.join(asks)}."


def _possible(values: pd.Series, name: str, unit: str, listing: RawTable) -> pd.Series:
    """A few impossible values are faults of the sensor; many mean that the unit is wrong."""
    quantity = MEASURED[name]
    low, high, slack = _LIMITS[quantity]
    numbers = values.to_numpy()
    if name == "rain_mm" and (numbers > high).any() and values.diff()[values > high].median() < 25:
        high = np.inf  # A gauge that has run for years, and no spike.
    floor = low - slack if quantity == "solar" else low
    outside = (numbers < floor) | (numbers > high + slack)
    _check_unit(values, outside, name, unit, listing)
    if outside.any():
        wrong = pd.Series(outside, values.index)
        listing.notes.append(
            f"'{values.name}': {wrong.sum()} impossible values, such as {values[wrong].iloc[0]:g} "
            f"{TIDY_UNITS[quantity]}, were read as missing{listing.first_of(wrong)}."
        )
    kept = np.where(outside, np.nan, np.clip(numbers, low, high))
    return pd.Series(kept, values.index, copy=False)


def _check_unit(
    values: pd.Series, outside: np.ndarray, name: str, unit: str, listing: RawTable
) -> None:
    where = f"{listing.source}: column '{values.name}'"
    numbers, impossible = values.to_numpy(), np.count_nonzero(outside)
    quantity, count = MEASURED[name], np.count_nonzero(~np.isnan(numbers))
    if quantity == "humidity" and unit == "%" and (numbers > 0).any():
        if np.count_nonzero(numbers > 1.05) <= 0.05 * count:
            raise InputError(
                f"{where} holds humidity as a fraction (0 to 1), not in percent. Multiply it by "
                "100, or give `unit='humidity=fraction'`."
            )
        if np.count_nonzero(below_one := (numbers > 0) & (numbers < 1)) > 0.05 * count:
            fractions = pd.Series(below_one, values.index)
            raise InputError(
                f"{where} mixes percent with fractions such as {values[fractions].iloc[0]:g}"
                f"{listing.first_of(fractions)}. Write all humidity in percent."
            )
    if quantity == "temperature" and unit == "C" and (numbers > 47).any():
        too_hot = values.between(57, 135).sum()
        if 47 < values.median() < 135 or too_hot > max(1, 0.02 * count):
            raise InputError(
                f"{where} reaches {values[values < 135].max():g}, which is Fahrenheit, not "
                "Celsius. Convert it, or give `unit='temperature=F'`."
            )
    if impossible > max(0.2 * count, 2) or impossible == count:
        wrong = pd.Series(outside, values.index)
        raise InputError(
            f"{where}, read in {unit}, has {impossible} impossible values of {count}, such as "
            f"{values[wrong].iloc[0]:g} {TIDY_UNITS[quantity]}{listing.first_of(wrong)}. "
            f"Correct them, give `unit='{quantity}=UNIT'` ({unit_choices(quantity)}), or leave "
            f"them out with `column='{name}='`."
        )


def _raise_wind(
    columns: dict[str, pd.Series],
    matches: dict[str, tuple[str, Meaning]],
    listing: RawTable,
    options: WeatherOptions,
) -> None:
    winds = [name for name in columns if MEASURED[name] == "wind"]
    if not winds:
        options.refuse("wind_height_m", because=f"{listing.source} has no known wind speed")
    usual_m = listing.usual_wind_height_m
    for name in winds:
        meaning = matches[name][1]
        # Gusts come from the same mast as the wind, unless their own header says otherwise.
        mast_m = None if meaning.rank == TIDY_RANK else matches[winds[0]][1].height_m
        heights = (options.wind_height_m, listing.wind_height_m, meaning.height_m, mast_m, usual_m)
        height_m = next((height for height in heights if height is not None), None)
        factor = 1 if height_m is None else factor_to_10_m(height_m)
        columns[name] = columns[name] * factor
        if name != winds[0]:
            continue
        if height_m is None and meaning.rank != TIDY_RANK:
            listing.notes.append("The wind's height is unstated: read as 10 m (`wind_height=`).")
        elif factor != 1 or usual_m not in (None, height_m):
            listing.notes.append(f"Wind at {height_m:.3g} m was taken to 10 m (× {factor:.2f}).")
