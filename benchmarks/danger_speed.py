"""FWI on 100 x 100 cells x 10 years beside xclim, and a 30-year hourly station file.

    python benchmarks/danger_speed.py [--xclim-python PATH] [--side 100] [--folder DIR]

The weather is random, with seasons. Each program runs as a whole process, from a NetCDF file to
another with the six FWI components, and the fastest of its runs counts.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import timeit
from dataclasses import replace
from functools import partial
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
from common import print_table

from emberline.danger.indices.running import rate_hours
from emberline.danger.site import Site
from emberline.danger.systems import SYSTEMS
from emberline.workflows.danger_indices import StationFile

SPANS = slice(175_320), slice(175_320, 175_320 + 7 * 24)
COMPONENTS = ("dc", "dmc", "ffmc", "isi", "bui", "fwi")
EMBERLINE = [
    sys.executable,
    "-c",
    "from emberline.cli.app import main; main()",
    "danger",
    "indices",
]
XCLIM = f"""
import sys, xarray, xclim.compute.fire as fire
chunks = {{"time": -1, "lat": int(sys.argv[3])}} if int(sys.argv[3]) else None
given = xarray.open_dataset(sys.argv[1], chunks=chunks)
found = fire.cffwis_indices(given.tas, given.pr, given.sfcWind, given.hurs, given.lat)
xarray.Dataset(dict(zip({COMPONENTS}, found))).to_netcdf(sys.argv[2])
"""


def weather(random, day, shape):
    """Temperature, humidity, wind in km/h and rain."""
    warmth = 12 - 13 * np.cos(2 * np.pi * day / 365.25)
    rain = random.exponential(7, shape) * (random.random(shape) < 0.25)
    return (
        warmth + random.normal(0, 4, shape),
        random.uniform(15, 95, shape),
        random.gamma(3, 4, shape),
        rain,
    )


def write_grid(path, side):
    random = np.random.default_rng(0)
    axes = {
        "time": (np.arange(3652), "days since 2001-01-01"),
        "lat": (np.linspace(35, 55, side), "degrees_north"),
        "lon": (np.linspace(0, 20, side), "degrees_east"),
    }
    units = {"tas": "degC", "hurs": "%", "sfcWind": "km/h", "pr": "mm/d"}
    with netCDF4.Dataset(path, "w") as file:
        for name, (values, unit) in axes.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name).units = unit
            file[name][:] = values
        for name, unit in units.items():
            file.createVariable(name, "f4", tuple(axes), fill_value=False).units = unit
        for day in range(3652):
            for name, values in zip(units, weather(random, day, (side, side)), strict=True):
                file[name][day] = values


def write_station(path):
    times = pd.date_range("1991-01-01", "2020-12-31 23:00", freq="h")
    warmth, humidity, wind, rain = weather(np.random.default_rng(0), times.day_of_year, len(times))
    columns = {
        "time": times.strftime("%Y-%m-%dT%H:%M-07:00"),
        "temperature_c": warmth + 6 * np.cos(2 * np.pi * (times.hour - 15) / 24),
        "humidity_pct": humidity,
        "wind_speed_ms": wind / 3.6,
        "rain_mm": np.where(rain > 15, rain / 10, 0),
    }
    pd.DataFrame(columns).round(1).to_csv(path, index=False)


def measure(command, out, runs):
    """Seconds on the clock, seconds of CPU and peak megabytes."""
    results = []
    for _ in range(runs):
        out.unlink(missing_ok=True)
        started = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        _, status, used = os.wait4(subprocess.Popen(list(map(str, command)), **quiet).pid, 0)
        if status:
            sys.exit(f"This failed: {command}")
        seconds = time.perf_counter() - started
        results.append((seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024))
    seconds, cpu, megabytes = min(results)
    return f"{seconds:.2f}", f"{cpu:.2f}", f"{megabytes:.0f}"


def systems(path):
    """Rating hours that are in memory, and going on from where that stopped."""
    (record,), _ = StationFile(path, 45).read()
    past, week = (replace(record.hours, table=record.hours.table[rows]) for rows in SPANS)
    for name in SYSTEMS:
        site = Site(system=name)
        memory = rate_hours(past, site).memory
        runs = partial(rate_hours, past, site), partial(rate_hours, week, site, memory)
        best = (min(timeit.repeat(run, timer=time.process_time, number=1)) for run in runs)
        yield name, *(f"{1000 * seconds:.1f}" for seconds in best)


def difference(ours, theirs):
    with netCDF4.Dataset(ours) as one, netCDF4.Dataset(theirs) as other:
        first = other["fwi"][
            tuple(0 if d == "lat" else slice(None) for d in other["fwi"].dimensions)
        ]
        first = first if other["fwi"].dimensions[0] == "time" else first.T
        errors = np.abs(one["fwi"][:, 0] - first).filled(np.nan)
    return f"FWI differs by {errors.mean():.3f} on average and {errors.max():.2f} at most."


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--xclim-python", help="an interpreter that has xclim and netCDF4")
    parser.add_argument(
        "--xclim-rows", type=int, nargs="+", default=[0, 10], help="Dask's chunk, or 0"
    )
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--side", type=int, default=100)
    parser.add_argument("--folder", type=Path, help="keeps the inputs between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        ours, theirs, table = (Path(name) / file for file in ("ours.nc", "theirs.nc", "out.csv"))
        folder = arguments.folder or Path(name)
        grid, station = folder / f"grid_{arguments.side}.nc", folder / "station.csv"
        if not grid.exists():
            write_grid(grid, arguments.side)
            write_station(station)
        command = [*EMBERLINE, station, "--latitude", 45, "--out", table]
        rows = [("Emberline, 30 years of hours", *measure(command, table, arguments.runs))]
        command = [*EMBERLINE, grid, "--only", ",".join(COMPONENTS), "--out", ours]
        rows.append(("Emberline, FWI on the grid", *measure(command, ours, arguments.runs)))
        for chunk in arguments.xclim_rows if arguments.xclim_python else ():
            command = [arguments.xclim_python, "-c", XCLIM, grid, theirs, chunk]
            label = f"xclim, Dask chunks of {chunk} rows" if chunk else "xclim, in memory"
            rows.append((label, *measure(command, theirs, arguments.runs)))
        print_table(["run", "seconds", "CPU seconds", "peak MB"], rows)
        print_table(["system", "20 years, CPU ms", "the next week, CPU ms"], list(systems(station)))
        if arguments.xclim_python:
            print(difference(ours, theirs))


if __name__ == "__main__":
    main()
