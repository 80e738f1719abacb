"""Damage in a vector file that GDAL passes over, reading only the shapes that are left."""

import json
import math
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from emberline.runtime.errors import InputError

_SHAPEFILE_MARK = (9994).to_bytes(4)
# How many lists lie around each position (RFC 7946).
_DEPTHS = {
    "point": 0, "multipoint": 1, "linestring": 1, "multilinestring": 2, "polygon": 2,
    "multipolygon": 3,
}  # fmt: skip


def refuse_damage(path: Path, stream: IO[bytes], size: int) -> None:
    """Refuse a shapefile that is cut short, or GeoJSON with a malformed geometry."""
    if path.suffix.lower() == ".shp":
        header = stream.read(28)  # It ends with the file's length, in 16-bit words.
        if header.startswith(_SHAPEFILE_MARK) and 2 * int.from_bytes(header[24:]) > size:
            raise InputError(f"{path} is cut short. Copy or download it again.")
    elif path.suffix.lower() in (".geojson", ".json"):
        _check_features(path, stream.read().decode("utf-8-sig", "replace"))


def _check_features(path: Path, text: str) -> None:
    sound: list[bool] = []

    def judge(member: dict[str, Any]) -> dict[str, Any] | None:
        """A feature is let go once it is judged, so that only one is in memory."""
        if member.get("type") != "Feature":
            return member
        sound.append(member.get("geometry") is None or _is_sound(member["geometry"]))
        return None

    with suppress(ValueError, OverflowError, RecursionError):  # GDAL judges what is no JSON.
        json.loads(text, object_hook=judge, strict=False)
    if not all(sound):
        raise InputError(
            f"{path}: the geometry of feature {sound.index(False) + 1} is malformed. Correct its "
            "type and the numbers and brackets of its coordinates, or remove the feature."
        )


def _is_sound(geometry: Any) -> bool:
    if not isinstance(geometry, dict) or not geometry:
        return geometry in ({}, [], "")
    kind, coordinates = str(geometry.get("type")).lower(), geometry.get("coordinates")
    if kind == "geometrycollection":
        parts = geometry.get("geometries")
        return isinstance(parts, list) and all(map(_is_sound, parts))
    return kind in _DEPTHS and (coordinates == [] or _holds_positions(coordinates, _DEPTHS[kind]))


def _holds_positions(items: Any, depth: int) -> bool:
    if not isinstance(items, list):
        return False
    if depth:
        return all(_holds_positions(item, depth - 1) for item in items)
    numbers = len(items) >= 2 and {*map(type, items[:3])} <= {int, float}
    return numbers and math.isfinite(items[0] + items[1])
