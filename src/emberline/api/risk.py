"""Burn probability, and plans of fuel breaks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd
import shapely

from emberline.api.display import MapAxes, card, chosen, in_geopandas
from emberline.api.docstrings import lists_settings
from emberline.api.landscapes import landscape_settings
from emberline.geo.dataset_maps import on_grid
from emberline.report import plan as plan_report
from emberline.report import risk as risk_report
from emberline.report.risk_maps import ASSET, BLUE, LandscapeMaps, shown
from emberline.report.risk_treatment import CHANGE_CAPTION, change_map, comparison
from emberline.risk.assets import ValuedAssets
from emberline.risk.outputs import Layer, plan_layers, risk_layers
from emberline.risk.simulated_fires import FireSet
from emberline.runtime.progress import Progress, silent
from emberline.runtime.settings import from_names
from emberline.runtime.wording import with_warnings
from emberline.runtime.workers import Workers
from emberline.spread.risk_settings import PlanSettings, RiskSettings
from emberline.workflows.spread_plan import PlanRun, run_plan
from emberline.workflows.spread_risk import RiskRun, run_risk

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.axes import Axes


class _OnLandscape:
    """What the two results share: maps of a whole landscape, and tables of shapes on it."""

    fires: FireSet
    assets: ValuedAssets | None
    warnings: tuple[str, ...]

    def _dataset(self, layers: Mapping[str, Layer]) -> "xr.Dataset":
        described = {
            name: (layer.values, {"long_name": layer.title, "units": layer.unit})
            for name, layer in layers.items()
        }
        maps = on_grid(described, self.fires.landscape.grid)
        return maps.assign_attrs(warnings="\n".join(self.warnings))

    def _plot(
        self, layer: Layer, headline: str, lines: Mapping[str, pd.Series], ax: "Axes | None"
    ) -> "Axes":
        maps = LandscapeMaps(self.fires, self.assets)
        axes = MapAxes(ax, maps.grid, f"{headline}\n{layer.title}")
        axes.picture(maps.relief, interpolation="bilinear")
        axes.classes(shown(layer.values, layer.legend), layer.legend)
        for cells, colour, label, opacity in maps.without_fuel:
            axes.cells(cells, colour, label, opacity)
        for label, geometries in lines.items():
            for number, part in enumerate(shapely.get_parts(list(geometries))):
                axes.ax.plot(*part.xy, color=BLUE, label=None if number else label)
        if assets := self.assets:
            places = shapely.point_on_surface(assets.geometries[assets.on_landscape])
            x, y = shapely.get_coordinates(places).T
            axes.ax.scatter(x, y, 24, ASSET, edgecolors="white", label="Asset", zorder=3)
        return axes.finished()


@dataclass(frozen=True, repr=False, eq=False)
class BurnProbability(RiskRun, _OnLandscape):
    """What many simulated fires say of a landscape. Every chance is for one ignition on it."""

    def to_xarray(self) -> "xr.Dataset":
        """Give the maps, named as the files are."""
        return self._dataset(risk_layers(self, self.effect))

    def to_pandas(self, table: str = "fires") -> pd.DataFrame:
        """Give the "fires", the main "paths" or the "assets", with shapes in the maps' CRS."""
        tables = {"fires": "fire_table", "paths": "path_table"}
        tables |= {"assets": "asset_table"} if self.assets else {}
        owner = self.effect if self.effect and table != "paths" else self
        return getattr(owner, chosen(table, tables, "table")).copy()

    def to_geopandas(self, table: str = "fires") -> Any:
        """Give a table of `to_pandas` as a GeoDataFrame."""
        return in_geopandas(self.to_pandas(table), self.grid)

    def plot(self, layer: str = "probability", ax: "Axes | None" = None) -> "Axes":
        """Draw one layer of `to_xarray` over the relief, in the landscape's coordinates."""
        lines = {"Main path": self.path_table["geometry"]} if layer == "paths" else {}
        return self._plot(
            chosen(layer, risk_layers(self, self.effect)),
            risk_report.headline(self, self.effect),
            lines,
            ax,
        )

    def __repr__(self) -> str:
        return with_warnings(f"{risk_report.headline(self, self.effect)}.", self.warnings)

    def _repr_html_(self) -> str:
        maps, effect = LandscapeMaps(self.fires, self.assets), self.effect
        tables = [risk_report.exposure(self)] if self.assets else []
        return card(
            risk_report.headline(self, self.effect),
            text=CHANGE_CAPTION if effect else risk_report.CHANCE_CAPTION,
            picture=change_map(effect, maps) if effect else risk_report.main_map(self, maps),
            tables=[comparison(effect)] if effect else tables,
            warnings=self.warnings,
            assumptions=self.assumptions,
        )


@dataclass(frozen=True, repr=False, eq=False)
class PlannedBreaks(PlanRun, _OnLandscape):
    """Fuel breaks or crew lines, and what they save of fires that the planner never saw."""

    def to_xarray(self) -> "xr.Dataset":
        """Give the maps, named as the files are."""
        return self._dataset(plan_layers(self))

    def to_pandas(self, table: str = "breaks") -> pd.DataFrame:
        """Give the "breaks" in the order of choosing or the "assets", in the maps' CRS."""
        tables = {"breaks": "table"} | ({"assets": "asset_table"} if self.assets else {})
        return getattr(self, chosen(table, tables, "table")).copy()

    def to_geopandas(self, table: str = "breaks") -> Any:
        """Give a table of `to_pandas` as a GeoDataFrame."""
        return in_geopandas(self.to_pandas(table), self.cutter.grid)

    def plot(self, layer: str = "fall", ax: "Axes | None" = None) -> "Axes":
        """Draw the breaks over the "fall" in burn probability, or over a layer of `to_xarray`."""
        picked = chosen(layer, {"fall": plan_report.fall(self), **plan_layers(self)})
        lines = {self.cutter.budget.kind.capitalize(): self.table["geometry"]}
        return self._plot(picked, plan_report.headline(self), lines, ax)

    def __repr__(self) -> str:
        return with_warnings(f"{plan_report.headline(self)}.", self.warnings)

    def _repr_html_(self) -> str:
        fall, maps = plan_report.fall(self), LandscapeMaps(self.fires, self.assets)
        return card(
            plan_report.headline(self),
            text=f"{fall.title}.",
            picture=plan_report.with_breaks(self, maps, fall),
            tables=[plan_report.comparison(self)],
            warnings=self.warnings,
            assumptions=self.assumptions,
        )


@lists_settings(RiskSettings)
def burn_probability(
    landscape: Any,
    weather: Any,
    hours: float,
    fires: int = 2000,
    *,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> BurnProbability:
    """Burn many fires on days of a weather record, and map where they go and what they reach.

    Parameters
    ----------
    landscape : OpenLandscape, path or xarray.Dataset
        Anything that `open_landscape` takes or gives.
    weather : pandas.DataFrame or path
        A station's record, best hourly and of several years, with the columns that `forecast`
        takes. Below, `ignitions` may be a DataArray or a GeoDataFrame, `assets`, `barriers` and
        `treatment` GeoDataFrames, and `wind_rose` and `danger` DataFrames.
    hours : float
        How many hours each fire burns for.
    fires : int
        How many fires to simulate. Four times as many halve the sampling error.
    threads : int, optional
        Default: one for each core. The result does not depend on it.
    scheduler : str, optional
        The address of a Dask cluster to run on.
    progress : callable, optional
        Called with a stage's name, the steps done and the steps in all.

    Returns
    -------
    BurnProbability
        It has `warnings`, `to_xarray()`, `to_pandas()`, `to_geopandas()`, `plot()` and `write()`.
        With a `treatment`, `effect.changes` has the means without and with it, and their error.

    Examples
    --------
    >>> risk = em.burn_probability(em.example("landscape"), em.example("weather"), 2, fires=50)
    >>> risk.to_xarray()["probability"].shape, len(risk.to_pandas("fires"))
    ((520, 680), 50)
    """
    given = {"weather": weather, "hours": hours, "fires": fires, **settings}
    asked = from_names(RiskSettings, landscape_settings(landscape, given))
    run = run_risk(asked, workers=Workers(scheduler, threads), progress=progress)
    return BurnProbability(**vars(run))


@lists_settings(PlanSettings)
def plan_breaks(
    landscape: Any,
    weather: Any,
    hours: float,
    budget: str,
    fires: int = 2000,
    *,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> PlannedBreaks:
    """Choose the fuel breaks or crew lines that save most for a budget.

    Parameters
    ----------
    landscape, weather, hours : as for `burn_probability`
        The ground, the record that days are drawn from, and how many hours each fire burns for.
    budget : str
        Hectares of fuel break, such as "200ha", or kilometres of crew line, such as "15km".
    fires : int
        How many fires to plan on. The plan is judged on as many others.
    threads : int, optional
        Default: one for each core. The result does not depend on it.
    scheduler : str, optional
        The address of a Dask cluster to run on.
    progress : callable, optional
        Called with a stage's name, the steps done and the steps in all.

    Returns
    -------
    PlannedBreaks
        It has `cost`, `warnings`, `to_xarray()`, `to_pandas()`, `to_geopandas()`, `plot()` and
        `write()`.

    Examples
    --------
    >>> land = em.example("landscape").isel(x=slice(100, 160), y=slice(230, 290))
    >>> plan = em.plan_breaks(land, em.example("weather"), 2, "10ha", fires=40)
    >>> 0 < plan.cost <= 10, plan.to_pandas()["kind"][0]
    (True, 'fuel break')
    """
    given = {"weather": weather, "hours": hours, "budget": budget, "fires": fires, **settings}
    asked = from_names(PlanSettings, landscape_settings(landscape, given))
    run = run_plan(asked, asked.budget, threads=threads, scheduler=scheduler, progress=progress)
    return PlannedBreaks(**vars(run))
