"""`emberline spread run`, `repeat` and `calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from emberline.cli.console import Verbose, progress_bars, show_notes
from emberline.cli.work_options import Out, Scheduler, Threads
from emberline.spread.settings import CalibrationSettings, RunSettings

if TYPE_CHECKING:
    from emberline.workflows.spread_run import SpreadRun


def run(
    settings: RunSettings,
    out: Out,
    scheduler: Scheduler = None,
    threads: Threads = None,
    verbose: Verbose = False,
) -> None:
    """Forecast where a fire will go."""
    from emberline.workflows.spread_run import run_spread

    with progress_bars() as progress:
        result = run_spread(settings, out, threads=threads, scheduler=scheduler, progress=progress)
    show_forecast(result, out, verbose)


def repeat(
    record: Annotated[Path, typer.Argument(metavar="RUN.JSON", help="From an earlier run.")],
    out: Out,
    threads: Threads = None,
    verbose: Verbose = False,
) -> None:
    """Run a forecast or a calibration again from its run.json."""
    from emberline.workflows.spread_repeat import repeat_spread

    with progress_bars() as progress:
        result = repeat_spread(record, out, threads=threads, progress=progress)
    show_forecast(result, out, verbose)


def calibrate(
    settings: CalibrationSettings, out: Out, threads: Threads = None, verbose: Verbose = False
) -> None:
    """Fit a fire's perimeters or hotspots so far, and forecast on from there."""
    from emberline.workflows.spread_calibrate import calibrate_spread

    with progress_bars() as progress:
        result = calibrate_spread(settings, out, threads=threads, progress=progress)
    for window in result.windows:
        fit = window.fit
        typer.echo(
            f"Fitted {window.start:%d %b %H:%M} to {window.end:%d %b %H:%M %Z}: Sørensen of new "
            f"growth {fit.sorensen_before:.2f} before, {fit.sorensen_after:.2f} after."
        )
    show_forecast(result.forecast, out, verbose)


def show_forecast(forecast: "SpreadRun", out: Path, verbose: bool = False) -> None:
    from emberline.report.spread_words import summary

    show_notes("Assumed", forecast.assumptions if verbose else ())
    show_notes("Warning", forecast.warnings)
    typer.echo(summary(forecast, forecast.settings.units))
    if forecast.threats:
        from emberline.report.threat_words import in_lines

        typer.echo("\n".join(in_lines(forecast, forecast.threats)))
    typer.echo(f"Open {out / 'report.html'}")
    if forecast.settings.brief:
        typer.echo(f"The briefing is {out / 'briefing.pdf'}")
