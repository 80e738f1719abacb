"""The Danger page as people use it, in Chromium."""

import re
import threading

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from emberline.web.routes.forecasts import NewRun

from .browsing import PHONE, check_page, fill, pick
from .serving import served, write_station


def test_what_a_rain_reading_covers_can_be_said(page, workspace, tmp_path):
    days = pd.date_range("2021-06-01", periods=5).date
    weather = {"temperature_c": 25, "humidity_pct": 30, "wind_speed_ms": 3}
    table = pd.DataFrame({"date": days, **weather, "rain_mm": [0, 2, 2, 5, 5]})
    table.to_csv(tmp_path / "gauge.csv", index=False)
    page.click("nav >> text=Danger")
    page.set_input_files("#danger-form [data-fills=weather]", tmp_path / "gauge.csv")
    expect(page.locator("#danger-form [name=weather]")).to_have_value(re.compile("gauge.csv"))
    page.click("#danger-form [data-weather-options] summary")
    fill(page, "#danger-form", {"latitude": 40, "options.rain_total": "running"})
    for name, wrong in {"options.wind_height_m": 300, "options.sheet": "June"}.items():
        fill(page, "#danger-form", {name: wrong})
        page.click("text=Rate the danger")
        expect(page.locator(f"#danger-form [name='{name}']")).to_have_class("wanted")
        fill(page, "#danger-form", {name: ""})
    page.click("text=Rate the danger")
    expect(page.locator("#rated-day")).to_have_text("Fire danger on 5 Jun 2021")
    (indices,) = workspace.glob("danger/*/indices.csv")
    assert pd.read_csv(indices)["rain_mm"].tolist() == [0, 2, 0, 3, 0]


def hold_jobs(client):
    """Fill the long jobs' places, so that the next waits until the event is set."""
    release = threading.Event()
    for _ in range(2):
        client.app.state.jobs.start("Held", lambda _: release.wait(60) and NewRun(run=""))
    return release


def rate(page, file, **fields):
    page.click("nav >> text=Danger")
    page.set_input_files("#danger-form [data-fills=weather]", file)
    expect(page.locator("#danger-form [name=weather]")).to_have_value(re.compile("uploads/"))
    fill(page, "#danger-form", fields)
    page.click("#danger-form .primary")


def test_a_training_outlasts_an_edit_and_its_rating_a_restart(page, client, workspace, tmp_path):
    rate(page, write_station(tmp_path / "ridge.csv"))
    expect(page.locator(".message.error")).to_contain_text("“Latitude”")
    fill(page, "#danger-form", {"latitude": 40})
    pick(page, "Train")
    release = hold_jobs(client)
    page.dblclick("#danger-form .primary")
    expect(page.locator(".message", has_text="waiting its turn")).to_be_visible()
    fill(page, "#danger-form", {"latitude": -40})
    release.set()
    expect(page.locator("#rated-day")).to_have_text("Fire danger on 30 Dec 2021")
    expect(page.locator("#form-changed")).to_be_visible()
    expect(page.locator("#danger-warnings")).to_contain_text("flatter")
    (folder,) = workspace.glob("danger/*")
    chances, indices = (
        pd.read_csv(folder / n, index_col="date") for n in ("chances.csv", "indices.csv")
    )

    page.click(".chart")
    assert "2021-06" < page.input_value("#day") < "2021-08"
    colours = set()
    for name in ("low", "severe"):
        date = chances.index[chances["class"] == name][9]
        page.fill("#day", date)
        expect(page.locator(".chance b")).to_have_text(f"{chances.probability[date]:.1%}")
        band = page.locator(".chance .class")
        expect(band).to_contain_text(name)
        colours.add(band.evaluate("(band) => getComputedStyle(band).backgroundColor"))
    assert len(colours) == 2
    page.press("#day-after", "Enter")
    date = chances.index[chances.index.get_loc(date) + 1]
    page.select_option("#series", "kbdi")
    check_page(page)

    with served(workspace) as restarted:
        page.goto(f"{restarted.base_url}/#{page.url.partition('#')[2]}")
        expect(page.locator("#day")).to_have_value(date)
        expect(page.locator("#series")).to_have_value("kbdi")
        expect(page.locator(".fact b").last).to_have_text(
            re.compile(rf"^{int(indices.kbdi[date])}\b")
        )
        expect(page.locator("#danger-warnings")).to_contain_text("flatter")
        expect(page.locator("#danger-form [name=latitude]")).to_have_value("40")
        expect(page.locator("[name='site.fuel_model']")).to_have_value("G")
        expect(page.locator("#form-changed")).to_be_hidden()
        expect(page.locator("#rated-file")).to_have_text("ridge.csv, to 30 Dec 2021")
        page.get_by_role("link", name="Model of ridge.csv, 2018 to 2021").click()
        expect(page.locator("#danger-form [name=model]")).to_have_value(re.compile(folder.name))


def test_ready_made_indices_train_a_model_whose_weakness_stands_by_its_chance(page, tmp_path):
    random, days = np.random.default_rng(0), pd.date_range("2020-01-01", periods=500).date
    table = {"date": days, "ERC_Y": random.uniform(0, 80, 500), "BI_Y": random.uniform(0, 60, 500)}
    pd.DataFrame(table | {"fires": random.poisson(0.2, 500)}).to_csv(
        tmp_path / "i.csv", index=False
    )
    page.set_viewport_size(PHONE)
    page.click("nav >> text=Danger")
    pick(page, "Train")
    rate(page, tmp_path / "i.csv")
    expect(page.locator(".chance .doubt")).to_contain_text("climatology")
    expect(page.locator(".chance .doubt")).to_be_in_viewport(ratio=1)
    expect(page.locator(".chance b")).to_be_in_viewport()


def test_forecast_rows_are_marked_and_a_stations_files_are_joined(page, tmp_path):
    table = pd.read_csv(write_station(tmp_path / "all.csv", years=1))
    table["ObservationType"] = ["O"] * 360 + ["F"] * 5
    table[:200].to_csv(tmp_path / "early.csv", index=False)
    table[200:].to_csv(tmp_path / "late.csv", index=False)
    rate(page, [tmp_path / "early.csv", tmp_path / "late.csv"], latitude=40)
    expect(page.locator("#rated-day")).to_have_text("Fire danger on 26 Dec 2018")
    expect(page.locator("#day")).to_have_attribute("min", "2018-01-01")
    expect(page.locator(".chart .ahead")).to_have_count(1)
    page.click("#day-after")
    expect(page.locator("#rated-day")).to_have_text("Forecast fire danger for 27 Dec 2018")
    expect(page.locator("#day-flags")).to_contain_text("forecast, not observed")
    page.fill("#day", "2017-01-01")
    page.locator("#day").blur()
    expect(page.locator(".at-field")).to_have_text("Give a day from 1 Jan 2018 to 31 Dec 2018.")


def test_a_system_is_chosen_with_its_own_fuels_and_classes(page, workspace, tmp_path):
    page.click("nav >> text=Danger")
    page.select_option("[name='site.system']", "afdrs")
    page.select_option("[name='site.fuel_model']", "EUCALYPT")
    expect(page.locator("[name='site.slope_class']")).to_be_hidden()
    rate(page, write_station(tmp_path / "ridge.csv", years=1), latitude=40)
    expect(page.locator("#rated-file")).to_contain_text("Australian Fire Danger Rating System")
    (table,) = map(pd.read_csv, workspace.glob("danger/*/indices.csv"))
    worst = table.loc[table["fbi"].idxmax()]
    page.fill("#day", worst["date"])
    page.reload()
    expect(page.locator(".fact").first).to_contain_text(f"Fire Behaviour Index{worst['fbi']:.0f}")
    expect(page.locator(".class")).to_contain_text(worst["class"])
    expect(page.locator("[name='site.fuel_model']")).to_have_value("EUCALYPT")


def test_an_outlook_is_made_from_a_folder_and_found_again(page, tmp_path):
    (folder := tmp_path / "morning" / "weather").mkdir(parents=True)
    write_station(folder / "ridge.csv", years=1)
    rows = [
        "station,latitude,longitude,weather",
        "Ridge,40,-121,weather/ridge.csv",
        "Lost,41,-121,x",
    ]
    (folder.parent / "ours.csv").write_text("\n".join(rows))
    page.click("nav >> text=Danger")
    pick(page, "Outlook for many")
    page.set_input_files("#outlook-form [webkitdirectory]", folder.parent)
    expect(page.locator("[name=stations] :checked")).to_have_text("ours.csv (morning)")
    fill(page, "#outlook-form", {"today": "2018-08-01"})
    page.click("#outlook-form .primary")
    expect(page.locator("#outlook-age")).to_contain_text("1 Aug 2018, which is past")
    page.reload()
    expect(page.locator("#outlook-name")).to_have_text("Outlook of 1 Aug 2018")
    expect(page.frame_locator("#outlook iframe").locator("main")).to_contain_text("1 not rated")
