"""What the map marks on a forecast besides its fire."""

from fastapi import APIRouter
from pydantic import BaseModel

from emberline.report.line_overlay import LineOverlay, line_overlay
from emberline.report.threat_overlay import ThreatOverlay, threat_overlay
from emberline.runtime.display_units import Units
from emberline.runtime.errors import InputError
from emberline.spread.inputs.barriers import read_barriers
from emberline.spread.threats.files import THREATS_FILE
from emberline.web.routes.needs import TheWorkspace
from emberline.web.routes.runs import TheForecast
from emberline.web.run_inputs import run_inputs
from emberline.workflows.spread_record import read_record

router = APIRouter(tags=["runs"])


class RunMarks(BaseModel):
    units: Units
    """Those of its report and its briefing."""
    threats: ThreatOverlay | None = None
    lines: LineOverlay | None = None
    warnings: list[str] = []
    """Why a part is missing that the forecast should have."""


@router.get("/run/marks")
def run_marks(forecast: TheForecast, workspace: TheWorkspace) -> RunMarks:
    """A forecast's threats and trigger lines, and where it gets past its fire lines."""
    record = read_record(forecast.folder / "run.json")
    given, marks = record.settings, RunMarks(units=record.settings.units)
    try:
        if (forecast.folder / THREATS_FILE).is_file():
            marks.threats = threat_overlay(forecast, given.members)
    except InputError as error:
        marks.warnings.append(workspace.without_root(f"The threats are not shown. {error}"))
    try:
        if given.barriers and (found := run_inputs(forecast.folder, record, workspace).settings):
            barriers = read_barriers(workspace.path(found["barriers"]), None, given.layers.crs)
            marks.lines = line_overlay(forecast, barriers.shapes)
    except InputError as error:
        marks.warnings.append(workspace.without_root(f"The fire lines are not judged. {error}"))
    return marks
