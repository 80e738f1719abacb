"""Finding, naming and deleting kept things, in Chromium."""

from playwright.sync_api import expect

from emberline.web.routes import forecasts

from .browsing import check_page, shown_run
from .serving import forecast, served, write_station


def test_runs_are_told_apart_renamed_compared_and_deleted(page, client, workspace):
    files = {file.name: file.read_bytes() for file in (workspace / "plain").iterdir()}
    land = client.upload(files).json()["folder"]
    calm = {"wind_speed_ms": 1, "wind_from_deg": 270}
    first, second = (
        client.work("runs", forecast(landscape=land, members=1, hours=1, **change))["run"]
        for change in ({}, {"weather": calm})
    )
    page.click("nav >> text=Saved")
    runs = page.locator("#saved-page [data-kept=run] li")
    expect(runs).to_contain_text(["3.6 km/h", "18 km/h"])
    runs.first.get_by_role("button", name="Rename").press("Enter")
    page.keyboard.type("<i>Calm evening\n")
    expect(runs.first.get_by_role("button", name="Rename <i>Calm evening")).to_be_focused()
    page.fill("#find-kept", "calm")
    expect(page.locator("#saved-page li")).to_have_count(1)
    page.fill("#find-kept", "")
    check_page(page)
    runs.last.get_by_role("link").click()
    expect(page.locator("#timeline")).to_be_visible()
    page.select_option("#baseline", second)
    expect(page.locator("#comparison")).to_contain_text("more than")
    said = page.inner_text("#comparison")

    with served(workspace) as restarted:
        page.goto(f"{restarted.base_url}/#{page.url.partition('#')[2]}")
        expect(page.locator("#comparison")).to_have_text(said)
        page.click("nav >> text=Saved")
        page.click("#saved-page [data-kept=upload] >> text=Delete")
        expect(page.locator("dialog[open] li")).to_have_count(2)
        expect(page.locator("dialog[open]")).to_contain_text("The forecast “<i>Calm evening”")
        check_page(page)
        page.keyboard.press("Enter")
        runs.last.get_by_text("Delete").click()
        page.click("dialog[open] .primary")
        expect(runs).to_have_count(1)
        page.click("nav >> text=Forecast")
        expect(page.locator("#result")).to_be_hidden()
    assert [(workspace / name).exists() for name in (first, second, land)] == [False, True, True]


def test_the_demo_comes_back_after_its_run_is_deleted(page, workspace, short_demo, monkeypatch):
    monkeypatch.setattr(forecasts, "run_demo_chain", lambda *_, **__: None)
    page.click("#demo")
    area_ha = shown_run(page, workspace)[0]["burned_ha"]
    written = (workspace / "demo/landscape/dem.tif").stat().st_mtime_ns
    page.click("#runs >> text=Delete")
    page.click("dialog[open] .primary")
    expect(page.locator("#result")).to_be_hidden()
    assert not (workspace / "demo/run.json").exists()
    page.click("#demo")
    assert shown_run(page, workspace)[0]["burned_ha"] == area_ha > 0
    assert (workspace / "demo/landscape/dem.tif").stat().st_mtime_ns == written


def test_only_files_that_could_be_read_are_offered(page, workspace, tmp_path):
    (tmp_path / "notes.txt").write_text("Nothing but words.")
    (tmp_path / "prices.csv").write_text("name,price\napple,3\n")
    page.click("nav >> text=Danger")
    upload, offered = "#danger-form [data-fills=weather]", "#danger-form [name=weather] option"
    page.set_input_files(upload, tmp_path / "notes.txt")
    expect(page.locator(".message.error")).to_contain_text("notes.txt holds no table")
    page.set_input_files(upload, tmp_path / "prices.csv")
    expect(page.locator(offered)).to_have_text(["Choose…", "prices.csv"])
    page.set_input_files(upload, write_station(tmp_path / "ridge.csv", years=1))
    expect(page.locator("#danger-form [name=weather] :checked")).to_have_text("ridge.csv")
    page.reload()
    expect(page.locator(offered)).to_have_text(["Choose…", "ridge.csv"])
    assert not list(workspace.rglob("notes.txt"))
