"""A watched camera whose pose is known, and the fields that this adds to its alerts."""

import io
from collections import deque
from typing import Any, NamedTuple

from PIL import Image

from emberline.detect.locate.locating import Location, locate
from emberline.detect.locate.smoke_base import find_base
from emberline.detect.records import CameraPlace
from emberline.detect.watch.alerts import Alert
from emberline.detect.watch.watcher import Observation
from emberline.geo.pose import CameraPose
from emberline.geo.sightlines import Sight, Terrain, sight_through
from emberline.runtime.errors import InputError

# Earlier frames show the view without smoke. Much older ones show it in another light.
_KEPT_FRAMES = 4
_KEPT_EVERY_S = 170.0
_KEPT_QUALITY = 88


class _Kept(NamedTuple):
    """As a JPEG, since a process may watch hundreds of cameras."""

    elapsed_s: float
    size: tuple[int, int]
    stored: bytes


class Lookout:
    """Give it every frame in turn. With no `terrain`, its alerts have a bearing alone."""

    def __init__(self, pose: CameraPose, terrain: Terrain | None) -> None:
        self.pose, self.terrain = pose, terrain
        self._kept: deque[_Kept] = deque(maxlen=_KEPT_FRAMES)
        if terrain:
            terrain.eye_m(pose)

    def remember(self, seen: Observation) -> None:
        frame = seen.frame
        if not self._kept or frame.elapsed_s - self._kept[-1].elapsed_s >= _KEPT_EVERY_S:
            frame.picture.save(stored := io.BytesIO(), "JPEG", quality=_KEPT_QUALITY)
            self._kept.append(_Kept(frame.elapsed_s, frame.picture.size, stored.getvalue()))

    def fields(self, alert: Alert, seen: Observation) -> dict[str, Any]:
        """What an alert's record gains."""
        camera = CameraPlace.model_validate(self.pose.model_dump())
        if not seen.detection.maps:
            return _unplaced(camera, "This model does not say where in the picture the fire is.")
        if seen.is_turning:
            return _unplaced(camera, "The camera turns between views, so its heading is not known.")
        mask = seen.detection.mask(alert.box.kind)
        base = find_base(
            seen.frame.picture, alert.box, mask, self._before(alert), alert.first_bounds
        )
        sight = sight_through(self.pose, base.pixel, base.error_px, alert.size)
        if _leaves_picture(base.pixel, alert.size):
            return _unplaced(
                camera,
                f"The smoke comes in at the picture's edge, at a bearing of "
                f"{sight.bearing_deg:.0f}°, so the fire is probably outside the view.",
            )
        position, stretch, note = self._locate(sight, base.flames)
        return {
            "base": tuple(round(place) for place in base.pixel),
            "camera": camera,
            "bearing_deg": round(sight.bearing_deg, 3),
            "bearing_error_deg": round(sight.bearing_error_deg, 4),
            "position": position,
            "stretch": stretch,
            "position_note": note,
        }

    def _before(self, alert: Alert) -> Image.Image | None:
        """Smoke is there for minutes before it is seen, so this is not the last clear frame."""
        clear = [
            kept.stored
            for kept in self._kept
            if kept.elapsed_s < alert.first_seen_s and kept.size == alert.size
        ]
        return Image.open(io.BytesIO(clear[-2:][0])) if clear else None

    def _locate(self, sight: Sight, flames: bool) -> Location:
        if not self.terrain:
            return Location(None, None, "With no DEM, only the bearing is known.")
        try:
            return locate(self.terrain, self.pose, sight, flames)
        except InputError as error:
            return Location(None, None, f"Only the bearing is known: {error}")


def _leaves_picture(base: tuple[float, float], size: tuple[int, int]) -> bool:
    (x, y), (width, height) = base, size
    return min(x, width - x) < 0.025 * width or y > 0.985 * height


def _unplaced(camera: CameraPlace, note: str) -> dict[str, Any]:
    return {"camera": camera, "bearing_deg": None, "position": None, "position_note": note}
