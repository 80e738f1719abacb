"""From a click in Chromium to a forecast on 1000² cells, beside release 0.2.0 and 20 clients.

Usage: python benchmarks/web_load.py [beside|crowd]
"""

import os
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path

import numpy as np
from beside_release import Version, released_source
from common import ROOT, print_table
from everything_cases import PLACE, START
from everything_inputs import made_up
from playwright.sync_api import sync_playwright
from web_speed import TOKEN, client_of, cpu_s, server, wait_until_idle

CLIENTS, CLICKS, HOURS = 20, 10, 12
# `took[part]` resolves with the milliseconds from the next click until that part is drawn anew.
STOPWATCH = """() => {
    const clicked = new Promise((done) =>
        document.addEventListener("pointerdown", done, { once: true, capture: true }));
    const drawn = (part, last = document.querySelector(part)) => new Promise(function look(done) {
        if ([null, last].includes(document.querySelector(part)))
            requestAnimationFrame(() => look(done));
        else setTimeout(async () => done(performance.now() - (await clicked).timeStamp));
    });
    window.took = { outline: drawn("path.first-outline"), ensemble: drawn("canvas.fire") };
}"""
ON_SCREEN = """async ([lon, lat]) => {
    const { map } = await import("./map.js");
    const { x, y } = map.latLngToContainerPoint([lat, lon]);
    const { left, top } = map.getContainer().getBoundingClientRect();
    return [left + x, top + y];
}"""


def write_workspace(folder):
    """With grass in place of rock, so that every click lights a fire."""
    place = made_up.Place(*PLACE, 1000, 9)
    made_up.write_landscape(folder / "land", place)
    fuel = made_up.layers(place)["fuel"]
    fuel[fuel == 99] = 102
    place.write_raster(folder / "land/fuel.tif", fuel)
    made_up.weather(datetime.fromisoformat(START), 30, 3, 9).to_csv(folder / "station.csv")
    return folder


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def ready_page(browser, client):
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto(f"{client.base_url}?token={TOKEN}")
    page.select_option("#forecast-form [name=landscape]", "land")
    page.get_by_text("Weather file", exact=True).click()
    page.select_option("[name='weather.file']", "station.csv")
    fields = {"start": START[:16], "timezone": f"UTC{START[16:]}", "hours": HOURS}
    for name, value in fields.items():
        page.fill(f"#forecast-form [name={name}]", str(value))
    page.keyboard.press("Tab")
    page.wait_for_load_state("networkidle")
    return page


def places(count, seed):
    return (PLACE + np.random.default_rng(seed).uniform(-0.06, 0.06, (count, 2))).tolist()


def click(page, place):
    page.get_by_text("Ignite", exact=True).click()
    page.evaluate(STOPWATCH)
    page.mouse.click(*page.evaluate(ON_SCREEN, place))


def seconds_to(page, part):
    return page.evaluate(f"window.took.{part}") / 1000


def side_by_side(clients):
    """By version, each click's seconds to both results, its CPU seconds and its members' area."""
    times = {name: [] for name in clients}
    with chromium() as browser:
        pages = {name: ready_page(browser, client) for name, client in clients.items()}
        for place in places(CLICKS + 1, 9):
            for name, page in pages.items():
                client = clients[name]
                before = cpu_s(client.pid)
                click(page, place)
                took = seconds_to(page, "outline"), seconds_to(page, "ensemble")
                wait_until_idle(client.pid)
                used_s, run = cpu_s(client.pid) - before, client.ask("runs")[0]["path"]
                times[name].append((*took, used_s, client.ask("run/overlay", path=run)["mean_ha"]))
    return times


def beside(folder):
    versions = ("0.2.0", released_source(folder), ()), ("this", ROOT / "src", ("--no-browser",))
    with ExitStack() as servers:
        clients = {}
        for name, source, options in versions:
            variables = os.environ | Version(source, folder / name).variables
            workspace = write_workspace(folder / name / "workspace")
            clients[name] = servers.enter_context(server(workspace, variables, options))
        times = side_by_side(clients)
    rows = [
        (name, *(f"{figure:.2f}" for figure in (*first[:2], *np.median(rest, axis=0))))
        for name, (first, *rest) in times.items()
    ]
    firsts = "first click: outline, s", "ensemble, s"
    later = "later: outline, s", "ensemble, s", "CPU s", "members' mean, ha"
    print_table(["version", *firsts, *later], rows)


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


def crowd(folder):
    lists, outlines, own = [], [], iter(places(1000, 10))
    with (
        server(write_workspace(folder / "crowd")) as client,
        chromium() as browser,
        ThreadPoolExecutor(CLIENTS) as others,
    ):
        page = ready_page(browser, client)
        running = [
            others.submit(as_the_page_does, client.base_url, at) for at in places(CLIENTS, 9)
        ]
        while not all(each.done() for each in running):
            for _ in range(10):
                began = time.perf_counter()
                client.ask("kept")
                lists.append(time.perf_counter() - began)
                time.sleep(0.2)
            click(page, next(own))
            outlines.append(seconds_to(page, "outline"))
    firsts, wholes = zip(*(each.result() for each in running), strict=True)
    times = {
        f"{CLIENTS} clients at once: their first outlines": firsts,
        "their whole forecasts": wholes,
        "meanwhile, the list of saved work": lists,
        "meanwhile, click to first outline": outlines,
    }
    rows = [[name, f"{np.median(each):.2f}", f"{max(each):.2f}"] for name, each in times.items()]
    print_table(["", "median, s", "slowest, s"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or ("beside", "crowd"):
            {"beside": beside, "crowd": crowd}[part](Path(scratch))
