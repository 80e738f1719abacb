"""Tiny inputs on which every option of every command can show its effect."""

import shutil
import tarfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from ..manual import made_up
from ..manual.reader_files import MAKERS

PLACE = made_up.Place(-121.5, 40.2, 24)
START = datetime.fromisoformat("2024-08-02T12:00-07:00")
END = START + timedelta(hours=2)


def write_all():
    """Into the working folder."""
    _write_ground()
    _write_fire()
    _write_weather(Path("days"), made_up.weather(START, 1, 2))
    _write_weather(Path("year"), made_up.weather(START, 400, 2).iloc[::3])
    made_up.write_video(Path("clip.mp4"), 1, (64, 48))
    made_up.write_pictures(Path("large"), 1, (700, 400))
    with tarfile.open(Path(__file__).with_name("released-0.1.0.tar.xz")) as archive:
        archive.extractall("released", filter="data")


def _write_ground():
    layers, noise = made_up.layers(PLACE), PLACE.patches(4)
    even = np.ones_like(noise)
    made_up.write_past_fire(Path("fire"), PLACE, START)
    for name in layers.keys() - {"dem", "fuel"}:
        Path(f"fire/{name}.tif").unlink()
    PLACE.write_raster(Path("fire/dem.tif"), 900 + 8 * noise)
    PLACE.write_shapes(Path("fire/final.geojson"), [PLACE.outline(0.9)], time=[END.isoformat()])
    for folder, heights_m in (("bare", 900 + 8 * noise), ("coast", (2 * noise + 1).clip(0))):
        shutil.copytree("fire", folder, ignore=shutil.ignore_patterns("*.tif"))
        PLACE.write_raster(Path(folder, "dem.tif"), heights_m)
    road = np.indices(noise.shape)[1] == 14
    rasters = {
        "burn": PLACE.cells_in(PLACE.outline(0.7)),
        "holed": np.where(noise > 0, 900, np.nan),
        "dem": 900 - 8 * noise,
        "fuel": np.where(road, 99, 147).astype(np.uint8),
        "custom": np.where(noise > 0, 20, 102).astype(np.uint8),
        "fbp": np.where(road, 101, 2).astype(np.uint8),
        "cover": np.where(road, 80, 30).astype(np.uint8),
        "ndvi": 0.3 + 0.2 * noise.clip(-2, 2),
        "red": 800 * even,
        "red2": 1000 + 300 * noise.clip(-2, 2),
        "nir": 1300 + 300 * noise.clip(-2, 2),
        "nir2": 3000 - 900 * noise.clip(-2, 2),
        "canopy_cover": 50 + 5 * noise,
        "canopy_height": 25 + noise,
        "canopy_base": 2.5 * even,
        "canopy_density": 0.25 * even,
        "humidity": 50 + 5 * noise,
        "density": np.exp(2 * noise),
        **{"a_vel": 7 * even, "a_ang": 90 * even, "turned": 180 * even},
    }
    for name, values in rasters.items():
        PLACE.write_raster(Path(f"{name}.tif"), values)
    PLACE.write_raster(Path("speeds.tif"), *(speed * even for speed in (2, 9, 3, 8) * 4))
    PLACE.write_raster(Path("directions.tif"), *(turn * even for turn in (0, 90, 180, 270) * 4))
    west, south = PLACE.centre - PLACE.half_m
    header = f"ncols 24\nnrows 24\nxllcorner {west}\nyllcorner {south}\ncellsize 30"
    np.savetxt("no_crs.asc", 900 - 9 * noise, "%.1f", header=header, comments="")
    np.savetxt("no_crs_burn.asc", noise > 0, "%d", header=header, comments="")
    Path("cover.csv").write_text("class,fuel\n80,GR1\n30,SH5\n")
    Path("shrub.csv").write_text("class,fuel\n80,SHRUB\n30,SHRUB\n")
    Path("fuels.adj").write_text("".join(f"{code} 0.3\n" for code in range(1, 205)))
    Path("fuels.fms").write_text("0 12 13 14 110 130\n")
    Path("fuels.fmd").write_text("20 MINE 0.5 0.5 0 0.6 1 dynamic 2000 1800 1800 1.5 15 8000 8000")


def _write_fire():
    x, y = PLACE.centre
    shapes = {
        "outline": PLACE.outline(0.2),
        "burnt": shapely.box(x + 30, y + 30, x + 200, y + 200),
        "line": shapely.LineString([(x - 400, y + 75), (x + 400, y + 75)]),
        "mark": shapely.Point(x + 150, y + 150),
        "spot": shapely.Point(x - 250, y - 250),
    }
    for name, shape in shapes.items():
        PLACE.write_shapes(Path(f"{name}.geojson"), [shape])
    made_up.write_perimeters(Path("past.gpkg"), PLACE, START, (-2, -1, 0))
    Path("named.csv").write_text("name,lon,lat\na,-121.4965,40.2025\nb,-121.5035,40.1975\n")
    PLACE.write_shapes(Path("homes.gpkg"), PLACE.points(9), worth=list("123456789"))
    seen = PLACE.in_degrees(shapes["spot"])
    for name, day in (("firms.csv", "2024-08-02"), ("firms_mdy.csv", "8/2/2024")):
        Path(name).write_text(f"lat,lon,acq_date,acq_time\n{seen.y},{seen.x},{day},1845\n")
    rows = [f"{3 + k % 7},{2 + k % 5},30,{10 + k % 9},-121,40,GR2,{k % 6}" for k in range(30)]
    header = "rate_m_min,wind_speed_ms,temperature_c,humidity_pct,lon,lat,fuel,fire"
    Path("runs.csv").write_text("\n".join([header, *rows]))
    Path("rose.csv").write_text("direction,frequency\nN,3\nE,1\n")
    Path("danger.csv").write_text("date,probability\n2024-08-01,0.9\n2024-08-02,0.01\n")
    made_up.write_alerts(Path("west.jsonl"), PLACE, START, 2, 80)
    made_up.write_alerts(Path("south.jsonl"), PLACE, START, 2, 10)
    for name in ("june", "september"):
        MAKERS[name](Path(name), PLACE, START)


def _write_weather(folder, hours):
    """The same hours in each of the ways that need an option."""
    folder.mkdir()
    hours = made_up.with_fires(hours)
    hours["rain_mm"] += np.resize([0.2, 0.3, 0.5, 0, 0, 0, 0, 0], len(hours))
    clocks = hours.tz_localize(None)
    hours.assign(other=hours["humidity_pct"] / 2).to_csv(folder / "plain.csv")
    hours.tz_convert("UTC").to_csv(folder / "utc.csv")
    clocks.to_csv(folder / "no_zone.csv")
    hours.to_csv(folder / "utf16.csv", encoding="utf-16")
    hours.rename(columns={"wind_speed_ms": "wind"}).to_csv(folder / "no_unit.csv")
    hours.to_csv(folder / "dmy.csv", date_format="%d/%m/%Y %H:%M%z")
    hours.assign(wind_speed_ms=14.0, humidity_pct=9).to_csv(folder / "windy.csv")
    winter = (hours.index.month < 4) * 40
    hours.assign(temperature_c=hours["temperature_c"] - winter).to_csv(folder / "cold.csv")
    calm = hours.assign(wind_speed_ms=1.0)
    pd.concat([hours.assign(station="A"), calm.assign(station="B")]).to_csv(folder / "two.csv")
    with pd.ExcelWriter(folder / "book.xlsx") as book:
        for name in "AB":
            hours.iloc[-600:].rename(pd.Timestamp.isoformat).to_excel(book, sheet_name=name)
    days = [START + timedelta(days) for days in (-1, 0, 1)]
    daily = "".join(f"{day:%m %d} 0 600 1400 10 30 80 20 900\n" for day in days)
    (folder / "daily.wtr").write_text(f"METRIC\n{daily}")
    for name, speed in (("daily", 10), ("other", 30)):
        winds = (f"{day:%m %d} {hour}00 {speed} 225 0\n" for day in days for hour in range(1, 24))
        (folder / f"{name}.wnd").write_text("METRIC\n" + "".join(winds))
    fires = hours.index[hours["fires"] > 0]
    record = {"date": fires.date, "out": (fires + timedelta(3)).date, "station": "A", "base": "B"}
    record = pd.DataFrame(record | {"cause": np.resize(["storm", "people"], len(fires))})
    record.to_csv(folder / "fires.csv", index=False)
    with pd.ExcelWriter(folder / "fires.xlsx") as book:
        for name in "AB":
            record.to_excel(book, sheet_name=name, index=False)
