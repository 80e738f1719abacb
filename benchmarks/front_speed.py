"""The front solver beside pyretechnics, and whole `spread run` commands.

Usage: python benchmarks/front_speed.py [--peer PYTHON]

PYTHON is an interpreter with pyretechnics 2026.10.20, which needs an environment of its own.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import hilly_case as case
import numpy as np
import rasterio
from affine import Affine
from common import DATA, print_table
from rasterio.crs import CRS

from emberline.geo.grid import MapGrid
from emberline.spread.forecast_inputs import FireWindow
from emberline.spread.inputs.landscape import Canopy, Landscape
from emberline.spread.inputs.start import FireStart
from emberline.spread.learned.steering import default_model, steered
from emberline.spread.perturbations import Member
from emberline.spread.run_weather import RunWeather
from emberline.spread.settings import FuelSettings
from emberline.weather.periods import WeatherPeriods

START = "2026-08-01T10:00-07:00"
REPEATS = 5
# A child's peak memory starts at its parent's, so a small process starts the command.
STOPWATCH = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print([used.ru_utime + used.ru_stime, used.ru_maxrss / 1024])
"""


def grid_of(shape):
    left = 500_000 - shape[1] * case.CELL_M / 2
    return MapGrid(
        CRS.from_epsg(32611), Affine(case.CELL_M, 0, left, 0, -case.CELL_M, 4.3e6), shape
    )


def scenes():
    """The case as the peer has it, and then with one more cost at a time."""
    elevation, fuel, ignition = case.build()
    landscape = Landscape(grid_of(fuel.shape), elevation, fuel, fuel != case.BARE)
    none, alight = np.zeros((2, *fuel.shape), bool)
    alight[ignition] = True
    fire = FireStart(alight, none, none, np.full(fuel.shape, np.inf, np.float32))
    start, end_s = datetime.fromisoformat(START), case.HOURS * 3600.0
    wind = np.array([[case.WIND_KMH / 3.6], [case.WIND_FROM_DEG]])
    steady = WeatherPeriods(start, np.array([0, end_s]), *wind)
    moistures = FuelSettings(
        dead_moisture=100 * np.array(case.DEAD_MOISTURE),
        live_moisture=100 * np.array(case.LIVE_MOISTURE),
    )
    scene = FireWindow(landscape, fire, RunWeather(steady, None, None), moistures, (0, 0))
    yield "steady weather, surface fire", scene, False, None

    day = np.cos((np.arange(case.HOURS) - 5) / 24 * 2 * np.pi)
    air = wind[0] * (1 + 0.3 * day), wind[1] + 25 * day, 24 + 8 * day, 28 - 14 * day
    hourly = WeatherPeriods(start, np.linspace(0, end_s, case.HOURS + 1), *air)
    scene = replace(scene, weather=RunWeather(hourly, None, None), fuel=FuelSettings())
    yield "hourly weather", scene, False, None
    yield "hourly, spotting, default model", scene, True, default_model()
    treed = (fuel == case.FUELS[-1]).astype(np.float32)
    canopy = Canopy(*(treed * value for value in (0.5, 18, 1, 0.15)))
    scene = replace(scene, landscape=replace(landscape, canopy=canopy))
    yield "hourly, spotting, crown fire on a quarter", scene, True, None


def time_peer(python):
    """The cells that pyretechnics burns, and how many in a CPU second."""
    script = Path(__file__).with_name("pyretechnics_peer.py")
    runs = [json.loads(subprocess.check_output([python, "-B", script])) for _ in range(2)]
    best = min(runs, key=lambda run: run["cpu_s"])
    return best["cells"], best["cells"] / best["cpu_s"]


def solver_rows(peer):
    """CPU time from the arrays to the arrival times, spread rates included."""
    rows, peer_rate = [], np.nan
    if peer:
        cells, peer_rate = time_peer(peer)
        rows.append(("pyretechnics, steady weather, surface fire", cells, peer_rate))
    for name, usual, spotting, model in scenes():
        even = replace(usual, terrain_wind=False, fuel=usual.fuel.model_copy(update={"sun": False}))
        for title, scene in (name, even), ("the same with terrain's wind and the sun", usual):
            seconds = []
            for _ in range(REPEATS):
                fresh = replace(scene, landscape=replace(scene.landscape))  # With nothing cached.
                began = time.process_time()
                cells = len(steered(fresh, model, spotting=spotting).burn(Member()).cells)
                seconds.append(time.process_time() - began)
            rows.append((title, cells, cells / min(seconds)))
    return [(name, f"{n:,}", f"{rate:,.0f}", f"{rate / peer_rate:.0f}") for name, n, rate in rows]


def write_landscape(folder, repeats):
    """The case, tiled `repeats` times each way. Returns the ignition in the middle tile."""
    elevation, fuel, (row, column) = case.build()
    grid = grid_of((1000 * repeats,) * 2)
    folder.mkdir()
    for name, tile in ("dem", elevation), ("fuel", fuel):
        profile = {"crs": grid.crs, "transform": grid.transform, "tiled": True, "dtype": tile.dtype}
        with rasterio.open(folder / f"{name}.tif", "w", "GTiff", *grid.shape, 1, **profile) as file:
            for top, left in 1000 * np.array(list(np.ndindex(repeats, repeats))):
                file.write(tile, 1, window=((top, top + 1000), (left, left + 1000)))
    middle = 1000 * (repeats // 2) + 0.5
    return "{},{}".format(*grid.lon_lat(middle + row, middle + column))


def timed(*arguments):
    """CPU seconds and peak megabytes."""
    command = [Path(sys.executable).with_name("emberline"), *map(str, arguments)]
    printed = subprocess.check_output([sys.executable, "-c", STOPWATCH, *command])
    seconds, megabytes = json.loads(printed)
    return f"{seconds:.1f}", f"{megabytes:.0f}"


def command_rows(folder):
    out = ("--out", folder / "run")

    def row(name, *options):
        figures = timed("spread", "run", *options, *out)
        record = json.loads((folder / "run" / "run.json").read_text(encoding="utf-8"))
        return name, f"{record['members_ha']['p50']:,.0f}", *figures

    steady = ("--start", START, "--wind-speed", f"{case.WIND_KMH}km/h")
    steady += ("--wind-from", case.WIND_FROM_DEG)
    hills = (folder / "hills", "--ignition", write_landscape(folder / "hills", 1), *steady)
    row("to fill Numba's cache", *hills, "--hours", 1)
    yield row("1,000 × 1,000, 24 h, 100 members", *hills, "--hours", 24)
    yield row("the same, `--model none`", *hills, "--hours", 24, "--model", "none")
    huge = (folder / "huge", "--ignition", write_landscape(folder / "huge", 10), *steady)
    yield row("10,000 × 10,000, 4 h, 100 members", *huge, "--hours", 4)
    if (fire := DATA / "fires" / "rice_ridge_us_2017").is_dir():
        day = (fire, "--ignition", fire / "start_1.geojson", "--weather", fire / "weather.csv")
        day += ("--start", "2017-07-31T00:00-06:00", "--hours", 24)
        yield row("Rice Ridge, 24 h, 100 members", *day)
        yield row("the same, one member", *day, "--members", 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path)
    header = ["case", "cells burned", "cells per CPU second", "times the peer"]
    print_table(header, solver_rows(parser.parse_args().peer))
    print()
    with tempfile.TemporaryDirectory() as scratch:
        rows = list(command_rows(Path(scratch)))
    print_table(["command", "median member, ha", "CPU s", "peak MB"], rows)
