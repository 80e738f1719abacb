"""A fire's ignition, burnt ground and barriers, read once and laid on any window of a landscape."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np
import shapely

from emberline.geo.crs import LON_LAT, move_points
from emberline.geo.grid import Grid
from emberline.geo.lon_lat import is_lon_lat, parse_lon_lat
from emberline.geo.vector import Shape, in_cells
from emberline.runtime.arrays import Mask
from emberline.runtime.errors import InputError
from emberline.spread.barriers import Barriers, read_barriers
from emberline.spread.feature_times import feature_times
from emberline.spread.ignition import NEAR_BURNT_EDGE_M, NEAR_FUEL_M, Ground, reach_cells
from emberline.spread.landscape import Landscape
from emberline.spread.outlines import read_areas, read_fire_shapes, shapes_outline
from emberline.spread.start import FireStart


@dataclass(frozen=True)
class FireSource:
    """`name` is how messages refer to the ignition."""

    name: str
    ignition: tuple[Shape, ...]
    burnt: tuple[Shape, ...]
    barriers: Barriers
    files: tuple[Path, ...]
    assumptions: tuple[str, ...]

    def extent(self, grid: Grid) -> tuple[slice, slice]:
        """The rows and columns that hold the ignition and any fuel that it may be moved to."""
        left, top, right, bottom = shapely.total_bounds(self._ignition_on(grid))
        self._check_others_meet(grid)
        margin = reach_cells(grid, NEAR_BURNT_EDGE_M if self.burnt else NEAR_FUEL_M) + 1
        return (
            slice(max(int(top) - margin, 0), min(int(bottom) + 1 + margin, grid.shape[0])),
            slice(max(int(left) - margin, 0), min(int(right) + 1 + margin, grid.shape[1])),
        )

    def on(self, landscape: Landscape) -> FireStart:
        """The fire on a landscape that covers its `extent`. Burnt ground is never alight."""
        grid, notes = landscape.grid, list(self.assumptions)
        self._ignition_on(grid)
        burnt = self.burnt_on(grid)
        closes_s = self.barriers.on(grid)
        barriers = zip(in_cells(self.barriers.shapes, grid), self.barriers.closes_s, strict=True)
        ground = Ground(landscape, burnt, closes_s == 0, [b for b, time in barriers if time == 0])
        alight, outlined = ground.light(in_cells(self.ignition, grid), self.name, notes)
        notes += self.barriers.assumptions
        return FireStart(alight, outlined, burnt, closes_s, tuple(notes), self)

    def burnt_on(self, grid: Grid) -> Mask:
        """The cells that have burnt out."""
        return shapes_outline(self.burnt)(grid)

    def _ignition_on(self, grid: Grid) -> list[shapely.Geometry]:
        if parts := _meeting(self.ignition, grid):
            return parts
        swapped = tuple(
            replace(shape, geometry=shapely.transform(shape.geometry, np.fliplr))
            for shape in self.ignition
        )
        if _meeting(swapped, grid):
            axes = "longitude and latitude" if swapped[0].crs.is_geographic else "x and y"
            x, y = shapely.get_coordinates(swapped[0].geometry)[0]
            raise InputError(
                f"{self.name} is off the landscape, but would be on it with {axes} swapped. "
                f"Give them in that order: {x:.8g},{y:.8g}."
            )
        raise InputError(
            f"{self.name}{_place(self.ignition[0]) if self.files else ''} is off the landscape, "
            f"which covers {_coverage(grid)}. "
            "Check the position, its signs and its CRS, or give a landscape that holds it."
        )

    def _check_others_meet(self, grid: Grid) -> None:
        for option, shapes in (("--burnt", self.burnt), ("--barriers", self.barriers.shapes)):
            if shapes and not _meeting(shapes, grid):
                raise InputError(
                    f"All of {option} is off the landscape, which covers {_coverage(grid)}. "
                    "Check the file and its CRS."
                )


def read_fire(
    ignition: str | Path,
    burnt: Path | None = None,
    barriers: Path | None = None,
    crs: str | None = None,
    start: datetime | None = None,
) -> FireSource:
    """Read "LON,LAT" or a file of points, lines or perimeters. `crs` is for files without one."""
    notes: list[str] = []
    files: tuple[Path, ...] = ()
    if is_lon_lat(str(ignition)):
        shapes = [Shape(shapely.Point(parse_lon_lat(str(ignition), "The ignition")), LON_LAT)]
    elif Path(ignition).exists():
        files = (Path(ignition),)
        shapes = _known_by(start, read_fire_shapes(files[0], crs), files[0], notes)
    else:
        raise InputError(
            f"The ignition {str(ignition)!r} is neither a file nor LON,LAT. Give a vector file, or "
            "decimal degrees with west and south negative, such as -113.42,47.26."
        )
    fire = fire_of(f"The ignition {ignition}", shapes, burnt, barriers, crs, start)
    return replace(fire, files=files + fire.files, assumptions=(*notes, *fire.assumptions))


def fire_of(
    name: str,
    ignition: list[Shape],
    burnt: Path | None = None,
    barriers: Path | None = None,
    crs: str | None = None,
    start: datetime | None = None,
) -> FireSource:
    """`read_fire` for an ignition that is already at hand."""
    notes: list[str] = []
    areas = _known_by(start, read_areas(Path(burnt), crs), Path(burnt), notes) if burnt else []
    return FireSource(
        name=name,
        ignition=tuple(ignition),
        burnt=tuple(areas),
        barriers=read_barriers(Path(barriers), start, crs) if barriers else Barriers(),
        files=tuple(Path(file) for file in (burnt, barriers) if file),
        assumptions=tuple(notes),
    )


def _known_by(
    start: datetime | None, shapes: list[Shape], path: Path, notes: list[str]
) -> list[Shape]:
    """Leave out the later features of a series: they show where the fire has not yet gone."""
    texts = {shape.time for shape in shapes if shape.time}
    if start is None or len(texts) < 2:
        return shapes
    times = {text: t.time for text, t in feature_times(shapes, path, start.tzinfo).items()}
    latest = max(start, min(times.values()))
    kept = [shape for shape in shapes if not shape.time or times[shape.time] <= latest]
    if len(kept) < len(shapes):
        used = max(time for time in times.values() if time <= latest)
        notes.append(
            f"{path.name} has features at {len(texts)} times. Those after "
            f"{used.isoformat(' ', 'minutes')} are left out."
        )
    return kept


def _meeting(shapes: tuple[Shape, ...], grid: Grid) -> list[shapely.Geometry]:
    frame = shapely.box(0, 0, grid.shape[1], grid.shape[0])
    return [geometry for geometry in in_cells(shapes, grid) if geometry.intersects(frame)]


def _place(shape: Shape) -> str:
    lon, lat = move_points(shapely.get_coordinates(shape.geometry)[:1], shape.crs, LON_LAT)[0]
    return f" (at {lon:.4f},{lat:.4f})"


def _coverage(grid: Grid) -> str:
    corners = [
        grid.lon_lat(row, column) for row in (0, grid.shape[0]) for column in (0, grid.shape[1])
    ]
    (west, south), (east, north) = np.min(corners, axis=0), np.max(corners, axis=0)
    return f"longitude {west:.4f} to {east:.4f} and latitude {south:.4f} to {north:.4f}"
