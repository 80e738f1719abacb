"""The fuels of a landscape, and how dry they are through a run."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from emberline.behaviour import codes, moisture
from emberline.behaviour.farsite_files import read_custom_fuels, read_fuel_moistures
from emberline.behaviour.fbp_fuels import FBP_FUELS, FbpFuel
from emberline.behaviour.fbp_season import Season, usual_season
from emberline.behaviour.fbp_terms import fbp_terms
from emberline.behaviour.fuel_models import STANDARD_FUELS, FuelModel
from emberline.behaviour.rothermel import SurfaceTerms, surface_terms
from emberline.runtime.arrays import Floats, Mask
from emberline.runtime.compiled import kernel
from emberline.runtime.errors import InputError
from emberline.spread.automaton import WARM_TEMPERATURE_C
from emberline.spread.landscape import Landscape
from emberline.weather.periods import WeatherPeriods, time_after

DRY_DEAD_PCT = (6.0, 7.0, 8.0)
LIVE_PCT = (60.0, 90.0)
FOLIAR_PCT = 100.0

_Dead = Annotated[float, Field(ge=1, le=60)]
_Live = Annotated[float, Field(ge=30, le=300)]


class FuelSettings(BaseModel):
    """What the user knows of the fuel. Moistures are percent of dry weight."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    dead_moisture: tuple[_Dead, _Dead, _Dead] | None = None
    """Of 1 h, 10 h and 100 h fuel, held for the whole run."""
    live_moisture: tuple[_Live, _Live] | None = None
    """Of herbs and of woody plants."""
    foliar_moisture: _Live | None = None
    fms: Path | None = None
    """FARSITE's moistures at the start, by fuel model."""
    fmd: Path | None = None
    """FARSITE's custom fuel models."""
    ffmc: float | None = None
    """With `dmc` and `dc`: the FWI codes at the weather's first row."""
    dmc: float | None = None
    dc: float | None = None
    bui: float | None = None
    """Given this, it and `ffmc` hold for the whole run."""
    curing: Annotated[float, Field(gt=1, le=100)] | None = None

    def custom_fuels(self) -> dict[int, FuelModel]:
        return read_custom_fuels(self.fmd) if self.fmd else {}

    def season(self, day: date, longitude: float, latitude: float, elevation_m: float) -> Season:
        """The place's usual season on that day, but for what is given."""
        usual = usual_season(day, longitude, latitude, elevation_m)
        return replace(
            usual,
            foliar_moisture_pct=self.foliar_moisture or usual.foliar_moisture_pct,
            curing_pct=self.curing or usual.curing_pct,
        )


@dataclass(frozen=True, eq=False)
class RothermelFuels:
    """`moistures` is [period, fuel, class], as `surface_terms` takes it."""

    fuels: tuple[FuelModel, ...]
    moistures: Floats
    foliar_moisture: float
    assumptions: tuple[str, ...]

    def tables(self, moisture_scale: float = 1.0) -> tuple[SurfaceTerms, Floats]:
        """The law's terms, and the fine dead moisture, by period and fuel."""
        scaled = self.moistures * np.array([moisture_scale] * 3 + [moisture_scale**0.5] * 2)
        return surface_terms(self.fuels, scaled), scaled[..., 0]


@dataclass(frozen=True, eq=False)
class CanadianFuels:
    fuels: tuple[FbpFuel, ...]
    fine_moisture: Floats
    bui: Floats
    season: Season
    assumptions: tuple[str, ...]

    def tables(self, moisture_scale: float = 1.0) -> tuple[SurfaceTerms, Floats]:
        """The law's terms, and the fine dead moisture, by period and fuel."""
        fine = np.minimum(self.fine_moisture * moisture_scale, 2.5)
        ffmc = moisture.ffmc_from_fine_moisture(fine).clip(0, 101)
        terms = fbp_terms(self.fuels, ffmc, self.bui, self.season), np.empty((0, 0, 0), np.float32)
        # Shaded litter is about a third wetter than the 1 h sticks that the other laws go by.
        return terms, np.repeat(0.75 * fine[:, None], len(self.fuels), axis=1)


FuelState = RothermelFuels | CanadianFuels


def fuel_state(
    landscape: Landscape,
    weather: WeatherPeriods,
    earlier: WeatherPeriods | None,
    settings: FuelSettings,
) -> FuelState:
    """The state in each period. `earlier` is the weather up to the start, to spin it up."""
    present = _fuel_codes(landscape)
    air = _Air.joined(weather, earlier, landscape)
    if landscape.fuel_system == "fbp":
        _refuse(settings, ("dead_moisture", "live_moisture", "fms", "fmd"), "Canadian FBP")
        return _canadian(tuple(FBP_FUELS[code] for code in present), landscape, air, settings)
    _refuse(settings, ("ffmc", "dmc", "dc", "bui", "curing"), "Anderson or Scott & Burgan")
    known: Mapping[int, FuelModel] = STANDARD_FUELS | settings.custom_fuels()
    return _rothermel(tuple(known[code] for code in present), air, settings)


@dataclass(frozen=True, eq=False)
class _Air:
    """The middles of the earlier periods, and then of the run's own."""

    run: WeatherPeriods
    times_s: Floats
    wind_speed_ms: Floats
    temperature_c: Floats
    humidity_pct: Floats | None
    rain_mm: Floats | None
    notes: tuple[str, ...]

    @classmethod
    def joined(
        cls, run: WeatherPeriods, earlier: WeatherPeriods | None, landscape: Landscape
    ) -> "_Air":
        parts = [earlier, run] if earlier else [run]

        def series(name: str) -> Floats | None:
            values = [getattr(part, name) for part in parts]
            return None if any(part is None for part in values) else np.concatenate(values)

        times_s = np.concatenate(
            [_middles_s(part) + (part.start.timestamp() - run.start.timestamp()) for part in parts]
        )
        temperature_c, humidity_pct, notes = series("temperature_c"), series("humidity_pct"), []
        if humidity_pct is None and "humidity" in landscape.extra:
            driest_pct = np.percentile(landscape.extra["humidity"][landscape.burnable], 25)
            humidity_pct = np.full(len(times_s), driest_pct)
            notes.append(f"Humidity is {driest_pct:.0f}% throughout: the raster's lower quartile.")
        if temperature_c is None:
            temperature_c = np.full(len(times_s), WARM_TEMPERATURE_C)
            notes.append(f"No temperature was given: {WARM_TEMPERATURE_C:.0f} °C is assumed.")
        wind_ms = np.concatenate([part.wind_speed_ms for part in parts])
        return cls(run, times_s, wind_ms, temperature_c, humidity_pct, series("rain_mm"), (*notes,))


def _rothermel(fuels: tuple[FuelModel, ...], air: _Air, settings: FuelSettings) -> RothermelFuels:
    table = np.empty((air.run.count, len(fuels), 5))
    notes = list(air.notes)
    if settings.fms:
        table[:] = read_fuel_moistures(settings.fms).of([fuel.code for fuel in fuels])
        notes.append(f"Fuel moistures at the start are those of {settings.fms.name}.")
    else:
        table[:] = np.array(DRY_DEAD_PCT + LIVE_PCT) / 100
    if settings.live_moisture:
        table[..., 3:] = np.array(settings.live_moisture) / 100
    elif not settings.fms:
        notes.append(
            "Live fuel holds {:.0f}% (herbs) and {:.0f}% (woody) moisture.".format(*LIVE_PCT)
        )
    if settings.dead_moisture:
        table[..., :3] = np.array(settings.dead_moisture) / 100
    elif air.humidity_pct is not None:
        table[..., :3] = _dead_from_weather(air, table[0, :, :3] if settings.fms else None)
        fine_pct = 100 * table[..., 0]
        notes.append(
            f"Dead fuel moisture follows the weather: {fine_pct.min():.0f}% to "
            f"{fine_pct.max():.0f}% in fine fuel. Sun and shade are not modelled."
        )
    elif not settings.fms:
        notes.append(
            "No humidity was given, so dead fuel is taken as dry, day and night: "
            "{:.0f}%, {:.0f}% and {:.0f}% in 1 h, 10 h and 100 h fuel.".format(*DRY_DEAD_PCT)
        )
    foliar = (settings.foliar_moisture or FOLIAR_PCT) / 100
    return RothermelFuels(fuels, table, foliar, tuple(notes))


def _dead_from_weather(air: _Air, starts: Floats | None) -> Floats:
    """[period, fuel, class], spun up on the earlier weather unless each fuel's start is given."""
    assert air.humidity_pct is not None
    count = air.run.count
    rain_mm = np.zeros(len(air.times_s)) if air.rain_mm is None else air.rain_mm
    series = np.array([air.times_s, air.temperature_c, air.humidity_pct, rain_mm])
    if starts is None:
        return moisture.dead_moisture(*series)[-count:, None]
    at_start = [[0.0], *series[1:3, -count, None], [0.0]]
    times_s, temperature_c, humidity_pct, rain_mm = np.hstack([at_start, series[:, -count:]])
    by_fuel = [
        moisture.dead_moisture(times_s, temperature_c, humidity_pct, rain_mm, start)
        for start in starts
    ]
    return np.stack(by_fuel, axis=1)[1:]


def _canadian(
    fuels: tuple[FbpFuel, ...], landscape: Landscape, air: _Air, settings: FuelSettings
) -> CanadianFuels:
    run, (longitude, latitude) = air.run, landscape.grid.centre_lon_lat
    if air.humidity_pct is None or settings.bui is not None:
        bui = settings.bui
        if bui is None and (settings.dmc is not None or settings.dc is not None):
            raise InputError("--dmc and --dc need weather with humidity. Give --bui instead.")
        found = codes.steady_codes(run.count, settings.ffmc, bui)
    else:
        found = codes.codes_from_weather(
            [time_after(run.start, time_s) for time_s in air.times_s],
            *(air.temperature_c, air.humidity_pct, air.wind_speed_ms, air.rain_mm),
            *(longitude, latitude),
            ffmc=settings.ffmc,
            dmc=settings.dmc,
            dc=settings.dc,
        )
    elevation_m = float(landscape.elevation_m[landscape.burnable].mean())
    season = settings.season(run.start.date(), longitude, latitude, elevation_m)
    ffmc, buis = found.ffmc[-run.count :], found.bui[-run.count :]
    summary = f"In the run, FFMC is {ffmc.min():.0f} to {ffmc.max():.0f} and BUI {buis.max():.0f}."
    notes = (*air.notes, *found.assumptions, summary, season.assumption)
    return CanadianFuels(fuels, moisture.fine_moisture_from_ffmc(ffmc), buis, season, notes)


def _fuel_codes(landscape: Landscape) -> list[int]:
    seen = np.zeros(1 << 16, np.bool_)
    _mark(seen, landscape.fuel.ravel(), landscape.burnable.ravel())
    return [int(code) for code in np.flatnonzero(seen)]


@kernel
def _mark(seen: Mask, fuel: NDArray[np.int16], burnable: Mask) -> None:
    for cell in range(len(fuel)):
        seen[np.uint16(fuel[cell]) * burnable[cell]] = True
    seen[0] = False


def _refuse(settings: FuelSettings, names: tuple[str, ...], system: str) -> None:
    for name in names:
        if getattr(settings, name) is not None:
            raise InputError(
                f"--{name.replace('_', '-')} has no meaning for {system} fuels, which this "
                "landscape has. Leave it out, or give a fuel map of the other system."
            )


def _middles_s(periods: WeatherPeriods) -> Floats:
    return (periods.bounds_s[:-1] + periods.bounds_s[1:]) / 2
