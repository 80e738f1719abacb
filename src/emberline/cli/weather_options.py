"""The options that describe a weather file, for every command that reads one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from emberline.cli.option_groups import option_group, pairs

if TYPE_CHECKING:
    from emberline.weather.options import DateOrder as Order
    from emberline.weather.options import WeatherOptions

_GRIDS = "Gridded wind"


def _option(flag: str, metavar: str, text: str, panel: str = "Weather file") -> Any:
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel=panel)


Timezone = Annotated[
    str | None,
    _option("--timezone", "ZONE", "Local time zone, such as America/Denver or UTC-06:00."),
]
Column = Annotated[
    list[str] | None,
    _option("--column", "NAME=HEADER", "Which column holds a variable, such as humidity=HR2."),
]
Unit = Annotated[
    list[str] | None,
    _option("--unit", "NAME=UNIT", "A unit, such as temperature=F, wind=km/h or rain=in."),
]
WindHeight = Annotated[
    str | None, _option("--wind-height", "HEIGHT", "Height of the wind, such as 20ft or 2m.")
]
DateOrder = Annotated[
    str | None, _option("--date-order", "dmy|mdy|ymd", "How to read dates such as 03/04/2020.")
]
Year = Annotated[int | None, _option("--year", "YEAR", "Year of the first row, if unstated.")]
Station = Annotated[str | None, _option("--station", "NAME", "Read this station only.")]
Encoding = Annotated[
    str | None, _option("--encoding", "NAME", "Text encoding if not UTF-8, such as cp1252.")
]
Sheet = Annotated[str | None, _option("--sheet", "NAME", "Which sheet of a workbook to read.")]
WindFile = Annotated[
    Path | None, _option("--wind-file", "FILE", "The .wnd that goes with a FARSITE .wtr.")
]

WindGrid = Annotated[
    Path | None, _option("--wind-grid", "FILE", "A WindNinja .atm, or a raster of speeds.", _GRIDS)
]
WindGridDirection = Annotated[
    Path | None, _option("--wind-grid-direction", "FILE", "The raster of directions.", _GRIDS)
]
WindGridUnit = Annotated[
    str | None, _option("--wind-grid-unit", "UNIT", "m/s, km/h, mph or kn.", _GRIDS)
]
WindGridHeight = Annotated[
    str | None, _option("--wind-grid-height", "HEIGHT", "Such as 20ft or 10m.", _GRIDS)
]
WindGridStart = Annotated[
    str | None, _option("--wind-grid-start", "TIME", "The time of the first band.", _GRIDS)
]
WindGridMinutes = Annotated[
    float | None, _option("--wind-grid-minutes", "MINUTES", "The time between bands.", _GRIDS)
]


def weather_options(
    *,
    timezone: Timezone = None,
    column: Column = None,
    unit: Unit = None,
    wind_height: WindHeight = None,
    date_order: DateOrder = None,
    year: Year = None,
    station: Station = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    wind_file: WindFile = None,
) -> "WeatherOptions":
    from emberline.weather.options import WeatherOptions
    from emberline.weather.units import parse_height

    return WeatherOptions(
        timezone=timezone,
        columns=pairs("--column", column, "temperature=Temp2m", may_be_empty=True),
        units=pairs("--unit", unit, "wind=km/h"),
        wind_height_m=parse_height(wind_height) if wind_height else None,
        date_order=cast("Order | None", date_order and date_order.lower()),
        year=year,
        station=station,
        encoding=encoding or "utf-8-sig",
        sheet=sheet,
        wind_file=wind_file,
    )


with_weather_options = option_group("reading", weather_options)
