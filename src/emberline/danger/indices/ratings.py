"""The NFDRS spread, energy release and ignition components and its burning index.

They follow Cohen and Deeming (1985) as the US Forest Service's programs compute them, in feet,
pounds, BTU and minutes. The system descends from Rothermel's model but weights the classes,
counts 1000-hour fuel and damps by moisture in ways of its own, so it shares no code with `spread`.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from emberline.danger.fuel_models import NfdrsFuelModel
from emberline.runtime.arrays import Floats

_POUNDS_PER_FT2 = 0.0459137
_PARTICLE_DENSITY = 32.0
_MINERAL_DAMPING_OF_NET_LOAD = 0.4173969 * 0.9445
_SLOPE_FACTORS = {1: 0.267, 2: 0.533, 3: 1.068, 4: 2.134, 5: 4.273}


class Moistures(NamedTuple):
    """Percent of dry weight."""

    fm1: Floats
    fm10: Floats
    fm100: Floats
    fm1000: Floats
    woody: Floats
    herb: Floats


class Ratings(NamedTuple):
    """Spread component (ft/min), energy release component, burning index, ignition component."""

    sc: Floats
    erc: Floats
    bi: Floats
    ic: Floats


class _SizeClass(NamedTuple):
    load: Any
    surface: float
    moisture: Floats


class _Bed(NamedTuple):
    dead: list[_SizeClass]
    logs: _SizeClass
    live: list[_SizeClass]
    density: float
    surface: Floats
    live_extinction: Floats


def cured_share(herb_moisture: Floats) -> Floats:
    """The share of the herbaceous load that counts as 1-hour dead fuel."""
    return np.clip(1.33 - 0.0111 * herb_moisture, 0.0, 1.0)


def burning_index(sc: Floats, erc: Floats) -> Floats:
    """Ten times the flame length in feet."""
    return 3.01 * (sc * erc) ** 0.46


def rate(
    model: NfdrsFuelModel,
    moistures: Moistures,
    cured: Floats,
    wind_mph: Floats,
    fuel_temperature_c: Floats,
    slope_class: int = 1,
    kbdi: Floats | float = 0.0,
) -> Ratings:
    """The wind is at 20 ft, and `cured` is usually `cured_share`. The arrays broadcast."""
    bed = _bed(model, moistures, cured, kbdi)
    sc = _spread_component(model, bed, wind_mph, _SLOPE_FACTORS[slope_class])
    erc = _energy_release(model, bed)
    spreading = np.sqrt(np.minimum(100.0, 100.0 * sc / model.highest_sc))
    ic = 0.1 * _ignition_chance(moistures.fm1, fuel_temperature_c) * spreading
    return Ratings(sc, erc, burning_index(sc, erc), ic)


def _bed(model: NfdrsFuelModel, moistures: Moistures, cured: Floats, kbdi: Floats | float) -> _Bed:
    one, ten, hundred, thousand, woody, herb = (t * _POUNDS_PER_FT2 for t in model.tons_per_acre)
    density = (one + ten + hundred + woody + herb) / model.depth_ft
    if model.drought_tons_per_acre:
        # Drought adds to each dead class alike, and the bed grows deeper, not denser.
        added = model.drought_tons_per_acre * np.maximum(kbdi - 100.0, 0.0) / 700.0
        growth: Any = 1.0 + added / sum(model.tons_per_acre[:4])
        one, ten, hundred, thousand = (growth * load for load in (one, ten, hundred, thousand))
    fine_surface, woody_surface, herb_surface = (max(s, 1.0) for s in model.surface_per_ft)
    dead = [
        _SizeClass(one + cured * herb, fine_surface, moistures.fm1),
        _SizeClass(ten, 109.0, moistures.fm10),
        _SizeClass(hundred, 30.0, moistures.fm100),
    ]
    live = [
        _SizeClass(woody, woody_surface, moistures.woody),
        _SizeClass((1.0 - cured) * herb, herb_surface, moistures.herb),
    ]
    heated_dead = [size.load * np.exp(-138.0 / size.surface) for size in dead]
    heated_live = sum(size.load * np.exp(-500.0 / size.surface) for size in live)
    dryness = 1.0 - _mean((size.moisture for size in dead), heated_dead) / model.extinction_pct
    live_extinction = 100.0 * (2.9 * sum(heated_dead) / (heated_live + 1e-12) * dryness - 0.226)
    return _Bed(
        dead,
        _SizeClass(thousand, 8.0, moistures.fm1000),
        live,
        density=density,
        surface=_mean((size.surface for size in dead + live), _areas(dead + live)),
        live_extinction=np.maximum(model.extinction_pct, live_extinction),
    )


def _spread_component(model: NfdrsFuelModel, bed: _Bed, wind_mph: Floats, slope: float) -> Floats:
    def damping(classes: list[_SizeClass], extinction: Floats | float) -> Floats:
        x = _mean((size.moisture for size in classes), _areas(classes)) / extinction
        share: Floats = np.clip(1.0 + x * (-2.59 + x * (5.11 - 3.52 * x)), 0.0, 1.0)
        return share

    dead_load = _mean((size.load for size in bed.dead), _areas(bed.dead))
    live_load = _mean((size.load for size in bed.live), _areas(bed.live))
    if all(size.surface > 1200 for size in bed.live):
        live_load = sum(size.load for size in bed.live)
    burning = dead_load * damping(bed.dead, model.extinction_pct)
    burning = burning + live_load * damping(bed.live, bed.live_extinction)
    surface, packing = bed.surface, bed.density / _PARTICLE_DENSITY
    intensity = _reaction_heat(model, surface, packing) * burning

    flux = np.exp((0.792 + 0.681 * np.sqrt(surface)) * (packing + 0.1)) / (192 + 0.2595 * surface)
    midflame = np.minimum(88.0 * wind_mph * model.wind_factor, 0.9 * intensity)
    wind = 7.47 * np.exp(-0.133 * surface**0.55) * midflame ** (0.02526 * surface**0.54)
    wind *= _relative_packing(surface, packing) ** (-0.715 * np.exp(-0.000359 * surface))
    classes = bed.dead + bed.live
    to_ignite = (np.exp(-138.0 / s.surface) * (250.0 + 11.16 * s.moisture) for s in classes)
    sink = bed.density * _mean(to_ignite, _areas(classes))
    sc: Floats = intensity * flux * (1.0 + wind + slope * packing**-0.3) / sink
    return sc


def _energy_release(model: NfdrsFuelModel, bed: _Bed) -> Floats:
    def burning(classes: list[_SizeClass], extinction: Floats | float) -> Any:
        loads = [size.load for size in classes]
        y = _mean((size.moisture for size in classes), loads) / extinction
        return sum(loads) ** 2 * np.clip(1.0 + y * (-2.0 + y * (1.5 - 0.5 * y)), 0.0, 1.0)

    dead = [*bed.dead, bed.logs]
    loads = [size.load for size in dead + bed.live]
    surface = _mean((size.surface for size in dead + bed.live), loads)
    load = burning(dead, model.extinction_pct) + burning(bed.live, bed.live_extinction)
    intensity = _reaction_heat(model, surface, bed.density / _PARTICLE_DENSITY) * load / sum(loads)
    erc: Floats = 0.04 * intensity * 384.0 / bed.surface
    return erc


def _ignition_chance(fm1: Floats, celsius: Floats) -> Floats:
    heat = 144.5 - 0.266 * celsius - 0.00058 * celsius**2 - 0.01 * celsius * fm1
    heat += 18.54 * (1.0 - np.exp(-0.151 * fm1)) + 6.4 * fm1
    surplus = np.maximum(0.0, (344.0 - heat) / 10.0)
    return np.clip(100.0 * (0.000923 * surplus**3.66 / 50.0 - 0.00232) / 0.99767, 0.0, 100.0)


def _relative_packing(surface: Floats, packing: float) -> Floats:
    return packing / (3.348 * surface**-0.8189)


def _reaction_heat(model: NfdrsFuelModel, surface: Floats, packing: float) -> Floats:
    """The heat released each minute by a pound of dry fuel."""
    relative, exponent = _relative_packing(surface, packing), 133.0 * surface**-0.7913
    fastest = 1.0 / (495.0 * surface**-1.5 + 0.0594)
    velocity: Floats = fastest * np.exp(exponent * (np.log(relative) + 1.0 - relative))
    return velocity * model.heat_btu_lb * _MINERAL_DAMPING_OF_NET_LOAD


def _areas(classes: Sequence[_SizeClass]) -> list[Any]:
    return [size.load * size.surface for size in classes]


def _mean(values: Iterable[Any], weights: Sequence[Any]) -> Any:
    """A weighted mean that is 0 where there is no weight."""
    total = sum(value * weight for value, weight in zip(values, weights, strict=True))
    return total / (sum(weights) + 1e-30)
