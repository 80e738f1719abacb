"""Flame and smoke in pictures and recordings, and how the live cameras are doing."""

import csv
import json
import os
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel

from emberline.detect.detector import kept_detector
from emberline.detect.settings import ScanSettings
from emberline.detect.watch.status import State, read_status
from emberline.runtime.atomic import new_folder
from emberline.runtime.errors import InputError
from emberline.runtime.progress import Progress
from emberline.web.jobs import JobState
from emberline.web.kept.labels import note_origin, read_label
from emberline.web.routes.needs import Named, TheJobs, TheWorkspace, confined
from emberline.web.workspace import Workspace, is_plain
from emberline.workflows.detect_chain import ChainSettings
from emberline.workflows.detect_scan import scan
from emberline.workflows.detect_settings import WatchSettings
from emberline.workflows.detect_watch import watch

router = APIRouter(tags=["cameras"])

MOST_FRAMES = 2000


class ScanRequest(ScanSettings, defer_build=False):
    path: Path
    """A picture, a video, or a folder of them."""
    model: None = None
    """The server runs no uploaded network."""


class Judged(BaseModel):
    """`stem` begins the names of its masks and overlay in the scan's `pictures` folder."""

    file: str
    stem: str
    time_s: float | None
    flame: float
    smoke: float
    fire: bool
    boxes: list[dict[str, Any]]


class Scan(BaseModel):
    path: str
    pictures: list[Judged]
    errors: list[str]


class WatchRequest(WatchSettings, defer_build=False):
    source: Path
    """A video, or a folder of frames."""
    pictures: Literal[True] = True
    model: None = None
    """The server runs no uploaded network."""
    forecast: None = None
    """Ask /alerts/forecast for that."""


class Watched(BaseModel):
    file: str
    frames: int
    alerts: int
    notes: list[str]


class KeptWatch(BaseModel):
    """Only a watch that this server made has a `request` and a count of `frames`."""

    file: str
    request: dict[str, Any] | None
    frames: int | None = None
    notes: list[str] = []


class CameraCondition(BaseModel):
    """`file` holds its alerts. `source` is its address, with no password and no path."""

    file: str
    name: str
    source: str
    state: State
    fault: str | None
    last_frame: datetime | None


@router.post("/scans", status_code=202)
def start_scan(request: ScanRequest, workspace: TheWorkspace, jobs: TheJobs) -> JobState:
    """Find flame and smoke, and write the table, the masks and the overlays."""
    source, out = workspace.path(request.path), workspace.new_path("scans")

    def work(progress: Progress) -> Scan:
        with new_folder(out, "serve") as folder:
            summary = scan(
                [source],
                folder / "scan.csv",
                detector=kept_detector(request),
                masks=folder / "pictures",
                overlays=folder / "pictures",
                interval_s=request.interval_s,
                progress=_within_frames(progress),
            )
        scanned = _read_scan(out, workspace)
        errors = [*summary.errors, *_passed_over(source, _rows(out))]
        scanned.errors = [_short(error, source, workspace) for error in errors]
        note_origin(
            out, request.model_copy(update={"path": source}), workspace, errors=scanned.errors
        )
        return scanned

    return jobs.start("Looking for fire", work)


@router.get("/scan")
def kept_scan(path: Named, workspace: TheWorkspace) -> Scan:
    """A scan that was made before."""
    return _read_scan(path, workspace)


@router.post("/watches", status_code=202)
def start_watch(request: WatchRequest, workspace: TheWorkspace, jobs: TheJobs) -> JobState:
    """Watch a video or a folder of frames, and write its alerts with their positions."""
    request, out = confined(request, workspace), workspace.new_path("alerts").with_suffix(".jsonl")
    chain = ChainSettings.of(request)

    def work(progress: Progress) -> Watched:
        notes: list[str] = []
        summary = watch(
            request.source,
            out,
            detector=kept_detector(request),
            options=request,
            chain=chain,
            notify=lambda note: notes.append(workspace.without_root(note)),
            progress=_within_frames(progress),
        )
        counts = {"frames": summary.frames, "alerts": len(summary.alerts)}
        note_origin(out, request, workspace, frames=summary.frames, notes=notes)
        return Watched(file=workspace.name(out), **counts, notes=notes)

    return jobs.start("Watching", work)


@router.get("/watch")
def kept_watch(path: Named, workspace: TheWorkspace) -> KeptWatch:
    """What is known of the watch that wrote a file of alerts."""
    label = read_label(path)
    return KeptWatch(file=workspace.name(path), request=label.request, **label.result)


@router.get("/cameras")
def cameras(workspace: TheWorkspace) -> list[CameraCondition]:
    """Each live camera whose watch writes into the workspace, and how it is doing."""
    return [
        CameraCondition(
            file=workspace.name(file),
            name=read_label(file).title or file.stem,
            source=status.source,
            state=status.state(),
            fault=status.fault and workspace.without_root(status.fault),
            last_frame=status.last_frame,
        )
        for file in workspace.files_ending(".jsonl")
        if (status := read_status(file))
    ]


def _read_scan(folder: Path, workspace: Workspace) -> Scan:
    rows = _rows(folder)
    try:
        top = Path(os.path.commonpath([Path(row["file"]).parent for row in rows]))
        pictures = [_judged(row, top) for row in rows if not row["error"]]
    except (LookupError, ValueError, TypeError) as error:
        raise InputError(f"{folder} holds a damaged scan.csv. Scan the pictures again.") from error
    errors = [_short(row["error"], top, workspace) for row in rows if row["error"]]
    errors = read_label(folder).result.get("errors", errors)
    return Scan(path=workspace.name(folder), pictures=pictures, errors=errors)


def _rows(folder: Path) -> list[dict[str, str]]:
    if not (folder / "scan.csv").is_file():
        raise InputError(f"{folder} holds no scan.csv. Give the `path` of a scan.")
    with (folder / "scan.csv").open(encoding="utf-8-sig", newline="") as table:
        return list(csv.DictReader(table))


def _judged(row: dict[str, str], top: Path) -> Judged:
    return Judged.model_validate(
        row
        | {"file": Path(row["file"]).relative_to(top).as_posix()}
        | {"stem": row["stem"].removeprefix("./")}
        | {"time_s": row["time_s"] or None, "boxes": json.loads(row["boxes"])}
    )


def _short(message: str, folder: Path, workspace: Workspace) -> str:
    """With files named from the scanned `folder`."""
    return workspace.without_root(message.replace(f"{folder}{os.sep}", ""))


def _passed_over(source: Path, rows: list[dict[str, str]]) -> list[str]:
    """A file that was not looked at must not seem to show no fire."""
    others = {file for file in source.rglob("*") if file.is_file() and is_plain(file.name)}
    others -= {Path(row["file"]) for row in rows}
    return [f"{file} is no picture or video of a known kind." for file in sorted(others)]


def _within_frames(progress: Progress) -> Progress:
    def checked(stage: str, done: int, total: int) -> None:
        if max(done, total) > MOST_FRAMES:
            raise InputError(
                f"This is over {MOST_FRAMES:,} pictures or frames. Take frames further apart, or "
                "use the command line."
            )
        progress(stage, done, total)

    return checked
