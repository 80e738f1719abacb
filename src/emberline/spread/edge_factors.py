"""What an edge model knows of a stretch of fire edge. None of it belongs to one place or fire."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emberline.behaviour.fbp import fbp_fire
from emberline.behaviour.fbp_season import Season
from emberline.behaviour.fbp_terms import fbp_terms
from emberline.behaviour.rothermel import surface_fire, surface_terms
from emberline.geo.windows import bounding_slices
from emberline.runtime.arrays import Floats, Mask
from emberline.spread.front import Front
from emberline.spread.fuel_state import DRY_DEAD_PCT, LIVE_PCT, RothermelFuels

FACTORS = ("fuel_speed", "fine_moisture", "wind_speed", "lead_time", "downwind")

_REFERENCE_WIND_MS = 4.0
_REFERENCE_FFMC, _REFERENCE_BUI = 90.0, 80.0
_SMOOTHING_M = 300.0


@dataclass(frozen=True, eq=False)
class EdgeFactors:
    """The factors of one fire: by fuel, by period, or by the front's sources."""

    front: Front

    @cached_property
    def fuel_speed(self) -> Floats:
        """By fuel: the logarithm of its head rate in m/s, on level ground in a dry breeze."""
        state, ground = self.front.fuels, self.front.ground
        places = range(len(state.fuels))
        if isinstance(state, RothermelFuels):
            terms = surface_terms(state.fuels, np.array([[DRY_DEAD_PCT + LIVE_PCT]]) / 100)
            winds_ms = _REFERENCE_WIND_MS * ground.exposed_midflame
            rates = [
                surface_fire(terms, 0, at, float(winds_ms[at]), 0.0, 0.0, 0.0)[0] for at in places
            ]
        else:
            table = fbp_terms(state.fuels, _REFERENCE_FFMC, _REFERENCE_BUI, Season())
            rates = [fbp_fire(table, 0, at, _REFERENCE_WIND_MS, 0.0, 0.0, 0.0)[0] for at in places]
        return np.log(np.maximum(rates, 1e-4))

    @cached_property
    def by_period(self) -> dict[str, Floats]:
        """Logarithms of fine dead moisture, of wind speed plus 1 m/s, and of hours plus 1."""
        weather = self.front.weather
        return {
            "fine_moisture": np.log(self.front.fuels.tables()[1].mean(axis=1)),
            "wind_speed": np.log1p(weather.wind_speed_ms),
            "lead_time": np.log1p((weather.bounds_s[:-1] + weather.bounds_s[1:]) / 7200),
        }

    @cached_property
    def period_weights(self) -> Floats:
        """Roughly each period's share of the spread: more when long, dry and windy."""
        weather = self.front.weather
        weights = np.diff(weather.bounds_s) * np.exp(
            self.by_period["wind_speed"] - self.by_period["fine_moisture"]
        )
        return np.asarray(weights / weights.sum())

    @cached_property
    def outward(self) -> Floats:
        """[source, 2]: the unit normal of the smoothed edge, to grid east and north."""
        alight, ground = self.front.fire.alight, self.front.ground
        sizes_m = np.array([ground.cell_height_m, ground.cell_width_m])
        box = bounding_slices(alight)
        rows, columns = np.divmod(self.front.sources, ground.columns)
        at = rows - box[0].start, columns - box[1].start
        sigma = np.minimum(_SMOOTHING_M / sizes_m, 20)
        north, west = (
            _smoothed_slope(alight[box], sigma, axis)[at] / size
            for axis, size in enumerate(sizes_m)
        )
        lengths = np.maximum(np.hypot(north, west), 1e-12)
        return np.asarray(np.column_stack([-west / lengths, north / lengths]))

    @cached_property
    def downwind(self) -> Floats:
        """By source: the mean outward part of the wind's direction, from -1 to 1."""
        weather = self.front.weather
        to = np.radians(weather.wind_from_deg + 180 - self.front.landscape.grid.grid_north_deg)
        weights = self.period_weights * (weather.wind_speed_ms > 0)
        return np.asarray(self.outward @ [weights @ np.sin(to), weights @ np.cos(to)])

    def of_sources(self) -> dict[str, Floats]:
        """Each factor by source, with the weather averaged over the run."""
        sources = self.front.sources
        return {
            "fuel_speed": self.fuel_speed[self.front.ground.fuel[sources]],
            "downwind": self.downwind,
            **{
                name: np.full(len(sources), self.period_weights @ values)
                for name, values in self.by_period.items()
            },
        }

    def of_heads(self) -> dict[str, Floats]:
        """Each factor by period and fuel, flattened, for an edge that faces downwind."""
        shape = self.front.weather.count, len(self.fuel_speed)
        factors = {
            "fuel_speed": self.fuel_speed,
            "downwind": np.ones(1),
            **{name: values[:, None] for name, values in self.by_period.items()},
        }
        return {name: np.broadcast_to(values, shape).ravel() for name, values in factors.items()}


def _smoothed_slope(cells: Mask, sigmas: Floats, along: int) -> Floats:
    """The derivative of a Gaussian blur. To import SciPy's would add a quarter to a short run."""
    values = cells.astype(np.float64)
    for axis, sigma in enumerate(sigmas):
        reach = round(4 * sigma)
        offsets = np.arange(-reach, reach + 1) / sigma
        bell = np.exp(-0.5 * offsets**2)
        weights = bell / bell.sum() * (-offsets / sigma if axis == along else 1)
        wider = np.apply_along_axis(np.convolve, axis, values, weights)
        values = wider.take(reach + np.arange(cells.shape[axis]), axis)
    return values
