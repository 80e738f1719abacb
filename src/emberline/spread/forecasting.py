"""From a scenario to a forecast, reading only as much landscape as the fire needs."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from emberline.geo.grid import MapGrid
from emberline.geo.windows import CellBox, bounding_slices, widened_box, with_neighbours
from emberline.runtime.arrays import Floats32, Mask
from emberline.runtime.errors import InputError
from emberline.runtime.progress import Progress, silent
from emberline.runtime.wording import doubts_among
from emberline.runtime.workers import Workers
from emberline.spread.automaton.engine import Automaton
from emberline.spread.ensemble import (
    EARLY,
    LATE,
    MEDIAN,
    PREPARING,
    Ensemble,
    area_times_min,
    burn_all,
)
from emberline.spread.forecast_inputs import FireWindow, ForecastInputs
from emberline.spread.front.engine import Front
from emberline.spread.front.ground import EVEN_WIND_NOTE, lacks_crowns
from emberline.spread.learned.edge_model import EdgeModel
from emberline.spread.learned.model_file import Model
from emberline.spread.learned.steering import Groundwork, errors_of, steered
from emberline.spread.perturbations import ONE_IN_TEN, Burn, Errors, Member, draw_members
from emberline.spread.remote_window import RemoteWindow
from emberline.spread.results.forecast import Forecast, OtherCase
from emberline.spread.results.reach import farthest_m
from emberline.spread.run_weather import Draws, RunWeather
from emberline.spread.settings import DEFAULT_MEMBERS, Engine
from emberline.spread.weather_spread import WeatherSpread

MOST_MEMBERS = 2000
MOST_WORK = 2_000_000_000_000
"""Members times hours times the cells of the window."""


_READ_WHOLE_CELLS = 2_000_000
_FIRST_MARGIN_CELLS = 500
# Embers fly ahead of the front, so a window is outgrown before the fire touches its side.
_CLEARANCE_CELLS = 100
_AUTOMATON_ERRORS = Errors(wind_speed=0.2, wind_direction=12.0, slow_rate=0.4, fast_rate=0.4)
_NO_WEATHER = (
    "No weather was given, so this forecast rests on {} alone. It knows nothing of wind or fuel, "
    "and a change in the weather can take the fire much further."
)
_PAST_GROWTH, _OTHER_FIRES = "the fire's past growth", "the past growth of other fought fires"
_STALLED = (
    "This fire runs under a quarter as far as the fuel around it allows. So few members can stall "
    "in slow fuel or at a gap that most would get past: forecast with more `members=`."
)
_OWN_WEATHER = (
    "Each member burns in its own weather, which also sets its fuel moisture. The figures given "
    "for the weather and the fuel are a typical member's."
)
_laying_out = threading.Lock()
_FEW_MEMBERS, _AROUND_M = 10, 1500.0
NO_CROWNS = (
    "The forest's crowns are not mapped, so flame lengths are those of surface fire alone. Real "
    "flames in timber can be many times longer: do not judge an attack by them."
)


@dataclass(frozen=True)
class ForecastMethod:
    """How to forecast. No `model` is the laws alone.

    A calibration may `adjust` the front, and is told whether the fire is fought. With
    `both_cases`, a fire that is fought, or starts from a perimeter, is forecast the other way too.
    """

    model: Model | None
    engine: Engine = "front"
    members: int = DEFAULT_MEMBERS
    spotting: bool = True
    seed: int = 0
    threads: int | None = None
    adjust: Callable[[Front, bool], Front] | None = None
    fought: bool = False
    both_cases: bool = False
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.members <= MOST_MEMBERS:
            raise InputError(f"`members=` must be from 1 to {MOST_MEMBERS}, not {self.members}.")
        if not 0 <= self.seed < 2**62:
            raise InputError(f"`seed=` must be from 0 to {2**62 - 1}, not {self.seed}.")
        Workers(self.scheduler, self.threads)  # Checks them.
        if self.fought and (self.model is None or self.engine != "front"):
            raise InputError(
                "`fought=True` is learned from real fires, and acts on the front. Leave out "
                "`model='none'` and `engine='automaton'`."
            )


class _Burner(NamedTuple):
    burn: Callable[[Member], Burn]
    errors: Errors
    assumptions: tuple[str, ...]
    warnings: tuple[str, ...] = ()
    least_head_m: float = 0.0
    """A fire that runs less far has probably stalled."""
    front: Front | None = None
    front_in: Callable[[int], Front] | None = None
    """By its place among the scene's weathers, if the members have their own."""


@dataclass(eq=False)
class _RemoteBurner:
    """Travels to a cluster's workers, each of which lays out the ground once for its threads."""

    window: RemoteWindow
    method: ForecastMethod
    burner: _Burner | None = None

    def __call__(self, member: Member) -> Burn:
        with _laying_out:
            self.burner = self.burner or _burner_of(self.window.unpack(), self.method)
        return self.burner.burn(member)


class _OutgrownError(Exception):
    """A member came near a side of the window that is not a side of the landscape."""


def forecast(
    scenario: ForecastInputs, method: ForecastMethod, progress: Progress = silent
) -> Forecast:
    """Start on a window around the ignition, and start again on a larger one if it is outgrown."""
    progress(PREPARING, 0, 1)
    whole = scenario.landscape.grid
    needed = scenario.fire.extent(whole)
    if scenario.asked:
        needed = scenario.asked.with_the_chosen(needed)
    margin = (
        max(whole.shape) if math.prod(whole.shape) <= _READ_WHOLE_CELLS else _FIRST_MARGIN_CELLS
    )
    draws = Draws(method.members, method.seed)
    while True:
        box = widened_box(needed, margin, whole.shape)
        _check_work(method.members, scenario.hours, math.prod(whole.window(*box).shape))
        try:
            return forecast_scene(scenario.scene(box, draws), method, whole, progress)
        except _OutgrownError:
            margin *= 2


def forecast_scene(
    scene: FireWindow,
    method: ForecastMethod,
    whole: MapGrid | None = None,
    progress: Progress = silent,
) -> Forecast:
    """Forecast on one window of the `whole` grid, which by default is the scene's own."""
    landscape, fire, weather = scene.landscape, scene.fire, scene.weather.periods
    whole = whole or landscape.grid
    burner = _burner_of(scene, method)
    ensemble = _burn(burner, scene, method, whole, progress)
    best_count, other_min = _best_count(ensemble, scene, method), None
    is_learned = method.model and method.engine == "front"
    can_run_free = scene.has_weather or fire.history
    if method.both_cases and is_learned and can_run_free and (method.fought or fire.outlined.any()):
        other_min = _other_arrival_min(scene, method, whole, progress)
    # The best outline stays that of the likeliest start, since scattered fires share little ground.
    chances = ensemble
    if fire.possible_starts and method.members > 1:
        chances = _burn(burner, scene, method, whole, progress, fire.possible_starts)
    progress("Summing up", 0, 1)
    ranks = [best_count, *map(ensemble.rank, (EARLY, MEDIAN, LATE))]
    arrival_min, early_min, median_min, late_min = ensemble.arrivals_min(ranks, method.threads)
    if chances is not ensemble:
        early_min, median_min, late_min = chances.arrivals_min(ranks[1:], method.threads)
    # Each outline is chosen on its own, and fighting a fire must not bring it anywhere sooner.
    other = None
    if other_min is not None:
        fought_min = np.maximum(arrival_min, other_min)
        other = _other_case(np.isfinite(other_min if method.fought else fought_min), scene, method)
        arrival_min = fought_min if method.fought else arrival_min
    head_m = farthest_m(np.isfinite(arrival_min), fire.alight, landscape.grid)
    warnings = _warnings(ensemble, scene, best_count, method.fought)
    if not warnings and head_m < burner.least_head_m:
        warnings.append(_STALLED)
    progress("Summing up", 1, 1)
    notes = [*landscape.assumptions, *fire.assumptions, *weather.assumptions, *burner.assumptions]
    ember_reach = burner.front.steering.ember_reach if burner.front else 1.0
    result = Forecast(
        whole_grid=whole,
        landscape=landscape,
        fire=fire,
        weather=weather,
        arrival_min=arrival_min,
        probability=chances.probability,
        arrival_early_min=early_min,
        arrival_median_min=median_min,
        arrival_late_min=late_min,
        area_times_min=area_times_min(weather.duration_s),
        member_areas_ha=chances.area_cells.astype(float) * landscape.grid.cell_area_ha,
        assumptions=tuple(
            dict.fromkeys([*notes, _ensemble_note(burner.errors, method, best_count)])
        ),
        warnings=(*warnings, *fire.warnings, *doubts_among(notes), *burner.warnings),
        is_fought=method.fought,
        has_weather=scene.has_weather,
        head_m=head_m,
        other_case=other,
        weathers=tuple(each.periods for each in scene.weathers) if burner.front_in else (),
        **ensemble.passing_fire(arrival_min, weather, ember_reach),
    )
    if scene.asked is None:
        return result
    from emberline.spread.threats.assessing import with_threats  # Loads SciPy.
    from emberline.spread.threats.triggers import Backwards

    backwards = None
    if burner.front_in:
        backwards = Backwards(len(scene.weathers), burner.front_in, burner.errors)
    elif (front := burner.front) and scene.has_weather:
        backwards = Backwards(1, lambda _: front, burner.errors)
    return with_threats(result, scene.asked, chances, backwards)


def _burn(
    burner: _Burner,
    scene: FireWindow,
    method: ForecastMethod,
    whole: MapGrid,
    progress: Progress,
    starts: tuple[int, ...] = (),
) -> Ensemble:
    members, alight = draw_members(method.members, method.seed, burner.errors), scene.fire.alight
    if starts:
        members = [replace(each, start=starts[k % len(starts)]) for k, each in enumerate(members)]
    job = _RemoteBurner(RemoteWindow(scene), method) if method.scheduler else burner.burn
    with Workers(method.scheduler, method.threads).running(job) as (burn, at_once):
        return burn_all(
            burn,
            members,
            np.zeros_like(alight) if starts else alight,
            scene.weather.periods.duration_s,
            threads=at_once,
            progress=progress,
            watch=lambda box: _check_room(box, scene, whole),
        )


def _best_count(ensemble: Ensemble, scene: FireWindow, method: ForecastMethod) -> int:
    """How many members must burn a cell for it to be in the best outline."""
    if method.fought or method.engine == "automaton":
        return ensemble.best_count()
    return ensemble.median_count(scene.landscape.grid)


def _other_arrival_min(
    scene: FireWindow, method: ForecastMethod, whole: MapGrid, progress: Progress
) -> Floats32:
    def told(stage: str, done: int, total: int) -> None:
        progress(stage if stage == PREPARING else "Burning the other case", done, total)

    other = replace(method, fought=not method.fought)
    ensemble = _burn(_front(scene, other), scene, other, whole, told)
    return ensemble.arrivals_min([_best_count(ensemble, scene, other)], method.threads)[0]


def _other_case(burned: Mask, scene: FireWindow, method: ForecastMethod) -> OtherCase:
    grid = scene.landscape.grid
    return OtherCase(
        is_fought=not method.fought,
        burned=burned,
        burned_ha=np.count_nonzero(burned) * grid.cell_area_ha,
        head_m=farthest_m(burned, scene.fire.alight, grid),
        reaches_edge=bool(burned[[0, -1]].any() or burned[:, [0, -1]].any()),
    )


def _burner_of(scene: FireWindow, method: ForecastMethod) -> _Burner:
    return _front(scene, method) if method.engine == "front" else _automaton(scene, method)


def _front(scene: FireWindow, method: ForecastMethod) -> _Burner:
    adjust, groundwork = method.adjust, Groundwork(scene, method.spotting)

    def prepared(weather: RunWeather) -> Front:
        return steered(
            replace(scene, weather=weather),
            method.model,
            fought=method.fought,
            spotting=method.spotting,
            adjust=adjust and (lambda front: adjust(front, method.fought)),
            groundwork=groundwork,
        )

    def in_weather(number: int) -> Front:
        return prepared(scene.weathers[number])

    def burn_in_its_weather(member: Member) -> Burn:
        return in_weather(int(member.weather_rank * len(scene.weathers))).burn(member)

    front = prepared(scene.weather)
    warnings = [*front.warnings]
    if lacks_crowns(front.landscape, front.fuels):
        warnings.append(NO_CROWNS)
    if scene.has_weather:
        warnings += scene.landscape.fuel_doubts
    else:
        warnings.append(_NO_WEATHER.format(_PAST_GROWTH if scene.fire.history else _OTHER_FIRES))
    can_stall = method.members < _FEW_MEMBERS and scene.has_weather and not method.fought
    least_head_m = _usual_run_m(front) / 4 if can_stall else 0.0
    errors, burn, notes = errors_of(front, method.model), front.burn, front.assumptions
    front_in = None
    if scene.weathers and method.members > 1:
        front_in = in_weather
        errors = WeatherSpread([each.periods for each in scene.weathers]).left_of(errors)
        burn, notes = burn_in_its_weather, (*notes, _OWN_WEATHER)
    return _Burner(
        burn,
        errors,
        notes,
        tuple(warnings),
        least_head_m,
        front,
        front_in,
    )


def _usual_run_m(front: Front) -> float:
    """How far a head would run through the faster quarter of the fuel around the fire."""
    land, margin = front.landscape, math.ceil(_AROUND_M / front.landscape.grid.cell_width_m)
    box = widened_box(bounding_slices(front.fire.alight), margin, land.grid.shape)
    rows, columns = (np.linspace(span.start, span.stop - 1, 15).astype(int) for span in box)
    cells = np.ravel_multi_index(np.ix_(rows, columns), land.grid.shape).ravel()
    if not len(cells := cells[land.burnable.flat[cells]]):
        return 0.0
    return float(np.quantile(np.abs(front.heads(cells)[0] @ np.diff(front.burning_bounds_s)), 0.75))


def _automaton(scene: FireWindow, method: ForecastMethod) -> _Burner:
    if scene.weather.wind or scene.fuel.for_the_laws or scene.burn_period:
        given = scene.fuel.for_the_laws or (
            "`burn_period=`" if scene.burn_period else "`wind_grid=`"
        )
        raise InputError(
            "The automaton takes one wind, and no fuel moistures, rate factors or burn periods. "
            f"Leave out {given}, or give `engine='front'`."
        )
    if scene.weathers:
        raise InputError(
            "The automaton takes one weather, for the whole run. Give a `weather=` that covers it "
            "and has no members, or give `engine='front'`."
        )
    if isinstance(method.model, EdgeModel):
        raise InputError(
            "This is an 'edge' model, which the automaton cannot use. Give `engine='front'`, or a "
            "susceptibility model from `emberline spread train`."
        )
    automaton = Automaton.prepare(
        scene.landscape, scene.fire, scene.weather.periods, method.model, scene.origin
    )

    def burn(member: Member) -> Burn:
        cells, arrival_s = automaton.burn(
            member.seed, member.wind_scale, member.wind_veer_deg, member.rate_scale
        )
        return Burn(cells.astype(np.int32), arrival_s)

    return _Burner(
        burn, _AUTOMATON_ERRORS, (EVEN_WIND_NOTE, *automaton.assumptions), automaton.warnings
    )


def _check_work(members: int, hours: float, cells: int) -> None:
    if members * hours * cells > MOST_WORK:
        raise InputError(
            f"{members:,} members for {hours:g} hours on {cells:,} cells is too much: the product "
            f"may be {MOST_WORK:,} at most. Give fewer `members=` or `hours=`, or a larger "
            "`cell_size=`."
        )


def _check_room(box: CellBox, scene: FireWindow, whole: MapGrid) -> None:
    for span, first, size, limit in zip(
        box, scene.origin, scene.landscape.grid.shape, whole.shape, strict=True
    ):
        near_start = first > 0 and span.start < _CLEARANCE_CELLS
        if near_start or (first + size < limit and span.stop > size - _CLEARANCE_CELLS):
            raise _OutgrownError


def _ensemble_note(errors: Errors, method: ForecastMethod, best_count: int) -> str:
    if method.members == 1:
        return "This is one run, with the inputs taken as exact. It shows no uncertainty."
    slow, fast = (math.exp(ONE_IN_TEN * size) for size in (-errors.slow_rate, errors.fast_rate))
    return (
        f"The {method.members} members vary the wind and the spread rate: eight in ten go at about "
        f"{slow:.1f} to {fast:.1f} times the likeliest rate. The best outline holds the ground "
        f"that at least {best_count} of them burn. Real fires do make runs beyond all of them."
    )


def _warnings(ensemble: Ensemble, scene: FireWindow, best_count: int, is_fought: bool) -> list[str]:
    landscape, members, warnings = scene.landscape, len(ensemble.patches), []
    reached = np.where(ensemble.alight, members, ensemble.counts)
    sides = np.concatenate([reached[0], reached[-1], reached[:, 0], reached[:, -1]])
    rims = {
        "the edge of the landscape": sides,
        "cells with no data": reached[with_neighbours(landscape.fuel == 0)],
    }
    for rim, counts in rims.items():
        count = int(counts.max(initial=0))
        if count >= best_count:
            warnings.append(
                f"The fire reaches {rim}. Spread beyond is not shown, so the area is too small. "
                "Give a landscape that covers more ground."
            )
        elif count >= EARLY * members:
            warnings.append(
                f"At least {count / members:.0%} of the members reach {rim}, so the largest areas "
                "are understated. The best outline stops short."
            )
    if not is_fought and members >= _FEW_MEMBERS and (stalled := ensemble.stalled_share()) >= 0.25:
        warnings.append(
            f"{stalled:.0%} of the members stall near the start, where the fuel barely carries "
            "fire or a gap may hold it, and they lower every chance. If this fire is already "
            f"running, the chances are up to {1 / (1 - stalled):.1f} times those shown: forecast "
            "from its perimeter."
        )
    if ensemble.counts.max() < best_count:
        warnings.append(
            "The fire does not reach another cell. The fuel may be too damp or sparse to carry it, "
            "barriers or bare ground may enclose it, or the run may be too short for cells of "
            f"{landscape.grid.cell_width_m:.0f} m. This does not mean that the fire is out."
        )
    return warnings
