"""The current systems as users ask for them, against the agencies' own programs."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import emberline as em
from emberline.behaviour.fwi import next_dc, spring_dc
from emberline.danger.indices.afdrs import fire_behaviour_index
from emberline.danger.systems import SYSTEMS
from emberline.runtime.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(
    ("raw", "output", "latitude", "rain_in"),
    [
        ("reference/nfdrs4/siard_2013_2014_input.fw21.gz", "siard_2013_2014", 40.39433, 8),
        ("formats/fw21/CCaccia_2017.fw21", "ccaccia_2017", 40.56, 20),
    ],
)
def test_version_4_from_raw_weather(shared_data, raw, output, latitude, rain_in):
    site = {"system": "nfdrs4", "annual_rain": 25.4 * rain_in, "annual_herbs": True}
    ours = em.danger_indices(shared_data / "danger" / raw, latitude, hourly=True, **site)
    theirs = pd.read_csv(shared_data / f"danger/reference/nfdrs4/{output}_hourly_model_Y.csv.gz")
    ours = ours.reindex(pd.to_datetime(theirs.DateTime.str[:15]))
    names = ["fm1", "fm10", "fm100", "fm1000", "fm_herb", "fm_woody"]
    errors = np.abs(ours[names].to_numpy() - theirs.filter(like="FM(%)").to_numpy())
    assert (errors <= 0.5).all(axis=1).mean() >= 0.95
    for name in ("erc", "bi", "sc", "ic"):
        assert (np.abs(ours[name].to_numpy() - theirs[name.upper()]) <= 1).mean() >= 0.95


def test_the_fwi_of_2025_to_the_printed_digit(shared_data):
    folder = shared_data / "danger/reference/cffdrs_hourly_2025"
    ours = em.danger_indices(folder / "PRF2007_hourly_wx.csv.gz", system="fwi2025", hourly=True)
    theirs = pd.read_csv(folder / "PRF2007_standard_hourly_FWI.csv.gz")
    theirs = theirs.rename(columns={"gsi": "grass_spread_index", "percent_cured": "curing"})
    names = list(SYSTEMS["fwi2025"].columns)
    np.testing.assert_allclose(ours[names], theirs[names], rtol=0, atol=6e-5)


def test_the_spring_drought_code_to_the_printed_digit(shared_data):
    table = pd.read_csv(shared_data / "danger/reference/cffdrs/OverwinterDroughtCode.csv")
    rows = table[np.isfinite(table.OverwinterDroughtCode)].to_numpy(float)
    np.testing.assert_allclose([spring_dc(*row[:4]) for row in rows], rows[:, 4], atol=0.00501)


def year_with_a_winter(cold_days):
    """It is cold from 1 November, and 1 mm falls on each cold day."""
    dates = pd.date_range("2001-07-01", periods=330, name="date")
    cold = (dates >= "2001-11-01") & (np.arange(330) < 123 + cold_days)
    columns = {"temperature_c": np.where(cold, -5.0, 20.0), "rain_mm": 1.0 * cold}
    return pd.DataFrame(columns, dates).assign(humidity_pct=40.0, wind_speed_ms=3.0)


def test_a_season_starts_from_the_autumns_drought_and_the_winters_snow():
    weather = year_with_a_winter(150)
    table = em.danger_indices(weather, 55, system="fwi", overwinter=True, overwinter_shares="1,0.5")
    winter = table.index[table["flags"].str.contains("off_season")]
    # Each turn of the season takes three days to show.
    assert (winter[0], len(winter)) == (pd.Timestamp("2001-11-04"), 150)
    moisture = 800 * np.exp(-table.dc["2001-11-03"] / 400) + 3.94 * 0.5 * 147
    spring = table.loc[winter[-1] + pd.Timedelta(days=1)]
    assert spring.dc == pytest.approx(next_dc(400 * np.log(800 / moisture), 20.0, 0.0, 0.9))
    fresh = em.danger_indices(weather[spring.name :], 55, start_dc=400 * np.log(800 / moisture))
    np.testing.assert_allclose(table.fwi[spring.name :], fresh.fwi)


def test_a_cold_spell_is_no_winter():
    usual, kept = (
        em.danger_indices(year_with_a_winter(9), 55, overwinter=o) for o in (False, True)
    )
    np.testing.assert_allclose(kept.fwi, usual.fwi)
    assert any("No winter ends" in text for text in kept.attrs["warnings"])


def test_hours_and_grids_overwinter_as_days_do():
    weather, given = year_with_a_winter(150), {"overwinter": True, "overwinter_shares": "0.5,0.9"}
    days = em.danger_indices(weather, 55, system="fwi", **given)
    grid = xr.Dataset.from_dataframe(weather.rename_axis("time"))
    np.testing.assert_allclose(em.danger_indices(grid, 55, system="fwi", **given).dc, days.dc, 1e-5)
    hours = weather.resample("h").ffill().rename_axis("time")
    hours["rain_mm"] /= 24
    dc = em.danger_indices(hours, 55, system="fwi2025", hourly=True, **given).dc
    expected = spring_dc(dc["2001-11-03 23:00"], 147.0, 0.5, 0.9)
    assert dc["2002-04-03 00:00"] == pytest.approx(expected, rel=0.02)


def test_the_fire_behaviour_index_has_the_published_anchors():
    forest = np.array([0, 99, 100, 750, 3999, 4000, 10_000, 30_000, 90_000, 150_000.0])
    assert list(fire_behaviour_index(forest, "eucalypt")) == [
        0,
        5,
        6,
        12,
        23,
        24,
        50,
        100,
        200,
        300,
    ]
    grass = fire_behaviour_index(np.array([3000, 9000, 17_500, 25_000.0]), "grassland")
    classes = SYSTEMS["afdrs"].published.class_of([11, *grass, np.nan])
    assert classes == ["no rating", "moderate", "high", "extreme", "catastrophic", ""]


@pytest.mark.parametrize(
    ("fuel", "law", "moisture_pct"),
    [
        ("GRASS-NATURAL", "grassland", 9.58 - 0.205 * 35 + 0.138 * 15),
        ("EUCALYPT", "eucalypt", 2.76 + 0.124 * 15 - 0.0187 * 35),
    ],
)
def test_the_index_has_spreads_own_rate(fuel, law, moisture_pct):
    winds = np.linspace(0, 14, 15)
    weather = pd.DataFrame(
        {"temperature_c": 35.0, "humidity_pct": 15.0, "wind_speed_ms": winds, "rain_mm": 0.0},
        pd.date_range("2020-01-01", periods=15, name="date"),
    )
    table = em.danger_indices(weather, -37, fuel_model=fuel, curing=80)
    in_forest = {"drought_factor": table.drought_factor.to_numpy()}
    given = in_forest if law == "eucalypt" else {"curing_pct": 80}
    fire = em.fire_behaviour(fuel, wind_speed_ms=winds, moisture_1h_pct=moisture_pct, **given)
    m_s, load_kg_m2 = fire.spread_rate.to_numpy() / 60, 0.6
    if law == "eucalypt":  # Flames are 1 m tall at 36.5 m/h, and reach the canopy at 1,295.
        layers = np.select([m_s > 1295 / 3600, m_s > 36.5 / 3600], [1.775, 1.55], 1.35)
        load_kg_m2 = layers * table.drought_factor.to_numpy() / 10
    np.testing.assert_array_equal(table.fbi, fire_behaviour_index(18_600 * m_s * load_kg_m2, law))
    assert table["class"].nunique() >= 3


def test_with_no_fuel_named_the_worse_counts_and_curing_may_be_a_column(make_hours):
    weather = make_hours(30, start="2001-07-01")
    table = em.danger_indices(weather, 40, system="afdrs")
    np.testing.assert_array_equal(table.fbi, np.maximum(table.fbi_forest, table.fbi_grass))
    assert any("fully cured" in text for text in table.attrs["warnings"])
    green = em.danger_indices(weather.assign(curing=40), 40, system="afdrs")
    assert (green.fbi_grass < table.fbi_grass).all()
    pd.testing.assert_frame_equal(green, em.danger_indices(weather, 40, system="afdrs", curing=40))


@pytest.mark.parametrize("system", ["afdrs", "fwi2025"])
def test_a_report_of_curing_holds_for_a_month(make_hours, system):
    weather = make_hours(40, start="2001-07-01")
    weather.loc["2001-07-03 09:00", "Curing"] = 60.0
    curing = em.danger_indices(weather, 40, system=system).curing
    assert list(curing) == [100] * 2 + [60] * 31 + [100] * 7
    with pytest.raises(InputError, match="from 0 to 100"):
        em.danger_indices(weather.assign(Curing=0.6), 40, system=system)


@pytest.mark.parametrize("system", ["nfdrs78", "fwi", "ffdi"])
def test_a_daily_system_is_a_part_of_the_whole_table(make_hours, system):
    weather, names = make_hours(40), list(SYSTEMS[system].columns)
    whole, own = (em.danger_indices(weather, 40, system=name) for name in (None, system))
    pd.testing.assert_frame_equal(own[names], whole[names])


def test_the_command_writes_hours_for_each_station(emberline, make_hours, tmp_path):
    both = pd.concat([make_hours(5, seed).assign(station=name) for seed, name in enumerate("AB")])
    both.to_csv(weather := tmp_path / "weather.csv")
    options = "--latitude", 40, "--fuel-model", "x", "--hourly", "--only", "erc"
    done = emberline("danger", "indices", weather, *options, "--out", tmp_path / "out.csv")
    assert "240 hours for 2 stations" in done.out
    assert list(pd.read_csv(tmp_path / "out.csv"))[:4] == ["time", "station", "erc", "flags"]


@pytest.mark.parametrize(
    ("is_daily", "given", "message"),
    [
        (True, {"system": "nfdrs4"}, "Give hourly weather"),
        (True, {"system": "afdrs", "hourly": True}, "needs hourly weather"),
        (False, {"hourly": True}, "nfdrs4, fwi2025, afdrs"),
        (False, {"system": "nfdrs"}, "is none of nfdrs4"),
        (False, {"system": "nfdrs4", "fuel_model": "G"}, "one of V W X Y Z"),
        (False, {"system": "nfdrs4", "climate_class": 3}, "Version 4 has no"),
        (False, {"system": "fwi", "curing": 50}, "bears only on"),
        (False, {"only": "fbi"}, "It needs .*afdrs"),
        (False, {"overwinter_shares": "1,1"}, "only be given with"),
    ],
)
def test_what_a_system_cannot_do_is_refused(make_hours, make_weather, is_daily, given, message):
    with pytest.raises(InputError, match=message):
        em.danger_indices(make_weather(9) if is_daily else make_hours(9), 40, **given)


def test_a_model_does_not_take_another_systems_fuel(make_weather):
    with pytest.raises(InputError, match="from A to U"):
        em.train_danger(make_weather(9), latitude=40, fuel_model="Y")
