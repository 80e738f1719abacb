"""Forecasting a fire, and scoring the forecast."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from emberline.api.docstrings import lists_settings
from emberline.api.landscapes import landscape_settings
from emberline.api.spread_results import FireForecast, ForecastScore, labelled
from emberline.runtime.progress import Progress, silent
from emberline.runtime.settings import from_names
from emberline.spread.outputs import RASTERS
from emberline.spread.results.stored_forecast import StoredForecast
from emberline.spread.settings import CalibrationSettings, RunSettings, ScoreSettings
from emberline.workflows.spread_record import read_record
from emberline.workflows.spread_run import run_spread
from emberline.workflows.spread_score import score_forecast

if TYPE_CHECKING:
    import xarray as xr


@lists_settings(RunSettings)
def forecast(
    landscape: Any,
    ignition: Any,
    weather: Any = None,
    *,
    start: str | datetime,
    hours: float,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> FireForecast:
    """Forecast where a fire will go. By default, nobody fights it.

    Parameters
    ----------
    landscape : OpenLandscape, path or xarray.Dataset
        Anything that `open_landscape` takes or gives.
    ignition : (lon, lat), shapely geometry, GeoDataFrame or path
        Points, lines or perimeters. A geometry is in degrees of longitude and latitude. Perimeters
        with a column `time` are the fire's history, and the last one by `start` is lit.
    weather : pandas.DataFrame or path, optional
        Rows of `time` (with its zone), `wind_speed_ms` (at 10 m), `wind_from_deg`, `temperature_c`
        and `humidity_pct`, or any table that `read_weather` takes. Without it, give `wind_speed`
        and `wind_from`.
    start : str or datetime
        With its UTC offset, such as "2024-08-01T13:00-07:00", or else on the clock of `timezone`.
    hours : float
        How many hours ahead to forecast.
    threads : int, optional
        Default: one for each core. The result does not depend on it.
    scheduler : str, optional
        The address of a Dask cluster to run on.
    progress : callable, optional
        Called with a stage's name, the steps done and the steps in all.

    Returns
    -------
    FireForecast
        It has `burned_ha`, `warnings`, `to_xarray()`, `to_geopandas()`, `plot()` and `write()`.
        With `assets`, `to_pandas()` gives the threats, and `trigger_lines()` any of those.

    Examples
    --------
    >>> land, weather = em.example("landscape"), em.example("weather")
    >>> start = "2024-10-26T12:00-04:00"
    >>> fire = em.forecast(land, (-84.30, 36.56), weather, start=start, hours=1, members=20)
    >>> maps = fire.to_xarray()
    >>> maps["arrival"].attrs["units"], float(maps["probability"].max())
    ('min', 1.0)
    """
    given = {"ignition": ignition, "weather": weather, "start": start, "hours": hours, **settings}
    chosen = from_names(RunSettings, landscape_settings(landscape, given))
    run = run_spread(chosen, threads=threads, scheduler=scheduler, progress=progress)
    return FireForecast(**vars(run))


@lists_settings(CalibrationSettings)
def calibrate(
    landscape: Any,
    perimeters: Any = None,
    weather: Any = None,
    *,
    hours: float | None = None,
    threads: int | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> FireForecast:
    """Fit the wind and the rate of spread to a fire's growth so far, and forecast on from there.

    Parameters
    ----------
    landscape : OpenLandscape, path or xarray.Dataset
        Anything that `open_landscape` takes or gives.
    perimeters : GeoDataFrame, path, or a list of them
        The fire at two times or more, in a column `time`. `hotspots` can serve instead.
    weather : pandas.DataFrame or path, optional
        As for `forecast`. It covers the fitted growth too.
    hours : float, optional
        How many hours to forecast from the last perimeter. Default: replay the last growth.
    threads : int, optional
        Default: one for each core. The result does not depend on it.
    progress : callable, optional
        Called with a stage's name, the steps done and the steps in all.

    Returns
    -------
    FireForecast
        Its `about["fits"]` has each fitted period, with the Sørensen index before and after.

    Examples
    --------
    >>> land, wind = em.example("landscape"), {"wind_speed": "15km/h", "wind_from": "SW"}
    >>> start = "2024-10-26T12:00-04:00"
    >>> past = em.forecast(land, (-84.30, 36.56), start=start, hours=0.5, members=1, **wind)
    >>> mapped = past.to_geopandas().iloc[[-3, -1]]
    >>> fire = em.calibrate(land, mapped, hours=0.5, members=10, **wind)
    >>> fire.start.isoformat()
    '2024-10-26T12:30:00-04:00'
    """
    from emberline.workflows.spread_calibrate import calibrate_spread  # Loads SciPy.

    given = {"perimeters": perimeters, "weather": weather, "hours": hours, **settings}
    chosen = from_names(CalibrationSettings, landscape_settings(landscape, given))
    return FireForecast(
        **vars(calibrate_spread(chosen, threads=threads, progress=progress).forecast)
    )


@lists_settings(ScoreSettings)
def score(run: Any, observed: Any, **settings: Any) -> ForecastScore:
    """Score a forecast against the real burn, beside no growth and a buffer of the true area.

    Parameters
    ----------
    run : FireForecast, path or xarray.DataArray
        A forecast or its folder, or any raster that is 1 where a fire is forecast to burn.
    observed : shapely geometry, GeoDataFrame, xarray.DataArray or path
        The real burn. Of dated perimeters, the one nearest to the forecast's end is taken.

    Returns
    -------
    ForecastScore
        It has `sorensen`, `to_pandas()`, `plot()` and `write()`.

    Examples
    --------
    >>> land, start = em.example("landscape"), "2024-10-26T12:00-04:00"
    >>> weather = em.example("weather")
    >>> fire = em.forecast(land, (-84.30, 36.56), weather, start=start, hours=1, members=1)
    >>> em.score(fire, fire.to_geopandas()).sorensen
    1.0
    """
    given = from_names(ScoreSettings, {"run": run, "observed": observed, **settings})
    return ForecastScore(**vars(score_forecast(**dict(given))))


def open_forecast(folder: str | Path) -> "xr.Dataset":
    """Read the rasters of a forecast that was written earlier, by any interface.

    Parameters
    ----------
    folder : path
        From `FireForecast.write`, `emberline spread run` or the web app.

    Returns
    -------
    xarray.Dataset
        As `FireForecast.to_xarray` gives it, on the cells that any member reached.

    Examples
    --------
    >>> land, start = em.example("landscape"), "2024-10-26T12:00-04:00"
    >>> weather = em.example("weather")
    >>> fire = em.forecast(land, (-84.30, 36.56), weather, start=start, hours=1, members=1)
    >>> fire.write("run")
    >>> float(em.open_forecast("run")["arrival"].min())
    0.0
    """
    stored = StoredForecast(Path(folder))
    layers = {name: stored.read(name, stored.reached) for name in RASTERS if stored.has(name)}
    record = stored.folder / "run.json"
    warnings = read_record(record).warnings if record.exists() else []
    return labelled(layers, stored.reached, stored.start, stored.end, warnings)
