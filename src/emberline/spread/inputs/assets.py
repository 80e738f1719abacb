"""Towns, homes, roads and trigger lines: the things that a fire may reach."""

import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from emberline.geo.crs import move_points, parse_crs
from emberline.geo.grid import MapGrid
from emberline.geo.labels import LAYER
from emberline.geo.time_fields import as_text
from emberline.geo.vector import Features, check_limit
from emberline.runtime.arrays import Floats, Mask
from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import Source
from emberline.spread.inputs.feature_files import field_table, read_features
from emberline.weather.tables import find_column

MOST_ASSETS = 1_000_000
PLACE, SITE, BUILDING, ROAD, TRIGGER_LINE = "place", "site", "building", "road", "trigger line"
MINOR_ROADS = ("residential", "living_street", "service", "track", "path", "footway")
"""By OpenStreetMap's classes."""

_NAMES = (
    "name", "label", "title", "nome", "nombre", "nom", "fullname", "placename", "roadname", "ref",
    "address", "town", "locality", "community", "settlement", "street", "road", "site", "asset",
)  # fmt: skip
_UNPRINTED = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_A_NAME = re.compile(r"(?i)name|(?<![a-z])nom(e|bre)?(?![a-z])")
_NO_NAME = re.compile(r"(?i)file|layer|owner|user|source")
_LINES = (shapely.GeometryType.LINESTRING, shapely.GeometryType.MULTILINESTRING)
_NUMBERS = ("id",)
_KINDS = ("kind", "type", "category", LAYER)
_CLASSES = ("class", "fclass", "highway", "place", "building", "type", "category", "kind")
_BUILDING = r"(?i)building|hous(?:e|ing)|home|dwelling|structure|residence"
# Where people are slow to leave, and what a response depends on.
_SITE = (
    r"(?i)school|kindergarten|childcare|college|university|hospital|clinic|nursing|care.home|"
    r"assisted.living|group.home|social.facility|prison|fire.station|police|camp|caravan|_hut|"
    r"substation|^plant$|water.works|communications.tower"
)
_TRIGGER = r"(?i)trigger|decision|management action"


@dataclass(frozen=True, eq=False)
class Assets:
    """`table` has each one's `name` and `class`, which may be blank, its `kind` and a `label`.

    `fields` are the file's own, and `geometries` are in the CRS of the `grid`.
    """

    sources: tuple[Source, ...]
    table: pd.DataFrame
    fields: pd.DataFrame
    geometries: NDArray[np.object_]
    grid: MapGrid
    on_landscape: Mask
    undrawn: int
    """How many more have no geometry."""

    def __len__(self) -> int:
        return len(self.table)

    @property
    def credit(self) -> str:
        """What the field `credit` asks a map of them to say, or nothing."""
        credits = _first_text(self.fields, ("credit",))
        return "; ".join(credits[credits != ""].unique()[:3])[:200]

    def with_whole_roads(self) -> "Assets":
        """A map holds a road as many short lines. Those of one name become one."""
        table, geometries, inside = self.table, self.geometries.copy(), self.on_landscape.copy()
        pieces = table[(table["kind"] == ROAD) & (table["name"] != "")]
        kept = np.ones(len(self), bool)
        for rows in pieces.groupby("name").groups.values():
            if len(rows) > 1:
                first, kept[rows[1:]] = rows[0], False
                geometries[first] = shapely.multilinestrings(shapely.get_parts(geometries[rows]))
                inside[first] = inside[rows].any()
        table, fields = (each[kept].reset_index(drop=True) for each in (table, self.fields))
        return replace(
            self, table=table, fields=fields, geometries=geometries[kept], on_landscape=inside[kept]
        )


def read_assets(source: Source, grid: MapGrid, crs: str | None = None, *more: Source) -> Assets:
    """One asset for each feature of every layer, of this source and of any `more`."""
    files = [read_features(each, parse_crs(crs)) for each in (source, *more)]
    layers = [layer for file in files for layer in file]
    check_limit(source, sum(len(layer.rows) for layer in layers), MOST_ASSETS, "assets")
    geometries = np.concatenate(
        [shapely.transform(layer.geometries, partial(_placed, layer, grid)) for layer in layers]
    )
    shapely.prepare(ground := grid.footprint)
    inside = shapely.intersects(ground, geometries)
    ends = np.cumsum([sum(len(layer.rows) for layer in file) for file in files])
    for each, own in zip((source, *more), np.split(inside, ends[:-1]), strict=True):
        if not own.any():
            raise InputError(
                f"No asset in {each} lies on the landscape. Check its place and its CRS."
            )
    table = pd.concat(map(_described, layers), ignore_index=True)
    numbered = table["kind"].str.capitalize() + " " + (table.index + 1).astype(str)
    table["label"] = table["label"].where(table["label"] != "", numbered)
    undrawn = sum(layer.undrawn for layer in layers)
    return Assets((source, *more), table, field_table(layers), geometries, grid, inside, undrawn)


def _placed(layer: Features, grid: MapGrid, points: Floats) -> Floats:
    return np.nan_to_num(move_points(points, layer.crs, grid.crs), nan=1e9).clip(-1e9, 1e9)


def _described(layer: Features) -> pd.DataFrame:
    fields = pd.DataFrame(layer.fields, range(len(layer.rows)))
    named = (each for each in fields if _A_NAME.search(each) and not _NO_NAME.search(each))
    name, stated = _first_text(fields, (*_NAMES, *named)), _first_text(fields, _KINDS)
    is_line = np.isin(shapely.get_type_id(layer.geometries), _LINES)
    is_trigger = _matches(stated, _TRIGGER) | _matches(name, _TRIGGER)
    is_building = _matches(stated, _BUILDING) | ((name == "") & (stated.str.lower() != PLACE))
    kind = np.select(
        [
            is_line & is_trigger,
            is_line,
            _matches(use := _first_text(fields, _CLASSES), _SITE),
            is_building,
        ],
        [TRIGGER_LINE, ROAD, SITE, BUILDING],
        PLACE,
    )
    label = name.where(name != "", _first_text(fields, _NUMBERS))
    about = {"name": name, "kind": kind, "class": use, "label": label}
    return pd.DataFrame(about)


def _first_text(fields: pd.DataFrame, names: tuple[str, ...]) -> pd.Series:
    """For each feature, the first of these fields that is not blank."""
    texts = np.full(len(fields), "", object)
    for column in filter(None, (find_column(fields, [name]) for name in names)):
        blank = texts == ""
        codes, values = pd.factorize(fields[column][blank].astype(str))
        texts[blank] = np.array(
            [*(_UNPRINTED.sub(" ", as_text(v)).strip() for v in values), ""], object
        )[codes]
    return pd.Series(texts, dtype=object)


def _matches(texts: pd.Series, pattern: str) -> Any:
    return texts.isin([*pd.Series(texts.unique()).loc[lambda each: each.str.contains(pattern)]])
