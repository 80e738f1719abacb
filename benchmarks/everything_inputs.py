"""The inputs of `everything.py`, made afresh from a seed, and the services that `fetch` asks."""

import sys
from dataclasses import replace
from datetime import datetime, timedelta

import pandas as pd
from common import ROOT
from everything_cases import PLACE, START

sys.path.insert(0, str(ROOT / "tests"))
from manual import made_up
from sources import synthetic_earth as earth
from sources.local_services import FIRMS_KEY, LocalServices

from emberline.sources.area import Area

_START = datetime.fromisoformat(START)
_SCENE = """seed = {}
[fire]
ignitions = [{{ at = [-30, 0], to = [30, 0] }}]
start_s = 90
"""


def write_inputs(folder, large, seed):
    place = made_up.Place(*PLACE, 2000 if large else 200, seed)
    made_up.write_landscape(folder / "land", place)
    made_up.write_bands(folder / "before", place, burnt=False)
    made_up.write_bands(folder / "after", place, burnt=True)
    place.write_shapes(folder / "homes.gpkg", place.points(place.side // 2))
    for number in range(3):
        near = replace(place, side=300 if large else 100, seed=seed + number)
        made_up.write_past_fire(folder / f"fire_{number}", near, _START)

    hours = made_up.weather(_START, 365 * (30 if large else 3) - 10, 10, seed)
    hours.to_csv(folder / "station.csv")
    members = {number: made_up.weather(_START, 2, 3, seed + number) for number in range(30)}
    pd.concat(members, names=["member"]).to_csv(folder / "ensemble.csv")
    (folder / "stations.csv").write_text(
        "station,longitude,latitude,weather\nA,{},{},station.csv\n".format(*PLACE)
    )
    pd.DataFrame({"date": made_up.fire_times(hours, seed).date}).to_csv(
        folder / "fires.csv", index=False
    )
    made_up.write_weather_grid(folder / "grid.nc", _START, 100 if large else 10, 365, seed)

    pixels = (1920, 1080) if large else (480, 320)
    made_up.write_pictures(folder / "photos", 3 if large else 1, pixels, seed=seed)
    cameras = {"name": [f"camera_{number}" for number in range(4 if large else 2)]}
    pd.DataFrame(cameras | {"source": "photos"}).to_csv(folder / "cameras.csv", index=False)
    made_up.write_video(folder / "clip.mp4", 4, pixels, seed)
    made_up.write_labelled(folder / "labelled", 32 if large else 8, (480, 320), seed)
    _write_outlined(folder / "outlined", 32 if large else 8, seed)
    for name, bearing_deg in (("west", 90), ("north", 180)):
        made_up.write_alerts(folder / f"{name}.jsonl", place, _START, 300 * large or 1, bearing_deg)
    (folder / "scene.toml").write_text(_SCENE.format(seed))


def _write_outlined(folder, count, seed):
    """Pictures of fire, whose reddest pixels stand for masks of flame."""
    (folder / "masks").mkdir(parents=True)
    for number, picture in enumerate(made_up.pictures(count, (480, 320), seed=seed)):
        picture.save(folder / f"{number}.png")
        redness = picture.convert("YCbCr").getchannel("Cr")
        redness.point(lambda level: 255 * (level > 140)).save(folder / f"masks/{number}_flame.png")
    labels = {"file": [f"{number}.png" for number in range(count)], "flame": 1}
    pd.DataFrame(labels).to_csv(folder / "labels.csv", index=False)


def start_services():
    """Serve until this process ends, and return the settings that send `fetch` here."""
    server, area = LocalServices(), Area(*PLACE, 50)
    day = _START - timedelta(5)
    server.add_scene("clear", f"{day:%F}T19:00:00Z", area, earth.scene_files(area.grid))
    server.zone = "America/Los_Angeles"
    return server.environment() | {"EMBERLINE_FIRMS_KEY": FIRMS_KEY, "no_proxy": "*"}
