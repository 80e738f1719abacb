import json
import zipfile

import numpy as np
import pyogrio
import pytest
import shapely
from hypothesis import example, given, settings
from hypothesis import strategies as st
from rasterio.crs import CRS
from scipy.ndimage import label

from emberline.geo.rasterise import wall
from emberline.geo.vector import read_layers
from emberline.runtime.errors import InputError

RING = [[0, 0], [1, 0], [1, 1], [0, 0]]


def read_shapes(path, crs=None):
    return [shape for layer in read_layers(path, crs) for shape in layer.shapes()]


def after_a_good_one(path, geometry):
    features = [
        {"type": "Feature", "properties": {}, "geometry": each}
        for each in ({"type": "Polygon", "coordinates": [RING]}, geometry)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def geojson(path, geometry, **properties):
    feature = {"type": "Feature", "properties": properties, "geometry": geometry}
    path.write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    return path


def shapefile(path, crs):
    line = shapely.LineString([(400_000, 5e6), (401_000, 5e6)])
    pyogrio.raw.write(
        str(path), shapely.to_wkb([line]), [], [], geometry_type="LineString", crs=crs
    )
    return path


@pytest.mark.parametrize("name", ["a", 'The "east" flank', "l'été \\ 1.5; x", "a\\", ""])
def test_every_folder_of_a_kml_is_read(tmp_path, name):
    folder = "<Folder><name>{}</name><Placemark><name>{}</name>{}</Placemark></Folder>"
    point = "<Point><coordinates>10,45,0</coordinates></Point>"
    line = "<LineString><coordinates>10,45 10.1,45</coordinates></LineString>"
    body = folder.format(name, "Spot", point) + folder.format(name, "2024-08-01 14:30", line)
    box = "<north>46</north><south>44</south><east>11</east><west>9</west>"
    picture = f"<Icon><href>a.png</href></Icon><LatLonBox>{box}</LatLonBox>"
    body += f"<GroundOverlay>{picture}</GroundOverlay>"
    file = tmp_path / "fire.kml"
    file.write_text(
        f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{body}</Document></kml>', "utf-8"
    )
    found = [(shape.geometry.geom_type, shape.time) for shape in read_shapes(file)]
    assert found == [("Point", None), ("LineString", "2024-08-01 14:30")]


def test_a_shapefile_is_found_deep_in_a_zip(tmp_path):
    shapefile(tmp_path / "line.shp", "EPSG:32612")
    with zipfile.ZipFile(tmp_path / "fire.zip", "w") as archive:
        for part in tmp_path.glob("line.*"):
            archive.write(part, f"export/day 1/{part.name}")
        archive.writestr("__MACOSX/export/._line.shp", "not a shapefile")
    (shape,) = read_shapes(tmp_path / "fire.zip")
    assert (shape.geometry.length, shape.crs.to_epsg()) == (1000, 32612)


def test_a_bow_tie_keeps_both_halves(tmp_path):
    ring = [[0, 0], [2, 2], [2, 0], [0, 2], [0, 0]]
    shapes = read_shapes(
        geojson(tmp_path / "a.geojson", {"type": "Polygon", "coordinates": [ring]})
    )
    assert [shape.geometry.area for shape in shapes] == [1, 1]


def test_a_missing_crs_is_asked_for(tmp_path):
    file = shapefile(tmp_path / "line.shp", "EPSG:32612")
    file.with_suffix(".prj").unlink()
    with pytest.raises(InputError, match=r"line\.shp has no coordinate reference system"):
        read_shapes(file)
    assert read_shapes(file, CRS.from_epsg(32611))[0].crs.to_epsg() == 32611


def test_a_shapefile_that_is_cut_short_is_refused(tmp_path):
    file = shapefile(tmp_path / "line.shp", "EPSG:32612")
    file.write_bytes(file.read_bytes()[:-8])
    with pytest.raises(InputError, match="cut short"):
        read_shapes(file)


def test_a_stated_crs_replaces_only_one_that_cannot_be_true(tmp_path):
    wrong, stated = shapefile(tmp_path / "wrong.shp", "EPSG:4326"), CRS.from_epsg(32611)
    with pytest.raises(InputError, match="said to be in degrees"):
        read_shapes(wrong)
    assert read_shapes(wrong, stated)[0].crs == stated
    assert read_shapes(shapefile(tmp_path / "right.shp", "EPSG:32612"), stated)[0].crs != stated


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"type": "FeatureCollection", "features": []}', "holds no points"),
        ('{"type": "FeatureCollection", "feat', "cannot be read"),
        ('{"type": "Point", "coordinates": [47.2, -113.4]}', "swapped"),
    ],
)
def test_a_bad_file_gets_its_cause(tmp_path, text, cause):
    (tmp_path / "bad.geojson").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_shapes(tmp_path / "bad.geojson")


@pytest.mark.parametrize(
    "geometry",
    [
        {"type": "Polygn", "coordinates": [RING]},
        {"type": "Polygon", "coordinates": RING},
        {"type": "MultiPolygon", "coordinates": [[RING], RING]},
        {"type": "LineString", "coordinates": [["0", "0"], ["1", "1"]]},
        {"type": "LineString", "coordinates": [[0, 0], [1], [2, 2]]},
        {"type": "Point", "coordinates": [float("nan"), 1]},
        {"type": "GeometryCollection", "geometries": [{"type": "Point"}]},
    ],
)
def test_a_malformed_geometry_is_not_lost_among_good_ones(tmp_path, geometry):
    with pytest.raises(InputError, match="feature 2 is malformed"):
        read_shapes(after_a_good_one(tmp_path / "fire.geojson", geometry))


@pytest.mark.parametrize("geometry", [None, {"type": "Polygon", "coordinates": []}])
def test_a_feature_may_have_no_shape(tmp_path, geometry):
    assert len(read_shapes(after_a_good_one(tmp_path / "fire.geojson", geometry))) == 1


places = st.one_of(st.floats(6, 14), st.integers(12, 28).map(lambda half: half / 2))
angles = st.one_of(st.floats(0, 180), st.sampled_from([0, 45, 90, 135]))


@settings(max_examples=150)
@given(places, places, angles, st.sampled_from([0, 0.01]))
@example(10, 10, 45, 0)
def test_no_step_crosses_a_wall_and_it_stays_thin(x, y, angle_deg, half_width):
    along = np.array([np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))]).round(12)
    line = shapely.LineString([(x, y) - 40 * along, (x, y) + 40 * along])
    barrier = line.buffer(half_width) if half_width else line
    closed = np.isfinite(wall([barrier], [0], (20, 20)))
    rows, columns = np.indices((20, 20)) + 0.5
    side = (columns - x) * along[1] - (rows - y) * along[0]
    regions, _ = label(~closed, np.ones((3, 3)))
    assert set(regions[side > 0.01]) & set(regions[side < -0.01]) <= {0}
    assert np.abs(side[closed]).max() < 1.25


def test_the_earliest_of_two_walls_wins_where_they_cross():
    lines = shapely.linestrings([[(0, 2.5), (5, 2.5)], [(2.5, 0), (2.5, 5)]])
    cells = wall(list(lines), [60, 900], (5, 5))
    assert (cells[2, 2], cells[0, 2], cells[0, 0]) == (60, 900, np.inf)
