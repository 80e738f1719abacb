"""`emberline spread run`: one fire's forecast, written as GIS files and a report."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from emberline.report.spread import write_report
from emberline.runtime.atomic import check_folder, new_folder, reserves_out
from emberline.runtime.ownership import overwriting
from emberline.runtime.parallel import map_in_order
from emberline.runtime.progress import Progress, silent
from emberline.spread.forecasting import forecast
from emberline.spread.idle_options import idle_in_forecast
from emberline.spread.inputs.perimeters import DatedOutline
from emberline.spread.opening import AFRESH, Openers, method_of, open_inputs
from emberline.spread.outputs import write_forecast, write_outlines
from emberline.spread.results.forecast import Forecast
from emberline.spread.settings import (
    RunSettings,
    SpreadSettings,
)
from emberline.workflows.spread_record import KIND, FetchedFolder, kind_of_output, write_record
from emberline.workflows.spread_station import fuel_at


@dataclass(frozen=True, eq=False, kw_only=True)
class SpreadRun(Forecast):
    """A forecast with what it was made from. `about` is what else its run.json will say."""

    settings: SpreadSettings
    inputs: tuple[Path, ...]
    about: Mapping[str, Any]
    observed: tuple[DatedOutline, ...] = ()
    """The perimeters that a calibration was fitted to."""
    fetched: FetchedFolder | None = None

    def write(
        self, folder: Path | str, *, overwrite: bool = False, progress: Progress = silent
    ) -> None:
        """Write the folder that `emberline spread run` does, with any threats and briefing."""
        progress("Writing", 0, 1)
        with (
            overwriting(overwrite),
            new_folder(Path(folder), kind_of_output(self.about["command"]), self.inputs) as new,
        ):
            list(map_in_order(lambda write: write(), self._writers(new)))
            about = {**self.about, **_figures(self)}
            write_record(new, KIND, self.settings, self.inputs, about, self.fetched)
            if self.observed:
                write_outlines(self.observed, new / "observed.gpkg")
        progress("Writing", 1, 1)

    def _writers(self, folder: Path) -> Iterator[Callable[[], None]]:
        """A run with no threats and no briefing does not wait for their libraries."""
        units = self.settings.units
        yield partial(write_report, self, folder / "report.html", units)
        yield partial(write_forecast, self, folder)
        if self.settings.brief:
            from emberline.report.briefing import write_briefing
            from emberline.report.kmz import write_kmz

            yield partial(write_briefing, self, folder / "briefing.pdf", units)
            yield partial(write_kmz, self, folder / "forecast.kmz", units)
        if self.threats:
            from emberline.spread.threats.files import write_threats

            yield partial(write_threats, self, self.threats, folder)


@reserves_out
def run_spread(
    settings: RunSettings,
    out: Path | None = None,
    *,
    threads: int | None = None,
    scheduler: str | None = None,
    openers: Openers = AFRESH,
    progress: Progress = silent,
) -> SpreadRun:
    """Forecast a fire and, given `out`, write its folder."""
    method = method_of(settings, settings.engine, threads, scheduler)
    inputs = open_inputs(settings, openers)
    fuel = fuel_at(settings.fuel, settings.weather.options, inputs.landscape.grid, inputs.start)
    inputs = replace(inputs, fuel=fuel)
    files = (*inputs.files, *settings.model_files)
    if out:
        check_folder(Path(out), KIND, files)
    result = forecast(inputs, method, progress)
    idle = idle_in_forecast(settings, inputs, method, result)
    result = replace(result, warnings=(*settings.warnings, *result.warnings, *idle))
    run = SpreadRun(**vars(result), settings=settings, inputs=files, about={"command": "run"})
    if out:
        run.write(out, progress=progress)
    return run


def _figures(result: Forecast) -> dict[str, Any]:
    areas_ha = np.quantile(result.member_areas_ha[:, -1], [0.1, 0.5, 0.9])
    results: dict[str, Any] = {
        "assumptions": result.assumptions,
        "warnings": result.warnings,
        "burned_ha": round(result.burned_ha, 2),
        "growth_ha": round(result.growth_ha, 2),
        "burnt_ha": round(result.burnt_ha, 2),
        "members_ha": dict(zip(("p10", "p50", "p90"), areas_ha.round(2).tolist(), strict=True)),
        "head_km": round(result.head_m / 1000, 3),
    }
    if other := result.other_case:
        figures = {"burned_ha": round(other.burned_ha, 2), "head_km": round(other.head_m / 1000, 3)}
        results["other_case"] = {"fought": other.is_fought, **figures}
    return results
