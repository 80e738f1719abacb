"""`emberline spread scar`."""

from pathlib import Path
from typing import Annotated

import typer

from emberline.cli.console import show_notes
from emberline.geo.lon_lat import parse_lon_lat

_SENSOR = "landsat8, landsat9, landsat7, landsat5 or sentinel2. Default: from the file names."
_ZERO = "The stored number for no reflectance: 5000, 7273, 1000 or 0. Default: from the files."


def scar(
    before: Annotated[Path, typer.Option(metavar="DIR", help="Band files from before the fire.")],
    after: Annotated[Path, typer.Option(metavar="DIR", help="Band files from after it.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    sensor: Annotated[str | None, typer.Option(metavar="NAME", help=_SENSOR)] = None,
    near: Annotated[
        str | None, typer.Option(metavar="LON,LAT", help="Keep only the fire at this place.")
    ] = None,
    reflectance_zero: Annotated[float | None, typer.Option(metavar="N", help=_ZERO)] = None,
    crs: Annotated[str | None, typer.Option(help="For files that lack one.")] = None,
) -> None:
    """Map a burn and its severity from satellite bands before and after the fire."""
    from emberline.workflows.spread_scar import map_scar

    place = parse_lon_lat(near, "--near") if near else None
    result = map_scar(
        before, after, out, sensor=sensor, near=place, reflectance_zero=reflectance_zero, crs=crs
    )
    show_notes("Assumed", result.assumptions)
    show_notes("Warning", result.warnings)
    for name, area_ha in {"Burned": result.burned_ha, **result.severity_ha}.items():
        typer.echo(f"{name:14}{area_ha:12,.1f} ha")
    typer.echo(f"Wrote {out}. Check the outline in {out / 'scar.png'}.")
