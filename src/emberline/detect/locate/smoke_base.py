"""The pixel at which a plume leaves the ground, far more closely than its box gives it.

The detector's mask says which smoke is meant. An earlier frame of the same view then shows just
which pixels that smoke has veiled, and the plume's foot is their lowest, most upwind corner.
How it has spread since its first sighting tells upwind from downwind better than its shape does.
Where flames show there, they mark the fire better still.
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
# Boxes' sides wander by this share of the picture. A plume that spreads more outweighs any shape.
_ROUGH_EDGES, _DRIFT_WEIGHT = 0.025, 3.0
_OTHER_END = 0.4
# The share of a plume that is its foot.
_FOOT_SHARE = 0.02
# In a single frame, smoke differs from the ground by at least this share of what thick smoke does.
_UNLIKE = 0.55
# How many levels redder than green a flame is, beyond its surroundings.
_FLAME_RED = 8


class Base(NamedTuple):
    """x and y in the picture, and their standard errors. With `flames`, the fire itself shows."""

    pixel: tuple[float, float]
    error_px: tuple[float, float]
    flames: bool = False


def find_base(
    picture: Image.Image,
    box: Box,
    mask: Mask,
    before: Image.Image | None,
    first_bounds: Rectangle | None = None,
) -> Base:
    """`mask` is the detector's, and `before` the same view before the smoke was first seen."""
    side = max(picture.size)
    around = np.clip(box.bounds.grown(0.05 * side), 0, picture.size * 2)
    x0, y0, x1, y1 = around.astype(int).tolist()
    step = max(1, round(max(x1 - x0, y1 - y0) / _LONGEST_CROP_PX))

    def cut(image: Image.Image) -> Floats32:
        return np.asarray(image.reduce(step, (x0, y0, x1, y1)), np.float32)

    marked = cut(_within(mask, box.bounds)) > 127
    if not marked.any() or not (ground := _ground_around(marked)).any():
        return Base(box.base, (0.03 * side, 0.01 * side))
    now = cut(picture)
    earlier = _matched(cut(before), now, ground) if before else None
    drift = _drift(first_bounds or box.bounds, box.bounds, picture.size)
    (x, y), (across, up), flames = _base_in(now, earlier, marked, ground, side / step, drift)
    return Base((x0 + step * x, y0 + step * y), (step * across, step * up), flames)


def _base_in(
    now: Floats32, before: Floats32 | None, marked: Mask, ground: Mask, side: float, drift: float
) -> Base:
    """In a crop's own pixels, of which the whole picture is `side` long."""
    veiled = None if before is None else _veiled(now, before, marked, ground)
    plume = _smoke_coloured(now, marked, ground) if veiled is None else veiled
    leaning = float(np.clip(_lean(marked) + _lean(plume), -1, 1)) + _DRIFT_WEIGHT * drift
    lean = min(max(leaning, -1), 1)
    (x, y, width), (rough_x, rough_y, _) = _foot(plume, lean), _foot(marked, lean)
    spots = np.argwhere(_flames(now, before, marked, ground))[:, ::-1] + 0.5
    spots = spots[np.hypot(*((spots - (x, y)) * (1, 2)).T) < 0.1 * side]
    if len(spots) >= 4:
        (x, y), (across, up) = np.median(spots, axis=0).tolist(), spots.std(axis=0).tolist()
        return Base((x, y), (math.hypot(2, across / 2), math.hypot(1.5, up / 2)), flames=True)
    # The more that the plume and the mask disagree, the less sure is either.
    across = math.hypot(3, width / 4, (x - rough_x) / 3)
    # A plume that lies flat may rise from its other end, unless it has been seen to spread.
    other_x = _foot(plume, -lean)[0]
    across = math.hypot(
        across, _OTHER_END * (x - other_x) * math.exp(-(max(leaning * lean, 0) ** 2))
    )
    if veiled is None:
        return Base((x, y), (math.hypot(across, 0.018 * side), math.hypot(3, (y - rough_y) / 3)))
    return Base((x, y), (across, 1.5))


def _within(mask: Mask, bounds: Rectangle) -> Image.Image:
    """Other fires in the picture are left out."""
    x0, y0, x1, y1 = map(round, bounds)
    own = Image.new("L", mask.shape[::-1])
    own.paste(Image.fromarray(mask).crop((x0, y0, x1, y1)), (x0, y0))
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


def _flames(now: Floats32, before: Floats32 | None, marked: Mask, ground: Mask) -> Mask:
    """Small red spots that were not there before, or else are redder than any on the ground.

    Either keeps autumn leaves and roofs out.
    """
    red = now[..., 0] - now[..., 1]
    if before is None:
        usual, darker = np.quantile(red[ground], 0.999), now[..., 2]
    else:
        usual = 2 * ndimage.maximum_filter(before[..., 0] - before[..., 1], 3)
        darker = np.maximum(before[..., 0], now[..., 2])
    usual = np.maximum(ndimage.uniform_filter(red, 15), usual).clip(0)
    spots = (red > usual + _FLAME_RED) & (now[..., 0] > darker + _FLAME_RED)
    return np.asarray(spots & ndimage.maximum_filter(marked, 15))


def _smoke_coloured(now: Floats32, marked: Mask, ground: Mask) -> Mask:
    """With one frame to go by: the part of the mask that is more like smoke than like ground."""
    now = ndimage.gaussian_filter(now, (1, 1, 0))
    # Haze pales the view row by row, so each row is also compared with its own clear part.
    rows = [row[~hid] if not hid.all() else row for row, hid in zip(now, marked, strict=True)]
    beside = np.array([np.median(row, axis=0) for row in rows])[:, None]
    smoky = marked.copy()
    for background in (np.median(now[ground], axis=0), beside):
        unlike = np.linalg.norm(now - background, axis=-1)
        smoky &= unlike > _UNLIKE * np.quantile(unlike[marked], 0.75)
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


def _drift(first: Rectangle, now: Rectangle, size: tuple[int, int]) -> float:
    """Near 1 if the smoke has spread only to the right, and near -1 if only to the left."""
    if first.x0 <= 0 or first.x1 >= size[0]:
        return 0
    left, right = max(first.x0 - now.x0, 0) ** 2, max(now.x1 - first.x1, 0) ** 2
    return (right - left) / (right + left + (_ROUGH_EDGES * max(size)) ** 2)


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
    return float(x) + 0.5, float(ys[foot & (xs == x)].max()), float(np.ptp(xs[foot]))
