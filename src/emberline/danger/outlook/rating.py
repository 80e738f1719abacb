"""A station's days, rated from its observations and then from its forecast."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from emberline import __version__
from emberline.danger.daily.days import TEMPERATURES, VARIABLES
from emberline.danger.daily.hourly import NFDRS_HOUR
from emberline.danger.daily.hours import LONGEST_STEP_H, Hours
from emberline.danger.daily.stations import StationRecord
from emberline.danger.indices.compute import annual_rain_mm
from emberline.danger.indices.running import rate_hours
from emberline.danger.indices.table import index_table, rules_applied
from emberline.danger.outlook.checkpoint import BEHIND, Checkpoint
from emberline.danger.outlook.forecast import Ahead, days_ahead
from emberline.danger.outlook.record import (
    FORECAST,
    Files,
    Read,
    Record,
    joined,
    last_observed,
    whole_record,
    zone_at,
)
from emberline.danger.outlook.settings import Morning
from emberline.danger.outlook.station_list import ListedStation
from emberline.danger.outlook.supplied import Supplied
from emberline.danger.outlook.tails import Changed, can_be_marked
from emberline.danger.site import Site
from emberline.danger.systems import SYSTEMS, System
from emberline.runtime.errors import InputError
from emberline.weather.zones import solar_zone

SPIN_UP, NO_MIDDAY = "in spin-up", "lacks midday"
_FEWEST_ROWS_TO_KEEP = 17_000
_RENEWED_AFTER = pd.Timedelta(days=45)
_SECOND, _DAY = pd.Timedelta(seconds=1), pd.Timedelta(days=1)


@dataclass(frozen=True)
class RatedStation:
    site: Site
    index: str
    record: Record
    observed: pd.DataFrame
    """The rows that are observations: all of them, or those of the last weeks."""
    ahead: Ahead
    recent: pd.DataFrame
    """The indices and `flags` by date, for at least those days."""
    series: pd.DataFrame
    """By date from the record's first: what classes need, `SPIN_UP` and `NO_MIDDAY`."""
    weather: pd.DataFrame
    """Daily weather: of the whole record if the station has a model, or else as `recent`."""
    notes: list[str]

    @property
    def system(self) -> str:
        assert self.site.system
        return self.site.system


def rate_station(
    station: ListedStation,
    sources: Sequence[Files],
    supplied: Supplied,
    morning: Morning,
    read: Callable[[Files], Read],
    kept_in: Path | None,
) -> RatedStation:
    """`kept_in` is the file of its checkpoint."""
    settings = station.place, station.site, station.index, station.model is None
    key = repr((__version__, *settings, [files[1:] for files in sources]))
    earlier = Checkpoint.load(kept_in, key) if kept_in else None
    # The outlook of a past day neither uses a later checkpoint nor replaces it.
    if earlier and pd.Timestamp(morning.today) < earlier.facts.until + BEHIND - 2 * _DAY:
        earlier = kept_in = None
    record = earlier.continued(sources) if earlier else None
    if record is None:
        earlier, records = None, list[Record]()
        for files in sources:
            records.append(whole_record(read(files), files.options, station, *records))
        record = joined(records)
    system = earlier.facts.system if earlier else _system(station, record)
    site = (
        station.site if station.site.system else replace(station.site, system=system, fuel_model="")
    )
    index = _index(station, SYSTEMS[system])
    observed, later = _split(record, station, morning)
    end = pd.Timestamp(morning.today) + (morning.days + 1) * _DAY - _SECOND
    ahead = days_ahead(station, record, observed, later, supplied, read, end)
    if observed.empty and ahead.table.empty:
        raise InputError(f"Its weather begins after {end:%Y-%m-%d}. Give an earlier record.")
    columns = [*dict.fromkeys([index, SYSTEMS[system].published.index, *["bi"] * (index == "erc")])]
    if record.daily:
        days, weather, notes = _rate_days(station, site, observed, ahead.table)
        series = _series(days, weather, columns, daily=True)
        return RatedStation(site, index, record, observed, ahead, days, series, weather, notes)
    run = _Run(station, site, columns, record.utc_offset_h, earlier)
    if kept_in and _is_worth_keeping(sources, record, observed, earlier):
        run.add(observed[: observed.index[-1] - BEHIND])
        assert run.memory is not None
        with suppress(Changed):
            kept = Checkpoint.of(record, run.memory, run.series, earlier, key=key, system=system)
            kept.save(kept_in)
    elif earlier is None:
        run.add(observed)  # Alone, or the forecast's rain would count in the mean year's.
    run.add(pd.concat([observed, ahead.table]) if len(ahead.table) else observed)
    return RatedStation(
        site, index, record, observed, ahead, run.days, run.series, run.weather, run.notes
    )


class _Run:
    """Hours that are rated one stretch after another."""

    def __init__(
        self,
        station: ListedStation,
        site: Site,
        columns: list[str],
        utc_offset_h: float | None,
        earlier: Checkpoint | None,
    ) -> None:
        self._station, self._site, self._columns = station, site, columns
        self._utc_offset_h = utc_offset_h
        self.memory = earlier.memory if earlier else None
        self.series: pd.DataFrame = earlier.days if earlier else None
        self.days: pd.DataFrame = None
        self._weather: pd.DataFrame = None
        self.notes: list[str] = []

    @property
    def weather(self) -> pd.DataFrame:
        whole = self._station.model is not None
        return self.series.filter(VARIABLES) if whole else self._weather

    def add(self, hours: pd.DataFrame) -> None:
        """Those that were rated before are passed over."""
        if hours.empty:
            return
        longitude, latitude = self._station.place
        given = Hours(hours, latitude, longitude, self._utc_offset_h)
        rated = rate_hours(given, self._site, self.memory)
        series = _series(rated.days, rated.weather, self._columns, daily=False)
        if self._station.model is not None:
            series = series.join(rated.weather)
        self.memory, self.series = rated.memory, _after(self.series, series)
        self.days = _after(self.days, rated.days)
        self._weather = _after(self._weather, rated.weather)
        self.notes += rated.notes


def _is_worth_keeping(
    sources: Sequence[Files], record: Record, observed: pd.DataFrame, earlier: Checkpoint | None
) -> bool:
    if observed.empty or not record.opened:
        return False
    if earlier and observed.index[-1] < earlier.facts.until + _RENEWED_AFTER:
        return False
    span = observed.index[-1] - observed.index[0]
    is_long = len(observed) >= _FEWEST_ROWS_TO_KEEP and span > 2 * BEHIND
    markable = (can_be_marked(path, files.options) for files in sources for path in files.paths)
    return (is_long or earlier is not None) and all(markable)


def _system(station: ListedStation, record: Record) -> str:
    """Unless its row names one, that of its country's agencies, as far as its weather allows."""
    if station.site.system:
        return station.site.system
    if station.country != "USA":
        return "afdrs" if station.country == "AUS" else "fwi"
    if record.daily or "humidity_pct" not in record.table or len(record.table) < 2:
        return "nfdrs78"
    step = np.median(np.diff(record.table.index.to_numpy("M8[m]").astype(np.int64)))
    return "nfdrs4" if step <= 60 * LONGEST_STEP_H else "nfdrs78"


def _index(station: ListedStation, system: System) -> str:
    rising = [name for name in system.columns if not name.startswith(("fm", "gsi", "gfmc"))]
    if station.index not in (None, *rising):
        raise InputError(
            f"'{station.index}' is no `index` of {system.title}. Give one of {', '.join(rising)}, "
            "or another `system`."
        )
    return station.index or system.index


def _split(
    record: Record, station: ListedStation, morning: Morning
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that were observed by the end of today, and those that follow them."""
    table, offset_h = record.table, record.utc_offset_h
    zone = solar_zone(station.place[0]) if offset_h is None else zone_at(offset_h)
    now = pd.Timestamp(morning.now).tz_convert(zone).tz_localize(None).floor("s")
    now += pd.Timedelta(hours=-NFDRS_HOUR if record.daily else 0.5)
    cut = min(now, pd.Timestamp(morning.today) + _DAY - _SECOND)
    is_later = (table.index > cut) | (table[FORECAST].to_numpy() > 0)
    observed = table[~is_later] if is_later.any() else table
    last = last_observed(observed)
    if last is None:
        return table[:0], table[is_later]
    return observed[:last], table[is_later & (table.index > last)]


def _rate_days(
    station: ListedStation, site: Site, observed: pd.DataFrame, ahead: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    weather = pd.concat([observed, ahead]).asfreq("D")
    whole = StationRecord(station.name, station.latitude, weather, station.longitude)
    past = replace(whole, table=observed.asfreq("D")) if len(observed) else whole
    notes = rules_applied(past, site)
    if site.system != "afdrs" and not station.site.system:  # Which gives every daily index.
        site = station.site
    if site.annual_rain_mm is None:  # Or the forecast's rain would change the days before it.
        site = replace(site, annual_rain_mm=float(annual_rain_mm(past.days())[0]))
    # The SFDI is a percentile of the whole record, of which the forecast is no part.
    days = index_table(whole, site).drop(columns="sfdi", errors="ignore")
    return days, weather, notes


def _series(
    days: pd.DataFrame, weather: pd.DataFrame, columns: list[str], *, daily: bool
) -> pd.DataFrame:
    """The indices carry the last day's weather over a short gap. Such a day gets no class here."""
    lacking = lacks(weather, TEMPERATURES[:3] if daily else TEMPERATURES[:1])
    series = {name: np.where(lacking, np.nan, days[name].to_numpy()) for name in columns}
    codes, words = pd.factorize(days["flags"])
    series[SPIN_UP] = np.array(["spin_up" in each for each in words], float)[codes]
    return pd.DataFrame(series | {NO_MIDDAY: lacking.astype(float)}, days.index)


def lacks(weather: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """The days with none of these columns."""
    lacking = np.ones(len(weather), bool)
    for name in names:
        lacking &= np.isnan(weather[name].to_numpy(float)) if name in weather else True
    return lacking


def _after(before: pd.DataFrame | None, later: pd.DataFrame) -> pd.DataFrame:
    if before is None or later.empty:
        return later if before is None else before
    return pd.concat([before.iloc[: before.index.searchsorted(later.index[0])], later])
