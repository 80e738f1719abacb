"""A spread run's fuel from a station's history, as `danger indices` rates it by default."""

from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Self

import pandas as pd

from emberline.danger.daily.completeness import complete_records
from emberline.danger.daily.days import HELD_DAYS, SPIN_UP_DAYS
from emberline.danger.daily.hourly import NFDRS_HOUR
from emberline.danger.daily.stations import StationRecord, daily_records
from emberline.danger.indices.live_fuel import cured_by_gsi
from emberline.danger.indices.ratings import cured_share
from emberline.danger.indices.running import rate_hours
from emberline.danger.indices.table import index_table
from emberline.danger.site import Site
from emberline.danger.systems import SYSTEMS
from emberline.geo.grid import MapGrid
from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import Source
from emberline.spread.settings import FRESH, FuelSettings, StationFuel
from emberline.weather.options import WeatherOptions
from emberline.weather.periods import NO_ZONE
from emberline.weather.read import read_weather
from emberline.weather.zones import solar_zone

_FINE = ["fm1", "fm10", "fm100", "ffmc"]


@dataclass(frozen=True, eq=False)
class FuelHistory:
    """Rows by the local standard time from which they hold. None is from a record's first weeks."""

    name: str
    system: str
    zone: timezone
    slow: pd.DataFrame
    """What changes by the day."""
    fine: pd.DataFrame
    doubts: tuple[str, ...]

    @classmethod
    def read(cls, source: Source, clock: str | None, grid: MapGrid) -> Self:
        """A station that does not say where it is lies at the middle of the `grid`."""
        record, doubts = _record(source, clock, grid)
        hours, days = record.hours, index_table(record, Site())
        zone = solar_zone(record.longitude or 0.0)
        if hours and hours.utc_offset_h is not None:
            zone = timezone(timedelta(hours=hours.utc_offset_h))
        days["curing"] = record.days().curing_pct[:, 0]
        days["cured"], system = cured_share(days["fm_herb"].to_numpy()), "nfdrs78"
        by_day = days.set_axis(days.index + pd.Timedelta(hours=NFDRS_HOUR))
        fine = by_day
        if hours and hours.is_hourly:
            system = "nfdrs4"
            sticks, litter = (rate_hours(hours, Site(system=s)) for s in (system, "fwi2025"))
            assert sticks.hours is not None
            assert litter.hours is not None
            live = sticks.days.reindex(days.index).set_axis(by_day.index)
            by_day[["fm_herb", "fm_woody"]] = live[["fm_herb", "fm_woody"]]
            by_day["cured"] = cured_by_gsi(live["gsi"].to_numpy())
            fine = sticks.hours.assign(ffmc=litter.hours["ffmc"])
            fine = fine[~fine["flags"].str.contains("temperature_estimated|humidity_estimated")]
        slow = by_day[~by_day["flags"].str.contains("spin_up")].dropna(subset=["dc", "fm_herb"])
        name = source.name if isinstance(source, Path) else "the station"
        return cls(name, SYSTEMS[system].title, zone, slow, fine[_FINE].dropna(), tuple(doubts))

    def at(self, time: datetime) -> StationFuel | None:
        """None if the history does not lead up to that time."""
        local = pd.Timestamp(time.astimezone(self.zone).replace(tzinfo=None))
        day = _latest(self.slow, local, timedelta(HELD_DAYS))
        if day is None:
            return None
        hour = _latest(self.fine, local, FRESH)
        return StationFuel(
            self.name,
            self.system,
            time,
            dead_pct=None if hour is None else (hour["fm1"], hour["fm10"], hour["fm100"]),
            ffmc=None if hour is None else hour["ffmc"],
            live_pct=(max(day["fm_herb"], 30.0), day["fm_woody"]),
            herb_curing_pct=100.0 * day["cured"],
            reported_curing_pct=None if pd.isna(day["curing"]) else day["curing"],
            drought_factor=day["drought_factor"],
            dmc=day["dmc"],
            dc=day["dc"],
            doubts=self.doubts,
        )

    def starting(self, fuel: FuelSettings, time: datetime) -> FuelSettings:
        if station := self.at(time):
            return fuel.at_station(station)
        span = "is too short"
        if len(self.slow):
            span = f"serves from {self.slow.index[0]:%Y-%m-%d} to {self.slow.index[-1]:%Y-%m-%d}"
        raise InputError(
            f"`fuel_history=`: {self.name} {span}, and has nothing for {time:%Y-%m-%d %H:%M}. Its "
            f"weather must begin {SPIN_UP_DAYS} days before that, for drought to show, and reach "
            f"to within {HELD_DAYS} days of it."
        )


def _record(source: Source, clock: str | None, grid: MapGrid) -> tuple[StationRecord, list[str]]:
    options, (east, north) = WeatherOptions(timezone=clock), grid.centre_lon_lat
    try:
        weather = read_weather(source, options)
        records, _ = daily_records(
            weather,
            north if weather.latitude is None else None,
            east if weather.longitude is None else None,
        )
        if len(records) > 1 or not records[0].has_weather:
            raise InputError(f"{source} must hold one station's weather, with its temperature.")
        [record], doubts = complete_records(records, options, weather.source)
    except InputError as error:
        raise InputError(
            f"{error} Of the options for reading weather, only `timezone=` acts on "
            "`fuel_history=`, so put what else is needed in its header."
        ) from error
    if record.hours and record.hours.utc_offset_h is None and weather.clock == "unstated":
        raise InputError(NO_ZONE.format(weather.source))
    assert record.latitude is not None
    apart_deg = (
        abs(record.latitude - north),
        abs(((record.longitude or east) - east + 180) % 360 - 180),
    )
    if max(apart_deg) > 1.0:
        doubts.append("The station is over a degree away, so its fuel may not be the fire's.")
    return record, doubts


def _latest(table: pd.DataFrame, time: pd.Timestamp, within: timedelta) -> pd.Series | None:
    row = table.index.searchsorted(time, side="right") - 1
    return table.iloc[row] if row >= 0 and time - table.index[row] <= within else None
