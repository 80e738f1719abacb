"""Whole `spread run` commands beside release 0.2.0, which is taken from git, and one large job.

Usage: python benchmarks/beside_release.py [beside|large] [--peer PYTHON]

PYTHON is an interpreter with pyretechnics, as for front_speed.py.
"""

import argparse
import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import hilly_case as case
import numpy as np
import pandas as pd
import rasterio
import shapely
from common import ROOT, print_table
from front_speed import START, STOPWATCH, grid_of, time_peer, write_landscape

from emberline.geo.geopackage import add_layer

RELEASE = "6798d77"
MAIN = "from emberline.cli.app import main; main()"
STEADY = "--wind-speed", f"{case.WIND_KMH}km/h", "--wind-from", case.WIND_FROM_DEG
BUILDINGS, MEMBERS = 100_000, 100


class Version:
    """A source tree, run with this environment's libraries and with kernels of its own."""

    def __init__(self, source, folder):
        compileall.compile_dir(source, quiet=1)  # As an install would.
        self.out = folder / "run"
        self.variables = {"PYTHONPATH": str(source), "NUMBA_CACHE_DIR": str(folder / "kernels")}

    def without_kernels(self):
        shutil.rmtree(self.variables["NUMBA_CACHE_DIR"], ignore_errors=True)
        return self

    def run(self, landscape, ignition, hours, *options):
        """Seconds on the clock and of CPU, peak megabytes, and the cells that all members burn."""
        given = landscape, "--ignition", ignition, "--start", START, "--hours", hours, *options
        command = sys.executable, "-c", MAIN, "spread", "run", *given, "--out", self.out
        began = time.perf_counter()
        printed = subprocess.check_output(
            [sys.executable, "-c", STOPWATCH, *map(str, command)], env=os.environ | self.variables
        )
        seconds = time.perf_counter() - began
        with rasterio.open(self.out / "probability.tif") as file:
            cells = MEMBERS * float(file.read(1, masked=True).sum())
        return seconds, *json.loads(printed), cells


def released_source(folder):
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE, "src"])
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder / "src"


def write_small(folder):
    elevation, fuel, (row, column) = case.build(200)
    folder.mkdir()
    grid = grid_of(fuel.shape)
    for name, values in ("dem", elevation), ("fuel", fuel):
        place = {"crs": grid.crs, "transform": grid.transform, "dtype": values.dtype}
        with rasterio.open(folder / f"{name}.tif", "w", "GTiff", *grid.shape, 1, **place) as file:
            file.write(values, 1)
    return "{},{}".format(*grid.lon_lat(row + 0.5, column + 0.5))


def beside(folder, peer):
    small = folder / "small", write_small(folder / "small"), 3, *STEADY
    hills = folder / "hills", write_landscape(folder / "hills", 1), 24, *STEADY
    sources = {"0.2.0": released_source(folder), "this": ROOT / "src"}
    versions = [Version(source, folder / name) for name, source in sources.items()]

    def in_turn(times, run):
        """Each version's medians. Taking turns shares out the machine's slow spells."""
        return np.median([[run(version) for version in versions] for _ in range(times)], axis=0)

    first_s = in_turn(3, lambda version: version.without_kernels().run(*small))[:, 0]
    warm_s = in_turn(9, lambda version: version.run(*small))[:, 0]
    _, cpu_s, _, cells = in_turn(3, lambda version: version.run(*hills)).T
    figures = np.column_stack([first_s, warm_s, cells / 1e6, cells / cpu_s / 1e6])
    rows = [(name, *map("{:.2f}".format, own)) for name, own in zip(sources, figures, strict=True)]
    if peer:
        cells, rate = time_peer(peer)
        rows.append(("pyretechnics' solver", "", "", f"{cells / 1e6:.2f}", f"{rate / 1e6:.3f}"))
    header = "200², first run, s", "warm, s", "1,000², 24 h: million cells", "per CPU second"
    print_table(["version", *header], rows)


def large(folder):
    """Three days in a breeze that dies down by night, among made-up buildings."""
    hills = folder / "wide", write_landscape(folder / "wide", 3)
    times = pd.date_range(pd.Timestamp(START) - pd.Timedelta(days=2), periods=24 * 6, freq="h")
    day = np.cos((times.hour.to_numpy() - 15) * np.pi / 12)
    air = {"temperature_c": 22 + 8 * day, "humidity_pct": 45 - 22 * day}
    wind = {"wind_speed_ms": 2.15 + 1.2 * day, "wind_from_deg": case.WIND_FROM_DEG + 30 * day}
    pd.DataFrame({"time": times, **air, **wind}).to_csv(folder / "weather.csv", index=False)
    grid = grid_of((3000, 3000))
    cells = np.random.default_rng(0).uniform(0, 3000, (2, BUILDINGS))
    homes = np.column_stack(grid.transform @ cells)
    shapes = list(shapely.box(*homes.T, *(homes + 12).T))
    add_layer(folder / "homes.gpkg", "buildings", "Polygon", shapes, {}, grid.crs)
    options = "--weather", folder / "weather.csv", "--assets", folder / "homes.gpkg", "--brief"
    version = Version(ROOT / "src", folder / "this")
    version.run(*hills, 1, *options)
    seconds, cpu_s, megabytes, _ = version.run(*hills, 72, *options)
    record = json.loads((version.out / "run.json").read_text(encoding="utf-8"))
    figures = record["burned_ha"], record["members_ha"]["p90"], seconds, cpu_s, megabytes
    header = ["best outline, ha", "largest tenth, ha", "s", "CPU s", "peak MB"]
    print_table(header, [[f"{figure:,.0f}" for figure in figures]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=("beside", "large"))
    parser.add_argument("--peer", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.part != "large":
            beside(Path(scratch), given.peer)
        if given.part != "beside":
            large(Path(scratch))
