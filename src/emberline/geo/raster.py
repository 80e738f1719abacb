"""Any raster's bands read onto any part of a grid, and GeoTIFFs written by window."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from affine import Affine
from numpy.typing import NDArray
from rasterio.crs import CRS
from rasterio.enums import Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader, MemoryFile
from rasterio.warp import reproject
from rasterio.windows import Window

from emberline.geo.antimeridian import seamless
from emberline.geo.crs import crs_of_file, move_points
from emberline.geo.dataset_maps import DatasetMap, read_maps
from emberline.geo.grid import MapGrid
from emberline.geo.offline import open_local_raster
from emberline.runtime.arrays import Floats32, Mask
from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import InMemory, Source

RASTER_SUFFIXES = (".tif", ".tiff", ".asc", ".img", ".vrt", ".bil", ".hgt", ".jp2", ".lcp")
ALL = slice(None)
MOST_CELLS_AT_ONCE = 100_000_000
MOST_BLOCK_CELLS = 50_000_000
MOST_SEARCHED_CELLS = 1_000_000_000
"""Of a raster that is read from end to end, a strip at a time."""

# FARSITE, LANDFIRE and SRTM mark holes with these, often without declaring them.
_CUSTOMARY_NODATA = (-9999.0, -32768.0, -32767.0, 32767.0)
_SAMPLE_SIDE, _SAMPLES_PER_AXIS = 96, 8
_CACHE_MB = 128
_CELLS_IN_CACHE = 1 << 17
_MOST_CELLS_WRITTEN_IN_FULL = 2_000_000

_Read = Callable[[slice, slice], np.ma.MaskedArray]


@dataclass(frozen=True)
class Band:
    """One band of a file. Its values are the stored ones times `scale`, plus `offset`.

    `holes` are stored values that mean no data, besides the one that the file declares.
    """

    path: Source
    index: int
    grid: MapGrid
    name: str
    unit: str
    tags: Mapping[str, str]
    scale: float
    offset: float
    holes: tuple[float, ...] = _CUSTOMARY_NODATA
    variable: DatasetMap | None = None
    """Where the values are read from, in a Dataset or a NetCDF file that GDAL cannot place."""
    stride: int = 1
    """How many stored cells lie along each cell of `grid`. Only one is read."""

    @cached_property
    def sample(self) -> Floats32:
        """Values from all over the band, without no data, at a cost that its size hardly moves."""
        with self._reading() as read:
            patches = product(*(_sample_spans(length) for length in self.grid.shape))
            values = np.concatenate([self._stored(read, *patch).ravel() for patch in patches])
            if np.isnan(values).all():
                self._check_size(self.grid.shape, MOST_SEARCHED_CELLS)
                thinned = (slice(0, length, -(-length // 2000)) for length in self.grid.shape)
                values = self._values(read(*thinned))
        return np.asarray(values[np.isfinite(values)])

    def read(
        self, grid: MapGrid, rows: slice = ALL, columns: slice = ALL, *, classes: bool = False
    ) -> Floats32:
        """The values on `grid[rows, columns]`, with NaN for no data.

        A cell's value does not depend on the window. `classes` are never blended.
        """
        window = grid.window(rows, columns)
        self._check_size(window.shape, MOST_CELLS_AT_ONCE)
        with self._reading() as read:
            if self._shares_cells_with(grid):
                return self._stored(read, *window.slices_in(self.grid))
            return self._resampled(read, grid, window, classes)

    def overlaps(self, grid: MapGrid) -> bool:
        """Whether the band's extent meets the grid's."""
        return self.grid.under(grid, 0) is not None

    def thinned_for(self, picture: MapGrid) -> "Band":
        """With only two to four cells along each pixel of a picture, so that it is read quickly."""
        step = min(int(self._cells_per_step(picture) / 2), *self.grid.shape)
        if step < 2:
            return self
        shape = self.grid.shape[0] // step, self.grid.shape[1] // step
        grid = MapGrid(self.grid.crs, self.grid.transform @ Affine.scale(step), shape)
        return replace(self, grid=grid, stride=self.stride * step)

    @contextmanager
    def _reading(self) -> Iterator[_Read]:
        def stored(cells: slice) -> slice:
            stride = self.stride
            return slice(cells.start * stride, cells.stop * stride, (cells.step or 1) * stride)

        with self._reading_stored() as read:
            yield lambda rows, columns: read(stored(rows), stored(columns))

    @contextmanager
    def _reading_stored(self) -> Iterator[_Read]:
        if self.variable:
            yield self.variable.read
            return
        assert isinstance(self.path, Path)
        with open_raster(self.path) as file:

            def read(rows: slice, columns: slice) -> Any:
                shape = tuple(len(range(s.start, s.stop, s.step or 1)) for s in (rows, columns))
                window = Window.from_slices((rows.start, rows.stop), (columns.start, columns.stop))
                return file.read(self.index, window=window, out_shape=shape, masked=True)

            yield read

    def _check_size(self, shape: tuple[int, int], most: int) -> None:
        if shape[0] * shape[1] > most:
            raise InputError(
                f"{shape[0]:,} by {shape[1]:,} cells of {self.path} would have to be read, and the "
                f"limit is {most:,}. Clip it to the area, or save it with larger cells."
            )

    def _shares_cells_with(self, grid: MapGrid) -> bool:
        if grid.crs != self.grid.crs:
            return False
        corners = np.array([[0, grid.shape[1], 0], [0, 0, grid.shape[0]]], dtype=float)
        shifts = np.array((~self.grid.transform @ grid.transform) @ corners) - corners
        return bool(np.abs(shifts - np.rint(shifts[:, :1])).max() < 1e-3)

    def _stored(self, read: _Read, rows: slice, columns: slice) -> Floats32:
        """A window of the band's own cells, which may overhang its edges."""
        shape = int(rows.stop - rows.start), int(columns.stop - columns.start)
        self._check_size(shape, MOST_CELLS_AT_ONCE)
        values = np.full(shape, np.nan, np.float32)
        top, bottom = np.clip([rows.start, rows.stop], 0, self.grid.shape[0])
        left, right = np.clip([columns.start, columns.stop], 0, self.grid.shape[1])
        if top < bottom and left < right:
            inside = values[top - rows.start :, left - columns.start :]
            stored = read(slice(top, bottom), slice(left, right))
            step = _CELLS_IN_CACHE // (right - left) + 1
            for first in range(0, bottom - top, step):
                some = self._values(stored[first : first + step])
                inside[first : first + len(some), : right - left] = some
        return values

    def _values(self, stored: np.ma.MaskedArray) -> Floats32:
        with np.errstate(over="ignore"):
            values: Floats32 = stored.data.astype(np.float32)
        values[stored.mask | np.isin(values, self.holes) | (np.abs(values) > 1e30)] = np.nan
        if (self.scale, self.offset) != (1, 0):
            values = values * np.float32(self.scale) + np.float32(self.offset)
        return values

    def _resampled(self, read: _Read, grid: MapGrid, window: MapGrid, classes: bool) -> Floats32:
        """Warp by tiles that are fixed on the whole grid, which also bounds the memory used."""
        fineness = self._cells_per_step(grid)
        blend, pool = (
            (Resampling.nearest, Resampling.mode)
            if classes
            else (Resampling.bilinear, Resampling.average)
        )
        side = int(np.clip(2048 / fineness, 1, 512))
        rows, columns = window.slices_in(grid)
        tops, lefts = (range(s.start // side * side, s.stop, side) for s in (rows, columns))
        values = np.full(window.shape, np.nan, np.float32)
        for top, left in product(tops, lefts):
            tile = grid.window(slice(top, top + side), slice(left, left + side))
            whole = self._warped(read, tile, pool if fineness > 1.5 else blend, fineness)
            part = whole[
                max(rows.start - top, 0) : rows.stop - top,
                max(columns.start - left, 0) : columns.stop - left,
            ]
            target = values[max(top - rows.start, 0) :, max(left - columns.start, 0) :]
            target[: part.shape[0], : part.shape[1]] = part
        return values

    def _warped(
        self, read: _Read, tile: MapGrid, resampling: Resampling, fineness: float
    ) -> Floats32:
        cover = self.grid.under(tile, 2 + int(fineness))
        if cover is None:
            return np.full(tile.shape, np.nan, np.float32)
        return warped(
            self._stored(read, *cover), self.grid.window(*cover), tile, resampling, np.nan
        )

    def _cells_per_step(self, grid: MapGrid) -> float:
        """How many of the band's cells lie along one cell of `grid`."""
        columns = grid.shape[1] / 2 + np.array([0.0, 1, 0])
        rows = grid.shape[0] / 2 + np.array([0.0, 0, 1])
        points = np.column_stack(grid.transform @ (columns, rows))
        cells = self.grid.cells_at(move_points(points, grid.crs, self.grid.crs))
        return float(np.sqrt(abs(np.linalg.det(cells[1:] - cells[0]))))


def warped(
    values: NDArray[Any],
    source: MapGrid,
    target: MapGrid,
    resampling: Resampling,
    nodata: float | None,
) -> NDArray[Any]:
    """One or more layers on another grid, with `nodata` or 0 where they do not reach."""
    result = np.full((*values.shape[:-2], *target.shape), nodata or 0, values.dtype)
    reproject(
        values,
        result,
        src_transform=source.transform,
        src_crs=source.crs,
        src_nodata=nodata,
        dst_transform=target.transform,
        dst_crs=target.crs,
        dst_nodata=nodata,
        resampling=resampling,
        # Else GDAL widens its kernel by the ratio of the two windows, which changes with them.
        XSCALE=1,
        YSCALE=1,
    )
    return result


@contextmanager
def open_raster(path: Path) -> Iterator[DatasetReader]:
    """The open file. GDAL's complaints, on opening or on reading, become an `InputError`."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    try:
        with warnings.catch_warnings(), rasterio.Env(GDAL_CACHEMAX=_CACHE_MB * 2**20):
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            with open_local_raster(path) as file:
                yield file
    except RasterioError as error:
        raise InputError(
            f"{path} cannot be read as a raster: it is damaged, cut short or of another kind "
            f"({str(error.__cause__ or error).rstrip('.')}). Give a GeoTIFF, .asc or .lcp file, "
            "not zipped."
        ) from error


def is_raster(source: Source) -> bool:
    if isinstance(source, InMemory):
        return type(source.data).__module__.startswith("xarray")
    return source.suffix.lower() in RASTER_SUFFIXES


def read_bands(path: Source, crs: CRS | None = None) -> list[Band]:
    """Describe a raster's bands without reading their cells. `crs` serves if it has none."""
    if isinstance(path, InMemory):
        return [_of_variable(each) for each in read_maps(path, crs)]
    with open_raster(path) as file:
        if not file.count or file.transform == Affine.identity() or file.transform.is_degenerate:
            if file.driver == "netCDF":
                return [_of_variable(each) for each in read_maps(path, crs)]
            raise InputError(
                f"{path} is not a georeferenced raster: it has no origin, cell size or CRS. "
                "Export it from a GIS as a GeoTIFF."
            )
        if math.prod(file.block_shapes[0]) > MOST_BLOCK_CELLS:
            raise InputError(
                f"{path} is stored in blocks of over {MOST_BLOCK_CELLS:,} cells, which are too "
                "large to read in parts. Save it again, as with `gdal_translate -co TILED=YES`."
            )
        own_crs = crs_of_file(path, file.crs, crs, file.bounds)
        grid = seamless(MapGrid(own_crs, file.transform, file.shape))
        described = zip(
            file.indexes, file.descriptions, file.units, file.scales, file.offsets, strict=True
        )
        return [
            Band(
                path, index, grid, name or "", unit or "", file.tags() | file.tags(index), *scaling
            )
            for index, name, unit, *scaling in described
        ]


def single_band(path: Source, crs: CRS | None) -> Band:
    """The one band of a file that should hold one layer."""
    bands = read_bands(path, crs)
    if len(bands) > 1:
        raise InputError(
            f"{path} has {len(bands)} bands, but should hold one layer. "
            "Save the right band on its own, as with `gdal_translate -b 1`."
        )
    return bands[0]


def _of_variable(found: DatasetMap) -> Band:
    return Band(
        found.path,
        1,
        seamless(found.grid),
        found.name,
        found.unit,
        found.tags,
        1,
        0,
        variable=found,
    )


def write_raster(
    path: Path,
    values: NDArray[Any],
    window: MapGrid,
    whole: MapGrid,
    *,
    name: str,
    unit: str = "",
    nodata: float | None = None,
    tags: Mapping[str, str] | None = None,
    seen: Mask | None = None,
) -> None:
    """Write a tiled GeoTIFF on `whole`, with `values` on `window` and `nodata` or 0 elsewhere.

    `seen` becomes the file's mask, which marks cells as unknown without changing their values.
    """
    (height, width), part = whole.shape, Window.from_slices(*window.slices_in(whole))
    layout = {"tiled": True, "compress": "deflate", "zlevel": 1, "bigtiff": "if_safer"}
    # Made in memory, because GDAL only logs it when a disk fills up as the file is closed.
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True), MemoryFile() as memory:
        with memory.open(
            driver="GTiff",
            height=height,
            width=width,
            count=1,
            dtype=values.dtype,
            crs=whole.crs,
            transform=whole.transform,
            nodata=nodata,
            # Only GDAL is sure to read a file whose empty tiles are left out.
            sparse_ok=height * width > _MOST_CELLS_WRITTEN_IN_FULL,
            **layout,
        ) as file:
            file.write(values, 1, window=part)
            file.descriptions, file.units = (name,), (unit,)
            file.update_tags(**(tags or {}))
            if seen is not None:
                file.write_mask(seen, window=part)
        path.write_bytes(memory.getbuffer())


def _sample_spans(length: int) -> list[slice]:
    if length <= 2 * _SAMPLE_SIDE * _SAMPLES_PER_AXIS:
        return [slice(0, length)]
    firsts = np.linspace(0, length - _SAMPLE_SIDE, _SAMPLES_PER_AXIS).astype(int)
    return [slice(first, first + _SAMPLE_SIDE) for first in firsts]
