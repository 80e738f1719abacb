"""`spread` starts from the fuel that `danger` rates."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import emberline as em
from emberline.behaviour.fwi import buildup_index
from emberline.runtime.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LATITUDE, LONGITUDE = 36.1447, -117.0
WIND = {"wind_speed": "5m/s", "wind_from": 270}
AT = "2001-07-20 14:00"
START = f"{AT}-08:00"


@pytest.fixture(scope="module")
def land():
    axis = 30.0 * np.arange(-15, 16)
    dem = xr.DataArray(np.zeros((31, 31)), {"y": 4e6 - axis, "x": 5e5 + axis})
    return xr.Dataset({"dem": dem}, attrs={"crs": "EPSG:32611"})


@pytest.fixture(scope="module")
def history(make_hours):
    return make_hours(210, seed=4, warmth=4.0).assign(wind_from_deg=270.0).tz_localize("-08:00")


def head_rate(land, fuel, **given):
    maps = em.map_behaviour(land, fuel=fuel, model="none", start=START, **WIND, **given)
    return float(maps.to_xarray()["spread_rate"].mean())


def test_us_fuels_take_version_4s_moistures_and_curing(land, history):
    rated = em.danger_indices(history, LATITUDE, system="nfdrs4", hourly=True).loc[AT]
    by_hand = {
        "dead_moisture": tuple(rated[["fm1", "fm10", "fm100"]]),
        "live_moisture": tuple(rated[["fm_herb", "fm_woody"]]),
        "curing": 200 * (1 - rated.gsi),
    }
    assert 0.5 < rated.gsi < 1
    found = head_rate(land, "GS2", fuel_history=history)
    assert found == pytest.approx(head_rate(land, "GS2", **by_hand), rel=1e-4)


def test_canadian_fuels_take_the_codes(land, history):
    day = em.danger_indices(history, LATITUDE).loc[AT[:10]]
    hour = em.danger_indices(history, LATITUDE, system="fwi2025", hourly=True, longitude=LONGITUDE)
    by_hand = {"ffmc": hour.ffmc[AT], "bui": buildup_index(day.dmc, day.dc)}
    assert head_rate(land, "C-2", fuel_history=history) == pytest.approx(
        head_rate(land, "C-2", **by_hand), rel=1e-4
    )


@pytest.mark.parametrize(
    ("fuel", "name"), [("EUCALYPT", "drought_factor"), ("GRASS-GRAZED", "curing")]
)
def test_australian_fuels_take_the_drought_factor_and_reported_curing(land, history, fuel, name):
    history, air = history.assign(curing=70.0), {"temperature": 30, "humidity": 20}
    day = em.danger_indices(history, LATITUDE, system="afdrs").loc[AT[:10]]
    found = head_rate(land, fuel, fuel_history=history, **air)
    assert found == pytest.approx(head_rate(land, fuel, **air, **{name: day[name]}), rel=1e-4)
    assert found < head_rate(land, fuel, **air)


def test_what_is_given_overrides_the_station(land, history):
    given = {"dead_moisture": (4, 5, 6), "live_moisture": (40, 70)}
    assert head_rate(land, "GS2", fuel_history=history, **given) == head_rate(land, "GS2", **given)


def test_a_forecast_warns_of_green_plants_and_can_be_repeated(emberline, land, history, tmp_path):
    given = {"fuel": "GS2", "start": START, "hours": 0.5, "members": 1, "fuel_history": history}
    fire = em.forecast(land, (LONGITUDE, LATITUDE), history, **given)
    assert any("are green" in text for text in fire.warnings)
    fire.write(tmp_path / "run")
    assert emberline("spread", "repeat", tmp_path / "run", "--out", tmp_path / "again").status == 0
    first, again = (json.loads((tmp_path / n / "run.json").read_text()) for n in ("run", "again"))
    assert first["burned_ha"] == again["burned_ha"]


def test_a_damp_morning_does_not_last_all_day_without_humidity(land, history):
    given = {"fuel": "TL3", "hours": 4, "members": 1, "fuel_history": history, **WIND}
    fire = em.forecast(land, (LONGITUDE, LATITUDE), start="2001-07-20T05:00-08:00", **given)
    assert any("dead fuel at 6%, 7%" in text for text in fire.assumptions)


def test_each_simulated_fire_has_its_own_days_fuel(land, history):
    given = {"fuel": "GR2", "fires": 20, "hours": 0.2, "model": "none", "months": "6,7"}
    usual, green = (
        em.burn_probability(land, history, fuel_history=h, **given) for h in (None, history)
    )
    assert green.to_xarray()["probability"].sum() < usual.to_xarray()["probability"].sum()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table[:"2001-07-10"], "has nothing for 2001-07-20"),
        (lambda table: table["2001-06-20":], "is too short"),
        (lambda table: table.tz_localize(None), "timezone"),
        (lambda table: table.drop(columns="rain_mm"), "has no rain"),
        (lambda t: pd.concat([t.assign(station="A"), t.assign(station="B")]), "one station"),
    ],
)
def test_a_history_that_cannot_tell_is_refused(land, history, change, message):
    with pytest.raises(InputError, match=message):
        head_rate(land, "GS2", fuel_history=change(history))
