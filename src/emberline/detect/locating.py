"""From the base of the smoke in a picture to the ground where the fire may be.

Each patch of ground near the bearing is weighed by how well a fire there would explain what is
seen. Smoke from ground in view begins just above it. Smoke from hidden ground begins at the ridge
that hides it, and has drifted sideways on its way up.
"""

import math
from typing import NamedTuple

import numpy as np
import shapely

from emberline.detect.records import Position, Region, Stretch
from emberline.geo.pose import CameraPose, Sight
from emberline.geo.sightlines import Profiles, Terrain, along
from emberline.runtime.arrays import Floats, Mask

FARTHEST_M = 40_000.0
CONFIDENCE = 0.9
# How far above the DEM smoke first shows, over shrubs and trees, and the error of both.
LIFT_M = 4.0
HEIGHT_ERROR_M = 6.0
# The width of a young fire, as a standard error of its middle.
FIRE_M = 25.0
# The chance that smoke shows over a ridge falls by e for each such height that it must climb.
CLIMB_M = 80.0
# Sideways drift for each metre of that climb.
LEAN = 1.0
# A position is given only if this share of the weight lies in view and within `_NEAR` of it.
_ENOUGH = 0.6
_NEAR = 0.12
_IN_VIEW_M = 10.0
_BEARINGS = 61


class Location(NamedTuple):
    """A position, or else perhaps a stretch of ground, and what they mean in plain words."""

    position: Position | None
    stretch: Stretch | None
    note: str


class _Weighed(NamedTuple):
    """[bearing, distance]. `places_m` are metres to the right of the sight and along it."""

    weights: Floats
    places_m: Floats
    in_view: Mask
    mapped: Mask


def locate(terrain: Terrain, pose: CameraPose, sight: Sight) -> Location:
    """Where on the terrain smoke that begins in the direction `sight` comes from."""
    ground = _weigh(_fan(terrain, pose, sight), sight)
    if ground is None:
        return Location(
            None,
            None,
            "The smoke begins where the DEM has no ground, as against the sky, so the fire is "
            "hidden or off the DEM. Only the bearing is known.",
        )
    weights, places_m = ground.weights, ground.places_m
    likely = weights >= _least_likely(weights)
    outline = shapely.MultiPoint(places_m[likely]).convex_hull.buffer(FIRE_M, quad_segs=2)
    corners_m = shapely.get_coordinates(outline.simplify(3))
    region = Region.of(_lon_lats(pose, sight, corners_m).tolist())
    near_m, far_m = corners_m[:, 1].min().clip(0), corners_m[:, 1].max()
    span = f"{near_m / 1000:.1f} to {far_m / 1000:.1f} km away"
    place_m = _best_place(ground)
    if place_m is None:
        stretch = Stretch(near_m=round(near_m), far_m=round(far_m), region=region)
        return Location(None, stretch, f"{_why_unplaced(ground)} The fire is probably {span}.")
    lon, lat = _lon_lats(pose, sight, place_m).round(6).tolist()
    position = Position(
        lon=lon,
        lat=lat,
        distance_m=round(math.hypot(*place_m)),
        radius_m=round(np.hypot(*(corners_m - place_m).T).max()),
        method="terrain",
        region=region,
    )
    note = f"The base of the smoke meets the ground {position.distance_m / 1000:.1f} km away."
    if weights[~(ground.in_view & ground.mapped)].sum() > 1 - CONFIDENCE:
        note += " That is near a crest, and the fire may instead be behind it."
    return Location(position, None, f"{note} The fire is probably {span}.")


def _fan(terrain: Terrain, pose: CameraPose, sight: Sight) -> Profiles:
    """Steps are 10 m near by, and grow to 0.3% of the distance."""
    half_deg = min(3 * sight.bearing_error_deg + 2, 45)
    bearings_deg = sight.bearing_deg + np.linspace(-half_deg, half_deg, _BEARINGS)
    distances_m = np.append(np.arange(10, 3000, 10.0), np.geomspace(3000, FARTHEST_M, 864))
    return terrain.profiles(pose, bearings_deg, distances_m)


def _weigh(fan: Profiles, sight: Sight) -> _Weighed | None:
    """None if no ground comes near to explaining the sight."""
    distances_m, mapped = fan.distances_m, np.isfinite(fan.rise_m)
    # The camera's own cell says nothing of what hides what: a DEM has no tower and no cliff edge.
    slopes = np.where(mapped & (distances_m > 100), fan.rise_m / distances_m, -1e3)
    skyline = np.maximum.accumulate(slopes, axis=1)
    crests = np.maximum.accumulate(np.where(slopes == skyline, np.arange(len(distances_m)), 0), 1)
    # Ground that the DEM lacks is taken as hidden, at a usual depth.
    climb_m = np.where(mapped, (skyline * distances_m - fan.rise_m).clip(0), 2 * CLIMB_M)
    in_view = climb_m < _IN_VIEW_M
    edge_m = np.where(in_view, distances_m, distances_m[crests])
    begins = np.arctan(np.where(mapped, np.fmax(skyline, fan.rise_m / distances_m), skyline))
    up = math.radians(sight.angle_deg) - begins - LIFT_M / edge_m
    up_error = np.hypot(math.radians(sight.angle_error_deg), HEIGHT_ERROR_M / edge_m)
    if np.abs(up / up_error)[_BEARINGS // 3 : -_BEARINGS // 3].min() > 4:
        return None
    turn = np.radians(fan.bearings_deg - sight.bearing_deg)[:, None]
    aside_m = np.hypot(FIRE_M, LEAN * climb_m)
    turn_error = np.hypot(math.radians(sight.bearing_error_deg), aside_m / distances_m)
    weights = _bell(up, up_error) * _bell(turn, turn_error) * np.exp(-climb_m / CLIMB_M)
    # There is more ground far away, but less of its smoke is seen: every distance starts even.
    weights *= np.gradient(distances_m)
    places_m = np.stack([np.sin(turn) * distances_m, np.cos(turn) * distances_m], axis=-1)
    return _Weighed(weights / weights.sum(), places_m, in_view, mapped)


def _bell(values: Floats, errors: Floats) -> Floats:
    density: Floats = np.exp(-0.5 * (values / errors) ** 2) / errors
    return density


def _least_likely(weights: Floats) -> float:
    """The lowest weight among the fewest patches that make up `CONFIDENCE` of the whole."""
    falling = np.sort(weights, axis=None)[::-1]
    return float(falling[np.searchsorted(np.cumsum(falling), CONFIDENCE)])


def _best_place(ground: _Weighed) -> Floats | None:
    """The middle of the likeliest ground in view, unless too much of the weight is elsewhere."""
    seen = ground.weights * ground.in_view
    distances_m, running = ground.places_m[_BEARINGS // 2, :, 1], np.cumsum(seen.sum(axis=0))
    middle_m = distances_m[np.searchsorted(running, running[-1] / 2)]
    seen = seen * (np.abs(distances_m - middle_m) < _NEAR * middle_m + 4 * FIRE_M)
    if seen.sum() < _ENOUGH:
        return None
    return np.asarray(np.average(ground.places_m.reshape(-1, 2), axis=0, weights=seen.ravel()))


def _why_unplaced(ground: _Weighed) -> str:
    if ground.weights[ground.in_view].sum() > 0.8:
        return "The line of sight grazes the ground, so one camera cannot tell the distance."
    beyond = ground.weights[~ground.mapped].sum() > 1 - CONFIDENCE
    return (
        "The smoke begins at a ridge, so its base may be hidden behind it"
        f"{', even beyond the DEM' * beyond}, and one camera cannot tell the distance."
    )


def _lon_lats(pose: CameraPose, sight: Sight, places_m: Floats) -> Floats:
    right_m, ahead_m = places_m.T
    bearings_deg = sight.bearing_deg + np.degrees(np.arctan2(right_m, ahead_m))
    return along(pose.lon, pose.lat, bearings_deg, np.hypot(right_m, ahead_m))
