"""Loading or compiling the kernels before a forecast waits for them."""

import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from emberline.report.forecast_overlay import overlay
from emberline.runtime.progress import Progress, silent
from emberline.spread.demo import write_demo_inputs
from emberline.spread.results.stored_forecast import StoredForecast
from emberline.spread.settings import RunSettings, WeatherSettings
from emberline.workflows.spread_run import run_spread


@contextmanager
def warming_up() -> Iterator[None]:
    """Make a small forecast while the user is still finding the page."""
    ending = threading.Event()

    def progress(stage: str, done: int, total: int) -> None:
        if ending.is_set():
            raise CancelledError

    # The thread ends before its folder goes. If it fails, the first forecast will tell why.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        ThreadPoolExecutor(1) as thread,
    ):
        try:
            thread.submit(small_forecast, Path(folder), progress)
            yield
        finally:
            ending.set()


def small_forecast(folder: Path, progress: Progress = silent) -> None:
    """Every step that the page asks for, from an ensemble to its briefing and its pixels."""
    demo = write_demo_inputs(folder / "landscape")
    settings = RunSettings(
        landscape=folder / "landscape",
        weather=WeatherSettings(file=demo.weather),
        ignition=demo.ignition,
        start=demo.start,
        hours=1,
        members=2,
        brief=True,
    )
    progress("Warming up", 0, 1)
    run_spread(settings, folder / "run", progress=progress)
    overlay(StoredForecast(folder / "run"))
