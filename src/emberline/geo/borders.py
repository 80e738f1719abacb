"""Coasts, lakes and borders for a small map, from Natural Earth. They are true to a few km."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

FILE = Path(__file__).with_name("borders.npz")
STEP_DEG = 0.01
_OFFSHORE_DEG = 0.3


class Outlines(NamedTuple):
    """Polygons in degrees. One that crosses the antimeridian runs on past 180."""

    shapes: np.ndarray
    owners: np.ndarray
    """A country's ISO 3166 code of three letters, or "lake", or "state"."""


@cache
def outlines() -> Outlines:
    with np.load(FILE) as stored:
        points = stored["steps"].cumsum(axis=1, dtype=np.int16).T * STEP_DEG
        sizes, owners = stored["sizes"], stored["owners"].astype(str)
    rings = shapely.linearrings(points, indices=np.repeat(np.arange(len(sizes)), sizes))
    return Outlines(shapely.polygons(rings), owners)


def country_at(longitude: float, latitude: float) -> str:
    """The code of the country at a place or just off whose coast it lies, or ''."""
    tree, owners = _countries()
    place = shapely.Point(longitude, latitude)
    found = tree.query(place, "within")
    if not len(found):
        found = tree.query_nearest(place, max_distance=_OFFSHORE_DEG)
    # The outlines have no holes, so an enclave lies in two.
    return str(owners[found[shapely.area(tree.geometries[found]).argmin()]]) if len(found) else ""


@cache
def _countries() -> tuple[shapely.STRtree, np.ndarray]:
    shapes, owners = outlines()
    is_country = ~np.isin(owners, ["lake", "state"])
    return shapely.STRtree(shapes[is_country]), owners[is_country]
