"""The least-squares support vector machine (Suykens and Vandewalle 1999)."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_random_state

from emberline.learn.classifier import LeastSquaresClassifier
from emberline.learn.exact import solve_exactly
from emberline.learn.expansion import KernelExpansion
from emberline.learn.rbf import nystrom_basis, pivoted_centres
from emberline.learn.ridge import Ridge
from emberline.learn.samples import Samples
from emberline.runtime.arrays import Floats

_PRECONDITIONER_RANK = 1000
_LEAST_ROWS_PER_CENTRE = 5


class LSSVMClassifier(LeastSquaresClassifier):
    """A two-class LSSVM with the kernel exp(−‖x − x′‖² / 2σ²). Scale the features first.

    By default the solution is sought on at most `rank` centres picked from the rows, or on the
    given `centres`. With `exact`, every row is a centre and the paper's Eq. 10 is solved, in
    memory that grows with the rows, not their square; calibration then still takes its held-out
    outputs from a low-rank fit. `calibrate=False` gives the plain sigmoid of Eq. 12.

    The fitted `expansion_` is a `KernelExpansion`.
    """

    def __init__(
        self,
        C: float = 1.0,
        sigma: float = 1.0,
        *,
        rank: int = 400,
        centres: ArrayLike | None = None,
        exact: bool = False,
        calibrate: bool = True,
        random_state: int | np.random.RandomState | None = 0,
    ):
        self.C = C
        self.sigma = sigma
        self.rank = rank
        self.centres = centres
        self.exact = exact
        self.calibrate = calibrate
        self.random_state = random_state

    def _fit_expansion(self, samples: Samples) -> tuple[KernelExpansion, Ridge]:
        centres = self._centres_for(samples.features)
        basis, whitening = nystrom_basis(samples.features, centres, self.sigma)
        ridge = Ridge(basis, samples.targets, samples.weights, samples.folds)
        if self.exact:
            centres = samples.features
            coefficients, bias = solve_exactly(samples, basis, self.C, self.sigma)
        else:
            weights, bias = ridge.solve(self.C)
            coefficients = whitening @ weights
        return KernelExpansion(
            centres=centres, coefficients=coefficients, bias=bias, sigma=float(self.sigma)
        ), ridge

    def _centres_for(self, features: Floats) -> Floats:
        if not self.sigma > 0 or self.rank < 1:
            raise ValueError(f"sigma and rank must be positive, not {self.sigma} and {self.rank}.")
        if self.centres is None:
            rank = max(self.rank, _PRECONDITIONER_RANK) if self.exact else self.rank
            random = check_random_state(self.random_state)
            return pivoted_centres(features, self.sigma, rank, random)
        if self.exact:
            raise ValueError("The exact solution's centres are its rows: give no `centres`.")
        centres: Floats = check_array(self.centres, dtype=np.float64, copy=True)
        if centres.shape[1] != features.shape[1]:
            raise ValueError(f"`centres` must have {features.shape[1]} columns, like the features.")
        return centres


def synthetic_centres(features: ArrayLike, count: int, seed: int = 0) -> Floats:
    """At most `count` k-means centres, each the mean of five or more distinct rows.

    A model fitted on these can be shared without sharing any row of its data.
    """
    from sklearn.cluster import KMeans

    rows = np.unique(np.asarray(features, dtype=np.float64), axis=0)
    count = min(count, len(rows) // _LEAST_ROWS_PER_CENTRE)
    clusters = KMeans(count, n_init=1, max_iter=30, random_state=seed).fit(rows)
    shared = np.bincount(clusters.labels_, minlength=count) >= _LEAST_ROWS_PER_CENTRE
    return np.asarray(clusters.cluster_centers_[shared])
