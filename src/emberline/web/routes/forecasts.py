"""Starting forecasts."""

import threading
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field, ValidationError

from emberline.geo.geojson import as_features
from emberline.geo.vector import Shape
from emberline.report.spread_words import headline
from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import InMemory, Source
from emberline.runtime.progress import Progress
from emberline.spread.opening import method_of
from emberline.spread.results.isochrones import outline
from emberline.spread.settings import Engine, RunSettings, SpreadSettings
from emberline.weather.periods import parse_time
from emberline.web.jobs import JobState
from emberline.web.open_files import KEPT_OPEN
from emberline.web.routes.needs import Body, Latitude, Longitude, TheJobs, TheWorkspace, confined
from emberline.web.workspace import Workspace
from emberline.workflows.demo import run_demo, run_demo_chain
from emberline.workflows.spread_run import run_spread

router = APIRouter(tags=["forecasts"])

_ONE_DEMO = threading.Lock()
_MOST_COPIED_BYTES = 8 * 2**20
_FIRE_ALONE = {"members": 1, "assets": (), "lead_hours": None, "trigger_for": ()}
_DRAWN = {
    "fire_lines": ("barriers", "the drawn lines"),
    "active_edge": ("active", "what is marked active"),
    "cold_edge": ("cold", "what is marked cold"),
}
_Place = list[float]


class _Geometry(Body):
    type: Literal["Point", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon"]
    coordinates: _Place | list[_Place] | list[list[_Place]] | list[list[list[_Place]]]


class _Properties(BaseModel):
    time: str | None = None
    width_m: float | None = None
    holds: bool | None = None


class _Feature(BaseModel):
    type: Literal["Feature"]
    geometry: _Geometry
    properties: _Properties | None = None


class Drawing(BaseModel):
    """GeoJSON in longitude and latitude. The properties `time`, `width_m` and `holds` are kept."""

    type: Literal["FeatureCollection"]
    features: list[_Feature]


class _KeptDrawing(Drawing, extra="forbid"):
    """In longitude and latitude, since it names no CRS."""


class Conditions(SpreadSettings, defer_build=False):
    """The settings of `spread run`, with paths as names in the workspace."""

    hours: float

    def within(self, workspace: Workspace) -> dict[str, Any]:
        if self.weather.grids:
            raise InputError("Wind grids name other files, so only the command line reads them.")
        return confined(self, workspace).model_dump(include={*Conditions.model_fields})


class ForecastRequest(Conditions, defer_build=False):
    ignition: Drawing | tuple[Longitude, Latitude] | Path
    """Shapes, a longitude and latitude, or a file."""
    fire_lines: Drawing | None = None
    """Drawn barriers, in place of the file `barriers`."""
    active_edge: Drawing | None = None
    """Drawn, in place of the file `active`."""
    cold_edge: Drawing | None = None
    """Drawn, in place of the file `cold`."""
    start: str
    timezone: str | None = None
    """For a `start` that has no UTC offset."""
    engine: Engine = "front"
    warnings: tuple[str, ...] = ()
    """What is known to be doubtful about the inputs."""
    possible_starts: Annotated[tuple[tuple[Longitude, Latitude], ...], Field(max_length=2000)] = ()
    """Where the members start in turn, if the ignition is unsure."""


class Outline(BaseModel):
    headline: str
    area_ha: float
    outline: dict[str, Any]
    warnings: list[str]


class NewRun(BaseModel):
    run: str


@router.post("/outlines", status_code=202)
def first_outline(request: ForecastRequest, workspace: TheWorkspace, jobs: TheJobs) -> JobState:
    """The unperturbed fire alone, as GeoJSON, with no folder written."""
    settings = _settings(request, workspace).model_copy(update=_FIRE_ALONE)

    def work(progress: Progress) -> Outline:
        forecast = run_spread(settings, openers=KEPT_OPEN, progress=progress)
        grid = forecast.landscape.grid
        return Outline(
            headline=headline(forecast),
            area_ha=forecast.burned_ha,
            outline=as_features([Shape(outline(forecast.burned, grid), grid.crs)]),
            warnings=[workspace.without_root(warning) for warning in forecast.warnings],
        )

    return jobs.start("First outline", work, quick=True)


@router.post("/runs", status_code=202)
def forecast(request: ForecastRequest, workspace: TheWorkspace, jobs: TheJobs) -> JobState:
    """The whole ensemble, written as the folder of a `spread run`."""
    settings, out = _settings(request, workspace), workspace.new_path("runs")

    def work(progress: Progress) -> NewRun:
        run_spread(settings, out, openers=KEPT_OPEN, progress=progress)
        return NewRun(run=workspace.name(out))

    return jobs.start("Forecast", work)


@router.post("/demo", status_code=202)
def demo(workspace: TheWorkspace, jobs: TheJobs, cameras: bool = False) -> JobState:
    """The demo's forecast and, if asked, its cameras' alerts. Each is made once, in `demo`."""
    out = workspace.place("demo")

    def work(progress: Progress) -> NewRun:
        with _ONE_DEMO:
            if not (out / "run.json").exists():
                run_demo(out, progress=progress)
            if cameras and len(list(out.glob("cameras/*.jsonl"))) < 2:
                run_demo_chain(out / "landscape", out / "cameras", progress=progress)
        return NewRun(run=workspace.name(out))

    return jobs.start("The demo's cameras" if cameras else "The demo", work)


def _settings(request: ForecastRequest, workspace: Workspace) -> RunSettings:
    given = request.within(workspace)
    ignition: str | Source
    if isinstance(request.ignition, Drawing):
        ignition = InMemory(request.ignition.model_dump(), "the drawn ignition")
    elif isinstance(request.ignition, Path):
        ignition = _on_its_own(workspace.path(request.ignition))
    else:
        ignition = "{:.6f},{:.6f}".format(*request.ignition)
    for field, (setting, name) in _DRAWN.items():
        drawing, file = getattr(request, field), given[setting]
        given[setting] = file and _on_its_own(file)
        if drawing and drawing.features:
            if file:
                raise InputError(f"Give `{field}` or `{setting}`, not both.")
            given[setting] = InMemory(drawing.model_dump(), name)
    given["barriers_hold"] &= bool(given["barriers"])
    given |= request.model_dump(include={"engine", "warnings", "possible_starts"})
    settings = RunSettings(**given, ignition=ignition, start=_start(request))
    method_of(settings, request.engine)  # Refuses at once what a job would only refuse in its turn.
    return settings


def _start(request: ForecastRequest) -> datetime:
    try:
        return parse_time(request.start, request.timezone)
    except InputError as error:
        is_zone = request.timezone and request.timezone in str(error)
        raise InputError(f"{'timezone' if is_zone else 'start'}: {error}") from error


def _on_its_own(file: Path) -> Source:
    """A drawing that another run keeps is copied, so that the new run outlasts that one."""
    if file.match("input_*.geojson") and file.stat().st_size < _MOST_COPIED_BYTES:
        with suppress(ValidationError):
            kept = _KeptDrawing.model_validate_json(file.read_bytes())
            return InMemory(kept.model_dump(), f"the drawn {file.stem.rpartition('_')[2]}")
    return file
