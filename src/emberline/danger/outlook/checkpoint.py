"""A long hourly record up to some weeks ago, rated once and kept, so that a morning reads little.

A checkpoint can always be made again from the files. One that is damaged, or of other settings or
files, is passed over. The rows just before it are read anew each time and must come out as they
did, which shows that a file's end is understood as the whole was.
"""

import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, NaiveDatetime

from emberline.danger.indices.memory import Memory
from emberline.danger.outlook.record import Files, Record, joined, record_after, zone_at
from emberline.danger.outlook.tails import Changed, Mark
from emberline.runtime.atomic import working_file
from emberline.runtime.errors import InputError
from emberline.runtime.wording import Doubt, doubts_among

BEHIND = timedelta(days=21)
"""How far before the last observation it lies. Later rows may be revised at no cost."""
_LEAST_OVERLAP, _MOST_OVERLAP = timedelta(days=7), timedelta(days=180)
_LONGEST_RAIN_TOTAL = timedelta(days=3)
_WET_ROWS, _MEMORY = 5, "memory "
_COMPARED = ("temperature_c", "humidity_pct", "wind_speed_ms", "rain_mm", "solar_wm2")


class Facts(BaseModel, frozen=True):
    key: str
    """All the settings that it depends on."""
    system: str
    marks: dict[str, Mark]
    since: NaiveDatetime
    """No row after a mark is earlier."""
    until: NaiveDatetime
    overlap: int
    """A checksum of the rows between the two."""
    utc_offset_h: float | None
    rain_is_as_written: bool
    notes: list[str]
    doubts: list[str]
    first_day: NaiveDatetime
    columns: list[str]


@dataclass(frozen=True)
class Checkpoint:
    facts: Facts
    memory: Memory
    days: pd.DataFrame
    """Numbers by date."""

    @classmethod
    def of(
        cls, record: Record, memory: Memory, days: pd.DataFrame, earlier: Self | None, **known: str
    ) -> Self:
        """Of a record that was rated as far as the `memory`. `known` are its key and its system."""
        until = memory.last.to_pydatetime()
        since = _overlap_start(record, until)
        since = max(since, earlier.facts.since) if earlier else since
        marks = dict(earlier.facts.marks if earlier else {})
        for opened in record.opened:
            is_zoned = opened.part.weather.table["time"].dt.tz is not None
            zone = zone_at(record.utc_offset_h or 0) if is_zoned else None
            marks[str(opened.file)] = opened.marked_at(since.replace(tzinfo=zone))
        facts = Facts(
            marks=marks,
            since=since,
            until=until,
            overlap=_checksum(record.table, since, until),
            utc_offset_h=record.utc_offset_h,
            rain_is_as_written=record.rain_is_as_written,
            notes=[*record.notes],
            doubts=doubts_among(record.notes),
            first_day=days.index[0].to_pydatetime(),
            columns=[*days],
            **known,
        )
        return cls(facts, memory, days)

    def continued(self, sources: Sequence[Files]) -> Record | None:
        """The rows from a little before it on, unless something has changed there or earlier."""
        facts = self.facts
        if not {str(path) for files in sources for path in files.paths} >= facts.marks.keys():
            return None
        reading = facts.marks, facts.utc_offset_h, facts.rain_is_as_written
        try:
            tails = [tail for files in sources if (tail := record_after(files, *reading))]
        except Changed:
            return None
        if not tails or (record := joined(tails)).table.index[0] < facts.since:
            return None
        if _checksum(record.table, facts.since, facts.until) != facts.overlap:
            return None
        notes = (Doubt(note) if note in facts.doubts else note for note in facts.notes)
        return replace(record, notes=tuple(dict.fromkeys([*notes, *record.notes])))

    def save(self, path: Path) -> None:
        """A folder that cannot be written costs only time."""
        arrays = {_MEMORY + name: values for name, values in self.memory.to_arrays().items()}
        facts = np.frombuffer(self.facts.model_dump_json().encode(), np.uint8)
        with suppress(InputError, OSError, ValueError), working_file(path) as scratch:
            np.savez(scratch, facts=facts, days=self.days.to_numpy(float), **arrays)

    @classmethod
    def load(cls, path: Path, key: str) -> Self | None:
        unreadable = OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile
        with suppress(*unreadable), np.load(path) as stored:
            facts = Facts.model_validate_json(stored["facts"].tobytes())
            if facts.key == key:
                days, names = stored["days"], [n for n in stored if n.startswith(_MEMORY)]
                dates = np.datetime64(facts.first_day, "s") + np.arange(len(days), dtype="m8[D]")
                memory = Memory.from_arrays({n.removeprefix(_MEMORY): stored[n] for n in names})
                return cls(facts, memory, pd.DataFrame(days, dates, facts.columns))
        return None


def _overlap_start(record: Record, until: datetime) -> datetime:
    """Where rain is a total, the overlap must hold some, to show how it is counted."""
    start = until - _LEAST_OVERLAP
    if record.rain_is_as_written or "rain_mm" not in record.table:
        return start
    rain = record.table["rain_mm"][:start]
    wet = rain.index[rain > 0][-_WET_ROWS:]
    first_wet: datetime = wet[0].to_pydatetime() if len(wet) else until - _MOST_OVERLAP
    return max(first_wet - _LONGEST_RAIN_TOTAL - timedelta(days=1), until - _MOST_OVERLAP)


def _checksum(table: pd.DataFrame, since: datetime, until: datetime) -> int:
    rows = table.index.slice_indexer(since + _LONGEST_RAIN_TOTAL, until)
    checksum = zlib.crc32(table.index[rows].to_numpy("M8[s]").tobytes())
    for name in _COMPARED:
        values = (
            table[name].to_numpy()[rows] if name in table else np.full(len(table), np.nan)[rows]
        )
        checksum = zlib.crc32(np.rint(1000 * np.nan_to_num(values, nan=-999)).astype(int), checksum)
    return checksum
