"""A small map of stations, laid out here and drawn as SVG by the template `outlook.html`."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from emberline.geo.borders import outlines
from emberline.runtime.arrays import Floats

WIDTH, HEIGHT = 400, 300
_KM_PER_DEGREE = 111.2
_LEAST_SPAN_DEG, _MARGIN = 1.2, 1.3
_MOST_NAMED, _LONGEST_NAME = 40, 18
_LETTER_WIDTH, _LINE_HEIGHT = 5.8, 11
# Where a name may stand: to the right, left, top, bottom, and then at the corners.
_SIDES = ((1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (1, 1), (-1, -1), (-1, 1))

Box = tuple[float, float, float, float]


class MapName(NamedTuple):
    x: float
    y: float
    text: str


class StationMap:
    """Degrees are drawn in their true proportion at the middle latitude."""

    width, height = WIDTH, HEIGHT

    def __init__(self, longitudes: Sequence[float], latitudes: Sequence[float]) -> None:
        east, north = _unbroken(np.array(longitudes)), np.array(latitudes)
        self._middle = np.array([east.min() + east.max(), north.min() + north.max()]) / 2
        narrowing = max(math.cos(math.radians(self._middle[1])), 0.1)
        span = max(np.ptp(east) * narrowing * HEIGHT / WIDTH, np.ptp(north))
        per_degree = HEIGHT / max(_MARGIN * span, _LEAST_SPAN_DEG)
        self._scale = np.array([per_degree * narrowing, -per_degree])
        self.points = self._on_page(np.column_stack([east, north])).round(1)
        self.radius = float(np.interp(len(east), [12, 200], [9, 4.5]))

    def path(self, owner: str) -> str:
        """Of "lake", "state" or, for every country, "land"."""
        shapes, owners = outlines()
        chosen = ~np.isin(owners, ["lake", "state"]) if owner == "land" else owners == owner
        half = (np.array([WIDTH, HEIGHT]) / 2 + 5) / np.abs(self._scale)
        rings = []
        for turn in (-360, 0, 360):
            middle = self._middle - [turn, 0]
            box = (*(middle - half), *(middle + half))
            near = shapes[chosen][
                shapely.intersects(shapely.envelope(shapes[chosen]), shapely.box(*box))
            ]
            plain = shapely.simplify(near, 0.3 / -self._scale[1], preserve_topology=False)
            for ring in shapely.get_rings(shapely.get_parts(shapely.clip_by_rect(plain, *box))):
                points = self._on_page(np.add(shapely.get_coordinates(ring), [turn, 0]))
                rings.append("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in points.tolist()) + "Z")
        return "".join(rings)

    def graticule(self, axis: int) -> Iterator[tuple[float, str]]:
        """Where round longitudes (0) or latitudes (1) fall, and their labels."""
        size, scale = (WIDTH, HEIGHT)[axis], self._scale[axis]
        half = (size / 2 - 22) / abs(scale)
        step = next((s for s in (0.25, 0.5, 1, 2, 5, 10, 20, 30) if s * abs(scale) > 60), 60)
        first = math.ceil((self._middle[axis] - half) / step) * step
        for degrees in np.arange(first, self._middle[axis] + half, step):
            shown = degrees if axis else (degrees + 180) % 360 - 180
            if abs(shown) <= (180, 90)[axis]:
                at = size / 2 + (degrees - self._middle[axis]) * scale
                yield round(at, 1), f"{abs(shown):g}°{('EW', 'NS')[axis][int(shown < 0)]}"

    def scale_bar(self) -> tuple[float, str]:
        per_km = -self._scale[1] / _KM_PER_DEGREE
        power = 10 ** math.floor(math.log10(80 / per_km))
        km = max(digit * power for digit in (1, 2, 5) if digit * power * per_km <= 80)
        return round(km * per_km, 1), f"{km:,g} km"

    def labels(self, names: Sequence[str]) -> list[MapName]:
        """The middles of those names that find room, the earlier ones first."""
        if len(names) > _MOST_NAMED:
            return []
        reach = self.radius + 1
        taken: list[Box] = [(x - reach, y - reach, x + reach, y + reach) for x, y in self.points]
        placed = []
        for (x, y), name in zip(self.points.tolist(), names, strict=True):
            text = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
            across = _LETTER_WIDTH * sum(1 + 0.25 * letter.isupper() for letter in text) / 2
            up = _LINE_HEIGHT / 2
            for right, down in _SIDES:
                at = (
                    x + right * (reach + 1 + across),
                    y + down * (reach + up + (not right)) * (0.8 if right else 1),
                )
                box = at[0] - across, at[1] - up, at[0] + across, at[1] + up
                is_inside = min(box) > 0 and box[2] < WIDTH and box[3] < HEIGHT
                if is_inside and not any(_overlap(box, other) for other in taken):
                    taken.append(box)
                    placed.append(MapName(round(at[0], 1), round(at[1], 1), text))
                    break
        return placed

    def _on_page(self, degrees: Floats) -> Floats:
        points: Floats = (degrees - self._middle) * self._scale + [WIDTH / 2, HEIGHT / 2]
        return points


def _unbroken(longitudes: Floats) -> Floats:
    """The widest empty stretch of the globe is left off the map."""
    ordered = np.sort(longitudes)
    west = ordered[np.diff(ordered, prepend=ordered[-1] - 360).argmax()]
    return np.where(longitudes < west, longitudes + 360, longitudes)


def _overlap(one: Box, other: Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
