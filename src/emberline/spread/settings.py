"""The settings of a forecast and of a calibration. They load no numerical library."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BeforeValidator,
    Field,
    PrivateAttr,
    model_validator,
)
from pydantic_core import TzInfo

from emberline.runtime.display_units import Units
from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import InMemory, Source, files_of
from emberline.runtime.settings import Section, Setting, Settings, commas, names_of
from emberline.spread.layers import LandscapeLayers
from emberline.weather.options import ReadingOptions, WeatherOptions
from emberline.weather.units import parse_height

DEFAULT_MEMBERS = 100

EVERY_FUEL = "ALL"
MOST_RATE_FACTOR = 10

Engine = Literal["front", "automaton"]
CrownMethod = Literal["cruz", "finney", "scott-reinhardt"]


def _with_named_offset(time: datetime) -> datetime:
    """Pydantic's own zone, from text, would be shown as -07:00 where Python's is UTC-07:00."""
    parsed = isinstance(time.tzinfo, TzInfo)
    return datetime.fromisoformat(time.isoformat()) if parsed else time


def with_times(given: dict[str, Any], zone: str | None, *names: str) -> dict[str, Any]:
    """Times that lack a UTC offset are on the clock of the `zone`."""
    from emberline.weather.periods import parse_time

    return given | {name: parse_time(str(given[name]), zone) for name in names if name in given}


def _seconds(minutes: str) -> float:
    try:
        return 60 * float(minutes)
    except ValueError:
        raise InputError(f"`wind_grid_minutes=` takes a number, not '{minutes}'.") from None


def model_choice(text: str) -> str | Path:
    return text.lower() if text.lower() in ("default", "none") else Path(text)


def _as_lon_lat(given: Any) -> Any:
    place = given.data if isinstance(given, InMemory) else given
    is_pair = hasattr(place, "__len__") and len(place) == 2
    if is_pair and all(isinstance(number, Real) for number in place):
        return "{:.9f},{:.9f}".format(*place)
    return given


def _as_several(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else () if given is None else (given,)


def _is_atm(file: object) -> bool:
    return isinstance(file, str | Path) and Path(file).suffix.lower() == ".atm"


def burn_period_minutes(text: str) -> tuple[int, int]:
    """Its beginning and end after midnight. The end of one that spans midnight is the next day."""
    time = r" *([01]?\d|2[0-4]):?([0-5]\d)? *"
    if found := re.fullmatch(f"{time}[-–]{time}", text):
        first, last = (60 * int(found[at]) + int(found[at + 1] or 0) for at in (1, 3))
        if first != last and first < 1440 >= last:
            return first, last + 1440 * (last < first)
    raise InputError(
        f"`burn_period=` is '{text}'. Give two different times of the 24-hour clock, as in "
        "10:00-20:00 or 22:00-04:00."
    )


def _as_burn_period(text: str) -> str:
    first, last = burn_period_minutes(text)
    return "-".join("{:02}:{:02}".format(*divmod(m, 60)) for m in (first, (last - 1) % 1440 + 1))


def _as_rate_factors(given: Any) -> dict[str, float]:
    """From a number, a mapping, or texts such as 1.5 and GR2=0.5,SH5=2."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        texts = given if isinstance(given, list | tuple) else [given]
        pairs = [part.rpartition("=")[::2] for text in texts for part in str(text).split(",")]
    factors: dict[str, float] = {}
    for fuel, factor in pairs:
        name = str(fuel).strip().upper() or EVERY_FUEL
        try:
            is_possible = 0 < float(factor) <= MOST_RATE_FACTOR
        except (TypeError, ValueError):
            is_possible = False
        if not is_possible or name in factors:
            raise InputError(
                f"`rate_factor=` cannot take {given!r}. Give a number above 0 and up to "
                f"{MOST_RATE_FACTOR}, such as 1.5, or one for each fuel, as in GR2=0.5. FARSITE's "
                "file is `adj=`."
            )
        factors[name] = float(factor)
    return factors


Time = Annotated[AwareDatetime, AfterValidator(_with_named_offset)]
Ignition = Annotated[str | Path | InMemory, BeforeValidator(_as_lon_lat)]
Layers = Annotated[LandscapeLayers, Section("Landscape layers")]
_BRIEFING = Section("Threats and the briefing")
CROWN_FIRE = Setting(
    "Cruz's rates, or Rothermel's as FlamMap (finney) or Behave has them.",
    "cruz|finney|scott-reinhardt",
    parse=str.lower,
)
_Dead = Annotated[float, Field(ge=1, le=60)]
_Live = Annotated[float, Field(ge=30, le=300)]


FRESH = timedelta(hours=3)
"""How long a station's dead fuel moisture and FFMC stand for those of the fire."""


class StationFuel(NamedTuple):
    """What a station's history says of the fuel at one time. Fine fuel needs a `FRESH` reading."""

    name: str
    system: str
    time: datetime
    dead_pct: tuple[float, float, float] | None
    ffmc: float | None
    live_pct: tuple[float, float]
    herb_curing_pct: float
    """As NFDRS has it, for the fuel models of Rothermel's law."""
    reported_curing_pct: float | None
    drought_factor: float
    dmc: float
    dc: float
    doubts: tuple[str, ...] = ()


class FuelSettings(Settings, allow_inf_nan=False):
    """What the user knows of the fuel and how it burns. Moistures are percent of dry weight."""

    dead_moisture: Annotated[
        tuple[_Dead, _Dead, _Dead] | None,
        Setting(
            "Percent, for the whole run. Default: from the weather.", "1H,10H,100H", parse=commas
        ),
    ] = None
    live_moisture: Annotated[
        tuple[_Live, _Live] | None, Setting("Percent. Default: 60,90.", "HERB,WOODY", parse=commas)
    ] = None
    foliar_moisture: Annotated[_Live | None, Setting("Of the crowns, percent.", "PERCENT")] = None
    fms: Annotated[Path | None, Setting("FARSITE's moistures at the start.", "FILE")] = None
    history: Annotated[
        Source | None,
        Setting(
            "A station's weather up to the start: moistures, curing and codes as `danger indices` "
            "has them.",
            "FILE",
            "fuel_history",
        ),
    ] = None
    fmd: Annotated[Path | None, Setting("FARSITE's custom fuel models.", "FILE")] = None
    ffmc: Annotated[float | None, Setting("FBP: at the weather's first row.", "CODE")] = None
    dmc: Annotated[float | None, Setting("FBP: at the weather's first row.", "CODE")] = None
    dc: Annotated[float | None, Setting("FBP: at the weather's first row.", "CODE")] = None
    bui: Annotated[float | None, Setting("FBP: hold this and the FFMC all run.", "INDEX")] = None
    curing: Annotated[
        float | None,
        Field(gt=1, le=100),
        Setting("The percentage of the grass that is dead.", "PERCENT"),
    ] = None
    drought_factor: Annotated[
        float | None,
        Field(gt=0, le=10),
        Setting("McArthur's, for eucalypt forest. Default: 10.", "0-10"),
    ] = None
    sun: Annotated[bool, Setting("Dead fuel feels no sun, shade or elevation.", name="no_sun")] = (
        True
    )
    crown_fire: Annotated[
        CrownMethod,
        CROWN_FIRE,
    ] = "cruz"
    rate_factor: Annotated[
        dict[str, float],
        BeforeValidator(_as_rate_factors),
        Setting(
            "Multiplies the rate of spread, in every fuel or in one.", "[FUEL=]X", repeats=True
        ),
    ] = {}
    adj: Annotated[Path | None, Setting("FARSITE's factors on each fuel's rate.", "FILE")] = None

    _station: StationFuel | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _has_one_start(self) -> Self:
        if self.fms and self.history:
            raise InputError("`fms=` and `fuel_history=` both give the moistures. Give one.")
        return self

    @property
    def files(self) -> tuple[Path, ...]:
        return files_of(self.fms, self.history, self.fmd, self.adj)

    @property
    def station(self) -> StationFuel | None:
        """What the `history` says, once a workflow has rated it. Other settings override it."""
        return self._station

    def at_station(self, station: StationFuel) -> Self:
        copy = self.model_copy()
        copy._station = station
        return copy

    @property
    def for_the_laws(self) -> str:
        """The options that only the rate laws can take, as a message names those given."""
        names, usual = names_of(FuelSettings), FuelSettings(fmd=self.fmd, sun=self.sun)
        return " and ".join(names[name] for name, value in self if value != getattr(usual, name))

    @property
    def follows_the_air(self) -> bool:
        return self.dead_moisture is None and self.bui is None


class WindGridSettings(Settings):
    file: Annotated[Path, Setting("A WindNinja .atm, or a raster of speeds.", "FILE", "wind_grid")]
    direction: Annotated[
        Path | None, Setting("The raster of directions.", "FILE", "wind_grid_direction")
    ] = None
    unit: Annotated[str | None, Setting("m/s, km/h, mph or kn.", "UNIT", "wind_grid_unit")] = None
    height_m: Annotated[
        float | None, Setting("Such as 20ft or 10m.", "HEIGHT", "wind_grid_height", parse_height)
    ] = None
    first_time: Annotated[
        AwareDatetime | None, Setting("The time of the first band.", "TIME", "wind_grid_start")
    ] = None
    interval_s: Annotated[
        float | None,
        Setting("The minutes between bands.", "MINUTES", "wind_grid_minutes", _seconds),
    ] = None

    @classmethod
    def from_typed(cls, given: dict[str, Any], others: Mapping[str, Any]) -> dict[str, Any]:
        as_weather = {"file": others["weather"]} if _is_atm(others.get("weather")) else {}
        return with_times(as_weather | given, others.get("timezone"), "first_time")


class WeatherSettings(Settings):
    """A weather `file`, or steady values. Wind `grids` replace the wind of either.

    The units and the wind's height in `options` describe steady values as they would a file.
    """

    file: Annotated[
        Source | None,
        Setting("A table of weather through the run, and before it.", "FILE", "weather"),
    ] = None
    options: ReadingOptions = WeatherOptions()
    history: Annotated[
        Source | None,
        Setting("Years of weather, to draw from once `weather` ends.", "FILE", "weather_history"),
    ] = None
    wind_speed_ms: Annotated[
        float | None,
        Setting("A steady wind with its unit: 8m/s, 20km/h, 12mph.", "SPEED", "wind_speed", str),
    ] = None
    wind_from_deg: Annotated[
        float | None,
        Setting(
            "Degrees from true north, or a compass point: 225 or SW.", "DIRECTION", "wind_from", str
        ),
    ] = None
    temperature_c: Annotated[
        float | None,
        Setting("A steady temperature: 35 (°C) or 95F.", "DEGREES", "temperature", str),
    ] = None
    humidity_pct: Annotated[
        float | None, Setting("A steady relative humidity, percent.", "PERCENT", "humidity", str)
    ] = None
    grids: Annotated[WindGridSettings | None, Section("Gridded wind")] = None
    hold_last: bool = False
    """Whether the file's last row lasts to the end of the run, as a live station's must."""

    @classmethod
    def from_typed(cls, given: dict[str, Any], others: Mapping[str, Any]) -> dict[str, Any]:
        from emberline.weather.typed import TYPED, typed_weather

        if _is_atm(given.get("file")) and not others.get("wind_grid"):
            grids = given.get("grids") or WindGridSettings(file=given["file"])
            given = given | {"file": None, "grids": grids}
        options, typed = given.get("options", WeatherOptions()), {n: given.get(n) for n in TYPED}
        if given.get("file"):
            return given | typed_weather(typed, WeatherOptions())[0]
        values, options = typed_weather(typed, options)
        return given | values | {"options": options}


class GroundSettings(Settings):
    """The ground, and the rate of fire on it."""

    landscape: Annotated[
        Source,
        Setting(
            "An .lcp, a landscape GeoTIFF or NetCDF file, a DEM, or a folder with dem.tif.",
            "LANDSCAPE",
            is_argument=True,
        ),
    ]
    layers: Layers = LandscapeLayers()
    fuel: Annotated[FuelSettings, Section("Fuel and its behaviour")] = FuelSettings()
    model: Annotated[
        Literal["default", "none"] | Source,
        Setting(
            "From `spread train`; none is the published laws alone.",
            "FILE|none",
            parse=model_choice,
        ),
    ] = "default"


class BurnSettings(GroundSettings):
    """The ground, and how fire spreads on it."""

    barriers: Annotated[
        Source | None, Setting("Fire lines and roads, with any `time` and `width_m`.", "FILE")
    ] = None
    barriers_hold: Annotated[bool, Setting("Neither flames nor embers cross a barrier.")] = False
    burn_period: Annotated[
        Annotated[str, AfterValidator(_as_burn_period)] | None,
        Setting("Fire moves only in these local hours of each day: 10:00-20:00.", "FROM-TO"),
    ] = None
    spotting: Annotated[bool, Setting("Throw no embers.", name="no_spotting")] = True
    terrain_wind: Annotated[
        bool, Setting("Terrain does not turn or speed the wind.", name="no_terrain_wind")
    ] = True
    seed: Annotated[int, Setting("The same seed gives the same result.", "N")] = 0

    @property
    def model_files(self) -> tuple[Path, ...]:
        return (self.model,) if isinstance(self.model, Path) else ()


class SpreadSettings(BurnSettings):
    """What every forecast is given, apart from where and when the fire starts."""

    weather: Annotated[WeatherSettings, Section("Weather")] = WeatherSettings()
    burnt: Annotated[Source | None, Setting("Ground that has burnt out.", "FILE")] = None
    members: Annotated[int, Setting("The ensemble's size. 1 is the unperturbed run.", "N")] = (
        DEFAULT_MEMBERS
    )
    fought: Annotated[
        bool, Setting("Forecast it as fought fires have gone. Default: nobody fights it.")
    ] = False
    hotspots: Annotated[Source | None, Setting("FIRMS hotspots of the fire.", "FILE")] = None
    active: Annotated[Source | None, Setting("Edge that is known to be alight.", "FILE")] = None
    cold: Annotated[Source | None, Setting("Edge that is known to be out.", "FILE")] = None
    assets: Annotated[
        tuple[Source, ...],
        BeforeValidator(_as_several),
        Setting("Towns, homes, roads and trigger lines to rate.", "FILE", repeats=True),
        _BRIEFING,
    ] = ()
    lead_hours: Annotated[
        float | None,
        Field(gt=0, allow_inf_nan=False),
        Setting("Draw the line at which a place has this long to leave.", "H"),
        _BRIEFING,
    ] = None
    trigger_for: Annotated[
        tuple[str, ...],
        Setting("Its place. Default: the most threatened.", "NAME", parse=tuple, repeats=True),
        _BRIEFING,
    ] = ()
    brief: Annotated[bool, Setting("Also write briefing.pdf and forecast.kmz."), _BRIEFING] = False
    units: Annotated[
        Units,
        Setting("Of what people read. Rasters and tables stay metric.", "metric|us"),
        _BRIEFING,
    ] = "metric"

    @model_validator(mode="after")
    def _has_what_triggers_need(self) -> Self:
        if self.lead_hours and not self.assets:
            raise InputError("`lead_hours=` draws trigger lines around `assets=`. Give them too.")
        if self.trigger_for and not self.lead_hours:
            raise InputError("`trigger_for=` can only be given with `lead_hours=`.")
        return self

    @classmethod
    def from_typed(cls, given: dict[str, Any], others: Mapping[str, Any]) -> dict[str, Any]:
        return with_times(given, others.get("timezone"), "start", "until")


class RunSettings(SpreadSettings):
    ignition: Annotated[
        Ignition,
        Setting(
            "A longitude and latitude, or points, lines or perimeters, dated or not.",
            "FILE|LON,LAT",
        ),
    ]
    start: Annotated[Time, Setting("Such as 2024-08-31T14:00-06:00.", "TIME")]
    hours: Annotated[float, Setting("How many hours ahead to forecast.", "H")]
    engine: Annotated[Engine, Setting("The automaton is LSSVM-CA's.", "front|automaton")] = "front"
    warnings: tuple[str, ...] = ()
    """What is known to be doubtful about the inputs. They lead the forecast's own warnings."""
    possible_starts: tuple[tuple[float, float], ...] = ()
    """Longitudes and latitudes that the members start from in turn, if the ignition is unsure."""


class CalibrationSettings(SpreadSettings):
    perimeters: Annotated[
        tuple[Source, ...], Setting("Perimeters, each with its `time`.", "FILE", repeats=True)
    ] = ()
    ignition: Annotated[Ignition | None, Setting("Where the fire began.", "FILE|LON,LAT")] = None
    start: Annotated[Time | None, Setting("When it began.", "TIME")] = None
    until: Annotated[Time | None, Setting("Leave out observations after this time.", "TIME")] = None
    hours: Annotated[
        float | None,
        Setting("Hours to forecast from the last observation. Default: a hindcast.", "H"),
    ] = None


class ScoreSettings(Settings):
    run: Annotated[
        Source,
        Setting("A run's folder, or a raster that is 1 where burned.", "RUN", is_argument=True),
    ]
    observed: Annotated[Source, Setting("The real burn: polygons or a raster mask.", "FILE")]
    start: Annotated[
        Source | None, Setting("The fire at the start. A run knows its own.", "FILE")
    ] = None
    burnt: Annotated[
        Source | None, Setting("Ground that had burnt out. A run knows its own.", "FILE")
    ] = None
    dem: Annotated[
        Source | None, Setting("Score only cells with an elevation. A run knows its own.", "FILE")
    ] = None
    crs: Annotated[str | None, Setting("For files that lack one.", "CRS")] = None
