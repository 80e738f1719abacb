"""A forecast's threats as a table and as GIS files."""

import re
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

from emberline.geo.crs import LON_LAT, move_points
from emberline.geo.geopackage import add_layer
from emberline.runtime.arrays import Floats
from emberline.runtime.errors import InputError
from emberline.spread.results import legends
from emberline.spread.results.forecast import Forecast
from emberline.spread.results.isochrones import clock_time
from emberline.spread.results.threats import Threats

THREATS_FILE, TRIGGERS_FILE = "threats.csv", "triggers.gpkg"

_FORMULA = ("=", "+", "-", "@")


def threat_table(forecast: Forecast, threats: Threats) -> pd.DataFrame:
    """The columns of threats.csv."""
    table = threats.table
    lon, lat = move_points(table[["x", "y"]].to_numpy(), forecast.landscape.grid.crs, LON_LAT).T
    shown = table[["name", "probability"]].assign(
        arrival_early=_times(forecast, table["early_min"].to_numpy()),
        arrival_median=_times(forecast, table["median_min"].to_numpy()),
        arrival=_times(forecast, table["best_min"].to_numpy()),
        kind=table["kind"],
        longitude=lon.round(5),
        latitude=lat.round(5),
        fuel_distance_m=table["fuel_distance_m"].replace(np.inf, np.nan).round().astype("Int64"),
    )
    return shown.join(table.filter(["class", "reached_if_unfought", "note"])).round(
        {"probability": 4}
    )


def trigger_fields(forecast: Forecast, threats: Threats) -> dict[str, object]:
    triggers = threats.triggers
    return {
        "name": np.array([each.name for each in triggers], object),
        "lead_hours": [each.lead_h for each in triggers],
        "probability": [each.probability for each in triggers],
        "crossed_early": _times(forecast, np.array([each.early_min for each in triggers])),
    }


def write_threats(forecast: Forecast, threats: Threats, folder: Path) -> None:
    table = threat_table(forecast, threats)
    for text in ("name", "class"):  # A spreadsheet would take these for formulas.
        table[text] = [
            f"'{cell}" if cell.startswith(_FORMULA) else cell for cell in table[text].tolist()
        ]
    table.to_csv(folder / THREATS_FILE, index=False)
    if threats.triggers:
        file, zones = folder / TRIGGERS_FILE, [each.zone for each in threats.triggers]
        fields = trigger_fields(forecast, threats)
        add_layer(file, file.stem, "MultiPolygon", zones, fields, forecast.landscape.grid.crs)
        legends.write_outline_style(file)


def read_threat_table(path: Path, start: datetime) -> pd.DataFrame:
    """With times and `is_named` as `Threats.table` has them, but places in degrees."""
    numbers = dict.fromkeys(("probability", "longitude", "latitude"), float)
    times = {"early_min": "arrival_early", "median_min": "arrival_median", "best_min": "arrival"}
    try:
        table = pd.read_csv(
            path,
            dtype=numbers | dict.fromkeys(("name", "kind", "class"), str),
            keep_default_na=False,
            na_values={name: [""] for name in numbers},
        )
        for minutes, column in times.items():
            arrivals = pd.to_datetime(table[column], format="ISO8601", utc=True)
            table[minutes] = (arrivals - start).dt.total_seconds() / 60
        for text in ("name", "class"):
            table[text] = table[text].str.replace(r"^'([=+@-])", r"\1", regex=True)
        kinds = "|".join(table["kind"].str.capitalize().map(re.escape).unique())
        table[[*numbers]] = table[[*numbers]].round(5)
    except (KeyError, ValueError) as error:
        raise InputError(f"{path} is not as the forecast wrote it. Run it again.") from error
    return table.assign(is_named=~table["name"].str.fullmatch(rf"(?:(?:{kinds}) )?\d+"))


def _times(forecast: Forecast, minutes: Floats) -> object:
    """ISO times, rounded down to the minute, or None."""
    codes, whole = pd.factorize(np.floor(minutes))
    texts = [clock_time(forecast.start, minute).isoformat() for minute in whole]
    return np.array([*texts, None], object)[codes]
