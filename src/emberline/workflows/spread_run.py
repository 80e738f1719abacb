"""`emberline spread run`: one fire's forecast, written as GIS files and a report."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import AwareDatetime, BaseModel, ConfigDict

from emberline import __version__
from emberline.report.spread import write_report
from emberline.runtime.atomic import check_folder, new_folder
from emberline.runtime.parallel import map_in_order
from emberline.runtime.progress import Progress, silent
from emberline.spread.edge_model import default_model
from emberline.spread.fire_source import read_fire
from emberline.spread.forecast import Forecast
from emberline.spread.forecasting import DEFAULT_MEMBERS, Engine, Method, forecast
from emberline.spread.fuel_state import FuelSettings
from emberline.spread.layers import LandscapeLayers
from emberline.spread.model_file import load_model
from emberline.spread.outputs import write_forecast
from emberline.spread.run_weather import WeatherSettings, open_weather
from emberline.spread.scenario import Scenario, open_fuelled_landscape
from emberline.weather.zones import parse_zone

FORMAT_VERSION = 1
KIND = "spread run"


class SpreadSettings(BaseModel):
    """What every forecast is given, apart from where and when the fire starts."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    landscape: Path
    weather: WeatherSettings
    layers: LandscapeLayers = LandscapeLayers()
    fuel: FuelSettings = FuelSettings()
    burnt: Path | None = None
    barriers: Path | None = None
    model: Literal["default", "none"] | Path = "default"
    members: int = DEFAULT_MEMBERS
    spotting: bool = True
    seed: int = 0

    @property
    def model_files(self) -> tuple[Path, ...]:
        return (self.model,) if isinstance(self.model, Path) else ()

    def method(self, engine: Engine = "front", threads: int | None = None) -> Method:
        """The shipped model steers the front only, so the automaton's default is none."""
        model = None
        if isinstance(self.model, Path):
            model = load_model(self.model)
        elif self.model == "default" and engine == "front":
            model = default_model()
        return Method(model, engine, self.members, self.spotting, self.seed, threads)


class RunSettings(SpreadSettings):
    ignition: str | Path
    """"LON,LAT", or a file of points, lines or perimeters."""
    start: AwareDatetime
    hours: float
    engine: Engine = "front"
    warnings: tuple[str, ...] = ()
    """What is known to be doubtful about the inputs. They lead the forecast's own warnings."""


def run_spread(
    settings: RunSettings,
    out: Path | None = None,
    *,
    threads: int | None = None,
    progress: Progress = silent,
) -> Forecast:
    """Forecast a fire and, given `out`, write its folder."""
    method, crs = settings.method(settings.engine, threads), settings.layers.crs
    start = _on_local_clock(settings.start, settings.weather.options.timezone)
    scenario = Scenario(
        open_fuelled_landscape(settings.landscape, settings.layers, settings.fuel),
        read_fire(settings.ignition, settings.burnt, settings.barriers, crs, start),
        open_weather(settings.weather, start, crs),
        start,
        settings.hours,
        settings.fuel,
    )
    inputs = [*scenario.files, *settings.model_files]
    if out:
        check_folder(Path(out), KIND, inputs)
    result = forecast(scenario, method, progress)
    result = replace(result, warnings=(*settings.warnings, *result.warnings))
    if out:
        with new_folder(Path(out), KIND, inputs) as folder:
            write_run(result, folder, {"command": "run"}, settings, inputs, progress)
    return result


def _on_local_clock(start: datetime, timezone: str | None) -> datetime:
    """In the named zone if the start is on its clock, so that times follow a change of it."""
    local = start.astimezone(parse_zone(timezone)) if timezone else start
    return local if local.utcoffset() == start.utcoffset() else start


def write_run(
    result: Forecast,
    folder: Path,
    about: Mapping[str, Any],
    settings: SpreadSettings,
    inputs: Iterable[Path],
    progress: Progress = silent,
) -> None:
    """The rasters, perimeters, report and run.json of a forecast."""
    progress("Writing", 0, 1)
    writers = (
        partial(write_report, result, folder / "report.html"),
        partial(write_forecast, result, folder),
    )
    list(map_in_order(lambda write: write(), writers))
    areas_ha = np.quantile(result.member_areas_ha[:, -1], [0.1, 0.5, 0.9])
    record = {
        "format": f"emberline {KIND}",
        "format_version": FORMAT_VERSION,
        "version": __version__,
        **about,
        "seed": settings.seed,
        "directory": str(Path.cwd()),
        "settings": settings.model_dump(mode="json"),
        "inputs": {str(file): file.stat().st_size for file in inputs},
        "assumptions": result.assumptions,
        "warnings": result.warnings,
        "burned_ha": round(result.burned_ha, 2),
        "growth_ha": round(result.growth_ha, 2),
        "members_ha": dict(zip(("p10", "p50", "p90"), areas_ha.round(2).tolist(), strict=True)),
    }
    text = json.dumps(record, indent=2, ensure_ascii=False)
    (folder / "run.json").write_text(text + "\n", encoding="utf-8")
    progress("Writing", 1, 1)
