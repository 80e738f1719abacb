"""The outlook of each station, from its files and what was fetched for it."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from emberline.danger.daily.stations import StationRecord
from emberline.danger.outlook.history import folder_name
from emberline.danger.outlook.judging import judged
from emberline.danger.outlook.rating import RatedStation, rate_station
from emberline.danger.outlook.record import Files, Read, read_files, zone_at
from emberline.danger.outlook.result import Concern, Day, StationOutlook, days_of
from emberline.danger.outlook.settings import Morning
from emberline.danger.outlook.station_list import ListedStation, as_columns
from emberline.danger.outlook.supplied import Supplied
from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import Source
from emberline.weather.joining import weather_files
from emberline.weather.options import WeatherOptions

if TYPE_CHECKING:
    from emberline.danger.model.fire_day import DangerModel

CHECKPOINTS = ".checkpoints"
_MODELLED = (
    "No station was found here, so its weather is a model's (Open-Meteo), which understates local "
    "wind and dryness."
)


@dataclass(frozen=True)
class StationsJob:
    """Rates stations that share their files, which are then read once."""

    morning: Morning
    history: Path | None

    def __call__(self, stations: Sequence[tuple[ListedStation, Supplied]]) -> list[StationOutlook]:
        known: dict[str, Read] = {}

        def read(files: Files) -> Read:
            if (key := repr(files)) not in known:
                known[key] = read_files(files)
            return known[key]

        return [self._outlook(station, supplied, read) for station, supplied in stations]

    def _outlook(
        self, station: ListedStation, supplied: Supplied, read: Callable[[Files], Read]
    ) -> StationOutlook:
        concerns = [Concern("fetch failed", text) for text in supplied.doubts]
        try:
            outlook = self._rated(station, supplied, read)
        except Exception as error:  # Whatever befalls one station, the others are still needed.
            if not isinstance(error, InputError | OSError):
                logging.getLogger(__name__).exception("Rating %s failed.", station.name)
            cause = error.args[0] if isinstance(error, InputError) else f"{error!s}."
            today = self.morning.today
            days = [Day(day, day > today) for day in days_of(today, self.morning.days)]
            concerns = [Concern("not rated", f"Not rated. {as_columns(cause)}")]
            return StationOutlook(
                station.name, station.latitude, station.longitude, days, concerns=concerns
            )
        outlook.concerns += concerns
        outlook.concerns += [
            Concern("modelled weather, no station", _MODELLED)
        ] * supplied.is_modelled
        outlook.notes += supplied.notes
        return outlook

    def _rated(
        self, station: ListedStation, supplied: Supplied, read: Callable[[Files], Read]
    ) -> StationOutlook:
        if station.fault:
            raise InputError(station.fault)
        model, faults = None, []
        try:
            model = _model(station.model) if station.model else None
        except InputError as error:
            faults.append(error.args[0])
        sources = _sources(station, supplied, model.wind_height_m if model else None)
        if not sources:
            raise InputError(" ".join(supplied.doubts) or "Nothing has been fetched for it yet.")
        kept_in = self.history and self.history / CHECKPOINTS / f"{folder_name(station.name)}.npz"
        rated = rate_station(station, sources, supplied, self.morning, read, kept_in)
        outlook = judged(station, rated, self.morning)
        try:
            faults += _add_chances(outlook, station, rated, model) if model else []
        except InputError as error:
            faults.append(error.args[0])
        outlook.concerns += [
            Concern("fire-day model in doubt", as_columns(text)) for text in faults
        ]
        return outlook


def _sources(
    station: ListedStation, supplied: Supplied, wind_height_m: float | None
) -> list[Files]:
    paths = tuple(dict.fromkeys(file for given in station.weather for file in weather_files(given)))
    zone = station.options.timezone
    if zone is None and supplied.utc_offset_h is not None:
        zone = str(zone_at(supplied.utc_offset_h))
    fetched = Files(tuple(supplied.files), WeatherOptions(timezone=zone))
    return [
        files for files in (Files(paths, station.options, wind_height_m), fetched) if files.paths
    ]


def _model(path: Source) -> "DangerModel":
    is_file = isinstance(path, Path) and path.is_file()
    return _loaded(path, Path(str(path)).stat().st_mtime_ns if is_file else 0)


@lru_cache(maxsize=1)
def _loaded(path: Source, modified_ns: int) -> "DangerModel":
    """Many stations may share one model."""
    from emberline.danger.model.fire_day import load_model

    return load_model(path)


def _add_chances(
    outlook: StationOutlook, station: ListedStation, rated: RatedStation, model: "DangerModel"
) -> list[str]:
    """Give each rated day its chance of a fire, and return the warnings."""
    from emberline.workflows.danger_predict import predict_station

    weather = rated.weather.dropna(axis=1, how="all")
    record = StationRecord(station.name, station.latitude, weather, station.longitude)
    chances, warnings = predict_station(record, model, f"The weather of {station.name}")
    by_date = dict(
        zip(chances.index.date, chances["probability"].where(chances["class"] != ""), strict=True)
    )
    outlook.days = [
        day._replace(values=day.values | {"probability": by_date[day.date]}) if day.rating else day
        for day in outlook.days
    ]
    return warnings
