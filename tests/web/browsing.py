"""What people do on the pages, for the tests that drive Chromium."""

import json

import numpy as np
import rasterio
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from .serving import place

DESKTOP, TABLET = {"width": 1440, "height": 900}, {"width": 820, "height": 1180}
PHONE = {"width": 390, "height": 844}


def pick(page, label):
    page.locator(".switch").get_by_text(label, exact=True).click()


def click_cell(page, row, column, count=1):
    x, y = page.evaluate(
        """async (lonLat) => {
            const { map, placeOf } = await import("./map.js");
            const { x, y } = map.latLngToContainerPoint(placeOf(lonLat));
            const { left, top } = map.getContainer().getBoundingClientRect();
            return [left + x, top + y];
        }""",
        place(row, column),
    )
    page.mouse.click(x, y, click_count=count)


def painted(page):
    """How many pixels the topmost fire has, and in how many colours."""
    return page.locator("canvas.fire").last.evaluate(
        """(canvas) => {
            const image = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            const pixels = new Uint32Array(image.data.buffer).filter(Boolean);
            return [pixels.length, [...new Set(pixels)].sort().join()];
        }"""
    )


def fill(page, form, values):
    for name, value in values.items():
        page.fill(f"{form} [name='{name}']", str(value))
        page.locator(f"{form} [name='{name}']").blur()


def set_west_wind(page):
    page.click("text=Method and fuel moisture")
    page.select_option("#forecast-form [name=model]", "none")
    page.uncheck("[name=spotting]")
    page.uncheck("[name=brief]")
    fields = {"members": 10, "start": "2024-08-01T13:00", "timezone": "America/Los_Angeles"}
    fill(
        page,
        "#forecast-form",
        fields | {"hours": 2, "weather.wind_speed_ms": 18, "weather.wind_from_deg": 270},
    )


def open_plain(page):
    page.select_option("#forecast-form [name=landscape]", "plain")
    expect(page.locator(".leaflet-tile-loaded").first).to_be_attached()


def shown_run(page, workspace):
    expect(page.locator("#timeline")).to_be_visible()
    folder = workspace / page.evaluate(
        "new URLSearchParams(location.hash.split('?')[1]).get('run')"
    )
    with rasterio.open(folder / "arrival.tif") as file:
        arrival = file.read(1, masked=True).filled(np.nan)
    return json.loads((folder / "run.json").read_text(encoding="utf-8")), arrival


def check_page(page):
    """As it stands, it breaks none of axe-core's rules, and fits a phone."""
    found = Axe().run(page).response["violations"]
    assert [(rule["id"], node["html"]) for rule in found for node in rule["nodes"]] == []
    size = page.viewport_size
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.set_viewport_size(size)
