"""`emberline danger`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from emberline.cli.console import Verbose, progress_bars, show_notes
from emberline.cli.options import Without
from emberline.cli.work_options import Scheduler
from emberline.danger.outlook.settings import OutlookSettings
from emberline.danger.settings import IndicesSettings, PredictSettings, TrainSettings
from emberline.danger.site import START_SETTINGS, SYSTEM_SETTINGS

if TYPE_CHECKING:
    from emberline.workflows.danger_indices import RatedDays


def outlook(
    settings: OutlookSettings,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For outlook.html and outlook.csv.")],
    verbose: Verbose = False,
) -> None:
    """Give every station's class for today and the days ahead, on one page.

    A station whose `weather` is blank is fetched from FEMS and Open-Meteo.
    """
    from emberline.workflows.danger_outlook import PAGE, TABLE, write_outlook

    with progress_bars() as progress:
        made = write_outlook(settings, out, progress)
    own = (f"{station.name}: {note}" for station in made.stations for note in station.notes)
    show_notes("Note", [*made.notes, *own] if verbose else ())
    show_notes("Warning", made.warnings)
    typer.echo(f"{made.summary}\nWrote {out / PAGE} and {out / TABLE}.")


def indices(
    settings: IndicesSettings,
    out: Annotated[Path, typer.Option(metavar="CSV", help="For a grid, this may be a .nc file.")],
    scheduler: Scheduler = None,
    verbose: Verbose = False,
) -> None:
    """Compute NFDRS, the FWI, the AFDRS and other indices for stations or a NetCDF grid."""
    from emberline.workflows.danger_indices import StationFile, write_indices

    weather = StationFile.of(settings)
    with progress_bars() as progress:
        rated = write_indices(
            weather, out, settings.site, settings.only, progress, scheduler, settings.hourly
        )
    _show(rated, verbose)


def train(
    settings: Annotated[TrainSettings, Without(*START_SETTINGS, *SYSTEM_SETTINGS)],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model to write, as JSON.")],
    report: Annotated[
        str | None, typer.Option(metavar="HTML|none", help="Default: beside the model.")
    ] = None,
    verbose: Verbose = False,
) -> None:
    """Learn the chance of a fire day from a record, validate it on later years, and report."""
    from emberline.workflows.danger_train import write_model

    page = None if report == "none" else Path(report or out.parent / f"{out.stem}-report.html")
    with progress_bars() as progress:
        done = write_model(settings, out, page, progress)
    show_notes("Note", done.notes if verbose or page is None else ())
    show_notes("Warning", done.warnings)
    typer.echo(f"{done.summary}\nWrote {out}{f' and {page}' if page else ''}.")


def predict(
    settings: PredictSettings,
    out: Annotated[Path, typer.Option(metavar="CSV", help="The table to write.")],
    verbose: Verbose = False,
) -> None:
    """Give each day's chance of a fire, its class and its drivers, for past or forecast weather."""
    from emberline.workflows.danger_indices import StationFile
    from emberline.workflows.danger_predict import predict_danger

    weather = StationFile.of(settings)
    with progress_bars() as progress:
        rated = predict_danger(weather, settings.model, out, settings.as_station, progress)
    _show(rated, verbose)


def _show(rated: "RatedDays", verbose: bool) -> None:
    """No report keeps how the weather was read, so that is always said."""
    show_notes("Note", rated.notes if verbose else rated.reading_notes)
    show_notes("Warning", rated.warnings)
    typer.echo(rated.summary)
