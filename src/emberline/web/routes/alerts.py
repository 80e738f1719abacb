"""The alerts of watched cameras, and what an operator does with them."""

import hashlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from emberline.detect.records import AlertRecord, read_alerts
from emberline.detect.watch.dismissed import dismiss_record, dismissal_of, read_dismissals
from emberline.runtime.errors import InputError
from emberline.runtime.progress import Progress
from emberline.web.jobs import JobState
from emberline.web.kept.labels import AlertMark, changing_label, read_label
from emberline.web.routes.forecasts import Conditions, NewRun
from emberline.web.routes.needs import Body, TheJobs, TheWorkspace
from emberline.web.workspace import Workspace
from emberline.workflows.detect_forecast import forecast_alert
from emberline.workflows.detect_settings import ForecastSettings

router = APIRouter(tags=["alerts"])

MOST_ALERTS = 100


class Alerts(BaseModel):
    alerts: list[dict[str, Any]]
    """Lines of alert files, with `file`, `index`, `dismissed` and `acknowledged`."""
    errors: list[str]
    has_more: bool


class AlertForecastRequest(Conditions, defer_build=False):
    file: Path
    index: Annotated[int, Field(ge=0)]


class DismissRequest(BaseModel, extra="forbid"):
    file: Path
    index: Annotated[int, Field(ge=0)]
    undo: bool = False


class MarkRequest(Body):
    file: Path
    index: Annotated[int, Field(ge=0)]
    mark: AlertMark | None


@router.get("/alerts")
def alerts(workspace: TheWorkspace, file: str | None = None) -> Alerts:
    """The latest alerts of every .jsonl file in the workspace, or of one `file`, newest first."""
    found, errors = list[tuple[float, Path, int, AlertRecord, AlertMark | None]](), list[str]()
    for log in [workspace.path(file)] if file else workspace.files_ending(".jsonl"):
        try:
            changed, marks = log.stat().st_mtime, read_label(log).marks
            found += [
                (
                    each.clock_time.timestamp() if each.clock_time else changed,
                    log,
                    index,
                    each,
                    mark,
                )
                for index, key, each in _latest(log, changed, log.stat().st_size, len(marks))
                if (mark := marks.get(key)) != "removed"
            ]
        except (InputError, OSError) as error:
            errors.append(workspace.without_root(str(error)))
    newest = sorted(found, key=lambda alert: alert[:3], reverse=True)[:MOST_ALERTS]
    return Alerts(
        alerts=[_with_names(*alert[1:], workspace) for alert in newest],
        errors=errors,
        has_more=len(found) > MOST_ALERTS,
    )


@router.post("/alerts/forecast", status_code=202)
def start_forecast(
    request: AlertForecastRequest, workspace: TheWorkspace, jobs: TheJobs
) -> JobState:
    """Forecast from an alert's place and time."""
    record = _alert_of(workspace.path(request.file), request.index, request.file)
    out = workspace.new_path("runs")
    settings = ForecastSettings(**request.within(workspace))

    def work(progress: Progress) -> NewRun:
        forecast_alert(record, settings, out, progress=progress)
        return NewRun(run=workspace.name(out))

    return jobs.start("Forecast", work)


@router.post("/alerts/dismiss", status_code=204)
def dismiss(request: DismissRequest, workspace: TheWorkspace) -> None:
    """Mark an alert as false, so that its camera stays quiet about that thing."""
    file = workspace.path(request.file)
    dismiss_record(file, _alert_of(file, request.index, request.file), undo=request.undo)


@router.post("/alerts/mark", status_code=204)
def mark(request: MarkRequest, workspace: TheWorkspace) -> None:
    """Mark an alert as acknowledged, as removed from the lists, or as neither. Its line stays."""
    file = workspace.path(request.file)
    key = _key(_alert_of(file, request.index, request.file))
    with changing_label(file) as label:
        label.marks.pop(key, None)
        label.marks |= {key: request.mark} if request.mark else {}


def _alert_of(file: Path, index: int, name: Path) -> AlertRecord:
    if index >= len(records := read_alerts(file)):
        raise InputError(f"{name} has {len(records)} alerts, counted from 0.")
    return records[index]


@lru_cache(maxsize=1024)
def _latest(
    file: Path, changed: float, size: int, spare: int
) -> list[tuple[int, str, AlertRecord]]:
    """Kept, since every open page asks every few seconds. The `spare` ones replace any removed."""
    numbered = list(enumerate(read_alerts(file)))[-(MOST_ALERTS + spare + 1) :]
    return [(index, _key(record), record) for index, record in numbered]


def _key(record: AlertRecord) -> str:
    """Not its line's number, which changes when a file is replaced or its old lines are moved."""
    known_by = record.model_dump_json(include={"alert", "frame", "time", "kind", "box"})
    return hashlib.sha256(known_by.encode()).hexdigest()[:16]


def _with_names(
    file: Path, index: int, record: AlertRecord, mark: AlertMark | None, workspace: Workspace
) -> dict[str, Any]:
    """A `forecast` is given only once it is there, and a `forecast_failure` if it never will be."""
    beside = {"picture": record.picture, "forecast": record.forecast}
    beside["forecast_failure"] = record.forecast and f"{record.forecast}.failed.txt"
    line = {field: value for field, value in record.line().items() if field not in beside}
    for field, path in beside.items():
        if path and (name := workspace.find(file.parent / path)):
            line[field] = name
    with suppress(InputError):
        line["dismissed"] = dismissal_of(record) in read_dismissals(file)
    return line | {"file": workspace.name(file), "index": index, "acknowledged": bool(mark)}
