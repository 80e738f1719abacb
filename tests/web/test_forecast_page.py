"""The Forecast page as people use it, in Chromium."""

import json
import re
import shutil
import zipfile

import numpy as np
import pytest
import rasterio
from playwright.sync_api import expect

from emberline.geo.grid import MapGrid

from ..sources.conftest import services  # noqa: F401 (a fixture)
from ..sources.local_overpass import village
from .browsing import (
    TABLET,
    check_page,
    click_cell,
    fill,
    open_plain,
    painted,
    pick,
    set_west_wind,
    shown_run,
)
from .serving import GRID, place, served, write_plain


def test_from_a_click_to_a_fire_its_times_and_its_files(page, workspace):
    page.set_viewport_size(TABLET)
    open_plain(page)
    set_west_wind(page)
    page.evaluate("scrollTo(0, 0)")
    click_cell(page, 80, 40)
    record, arrival = shown_run(page, workspace)
    assert arrival[80, 40] == 0
    assert record["settings"]["start"] == "2024-08-01T13:00:00-07:00"
    assert record["settings"]["weather"]["wind_speed_ms"] == pytest.approx(5)
    expect(page.locator("#headline")).to_have_text(
        f"{record['burned_ha']:.0f} ha by 15:00 on 1 Aug"
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= TABLET["width"]

    at_end, arrival_colours = painted(page)
    page.fill("#time", "120")
    halfway_ha = np.count_nonzero(arrival <= 60) * 0.09
    expect(page.locator("#clock")).to_have_text(f"14:00 on 1 Aug · {halfway_ha:.0f} ha")
    # In a steady wind on a plain, the area grows with the square of the time.
    assert painted(page)[0] / at_end == pytest.approx(0.25, abs=0.06)
    for label, key in {"Probability": "over 90%", "Flame length": "1.2–2.4 m"}.items():
        pick(page, label)
        expect(page.locator("#legend")).to_contain_text(key)
        assert painted(page)[1] not in ("", arrival_colours)

    click_cell(page, 80, 55)
    minutes = int(arrival[80, 55])
    said = f"arrives at about {13 + minutes // 60}:{minutes % 60:02} on 1 Aug"
    expect(page.locator(".leaflet-popup")).to_contain_text(said)
    with page.expect_download() as download:
        page.click("text=GIS files")
    assert "perimeters.gpkg" in zipfile.ZipFile(download.value.path()).namelist()
    with page.expect_popup() as report:
        page.get_by_role("link", name="Report").click()
    expect(report.value.locator("h1")).to_contain_text(f"{record['burned_ha']:.0f} ha")


def test_a_perimeter_and_a_fire_line_are_compared_and_outlive_a_restart(page, workspace):
    open_plain(page)
    set_west_wind(page)
    pick(page, "Perimeter")
    for corner in ((70, 35), (70, 45), (90, 45), (90, 35)):
        click_cell(page, *corner)
    page.click("#finish")
    free, arrival = shown_run(page, workspace)
    assert (arrival[72:88, 37:44] == 0).all()
    pick(page, "Fire line")
    click_cell(page, 20, 60)
    click_cell(page, 140, 60, count=2)
    expect(page.locator("#comparison")).to_be_visible()
    held, arrival = shown_run(page, workspace)
    assert np.isnan(arrival[:, 61:]).all()
    means_ha = []
    for file in sorted(workspace.glob("runs/*/probability.tif"), key=lambda f: f.stat().st_mtime):
        with rasterio.open(file) as chances:
            means_ha.append(chances.read(1).sum() * GRID.cell_area_ha)
    saved = f"{means_ha[0] - means_ha[1]:.0f} ha less than in the run without lines"
    expect(page.locator("#comparison")).to_contain_text(saved)
    expect(page.locator("canvas.fire")).to_have_count(2)
    with rasterio.open(
        max(workspace.glob("runs/*/input_*lines*")).with_name("probability.tif")
    ) as file:
        beyond = file.read(1)[:, 61:].max()
    assert beyond >= 0.1
    expect(page.locator("#line-verdict")).to_contain_text(f"In at least {beyond:.0%} of members")
    expect(page.locator("path.line-passed").first).to_be_attached()

    with served(workspace) as restarted:
        page.goto(f"{restarted.base_url}/#{page.url.partition('#')[2]}")
        expect(page.locator("#headline")).to_contain_text(f"{held['burned_ha']:.0f} ha")
        expect(page.locator("path.fire-line")).to_have_count(1)
        expect(page.locator("#runs li")).to_have_count(2)
        page.click("text=Remove lines")
        expect(page.locator("#headline")).to_have_text(re.compile(f"^{free['burned_ha']:.0f} ha"))


def test_burnt_ground_is_drawn_and_does_not_burn(page, workspace):
    corners = [place(0, 50), place(0, 70), place(159, 70), place(159, 50), place(0, 50)]
    (workspace / "black.geojson").write_text(
        json.dumps({"type": "Polygon", "coordinates": [corners]})
    )
    page.reload()
    open_plain(page)
    set_west_wind(page)
    page.select_option("[name=burnt]", "black.geojson", force=True)
    expect(page.locator("path.burnt-out")).to_have_count(1)
    click_cell(page, 80, 40)
    assert np.isnan(shown_run(page, workspace)[1][:, 51:]).all()
    expect(page.locator("#headline")).to_contain_text(re.compile(r"beside 28\d ha burnt out"))


def test_a_perimeter_shows_the_other_case_whichever_is_asked_for(page, workspace):
    open_plain(page)
    set_west_wind(page)
    page.select_option("#forecast-form [name=model]", index=0)
    pick(page, "Perimeter")
    for corner in ((70, 35), (70, 45), (90, 45), (90, 35)):
        click_cell(page, *corner)
    page.click("#finish")
    free, _ = shown_run(page, workspace)
    fought_ha = free["other_case"]["burned_ha"]
    expect(page.locator("#other-case")).to_contain_text(f"{fought_ha:.0f} ha if it is fought")
    expect(page.locator("#legend")).to_contain_text("at the end, if it is fought")
    expect(page.locator("#question")).to_have_text("Where it could go if nobody fights it.")
    page.click("text=Show that case")
    expect(page.locator("#question")).to_contain_text("will probably go if it is fought")
    expect(page.locator("#headline")).to_have_text(re.compile(f"^{fought_ha:.0f} ha"))
    expect(page.locator("#other-case")).to_contain_text(f"{free['burned_ha']:.0f} ha if nobody")


def test_the_first_outline_comes_before_an_ensemble_that_is_cancelled_and_run_again(
    page, client, workspace
):
    open_plain(page)
    click_cell(page, 80, 40)
    expect(page.locator(".at-field").first).to_have_text("“Wind speed” is needed.")
    expect(page.locator("[name='weather.wind_speed_ms']")).to_have_class("wanted")
    page.click("text=Method and fuel moisture")
    fields = {
        "members": 2000,
        "hours": 200,
        "weather.wind_speed_ms": 18,
        "weather.wind_from_deg": 270,
    }
    fill(page, "#forecast-form", fields)
    expect(page.locator("path.first-outline")).to_be_visible()
    expect(page.locator(".message", has_text="burning")).to_be_visible()
    expect(page.locator("#headline")).to_contain_text("First outline")
    page.click(".message >> text=Cancel")
    expect(page.locator(".notice")).to_contain_text("The forecast was cancelled.")
    expect(page.locator("path.first-outline")).to_have_count(0)
    expect(page.locator("#result")).to_be_hidden()
    page.keyboard.press("Enter")
    expect(page.locator(".message", has_text="burning")).to_be_visible()
    page.reload()
    page.click(".message >> text=Cancel")
    expect(page.locator(".notice")).to_contain_text("Forecast: cancelled.")
    expect(page.locator(".message")).to_have_count(0)
    assert client.ask("jobs") == []
    assert not list(workspace.glob("runs/*"))


def test_the_map_follows_the_form_and_the_files_as_they_are_now(page, workspace):
    held = []
    page.route("**/api/landscape?path=plain*", lambda route: held.append(route), times=1)
    write_plain(workspace / "small", MapGrid(GRID.crs, GRID.transform, (120, 120)))
    page.reload()
    for name in ("plain", "small"):
        page.select_option("#forecast-form [name=landscape]", name)
    expect(page.locator("#landscape-facts")).to_contain_text("120 × 120")
    with page.expect_request_finished(lambda request: "landscape?path=plain" in request.url):
        held[0].continue_()
    set_west_wind(page)
    expect(page.locator("#landscape-facts")).to_contain_text("120 × 120")
    expect(page.locator("[name='fuel.sun']")).to_be_checked()

    fill(page, "#forecast-form", {"timezone": "Asia/Tokyo"})
    click_cell(page, 80, 40)
    grass = shown_run(page, workspace)[0]["burned_ha"]
    expect(page.locator("#warnings")).to_contain_text("UTC+09:00 is about 7 hours from the fire's")
    expect(page.locator("#range")).to_contain_text("period ended")
    with rasterio.open(workspace / "small" / "fuel.tif", "r+") as file:
        file.write(np.full((1, 120, 120), 181, np.int16))
    page.dispatch_event("[name=hours]", "change")
    assert shown_run(page, workspace)[0]["burned_ha"] < grass / 10


def test_uploads_ask_for_what_their_files_do_not_say(page, workspace, tmp_path):
    dem = shutil.copy(workspace / "plain" / "dem.tif", tmp_path / "<img src=x onerror=oops()>.tif")
    page.set_input_files("#landscape-files", dem)
    expect(page.locator(".message.error")).to_contain_text(
        "onerror=oops()>.tif gives terrain but no"
    )
    fill(page, "#forecast-form", {"layers.fuel_model": "GR2"})
    expect(page.locator("#landscape-facts")).to_have_text("200 × 160 cells of 30 m.")
    set_west_wind(page)
    rows = [f"2024-08-01 {hour}:00;5,0;180;30;15" for hour in range(10, 20)]
    header = "time;wind;wind_from_deg;temperature_c;humidity_pct"
    (tmp_path / "météo.csv").write_text("\n".join([header, *rows]))
    pick(page, "Weather file")
    page.set_input_files("[data-fills='weather.file']", tmp_path / "météo.csv")
    click_cell(page, 130, 100)
    expect(page.locator(".at-field")).to_contain_text("no unit for 'wind'. Give “Units” wind=")
    fill(page, "#forecast-form", {"weather.options.units": "wind=m/s"})
    expect(page.locator("#weather-span")).to_contain_text("19:00 on 1 Aug 2024, in no stated zone")
    expect(page.locator("[name='weather.options.timezone']")).to_have_class("wanted")
    fill(page, "#forecast-form", {"weather.options.timezone": "America/Los_Angeles"})
    rows, columns = np.nonzero(np.isfinite(shown_run(page, workspace)[1]))
    assert rows.mean() < 120
    assert columns.mean() == pytest.approx(100, abs=8)
    page.set_input_files("[data-fills='weather.file']", tmp_path / "météo.csv")
    expect(page.locator("[name='weather.options.timezone']")).to_have_value("")


def test_a_folder_is_uploaded_and_a_place_is_fetched(page, workspace, services):  # noqa: F811
    page.set_input_files("#landscape-folder", workspace / "plain")
    expect(page.locator("#landscape-facts")).to_have_text("200 × 160 cells of 30 m.")
    services.osm, services.zone = village(102.255, 27.83, "Ash"), "Asia/Yangon"
    page.select_option("#units", "us")
    page.click("text=Fetch…")
    where = {"lon": 102.25, "lat": 27.83, "size_km": -3, "day": "2024-07-24", "skip": "sentinel"}
    fill(page, "#fetch-form", where)
    page.click("#fetch-form .primary")
    expect(page.locator("#fetch-form .at-field")).to_contain_text("“Side” -3 mi: give 0.62 to")
    check_page(page)
    fill(page, "#fetch-form", {"size_km": 1.864})
    page.click("#fetch-form .primary")
    expect(page.locator("#landscape-facts")).to_contain_text("100 × 100 cells")
    expect(page.locator("#forecast-form [name=timezone]")).to_have_value("UTC+06:30")
    expect(page.locator(".name.place")).to_have_text("Ash")
    expect(page.locator("#places-credit")).to_contain_text("OpenStreetMap")
    page.click("#map")
    expect(page.locator("#headline")).to_contain_text("by 18:00 on 24 Jul")
    expect(page.locator("#threat-tally")).to_contain_text("of 1 place")
    assert services.requests_for("overpass") and not services.requests_for("stac")
