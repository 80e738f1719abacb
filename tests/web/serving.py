"""A real server on a free loopback port, and a plain for it to burn."""

import json
import math
import socket
import threading
from contextlib import contextmanager

import httpx
import numpy as np
import pandas as pd
import uvicorn
from affine import Affine
from rasterio.crs import CRS

from emberline.geo.grid import MapGrid
from emberline.geo.raster import write_raster
from emberline.runtime.ownership import MANIFEST
from emberline.web.app import create_app

GRID = MapGrid(CRS.from_epsg(32610), Affine(30, 0, 600_000, 0, -30, 4_400_000), (160, 200))
START = "2024-08-01T13:00-07:00"


def place(row, column, grid=GRID):
    """The longitude and latitude of a cell's centre."""
    return list(grid.lon_lat(row + 0.5, column + 0.5))


def shapes_at(*features):
    """GeoJSON from pairs of properties and cells: one cell, a line of them, or a closed ring."""

    def geometry(cells):
        places = [place(*cell) for cell in cells]
        if len(cells) == 1:
            return {"type": "Point", "coordinates": places[0]}
        if cells[0] == cells[-1]:
            return {"type": "Polygon", "coordinates": [places]}
        return {"type": "LineString", "coordinates": places}

    listed = [{"type": "Feature", "properties": p, "geometry": geometry(c)} for p, c in features]
    return json.dumps({"type": "FeatureCollection", "features": listed})


def ring(row, column, half):
    corners = ((-1, -1), (-1, 1), (1, 1), (1, -1), (-1, -1))
    return [(row + down * half, column + right * half) for down, right in corners]


def mercator_y(lat):
    return math.asinh(math.tan(math.radians(lat)))


def tile_at(zoom, lon, lat):
    """A place's x and y, in tiles."""
    return [2**zoom * (0.5 + turn / math.tau) for turn in (math.radians(lon), -mercator_y(lat))]


def write_plain(folder, grid=GRID):
    """Level grass."""
    folder.mkdir(parents=True)
    write_raster(
        folder / "dem.tif", np.full(grid.shape, 300, np.float32), grid, grid, name="", unit="m"
    )
    write_raster(folder / "fuel.tif", np.full(grid.shape, 102, np.int16), grid, grid, name="")
    return folder


def forecast(**changes):
    """A fire near the plain's west side, in a west wind."""
    return {
        "landscape": "plain",
        "ignition": place(80, 40),
        "start": START,
        "hours": 2,
        "weather": {"wind_speed_ms": 5, "wind_from_deg": 270},
        "model": "none",
        "members": 10,
        "spotting": False,
    } | changes


class Client(httpx.Client):
    def ask(self, route, **query):
        answer = self.get(f"/api/{route}", params=query)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def start(self, route, body=None):
        answer = self.post(f"/api/{route}", json=body)
        assert answer.status_code == 202, answer.text
        return answer.json()

    def ended(self, job):
        while job["state"] in ("queued", "running"):
            job = self.ask(f"jobs/{job['id']}", wait=30)
        return job

    def work(self, route, body=None):
        job = self.ended(self.start(route, body))
        assert job["state"] == "done", job["error"]
        return job["result"]

    def refusal(self, route, body):
        """The message, whether the request or its job gave it."""
        answer = self.post(f"/api/{route}", json=body)
        if answer.status_code != 202:
            assert answer.status_code in (404, 422), answer.text
            return answer.json()["detail"]
        job = self.ended(answer.json())
        assert job["state"] == "failed"
        return job["error"]

    def upload(self, files):
        return self.post("/api/uploads", files=[("files", file) for file in files.items()])


@contextmanager
def served(workspace, access=None):
    """It listens on loopback, whatever address its `access` believes it to have."""
    app = create_app(workspace, access)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            with Client(base_url=address, timeout=120, trust_env=False) as client:
                client.app = app
                yield client
        finally:
            server.should_exit = True
            thread.join()


def as_0_2_0_left_it(workspace):
    """With no labels, no digests in the manifests, and no format named in a fetch's record."""
    for label in workspace.rglob(".emberline.label"):
        label.unlink()
    for file in workspace.rglob(MANIFEST):
        manifest = json.loads(file.read_bytes())
        file.write_text(json.dumps(manifest | {"files": list(manifest["files"])}))
    for file in workspace.glob("places/*/run.json"):
        record = json.loads(file.read_bytes())
        del record["format"]
        file.write_text(json.dumps(record))


def write_station(path, years=4):
    """Daily weather with seasons, in which fires come on dry days."""
    random, days = np.random.default_rng(3), pd.date_range("2018-01-01", periods=365 * years)
    summer = -np.cos(np.arange(len(days)) / 365.25 * 2 * np.pi)
    humidity = (50 - 20 * summer + random.normal(0, 12, len(days))).clip(5, 100)
    columns = {
        "date": days,
        "temperature_c": 18 + 10 * summer + random.normal(0, 3, len(days)),
        "humidity_pct": humidity,
        "wind_speed_ms": random.gamma(4, 0.8, len(days)),
        "rain_mm": random.exponential(8, len(days)) * (humidity > 65),
        "fires": random.poisson(np.exp(1 - humidity / 14)),
    }
    pd.DataFrame(columns).to_csv(path, index=False, float_format="%.1f")
    return path
