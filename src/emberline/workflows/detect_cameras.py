"""`emberline detect watch` on a list: many cameras in one process, each with its own alerts."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import dataclass, field
from pathlib import Path

from emberline.detect.detector import Detector
from emberline.detect.media.addresses import is_address
from emberline.detect.media.notify import Notify
from emberline.detect.watch.alert_file import check_log
from emberline.detect.watch.status import fault_of
from emberline.detect.watch.webhook import Webhook
from emberline.runtime.errors import InputError
from emberline.runtime.ownership import is_overwriting
from emberline.runtime.parallel import usable_cores
from emberline.runtime.progress import Progress, silent
from emberline.workflows.camera_list import ListedCamera, read_cameras
from emberline.workflows.detect_settings import WatchSettings
from emberline.workflows.detect_watch import Annotate, WatchSummary, chain_of, watch

INTERVAL_S = 60.0
RETRY_S = 60.0
_START_APART_S = 0.3


@dataclass
class CamerasSummary:
    """By name: what each camera saw, and the last fault of each that was not watched to the end."""

    watched: dict[str, WatchSummary] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)

    @property
    def frames(self) -> int:
        return sum(each.frames for each in self.watched.values())


def watch_cameras(
    cameras: Path | str,
    out: Path | str,
    settings: WatchSettings | None = None,
    *,
    webhook: str | None = None,
    annotate: Annotate = lambda *_: {},
    on_alert: Callable[[dict[str, object]], None] = lambda record: None,
    notify: Notify = lambda message: None,
    stop: threading.Event | None = None,
    progress: Progress = silent,
) -> CamerasSummary:
    """Watch every camera of a table, until all their sources end or `stop` is set.

    Each one's alerts go to `<name>.jsonl` in the folder `out`, with its name as their `source`. A
    live camera that fails is reported and tried again. The callbacks are called one at a time.
    """
    listed, out, given = read_cameras(Path(cameras)), Path(out), settings or WatchSettings()
    _check(listed, out, given)
    if webhook:
        Webhook(webhook, notify).close()
    detector, summary = Detector.of(given), CamerasSummary()
    stopping, speaking = stop or threading.Event(), threading.Lock()
    turn = threading.Semaphore(usable_cores())

    def follow(number: int, camera: ListedCamera) -> None:
        is_live = is_address(str(camera.source))
        own = _own_settings(camera, given, is_live)
        seen = summary.watched[camera.name]

        def say(message: str) -> None:
            with speaking:
                notify(f"{camera.name}: {message}")

        def tell(record: dict[str, object]) -> None:
            with speaking:
                on_alert(record)

        def count(stage: str, done: int, total: int) -> None:
            if summary.faults.pop(camera.name, None):
                say("It is being watched now.")
            with speaking:
                progress(stage, summary.frames, 0)

        # Cameras that all start together would all want the processor together ever after.
        pause_s = is_live * number * min(_START_APART_S, (own.interval_s or 0) / len(listed))
        while not stopping.wait(pause_s):
            try:
                watch(
                    camera.source,
                    out / f"{camera.name}.jsonl",
                    detector=detector,
                    options=own,
                    chain=chain_of(own),
                    webhook=webhook,
                    annotate=lambda *alert: annotate(*alert) | {"source": camera.name},
                    on_alert=tell,
                    notify=say,
                    stop=stopping,
                    progress=count,
                    turn=turn,
                    summary=seen,
                )
                return
            except Exception as error:  # Whatever it is, the other cameras go on.
                fault = fault_of(error)
                if summary.faults.get(camera.name) != fault:
                    say(f"{fault} It is tried again every {RETRY_S:.0f} s." if is_live else fault)
                summary.faults[camera.name], pause_s = fault, RETRY_S
                if not is_live:
                    return

    # A live camera that never gives a frame must still be seen among the others.
    for camera in listed:
        if is_address(str(camera.source)):
            out.mkdir(parents=True, exist_ok=True)
            (out / f"{camera.name}.jsonl").open("ab").close()
    summary.watched = {camera.name: WatchSummary() for camera in listed}
    with ThreadPoolExecutor(len(listed)) as pool:
        jobs = [pool.submit(copy_context().run, follow, at, each) for at, each in enumerate(listed)]
        try:
            while wait(jobs, 1).not_done:
                pass
        except BaseException:
            stopping.set()
            raise
    for job in jobs:
        job.result()
    if summary.faults and not summary.frames:
        name, fault = min(summary.faults.items())
        raise InputError(f"No camera of {cameras} could be watched. {name}: {fault}")
    return summary


def _own_settings(camera: ListedCamera, given: WatchSettings, is_live: bool) -> WatchSettings:
    own: dict[str, object] = {"camera": camera.pose}
    if is_live:
        own["interval_s"] = given.interval_s or INTERVAL_S
    if not camera.pose:
        own |= {"landscape": None, "forecast": None}
    return given.model_copy(update=own)


def _check(listed: list[ListedCamera], out: Path, given: WatchSettings) -> None:
    """Refuses now what would otherwise fail for every camera, again and again."""
    if given.camera or given.cross:
        raise InputError("A list gives each camera's own pose. Leave out `camera=` and `cross=`.")
    placed = [camera for camera in listed if camera.pose]
    if given.landscape and not placed:
        raise InputError("Placing a fire needs a camera's pose. Add its columns to the list.")
    if out.is_file() or out.suffix == ".jsonl":
        raise InputError(f"Each camera of a list gets a file. Give a folder as `out=`, not {out}.")
    live = [camera for camera in listed if is_address(str(camera.source))]
    if live and (given.start or is_overwriting()):
        raise InputError("The list has live cameras. Leave out `start=` and `overwrite=True`.")
    for camera in live:
        check_log(out / f"{camera.name}.jsonl")
    if placed and (chain := chain_of(_own_settings(placed[0], given, is_live=False))):
        chain.follower(out / f"{placed[0].name}.jsonl", lambda message: None).close()
