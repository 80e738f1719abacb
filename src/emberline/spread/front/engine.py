"""The default engine: one fire, ready for the front solver to burn as any member."""

import math
import threading
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from emberline.behaviour.shade import recent_sun
from emberline.behaviour.spotting import ignition_probability
from emberline.geo.windows import with_neighbours
from emberline.learn.expansion import sigmoid
from emberline.runtime.arrays import Floats, Floats32, Integers
from emberline.runtime.seeds import generator
from emberline.spread.front.burn_clock import BurnClock
from emberline.spread.front.cell_edge import NO_COURSE, Course
from emberline.spread.front.cell_fire import (
    NO_LAWS,
    PATCHES,
    FrontGround,
    MemberWeather,
    cell_fires,
)
from emberline.spread.front.fuel_state import FuelState, SurfaceFuels
from emberline.spread.front.gaps import BARE, SEALED, gap_codes, line_codes, mark_beside
from emberline.spread.front.ground import even_winds, lay_ground
from emberline.spread.front.solver import MEMO, MEMO_SIZE, SolverMemory, advance
from emberline.spread.front.stencil import REACH, stencils_for
from emberline.spread.inputs.landscape import Landscape
from emberline.spread.inputs.start import FireStart
from emberline.spread.perturbations import Burn, Member
from emberline.weather.periods import WARM_TEMPERATURE_C, WeatherPeriods
from emberline.weather.wind_field import WindField

PATCH_M = 1000.0
EMBERS_PER_HA_MW_M = 0.05
"""Glowing embers from a hectare that burns at 1 MW/m."""

# Cells are fixed in no set order within a bucket, which lasts as long as this speed takes a cell.
_BUCKET_SPEED_MS = 10.0
_MOST_BUCKETS = 1 << 21
# Crews' luck on one patch is like that on the patches within this many of it.
_LUCK_PATCHES = 2
# One run that stands for a fought fire has this rank everywhere: the side of too much fire.
_LONE_RANKS = np.full(PATCHES**2, 0.25, np.float32)
_NO_SUN = np.empty((0, 3), np.float32)


@dataclass(frozen=True, eq=False)
class FrontAdjustments:
    """What a learned model or a calibration changes. The defaults are the laws alone."""

    rate: Floats | float = 1.0
    """[period, fuel]"""
    crown_softness: float = 1.0
    driest_litter: float = 0.0
    """Cruz's crown fire goes no faster than in fine fuel of this moisture."""
    course: Course = NO_COURSE
    shared_luck: float = 0.0
    """How far crews' luck on one patch goes with their luck on the whole fire, as a correlation."""
    ember_scale: float = 1.0
    ember_reach: float = 1.0
    ember_lead: float = math.inf
    wind_change: NDArray[np.complex128] | complex = 1.0
    """By period, as in `MemberWeather`."""


@dataclass(frozen=True, eq=False)
class Front:
    """Make it with `prepare`. `burn` may be called from any number of threads."""

    landscape: Landscape
    fire: FireStart
    weather: WeatherPeriods
    fuels: FuelState
    ground: FrontGround
    wind_frames: Integers
    closes_s: Floats32
    gaps: NDArray[np.uint8]
    sources: Integers
    """The flat numbers of the alight cells that have unburnt ground or a barrier beside them."""
    spotting: bool
    assumptions: tuple[str, ...]
    clock: BurnClock | None = None
    steering: FrontAdjustments = FrontAdjustments()
    warnings: tuple[str, ...] = ()
    traced: bool = False
    """Whether a burn tells where each cell's fire came from. Set it before the first burn."""
    _local: threading.local = field(default_factory=threading.local)

    @classmethod
    def prepare(
        cls,
        landscape: Landscape,
        fire: FireStart,
        weather: WeatherPeriods,
        fuels: FuelState,
        *,
        wind: WindField | None = None,
        spotting: bool = True,
        origin: tuple[int, int] = (0, 0),
        clock: BurnClock | None = None,
        terrain_wind: bool = True,
        weather_elevation_m: float | None = None,
    ) -> "Front":
        """`origin` is the whole grid's row and column of the landscape's top left cell.

        The weather is by default that at the fire's mean elevation, or else the fuel's.
        """
        if weather_elevation_m is None:
            where = fire.alight & landscape.burnable
            heights_m = landscape.elevation_m[where if where.any() else landscape.burnable]
            weather_elevation_m = float(heights_m.mean()) if len(heights_m) else 0.0
        notes = list(fuels.assumptions)
        ground, wind_frames = lay_ground(
            landscape,
            fuels,
            weather,
            wind,
            origin,
            notes,
            steers_wind=terrain_wind,
            weather_elevation_m=weather_elevation_m,
        )
        fuel, closed = landscape.burnable & ~fire.burnt, fire.closes_s == 0
        sealed = landscape.fuel == 0
        if fire.barrier_width_m is None:
            sealed |= np.isfinite(fire.closes_s)
        gaps = gap_codes(~fuel, sealed, fire.barrier_width_m)
        lit = fire.alight & fuel & ~closed & with_neighbours((closed | ~fire.alight) & ~sealed)
        sources = np.flatnonzero(lit if fire.cold is None else lit & ~fire.cold)
        unburnt = fuel & ~fire.alight
        unburnt.flat[sources] = True
        closes_s = np.zeros(np.add(unburnt.shape, 2 * REACH), np.float32)
        inner = closes_s[REACH:-REACH, REACH:-REACH]
        np.minimum(fire.closes_s, np.float32(weather.duration_s), out=inner)
        if clock:
            inner[:] = clock.burning_s(inner)
            notes.insert(0, clock.note)
        inner *= unburnt
        if not spotting:
            notes.append("Spotting is off: only flames can cross a barrier or bare ground.")
        return cls(
            landscape,
            fire,
            weather,
            fuels,
            ground,
            wind_frames,
            closes_s.ravel(),
            gaps,
            sources,
            spotting,
            tuple(notes),
            clock,
        )

    @property
    def burning_bounds_s(self) -> Floats:
        """The periods' bounds, less the time outside burn periods."""
        bounds_s = self.weather.bounds_s
        return self.clock.burning_s(bounds_s) if self.clock else np.asarray(bounds_s, np.float64)

    @property
    def period_weights(self) -> Floats:
        """Roughly each period's share of the spread: more when long, dry and windy."""
        weather, fine_moisture = self.weather, self.fuels.tables().fine_moisture.mean(axis=1)
        lengths_s = np.diff(self.burning_bounds_s) + 1e-9 * bool(self.clock)
        weights = lengths_s * (1 + weather.wind_speed_ms) / fine_moisture
        return np.asarray(weights / weights.sum())

    @property
    def usual_wind_ms(self) -> float:
        return float(self.period_weights @ self.weather.wind_speed_ms)

    def in_weather(
        self, weather: WeatherPeriods, fuels: FuelState, wind: WindField | None
    ) -> "Front":
        """The same ground and run in other weather, not yet steered. Any `wind` is the same too."""
        ground, frames = self.ground, np.arange(weather.count)
        if wind:
            frames = wind.frames_at(weather.bounds_s[:-1])
        else:
            x_ms, y_ms = even_winds(weather, self.landscape.grid.grid_north_deg)
            ground = ground._replace(wind_x_ms=x_ms, wind_y_ms=y_ms)
        return replace(self, weather=weather, fuels=fuels, ground=ground, wind_frames=frames)

    def without(self, cells: Integers, line_m: float | None = None) -> "Front":
        """The same ground, for `burn_from`, with these cells cleared or under a line so wide."""
        closes_s, gaps, cleared = self.closes_s.copy(), self.gaps.copy(), self._padded(cells)
        closes_s[cleared], code = 0, BARE if line_m is None else line_codes(line_m)
        gaps[cleared] = np.where(gaps[cleared] >= SEALED, gaps[cleared], code)
        mark_beside(gaps.reshape(self.ground.rows + 2 * REACH, -1))
        return replace(self, closes_s=closes_s, gaps=gaps, _local=threading.local())

    def burn(self, member: Member) -> Burn:
        """The cells that this member burns, its sources among them."""
        if member.start is not None:
            return self.burn_from(np.array([member.start]), self.conditions(member))
        # A perimeter lies, on average, half a cell beyond the centres of the cells inside it.
        outlined = self.fire.outlined.flat[self.sources].any()
        lead_m = 0.5 * min(self.ground.cell_width_m, self.ground.cell_height_m) * outlined
        return self.burn_from(self.sources, self.conditions(member), lead_m)

    def burn_from(self, cells: Integers, conditions: MemberWeather, lead_m: float = 0.0) -> Burn:
        """Any fire on this ground, with the same periods. A cell with no fuel lights nothing."""
        ground, space, sources = self.ground, self._workspace(), self._padded(cells)
        stride = ground.columns + 2 * REACH
        count = advance(
            ground,
            conditions,
            stencils_for(ground.cell_width_m, ground.cell_height_m, stride),
            space,
            sources[self.closes_s[sources] > 0],
            float(lead_m),
        )
        has_laws, arrival_s = ground.laws != NO_LAWS, space.burned_s[:count]
        return Burn(
            space.burned[:count].copy(),
            self.clock.times_s(arrival_s) if self.clock else arrival_s.copy(),
            space.burned_kw_m[:count].copy() if has_laws else None,
            space.burned_from[:count].copy() if self.traced else None,
            space.burned_ms[:count].copy() if has_laws else None,
        )

    def heads(self, cells: Integers) -> tuple[NDArray[np.complex128], Floats]:
        """[cell, period]: the unperturbed head's velocity in m/s, and its eccentricity."""
        fires = np.empty((len(cells), self.weather.count, 6))
        cell_fires(self.ground, self.conditions(Member()), cells, fires)
        a, drift = fires[..., 0], fires[..., 1] + 1j * fires[..., 2]
        heads = np.exp(1j * np.angle(drift)) / (a - np.abs(drift))
        return heads.astype(np.complex128), np.abs(drift) / a

    def conditions(self, member: Member) -> MemberWeather:
        """The weather and fuel as this member has them."""
        weather, steering = self.weather, self.steering
        tables = self.fuels.tables(member.moisture_scale)
        fine_moisture, sun = tables.fine_moisture, _NO_SUN
        if isinstance(self.fuels, SurfaceFuels) and self.fuels.shade_share is not None:
            tables, sun = self.fuels.shaded_tables(member.moisture_scale), self._sun
        ranks, row, column = self._patches(member)
        wind_change = steering.wind_change * member.wind_changes(weather.bounds_s)
        return MemberWeather(
            bounds_s=self.burning_bounds_s,
            terms=tables.terms,
            empirical=tables.empirical,
            fine_moisture=tables.fine_moisture.clip(steering.driest_litter).astype(np.float32),
            crowns=tables.crowns,
            sun=sun,
            rate=np.full(fine_moisture.shape, steering.rate * self.fuels.rate_factors, np.float32),
            scatter=float(member.rate_scale),
            scatter_tilt=float(member.tilt),
            crown_softness=steering.crown_softness,
            course=steering.course,
            wind_frame=self.wind_frames,
            wind_change=wind_change.astype(np.complex64),
            patch_rank=ranks,
            patches_per_cell=self.ground.cell_width_m / PATCH_M,
            patch_row=row,
            patch_column=column,
            embers_per_mw_m=steering.ember_scale * self._embers(fine_moisture.mean(axis=1)),
            ember_reach=steering.ember_reach,
            ember_lead=steering.ember_lead,
            seed=2 * member.seed + (member.side < 0),
        )

    @cached_property
    def _sun(self) -> Floats32:
        bounds_s, grid = self.weather.bounds_s, self.landscape.grid
        middles_s = self.weather.start.timestamp() + (bounds_s[:-1] + bounds_s[1:]) / 2
        return recent_sun(middles_s, *grid.centre_lon_lat, grid.grid_north_deg)

    def _patches(self, member: Member) -> tuple[Floats32, float, float]:
        """Each patch's rank, as `cell_edge` takes it, and where the patches begin."""
        if member.luck is None or not self.steering.course.is_fought:
            return _LONE_RANKS, 0.0, 0.0
        random, shifts = generator(member.seed, 1), range(-_LUCK_PATCHES, _LUCK_PATCHES + 1)
        local = member.side * random.standard_normal((PATCHES, PATCHES)) / len(shifts)
        for axis in (0, 1):
            local = np.sum([np.roll(local, shift, axis) for shift in shifts], axis=0)
        shared = self.steering.shared_luck
        scores = shared * member.luck + (1 - shared**2) ** 0.5 * local.ravel()
        # The normal distribution to four places (Bowling and others 2009), with no SciPy to load.
        ranks = sigmoid(scores * (1.5976 + 0.070566 * scores**2))
        return ranks.clip(1e-4, 1).astype(np.float32), random.random(), random.random()

    def _embers(self, fine_moisture: Floats) -> Floats:
        """By period, for each MW/m in one cell."""
        warmth_c: Floats | float | None = self.weather.temperature_c
        warmth_c = WARM_TEMPERATURE_C if warmth_c is None else warmth_c
        catching = ignition_probability(fine_moisture, warmth_c)
        return catching * (self.spotting * EMBERS_PER_HA_MW_M * self.landscape.grid.cell_area_ha)

    def _padded(self, cells: Integers) -> Integers:
        columns = self.ground.columns
        return cells + 2 * REACH * (cells // columns) + REACH * (columns + 2 * REACH + 1)

    def _workspace(self) -> SolverMemory:
        if not hasattr(self._local, "space"):
            ground, duration_s = self.ground, self.weather.duration_s
            per_s = _BUCKET_SPEED_MS / min(ground.cell_width_m, ground.cell_height_m)
            per_s, cells = min(per_s, _MOST_BUCKETS / duration_s), len(ground.fuel)
            # Pages that the fire never needs are never touched, and cost nothing.
            self._local.space = SolverMemory(
                closes_s=self.closes_s,
                clock_s=self.closes_s.copy(),
                gaps=self.gaps,
                buckets_per_s=per_s,
                buckets=np.full(int(duration_s * per_s) + 2, -1, np.int32),
                entries=np.empty((4 * cells + MEMO_SIZE, 2), np.int32),
                counters=np.zeros(2, np.int64),
                open_steps=np.empty((2 * REACH + 1) ** 2, np.uint32),
                memo=np.empty(MEMO_SIZE, MEMO),
                burned=np.empty(cells, np.int32),
                burned_s=np.empty(cells, np.float32),
                burned_kw_m=np.empty(cells, np.float32),
                burned_ms=np.empty(cells, np.float32),
                burned_from=np.empty(cells * self.traced, np.int32),
                came_from=np.empty(len(self.closes_s) * self.traced, np.int32),
            )
        space: SolverMemory = self._local.space
        return space
