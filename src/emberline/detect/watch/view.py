"""One fixed view of a camera: what it remembers, and what changes in each new frame of it."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from emberline.detect.watch.background import Background, brightening, luma_of
from emberline.detect.watch.change import CELL_PX, smoke_odds, working_levels, working_size
from emberline.detect.watch.landmarks import landmarks_of
from emberline.runtime.arrays import Floats32

STEP_S = 25.0
"""Distant smoke changes little in less time, so frames in between are not learned."""
STALE_S = 1800.0
_LANDMARKS_SHARE = 0.3
# A video of one picture differs from frame to frame by less than this, on average.
_FROZEN_LEVELS = 0.3
_JUDGED_STEPS = 10
_NO_SMOKE = -20.0


@dataclass(frozen=True)
class Glance:
    """A frame at its working size."""

    picture: Image.Image
    levels: Floats32
    landmarks: Floats32

    @classmethod
    def at(cls, picture: Image.Image) -> "Glance":
        levels = working_levels(picture, working_size(picture.size))
        return cls(picture, levels, landmarks_of(luma_of(levels)))


@dataclass(frozen=True)
class Learned:
    """For each cell, the log odds of smoke now and in the last steps, its luma, and its gain."""

    odds: Floats32
    earlier_odds: list[Floats32]
    luma: Floats32
    difference: Floats32


@dataclass(frozen=True)
class ViewChange:
    """Maps of the frame's cells, in levels of luma that neither exposure nor shake explains.

    `stir` is since the last frame, and `strangeness` is from the view's usual look. In a frame
    that is `learned`, the `stir` also goes back to the last such frame.
    """

    stir: Floats32
    strangeness: Floats32
    learned: Learned | None


class View:
    """It `is_frozen` for as long as every frame has been the same picture."""

    def __init__(self, glance: Glance, now_s: float) -> None:
        self.landmarks, self.is_frozen = glance.landmarks, True
        self._begin(glance, now_s)

    def _begin(self, glance: Glance, now_s: float) -> None:
        self._background = Background(glance.levels)
        self._last = np.rint(luma_of(glance.levels)).astype(np.uint8)
        self._odds = deque[NDArray[np.float16]](maxlen=_JUDGED_STEPS - 1)
        self._seen_s = self._learned_s = now_s
        self._has_news = self._skipped = False

    def change(self, glance: Glance, shift: tuple[float, float], now_s: float) -> ViewChange | None:
        """The frame lies `shift` down and right, as shares of it. None if it cannot be compared."""
        back = -np.multiply(shift, self.landmarks.shape)
        steadied = ndimage.shift(glance.landmarks, back, order=1)
        self.landmarks = self.landmarks + _LANDMARKS_SHARE * (steadied - self.landmarks)
        levels, shape = glance.levels, self._last.shape
        if now_s - self._seen_s > STALE_S or levels[0].size > 1.2 * self._last.size:
            self._begin(glance, now_s)
            return None
        if levels[0].shape != shape:
            levels = working_levels(glance.picture, (shape[1], shape[0]))
        down, right = (round(share * side) for share, side in zip(shift, shape, strict=True))
        levels = _moved(levels, -down, -right)
        last, luma = self._last.astype(np.float32), np.rint(luma_of(levels))
        self._last, self._seen_s = luma.astype(np.uint8), now_s
        differing = float(np.abs(luma - last).mean())
        self.is_frozen &= differing < _FROZEN_LEVELS
        self._has_news |= differing > 0
        stir, learned = _in_cells(brightening(last, luma)), None
        if self._has_news and now_s - self._learned_s >= STEP_S:
            earlier = self._background.last_difference
            odds = smoke_odds(self._background.learn(levels, now_s - self._learned_s))
            learned = Learned(
                _in_frame(odds, down, right, _NO_SMOKE),
                [_in_frame(each.astype("f4"), down, right, _NO_SMOKE) for each in self._odds],
                _in_frame(_reduced(luma), down, right),
                _in_frame(_reduced(self._background.last_difference), down, right),
            )
            if self._skipped:
                stir = np.maximum(stir, _in_cells(self._background.last_difference - earlier))
            self._odds.append(odds.astype(np.float16))
            self._learned_s, self._has_news = now_s, False
        self._skipped = learned is None
        strangeness = _in_cells(self._background.last_difference)
        return ViewChange(
            _in_frame(stir, down, right), _in_frame(strangeness, down, right), learned
        )


def _moved(levels: Floats32, down: int, right: int) -> Floats32:
    """What comes in at an edge is a copy of that edge."""
    for axis, by in ((1, down), (2, right)):
        if by:
            levels = levels.take(np.arange(levels.shape[axis]) - by, axis, mode="clip")
    return levels


def _in_cells(difference: Floats32) -> Floats32:
    """Its size in each cell, after averaging out some of the noise."""
    return _reduced(np.abs(_reduced(difference, 2)), CELL_PX // 2)


def _reduced(values: Floats32, factor: int = CELL_PX) -> Floats32:
    return np.asarray(Image.fromarray(values).reduce(factor))


def _in_frame(cells: Floats32, down: int, right: int, unseen: float = 0.0) -> Floats32:
    """Cells of the view where they lie in the frame, without those that the frame lacks."""
    if max(abs(down), abs(right)) < CELL_PX / 2:
        return cells
    moved: Floats32 = ndimage.shift(cells, (down / CELL_PX, right / CELL_PX), order=0, cval=unseen)
    return moved
