"""A weather ensemble drives the members, and history goes on from a forecast's end."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
import shapely

import emberline as em
from emberline.spread.perturbations import Errors, draw_members
from emberline.spread.run_weather import Draws, open_weather
from emberline.spread.settings import WeatherSettings
from emberline.spread.weather_spread import WeatherSpread
from emberline.weather.periods import steady_periods
from emberline.workflows.spread_repeat import repeat_spread

from .conftest import START, Plain, Site

GRID = Plain.grid((9, 9))
ERRORS = Errors(wind_speed=0.3, wind_direction=20, wander_direction=15, moisture=0.2, fast_rate=1)


def hours(first, last, **columns):
    times = pd.date_range(*(START + timedelta(hours=h) for h in (first, last)), freq="h")
    usual = {"temperature_c": 30, "humidity_pct": 20, "wind_speed_ms": 4, "wind_from_deg": 270}
    return pd.DataFrame({"time": times} | usual | {"rain_mm": 0.0} | columns)


def saved(folder, *tables, name="weather.csv"):
    pd.concat(tables).to_csv(folder / name, index=False)
    return folder / name


def weathers(file, run_h, seed=0, **settings):
    source = open_weather(WeatherSettings(file=file, **settings), START)
    return source.all_during(START, run_h, GRID, Draws(60, seed))


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path, shape=(81, 81))


def test_the_chance_of_each_side_is_that_of_its_wind(site):
    """Three members blow north and one south. Their mean would be a light wind to the north."""
    members = [hours(0, 2, member=k, wind_from_deg=180 * (k > 0)) for k in range(4)]
    fire = site.run("GR2", hours=1, weather={"file": saved(site.folder, *members)})
    steady = site.run("GR2", hours=1, weather={"file": saved(site.folder, members[1])})
    north, south = (np.abs(site.north_km - km) < 0.03 for km in (0.24, -0.24))
    ahead, behind = (steady.probability[side].max() for side in (north, south))
    assert ahead > 3 * behind
    assert fire.probability[north].max() == pytest.approx((3 * ahead + behind) / 4, abs=0.08)
    assert fire.probability[south].max() == pytest.approx((ahead + 3 * behind) / 4, abs=0.08)
    assert (fire.weather.wind_speed_ms == 4).all() and (fire.weather.wind_from_deg == 180).all()


@pytest.mark.parametrize("fought", [False, True])
def test_members_that_agree_change_nothing(site, fought):
    past, own = hours(-48, -1, humidity_pct=70), hours(0, 2)
    outlines = [(shapely.Point(0, 0).buffer(km), {"time": h}) for km, h in ((0.1, -1), (0.7, 0))]
    given = {"hours": 1, "members": 10, "fought": fought, "ignition": site.save("fire", *outlines)}
    plain = site.run("GR2", weather={"file": saved(site.folder, past, own)}, **given)
    same = saved(site.folder, past, *(own.assign(member=name) for name in "abc"))
    fire = site.run("GR2", weather={"file": same}, **given)
    assert np.array_equal(fire.probability, plain.probability) and fire.growth_ha > 1


def test_a_members_own_rain_before_the_start_wets_its_fuel(site):
    wet = hours(-6, 2, member="wet")
    wet.loc[:6, "rain_mm"] = 5.0
    file = saved(site.folder, hours(-6, 2, member="dry"), wet)
    areas_ha = site.run("GR2", hours=0.5, weather={"file": file}).member_areas_ha[:, -1]
    assert 19 <= np.count_nonzero(areas_ha < 0.4) <= 23 and areas_ha.max() > 10


@pytest.mark.parametrize("count", [40, 100, 101])
def test_weathers_are_shared_out_evenly_whatever_the_other_errors(count):
    members = draw_members(count, 0, replace(ERRORS, slow_rate=1))
    ranks = np.array([member.weather_rank for member in members])
    assert np.ptp(np.bincount((ranks * 10).astype(int))) <= 1
    for name in ("rate_scale", "wind_scale", "wind_veer_deg", "moisture_scale"):
        others = pd.Series([getattr(member, name) for member in members]).rank()
        assert abs(np.corrcoef(ranks, others)[0, 1]) < 1.5 / count**0.5


def test_only_spread_that_is_there_throughout_is_taken_off_the_errors():
    def left(share, from_h=0):
        members = []
        for side in (share, -share):
            own = steady_periods(START, 24, 5, 0, 25, 30)
            own.wind_speed_ms[from_h:], own.wind_from_deg[from_h:] = (
                5 * np.exp(0.3 * side),
                20 * side,
            )
            members.append(own)
        return WeatherSpread(members).left_of(ERRORS)

    assert vars(left(0.6)) == pytest.approx(
        vars(ERRORS) | {"wind_speed": 0.24, "wind_direction": 16}
    )
    assert (left(3).wind_speed, left(3).wind_direction) == pytest.approx((0.15, 10))
    assert vars(left(3, from_h=6)) == pytest.approx(vars(ERRORS))


def test_open_meteos_columns_and_a_shuffled_table_are_read_alike(tmp_path):
    wide = "time,wind_speed_10m (m/s),wind_speed_10m_member01 (m/s),wind_direction_10m (°)\n"
    (tmp_path / "wide.csv").write_text(
        f"{wide}2026-08-01T12:00Z,3,5,90\n2026-08-01T13:00Z,4,6,90\n"
    )
    long = em.read_weather(tmp_path / "wide.csv").table
    assert long[["member", "wind_speed_ms"]].values.tolist() == [
        ["0", 3], ["0", 4], ["1", 5], ["1", 6],
    ]  # fmt: skip
    shuffled = long.sample(frac=1, random_state=0).rename(columns={"member": "Realization"})
    assert em.read_weather(shuffled).table.equals(long)


def test_what_takes_one_weather_refuses_members(site, emberline):
    file = saved(site.folder, hours(0, 2, member=1), hours(0, 2, member=2))
    assert (
        "only a fire's forecast"
        in emberline("danger", "indices", file, "--out", site.folder / "d.csv").err
    )
    with pytest.raises(em.InputError, match="automaton takes one weather"):
        site.run("GR2", hours=1, weather={"file": file}, engine="automaton")
    with pytest.raises(em.InputError, match="member 2: the weather ends too early"):
        weathers(saved(site.folder, hours(0, 9, member=1), hours(0, 2, member=2)), 8)


@pytest.fixture(scope="module")
def years():
    """Two years up to the start. Spells of ten days are damp or dry, and warmth tells the date."""
    table = hours(-730 * 24, -1)
    days = (table["time"] - START) / pd.Timedelta(days=1)
    return table.assign(
        temperature_c=(20 + (np.floor(days + 182) % 365 - 182) / 10).round(1),
        humidity_pct=np.where(days // 10 % 2, 15, 70),
        wind_speed_ms=1 + table["time"].dt.hour / 10,
    )


def test_drawn_days_keep_their_season_their_hours_and_the_spell(tmp_path, years):
    file = saved(tmp_path, years, hours(0, 48, temperature_c=20, humidity_pct=15))
    typical, members = weathers(file, 14 * 24)
    assert "From 2026-08-03 12:00+00:00 the weather is no forecast" in str(
        typical.periods.assumptions
    )
    speed, warmth, humidity = (
        np.array([getattr(each.periods, name) for each in members])
        for name in ("wind_speed_ms", "temperature_c", "humidity_pct")
    )
    assert speed.shape == (60, 336) and (speed[:, :48] == 4).all()
    assert np.allclose(speed[:, 48::24], 1 + 12.5 / 10)
    days_off = (warmth[:, 54::24] - 20) * 10 - np.arange(2, 14)
    assert 15 < np.abs(days_off).max() <= 22
    is_dry = humidity[:, 54::24] < 40
    assert is_dry[:, 0].mean() > 0.7 and 0.25 < is_dry[:, -1].mean() < 0.75
    assert (is_dry[:, 1:] == is_dry[:, :-1]).mean() > 0.8
    drawn = [
        [each.periods.temperature_c for each in weathers(file, 336, seed).members]
        for seed in (0, 1)
    ]
    assert np.array_equal(drawn[0], warmth) and not np.array_equal(drawn[1], warmth)


def test_a_draw_stays_mild_or_severe_but_all_together_are_the_history(tmp_path):
    """In this history no day's wind says anything of the next's."""
    past = hours(-3 * 365 * 24, -1)
    past["wind_speed_ms"] = np.random.default_rng(0).uniform(1, 9, len(past) // 24).repeat(24)
    members = weathers(saved(tmp_path, past, hours(0, 24)), 13 * 24).members
    runs = np.array([each.periods.wind_speed_ms[24:].reshape(4, 72).mean(1) for each in members])
    assert np.corrcoef(runs[:, 0], runs[:, -1])[0, 1] > 0.25
    assert runs.mean() == pytest.approx(5, abs=0.5)
    assert runs.std() == pytest.approx(8 / 12**0.5 / 3**0.5, rel=0.2)


def test_history_is_not_drawn_on_where_that_would_mislead(tmp_path, years):
    with pytest.raises(em.InputError, match="ends too early"):
        weathers(file := saved(tmp_path, years[-9000:], hours(0, 2)), 12)
    with pytest.raises(em.InputError, match="ends too early"):
        open_weather(WeatherSettings(file=file), START).during(START, 200, GRID)
    with pytest.raises(em.InputError, match="ends too early"):
        weathers(saved(tmp_path, years[-9000:-24]), 200)
    with pytest.raises(em.InputError, match="too little history"):
        weathers(file := saved(tmp_path, years[-2000:], hours(0, 2)), 200)
    with pytest.raises(em.InputError, match="has no humidity_pct"):
        weathers(
            file,
            200,
            history=saved(tmp_path, years[:99].drop(columns="humidity_pct"), name="h.csv"),
        )


def test_a_long_run_warns_and_is_repeated(site, years, tmp_path):
    members = pd.concat([hours(0, 24, member=k, wind_from_deg=90 * k) for k in range(3)])
    place, given = site.lon_lat(1, 0), {"fuel": "TL2", "members": 6, "seed": 3}
    fire = em.forecast(
        site.folder / "land", place, members, weather_history=years, start=START, hours=168, **given
    )
    assert any("From 2026-08-02 12:00" in text for text in fire.warnings)
    fire.write(tmp_path / "run")
    again = repeat_spread(tmp_path / "run", threads=1)
    assert np.array_equal(again.member_areas_ha, fire.member_areas_ha) and fire.burned_ha > 10
