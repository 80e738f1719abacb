"""How a learned model steers the front.

An `edge` model gives the chance that a stretch of a large fire's edge moves. Its last factor asks
how far: at all, or as far as a yardstick fuel would in the same weather. The first chance decides
which parts of a mapped perimeter are alight, and the second for what share of each period the
front advances.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from statistics import NormalDist

import numpy as np

from emberline.behaviour import gale
from emberline.runtime.arrays import Floats
from emberline.runtime.errors import InputError
from emberline.spread.edge_factors import FACTORS, EdgeFactors
from emberline.spread.front import Front, Steering
from emberline.spread.model_file import SpreadModel, load_model
from emberline.spread.susceptibility import susceptibility

DEFAULT_MODEL = Path(__file__).with_name("default_model.json")

YARDSTICK_MS = 0.04
"""The yardstick fuel's head rate in the dry breeze of `EdgeFactors.fuel_speed`."""

REACH = "reach"
AT_ALL, AS_THE_YARDSTICK = 0.0, 1.0
"""The values of the factor `REACH`."""

# Edge models learn from large mapped fires, so a young, small one is left to the physics.
ESTABLISHED_HA = 400.0
FREE_RUN_H = 6.0

_NOTABLE_PACE = 1 / 3
_LEAST_CHANCE = 0.02
_NEVER_RESTS = 1e4


@dataclass(frozen=True)
class EdgeSettings:
    """The numbers, besides the LSSVM, that training chooses by the skill of whole forecasts."""

    pace_gain: float = 1.0
    live_gain: float = 1.0
    """On the odds that a stretch of edge is alight."""
    gale_share: float = gale.SHARE
    ember_scale: float = 1.0

    @classmethod
    def of(cls, model: SpreadModel) -> "EdgeSettings":
        known = set(model.settings) == set(asdict(cls()))
        factors = set(model.factors) & {*FACTORS, REACH}
        if not (known and len(factors) == len(model.factors) == model.expansion.feature_count):
            raise InputError("The --model's factors or settings are damaged. Train it again.")
        return cls(**model.settings)


@cache
def default_model() -> SpreadModel:
    return load_model(DEFAULT_MODEL)


def steered(front: Front, model: SpreadModel | None) -> Front:
    """The front under a model of either kind, or as it is with none."""
    if model is None:
        note = (
            "No learned model is used: every part of the edge is alight and spreads freely. That "
            "overstates most large fires in mild weather, and understates wind-driven runs."
        )
        return replace(front, assumptions=(*front.assumptions, note))
    if model.kind == "susceptibility":
        return _by_susceptibility(front, model)
    factors = EdgeFactors(front)
    steering = edge_steering(factors, model)
    notes, warnings = _edge_notes(factors, steering)
    assumptions = (*front.assumptions, *notes)
    return replace(front, steering=steering, assumptions=assumptions, warnings=tuple(warnings))


def edge_steering(factors: EdgeFactors, model: SpreadModel) -> Steering:
    settings = EdgeSettings.of(model)

    def chance(values: Mapping[str, Floats], reach: float) -> Floats:
        asked = {**values, REACH: np.full_like(values["downwind"], reach)}
        return model.probability(np.column_stack([asked[name] for name in model.factors]))

    front, established = factors.front, _established(factors.front)
    moving = chance(factors.of_heads(), AS_THE_YARDSTICK).reshape(front.weather.count, -1)
    pace = settings.pace_gain * moving * YARDSTICK_MS / np.exp(factors.fuel_speed)
    scores = None
    if established[0] > 0 and len(front.sources):
        moves = chance(factors.of_sources(), AT_ALL)
        out = established[0] * (1 - moves) / (1 - moves + settings.live_gain * moves)
        alight = np.clip(1 - out, _LEAST_CHANCE, 1 - 1e-15).tolist()
        scores = np.array(list(map(NormalDist().inv_cdf, alight)))
        scores[~front.fire.outlined.flat[front.sources]] = np.inf
    return Steering(
        pace=np.minimum(pace / np.maximum(established[:, None], 1e-9) ** 2, _NEVER_RESTS),
        source_scores=scores,
        gale_share=settings.gale_share,
        ember_scale=settings.ember_scale,
    )


def _established(front: Front) -> Floats:
    """By period, from 0 to 1: how far the fire is like those that edge models learn from."""
    mapped = np.count_nonzero(front.fire.outlined) if len(front.sources) else 0
    mapped_ha = mapped * front.landscape.grid.cell_area_ha
    aged = np.maximum(front.weather.bounds_s[:-1] / 3600 / FREE_RUN_H - 1, 0)
    return np.asarray(np.minimum(mapped_ha / ESTABLISHED_HA + aged, 1))


def _edge_notes(factors: EdgeFactors, steering: Steering) -> tuple[list[str], list[str]]:
    """The assumptions, and the warnings."""
    front, notes, warnings = factors.front, list[str](), list[str]()
    established = _established(front)
    moving = np.minimum(steering.pace, 1).min(axis=1)
    if established[0] < 1 and moving[0] == 1:
        free_h = front.weather.bounds_s[np.argmax(np.append(moving, 0) < 1)] / 3600
        notes.append(f"A new or small fire spreads freely, unfought: here for {free_h:.3g} h.")
    if (moving < 1).any():
        weights = factors.period_weights * established**2
        pace = weights @ np.minimum(steering.pace, 1) / weights.sum()
        (warnings if pace.min() < _NOTABLE_PACE else notes).append(
            "The learned model rests the edge of an established fire: here the fastest fuel moves "
            f"{pace.min():.0%} of the time. It learned from large fires that were being fought. "
            "One that nobody fights, above all in grass or shrub, can go much further: compare "
            "--model none."
        )
    notes.append(
        "Where fuel is dry enough to carry it and the wind passes 30 km/h, the head runs at no "
        f"less than {steering.gale_share:.0%} of the wind speed."
    )
    return notes, warnings


def _by_susceptibility(front: Front, model: SpreadModel) -> Front:
    chances = susceptibility(model, front.landscape, front.weather)
    busiest = int(np.argmax(EdgeFactors(front).period_weights))
    note = "The model's chance of burning scales the spread rate: an even chance leaves it alone."
    return replace(
        front,
        ground=front.ground._replace(rate_factor=2 * chances.during(busiest).ravel()),
        assumptions=(*front.assumptions, note, *chances.assumptions),
    )
