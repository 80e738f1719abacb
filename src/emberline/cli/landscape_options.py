"""The options that name a landscape's layers, shared by the `spread` commands."""

import inspect
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from emberline.cli.option_groups import option_group, pairs

if TYPE_CHECKING:
    from emberline.spread.layers import LandscapeLayers

LandscapeArgument = Annotated[
    Path,
    typer.Argument(
        metavar="LANDSCAPE",
        help="An .lcp, a landscape GeoTIFF, a DEM (with --fuel), or a folder with dem.tif.",
    ),
]

# Name: type, placeholder, help.
_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "dem": (Path, "FILE", "Elevation, in place of the landscape's."),
    "fuel": (str, "FILE|MODEL", "Anderson or Scott & Burgan codes, or one model: GR2, 10, C-2."),
    "fuel_fbp": (Path, "FILE", "Canadian FBP fuel codes."),
    "recode": (list[str], "FROM=TO", "Read one fuel code as another. Repeatable."),
    "land_cover": (Path, "FILE", "ESA WorldCover classes, to infer fuel from."),
    "land_cover_table": (Path, "CSV", "Rows of class,fuel in place of the WorldCover table."),
    "ndvi": (Path, "FILE", "NDVI. Fuel is inferred from it if nothing else gives fuel."),
    "red": (Path, "FILE", "Red band, for NDVI."),
    "nir": (Path, "FILE", "Near-infrared band, for NDVI."),
    "reflectance_zero": (float, "NUMBER", "The value of no reflectance in raw --red and --nir."),
    "canopy_cover": (Path, "FILE", "Canopy cover, percent."),
    "canopy_height": (Path, "FILE", "Canopy height, m."),
    "canopy_base": (Path, "FILE", "Canopy base height, m."),
    "canopy_density": (Path, "FILE", "Canopy bulk density, kg/m³."),
    "canopy_units": (str, "metric|landfire|feet", "The units of the canopy layers."),
    "humidity_raster": (Path, "FILE", "Relative humidity, percent."),
    "layer": (list[str], "NAME=FILE", "A further factor for a learned model. Repeatable."),
    "crs": (str, "CRS", "For files that lack one, such as EPSG:32612."),
    "elevation_unit": (str, "m|ft", "The DEM's unit, if the file does not state it."),
    "cell_size": (float, "METRES", "Resample the landscape to this cell size."),
    "no_sea": (bool, "", "With one fuel model: ground at or below 0 m is land."),
}


def _parameter(name: str, kind: Any, placeholder: str, text: str) -> inspect.Parameter:
    option = typer.Option(
        f"--{name.replace('_', '-')}",
        metavar=placeholder or None,
        help=text,
        rich_help_panel="Landscape layers",
    )
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _layers(**options: Any) -> "LandscapeLayers":
    from emberline.spread.layers import LandscapeLayers

    fuel = options.pop("fuel")
    is_file = fuel is not None and (Path(fuel).is_file() or bool(Path(fuel).suffix))
    options["fuel" if is_file else "fuel_model"] = fuel
    options["humidity"] = options.pop("humidity_raster")
    options["cell_size_m"] = options.pop("cell_size")
    options["extra"] = pairs("--layer", options.pop("layer"), "roads=distance.tif")
    options["recode"] = pairs("--recode", options.pop("recode"), "256=91")
    return LandscapeLayers(**{name: value for name, value in options.items() if value is not None})


vars(_layers)["__signature__"] = inspect.Signature(
    [_parameter(name, *described) for name, described in _OPTIONS.items()]
)
with_landscape_options = option_group("layers", _layers)
