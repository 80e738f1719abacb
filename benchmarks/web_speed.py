"""Each web endpoint's time, first and warm, against `emberline serve` on loopback."""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import everything_inputs
from everything_cases import PLACE, START
from web.serving import Client, tile_at

TOKEN = secrets.token_hex(16)
SIZES = {
    "small": {"side": 200, "hours": 3, "years": 3, "video": "4 s of 480 × 320", "km": 6},
    "large": {"side": 2000, "hours": 24, "years": 30, "video": "4 s of 1920 × 1080", "km": 30},
}


def client_of(address):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    return Client(base_url=address, headers=headers, timeout=600, trust_env=False)


@contextmanager
def server(workspace, environment=None):
    """A client of the command, once that has loaded its kernels."""
    command = [Path(sys.executable).with_name("emberline"), "serve", workspace, "--port", "0"]
    command += ["--no-browser", "--token", TOKEN]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            address = process.stdout.readline().split()[-1].partition("?")[0]
            with client_of(address) as client:
                client.ask("jobs")
                _wait_until_idle(process.pid)
                yield client
        finally:
            process.send_signal(signal.SIGINT)


def _wait_until_idle(pid):
    def ticks():
        return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15]))

    before = -10
    while ticks() - before > 5:
        before = ticks()
        time.sleep(0.5)


def _requests(client, workspace, size, given):
    """Endpoint, input and request. Each is made twice before the next is asked for."""
    land, station = f"{size}/land", f"{size}/station.csv"
    cells, years = f"{given['side']:,}² cells", f"{given['years']} years of hours"
    weather = {"landscape": land, "weather": {"file": station}, "hours": given["hours"]}
    fire, run = weather | {"ignition": PLACE, "start": START}, f"{cells}, {given['hours']} h"
    made = []

    def get(route, **query):
        return lambda: client.get(f"/api/{route}", params=query).raise_for_status()

    def job(route, body):
        return lambda: made.append(client.work(route, body))

    rasters = {file.name: file.read_bytes() for file in (workspace / land).iterdir()}
    sent = f"{sum(map(len, rasters.values())) / 1e6:.0f} MB"
    yield "POST /api/uploads", sent, lambda: client.upload(rasters).raise_for_status()
    yield "GET /api/file", f"DEM of {cells}", get("file", path=f"{land}/dem.tif")
    yield (
        "GET /api/shapes",
        f"{given['side'] // 2:,} points",
        get("shapes", path=f"{size}/homes.gpkg"),
    )
    span = {"file": station}
    yield (
        "POST /api/weather",
        years,
        lambda: client.post("/api/weather", json=span).raise_for_status(),
    )
    yield "GET /api/landscape", cells, get("landscape", path=land)
    zoom = client.ask("landscape", path=land)["zooms"][0]
    x, y = map(int, tile_at(zoom, *PLACE))
    for kind in ("relief", "fuel"):
        tile = get(f"landscape/{kind}/{zoom}/{x}/{y}.png", path=land)
        yield f"GET /api/landscape/{{kind}}/{{zoom}}/{{x}}/{{y}}.png, coarsest {kind}", cells, tile
    yield "POST /api/outlines", run, job("outlines", fire)
    yield "POST /api/runs", run, job("runs", fire)
    folders = [result["run"] for result in made[-2:]]
    for route in ("run", "run/overlay", "run/place", "run/zip"):
        yield f"GET /api/{route}", run, get(route, path=folders[0], lon=PLACE[0], lat=PLACE[1])
    yield (
        "DELETE /api/run",
        run,
        lambda: client.delete(f"/api/run?path={folders.pop()}").raise_for_status(),
    )
    yield "POST /api/danger", years, job("danger", {"weather": station, "latitude": PLACE[1]})
    yield "GET /api/danger/days", years, get("danger/days", path=made[-1]["path"])
    yield "GET /api/danger", years, get("danger", path=made[-1]["path"])
    morning = {"stations": f"{size}/stations.csv", "today": START[:10]}
    yield "POST /api/outlooks", f"stations with {years}", job("outlooks", morning)
    yield "GET /api/outlook", f"stations with {years}", get("outlook", path=made[-1]["path"])
    yield "POST /api/scans", given["video"], job("scans", {"path": f"{size}/clip.mp4"})
    scan = made[-1]
    yield "GET /api/scan", given["video"], get("scan", path=scan["path"])
    overlay = f"{scan['path']}/pictures/{scan['pictures'][0]['stem']}_overlay.jpg"
    yield "GET /api/thumbnail", given["video"], get("thumbnail", path=overlay)
    scans = [result["path"] for result in made[-2:]]
    yield "GET /api/kept/dependants", "a scan", get("kept/dependants", path=scans[0])
    yield (
        "PATCH /api/kept",
        "a scan",
        lambda: client.patch(f"/api/kept?path={scans[0]}", json={"title": "A"}).raise_for_status(),
    )
    yield (
        "DELETE /api/kept",
        "a scan",
        lambda: client.delete(f"/api/kept?path={scans.pop()}").raise_for_status(),
    )
    yield "POST /api/watches", given["video"], job("watches", {"source": f"{size}/clip.mp4"})
    yield "GET /api/watch", given["video"], get("watch", path=made[-1]["file"])
    alert = {"file": f"{size}/west.jsonl", "index": 299 if size == "large" else 0}
    yield "POST /api/alerts/forecast", run, job("alerts/forecast", weather | alert)
    yield (
        "POST /api/alerts/dismiss",
        "one alert",
        lambda: client.post("/api/alerts/dismiss", json=alert).raise_for_status(),
    )
    seen = alert | {"mark": "acknowledged"}
    yield (
        "POST /api/alerts/mark",
        "one alert",
        lambda: client.post("/api/alerts/mark", json=seen).raise_for_status(),
    )
    place = {"lon": PLACE[0], "lat": PLACE[1], "size_km": given["km"], "day": START[:10]}
    yield "POST /api/fetch", f"{given['km']} km", job("fetch", place)


def _lists(client):
    """Those whose input is the whole workspace."""
    yield (
        "POST /api/demo",
        "with cameras; the second finds it made",
        lambda: client.work("demo?cameras=true"),
    )
    ended = client.ended(client.start("demo"))["id"]
    for route in ("files", "kept", "runs", "alerts", "cameras", "jobs"):
        yield f"GET /api/{route}", "all of the above", lambda route=route: client.ask(route)
    at = {"lon": PLACE[0], "lat": PLACE[1]}
    yield "GET /api/landscapes/at", "all of the above", lambda: client.ask("landscapes/at", **at)
    yield "GET /api/jobs/{id}", "one job", lambda: client.ask(f"jobs/{ended}")
    yield (
        "DELETE /api/jobs/{id}",
        "one job",
        lambda: client.delete(f"/api/jobs/{ended}").raise_for_status(),
    )


def _seconds(request):
    began = time.perf_counter()
    request()
    return time.perf_counter() - began


def rows(seed=1):
    """Endpoint, input, and seconds for the first request and for the same again."""
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Path(scratch, "workspace")
        for size in SIZES:
            everything_inputs.write_inputs(workspace / size, size == "large", seed)
        services = everything_inputs.start_services() | {"EMBERLINE_CACHE": f"{scratch}/downloads"}
        with server(workspace, os.environ | services) as client:
            groups = [_requests(client, workspace, *sized) for sized in SIZES.items()]
            timed = [
                (endpoint, given, _seconds(request), _seconds(request))
                for group in (*groups, _lists(client))
                for endpoint, given, request in group
            ]
    order = list(dict.fromkeys(endpoint for endpoint, *_ in timed))
    return sorted(timed, key=lambda row: order.index(row[0]))
