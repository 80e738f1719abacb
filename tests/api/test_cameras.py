"""`watch` and `dismiss_alert`."""

import json
import math
import threading

import matplotlib.pyplot as plt
import pytest

import emberline as em
from emberline.detect.records import read_alerts

QUICK = {"interval": 120, "tiles": 0}


def test_a_watch_gives_the_lines_that_it_wrote_with_their_bearings(tmp_path):
    west, out, told = em.example("camera"), tmp_path / "ridge.jsonl", []
    pose = json.loads((west.parent / "poses.json").read_text())[0]
    placed = {name: pose[f"{name}_deg"] for name in ("heading", "tilt", "fov")}
    placed |= {"camera": (pose["lon"], pose["lat"]), "camera_height": "30m"}
    watched = em.watch(west, out, on_alert=told.append, **placed, **QUICK)
    [record], [row] = read_alerts(out), watched.alerts.to_dict("records")
    assert (watched.records, told, record.camera.name) == ((record,), [record.line()], "ridge")
    assert tuple(row[edge] for edge in ("x0", "y0", "x1", "y1")) == record.box
    turn = math.atan((row["base_x"] / 512 - 1) * math.tan(math.radians(pose["fov_deg"] / 2)))
    assert row["bearing_deg"] == pytest.approx(pose["heading_deg"] + math.degrees(turn), abs=0.1)
    assert watched.plot().images[0].get_extent() == [0, 1024, 576, 0]
    assert "<img" in watched._repr_html_()
    plt.close("all")


def test_a_list_is_watched_and_a_camera_that_fails_is_a_warning(tmp_path):
    (tmp_path / "empty").mkdir()
    table = tmp_path / "cameras.csv"
    table.write_text(f"name,source\nwest,{em.example('camera')}\ndark,empty\n")
    watched = em.watch(table, tmp_path / "out", **QUICK)
    assert (watched.frames, watched.alerts["source"].tolist()) == (3, ["west"])
    assert "Warning: dark: " in repr(watched)
    table.write_text("name,source\ndark,empty\n")
    with pytest.raises(em.InputError, match=r"No camera of .* could be watched. dark: "):
        em.watch(table, tmp_path / "out")


def test_a_watch_that_is_stopped_gives_an_empty_table_with_its_columns(tmp_path):
    (stop := threading.Event()).set()
    watched = em.watch(em.example("camera"), tmp_path / "a.jsonl", stop=stop, **QUICK)
    assert (watched.frames, watched.alerts["lon"].tolist()) == (0, [])
    assert "Alerts: 0" in watched._repr_html_()


@pytest.mark.parametrize("line", [0, -1, "1", True])
def test_a_line_that_is_not_counted_from_one_dismisses_nothing(line, tmp_path):
    with pytest.raises(em.InputError, match="counted from 1"):
        em.dismiss_alert(tmp_path / "a.jsonl", line)
