"""Patches whose change looks like smoke, each judged by a close look and by its last minutes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.special import expit, logit

from emberline.detect.boxes import Box, Rectangle, find_boxes
from emberline.detect.detector import Detector
from emberline.detect.tiles import view_of
from emberline.detect.watch.alerts import Sighting
from emberline.detect.watch.view import Learned
from emberline.runtime.arrays import Mask

# In log odds: change makes a hint from the first of these, and is judged from the second.
_HINT, _WORTH_A_LOOK = -1.5, 1.0
# No one step or rival counts beyond these log odds, nor a close look beyond the last.
_FAINTEST, _STRONGEST_RIVAL, _SUREST_LOOK = -3.0, 3.0, 1.0
_LASTING_STEPS = 3
_CALM_LEVELS = 1.5
# Where the view is blown out beyond this luma, a change of exposure cannot be undone.
_GLARE_LUMA, _GLARE_DOUBT = 205.0, 3.0

MOST_LOOKS = 3
# A close look is this many times as wide as its patch, and at least this share of the picture.
_AROUND, _NARROWEST = 2.5, 0.15
_SURROUNDINGS_CELLS, _OWN_CELLS = 12, 6


class Clues(NamedTuple):
    """What speaks for smoke in a patch, and what against.

    `lasting` is the mean of its log odds over the last steps, and `look` the detector's. `restless`
    counts how often the change around it doubles from calm. `rivals` are the highest log odds that
    the rest of the view has lately had: where clouds or flare mimic smoke, a patch must be plainer.
    """

    lasting: float
    look: float
    restless: float
    rivals: float
    is_in_glare: bool


class Weights(NamedTuple):
    """Of the clues, beside 1 for `lasting`. `even` is the evidence at which a score is one half."""

    look: float
    restless: float
    rivals: float
    even: float

    def score(self, clues: Clues) -> float:
        doubt = self.restless * clues.restless + self.rivals * clues.rivals
        doubt += _GLARE_DOUBT * clues.is_in_glare
        return float(expit(clues.lasting + self.look * clues.look - doubt - self.even))


WEIGHTS = Weights(look=0.4, restless=2, rivals=1, even=3.25)
"""As `benchmarks/watch_skill.py` chooses them on real sequences, allowing one false alert."""


class Candidate(NamedTuple):
    """A patch that has no `clues` is too faint to judge, and is only a hint."""

    box: Box
    clues: Clues | None


def changing_smoke(
    picture: Image.Image, learned: Learned, detector: Detector
) -> tuple[list[Candidate], Mask]:
    """The patches whose change looks like smoke, and their cells."""
    marked, candidates = learned.odds >= _HINT, []
    patches = find_boxes("smoke", marked, learned.odds, picture.size)
    for rank, patch in enumerate(sorted(patches, key=lambda patch: -patch.score)):
        is_judged = rank < MOST_LOOKS and patch.score >= _WORTH_A_LOOK
        clues = _clues(picture, patch, learned, detector) if is_judged else None
        candidates.append(Candidate(patch, clues))
    return candidates, marked


def judged(
    candidates: Sequence[Candidate], threshold: float, weights: Weights = WEIGHTS
) -> list[Sighting]:
    """Sightings and hints, surest first."""
    boxes = [replace(box, score=weights.score(clues) if clues else 0) for box, clues in candidates]
    boxes.sort(key=lambda box: -box.score)
    return [Sighting(box, box.score < threshold, is_slow=True) for box in boxes]


def _clues(picture: Image.Image, patch: Box, learned: Learned, detector: Detector) -> Clues:
    rows, columns = learned.odds.shape
    x0, y0, x1, y1 = map(round, patch.bounds.scaled(columns / picture.width, rows / picture.height))
    own = np.zeros((rows, columns), bool)
    own[y0 : y1 + 1, x0 : x1 + 1] = True
    steps = np.array([*learned.earlier_odds, learned.odds])
    elsewhere = steps[:, ~ndimage.maximum_filter(own, 2 * _OWN_CELLS + 1)]
    around = learned.difference[ndimage.maximum_filter(own, 2 * _SURROUNDINGS_CELLS + 1) & ~own]
    stir = float(np.quantile(np.abs(around - np.median(around)), 0.75)) if around.size else 0
    darker = np.minimum(learned.luma, learned.luma - learned.difference)
    return Clues(
        lasting=float(steps[-_LASTING_STEPS:, own].max(axis=1, initial=_FAINTEST).mean()),
        look=min(_close_look(picture, patch, detector), _SUREST_LOOK),
        restless=math.log2(max(stir / _CALM_LEVELS, 1)),
        rivals=min(float(elsewhere.max(axis=1, initial=_FAINTEST).mean()), _STRONGEST_RIVAL),
        is_in_glare=bool(darker[own & (learned.odds >= patch.score - 1)].mean() > _GLARE_LUMA),
    )


def _close_look(picture: Image.Image, patch: Box, detector: Detector) -> float:
    """The detector's log odds of smoke, with the patch enlarged from the frame's own pixels."""
    (x0, y0, x1, y1), (width, height) = patch.bounds, picture.size
    side = min(max(_AROUND * max(x1 - x0, y1 - y0), _NARROWEST * width), width, height)
    left = min(max((x0 + x1 - side) / 2, 0), width - side)
    top = min(max((y0 + y1 - side) / 2, 0), height - side)
    part = Rectangle(left, top, min(left + side, width), min(top + side, height))
    answer = detector.model.answer(view_of(picture, part), True)
    return float(
        logit(answer.probabilities[detector.card.classes.index("smoke")].clip(1e-6, 0.999))
    )
