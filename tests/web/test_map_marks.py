"""What the server gives the map to draw besides the fire, and the styles that QGIS gets."""

import base64
import io
import json
import os
import subprocess
import zipfile
import zlib
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
import shapely
from PIL import Image, ImageColor

from emberline.geo.grid import MapGrid
from emberline.geo.raster import write_raster
from emberline.geo.vector import Shape
from emberline.report.forecast_overlay import overlay
from emberline.report.line_overlay import line_overlay
from emberline.runtime.errors import InputError
from emberline.spread.results.stored_forecast import StoredForecast
from emberline.web.base_map import base_map_of

from .serving import GRID, START, forecast, place, ring, served, shapes_at, write_plain

DEBIANS_QGIS = Path("/usr/lib/python3/dist-packages/qgis").is_dir() and "/usr/bin/python3"
QGIS = os.environ.get("EMBERLINE_QGIS_PYTHON") or DEBIANS_QGIS


def barrier(kind, cells):
    return Shape(kind([GRID.transform @ (x + 0.5, y + 0.5) for y, x in cells]), GRID.crs)


@pytest.mark.parametrize(
    ("shape", "passed", "rows"),
    [
        (barrier(shapely.LineString, [(0, 60), (159, 60)]), 0.39, 10),
        (barrier(shapely.Polygon, [(0, 58), (0, 62), (159, 62), (159, 58)]), 0.39, 10),
        (barrier(shapely.LineString, [(0, 60), (65, 60)]), 0, 0),
        (barrier(shapely.LineString, ring(90, 42, 3)), 0, 0),
        (barrier(shapely.LineString, [(0, 150), (159, 150)]), None, 0),
    ],
    ids=["line", "strip", "held stretch", "ring round a village", "far off"],
)
def test_a_barrier_is_passed_where_members_burn_on_both_sides(tmp_path, shape, passed, rows):
    """Embers land 150 m beyond column 60, on ten rows."""
    chances = np.zeros(GRID.shape, np.float32)
    chances[50:110, 30:58], chances[70:80, 66:90], chances[87:94, 39:46] = 1, 0.39, 0
    tags = {"START_TIME": START, "END_TIME": START}
    write_raster(tmp_path / "probability.tif", chances, GRID, GRID, name="", tags=tags)
    found = line_overlay(StoredForecast(tmp_path), [shape])
    assert (found.reached, found.passed) == ((0, 0) if passed is None else (1, passed))
    lines = shapely.from_geojson(json.dumps(found.stretches))
    south_to_north_m = np.nan_to_num(lines.bounds[3] - lines.bounds[1]) * 111_000
    assert south_to_north_m == pytest.approx(30 * rows, abs=31)


def test_a_lone_burnt_cell_shows_where_a_pixel_holds_many(tmp_path):
    grid = MapGrid(GRID.crs, GRID.transform, (40, 4000))
    minutes = np.full(grid.shape, np.nan, np.float32)
    minutes[np.arange(40), 101 * np.arange(40)] = np.arange(40)
    tags = {"START_TIME": START, "END_TIME": START.replace("T13", "T14")}
    layers = {"arrival": minutes, "arrival_early": minutes, "probability": np.sign(minutes + 1)}
    for name, values in layers.items():
        write_raster(tmp_path / f"{name}.tif", values, grid, grid, name="", tags=tags)
    shown = overlay(StoredForecast(tmp_path))
    layer = shown.layers["arrival"]
    pixels = np.unique(np.frombuffer(zlib.decompress(base64.b64decode(layer.data)), "<u2"))
    assert shown.width < grid.shape[1] / 3
    assert pixels[:-1] * layer.step == pytest.approx(np.arange(40))


def test_a_file_of_lines_keeps_its_widths_on_the_way_through_the_page(client, workspace):
    stated = [{"width_ft": 100}, {"holds": "yes", "time": START}, {}]
    lines = [(fields, [(0, 60 + k), (159, 60 + k)]) for k, fields in enumerate(stated)]
    (workspace / "lines.geojson").write_text(shapes_at(*lines))
    read = [each["properties"] for each in client.ask("barriers", path="lines.geojson")["features"]]
    assert [(each.get("width_m"), each.get("holds"), bool(each["time"])) for each in read] == [
        (pytest.approx(30.48), None, False),
        (None, True, True),
        (None, None, False),
    ]


def test_a_view_has_only_its_own_roads_and_names(client, workspace):
    assets = [
        ({"name": "Mill Road", "class": "primary"}, [(10, 0), (10, 199)]),
        ({"class": "track"}, [(20, 10), (30, 10)]),
        ({"name": "Ash"}, [(30, 30)]),
        ({"name": "Birch"}, [(150, 150)]),
        ({}, [(31, 31)]),
    ]
    (workspace / "assets.geojson").write_text(shapes_at(*assets))

    def view(south_west, north_east):
        sides = zip(
            ("west", "south", "east", "north"), place(*south_west) + place(*north_east), strict=True
        )
        return client.ask("landscape/places", path="plain", assets="assets.geojson", **dict(sides))

    near = view((50, 0), (0, 50))
    assert [name["text"] for name in near["names"]] == ["Ash", "Mill Road"]
    assert near["names"][1]["place"] == pytest.approx(place(10, 25), abs=5e-4)
    assert [len(near[kind]) for kind in ("roads", "minor_roads", "buildings")] == [1, 1, 1]
    assert not any(view((100, 60), (60, 100)).values())


def test_only_the_page_may_load_pictures_and_only_from_the_base_map(
    workspace, monkeypatch, uncalled
):
    def picture_sources(route):
        with served(workspace) as client:
            policy = client.get(route).headers["Content-Security-Policy"]
        assert policy.count("http") <= 1
        return policy.partition("img-src ")[2].partition(";")[0].split()[2:]

    assert picture_sources("/") == ["https://tile.openstreetmap.org"]
    monkeypatch.setenv("EMBERLINE_BASE_MAP_URL", f"http://{uncalled}/{{z}}/{{y}}/{{x}}?key=k")
    monkeypatch.setenv("EMBERLINE_BASE_MAP_CREDIT", "The county")
    assert (picture_sources("/"), picture_sources("/api/files")) == ([f"http://{uncalled}"], [])
    monkeypatch.setenv("EMBERLINE_BASE_MAP_URL", "none")
    assert picture_sources("/") == []


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("https://{s}.map.example/{z}/{x}/{y}.png", "no address of tiles"),
        ("https://map.example/wms", "no address of tiles"),
        ("https://map.example/{z}/{x}/{y}.png", "needs EMBERLINE_BASE_MAP_CREDIT"),
    ],
)
def test_a_base_map_needs_one_host_and_a_credit(url, cause):
    with pytest.raises(InputError, match=cause):
        base_map_of({"EMBERLINE_BASE_MAP_URL": url})


@pytest.fixture(scope="module")
def downloaded(tmp_path_factory):
    """A run's GIS files, and the legends that the page draws it by."""
    workspace, out = (tmp_path_factory.mktemp(name) for name in ("workspace", "downloaded"))
    write_plain(workspace / "plain")
    with served(workspace) as client:
        run = client.work("runs", forecast())["run"]
        zipfile.ZipFile(io.BytesIO(client.get(f"/api/run/zip?path={run}").content)).extractall(out)
        return out, client.ask("run/overlay", path=run)["legends"]


def styled(raster):
    """Its values, and their colours as a discrete ramp gives them: the first item not below."""
    with rasterio.open(raster) as file:
        values = file.read(1, masked=True)
    ramp = ElementTree.parse(raster.with_suffix(".qml")).find(".//colorrampshader")
    assert ramp.get("colorRampType") == "DISCRETE"
    colours = [(*ImageColor.getrgb(item.get("color")), int(item.get("alpha"))) for item in ramp]
    classes = np.searchsorted([float(item.get("value")) for item in ramp], values.filled(0))
    return values, np.array([*colours, (0, 0, 0, 0)])[np.where(values.mask, -1, classes)]


def test_the_styles_colour_all_of_the_fire_as_the_page_does(downloaded):
    folder, legends = downloaded
    rasters = [file for file in folder.glob("*.tif") if file.with_suffix(".qml").exists()]
    assert {"arrival", "probability", "flame_length", "burned"} <= {file.stem for file in rasters}
    for raster in rasters:
        values, colours = styled(raster)
        is_fire = values.filled(0) > 0 if raster.stem in ("burned", "probability") else ~values.mask
        assert np.array_equal(colours[..., 3] > 0, is_fire), raster.name
        if legend := legends.get(raster.stem):
            classes = np.searchsorted(np.float32(legend["bounds"][1:]), values.data[is_fire])
            on_page = np.array([*map(ImageColor.getrgb, legend["colours"])])[classes]
            assert np.array_equal(colours[is_fire][:, :3], on_page), raster.name


@pytest.mark.skipif(not QGIS, reason="install python3-qgis, or set EMBERLINE_QGIS_PYTHON")
def test_qgis_itself_loads_the_styles_and_draws_those_colours(downloaded, tmp_path):
    folder = downloaded[0]
    subprocess.run(
        [QGIS, Path(__file__).with_name("draw_in_qgis.py"), folder, tmp_path], check=True
    )
    drawn = {file.stem: np.array(Image.open(file), int) for file in tmp_path.glob("*.png")}
    assert len(drawn) == len([*folder.glob("*.qml")])
    outlines = drawn.pop("perimeters.gpkg")
    solid = outlines[outlines[..., 3] == 255][:, :3]
    assert len(solid) and np.abs(solid - (122, 12, 46)).max() <= 2
    for name, picture in drawn.items():
        colours = styled(folder / name)[1]
        assert np.array_equal(picture[..., 3] > 0, is_fire := colours[..., 3] > 0), name
        assert np.abs(picture - colours)[is_fire][:, :3].max(initial=0) <= 2, name
