"""The `emberline` command. Only the command that is asked for is imported, to start quickly."""

import atexit
import gc
import pkgutil
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from emberline import __version__
from emberline.cli.options import with_options
from emberline.runtime.errors import OUT_OF_MEMORY, InputError, SetupError
from emberline.runtime.wording import as_options, wording

_GROUPS = {
    "spread": "Forecast where a fire will go.",
    "danger": "Rate each day's fire danger from weather.",
    "synth": "Render wildfire pictures, videos and masks.",
    "detect": "Find flame and smoke in pictures, videos and camera streams.",
}
# Each command's module, in which its last word is a function, and its line in a list of commands.
_COMMANDS = {
    "demo": ("demo", "Forecast a made-up fire on real terrain. Needs no data."),
    "forecast": ("forecast", "From a place to a fire's forecast, threats and briefing."),
    "fetch": ("fetch", "Download terrain, fuel, weather, fires and buildings for any place."),
    "serve": ("serve", "Forecast on a map in your browser, with pages for danger and cameras."),
    "spread run": ("spread_run", "Forecast where a fire will go."),
    "spread repeat": ("spread_run", "Run a forecast or a calibration again from its run.json."),
    "spread calibrate": ("spread_run", "Fit a fire's growth so far, and forecast on from there."),
    "spread behaviour": ("spread_behaviour", "Map a head fire's rate and flames in every cell."),
    "spread table": ("spread_behaviour", "Tabulate fire behaviour by fuel, wind and moisture."),
    "spread risk": ("spread_risk", "Map burn probability from many simulated fires."),
    "spread plan": ("spread_risk", "Choose the fuel breaks that do most for a budget."),
    "spread train": ("spread_train", "Train a spread model on past fires."),
    "spread score": ("spread_score", "Score a forecast against the observed burn."),
    "spread scar": ("spread_scar", "Map a burn and its severity from satellite bands."),
    "danger outlook": ("danger", "Give every station's class for today and the week, on one page."),
    "danger indices": ("danger", "Compute NFDRS, KBDI, SFDI, FWI and FFDI."),
    "danger train": ("danger", "Learn the chance of a fire day from a record of fires."),
    "danger predict": ("danger", "Give each day's chance of a fire, from a trained model."),
    "synth render": ("synth", "Render a picture or a video of a fire, with its masks."),
    "synth dataset": ("synth", "Render a labelled data set of varied pictures."),
    "synth scenes": ("synth", "List the scenes that come with Emberline, or print one."),
    "detect scan": ("detect", "Find flame and smoke in pictures and videos."),
    "detect watch": ("detect_watch", "Raise one alert for each fire that a camera shows."),
    "detect dismiss": ("detect_watch", "Mark a camera's alert as false."),
    "detect locate": ("detect_watch", "Place fires by crossing two cameras' bearings."),
    "detect forecast": ("detect_watch", "Forecast the fire of an alert."),
    "detect train": ("detect", "Train a detector on labelled pictures."),
    "detect evaluate": ("detect", "Score a detector on labelled pictures."),
    "detect export": ("detect", "Convert a trained detector to ONNX."),
}


def build_app(arguments: Sequence[str] | None = None) -> typer.Typer:
    """With `arguments`, the commands that they do not name are only listed."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_emberline)
    groups = {name: typer.Typer(no_args_is_help=True, help=text) for name, text in _GROUPS.items()}
    for name, group in groups.items():
        app.add_typer(group, name=name)
    for command, (module, summary) in _COMMANDS.items():
        words = command.split()
        add = groups.get(words[0], app).command(words[-1], short_help=summary)
        if arguments is None or words == [word for word in arguments if word != "--"][: len(words)]:
            add(with_options(pkgutil.resolve_name(f"emberline.cli.{module}:{words[-1]}")))
        else:
            add(lambda: None)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"emberline {__version__}")
        raise typer.Exit


def _emberline(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Forecast wildfire spread, rate daily fire danger, and find flame and smoke in pictures."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input ends with one message and exit status 2."""
    if arguments is None:
        arguments = sys.argv[1:]
        # Imports make many objects and no garbage: walking them took a fifth of a short command.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        # rasterio hides these warnings of its own by a filter that threads undo for one another.
        warnings.filterwarnings("ignore", "Dataset has no geotransform|The given matrix is equal")
    with wording(as_options):
        try:
            build_app(arguments)(arguments or [], prog_name="emberline")
        except (InputError, SetupError, OSError, MemoryError) as error:
            message = OUT_OF_MEMORY if isinstance(error, MemoryError) else str(error)
            typer.echo(f"Error: {as_options(message)}", err=True)
            sys.exit(2)
