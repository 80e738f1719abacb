"""Fires burned a batch at a time, and added up. Memory does not grow with their number.

Only a row of a few numbers is kept for each fire.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emberline.geo.windows import with_neighbours
from emberline.risk.assets import Damage, ValuedAssets
from emberline.risk.simulated_fires import DrawnFire, FireSet
from emberline.risk.travel_routes import FIERCE_CLASS, FLAME_CLASSES, downstream, flame_classes
from emberline.runtime.arrays import Floats, Integers, Mask
from emberline.runtime.compiled import kernel
from emberline.runtime.journal import Arrays, Journal, add_up
from emberline.runtime.progress import Progress
from emberline.runtime.workers import Workers
from emberline.spread.perturbations import Burn, workers_for

LISTED_ASSETS = 5
FIRE = np.dtype(
    [
        *(
            (name, np.int32)
            for name in ("cell", "day", "burned_cells", "fierce_cells", "assets_reached")
        ),
        ("wind_from_deg", np.float32),
        ("at_edge", np.bool_),
        ("loss", np.float64),
        ("worst_hit", np.int32, LISTED_ASSETS),
    ]
)
"""`worst_hit` numbers the assets that lost most, from 1. The wind is NaN if it is the record's."""

_BATCHES = 64
# A batch counts in single bytes.
_LARGEST_BATCH = 250
_BY_ASSET = ("asset_flames", "asset_losses", "asset_sources")
TREATED = "treated_"
"""Begins the names of the tally of the treated ground."""


@dataclass(frozen=True, eq=False)
class RiskJob:
    """Called with a batch's number, it gives that batch's tally, for the cells that burned.

    Each fire is burned again on any `treated` ground, with the same start, weather and embers.
    """

    fires: FireSet
    count: int
    assets: ValuedAssets | None
    treated: FireSet | None = None

    @property
    def batch_size(self) -> int:
        return min(math.ceil(self.count / _BATCHES), _LARGEST_BATCH)

    def __call__(self, batch: int) -> Arrays:
        numbers = range(self.count)[batch * self.batch_size :][: self.batch_size]
        size = self.fires.fuel.size
        grounds = {"": self.fires} | ({TREATED: self.treated} if self.treated else {})
        counts = {prefix: _CellCounts(size) for prefix in grounds}
        tallies = {prefix: self._empty(len(numbers)) for prefix in grounds}
        gained: dict[str, list[Integers]] = {"gained_cells": [], "gained_assets": []}
        for place, draw in enumerate(map(self.fires.draw, numbers)):
            reached = [
                self._add_burn(draw, fires.burn(draw), place, counts[prefix], tallies[prefix])
                for prefix, fires in grounds.items()
            ]
            if self.treated:
                for found, before, after in zip(gained.values(), *reached, strict=True):
                    found.append(after[~np.isin(after, before, kind="table")])
        found_in_all = {TREATED + name: np.concatenate(own) for name, own in gained.items() if own}
        return {
            "first": np.array(numbers[0]),
            **found_in_all,
            **{p + n: v for p in grounds for n, v in (tallies[p] | counts[p].sparse()).items()},
        }

    def run(self, workers: Workers, journal: Journal, progress: Progress) -> Arrays:
        """`fires`; `flames` and `flow` by cell; and by asset what `_add_damage` adds up."""
        size, totals = self.fires.fuel.size, dict[str, Any]()
        for prefix in ("", TREATED) if self.treated else ("",):
            totals |= {prefix + name: values for name, values in self._empty(self.count).items()}
            totals[f"{prefix}flames"] = np.zeros((size, FLAME_CLASSES), np.uint32)
            totals[f"{prefix}flow"] = np.zeros(size, np.int64)
        if self.treated:
            totals[f"{TREATED}gained_cells"] = np.zeros(size, np.int64)
            totals[f"{TREATED}gained_assets"] = np.zeros(len(totals["asset_losses"]), np.int64)

        def show(batches: int) -> None:
            progress("Burning", min(batches * self.batch_size, self.count), self.count)

        workers = workers_for(size * (1 + bool(self.treated)), workers)
        batches = math.ceil(self.count / self.batch_size)
        return add_up(self, batches, totals, _add_batch, workers, journal, show)

    def _add_burn(
        self, draw: DrawnFire, burn: Burn, place: int, counts: "_CellCounts", tally: Arrays
    ) -> tuple[NDArray[Any], Integers]:
        """Returns the cells and the assets that it reached."""
        row, classes = tally["fires"][place], flame_classes(burn)
        counts.add(burn, classes)
        row["cell"], row["day"], row["burned_cells"] = draw.cell, draw.day, len(burn.cells)
        row["fierce_cells"] = np.count_nonzero(classes >= FIERCE_CLASS)
        row["wind_from_deg"] = np.nan if draw.wind_from_deg is None else draw.wind_from_deg
        row["at_edge"] = _any_of(self._edge, burn.cells)
        if not self.assets:
            return burn.cells, np.empty(0, np.int64)
        self._add_damage(damage := self.assets.damage(burn.cells, classes), row, tally)
        return burn.cells, damage.reached

    def _empty(self, fires: int) -> Arrays:
        count = len(self.assets.names) if self.assets else 0
        shapes = (count, FLAME_CLASSES), (count,), (count, 3)
        by_asset = {name: np.zeros(shape) for name, shape in zip(_BY_ASSET, shapes, strict=True)}
        return {"fires": np.zeros(fires, FIRE), **by_asset}

    def _add_damage(self, damage: Damage, row: np.void, tally: Arrays) -> None:
        """An asset's sources are the east, north and distance of the ignitions, in metres."""
        reached, grid = damage.reached, self.fires.landscape.grid
        worst = reached[np.argsort(-damage.losses, kind="stable")[:LISTED_ASSETS]]
        row["assets_reached"], row["loss"] = len(reached), damage.losses.sum()
        row["worst_hit"][: len(worst)] = worst + 1
        down, across = np.add(divmod(int(row["cell"]), grid.shape[1]), 0.5)
        offsets_m = ((across, down) - self._middles[reached]) * (
            grid.cell_width_m,
            -grid.cell_height_m,
        )
        tally["asset_flames"][reached, damage.flame_classes] += 1
        tally["asset_losses"][reached] += damage.losses
        tally["asset_sources"][reached] += np.column_stack([offsets_m, np.hypot(*offsets_m.T)])

    @cached_property
    def _edge(self) -> Mask:
        """Flat: the cells beside the landscape's edge or beside no data."""
        unknown = np.pad(self.fires.landscape.fuel == 0, 1, constant_values=True)
        return with_neighbours(unknown)[1:-1, 1:-1].ravel()

    @cached_property
    def _middles(self) -> Floats:
        """Each asset's column and row."""
        assert self.assets
        points = np.array([geometry.centroid.coords[0] for geometry in self.assets.geometries])
        return np.column_stack(~self.fires.landscape.grid.transform @ points.T)


class _CellCounts:
    """A batch's flames and flow, by cell. Pages that no fire needs are never touched."""

    def __init__(self, size: int) -> None:
        self.places, self.cells = np.zeros((2, size), np.int32)
        self.flames = np.zeros((size, FLAME_CLASSES), np.uint8)
        self.flow, self.used = np.zeros(size, np.int64), 0

    def add(self, burn: Burn, classes: NDArray[np.uint8]) -> None:
        totals = self.places, self.cells, self.flames, self.flow
        self.used = _add_fire(burn.cells, classes, downstream(burn), *totals, self.used)

    def sparse(self) -> Arrays:
        flow = self.flow[: self.used]
        return {
            "cells": self.cells[: self.used],
            "flames": self.flames[: self.used],
            "flow": flow.astype(np.min_scalar_type(flow.max(initial=0))),
        }


def of_ground(tally: Arrays, prefix: str) -> Arrays:
    return {name.removeprefix(prefix): v for name, v in tally.items() if name.startswith(prefix)}


def _add_batch(totals: Arrays, batch: Arrays) -> None:
    for prefix in ("", TREATED):
        total, own = of_ground(totals, prefix), of_ground(batch, prefix)
        if own:
            total["fires"][int(batch["first"]) :][: len(own["fires"])] = own["fires"]
            flow = own["flow"].astype(np.int64)
            _add_cells(total["flames"], total["flow"], own["cells"], own["flames"], flow)
            for name in _BY_ASSET:
                total[name] += own[name]
            for name in own.keys() & {"gained_cells", "gained_assets"}:
                np.add.at(total[name], own[name], 1)


@kernel
def _any_of(marked: Mask, cells: NDArray[np.int32]) -> bool:
    found = False
    for cell in cells:
        found |= marked[cell]
    return found


@kernel
def _add_fire(
    burned: NDArray[np.int32],
    classes: NDArray[np.uint8],
    beyond: Floats,
    places: NDArray[np.int32],
    cells: NDArray[np.int32],
    flames: NDArray[np.uint8],
    flow: Integers,
    used: int,
) -> int:
    """A cell takes the next free place, counted from 1, when it first burns."""
    for index, cell in enumerate(burned):
        if not places[cell]:
            cells[used] = cell
            used += 1
            places[cell] = used
        flames[places[cell] - 1, classes[index]] += 1
        flow[places[cell] - 1] += int(beyond[index])
    return used


@kernel
def _add_cells(
    all_flames: NDArray[np.uint32],
    all_flow: Integers,
    cells: NDArray[np.int32],
    flames: NDArray[np.uint8],
    flow: Integers,
) -> None:
    for place, cell in enumerate(cells):
        all_flow[cell] += flow[place]
        for rank in range(FLAME_CLASSES):
            all_flames[cell, rank] += flames[place, rank]
