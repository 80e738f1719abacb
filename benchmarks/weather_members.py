"""What a weather ensemble and drawn days cost, and how well the days are drawn.

`python benchmarks/weather_members.py [speed|skill]`. The skill needs the real data.
"""

import sys
import tempfile
import time
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from affine import Affine
from rasterio.crs import CRS

import emberline as em
from emberline.behaviour.moisture import equilibrium_moisture
from emberline.geo.grid import MapGrid
from emberline.geo.raster import write_raster
from emberline.runtime.in_memory import InMemory
from emberline.runtime.seeds import generator
from emberline.spread import drawn_weather
from emberline.spread.inputs.hourly_record import HourlyRecord, hourly_record
from emberline.weather.options import WeatherOptions
from emberline.weather.periods import WeatherPeriods
from emberline.weather.read import read_weather

START = datetime.fromisoformat("2024-08-01T12:00-07:00")
SIDE, DRAWS = 1000, 50
WAYS = {"as drawn": drawn_weather._LEAN, "with no lean": 0.0}


def made_up(first_day, last_day, seed):
    times = pd.date_range(START + timedelta(first_day), START + timedelta(last_day), freq="h")
    warmth = np.cos((times.hour - 15) * np.pi / 12).to_numpy()
    drift = generator(seed).normal(size=(2, len(times) // 24 + 1)).repeat(24, 1)[:, : len(times)]
    columns = {"temperature_c": 22 + 8 * warmth, "humidity_pct": 45 - 20 * warmth, "rain_mm": 0.0}
    wind = {
        "wind_speed_ms": 3 * np.exp(0.3 * drift[0]),
        "wind_from_deg": (250 + 40 * drift[1]) % 360,
    }
    return pd.DataFrame({"time": times, **columns, **wind})


def speed():
    grid = MapGrid(CRS.from_epsg(32611), Affine(30, 0, 485_000, 0, -30, 4_300_000), (SIDE, SIDE))
    past = made_up(-365, 0, 0)[:-1]
    members = [made_up(0, 14, seed).assign(member=seed) for seed in range(1, 52)]
    one, ensemble = pd.concat([past, made_up(0, 14, 1)]), pd.concat([past, *members])
    short = ensemble[ensemble["time"] <= START + timedelta(3)]
    cases = {"one weather": one, "51 members": ensemble, "3 days of them, then history": short}
    with tempfile.TemporaryDirectory() as folder:
        hills = 300 * np.sin(np.indices(grid.shape) / 40, dtype=np.float32).sum(axis=0)
        fuel = generator(0).choice(np.uint8([161, 183, 186, 122]), (SIDE // 10,) * 2)
        layers = {"dem": 900 + hills, "fuel": fuel.repeat(10, 0).repeat(10, 1)}
        for name, values in layers.items():
            write_raster(Path(folder, f"{name}.tif"), values, grid, grid, name=name)
        place = grid.lon_lat(SIDE / 2, SIDE / 2)
        em.forecast(folder, place, one, start=START, hours=1)
        for hours in (12, 14 * 24):
            for name, weather in list(cases.items())[: 2 + (hours > 72)]:
                began = time.process_time()
                fire = em.forecast(folder, place, weather, start=START, hours=hours)
                low, high = np.quantile(fire.member_areas_ha[:, -1], [0.1, 0.9])
                seconds = time.process_time() - began
                print(f"{hours} h, {name}: {seconds:.1f} CPU s, {low:,.0f} to {high:,.0f} ha")


def severity(hours, part):
    moisture = equilibrium_moisture(hours.temperature_c[part], hours.humidity_pct[part])
    return np.log(np.mean((1 + hours.wind_speed_ms[part]) / moisture))


def records():
    from common import DATA

    file = DATA / "danger/formats/ffplus/hourly_260402_siard_2012_2016.csv.gz"
    yield "Siard", hourly_record(read_weather(file, WeatherOptions(timezone="UTC-08:00")), -117.6)
    days = pd.read_csv(DATA / "danger/regions/california/cimis_daily_2013_2024.csv.gz")
    columns = {
        "Date": "date",
        "DayAirTmpMax (F)": "tmax_f",
        "DayAirTmpMin (F)": "tmin_f",
        "DayRelHumMax (%)": "rh_max_pct",
        "DayRelHumMin (%)": "rh_min_pct",
        "DayWindSpdAvg (MPH)": "wind_speed_mph",
        "DayPrecip (in)": "rain_in",
    }
    for station, own in days.groupby("Station"):
        table = InMemory(own[[*columns]].rename(columns=columns), f"station {station}")
        yield f"CIMIS {station}", hourly_record(read_weather(table), -120)


def skill():
    for place, record in records():
        print(place)
        skill_at(record)


def skill_at(record):
    """Each fifth day of May to October is followed by days drawn from the other years."""
    hours = record.hours
    times = pd.Timestamp(hours.start) + pd.to_timedelta(np.arange(hours.count), "h")
    firsts = np.flatnonzero(times.month.isin(range(5, 11)) & (times.hour == 12))[::5]
    firsts = [first for first in firsts if record.known[first : first + 15 * 24].all()]
    for name, lean in WAYS.items():
        drawn_weather._LEAN = lean
        scores = {days: [] for days in (1, 7, 14)}
        for first in firsts:
            start, day = times[first].to_pydatetime(), slice(first, first + 24)
            others = HourlyRecord(hours, record.known & (times.year != start.year))
            history = drawn_weather.SeasonDays.after(others, "", start, 86_400, 15 * 86_400)
            known = WeatherPeriods(
                start, 3600.0 * np.arange(25), hours.wind_speed_ms[day], hours.wind_from_deg[day]
            )
            known = replace(
                known,
                **{n: getattr(hours, n)[day] for n in ("temperature_c", "humidity_pct", "rain_mm")},
            )
            draws = [history.continued(known, generator(first, k)) for k in range(DRAWS)]
            for days, found in scores.items():
                drawn = np.array([severity(each, slice(24, 24 + 24 * days)) for each in draws])
                true = severity(hours, slice(first + 24, first + 24 + 24 * days))
                crps = np.abs(drawn - true).mean() - np.abs(drawn - drawn[:, None]).mean() / 2
                low, high = np.quantile(drawn, [0.1, 0.9])
                found.append((crps, low <= true <= high, true > high))
        for days, found in scores.items():
            crps, inside, above = np.mean(found, axis=0)
            print(
                f"{name}, {days} days after {len(found)} starts: CRPS {crps:.3f}, "
                f"{inside:.0%} within the middle 80%, {above:.0%} above it"
            )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("speed", "skill"):
        {"speed": speed, "skill": skill}[part]()
