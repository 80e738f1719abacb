"""Input files of any size, made from a seed: for the manual's examples and the speed table."""

import json
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pyogrio.raw
import pyproj
import rasterio.features
import shapely
import xarray as xr
from affine import Affine
from PIL import Image
from scipy.ndimage import gaussian_filter, zoom
from scipy.signal import lfilter

GALLERY = Path(__file__).parents[2] / "docs" / "images"


@dataclass(frozen=True)
class Place:
    """A square of `side` by `side` cells around a point."""

    lon: float
    lat: float
    side: int
    seed: int = 0
    cell_m: float = 30

    @property
    def crs(self):
        return f"EPSG:{(32601 if self.lat >= 0 else 32701) + int((self.lon + 180) // 6)}"

    @property
    def centre(self):
        return np.array(pyproj.Proj(self.crs)(self.lon, self.lat))

    @property
    def half_m(self):
        return self.side * self.cell_m / 2

    @property
    def transform(self):
        x, y = self.centre
        return Affine(self.cell_m, 0, x - self.half_m, 0, -self.cell_m, y + self.half_m)

    def patches(self, *sizes):
        """Noise of unit spread, with features of each size in cells."""
        random, total = np.random.default_rng([self.seed, *sizes]), 0
        for size in sizes:
            coarse = gaussian_filter(random.standard_normal((3 * self.side // size + 3,) * 2), 1.5)
            total = total + size * zoom(coarse, size / 3, order=1)[: self.side, : self.side]
        return ((total - total.mean()) / total.std()).astype(np.float32)

    def outline(self, share):
        """A ragged fire that has run north-east from the centre, `share` of the way to the edge."""
        turn = np.linspace(0, 2 * np.pi, 200, endpoint=False)
        phases = np.random.default_rng(self.seed).uniform(0, 7, 3)
        ragged = 1 + 0.07 * np.sin(np.outer(turn, [3, 7, 16]) + phases).sum(axis=1)
        reach_m = share * self.half_m * ragged * 0.4 / (1 - 0.6 * np.cos(turn - np.pi / 4))
        return shapely.Polygon(self.centre + (reach_m * [np.cos(turn), np.sin(turn)]).T)

    def points(self, count, within=None):
        """Random positions on the square, or in a polygon."""
        random = np.random.default_rng([self.seed, count])
        found = shapely.points(self.centre + random.uniform(-1, 1, (500 * count, 2)) * self.half_m)
        return (found[shapely.contains(within, found)] if within else found)[:count]

    def in_degrees(self, shapes):
        move = pyproj.Transformer.from_crs(self.crs, 4326, always_xy=True).transform
        return shapely.transform(shapes, move, interleaved=False)

    def cells_in(self, shape):
        square = (self.side, self.side)
        return rasterio.features.rasterize([shape], square, transform=self.transform, dtype="uint8")

    def write_raster(self, path, *bands):
        path.parent.mkdir(parents=True, exist_ok=True)
        shape = {"height": self.side, "width": self.side, "count": len(bands)}
        where = {"crs": self.crs, "transform": self.transform, "dtype": bands[0].dtype}
        with rasterio.open(path, "w", driver="GTiff", **shape, **where) as file:
            file.write(np.stack(bands))

    def write_shapes(self, path, shapes, **fields):
        path.parent.mkdir(parents=True, exist_ok=True)
        shapes = self.in_degrees(shapes)
        columns = [np.array(values, object) for values in fields.values()]
        kind = {"geometry_type": shapes[0].geom_type, "crs": "EPSG:4326"}
        pyogrio.raw.write(path, shapely.to_wkb(shapes), columns, list(fields), **kind)


def layers(place):
    """Hills with grass, shrub, timber and some rock, by the names of a landscape's files."""
    wetness = place.patches(6, 30)
    kinds = np.digitize(wetness, [-2, -0.6, 0, 0.5, 1.2])
    middle = slice(place.side // 2 - 3, place.side // 2 + 4)
    kinds[middle, middle] = 2
    timber = (kinds >= 4).astype(np.float32)
    return {
        "dem": 900 + 90 * place.patches(9, 45, 120),
        "fuel": np.uint8([99, 102, 122, 145, 165, 186])[kinds],
        "ndvi": (0.45 + 0.12 * wetness).clip(0, 1),
        "canopy_cover": 55 * timber,
        "canopy_height": 19 * timber,
        "canopy_base": 2.5 * timber,
        "canopy_density": 0.11 * timber,
    }


def write_landscape(folder, place):
    for name, values in layers(place).items():
        place.write_raster(folder / f"{name}.tif", values)


def weather(start, days_before, days_after, seed=0):
    """Hours with seasons, days and passing weather, on the clock of `start`."""
    first = (start - timedelta(days_before)).replace(hour=0, minute=0)
    times = pd.date_range(first, periods=24 * (days_before + days_after), freq="h")
    shocks = np.random.default_rng(seed).standard_normal((4, len(times)))
    warm, windy, veer, wet = lfilter([0.24], [1, -0.97], shocks)
    summer = np.cos((times.day_of_year.to_numpy() - 210) * 2 * np.pi / 365)
    noon = np.cos((times.hour.to_numpy() - 15) * np.pi / 12)
    raining = (wet > 1.9 + 0.6 * summer) & (abs(times - start) > timedelta(3))
    columns = {
        "temperature_c": 14 + 10 * summer + 6 * noon + 2 * warm,
        "humidity_pct": (48 - 15 * summer - 15 * noon - 4 * warm + 40 * raining).clip(5, 100),
        "wind_speed_ms": (4 + 1.5 * noon + 0.6 * windy).clip(0),
        "wind_from_deg": (225 + 20 * veer) % 360,
        "rain_mm": 1.5 * raining,
        "solar_wm2": (650 + 250 * summer)
        * np.sin((times.hour.to_numpy() - 6) * np.pi / 12).clip(0),
    }
    return pd.DataFrame(columns, pd.Index(times, name="time")).round(1)


def fire_times(hours, seed=0):
    """When fires began: mostly in dry air."""
    chance = 0.08 * np.exp(-hours["humidity_pct"].to_numpy() / 14)
    return hours.index[np.random.default_rng(seed).random(len(hours)) < chance]


def with_fires(hours):
    return hours.assign(fires=hours.index.isin(fire_times(hours)).astype(int))


def write_weather_grid(path, start, side, days, seed=0):
    """Daily weather on `side` by `side` cells, under CMIP's names."""
    noons = weather(start, days, 0, seed).iloc[12::24]
    local = np.random.default_rng(seed).uniform(0.8, 1, (len(noons), side, side)).astype("f4")
    names = {
        "tas": ("temperature_c", "degC"),
        "hurs": ("humidity_pct", "%"),
        "sfcWind": ("wind_speed_ms", "m s-1"),
        "pr": ("rain_mm", "mm/day"),
    }
    variables = {
        name: (
            ("time", "lat", "lon"),
            local * np.float32(noons[of])[:, None, None],
            {"units": unit},
        )
        for name, (of, unit) in names.items()
    }
    axes = {"lat": np.linspace(36, 48, side), "lon": np.linspace(-8, 20, side)}
    xr.Dataset(variables, {"time": noons.index.tz_localize(None), **axes}).to_netcdf(path)


def write_perimeters(path, place, start, hours=(0, 3, 6)):
    shapes = [place.outline(share) for share in np.linspace(0.15, 0.6, len(hours))]
    times = [(start + timedelta(hours=hour)).isoformat() for hour in hours]
    place.write_shapes(path, shapes, time=times)


def write_past_fire(folder, place, start):
    """All that both kinds of `spread train` read."""
    write_landscape(folder, place)
    weather(start, 10, 4, place.seed).to_csv(folder / "weather.csv")
    write_perimeters(folder / "perimeters.gpkg", place, start)
    origin, end = shapely.Point(place.centre), start + timedelta(hours=6)
    place.write_shapes(folder / "origin.geojson", [origin], time=[start.isoformat()])
    place.write_shapes(folder / "final.geojson", [place.outline(0.6)], time=[end.isoformat()])


def write_bands(folder, place, burnt):
    """Landsat 8's near and short-wave infrared, before or after a fire."""
    scar = place.cells_in(place.outline(0.6))
    for band, green, black in ((5, 0.32, 0.11), (7, 0.08, 0.19)):
        reflectance = np.where(scar * burnt, black, green) * (1 + 0.04 * place.patches(3, band))
        name = f"LC08_L2SP_045032_2018{'09' if burnt else '06'}01_02_T1_SR_B{band}.TIF"
        place.write_raster(folder / name, np.uint16((reflectance + 0.2) / 2.75e-5))


def pictures(count, size, fire=True, seed=0):
    """Random crops of the manual's own rendered pictures."""
    names = ("grass", "edge", "dusk", "aerial") if fire else ("autumn",)
    random = np.random.default_rng(seed)
    for number in range(count):
        with Image.open(GALLERY / f"synth-{names[number % len(names)]}.jpg") as picture:
            box = (random.uniform(0, 0.15, 4) + np.array([0, 0, 0.85, 0.85])) * (picture.size * 2)
            yield picture.resize(size, box=tuple(box))


def write_pictures(folder, count, size, fire=True, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    for number, picture in enumerate(pictures(count, size, fire, seed)):
        picture.save(folder / f"{number:04}.jpg")


def write_labelled(folder, count, size, seed=0):
    write_pictures(folder / "fire", count // 2, size, True, seed)
    write_pictures(folder / "none", count // 2, size, False, seed)


def write_video(path, seconds, size, seed=0):
    """A still camera that sees a fire, at 10 frames a second."""
    frame = av.VideoFrame.from_image(next(pictures(1, size, seed=seed)))
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 10, {"preset": "ultrafast"})
        stream.width, stream.height = size
        for frame.pts in range(10 * seconds):
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def write_alerts(path, place, start, count, bearing_deg):
    """A camera 3 km from the centre has placed a fire there on each of `count` days to `start`."""
    lon, lat, _ = pyproj.Geod(ellps="WGS84").fwd(place.lon, place.lat, bearing_deg + 180, 3000)
    region = shapely.geometry.mapping(place.in_degrees(shapely.Point(place.centre).buffer(90, 4)))
    position = {"lon": place.lon, "lat": place.lat, "distance_m": 3000, "radius_m": 90}
    camera = {"name": path.stem, "lon": lon, "lat": lat, "heading_deg": bearing_deg, "fov_deg": 40}
    seen = {
        **{"frame": 2, "kind": "smoke", "score": 0.9, "box": [200, 90, 280, 160]},
        **{"base": [240, 160], "size": [480, 320], "elapsed_s": 120, "first_seen_s": 60},
        **{"source": path.stem, "bearing_deg": bearing_deg, "bearing_error_deg": 0.5},
        "camera": camera,
        "position": position | {"method": "terrain", "region": region},
    }
    with path.open("w") as file:
        for number in range(1, count + 1):
            time = (start - timedelta(count - number)).isoformat()
            print(json.dumps({"alert": number, "time": time, **seen}), file=file)
