"""`emberline spread risk` and `plan`."""

import typer

from emberline.cli.console import Verbose, progress_bars, show_notes
from emberline.cli.work_options import Out, Scheduler, Threads
from emberline.spread.risk_settings import PlanSettings, RiskSettings


def risk(
    settings: RiskSettings,
    out: Out,
    scheduler: Scheduler = None,
    threads: Threads = None,
    verbose: Verbose = False,
) -> None:
    """Map burn probability, flame lengths, travel paths and the exposure of assets."""
    from emberline.report.risk import headline
    from emberline.report.risk_treatment import comparison
    from emberline.runtime.workers import Workers
    from emberline.workflows.spread_risk import run_risk

    with progress_bars() as progress:
        result = run_risk(settings, out, workers=Workers(scheduler, threads), progress=progress)
    show_notes("Assumed", result.assumptions if verbose else ())
    show_notes("Warning", result.warnings)
    for title, before, after, change, _ in comparison(result.effect)[1:] if result.effect else ():
        typer.echo(f"{title}: {before} untreated, {after} treated ({change}).")
    typer.echo(f"{headline(result, result.effect)}.\nOpen {out / 'report.html'}")


def plan(
    settings: PlanSettings,
    out: Out,
    scheduler: Scheduler = None,
    threads: Threads = None,
    verbose: Verbose = False,
) -> None:
    """Choose the fuel breaks or crew lines that do most for a budget."""
    from emberline.report.plan import comparison, headline
    from emberline.workflows.spread_plan import run_plan

    with progress_bars() as progress:
        result = run_plan(
            settings, settings.budget, out, threads=threads, scheduler=scheduler, progress=progress
        )
    show_notes("Assumed", result.assumptions if verbose else ())
    show_notes("Warning", result.warnings)
    for name, saved, share in comparison(result)[1:]:
        typer.echo(f"{name}: {saved} saved from each fresh fire ({share}).")
    typer.echo(f"{headline(result)}.\nOpen {out / 'report.html'}")
