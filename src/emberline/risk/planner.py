"""Choosing breaks, one at a time, for the most loss avoided at the least cost.

How much fire crosses a line says where to look, but not what a break saves, because fire goes
round its ends and embers go over it. So the lines that most fire crosses are only candidates:
each is built in turn, and the fires that meet it are burned again.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emberline.risk.plan_fires import Losses, Route, Routes, SearchJob, in_batches
from emberline.runtime.arrays import Floats, Floats32, Integers
from emberline.runtime.compiled import kernel
from emberline.runtime.journal import Journal
from emberline.runtime.parallel import map_in_order
from emberline.runtime.progress import Progress
from emberline.runtime.seeds import generator
from emberline.spread.breaks import HEADINGS, Break, BreakCutter, Segment
from emberline.spread.front.stencil import REACH
from emberline.spread.perturbations import Burn

LENGTHS = (0.7, 1.5, 3.0)
"""Of candidates, as multiples of the width of a typical damaging fire."""
_SCREENED, _TRIED, _KEPT = 1500, 3, 5
# One fire's narrow first run says nothing of the next fire's, so no cell carries more of a fire.
_MOST_CARRIED = 0.01
# Fire gets round this much of a line from an end that fuel goes on beyond, as a share of its width.
_OUTFLANKED = 0.3
_CAUTION = 0.9
_MOST_BREAKS = 60
_LEAST_STEPS = 4
_BLOCKS_A_SIDE = 64
_SEARCH_STREAM = 2**32


@dataclass(eq=False)
class _Candidate:
    piece: Break
    savings: dict[int, float] = field(default_factory=dict)
    """By fire, for as long as no new break changes that fire."""

    @property
    def merit(self) -> float:
        """The saving less most of its standard error, so that a lucky few fires count little."""
        savings = self.savings.values()
        return (sum(savings) - _CAUTION * math.hypot(*savings)) / self.piece.cost


class Planner:
    """Plans on the first `count` fires of a set. `burns` is how often each cell burned at first.

    `run` does a `SearchJob`'s tasks, `at_once`. The `journal` keeps what each candidate saved.
    """

    def __init__(
        self,
        job: SearchJob,
        count: int,
        cutter: BreakCutter,
        run: Callable[[Routes | Losses], Any],
        at_once: int,
        journal: Journal,
    ) -> None:
        self.fires, self.objective, self.cutter = job.fires, job.objective, cutter
        self._run, self._at_once, self._journal = run, at_once, journal
        self.fuel = job.fires.fuel.copy()
        self.burns = np.zeros(self.fuel.size, np.int32)
        self.chosen: list[Break] = []
        self._random = generator(job.fires.seed, _SEARCH_STREAM)
        self._losses, self._sizes = np.zeros((2, count))
        self._crossing = np.zeros((self.fuel.size, HEADINGS // 2), np.float32)
        rows, columns = (np.arange(size) * _BLOCKS_A_SIDE // size for size in self.fuel.shape)
        self._block = (rows[:, None] * _BLOCKS_A_SIDE + columns).astype(np.int16).ravel()
        self._visits = np.zeros((count, _BLOCKS_A_SIDE**2), bool)

    def plan(self, progress: Progress) -> list[Break]:
        count, budget = len(self._losses), self.cutter.budget.amount
        for done, burn in enumerate(self._follow(range(count), 1), 1):
            self.burns[burn.cells] += 1
            progress("Burning", done, count)
        if not self._losses.any():
            return []
        width_m, left, pool = self._fire_width_m(), budget, list[_Candidate]()
        shares = (LENGTHS[0] / 3, *LENGTHS) if self.objective.assets else LENGTHS
        while True:
            progress("Planning", round(100 * (1 - left / budget)), 100)
            known = {candidate.piece.segment for candidate in pool}
            segments = {s: None for share in shares for s in self._screen(share, width_m, left)}
            pieces = [self.cutter.cut(s, self.fuel, left) for s in segments if s not in known]
            pool += [_Candidate(piece) for piece in pieces if piece.cost]
            self._try(pool)
            pool.sort(key=lambda candidate: -candidate.merit)
            if not pool or pool[0].merit <= 0:
                return self.chosen
            left -= pool[0].piece.cost
            pool = self._build(pool[0].piece, pool[1:], left)

    def _fire_width_m(self) -> float:
        area_ha = np.average(self._sizes, weights=self._losses) * self.objective.cell_area_ha
        shortest_m = self._affordable_m(self.cutter.budget.amount) / _MOST_BREAKS
        across_m = max(self.fuel.shape) * float(self.cutter.step_m.max())
        return max(100 * math.sqrt(area_ha), min(shortest_m / LENGTHS[0], across_m))

    def _affordable_m(self, cost: float) -> float:
        return float(cost * (self.cutter.step_m / self.cutter.step_cost).mean())

    def _screen(self, share: float, width_m: float, left: float) -> Iterator[Segment]:
        """Of many segments at random, and those that carry on a break, the few most crossed."""
        cutter, random = self.cutter, self._random
        length_m = min(share * width_m, self._affordable_m(left))
        steps = int(np.clip(length_m / cutter.step_m.mean(), _LEAST_STEPS, max(self.fuel.shape)))
        busy = np.cumsum(self._crossing[:, :: HEADINGS // 4].clip(0).sum(axis=1), dtype=float)
        middles = np.divmod(
            busy.searchsorted(random.random(_SCREENED) * busy[-1]), self.fuel.shape[1]
        )
        headings = random.integers(HEADINGS, size=_SCREENED)
        starts = np.rint(np.column_stack(middles) - cutter.strides[headings] * steps / 2)
        for row, column, heading, length in (piece.segment for piece in self.chosen):
            ends = np.rint(
                np.outer([0, length - 1], cutter.strides[heading]) + np.array([row, column])
            )
            starts = np.concatenate([starts, np.repeat(ends, HEADINGS, axis=0)])
            headings = np.concatenate([headings, np.tile(np.arange(HEADINGS), 2)])
        scores = self._scores(starts, headings, steps, _OUTFLANKED * width_m / cutter.step_m.mean())
        centres = starts + cutter.strides[headings] * steps / 2
        for _ in range(_TRIED):
            best = int(scores.argmax())
            if scores[best] > 0:
                yield Segment(
                    int(starts[best, 0]), int(starts[best, 1]), int(headings[best]), steps
                )
            apart = np.abs(centres - centres[best]).max(axis=1)
            scores[apart < steps / 3] = 0

    def _scores(self, starts: Floats, headings: Integers, steps: int, outflanked: float) -> Floats:
        """For the cost, the fire that crosses each segment and could not go round its ends."""
        cutter, past = self.cutter, max(round(outflanked / 3), 1)
        earlier = starts - past * cutter.strides[headings]
        cells = cutter.flat(cutter.spines(earlier, headings, steps + 2 * past))
        fuel = (cells >= 0) & self.fuel.ravel()[cells]
        worked, leaks = fuel[:, past:-past], (1 - np.arange(steps) / outflanked).clip(0)
        held = (1 - np.outer(fuel[:, :past].mean(axis=1), leaks)) * worked
        held *= 1 - np.outer(fuel[:, -past:].mean(axis=1), leaks[::-1])
        crossing = self._crossing[cells[:, past:-past], headings[:, None] % (HEADINGS // 2)]
        # A segment that lies mostly over bare ground is cheap, but must still stop something.
        costs = worked.sum(axis=1).clip(steps / 4) * cutter.step_cost[headings]
        return np.asarray((crossing * held).sum(axis=1) * cutter.step_m[headings] / costs)

    def _try(self, pool: list[_Candidate]) -> None:
        built = cells_of(self.chosen)
        asked = [
            Losses([k for k in self._meeting(c.piece) if k not in c.savings], built, c.piece.cells)
            for c in pool
        ]
        journal = self._journal.within(*(np.array(part).tobytes() for part in chain(*asked)))
        found = journal.kept(self._run, asked, self._at_once)
        for candidate, (fires, *_), after in zip(pool, asked, found, strict=True):
            candidate.savings.update(zip(fires, self._losses[fires] - after["losses"], strict=True))

    def _build(self, piece: Break, others: list[_Candidate], left: float) -> list[_Candidate]:
        """Make the break, and return the best of the other candidates that still stand."""
        changed = self._meeting(piece)
        deque(self._follow(changed, -1), 0)
        self.chosen.append(piece)
        self.fuel.flat[piece.cells] = False
        deque(self._follow(changed, 1), 0)
        standing = [
            c for c in others if c.piece.cost <= left and self.fuel.flat[c.piece.cells].all()
        ]
        for candidate in standing:
            for fire in changed:
                candidate.savings.pop(fire, None)
        return standing[:_KEPT]

    def _meeting(self, piece: Break) -> list[int]:
        """The fires that come near a break, and have something to lose."""
        near = self._visits[:, np.unique(self._block[piece.cells])].any(axis=1)
        return list(np.flatnonzero(near & (self._losses > 0)).tolist())

    def _follow(self, numbers: Sequence[int], sign: int) -> Iterator[Burn]:
        """Burn these fires, note where they go, and add or take away what they cross."""
        built, columns = cells_of(self.chosen), self.fuel.shape[1]
        asked = (Routes(batch, built) for batch in in_batches(numbers, self.fires))
        routes: Iterator[Route] = chain.from_iterable(map_in_order(self._run, asked, self._at_once))
        normals_m = self.cutter.along[: HEADINGS // 2, ::-1] * (1, -1) * self.cutter.cell_m
        for fire, (burn, loss, beyond) in zip(numbers, routes, strict=True):
            assert burn.came_from is not None
            self._losses[fire], self._sizes[fire] = loss, len(burn.cells)
            self._visits[fire] = False
            self._visits[fire, self._block[burn.cells]] = True
            carried = sign * np.minimum(beyond, _MOST_CARRIED * beyond[:1].sum())
            _add_crossing(self._crossing, burn.cells, burn.came_from, carried, normals_m, columns)
            yield burn


@kernel
def _add_crossing(
    crossing: Floats32,
    cells: NDArray[np.int32],
    came_from: NDArray[np.int32],
    beyond: Floats,
    normals_m: Floats,
    columns: int,
) -> None:
    """What fire carries into each cell, times how far it steps across a line of each heading."""
    for index in range(1, len(cells)):
        row, column = divmod(cells[index], columns)
        from_row, from_column = divmod(cells[came_from[index]], columns)
        down, across = row - from_row, column - from_column
        if max(abs(down), abs(across)) <= REACH:  # No line stops an ember.
            for heading in range(len(normals_m)):
                step_m = abs(down * normals_m[heading, 0] + across * normals_m[heading, 1])
                crossing[cells[index], heading] += beyond[index] * step_m


def cells_of(pieces: Iterable[Break]) -> Integers:
    return np.concatenate([np.empty(0, np.int64), *(piece.cells for piece in pieces)])
