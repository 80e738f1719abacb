"""The settings of the three danger jobs. They load no numerical library."""

from collections.abc import Mapping
from dataclasses import field, replace
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator
from pydantic.dataclasses import dataclass

from emberline.danger.site import Site
from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import Source
from emberline.runtime.settings import Section, Setting, Settings, pairs
from emberline.weather.options import DateOrder, ReadingOptions, WeatherOptions

MethodName = Literal[
    "average", "logistic", "forest", "network", "paper-logistic", "climatology", "paper"
]
NETWORKS = ("network", "paper")
_MOST_NEURONS = 50
_USUAL_LAYERS = ((5,),)
_CONFIG = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)


def _filters(texts: list[str]) -> dict[str, list[str]]:
    """A header that is given twice keeps the values of both."""
    filters: dict[str, list[str]] = {}
    for text in texts:
        [(header, values)] = pairs("where", "UNIT=SHU,LMU")([text]).items()
        filters.setdefault(header, []).extend(values.split(","))
    return filters


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str | int | float) else given


def _last_day(given: Any) -> Any:
    if not isinstance(given, str | int):
        return given
    try:
        return date.fromisoformat(f"{given}-12-31" if len(str(given)) == 4 else str(given))
    except ValueError:
        raise InputError(f"`until=`: '{given}' is not a date. Write 2019-12-31, or 2019.") from None


@dataclass(frozen=True, config=_CONFIG)
class FireOptions:
    """How to read a record of fires."""

    where: Annotated[
        Mapping[str, Annotated[list[str], BeforeValidator(_listed)]],
        Setting("Keep the fires with one of these values.", "HEADER=A,B", None, _filters, True),
    ] = field(default_factory=dict)
    date_column: Annotated[
        str | None, Setting("The column of the fires' dates.", "HEADER", "fire_date")
    ] = None
    station_column: Annotated[
        str | None, Setting("The column that names each fire's station.", "HEADER", "fire_station")
    ] = None
    date_order: DateOrder | None = None
    encoding: str = "utf-8-sig"
    sheet: Annotated[
        str | None, Setting("Which sheet of a workbook holds the fires.", "NAME", "fire_sheet")
    ] = None
    timezone: str | None = None
    """Times that state an offset, such as UTC, are dated by this clock."""


@dataclass(frozen=True, config=_CONFIG)
class DangerRecipe:
    """Which model to train. With no `method`, validation chooses."""

    method: Annotated[
        MethodName | None,
        Setting(
            "average, logistic, forest, network, paper, paper-logistic or climatology. Default: "
            "best, which lets validation choose.",
            "NAME",
            parse=lambda name: None if name == "best" else name,
        ),
    ] = None
    hidden: Annotated[
        tuple[Annotated[tuple[int, ...], Field(min_length=1)], ...],
        Field(min_length=1),
        Setting(
            "The neurons in a network's layers, such as 8,4. Default: 5.",
            "SIZES",
            parse=lambda texts: [text.split(",") for text in texts],
            repeats=True,
        ),
    ] = _USUAL_LAYERS
    inputs: Annotated[
        tuple[str, ...], Setting("Also learn from this column.", "HEADER", "input", tuple, True)
    ] = ()
    seed: Annotated[
        int, Field(ge=0, lt=2**31), Setting("Seeds the forest and the network.", "N")
    ] = 0

    def __post_init__(self) -> None:
        for sizes in self.hidden:
            if min(sizes) < 1 or sum(sizes) > _MOST_NEURONS:
                raise InputError(
                    f"`hidden=`: give 1 to {_MOST_NEURONS} neurons in all, not {sizes}."
                )
        if self.hidden != _USUAL_LAYERS and self.method not in (None, *NETWORKS):
            raise InputError(f"`method='{self.method}'` has no network. Leave out `hidden=`.")
        if self.inputs and self.method in ("climatology", "paper"):
            raise InputError(f"`method='{self.method}'` takes no more input. Leave out `input=`.")


class StationSettings(Settings, allow_inf_nan=False):
    """Weather, and what it does not say of itself."""

    weather: Annotated[
        Source,
        Setting("Hourly or daily weather: a file, or a folder.", "WEATHER", is_argument=True),
    ]
    more_weather: Annotated[
        tuple[Source, ...],
        Setting("A further file to join to it.", "MORE", repeats=True, is_argument=True),
    ] = ()
    latitude: Annotated[float | None, Setting("Degrees, negative in the south.", "DEG")] = None
    longitude: Annotated[
        float | None, Setting("Degrees, negative in the west. Finds noon for times in UTC.", "DEG")
    ] = None
    options: ReadingOptions = WeatherOptions()


class IndicesSettings(StationSettings):
    site: Annotated[Site, Section("Site")] = Site()
    only: Annotated[
        tuple[str, ...],
        Setting(
            "Compute just these indices, such as fwi,erc.",
            "NAMES",
            parse=lambda text: text.lower().replace(",", " ").split(),
        ),
    ] = ()
    hourly: Annotated[
        bool, Setting("A row for each hour, not each day, in nfdrs4, fwi2025 or afdrs.")
    ] = False


class TrainSettings(StationSettings):
    site: Annotated[Site, Section("Site")] = Site()
    until: Annotated[
        date | None,
        BeforeValidator(_last_day),
        Setting("The last day, or year, to train on.", "DATE"),
    ] = None
    fires: Annotated[
        Source | None,
        Section("Fire record"),
        Setting("A table of dated fires. Default: the weather's column `fires`.", "FILE"),
    ] = None
    fire_options: Annotated[FireOptions, Section("Fire record")] = FireOptions()
    recipe: Annotated[DangerRecipe, Section("Model")] = DangerRecipe()

    @model_validator(mode="after")
    def _takes_the_daily_indices(self) -> Self:
        if self.site.system or self.site.curing is not None:
            raise InputError(
                "A model learns from the daily indices of several systems at once. Leave out "
                "`system=` and `curing=`, and give a `fuel_model=` from A to U."
            )
        return self

    @classmethod
    def from_typed(cls, given: dict[str, Any], others: Mapping[str, Any]) -> dict[str, Any]:
        """One `date_order` serves both tables, and one `encoding` those of them that are text."""
        from emberline.weather.tables.workbooks import is_workbook

        def is_text(source: object) -> bool:
            return isinstance(source, str | Path) and not is_workbook(Path(source))

        reading = given.get("options", WeatherOptions())
        fire = replace(given.get("fire_options", FireOptions()), date_order=reading.date_order)
        if is_text(given.get("fires")):
            fire = replace(fire, encoding=reading.encoding)
            reading = reading if is_text(given.get("weather")) else reading.without("encoding")
        return given | {"options": reading, "fire_options": fire}


class PredictSettings(StationSettings, coerce_numbers_to_str=True):
    model: Annotated[Source, Setting("The file that `danger train` wrote.", "MODEL")]
    as_station: Annotated[
        str | None, Setting("Which of the model's stations this weather is for.", "NAME")
    ] = None
