"""The outlook's page. On paper it is one sheet, set more tightly the more stations it has."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from emberline.danger.outlook.classes import LEVELS
from emberline.danger.outlook.result import (
    DOUBTFUL,
    STRONG_WIND,
    Day,
    Outlook,
    StationOutlook,
)
from emberline.danger.outlook.season import DAYS, DAYS_BEFORE
from emberline.report.outlook_map import StationMap
from emberline.report.outlook_season import HEIGHT, SeasonChart, month_ticks, season_chart
from emberline.report.page import write_page

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLOURS = ("#dcefe8", "#f8d353", "#f08a35", "#c5262c", "#561244", "#000000")
"""By level. Each is darker than the last, so their order shows in grey and to the colour-blind."""
FIRST_DARK_LEVEL = 3
_CODES = {
    "no rating": "NR", "low-moderate": "LM", "very high": "VH", "very extreme": "VE",
}  # fmt: skip


class _Layout(NamedTuple):
    """How a number of stations is set on paper."""

    name: str
    most_stations: int
    columns: int
    least_row_mm: float
    tallest_row_mm: float
    type_pt: tuple[float, float]
    """With half as many stations as it takes, and with all."""


_LAYOUTS = (
    _Layout("few", 6, 1, 7, 12, (8.5, 8.5)),
    _Layout("some", 32, 1, 4.3, 11, (8.5, 6.5)),
    _Layout("many", 96, 2, 2.8, 7, (6.5, 6)),
    _Layout("crowd", 220, 4, 2.5, 5, (5, 5)),
)
_PRINTED_LETTERS, _SHOWN_LETTERS = 520, 1500
"""How much there is room to say of doubtful data."""
_HEADER_MM, _WIDE_LETTERS = 8, 9
_SMALL_INDEX = 20
"""Where the worst class begins below this, as in grass, one whole number would span classes."""


class _Cell(NamedTuple):
    style: str
    word: str
    code: str
    value: str
    chance: str
    hint: str


class _Row(NamedTuple):
    number: int
    station: StationOutlook
    rated_by: str
    cells: list[_Cell]
    chart: SeasonChart | None
    thresholds: list[tuple[int, str, str]]


def write_outlook_page(outlook: Outlook, path: Path) -> None:
    count = len(outlook.stations)
    layout = next((each for each in _LAYOUTS if count <= each.most_stations), _LAYOUTS[-1])
    rows = [_row(number, station) for number, station in enumerate(outlook.stations)]
    per_block = math.ceil(min(count, layout.most_stations) / layout.columns)
    tallest = f"{per_block * layout.tallest_row_mm + _HEADER_MM}mm"
    today, days = outlook.dates.index(outlook.today), [d for s in outlook.stations for d in s.days]
    mapped = outlook.dates.index(outlook.latest)
    placed = [row for row in rows if row.station.longitude is not None]
    # The worst stations are named first, and drawn last.
    placed.sort(key=lambda row: -LEVELS.get(row.station.days[mapped].rating, -1))
    chart = StationMap(
        *([getattr(r.station, axis) for r in placed] for axis in ("longitude", "latitude"))
    )
    write_page(
        "outlook.html",
        path,
        title=f"{outlook.title}, {outlook.today:%A} {outlook.today.day} {outlook.today:%B %Y}",
        outlook=outlook,
        layout=layout,
        type_pt=round(np.interp(count / layout.most_stations, [0.5, 1], layout.type_pt), 1),
        tallest=tallest if count <= layout.most_stations else "none",
        blocks=[rows[first : first + per_block] for first in range(0, len(rows), per_block)],
        rows=rows,
        today=today,
        mapped=mapped,
        kinds=_kinds(outlook),
        colours=COLOURS,
        first_dark=FIRST_DARK_LEVEL,
        legend=_legend(outlook),
        bases=_bases(outlook),
        has_wind=any(_is_windy(day) for day in days),
        has_chances=any("probability" in day.values for day in days),
        has_doubts=any(DOUBTFUL in day.flags for day in days),
        concerns=_concerns(outlook, _SHOWN_LETTERS),
        printed_concerns=_concerns(
            outlook, _PRINTED_LETTERS - len("".join(outlook.general_warnings))
        ),
        map=chart,
        marks=[*zip(chart.points.tolist(), placed, strict=True)][::-1],
        names=chart.labels([row.station.name for row in placed]),
        season_box=(DAYS, HEIGHT, DAYS_BEFORE),
        months=month_ticks(outlook.today),
    )


def grid_in_words(outlook: Outlook) -> list[list[str]]:
    """A header, and a row for each station. A forecast is in brackets."""
    rows = [["Station", *(f"{day:%a} {day.day}" for day in outlook.dates)]]
    for station in outlook.stations:
        words = ((_cell(day, station).word, day.is_forecast and day.rating) for day in station.days)
        rows.append([station.name, *(f"({word})" if ahead else word for word, ahead in words)])
    return rows


def draw_grid(ax: "Axes", outlook: Outlook) -> None:
    for row, station in enumerate(outlook.stations):
        for column, day in enumerate(station.days):
            level = _shown_level(day)
            colour, hatch = ("white", "///") if level is None else (COLOURS[level], "")
            ax.bar(column, 0.94, 0.97, row - 0.47, color=colour, hatch=hatch, ec="0.8", lw=0)
            ax.text(
                column,
                row,
                _cell(day, station).word,
                color="white" if (level or 0) >= FIRST_DARK_LEVEL else "black",
                style="italic" if day.is_forecast else "normal",
                size="small",
                ha="center",
                va="center",
            )
    names = [station.name.replace("$", r"\$") for station in outlook.stations]
    ax.set_xticks(range(len(outlook.dates)), grid_in_words(outlook)[0][1:])
    ax.set_yticks(range(len(names)), names)
    ax.set(xlim=(-0.5, len(outlook.dates) - 0.5), ylim=(len(names) - 0.5, -0.5), frame_on=False)
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.set_title(f"Fire danger from {outlook.today}, with forecasts in italics", size="medium")


def _shown_level(day: Day) -> int | None:
    """Bad data more often hides danger than invents it, so a mild class in doubt has no colour."""
    is_mild = day.level is None or day.level < LEVELS["high"]
    return None if is_mild and DOUBTFUL in day.flags else day.level


def _code_of(rating: str) -> str:
    return _CODES.get(rating) or rating[0].upper()


def _row(number: int, station: StationOutlook) -> _Row:
    classes, cells = station.classes, [_cell(day, station) for day in station.days]
    if classes is None or station.season is None:
        return _Row(number, station, "", cells, None, [])
    thresholds = [
        (LEVELS[name], name, f"{bound:.3g}" if bound < 1000 else f"{bound:.0f}")
        for name, bound in zip(classes.names[1:], classes.bounds, strict=True)
    ]
    chart = season_chart(station.season, classes)
    return _Row(number, station, _index_name(station), cells, chart, thresholds)


def _index_name(station: StationOutlook) -> str:
    index = station.classes.index if station.classes else ""
    name = index.upper().replace("_", " ")
    if index in ("erc", "bi", "sc", "ic"):
        return f"{name}-{station.fuel_model}"
    return f"{name} 2025" if station.system == "fwi2025" else name


def _cell(day: Day, station: StationOutlook) -> _Cell:
    when = f"{station.name}, {day.date:%a} {day.date.day}"
    if not day.rating or not station.classes:
        return _Cell("none", "no data", "?", "", "", f"{when}: no data")
    is_doubtful, level = DOUBTFUL in day.flags, _shown_level(day)
    style = ["none" if level is None else f"l{level}"]
    style += ["f"] * day.is_forecast + ["windy"] * _is_windy(day)
    style += ["wide"] * (
        len(day.rating) + is_doubtful + _is_windy(day) > _WIDE_LETTERS - is_doubtful
    )
    value, chance = day.values[station.classes.index], day.values.get("probability", math.nan)
    kind = ("forecast" if day.is_forecast else "observed") + ", in doubt" * is_doubtful
    return _Cell(
        " ".join(style),
        day.rating + "?" * is_doubtful,
        _code_of(day.rating) + "?" * is_doubtful,
        f"{value:.{int(station.classes.bounds[-1] < _SMALL_INDEX)}f}",
        "" if math.isnan(chance) else f"{chance:.0%}",
        f"{when}: {day.rating}, {_index_name(station)} {value:.1f} ({kind})",
    )


def _is_windy(day: Day) -> bool:
    return STRONG_WIND in day.flags and LEVELS[day.rating] < LEVELS["extreme"]


def _kinds(outlook: Outlook) -> list[str]:
    """What each day is at the stations that have it."""
    kinds = []
    for column in range(len(outlook.dates)):
        days = [station.days[column] for station in outlook.stations]
        found = {day.is_forecast for day in days if day.rating}
        kinds.append(
            "mixed" if len(found) > 1 else "forecast" if True in found else "observed" * len(found)
        )
    return kinds


def _legend(outlook: Outlook) -> list[tuple[int, str, str]]:
    """The classes of every scale in use, but the rarest only if a day has them."""
    seen = {day.rating for station in outlook.stations for day in station.days}
    names = {name for each in outlook.stations if each.classes for name in each.classes.names}
    names -= {"very extreme"} - seen
    return [(level, name, _code_of(name)) for name, level in LEVELS.items() if name in names]


def _bases(outlook: Outlook) -> str:
    """Where the classes come from."""
    ways: dict[str, int] = {}
    for station in outlook.stations:
        if classes := station.classes:
            way = {"given": "given breakpoints", "published": classes.source}.get(
                classes.basis, "local percentiles, so low means low for that place"
            )
            ways[way] = ways.get(way, 0) + 1
    said = f"Stations classed: {'; '.join(f'{count} by {way}' for way, count in ways.items())}."
    if len(ways) == 1:
        said = f"Stations are classed by {next(iter(ways))}."
    is_australian = any(station.system == "afdrs" for station in outlook.stations)
    return said + " The FBI is of generic fuel, and is not the official rating." * is_australian


def _concerns(outlook: Outlook, letters: int) -> list[tuple[str, str]]:
    """Each kind with its stations. Past so many `letters`, the longest lists are cut short."""
    names: dict[str, list[str]] = {}
    for station in outlook.stations:
        for label, detail in {each.label: each.detail for each in station.concerns}.items():
            names.setdefault(label, []).append(
                f"{station.name} ({detail})" if detail else station.name
            )
    for label, some in names.items():
        if len(some) > 2 and some == [station.name for station in outlook.stations]:
            names[label] = ["every station"]
    order = sorted(names, key=lambda label: (label != "not rated", label != "stale"))
    for shown in range(min(max(map(len, names.values()), default=1), letters // 3), -1, -1):
        said = [(label, _listed(names[label], shown)) for label in order]
        if sum(len(label) + len(text) + 4 for label, text in said) <= letters:
            break
    return said


def _listed(names: list[str], shown: int) -> str:
    rest = len(names) - shown
    if rest <= 0 or names == ["every station"]:
        return ", ".join(names)
    return f"{', '.join(names[:shown])} and {rest} more" if shown else f"{rest} marked with !"
