"""Bring each station's history up to date, and get its forecast. A failure touches no other."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, time, timedelta
from io import BytesIO
from pathlib import Path

import pandas as pd

from emberline.danger.outlook.history import Origin, Span, StoredWeather
from emberline.danger.outlook.settings import Morning, OutlookSettings
from emberline.danger.outlook.station_list import ListedStation
from emberline.danger.outlook.supplied import Supplied
from emberline.runtime.errors import InputError
from emberline.runtime.progress import Progress
from emberline.sources import fems, open_meteo
from emberline.sources.area import Area
from emberline.sources.client import Client, SourceError, Unreachable, connect
from emberline.sources.services import Services

PAST_DAYS = 21
_SAME_PLACE_KM, _MISTAKEN_KM = 2.0, 25.0
_OLD_FORECAST = timedelta(hours=12)
_FAILURES_TO_GIVE_UP = 3
_FEMS, _ARCHIVE, _FORECAST = "FEMS", "Open-Meteo's archive", "Open-Meteo"


def fetch_stations(
    stations: Sequence[ListedStation],
    settings: OutlookSettings,
    root: Path,
    morning: Morning,
    is_current: bool,
    progress: Progress,
) -> dict[str, Supplied]:
    """By name, what each of these stations has beside its own files.

    An outlook that is not current gets no forecast, which would know what that morning could not.
    """
    today, now = morning.today, morning.now
    with connect(Services.from_environment(), offline=settings.offline) as client:
        fetch = _Fetch(client, stations, root, now, settings.offline)
        first = datetime(today.year - settings.history_years, 1, 1, tzinfo=UTC)
        last = datetime.combine(today + timedelta(days=settings.days + 2), time(), UTC)
        fetch.observations(first, min(last, now), progress)
        for done, station in enumerate(stations):
            progress("Fetching forecasts", done, len(stations))
            if station.forecast is None and is_current:
                fetch.forecast(station)
        return fetch.supplied


class _Fetch:
    def __init__(
        self,
        client: Client,
        stations: Sequence[ListedStation],
        root: Path,
        now: datetime,
        offline: bool,
    ) -> None:
        self.client, self.now, self.offline = client, now, offline
        self.stations = {station.name: station for station in stations}
        self.supplied = {station.name: Supplied() for station in stations}
        self.histories = {s.name: StoredWeather(root, s.name) for s in stations if s.is_fetched}
        self.origins: dict[str, Origin] = {}
        self._failures: dict[str, list[SourceError]] = {}
        self._raws: list[fems.RawsStation] | SourceError | None = None

    def observations(self, first: datetime, last: datetime, progress: Progress) -> None:
        for name in self.histories:
            with self._attempt("Its station could not be found", [name]):
                self.origins[name] = self._origin(self.stations[name])
        waiting = {
            name: origin.spans(max(first, fems.FIRST_HOUR) if origin.fems_id else first, last)
            for name, origin in self.origins.items()
            if not self.offline
        }
        total = sum(map(len, waiting.values()))
        while waiting := {name: spans for name, spans in waiting.items() if spans}:
            progress("Fetching observations", total - sum(map(len, waiting.values())), total)
            # The latest hours of every station come before the old years of any.
            leader = max(waiting, key=lambda name: waiting[name][0][::-1])
            span, names = waiting[leader][0], [leader]
            if self.origins[leader].fems_id:
                names = [n for n in waiting if waiting[n][0] == span and self.origins[n].fems_id]
            names = names[: fems.MOST_STATIONS_A_REQUEST]
            stored = self._store(names, span, is_latest=span[1] == last)
            waiting |= {name: waiting[name][1:] if name in stored else [] for name in names}
        for name, origin in self.origins.items():
            self._describe(self.supplied[name], self.histories[name], origin)

    def forecast(self, station: ListedStation) -> None:
        supplied = self.supplied[station.name]
        with self._attempt("No forecast could be fetched", [station.name]):
            area = Area(*station.place)
            failure = SourceError("The cache lost it")
            try:
                with self._asking(_FORECAST):
                    open_meteo.renew_forecast(self.client, area, PAST_DAYS)
            except SourceError as error:
                failure = error
            if not (found := open_meteo.last_forecast(self.client, area, PAST_DAYS)):
                raise failure
            supplied.forecast, asked = found
            supplied.credits.append(open_meteo.CREDIT.credit.partition(". ")[0] + " (CC BY 4.0).")
            if self.now - asked > _OLD_FORECAST:
                supplied.doubts.append(f"Its forecast is an old one, of {asked:%d %b %H:%M} UTC.")

    def _origin(self, station: ListedStation) -> Origin:
        history, (longitude, latitude) = self.histories[station.name], station.place
        if origin := history.origin():
            furthest_km = _MISTAKEN_KM if origin.fems_id else _SAME_PLACE_KM
            is_moved = _km_apart(station, origin) > furthest_km
            if is_moved or station.fems_id not in (None, origin.fems_id):
                raise InputError(
                    f"{history.folder} holds another station's weather. Move it away, or give "
                    "this one another name."
                )
            if origin.fems_name or not origin.fems_id:
                return origin
        origin = origin or Origin(latitude=latitude, longitude=longitude, fems_id=station.fems_id)
        if origin.fems_id is None and station.country != "USA":
            return origin
        is_number = station.name.isascii() and station.name.isdigit() and len(station.name) > 3
        number = origin.fems_id or (int(station.name) if is_number else None)
        try:
            listed = self._raws_stations()
        except SourceError as error:
            if number is None:
                raise
            unchecked = f"Its number could not be checked against its place. {error}."
            self.supplied[station.name].doubts.append(unchecked)
            return origin.model_copy(update={"fems_id": number})
        if (raws := _matching(station, number, listed)) is None:
            if origin.fems_id:
                raise InputError(f"FEMS has no station {number}. Correct `fems_id`.")
            return origin
        found = {"fems_id": raws.id, "fems_name": raws.name, "utc_offset_h": raws.utc_offset_h}
        return origin.model_copy(update=found)

    def _raws_stations(self) -> list[fems.RawsStation]:
        if self._raws is None:
            try:
                self._raws = fems.raws_stations(self.client)
            except SourceError as error:
                self._raws = SourceError(f"FEMS failed: {error}")
        if isinstance(self._raws, SourceError):
            raise self._raws
        return self._raws

    def _store(self, names: list[str], span: Span, *, is_latest: bool) -> list[str]:
        """Those of the stations whose rows of this span were stored."""
        what = "No new observations" if is_latest else f"The weather of {span[0].year}"
        failed, stored = f"{what} could {'' if is_latest else 'not '}be fetched", []
        ids = [number for name in names if (number := self.origins[name].fems_id)]
        with self._attempt(failed, names):
            with self._asking(_FEMS if ids else _ARCHIVE):
                if ids:
                    by_id = fems.observations(self.client, [*dict.fromkeys(ids)], *span)
                    tables, key = [by_id[number] for number in ids], fems.TIME
                else:
                    tables, key = [self._modelled(self.stations[names[0]], span)], "time"
            for name, rows in zip(names, tables, strict=True):
                with self._attempt(failed, [name]):
                    history, origin = self.histories[name], self.origins[name]
                    self.origins[name] = history.add(origin, span, rows, key, self.now)
                    stored.append(name)
        return stored

    def _modelled(self, station: ListedStation, span: Span) -> pd.DataFrame:
        first, last = (station.date_at(moment) for moment in span)
        fetched = open_meteo.fetch_weather(self.client, Area(*station.place), first, last, last)
        if not isinstance(body := fetched.files.get(open_meteo.FILE), bytes):
            raise SourceError(" ".join(fetched.warnings))
        rows = pd.read_csv(BytesIO(body), dtype=str)
        return rows[pd.to_datetime(rows["time"], utc=True) <= self.now]

    @staticmethod
    def _describe(supplied: Supplied, history: StoredWeather, origin: Origin) -> None:
        supplied.files, supplied.utc_offset_h = history.files(), origin.utc_offset_h
        supplied.is_modelled = origin.fems_id is None
        if origin.fems_id:
            supplied.notes.append(f"FEMS station {origin.fems_id} {origin.fems_name}".strip() + ".")
            supplied.credits.append(fems.CREDIT)
            if not (supplied.files or supplied.doubts):
                supplied.doubts.append(
                    f"No observation of FEMS station {origin.fems_id} is stored."
                )
        else:
            supplied.credits.append(open_meteo.CREDIT.credit)

    @contextmanager
    def _asking(self, service: str) -> Iterator[None]:
        """A service that is down is not waited for again at every station."""
        failures = self._failures.setdefault(service, [])
        try:
            if len(failures) >= _FAILURES_TO_GIVE_UP or Unreachable in map(type, failures):
                raise failures[-1]
            yield
        except SourceError as error:
            failures.append(error)
            raise SourceError(f"{service} failed: {error}") from None
        failures.clear()

    @contextmanager
    def _attempt(self, failed: str, names: list[str]) -> Iterator[None]:
        try:
            yield
        except (SourceError, InputError, OSError) as error:
            cause = error.args[0] if isinstance(error, InputError) else str(error)
            for name in names:
                self.supplied[name].doubts.append(f"{failed}. {cause.rstrip('.')}.")


def _matching(
    station: ListedStation, number: int | None, listed: list[fems.RawsStation]
) -> fems.RawsStation | None:
    """The one of this number, or else of its name nearby, or else at its very place."""
    if raws := next((each for each in listed if each.id == number), None):
        if (apart_km := _km_apart(station, raws)) > _MISTAKEN_KM:
            raise InputError(
                f"FEMS's station {number}, {raws.name}, lies {apart_km:,.0f} km from this place. "
                "Correct the number or the place."
            )
        return raws
    if station.fems_id:
        return None
    near = [each for each in listed if _km_apart(station, each) <= _MISTAKEN_KM]
    named = [each for each in near if each.name.casefold() == station.name.casefold()]
    here = [each for each in near if _km_apart(station, each) <= _SAME_PLACE_KM]
    return min(named or here, key=lambda each: _km_apart(station, each), default=None)


def _km_apart(station: ListedStation, other: Origin | fems.RawsStation) -> float:
    longitude, latitude = station.place
    east_deg = (other.longitude - longitude + 180) % 360 - 180
    return 111.2 * math.hypot(
        other.latitude - latitude, east_deg * math.cos(math.radians(latitude))
    )
