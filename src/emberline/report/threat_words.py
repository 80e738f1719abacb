"""A forecast's threats as short tables and sentences, the soonest first."""

import math
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np

from emberline.geo.crs import LON_LAT, move_points
from emberline.report.spread_words import position
from emberline.spread.inputs.assets import BUILDING, MINOR_ROADS, PLACE, ROAD, SITE, TRIGGER_LINE
from emberline.spread.results.forecast import Forecast
from emberline.spread.results.legends import clock_labels
from emberline.spread.results.threats import Threats, Trigger

if TYPE_CHECKING:
    import pandas as pd

HEADINGS = ("Chance", "Early", "Likely", "Median")
TIMES = (
    "Early is when a tenth of the members have arrived, likely is the time on the map, and median "
    "is when half have. A dash is after the end, or never. Real fires do outrun the early time."
)

_LONGEST_NAME = 60
_FEW_UNNAMED, _ENOUGH_FOR_PERCENT, _MOST_OTHERS = 10, 20, 12
_DRAWN_TRIGGERS = 3
_NONE, _IF_UNFOUGHT = "–", "reached if nobody fights it"
_WHERE = {ROAD: "first cut at", TRIGGER_LINE: "first crossed at"}


def listed(threats: Threats, most: int) -> "pd.DataFrame":
    """Those that any member reaches, or the unfought fire does. Many with no name are only counted.

    Places take up to two thirds of the rows before roads do, so that a town's streets hide no town.
    What is inside the fire at the start takes only the rows that are left.
    """
    table = threats.table
    table = table[(table["probability"] > 0) | table.get("reached_if_unfought", False)]
    if (~table["is_named"]).sum() > _FEW_UNNAMED and table["is_named"].any():
        table = table[table["is_named"] | (table["kind"] == SITE)]
    table = table.sort_values(["early_min", "probability"], ascending=[True, False], kind="stable")
    is_minor = _is_minor(table)
    is_kept = (table["kind"] != ROAD) & ~is_minor & (table["early_min"] != 0)
    is_kept &= is_kept.cumsum() <= math.ceil(2 * most / 3)
    order = np.lexsort((is_minor, ~is_kept, table["early_min"].isna(), table["early_min"] == 0))
    return table.iloc[np.sort(order[:most])]


def threat_rows(forecast: Forecast, table: "pd.DataFrame") -> list[list[str]]:
    """Each one's name, what and where it is, and then the figures of `HEADINGS`."""
    places = move_points(table[["x", "y"]].to_numpy(), forecast.landscape.grid.crs, LON_LAT)
    rows = []
    for asset, (lon, lat) in zip(table.to_dict("records"), places.tolist(), strict=True):
        about = [shortened(asset["class"]).replace("_", " ") or asset["kind"]]
        if asset["probability"]:
            about.append(f"{_WHERE.get(asset['kind'], 'at')} {position(lon, lat)}")
        if asset.get("reached_if_unfought") and asset["probability"] < 0.5:
            about.append(_IF_UNFOUGHT)
        times = (when(forecast, asset[name]) for name in ("early_min", "best_min", "median_min"))
        rows.append(
            [
                shortened(asset["name"]),
                ", ".join(about),
                chance(asset["probability"], forecast.members),
                *times,
            ]
        )
    return rows


def in_lines(forecast: Forecast, threats: Threats) -> list[str]:
    """The tally, the first few, and what the fire has passed already."""
    first = [
        f"  {name}: {share}"
        + (f", early {early}, likely {likely}" if early != _NONE else "")
        + (f", {_IF_UNFOUGHT}" if about.endswith(_IF_UNFOUGHT) else "")
        for name, about, share, early, likely, _ in threat_rows(forecast, listed(threats, 5))
    ]
    return [tally(threats), *first, *_passed(threats)]


def remarks(forecast: Forecast, threats: Threats, shown: "pd.DataFrame") -> list[str]:
    """What a short table of the `shown` leaves unsaid."""
    table = threats.table.drop(shown.index)
    is_ahead = table["kind"].isin((PLACE, SITE)) & (table["early_min"] > 0)
    others = _names(table[is_ahead].sort_values("early_min"))
    counts = tally(threats) + (f" Beyond the table: {others}." if others else "")
    ahead = [each for each in drawn_triggers(threats) if each.early_min != 0]
    return [*_passed(threats), *(trigger_sentence(forecast, each) for each in ahead), counts]


def drawn_triggers(threats: Threats) -> list[Trigger]:
    """The next few to be crossed, and then any that have been."""
    return sorted(threats.triggers, key=lambda each: each.early_min == 0)[:_DRAWN_TRIGGERS]


def _passed(threats: Threats) -> Iterator[str]:
    table = threats.table
    inside = table[table["early_min"] == 0]
    if names := _names(inside[~_is_minor(inside)]):
        yield f"Already reached at the start: {names}."
    if crossed := [each for each in threats.triggers if each.early_min == 0]:
        names = ", ".join(shortened(each.name) for each in crossed)
        yield f"The fire is ALREADY inside the {crossed[0].lead_h:g} h trigger line of {names}."


def _names(table: "pd.DataFrame") -> str:
    names = table[table["is_named"]]["name"]
    said = ", ".join(map(shortened, names.head(_MOST_OTHERS)))
    return said + (f" and {len(names) - _MOST_OTHERS:,} more" if len(names) > _MOST_OTHERS else "")


def _is_minor(table: "pd.DataFrame") -> "pd.Series":
    is_street = table["class"].isin(MINOR_ROADS) & (table["kind"] == ROAD)
    return is_street | (table["kind"] == BUILDING)


def trigger_sentence(forecast: Forecast, trigger: Trigger) -> str:
    lead = f"{shortened(trigger.name)}, {trigger.lead_h:g} h to leave"
    if trigger.early_min == 0:
        return f"{lead}: the fire is ALREADY inside its trigger line."
    if math.isnan(trigger.early_min):
        share = chance(trigger.probability, forecast.members)
        return f"{lead}: the chance that fire crosses its trigger line is {share}."
    return f"{lead}: its trigger line may be crossed by {when(forecast, trigger.early_min)}."


def tally(threats: Threats) -> str:
    """How many of each kind have a chance of a tenth or more."""
    parts = [
        f"{(chances >= 0.1).sum():,} of {len(chances):,} {kind}{'s' * (len(chances) > 1)}"
        for kind, chances in threats.table.groupby("kind")["probability"]
    ]
    return f"With a chance of 10% or more of being reached: {', '.join(parts)}."


def chance(probability: float, members: int) -> str:
    """No ensemble shows that a thing is certain, or that it cannot happen."""
    if members < _ENOUGH_FOR_PERCENT:
        return f"{round(probability * members)} of {members}"
    least = max(1 / members, 0.01)
    if probability in (0, 1) or not 0.005 <= probability <= 0.995:
        return f"<{least:.0%}" if probability < 0.5 else f">{1 - least:.0%}"
    return f"{probability:.0%}"


def when(forecast: Forecast, minutes: float) -> str:
    return when_after(forecast.start, minutes)


def when_after(start: datetime, minutes: float) -> str:
    """Rounded down, and dated unless it is on the start's day."""
    if math.isnan(minutes):
        return _NONE
    return clock_labels(start, [math.floor(minutes)])[0] if minutes else "at start"


def shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
