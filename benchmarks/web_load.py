"""From a click in Chromium to the first outline on 1000² cells, alone and beside 20 clients."""

import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import numpy as np
from common import markdown_table
from everything_cases import PLACE, START
from everything_inputs import made_up
from playwright.sync_api import sync_playwright
from web_speed import TOKEN, client_of, server

CLIENTS, CLICKS, HOURS = 20, 10, 12
# Resolves with the milliseconds from the next click until the outline has been drawn.
STOPWATCH = """() => { window.took = new Promise((done) => {
    document.addEventListener("pointerdown", ({ timeStamp }) => {
        const earlier = document.querySelector("path.first-outline");
        const look = () => {
            const outline = document.querySelector("path.first-outline");
            if (!outline || outline === earlier) requestAnimationFrame(look);
            else setTimeout(() => done(performance.now() - timeStamp));
        };
        look();
    }, { once: true, capture: true });
}) }"""


def write_landscape(folder):
    """With grass in place of rock, so that every click lights a fire."""
    place = made_up.Place(*PLACE, 1000, 9)
    made_up.write_landscape(folder, place)
    fuel = made_up.layers(place)["fuel"]
    fuel[fuel == 99] = 102
    place.write_raster(folder / "fuel.tif", fuel)


def set_up(page):
    page.select_option("#forecast-form [name=landscape]", "land")
    page.get_by_text("Weather file", exact=True).click()
    page.select_option("[name='weather.file']", "station.csv")
    for name, value in {
        "start": START[:16],
        "timezone": f"UTC{START[16:]}",
        "hours": HOURS,
    }.items():
        page.fill(f"#forecast-form [name={name}]", str(value))
    page.keyboard.press("Tab")
    page.wait_for_load_state("networkidle")


def click_s(page, random):
    page.get_by_text("Ignite", exact=True).click()
    page.evaluate(STOPWATCH)
    box = page.locator("#map").bounding_box()
    centre = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.click(*(centre + random.uniform(-200, 200, 2)))
    return page.evaluate("window.took") / 1000


def as_the_page_does(address, ignition):
    """Seconds to the first outline, and to the whole forecast."""
    fire = {"landscape": "land", "weather": {"file": "station.csv"}, "ignition": ignition}
    fire |= {"start": START, "hours": HOURS}
    with client_of(address) as client:
        began = time.perf_counter()
        client.work("outlines", fire)
        first_s = time.perf_counter() - began
        client.ask("run/overlay", path=client.work("runs", fire)["run"])
    return first_s, time.perf_counter() - began


def measure(page, client, random):
    times = {name: [] for name in ("first outline", "ensemble", "other request", "busy outline")}
    for _ in range(CLICKS):
        began = time.perf_counter()
        times["first outline"].append(click_s(page, random))
        page.wait_for_selector("#timeline")
        times["ensemble"].append(time.perf_counter() - began)
    ignitions = (PLACE + random.uniform(-0.08, 0.08, (CLIENTS, 2))).tolist()
    with ThreadPoolExecutor(CLIENTS) as others:
        running = [others.submit(as_the_page_does, client.base_url, at) for at in ignitions]
        while not all(each.done() for each in running):
            for _ in range(10):
                began = time.perf_counter()
                client.ask("runs")
                times["other request"].append(time.perf_counter() - began)
                time.sleep(0.2)
            times["busy outline"].append(click_s(page, random))
    firsts, wholes = zip(*(each.result() for each in running), strict=True)
    return {
        "click to first outline": times["first outline"],
        "click to 100 members on the map": times["ensemble"],
        f"{CLIENTS} clients at once: their first outlines": firsts,
        "their whole forecasts": wholes,
        "meanwhile, the list of runs": times["other request"],
        "meanwhile, click to first outline": times["busy outline"],
    }


def main():
    with tempfile.TemporaryDirectory() as workspace, sync_playwright() as playwright:
        write_landscape(Path(workspace, "land"))
        made_up.weather(datetime.fromisoformat(START), 30, 3, 9).to_csv(f"{workspace}/station.csv")
        with server(workspace) as client:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.goto(f"{client.base_url}?token={TOKEN}")
            set_up(page)
            times = measure(page, client, np.random.default_rng(9))
    rows = [[name, f"{np.median(each):.2f}", f"{max(each):.2f}"] for name, each in times.items()]
    print(markdown_table(["", "median, s", "slowest, s"], rows))


if __name__ == "__main__":
    main()
