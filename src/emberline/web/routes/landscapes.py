"""Opening, drawing and fetching landscapes."""

import io
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response
from fastapi import Path as InAddress
from pydantic import BaseModel, ValidationError

from emberline.geo.web_mercator import lon_lat_bounds
from emberline.report import landscape_tiles
from emberline.report.place_overlay import PlaceOverlay, place_overlay
from emberline.runtime.errors import InputError
from emberline.runtime.progress import Progress
from emberline.sources.request import Request
from emberline.sources.settings import FetchSettings
from emberline.spread.inputs.assets import Assets, read_assets
from emberline.spread.landscape_source import LandscapeSource, open_elevation
from emberline.spread.layers import LandscapeLayers
from emberline.spread.settings import FuelSettings
from emberline.web.invalid import in_words
from emberline.web.jobs import JobState
from emberline.web.open_files import kept_landscape, stamp_of
from emberline.web.routes.files import contents
from emberline.web.routes.needs import Latitude, Longitude, Named, TheJobs, TheWorkspace, confined
from emberline.workflows.fetch import run_fetch

router = APIRouter(tags=["landscapes"])


class LandscapeFacts(BaseModel):
    """`bounds` are west, south, east and north. `zooms` are the least and greatest with tiles."""

    bounds: tuple[float, float, float, float]
    shape: tuple[int, int]
    cell_size_m: float
    zooms: tuple[int, int]
    fuels: dict[str, str]
    """The colours of the fuel tiles, by their meaning."""
    assumptions: list[str]
    stamp: str
    """Changes when its files do."""


class FetchRequest(FetchSettings, defer_build=False):
    """The settings of `fetch`. A `land_cover_table` is a name in the workspace."""


class FetchedPlace(BaseModel):
    landscape: str
    weather: str | None
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class _Asked:
    """A landscape as its files are now."""

    source: LandscapeSource = field(compare=False)
    path: Path
    layers: str
    stamp: int


def _asked(
    path: Named,
    workspace: TheWorkspace,
    layers: Annotated[str, Query(description="A forecast's `layers`, as JSON.")] = "{}",
    fmd: Annotated[str, Query(description="A file of custom fuel models.")] = "",
    needs_fuel: Annotated[bool, Query(description="A fought fire can do without.")] = True,
) -> _Asked:
    try:
        given = confined(LandscapeLayers.model_validate_json(layers), workspace)
    except ValidationError as error:
        raise InputError(f"layers.{in_words(error.errors())}") from error
    fuel = FuelSettings(fmd=workspace.path(fmd) if fmd else None)
    stamp = stamp_of(path, given, fuel)
    source = kept_landscape(path, given, fuel, needs_fuel=needs_fuel)
    return _Asked(source, path, given.model_dump_json(), stamp)


@lru_cache(maxsize=2)
def _assets(asked: _Asked, file: Path, stamp: int) -> Assets:
    crs = LandscapeLayers.model_validate_json(asked.layers).crs
    return read_assets(file, asked.source.grid, crs).with_whole_roads()


TheLandscape = Annotated[_Asked, Depends(_asked)]
_Degrees = Annotated[float, Query(ge=-360, le=360)]


@router.get("/landscape")
def landscape(asked: TheLandscape, workspace: TheWorkspace) -> LandscapeFacts:
    """Check a landscape, and say where it is."""
    source = asked.source
    return LandscapeFacts(
        bounds=lon_lat_bounds(source.grid),
        shape=source.grid.shape,
        cell_size_m=source.grid.cell_width_m,
        zooms=landscape_tiles.zooms(source.grid),
        fuels=landscape_tiles.FUEL_COLOURS,
        assumptions=[workspace.without_root(note) for note in source.assumptions],
        stamp=str(asked.stamp),
    )


@router.get("/landscapes/at")
def landscapes_at(lon: Longitude, lat: Latitude, workspace: TheWorkspace) -> list[str]:
    """The workspace's landscapes that hold a place. Those with their own weather come first."""
    found = []
    for name in contents(workspace).landscapes:
        with suppress(InputError):
            west, south, east, north = lon_lat_bounds(open_elevation(workspace.path(name))[1])
            found += [name] * (south <= lat <= north and (lon - west) % 360 <= east - west)
    return sorted(found, key=lambda name: not (workspace.root / name / "weather.csv").is_file())


@router.get("/landscape/{kind}/{zoom}/{x}/{y}.png", response_class=Response)
def tile(
    asked: TheLandscape,
    kind: Literal["relief", "fuel"],
    zoom: int,
    x: Annotated[int, InAddress(ge=0, lt=2**30)],
    y: Annotated[int, InAddress(ge=0, lt=2**30)],
) -> Response:
    """A Web Mercator tile of 512 pixels, of the shaded relief or of the fuel."""
    picture = io.BytesIO()
    landscape_tiles.tile(asked.source, kind, zoom, x, y).save(picture, "png", compress_level=1)
    headers = {"Cache-Control": "private, max-age=60"}
    return Response(picture.getvalue(), headers=headers, media_type="image/png")


@router.get("/landscape/places")
def places(
    asked: TheLandscape,
    workspace: TheWorkspace,
    assets: Annotated[str, Query(description="A file of assets.")],
    west: _Degrees,
    south: Latitude,
    east: _Degrees,
    north: Latitude,
) -> PlaceOverlay:
    """The roads, buildings and names in one view of a landscape."""
    file = workspace.path(assets)
    return place_overlay(_assets(asked, file, stamp_of(file)), (west, south, east, north))


@router.post("/fetch", status_code=202)
def fetch(request: FetchRequest, workspace: TheWorkspace, jobs: TheJobs) -> JobState:
    """Download a place's terrain, fuel and weather from the public services."""
    settings, out = confined(request, workspace), workspace.new_path("places")
    Request.of(settings)  # Refuses bad settings now, and not in a failed job.

    def work(progress: Progress) -> FetchedPlace:
        warnings = run_fetch(settings, out, progress).warnings
        return FetchedPlace(
            landscape=workspace.name(out),
            weather=workspace.find(out / "weather.csv"),
            warnings=warnings,
        )

    return jobs.start("Fetching a place", work)
