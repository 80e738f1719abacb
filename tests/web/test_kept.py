"""Listing, naming and deleting, through the API."""

import json
from datetime import UTC, date, datetime, timedelta

import pandas as pd
import pytest

from emberline.detect.media.notify import Fault, Mended
from emberline.detect.watch import status
from emberline.runtime.ownership import write_manifest
from emberline.weather.forecast_rows import forecast_from
from emberline.weather.read import read_weather
from emberline.workflows.demo import CAMERAS

from .serving import as_0_2_0_left_it, forecast, write_station

ALERT = {"alert": 1, "frame": 7, "time": 7.0, "kind": "smoke", "score": 0.8, "source": "v"}
ALERT |= {"box": [1, 2, 3, 4], "base": [2, 4], "size": [9, 9], "elapsed_s": 7, "first_seen_s": 5}


def delete(client, path, **query):
    return client.delete("/api/kept", params={"path": path, **query})


def titles(client):
    return {each["kind"]: each["title"] for each in client.ask("kept")}


def test_what_has_no_label_opens_and_each_kind_is_deleted_alone(client, workspace, tmp_path):
    table = write_station(tmp_path / "s.csv", years=2).read_bytes()
    station = client.upload({"ridge.csv": table}).json()
    asked = {"weather": station["main"], "latitude": 40, "recipe": {"method": "climatology"}}
    rating = client.work("danger", asked | {"train": True})
    frames = client.upload({"a.jpg": next(CAMERAS.glob("north/*.jpg")).read_bytes()}).json()
    scan = client.work("scans", {"path": frames["folder"]})
    assert client.ask("danger", path=rating["path"]) == rating
    assert station["folder"] in delete(client, station["folder"]).json()["detail"]

    as_0_2_0_left_it(workspace)
    assert (
        titles(client).items() >= {"rating": "A station, to 31 Dec 2019", "scan": "a.jpg"}.items()
    )
    assert client.ask("scan", path=scan["path"]) == scan
    old = client.ask("danger", path=rating["path"])
    assert old["weak_model"] == rating["weak_model"] is not None
    assert "did not keep its warnings" in old["warnings"][0]

    assert delete(client, rating["path"]).status_code == 204
    assert client.ask("files")["danger_models"] == [f"{rating['path']}/model.json"]
    for thing in client.ask("kept"):
        assert delete(client, thing["path"]).status_code == 204
    assert {file.name for file in workspace.glob("*/*")} == {"dem.tif", "fuel.tif"}


def test_a_title_is_text_and_moves_no_file(client, workspace):
    run = client.work("runs", forecast(members=1, hours=0.5))["run"]
    for given, shown in {
        "../ é\n=x": "../ é =x",
        " ": "plain, 0.5 h from 13:00 on 1 Aug 2024",
    }.items():
        client.patch("/api/kept", params={"path": run}, json={"title": given})
        assert titles(client) == {"run": shown}
        assert client.ask("run", path=run)["is_fresh"]


def test_a_run_keeps_its_title_when_its_upload_is_deleted(client, workspace):
    files = {f"Big Flat/{file.name}": file.read_bytes() for file in (workspace / "plain").iterdir()}
    land = client.upload(files).json()["folder"]
    client.work("runs", forecast(landscape=land, members=1, hours=0.5))
    assert delete(client, land, anyway=True).status_code == 204
    assert titles(client) == {"run": "Big Flat, 0.5 h from 13:00 on 1 Aug 2024"}


def test_a_damaged_thing_is_listed_and_hides_no_other(client, workspace):
    damaged = {
        "scans/a/scan.csv": "error,fire,file\n,1",
        "danger/a/indices.csv": "",
        "r/run.json": "[]",
    }
    for name, text in (damaged | {"r/arrival.tif": "", "v.jsonl": '{"alert": 1}'}).items():
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).write_text(text)
    for folder in ("scans/a", "danger/a"):
        write_manifest(workspace / folder, "serve", {})
    assert [each["about"] for each in client.ask("kept")] == [["cannot be read"]] * 4


def test_deleting_takes_nothing_that_a_thing_only_points_to(client, workspace, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "1.jpg").touch()
    (workspace / "v-files").symlink_to(outside)
    pictures = ("v-files/1.jpg", "plain/dem.tif", "../outside/1.jpg", "v-files/../plain/fuel.tif")
    lines = [json.dumps(ALERT | {"picture": picture}) for picture in pictures]
    (workspace / "v.jsonl").write_text("\n".join(lines))
    assert delete(client, "v.jsonl").status_code == 422
    (workspace / "v-files").unlink()
    for path in (".", "plain", "plain/dem.tif"):
        assert "left as it is" in delete(client, path, anyway=True).json()["detail"]
    assert delete(client, "v.jsonl").status_code == 204
    assert (outside / "1.jpg").exists() and len(list(workspace.rglob("*"))) == 3


def test_marks_follow_their_alerts_when_old_lines_are_moved_away(client, workspace):
    lines = [json.dumps(ALERT | {"alert": number}) for number in (1, 2, 3)]
    (workspace / "v.jsonl").write_text("\n".join(lines))
    for index, mark in {1: "acknowledged", 2: "removed"}.items():
        client.post("/api/alerts/mark", json={"file": "v.jsonl", "index": index, "mark": mark})
    (workspace / "v.jsonl").write_text("\n".join([*lines[1:], lines[0]]))
    listed = client.ask("alerts")["alerts"]
    assert {each["alert"]: each["acknowledged"] for each in listed} == {1: False, 2: True}


def test_a_cameras_address_is_not_repeated(client, uncalled):
    assert "s3cret" not in client.refusal("watches", {"source": f"rtsp://u:s3cret@{uncalled}/a"})


def test_a_camera_is_down_until_each_fault_is_mended_and_when_its_watch_falls_silent(tmp_path):
    keeper = status.StatusKeeper(alerts := tmp_path / "a.jsonl", "rtsp://a", 60)
    notes = [Fault("Frozen.", "picture"), Fault("Lost.", "stream"), Mended("Back.", "stream")]
    states = []
    with keeper.keeping():
        keeper.saw_frame()
        for note in (*notes, Mended("Changing.", "picture")):
            keeper.hear(note)
            states.append((running := status.read_status(alerts)).state())
    assert states == ["faulty", "faulty", "faulty", "watching"]
    assert status.read_status(alerts).state() == "stopped"
    running.written -= timedelta(seconds=181)
    assert running.state() == "silent"


@pytest.mark.parametrize(
    ("marks", "today", "first"),
    [("OOOO", 9, None), ("OFOF", 9, 4), ("OOFF", 9, 3), ("OOOO", 2, 3), ("FFFF", 9, 1)],
)
def test_forecast_rows_are_those_so_marked_or_yet_to_come(marks, today, first):
    times = pd.date_range("2024-08-01 13:00Z", periods=4)
    table = pd.DataFrame({"time": times, "temperature_c": 20, "ObservationType": [*marks]})
    found = forecast_from(read_weather(table), datetime(2024, 8, today, 14, tzinfo=UTC))
    assert found == ({"": date(2024, 8, first)} if first else {})
