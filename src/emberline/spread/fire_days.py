"""The days of a weather record on which a simulated fire may start, and how likely each is."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from emberline.runtime.arrays import Floats, Integers
from emberline.runtime.errors import InputError
from emberline.spread.front.burn_clock import NO_BURNING, BurnClock
from emberline.spread.front.fuel_state import (
    LIVE_PCT,
    KnownFuels,
    SurfaceFuels,
    fuel_state,
    season_of,
)
from emberline.spread.inputs.hourly_record import HourlyRecord, hourly_record
from emberline.spread.inputs.landscape import Landscape
from emberline.spread.inputs.wind_rose import STATED_SECTOR_DEG, WindRose, read_wind_rose
from emberline.spread.risk_settings import DaySettings
from emberline.spread.settings import FuelSettings, StationFuel
from emberline.weather.periods import HOUR_S, WeatherPeriods
from emberline.weather.readings import Weather
from emberline.weather.stations import name_key, name_keys
from emberline.weather.tables import find_column, parse_numbers, read_table
from emberline.weather.times import parse_dates
from emberline.weather.units import factor_to_10_m
from emberline.weather.values import FASTEST_WIND_MS

FEW_DAYS = 30


@dataclass(frozen=True, eq=False)
class FireDays:
    """A fire on day `k` burns through the record's hours from `first_hours[k]` on."""

    record: WeatherPeriods
    fuels: KnownFuels
    """Through the whole record, so that each day's fuel remembers the days before it."""
    first_hours: Integers
    weights: Floats
    bounds_s: Floats
    rose: WindRose | None
    place: tuple[float, float, float]
    """Longitude, latitude and elevation in metres."""
    weather_elevation_m: float
    """The station's or, if its file does not say, the fuel's mean."""
    settings: FuelSettings
    assumptions: tuple[str, ...]
    warnings: tuple[str, ...]
    landscape: Landscape
    stations: tuple[StationFuel, ...] = ()
    """Each day's, if the fuel is that of a station's history."""

    def start(self, day: int) -> datetime:
        return self.record.start + timedelta(hours=int(self.first_hours[day]))

    def weather(self, day: int) -> WeatherPeriods:
        """With a `rose`, the wind here is from the north, and each fire turns it."""
        record, hours = self.record, self._hours(day)
        return WeatherPeriods(
            self.start(day),
            self.bounds_s,
            record.wind_speed_ms[hours],
            record.wind_from_deg[hours],
            None if record.temperature_c is None else record.temperature_c[hours],
        )

    def fuel_state(self, day: int) -> KnownFuels:
        fuels, hours = self.fuels, self._hours(day)
        if self.stations:
            humidity, rain = self.record.humidity_pct, self.record.rain_mm
            weather = replace(
                self.weather(day),
                humidity_pct=None if humidity is None else humidity[hours],
                rain_mm=None if rain is None else rain[hours],
            )
            settings = self.settings.at_station(self.stations[day])
            own = fuel_state(self.landscape, weather, None, settings)
            lasting = (note for note in own.assumptions if note in fuels.assumptions)
            return replace(own, assumptions=tuple(lasting))
        if isinstance(fuels, SurfaceFuels):
            shape = len(self.bounds_s) - 1, len(fuels.fuels), 5
            return replace(fuels, moistures=np.broadcast_to(fuels.moistures[hours], shape))
        season = season_of(self.settings, self.start(day).date(), *self.place)
        moisture, bui = fuels.fine_moisture[hours], fuels.bui[hours]
        return replace(fuels, fine_moisture=moisture, bui=bui, season=season)

    def on(self, landscape: Landscape) -> "FireDays":
        """The same days, for the same ground with other fuels."""
        fuels = _fuels(landscape, self.record, self.settings)
        return replace(self, landscape=landscape, fuels=fuels)

    def clock(self, burn_period: str) -> BurnClock:
        """One serves all the days, whose fires start at one hour of local standard time."""
        clock = BurnClock.daily(burn_period, self.start(0), self.bounds_s[-1], self.place[0], None)
        if not clock.runs:
            raise InputError(NO_BURNING)
        return clock

    def _hours(self, day: int) -> slice:
        return slice(self.first_hours[day], self.first_hours[day] + len(self.bounds_s) - 1)


def fire_days(
    weather: Weather,
    given: DaySettings,
    hours: float,
    landscape: Landscape,
    fuel: FuelSettings,
    station_at: Callable[[datetime], StationFuel | None] | None = None,
) -> FireDays:
    """Every day whose weather is known for `hours` from the hour of starting, as is any station."""
    rose, rose_notes = _rose(weather, given)
    longitude, latitude = landscape.grid.centre_lon_lat
    weather, wind_notes = _with_wind(weather, given, rose is not None)
    record = hourly_record(weather, longitude)
    starts, start_note = _starts(record, given, hours)
    notes, warnings = [*rose_notes, *wind_notes, start_note], []
    if rose and not rose_notes:
        warnings.append(
            f"There is no wind direction in {given.file.name}, so every direction is taken as "
            "equally likely. Where fire winds have a usual side, give `wind_rose=FILE` or "
            "`wind_from=DEGREES`."
        )
    weights = np.ones(len(starts))
    if given.danger:
        weights, doubts = _danger_weights(given, starts.index, next(iter(weather.stations), None))
        notes.append(f"Each day is drawn in proportion to its probability in {given.danger.name}.")
        warnings += doubts
    starts, weights = starts[weights > 0], weights[weights > 0]
    stations: list[StationFuel] = []
    if station_at:
        found = [station_at(record.hours.start + timedelta(hours=int(hour))) for hour in starts]
        stations, is_known = [each for each in found if each], [bool(each) for each in found]
        if not stations:
            raise InputError(
                "`fuel_history=` has no fuel for any day of the weather. It must cover them, and "
                "the two months before."
            )
        starts, weights = starts[is_known], weights[is_known]
        notes.append(
            f"Each fire's fuel starts as it was then at {stations[0].name}, with live fuel by "
            f"{stations[0].system}. Days that it does not rate are left out."
        )
        warnings += stations[0].doubts
        green = np.mean([each.live_pct[0] > LIVE_PCT[0] for each in stations])
        if green and landscape.fuel_system != "fbp" and not (fuel.live_moisture or fuel.curing):
            warnings.append(
                f"By {stations[0].system}, the plants are green on {green:.0%} of the days, which "
                "slows those fires. If they cure sooner, give `live_moisture=`."
            )
    if len(starts) < FEW_DAYS:
        warnings.append(
            f"The weather has only {_days(len(starts))} to draw from. The result holds for such "
            "weather, and not for the place's climate."
        )
    elevation_m = float(landscape.elevation_m[landscape.burnable].mean())
    return FireDays(
        record=record.hours,
        fuels=_fuels(landscape, record.hours, fuel),
        first_hours=starts.to_numpy(np.int64),
        weights=weights,
        bounds_s=np.append(np.arange(0, hours * HOUR_S, HOUR_S), hours * HOUR_S),
        rose=rose,
        place=(longitude, latitude, elevation_m),
        weather_elevation_m=elevation_m if weather.elevation_m is None else weather.elevation_m,
        settings=fuel,
        assumptions=(_describe(starts.index, given), *notes, *record.hours.assumptions),
        warnings=tuple(warnings),
        landscape=landscape,
        stations=tuple(stations),
    )


def _fuels(landscape: Landscape, hours: WeatherPeriods, settings: FuelSettings) -> KnownFuels:
    if settings.fms:
        # A .fms describes the start of a fire, which here is any day.
        state = fuel_state(landscape, replace(hours, humidity_pct=None), None, settings)
        return replace(state, assumptions=(*state.assumptions, "They hold in every fire."))
    state = fuel_state(landscape, hours, None, settings)
    if isinstance(state, SurfaceFuels):
        alike = (state.moistures == state.moistures[:, :1]).all()
        return replace(state, moistures=state.moistures[:, :1].copy()) if alike else state
    notes = [note for note in state.assumptions if note != state.season.assumption]
    season = "Foliage and grass are as is usual on each fire's date, unless they were given."
    return replace(state, assumptions=(*notes, season))


def _rose(weather: Weather, given: DaySettings) -> tuple[WindRose | None, list[str]]:
    """What replaces the record's directions, and a note if it was given."""
    if given.wind_rose and given.wind_from_deg is not None:
        raise InputError("Give `wind_rose=` or `wind_from=`, but not both.")
    if given.wind_rose:
        rose = read_wind_rose(given.wind_rose)
        drawn = f"direction is drawn from {given.wind_rose.name}, whatever the day's weather"
    elif given.wind_from_deg is not None:
        rose = WindRose.around(given.wind_from_deg)
        drawn = f"is from within {STATED_SECTOR_DEG / 2:g}° of {given.wind_from_deg:g}°"
    else:
        return None if "wind_from_deg" in weather.table else WindRose.around(180, 360), []
    return rose, [f"Each fire's wind {drawn}, and holds while it burns."]


def _with_wind(weather: Weather, given: DaySettings, has_rose: bool) -> tuple[Weather, list[str]]:
    table, notes = weather.table, []
    if has_rose:
        table = table.drop(columns="wind_from_deg", errors="ignore")
    if given.wind_speed_ms is not None:
        if given.wind_speed_ms > FASTEST_WIND_MS:
            raise InputError(f"`wind_speed=` must be at most {FASTEST_WIND_MS:g} m/s.")
        height_m = given.options.wind_height_m
        speed_ms = given.wind_speed_ms * (1 if height_m is None else factor_to_10_m(height_m))
        notes.append(f"The wind is {speed_ms:.3g} m/s at 10 m on every day.")
        table = table.assign(wind_speed_ms=speed_ms)
        weather = replace(weather, wind_holds=weather.wind_holds or weather.daily)
    elif "wind_speed_ms" not in table:
        raise InputError(
            f"{given.file} has no wind speed. Name it with `column='wind_speed_ms=HEADER'`, "
            "or state one for every day, such as `wind_speed='20km/h'`."
        )
    return replace(weather, table=table), notes


def _starts(record: HourlyRecord, given: DaySettings, hours: float) -> tuple[pd.Series, str]:
    """By local date, the hour of the record at which that day's fires start; and a note."""
    span, unknown = math.ceil(hours), np.append(0, np.cumsum(~record.known))
    firsts = np.flatnonzero(unknown[span:] == unknown[: max(len(unknown) - span, 0)])
    if not len(firsts):
        raise InputError(
            f"{given.file} has no {hours:g} hours of weather without a gap. Give fewer `hours=`, "
            "or a longer record."
        )
    times = pd.Timestamp(record.hours.start).tz_localize(None) + pd.to_timedelta(firsts, "h")
    late_h = np.asarray(times.hour + times.minute / 60 - given.start_hour)
    chosen = (late_h > -0.5) & (late_h <= 0.5)
    clock = f"local standard time, {record.hours.start:%Z}"
    if chosen.any():
        note = f"Fires start at about {given.start_hour:02}:00 {clock}."
    else:
        chosen = np.abs(late_h) == np.abs(late_h).min()
        note = (
            f"The weather is too short for a start at {given.start_hour:02}:00, so fires start at "
            f"{times[chosen][0]:%H:%M} {clock}."
        )
    if given.months:
        chosen &= times.month.isin(given.months)
        if not chosen.any():
            raise InputError(f"{given.file} has no day in those `months=`. Give others.")
    return pd.Series(firsts[chosen], times[chosen].normalize()), note


def _danger_weights(
    given: DaySettings, dates: pd.DatetimeIndex, station: str | None
) -> tuple[Floats, list[str]]:
    """Each date's probability, and warnings."""
    path, warnings = given.danger, []
    assert path is not None
    table = read_table(path)
    date, chance, named = (find_column(table, [n]) for n in ("date", "probability", "station"))
    if date is None or chance is None:
        raise InputError(
            f"{path} needs the columns date and probability. Give what `danger predict` wrote."
        )
    if named and station:
        own = name_keys(table[named]) == name_key(station)
        if own.any():
            table = table[own]
        else:
            warnings.append(f"The weather is {station}'s, but {path.name} is for another station.")
    days = parse_dates(table[date], str(path), date_order=given.options.date_order)
    by_date = parse_numbers(table[chance], str(path)).set_axis(days)
    by_date = by_date[by_date.index.notna()].dropna()
    if by_date.index.has_duplicates:
        raise InputError(
            f"{path} repeats dates. If it holds several stations, run `danger predict` for "
            "the one whose weather this is."
        )
    if not by_date.between(0, 1).all():
        raise InputError(f"{path} has probabilities outside 0 to 1. Correct them.")
    weights = by_date.reindex(dates)
    if not weights.sum() > 0:
        raise InputError(
            f"{path} has no probability above 0 for any day of the weather. Run `danger predict` "
            "on the same record."
        )
    if lacking := weights.isna().sum():
        warnings.append(f"{lacking:,} days have no probability in {path.name} and are never drawn.")
    return np.asarray(weights.fillna(0), float), warnings


def _days(count: int) -> str:
    return "1 day" if count == 1 else f"{count:,} days"


def _describe(dates: pd.DatetimeIndex, given: DaySettings) -> str:
    text = (
        f"Weather is drawn from {_days(len(dates))} of {given.file.name}, "
        f"{dates[0]:%Y-%m-%d} to {dates[-1]:%Y-%m-%d}"
    )
    if given.months:
        return f"{text}, in months {', '.join(map(str, given.months))}."
    if given.danger or len(dates) < FEW_DAYS:
        return f"{text}."
    return f"{text}. A wet day is as likely as a dry one: see `months=` and `danger=`."
