"""A stored forecast's threats, as a web map lists and marks them."""

from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from emberline.geo.geojson import as_features
from emberline.geo.vector import Shape, read_layers
from emberline.report.threat_words import chance, listed, shortened, tally, when_after
from emberline.runtime.errors import InputError
from emberline.spread.ensemble import EARLY
from emberline.spread.inputs.assets import BUILDING, ROAD
from emberline.spread.results.stored_forecast import StoredForecast
from emberline.spread.results.threats import Threats
from emberline.spread.threats.files import THREATS_FILE, TRIGGERS_FILE, read_threat_table

_MOST_ROWS, _MOST_BUILDINGS = 30, 100_000


class Threat(BaseModel):
    """The chance and the times are as the briefing words them."""

    name: str
    kind: str
    place: tuple[float, float]
    probability: float
    chance: str
    early: str
    likely: str
    median: str
    is_reached_if_unfought: bool


class TriggerLine(BaseModel):
    name: str
    lead_hours: float
    chance: str
    is_crossed: bool
    """At the start."""
    early: str | None
    """By when a tenth of the members cross it."""
    zone: dict[str, Any]


class ThreatOverlay(BaseModel):
    rows: list[Threat]
    """The soonest first."""
    more: int
    """How many others some member reaches."""
    tally: str
    buildings: list[tuple[float, float]]
    """Those with a chance of a tenth or more. Of very many, one stands for its neighbours."""
    triggers: list[TriggerLine]


def threat_overlay(forecast: StoredForecast, members: int) -> ThreatOverlay:
    table = read_threat_table(forecast.folder / THREATS_FILE, forecast.start)
    threats = Threats(table, (), "")
    shown = listed(threats, _MOST_ROWS)
    rows = [
        Threat(
            name=shortened(row["name"]),
            kind=_kind_in_words(row["kind"], row["class"]),
            place=(row["longitude"], row["latitude"]),
            probability=row["probability"],
            chance=chance(row["probability"], members),
            early=when_after(forecast.start, row["early_min"]),
            likely=when_after(forecast.start, row["best_min"]),
            median=when_after(forecast.start, row["median_min"]),
            is_reached_if_unfought=row.get("reached_if_unfought", False),
        )
        for row in shown.fillna({"probability": 0}).to_dict("records")
    ]
    buildings = table[(table["kind"] == BUILDING) & (table["probability"] >= EARLY)]
    triggers = forecast.folder / TRIGGERS_FILE
    return ThreatOverlay(
        rows=rows,
        more=(table.drop(shown.index)["probability"] > 0).sum(),
        tally=tally(threats),
        buildings=_thinned(buildings[["longitude", "latitude"]]).to_numpy().tolist(),
        triggers=_triggers(triggers, forecast, members) if triggers.is_file() else [],
    )


def _thinned(places: pd.DataFrame) -> pd.DataFrame:
    square_deg = 1e-4
    while len(places) > _MOST_BUILDINGS:
        places, square_deg = places[~(places // square_deg).duplicated()], 2 * square_deg
    return places


def _kind_in_words(kind: str, own_class: str) -> str:
    words = shortened(own_class).replace("_", " ") or kind
    return f"{words} {ROAD}" if kind == ROAD and ROAD not in words.lower() else words


def _triggers(file: Path, forecast: StoredForecast, members: int) -> list[TriggerLine]:
    layer, lines = read_layers(file, None, None)[0], []
    if not {"name", "lead_hours", "probability", "crossed_early"} <= layer.fields.keys():
        raise InputError(f"{file} lacks fields that the forecast wrote. Run it again.")
    for zone, row in zip(
        layer.geometries, pd.DataFrame(layer.fields).to_dict("records"), strict=True
    ):
        crossed = pd.to_datetime(row["crossed_early"], utc=True)
        minutes = None if pd.isna(crossed) else (crossed - forecast.start).total_seconds() / 60
        lines.append(
            TriggerLine(
                name=shortened(row["name"]),
                lead_hours=row["lead_hours"],
                chance=chance(row["probability"], members),
                is_crossed=minutes == 0,
                early=None if minutes is None else when_after(forecast.start, minutes),
                zone=as_features([Shape(zone, layer.crs)]),
            )
        )
    return lines
