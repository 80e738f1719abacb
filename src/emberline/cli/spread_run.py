"""`emberline spread run`, `repeat` and `calibrate`, and `emberline demo`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from emberline.cli import spread_options as shared
from emberline.cli.console import progress_bars, show_notes
from emberline.cli.landscape_options import LandscapeArgument, with_landscape_options
from emberline.cli.weather_options import with_weather_options

if TYPE_CHECKING:
    from emberline.spread.forecast import Forecast
    from emberline.spread.fuel_state import FuelSettings
    from emberline.spread.layers import LandscapeLayers
    from emberline.spread.run_weather import WeatherSettings

_IGNITION = "A longitude and latitude, or a file of points, lines or perimeters."
_TIME = "Such as 2024-08-31T14:00-06:00."


class Engine(StrEnum):
    front = "front"
    automaton = "automaton"


@with_landscape_options
@shared.with_fuel_settings
@with_weather_options
@shared.with_weather_settings
def run(
    landscape: LandscapeArgument,
    ignition: Annotated[str, typer.Option(metavar="FILE|LON,LAT", help=_IGNITION)],
    start: Annotated[str, typer.Option(metavar="TIME", help=_TIME)],
    hours: Annotated[float, typer.Option(metavar="H", help="How far ahead to forecast.")],
    out: shared.Out,
    burnt: shared.Burnt = None,
    barriers: shared.Barriers = None,
    model: shared.Model = "default",
    engine: Annotated[Engine, typer.Option(help="The automaton is LSSVM-CA's.")] = Engine.front,
    members: shared.Members = 100,
    no_spotting: shared.NoSpotting = False,
    seed: shared.Seed = 0,
    threads: shared.Threads = None,
    *,
    weather_settings: "WeatherSettings",
    fuel_settings: "FuelSettings",
    layers: "LandscapeLayers",
) -> None:
    """Forecast where a fire will go."""
    from emberline.weather.periods import parse_time
    from emberline.workflows.spread_run import RunSettings, run_spread

    settings = RunSettings(
        landscape=landscape,
        ignition=ignition,
        start=parse_time(start, weather_settings.options.timezone),
        hours=hours,
        weather=weather_settings,
        layers=layers,
        fuel=fuel_settings,
        burnt=burnt,
        barriers=barriers,
        model=shared.model_choice(model),
        engine=engine.value,
        members=members,
        spotting=not no_spotting,
        seed=seed,
    )
    with progress_bars() as progress:
        result = run_spread(settings, out, threads=threads, progress=progress)
    show_forecast(result, out)


def repeat(
    record: Annotated[Path, typer.Argument(metavar="RUN.JSON", help="From an earlier run.")],
    out: shared.Out,
    threads: shared.Threads = None,
) -> None:
    """Run a forecast or a calibration again from its run.json."""
    from emberline.workflows.spread_repeat import repeat_spread

    with progress_bars() as progress:
        result = repeat_spread(record, out, threads=threads, progress=progress)
    show_forecast(result, out)


@with_landscape_options
@shared.with_fuel_settings
@with_weather_options
@shared.with_weather_settings
def calibrate(
    landscape: LandscapeArgument,
    out: shared.Out,
    perimeters: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Each with its `time`. Repeatable.")
    ] = None,
    hotspots: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A FIRMS CSV or shapefile.")
    ] = None,
    ignition: Annotated[
        str | None, typer.Option(metavar="FILE|LON,LAT", help="Where the fire began.")
    ] = None,
    start: Annotated[str | None, typer.Option(metavar="TIME", help="When it began.")] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Leave out later observations.")
    ] = None,
    hours: Annotated[
        float | None,
        typer.Option(metavar="H", help="Forecast on from the last one. Default: a hindcast."),
    ] = None,
    burnt: shared.Burnt = None,
    barriers: shared.Barriers = None,
    model: shared.Model = "default",
    members: shared.Members = 100,
    no_spotting: shared.NoSpotting = False,
    seed: shared.Seed = 0,
    threads: shared.Threads = None,
    *,
    weather_settings: "WeatherSettings",
    fuel_settings: "FuelSettings",
    layers: "LandscapeLayers",
) -> None:
    """Fit a fire's perimeters or hotspots so far, and forecast on from there."""
    from emberline.weather.periods import parse_time
    from emberline.workflows.spread_calibrate import CalibrationSettings, calibrate_spread

    zone = weather_settings.options.timezone
    settings = CalibrationSettings(
        landscape=landscape,
        perimeters=tuple(perimeters or ()),
        hotspots=hotspots,
        ignition=ignition,
        start=parse_time(start, zone) if start else None,
        until=parse_time(until, zone) if until else None,
        hours=hours,
        weather=weather_settings,
        layers=layers,
        fuel=fuel_settings,
        burnt=burnt,
        barriers=barriers,
        model=shared.model_choice(model),
        members=members,
        spotting=not no_spotting,
        seed=seed,
    )
    with progress_bars() as progress:
        result = calibrate_spread(settings, out, threads=threads, progress=progress)
    for window in result.windows:
        fit = window.fit
        typer.echo(
            f"Fitted {window.start:%d %b %H:%M} to {window.end:%d %b %H:%M %Z}: Sørensen of new "
            f"growth {fit.sorensen_before:.2f} before, {fit.sorensen_after:.2f} after."
        )
    show_forecast(result.forecast, out)


def demo(out: shared.Out = Path("emberline-demo")) -> None:
    """Forecast a made-up fire on real terrain, with no outside data."""
    from emberline.workflows.demo import run_demo

    with progress_bars() as progress:
        result = run_demo(out, progress=progress)
    show_forecast(result, out)


def show_forecast(forecast: "Forecast", out: Path) -> None:
    from emberline.report.spread import clock_name, headline

    show_notes("Assumed", forecast.assumptions)
    show_notes("Warning", forecast.warnings)
    typer.echo(
        f"{headline(forecast)}. Times are {clock_name(forecast)}.\nOpen {out / 'report.html'}"
    )
