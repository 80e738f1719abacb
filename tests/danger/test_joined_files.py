"""Several files of one station give what one file of all their rows would."""

import numpy as np
import pandas as pd
import pytest

import emberline as em
from emberline.runtime.errors import InputError
from emberline.runtime.wording import doubts_among
from emberline.weather.joining import read_joined, weather_files
from emberline.weather.read import WeatherOptions, read_weather
from emberline.weather.tables import limits


def hours(days=70, seed=0):
    times, random = (
        pd.date_range("2023-02-20", periods=24 * days, freq="h"),
        np.random.default_rng(seed),
    )
    cycle = -np.cos(2 * np.pi * (times.hour - 3) / 24)
    columns = {
        "temperature_c": 15 + 7 * cycle + random.normal(0, 1, len(times)),
        "humidity_pct": 50 - 20 * cycle + random.normal(0, 3, len(times)),
        "wind_speed_ms": random.gamma(4, 1, len(times)),
        "rain_mm": (random.random(len(times)) < 0.06) * random.exponential(2, len(times)),
    }
    return pd.DataFrame(columns, times.rename("time")).round(1)


def write(folder, *tables):
    files = [folder / f"{'zyxw'[number]}.csv" for number in range(len(tables))]
    for file, table in zip(files, tables, strict=True):
        table.to_csv(file)
    return files


def joined(files):
    return read_joined(files, WeatherOptions())


def test_months_as_arguments_a_folder_a_pattern_or_a_list(emberline, tmp_path):
    table, folder = hours(), tmp_path / "months"
    folder.mkdir()
    files = write(folder, *(month for _, month in table.groupby(table.index.month)), table[:0])
    (folder / "README.txt").write_text("From the logger.")
    table.to_csv(tmp_path / "whole.csv")
    results = []
    for given in ([tmp_path / "whole.csv"], files[::-1], [folder], [folder / "*.csv"]):
        out = tmp_path / f"{len(results)}.csv"
        assert not emberline("danger", "indices", *given, "--latitude", 40, "--out", out).status
        results.append(out.read_text())
    assert len(set(results)) == 1
    listed = em.read_weather(table[:900]), table[900:]
    with pytest.warns(UserWarning):
        assert np.allclose(em.danger_indices(listed, 40)["fwi"], pd.read_csv(out)["fwi"], atol=1e-3)


@pytest.mark.parametrize("header", ["Accumulated rain (mm)", "Rain last 24 hours (mm)"])
@pytest.mark.parametrize("seed", range(3))
def test_rain_totals_run_on_across_files(tmp_path, header, seed):
    table = hours(20, seed)
    rain = table.pop("rain_mm")
    table[header] = (rain.rolling(24, 1).sum() if "24" in header else rain.cumsum()).round(1)
    cut = np.flatnonzero(rain > 0.5)[4]
    found = joined(write(tmp_path, table[:cut], table[cut:])).table["rain_mm"]
    assert np.allclose(found[1:], rain[1:], atol=1e-6)


def test_the_file_that_ends_later_revises_but_never_erases(tmp_path):
    table = hours(10)
    later = table[90:].copy()
    later.iloc[0, 0], later.iloc[1, 0] = 31.0, np.nan
    weather = joined(write(tmp_path, later, table[:100]))
    assert weather.table["temperature_c"][90:92].tolist() == [31.0, table.iloc[91, 0]]
    assert len(weather.table) == len(table)
    assert "for 1 of their times" in doubts_among(weather.assumptions)[0]


def test_summer_and_winter_offsets_end_on_standard_time(tmp_path):
    table = hours().tz_localize("Etc/GMT+7").tz_convert("America/Denver")
    found = joined(write(tmp_path, table[:400], table[700:])).table["time"]
    assert str(found.dt.tz) == "UTC-07:00"
    assert (found == table.index[:400].append(table.index[700:])).all()


def test_files_of_named_stations_stay_apart(tmp_path):
    east = hours(5).tz_localize("Etc/GMT+5").assign(station="East", latitude=35.0, longitude=-80.0)
    west = hours(5).tz_localize("Etc/GMT+8").assign(station="West", latitude=45.0, longitude=-120)
    weather = joined(write(tmp_path, east, west))
    assert weather.places == {"East": (35, -80, -300), "West": (45, -120, -480)}


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda table: hours(30, seed=1), "as two stations would"),
        (lambda table: table.resample("D").max(), "a row for each day"),
        (lambda table: table.tz_localize("UTC"), "have no zone"),
        (lambda table: table.assign(latitude=50.0), "another place"),
    ],
)
def test_what_is_not_one_record_is_refused(tmp_path, other, message):
    table = hours(30).assign(latitude=40.0)
    with pytest.raises(InputError, match=message):
        joined(write(tmp_path, table, other(table)))


@pytest.mark.parametrize(("limit", "most"), [("MOST_FILES", 2), ("MOST_CHARACTERS", 10_000)])
def test_too_much_is_refused_unread(tmp_path, monkeypatch, limit, most):
    files = write(tmp_path, *(hours(15)[first::3] for first in range(3)))
    monkeypatch.setattr(limits, limit, most)
    monkeypatch.delattr("emberline.weather.joining.read_part")
    with pytest.raises(InputError, match="are 3 files"):
        joined(files)


def test_notes_that_differ_only_in_their_figures_are_said_once(tmp_path):
    table = hours(16).assign(gust_ms=np.repeat([20, 21, 22, 23], 96))
    files = write(tmp_path, *(part for _, part in table.groupby("gust_ms")))
    [note] = [note for note in joined(files).assumptions if "gusts" in note]
    assert note.startswith("In w.csv") and "23 m/s" in note


def test_a_pattern_that_matches_nothing_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no weather file"):
        weather_files(tmp_path / "*.csv")


def test_real_months(shared_data):
    files = weather_files(shared_data / "danger/formats/eccc/hourly_kamloops_*.csv")
    apart = pd.concat([read_weather(file).table for file in files], ignore_index=True)
    assert len(files) == 2 and joined(files).table["temperature_c"].equals(apart["temperature_c"])
