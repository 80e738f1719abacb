"""Training the paper's susceptibility model on past fires."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.metrics import brier_score_loss, roc_auc_score

from emberline import __version__
from emberline.learn import selection
from emberline.learn.classifier import LeastSquaresClassifier
from emberline.learn.elm import ELMClassifier
from emberline.learn.lssvm import LSSVMClassifier
from emberline.learn.samples import Samples, folds_of
from emberline.runtime.errors import InputError
from emberline.runtime.progress import Progress, silent
from emberline.spread import automaton_fit
from emberline.spread.burn_samples import (
    LEAST_CELLS,
    LEAST_FIRES_TO_HOLD_OUT,
    BurnSamples,
    burn_samples,
)
from emberline.spread.factors import default_factors
from emberline.spread.model_file import SpreadModel
from emberline.spread.past_fire import PastFire

MOST_SAMPLES = 200_000
MOST_EXACT_SAMPLES = 50_000


@dataclass(frozen=True)
class TrainingOptions:
    """`c` and `sigma` are cross-validated if None. No `factors` means those that all fires map."""

    learner: str = "lssvm"
    factors: tuple[str, ...] = ()
    exact: bool = False
    c: float | None = None
    sigma: float | None = None
    samples: int = 25_000
    seed: int = 0

    def __post_init__(self) -> None:
        most = MOST_EXACT_SAMPLES if self.exact else MOST_SAMPLES
        if self.learner not in ("lssvm", "elm"):
            raise InputError(f"--learner must be lssvm or elm, not {self.learner!r}.")
        if self.learner == "elm" and (self.exact or self.sigma is not None):
            raise InputError("--exact and --sigma belong to the LSSVM. Leave them out for the ELM.")
        for option, value in ("--c", self.c), ("--sigma", self.sigma):
            if value is not None and not 1e-3 <= value <= 1e4:
                raise InputError(f"{option} must be from 0.001 to 10000, not {value:g}.")
        if not 2 * LEAST_CELLS <= self.samples <= most:
            raise InputError(f"--samples must be from {2 * LEAST_CELLS} to {most:,}.")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"--seed must be from 0 to {2**32 - 1}.")


def train_susceptibility(
    fires: Sequence[PastFire], options: TrainingOptions, progress: Progress = silent
) -> SpreadModel:
    """Fit p, score it on held-out ground, and fit the automaton's settings to the same fires."""
    if options.samples < 2 * LEAST_CELLS * len(fires):
        raise InputError(
            f"{len(fires)} fires need --samples {2 * LEAST_CELLS * len(fires)} or more."
        )
    factors = options.factors or default_factors([fire.landscape for fire in fires])
    samples = burn_samples(fires, tuple(dict.fromkeys(factors)), options.samples, options.seed)
    learner, scores = _fitted(samples, options, progress)
    model = SpreadModel(
        "susceptibility",
        samples.factors,
        samples.scaling,
        learner.expansion_,
        classes=samples.classes,
    )
    settings, replayed = _automaton_settings(fires, model, progress)
    provenance = {
        "emberline": __version__,
        "fires": [fire.name for fire in fires],
        "samples": len(samples.burned),
        "seed": options.seed,
        "learner": options.learner,
        "exact": options.exact,
        **{name: value for name, value in learner.get_params().items() if name in ("C", "sigma")},
        "held_out": "fires" if len(fires) >= LEAST_FIRES_TO_HOLD_OUT else "spatial blocks",
        **scores,
        **replayed,
    }
    return replace(model, settings=settings, provenance=provenance)


def _fitted(
    samples: BurnSamples, options: TrainingOptions, progress: Progress
) -> tuple[LeastSquaresClassifier, dict[str, float]]:
    """The learner with the best C and σ, and its scores on held-out ground."""
    learner: LeastSquaresClassifier = (
        LSSVMClassifier(exact=options.exact, random_state=options.seed)
        if options.learner == "lssvm"
        else ELMClassifier(random_state=options.seed)
    )
    rows = samples.scaling.apply(samples.features).astype(np.float64)
    table = rows, samples.burned, samples.weights, samples.groups
    folds = folds_of(samples.groups)
    if folds.max() < 2 or any(len(set(samples.burned[folds != k])) < 2 for k in set(folds)):
        raise InputError("Too few cells were sampled to cross-validate. Give more --samples.")
    merged = Samples.merged(*table)
    c_values = [options.c] if options.c else selection.C_VALUES
    sigmas = [options.sigma] if options.sigma else selection.SIGMAS
    learner, chance = selection.tuned_and_tested(learner, merged, c_values, sigmas, progress)
    progress("Fitting the model", 0, 1)
    learner.fit(*table)
    progress("Fitting the model", 1, 1)
    burned = merged.targets > 0
    return learner, {
        "auc": float(roc_auc_score(burned, chance, sample_weight=merged.weights)),
        "brier": float(brier_score_loss(burned, chance, sample_weight=merged.weights)),
    }


def _automaton_settings(
    fires: Sequence[PastFire], model: SpreadModel, progress: Progress
) -> tuple[dict[str, float], dict[str, Any]]:
    """The settings that the fires allow to be fitted, and what they were fitted on."""
    replays = [automaton_fit.Replay.of(fire, model) for fire in fires if fire.start]
    replays = [replay for replay in replays if replay.new_cells]
    if not replays:
        return {}, {}
    alpha, beta = automaton_fit.fit_threshold(replays, progress=progress)
    settings = {"alpha": alpha, "beta": beta}
    if ratios := automaton_fit.pace_ratios(replays, alpha, beta):
        settings["rate_factor"] = automaton_fit.rate_factor(ratios)
    return settings, {"replayed": [replay.fire.name for replay in replays]}
