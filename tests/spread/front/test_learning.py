"""Training an edge model, calibrating a fire, and hotspots as perimeters."""

import json

import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely
from scipy.ndimage import gaussian_filter
from scipy.special import ndtr

from emberline.runtime.errors import InputError
from emberline.spread import calibration, edge_training
from emberline.spread.edge_factors import _smoothed_slope
from emberline.spread.edge_model import default_model, steered
from emberline.spread.edge_training import Lesson
from emberline.spread.forecasting import Method
from emberline.spread.growth import Growth, read_growths
from emberline.spread.hotspots import hotspot_outlines, read_hotspots
from emberline.spread.layers import LandscapeLayers
from emberline.spread.members import Member
from emberline.spread.model_file import load_model
from emberline.spread.outlines import outline_cells, read_outline
from emberline.spread.scores import compare
from emberline.weather.options import WeatherOptions


def grown(scene, member):
    burned = np.zeros_like(scene.fire.alight)
    burned.flat[scene.front(spotting=False).burn(member).cells] = True
    return Growth(scene, burned & ~scene.fire.alight, ~scene.fire.alight)


def rows(model, lesson, reach):
    factors = lesson.edge[0] | {"reach": np.full(len(lesson.edge[1]), reach)}
    return np.column_stack([factors[name] for name in model.factors])


def test_calibration_finds_a_wind_that_was_wrong(plain):
    scene = plain.scene(np.full((121, 121), 102), 3, [(6, 270)] * 3)
    fit = calibration.fit_growth(grown(scene, Member(wind_veer_deg=35)), Method(None))
    assert fit.sorensen_before < 0.7 and fit.sorensen_after > 0.93
    assert np.mean(fit.correction.wind_veer_deg[1:-1]) == pytest.approx(35, abs=8)
    assert 0 < calibration.carried([fit]).wind_veer_deg[0] < 20


def test_the_edge_s_normals_are_those_of_scipy_s_blur():
    cells, sigmas = np.random.default_rng(0).random((9, 40)) < 0.5, np.array([3.0, 1.4])
    for axis, order in enumerate([(1, 0), (0, 1)]):
        expected = gaussian_filter(cells.astype(float), sigmas, order, mode="constant")
        assert _smoothed_slope(cells, sigmas, axis) == pytest.approx(expected)


def test_an_edge_model_learns_how_much_of_the_yardstick_an_edge_went(plain, monkeypatch):
    monkeypatch.setattr(edge_training, "CHOICES", {})
    monkeypatch.setattr(edge_training, "TRIAL_MEMBERS", 2)
    outlined = np.hypot(*(np.indices((241, 241)) - 120)) <= 40
    lessons = []
    for humidity_pct, share in (15, 0.7), (55, 0.2):
        air = np.full(12, float(humidity_pct))
        fuel = np.full(outlined.shape, 104)
        scene = plain.scene(fuel, 12, [(3, 270)] * 12, outlined=outlined, humidity_pct=air)
        speed_ms = np.exp(Lesson("", grown(scene, Member())).factors.fuel_speed[0])
        member = Member(rate_scale=share * edge_training.YARDSTICK_MS / speed_ms)
        lessons.append(Lesson(str(share), grown(scene, member)))
    model = edge_training.train_edge_model(lessons)
    for lesson, share in zip(lessons, (0.7, 0.2), strict=True):
        ahead = lesson.edge[0]["downwind"] > 0.5
        far, at_all = (model.probability(rows(model, lesson, reach))[ahead] for reach in (1, 0))
        assert far.mean() == pytest.approx(share, abs=0.15)
        assert at_all.min() > 0.85


def test_an_edge_model_learns_which_side_of_a_fire_is_out(plain, monkeypatch):
    monkeypatch.setattr(edge_training, "CHOICES", {})
    monkeypatch.setattr(edge_training, "TRIAL_MEMBERS", 2)
    outlined = np.hypot(*(np.indices((161, 161)) - 80)) <= 40
    seen, other = (
        plain.scene(np.full(outlined.shape, 104), 6, [(3, from_deg)] * 6, outlined=outlined)
        for from_deg in (270, 0)
    )
    growth = grown(seen, Member(rate_scale=0.3))
    growth.observed[:, :80] = False
    front = steered(other.front(), edge_training.train_edge_model([Lesson("", growth)]))
    alight, rows = ndtr(front.steering.source_scores), front.sources // 161
    assert alight[rows > 110].min() > 0.8 and alight[rows < 50].max() < 0.2


def test_the_default_model_holds_no_row_of_its_data(shared_data):
    model = default_model()
    for name in ("arkadia_gr_2011", "ghilarza_it_2013", "felgar_pt_2013", "rice_ridge_us_2017"):
        folder = shared_data / "fires" / name
        for _, growth in read_growths(folder, LandscapeLayers(), WeatherOptions()):
            lesson = Lesson(name, growth)
            scaled = model.scaling.apply(
                np.vstack([rows(model, lesson, reach) for reach in (0, 1)])
            )
            assert np.abs(scaled[:, None] - model.expansion.centres).max(axis=2).min() > 1e-5


def test_spread_train_makes_an_edge_model_from_a_series(
    emberline, shared_data, tmp_path, monkeypatch
):
    monkeypatch.setattr(edge_training, "TRIAL_MEMBERS", 4)
    source, folder = shared_data / "fires" / "ghilarza_it_2013", tmp_path / "fire"
    folder.mkdir()
    for name in ("dem.tif", "fuel.tif", "weather.csv"):
        (folder / name).symlink_to(source / name)
    command = ("spread", "train", folder, "--kind", "edge", "--out", tmp_path / "edge.json")
    assert "no growth to learn from" in emberline(*command).err
    features = [
        feature
        for name in ("start_1", "observed_1", "observed_2")
        for feature in json.loads((source / f"{name}.geojson").read_text())["features"]
    ]
    collection = {"type": "FeatureCollection", "features": features}
    (folder / "perimeters.geojson").write_text(json.dumps(collection))
    assert emberline(*command).status == 0
    model = load_model(tmp_path / "edge.json")
    assert (model.kind, model.provenance["windows"]) == ("edge", 2)


def test_calibrate_never_sees_past_until_and_labels_a_hindcast(
    emberline, shared_data, tmp_path, monkeypatch
):
    monkeypatch.setattr(calibration, "GENERATIONS", 3)
    fire = shared_data / "fires" / "ghilarza_it_2013"

    def calibrate(out, names, *options):
        files = [part for name in names for part in ("--perimeters", fire / f"{name}.geojson")]
        return emberline(
            *("spread", "calibrate", fire, "--weather", fire / "weather.csv", *files),
            *("--members", 8, "--out", tmp_path / out, *options),
        )

    known = ["start_1", "observed_1"]
    assert "two times or more" in calibrate("one", known[:1]).err
    assert "This is a hindcast" in calibrate("hindcast", known).err
    assert "hindcast" not in calibrate("known", known, "--hours", 24).err
    until = ("--hours", 24, "--until", "2013-08-10T00:00Z")
    assert calibrate("cut", [*known, "observed_2"], *until).status == 0
    one, other = ((tmp_path / out / "arrival.tif").read_bytes() for out in ("known", "cut"))
    assert one == other
    assert pyogrio.read_info(tmp_path / "cut" / "observed.gpkg")["features"] == 2


def test_hotspots_of_one_fire_become_a_perimeter_for_each_pass(plain, tmp_path):
    grid = plain.grid((600, 600))
    ring = [(300 + 40 * np.sin(a), 200 + 40 * np.cos(a)) for a in np.linspace(0, 6.28, 20)]
    spots = [(300, 200, "0905", "n"), *((*cell, "2040", "h") for cell in ring)]
    spots += [(300, 290, "2041", "l"), (20, 580, "2041", "n"), (9000, 0, "0300", "n")]
    rows = [(*grid.lon_lat(row, column), "2026-08-01", *rest) for row, column, *rest in spots]
    names = ["longitude", "latitude", "acq_date", "acq_time", "confidence"]
    pd.DataFrame(rows, columns=names).to_csv(tmp_path / "firms.csv", index=False)
    first, second = hotspot_outlines(read_hotspots(tmp_path / "firms.csv"), grid, "firms.csv")
    assert (f"{first.time:%H:%M %Z}", f"{second.time:%H:%M}") == ("09:05 UTC", "20:40")
    assert first.geometry.area == pytest.approx(np.pi * 187.5**2, rel=0.1)
    assert second.geometry.area == pytest.approx(np.pi * (1200 + 160) ** 2, rel=0.05)
    assert shapely.covers(second.geometry, first.geometry)

    (tmp_path / "bad.csv").write_text(",".join(names) + "\n-117,54,2026-08-01,2590,n\n")
    with pytest.raises(InputError, match="row 2"):
        read_hotspots(tmp_path / "bad.csv")


def test_tubbs_first_pass_matches_the_hull_of_its_hotspots(shared_data):
    fire = shared_data / "fires" / "tubbs_us_2017"
    scenario, _ = read_growths(fire, LandscapeLayers(), WeatherOptions())[0]
    grid, folder = scenario.landscape.grid, shared_data / "spread" / "originals" / fire.name
    first, *_ = hotspot_outlines(read_hotspots(folder / "original" / "viirs_tubbs.shp"), grid, "")
    assert first.time.isoformat() == "2017-10-09T10:15:00+00:00"
    hull = read_outline(fire / "observed_1.geojson", grid)
    assert compare(outline_cells(first, grid), hull).sorensen > 0.9
