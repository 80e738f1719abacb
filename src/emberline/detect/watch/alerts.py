"""From boxes in single frames to one alert for each fire that lasts."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import count
from typing import NamedTuple

from emberline.detect.boxes import Box, Rectangle
from emberline.detect.media.frames import Frame
from emberline.detect.settings import FORGET_S

CONFIRM_FRAMES = 3
# Two sightings are enough when they are this far apart, as on a camera with a frame a minute.
SLOW_CAMERA_S = 30.0
MISSES_ALLOWED = 1
# How near a box must come to a sighting, or to a known fire, as shares of the frame's long side.
SIGHTING_REACH = 0.02
FIRE_REACH = 0.08


@dataclass(frozen=True)
class Alert:
    """`number` counts the fires of one watch, from 1. `time` is None where no clock is known.

    `first_bounds` are those of the fire's first sighting.
    """

    number: int
    frame: str | int
    time: datetime | None
    elapsed_s: float
    first_seen_s: float
    box: Box
    size: tuple[int, int]
    first_bounds: Rectangle | None = None

    def record(self) -> dict[str, object]:
        """As one line of the alert file."""
        elapsed_s = round(self.elapsed_s, 3)
        return {
            "alert": self.number,
            "frame": self.frame,
            "time": self.time.isoformat(timespec="seconds") if self.time else elapsed_s,
            **self.box.record(),
            "size": list(self.size),
            "elapsed_s": elapsed_s,
            "first_seen_s": round(self.first_seen_s, 3),
        }


class Sighting(NamedTuple):
    """A hint counts towards an alert, but cannot raise one.

    One that `is_slow` comes only from the frames that are learned, and is missed in no others.
    """

    box: Box
    is_hint: bool = False
    is_slow: bool = False


@dataclass
class _Track:
    extent: Rectangle
    first_bounds: Rectangle
    first_s: float
    last_s: float
    latest: Sighting
    sightings: int = 0
    misses: int = 0
    alerted: Box | None = None
    is_borrowed: bool = False


class Tracker:
    """Follows sightings from frame to frame, in one view.

    A fire keeps all the ground that its boxes have covered, until it is unseen for `forget_s`.
    """

    def __init__(self, confirm_frames: int | None = None, forget_s: float = FORGET_S) -> None:
        self._confirm_frames, self._forget_s = confirm_frames, forget_s
        self._tracks: list[_Track] = []
        self._numbers = count(1)
        self._previous_s = 0.0
        self._size: tuple[int, int] | None = None

    @property
    def is_undecided(self) -> bool:
        """Whether the latest frame shows something that more frames would confirm or dismiss."""
        return any(not (t.alerted or t.misses or t.latest.is_hint) for t in self._tracks)

    def carried_on(self) -> "Tracker":
        """For a view that is new, which may be this one after the camera has moved."""
        other = copy(self)
        other._tracks = [replace(track, is_borrowed=bool(track.alerted)) for track in self._tracks]
        return other

    def drop_borrowed(self) -> None:
        """The view has proved to be one of its own, so another view's fires are not in it."""
        self._tracks = [track for track in self._tracks if not track.is_borrowed]

    def drop(self, is_false: Callable[[Box, tuple[int, int]], bool]) -> None:
        """A false alert must not stand for the next smoke near it."""
        size = self._size or (1, 1)
        self._tracks = [t for t in self._tracks if not (t.alerted and is_false(t.alerted, size))]

    def update(
        self, frame: Frame, sightings: Sequence[Sighting], is_learned: bool = True
    ) -> list[Alert]:
        """Take the next frame's sightings, best first, and give the fires that they confirm."""
        now_s, side = frame.elapsed_s, max(frame.picture.size)
        # Only frames that show nothing count towards forgetting: an outage does not.
        self._tracks = [track for track in self._tracks if self._is_remembered(track)]
        self._previous_s = now_s
        # A camera may change its resolution, and the fires keep their places in the view.
        was, self._size = self._size or frame.picture.size, frame.picture.size
        scale = self._size[0] / was[0], self._size[1] / was[1]
        for track in self._tracks:
            track.extent = track.extent.scaled(*scale)
            track.first_bounds = track.first_bounds.scaled(*scale)
            track.alerted = track.alerted and _scaled(track.alerted, *scale)
            track.misses += is_learned or not track.latest.is_slow
        sighted = [(self._follow(each, now_s, side), each) for each in sightings]
        alerts = []
        for track, (box, is_hint, _) in sighted:
            if not (track.alerted or is_hint) and self._is_confirmed(track):
                known = [t for t in self._tracks if t.alerted and _reaches(t, track.extent, side)]
                track.alerted = known[0].alerted if known else box
                if not known:
                    when = (frame.name, frame.time, now_s, track.first_s)
                    where = (box, frame.picture.size, track.first_bounds)
                    alerts.append(Alert(next(self._numbers), *when, *where))
        return alerts

    def _follow(self, sighting: Sighting, now_s: float, side: int) -> _Track:
        bounds = sighting.box.bounds
        near = [track for track in self._tracks if _reaches(track, bounds, side)]
        if not near:
            near = [_Track(bounds, bounds, now_s, -math.inf, sighting)]
            self._tracks += near
        track = max(near, key=lambda track: (bool(track.alerted), track.sightings))
        # Hints neither widen a known fire nor keep it alive, or it would come to hide others.
        if not (track.alerted and sighting.is_hint):
            track.extent = track.extent.joined(bounds)
            if track.last_s < now_s:
                track.sightings, track.latest = track.sightings + 1, sighting
            track.last_s, track.misses = now_s, 0
        return track

    def _is_confirmed(self, track: _Track) -> bool:
        slow = track.last_s - track.first_s >= SLOW_CAMERA_S
        return track.sightings >= (self._confirm_frames or (2 if slow else CONFIRM_FRAMES))

    def _is_remembered(self, track: _Track) -> bool:
        unseen_s = self._previous_s - track.last_s
        return track.misses <= MISSES_ALLOWED or (bool(track.alerted) and unseen_s < self._forget_s)


def _reaches(track: _Track, bounds: Rectangle, side: int) -> bool:
    reach = FIRE_REACH if track.alerted else SIGHTING_REACH
    return track.extent.grown(reach * side).shared_area(bounds) > 0


def _scaled(box: Box, across: float, down: float) -> Box:
    base = box.base[0] * across, box.base[1] * down
    return replace(box, bounds=box.bounds.scaled(across, down), base=base)
