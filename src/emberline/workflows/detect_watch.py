"""`emberline detect watch`: one alert for each fire that a camera or a recording shows."""

import threading
from collections.abc import Callable
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from emberline.detect.detector import Detector
from emberline.detect.media.addresses import is_address, without_secrets
from emberline.detect.media.frames import Turn
from emberline.detect.media.notify import Notify
from emberline.detect.settings import WatchOptions
from emberline.detect.watch.alert_file import WATCH_KIND, appending, replacing
from emberline.detect.watch.alerts import Alert
from emberline.detect.watch.dismissed import Dismissals
from emberline.detect.watch.status import StatusKeeper
from emberline.detect.watch.watcher import Observation
from emberline.detect.watch.watching import STREAM_INTERVAL_S, observe, recording_files
from emberline.detect.watch.webhook import Webhook
from emberline.runtime.errors import InputError
from emberline.runtime.ownership import is_overwriting
from emberline.runtime.progress import Progress, silent
from emberline.workflows.detect_settings import WatchSettings

if TYPE_CHECKING:
    from emberline.workflows.detect_chain import ChainSettings

Annotate = Callable[[Alert, Observation], dict[str, object]]
"""Gives more fields for an alert's record."""


@dataclass
class WatchSummary:
    frames: int = 0
    alerts: list[Alert] = field(default_factory=list)


def chain_of(settings: WatchSettings) -> "ChainSettings | None":
    if not settings.follows_alerts_up:
        return None
    from emberline.workflows.detect_chain import ChainSettings  # Loads the GIS libraries.

    return ChainSettings.of(settings)


def watch_as_set(source: str, out: Path, settings: WatchSettings, **others: Any) -> WatchSummary:
    """`watch`, with the detector and the chain of `settings`. A camera is named after its file."""
    if (pose := settings.camera) and "name" not in pose.model_fields_set:
        named = pose.model_copy(update={"name": out.stem})
        settings = settings.model_copy(update={"camera": named})
    detector, chain = Detector.of(settings), chain_of(settings)
    return watch(source, out, detector=detector, options=settings, chain=chain, **others)


def watch(
    source: str | Path,
    out: Path,
    *,
    detector: Detector | None = None,
    options: WatchOptions | None = None,
    chain: "ChainSettings | None" = None,
    webhook: str | None = None,
    annotate: Annotate = lambda *_: {},
    on_alert: Callable[[dict[str, object]], None] = lambda record: None,
    notify: Notify = lambda message: None,
    stop: threading.Event | None = None,
    progress: Progress = silent,
    turn: Turn | None = None,
    summary: WatchSummary | None = None,
) -> WatchSummary:
    """Write a line of JSON for each alert, until the source ends or `stop` is set.

    A stream's alerts are added to `out` as they come. A recording's replace it at the end. With
    `chain`, alerts gain a picture, a position and a forecast. Cameras that are watched side by side
    share a `turn`, and a watch that is taken up again adds to its earlier `summary`.
    """
    out, options, stop = Path(out), options or WatchOptions(), stop or threading.Event()
    live, summary = is_address(str(source)), summary or WatchSummary()
    name = without_secrets(str(source)) if live else Path(source).name
    detector = detector or Detector()
    if live and is_overwriting():
        raise InputError("A stream's alerts are only added to `out=`. Leave out `overwrite=True`.")
    if live:
        opened = appending(out, notify)
    else:
        opened = replacing(out, WATCH_KIND, [*recording_files(Path(source)), detector.file])
    with ExitStack() as stack:
        poster = stack.enter_context(closing(Webhook(webhook, notify))) if webhook else None
        follower = None
        if chain:
            chain.check_model(detector.card)
            chain.check_source(source, out, has_clock=live or bool(options.start))
            follower = stack.enter_context(closing(chain.follower(out, notify)))
        status = StatusKeeper(out, name, options.interval_s or STREAM_INTERVAL_S) if live else None

        def tell(note: str) -> None:
            if status:
                status.hear(note)
            notify(note)

        seeing = observe(source, detector, options, tell, stop, Dismissals(out, notify), turn)
        with opened as write, status.keeping() if status else nullcontext(), closing(seeing):
            for seen in seeing:
                if status:
                    status.saw_frame()
                for alert in seen.alerts:
                    record = alert.record() | {"source": name, "view_fingerprint": seen.view}
                    record = follower.follow(record, alert, seen) if follower else record
                    record |= annotate(alert, seen)
                    if poster:
                        poster.send(record)
                    write(record)
                    summary.alerts.append(alert)
                    on_alert(record)
                if follower:
                    follower.remember(seen)
                summary.frames += 1
                progress("Watching", summary.frames, seen.frame.expected)
        if follower:
            follower.finish(stop, progress)
    return summary
