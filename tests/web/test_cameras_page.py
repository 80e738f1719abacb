"""The Cameras page as people use it, in Chromium."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from emberline.detect.detector import Detector
from emberline.detect.records import read_alerts
from emberline.spread.demo import START
from emberline.web.routes import cameras
from emberline.workflows.demo import CAMERAS, FRAME_INTERVAL_S
from emberline.workflows.detect_cameras import watch_cameras
from emberline.workflows.detect_settings import WatchSettings

from ..detect.conftest import colour_model, painted  # noqa: F401 (fixtures)
from ..detect.test_streams import NEAR, answer, http_server, snapshots
from .browsing import check_page, fill, shown_run


@pytest.fixture
def paint(colour_model, painted, monkeypatch):  # noqa: F811
    """Paints pictures, in which the detector then takes blue for smoke."""
    monkeypatch.setattr(cameras, "kept_detector", Detector.of)
    return painted


def test_a_dropped_picture_and_a_video_show_their_masks(page, tmp_path):
    frames = [Image.open(file) for file in sorted(CAMERAS.glob("north/*.jpg"))]
    page.click("nav >> text=Cameras")
    dropped = page.evaluate_handle(
        """(bytes) => {
            const held = new DataTransfer();
            held.items.add(new File([new Uint8Array(bytes)], "=smoke #1.jpg"));
            return held;
        }""",
        list(sorted(CAMERAS.glob("north/*.jpg"))[-1].read_bytes()),
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
    expect(page.locator("#verdict")).to_have_text("Flame or smoke")
    expect(page.locator("#scan-picture")).to_have_js_property("naturalWidth", frames[0].width)

    with av.open(tmp_path / "fire.mp4", "w") as video:
        stream = video.add_stream("mpeg4", rate=1, width=640, height=360, bit_rate=4_000_000)
        for frame in (frames[0], frames[-1]):
            video.mux(stream.encode(av.VideoFrame.from_image(frame.resize((640, 360)))))
        video.mux(stream.encode())
    page.set_input_files("#scan-files-input", tmp_path / "fire.mp4")
    expect(page.locator("#verdict")).to_have_text("Flame or smoke in 1 of 2 pictures")
    expect(page.locator("#scan-caption")).to_contain_text("at 1.0 s: flame and smoke")
    page.press("#thumbnails :checked", "ArrowLeft")
    expect(page.locator("#scan-caption")).to_contain_text("at 0.0 s: nothing found")


def test_a_dropped_folder_of_folders_is_scanned_and_found_again(page, paint, tmp_path):
    for number in range(16):
        file = tmp_path / "Ridge day" / ("am", "pm")[number // 8] / f"{number % 8}.png"
        file.parent.mkdir(parents=True, exist_ok=True)
        paint(smoke=NEAR if number == 11 else None).save(file)
    page.click("nav >> text=Cameras")
    box, browser = page.locator("#drop").bounding_box(), page.context.new_cdp_session(page)
    held = {"items": [], "files": [str(tmp_path / "Ridge day")], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        at = {"x": box["x"] + 20, "y": box["y"] + 20}
        browser.send("Input.dispatchDragEvent", {"type": step, "data": held, **at})
    expect(page.locator("#verdict")).to_have_text("Flame or smoke in 1 of 16 pictures")
    expect(page.locator("#scan-caption")).to_have_text("pm/3.png: smoke.")
    expect(page.locator("#scan-scores")).to_contain_text("from 0 to 1: flame 0.00, smoke 1.00")
    expect(page.locator("#thumbnails img").first).to_have_js_property("naturalWidth", 240)
    page.get_by_role("radio", name="am/5.png: nothing found").click()
    page.reload()
    expect(page.locator("#scan-caption")).to_have_text("am/5.png: nothing found.")
    expect(page.locator("#cameras-page [aria-current]")).to_have_text("Ridge day")
    check_page(page)

    page.click("text=Watch a recording")
    page.set_input_files("#watch-folder", tmp_path / "Ridge day")
    expect(page.locator(".at-field")).to_have_text("These are 2 recordings. Choose one.")
    afternoon = page.locator("[name=source] option", has_text="pm (Ridge day)").first
    page.select_option("[name=source]", afternoon.get_attribute("value"))
    fill(page, "#watch-form", {"interval_s": 0})
    page.click("#watch-form .primary")
    expect(page.locator(".at-field")).to_have_text("“Seconds apart” must be above 0.")
    fill(page, "#watch-form", {"interval_s": ""})
    page.dblclick("#watch-form .primary")
    expect(page.locator("#watched")).to_contain_text("Frames watched: 8.")
    expect(page.locator("#cameras-page [data-kept=watch] li")).to_have_count(1)


def test_live_cameras_show_their_state_and_alerts(page, client, workspace, paint, tmp_path):
    smoke, stop = snapshots(paint(smoke=NEAR)), threading.Event()

    def serve(request):
        answer(request, 401) if "dead" in request.path else smoke(request)

    with http_server(do_GET=serve) as host, ThreadPoolExecutor(1) as pool:
        rows = [f"{name},http://u:s3cret@{host}/{name}?pw=s3cret" for name in ("ridge", "dead")]
        (tmp_path / "list.csv").write_text("\n".join(["name,source", *rows]))
        settings = WatchSettings(interval_s=0.2, pictures=True)
        pool.submit(watch_cameras, tmp_path / "list.csv", workspace / "live", settings, stop=stop)
        try:
            page.click("nav >> text=Cameras")
            expect(page.locator("#alert-count")).to_have_text("1 new, 1 down")
            expect(page.locator("#cameras-down li")).to_contain_text(re.compile("Faultdead.*401"))
            expect(page.locator("#cameras-up li")).to_contain_text("Watchingridge")
            refused = client.delete("/api/kept", params={"path": "live/ridge.jsonl"})
            assert "Stop that watch first" in refused.json()["detail"]
        finally:
            stop.set()
    expect(page.locator(".alert img")).to_have_js_property("naturalWidth", 320)
    check_page(page)
    page.get_by_role("button", name="Acknowledge", exact=True).press("Enter")
    expect(page.locator("#alert-count")).to_have_text("2 down")
    expect(page.get_by_role("button", name="Take back")).to_be_focused()
    page.click("text=Mark as false")
    expect(page.locator(".alert .tag")).to_have_text(["Acknowledged", "False"])
    page.reload()
    expect(page.locator(".alert .tag")).to_have_text(["Acknowledged", "False"])
    page.click(".alert >> text=Remove")
    page.click("dialog[open] .primary")
    expect(page.locator(".alert")).to_have_count(0)
    assert len(read_alerts(workspace / "live" / "ridge.jsonl")) == 1
    stored = [file.read_bytes() for file in (workspace / "live").rglob("*") if file.is_file()]
    assert "s3cret" not in str([stored, page.content(), client.ask("kept")])


def test_the_demo_goes_from_smoke_on_a_camera_to_a_forecast(page, workspace, short_demo):
    page.click("text=Open the demo")
    truth = np.argwhere(shown_run(page, workspace)[1] == 0)[0]
    expect(page.locator("#hint")).to_have_text("Click where the fire starts.")
    expect(page.locator("#alert-count")).to_have_text("2")
    expect(page.locator("#alert-count")).to_have_class("badge")
    expect(page.locator("path.alert-mark")).to_have_count(4)
    page.click("nav >> text=Cameras")
    page.click("text=Open its forecast")
    expect(page.locator("#warnings")).to_contain_text("have a person confirm the fire")
    assert np.hypot(*(np.argwhere(shown_run(page, workspace)[1] == 0)[0] - truth)) * 30 < 300

    pose = json.loads((CAMERAS / "poses.json").read_text())[-1]
    page.click("nav >> text=Cameras")
    page.click("text=Watch a recording")
    page.set_input_files("#watch-files", sorted(CAMERAS.glob(f"{pose['name']}/*.jpg")))
    expect(page.locator("[name=source]")).to_have_value(re.compile("uploads/"))
    page.check("text=Place its fire on the map")
    page.select_option("#watch-form [name=landscape]", "demo/landscape")
    fields = {f"camera.{name}": pose[name] for name in pose} | {"camera.name": "<b>mine"}
    fill(page, "#watch-form", fields | {"interval_s": FRAME_INTERVAL_S, "start": START.isoformat()})
    page.click("#watch-form .primary")
    mine = page.locator(".alert", has_text="from <b>mine")
    expect(mine).to_be_visible()

    page.reload()
    mine.get_by_text("Show on the map").click()
    for _ in ("at first", "after a reload"):
        expect(page.locator(".leaflet-popup")).to_contain_text("from <b>mine")
        expect(page.locator(".leaflet-tile-loaded").first).to_be_attached()
        page.reload()
    page.locator("[name=hours]").evaluate("(hours) => (hours.value = 0.2)")
    page.click(".leaflet-popup >> text=Forecast from here")
    expect(page.locator("#warnings")).to_contain_text("Alert 1 of <b>mine")
