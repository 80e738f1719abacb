import csv

import numpy as np
import pandas as pd
import pypdf
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapely import LineString, Point, box

import emberline as em
from emberline.runtime.errors import InputError
from emberline.spread.results import ground_kinds
from emberline.spread.results.reach import farthest_m
from emberline.spread.results.stored_forecast import StoredForecast
from emberline.spread.threats.exposure import cells_under, exposure_of
from emberline.spread.threats.one_place import surroundings_of

from .conftest import BUILT, GRASS, Plain


def rated(fire):
    return fire.threats.table.set_index("name")


def test_a_point_on_fuel_has_its_cells_figures_and_the_likeliest_comes_first(plain):
    cells = {f"at {column}": (50, column) for column in (150, 60, 30, 90, 3)}
    points = {name: Point(column + 0.5, row + 0.5) for name, (row, column) in cells.items()}
    fire = plain.forecast(points, members=20)
    table = rated(fire)
    assert table["probability"].is_monotonic_decreasing and table["probability"].nunique() > 3
    for name, cell in cells.items():
        layers = fire.probability, fire.arrival_early_min, fire.arrival_median_min
        found = table.loc[name, ["probability", "early_min", "median_min"]].tolist()
        assert found == pytest.approx([layer[cell] for layer in layers], nan_ok=True)


def test_a_town_is_reached_at_its_edge_but_a_city_not_all_at_once(plain):
    plain.fuel[40:61, 50:158] = BUILT
    plain.fuel[49:52, 57:60] = GRASS
    homes = {"edge": Point(51, 50), "in a park": Point(58.5, 50.5), "far side": Point(150, 50)}
    fire = plain.forecast(homes | {"town": box(53, 45, 60, 55)}, hours=1.2)
    table, at_edge = rated(fire), fire.arrival_min[50, 49]
    assert not fire.burned[40:61, 50:].any()
    assert table.loc[["edge", "in a park", "town"], "early_min"].tolist() == pytest.approx(
        [at_edge] * 3
    )
    assert table.loc["far side", "probability"] == 0
    assert table.loc["in a park", "fuel_distance_m"] == pytest.approx(270, abs=45)


def test_a_home_at_a_towns_edge_and_a_road_through_it_are_no_safer_than_the_town(plain):
    plain.fuel[30:71, 50:60] = BUILT
    shapes = {"in": Point(59.5, 50.5), "beside": Point(60.5, 50.5)}
    shapes["through"] = LineString([(55, 50), (150, 50)])
    fire = plain.forecast(shapes, hours=1)
    assert not fire.burned[:, 60:].any()
    assert rated(fire)["early_min"].tolist() == pytest.approx([fire.arrival_min[50, 49]] * 3)


@pytest.mark.parametrize("rows", ["Ash,{0}\nLost,,\nElm,{0}\n", "Ash,{0}\nElm,{0}\nLost,,\n"])
def test_a_row_with_no_place_is_warned_of(plain, tmp_path, rows):
    place = "{},{}".format(*plain.grid.lon_lat(50, 30))
    (tmp_path / "a.csv").write_text("name,lon,lat\n" + rows.format(place))
    assert any("Lost" in warning for warning in plain.forecast(tmp_path / "a.csv").warnings)


def test_a_feature_with_no_geometry_is_warned_of(plain, tmp_path):
    assets = plain.assets({"Ash": Point(30, 50), "Lost": None})
    assets.to_file(tmp_path / "a.gpkg")
    for given_as in assets, tmp_path / "a.gpkg":
        assert any(
            "no geometry, and are not rated: 1" in w for w in plain.forecast(given_as).warnings
        )


def test_a_table_of_names_and_wkt_needs_no_number(plain, tmp_path):
    assets = plain.assets({"Ash": Point(30.5, 50.5), "Lane": LineString([(40.5, 0), (40.5, 99)])})
    assets.to_crs(4326).to_csv(tmp_path / "a.csv", index=False)
    early_min = [rated(plain.forecast(each))["early_min"] for each in (assets, tmp_path / "a.csv")]
    assert early_min[0].notna().all() and early_min[0].equals(early_min[1])


def test_a_named_place_far_from_the_fire_gets_its_line_on_a_large_landscape(plain, monkeypatch):
    asked = {"lead_hours": 0.05, "hours": 0.05, "trigger_for": ["far"]}
    whole = plain.forecast({"far": Point(150, 50)}, **asked)
    for name, cells in (
        ("_READ_WHOLE_CELLS", 1),
        ("_FIRST_MARGIN_CELLS", 30),
        ("_CLEARANCE_CELLS", 1),
    ):
        monkeypatch.setattr(f"emberline.spread.forecasting.{name}", cells)
    (line,) = plain.forecast({"far": Point(150, 50)}, **asked).threats.triggers
    assert line.zone.equals(whole.threats.triggers[0].zone)


def test_several_files_are_all_rated_by_whatever_they_call_a_name(plain):
    towns = plain.assets({"Ash": Point(30, 50)}).rename(columns={"name": "TOWN_NAME"})
    roads = plain.assets({"A1": LineString([(40, 0), (40, 99)])})
    assert rated(plain.forecast([towns, roads]))["kind"].to_dict() == {"Ash": "place", "A1": "road"}


def test_a_trigger_line_allows_for_the_weather_of_a_few_members(plain, tmp_path):
    times = pd.date_range(plain.start, periods=3, freq="h")
    members = [
        pd.DataFrame({"time": times, "member": k, "wind_speed_ms": speed, "wind_from_deg": source})
        for k, (speed, source) in enumerate([(2, 270)] * 7 + [(9, 0)] * 3)
    ]
    given = {"lead_hours": 0.2, "hours": 0.3, "members": 10, "wind_speed": None, "wind_from": None}
    tops = []
    for weather in (members[-1].drop(columns="member"), pd.concat(members)):
        fire = plain.forecast({"far": Point(140, 95)}, weather=weather, brief=True, **given)
        assert rated(fire)["probability"].item() == 0
        tops.append(fire.threats.triggers[0].zone.bounds[3] - (plain.grid.transform @ (0, 95))[1])
    assert tops[1] == pytest.approx(tops[0], rel=0.2)
    fire.write(tmp_path)
    assert "N 32" in pypdf.PdfReader(tmp_path / "briefing.pdf").pages[0].extract_text()


def test_with_no_laws_a_line_is_as_far_off_as_the_early_fire_runs(plain):
    fire = plain.forecast({"far": Point(140, 50)}, engine="automaton", lead_hours=2, members=10)
    left = fire.threats.triggers[0].zone.bounds[0]
    run_m = farthest_m(np.isfinite(fire.arrival_early_min), fire.fire.alight, plain.grid)
    assert run_m > 60 and (plain.grid.transform @ (140, 0))[0] - left == pytest.approx(
        run_m, abs=45
    )


def test_a_burn_period_that_covers_the_run_changes_nothing_for_a_fire_with_a_past(plain):
    outlines = plain.assets({k: box(10, 45, 20 + 8 * k, 55) for k in range(2)}).drop(columns="name")
    outlines["time"] = ["2026-08-01T20:30-07:00", plain.start]
    weather = {"wind_speed": "6m/s", "wind_from": 270, "start": plain.start, "members": 1}
    usual, paused = (
        em.forecast(plain.landscape(), outlines, hours=1, burn_period=period, **weather).burned_ha
        for period in (None, "22:30-06:00")
    )
    assert paused == pytest.approx(usual)


def test_a_town_of_several_points_is_reached_with_any_of_them(plain):
    plain.fuel[40:61, 50:70] = BUILT
    town = shapely.MultiPoint([(60, 50), (150, 2), (155, 2)])
    assert rated(plain.forecast({"town": town}))["probability"].item() == 1


def test_a_road_does_not_join_two_towns(plain):
    plain.fuel[46:55, 40:49] = plain.fuel[20:29, 40:49] = plain.fuel[20:55, 44] = BUILT
    table = rated(plain.forecast({"hit": Point(44, 50), "aside": Point(44, 27)}, hours=0.8))
    assert table["probability"].to_dict() == {"hit": 1, "aside": 0}


def test_a_road_is_one_row_and_is_cut_where_the_head_meets_it(plain):
    plain.fuel[:, 60] = BUILT
    pieces = plain.assets({k: LineString([(60.5, k), (60.5, k + 20)]) for k in range(0, 100, 20)})
    fire = plain.forecast(pieces.assign(name="Main Road"))
    (road,) = fire.to_pandas().to_dict("records")
    assert (road["longitude"], road["latitude"]) == pytest.approx(
        plain.grid.lon_lat(50.5, 60.5), abs=2e-5
    )
    assert fire.arrival_min[50, 57] < rated(fire)["early_min"].item() <= fire.arrival_min[50, 59]
    assert road["arrival_early"].startswith("2026-08-01T23:") and road["kind"] == "road"


def test_a_wide_thing_is_likelier_than_any_point_of_it(plain):
    """The members' heads meet it in different places."""
    fire = plain.forecast(
        {"line": LineString([(80.5, 0), (80.5, 101)])}, members=40, wind_speed="9m/s"
    )
    assert rated(fire)["probability"].item() > fire.probability[:, 80].max() + 0.04


def test_what_cannot_be_rated_is_blank_and_warned_of(plain):
    plain.fuel[:5, 150:] = -9999
    fire = plain.forecast({"lit": Point(20.5, 50.5), "off": Point(-9, 0), "hole": Point(155, 2)})
    table = fire.to_pandas().set_index("name")
    assert table.loc["lit", "arrival_early"] == "2026-08-01T22:30:00-07:00"
    assert table["probability"].isna().to_dict() == {"lit": False, "off": True, "hole": True}
    assert sum("does not make them safe" in warning for warning in fire.warnings) == 2


def test_a_fought_forecast_says_what_the_unfought_fire_reaches(plain):
    places = {"ahead": Point(45, 50), "behind": Point(2, 5)}
    table = rated(plain.forecast(places, fought=True, model="default", members=10))
    assert table["reached_if_unfought"].to_dict() == {"ahead": True, "behind": False}


def test_when_here_goes_by_the_same_rule(plain, tmp_path):
    plain.fuel[40:61, 50:70] = BUILT
    fire = plain.forecast({"home": Point(60.5, 50.5)})
    fire.write(tmp_path / "run")
    stored = StoredForecast(tmp_path / "run")
    around = surroundings_of(stored, stored.cell_at(*plain.grid.lon_lat(50.5, 60.5)))
    assert around.values(stored, "arrival").min() == pytest.approx(rated(fire)["early_min"].item())


def test_the_file_keeps_names_as_text_and_a_table_of_places_reads_as_shapes_do(plain, tmp_path):
    shapes = {"=1+1": Point(30, 50), 'Água, "Alta"': Point(40, 50), "": Point(150, 5)}
    lon, lat = plain.assets(shapes).to_crs(4326).get_coordinates().to_numpy().T
    pd.DataFrame({"NAME": [*shapes], "Lat": lat, "Lon": lon}).to_csv(
        tmp_path / "a.csv", sep=";", index=False
    )
    fire = plain.forecast(tmp_path / "a.csv")
    fire.write(tmp_path / "run")
    with (tmp_path / "run" / "threats.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["name"] for row in rows] == ["'=1+1", 'Água, "Alta"', "Building 3"]
    assert [bool(row["arrival_median"]) for row in rows] == [True, True, False]
    assert fire.to_pandas()["probability"].equals(plain.forecast(shapes).to_pandas()["probability"])


def test_a_fire_lit_on_a_trigger_line_gives_the_lead_time_and_the_line_lies_upwind(plain):
    town = {"town": Point(130.5, 50.5)}
    fire = plain.forecast(town, lead_hours=0.25, hours=0.5)
    zone = fire.trigger_lines().geometry.item()
    line = shapely.transform(
        zone, lambda xy: np.column_stack(~plain.grid.transform @ xy.T)
    ).boundary
    left, _, right, _ = line.bounds
    assert 130.5 - left > 3 * (right - 130.5)
    for lit in shapely.get_coordinates(line.interpolate(np.linspace(0, 0.9, 6), normalized=True)):
        assert not rated(plain.forecast(town, lit=lit, hours=0.5))["early_min"].item() < 15


@pytest.mark.parametrize("settings", [{}, {"engine": "automaton"}])
def test_the_forecasts_own_members_cross_the_line_a_lead_time_ahead(plain, settings):
    town, hours = {"town": Point(50.5, 50.5)}, 24 if settings else 3
    fire = plain.forecast(town, lead_hours=0.2, members=20, hours=hours, **settings)
    (trigger,), table = fire.threats.triggers, rated(fire)
    assert trigger.early_min <= table["early_min"].item() - 12
    assert trigger.probability >= table["probability"].item() > 0


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"assets": {"far": Point(-500, 0)}}, "lies on the landscape"),
        ({"lead_hours": 1}, "--assets"),
        ({"assets": {"a": Point(9, 9)}, "lead_hours": 3}, "more --hours"),
        ({"assets": {"a": Point(9, 9)}, "lead_hours": 1, "trigger_for": "b"}, "called 'b'"),
        ({"assets": {"a": Point(9, 9)}, "trigger_for": "a"}, "--lead-hours"),
    ],
)
def test_what_cannot_be_answered_is_refused(plain, settings, said):
    with pytest.raises(InputError, match=said):
        plain.forecast(**settings)


@given(st.integers(0, 10_000))
def test_a_shape_has_the_cells_that_it_touches_and_a_fire_around_it_reaches_it(seed):
    random, grid = np.random.default_rng(seed), Plain.grid.window(slice(0, 30), slice(0, 30))
    corners = np.column_stack(grid.transform @ random.uniform(-3, 33, (2, 4)))
    corners[0] = grid.transform @ random.uniform(5, 25, 2)
    shapes = np.array([Point(corners[0]), LineString(corners), shapely.Polygon(corners)])
    for owner, cell in zip(*cells_under(shapes, grid), strict=True):
        row, column = divmod(int(cell), 30)
        own = grid.window(slice(row, row + 1), slice(column, column + 1)).footprint
        assert own.distance(shapes[owner]) < 1e-6
    kinds = np.kron(random.integers(0, 2, (8, 8)), np.ones((3, 3))) * random.choice([1, 2, 3])
    kinds = np.pad(kinds.astype(np.uint8), 3)
    exposure = exposure_of(shapes, kinds, grid)
    assert all((kinds.flat[exposure.cells_of(k)] == ground_kinds.FUEL).any() for k in range(3))


@given(st.integers(0, 10_000))
def test_a_home_in_a_town_answers_to_the_fuel_at_its_edge_within_range(seed):
    """Against a search of every cell."""
    random, grid = np.random.default_rng(seed), Plain.grid
    (top, left), (bottom, right) = random.integers(1, 40, 2), random.integers(60, (100, 159))
    kinds, edge = np.zeros(grid.shape, np.uint8), np.zeros(grid.shape, bool)
    edge[top - 1 : bottom + 1, left - 1 : right + 1] = kinds[top:bottom, left:right] = 1
    row, column = (
        random.integers(np.add((top, left), 2), np.subtract((bottom, right), 2)) // 3 * 3 + 1
    )
    home = np.array([Point(grid.transform @ (column + 0.5, row + 0.5))])
    rows, columns = np.indices(grid.shape)
    distance_m = np.hypot((rows - row) * grid.cell_height_m, (columns - column) * grid.cell_width_m)
    nearest_m = distance_m[edge & (kinds == 0)].min()
    exposure, range_m = exposure_of(home, kinds, grid), max(2 * nearest_m, 850)
    found = np.isin(rows * 160 + columns, exposure.cells_of(0)) & (kinds == 0)
    is_sure = np.abs(distance_m - range_m) > 0.01
    assert (found == (edge & (kinds == 0) & (distance_m <= range_m)))[is_sure].all()
    assert exposure.fuel_distance_m == pytest.approx(nearest_m)


def test_members_that_stall_are_warned_of(plain):
    """This grass goes out at 15% moisture, which the damper members pass."""
    assert not any("stall" in warning for warning in plain.forecast(members=20).warnings)
    fire = plain.forecast(members=20, dead_moisture="14,14,14", hours=4)
    assert any("members stall near the start" in warning for warning in fire.warnings)


def test_the_rate_at_the_head_is_the_laws_and_is_the_arrivals_slope_on_the_flanks(plain):
    fire = plain.forecast()
    law = em.fire_behaviour("GR4", wind_speed_ms=6)["spread_rate"]
    assert law.attrs["units"] == "m/min"
    assert fire.spread_rate_m_min[50, 60] == pytest.approx(float(law), rel=0.01)
    by_slope = 1 / np.hypot(*np.gradient(fire.arrival_min, 30))
    assert np.nanmedian(np.abs(fire.spread_rate_m_min / by_slope - 1)) < 0.05
    assert np.nanmin(fire.spread_rate_m_min) < 0.2 * law and np.nanmax(fire.fire_type) == 1
    assert fire.spotting_distance_m[50, 60] > 0 == fire.spotting_distance_m[50, 19]
