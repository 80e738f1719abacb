"""Places, perimeters and fire lines, read as a forecast will read them."""

import math
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from emberline.geo.geojson import as_features
from emberline.geo.lon_lat import parse_lon_lat
from emberline.geo.vector import Shape
from emberline.runtime.errors import InputError
from emberline.spread.inputs.barriers import LINE_WIDTH_M, read_barriers
from emberline.spread.inputs.feature_times import feature_times
from emberline.spread.inputs.fire_history import known_by
from emberline.spread.inputs.perimeters import filled, read_fire_shapes
from emberline.weather.periods import parse_time
from emberline.web.routes.needs import Named

router = APIRouter(tags=["forecasts"])


class FireAtStart(BaseModel):
    """Both are GeoJSON, and are empty if the file cannot start a fire at that time."""

    lit: dict[str, Any] = as_features([])
    earlier: dict[str, Any] = as_features([])
    times: list[datetime] = []
    """All of the file's, earliest first. One that the file gives no zone has none here."""
    lit_time: datetime | None = None
    """The one of those that is lit."""


@router.get("/lon-lat")
def lon_lat(text: str) -> tuple[float, float]:
    """A place as people type it, as a longitude and a latitude."""
    return parse_lon_lat(text, "The place")


@router.get("/fire")
def fire_at_start(
    path: Named, start: str = "", timezone: str | None = None, crs: str | None = None
) -> FireAtStart:
    """What an ignition file shows by the start, and the times that it has."""
    shapes, fire, times = filled(read_fire_shapes(path, crs)), FireAtStart(), {}
    # What is wrong with the times or the start is for the forecast to say.
    with suppress(InputError):
        read = feature_times([each for each in shapes if not each.guessed_from], path, UTC)
        for text, (time, _, has_zone) in sorted(read.items(), key=lambda item: item[1].time):
            times[text] = time if has_zone else time.replace(tzinfo=None)
        fire.times = list(dict.fromkeys(times.values()))
    with suppress(InputError):
        known = known_by(parse_time(start, timezone), shapes, path, [])
        last_h, lit, earlier = known.last_outline_h, list[Shape](), list[Shape]()
        for shape, hours in zip(known.shapes, known.hours_ago, strict=True):
            (earlier if last_h is not None and (hours or 0) > last_h else lit).append(shape)
            if shape.time and hours is not None and last_h in (None, hours):
                fire.lit_time = times.get(shape.time)
        fire.lit, fire.earlier = as_features(lit), as_features(earlier)
    return fire


@router.get("/barriers")
def barriers(path: Named, crs: str | None = None) -> dict[str, Any]:
    """A file's fire lines as GeoJSON, with each one's `time`, `width_m` and `holds`."""
    read = read_barriers(path, None, crs)
    lines = as_features(read.shapes)
    for line, width_m in zip(lines["features"], read.widths_m, strict=True):
        if width_m == math.inf:
            line["properties"]["holds"] = True
        elif width_m != LINE_WIDTH_M or line["geometry"]["type"].endswith("Polygon"):
            line["properties"]["width_m"] = width_m
    return lines
