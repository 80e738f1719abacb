"""The pixel at which a plume leaves the ground, far more closely than its box gives it.

The detector's mask says which smoke is meant. An earlier frame of the same view then shows just
which pixels that smoke has veiled, and the plume's foot is their lowest, most upwind corner.
"""

import math
from itertools import product
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from emberline.detect.boxes import Box, Rectangle
from emberline.runtime.arrays import Floats32, Mask

_LONGEST_CROP_PX = 640
_SWAY_PX = 4
# A pixel is veiled if it has gone this share of the way to the smoke's colour.
_VEILED = 0.3
# For a plume that lies flat, a pixel upwind counts as much as this many pixels lower.
_UPWIND = 0.8
_FOOT_SHARE = 0.02
# How many levels redder than green a flame is, beyond its surroundings.
_FLAME_RED = 8


class Base(NamedTuple):
    """x and y in the picture, and their standard errors. With `flames`, the fire itself shows."""

    pixel: tuple[float, float]
    error_px: tuple[float, float]
    flames: bool = False


def find_base(picture: Image.Image, box: Box, mask: Mask, before: Image.Image | None) -> Base:
    """`mask` is the detector's, and `before` the same view before the smoke was seen."""
    side = max(picture.size)
    around = np.clip(box.bounds.grown(0.05 * side), 0, picture.size * 2).round().tolist()
    crop = Rectangle(*around)
    step = max(1, int(max(crop.x1 - crop.x0, crop.y1 - crop.y0) / _LONGEST_CROP_PX + 0.5))

    def cut(image: Image.Image) -> Floats32:
        return np.asarray(image.reduce(step, tuple(map(int, crop))), np.float32)

    now, marked = cut(picture), cut(_within(mask, box.bounds)) > 127
    if not marked.any():
        return Base(box.base, (0.03 * side, 0.01 * side))
    ground = _ground_around(marked)
    earlier = _matched(cut(before), now, ground) if before and ground.any() else None
    veiled = None if earlier is None else _veiled(now, earlier, marked, ground)
    plume = _smoke_coloured(now, marked, ground) if veiled is None else veiled
    lean = float(np.clip(_lean(marked) + _lean(plume), -1, 1))
    (x, y, width), (rough_x, rough_y, _) = _foot(plume, lean), _foot(marked, lean)
    # The more that the two disagree, the less sure is either.
    across, up = math.hypot(3, width / 4, (x - rough_x) / 3), 1.5
    if veiled is None:
        across, up = math.hypot(across, 0.01 * side / step), math.hypot(3, (y - rough_y) / 4)
    flames = None if earlier is None else _flames(now, earlier, marked, (x, y), 0.07 * side / step)
    if flames is not None:
        x, y, across, up = flames
    pixel = (float(crop.x0 + step * x), float(crop.y0 + step * y))
    return Base(pixel, (step * across, step * up), flames is not None)


def _within(mask: Mask, bounds: Rectangle) -> Image.Image:
    """Other fires in the picture are left out."""
    corners = tuple(round(edge) for edge in bounds)
    own = Image.new("L", mask.shape[::-1])
    own.paste(Image.fromarray(mask).crop(corners), corners[:2])
    return own


def _ground_around(marked: Mask) -> Mask:
    """What is clear of the plume, from its foot down. Higher up there are clouds, which move."""
    ground: Mask = ~ndimage.maximum_filter(marked, 15)
    ground[: int(np.quantile(np.nonzero(marked)[0], 0.95))] = False
    return ground


def _veiled(now: Floats32, before: Floats32, marked: Mask, ground: Mask) -> Mask | None:
    """None if the smoke does not stand out among the changes between the frames."""
    now, before = (ndimage.gaussian_filter(each, (0.8, 0.8, 0)) for each in (now, before))
    change = np.linalg.norm(now - before, axis=-1)
    noise = max(1.3 * float(np.quantile(change[ground], 0.25)), 1.0)
    thickest = np.quantile(change[marked], 0.9)
    if thickest < 4 * noise:
        return None
    # A shadow, the smoke's own or a cloud's, takes the ground away from the smoke's colour.
    colour = np.median(now[marked & (change >= thickest)], axis=0)
    towards = colour - before
    share = ((now - before) * towards).sum(axis=-1) / ((towards**2).sum(axis=-1) + noise**2)
    near = ndimage.maximum_filter(marked, max(marked.shape) // 8)
    veiled = near & (share > _VEILED) & (change > 3 * noise)
    return _main_patches(veiled, marked)


def _flames(
    now: Floats32, before: Floats32, marked: Mask, foot: tuple[float, float], reach: float
) -> tuple[float, float, float, float] | None:
    """The middle of new, small, red spots near the foot, and its errors. Autumn leaves are old."""
    red, was_red = (each[..., 0] - each[..., 1] for each in (now, before))
    usual = np.maximum(ndimage.uniform_filter(red, 15), 2 * ndimage.maximum_filter(was_red, 3))
    ys, xs = np.nonzero(
        (red - usual.clip(0) > _FLAME_RED)
        & (now[..., 0] > np.maximum(before[..., 0], now[..., 2]) + _FLAME_RED)
        & ndimage.maximum_filter(marked, 15)
    )
    near = np.hypot(xs - foot[0], 2 * (ys - foot[1])) < 1.5 * reach
    xs, ys = xs[near] + 0.5, ys[near] + 0.5
    if len(xs) < 4:
        return None
    return xs.mean(), ys.mean(), math.hypot(2, xs.std() / 2), math.hypot(1.5, ys.std() / 2)


def _smoke_coloured(now: Floats32, marked: Mask, ground: Mask) -> Mask:
    """With one frame to go by: the part of the mask that is more like smoke than like ground."""
    if not ground.any():
        return marked
    now = ndimage.gaussian_filter(now, (1, 1, 0))
    unlike_ground = np.linalg.norm(now - np.median(now[ground], axis=0), axis=-1)
    smoky = marked & (unlike_ground > 0.7 * np.quantile(unlike_ground[marked], 0.75))
    plume = _main_patches(smoky, marked)
    return marked if plume is None else plume


def _main_patches(pixels: Mask, marked: Mask) -> Mask | None:
    """The large patches of `pixels` that lie in the mask, if they make up a fair part of it."""
    patches, _ = ndimage.label(ndimage.binary_opening(pixels))
    overlaps = np.bincount(patches[marked], minlength=2)[1:]
    if overlaps.sum() < 0.05 * marked.sum():
        return None
    return np.isin(patches, 1 + np.flatnonzero(overlaps >= 0.1 * overlaps.max()))


def _matched(before: Floats32, now: Floats32, ground: Mask) -> Floats32:
    """The earlier frame, moved as the mast has swayed and exposed as the camera now is."""
    before = before * np.median((now[ground] + 1) / (before[ground] + 1), axis=0)
    rows, columns = (places[::7] for places in np.nonzero(ground))
    padded = np.pad(before, ((_SWAY_PX,) * 2, (_SWAY_PX,) * 2, (0, 0)), "edge")
    top, left = min(
        product(range(2 * _SWAY_PX + 1), repeat=2),
        key=lambda at: np.abs(padded[rows + at[0], columns + at[1]] - now[rows, columns]).mean(),
    )
    matched: Floats32 = padded[top : top + now.shape[0], left : left + now.shape[1]]
    return matched


def _lean(plume: Mask) -> float:
    """How far right its top lies for each pixel up. Slopes and shadows mislead lower down."""
    ys, xs = np.nonzero(plume)
    top = ys <= np.quantile(ys, 0.2)
    return float((xs[top].mean() - xs.mean()) / (ys.mean() - ys[top].mean() + 1))


def _foot(plume: Mask, lean: float) -> tuple[float, float, float]:
    """x, y and width. The very lowest part of a leaning plume may be far downwind of the fire."""
    ys, xs = np.nonzero(plume)
    depth = ys - _UPWIND * lean * xs
    foot = depth >= np.quantile(depth, 1 - _FOOT_SHARE)
    x = np.sort(xs[foot])[foot.sum() // 2]
    return x + 0.5, float(ys[foot & (xs == x)].max()), float(np.ptp(xs[foot]))
