"""The fuels of a landscape, and how dry they are through a run."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emberline.behaviour import codes, moisture, shade
from emberline.behaviour.empirical import empirical_terms, fine_moisture, times_of_day
from emberline.behaviour.empirical_fuels import LAW_NAMES, EmpiricalFuel
from emberline.behaviour.farsite_files import read_custom_fuels, read_fuel_moistures
from emberline.behaviour.fbp_fuels import FBP_FUELS, FbpFuel
from emberline.behaviour.fbp_season import Season, usual_season
from emberline.behaviour.fbp_terms import fbp_terms
from emberline.behaviour.fuel_models import BUILT_IN_FUELS, PORTUGUESE_FUELS, Fuel, FuelModel
from emberline.behaviour.fwi import buildup_index
from emberline.behaviour.rothermel import (
    SurfaceTerms,
    cured_share,
    herb_moisture_at,
    surface_terms,
)
from emberline.behaviour.rothermel_crown import crown_terms
from emberline.runtime.arrays import Floats, Floats32, Mask
from emberline.runtime.compiled import kernel
from emberline.runtime.errors import InputError
from emberline.runtime.wording import Doubt
from emberline.spread.front.rate_factors import rate_factors
from emberline.spread.inputs.landscape import Landscape
from emberline.spread.settings import FRESH, CrownMethod, FuelSettings, StationFuel
from emberline.weather.periods import WARM_TEMPERATURE_C, WeatherPeriods, time_after

DRY_DEAD_PCT = (6.0, 7.0, 8.0)
LIVE_PCT = (60.0, 90.0)
FOLIAR_PCT = 100.0
DRY_SPELL_DROUGHT_FACTOR = 10.0

_WITH_SUN = (
    " on level, open ground. It is drier on slopes that face the sun, and damper in shade and, by "
    "day, higher up. The sky is taken to be clear."
)
_WITHOUT_SUN = ". Sun, shade and elevation change nothing."


def custom_fuels(settings: FuelSettings) -> dict[int, FuelModel]:
    return read_custom_fuels(settings.fmd) if settings.fmd else {}


def season_of(
    settings: FuelSettings, day: date, longitude: float, latitude: float, elevation_m: float
) -> Season:
    """The place's usual season on that day, but for what is given."""
    usual = usual_season(day, longitude, latitude, elevation_m)
    if settings.station and settings.station.reported_curing_pct is not None:
        usual = replace(usual, curing_pct=settings.station.reported_curing_pct)
    return replace(
        usual,
        foliar_moisture_pct=settings.foliar_moisture or usual.foliar_moisture_pct,
        curing_pct=settings.curing or usual.curing_pct,
    )


NO_TABLE = np.empty((0, 0, 0), np.float32)


class Crowns(NamedTuple):
    """What Rothermel's crown fire needs. With no `terms`, crown fire is Cruz's."""

    terms: SurfaceTerms = NO_TABLE, NO_TABLE
    by_finney: bool = False


class Tables(NamedTuple):
    """By period and fuel: the terms of the laws, and the fine dead moisture."""

    terms: SurfaceTerms
    empirical: Floats32
    fine_moisture: Floats
    crowns: Crowns = Crowns()


@dataclass(frozen=True, eq=False)
class SurfaceFuels:
    """Rothermel's fuel models, and after them the fuels that have a law of their own.

    `moistures` is [period, fuel, class], as `surface_terms` takes it. Herbs cure by their moisture
    unless `curing_pct` is given; `grass_curing_pct` is that of the grassland law.
    """

    fuels: tuple[Fuel, ...]
    moistures: Floats
    foliar_moisture: Floats | float
    assumptions: tuple[str, ...]
    curing_pct: Floats | float | None = None
    grass_curing_pct: Floats | float = 100.0
    drought_factor: Floats | float = DRY_SPELL_DROUGHT_FACTOR
    crown_fire: CrownMethod = "cruz"
    rate_factors: Floats | float = 1.0
    """By fuel, on the rate that the laws give."""
    shade_share: Floats | float | None = None
    """[period, 1, class]: how far dead fuel has felt its shade. None if it feels none."""

    def shaded_tables(self, moisture_scale: float) -> Tables:
        """Each period has a row for each of `shade.SHADES`."""
        assert self.shade_share is not None
        felt = np.broadcast_to(self.shade_share, (len(self.moistures), 1, 3))
        added = shade.full_shade(self.moistures[..., :3]) * felt
        shaded = np.repeat(self.moistures[:, None], len(shade.SHADES), axis=1)
        shaded[..., :3] += shade.SHADES[:, None, None] * added[:, None]
        rows = shaded.reshape(-1, *shaded.shape[2:])
        return replace(self, moistures=rows).tables(moisture_scale)

    def tables(self, moisture_scale: float = 1.0) -> Tables:
        scaled = self.moistures * np.array([moisture_scale] * 3 + [moisture_scale**0.5] * 2)
        models = [fuel for fuel in self.fuels if isinstance(fuel, FuelModel)]
        others = [fuel for fuel in self.fuels if isinstance(fuel, EmpiricalFuel)]
        fine, crowns = scaled[..., 0], Crowns()
        if models and self.crown_fire != "cruz":
            own = np.broadcast_to(scaled[:, : len(models)], (len(scaled), len(models), 5))
            crowns = Crowns(crown_terms(own), self.crown_fire == "finney")
        return Tables(
            surface_terms(models, scaled[:, : len(models)], self.curing_pct),
            empirical_terms(
                others, fine[:, len(models) :], self.grass_curing_pct, self.drought_factor
            ),
            fine,
            crowns,
        )


@dataclass(frozen=True, eq=False)
class CanadianFuels:
    fuels: tuple[FbpFuel, ...]
    fine_moisture: Floats
    bui: Floats
    season: Season
    assumptions: tuple[str, ...]
    rate_factors: Floats | float = 1.0

    def tables(self, moisture_scale: float = 1.0) -> Tables:
        fine = np.minimum(self.fine_moisture * moisture_scale, 2.5)
        ffmc = moisture.ffmc_from_fine_moisture(fine).clip(0, 101)
        terms = fbp_terms(self.fuels, ffmc, self.bui, self.season), NO_TABLE
        # Shaded litter is about a third wetter than the 1 h sticks that the other laws go by.
        return Tables(terms, NO_TABLE, np.repeat(0.75 * fine[:, None], len(self.fuels), axis=1))


@dataclass(frozen=True, eq=False)
class UnknownFuels:
    """With no weather, no law applies, and a fuel only says that its ground can burn."""

    periods: int
    fuels: tuple[Fuel, ...] = ()
    assumptions: tuple[str, ...] = ()
    rate_factors: float = 1.0

    def tables(self, moisture_scale: float = 1.0) -> Tables:
        dry = np.full((self.periods, 1), DRY_DEAD_PCT[0] / 100)
        return Tables((NO_TABLE, NO_TABLE), NO_TABLE, dry)


KnownFuels = SurfaceFuels | CanadianFuels
FuelState = KnownFuels | UnknownFuels


def fuel_state(
    landscape: Landscape,
    weather: WeatherPeriods,
    earlier: WeatherPeriods | None,
    settings: FuelSettings,
) -> KnownFuels:
    """The state in each period. `earlier` is the weather up to the start, to spin it up."""
    if station := settings.station:
        settings = settings.at_station(_as_it_holds(station, weather))
    if station and landscape.fuel_system == "fbp":
        earlier = None  # The station's codes are those of the start.
    state = _by_system(landscape, _Air.joined(weather, earlier, landscape), settings)
    factors, notes = rate_factors(state.fuels, settings)
    notes = [*notes, *map(Doubt, station.doubts if station else ())]
    return replace(state, rate_factors=factors, assumptions=(*notes, *state.assumptions))


def _as_it_holds(station: StationFuel, weather: WeatherPeriods) -> StationFuel:
    """Fine fuel soon forgets, so its moisture serves only a run that starts then."""
    if abs(weather.start - station.time) > FRESH or not (station.dead_pct and station.ffmc):
        return station._replace(dead_pct=None, ffmc=None)
    if weather.humidity_pct is None and weather.duration_s > FRESH.total_seconds():
        # Nothing would dry it, and a damp morning must not last all day.
        one, ten, hundred = station.dead_pct
        dead_pct = min(one, DRY_DEAD_PCT[0]), min(ten, DRY_DEAD_PCT[1]), hundred
        return station._replace(dead_pct=dead_pct, ffmc=max(station.ffmc, codes.FIRE_DAY_FFMC))
    return station


def _by_system(landscape: Landscape, air: "_Air", settings: FuelSettings) -> KnownFuels:
    present = _fuel_codes(landscape)
    if landscape.fuel_system == "fbp":
        others = "dead_moisture", "live_moisture", "fms", "fmd", "adj", "drought_factor"
        _refuse(settings, (*others, "crown_fire"), "Canadian FBP")
        return _canadian(tuple(FBP_FUELS[code] for code in present), landscape, air, settings)
    _refuse(settings, ("ffmc", "dmc", "dc", "bui"), "Anderson or Scott & Burgan")
    known: Mapping[int, Fuel] = {**BUILT_IN_FUELS, **custom_fuels(settings)}
    fuels = sorted((known[code] for code in present), key=lambda f: isinstance(f, EmpiricalFuel))
    return _surface(tuple(fuels), landscape, air, settings)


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


def _surface(
    fuels: tuple[Fuel, ...], landscape: Landscape, air: _Air, settings: FuelSettings
) -> SurfaceFuels:
    table = np.empty((air.run.count, len(fuels), 5))
    notes = [*air.notes, *_laws_in_use(fuels)]
    station = settings.station
    has_start = bool(settings.fms or (station and station.dead_pct))
    if station:
        table[:] = np.array((station.dead_pct or DRY_DEAD_PCT) + station.live_pct) / 100
        notes += _from_station(station, fuels, air, settings)
    elif settings.fms:
        table[:] = read_fuel_moistures(settings.fms).of([fuel.code for fuel in fuels])
        notes.append(f"Fuel moistures at the start are those of {settings.fms.name}.")
    else:
        table[:] = np.array(DRY_DEAD_PCT + LIVE_PCT) / 100
    if settings.live_moisture:
        table[..., 3:] = np.array(settings.live_moisture) / 100
    elif settings.curing:
        table[..., 3] = herb_moisture_at(settings.curing / 100)
    if not (settings.live_moisture or settings.fms) and any(
        isinstance(f, FuelModel) for f in fuels
    ):
        live_pct = 100 * table[0, 0, 3:]
        notes.append(
            "Live fuel holds {:.0f}% (herbs) and {:.0f}% (woody) moisture.".format(*live_pct)
        )
    shade_share: Floats | float | None = None
    if settings.dead_moisture:
        table[..., :3] = np.array(settings.dead_moisture) / 100
    elif air.humidity_pct is not None:
        table[..., :3] = _dead_from_weather(air, table[0, :, :3] if has_start else None)
        _by_their_own_laws(fuels, landscape, air, table[..., 0])
        fine_pct = 100 * table[..., 0]
        notes.append(
            f"Dead fuel moisture follows the weather: {fine_pct.min():.0f}% to "
            f"{fine_pct.max():.0f}% in fine fuel{_WITH_SUN if settings.sun else _WITHOUT_SUN}"
        )
        if settings.sun:
            # Moistures that are stated for the start hold everywhere at first.
            lags = _middles_s(air.run)[:, None, None] / 3600 / np.array(moisture.TIME_LAGS_H)
            shade_share = -np.expm1(-lags) if settings.fms else 1.0
    elif not has_start:
        notes.append(
            "No humidity was given, so dead fuel is taken as dry, day and night: "
            "{:.0f}%, {:.0f}% and {:.0f}% in 1 h, 10 h and 100 h fuel.".format(*DRY_DEAD_PCT)
        )
    foliar = (settings.foliar_moisture or FOLIAR_PCT) / 100
    laws = {fuel.law for fuel in fuels if isinstance(fuel, EmpiricalFuel)}
    curing_pct = season_of(
        settings, air.run.start.date(), *landscape.grid.centre_lon_lat, 0
    ).curing_pct
    if settings.live_moisture and not settings.curing:
        curing_pct = float(100 * cured_share(settings.live_moisture[0] / 100))
    if "grassland" in laws and not settings.curing:
        notes.append(f"Grass is {curing_pct:.0f}% cured. Give `curing=` if it is greener.")
    usual_factor = station.drought_factor if station else DRY_SPELL_DROUGHT_FACTOR
    drought_factor = settings.drought_factor or usual_factor
    if "eucalypt" in laws and not (settings.drought_factor or station):
        notes.append(f"The drought factor is {drought_factor:g}: all the forest's fuel can burn.")
    grass = _herb_curing_pct(settings), curing_pct
    return SurfaceFuels(
        fuels,
        table,
        foliar,
        (*notes,),
        *grass,
        drought_factor,
        settings.crown_fire,
        1.0,
        shade_share,
    )


def _herb_curing_pct(settings: FuelSettings) -> float | None:
    """None where herbs cure by their moisture."""
    station = settings.station
    if settings.curing or settings.live_moisture or not station:
        return settings.curing
    reported = station.reported_curing_pct
    return station.herb_curing_pct if reported is None else reported


def _from_station(
    station: StationFuel, fuels: tuple[Fuel, ...], air: _Air, settings: FuelSettings
) -> list[str]:
    """Notes of what these fuels take from it."""
    models, taken = [fuel for fuel in fuels if isinstance(fuel, FuelModel)], []
    notes: list[str] = []
    if (models or air.humidity_pct is None) and not settings.dead_moisture:
        if station.dead_pct:
            taken.append("dead fuel at {:.0f}%, {:.0f}% and {:.0f}%".format(*station.dead_pct))
        else:
            notes.append(f"Dead fuel is not as at {station.name}: no reading is near the start.")
    if models and not settings.live_moisture:
        taken.append(f"live fuel by {station.system}")
        if not settings.curing:
            taken.append(f"herbs {_herb_curing_pct(settings):.0f}% cured")
        is_green = station.live_pct[1] > LIVE_PCT[1] or (
            not settings.curing and station.live_pct[0] > LIVE_PCT[0]
        )
        if is_green and any(fuel.group == "grass" or any(fuel.loads_kg_m2[3:]) for fuel in models):
            green = f"By {station.system}, the plants at {station.name} are green, which slows"
            notes.append(Doubt(f"{green} the fire. If they have cured, give `live_moisture=`."))
    if not settings.drought_factor and any(getattr(f, "law", "") == "eucalypt" for f in fuels):
        taken.append(f"a drought factor of {station.drought_factor:.1f}")
    said = [f"The fuel starts as at {station.name}: {', '.join(taken)}."] if taken else []
    return [*said, *notes]


def _laws_in_use(fuels: tuple[Fuel, ...]) -> list[str]:
    """Said only where there is another law than Rothermel's with the US fuel models."""
    names: dict[str, list[str]] = {}
    for fuel in fuels:
        if isinstance(fuel, EmpiricalFuel):
            names.setdefault(LAW_NAMES[fuel.law], []).append(fuel.name)
        elif fuel == PORTUGUESE_FUELS.get(fuel.code):
            names.setdefault("Rothermel's model with Fernandes's fuels", []).append(fuel.name)
    return [f"Fire in {', '.join(named)} follows {law}." for law, named in names.items()]


def _by_their_own_laws(
    fuels: tuple[Fuel, ...], landscape: Landscape, air: _Air, fine: Floats
) -> None:
    """Change `fine` to what each empirical law was fitted with, plus what rain has added."""
    own = {place: fuel for place, fuel in enumerate(fuels) if isinstance(fuel, EmpiricalFuel)}
    if not own:
        return
    assert air.humidity_pct is not None
    run, (longitude, latitude) = air.run, landscape.grid.centre_lon_lat
    wetter = _dead_from_weather(air, None) - _dead_from_weather(replace(air, rain_mm=None), None)
    days = (run.start.timestamp() + _middles_s(run)) / 86_400 + longitude / 360
    sunny, night = times_of_day(days, latitude)
    weather = air.temperature_c[-run.count :], air.humidity_pct[-run.count :]
    for place, fuel in own.items():
        fine[:, place] = fine_moisture(fuel, *weather, sunny, night) + wetter[:, 0, 0]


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
    ffmc_given, dmc, dc, said = settings.ffmc, settings.dmc, settings.dc, []
    if station := settings.station:
        given = zip((ffmc_given, dmc, dc), (station.ffmc, station.dmc, station.dc), strict=True)
        ffmc_given, dmc, dc = (theirs if own is None else own for own, theirs in given)
        said = [
            f"Codes that were not given start as at {station.name}: DMC {dmc:.0f}, DC {dc:.0f}."
        ]
    if air.humidity_pct is None or settings.bui is not None:
        bui = settings.bui
        if bui is None and station:
            bui = buildup_index(float(dmc or 0), float(dc or 0))
        elif bui is None and (dmc is not None or dc is not None):
            raise InputError("`dmc=` and `dc=` need weather with humidity. Give `bui=` instead.")
        found = codes.steady_codes(run.count, ffmc_given, bui)
    else:
        found = codes.codes_from_weather(
            [time_after(run.start, time_s) for time_s in air.times_s],
            air.temperature_c,
            air.humidity_pct,
            air.wind_speed_ms,
            air.rain_mm,
            longitude,
            latitude,
            ffmc=ffmc_given,
            dmc=dmc,
            dc=dc,
        )
    elevation_m = float(landscape.elevation_m[landscape.burnable].mean())
    season = season_of(settings, run.start.date(), longitude, latitude, elevation_m)
    ffmc, buis = found.ffmc[-run.count :], found.bui[-run.count :]
    summary = f"In the run, FFMC is {ffmc.min():.0f} to {ffmc.max():.0f} and BUI {buis.max():.0f}."
    notes = (*air.notes, *said, *found.assumptions, summary, season.assumption)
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
        if getattr(settings, name) != FuelSettings.model_fields[name].default:
            raise InputError(
                f"`{name}=` has no meaning for {system} fuels, which this "
                "landscape has. Leave it out, or give a fuel map of the other system."
            )


def _middles_s(periods: WeatherPeriods) -> Floats:
    return (periods.bounds_s[:-1] + periods.bounds_s[1:]) / 2
