"""The outlook's page in a browser: one sheet at each size, however much there is to say."""

import io
from dataclasses import replace

import pandas as pd
import pytest
from pypdf import PdfReader

import emberline as em
from emberline.danger.outlook.result import DOUBTFUL, STRONG_WIND, Concern
from emberline.report.outlook import write_outlook_page
from emberline.sources import fems, open_meteo

LABELS = "stale", "stuck sensor", "recent gaps", "fetch failed", "just started", "no wind"


@pytest.fixture(scope="module")
def outlook():
    row = {"latitude": 36.6, "longitude": -84.2, "weather": em.example("station")}
    rows = [
        {"station": "A"},
        {"station": "B", "system": "afdrs"},
        {"station": "C", "breakpoints": "1 2 3 4"},
    ]
    return em.danger_outlook(pd.DataFrame([row | each for each in rows]), today="2023-09-01")


def crowded(outlook, count):
    stations = []
    for number in range(count):
        station = outlook.stations[number % 3]
        days = [
            day._replace(flags=(DOUBTFUL, STRONG_WIND), values=day.values | {"probability": 0.5})
            for day in station.days
        ]
        concerns = [Concern(label, "Why.", "last seen 12 Aug") for label in LABELS[number % 2 :]]
        name, longitude = f"Upper Cottonwood Creek Lookout {number}", -84 + number / 50
        stations.append(
            replace(station, name=name, longitude=longitude, days=days, concerns=concerns)
        )
    return replace(outlook, stations=stations, credits=(fems.CREDIT, open_meteo.CREDIT.credit))


@pytest.mark.parametrize("count", [6, 32, 96, 220])
def test_it_prints_on_one_sheet_and_fits_a_phone(browser, outlook, tmp_path, count):
    write_outlook_page(crowded(outlook, count), path := tmp_path / "outlook.html")
    with browser.new_page(viewport={"width": 360, "height": 700}) as page:
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        # Letter is the shorter sheet, and A4 the narrower.
        printed = page.pdf(width="210mm", height="11in")
    [sheet] = PdfReader(io.BytesIO(printed)).pages
    assert "Stale:" in sheet.extract_text()
    assert len(printed) < 2_000_000  # Hatching as bitmaps would be a hundred megabytes.
