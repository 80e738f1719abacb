"""Reading weather, and rating each day's fire danger from it."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from emberline.api.danger_results import StationWeather, TrainedDanger
from emberline.api.docstrings import lists_settings
from emberline.danger.indices.compute import INDICES, SYSTEM_INDICES, chosen_indices
from emberline.danger.model.fire_day import load_model
from emberline.danger.settings import IndicesSettings, PredictSettings, TrainSettings
from emberline.danger.site import START_SETTINGS, SYSTEM_SETTINGS
from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import InMemory
from emberline.runtime.progress import Progress, silent
from emberline.runtime.settings import from_names
from emberline.weather import read
from emberline.weather.headers import TIDY_UNITS
from emberline.weather.options import WeatherOptions
from emberline.weather.readings import MEASURED
from emberline.workflows.danger_indices import (
    RatedDays,
    StationFile,
    check_for_grid,
    describe_grid,
    rate_stations,
)
from emberline.workflows.danger_predict import predict_days
from emberline.workflows.danger_train import train_model

if TYPE_CHECKING:
    import xarray as xr

_LISTED = ("more_weather",)
_UNITS = (
    {name: unit for name, (_, unit) in (INDICES | SYSTEM_INDICES).items()}
    | {name: TIDY_UNITS[quantity] for name, quantity in MEASURED.items()}
    | {"probability": "1", "climatology": "1"}
)


@lists_settings(WeatherOptions)
def read_weather(source: Any, **settings: Any) -> StationWeather:
    """Read a station's weather into one table in one set of units.

    Parameters
    ----------
    source : path, pandas.DataFrame or xarray.Dataset
        Hourly or daily rows, in any format that Emberline knows. A DataFrame may have its times
        and stations in its index. A Dataset is one point or a dimension of stations, with `units`.

    Returns
    -------
    StationWeather
        Its `table` has `time` or `date`, and such columns as `temperature_c`, `humidity_pct`,
        `wind_speed_ms` (at 10 m) and `rain_mm`. It also has `assumptions` and `plot()`. Every
        function that takes weather takes it.

    Examples
    --------
    >>> import pandas as pd
    >>> hours = pd.date_range("2024-08-01 12:00", periods=2, freq="h", tz="America/Denver")
    >>> given = pd.DataFrame({"Temp (F)": [86, 95], "RH": [20, 15], "Wind": [18, 36]}, hours)
    >>> weather = em.read_weather(given, unit="wind=km/h")
    >>> weather.table[["temperature_c", "wind_speed_ms"]].round(1).values.tolist()
    [[30.0, 5.0], [35.0, 10.0]]
    """
    options = from_names(WeatherOptions, settings)
    return StationWeather(**vars(read.read_weather(source, options, takes_members=True)))


@lists_settings(IndicesSettings, without=_LISTED)
def danger_indices(
    weather: Any, latitude: float | None = None, *, progress: Progress = silent, **settings: Any
) -> "pd.DataFrame | xr.Dataset":
    """Compute each day's NFDRS, KBDI, SFDI, FWI and FFDI, or one `system`, for stations or grids.

    Parameters
    ----------
    weather : pandas.DataFrame, xarray.Dataset or path
        Hourly or daily temperature, humidity, wind and rain. A table is anything that
        `read_weather` takes or gives, or a list or a folder of such, which are joined. A Dataset
        or a NetCDF file has a time dimension and any others, CMIP, ERA5, gridMET or tidy names,
        and `units`. Its hours are in UTC.
    latitude : float, optional
        Degrees, negative in the south. Needed unless the weather has its own.
    progress : callable, optional
        Called with a stage's name, the steps done and the steps in all.

    Returns
    -------
    pandas.DataFrame or xarray.Dataset
        For a table, a row for each `date` with `fwi`, `erc`, the other indices, `flags`, and any
        `station`. Its `attrs` hold `units`, `assumptions` and `warnings`. With `hourly`, its rows
        are by `time`, in local standard time. For a Dataset or NetCDF, a variable with `units` for
        each index. Warnings are also issued as Python's.

    Examples
    --------
    >>> indices = em.danger_indices(em.example("station"), latitude=36.6)
    >>> worst = indices["fwi"].idxmax()
    >>> worst.year, indices.loc[worst, "sfdi_class"]
    (2021, 'severe')
    >>> indices.attrs["units"]["fm1"]
    '%'
    """
    chosen = from_names(IndicesSettings, {**_parts(weather), "latitude": latitude, **settings})
    station, names = StationFile.of(chosen), chosen_indices(chosen.only, chosen.site)
    if isinstance(station.path, InMemory) and hasattr(weather, "data_vars"):
        return _rated_grid(weather, chosen, names, progress)
    if files := station.grid_files():
        from emberline.danger.grid_files import open_grid

        with open_grid(files, str(station.path)) as dataset:
            return _rated_grid(dataset, chosen, names, progress)
    return _by_date(rate_stations(station, chosen.site, names, progress, chosen.hourly))


@lists_settings(TrainSettings, without=(*START_SETTINGS, *SYSTEM_SETTINGS, *_LISTED))
def train_danger(
    weather: Any,
    fires: Any = None,
    *,
    latitude: float | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> TrainedDanger:
    """Learn the chance of a fire day from a record, and validate it on later years.

    Parameters
    ----------
    weather : pandas.DataFrame or path
        Years of a station's weather, or of several: anything that `read_weather` takes or gives.
    fires : pandas.DataFrame, pandas.Series or path, optional
        A row with a date for each fire, or daily counts in a Series or a column `fires`. Default:
        the weather's own column `fires`, in which NaN means unknown.
    latitude : float, optional
        Degrees, negative in the south. Needed unless the weather has its own.
    progress : callable, optional
        Called with a stage's name, the steps done and the steps in all.

    Returns
    -------
    TrainedDanger
        It shows its verdict, and has `warnings`, `to_pandas()`, `plot()` and `write()`.

    Examples
    --------
    >>> station = em.example("station")
    >>> trained = em.train_danger(station, latitude=36.6, until=2021, method="logistic")
    >>> trained.beats_climatology
    True
    """
    if unused := [name for name in (*START_SETTINGS, "start_codes") if name in settings]:
        raise InputError(f"A model starts its indices on a typical year. Leave out `{unused[0]}=`.")
    if isinstance(fires, pd.Series) and pd.api.types.is_numeric_dtype(fires):
        fires = fires.rename("fires")  # Or a day of 0 would be a row, and so one fire.
    given = {**_parts(weather), "fires": fires, "latitude": latitude, **settings}
    return TrainedDanger(**vars(train_model(from_names(TrainSettings, given), progress)))


@lists_settings(PredictSettings, without=_LISTED)
def predict_danger(
    weather: Any, model: TrainedDanger | str | Path, *, progress: Progress = silent, **settings: Any
) -> pd.DataFrame:
    """Give each day's chance of a fire, for past or forecast weather.

    Parameters
    ----------
    weather : pandas.DataFrame or path
        Anything that `read_weather` takes or gives. Put a year of history before a forecast.
    model : TrainedDanger or path
        What `train_danger` gave, or its file. It holds only where it was trained.
    progress : callable, optional
        Called with a stage's name, the steps done and the steps in all.

    Returns
    -------
    pandas.DataFrame
        A row for each `date`, with `probability` and `climatology` (0 to 1), `class`, `drivers`,
        `flags`, and any `station`. Its `attrs` hold `units`, `assumptions` and `warnings`.
        Warnings are also issued as Python's.

    Examples
    --------
    >>> station = em.example("station")
    >>> trained = em.train_danger(station, latitude=36.6, until=2021, method="logistic")
    >>> chances = em.predict_danger(station, trained)
    >>> chances.columns.tolist()
    ['probability', 'class', 'climatology', 'drivers', 'flags']
    """
    chosen = from_names(PredictSettings, {**_parts(weather), "model": model, **settings})
    trained = load_model(chosen.model)
    return _by_date(predict_days(StationFile.of(chosen), trained, chosen.as_station, progress))


def _parts(weather: Any) -> dict[str, Any]:
    """A list is of files or tables to join."""
    if isinstance(weather, list | tuple) and weather:
        return {"weather": weather[0], "more_weather": weather[1:]}
    return {"weather": weather}


def _rated_grid(
    dataset: "xr.Dataset", chosen: IndicesSettings, names: tuple[str, ...], progress: Progress
) -> "xr.Dataset":
    from emberline.danger.grid import Grid

    check_for_grid(chosen.site, chosen.hourly)
    source = str(chosen.weather)
    grid = Grid(dataset, chosen.options, chosen.latitude, source, longitude=chosen.longitude)
    indices, said = grid.to_dataset(chosen.site, names, progress), describe_grid(grid, chosen.site)
    _warn(said)
    indices.attrs = {"assumptions": "\n".join(said.notes), "warnings": "\n".join(said.warnings)}
    return indices.compute()  # Its coordinates may still be in the file.


def _by_date(rated: RatedDays) -> pd.DataFrame:
    assert rated.table is not None
    table = rated.table.set_index("time" if "time" in rated.table else "date")
    units = {name: _UNITS[name] for name in table if name in _UNITS}
    table.attrs = {"units": units, "assumptions": [*rated.notes], "warnings": [*rated.warnings]}
    _warn(rated)
    return table


def _warn(rated: RatedDays) -> None:
    for text in rated.warnings:
        warnings.warn(text, stacklevel=4)
