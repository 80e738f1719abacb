"""`emberline spread behaviour`: the head fire in every cell, written as GIS files and a report."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np

from emberline.geo.grid import MapGrid
from emberline.geo.raster import write_raster
from emberline.report.behaviour import conditions_of, write_behaviour_report
from emberline.runtime.atomic import check_folder, new_folder, reserves_out
from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import files_of
from emberline.runtime.ownership import overwriting
from emberline.runtime.parallel import map_in_order
from emberline.runtime.wording import doubts_among
from emberline.runtime.workers import Workers
from emberline.spread.behaviour_maps import MAPS, MOST_CELLS, BehaviourMaps, map_head_fires
from emberline.spread.behaviour_settings import BehaviourSettings
from emberline.spread.forecast_inputs import FireWindow, open_fuelled_landscape
from emberline.spread.forecasting import NO_CROWNS
from emberline.spread.front.engine import Front, FrontAdjustments
from emberline.spread.front.ground import lacks_crowns
from emberline.spread.idle_options import idle_on, no_effect
from emberline.spread.inputs.landscape import Landscape
from emberline.spread.inputs.mapped_slopes import mapped_slopes
from emberline.spread.inputs.start import FireStart
from emberline.spread.learned.steering import free_steering
from emberline.spread.opening import read_edge_model
from emberline.spread.outputs import NODATA
from emberline.spread.results.legends import write_raster_style
from emberline.spread.run_weather import RunWeather, WeatherSource, open_weather
from emberline.weather.periods import followed_by
from emberline.weather.units import factor_to_10_m
from emberline.weather.zones import solar_zone
from emberline.workflows.spread_record import write_record
from emberline.workflows.spread_station import fuel_at

KIND = "spread behaviour"
_MOMENT_H = 1 / 60
_NO_TYPE = 255
# Of a float's 23 bits of fraction, 12 keep it within 0.013%, and halve the file.
_DROPPED_BITS = 11


@dataclass(frozen=True, eq=False, kw_only=True)
class BehaviourRun(BehaviourMaps):
    """The maps with what they were made from."""

    settings: BehaviourSettings
    inputs: tuple[Path, ...]

    def write(self, folder: Path | str, *, overwrite: bool = False) -> None:
        """Write the rasters, report and run.json, as `emberline spread behaviour` does."""
        about = {"basis": self.basis, "assumptions": self.assumptions, "warnings": self.warnings}
        with overwriting(overwrite), new_folder(Path(folder), KIND, self.inputs) as new:
            jobs: list[Callable[[], None]] = [
                partial(write_behaviour_report, self, new / "report.html"),
                *(partial(self._write_map, new / f"{name}.tif") for name in self.maps),
            ]
            list(map_in_order(lambda job: job(), jobs))
            write_record(new, KIND, self.settings, self.inputs, about)

    def _write_map(self, path: Path) -> None:
        kind, grid, values = MAPS[path.stem], self.landscape.grid, self.maps[path.stem]
        holes, nodata = np.isnan(values), _NO_TYPE if path.stem == "fire_type" else NODATA
        if path.stem == "fire_type":
            stored = np.fmin(values, _NO_TYPE).astype(np.uint8)
        else:
            bits = values.view(np.uint32) + np.uint32(1 << _DROPPED_BITS - 1)
            bits &= ~np.uint32((1 << _DROPPED_BITS) - 1)
            stored = bits.view(np.float32)
            stored[holes] = nodata
        tags = {"UNIT": kind.unit, "BASIS": self.basis}
        write_raster(
            path, stored, grid, grid, name=kind.title, unit=kind.unit, nodata=nodata, tags=tags
        )
        assert kind.legend
        write_raster_style(path, kind.legend, show_zero=False)


@reserves_out
def run_behaviour(
    settings: BehaviourSettings, out: Path | None = None, *, threads: int | None = None
) -> BehaviourRun:
    """Map the head fire and, given `out`, write its folder."""
    threads = Workers(threads=threads).threads
    if out:
        check_folder(out, KIND)
    source = open_fuelled_landscape(settings.landscape, settings.layers, settings.fuel)
    if (cells := math.prod(source.grid.shape)) > MOST_CELLS:
        raise InputError(
            f"{settings.landscape} has {cells:,} cells, and the limit here is {MOST_CELLS:,}. Give "
            "a larger `cell_size=`, or a part of it."
        )
    notes: list[str] = []
    time = settings.start or _summer_afternoon(settings, source.grid, notes)
    weather, model = _open_weather(settings, time), read_edge_model(settings)
    fuel = fuel_at(settings.fuel, settings.weather.options, source.grid, time)
    settings, landscape = settings.model_copy(update={"fuel": fuel}), source.read()
    if not landscape.burnable.any():
        raise InputError(f"{settings.landscape} has no fuel that can burn. Check its fuel map.")
    front = _front(
        landscape, _at(weather, time, settings, source.grid, notes), weather.elevation_m, settings
    )
    front = replace(front, steering=FrontAdjustments(free_steering(front, model).rate))
    slopes = mapped_slopes(source.bands["dem"], landscape, settings.layers.crs, notes, threads)
    maps = map_head_fires(
        front, slopes, upslope=settings.upslope, more_maps=settings.more_maps, threads=threads
    )
    notes = [
        "Each cell is rated on its own, as if a full-grown head fire ran there. Flanks and backs "
        "are slower and cooler. Rates are along the ground.",
        *notes,
        *front.weather.assumptions,
        *landscape.assumptions,
        *front.assumptions,
    ]
    needs_humidity = settings.fuel.follows_the_air and front.weather.humidity_pct is None
    warnings = [
        *[NO_CROWNS] * lacks_crowns(landscape, front.fuels),
        *landscape.fuel_doubts,
        *doubts_among(notes),
        *idle_on(
            settings, source, landscape, model, by_the_laws=True, needs_humidity=needs_humidity
        ),
        *_idle(settings, front),
    ]
    run = BehaviourRun(
        landscape,
        maps,
        {fuel.code: fuel.name for fuel in front.fuels.fuels},
        conditions_of(front, settings),
        _basis(front),
        settings.units,
        tuple(dict.fromkeys(notes)),
        tuple(warnings),
        settings=settings,
        inputs=files_of(*source.files, *weather.files, *settings.fuel.files, settings.model),
    )
    if out:
        run.write(out)
    return run


def _summer_afternoon(settings: BehaviourSettings, grid: MapGrid, notes: list[str]) -> datetime:
    grids = settings.weather.grids
    if settings.weather.file or (
        grids and (grids.first_time or grids.file.suffix.lower() == ".atm")
    ):
        raise InputError("This weather changes. Give the time to map, as `start=TIME`.")
    longitude, latitude = grid.centre_lon_lat
    time = datetime(2025, 8 if latitude >= 0 else 2, 1, 14, tzinfo=solar_zone(longitude))
    notes.append(f"The sun and the season are those of 14:00 on 1 {time:%B}: see `start=`.")
    return time


def _open_weather(settings: BehaviourSettings, time: datetime) -> WeatherSource:
    given, crs = settings.weather, settings.layers.crs
    if given.history:
        raise InputError("A map is of one moment. Leave out `weather_history=`.")
    if settings.terrain_wind and (settings.upslope or given.grids):
        raise InputError(
            "`terrain_wind=True` acts on one wind from one side. Leave it out, or else "
            "`upslope=True` and `wind_grid=`."
        )
    if settings.upslope:
        if given.wind_from_deg is not None or given.grids:
            raise InputError(
                "`upslope=True` gives the direction. Leave out `wind_from=` and `wind_grid=`."
            )
        if given.wind_speed_ms is not None:
            given = given.model_copy(update={"wind_from_deg": 180.0})
    wind = {"wind_speed_ms": given.wind_speed_ms, "wind_from_deg": given.wind_from_deg}
    if None in wind.values() and not (given.file or given.grids):
        raise InputError(
            "Give `wind_speed=` with `wind_from=` or `upslope=True`, such as `wind_speed='8m/s'` "
            "`wind_from=315`, or else `weather=FILE` or `wind_grid=`."
        )
    stated = {name: value for name, value in wind.items() if value is not None}
    if not (given.file and stated) or given.grids:
        return open_weather(given, time, crs)
    options, height_m = given.options, given.options.wind_height_m
    if height_m is not None and "wind_speed_ms" in stated:  # It is then the stated wind's.
        stated["wind_speed_ms"] *= factor_to_10_m(height_m)
        options = options.without("wind_height_m")
    source = open_weather(
        given.model_copy(update=dict.fromkeys(wind) | {"options": options}), time, crs
    )
    assert source.table
    said = [note for note in source.table.assumptions if "wind" not in note.lower()]
    table = replace(source.table, table=source.table.table.assign(**stated), assumptions=(*said,))
    return replace(source, table=table)


def _at(
    weather: WeatherSource,
    time: datetime,
    settings: BehaviourSettings,
    grid: MapGrid,
    notes: list[str],
) -> RunWeather:
    """Periods that end with the moment. An .fms is of the weather's first row, as in FlamMap."""
    moment = weather.during(time, _MOMENT_H, grid)
    if not (settings.fuel.fms and moment.earlier and moment.earlier.humidity_pct is not None):
        return moment
    first, hours = moment.earlier.start, moment.earlier.duration_s / 3600
    notes.append(
        f"Dead fuel is conditioned by {hours:.0f} hours of weather, from {first:%d %b %H:%M}."
    )
    return RunWeather(followed_by(moment.earlier, moment.periods), None, moment.wind)


def _front(
    landscape: Landscape, weather: RunWeather, station_m: float | None, settings: BehaviourSettings
) -> Front:
    nothing = np.zeros(landscape.grid.shape, bool)
    never = np.broadcast_to(np.float32(np.inf), nothing.shape)
    fire = FireStart(nothing, nothing, nothing, never)
    scene = FireWindow(landscape, fire, weather, settings.fuel, (0, 0))
    return replace(scene, terrain_wind=settings.terrain_wind, weather_elevation_m=station_m).front()


def _basis(front: Front) -> str:
    factors = np.atleast_2d(front.steering.rate)[-1]
    own = ", times the factors that were given" if np.any(front.fuels.rate_factors != 1) else ""
    if (factors == 1).all():
        return f"These are the published laws{own or ' alone'}, with nothing learned."
    span = " to ".join(dict.fromkeys(f"{factor:.2f}" for factor in (factors.min(), factors.max())))
    return (
        f"These are the published laws times {span}, as a forecast has learned from measured runs "
        f"in such vegetation{own}."
    )


def _idle(settings: BehaviourSettings, front: Front) -> list[str]:
    given, dries = settings.weather, settings.fuel.follows_the_air
    warnings = []
    if given.humidity_pct is not None and not dries:
        warnings.append(no_effect("`humidity=`", "the fuel's moisture is given"))
    if given.temperature_c is not None and not (
        dries and (given.humidity_pct or settings.layers.humidity)
    ):
        warnings.append("`temperature=` dries no fuel without `humidity=`.")
    if settings.model not in ("default", "none") and np.all(front.steering.rate == 1):
        warnings.append(no_effect("`model=`", "it has no factor for these fuels"))
    return warnings
