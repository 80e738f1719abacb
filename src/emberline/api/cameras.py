"""Watching cameras for fire, and marking their false alerts."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from PIL import Image

from emberline.api.display import card
from emberline.api.docstrings import lists_settings
from emberline.detect.records import AlertRecord
from emberline.runtime.errors import InputError
from emberline.runtime.extras import require
from emberline.runtime.ownership import overwriting
from emberline.runtime.progress import Progress, silent
from emberline.runtime.settings import from_names
from emberline.runtime.wording import with_warnings
from emberline.workflows.detect_settings import WatchSettings, is_camera_list

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from emberline.detect.watch.alerts import Alert
    from emberline.detect.watch.watcher import Observation

_MOST_NOTES = 100
_PLAIN = ["source", "alert", "frame", "time", "kind", "score"]
_PLACED = {"bearing_deg": "degree", "lon": "degree", "lat": "degree", "radius_m": "m"}
_PIXELS = ["x0", "y0", "x1", "y1", "base_x", "base_y"]


@dataclass(frozen=True, repr=False, eq=False)
class WatchedCameras:
    """`records` are the lines that were written, and `picture` is the last alert's marked frame."""

    frames: int
    records: tuple[AlertRecord, ...]
    picture: Image.Image | None
    warnings: tuple[str, ...]

    @property
    def alerts(self) -> pd.DataFrame:
        """Oldest first. The bearing and the position are NaN where they are not known."""
        table = pd.DataFrame(map(_row, self.records), columns=[*_PLAIN, *_PIXELS, *_PLACED])
        table.attrs["units"] = dict.fromkeys(_PIXELS, "pixel") | _PLACED
        return table.astype(dict.fromkeys(_PLACED, float))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the last alert's frame, with a box round the fire and a ring round its base."""
        import matplotlib.pyplot as plt

        ax = ax or plt.subplots(figsize=(9, 6), layout="constrained")[1]
        if self.picture:
            width, height = self.records[-1].size
            ax.imshow(self.picture, extent=(0, width, height, 0))
        ax.set(xlabel="x, pixels", ylabel="y, pixels")
        ax.set_title(self._headline, fontsize="medium")
        return ax

    @property
    def _headline(self) -> str:
        return f"Frames watched: {self.frames:,}. Alerts: {len(self.records):,}."

    def __repr__(self) -> str:
        return with_warnings(self._headline, self.warnings)

    def _repr_html_(self) -> str:
        shown = self.alerts.drop(columns=_PIXELS).dropna(axis=1, how="all").fillna("")
        return card(
            self._headline,
            text="Faint smoke can be missed, and mist can be taken for smoke. Have a person look.",
            picture=self.picture,
            tables=[[list(shown), *shown.astype(str).to_numpy().tolist()]] if self.records else [],
            warnings=self.warnings,
        )


def _row(record: AlertRecord) -> list[Any]:
    at = record.position
    place = (at.lon, at.lat, at.radius_m) if at else (None,) * 3
    plain = (getattr(record, name) for name in _PLAIN)
    return [*plain, *record.box, *record.base, record.bearing_deg, *place]


@lists_settings(WatchSettings)
def watch(
    source: str | PathLike[str],
    out: str | PathLike[str],
    *,
    on_alert: Callable[[dict[str, Any]], None] = lambda line: None,
    on_note: Callable[[str], None] = lambda message: None,
    stop: threading.Event | None = None,
    webhook: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    **settings: Any,
) -> WatchedCameras:
    """Raise one alert for each fire that a fixed camera shows. Needs the `detect` extra.

    It returns when a recording ends, or when `stop` is set. It misses some young fires, so never
    take silence to mean that there is none.

    Parameters
    ----------
    source : str or path
        An RTSP or HTTP address, a video, a folder of frames, or a table that lists cameras.
    out : path
        The file of alerts, or for a list of cameras a folder. A stream's alerts are added to it as
        they come, and a recording's replace it.
    on_alert : callable, optional
        Called with each alert's line, as a dict.
    on_note : callable, optional
        Called with each message, such as that a stream has dropped or frozen.
    stop : threading.Event, optional
        Set it, from a callback or another thread, to end the watch.
    webhook : str, optional
        An address to post each alert to.
    overwrite : bool, optional
        Also replace a recording's file of alerts that was edited.
    progress : callable, optional
        Called with a stage's name, the steps done and the steps in all.

    Returns
    -------
    WatchedCameras
        It has `alerts` (a DataFrame), `records`, `frames`, `warnings` (the last 100 messages) and
        `plot()`.

    Examples
    --------
    >>> watched = em.watch(em.example("camera"), "alerts.jsonl", interval=120, tiles=0)
    >>> watched.frames, watched.alerts["kind"].tolist()
    (3, ['smoke'])
    """
    require("detect")
    from emberline.detect.watch.alert_file import marked_frame
    from emberline.workflows.detect_cameras import watch_cameras
    from emberline.workflows.detect_watch import watch_as_set

    if not all(isinstance(each, str | PathLike) for each in (source, out)):
        raise InputError("`source=` takes an address or a path, and `out=` takes a path.")
    chosen, records = from_names(WatchSettings, settings), list[AlertRecord]()
    # Each camera of a list has a thread of its own.
    notes, latest = deque[str](maxlen=_MOST_NOTES), threading.local()
    picture: Image.Image | None = None

    def keep_frame(alert: "Alert", seen: "Observation") -> dict[str, object]:
        latest.frame = seen.frame.picture
        return {}

    def tell(line: dict[str, Any]) -> None:
        nonlocal picture
        records.append(AlertRecord.model_validate(line))
        picture = marked_frame(vars(latest).pop("frame"), records[-1])
        on_alert(line)

    def say(message: str) -> None:
        notes.append(message)
        on_note(message)

    common: dict[str, Any] = {"webhook": webhook, "stop": stop, "progress": progress}
    common |= {"annotate": keep_frame, "on_alert": tell, "notify": say}
    with overwriting(overwrite):
        if is_camera_list(str(source)):
            frames = watch_cameras(Path(source), Path(out), chosen, **common).frames
        else:
            frames = watch_as_set(str(source), Path(out), chosen, **common).frames
    return WatchedCameras(frames, tuple(records), picture, tuple(notes))


def dismiss_alert(
    alerts: str | PathLike[str], line: int | None = None, *, undo: bool = False
) -> AlertRecord:
    """Mark an alert as false, so that its camera stays quiet about that thing.

    A watch that writes to `alerts` heeds the mark from its next frame on, and after a restart. A
    new plume beside the marked thing still alerts.

    Parameters
    ----------
    alerts : path
        A camera's file of alerts.
    line : int, optional
        Which line of the file, counted from 1. Default: the last.
    undo : bool, optional
        Take the mark off again.

    Returns
    -------
    AlertRecord
        The alert, with the fields of its line as attributes.

    Examples
    --------
    >>> _ = em.watch(em.example("camera"), "alerts.jsonl", interval=120, tiles=0)
    >>> em.dismiss_alert("alerts.jsonl", 1).kind
    'smoke'
    >>> len(em.watch(em.example("camera"), "alerts.jsonl", interval=120, tiles=0).alerts)
    0
    """
    require("detect")
    from emberline.detect.watch import dismissed

    if not isinstance(alerts, str | PathLike):
        raise InputError("`alerts=` takes the path of a camera's file of alerts.")
    if isinstance(line, bool) or not (line is None or (isinstance(line, Integral) and line >= 1)):
        raise InputError(f"`line=` is {line!r}. Give a line of the file, counted from 1.")
    return dismissed.dismiss_alert(Path(alerts), line, undo=undo)
