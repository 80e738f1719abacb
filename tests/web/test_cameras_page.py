"""The Cameras page as people use it, in Chromium."""

import json

import av
import numpy as np
from PIL import Image
from playwright.sync_api import expect

from emberline.spread.demo import write_demo_inputs
from emberline.workflows.demo import CAMERAS, FRAME_INTERVAL_S

from .browsing import (
    fill,
    shown_run,
)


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
    page.set_input_files("#drop input", tmp_path / "fire.mp4")
    expect(page.locator("#verdict")).to_have_text("Flame or smoke in 1 of 2 pictures")
    expect(page.locator("#scan-caption")).to_contain_text("at 1.0 s: fire")
    page.fill("#scan-frame", "0")
    expect(page.locator("#scan-caption")).to_contain_text("at 0.0 s: nothing found")


def test_the_demo_goes_from_smoke_on_a_camera_to_a_forecast(page, workspace, tmp_path):
    page.click("text=Open the demo")
    truth = np.argwhere(shown_run(page, workspace)[1] == 0)[0]
    expect(page.locator("#alert-count")).to_have_text("2")
    expect(page.locator("#alert-count")).to_have_class("badge")
    expect(page.locator("path.alert-mark")).to_have_count(4)
    page.click("nav >> text=Cameras")
    page.click("text=Open its forecast")
    expect(page.locator("#warnings")).to_contain_text("have a person confirm the fire")
    assert np.hypot(*(np.argwhere(shown_run(page, workspace)[1] == 0)[0] - truth)) * 30 < 300

    pose = json.loads((CAMERAS / "poses.json").read_text())[-1]
    start = write_demo_inputs(tmp_path / "inputs").start
    page.click("nav >> text=Cameras")
    page.click("text=Watch a recording")
    page.set_input_files("#watch-files", sorted(CAMERAS.glob(f"{pose['name']}/*.jpg")))
    expect(page.locator("[name=source]")).not_to_be_empty()
    page.select_option("#watch-form [name=landscape]", "demo/landscape")
    fields = {f"camera.{name}": pose[name] for name in pose} | {"camera.name": "<b>mine"}
    fill(page, "#watch-form", fields | {"interval_s": FRAME_INTERVAL_S, "start": start.isoformat()})
    page.click("#watch-form .primary")
    page.locator(".alert", has_text="from <b>mine").get_by_text("Forecast from here").click()
    expect(page.locator("#warnings")).to_contain_text("Alert 1 of <b>mine")
