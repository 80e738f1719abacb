"""The files that the manual's examples expect a reader to have, by their names there."""

import json
from datetime import timedelta

import numpy as np
import pandas as pd
import rasterio.shutil
import shapely

from emberline.cli.app import build_app
from emberline.spread.demo import write_demo_inputs

from . import made_up

PIXELS = (224, 160)


def _landscape(path, place, start):
    made_up.write_past_fire(path, place, start)


def _another_fire(path, place, start):
    made_up.write_past_fire(
        path, made_up.Place(place.lon, place.lat, 24, ord(path.name[-1])), start
    )


def _lcp(path, place, start):
    layers = made_up.layers(place)
    level = np.zeros_like(layers["dem"])
    bands = np.int16([layers["dem"], level, level, layers["fuel"], layers["canopy_cover"]])
    place.write_raster(path.with_suffix(".bands"), *bands)
    rasterio.shutil.copy(path.with_suffix(".bands"), path, driver="LCP")


def _layer(name):
    return lambda path, place, start: place.write_raster(path, made_up.layers(place)[name])


def _land_cover(path, place, start):
    place.write_raster(path, np.where(place.patches(6) > 0, 10, 30).astype(np.uint8))


def _outline(share):
    return lambda path, place, start: place.write_shapes(path, [place.outline(share)])


def _burned_cells(path, place, start):
    place.write_raster(path, place.cells_in(place.outline(0.5)))


def _hotspots(path, place, start):
    rows = []
    for hours, share in ((2, 0.4), (5, 0.8)):
        time = pd.Timestamp(start + timedelta(hours=hours)).tz_convert("UTC")
        for point in place.in_degrees(place.points(8, place.outline(share))):
            rows.append((point.y, point.x, 0.4, 0.4, f"{time:%F}", f"{time:%H%M}", "n"))
    names = ["latitude", "longitude", "scan", "track", "acq_date", "acq_time", "confidence"]
    pd.DataFrame(rows, columns=names).to_csv(path, index=False)


def _station(path, place, start):
    made_up.with_fires(made_up.weather(start, 370, 10)).to_csv(path)


def _stations(path, place, start):
    _station(path.with_name("ridge.csv"), place, start)
    path.write_text(
        f"station,latitude,longitude,weather\nRidge,{place.lat},{place.lon},ridge.csv\n"
    )


def _ensemble(path, place, start):
    members = [made_up.weather(start, 1, 2).assign(member=number) for number in range(3)]
    pd.concat(members).to_csv(path)


def _years(start):
    return made_up.weather(start.replace(year=2020, month=9, day=1), 3 * 365, 30)


def _fw21(path, place, start):
    hours = _years(start)
    columns = {
        "StationID": 40615,
        "DateTime": hours.index.map(pd.Timestamp.isoformat),
        "Temperature(F)": hours["temperature_c"] * 1.8 + 32,
        "RelativeHumidity(%)": hours["humidity_pct"],
        "Precipitation(in)": hours["rain_mm"] / 25.4,
        "WindSpeed(mph)": hours["wind_speed_ms"] / 0.447,
        "WindAzimuth(degrees)": hours["wind_from_deg"],
        "SnowFlag": 0,
        "SolarRadiation(W/m2)": hours["solar_wm2"],
    }
    pd.DataFrame(columns).round(2).to_csv(path, index=False)


def _fire_record(path, place, start):
    days = made_up.fire_times(_years(start)).date
    units = np.resize(["SHU", "LMU", "BTU"], len(days))
    pd.DataFrame({"ALARM_DATE": days, "UNIT_ID": units}).to_csv(path, index=False)


def _run(path, place, start):
    made_up.write_landscape(path.with_name("ground"), place)
    fire = f"--ignition {place.lon},{place.lat} --start {start.isoformat()} --hours 2"
    wind = "--wind-speed 3m/s --wind-from 225"
    build_app()(
        f"spread run ground {fire} {wind} --members 2 --out {path}".split(), standalone_mode=False
    )


def _cameras(path, place, start):
    made_up.write_pictures(path.with_name("ridge"), 2, PIXELS)
    path.write_text("name,source\nridge,ridge\n")


def _alerts(path, place, start):
    alert = {"alert": 1, "frame": 7, "time": start.isoformat(), "kind": "smoke", "score": 0.8}
    alert |= {"box": [1, 2, 3, 4], "base": [2, 4], "size": PIXELS, "source": "ridge"}
    path.write_text(json.dumps(alert | {"elapsed_s": 420, "first_seen_s": 360}) + "\n")


def _places(path, place, start):
    points = shapely.get_coordinates(place.in_degrees(place.points(3)))
    table = pd.DataFrame(points, columns=["longitude", "latitude"])
    table.assign(name=["Ash", "Beech", "Cedar"]).to_csv(path, index=False)


def _text(text):
    return lambda path, place, start: path.write_text(text)


MAKERS = {
    "landscape": _landscape,
    "LANDSCAPE": _landscape,
    "FIRE_DIR": _landscape,
    "fire_a": _another_fire,
    "fire_b": _another_fire,
    "fire_c": _another_fire,
    "out/demo/landscape": lambda path, *_: write_demo_inputs(path),
    "landscape.lcp": _lcp,
    "dem.tif": _layer("dem"),
    "worldcover.tif": _land_cover,
    "ignition.shp": lambda path, place, _: place.write_shapes(path, [shapely.Point(place.centre)]),
    "perimeter.geojson": _outline(0.2),
    "perimeter.shp": _outline(0.4),
    "next_day.geojson": _outline(0.6),
    "perimeters.gpkg": made_up.write_perimeters,
    "firms.csv": _hotspots,
    "last_night.csv": lambda path, place, start: _hotspots(path, place, start - timedelta(hours=6)),
    "other_model.tif": _burned_cells,
    "run": _run,
    "places.csv": _places,
    "homes.gpkg": lambda path, place, _: place.write_shapes(path, place.points(9)),
    "thinning.gpkg": _outline(0.5),
    "june": lambda path, place, _: made_up.write_bands(path, place, burnt=False),
    "september": lambda path, place, _: made_up.write_bands(path, place, burnt=True),
    "station.csv": _station,
    "stations.csv": _stations,
    "weather.csv": _station,
    "ensemble.csv": _ensemble,
    "history_and_forecast.csv": _station,
    "station.fw21": _fw21,
    "fires.csv": _fire_record,
    "rose.csv": _text("direction,frequency\nSW,3\nW,2\nNE,1\n"),
    "era5.nc": lambda path, _, start: made_up.write_weather_grid(path, start, 3, 90),
    "ridge.jpg": lambda path, *_: next(made_up.pictures(1, PIXELS)).save(path),
    "photos": lambda path, *_: made_up.write_pictures(path, 2, PIXELS),
    "cameras.csv": _cameras,
    "alerts.jsonl": _alerts,
    "clip.mp4": lambda path, *_: made_up.write_video(path, 2, PIXELS),
    "my_photos": lambda path, *_: made_up.write_labelled(path, 8, PIXELS),
    "held_out": lambda path, *_: made_up.write_labelled(path, 4, PIXELS, seed=1),
}


def reader_variables():
    """What the Python examples leave to the reader."""
    table = np.random.default_rng(0).normal(size=(120, 3))
    return {"X": table, "y": table[:, 0] > 0, "blocks": np.arange(120) % 6, "X_new": table[:5]}
