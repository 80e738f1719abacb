"""The fire in one cell during one weather period, as the front solver asks for it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emberline.behaviour.crown import crown_fire
from emberline.behaviour.ellipse import MAX_LENGTH_TO_BREADTH, eccentricity
from emberline.behaviour.empirical import empirical_fire
from emberline.behaviour.fast_math import power
from emberline.behaviour.fbp import fbp_fire
from emberline.behaviour.fire import CrowningFire
from emberline.behaviour.rothermel import SurfaceTerms, surface_fire
from emberline.behaviour.rothermel_crown import rothermel_crown_fire
from emberline.behaviour.shade import SHADES, shade_level
from emberline.geo.slope import rise_per_cell
from emberline.runtime.arrays import Floats, Floats32, Integers
from emberline.runtime.compiled import inlined, kernel
from emberline.spread.front.cell_edge import Course, carried_on, held_ms, is_running, stretch_at
from emberline.spread.front.fuel_state import Crowns
from emberline.weather.terrain_wind import TerrainWind, local_wind

PATCHES = 64
"""Crews' luck repeats after this many patches."""

STALLED_MS = 1e-7

BY_FUEL, CANADIAN, NO_LAWS = range(3)
"""Each fuel has its own law, all follow the FBP system, or all fire spreads evenly at 1 m/s."""

_USUAL_HEAT_KJ_M2 = 20_000.0
_USUAL_WIND_SHARE = 0.04

CellFire = tuple[float, float, float, float, float, float]
"""`a`, `w_x` and `w_y`, by which a step `v` takes `a |v| - w . v` seconds; the intensity of a free
head in kW/m, negative for a crown fire, whose flames follow another law; 0 if crews hold the
edge, or else 1; and the fraction of the crowns that burns."""


class FrontGround(NamedTuple):
    """What every member shares. Layers are flat; one that is absent has a single entry."""

    rows: int
    columns: int
    origin_row: int
    origin_column: int
    cell_width_m: float
    cell_height_m: float
    laws: int
    fuel: NDArray[np.uint16]
    """Each cell's place in the tables by fuel, where Rothermel's come first."""
    elevation_m: Floats32
    exposed_midflame: Floats32
    """By fuel: midflame wind over the open wind at 10 m."""
    sheltered_midflame: Floats32
    canopy: Floats32
    rate_factor: Floats32
    wind_x_ms: Floats32
    """[frame, row // wind_step, column // wind_step]: the open wind, where it blows to."""
    wind_y_ms: Floats32
    wind_step: int
    """0 where one wind is given for the whole area."""
    terrain_wind: TerrainWind
    cover: Floats32
    cover_share: Floats32
    """By fuel: the share of a cell's `cover` that shades it."""
    weather_elevation_m: float


class MemberWeather(NamedTuple):
    """One member's weather, by period. With `sun`, the laws' tables are by period and shade."""

    bounds_s: Floats
    """By the burn period's clock, if there is one."""
    terms: SurfaceTerms
    """For FBP fuels, their table and no curves."""
    empirical: Floats32
    fine_moisture: Floats32
    """[period, fuel], for Cruz's crown fire."""
    crowns: Crowns
    sun: Floats32
    """From `shade.recent_sun`. Empty if dead fuel feels no shade."""
    rate: Floats32
    """[period, fuel]: the likeliest rate over the law's."""
    scatter: float
    scatter_tilt: float
    crown_softness: float
    course: Course
    wind_frame: NDArray[np.int64]
    wind_change: NDArray[np.complex64]
    """The member's wind over the given wind, with x real and y imaginary."""
    patch_rank: Floats32
    patches_per_cell: float
    patch_row: float
    patch_column: float
    embers_per_mw_m: Floats
    """The embers from one cell that would light a fire, for each MW/m of intensity."""
    ember_reach: float
    ember_lead: float
    """Embers move a fire on at no more than this times the head's rate where they rise or land."""
    seed: int
    sense: float = 1.0
    """−1 runs the fire backwards, to find the ground from which it would come."""


@inlined
def cell_wind(
    ground: FrontGround, conditions: MemberWeather, row: int, column: int, period: int
) -> tuple[float, float]:
    """The member's open wind as it is given, towards grid east and grid north."""
    at = np.uint64(conditions.wind_frame[period]), np.uint64(0), np.uint64(0)
    if ground.wind_step:
        at = at[0], np.uint64(row // ground.wind_step), np.uint64(column // ground.wind_step)
    x, y, change = ground.wind_x_ms[at], ground.wind_y_ms[at], conditions.wind_change[period]
    return x * change.real - y * change.imag, x * change.imag + y * change.real


@inlined
def fuel_state_at(
    ground: FrontGround,
    conditions: MemberWeather,
    row: int,
    column: int,
    period: int,
    slope_x: float,
    slope_y: float,
) -> int:
    """The row of the laws' tables that has this cell's moisture."""
    if not len(conditions.sun):
        return period
    cell = np.uint64(row * ground.columns + column)
    cover = ground.cover[cell if len(ground.cover) > 1 else np.uint64(0)]
    cover *= ground.cover_share[ground.fuel[cell]]
    above_m = ground.elevation_m[np.uint64(row), np.uint64(column)] - ground.weather_elevation_m
    level = shade_level(conditions.sun, period, cover, slope_x, slope_y, above_m)
    return period * len(SHADES) + level


@inlined
def cell_fire(
    ground: FrontGround, conditions: MemberWeather, row: int, column: int, period: int
) -> CellFire:
    """The spread ellipse on the map, and the head's intensity."""
    across_m, up_m = rise_per_cell(ground.elevation_m, row, column)
    slope_x, slope_y = across_m / ground.cell_width_m, up_m / ground.cell_height_m
    wind_x, wind_y = cell_wind(ground, conditions, row, column, period)
    wind_x, wind_y = local_wind(ground.terrain_wind, row, column, wind_x, wind_y)
    cell = np.uint64(row * ground.columns + column)
    state = fuel_state_at(ground, conditions, row, column, period, slope_x, slope_y)
    head_ms, heading_x, heading_y, shape, intensity_kw_m, crown_fraction = by_law(
        ground, conditions, cell, state, wind_x, wind_y, slope_x, slope_y
    )
    heat_kj_m2 = intensity_kw_m / head_ms if head_ms > 0.0 else _USUAL_HEAT_KJ_M2
    head_ms *= conditions.rate[period, ground.fuel[cell]]
    head_ms *= ground.rate_factor[cell if len(ground.rate_factor) > 1 else np.uint64(0)]
    law = free = head_ms, heading_x, heading_y, eccentricity(min(shape, MAX_LENGTH_TO_BREADTH))
    course = conditions.course
    if len(course.stretches) and stretch_at(course, row, column)["outran"] > 0.0:
        free = carried_on(law, stretch_at(course, row, column), course.periods[period])
    head_ms, heading_x, heading_y, narrowness = free
    wind_ms = math.sqrt(wind_x * wind_x + wind_y * wind_y)
    head_ms *= _scatter(conditions, head_ms, wind_ms)
    intensity_kw_m, is_free = head_ms * heat_kj_m2, 1.0
    if course.is_fought:
        stretch, hour = stretch_at(course, row, column), course.periods[period]
        rank = conditions.patch_rank[_patch(ground, conditions, row, column)]
        pace_ms = held_ms(course, stretch, hour, rank, law[0])
        if ground.laws != NO_LAWS:
            pace_ms = min(pace_ms, head_ms)
        if pace_ms > head_ms or not is_running(stretch, hour, rank, intensity_kw_m, wind_ms):
            head_ms, narrowness, is_free = pace_ms, narrowness * course.lean, 0.0
    # The laws give rates along the ground, and the solver works on the map.
    rise = slope_x * heading_x + slope_y * heading_y
    a = math.sqrt(1.0 + rise * rise) / (max(head_ms, STALLED_MS) * (1.0 - narrowness))
    signed_kw_m = -intensity_kw_m if crown_fraction > 0.1 else intensity_kw_m
    drift = a * narrowness * conditions.sense
    return a, drift * heading_x, drift * heading_y, signed_kw_m, is_free, crown_fraction


@kernel
def cell_fires(
    ground: FrontGround, conditions: MemberWeather, cells: Integers, fires: Floats
) -> None:
    """Fill in `fires[cell, period]` with each `CellFire`."""
    for index in range(len(cells)):
        row, column = divmod(cells[index], ground.columns)
        for period in range(fires.shape[1]):
            fire = cell_fire(ground, conditions, row, column, period)
            for part in range(len(fire)):
                fires[index, period, part] = fire[part]


@inlined
def by_law(
    ground: FrontGround,
    conditions: MemberWeather,
    cell: np.uint64,
    state: int,
    wind_x: float,
    wind_y: float,
    slope_x: float,
    slope_y: float,
) -> CrowningFire:
    """`state` is from `fuel_state_at`, and the wind is the cell's own."""
    fuel, terms = ground.fuel[cell], conditions.terms
    if ground.laws == CANADIAN:
        return fbp_fire(terms[0], state, fuel, wind_x, wind_y, slope_x, slope_y)
    if ground.laws == NO_LAWS:
        return 1.0, 0.0, 1.0, 1.0, _USUAL_HEAT_KJ_M2, 0.0
    if fuel >= terms[0].shape[1]:
        place = fuel - terms[0].shape[1]
        return empirical_fire(conditions.empirical, state, place, wind_x, wind_y, slope_x, slope_y)
    treed = cell if len(ground.canopy) > 1 else np.uint64(0)
    midflame = min(ground.exposed_midflame[fuel], ground.sheltered_midflame[treed])
    surface = surface_fire(
        terms, state, fuel, midflame * wind_x, midflame * wind_y, slope_x, slope_y
    )
    crowns, by_finney = conditions.crowns.terms, conditions.crowns.by_finney
    if len(crowns[0]):
        wind, slope = (wind_x, wind_y), (slope_x, slope_y)
        return rothermel_crown_fire(
            surface,
            ground.canopy,
            int(treed),
            terms,
            crowns,
            state,
            fuel,
            midflame,
            wind,
            slope,
            by_finney,
        )
    moisture = conditions.fine_moisture[state, fuel]
    return crown_fire(
        surface, ground.canopy, int(treed), wind_x, wind_y, moisture, conditions.crown_softness
    )


@inlined
def _scatter(conditions: MemberWeather, head_ms: float, wind_ms: float) -> float:
    """The member's factor on the rate. A fast one gains less where the laws are fast already."""
    if conditions.scatter_tilt == 0.0:
        return conditions.scatter
    share = wind_share(head_ms, wind_ms)
    return max(conditions.scatter * power(share, -conditions.scatter_tilt), 1.0)


@inlined
def wind_share(head_ms: float, wind_ms: float) -> float:
    """The head's rate against the wind, over what is usual, within the range that runs show."""
    return min(max(head_ms / (_USUAL_WIND_SHARE * (wind_ms + 1.0)), 0.35), 2.0)


@inlined
def _patch(ground: FrontGround, conditions: MemberWeather, row: int, column: int) -> np.uint64:
    down = (row + ground.origin_row) * conditions.patches_per_cell + conditions.patch_row
    along = (column + ground.origin_column) * conditions.patches_per_cell + conditions.patch_column
    return np.uint64((int(down) & (PATCHES - 1)) * PATCHES + (int(along) & (PATCHES - 1)))
