"""`emberline spread calibrate`: fit a fire's growth so far, and forecast on from there."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime, tzinfo
from functools import partial
from itertools import pairwise
from pathlib import Path

import pandas as pd
import shapely

from emberline.geo.grid import MapGrid
from emberline.runtime.atomic import check_folder, reserves_out
from emberline.runtime.errors import InputError
from emberline.runtime.progress import Progress, silent
from emberline.spread import calibration
from emberline.spread.asked_assets import asked_assets
from emberline.spread.calibration import Fit
from emberline.spread.ensemble import PREPARING
from emberline.spread.fire_source import on_ground, read_fire
from emberline.spread.forecast_inputs import ForecastInputs, open_fuelled_landscape
from emberline.spread.forecasting import forecast
from emberline.spread.hotspots import (
    SAME_FIRE_M,
    hotspot_outlines,
    of_one_fire,
    read_hotspots,
    sightings,
)
from emberline.spread.idle_options import idle_in_forecast, no_effect
from emberline.spread.inputs.perimeters import DatedOutline, read_dated_outlines
from emberline.spread.opening import method_of, weather_of
from emberline.spread.run_weather import Draws
from emberline.spread.settings import DEFAULT_MEMBERS, CalibrationSettings
from emberline.spread.training.growth import (
    ObservedGrowth,
    before_burning,
    cumulative,
    fire_at,
    hours_between,
)
from emberline.weather.zones import parse_zone
from emberline.workflows.spread_run import SpreadRun
from emberline.workflows.spread_station import fuel_history

KIND = "spread calibrate"
MOST_WINDOWS = 3

_HINDCAST = (
    "This is a hindcast. Its wind and spread rate were fitted to the growth that it shows, so its "
    "agreement with that growth says nothing of a forecast's skill."
)
_POOR_SORENSEN = 0.2
_POOR_FIT = (
    "No wind and spread rate that were tried give the fire's latest growth, or its lack of any. "
    "This forecast is hardly better informed than one with no calibration."
)
_TIMES = (
    "Each perimeter is taken to show the fire at its own time. A date with no time of day is read "
    "as the midnight that begins it."
)
_FROM_HOTSPOTS = (
    "The perimeters are drawn around satellite hotspots. They are good to a pixel or two at best, "
    "and miss fire that is under cloud or has burnt out between passes. Hotspots more than "
    f"{SAME_FIRE_M / 1000:.0f} km from the rest are left out. With no `ignition=` or "
    "`perimeters=`, the fire is the largest group of them on the landscape."
)


@dataclass(frozen=True)
class FittedWindow:
    start: datetime
    end: datetime
    fit: Fit


@dataclass(frozen=True)
class Calibrated:
    forecast: SpreadRun
    windows: tuple[FittedWindow, ...]
    outlines: tuple[DatedOutline, ...]


@reserves_out
def calibrate_spread(
    settings: CalibrationSettings,
    out: Path | None = None,
    *,
    threads: int | None = None,
    progress: Progress = silent,
) -> Calibrated:
    """Fit the latest windows between observations and, given `out`, write a run's folder."""
    progress(PREPARING, 0, 1)
    method, crs = method_of(settings, threads=threads), settings.layers.crs
    landscape = open_fuelled_landscape(settings.landscape, settings.layers, settings.fuel)
    outlines, hotspots = _observations(settings, landscape.grid)
    weather = weather_of(settings, outlines[-1].time)
    history = fuel_history(settings.fuel, settings.weather.options, landscape.grid)

    def scenario_from(known: list[DatedOutline], hours: float) -> ForecastInputs:
        time, ground = known[-1].time, (settings.burnt, settings.barriers)
        fire = on_ground(fire_at(known), *ground, crs, time, barriers_hold=settings.barriers_hold)
        return ForecastInputs(
            landscape,
            fire,
            weather,
            time,
            hours,
            history.starting(settings.fuel, time) if history else settings.fuel,
            settings.burn_period,
            terrain_wind=settings.terrain_wind,
        )

    replay = settings.hours is None
    if replay and (settings.fought or settings.active or settings.cold):
        raise InputError(
            "`fought=True`, `active=` and `cold=` are for a forecast. Give `hours=` too."
        )
    hours = hours_between(*outlines[-2:]) if settings.hours is None else settings.hours
    scenario = scenario_from(outlines[-2:-1] if replay else outlines, hours)
    fire = scenario.fire.marked(landscape.grid, scenario.start, settings.active, settings.cold, crs)
    if hotspots is not None and not replay:
        fire = replace(fire, seen=fire.seen + sightings(hotspots, landscape.grid, scenario.start))
    scenario = replace(scenario, fire=fire, asked=asked_assets(settings, landscape.grid, hours))
    inputs = _inputs(settings, scenario)
    if out:
        check_folder(Path(out), KIND, inputs)
    # Refuses bad input before the long fit.
    scenario.scene(scenario.fire.extent(landscape.grid), Draws(1, 0))
    windows, notes = list[FittedWindow](), [_TIMES]
    notes += [_FROM_HOTSPOTS] if settings.hotspots else []
    for start, end in list(pairwise(outlines))[::-1][: 1 if replay else MOST_WINDOWS]:
        try:
            past = scenario_from([start], hours_between(start, end))
            if not replay:  # `burnt=` shows the ground as the forecast finds it.
                past = replace(past, fire=before_burning(past.fire, end))
                if past.is_all_paused:  # What the fire did then, it did all the same.
                    past = replace(past, burn_period=None)
            growth = ObservedGrowth.seen(past, end)
        except InputError as error:
            if not windows:
                raise
            notes.append(f"Growth before {end.time:%Y-%m-%d %H:%M %Z} is not fitted. {error}")
            break
        fit = calibration.fit_growth(growth, method, progress)
        windows.insert(0, FittedWindow(start.time, end.time, fit))

    if replay:
        fitted = windows[-1].fit.correction
        method = replace(method, members=1, both_cases=False, adjust=lambda f, _: fitted.applied(f))
    else:
        correction = calibration.carried([window.fit for window in windows])
        adjust = partial(calibration.onward, correction=correction, may_slow=method.model is None)
        method = replace(method, adjust=adjust)
    poor = windows[-1].fit.sorensen_after < _POOR_SORENSEN
    result = forecast(scenario, method, progress)
    idle = idle_in_forecast(settings, scenario, method, result)
    if replay and settings.members not in (1, DEFAULT_MEMBERS):
        idle.append(no_effect("`members=`", "with no `hours=`, the one fitted run is shown"))
    doubts = [_HINDCAST] if replay else [_POOR_FIT] if poor else []
    warnings = (*doubts, *result.warnings, *idle)
    result = replace(result, assumptions=(*notes, *result.assumptions), warnings=warnings)
    fits = [
        {"start": w.start.isoformat(), "end": w.end.isoformat(), **asdict(w.fit)} for w in windows
    ]
    about = {"command": "calibrate", "fits": fits}
    run = SpreadRun(
        **vars(result),
        settings=settings,
        inputs=tuple(inputs),
        about=about,
        observed=tuple(outlines),
    )
    if out:
        run.write(out, progress=progress)
    return Calibrated(run, tuple(windows), tuple(outlines))


def _observations(
    settings: CalibrationSettings, grid: MapGrid
) -> tuple[list[DatedOutline], pd.DataFrame | None]:
    """Cumulative outlines, on the user's own clock where there is one, and the fire's hotspots."""
    zone, crs = _zone(settings), settings.layers.crs
    outlines = [
        part for file in settings.perimeters for part in read_dated_outlines(file, zone, crs)
    ]
    if (settings.ignition is None) != (settings.start is None):
        raise InputError("Give `ignition=` and `start=` together: where the fire began, and when.")
    if settings.ignition and settings.start:
        shapes = read_fire(settings.ignition, crs=crs, start=settings.start).ignition
        origin = shapely.union_all([shape.geometry for shape in shapes])
        outlines = [outline for outline in outlines if outline.time > settings.start]
        outlines.insert(0, DatedOutline(settings.start, origin, shapes[0].crs))
    known = [part for part in outlines if not settings.until or part.time <= settings.until]
    hotspots = None
    if settings.hotspots:
        order = settings.weather.options.date_order
        every = read_hotspots(settings.hotspots, settings.start, settings.until, order)
        near = cumulative(known)[-1] if known else None
        hotspots = of_one_fire(every, grid, str(settings.hotspots), near)
        known += hotspot_outlines(hotspots, grid)
    series = [part._replace(time=part.time.astimezone(zone or part.time.tzinfo)) for part in known]
    if len({outline.time for outline in series}) < 2:
        raise InputError(
            "Calibration needs the fire at two times or more, up to `until=`. Give dated "
            "`perimeters=` or `hotspots=`, and `ignition=` with `start=` if there is only one time."
        )
    return cumulative(series), hotspots


def _zone(settings: CalibrationSettings) -> tzinfo | None:
    if settings.weather.options.timezone:
        return parse_zone(settings.weather.options.timezone)
    return settings.start.tzinfo if settings.start else None


def _inputs(settings: CalibrationSettings, scenario: ForecastInputs) -> list[Path]:
    named = [*settings.perimeters, settings.hotspots, settings.ignition, *settings.model_files]
    paths = (Path(name) for name in named if isinstance(name, str | Path))
    return [*scenario.files, *filter(Path.exists, paths)]
