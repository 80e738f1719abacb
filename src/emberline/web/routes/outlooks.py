"""The danger outlook of many stations."""

from datetime import date
from pathlib import Path

from fastapi import APIRouter
from pydantic import BaseModel

from emberline.danger.outlook.settings import OutlookSettings
from emberline.runtime.errors import InputError
from emberline.runtime.progress import Progress
from emberline.web.jobs import JobState
from emberline.web.kept.labels import note_origin, read_label
from emberline.web.kept.titles import day_of_outlook
from emberline.web.routes.needs import Named, TheJobs, TheWorkspace, confined
from emberline.web.workspace import Workspace
from emberline.workflows.danger_outlook import PAGE, TABLE, history_folder, write_outlook

router = APIRouter(tags=["danger"])

UPLOADS_HISTORY = "station-history"
"""For uploaded tables, so that a corrected one need not fetch its stations' years again."""


class OutlookRequest(OutlookSettings, defer_build=False):
    """The settings of `danger outlook`. The table may name only files in the workspace."""


class KeptOutlook(BaseModel):
    """One that the command line wrote has no `request`."""

    path: str
    page: str
    table: str
    today: date
    request: dict[str, object] | None


@router.post("/outlooks", status_code=202)
def start_outlook(request: OutlookRequest, workspace: TheWorkspace, jobs: TheJobs) -> JobState:
    """Rate every station of a table, today and in the days ahead."""
    asked, out = confined(request, workspace), workspace.new_path("outlooks")
    settings = asked.model_copy(update={"history": _history(asked, workspace)})

    def work(progress: Progress) -> KeptOutlook:
        named: list[Path] = []
        write_outlook(settings, out, progress, lambda path: named.append(workspace.allowed(path)))
        note_origin(out, asked, workspace, named)
        return kept_outlook(out, workspace)

    return jobs.start("Making the outlook", work)


@router.get("/outlook")
def kept_outlook(path: Named, workspace: TheWorkspace) -> KeptOutlook:
    """An outlook that was made before, here or by the command line."""
    try:
        today = day_of_outlook(path)
    except (OSError, LookupError, ValueError, StopIteration) as error:
        raise InputError(f"{path} holds no whole outlook. Make it again.") from error
    return KeptOutlook(
        path=workspace.name(path),
        page=workspace.name(workspace.path(path / PAGE)),
        table=workspace.name(path / TABLE),
        today=today,
        request=read_label(path).request,
    )


def _history(settings: OutlookSettings, workspace: Workspace) -> Path:
    is_uploaded = Path(str(settings.stations)).is_relative_to(workspace.root / "uploads")
    usual = workspace.root / UPLOADS_HISTORY if is_uploaded else history_folder(settings)
    assert usual is not None
    return workspace.allowed(settings.history or usual)
