"""Weighted ridge regression with a free bias: the solver under the low-rank LSSVM and the ELM."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache
from itertools import combinations_with_replacement
from typing import cast

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from threadpoolctl import ThreadpoolController

from emberline.runtime.arrays import Floats, Integers

_BLOCK_ROWS = 2048
_thread_pools = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager[object]:
    """BLAS threads stall on a busy machine, and their sums' order could change the centres."""
    return cast(AbstractContextManager[object], _thread_pools().limit(limits=1, user_api="blas"))


def row_blocks(count: int, size: int = _BLOCK_ROWS) -> Iterator[slice]:
    """Slices that keep temporary arrays small."""
    return (slice(first, first + size) for first in range(0, count, size))


class Ridge:
    """Minimises ½‖w‖² + ½ C Σ weightᵢ (targetᵢ − w·basisᵢ − b)², for any C after one pass.

    `folds` numbers the rows from 0 for `held_out`. Without it, each row is held out alone.
    """

    def __init__(self, basis: Floats, targets: Floats, weights: Floats, folds: Integers | None):
        self._basis, self._targets, self._weights = basis, targets, weights
        self._leave_one_out = folds is None
        folds = np.zeros(len(targets), np.int64) if folds is None else folds
        folds = np.unique(folds, return_inverse=True)[1]
        self._folds, self._own = range(folds.max() + 1), (folds, np.arange(len(folds)))
        self._moments = np.array(
            [self._moments_of(np.flatnonzero(folds == k)) for k in self._folds]
        )

    def solve(self, c: float) -> tuple[Floats, float]:
        """w and b, fitted on every row."""
        solution = self._solve(self._moments.sum(axis=0), c)
        return solution[:-1], float(solution[-1])

    def held_out(self, c: float) -> Floats:
        """Each row's output from a fit that has not seen it or its fold."""
        if self._leave_one_out:
            return self._left_out_alone(c)
        return np.asarray(self._outputs_without([(fold,) for fold in self._folds], c)[self._own])

    def held_out_twice(self, c: float) -> Floats:
        """[fold, row]: each row's output from a fit that has seen neither its fold nor that one."""
        pairs = list(combinations_with_replacement(self._folds, 2))
        places = np.array(
            [[pairs.index((min(a, b), max(a, b))) for a in self._folds] for b in self._folds]
        )
        own_fold, rows = self._own
        return np.asarray(self._outputs_without(pairs, c)[places[:, own_fold], rows])

    def _outputs_without(self, left_out: Sequence[Sequence[int]], c: float) -> Floats:
        """[fit, row], with one fit for each set of folds."""
        kept = (np.delete(self._moments, folds, axis=0).sum(axis=0) for folds in left_out)
        solutions = np.array([self._solve(moments, c) for moments in kept])
        return np.asarray(solutions[:, :-1] @ self._basis.T + solutions[:, -1:])

    def _left_out_alone(self, c: float) -> Floats:
        """A left-out residual is the fitted one over (1 − leverage)."""
        inverse = np.linalg.inv(self._normal_matrix(self._moments[0], c))
        w, bias = self.solve(c)
        leverage = np.empty(len(self._targets))
        for rows in row_blocks(len(leverage)):
            design = np.column_stack([self._basis[rows], np.ones_like(self._targets[rows])])
            leverage[rows] = self._weights[rows] * np.einsum("ij,ij->i", design @ inverse, design)
        residuals = self._targets - self._basis @ w - bias
        return np.asarray(self._targets - residuals / np.maximum(1 - leverage, 1e-12))

    def _moments_of(self, members: Integers) -> Floats:
        """The weighted products of the columns [basis, 1, target]."""
        moments = np.zeros((self._basis.shape[1] + 2,) * 2)
        for block in row_blocks(len(members)):
            rows = members[block]
            columns = np.column_stack([self._basis[rows], np.ones(len(rows)), self._targets[rows]])
            columns *= np.sqrt(self._weights[rows, None])
            moments += columns.T @ columns
        return moments

    @staticmethod
    def _normal_matrix(moments: Floats, c: float) -> Floats:
        return moments[:-1, :-1] + np.diag([1 / c] * (len(moments) - 2) + [0.0])

    def _solve(self, moments: Floats, c: float) -> Floats:
        return np.asarray(cho_solve(cho_factor(self._normal_matrix(moments, c)), moments[:-1, -1]))
