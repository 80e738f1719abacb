import base64
import io
import json
import re
import shutil
import threading
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from affine import Affine
from PIL import Image
from rasterio.crs import CRS

from emberline.geo.grid import MapGrid
from emberline.geo.raster import write_raster
from emberline.web import jobs, open_files
from emberline.web.guard import Access
from emberline.web.routes import cameras
from emberline.web.routes.forecasts import NewRun
from emberline.workflows.demo import CAMERAS

from .serving import (
    GRID,
    START,
    forecast,
    mercator_y,
    place,
    served,
    tile_at,
    write_plain,
    write_station,
)

MANUAL = (Path(__file__).parents[2] / "docs" / "web.md").read_text(encoding="utf-8")


def raster(path):
    with rasterio.open(path) as file:
        return file.read(1, masked=True).astype(float).filled(np.nan)


def drawing(kind, coordinates):
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "FeatureCollection", "features": [{"type": "Feature", "geometry": geometry}]}


def test_a_run_is_the_folder_that_the_command_writes(client, workspace, emberline, tmp_path):
    run = workspace / client.work("runs", forecast())["run"]
    outcome = emberline(
        *("spread", "run", workspace / "plain", "--ignition", "{},{}".format(*place(80, 40))),
        *("--start", START, "--hours", 2, "--wind-speed", "5m/s", "--wind-from", 270),
        *("--model", "none", "--members", 10, "--no-spotting", "--out", tmp_path / "typed"),
    )
    assert outcome.status == 0
    assert {f.name for f in run.iterdir()} == {f.name for f in (tmp_path / "typed").iterdir()}
    np.testing.assert_array_equal(
        raster(run / "arrival.tif"), raster(tmp_path / "typed/arrival.tif")
    )


def test_a_drawn_run_outlives_the_server_and_can_be_repeated(workspace, emberline, tmp_path):
    corners = [place(70, 35), place(70, 45), place(90, 45), place(90, 35), place(70, 35)]
    line = drawing("LineString", [place(0, 60), place(159, 60)])
    with served(workspace) as client:
        made = client.work(
            "runs", forecast(ignition=drawing("Polygon", [corners]), fire_lines=line)
        )
    with served(workspace) as client:
        assert [run["path"] for run in client.ask("runs")] == [made["run"]]
        settings = client.ask("run", path=made["run"])["settings"]
        again = client.work("runs", settings)["run"]
        packed = zipfile.ZipFile(io.BytesIO(client.get(f"/api/run/zip?path={again}").content))
    arrival = raster(workspace / made["run"] / "arrival.tif")
    assert (arrival[72:88, 37:44] == 0).all()
    assert np.flatnonzero(np.isfinite(arrival).any(axis=0)).max() == 59
    np.testing.assert_array_equal(raster(io.BytesIO(packed.read("arrival.tif"))), arrival)
    assert {"perimeters.gpkg", "report.html", "run.json"} <= set(packed.namelist())
    shutil.rmtree(workspace / made["run"])
    assert emberline("spread", "repeat", workspace / again, "--out", tmp_path / "third").status == 0
    np.testing.assert_array_equal(raster(tmp_path / "third" / "arrival.tif"), arrival)


def test_a_run_finds_its_inputs_in_a_moved_workspace_but_not_their_namesakes(
    client, workspace, tmp_path
):
    path = client.work("runs", forecast(members=1))["run"]
    settings = client.ask("run", path=path)["settings"]
    copy = shutil.copytree(workspace, tmp_path / "elsewhere")
    with served(copy) as moved:
        assert moved.ask("run", path=path)["settings"] == settings
        shutil.rmtree(copy / "plain")
        write_plain(copy / "plain", MapGrid(GRID.crs, GRID.transform, (900, 900)))
        assert moved.ask("run", path=path)["settings"] is None


@pytest.mark.parametrize("name", ["fuel.tif", "fuel_fbp.tif"])
def test_a_run_says_when_its_landscape_has_changed(client, workspace, name):
    path = client.work("runs", forecast(members=1))["run"]
    assert client.ask("run", path=path)["is_fresh"]
    stamp = client.ask("landscape", path="plain")["stamp"]
    write_raster(workspace / "plain" / name, np.full(GRID.shape, 2, np.int16), GRID, GRID, name="")
    run = client.ask("run", path=path)
    assert not run["is_fresh"]
    assert run["warnings"][0].startswith(f"plain/{name} has changed")
    assert client.ask("landscape", path="plain")["stamp"] != stamp


def test_a_forecast_reads_its_files_again_only_once_they_change(client, workspace, monkeypatch):
    def area_ha():
        return client.work("outlines", forecast(weather={"file": "wind.csv"}))["area_ha"]

    def blow(speed_ms):
        times = pd.date_range(START, periods=4, freq="h")
        wind = pd.DataFrame({"time": times, "wind_speed_ms": speed_ms, "wind_from_deg": 270})
        wind.to_csv(workspace / "wind.csv", index=False)

    blow(2)
    calm = area_ha()
    with monkeypatch.context() as patch:
        for opener in ("open_weather", "open_fuelled_landscape"):
            patch.setattr(open_files, opener, lambda *_, **__: pytest.fail("It is read again."))
        assert area_ha() == calm
    blow(6)
    assert (windy := area_ha()) > 2 * calm
    with rasterio.open(workspace / "plain/fuel.tif", "r+") as file:
        file.write(np.full((1, *GRID.shape), 181, np.int16))
    assert area_ha() < windy / 10


def test_the_demo_does_not_take_its_own_inputs_for_changed(client, short_demo):
    assert "has changed" not in str(client.ask("run", path=client.work("demo")["run"])["warnings"])


def test_the_first_outline_is_the_unperturbed_fire(client, workspace):
    first = client.work("outlines", forecast())
    assert not (workspace / "runs").exists()
    burned = raster(workspace / client.work("runs", forecast(members=1))["run"] / "burned.tif")
    outline = shapely.geometry.shape(first["outline"]["features"][0]["geometry"])
    centres = np.array([place(row, column) for row, column in np.ndindex(GRID.shape)])
    assert (shapely.contains_xy(outline, *centres.T) == burned.ravel()).all()
    assert first["area_ha"] == pytest.approx(burned.sum() * 0.09, rel=2e-3)


GRIDS = {
    "UTM": GRID,
    "turned by 30 degrees": MapGrid(
        CRS.from_epsg(3338), Affine(30, 0, 2e6, 0, -30, 2e6), (160, 200)
    ),
    "across 180": MapGrid(
        CRS.from_epsg(32760), Affine(30, 0, 818_000, 0, -30, 8_140_000), (160, 200)
    ),
    "stored sparsely": MapGrid(GRID.crs, GRID.transform, (1500, 1500)),
}


@pytest.mark.parametrize("grid", GRIDS.values(), ids=GRIDS)
def test_the_overlay_and_a_clicked_place_agree_with_the_rasters(client, workspace, grid):
    write_plain(workspace / "other", grid)
    ignition = place(grid.shape[0] // 2, grid.shape[1] // 5, grid)
    path = client.work("runs", forecast(landscape="other", ignition=ignition))["run"]
    overlay = client.ask("run/overlay", path=path)
    west, south, east, north = overlay["bounds"]
    assert 0 < east - west < 1
    stored = {name: raster(workspace / path / f"{name}.tif") for name in overlay["layers"]}
    cells = np.random.default_rng(0).permutation(np.argwhere(stored["flame_length"] > 0))[:12]
    for row, column in cells:
        lon, lat = place(row, column, grid)
        down = (mercator_y(north) - mercator_y(lat)) / (mercator_y(north) - mercator_y(south))
        at = (
            int(down * overlay["height"]),
            int((lon - west) % 360 / (east - west) * overlay["width"]),
        )
        for name, layer in overlay["layers"].items():
            pixels = np.frombuffer(zlib.decompress(base64.b64decode(layer["data"])), "<u2")
            shown = pixels.reshape(-1, overlay["width"])[at] * layer["step"]
            assert shown == pytest.approx(stored[name][row, column], abs=layer["step"])
        told = client.ask("run/place", path=path, lon=lon, lat=lat)
        waited = datetime.fromisoformat(told["arrival"]) - datetime.fromisoformat(START)
        assert waited / timedelta(minutes=1) == pytest.approx(
            stored["arrival"][row, column], abs=0.02
        )
        assert told["probability"] == pytest.approx(stored["probability"][row, column])
    assert overlay["areas_ha"][-1] == pytest.approx(
        client.ask("run", path=path)["burned_ha"], abs=0.01
    )


def test_a_place_is_not_called_safe_where_nothing_is_known(client):
    path = client.work("runs", forecast(members=1))["run"]

    def told(row, column):
        lon, lat = place(row, column)
        return client.get("/api/run/place", params={"path": path, "lon": lon, "lat": lat}).json()

    assert told(80, 40)["at_start"] == "alight"
    assert (told(5, 5)["probability"], told(5, 5)["arrival"]) == (0, None)
    assert "says nothing" in told(-3, 5)["detail"]


@pytest.mark.parametrize("halvings", [0, 3])
def test_tiles_show_each_feature_where_it_is(client, workspace, halvings):
    hill, fuel = np.full(GRID.shape, 300, np.float32), np.full(GRID.shape, 102, np.int16)
    hill[:, 90:] += 15 * (10 - np.abs(np.arange(-10, 100))).clip(0)
    fuel[15:35, 145:165] = 98
    write_raster(workspace / "plain/dem.tif", hill, GRID, GRID, name="", unit="m")
    write_raster(workspace / "plain/fuel.tif", fuel, GRID, GRID, name="")
    facts = client.ask("landscape", path="plain")
    zoom = facts["zooms"][1] - halvings

    def colour(kind, row, column):
        x, y = tile_at(zoom, *place(row, column))
        tile = client.get(f"/api/landscape/{kind}/{zoom}/{int(x)}/{int(y)}.png?path=plain")
        picture = Image.open(io.BytesIO(tile.content)).convert("RGBA")
        return picture.getpixel((int(x % 1 * 512), int(y % 1 * 512)))

    assert colour("relief", 80, 95)[0] > colour("relief", 80, 50)[0] > colour("relief", 80, 105)[0]
    assert colour("relief", -9, 50)[3] == 0
    for name, cell in {"water": (25, 155), "grass": (25, 135)}.items():
        assert "#{:02x}{:02x}{:02x}".format(*colour("fuel", *cell)) == facts["fuels"][name]
    assert client.get("/api/landscape/relief/0/0/0.png?path=plain").status_code == 422


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"start": "2024-08-01T13:00"}, "no time zone"),
        ({"members": 10**6}, "`members=`"),
        ({"hours": 1e6}, "hours"),
        ({"weather": {}}, "needs wind"),
        ({"ignition": [0, 0]}, "off the landscape"),
        ({"ignition": drawing("Polygon", [[["x"]]])}, "ignition"),
        ({"landscape": "plain/dem.tif"}, "plain/dem.tif gives terrain but no fuel"),
        ({"huors": 2}, "huors"),
    ],
)
def test_bad_input_gets_one_message_with_no_path_of_the_machine(client, workspace, change, cause):
    message = client.refusal("runs", forecast(**change))
    assert cause in message
    assert str(workspace) not in message
    assert client.ask("runs") == []


def test_a_cancelled_run_stops_and_leaves_nothing(client, workspace):
    job = client.start("runs", forecast(members=2000, hours=48))
    while not (job := client.ask(f"jobs/{job['id']}", wait=0.02))["total"] > 1:
        assert job["state"] in ("queued", "running")
    client.delete(f"/api/jobs/{job['id']}")
    job = client.ended(job)
    assert job["state"] == "cancelled"
    assert 0 < job["done"] < job["total"] == 2000
    assert not list(workspace.glob("runs/*"))


def test_a_full_queue_refuses_and_a_first_outline_passes_a_long_one(client, monkeypatch):
    monkeypatch.setattr(jobs, "MOST_UNFINISHED", 4)
    release = threading.Event()

    def hold():
        client.app.state.jobs.start("Held", lambda _: release.wait(60) and NewRun(run=""))

    try:
        for _ in range(3):
            hold()
        assert client.work("outlines", forecast())["area_ha"] > 0
        hold()
        assert client.post("/api/runs", json=forecast()).status_code == 429
        waiting = client.ask("jobs")[-1]
        assert client.delete(f"/api/jobs/{waiting['id']}").json()["state"] == "cancelled"
    finally:
        release.set()


def test_a_job_is_stopped_at_its_time_limit(client, monkeypatch):
    monkeypatch.setattr(jobs, "LONGEST_JOB_S", -1)
    assert "command line" in client.refusal("runs", forecast())


def test_twenty_clients_at_once_each_get_their_own_fire(client):
    def own_start(row):
        request = forecast(ignition=place(row, 40), hours=0.5, members=2)
        client.work("outlines", request)
        path = client.work("runs", request)["run"]
        lon, lat = request["ignition"]
        return client.ask("run/place", path=path, lon=lon, lat=lat)["at_start"]

    with ThreadPoolExecutor(20) as clients:
        assert list(clients.map(own_start, range(20, 140, 6))) == ["alight"] * 20
    assert len(client.ask("runs")) == 20


def test_deleting_takes_only_a_runs_own_files(client, workspace):
    path = client.work("runs", forecast(members=1))["run"]
    (workspace / path / "my notes.txt").write_text("keep")
    assert client.delete("/api/run", params={"path": "plain"}).status_code == 422
    assert client.delete("/api/run", params={"path": path}).status_code == 204
    assert [file.name for file in (workspace / path).iterdir()] == ["my notes.txt"]
    assert (workspace / "plain" / "dem.tif").exists()


def test_danger_gives_the_commands_numbers_for_each_station(client, workspace, emberline, tmp_path):
    one = pd.read_csv(write_station(tmp_path / "one.csv"))
    both = [one.assign(station="007"), one.assign(station="NA 2", humidity_pct=90)]
    pd.concat(both).to_csv(workspace / "two.csv", index=False)
    rating = client.work("danger", {"weather": "two.csv", "latitude": 40})
    emberline(
        "danger", "indices", tmp_path / "one.csv", "--latitude", 40, "--out", tmp_path / "i.csv"
    )
    assert rating["stations"] == ["007", "NA 2"]
    dry, damp = (client.ask("danger/days", path=rating["path"], station=k) for k in (0, 1))
    assert dry["fwi"] == pytest.approx(pd.read_csv(tmp_path / "i.csv")["fwi"].tolist())
    assert dry["date"] == one["date"].tolist()
    assert np.mean(damp["fwi"]) < np.mean(dry["fwi"])


@pytest.mark.parametrize(("route", "key"), [("scans", "path"), ("watches", "source")])
def test_an_uploaded_network_is_not_run(client, route, key):
    folder = client.upload({"a.png": b"", "mine.onnx": b""}).json()["folder"]
    refused = client.post(f"/api/{route}", json={key: folder, "model": f"{folder}/mine.onnx"})
    assert refused.status_code == 422 and "model" in refused.json()["detail"]


def test_a_scan_past_the_limit_is_refused_and_leaves_nothing(client, workspace, monkeypatch):
    monkeypatch.setattr(cameras, "MOST_FRAMES", 1)
    frames = {file.name: file.read_bytes() for file in CAMERAS.glob("north/*.jpg")}
    assert "over 1 pictures" in client.refusal(
        "scans", {"path": client.upload(frames).json()["folder"]}
    )
    assert not list(workspace.glob("scans/*"))


def test_a_scan_names_the_files_that_it_did_not_look_at(client):
    files = {"a.jpg": next(CAMERAS.glob("north/*.jpg")).read_bytes(), "b.raw": b"1"}
    scan = client.work("scans", {"path": client.upload(files).json()["folder"]})
    assert [picture["file"] for picture in scan["pictures"]] == ["a.jpg"]
    assert [error.split()[0] for error in scan["errors"]] == ["b.raw"]


def test_an_alert_is_marked_as_false_and_unmarked(client, workspace):
    alert = {"alert": 1, "frame": 7, "time": 7.0, "kind": "smoke", "score": 0.8, "source": "v"}
    alert |= {"box": [1, 2, 3, 4], "base": [2, 4], "size": [9, 9]}
    (workspace / "v.jsonl").write_text(json.dumps(alert | {"elapsed_s": 7, "first_seen_s": 5}))
    for undo in (False, True):
        request = {"file": "v.jsonl", "index": 0, "undo": undo}
        assert client.post("/api/alerts/dismiss", json=request).status_code == 204
        [listed] = [each for each in client.ask("alerts")["alerts"] if each["file"] == "v.jsonl"]
        assert listed["dismissed"] is not undo
    assert client.post("/api/alerts/dismiss", json=request | {"index": 1}).is_client_error


def test_a_file_that_is_not_alerts_hides_no_others(client, workspace):
    (workspace / "other.jsonl").write_text(json.dumps({"a": 1}))
    (error,) = client.ask("alerts")["errors"]
    assert error.startswith("Line 1 of other.jsonl")


def test_the_manuals_program_runs(workspace, capsys, monkeypatch, short_demo):
    monkeypatch.setenv("EMBERLINE_TOKEN", token := "a-token-of-enough-length")
    monkeypatch.setenv("no_proxy", "*")
    program = re.search("```python\n(.*?)```", MANUAL, re.DOTALL)[1]
    with served(workspace, Access(token=token)) as client:
        exec(program.replace(":8000", f":{client.base_url.port}"), {})
    assert "'arrival': '2024-10-26T1" in capsys.readouterr().out
