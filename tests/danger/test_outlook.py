"""The outlook of stations with files. tests/sources has those that are fetched."""

import gzip
import re
from datetime import datetime
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import emberline as em
from emberline.danger.outlook import rating, tails
from emberline.danger.outlook.bias import corrected
from emberline.danger.outlook.classes import CLASSES, LEVELS, choose_classes, parse_breakpoints
from emberline.danger.outlook.season import DAYS_BEFORE, STEP_DAYS, SeasonSoFar
from emberline.danger.outlook.station_list import read_stations
from emberline.danger.systems import SYSTEMS
from emberline.geo.borders import country_at
from emberline.report.outlook import COLOURS
from emberline.report.outlook_map import StationMap
from emberline.runtime.errors import InputError
from emberline.runtime.processes import map_on_processes

from ..manual import made_up

TODAY = "2023-08-14"
HOURS = made_up.weather(datetime.fromisoformat(f"{TODAY}T12:00-08:00"), 420, 9)
HEADER = "station,latitude,longitude,weather"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def days(make_weather):
    return make_weather(1100, start="2020-08-20").drop(columns="fires")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def one(weather, today=TODAY, **columns):
    row = {"station": "A", "latitude": 40.0, "longitude": -120.0, "weather": weather} | columns
    return em.danger_outlook(pd.DataFrame([row]), today=today)


def by_date(made):
    return made.to_pandas().set_index("date")


def labels(made):
    return {concern.label for concern in made.stations[0].concerns}


def test_the_command_writes_its_page_and_table_and_goes_on_past_failures(emberline, days):
    days.to_csv("a.csv")
    Path("junk.csv").write_text("<html>Not found</html>")
    rows = (
        "=Ash <b>,40,-120,a.csv",
        "Gone,41,-120,gone.csv",
        "Junk,41,-121,junk.csv",
        "Off,95,0,a.csv",
    )
    Path("list.csv").write_text("\n".join([HEADER, *rows]))
    done = emberline("danger", "outlook", "list.csv", "--today", TODAY, "--out", "out")
    assert done.status == 0 and done.err.count("Not rated") == 3 and "3 not rated" in done.out
    table, page = pd.read_csv("out/outlook.csv"), Path("out/outlook.html").read_text("utf-8")
    assert [*table][:4] == ["station", "date", "forecast", "class"]
    assert table["class"].notna().tolist() == [True] * 9 + [False] * 27
    assert (
        table["station"][0] == "'=Ash <b>" and "Ash <b>" not in page and "Ash <b>" in unescape(page)
    )
    assert page.count("<b>no data</b>") == 27 and "<script" not in page
    assert not Path("list-history").exists()


@pytest.mark.parametrize("system", SYSTEMS)
def test_its_numbers_are_those_of_the_indices(system):
    site = {"system": system, "annual_rain": 500}
    found = by_date(one(HOURS, **site))
    expected = em.danger_indices(HOURS, 40, longitude=-120, **site).loc[found.index]
    columns = list(SYSTEMS[system].columns)
    assert np.allclose(found[columns], expected[columns], atol=1e-6, equal_nan=True)
    assert found["forecast"].tolist() == [0, 0, *[1] * 7]


@pytest.mark.parametrize(
    ("place", "hourly", "daily"),
    [((40, -120), "nfdrs4", "nfdrs78"), ((48.45, -123.4), "fwi", "fwi")],
)
def test_a_station_gets_its_countrys_system(days, place, hourly, daily):
    at = dict(zip(("latitude", "longitude"), place, strict=True))
    assert [one(w, **at).stations[0].system for w in (HOURS[-2000:], days)] == [hourly, daily]


def test_countries():
    places = (151.3, -33.9), (-117.05, 32.45), (28.2, -29.6), (-30, 0)
    assert [country_at(*place) for place in places] == ["AUS", "MEX", "LSO", ""]


@pytest.mark.parametrize("hourly", [False, True])
def test_later_weather_changes_nothing_up_to_today(days, hourly):
    weather = HOURS if hourly else days
    storm = weather.copy()
    storm.loc["2023-08-15":, ["rain_mm", "humidity_pct", "wind_speed_ms"]] = 30.0, 99, 20
    made = [one(each) for each in (weather[:TODAY], storm)]
    assert made[0].to_pandas().equals(made[1].to_pandas()[:2])
    assert made[0].stations[0].classes == made[1].stations[0].classes
    assert np.array_equal(*(each.stations[0].season.observed for each in made), equal_nan=True)


def test_rows_that_say_so_are_forecasts_and_yield_to_observations(days):
    ahead = days["2023-08-13":].assign(forecast=1, temperature_c=40.0)
    found = by_date(one([days[:"2023-08-13"], ahead]))
    assert found["forecast"].tolist() == [0, *[1] * 8]
    assert found["temperature_c"].tolist()[:2] == [days["temperature_c"]["2023-08-13"], 40]


def test_percentiles_are_of_the_days_before_today_without_spin_up(days):
    erc = em.danger_indices(days, 40)["erc"][60:][:"2023-08-13"]
    made = one(days)
    assert np.allclose(made.stations[0].classes.bounds, erc.quantile([0.6, 0.8, 0.9, 0.97]))


def test_a_stations_own_fuel_index_and_breakpoints(days):
    found = by_date(one(days, fuel_model="c", index="BI", breakpoints="20 30 40 50"))
    bi = em.danger_indices(days, 40, fuel_model="C")["bi"][found.index]
    assert np.allclose(found["value"], bi) and found["class"].nunique() > 1
    assert found["class"].tolist() == [CLASSES[n] for n in np.digitize(bi, [20, 30, 40, 50])]


def test_a_short_record_has_published_classes_and_says_so(days):
    made = one(days["2023-01-01":])
    found = by_date(made)
    levels = np.digitize(found["fwi"], [11.2, 21.3, 38, 50, 70])
    assert found["level"].tolist() == levels.tolist() and set(found["basis"]) == {"published"}
    assert "under a year" in made.warnings[0]
    made.write("out")
    assert "published thresholds" in Path("out/outlook.html").read_text("utf-8")


@pytest.mark.parametrize("hourly", [False, True])
def test_a_day_without_weather_has_no_class(days, hourly):
    weather = HOURS if hourly else days
    stale = one(weather[:"2023-08-12"])
    assert "stale" in labels(stale) and set(by_date(stale)["class"]) == {""}
    assert by_date(stale)["value"].isna().all() and "not rated" in stale.summary
    gap = weather.drop(weather["2023-08-13 09:00" if hourly else "2023-08-13" : "2023-08-13"].index)
    assert by_date(one(gap))["class"].eq("").tolist() == [True, *[False] * 8]


@pytest.mark.parametrize(
    ("column", "value", "label"),
    [
        ("humidity_pct", 100, "stuck sensor"),
        ("wind_speed_ms", 0, "stuck sensor"),
        ("wind_speed_ms", np.nan, "no wind"),
        ("humidity_pct", np.nan, "no humidity"),
    ],
)
def test_a_mild_class_from_a_bad_sensor_loses_its_colour(column, value, label):
    weather = HOURS.copy()
    weather.loc["2023-08-11":, column] = value
    made = one(weather, breakpoints="500 600 700 800", system="fwi")
    assert label in labels(made) and by_date(made)["flags"].str.contains("doubtful").all()
    page = (made.write("out") / "outlook.html").read_text("utf-8")
    assert page.count("<b>low?</b>") == 9 and not re.search('<td class="l0', page)


@pytest.mark.parametrize(
    ("hours", "column", "value", "label", "doubted"),
    [
        (slice("2023-08-01", "2023-08-10"), "humidity_pct", 99, "stuck sensor", 9),
        (slice("2023-08-10 15:00", "2023-08-10 15:00"), "rain_mm", 25, "rain in dry air", 9),
        (slice("2023-08-13 15:00", "2023-08-13 15:00"), "wind_speed_ms", 55, "wild reading", 1),
        (slice("2023-08-01", None), "rain_mm", np.nan, "no rain readings", 0),
        (slice("2023-03-01", None), "snow_flag", 1, "snow in summer heat", 0),
    ],
)
def test_readings_that_cannot_be_true_are_named(hours, column, value, label, doubted):
    weather = HOURS.copy()
    weather.loc["2023-08-10 12:00":"2023-08-10 18:00", "humidity_pct"] = 20
    weather.loc[hours, column] = value
    made = one(weather, system="fwi")
    assert labels(made) == {label}
    assert by_date(made)["flags"].str.contains("doubtful").sum() == doubted


@pytest.mark.parametrize("breakpoints", ["500 600 700 800", ".1 .2 .3 .4", "60 80 90 97"])
def test_breakpoints_of_another_scale_put_every_class_in_doubt(days, breakpoints):
    made = one(days, breakpoints=breakpoints)
    assert labels(made) == {"breakpoints do not fit"}
    assert by_date(made)["flags"].str.contains("doubtful").all()


def test_a_forecast_may_be_written_as_its_station_is_or_lack_rain_or_be_old(days):
    past, ahead = days[:"2023-08-13"], days["2023-08-14":]
    expected = by_date(one(past, forecast=ahead))["value"]
    own = [
        each.rename(columns={"wind_speed_ms": "x"}).eval("x = x * 3.6") for each in (past, ahead)
    ]
    made = one(own[0], forecast=own[1], columns="wind=x", units="wind=km/h")
    assert np.allclose(by_date(made)["value"], expected) and not labels(made)
    dry = one(past, forecast=ahead.drop(columns="rain_mm"))
    assert (by_date(dry)["value"] >= expected).all() and "taken as dry" in dry.warnings[0]
    assert labels(one(past, forecast=days[:"2023-08-01"])) == {"forecast out of date"}


def test_a_forecast_after_a_long_silence_is_in_doubt(days):
    made = one(days[:"2023-08-05"], forecast=days["2023-08-12":])
    assert "stale" in labels(made) and by_date(made)["flags"].str.contains("doubtful").all()
    assert by_date(made)["forecast"].all()


def test_a_new_station_with_only_a_forecast_is_in_doubt():
    made = one(HOURS["2023-08-15":])
    assert "no observations" in labels(made) and "(in doubt)" in made.summary


def test_an_hourly_forecast_continues_a_logger_of_minutes():
    hours = HOURS["2023-07-01":].copy()
    hours.loc["2023-08-17 03:00", "rain_mm"] = 12.0
    minutes = hours[:"2023-08-14 06:00"].resample("10min").interpolate()
    found = by_date(one(minutes, forecast=hours, system="fwi"))
    expected = by_date(one(hours, system="fwi"))
    assert np.allclose(found["rain_mm"], expected["rain_mm"], atol=0.01)
    assert not found["flags"].str.contains("estimated|assumed").any()


def test_a_bad_file_among_several_costs_only_its_days(days):
    Path("months").mkdir()
    days.to_csv("months/a.csv")
    Path("months/b.csv").write_text("date,temperature_c\nyesterday 1,4\n")
    made = one("months")
    assert by_date(made)["class"].ne("").all() and "A file was left out" in made.warnings[0]


def test_stations_that_share_a_file_get_their_own_rows(days):
    warm = days.assign(temperature_c=days["temperature_c"] + 5)
    pd.concat([days.assign(station="007"), warm.assign(station="B")]).to_csv("both.csv")
    Path("list.csv").write_text(f"{HEADER}\nb,40,-120,both.csv\n7,40,-120,both.csv\nC,4,0,both.csv")
    made = em.danger_outlook("list.csv", today=TODAY)
    found = made.to_pandas()["temperature_c"].to_numpy().reshape(3, -1)
    assert np.allclose(found[0] - found[1], 5) and "has no station 'C'" in made.warnings[0]


def test_a_trained_model_adds_the_chances_that_it_predicts(make_weather):
    days = make_weather(1100, start="2020-08-20")
    trained = em.train_danger(days, latitude=40, method="logistic", until=2022)
    found = by_date(one(days, model=trained.write("model.json")))
    expected = em.predict_danger(days, trained, latitude=40)["probability"][found.index]
    assert np.allclose(found["probability"], expected)
    lost = one(days, model="lost.json")
    assert "fire-day model in doubt" in labels(lost) and by_date(lost)["class"].ne("").all()


def test_the_result_draws_and_shows_itself(days):
    made = one(days)
    words = [text.get_text() for text in made.plot().texts]
    assert words == made.to_pandas()["class"].tolist() and words[0] in made._repr_html_()


class TestCheckpoints:
    """Whatever happens to the files, the result is that of reading them afresh."""

    @pytest.fixture(autouse=True)
    def rows_read(self, monkeypatch):
        monkeypatch.setattr(rating, "_FEWEST_ROWS_TO_KEEP", 1000)
        counts, read_part = [], tails.read_part

        def counted(*arguments):
            counts.append(len((part := read_part(*arguments)).weather.table))
            return part

        monkeypatch.setattr(tails, "read_part", counted)
        return counts

    def rate(self, today, weather="a.csv", fuel="Y", **settings):
        Path("list.csv").write_text(
            f"{HEADER},fuel_model,annual_rain\nA,40,-120,{weather},{fuel},500"
        )
        return em.danger_outlook("list.csv", today=today, **settings)

    def check(self, today, rows_read, **settings):
        """Gives the share of the rows that were read."""
        rows_read.clear()
        made, read = self.rate(today, **settings), sum(rows_read)
        rows_read.clear()
        afresh = self.rate(today, **settings, history=f"new{len([*Path().iterdir()])}")
        pd.testing.assert_frame_equal(made.to_pandas(), afresh.to_pandas(), atol=1e-6)
        assert np.allclose(*(each.stations[0].classes.bounds for each in (made, afresh)))
        assert made.warnings == afresh.warnings
        return read / sum(rows_read)

    @pytest.mark.parametrize("form", ["tidy", "gauge", "summer time", "gzip", "windows"])
    def test_a_file_that_grew_is_read_only_at_its_end(self, rows_read, form):
        weather = HOURS.tz_convert("America/Los_Angeles") if form == "summer time" else HOURS.copy()
        if form == "gauge":
            weather["Rain (mm)"] = weather.pop("rain_mm").cumsum()
        name = "a.csv.gz" if form == "gzip" else "a.csv"

        def write(last):
            text = weather[:last].to_csv()
            text = f"\ufeffLogger 7\n\n{text}".replace("\n", "\r\n") if form == "windows" else text
            Path(name).write_bytes(
                gzip.compress(text.encode(), 1) if form == "gzip" else text.encode()
            )

        write("2023-06-01")
        self.rate("2023-06-01", name)
        write("2023-08-13")
        self.rate("2023-08-13", name)  # This one moves the checkpoint on.
        write("2023-08-22")
        assert self.check(TODAY, rows_read, weather=name) < 0.4

    def test_months_that_did_not_change_are_not_read(self, rows_read):
        Path("m").mkdir()
        for (year, month), rows in HOURS.groupby([HOURS.index.year, HOURS.index.month]):
            rows.to_csv(f"m/{year}-{month}.csv")
        Path("m/2023-8.csv").rename("august.csv")
        self.rate("2023-07-31", "m")
        Path("august.csv").rename("m/2023-8.csv")
        assert self.check(TODAY, rows_read, weather="m") < 0.4
        Path("m/2022-9.csv").rename("september.csv")
        assert self.check(TODAY, rows_read, weather="m") >= 1
        Path("september.csv").rename("m/2022-9.csv")
        assert self.check(TODAY, rows_read, weather="m") >= 1

    @pytest.mark.parametrize("day", ["2022-09-01", "2023-07-20", "2023-08-10"])
    def test_a_revision_counts_however_old(self, rows_read, day):
        HOURS.to_csv("a.csv")
        self.rate(TODAY)
        revised = HOURS.copy()
        revised.loc[day, "rain_mm"] = 9.0
        revised.to_csv("a.csv")
        assert (self.check(TODAY, rows_read) < 0.4) == (day == "2023-08-10")

    def test_another_fuel_a_past_day_or_a_damaged_checkpoint(self, rows_read):
        HOURS.to_csv("a.csv")
        self.rate(TODAY)
        assert self.check("2023-07-01", rows_read) == 1 and self.check(TODAY, rows_read) < 0.4
        assert self.check(TODAY, rows_read, fuel="Z") == 1
        [file] = Path("list-history").rglob("*.npz")
        file.write_bytes(file.read_bytes()[:5000] + bytes(99) + file.read_bytes()[5099:])
        assert self.check(TODAY, rows_read, fuel="Z") == 1


@given(st.floats(-8, 8), st.floats(0.6, 1.9), st.floats(0.4, 2.5))
def test_a_steady_bias_is_taken_out_at_each_hour(warmer, windier, odds):
    truth = HOURS.tz_localize(None)["2023-07-25":]
    share = truth["humidity_pct"].clip(20, 90) / 101
    truth = truth.assign(humidity_pct=101 * share)
    by_night = warmer * np.cos(truth.index.hour.to_numpy() * np.pi / 12)
    model = truth.assign(
        temperature_c=truth["temperature_c"] + by_night,
        wind_speed_ms=truth["wind_speed_ms"] / windier,
        humidity_pct=101 / (1 + odds * (1 - share) / share),
    )
    found, _ = corrected(model, truth[:TODAY], daily=False)
    assert np.allclose(found, truth, atol=0.15)


def test_two_days_are_too_few_to_correct_by():
    truth = HOURS.tz_localize(None)
    assert corrected(truth["2023-08-13":] + 1, truth[:"2023-08-14 12:00"], daily=False)[1] == []


def test_a_season_stands_beside_the_same_dates_of_earlier_years():
    dates = pd.date_range("2010-01-01", "2023-08-21")
    values, today = dates.year.to_numpy(float), dates.get_loc(TODAY)
    season = SeasonSoFar.of(values, values[:today], today, today + 1)
    step = DAYS_BEFORE // STEP_DAYS
    assert [each[step] for each in season[2:5]] == [2010, 2016, 2022] and season.years == 13
    assert np.flatnonzero(~np.isnan(season.forecast)).tolist() == [*range(275, 282)]


def test_an_index_that_is_mostly_zero_is_low_at_zero():
    history = np.r_[np.zeros(700), np.arange(10.0)]
    assert choose_classes(SYSTEMS["fwi"], "fwi", None, history, history).of(0.0) == "low"


@pytest.mark.parametrize(
    "text",
    ["11.5 21 38 50", "11.5,21,38,50", "11,5; 21; 38; 50", "[11.5, 21, 38, 50]", "11.5/21/38/50"],
)
def test_breakpoints_as_people_write_them(text):
    assert parse_breakpoints(text) == ((11.5, 21, 38, 50), False)


@pytest.mark.parametrize("text", ["1 2 3", "4 3 2 1", "1 2 3 nan", "60% 80 90 97", "6% 8% 9% 101%"])
def test_other_breakpoints_are_refused(text):
    with pytest.raises(InputError, match="four rising values"):
        parse_breakpoints(text)


def test_a_list_as_a_spreadsheet_saves_it(tmp_path):
    rows = "Name;Lat;Lon;Weather;Fuel Model;Breakpoint;Unit", "0406;40,5;−120;a\\b.csv;y;1;SHU"
    text = "\r\n".join(["Our stations", *rows])
    (tmp_path / "list.csv").write_text(text, "utf-8-sig")
    seen = []
    [station], notes = read_stations(tmp_path / "list.csv", seen.append)
    assert (station.name, station.place, station.site.system) == ("0406", (-120, 40.5), "nfdrs4")
    assert seen == [tmp_path / "a" / "b.csv"] and "Did you mean `breakpoints`" in notes[0]


@pytest.mark.parametrize("rain", ["1,250.5", "1 250,5", "1'250.5"])
def test_a_setting_with_a_mark_for_thousands(rain):
    Path("list.csv").write_text(f'{HEADER},annual_rain\nA,40.5,-120,a.csv,"{rain}"')
    assert read_stations(Path("list.csv"))[0][0].site.annual_rain_mm == 1250.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("station,latitude,weather\nA,40,a.csv", "no column `longitude`"),
        (f"{HEADER}\nA,40,0,a.csv\na,41,0,a.csv", "line 3 names a again"),
        (f"{HEADER},latitude\nA,40,0,a.csv,41", "two columns for `latitude`"),
        (f"{HEADER}\nA,-120,40,a.csv", "line 2: '-120' is no latitude"),
        (f"{HEADER},fuel_model\nA,40,0,a.csv,GR2", "line 2: `fuel_model`: 'GR2' is none of"),
        (f"{HEADER}\nA,40,0,a.csv", "No station of list.csv could be rated. A: a.csv does not"),
    ],
)
def test_a_list_that_cannot_be_used_is_refused(emberline, text, message):
    Path("list.csv").write_text(text)
    done = emberline("danger", "outlook", "list.csv", "--out", "out")
    assert done.status == 2 and message in done.err and not Path("out").exists()


def test_the_summary_names_a_catastrophic_day_after_a_very_extreme_one(days):
    made = one(days)
    ratings = ["low", "very extreme", "low", "catastrophic", *["low"] * 5]
    [station] = made.stations
    station.days = [day._replace(rating=r) for day, r in zip(station.days, ratings, strict=True)]
    assert made.summary == "Today: very extreme. Worst ahead, Wednesday 16: catastrophic."


def test_each_colour_is_plainly_darker_than_the_last():
    channels = np.array([list(bytes.fromhex(colour[1:])) for colour in COLOURS]) / 255
    lightness = 116 * np.cbrt(channels**2.2 @ [0.2126, 0.7152, 0.0722]) - 16
    assert (np.diff(lightness) < -7).all()
    assert all(name in LEVELS for each in SYSTEMS.values() for name in each.published.classes)


def test_a_map_keeps_its_stations_together_across_the_antimeridian():
    chart = StationMap([179.0, -179.0], [-17.0, -17.0])
    assert 0 < chart.points[0, 0] < chart.points[1, 0] < chart.width and chart.path("land")
    assert chart.scale_bar()[1] in ("20 km", "50 km")


def test_processes_do_every_task_once():
    assert sorted(map_on_processes(abs, range(-20, 0))) == [*range(1, 21)]
