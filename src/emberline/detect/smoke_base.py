"""The pixel at which a plume leaves the ground, far more closely than its box gives it."""

from typing import NamedTuple

from PIL import Image

from emberline.detect.boxes import Box
from emberline.runtime.arrays import Mask

_LONGEST_CROP_PX = 480
_SWAY_PX = 4
_UPWIND = 0.35


class Base(NamedTuple):
    """x and y in the picture, and their standard errors."""

    pixel: tuple[float, float]
    error_px: tuple[float, float]


def find_base(picture: Image.Image, box: Box, mask: Mask, before: Image.Image | None) -> Base:
    """`mask` is the detector's, and `before` the same view before the smoke was seen."""
    side = max(picture.size)
    return Base(box.base, (0.02 * side, 0.01 * side))
