"""An outlook that runs unattended, against loopback copies of FEMS and Open-Meteo."""

import os
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import emberline as em
from emberline.danger.outlook.history import StoredWeather
from emberline.runtime.errors import InputError
from emberline.sources import fems
from emberline.sources.client import connect
from emberline.sources.services import Services

from ..manual import made_up
from .local_fems import WARMER_C, WINDIER, Raws
from .local_services import Answer

NOW = pd.Timestamp.now("UTC").floor("h")
DAY = timedelta(days=1)
PLACE = "40.62,-121.9"


@pytest.fixture(autouse=True)
def stations(services):
    services.zone = "America/Los_Angeles"
    services.raws = {
        40615: Raws("WHITMORE", -121.9, 40.62, NOW - 70 * DAY, NOW),
        40616: Raws("RIDGE", -121.5, 40.9, NOW - 30 * DAY, NOW),
    }
    return services.raws


@pytest.fixture
def outlook(tmp_path):
    def run(*rows, **settings):
        path = tmp_path / "list.csv"
        rows = rows or [f"Whitmore,{PLACE},,"]
        path.write_text("\n".join(["station,latitude,longitude,weather,fems_id", *rows]))
        return em.danger_outlook(path, **{"history_years": 1} | settings)

    return run


def stored(tmp_path, station="Whitmore"):
    files = StoredWeather(tmp_path / "list-history", station).files()
    return pd.concat(map(pd.read_csv, files)).set_index("DateTime")


def stamp(days_ago):
    return f"{NOW - days_ago * DAY:%Y-%m-%dT%H:%M:%SZ}"


def labels(made, number=0):
    return {concern.label for concern in made.stations[number].concerns}


def test_a_station_is_found_by_its_place_and_its_forecast_is_corrected(outlook, services, tmp_path):
    made = outlook()
    table = made.to_pandas()
    assert table["class"].ne("").all() and table["system"].eq("nfdrs4").all()
    assert table["forecast"].tolist()[2:] == [1] * 7 and table["forecast"][0] == 0
    # At 13:00 the model has 27.6 °C and 5 m/s.
    assert np.allclose(table["temperature_c"], 27.6 + WARMER_C, atol=0.4)
    assert np.allclose(table["wind_speed_ms"][2:], 5 * WINDIER, atol=0.4)
    assert "FEMS station 40615 WHITMORE." in made.stations[0].notes
    assert labels(made) == {"under a year of record, so published thresholds"}
    assert len(stored(tmp_path)) == 70 * 24 + 1
    [(_, query, _)] = services.requests_for("/forecast/")
    assert (query["latitude"], query["wind_speed_unit"]) == ("40.62000", "ms")


def test_the_next_morning_adds_and_revises_but_never_erases(outlook, stations, services, tmp_path):
    stations[40615].last = NOW - 2 * DAY
    assert "stale" in labels(outlook())
    before = stored(tmp_path)["Temperature(F)"]
    stations[40615].last, stations[40615].changes = NOW, {stamp(3): 111, stamp(4): None}
    services.asked.clear()
    assert "stale" not in labels(outlook())
    after = stored(tmp_path)["Temperature(F)"]
    assert len(after) == len(before) + 48 and after[stamp(3)] == 111
    assert after[before.index].drop(stamp(3)).equals(before.drop(stamp(3)))
    assert min(query["startDate"] for _, query, _ in services.requests_for("/fems/")) > stamp(18)


@pytest.mark.parametrize(
    "fault",
    [
        Answer("<html>Down for maintenance</html>"),
        Answer("", 503),
        lambda answer: Answer(answer.body[: answer.body.rindex('"O"') + 6]),
    ],
)
def test_a_bad_reply_leaves_the_history_and_the_page(outlook, services, tmp_path, fault):
    first = outlook().to_pandas()
    files = sorted((tmp_path / "list-history").rglob("*.*"))
    before = [file.read_bytes() for file in files]
    services.fail("download-weather", fault)
    made = outlook()
    assert "fetch failed" in labels(made) and made.to_pandas().equals(first)
    assert [file.read_bytes() for file in files] == before


def test_a_run_that_is_stopped_is_finished_by_the_next(outlook, monkeypatch, tmp_path):
    def stop(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("emberline.danger.outlook.history.write_stored", stop)
        outlook()
    outlook()
    assert len(stored(tmp_path)) == 70 * 24 + 1 and stored(tmp_path).index.is_unique


def test_failed_stations_do_not_stop_the_others(outlook, services):
    rows = f"Unknown,{PLACE},,999999", "Misplaced,45,-110,,40615", "40616,40.9,-121.5,,"
    made = outlook(*rows, f"Here,{PLACE},,040615")
    assert [bool(each.classes) for each in made.stations] == [False, False, True, True]
    assert "FEMS has no station 999999" in made.warnings[0] and " km from" in made.warnings[1]
    asked = {query["stationIds"] for _, query, _ in services.requests_for("download-weather")}
    assert asked == {"40616,40615"}


def test_requests_keep_to_twenty_stations_and_end_when_the_service_is_down(outlook, services):
    services.fail("/fems/", Answer("", 500))
    with pytest.raises(InputError, match="FEMS failed"):
        outlook(*(f"S{n},{PLACE},,{50000 + n}" for n in range(61)))
    asked = [q["stationIds"].split(",") for _, q, _ in services.requests_for("download-weather")]
    assert max(map(len, asked)) == 20 and len({tuple(ids) for ids in asked}) == 3


def test_offline_uses_what_was_stored_and_names_an_old_forecast(outlook, services, tmp_path):
    first = outlook().to_pandas()
    for file in (tmp_path / "cache").rglob("*"):
        os.utime(file, ((NOW - DAY).timestamp(),) * 2)
    services.asked.clear()
    made = outlook(offline=True)
    assert not services.asked and made.to_pandas().equals(first)
    assert any("forecast is an old one" in text for text in made.warnings)


def test_without_a_forecast_the_days_ahead_have_no_class(outlook, services):
    services.fail("/forecast/", Answer({"hourly": None}))
    made = outlook()
    assert "fetch failed" in labels(made) and made.dates[-1] == made.today


def test_a_past_day_asks_for_no_forecast(outlook, services):
    made = outlook(today=(NOW - 20 * DAY).date())
    assert not services.requests_for("/forecast/")
    assert made.to_pandas()["forecast"].tolist() == [0, 0, *[1] * 7]


def test_a_file_causes_no_request_unless_that_is_asked_for(outlook, services, tmp_path):
    hours = made_up.weather(NOW.tz_convert("Etc/GMT+8"), 90, 1)
    hours[: NOW - DAY / 4].to_csv(tmp_path / "hours.csv")
    days = hours[: NOW - DAY / 4].tz_localize(None).resample("D")
    columns = {"tmax_c": days["temperature_c"].max(), "rh_min_pct": days["humidity_pct"].min()}
    columns |= {"wind_speed_ms": days["wind_speed_ms"].mean(), "rain_mm": days["rain_mm"].sum()}
    pd.DataFrame(columns)[:-1].rename_axis("date").to_csv(tmp_path / "days.csv")
    rows = f"Hours,{PLACE},hours.csv,", f"Days,{PLACE},days.csv,"
    assert "fetch_forecast" in outlook(*rows).warnings[0].replace("-", "_")
    assert not services.asked and not (tmp_path / "list-history").exists()
    table = outlook(*rows, fetch_forecast=True).to_pandas()
    assert len(table) == 18 and table["class"].ne("").all() and not services.requests_for("/fems/")
    usual = columns["tmax_c"][-15:-1].mean()
    assert np.allclose(table["temperature_c"][-5:], usual, atol=1.5)


def test_fems_continues_a_file_from_its_end(outlook, tmp_path):
    hours = made_up.weather(NOW.tz_convert("Etc/GMT+8"), 400, 0)[: NOW - 20 * DAY]
    hours.tz_localize(None).to_csv(tmp_path / "old.csv")
    made = outlook(f"Whitmore,{PLACE},old.csv,40615")
    assert not labels(made) and made.stations[0].classes.basis == "percentiles"
    assert np.allclose(made.to_pandas()["temperature_c"], 27.6 + WARMER_C, atol=0.4)


def test_a_place_with_no_station_gets_a_models_weather_and_says_so(outlook, services):
    services.zone = "Europe/Lisbon"
    made = outlook("Lousã,40.1,-8.2,,")
    assert "modelled weather, no station" in labels(made) and not services.requests_for("/fems/")
    assert made.to_pandas()["class"].ne("").all() and made.stations[0].system == "fwi"


def test_a_history_is_never_mixed_with_another_stations(outlook, tmp_path):
    outlook()
    before = stored(tmp_path)
    with pytest.raises(InputError, match="holds another station's weather"):
        outlook("Whitmore,40.9,-121.5,,40616")
    assert stored(tmp_path).equals(before)


def test_blank_rows_and_hours_outside_the_window_are_dropped(stations):
    stations[40615].changes = {stamp(1): None}
    with connect(Services.from_environment()) as client:
        rows = fems.observations(client, [40615, 7], NOW - DAY, datetime.now(UTC) + DAY)
    assert (len(rows[40615]), len(rows[7])) == (24, 0)
