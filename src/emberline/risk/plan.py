"""A plan of breaks, judged on fires that the planner never saw, beside two simple rivals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from emberline.risk.assets import ValuedAssets
from emberline.risk.plan_fires import Objective, SearchJob, TrialJob, in_batches, marked
from emberline.risk.planner import Planner, cells_of
from emberline.risk.result import mean_and_error
from emberline.risk.simulated_fires import FireSet
from emberline.runtime.arrays import Floats, Floats32, Integers, Mask
from emberline.runtime.journal import NOT_KEPT, Arrays, Journal, add_up
from emberline.runtime.progress import Progress, silent
from emberline.runtime.seeds import generator
from emberline.runtime.workers import LOCAL, Workers
from emberline.spread.breaks import HEADINGS, Break, BreakCutter, Segment
from emberline.spread.perturbations import workers_for
from emberline.spread.risk_settings import Budget

RANDOM_LAYOUTS = 5
PLAN, HIGHEST, RANDOM = "The plan", "Cells of highest burn probability", "Random breaks"
_RANDOM_STREAM = 2**32 + 1
_MOST_RANDOM_TRIES = 2000


class PlanTrial(NamedTuple):
    """Fresh fires. A first axis of 2 is before and after the plan."""

    losses: Floats
    """[fire, layout]: with no breaks, the plan, the highest cells, then each random layout."""
    burns: Integers
    """[2, cell]"""
    fierce: Integers
    """By cell: the burns before the plan whose flames are too long to hold."""
    reached: Integers
    """[2, asset]"""


@dataclass(frozen=True, eq=False)
class BreakPlan:
    fires: FireSet
    assets: ValuedAssets | None
    objective: Objective
    cutter: BreakCutter
    breaks: Sequence[Break]
    trial: PlanTrial
    assumptions: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def cost(self) -> float:
        return sum(piece.cost for piece in self.breaks)

    @property
    def count(self) -> int:
        return len(self.trial.losses)

    @property
    def loss_before(self) -> float:
        return float(self.trial.losses[:, 0].mean())

    @cached_property
    def savings(self) -> dict[str, Floats]:
        """For the plan and each rival, the loss that it takes off each fresh fire."""
        saved = self.trial.losses[:, :1] - self.trial.losses[:, 1:]
        return {PLAN: saved[:, 0], HIGHEST: saved[:, 1], RANDOM: saved[:, 2:].mean(axis=1)}

    def removed(self, layout: str) -> tuple[float, float]:
        """The expected loss that a layout removes from one fire, and its standard error."""
        return mean_and_error(self.savings[layout])

    @cached_property
    def probabilities(self) -> Floats32:
        """Before and after."""
        return (self.trial.burns / self.count).astype(np.float32).reshape(2, *self.fires.fuel.shape)

    @cached_property
    def treated(self) -> Mask:
        return marked(cells_of(self.breaks), self.fires.fuel)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each break, in the order of choosing, with its middle line."""
        cutter, (burns, _) = self.cutter, self.trial.burns
        rows = [
            (
                rank,
                cutter.budget.kind,
                piece.worked.sum() * cutter.step_m[piece.segment.heading] / 1000,
                len(piece.cells) * cutter.grid.cell_area_ha,
                burns[piece.cells].mean() / self.count,
                self.trial.fierce[piece.cells].sum() / max(burns[piece.cells].sum(), 1),
                cutter.line(piece),
            )
            for rank, piece in enumerate(self.breaks, 1)
        ]
        figures = ["length_km", "area_ha", "burn_probability", "share_over_2_4_m"]
        return pd.DataFrame(rows, columns=["rank", "kind", *figures, "geometry"])

    @cached_property
    def asset_table(self) -> pd.DataFrame:
        """A row for each asset, with its chance of fire before and after."""
        assert self.assets
        before, after = self.trial.reached / self.count
        return self.assets.table({"probability_before": before, "probability_after": after})


def make_plan(
    fires: FireSet,
    count: int,
    budget: Budget,
    assets: ValuedAssets | None = None,
    *,
    protect_assets: bool = False,
    workers: Workers = LOCAL,
    journal: Journal = NOT_KEPT,
    progress: Progress = silent,
) -> BreakPlan:
    """Plan on the first `count` fires, and judge on the next `count`."""
    grid = fires.landscape.grid
    objective = Objective(grid.cell_area_ha, assets if protect_assets else None)
    cutter = BreakCutter(grid, budget)
    search = SearchJob(fires, objective, cutter.line_m)
    with workers_for(fires.fuel.size, workers).running(search) as (run, at_once):
        planner = Planner(search, count, cutter, run, at_once, journal)
        breaks = planner.plan(progress)
    treated, random = cells_of(breaks), generator(fires.seed, _RANDOM_STREAM)
    likeliest = np.argsort(-planner.burns, kind="stable")[: len(treated)]
    chance = (random_breaks(breaks, cutter, fires.fuel, random) for _ in range(RANDOM_LAYOUTS))
    layouts = [treated, likeliest, *map(cells_of, chance)]
    fresh = [*in_batches(range(count, 2 * count), fires)]
    job = TrialJob(fires, objective, cutter.line_m, fresh, layouts, assets)
    trial = _judge(job, workers, journal, progress)
    return BreakPlan(fires, assets, objective, cutter, breaks, trial)


def random_breaks(
    like: Sequence[Break], cutter: BreakCutter, fuel: Mask, random: np.random.Generator
) -> list[Break]:
    """Breaks of the same lengths and the same cost in all, centred on fuel anywhere."""
    left, places, fuel = sum(piece.cost for piece in like), np.flatnonzero(fuel), fuel.copy()
    pieces = []
    for steps in islice(cycle(piece.segment.steps for piece in like), _MOST_RANDOM_TRIES):
        if left < cutter.step_cost.min():
            break
        middle, heading = divmod(random.choice(places), fuel.shape[1]), random.integers(HEADINGS)
        row, column = np.rint(middle - cutter.strides[heading] * steps / 2).astype(int)
        pieces.append(cutter.cut(Segment(row, column, int(heading), steps), fuel, left))
        fuel.flat[pieces[-1].cells] = False
        left -= pieces[-1].cost
    return pieces


def _judge(job: TrialJob, workers: Workers, journal: Journal, progress: Progress) -> PlanTrial:
    count, size = sum(map(len, job.batches)), job.fires.fuel.size
    empty = PlanTrial(
        np.zeros((count, 1 + len(job.layouts))),
        np.zeros((2, size), np.int64),
        np.zeros(size, np.int64),
        np.zeros((2, len(job.assets.names) if job.assets else 0), np.int64),
    )

    def add(totals: Arrays, batch: Arrays) -> None:
        totals["losses"][batch["fires"] - job.batches[0][0]] = batch["losses"]
        for name in "burns", "fierce", "reached":
            np.add.at(totals[name].ravel(), batch[name], 1)

    def show(batches: int) -> None:
        progress("Judging on fresh fires", min(batches * len(job.batches[0]), count), count)

    workers = workers_for(size * len(job.layouts), workers)
    journal = journal.within(*(cells.tobytes() for cells in job.layouts))
    return PlanTrial(**add_up(job, len(job.batches), empty._asdict(), add, workers, journal, show))
