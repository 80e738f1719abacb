import io
import json
import mimetypes
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import httpx
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st

from emberline.runtime.errors import InputError
from emberline.web import app, uploads
from emberline.web.guard import Access
from emberline.web.workspace import Workspace

from .serving import GRID, forecast, served, write_plain

TOKEN = "a-token-of-enough-length"


@pytest.fixture
def outside(tmp_path):
    folder = write_plain(tmp_path / "outside")
    (folder / "secret.csv").write_text("time,wind\nsecret,1\n")
    return folder


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:9000"}, 200),
        ({"Host": "[::1]:9000", "Origin": "http://[::1]:9000"}, 200),
        ({"Host": "rebound.example"}, 400),
        ({"Host": "localhost.example"}, 400),
        ({"Host": "x@localhost"}, 400),
        ({"Host": "192.0.2.1"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9001"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_only_its_own_names_and_pages_are_served(client, headers, status):
    assert client.get("/api/files", headers=headers).status_code == status


def test_a_link_from_another_site_opens_the_page_but_cannot_frame_it(client):
    page = client.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert page.status_code == 200
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]


@pytest.mark.parametrize("access", [{"host": "0.0.0.0"}, {"names": ("map.example",)}])
def test_a_server_that_others_can_reach_needs_a_long_token(access):
    for token in (None, "", "short"):
        with pytest.raises(InputError, match="token"):
            Access(**access, token=token)


def test_the_token_opens_everything_and_nothing_opens_without_it(workspace):
    with served(workspace, Access("0.0.0.0", TOKEN, ("map.example",))) as client:
        for path in ("/", "/main.js", "/api/files", "/api/openapi.json", f"/?token={TOKEN}x"):
            assert client.get(path).status_code == 401
        assert client.upload({"a.csv": b"1"}).status_code == 401
        bearer = {"Authorization": f"Bearer {TOKEN}"}
        for host, status in {"192.0.2.1:80": 200, "map.example": 200, "other.example": 400}.items():
            assert client.get("/api/files", headers=bearer | {"Host": host}).status_code == status
        entered = client.get("/", params={"token": TOKEN})
        assert "HttpOnly" in entered.headers["Set-Cookie"]
        assert TOKEN not in entered.headers["Location"]
        assert client.ask("files")["landscapes"] == ["plain"]


def test_no_route_takes_a_path_outside_the_workspace(client, workspace, outside):
    (workspace / "link").symlink_to(outside)
    (workspace / ".hidden.csv").write_text("secret")
    routes = client.ask("openapi.json")["paths"]
    with_path = [
        (method, route.format(kind="relief", zoom=12, x=1, y=1))
        for route, methods in routes.items()
        for method, described in methods.items()
        if any(each["name"] == "path" for each in described.get("parameters", []))
    ]
    assert len(with_path) >= 9
    names = ["../outside", "../outside/secret.csv", str(outside), "link", "link/secret.csv"]
    for method, route in with_path:
        for name in [*names, "../absent", ".hidden.csv", "a\0b", "x" * 5000]:
            answer = client.request(method, route, params={"path": name, "lon": 0, "lat": 0})
            assert answer.status_code == 404, (route, name)
    assert client.ask("files")["landscapes"] == ["plain"]


def test_no_setting_takes_a_path_outside_the_workspace(client, outside, uncalled):
    far = str(outside / "secret.csv")
    changes = [
        *({name: far} for name in ("landscape", "ignition", "burnt", "barriers", "model")),
        {"weather": {"file": far}},
        {"weather": {"file": "plain/dem.tif", "options": {"wind_file": far}}},
        {"layers": {"dem": far}},
        {"layers": {"extra": {"more": far}}},
        {"fuel": {"fmd": far}},
    ]
    others = [
        ("danger", {"weather": far}),
        ("danger", {"weather": "plain/dem.tif", "fires": far}),
        ("weather", {"file": far}),
        ("outlooks", {"stations": far}),
        ("outlooks", {"stations": "plain/dem.tif", "history": str(outside)}),
        ("scans", {"path": far}),
        ("watches", {"source": f"rtsp://{uncalled}/camera"}),
        ("watches", {"source": "plain", "cross": far}),
    ]
    for route, body in [*(("runs", forecast(**change)) for change in changes), *others]:
        assert "The workspace has no" in client.refusal(route, body), body
    grids = {"grids": {"file": "plain/dem.tif"}}
    assert "command line" in client.refusal("runs", forecast(weather=grids))


@pytest.mark.parametrize("named", ["../outside/secret.csv", "../outside/*.csv", "links/*.csv"])
def test_a_table_of_stations_names_nothing_outside(client, workspace, outside, named):
    (workspace / "links").mkdir()
    (workspace / "links" / "a.csv").symlink_to(outside / "secret.csv")
    (workspace / "s.csv").write_text(f"station,latitude,longitude,weather\nA,40,-121,{named}")
    assert re.search(
        "out(side| of) the workspace", client.refusal("outlooks", {"stations": "s.csv"})
    )


@pytest.mark.parametrize("name", ["fuel.tif", "dem.tif.aux.xml"])
def test_a_link_among_a_landscapes_files_is_not_followed(client, workspace, outside, name):
    (workspace / "plain" / name).unlink(missing_ok=True)
    (workspace / "plain" / name).symlink_to(outside / "fuel.tif")
    assert "out of the workspace" in client.refusal("runs", forecast())
    lone = forecast(landscape="plain/dem.tif", layers={"fuel_model": "GR2"})
    if name != "fuel.tif":
        assert "out of the workspace" in client.refusal("runs", lone)


def mosaic(source):
    transform = ",".join(map(str, GRID.transform.to_gdal()))
    return (
        f'<VRTDataset rasterXSize="200" rasterYSize="160"><SRS>EPSG:32610</SRS><GeoTransform>'
        f'{transform}</GeoTransform><VRTRasterBand dataType="Float32" band="1"><SimpleSource>'
        f"<SourceFilename>{source}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
    ).encode()


@pytest.mark.parametrize("name", ["dem.tif", "dem.tif.ovr", "dem.tif.msk", "dem.tif.aux.xml"])
def test_an_upload_that_refers_to_an_outside_file_is_refused(client, workspace, outside, name):
    files = {file.name: file.read_bytes() for file in (workspace / "plain").iterdir()}
    files[name] = mosaic(outside / "dem.tif")
    if name.endswith(".xml"):
        files[name] = (
            '<PAMDataset><Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">'
            f"{outside / 'dem.tif'}</MDI></Metadata></PAMDataset>"
        ).encode()
    landscape = client.upload(files).json()["landscapes"][0]
    assert re.search("refers? to", client.refusal("outlines", forecast(landscape=landscape)))
    assert client.get("/api/landscape", params={"path": landscape}).status_code == 422


def test_an_uploaded_run_cannot_show_an_outside_raster(client, workspace, outside):
    run = workspace / client.work("runs", forecast(members=1))["run"]
    files = {file.name: file.read_bytes() for file in run.iterdir()}
    files["flame_length.tif"] = mosaic(outside / "dem.tif")
    with rasterio.open(io.BytesIO(files["flame_length.tif"])) as pointer:
        assert pointer.read(1).max() == 300
    folder = client.upload(files).json()["folder"]
    assert client.get("/api/run/overlay", params={"path": folder}).status_code == 422


def test_an_alert_cannot_point_outside(client, workspace, outside):
    alert = {"alert": 1, "frame": 0, "time": 0.0, "kind": "smoke", "score": 1, "source": "a"}
    alert |= {
        "box": [0, 0, 1, 1],
        "base": [0, 0],
        "size": [9, 9],
        "elapsed_s": 0,
        "first_seen_s": 0,
    }
    alert |= {"picture": "../outside/secret.csv", "forecast": str(outside)}
    (workspace / "alerts.jsonl").write_text(json.dumps(alert))
    (shown,) = client.ask("alerts")["alerts"]
    assert not {"picture", "forecast"} & shown.keys()


def test_uploads_stay_in_their_own_folder(client, workspace, tmp_path):
    archive = zipped({"../../up.txt": "a", "/root.txt": "b", "__MACOSX/._up.txt": "c"})
    stored = client.upload({"../../été 1.csv": b"d", "all.ZIP": archive}).json()
    assert sorted(Path(name).name for name in stored["files"]) == [
        "root.txt",
        "up.txt",
        "été 1.csv",
    ]
    written = {file.parent for file in tmp_path.rglob("*.*") if file.suffix in (".txt", ".csv")}
    assert written == {workspace / stored["folder"]}


def test_a_zip_keeps_its_folders_apart(client, workspace):
    files = {f"My fire/{file.name}": file.read_bytes() for file in (workspace / "plain").iterdir()}
    others = ("old/fuel_fbp.tif", "old/Thumbs.db", "Thumbs.db", "shots/1.00\u202fPM.png")
    files |= {f"My fire/{name}": "" for name in others} | {"__MACOSX/My fire/x": ""}
    stored = client.upload({"fire.zip": zipped(files)}).json()
    names = {name.removeprefix(f"{stored['folder']}/") for name in stored["files"]}
    assert names == {"dem.tif", "fuel.tif", "old/fuel_fbp.tif", "shots/1.00\u202fPM.png"}
    assert client.ask("landscape", path=stored["landscapes"][0])["shape"] == [160, 200]


def test_odd_neighbours_do_not_close_a_landscape(client, workspace, outside):
    (workspace / "plain" / ".venv").symlink_to(outside)
    (workspace / "plain" / "m\udce9t\udce9o.csv").touch()
    assert client.ask("files")["landscapes"] == ["plain"]
    assert client.ask("landscape", path="plain")["shape"] == [160, 200]


def test_an_uploaded_page_runs_with_no_access_to_the_server(client):
    page, drawing = client.upload({"a.html": b"<script></script>", "a.svg": b""}).json()["files"]
    policy = client.get("/api/file", params={"path": page}).headers["Content-Security-Policy"]
    assert policy.startswith("sandbox allow-scripts;")
    served_as = client.get("/api/file", params={"path": drawing}).headers
    assert served_as["Content-Disposition"].startswith("attachment")


def test_uploads_past_a_limit_are_refused_and_leave_nothing(client, workspace, monkeypatch):
    monkeypatch.setattr(uploads, "MOST_BYTES", 20_000)
    monkeypatch.setattr(uploads, "MOST_FILES", 3)
    assert client.upload({"a.tif": bytes(20_001)}).status_code == 413
    refused = {
        "may unpack to": {"a.zip": zipped({"a.tif": bytes(2_000_000)})},
        "may hold 3 files": {"a.zip": zipped(dict.fromkeys("abcd", ""))},
        "Two files are called": {"a.zip": zipped({"dem.tif": "", "DEM.tif": ""})},
        "name of a folder": {"a.zip": zipped({"x": "", "x/dem.tif": ""})},
        "damaged": {"a.csv": b"1", "a.zip": zipped({"a.tif": "abc"})[:-30]},
    }
    for cause, files in refused.items():
        assert cause in client.upload(files).json()["detail"]
    monkeypatch.setattr(uploads, "SPARE_BYTES", shutil.disk_usage(workspace).total)
    assert "too full" in client.upload({"a.csv": b"1"}).json()["detail"]
    assert not list(workspace.glob("uploads/*"))


def test_a_request_without_a_stated_length_is_cut_off_at_the_limit(client, monkeypatch):
    monkeypatch.setattr(app, "MOST_JSON_BYTES", 1000)
    kind = {"Content-Type": "application/json"}
    assert client.post("/api/runs", content=iter([b" " * 600] * 2), headers=kind).status_code == 413


@given(st.lists(st.sampled_from(["..", ".", "", "/", "a", "link", "b"]) | st.text(max_size=4)))
def test_any_name_is_refused_or_inside(tmp_path_factory, parts):
    root = tmp_path_factory.mktemp("names") / "work"
    (root / "a" / "b").mkdir(parents=True)
    (root / "link").symlink_to(root.parent)
    try:
        found = Workspace(root).path("/".join(parts))
    except InputError:
        return
    assert found.resolve().is_relative_to(root)


@contextmanager
def command_serving(folder, *options):
    """The printed address. Its browser is a script that notes what it was given to open."""
    (folder / "browser").write_text('#!/bin/sh\necho "$1" > part && mv part opened\n')
    (folder / "browser").chmod(0o755)
    (folder / "temporary").mkdir()
    settings = os.environ | {"BROWSER": f"{folder}/browser", "TMPDIR": f"{folder}/temporary"}
    command = [Path(sys.executable).with_name("emberline"), "serve", "--port", "0", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, env=settings, **pipes) as run:
        try:
            yield run.stdout.readline().split()[-1]
        finally:
            run.send_signal(signal.SIGINT)
        assert "Traceback" not in run.communicate(timeout=120)[1]
    assert not [*folder.glob("temporary/*"), *folder.glob("emberline-workspace/*")]


def test_the_command_serves_on_loopback_until_it_is_interrupted(tmp_path):
    with command_serving(tmp_path) as address:
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{32}", address)
        with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as client:
            assert client.get(urljoin(address, "api/files")).status_code == 401
            assert "<title>Emberline</title>" in client.get(address).text
            place = {"lon": 10, "lat": 45, "size_km": -1}
            assert "`size=" in client.post(urljoin(address, "api/fetch"), json=place).text
        deadline = time.monotonic() + 30
        while not (tmp_path / "opened").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        page = Path(unquote(urlsplit((tmp_path / "opened").read_text().strip()).path))
        assert address in page.read_text() and page.stat().st_mode & 0o077 == 0


def test_an_interrupt_right_after_the_start_ends_it_cleanly(tmp_path):
    with command_serving(tmp_path, "--no-browser", "--token", TOKEN) as address:
        assert address.endswith(TOKEN)
    assert not (tmp_path / "opened").exists()


@pytest.mark.parametrize("name", ["map.example:8000", "https://map.example", "*"])
def test_a_name_that_could_match_no_request_is_refused(emberline, tmp_path, name):
    assert "would match no request" in emberline("serve", tmp_path, "--allow-host", name).err


def test_the_pages_files_keep_their_types_whatever_the_system_says(workspace, monkeypatch):
    """As on a Windows whose registry calls them plain text."""
    mimetypes.init()
    for suffix in (".js", ".css"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
    with served(workspace) as client:
        for name, kind in {"main.js": "text/javascript", "style.css": "text/css"}.items():
            assert client.get(name).headers["Content-Type"].startswith(kind)


def test_a_port_that_is_taken_is_explained(emberline, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = emberline("serve", tmp_path / "new", "--port", taken.getsockname()[1])
    assert outcome.status == 2
    assert "another --port" in outcome.err
    assert not (tmp_path / "new").exists()
