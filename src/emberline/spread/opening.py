"""From a forecast's settings to its inputs and its method."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import InMemory
from emberline.spread.asked_assets import asked_assets
from emberline.spread.fire_source import read_fire
from emberline.spread.forecast_inputs import ForecastInputs, open_fuelled_landscape
from emberline.spread.forecasting import ForecastMethod
from emberline.spread.landscape_source import LandscapeSource
from emberline.spread.learned.edge_model import EdgeModel
from emberline.spread.learned.model_file import Model, load_model
from emberline.spread.learned.steering import default_model
from emberline.spread.run_weather import WeatherSource, open_weather
from emberline.spread.settings import Engine, GroundSettings, RunSettings, SpreadSettings
from emberline.weather.zones import parse_zone


class Openers(NamedTuple):
    """A server gives its own, which keep what they have opened."""

    landscape: Callable[..., LandscapeSource] = open_fuelled_landscape
    weather: Callable[..., WeatherSource] = open_weather


AFRESH = Openers()


def read_model(settings: GroundSettings) -> Model | None:
    if isinstance(settings.model, Path):
        return load_model(settings.model)
    if isinstance(settings.model, InMemory):
        if not isinstance(trained := getattr(settings.model.data, "model", None), Model):
            raise InputError("`model=` takes a file, 'none', or what `train_spread` gave.")
        return trained
    return default_model() if settings.model == "default" else None


def read_edge_model(settings: GroundSettings) -> EdgeModel | None:
    model = read_model(settings)
    if model is None or isinstance(model, EdgeModel):
        return model
    raise InputError(
        f"{settings.model} is a susceptibility model, which is for single forecasts. Give an "
        "edge model, or leave out `model=`."
    )


def method_of(
    settings: SpreadSettings,
    engine: Engine = "front",
    threads: int | None = None,
    scheduler: str | None = None,
) -> ForecastMethod:
    """The shipped model steers the front only, so the automaton's default is none."""
    model = None if (settings.model, engine) == ("default", "automaton") else read_model(settings)
    if engine == "automaton" and (settings.active or settings.cold):
        raise InputError("The automaton lights the whole edge. Leave out `active=` and `cold=`.")
    return ForecastMethod(
        model,
        engine,
        settings.members,
        settings.spotting,
        settings.seed,
        threads,
        fought=settings.fought,
        both_cases=True,
        scheduler=scheduler,
    )


def weather_of(
    settings: SpreadSettings, start: datetime, openers: Openers = AFRESH, *, is_needed: bool = True
) -> WeatherSource:
    weather = settings.weather
    if settings.hotspots and weather.file is None:  # The order of dates is then theirs alone.
        weather = weather.model_copy(update={"options": weather.options.without("date_order")})
    return openers.weather(weather, start, settings.layers.crs, is_needed=is_needed)


def open_inputs(settings: RunSettings, openers: Openers = AFRESH) -> ForecastInputs:
    """A forecast can do without fuel and weather if it is fought, or has a history."""
    crs, options = settings.layers.crs, settings.weather.options
    start = _on_local_clock(settings.start, options.timezone)
    ground = settings.burnt, settings.barriers
    fire = read_fire(settings.ignition, *ground, crs, start, barriers_hold=settings.barriers_hold)
    if settings.possible_starts and settings.engine != "front":
        raise InputError("The automaton starts from one place. Give `engine='front'`.")
    fire = fire.perhaps_at(settings.possible_starts)
    is_learned = settings.model != "none" and settings.engine == "front"
    can_do_without = is_learned and bool(settings.fought or settings.hotspots or fire.has_history)
    landscape = openers.landscape(
        settings.landscape, settings.layers, settings.fuel, needs_fuel=not can_do_without
    )
    if settings.hotspots:
        from emberline.spread.hotspots import with_hotspots  # Loads SciPy.

        fire.extent(landscape.grid)
        fire = with_hotspots(fire, settings.hotspots, landscape.grid, start, options.date_order)
    fire = fire.marked(landscape.grid, start, settings.active, settings.cold, crs)
    can_do_without &= settings.fought or fire.has_history
    weather = weather_of(settings, start, openers, is_needed=not can_do_without)
    asked = asked_assets(settings, landscape.grid, settings.hours)
    return ForecastInputs(
        landscape,
        fire,
        weather,
        start,
        settings.hours,
        settings.fuel,
        settings.burn_period,
        asked,
        terrain_wind=settings.terrain_wind,
    )


def _on_local_clock(start: datetime, timezone: str | None) -> datetime:
    """In the named zone if the start is on its clock, so that times follow a change of it."""
    local = start.astimezone(parse_zone(timezone)) if timezone else start
    return local if local.utcoffset() == start.utcoffset() else start
