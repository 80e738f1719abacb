import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from emberline.detect.boxes import Rectangle
from emberline.detect.detector import Detector
from emberline.runtime.errors import InputError
from emberline.workflows.detect_scan import scan

pytestmark = pytest.mark.usefixtures("colour_model")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8").splitlines()))


def test_scan_writes_a_row_and_masks_for_each_picture_and_goes_past_a_bad_one(emberline, painted):
    painted(flame=(40, 100, 120, 200)).save("in/a.png")
    Path("in/b.jpg").write_bytes(b"not a picture")
    painted((100, 150)).save("in/c.png")
    ran = emberline("detect", "scan", "in", "--out", "o.csv", "--masks", "m", "--overlays", "m")
    assert ran.status == 0
    assert "b.jpg" in ran.err
    burning, bad, calm = rows_of("o.csv")
    assert list(burning)[:4] == ["file", "flame", "smoke", "fire"]
    assert float(burning["flame"]) > 0.5 > float(burning["smoke"])
    assert [row["fire"] for row in (burning, bad, calm)] == ["1", "", "0"]
    assert "damaged" in bad["error"]
    assert np.allclose(json.loads(burning["boxes"])[0]["box"], (40, 100, 120, 200), atol=1)
    flame = np.asarray(Image.open("m/a_flame.png"))
    assert (flame.shape, set(flame.ravel())) == ((240, 320), {0, 255})
    assert (flame > 0).sum() == pytest.approx(80 * 100, rel=0.04)
    assert Image.open("m/c_smoke.png").size == Image.open("m/c_overlay.jpg").size == (100, 150)
    assert not np.any(Image.open("m/a_smoke.png"))


def test_tiles_find_smoke_that_the_whole_view_loses(painted):
    smoke = Rectangle(1500, 700, 1516, 720)
    frame = painted((2048, 1536), smoke=smoke)
    assert not Detector(tiles=0).detect(frame).fire
    (box,) = Detector().detect(frame).boxes
    assert box.kind == "smoke"
    assert box.base == pytest.approx((1508, 720), abs=4)
    assert box.bounds.area < 60**2


def test_smoke_across_tiles_is_one_box(painted):
    smoke = Rectangle(200, 300, 1100, 500)
    (box,) = Detector().detect(painted((1280, 720), smoke=smoke)).boxes
    assert box.bounds.iou(smoke) > 0.85


def test_pictures_of_one_name_keep_their_own_masks(emberline, painted):
    Path("in/x").mkdir()
    painted(flame=(0, 0, 50, 50)).save("in/a.png")
    painted().save("in/a.jpg")
    painted().save("in/x/a.png")
    for _ in range(2):
        assert emberline("detect", "scan", "in", "--out", "o.csv", "--masks", "in/m").status == 0
    marked = [bool(np.any(Image.open(f"in/m/{row['stem']}_flame.png"))) for row in rows_of("o.csv")]
    assert marked == [False, True, False]
    assert len(list(Path("in/m").glob("*.png"))) == 6


def test_a_video_gives_a_row_each_second(emberline, painted, filmed):
    filmed("in/v.mp4", [painted()] * 15 + [painted(smoke=(0, 0, 90, 90))] * 15)
    assert emberline("detect", "scan", "in/v.mp4", "--out", "o.csv", "--masks", "m").status == 0
    found = [(row["frame"], row["time_s"], row["fire"]) for row in rows_of("o.csv")]
    assert found == [("0", "0.0", "0"), ("10", "1.0", "0"), ("20", "2.0", "1")]
    assert np.any(Image.open("m/v.000020_smoke.png"))


def test_a_video_that_breaks_off_is_reported(emberline, filmed):
    noise = [Image.effect_noise((64, 64), 80).convert("RGB") for _ in range(60)]
    video = filmed(Path("in/v.mp4"), noise, movflags="faststart")
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    assert "v.mp4" in emberline("detect", "scan", "in", "--out", "o.csv").err
    *frames, last = rows_of("o.csv")
    assert len(frames) >= 2
    assert last["error"]
    watched = emberline("detect", "watch", video, "--out", "alerts.jsonl")
    assert (watched.status, "v.mp4" in watched.err) == (0, True)


def test_a_file_name_does_not_become_a_formula(emberline, painted):
    painted().save("=1+1.png")
    emberline("detect", "scan", "=1+1.png", "--out", "o.csv")
    assert rows_of("o.csv")[0]["file"] == "./=1+1.png"


@pytest.mark.parametrize(
    ("path", "cause"), [("gone", "does not exist"), ("in", "no pictures"), ("bad.png", "damaged")]
)
def test_nothing_to_read_is_an_error_and_writes_nothing(emberline, path, cause):
    Path("bad.png").touch()
    ran = emberline("detect", "scan", path, "--out", "o.csv", "--masks", "m")
    assert (ran.status, cause in ran.err) == (2, True)
    assert sorted(file.name for file in Path().iterdir()) == ["bad.png", "in"]


def test_a_set_keeps_its_own_labels(emberline, painted):
    painted().save("in/a.png")
    Path("in/labels.csv").write_text("file,fire\na.png,0\n")
    assert emberline("detect", "scan", "in", "--out", "in/labels.csv").status == 2
    assert Path("in/labels.csv").read_text() == "file,fire\na.png,0\n"


def test_an_animated_gif_is_scanned_past_its_first_frame(emberline, painted):
    burning = painted(flame=(0, 0, 90, 90))
    painted().save("in/lapse.gif", save_all=True, append_images=[burning], duration=[1000, 9000])
    burning.save("in/still.gif")
    emberline("detect", "scan", "in", "--out", "o.csv")
    found = [(row["frame"], row["fire"]) for row in rows_of("o.csv")]
    assert found == [("0", "0"), ("1", "1"), ("", "1")]


def test_a_cameras_address_is_refused_without_its_password(emberline):
    ran = emberline("detect", "scan", "rtsp://admin:secret@127.0.0.1/live", "--out", "o.csv")
    assert (ran.status, "secret" in ran.err, "detect watch" in ran.err) == (2, False, True)


def test_a_misjudged_video_is_on_the_sheet_of_errors(emberline, painted, filmed):
    filmed("in/v.mp4", [painted()] * 3)
    Path("in/labels.csv").write_text("file,fire\nv.mp4,1\n")
    assert emberline("detect", "evaluate", "in", "--out", "scores").status == 0
    assert Image.open("scores/worst.png").getpixel((100, 80)) == pytest.approx((30, 90, 30), abs=5)


def test_progress_counts_a_videos_frames_from_the_first(tmp_path, colour_model, painted, filmed):
    video, calls = filmed(tmp_path / "v.mp4", [painted()] * 30), []
    scan([video], tmp_path / "out.csv", progress=lambda *call: calls.append(call[1:]))
    assert calls == [(1, 3), (2, 3), (3, 3)]
    with pytest.raises(InputError, match="--interval is nan"):
        scan([video], tmp_path / "out.csv", interval_s=float("nan"))


def test_the_thinnest_pictures_are_judged_or_named(emberline):
    for size in ((1, 1), (50_000, 1), (1, 50_000), (50_001, 1)):
        Image.new("RGB", size, "red").save(f"in/{size[0]}x{size[1]}.png")
    assert emberline("detect", "scan", "in", "--out=o.csv", "--masks=m", "--overlays=m").status < 2
    found = {Path(row["file"]).stem: row for row in rows_of("o.csv")}
    assert "50,000 pixels a side" in found.pop("50001x1")["error"]
    assert [row["fire"] for row in found.values()] == ["1"] * 3
