"""Telling the Forecast page about a fire, in Chromium: by keyboard, from files, and wrongly."""

import re

import numpy as np
import pandas as pd
import pypdf
import pytest
from affine import Affine
from PIL import Image
from playwright.sync_api import expect

from emberline.geo.grid import MapGrid

from ..detect.test_streams import answer, http_server, jpeg
from .browsing import (
    PHONE,
    check_page,
    click_cell,
    fill,
    open_plain,
    pick,
    set_west_wind,
    shown_run,
)
from .serving import GRID, forecast, place, ring, served, shapes_at, write_plain

FORM = "#forecast-form"
WIND = "weather.wind_speed_ms"


def error_at(page, name):
    field = page.locator(f"{FORM} [name='{name}']")
    expect(field).to_have_attribute("aria-invalid", "true")
    said = page.locator(f"#{field.get_attribute('aria-errormessage')}")
    expect(said).to_be_in_viewport()
    return said.inner_text()


def tool(page):
    return page.locator("[name=tool]:checked")


def test_each_error_is_said_at_its_field_in_the_unit_that_was_typed(page, workspace):
    check_page(page)
    open_plain(page)
    set_west_wind(page)
    click_cell(page, 80, -3)
    expect(page.locator(".message.error")).to_contain_text("off the landscape")
    expect(tool(page)).to_have_value("ignite")
    fill(page, FORM, {WIND: 300})
    click_cell(page, 80, 40)
    expect(page.locator(f"[name='{WIND}']")).to_be_focused()
    assert error_at(page, WIND) == "“Wind speed” must be from 0 to 270 km/h at 10 m, not 300."
    check_page(page)
    fill(page, FORM, {WIND: 18})
    expect(tool(page)).to_have_value("ask")
    faults = {
        "fuel.dead_moisture": ("6, 0, 8", "Value 2 of “Dead 1, 10, 100 h” must be at least 1.", ""),
        "members": ("5000", "“Members” must be from 1 to 2000, not 5000.", "10"),
        "timezone": ("Mars", "'Mars' is no time zone.", "America/Los_Angeles"),
        "fuel.rate_factor": ("fast", "“Rate factor” cannot take 'fast'.", ""),
        "burn_period": ("noon", "“Burn period” is 'noon'.", ""),
    }
    for name, (wrong, cause, right) in faults.items():
        fill(page, FORM, {name: wrong})
        said = error_at(page, name)
        assert said.startswith(cause) and not re.search(r"--|`|\w_\w", said), said
        page.locator(f"{FORM} [name='{name}']").evaluate("(field, v) => (field.value = v)", right)

    page.select_option("#units", "us")
    # 5 m/s at 10 m is 4.35 m/s at 20 ft.
    expect(page.locator(f"[name='{WIND}']")).to_have_value("9.73")
    fill(page, FORM, {"weather.humidity_pct": 20, "weather.temperature_c": 150})
    assert "from -76 to 134.6 °F, not 150" in error_at(page, "weather.temperature_c")
    fill(page, FORM, {"weather.temperature_c": 95})
    record, _ = shown_run(page, workspace)
    weather = record["settings"]["weather"]
    assert (weather["temperature_c"], weather["wind_speed_ms"]) == pytest.approx((35, 5), rel=1e-9)
    expect(page.locator("#headline")).to_contain_text(
        f"{record['burned_ha'] / 0.404686:,.0f} acres"
    )
    pick(page, "Flame length")
    expect(page.locator("#legend")).to_contain_text("4–8 ft")
    page.reload()
    expect(page.locator("#landscape-facts")).to_contain_text("cells of 98 ft")
    expect(page.locator("[name='weather.temperature_c']")).to_have_value("95")


def test_a_keyboard_alone_draws_a_fire_and_marks_its_edge(page, workspace):
    keys = page.keyboard

    def enter(*cells):
        for count, cell in enumerate(cells, 1):
            keys.insert_text("{}, {}".format(*place(*cell)))
            keys.press("Enter")
            expect(page.locator("#hint")).to_contain_text(f"{count} point")
        keys.press("Enter")

    def move_tools(key, count):
        for pressed in ("Shift+Tab", *[key] * count, "Tab"):
            keys.press(pressed)

    open_plain(page)
    set_west_wind(page)
    page.focus("#units")
    keys.press("Tab")
    keys.press("Enter")
    keys.insert_text("{1}, {0}".format(*place(80, 40)))
    keys.press("Enter")
    expect(page.locator("#tools .at-field")).to_contain_text("swapped")
    page.fill("#typed-place", "")
    move_tools("ArrowRight", 1)
    enter(*ring(80, 40, 10)[:-1])
    free, arrival = shown_run(page, workspace)
    assert (arrival[72:88, 32:48] == 0).all() and np.isfinite(arrival[80, 60])

    move_tools("ArrowLeft", 1)
    enter((70, 30), (70, 50), (90, 50), (90, 30))
    expect(page.locator("#assumptions")).to_contain_text("marked cold is out")
    assert shown_run(page, workspace)[0]["growth_ha"] < free["growth_ha"]
    move_tools("ArrowLeft", 1)
    enter((78, 50), (82, 50))
    expect(page.locator("#assumptions")).to_contain_text("marked active is alight")
    page.reload()
    expect(page.locator("path.cold-edge, path.active-edge")).to_have_count(2)
    expect(page.locator("#headline")).to_be_focused()
    expect(page.locator("#runs li").first).to_contain_text("edge marked active · edge marked cold")
    page.focus("#map")
    keys.press("Enter")
    expect(page.locator("#answer")).to_contain_text("of members reach it by 15:00")
    check_page(page)


def test_dated_perimeters_and_weather_offer_their_times_and_keep_to_their_place(
    page, workspace, tmp_path
):
    times = [f"2024-08-01T{hour}:00Z" for hour in (19, 20, 21)]
    dated = [({"time": time}, ring(80, 40, 4 * k)) for k, time in enumerate(times, 1)]
    (tmp_path / "flights.geojson").write_text(shapes_at(*dated))
    hours = pd.date_range("2024-08-01 10:00-07:00", periods=12, freq="h")
    wind = pd.DataFrame({"time": hours, "wind_speed_ms": 5, "wind_from_deg": 270})
    wind.to_csv(workspace / "wind.csv", index=False)
    write_plain(
        workspace / "far", MapGrid(GRID.crs, GRID.transform @ Affine.translation(0, 900), (40, 40))
    )
    page.reload()
    open_plain(page)
    page.click("text=Method and fuel moisture")
    page.uncheck("[name=brief]")
    fill(page, FORM, {"members": 1, "hours": 1})
    pick(page, "Weather file")
    page.select_option("[name='weather.file']", "wind.csv")
    page.click("text=Start at 10:00 on 1 Aug 2024, UTC-07:00")
    expect(page.locator("#weather-starts")).to_be_empty()

    pick(page, "Perimeter")
    page.set_input_files("#load-shapes input", tmp_path / "flights.geojson")
    assert "which is after “Start”" in error_at(page, "start")
    page.click(".notice >> text=Start at 14:00 on 1 Aug 2024, UTC-07:00")
    assert (shown_run(page, workspace)[1][80, 29:52] == 0).all()
    expect(page.locator("path.earlier")).to_have_count(2)
    page.select_option("[name='-perimeter-time']", label="13:00 on 1 Aug 2024, UTC-07:00")
    expect(page.locator("#headline")).to_contain_text("by 14:00")
    assert shown_run(page, workspace)[1][80, 29] != 0
    expect(page.locator("path.lit")).to_have_count(1)
    expect(page.locator("path.earlier")).to_have_count(1)

    page.reload()
    expect(page.locator(f"{FORM} [name=timezone]")).to_have_value("UTC-07:00")
    expect(page.locator("#timeline")).to_be_visible()
    page.select_option(f"{FORM} [name=landscape]", "far")
    expect(page.locator(f"{FORM} [name=timezone]")).to_have_value("Asia/Tokyo")


def test_threats_a_crossed_line_and_the_briefing_are_shown_on_a_phone(page, client, workspace):
    name = "=<b>Ash</b>"
    assets = [({"name": name}, [(80, 58)]), ({"name": "Mill Road"}, [(0, 50), (159, 50)])]
    (workspace / "plain/assets.geojson").write_text(shapes_at(*assets))
    (workspace / "track.geojson").write_text(shapes_at(({"width_m": 0.5}, [(0, 46), (159, 46)])))
    given = {"assets": ["plain/assets.geojson"], "barriers": "track.geojson", "lead_hours": 0.5}
    run = client.work("runs", forecast(**given))["run"]
    page.set_viewport_size(PHONE)
    page.goto(f"{client.base_url}/#forecast?run={run}")
    table = pd.read_csv(workspace / run / "threats.csv").set_index("name").loc[f"'{name}"]
    cells = [
        f"{10 * table.probability:.0f} of 10",
        table.arrival_early[11:16],
        table.arrival[11:16],
    ]
    expect(page.locator("#threat-table tbody tr").last.locator("td")).to_have_text(["2", *cells])
    expect(page.locator("#triggers")).to_contain_text(f"{name}, 0.5 h to leave")
    expect(page.locator("#map .pin")).to_have_count(2)
    expect(page.locator("path.trigger-line")).to_have_count(1)
    expect(page.locator(".name.place")).to_have_text(name)
    expect(page.locator("#line-verdict")).to_contain_text("% of members the fire gets past a line")
    expect(page.locator("path.line-passed").first).to_be_attached()

    page.get_by_role("button", name=name).click()
    expect(page.locator(".leaflet-popup")).to_be_in_viewport(ratio=1)
    ground = page.locator("#map").bounding_box()
    for part in ("#legend", "#on-map", "#timeline"):
        assert page.locator(part).bounding_box()["y"] >= ground["y"] + ground["height"] - 1
    check_page(page)

    page.select_option("#units", "us")
    page.click("text=Run again in US units")
    with page.expect_download() as briefing:
        page.click("#briefing")
    assert "acres" in pypdf.PdfReader(briefing.value.path()).pages[0].extract_text()
    expect(page.locator("#kmz")).to_be_visible()
    expect(page.locator("#line-verdict")).to_contain_text("% of members the fire gets past a line")


def test_the_online_map_is_asked_for_only_while_it_is_turned_on(browser, workspace, monkeypatch):
    asked, tile = [], jpeg(Image.new("RGB", (256, 256), "white"))

    def serve(request):
        asked.append((request.path, request.headers["Referer"]))
        answer(request, 200, tile)

    with http_server(do_GET=serve) as host, browser.new_page() as page:
        monkeypatch.setenv("EMBERLINE_BASE_MAP_URL", f"http://{host}/{{z}}/{{x}}/{{y}}.jpg")
        monkeypatch.setenv("EMBERLINE_BASE_MAP_CREDIT", "© The county")
        with served(workspace) as client:
            page.goto(str(client.base_url))
            open_plain(page)
            assert asked == []
            page.check("#show-base-map")
            expect(page.locator(".leaflet-base-pane .leaflet-tile-loaded").first).to_be_attached()
            expect(page.get_by_text("© The county")).to_be_in_viewport()
            for path, referrer in asked:
                assert re.fullmatch(r"(/\d+){3}\.jpg", path) and referrer == f"{client.base_url}/"
            page.uncheck("#show-base-map")
            expect(page.locator(".leaflet-base-pane img")).to_have_count(0)
