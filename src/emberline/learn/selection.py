"""Choosing C and σ by cross-validation on whole groups, such as spatial blocks or fires."""

from collections.abc import Iterator, Sequence
from typing import TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from emberline.learn.calibration import platt_scaling
from emberline.learn.classifier import LeastSquaresClassifier
from emberline.learn.expansion import sigmoid
from emberline.learn.lssvm import LSSVMClassifier
from emberline.learn.ridge import Ridge, one_blas_thread
from emberline.learn.samples import Samples
from emberline.runtime.arrays import Floats, Mask
from emberline.runtime.progress import Progress, silent

Learner = TypeVar("Learner", bound=LeastSquaresClassifier)
Settings = dict[str, float]

C_VALUES = (0.01, 0.1, 1.0, 10.0, 100.0)
SIGMAS = (8.0, 4.0, 2.0, 1.0, 0.5)
_SEARCH_RANK = 250


def tuned(
    learner: Learner,
    features: ArrayLike,
    positive: ArrayLike,
    groups: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    c_values: Sequence[float] = C_VALUES,
    sigmas: Sequence[float] = SIGMAS,
) -> Learner:
    """An unfitted copy of `learner` with the C, and for an LSSVM the σ, of least held-out Brier.

    The default `sigmas` suit standardised features. Each σ costs one pass over the rows, which
    all folds and every C then share.
    """
    rows = np.asarray(features, dtype=np.float64)
    weights = np.ones(len(rows)) if sample_weight is None else np.asarray(sample_weight, float)
    samples = Samples.merged(rows, positive, weights, groups)
    with one_blas_thread():
        scored = [
            (_calibrated(ridge.held_out(settings["C"]), samples)[0], settings)
            for settings, ridge in _trials(learner, samples, c_values, sigmas)
        ]
    return cast(Learner, clone(learner).set_params(**_least(scored)))


def tuned_and_tested(
    learner: Learner,
    samples: Samples,
    c_values: Sequence[float] = C_VALUES,
    sigmas: Sequence[float] = SIGMAS,
    progress: Progress = silent,
) -> tuple[Learner, Floats]:
    """What `tuned` gives, and each sample's chance by nested cross-validation on 3 folds or more.

    A sample's low-rank model owes its fold's labels nothing, not even its C and σ.
    """
    folds, rows = samples.folds, np.arange(len(samples.targets))
    assert folds is not None
    scored, least, chance = [], np.full(folds.max() + 1, np.inf), np.empty(len(folds))
    steps = len(c_values) * (len(sigmas) if isinstance(learner, LSSVMClassifier) else 1)
    with one_blas_thread():
        for settings, ridge in _trials(learner, samples, c_values, sigmas):
            outputs = ridge.held_out_twice(settings["C"])
            scored.append((_calibrated(outputs[folds, rows], samples)[0], settings))
            for fold, inner in enumerate(outputs):
                held = folds == fold
                brier, chances = _calibrated(inner, samples, ~held)
                if brier < least[fold]:
                    least[fold], chance[held] = brier, chances[held]
            progress("Cross-validating", len(scored), steps)
    return cast(Learner, clone(learner).set_params(**_least(scored))), chance


def _trials(
    learner: LeastSquaresClassifier,
    samples: Samples,
    c_values: Sequence[float],
    sigmas: Sequence[float],
) -> Iterator[tuple[Settings, Ridge]]:
    trial, shapes = clone(learner), [Settings()]
    if isinstance(learner, LSSVMClassifier):
        trial.set_params(exact=False, rank=min(learner.rank, _SEARCH_RANK))
        shapes = [{"sigma": sigma} for sigma in sigmas]
    for shape in shapes:
        ridge = trial.set_params(**shape).ridge_problem(samples)
        yield from (({"C": c, **shape}, ridge) for c in c_values)


def _calibrated(
    outputs: Floats, samples: Samples, rows: Mask | slice = slice(None)
) -> tuple[float, Floats]:
    """The Brier score of `rows`, and every sample's chance, when calibrated on those rows."""
    targets, weights = samples.targets[rows], samples.weights[rows]
    slope, intercept = platt_scaling(outputs[rows], targets, weights)
    chances = sigmoid(slope * outputs + intercept)
    return float(np.average((chances[rows] - (targets > 0)) ** 2, weights=weights)), chances


def _least(scored: Sequence[tuple[float, Settings]]) -> Settings:
    return min(scored, key=lambda pair: pair[0])[1]
