"""Take docs/images/web.jpg: the demo's fire with a fire line, in Chromium."""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))
from web.serving import served  # noqa: E402

LINE_PX = ((650, 250), (730, 370), (740, 500), (690, 640))

with (
    tempfile.TemporaryDirectory() as workspace,
    served(workspace) as client,
    sync_playwright() as browsers,
):
    client.work("demo?cameras=true")
    browser = browsers.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto(f"{client.base_url}/#forecast?run=demo")
    page.wait_for_selector("#timeline")
    page.get_by_text("Fire line", exact=True).click()
    for corner in LINE_PX:
        page.mouse.click(*corner)
    page.click("#finish")
    page.wait_for_selector("#comparison")
    page.wait_for_load_state("networkidle")
    page.screenshot(path=ROOT / "docs" / "images" / "web.jpg", quality=85)
