"""Dead fuel moisture of NFDRS version 4: water in four wooden sticks (Nelson 2000).

The constants, the eleven nodes and the median over them are those of the US Forest Service's
NFDRS4, whose parameters are from Carlson and others (2007). That program takes 362 steps an hour.
Here the air and the wood's diffusivity are held for a part of the hour, which is crossed in as few
steps as are stable, and a stick has one inner temperature. Units are cm, hours, calories and g/g.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from emberline.behaviour.fast_math import exp, log, power
from emberline.runtime.arrays import Floats, Floats32
from emberline.runtime.compiled import inlined, lean_kernel

_NODES = 11
_KELVIN, _PRESSURE, _PSYCHROMETRIC, _DENSITY = 273.2, 0.0218, 0.000772, 0.4
_WETTEST, _SATURATED_AIR, _DESORPTION = 0.35, 0.99, 0.06
_SATURATED_LOG = -math.log(1.0 - _SATURATED_AIR)
_PARTS_IN_RAIN, _PARTS_IN_HUMID_AIR, _HUMID = 8, 3, 0.8
_COLDEST_C, _HOTTEST_C, _ROWS_PER_C, _COLUMNS_PER_UNIT = -70.0, 90.0, 2.0, 1000.0

_CORE_C, _TEMPERATURE_C, _HUMIDITY, _SOLAR = range(_NODES, _NODES + 4)
WET_START = np.tile([*[0.3] * _NODES, 20.0, 20.0, 0.2, 0.0], (4, 1))
"""The state in which NFDRS4 begins. A stick's row has its nodes' moistures from the surface in, its
inner temperature, and the last hour's air."""

# Fields at fixed offsets cannot overlap, so the compiler keeps them in registers.
_WORK = np.dtype(
    [(name, np.float64, _NODES) for name in ("moisture", "flow", "outward", "inward")],
    align=True,
)


class _Stick(NamedTuple):
    radius: float
    adsorption: float
    parts: int
    """Of a dry hour, in each of which the air is held."""
    heat_transfer: float
    vapour_transfer: float
    rain_uptake: float
    program_step_h: float
    """NFDRS4's own step, which is part of the model: it slows the diffusion, and the program takes
    one step more than fills the hour."""
    warming_per_h: float
    """How fast the core follows the surface's temperature."""

    @classmethod
    def of(cls, radius: float, adsorption: float, parts: int) -> "_Stick":
        heat = 0.2195 + 0.0526 / radius**2.5
        step_h = 1.0 / int(9.8202 + 26.865 / radius**1.4)
        conduction = 8.0 / (1.0 + 16.0 * step_h * ((_NODES - 1) / radius) ** 2)
        warming = 10.0 * conduction / radius**2
        vapour = 0.622 * heat * (0.7 / 0.58) ** 0.667
        uptake = 0.02822 + 0.1056 / radius**2.2
        return cls(radius, adsorption, parts, heat, vapour, uptake, step_h, warming)


_STICKS = (
    _Stick.of(0.2, 0.462252733, 2),
    _Stick.of(0.64, 0.079548303, 2),
    _Stick.of(2.0, 0.06, 1),
    _Stick.of(3.81, 0.06, 1),
)


def stick_moistures(air: Floats, state: Floats) -> Floats:
    """By hour, the four moistures in percent and the 1-hour stick's temperature, as five rows.

    `air` has rows of °C, humidity in percent, W/m² and mm of rain, for consecutive hours with none
    missing. `state`, like `WET_START`, is advanced in place.
    """
    air = np.ascontiguousarray(air, np.float64)
    found = np.empty((5, air.shape[1]))
    for size in (3, 2, 1, 0):  # The last to write the temperature is the 1-hour stick.
        work = np.zeros(1, _WORK)
        _run(_STICKS[size], air, _diffusivities(), state[size], work, found[size], found[4])
    return found


@functools.cache
def _diffusivities() -> Floats32:
    """By temperature and moisture: of bound water, and of vapour but for the isotherm's slope."""
    celsius = np.arange(_COLDEST_C, _HOTTEST_C + 0.1, 1 / _ROWS_PER_C)[:, np.newaxis]
    moisture = np.arange(_WETTEST * _COLUMNS_PER_UNIT + 2) / _COLUMNS_PER_UNIT
    kelvin, water = celsius + _KELVIN, moisture / (1.3 - 0.64 * moisture)
    wall = (0.685 + water) / (1.0 / _DENSITY + water)
    sensible = (7.22 + 0.002374 * kelvin + 2.67e-7 * kelvin**2) * kelvin
    activation = (13550.0 - 10.22 * kelvin - sensible + 5040.0 * np.exp(-14.0 * moisture)) / 1.2
    winding = (2.0 - water / (0.685 + water)) * (1.0 - np.sqrt(1.0 - wall)) * wall
    bound = 354.6 * np.exp(-activation / (1.987 * kelvin)) / winding
    in_air = 792.0 * 0.0242 / _PRESSURE * (kelvin / _KELVIN) ** 1.75
    vapour = 0.288 * (1.0 - wall) * in_air * 0.0000239 * np.exp(20.58 - 5205.0 / kelvin)
    vapour /= (
        _DENSITY * 1.987 * kelvin * (0.1617 - 0.001419 * celsius) * (0.4657 + 0.003578 * celsius)
    )
    return np.stack([bound, vapour], axis=-1).astype(np.float32)


@lean_kernel
def _run(
    stick: _Stick,
    air: Floats,
    table: Floats32,
    state: Floats,
    works: Any,
    moisture_pct: Floats,
    surface_c: Floats,
) -> None:
    work = works[0]
    for node in range(_NODES):
        work.moisture[node] = state[node]
    core_c, last_c = state[_CORE_C], state[_TEMPERATURE_C]
    last_humidity, last_solar = state[_HUMIDITY], state[_SOLAR]
    for hour in range(air.shape[1]):
        celsius, humidity = min(max(air[0, hour], -60.0), 60.0), max(air[1, hour] / 100.0, 0.001)
        solar, wetting = min(max(air[2, hour], 0.0), 2000.0), 0.0
        if air[3, hour] > 0.0:
            wetting = stick.rain_uptake * (1.0 - math.exp(-10.0 / math.pi * air[3, hour]))
            wetting *= 0.15 if humidity < last_humidity else 1.0
        parts = stick.parts
        if wetting > 0.0:  # Water soaks in as a front, behind which the diffusivity is far higher.
            parts = _PARTS_IN_RAIN
        elif humidity > _HUMID and humidity != last_humidity:  # The isotherm is steep here.
            parts = _PARTS_IN_HUMID_AIR
        for part in range(parts):
            share = (part + 0.5) / parts
            core_c = _advance(
                stick,
                work,
                table,
                (1.0 + stick.program_step_h) / parts,
                core_c,
                last_c + share * (celsius - last_c),
                last_humidity + share * (humidity - last_humidity),
                last_solar + share * (solar - last_solar),
                wetting,
            )
        moisture_pct[hour] = 100.0 * _median(work)
        surface_c[hour] = _surface_c(stick, celsius, solar, wetting > 0.0)
        last_c, last_humidity, last_solar = celsius, humidity, solar
    for node in range(_NODES):
        state[node] = work.moisture[node]
    state[_CORE_C], state[_TEMPERATURE_C] = core_c, last_c
    state[_HUMIDITY], state[_SOLAR] = last_humidity, last_solar


@inlined
def _surface_c(stick: _Stick, air_c: float, solar_wm2: float, raining: bool) -> float:
    """Warmed by the sun, and drawn towards the sky's temperature and the air's."""
    radiation, sky_c = (0.116171, 6.0) if solar_wm2 > 0.0 else (0.112467, 3.0)
    loss = radiation + stick.heat_transfer
    gain = solar_wm2 / 94.743 - radiation * (air_c - sky_c)
    if not raining:
        latent = 13550.0 - 10.22 * (air_c + gain / loss + _KELVIN)
        loss += stick.vapour_transfer * latent * (_PSYCHROMETRIC / 0.24 / 18.0)
    return air_c + gain / loss


@inlined
def _saturation(celsius: float) -> float:
    return 0.0000239 * exp(20.58 - 5205.0 / (celsius + _KELVIN))


@inlined
def _advance(
    stick: _Stick,
    work: Any,
    table: Floats32,
    part_h: float,
    core_c: float,
    air_c: float,
    humidity: float,
    solar_wm2: float,
    wetting: float,
) -> float:
    """Cross one part of an hour, and give the core's new temperature."""
    raining = wetting > 0.0
    skin_c = _surface_c(stick, air_c, solar_wm2, raining)
    in_air, at_skin = humidity * _saturation(air_c), _saturation(skin_c)
    latent = 13550.0 - 10.22 * (skin_c + _KELVIN)
    cooling = latent / (latent + 5040.0 * exp(-14.0 * work.moisture[0]))
    near = max(in_air + _PSYCHROMETRIC * _PRESSURE * cooling * (air_c - skin_c), 1e-6)
    skin_humidity = min(near / at_skin, _SATURATED_AIR)
    scale, exponent = 0.1617 - 0.001419 * skin_c, 0.4657 + 0.003578 * skin_c
    dryness = -log(1.0 - skin_humidity)
    sorbed, saturated = power(dryness, exponent), exp(exponent * math.log(_SATURATED_LOG))
    equilibrium, fibre_saturation = scale * sorbed, scale * saturated
    wet_slope = (1.0 - _SATURATED_AIR) * _SATURATED_LOG / saturated
    slope = (1.0 - skin_humidity) * dryness / sorbed
    if raining or work.moisture[0] > fibre_saturation:
        slope = wet_slope

    # The surface answers the air at once, so its diffusivity is that of where it is about to be.
    skin, spacing = work.moisture[0], stick.radius / (_NODES - 1)
    if not raining and skin <= fibre_saturation and at_skin > in_air:
        guess = _diffusivity(table, skin_c, skin, slope)
        transfer = spacing * (_DESORPTION if skin >= equilibrium else stick.adsorption)
        skin = equilibrium + guess / (guess + transfer) * (work.moisture[1] - equilibrium)
    lag_c = (core_c - skin_c) / (1.0 + stick.warming_per_h * part_h)
    for node in range(_NODES):
        out, own = 1.0 - node / (_NODES - 1), work.moisture[node] if node else skin
        work.flow[node] = out * _diffusivity(
            table,
            skin_c + lag_c * (1.0 - out * out),
            min(own, fibre_saturation),
            slope if own < fibre_saturation else wet_slope,
        )
    steps = _weigh(stick, work, part_h)

    # Liquid water evaporates from the surface, or condenses on it, and drains along the grain.
    exchange = 2.0 * stick.vapour_transfer / (0.24 * _DENSITY * _PRESSURE * stick.radius)
    drying = exchange * (at_skin - in_air)
    if drying > 0.0:
        viscosity = 0.00439 + 0.00000177 * power(max(65.56 - skin_c, 0.0), 2.1237)
        drying += 0.002656 / (stick.radius**2 * viscosity)
    # A long step must not carry that further below saturation than one of the program's would.
    driest = fibre_saturation - 0.5 * max(drying, 0.0) * stick.program_step_h
    step_h = part_h / steps
    # How far the surface follows the wood beneath it and not the air, while drying and wetting.
    held_drying = work.flow[0] / (work.flow[0] + _DESORPTION * spacing)
    held_wetting = work.flow[0] / (work.flow[0] + stick.adsorption * spacing)
    for _ in range(steps):
        skin = work.moisture[0]
        if raining:
            skin += wetting * step_h
        elif skin > fibre_saturation:
            skin = max(skin - drying * step_h, driest)
            if drying < 0.0 and skin > _WETTEST and work.moisture[0] == _WETTEST:
                break  # Under dew that it cannot take up, the whole stick stands still.
        elif at_skin > in_air:
            held = held_drying if skin >= equilibrium else held_wetting
            skin = equilibrium + held * (work.moisture[1] - equilibrium)
        work.moisture[0] = outer = min(max(skin, 0.0), _WETTEST)
        for node in range(1, _NODES - 1):
            own = work.moisture[node]
            gain = work.outward[node] * (outer - own)
            work.moisture[node] = own + gain + work.inward[node] * (work.moisture[node + 1] - own)
            outer = own
    work.moisture[_NODES - 1] = work.moisture[_NODES - 2]
    return skin_c + lag_c


@inlined
def _diffusivity(table: Floats32, celsius: float, moisture: float, slope: float) -> float:
    row = np.uint64((min(celsius, _HOTTEST_C) - _COLDEST_C) * _ROWS_PER_C + 0.5)
    column = np.uint64(moisture * _COLUMNS_PER_UNIT + 0.5)
    return float(table[row, column, 0] + slope * table[row, column, 1])


@inlined
def _weigh(stick: _Stick, work: Any, part_h: float) -> int:
    """Set each node's pull towards its neighbours in a step, and give the steps in a part."""
    fastest, area = 0.0, (stick.radius / (_NODES - 1)) ** 2
    for node in range(1, _NODES - 1):
        outward, inward = work.flow[node - 1], work.flow[node + 1]
        store = (1.0 - node / (_NODES - 1)) * area + stick.program_step_h * (outward + inward)
        work.outward[node], work.inward[node] = outward / store, inward / store
        fastest = max(fastest, (outward + inward) / store)
    steps = max(int(fastest * part_h) + 1, 2)
    for node in range(1, _NODES - 1):
        work.outward[node] *= part_h / steps
        work.inward[node] *= part_h / steps
    return steps


@inlined
def _median(work: Any) -> float:
    """The largest moisture that has no more than half of the others below it."""
    median = 0.0
    for node in range(_NODES - 1):
        below = 0
        for other in range(_NODES):
            below += work.moisture[other] < work.moisture[node]
        median = max(median, work.moisture[node] if below <= _NODES // 2 else 0.0)
    return median
