"""The fires that a plan burns, as jobs that give the same on any machine."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from emberline.geo.windows import with_neighbours
from emberline.risk.assets import ValuedAssets
from emberline.risk.simulated_fires import FireSet
from emberline.risk.travel_routes import FIERCE_CLASS, downstream, flame_classes
from emberline.runtime.arrays import Floats, Integers, Mask
from emberline.runtime.journal import Arrays
from emberline.spread.front.engine import Front
from emberline.spread.front.stencil import REACH
from emberline.spread.perturbations import Burn

# A batch's fires may together burn this many cells, all of which travel back from a worker.
_BATCH_CELLS, _LARGEST_BATCH = 16_000_000, 16


@dataclass(frozen=True, eq=False)
class Objective:
    """What a fire costs: its hectares, or else what it destroys of the assets."""

    cell_area_ha: float
    assets: ValuedAssets | None = None

    def loss(self, burn: Burn) -> float:
        if self.assets is None:
            return len(burn.cells) * self.cell_area_ha
        return float(self.assets.damage(burn.cells).losses.sum())


class Routes(NamedTuple):
    """Asks where these fires go, with the `built` cells cleared."""

    fires: Sequence[int]
    built: Integers


class Losses(NamedTuple):
    """Asks what these fires cost, with the `tried` cells cleared as well."""

    fires: Sequence[int]
    built: Integers
    tried: Integers


class Route(NamedTuple):
    burn: Burn
    loss: float
    beyond: Floats
    """As `travel_routes.downstream` gives it."""


@dataclass(frozen=True, eq=False)
class SearchJob:
    """Answers `Routes` with a `Route` for each fire, and `Losses` with an array of that name."""

    fires: FireSet
    objective: Objective
    line_m: float | None

    def __call__(self, asked: Routes | Losses) -> Any:
        ground = self._ground(asked.built.tobytes())
        if isinstance(asked, Routes):
            return [self._route(self.fires.burn(fire, ground)) for fire in asked.fires]
        ground = ground.without(asked.tried, self.line_m)
        burns = (self.fires.burn(fire, ground) for fire in asked.fires)
        return {"losses": np.array([*map(self.objective.loss, burns)])}

    def _route(self, burn: Burn) -> Route:
        path = burn._replace(intensity_kw_m=None, rate_ms=None)
        return Route(path, self.objective.loss(burn), downstream(burn, self._worth))

    @cached_property
    def _ground(self) -> Callable[[bytes], Front]:
        fires, line_m = self.fires, self.line_m
        return lru_cache(2)(lambda built: fires.ground.without(np.frombuffer(built, int), line_m))

    @cached_property
    def _worth(self) -> Floats | None:
        return self.objective.assets.value_by_cell() if self.objective.assets else None


@dataclass(frozen=True, eq=False)
class TrialJob:
    """Called with a batch's number, it burns those fires with no breaks and with each layout."""

    fires: FireSet
    objective: Objective
    line_m: float | None
    batches: Sequence[Sequence[int]]
    layouts: Sequence[Integers]
    assets: ValuedAssets | None

    def __call__(self, batch: int) -> Arrays:
        """`losses` by fire and layout. The rest are places in a `PlanTrial`'s flattened counts."""
        losses, found = [], {name: [np.empty(0, int)] for name in ("burns", "fierce", "reached")}
        for fire in self.batches[batch]:
            before = self.fires.burn(fire)
            after = [
                self.fires.burn(fire, ground) if near[before.cells].any() else before
                for ground, near in self._grounds
            ]
            losses.append([self.objective.loss(burn) for burn in (before, *after)])
            found["fierce"].append(before.cells[flame_classes(before) >= FIERCE_CLASS])
            for stage, burn in enumerate((before, after[0])):
                found["burns"].append(burn.cells + stage * self.fires.fuel.size)
                if self.assets:
                    reached = self.assets.damage(burn.cells).reached
                    found["reached"].append(reached + stage * len(self.assets.names))
        places = {name: np.concatenate(parts, dtype=np.int32) for name, parts in found.items()}
        return {"fires": np.array(self.batches[batch]), "losses": np.array(losses), **places}

    @cached_property
    def _grounds(self) -> list[tuple[Front, Mask]]:
        """Each with the cells from which a fire can feel its breaks."""
        ground, fuel = self.fires.ground, self.fires.fuel
        return [
            (ground.without(cells, self.line_m), marked(cells, fuel, REACH).ravel())
            for cells in self.layouts
        ]


def in_batches(numbers: Sequence[int], fires: FireSet) -> Iterator[Sequence[int]]:
    size = min(max(_BATCH_CELLS // fires.fuel.size, 1), _LARGEST_BATCH)
    return (numbers[first : first + size] for first in range(0, len(numbers), size))


def marked(cells: Integers, like: Mask, margin: int = 0) -> Mask:
    mask = np.zeros_like(like)
    mask.flat[cells] = True
    for _ in range(margin):
        mask = with_neighbours(mask)
    return mask
