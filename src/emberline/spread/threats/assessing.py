"""Each asset's chance of being reached, and its arrival times, member by member."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from emberline.runtime.arrays import Floats, Integers, Mask
from emberline.spread.asked_assets import MOST_TRIGGERS, AskedAssets
from emberline.spread.ensemble import EARLY, MEDIAN, NEVER, Ensemble
from emberline.spread.inputs.assets import BUILDING, PLACE, SITE
from emberline.spread.results.forecast import Forecast
from emberline.spread.results.ground_kinds import ground_kinds
from emberline.spread.results.threats import Threats
from emberline.spread.threats.exposure import FARTHEST_M, RULE, Exposure, exposure_of
from emberline.spread.threats.triggers import (
    FREE_FIRE,
    HELD_FIRE,
    PROMISE,
    TOO_CLOSE,
    Backwards,
    first_zones,
    trigger_of,
)

_TICKS_AT_ONCE = 30_000_000


def with_threats(
    forecast: Forecast, asked: AskedAssets, ensemble: Ensemble, backwards: Backwards | None
) -> Forecast:
    """Without `backwards`, trigger lines begin as circles."""
    assets, grid = asked.assets, forecast.landscape.grid
    exposure = exposure_of(assets.geometries, ground_kinds(forecast.landscape, forecast.fire), grid)
    cells = np.flatnonzero(
        exposure.cells(forecast.probability.size) & (forecast.probability > 0).ravel()
    )
    rows = np.full(forecast.probability.size, -1, np.int32)
    rows[cells] = np.arange(len(cells))
    ticks = _first_ticks(exposure, rows, cells, ensemble)
    reached = np.flatnonzero((ticks != NEVER).any(axis=1))
    # What lies beyond the window that was read lies beyond the fire too.
    in_window = np.bincount(exposure.near[0], minlength=len(assets)) > 0
    is_rated = assets.on_landscape & (exposure.is_known | ~in_window)
    is_rated &= exposure.fuel_distance_m <= FARTHEST_M
    is_rated[reached] = True
    table = pd.DataFrame(
        {
            "name": assets.table["label"],
            "kind": assets.table["kind"],
            "class": assets.table["class"],
            "probability": np.where(is_rated, (ticks != NEVER).mean(axis=1), np.nan),
            "is_named": assets.table["name"] != "",
            "fuel_distance_m": exposure.fuel_distance_m,
            "geometry": assets.geometries,
        }
    )
    arrivals_min = np.full((len(assets), 2), np.nan)
    arrivals_min[reached] = ensemble.quantiles_min(ticks[reached], (EARLY, MEDIAN))
    table[["early_min", "median_min"]] = arrivals_min
    best_min = np.nan_to_num(forecast.arrival_min.flat[cells], nan=np.inf).astype(float)
    table["best_min"] = exposure.least(rows, best_min[:, None], np.inf)[:, 0]
    table["best_min"] = table["best_min"].replace(np.inf, np.nan)
    table[["x", "y"]] = _first_places(asked, exposure, rows, cells, reached, forecast)
    table["note"] = np.select(
        [~assets.on_landscape, ~is_rated & ~exposure.is_known, ~is_rated, arrivals_min[:, 0] == 0],
        ["off the landscape", "no data here", "too far from fuel to rate", "reached at the start"],
        "",
    )
    if (other := forecast.other_case) and forecast.is_fought:
        in_other = np.where(other.burned.ravel(), np.int32(0), np.int32(-1))
        table["reached_if_unfought"] = (
            exposure.least(in_other, np.zeros((1, 1), np.int64), 1)[:, 0] == 0
        )
    table = table.sort_values(["probability", "early_min"], ascending=[False, True], kind="stable")
    notes, warnings, triggers = [RULE], [*asked.warnings, *_unrated(table, is_rated)], []
    if asked.lead_h:
        warned = _to_warn(asked, table, in_window, forecast, warnings)
        zones = first_zones([*map(exposure.cells_of, warned)], asked.lead_h, forecast, backwards)
        for asset, zone in zip(warned, zones, strict=True):
            name = table["name"][asset]
            triggers.append(trigger_of(name, zone, ticks[asset], asked.lead_h, grid, ensemble))
        triggers.sort(key=lambda each: np.nan_to_num(each.early_min, nan=np.inf))
        is_held = forecast.is_fought and backwards is None
        notes.append(PROMISE.format(HELD_FIRE if is_held else FREE_FIRE))
        if is_held and triggers:
            warnings.append(TOO_CLOSE)
    credit = assets.credit and f"Places, roads and buildings: {assets.credit}."
    return replace(
        forecast,
        threats=Threats(table.reset_index(drop=True), tuple(triggers), credit),
        assumptions=(*forecast.assumptions, *notes),
        warnings=(*forecast.warnings, *warnings),
    )


def _first_ticks(
    exposure: Exposure, rows: NDArray[np.int32], cells: Integers, ensemble: Ensemble
) -> NDArray[np.uint16]:
    """[asset, member]. Members come at a town from different sides, so no raster can say this."""
    step = _TICKS_AT_ONCE // max(len(cells), 1) + 1
    groups = (slice(first, first + step) for first in range(0, len(ensemble.patches), step))
    return np.hstack([exposure.least(rows, ensemble.ticks_at(cells, g), NEVER) for g in groups])


def _first_places(
    asked: AskedAssets,
    exposure: Exposure,
    rows: NDArray[np.int32],
    cells: Integers,
    reached: Integers,
    forecast: Forecast,
) -> Floats:
    """The point of each asset that lies nearest to where fire comes first.

    Any of its points serves for one that is small, or is not reached.
    """
    geometries, grid = asked.assets.geometries, forecast.landscape.grid
    points, owners = shapely.get_coordinates(geometries, return_index=True)
    places: Floats = points[owners.searchsorted(np.arange(len(geometries)))]
    reached = reached[shapely.length(geometries[reached]) > 4 * abs(grid.transform.a)]
    order = np.lexsort((-forecast.probability.flat[cells], forecast.arrival_early_min.flat[cells]))
    first = exposure.least(rows, np.argsort(order)[:, None], len(cells))[reached, 0]
    row, column = divmod(cells[order[first]], grid.shape[1])
    fires = shapely.points(*(grid.transform @ (column + 0.5, row + 0.5)))
    places[reached] = shapely.get_coordinates(shapely.shortest_line(geometries[reached], fires))[
        ::2
    ]
    return places


def _unrated(table: pd.DataFrame, is_rated: Mask) -> Iterator[str]:
    for cause, own in table[~is_rated[table.index]].groupby("note"):
        places = own["name"][own["kind"].isin((PLACE, SITE))].str[:40]
        named = f", such as {', '.join(places.head(5))}" if len(places) else ""
        said = f"Assets that are not rated ({cause}): {len(own):,}{named}."
        yield f"{said} That does not make them safe."


def _to_warn(
    asked: AskedAssets,
    table: pd.DataFrame,
    in_window: Mask,
    forecast: Forecast,
    warnings: list[str],
) -> list[int]:
    """The chosen assets, or else the places that are likeliest to be reached, and then nearest."""
    if asked.chosen.any():
        wanted = table[asked.chosen[table.index]]
    else:
        wanted = table[table["kind"].isin((PLACE, SITE))]
        wanted = wanted if len(wanted) else table[table["kind"] == BUILDING]
        wanted = wanted[wanted["early_min"] != 0]
    x, y = forecast.start_xy
    possible = wanted[wanted["probability"].notna() & in_window[wanted.index]]
    ranked = possible.assign(far=np.hypot(possible["x"] - x, possible["y"] - y)).sort_values(
        ["probability", "early_min", "far"], ascending=[False, True, True]
    )
    drawn = ranked.index[:MOST_TRIGGERS]
    left = wanted.drop(drawn)
    if not len(wanted):
        warnings.append("No trigger line is drawn: no asset is a place that lies outside the fire.")
    elif asked.chosen.any() and len(left):
        warnings.append(f"No trigger line is drawn for the unrated: {', '.join(left['name'])}.")
    elif lacking := left["early_min"].notna().sum():
        warnings.append(
            f"Threatened places with no trigger line: {lacking:,}. Only {MOST_TRIGGERS} are drawn. "
            "Choose them with `trigger_for=`."
        )
    return list(drawn)
