"""Time `emberline danger outlook` on many long hourly records: at first, and on the next morning.

python benchmarks/outlook_speed.py [--stations 200] [--years 20] [--folder DIR]

Each station has its own file of made-up weather, which grows by a day between the two runs, and
a file with a week's forecast. They lie in the western United States, so they get NFDRS version 4.
200 stations take 1.8 GB of disk.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_table
from scipy.signal import lfilter

TODAY = pd.Timestamp("2025-08-14")
CLIMATES = 10
"""Writing is slow, so the stations share this many series. Each has a file of its own."""


def weather(years, seed):
    times = pd.date_range(
        TODAY - pd.DateOffset(years=years), TODAY + pd.Timedelta(days=10), freq="h"
    )
    random, count = np.random.default_rng(seed), len(times)
    summer = -np.cos(2 * np.pi * (times.day_of_year.to_numpy() - 20) / 365.25)
    afternoon = np.cos(2 * np.pi * (times.hour.to_numpy() - 15) / 24)
    dry = lfilter([0.15], [1, -0.99], random.standard_normal(count))
    is_wet = (dry + 0.6 * summer < -1.3) & (random.random(count) < 0.3)
    sun = (np.cos(2 * np.pi * (times.hour.to_numpy() - 12) / 24) + 0.25 * summer).clip(0)
    columns = {
        "time": np.char.add(times.to_numpy("M8[m]").astype(str), "-08:00"),
        "temperature_c": (12 + 11 * summer + 7 * afternoon + 3 * dry).round(1),
        "humidity_pct": (50 - 14 * summer - 18 * afternoon - 10 * dry).clip(4, 100).astype(int),
        "wind_speed_ms": random.gamma(3, 1 + 0.3 * afternoon).round(1),
        "wind_from_deg": random.integers(1, 360, count),
        "rain_mm": (is_wet * random.exponential(1.2, count)).round(1),
        "solar_wm2": (750 * sun * np.where(is_wet, 0.3, 1)).astype(int),
    }
    header, *lines = pd.DataFrame(columns).to_csv(index=False).splitlines(keepends=True)
    return header, lines, times.get_loc(TODAY + pd.Timedelta(hours=6))


def write_stations(folder, count, climates):
    random, rows = np.random.default_rng(0), ["station,latitude,longitude,weather,forecast"]
    for number in range(count):
        header, lines, morning = climates[number % len(climates)]
        (folder / f"{number}.csv").write_text(header + "".join(lines[:morning]))
        (folder / f"{number}-ahead.csv").write_text(header + "".join(lines[morning - 24 * 14 :]))
        place = f"{random.uniform(38, 48):.3f},{random.uniform(-122, -114):.3f}"
        rows.append(f"Station {number + 1},{place},{number}.csv,{number}-ahead.csv")
    (folder / "stations.csv").write_text("\n".join(rows))


def grow(folder, count, climates, day):
    for number in range(count):
        _, lines, morning = climates[number % len(climates)]
        with (folder / f"{number}.csv").open("a") as file:
            file.writelines(lines[morning + 24 * (day - 1) : morning + 24 * day])


def timed(folder, day, stations="stations.csv"):
    def cpu_s():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    today = f"{TODAY + pd.Timedelta(days=day):%Y-%m-%d}"
    words = ["danger", "outlook", stations, "--today", today, "--out", f"{stations}.out"]
    began, cpu_before = time.perf_counter(), cpu_s()
    command = [sys.executable, "-c", "from emberline.cli.app import main; main()", *words]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - began, cpu_s() - cpu_before
    assert pd.read_csv(folder / f"{stations}.out/outlook.csv")["class"].notna().all()
    return [f"{each:.1f}" for each in seconds]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stations", type=int, default=200)
    parser.add_argument("--years", type=int, default=20)
    parser.add_argument("--folder", type=Path, help="A new folder to work in, which is kept.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.folder or Path(scratch)
        folder.mkdir(exist_ok=True)
        climates = [weather(given.years, seed) for seed in range(min(given.stations, CLIMATES))]
        write_stations(folder, given.stations, climates)
        # Kernels are compiled once for each installation, which is not timed.
        first_rows = (folder / "stations.csv").read_text().splitlines()[:2]
        (folder / "one.csv").write_text("\n".join(first_rows))
        timed(folder, 0, "one.csv")
        rows = [["first", *timed(folder, 0)]]
        for day, name in enumerate(["next morning", "the morning after"], 1):
            grow(folder, given.stations, climates, day)
            rows.append([name, *timed(folder, day)])
    print_table([f"{given.stations} stations, {given.years} years", "s", "CPU s"], rows)


if __name__ == "__main__":
    main()
