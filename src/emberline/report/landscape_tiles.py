"""A landscape as the tiles of a web map."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

from emberline.behaviour.fbp_fuels import FBP_FUELS
from emberline.behaviour.fuel_models import BUILT_IN_FUELS
from emberline.geo.grid import MapGrid
from emberline.geo.web_mercator import TILE_PX, tile_grid, zoom_of_cells
from emberline.report.maps import shaded_relief
from emberline.runtime.errors import InputError
from emberline.spread.inputs.fuel_source import WATER
from emberline.spread.inputs.landscape import Landscape
from emberline.spread.inputs.layer_files import CANOPY
from emberline.spread.landscape_source import LandscapeSource

FUEL_COLOURS = {
    "grass": "#e6d96a",
    "grass-shrub": "#c2c45e",
    "shrub": "#b08d57",
    "timber-understory": "#62a562",
    "timber-litter": "#2f7d6b",
    "slash": "#b57ab0",
    "custom": "#d9a1a1",
    "no fuel": "#a7a5b0",
    "water": "#4f9fe6",
}
# A coarser tile would read over 60 million cells.
_MOST_HALVINGS = 4


def zooms(grid: MapGrid) -> tuple[int, int]:
    """The least and the greatest zoom that have tiles."""
    finest = max(math.ceil(zoom_of_cells(grid)), 0)
    is_small = max(grid.shape) <= TILE_PX * 2**_MOST_HALVINGS
    return max(finest - _MOST_HALVINGS - is_small, 0), finest


def tile(
    source: LandscapeSource, kind: Literal["relief", "fuel"], zoom: int, x: int, y: int
) -> Image.Image:
    """Transparent where the landscape has no data."""
    least, greatest = zooms(source.grid)
    if not least <= zoom <= greatest:
        raise InputError(f"This landscape has tiles from zoom {least} to {greatest}, not {zoom}.")
    grid = tile_grid(zoom, x % 2**zoom, min(y, 2**zoom - 1), margin=1)
    if kind == "relief":
        elevation_m = source.bands["dem"].thinned_for(grid).read(grid)
        picture = shaded_relief(elevation_m, grid)
        picture.putalpha(Image.fromarray(np.isfinite(elevation_m)).convert("L"))
    else:
        colours = [ImageColor.getcolor(each, "RGBA") for each in ("#0000", *FUEL_COLOURS.values())]
        picture = Image.fromarray(fuel_groups(ground_on(source, grid)))
        picture.putpalette(np.array(colours, np.uint8).tobytes(), "RGBA")
    return picture.crop((1, 1, TILE_PX + 1, TILE_PX + 1))


def ground_on(source: LandscapeSource, grid: MapGrid) -> Landscape:
    """The terrain and the fuel on the grid of a picture."""
    fuel = source.fuel
    needed = ["dem"] if fuel.band or fuel.stated else source.bands.keys() - CANOPY
    bands = {name: source.bands[name].thinned_for(grid) for name in needed}
    fuel = replace(fuel, band=fuel.band and fuel.band.thinned_for(grid))
    return replace(source, grid=grid, bands=bands, fuel=fuel, extra={}).read()


def fuel_groups(landscape: Landscape) -> NDArray[np.uint8]:
    """Each cell's place in `FUEL_COLOURS`, counted from 1, or 0 for no data."""
    fuels = FBP_FUELS if landscape.fuel_system == "fbp" else BUILT_IN_FUELS
    order = {name: index for index, name in enumerate(FUEL_COLOURS, start=1)}
    kinds = np.full(2**15, order["custom"], np.uint8)
    kinds[list(fuels)] = [order[fuel.group] for fuel in fuels.values()]
    shown = np.where(landscape.burnable, kinds[landscape.fuel], np.uint8(order["no fuel"]))
    shown[landscape.fuel == WATER[landscape.fuel_system]] = order["water"]
    shown[landscape.fuel == 0] = 0
    return shown
