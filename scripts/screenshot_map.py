"""Take docs/images/web.jpg: the demo's fire with a fire line, in Chromium."""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))
from web.serving import served  # noqa: E402

LINE = ("-84.268, 36.585", "-84.256, 36.568", "-84.257, 36.552")
ZOOM_IN = "import('./map.js').then(({ map }) => void map.setView([36.567, -84.266], 13))"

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
    for count, corner in enumerate(LINE, 1):
        page.fill("#typed-place", corner)
        page.keyboard.press("Enter")
        page.get_by_text(f"{count} point").wait_for()
    page.click("#finish")
    page.wait_for_selector("#comparison")
    page.get_by_text("When here?", exact=True).click()
    page.evaluate(ZOOM_IN)
    page.wait_for_timeout(5000)
    page.screenshot(path=ROOT / "docs" / "images" / "web.jpg", quality=85)
