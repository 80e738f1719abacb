import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberline.behaviour.fwi import fwi_series
from emberline.danger.fuel_models import FUEL_MODELS, VERSION_4_MODELS
from emberline.danger.indices import drought, ratings, severe
from emberline.danger.indices.compute import INDICES
from emberline.danger.indices.table import index_table
from emberline.danger.site import Site

SITE = Site(annual_rain_mm=700)
CAUSAL = [name for name in INDICES if name != "sfdi"]


def steady(days=30, start="2001-07-01", **columns):
    usual = {"temperature_c": 30.0, "humidity_pct": 20.0, "wind_speed_ms": 4.0, "rain_mm": 0.0}
    return pd.DataFrame(usual | columns, pd.date_range(start, periods=days))


def test_ratings_match_the_forest_service_program(shared_data):
    table = pd.read_csv(shared_data / "danger/reference/nfdrs4/daily_25_fuel_models.csv.gz")
    groups = table.groupby(["model", "slope_class"])
    models = FUEL_MODELS | VERSION_4_MODELS
    assert {letter for letter, _ in groups.groups} == set(models)
    for (letter, slope), rows in groups:
        live = rows[["WoodyLFM(%)", "HerbLFM(%)"]].to_numpy().T
        ours = ratings.rate(
            models[letter],
            ratings.Moistures(*rows.filter(like="DFM").to_numpy().T, *live),
            np.clip((1 - rows.GSI.to_numpy()) / 0.5, 0, 1),
            np.floor(rows["WindSpeed(mph)"].to_numpy()),
            rows["FuelTemp(C)"].to_numpy(),
            slope,
            rows.KBDI.to_numpy(),
        )
        np.testing.assert_allclose(np.transpose(ours), rows[["SC", "ERC", "BI", "IC"]], atol=0.0051)


def test_erc_of_one_published_day():
    """WIMS, San Luis Obispo, 16 July 2020, fuel model G."""
    moistures = ratings.Moistures(*np.array([[7.39], [8.78], [14.33], [14.32], [105.0], [7.4]]))
    cured, zero = ratings.cured_share(moistures.herb), np.zeros(1)
    assert ratings.rate(FUEL_MODELS["G"], moistures, cured, zero, zero).erc == pytest.approx(
        41.3, abs=0.1
    )


@given(st.sampled_from(sorted(FUEL_MODELS)), st.floats(1, 35), st.floats(30, 250), st.floats(0, 40))
def test_drier_fuel_and_more_wind_never_lower_a_rating(letter, dead, live, wind):
    deads, lives = np.array([dead, 0.8 * dead]), np.full(2, live)
    moistures = ratings.Moistures(deads, deads, deads, deads, lives, lives)
    cured, winds = ratings.cured_share(lives), np.array([wind, wind + 1])
    rated = np.array(ratings.rate(FUEL_MODELS[letter], moistures, cured, winds, np.full(2, 30.0)))
    assert (rated[:, 1] >= rated[:, 0] - 1e-9).all()
    assert (rated >= 0).all()


def test_dead_fuels_settle_at_their_closed_forms(station):
    last = index_table(station(steady(300, tmin_c=30.0)), SITE).iloc[-1]
    settled = 2.22749 + 0.160107 * 20 - 0.014784 * 86
    assert [last.fm100, last.fm1000] == pytest.approx([settled, settled], abs=0.01)
    assert last.fm1 == pytest.approx(1.03 * (2.22749 + 0.160107 * 0.83 * 20 - 0.014784 * 105))


def test_snow_wets_fine_fuel_and_stops_spread(station):
    table = index_table(station(steady(snow_cm=[0.0] * 20 + [20.0] * 10)), SITE)
    assert table.iloc[-1][["fm1", "fm10", "bi", "ic"]].tolist() == [35, 35, 0, 0]
    assert table.bi.iloc[19] > 20


def test_kbdi_loses_a_fifth_of_an_inch_once_in_each_wet_spell(station):
    rain = np.array([0.15, 0.15, 0.1, 0, 0.3]) * 25.4
    table = index_table(station(steady(5, temperature_c=5.0, rain_mm=rain)), SITE)
    assert table.kbdi.tolist() == [100, 90, 80, 80, 70]


def test_drought_factor_recovers_after_rain():
    rain = np.zeros((25, 1))
    rain[0] = 22.0
    factor = drought.drought_factor(rain, np.full(rain.shape, 100.0))[:, 0]
    x = 5**1.3 / (5**1.3 + 20)
    assert factor[4] == pytest.approx(
        10.5 * (1 - np.exp(-3.25)) * (41 * x * x + x) / (40 * x * x + x + 1)
    )
    assert (np.diff(factor) >= 0).all()


def test_ffdi_is_near_100_in_mcarthurs_worst_weather():
    worst = np.array([[10.0], [42.0], [10.0], [45.0]])
    assert drought.forest_fire_danger_index(*worst) == pytest.approx(103.9, abs=0.2)


def test_sfdi_classes_hold_their_shares_and_zeros_rank_lowest():
    erc, bi = np.random.default_rng(0).random((2, 1000))
    bi[:400] = 0
    sfdi = severe.Climatology.of(erc, bi).sfdi(erc, bi)
    assert (sfdi[:400] == 0).all()
    counts = pd.Series(severe.class_names(sfdi)).value_counts()
    assert counts[list(severe.CLASSES)].tolist() == pytest.approx([600, 200, 100, 70, 30], abs=2)


@pytest.mark.parametrize(("latitude", "spring", "winter"), [(45, 5, 12), (-45, 11, 6)])
def test_plants_follow_their_hemisphere(make_weather, station, latitude, spring, winter):
    table = index_table(station(make_weather(1100, southern=latitude < 0), latitude), SITE)[365:]
    months = table.groupby(table.index.month).median(numeric_only=True)
    assert months.fm_herb[spring] > 60
    assert months.fm_herb[winter] == months.fm1[winter]
    assert months.fm_woody[winter] == 60


def test_green_up_starts_on_its_date_and_annuals_only_dry(make_weather, station):
    site = Site(green_up="05-01", annual_herbs=True)
    table = index_table(station(make_weather(365)), site)
    assert (table.fm_woody[:"2001-04-30"] == 60).all()
    assert table.fm_woody["2001-05-01"] > 60
    green = table.fm_herb["2001-05-15":"2001-08-31"]
    assert (green[green >= 30].diff().dropna() <= 0).all()


def test_station_fwi_is_the_plain_series(make_weather, station):
    weather = make_weather(200)
    inputs = weather.temperature_c, weather.humidity_pct, 3.6 * weather.wind_speed_ms
    expected = fwi_series(*inputs, weather.rain_mm, weather.index.month, 45.0)
    np.testing.assert_allclose(index_table(station(weather), SITE).fwi, expected.fwi)


@given(st.integers(0, 99), st.integers(1, 199))
def test_no_index_depends_on_later_weather(make_weather, station, seed, cut):
    weather = make_weather(200, seed)
    weather = weather.mask(np.random.default_rng(seed).random(weather.shape) < 0.4)
    whole, part = (index_table(station(table), SITE)[CAUSAL] for table in (weather, weather[:cut]))
    np.testing.assert_allclose(whole[:cut], part, atol=1e-9)


def test_a_short_gap_is_bridged_and_a_long_one_blanks_only_itself(make_weather, station):
    weather = make_weather(500)
    weather.iloc[[100, *range(150, 160), *range(200, 290)]] = np.nan
    table = index_table(station(weather), SITE)
    blank = table[list(INDICES)].isna().any(axis=1)
    assert np.flatnonzero(blank).tolist() == [*range(153, 160), *range(203, 290)]
    flags = table["flags"].to_numpy()
    assert {"temperature_estimated", "rain_assumed"} <= set(flags[100].split())
    assert flags[[99, 101, 155, 160, 290, 350]].tolist() == [
        "",
        "",
        "no_weather",
        "",
        "spin_up",
        "",
    ]
    assert table.dc.iloc[290] < 25 < table.dc.iloc[202]


def test_a_long_gap_runs_on_the_year_before_and_stays_blank(make_weather, station):
    weather, site = make_weather(730), Site(annual_rain_mm=600)
    weather.iloc[520:620] = weather.iloc[155:255].to_numpy()
    whole = index_table(station(weather), site)[CAUSAL]
    weather.iloc[520:620] = np.nan
    gapped = index_table(station(weather), site)
    assert gapped[CAUSAL][523:620].isna().all(axis=None)
    assert gapped["flags"].iloc[620] == "spin_up"
    np.testing.assert_allclose(gapped.dc[620:], whole.dc[620:], rtol=0.1)
    np.testing.assert_allclose(gapped.fm1000[620:], whole.fm1000[620:], atol=0.1)


@pytest.mark.parametrize(
    ("column", "flag"),
    [
        ("humidity_pct", "humidity_estimated"),
        ("wind_speed_ms", "wind_estimated"),
        ("rain_mm", "rain_assumed"),
    ],
)
def test_a_missing_variable_is_flagged_on_every_day(make_weather, station, column, flag):
    table = index_table(station(make_weather(90).drop(columns=column)), SITE)
    assert table["flags"].str.contains(flag).all()
    assert table[list(INDICES)].notna().all(axis=None)


def test_mean_humidity_is_lowered_to_midday(station):
    weather = steady(tmean_c=20.0, tmax_c=30.0, rh_mean_pct=60.0)
    table = index_table(station(weather.drop(columns=["temperature_c", "humidity_pct"])), SITE)
    assert table.humidity_pct.iloc[0] == pytest.approx(60 * 2.339 / 4.246, abs=0.2)


def test_a_short_record_has_no_sfdi_class(station):
    table = index_table(station(steady()), SITE)
    assert (table.sfdi_class == "").all()
    assert table["flags"].str.contains("short_climatology").all()
