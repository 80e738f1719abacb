"""Each web endpoint's time, first and warm, against `emberline serve` on loopback.

`everything.py` runs it, and checks that no endpoint is left out.
"""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import everything_inputs
import numpy as np
import shapely
from everything_cases import PLACE, START
from web.serving import Client, tile_at

from emberline.detect.watch.status import StatusKeeper

TOKEN = secrets.token_hex(16)
SIZES = {
    "small": {"side": 200, "hours": 3, "years": 3, "video": "480 × 320", "km": 6}
    | {"homes": 100, "perimeters": 3, "lines": 1, "stations": 1, "alerts": 1, "kept": 10},
    "large": {"side": 2000, "hours": 24, "years": 30, "video": "1920 × 1080", "km": 30}
    | {"homes": 100_000, "perimeters": 200, "lines": 1000, "stations": 20, "alerts": 300}
    | {"kept": 1000},
}
AT = {"lon": PLACE[0], "lat": PLACE[1]}


def client_of(address):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    return Client(base_url=address, headers=headers, timeout=600, trust_env=False)


@contextmanager
def server(workspace, environment=None, options=("--no-browser",)):
    """A client of the command, once that has loaded its kernels. It knows the server's `pid`."""
    command = [Path(sys.executable).with_name("emberline"), "serve", workspace, "--port", "0"]
    command += ["--token", TOKEN, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            address = process.stdout.readline().split()[-1].partition("?")[0]
            with client_of(address) as client:
                client.ask("jobs")
                client.pid = process.pid
                wait_until_idle(process.pid)
                yield client
        finally:
            process.send_signal(signal.SIGINT)


def cpu_s(pid):
    ticks = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def wait_until_idle(pid):
    before = -1
    while cpu_s(pid) - before > 0.02:
        before = cpu_s(pid)
        time.sleep(0.5)


def _write_drawings(folder, size, seed):
    place = everything_inputs.made_up.Place(*PLACE, size["side"], seed)
    random, count = np.random.default_rng(seed), size["perimeters"]

    def spots(*shape):
        return place.centre + random.uniform(-1, 1, (*shape, 2)) * place.half_m

    place.write_shapes(folder / "town.gpkg", shapely.points(spots(size["homes"])))
    paths = spots(size["lines"], 1) + random.normal(0, 30, (size["lines"], 50, 2)).cumsum(axis=1)
    place.write_shapes(folder / "lines.gpkg", shapely.linestrings(paths))
    outlines = [place.outline(0.2 * (k + 1) / count).segmentize(10) for k in range(count)]
    times = [datetime.fromisoformat(START) - timedelta(hours=k) for k in range(count)][::-1]
    place.write_shapes(folder / "flights.gpkg", outlines, time=[*map(datetime.isoformat, times)])
    rows = [f"S{k},{PLACE[0] + k / 50},{PLACE[1]},station.csv" for k in range(size["stations"])]
    (folder / "stations.csv").write_text("\n".join(["station,longitude,latitude,weather", *rows]))


class _Requests:
    """Each method gives an endpoint's name and a function that asks it."""

    def __init__(self, client):
        self.client, self.made = client, []

    def get(self, route, **query):
        return self.send("GET", route, **query)

    def send(self, method, route, body=None, **query):
        """A list of paths gives one to each request."""

        def request():
            own = {key: v.pop() if isinstance(v, list) else v for key, v in query.items()}
            self.client.request(method, f"/api/{route}", params=own, json=body).raise_for_status()

        return f"{method} /api/{route}", request

    def job(self, route, body=None, query=""):
        return f"POST /api/{route}", lambda: self.made.append(self.client.work(route + query, body))

    def last(self, key):
        """Of the last job's two results."""
        return [result[key] for result in self.made[-2:]]


def _inputs(ask, workspace, size):
    """Input, endpoint and request. Each is made twice before the next is asked for."""
    cells, homes = f"{size['side']:,}² cells", f"{size['homes']:,} buildings"
    rasters = {file.name: file.read_bytes() for file in (workspace / "land").iterdir()}
    sent = f"{sum(map(len, rasters.values())) / 1e6:.0f} MB"
    yield sent, "POST /api/uploads", lambda: ask.client.upload(rasters).raise_for_status()
    yield f"DEM of {cells}", *ask.get("file", path="land/dem.tif")
    yield homes, *ask.get("shapes", path="town.gpkg")
    yield f"{size['perimeters']} perimeters", *ask.get("fire", path="flights.gpkg", start=START)
    yield f"{size['lines']:,} lines", *ask.get("barriers", path="lines.gpkg")
    yield f"{size['years']} years of hours", *ask.send("POST", "weather", {"file": "station.csv"})
    yield cells, *ask.get("landscape", path="land")
    facts = ask.client.ask("landscape", path="land")
    zoom, (x, y) = facts["zooms"][0], map(int, tile_at(facts["zooms"][0], *PLACE))
    for kind in ("relief", "fuel"):
        _, tile = ask.get(f"landscape/{kind}/{zoom}/{x}/{y}.png", path="land")
        yield cells, f"GET /api/landscape/{{kind}}/{{zoom}}/{{x}}/{{y}}.png, coarsest {kind}", tile
    view = dict(zip(("west", "south", "east", "north"), facts["bounds"], strict=True))
    yield homes, *ask.get("landscape/places", path="land", assets="town.gpkg", **view)
    yield f"{size['km']} km", *ask.job("fetch", AT | {"size_km": size["km"], "day": START[:10]})


def _forecasts(ask, workspace, size):
    weather = {"landscape": "land", "weather": {"file": "station.csv"}, "hours": size["hours"]}
    fire = weather | {"ignition": PLACE, "start": START}
    run = f"{size['side']:,}² cells, {size['hours']} h"
    yield run, *ask.job("outlines", fire)
    yield run, *ask.job("runs", fire)
    folders = ask.last("run")
    for route in ("run", "run/overlay", "run/place", "run/zip"):
        yield run, *ask.get(route, path=folders[0], **AT)
    yield run, *ask.send("DELETE", "run", path=folders)
    marked = f"{run}, {size['homes']:,} buildings, {size['lines']:,} lines"
    more = {"assets": ["town.gpkg"], "barriers": "lines.gpkg", "brief": True}
    yield marked, "POST /api/runs, with a briefing", ask.job("runs", fire | more)[1]
    yield marked, *ask.get("run/marks", path=ask.last("run")[0])
    yield run, *ask.job("alerts/forecast", weather | _last_alert(size))


def _last_alert(size):
    return {"file": "west.jsonl", "index": size["alerts"] - 1}


def _danger(ask, workspace, size):
    years = f"{size['years']} years of hours"
    yield years, *ask.job("danger", {"weather": "station.csv", "latitude": PLACE[1]})
    for route in ("danger", "danger/days"):
        yield years, *ask.get(route, path=ask.last("path")[0])
    stations = f"{size['stations']} × {years}"
    yield stations, *ask.job("outlooks", {"stations": "stations.csv", "today": START[:10]})
    yield stations, *ask.get("outlook", path=ask.last("path")[0])


def _cameras(ask, workspace, size):
    video, alerts = f"4 s of {size['video']}", f"{size['alerts']} alerts"
    yield video, *ask.job("scans", {"path": "clip.mp4"})
    scans, stem = ask.last("path"), ask.last("pictures")[0][0]["stem"]
    yield video, *ask.get("scan", path=scans[0])
    yield video, *ask.get("thumbnail", path=f"{scans[0]}/pictures/{stem}_overlay.jpg")
    yield video, *ask.job("watches", {"source": "clip.mp4"})
    yield video, *ask.get("watch", path=ask.last("file")[0])
    yield alerts, *ask.send("POST", "alerts/dismiss", _last_alert(size))
    yield alerts, *ask.send("POST", "alerts/mark", _last_alert(size) | {"mark": "acknowledged"})


def _lists(ask, workspace, size):
    """Those whose input is the whole workspace, once that holds many runs and live cameras."""
    runs = [f"runs/copy-{number}" for number in range(size["kept"])]
    one = workspace / ask.client.ask("runs")[0]["path"]
    for copy in runs:
        shutil.copytree(one, workspace / copy, copy_function=os.link)
    for number in range(cameras := size["kept"] // 5):
        alerts = shutil.copy(workspace / "west.jsonl", workspace / f"camera-{number}.jsonl")
        with StatusKeeper(alerts, "rtsp://camera.example", 60).keeping():
            pass
    held = f"{len(runs):,} runs, {cameras} cameras"
    for route in ("files", "kept", "runs", "alerts", "cameras", "jobs", "landscapes/at"):
        yield held, *ask.get(route, **AT)
    yield held, *ask.get("kept/dependants", path=runs[0])
    yield held, *ask.send("PATCH", "kept", {"title": "A"}, path=runs[0])
    yield held, *ask.send("DELETE", "kept", path=runs)


def _of_one_size(ask):
    yield "one place", *ask.get("lon-lat", text="36.56N 84.30W")
    yield "with cameras; the second finds it made", *ask.job("demo", query="?cameras=true")
    ended = ask.client.ended(ask.client.start("demo"))["id"]
    for method in ("GET", "DELETE"):
        yield "one job", f"{method} /api/jobs/{{id}}", ask.send(method, f"jobs/{ended}")[1]


def _seconds(request):
    began = time.perf_counter()
    request()
    return time.perf_counter() - began


def _timed(workspace, size, environment):
    groups = [
        partial(group, workspace=workspace, size=size)
        for group in (_inputs, _forecasts, _danger, _cameras, _lists)
    ]
    with server(workspace, environment) as client:
        for group in groups + [_of_one_size] * (size is SIZES["small"]):
            for given, endpoint, request in group(_Requests(client)):
                yield endpoint, given, _seconds(request), _seconds(request)


def rows(seed=1):
    """Endpoint, input, and seconds for the first request and for the same again."""
    timed, services = [], everything_inputs.start_services()
    with tempfile.TemporaryDirectory() as scratch:
        for name, size in SIZES.items():
            everything_inputs.write_inputs(workspace := Path(scratch, name), name == "large", seed)
            _write_drawings(workspace, size, seed)
            environment = os.environ | services | {"EMBERLINE_CACHE": f"{scratch}/downloads"}
            timed += _timed(workspace, size, environment)
    order = list(dict.fromkeys(endpoint for endpoint, *_ in timed))
    return sorted(timed, key=lambda row: order.index(row[0]))
