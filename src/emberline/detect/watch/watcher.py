"""One camera's frames, judged in the light of those before them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from emberline.detect.detector import MAP_PX, Detection, Detector
from emberline.detect.media.frames import Frame
from emberline.detect.settings import WatchOptions
from emberline.detect.watch.alerts import SLOW_CAMERA_S, Alert, Sighting, Tracker
from emberline.detect.watch.attention import Attention
from emberline.detect.watch.candidates import Candidate, changing_smoke, judged
from emberline.detect.watch.dismissed import Dismissal
from emberline.detect.watch.landmarks import SAME_VIEW, fingerprint, is_blank, match
from emberline.detect.watch.quiet import Quiet
from emberline.detect.watch.sightings import living
from emberline.detect.watch.view import STALE_S, Glance, View, ViewChange
from emberline.runtime.arrays import Mask

MOST_VIEWS = 24
# It is night if three quarters of the picture are darker than this level.
_NIGHT_LEVEL = 70


@dataclass(frozen=True)
class Observation:
    """A frame, what is in it, and the fires that it confirms.

    `view` is the fingerprint of the frame's view. A camera that `is_turning` goes to and fro
    between several. The alerts rest on the detector's `finds`, and on `candidates` that change.
    """

    frame: Frame
    detection: Detection
    alerts: list[Alert]
    view: str | None = None
    is_turning: bool = False
    finds: Sequence[Sighting] = ()
    candidates: Sequence[Candidate] = ()


@dataclass(eq=False)
class _Watched:
    view: View
    tracker: Tracker
    attention: Attention = field(default_factory=Attention)
    quiet: Quiet = field(default_factory=Quiet)
    frames: int = 0
    returned_s: float = -np.inf


class Watcher:
    def __init__(self, detector: Detector, options: WatchOptions) -> None:
        self._detector = detector
        self._tracker = Tracker(options.confirm_frames, options.forget_s)
        self._views: list[_Watched] = []
        self._last_s = -np.inf

    @property
    def is_undecided(self) -> bool:
        return self._tracker.is_undecided

    def see(self, frame: Frame, dismissals: Sequence[Dismissal] = ()) -> Observation:
        glance, size = Glance.at(frame.picture), frame.picture.size
        watched, change = self._recognised(glance, frame.elapsed_s)
        detection, finds = self._look(frame, glance, watched, change)
        # A model that judges whole pictures is the user's own choice of what fire is.
        candidates, changing = list[Candidate](), list[Sighting]()
        if change and change.learned and self._detector.card.has_masks:
            candidates, marked = changing_smoke(frame.picture, change.learned, self._detector)
            changing = judged(candidates, self._detector.threshold)
            detection = _with_smoke(detection, marked, changing)
        view = fingerprint(watched.view.landmarks)
        self._tracker, self._last_s = watched.tracker, frame.elapsed_s
        watched.quiet.heed(dismissals, view)
        self._tracker.drop(watched.quiet.is_dismissed)
        sightings = watched.quiet.others([*finds, *changing], size, frame.elapsed_s)
        watched.attention.following = [
            each.box.bounds.scaled(1 / size[0], 1 / size[1]) for each in sightings if each in finds
        ]
        alerts = self._tracker.update(frame, sightings, not change or bool(change.learned))
        is_turning = self._is_turning(frame.elapsed_s)
        return Observation(frame, detection, alerts, view, is_turning, finds, candidates)

    def _is_turning(self, now_s: float) -> bool:
        """Fog that comes and goes also gives a second view, but a blank one."""
        recent = [each.view for each in self._views if now_s - each.returned_s < STALE_S]
        return sum(not is_blank(view.landmarks) for view in recent) > 1

    def _recognised(self, glance: Glance, now_s: float) -> tuple[_Watched, ViewChange | None]:
        """The frame's view, which becomes the last of the list."""
        matches = [match(each.view.landmarks, glance.landmarks) for each in self._views]
        if is_blank(glance.landmarks):
            matches = [
                max(found, (SAME_VIEW * is_blank(each.view.landmarks), (0.0, 0.0)))
                for each, found in zip(self._views, matches, strict=True)
            ]
        number = max(range(len(matches)), key=lambda at: (matches[at][0], at), default=None)
        if number is None or matches[number][0] < SAME_VIEW:
            if len(self._views) == MOST_VIEWS:
                # Those seen once go first: a camera passes many on its way between presets.
                self._views.remove(min(self._views, key=lambda each: each.frames > 0))
            self._views.append(_Watched(View(glance, now_s), self._tracker.carried_on()))
            return self._views[-1], None
        watched = self._views.pop(number)
        if number < len(self._views):
            watched.returned_s = now_s
            watched.tracker.drop_borrowed()
        self._views.append(watched)
        watched.frames += 1
        return watched, watched.view.change(glance, matches[number][1], now_s)

    def _look(
        self, frame: Frame, glance: Glance, watched: _Watched, change: ViewChange | None
    ) -> tuple[Detection, list[Sighting]]:
        size, detector = frame.picture.size, self._detector
        detection = detector.detect(
            frame.picture,
            lambda tiles: watched.attention.choose(tiles, size, change.stir) if change else tiles,
        )
        return detection, living(
            detection,
            change,
            is_night=bool(np.quantile(glance.levels[1, ::4, ::4], 0.75) < _NIGHT_LEVEL),
            is_frozen=watched.view.is_frozen,
            is_film=frame.elapsed_s - self._last_s < SLOW_CAMERA_S,
        )


def _with_smoke(detection: Detection, marked: Mask, sightings: list[Sighting]) -> Detection:
    """The detection, with the smoke that only its change shows."""
    if (score := max((each.box.score for each in sightings), default=0)) < detection.threshold:
        return detection
    scale = min(MAP_PX / max(detection.size), 1)
    rows, columns = (max(round(scale * side), 1) for side in detection.size[::-1])
    if "smoke" in detection.maps:
        rows, columns = detection.maps["smoke"].shape
    cells = Image.fromarray(marked.astype(np.float32))
    chances = np.asarray(cells.resize((columns, rows), Image.Resampling.BILINEAR))
    return replace(
        detection,
        probabilities=detection.probabilities
        | {"smoke": max(score, detection.probabilities["smoke"])},
        maps=detection.maps | {"smoke": np.maximum(chances, detection.maps.get("smoke", 0))},
        scores=detection.scores
        | {"smoke": np.maximum(score * (chances >= 0.5), detection.scores.get("smoke", 0))},
    )
