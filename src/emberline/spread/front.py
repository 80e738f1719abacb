"""The default engine: one fire, ready for the front solver to burn as any member."""

import threading
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from emberline.behaviour import gale
from emberline.behaviour.spotting import ignition_probability
from emberline.geo.windows import with_neighbours
from emberline.runtime.arrays import Floats, Floats32, Integers
from emberline.runtime.seeds import generator
from emberline.spread.automaton import WARM_TEMPERATURE_C
from emberline.spread.cell_fire import PATCHES, Conditions, Ground
from emberline.spread.front_solver import MEMO, MEMO_SIZE, Workspace, advance
from emberline.spread.fuel_state import FuelState
from emberline.spread.ground import lay_ground
from emberline.spread.landscape import Landscape
from emberline.spread.members import Burn, Errors, Member
from emberline.spread.start import FireStart
from emberline.spread.stencil import REACH, stencils_for
from emberline.weather.periods import WeatherPeriods
from emberline.weather.wind_field import WindField

PATCH_M = 1000.0
EMBERS_PER_HA_MW_M = 0.05
"""Glowing embers from a hectare that burns at 1 MW/m."""

# Cells are fixed in no set order within a bucket, which lasts as long as this speed takes a cell.
_BUCKET_SPEED_MS = 10.0
_MOST_BUCKETS = 1 << 21
# How far a stretch of edge goes with the member's whole edge in being alight, as a correlation.
_SHARED_FATE = 0.5


@dataclass(frozen=True, eq=False)
class Steering:
    """What a learned model or a calibration changes. The defaults are physics alone."""

    pace: Floats | float = np.inf
    """[period, fuel]: the share of the time that an edge moves. Above 1, it never rests."""
    source_scores: Floats | None = None
    """For each source, the normal quantile of the chance that it is alight."""
    gale_share: float = 0.0
    ember_scale: float = 1.0
    rate_scale: float = 1.0
    wind_change: NDArray[np.complex128] | complex = 1.0
    """By period, as in `Conditions`."""


@dataclass(frozen=True, eq=False)
class Front:
    """Make it with `prepare`. `burn` may be called from any number of threads."""

    landscape: Landscape
    fire: FireStart
    weather: WeatherPeriods
    fuels: FuelState
    ground: Ground
    wind_frames: Integers
    closes_s: Floats32
    sources: Integers
    """The flat numbers of the alight cells that have unburnt fuel beside them."""
    spotting: bool
    assumptions: tuple[str, ...]
    steering: Steering = Steering()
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
    ) -> "Front":
        """`origin` is the whole grid's row and column of the landscape's top left cell."""
        notes = list(fuels.assumptions)
        ground, wind_frames = lay_ground(landscape, fuels, weather, wind, origin, notes)
        passable = landscape.burnable & ~fire.burnt & (fire.closes_s > 0)
        unburnt = passable & ~fire.alight
        sources = np.flatnonzero(fire.alight & passable & with_neighbours(unburnt))
        unburnt.flat[sources] = True
        closes_s = np.zeros(np.add(unburnt.shape, 2 * REACH), np.float32)
        inner = closes_s[REACH:-REACH, REACH:-REACH]
        np.minimum(fire.closes_s, np.float32(weather.duration_s), out=inner)
        inner *= unburnt
        if not spotting:
            notes.append("Spotting is off: no ember crosses a barrier or bare ground.")
        return cls(
            *(landscape, fire, weather, fuels, ground, wind_frames),
            *(closes_s.ravel(), sources, spotting, tuple(notes)),
        )

    def without(self, cells: Integers) -> "Front":
        """The same ground with these cells cleared of fuel, for `burn_from`."""
        closes_s = self.closes_s.copy()
        closes_s[self._padded(cells)] = 0
        return replace(self, closes_s=closes_s, _local=threading.local())

    def burn(self, member: Member) -> Burn:
        """The cells that this member burns, its sources among them."""
        # A perimeter lies, on average, half a cell beyond the centres of the cells inside it.
        outlined = self.fire.outlined.flat[self.sources].any()
        lead_m = 0.5 * min(self.ground.cell_width_m, self.ground.cell_height_m) * outlined
        return self.burn_from(self._alight(member), self.conditions(member), lead_m)

    def burn_from(self, cells: Integers, conditions: Conditions, lead_m: float = 0.0) -> Burn:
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
        return Burn(
            space.burned[:count].copy(),
            space.burned_s[:count].copy(),
            space.burned_kw_m[:count].copy(),
            space.burned_from[:count].copy() if self.traced else None,
        )

    def conditions(self, member: Member) -> Conditions:
        """The weather and fuel as this member has them."""
        weather, steering = self.weather, self.steering
        terms, fine_moisture = self.fuels.tables(member.moisture_scale)
        paces, rates, turns, row, column = _patches(member.seed, member.errors)
        grass = np.array([fuel.group == "grass" for fuel in self.fuels.fuels])
        wind_change = steering.wind_change * member.wind_changes(weather.bounds_s)
        gale_share = steering.gale_share * gale.dryness(fine_moisture, grass)
        embers = self._embers_per_mw_m(fine_moisture.mean(axis=1))
        rate_scale = np.float32(steering.rate_scale * member.rate_scale)
        return Conditions(
            bounds_s=np.asarray(weather.bounds_s, np.float64),
            terms=terms,
            fine_moisture=fine_moisture.astype(np.float32),
            gale_share=gale_share.astype(np.float32),
            wind_frame=self.wind_frames,
            wind_change=wind_change.astype(np.complex64),
            pace=np.full(fine_moisture.shape, member.pace_scale * steering.pace, np.float32),
            patch_pace=paces,
            patch_rate=rate_scale * rates,
            patch_turn=turns,
            patches_per_cell=self.ground.cell_width_m / PATCH_M,
            patch_row=row,
            patch_column=column,
            embers_per_mw_m=embers * member.ember_scale * steering.ember_scale,
            seed=member.seed,
        )

    def _embers_per_mw_m(self, fine_moisture: Floats) -> Floats:
        warmth_c = self.weather.temperature_c
        air = np.broadcast(fine_moisture, WARM_TEMPERATURE_C if warmth_c is None else warmth_c)
        catching: Floats = np.array([ignition_probability(*pair) for pair in air])
        return catching * (self.spotting * EMBERS_PER_HA_MW_M * self.landscape.grid.cell_area_ha)

    def _alight(self, member: Member) -> Integers:
        """Stretches of a mapped edge go out together, a patch at a time."""
        scores = self.steering.source_scores
        if scores is None or member.liveliness is None:
            return self.sources
        random, ground = generator(member.seed, 2), self.ground
        rows, columns = np.divmod(self.sources, ground.columns)
        places = np.array([rows + ground.origin_row, columns + ground.origin_column])
        patches = (places * ground.cell_width_m / PATCH_M + random.random((2, 1))).astype(int)
        local = random.standard_normal((PATCHES, PATCHES))[tuple(patches % PATCHES)]
        draws = _SHARED_FATE * member.liveliness + (1 - _SHARED_FATE**2) ** 0.5 * local
        return np.compress(scores + draws > 0, self.sources)

    def _padded(self, cells: Integers) -> Integers:
        columns = self.ground.columns
        return cells + 2 * REACH * (cells // columns) + REACH * (columns + 2 * REACH + 1)

    def _workspace(self) -> Workspace:
        if not hasattr(self._local, "space"):
            ground, duration_s = self.ground, self.weather.duration_s
            per_s = _BUCKET_SPEED_MS / min(ground.cell_width_m, ground.cell_height_m)
            per_s, cells = min(per_s, _MOST_BUCKETS / duration_s), len(ground.fuel)
            # Pages that the fire never needs are never touched, and cost nothing.
            self._local.space = Workspace(
                closes_s=self.closes_s,
                clock_s=self.closes_s.copy(),
                buckets_per_s=per_s,
                buckets=np.full(int(duration_s * per_s) + 2, -1, np.int32),
                entries=np.empty((4 * cells + MEMO_SIZE, 2), np.int32),
                counters=np.zeros(2, np.int64),
                open_steps=np.empty((2 * REACH + 1) ** 2, np.uint32),
                memo=np.empty(MEMO_SIZE, MEMO),
                burned=np.empty(cells, np.int32),
                burned_s=np.empty(cells, np.float32),
                burned_kw_m=np.empty(cells, np.float32),
                burned_from=np.empty(cells * self.traced, np.int32),
                came_from=np.empty(len(self.closes_s) * self.traced, np.int32),
            )
        space: Workspace = self._local.space
        return space


@lru_cache(maxsize=4)
def _patches(
    seed: int, errors: Errors
) -> tuple[Floats32, Floats32, NDArray[np.complex64], float, float]:
    """A member's local factors on the pace, the rate and the wind, and where its patches begin.

    They are kept, because calibration and risk burn one member again and again.
    """
    random = generator(seed, 1)
    paces, rates, turns = random.standard_normal((3, PATCHES**2), np.float32)
    return (
        np.exp(errors.patch_pace * paces),
        np.exp(errors.patch_rate * rates),
        np.exp(1j * np.radians(errors.patch_direction) * turns).astype(np.complex64),
        random.random(),
        random.random(),
    )
