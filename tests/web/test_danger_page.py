"""The Danger page as people use it, in Chromium."""

import re

import pandas as pd
from playwright.sync_api import expect

from .browsing import fill, pick
from .serving import write_station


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
    page.click("text=Rate the danger")
    expect(page.locator("#rated-day")).to_have_text("Fire danger on 5 Jun 2021")
    (indices,) = workspace.glob("danger/*/indices.csv")
    assert pd.read_csv(indices)["rain_mm"].tolist() == [0, 2, 0, 3, 0]


def test_a_stations_file_gives_indices_and_chances(page, workspace, tmp_path):
    page.click("nav >> text=Danger")
    page.set_input_files("#danger-form [data-fills=weather]", write_station(tmp_path / "a.csv"))
    expect(page.locator("#danger-form [name=weather]")).to_have_value(re.compile("a.csv"))
    page.click("text=Rate the danger")
    expect(page.locator(".message.error")).to_contain_text("“Latitude”")
    fill(page, "#danger-form", {"latitude": 40})
    pick(page, "Train")
    page.click("text=Rate the danger")
    expect(page.locator("#rated-day")).to_have_text("Fire danger on 30 Dec 2021")
    expect(page.locator("#danger-warnings")).to_contain_text("flatter")
    page.click(".chart")
    date = pd.Timestamp(page.inner_text("#rated-day").partition(" on ")[2]).strftime("%Y-%m-%d")
    assert "2021-06" < date < "2021-08"
    (folder,) = workspace.glob("danger/*")
    chances, indices = (
        pd.read_csv(folder / n, index_col="date") for n in ("chances.csv", "indices.csv")
    )
    expect(page.locator(".fact b").first).to_have_text(f"{chances.probability[date]:.1%}")
    expect(page.locator(".fact b").last).to_have_text(f"{indices.kbdi[date]:.0f}")
    fill(page, "#danger-form", {"latitude": -40})
    expect(page.locator("#rating")).to_be_hidden()
