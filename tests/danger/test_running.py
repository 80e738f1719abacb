"""Rating hours in each system, whole or in stretches."""

import io

import numpy as np
import pandas as pd
import pytest

from emberline.danger.daily.hours import Hours
from emberline.danger.indices.memory import Memory
from emberline.danger.indices.running import rate_hours
from emberline.danger.indices.sticks import WET_START, stick_moistures
from emberline.danger.site import Site
from emberline.danger.systems import SYSTEMS


def rate(table, system="nfdrs4", memory=None, latitude=40.0, **site):
    site = Site(system=system, annual_rain_mm=500, **site)
    return rate_hours(Hours(table, latitude), site, memory)


def stored(memory):
    file = io.BytesIO()
    np.savez(file, **memory.to_arrays())
    file.seek(0)
    return Memory.from_arrays(np.load(file))


@pytest.fixture(scope="module")
def ragged(make_hours):
    """Four years with cold winters, gaps of many lengths, dead sensors and snow."""
    table = make_hours(1500, warmth=8.0)
    table["snow_flag"] = (table["temperature_c"].rolling(99, 1).mean() < -4).astype(float)
    table["curing"] = pd.Series(50 + table["humidity_pct"][::500] / 2)
    random, hour = np.random.default_rng(1), np.arange(len(table))
    for column in table:
        for first in random.integers(0, len(table), 60):
            table.loc[
                (hour >= first) & (hour < first + random.choice([1, 4, 9, 50, 200])), column
            ] = np.nan
    return table[(random.random(len(table)) > 0.02) & ((hour < 30_000) | (hour > 30_300))]


@pytest.mark.parametrize(
    ("system", "site"),
    [
        ("nfdrs4", {"fuel_model": "W", "annual_herbs": True}),
        ("nfdrs78", {}),
        ("fwi", {"overwinter": True}),
        ("fwi2025", {"overwinter": True}),
        ("afdrs", {}),
        ("ffdi", {}),
    ],
)
def test_stopping_and_going_on_changes_nothing(ragged, system, site):
    whole = rate(ragged, system, **site).days
    random = np.random.default_rng(2)
    ends = [*np.sort(random.integers(5000, len(ragged), 12)), len(ragged)]
    in_gap = ragged.index.searchsorted(ragged.index[0] + pd.Timedelta(hours=30_150))
    memory, parts = None, []
    for end in sorted([*ends, in_gap, in_gap + 3, in_gap + 9]):
        # The rows that were seen before are passed over.
        rated = rate(ragged.iloc[:end], system, memory, **site)
        memory = stored(rated.memory)
        parts.append(rated.days)
    joined = pd.concat(parts)
    joined = joined[~joined.index.duplicated(keep="last")]
    assert len(memory.days.times) < 1000
    # The stand-in for a dead anemometer is the mean of the years that are remembered.
    measured = ~whole["flags"].str.contains("wind_estimated").rolling(9, 1).max().astype(bool)
    pd.testing.assert_frame_equal(joined[measured], whole[measured], atol=0.01, check_freq=False)
    assert list(whole)[: len(SYSTEMS[system].columns)] == list(SYSTEMS[system].columns)


def steady(days, start="2001-07-01", **columns):
    usual = {"temperature_c": 25.0, "humidity_pct": 30.0, "wind_speed_ms": 4.0, "rain_mm": 0.0}
    return pd.DataFrame(usual | columns, pd.date_range(start, periods=24 * days, freq="h"))


def test_sticks_settle_on_nelsons_isotherm():
    """At 3 °C, the night sky's own temperature, a stick is as warm as the air."""
    air = np.tile([[3.0], [40.0], [0.0], [0.0]], 24 * 600)
    settled = 100 * (0.1617 - 0.001419 * 3) * (-np.log(0.6)) ** (0.4657 + 0.003578 * 3)
    found = stick_moistures(air, WET_START.copy())
    np.testing.assert_allclose(found[:, -1], [*[settled] * 4, 3.0], atol=0.01)
    assert (np.diff(found[:4, 48]) > 0).all()  # Thicker wood dries more slowly.


@pytest.mark.parametrize("seed", range(3))
def test_sticks_stay_between_dry_and_saturated_in_any_weather(seed):
    random = np.random.default_rng(seed)
    air = random.uniform([-90, 0, -50, -20], [70, 100, 2500, 5], (4000, 4)).T
    air[3] = air[3].clip(0) ** 3
    found = stick_moistures(np.repeat(air, 1 + 4 * seed, axis=1), WET_START.copy())
    assert ((found[:4] >= 0) & (found[:4] <= 35.001)).all()


def test_a_short_record_does_not_start_soaked(make_hours):
    weather = make_hours(580).assign(rain_mm=0.0)
    whole, short = rate(weather).days, rate(weather[-24 * 10 :]).days
    assert whole.fm1000.iloc[0] > 29
    assert short.fm1000.iloc[-1] == pytest.approx(whole.fm1000.iloc[-1], abs=2)


def test_a_day_has_its_worst_hour_and_needs_its_afternoon(make_hours):
    weather = make_hours(9, start="2001-07-01")
    rated = rate(weather[:-9])
    by_day = rated.hours.resample("D")
    np.testing.assert_array_equal(rated.days.bi, by_day.bi.max())
    np.testing.assert_array_equal(rated.days.fm1, by_day.fm1.min())
    assert list(rated.days["flags"].str.contains("part_day")) == [False] * 8 + [True]
    assert len(rate(weather[:-16]).days) == rate(weather[:-12]).days.bi.count() == 8


def test_a_long_gap_is_blank_and_a_foggy_day_does_not_last_through_it():
    weather = steady(60, start="2001-06-01")
    weather.loc["2001-06-30", "humidity_pct"] = 97.0
    whole = rate(weather).days
    gapped = rate(weather.drop(weather["2001-07-01":"2001-07-10"].index)).days
    assert list(gapped.index[gapped.erc.isna()].day) == list(range(4, 11))
    assert (gapped["flags"][gapped.erc.isna()] == "no_weather").all()
    assert gapped.fm1000["2001-07-12"] == pytest.approx(whole.fm1000["2001-07-12"], abs=0.05)


def test_a_dead_hygrometer_blanks_the_days_that_it_misses(make_hours):
    weather = make_hours(20)
    weather.loc["2001-01-11 05:00":, "humidity_pct"] = np.nan
    days = rate(weather).days
    assert days.erc.count() == 13
    assert days["flags"]["2001-01-11":"2001-01-13"].str.contains("part_day").all()


def test_a_dead_pyranometer_is_not_taken_for_darkness(make_hours):
    weather = make_hours(20, start="2001-07-01")
    dead, absent = (rate(w).days for w in (weather.assign(solar_wm2=0.0), weather.iloc[:, :4]))
    np.testing.assert_allclose(dead.fm1, absent.fm1, atol=0.3)
    assert dead["flags"].str.contains("sun_estimated").all()
    assert not rate(weather).days["flags"].str.contains("sun_estimated").any()


@pytest.mark.parametrize("snow", [{"snow_flag": 1.0}, {"snow_cm": 10.0}])
def test_fuel_under_snow_cannot_burn(snow):
    assert rate(steady(10)).days.bi.min() > 10
    assert rate(steady(10, temperature_c=15.0, **snow)).days.bi.max() == 0


@pytest.mark.parametrize("system", ["nfdrs4", "nfdrs78"])
@pytest.mark.parametrize("snow", [{"snow_flag": 1.0}, {"snow_cm": 10.0}])
def test_snow_that_is_reported_in_summer_heat_is_ignored_through_cool_days(snow, system):
    weather = steady(30, temperature_c=np.repeat([25.0, 15.0], [24 * 5, 24 * 25]))
    bare, flagged = (rate(each, system).days for each in (weather, weather.assign(**snow)))
    assert flagged.bi[:19].tolist() == bare.bi[:19].tolist() and flagged.bi.iloc[-1] == 0
    assert flagged["flags"].str.contains("snow_ignored").tolist() == [True] * 19 + [False] * 11


@pytest.mark.parametrize("system", ["nfdrs4", "fwi2025", "afdrs"])
def test_readings_off_the_hour_or_within_it_give_the_same(make_hours, system):
    weather = make_hours(12, seed=3, start="2001-07-01")
    usual = rate(weather, system).hours[SYSTEMS[system].index]
    early = weather.set_axis(weather.index - pd.Timedelta(minutes=7))
    finer = weather.resample("10min").bfill().assign(rain_mm=lambda t: t["rain_mm"] / 6)
    for table in (early, finer):
        found = rate(table, system).hours[SYSTEMS[system].index]
        np.testing.assert_allclose(found[usual.index[48:]], usual[48:], atol=1.0)


def test_blank_rows_for_hours_to_come_are_not_remembered(make_hours):
    weather = make_hours(10)
    awaited = weather.copy()
    awaited.iloc[-60:] = np.nan
    assert rate(awaited).memory.last == weather.index[-61]
