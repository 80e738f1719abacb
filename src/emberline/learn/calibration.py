"""From a classifier's output to a probability."""

import numpy as np
from scipy.optimize import minimize

from emberline.learn.expansion import sigmoid
from emberline.runtime.arrays import Floats

# Held-out outputs with no skill slope slightly the wrong way, which must not reverse the model.
_LEAST_SLOPE = 1e-3


def platt_scaling(outputs: Floats, targets: Floats, weights: Floats) -> tuple[float, float]:
    """The slope and intercept of sigmoid(slope × output + intercept) that best fit ±1 targets.

    The targets are softened by one sample each way (Platt 1999), so separable data stay finite.
    """
    positive = targets > 0
    softened = np.where(positive, 1 - 1 / (positive.sum() + 2), 1 / ((~positive).sum() + 2))
    share = weights / weights.sum()

    def loss(line: Floats) -> tuple[float, Floats]:
        log_odds = line[0] * outputs + line[1]
        excess = share * (sigmoid(log_odds) - softened)
        # log(1 + exp(x)), which `np.logaddexp` takes three times as long over.
        softplus = np.maximum(log_odds, 0) + np.log1p(np.exp(-np.abs(log_odds)))
        value = np.sum(share * (softplus - softened * log_odds))
        return float(value), np.array([np.sum(excess * outputs), excess.sum()])

    best = minimize(loss, [2.0, 0.0], jac=True, bounds=[(_LEAST_SLOPE, None), (None, None)])
    return float(best.x[0]), float(best.x[1])
