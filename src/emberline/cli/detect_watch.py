"""`emberline detect watch`, `dismiss`, `locate` and `forecast`: from a camera to a forecast."""

import ctypes
import platform
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from emberline.cli.console import Verbose, progress_bars, show_notes
from emberline.cli.spread_run import show_forecast
from emberline.cli.work_options import Out
from emberline.runtime.extras import require
from emberline.workflows.detect_settings import ForecastSettings, WatchSettings, is_camera_list

_M_ARENA_MAX = -8

AlertFile = Annotated[Path, typer.Argument(metavar="JSONL", help="From `detect watch --camera`.")]
Line = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Which line of the file. Default: the last.")
]


def watch(
    source: Annotated[
        str,
        typer.Argument(
            envvar="EMBERLINE_CAMERA",
            help="An RTSP or HTTP address, a video, a folder, or a table that lists cameras.",
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="JSONL", help="The file of alerts, or for a list a folder.")
    ],
    settings: WatchSettings,
    webhook: Annotated[
        str | None,
        typer.Option(metavar="URL", envvar="EMBERLINE_WEBHOOK", help="Post each alert here."),
    ] = None,
) -> None:
    """Raise one alert for each fire that a camera shows; place it, and forecast it."""
    require("detect")
    from emberline.workflows.detect_watch import watch_as_set

    if is_camera_list(source):
        _watch_list(Path(source), out, settings, webhook)
        return
    with _stopped_by_signals() as stop:
        summary = watch_as_set(
            source, out, settings, webhook=webhook, on_alert=show_alert, notify=_note, stop=stop
        )
    typer.echo(f"Frames watched: {summary.frames}. Alerts: {len(summary.alerts)}. Wrote {out}")


def dismiss(
    alerts: Annotated[Path, typer.Argument(metavar="JSONL", help="A camera's file of alerts.")],
    line: Line = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take the mark off again.")] = False,
) -> None:
    """Mark an alert as false, so that its camera stays quiet about that thing."""
    from emberline.detect.watch.dismissed import dismiss_alert, dismissals_file

    record = dismiss_alert(alerts, line, undo=undo)
    show_alert(record.line())
    done = "It may alert again" if undo else "This camera now stays quiet about it"
    typer.echo(f"{done}. Wrote {dismissals_file(alerts)}")


def locate(
    first: AlertFile,
    second: Annotated[Path, typer.Argument(metavar="OTHER", help="Another camera's alerts.")],
    out: Annotated[
        Path | None, typer.Option(metavar="JSONL", help="Write the first's alerts, crossed.")
    ] = None,
) -> None:
    """Place fires by crossing the bearings of two cameras' alerts."""
    from emberline.workflows.detect_locate import locate_alerts

    for record in locate_alerts(first, second, out):
        show_alert(record.line())


def forecast(
    alerts: AlertFile,
    settings: ForecastSettings,
    out: Out,
    line: Line = None,
    verbose: Verbose = False,
) -> None:
    """Forecast the fire of an alert, from its time and place."""
    from emberline.detect.records import read_alert
    from emberline.workflows.detect_forecast import forecast_alert

    with progress_bars() as progress:
        result = forecast_alert(read_alert(alerts, line), settings, out, progress=progress)
    show_forecast(result, out, verbose)


def show_alert(record: Mapping[str, Any]) -> None:
    typer.echo("Alert {alert}: {kind} ({score:.2f}) in frame {frame} at {box}".format_map(record))
    if position := record.get("position"):
        typer.echo("  At {lon:.5f},{lat:.5f}, within {radius_m:.0f} m.".format_map(position))
    if note := record.get("position_note"):
        bearing_deg = record.get("bearing_deg")
        typer.echo(f"  {note}" if bearing_deg is None else f"  Bearing {bearing_deg:.1f}°. {note}")


def _watch_list(cameras: Path, out: Path, settings: WatchSettings, webhook: str | None) -> None:
    from emberline.workflows.detect_cameras import watch_cameras

    def show(record: Mapping[str, Any]) -> None:
        typer.echo(f"{record['source']}: ", nl=False)
        show_alert(record)

    if platform.libc_ver()[0] == "glibc":
        # Each of its heaps keeps the frames that it has freed, and it makes eight for a core.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
    with _stopped_by_signals() as stop:
        summary = watch_cameras(
            cameras, out, settings, webhook=webhook, on_alert=show, notify=_note, stop=stop
        )
    seen = summary.watched.values()
    frames, alerts = summary.frames, sum(len(each.alerts) for each in seen)
    if summary.faults:
        show_notes("Warning", [f"These cameras failed: {', '.join(sorted(summary.faults))}."])
    typer.echo(f"Cameras: {len(seen)}. Frames watched: {frames}. Alerts: {alerts}. Wrote {out}")


def _note(message: str) -> None:
    show_notes("Note", [message])


@contextmanager
def _stopped_by_signals() -> Iterator[threading.Event]:
    """Ctrl-C or a service manager ends the watch in good order, with its alerts kept."""
    stop = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM)
    earlier = [signal.signal(number, lambda *_: stop.set()) for number in numbers]
    try:
        yield stop
    finally:
        for number, handler in zip(numbers, earlier, strict=True):
            signal.signal(number, handler)
