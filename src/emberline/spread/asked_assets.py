"""The assets of one forecast, and those of them that get a trigger line."""

from dataclasses import dataclass

import numpy as np
import shapely

from emberline.geo.grid import MapGrid
from emberline.geo.windows import CellBox, widened_box
from emberline.runtime.arrays import Mask
from emberline.runtime.errors import InputError
from emberline.spread.inputs.assets import Assets, read_assets
from emberline.spread.inputs.feature_files import placeless_rows
from emberline.spread.settings import SpreadSettings

MOST_TRIGGERS = 12
MOST_ARRIVALS = 1_000_000_000
"""Assets times members."""


@dataclass(frozen=True, eq=False)
class AskedAssets:
    """With a `lead_h`, the `chosen` get trigger lines, or else the most threatened places do."""

    assets: Assets
    lead_h: float | None
    chosen: Mask
    warnings: tuple[str, ...]

    def with_the_chosen(self, box: CellBox) -> CellBox:
        """A box of the landscape that holds this one, and the assets that must get a line."""
        if not self.chosen.any():
            return box
        grid = self.assets.grid
        points = shapely.get_coordinates(self.assets.geometries[self.chosen])
        rows, columns = (
            slice(min(span.start, int(cells.min())), max(span.stop, int(cells.max()) + 1))
            for span, cells in zip(box, grid.cells_at(points).T, strict=True)
        )
        return widened_box((rows, columns), 0, grid.shape)


def asked_assets(settings: SpreadSettings, grid: MapGrid, hours: float) -> AskedAssets | None:
    if not settings.assets:
        return None
    if settings.lead_hours and settings.lead_hours > hours:
        raise InputError(
            f"A trigger line with `lead_hours=` {settings.lead_hours:g} needs the weather of that "
            "many hours. Give more `hours=`."
        )
    first, *more = settings.assets
    assets = read_assets(first, grid, settings.layers.crs, *more).with_whole_roads()
    if len(assets) * settings.members > MOST_ARRIVALS:
        raise InputError(
            f"{len(assets):,} assets and {settings.members:,} members are too many: the product "
            f"may be {MOST_ARRIVALS:,} at most. Give fewer `members=`."
        )
    chosen = np.zeros(len(assets), bool)
    for name in settings.trigger_for:
        is_called = (assets.table["label"].str.casefold() == name.strip().casefold()).to_numpy()
        if not (is_called & assets.on_landscape).any():
            raise InputError(
                f"No asset on the landscape is called '{name}'. Give "
                "`trigger_for=` a name as threats.csv has it."
            )
        chosen |= is_called & assets.on_landscape
    if chosen.sum() > MOST_TRIGGERS:
        raise InputError(
            f"`trigger_for=` names {chosen.sum():,} assets, and the limit is {MOST_TRIGGERS}."
        )
    warnings = tuple(
        f"Rows of {file.name} that have no place are not rated: {', '.join(rows)[:200]}."
        for file in settings.assets
        if (rows := placeless_rows(file))
    )
    if assets.undrawn:
        warnings += (f"Assets that have no geometry, and are not rated: {assets.undrawn:,}.",)
    return AskedAssets(assets, settings.lead_hours, chosen, warnings)
