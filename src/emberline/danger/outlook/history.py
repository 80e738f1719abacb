"""A station's fetched weather: a folder with a plain CSV file for each year, which only grows."""

import hashlib
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
from pydantic import AwareDatetime, BaseModel, ValidationError

from emberline.runtime.atomic import working_file
from emberline.runtime.errors import InputError
from emberline.runtime.stored import read_stored, write_stored

_FILE, _KIND, _VERSION = "station.json", "station history", 1
_REVISED_FOR = timedelta(days=14)
_LATE_BY = timedelta(days=90)
"""A station that was cut off may send its hours when it is mended."""

Span = tuple[datetime, datetime]


class Origin(BaseModel):
    """Whose weather a folder holds, and for which hours it has been asked."""

    latitude: float
    longitude: float
    fems_id: int | None
    """None where there is no station, and a weather model stands in."""
    fems_name: str = ""
    utc_offset_h: int | None = None
    first: AwareDatetime | None = None
    last: AwareDatetime | None = None

    def spans(self, first: datetime, last: datetime) -> list[Span]:
        """What is still to ask for, in the order that keeps the stored hours in one piece."""
        known = self.first or last
        spans = _by_year(first, known)[::-1]
        if self.last and last > self.last - _REVISED_FOR:
            again = (self.last - _REVISED_FOR).replace(hour=0, minute=0, second=0, microsecond=0)
            spans = [*_by_year(again, last), *spans]
        return spans


class StoredWeather:
    def __init__(self, root: Path, station: str) -> None:
        self.folder = root / folder_name(station)

    def origin(self) -> Origin | None:
        path = self.folder / _FILE
        if not path.exists():
            return None
        try:
            return Origin.model_validate(
                read_stored(path, _KIND, _VERSION, "danger outlook", "format_version")
            )
        except ValidationError:
            raise InputError(
                f"{path} is damaged. Delete it: the years beside it are kept."
            ) from None

    def files(self) -> list[Path]:
        return sorted(self.folder.glob("[12][0-9][0-9][0-9].csv"))

    def add(
        self, origin: Origin, span: Span, rows: pd.DataFrame, key: str, now: datetime
    ) -> Origin:
        """Store rows of text by their ISO time, `key`. A new value wins, and a blank erases none.

        The rows go first, so that a run which is stopped between the two only asks again.
        """
        for year, new in rows.groupby(rows[key].str[:4]):
            self._merge(self.folder / f"{year}.csv", new, key)
        reached = min(span[1], max(span[0], now - _LATE_BY))
        if len(rows):
            reached = max(reached, pd.to_datetime(rows[key].max(), utc=True).to_pydatetime())
        origin = origin.model_copy(
            update={
                "first": min(origin.first or span[0], span[0]),
                "last": max(origin.last or reached, reached),
            }
        )
        with working_file(self.folder / _FILE) as scratch:
            write_stored(scratch, _KIND, _VERSION, origin.model_dump(mode="json"))
        return origin

    @staticmethod
    def _merge(path: Path, rows: pd.DataFrame, key: str) -> None:
        if path.exists():
            try:
                stored = pd.read_csv(path, dtype=str)
                if not stored[key].str.match(r"\d{4}-\d\d-\d\dT", na=False).all():
                    raise ValueError
            except (ValueError, KeyError):
                raise InputError(
                    f"{path} is no longer as it was fetched, so nothing is added to it. Move it "
                    f"away, and delete {_FILE} beside it."
                ) from None
            rows = pd.concat([stored, rows])
        table = rows.groupby(key).last().reset_index()[rows.columns]
        with working_file(path) as scratch:
            table.to_csv(scratch, index=False, lineterminator="\n")


def folder_name(station: str) -> str:
    """Safe on any system, and different for different stations."""
    letters = re.sub(r"[^a-z0-9]+", "-", station.casefold()).strip("-")[:40]
    return f"{letters or 'station'}-{hashlib.sha256(station.casefold().encode()).hexdigest()[:6]}"


def _by_year(first: datetime, last: datetime) -> list[Span]:
    edges = [datetime(year, 1, 1, tzinfo=UTC) for year in range(first.year + 1, last.year + 1)]
    return [(a, b) for a, b in zip([first, *edges], [*edges, last], strict=True) if a < b]
