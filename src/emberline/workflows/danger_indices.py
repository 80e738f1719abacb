"""`emberline danger indices`: a station's weather or a grid to every daily index."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import pandas as pd

from emberline.danger.daily.completeness import complete_records, reversed_seasons
from emberline.danger.daily.days import lacking, stand_ins
from emberline.danger.daily.stations import StationRecord, daily_records
from emberline.danger.indices.compute import INDICES, SYSTEM_INDICES, chosen_indices
from emberline.danger.indices.running import HOUR_BY_HOUR
from emberline.danger.indices.table import rate_record, rules_applied
from emberline.danger.settings import StationSettings
from emberline.danger.site import Site
from emberline.danger.systems import SYSTEMS
from emberline.danger.table_file import write_table
from emberline.runtime.atomic import new_file
from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import Source, files_of
from emberline.runtime.journal import NOT_KEPT, Journal
from emberline.runtime.netcdf import NETCDF_SUFFIXES, holds_netcdf
from emberline.runtime.progress import Progress, silent
from emberline.runtime.workers import Workers
from emberline.weather.joining import read_joined, weather_files
from emberline.weather.options import WeatherOptions

if TYPE_CHECKING:
    from emberline.danger.grid import Grid

FEWEST_RESULTS_TO_RESUME = 500_000_000
"""A smaller grid takes under a minute, so keeping its parts would cost more than it saves."""
_KIND = "danger indices"


@dataclass(frozen=True)
class StationFile:
    """A weather file or table, and what it does not say of itself."""

    path: Source
    latitude: float | None = None
    longitude: float | None = None
    options: WeatherOptions = WeatherOptions()  # noqa: RUF009 (frozen)
    more_weather: Sequence[Source] = ()
    """Further files of the same stations."""

    @classmethod
    def of(cls, settings: StationSettings) -> Self:
        place = settings.latitude, settings.longitude
        return cls(settings.weather, *place, settings.options, settings.more_weather)

    def sources(self) -> list[Source]:
        """Every table, with folders and patterns opened."""
        return [file for given in (self.path, *self.more_weather) for file in weather_files(given)]

    def read(
        self, usual_wind_height_m: float | None = None
    ) -> tuple[list[StationRecord], list[str]]:
        """Each station's daily record, and what was assumed."""
        if self.grid_files():
            raise InputError(
                f"{self.path} is NetCDF, from which only indices are computed. Give a station's "
                "table."
            )
        weather = read_joined(self.sources(), self.options, usual_wind_height_m)
        return daily_records(weather, self.latitude, self.longitude)

    def grid_files(self) -> list[Path]:
        files = [
            file
            for given in files_of(self.path, *self.more_weather)
            for file in (sorted(given.iterdir()) if given.is_dir() else weather_files(given))
        ]
        return [file for file in files_of(*files) if file.is_file() and holds_netcdf(file)]


@dataclass(frozen=True)
class RatedDays:
    """Indices or chances, and what there is to say of them, with each thing said once."""

    table: pd.DataFrame | None
    """With `date` or `time` and, if the stations are named, `station`. A grid has none."""
    reading_notes: tuple[str, ...]
    """How the weather was read: its units, its clock, and what was left out."""
    notes: tuple[str, ...]
    """Those, and all else that was assumed."""
    warnings: tuple[str, ...]
    summary: str = ""
    """What was written."""

    @classmethod
    def of(
        cls,
        tables: dict[str, pd.DataFrame],
        reading_notes: Sequence[str],
        rules: Sequence[str],
        warnings: Sequence[str],
    ) -> Self:
        """From each station's table by `date`, or by `time`."""
        table = None
        if tables:
            when = next(iter(tables.values())).index.name or "date"
            table = pd.concat(tables, names=["station", when]).swaplevel().reset_index()
            table = table if any(tables) else table.drop(columns="station")
            # Every record spins up. That matters only if its last days still do.
            is_usual = set(table["flags"].unique()) <= {"", "spin_up"}
            if is_usual and not any(days["flags"].iloc[-1] for days in tables.values()):
                rules = [*rules, *count_flags(table)]
            else:
                warnings = [*warnings, *count_flags(table)]
        notes = dict.fromkeys(note for note in (*reading_notes, *rules) if note not in warnings)
        return cls(table, tuple(reading_notes), tuple(notes), tuple(dict.fromkeys(warnings)))

    def written(self, scratch: Path, out: Path) -> Self:
        """Write the table to the file that will become `out`."""
        table = self.table
        assert table is not None
        write_table(table, scratch)
        count = table["station"].nunique() if "station" in table else 1
        when, unit = (table["time"], "hour") if "time" in table else (table["date"], "day")
        days = f"{len(table):,} {unit}{'s' * (len(table) != 1)}"
        stations = f" for {count} stations" if count > 1 else ""
        span = f"{when.min():%Y-%m-%d} to {when.max():%Y-%m-%d}"
        return replace(self, summary=f"Wrote {days}{stations}, {span}, to {out}.")


def count_flags(table: pd.DataFrame) -> tuple[str, ...]:
    counts: Counter[str] = Counter()
    for words, days in table["flags"].value_counts().items():
        counts.update(dict.fromkeys(words.split(), days))
    listed = ", ".join(f"{flag} on {days:,}" for flag, days in counts.items())
    return (f"{'Hours' if 'time' in table else 'Days'} with flags: {listed}.",) if counts else ()


def write_indices(
    weather: StationFile,
    out: Path,
    site: Site | None = None,
    only: Sequence[str] = (),
    progress: Progress = silent,
    scheduler: str | None = None,
    hourly: bool = False,
) -> RatedDays:
    """Write the indices, or `only` some, as CSV. A grid goes to NetCDF if `out` is named so.

    A grid may be rated on a `scheduler`'s cluster, and a large one resumes if it was stopped.
    """
    site = site or Site()
    names = chosen_indices(only, site)
    if weather.grid_files():
        check_for_grid(site, hourly)
        return _write_grid(weather, out, site, names, progress, Workers(scheduler))
    if scheduler:
        raise InputError(
            f"`scheduler=` is for NetCDF grids, and {weather.path} is none. Leave it out."
        )
    if out.suffix.lower() in NETCDF_SUFFIXES:
        raise InputError(f"A station's indices are written as CSV. Name {out} so.")
    with new_file(out, _KIND, files_of(*weather.sources())) as scratch:
        return rate_stations(weather, site, names, progress, hourly).written(scratch, out)


def rate_stations(
    weather: StationFile, site: Site, names: Sequence[str], progress: Progress, hourly: bool = False
) -> RatedDays:
    records, reading_notes = weather.read()
    if not any(record.has_weather for record in records):
        raise InputError(
            f"{weather.path} has no midday, mean or maximum temperature, which every index "
            "needs. If a column holds one, name it with `column='temperature=HEADER'`."
        )
    records, warnings = complete_records(records, weather.options, str(weather.path))
    unwanted = [name for name in INDICES | SYSTEM_INDICES if name not in names]
    unwanted += [] if "sfdi" in names else ["sfdi_class"]
    unwanted += [] if site.system and SYSTEMS[site.system].index in names else ["class"]
    tables, rules = {}, []
    for done, record in enumerate(records):
        progress("Rating stations", done, len(records))
        table, assumed = rate_record(record, site, hourly)
        tables[record.name] = table.drop(columns=unwanted, errors="ignore")
        warnings += assumed
        rules += rules_applied(record, site)
        warnings += reversed_seasons(record)
    return RatedDays.of(tables, reading_notes, [*rules, site.describe()], warnings)


def check_for_grid(site: Site, hourly: bool) -> None:
    if hourly or site.system in HOUR_BY_HOUR:
        asked = "`hourly=True`" if hourly else f"`system='{site.system}'`"
        raise InputError(f"{asked} is for stations, and this weather is a grid. Give a table.")


def describe_grid(grid: "Grid", site: Site) -> RatedDays:
    """How a grid was read and rated."""
    used = ", ".join(f"{name} is '{v.data.name}' ({v.unit})" for name, v in grid.variables.items())
    rules = [*stand_ins(grid.variables), site.describe()]
    warnings = [*grid.warnings, *lacking(grid.variables).values()]
    return RatedDays.of({}, [f"{used}.", *grid.notes], rules, warnings)


def _write_grid(
    weather: StationFile,
    out: Path,
    site: Site,
    names: Sequence[str],
    progress: Progress,
    workers: Workers,
) -> RatedDays:
    from emberline.danger.grid import Grid
    from emberline.danger.grid_files import open_grid, tile_friendly, write_netcdf, write_rows

    files, source = weather.grid_files(), str(weather.path)
    write = write_netcdf if out.suffix.lower() in NETCDF_SUFFIXES else write_rows
    journal = Journal(out, repr((weather, site, names)), files)
    with new_file(out, _KIND, files) as scratch, open_grid(files, source) as dataset:
        results = max((data.size for data in dataset.values()), default=0) * len(names)
        kept = journal if workers.scheduler or results >= FEWEST_RESULTS_TO_RESUME else NOT_KEPT
        grid = Grid(
            dataset, weather.options, weather.latitude, source, workers, kept, weather.longitude
        )
        with (
            tempfile.TemporaryDirectory(dir=scratch.parent) as folder,
            tile_friendly(grid, len(names), Path(folder), progress),
        ):
            write(grid, site, names, scratch, progress)
    journal.close()
    places = " × ".join(str(size) for size in grid.sizes.values()) or "1"
    summary = f"Wrote {len(grid.dates):,} days for {places} places to {out}."
    return replace(describe_grid(grid, site), summary=summary)
