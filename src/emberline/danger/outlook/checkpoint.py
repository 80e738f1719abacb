"""A long hourly record up to some weeks ago, rated once and kept, so that a morning reads little.

A checkpoint can always be made again from the files. One that is damaged, or of other settings or
files, is passed over. The rows just before it are read anew each time and must come out as they
did, which shows that a file's end is understood as the whole was.
"""

import json
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from emberline.danger.indices.memory import Memory
from emberline.danger.outlook.record import Record, zone_at
from emberline.danger.outlook.tails import Mark
from emberline.runtime.atomic import working_file
from emberline.runtime.errors import InputError
from emberline.runtime.wording import Doubt, doubts_among

BEHIND = pd.Timedelta(days=21)
"""How far before the last observation it lies. Later rows may be revised at no cost."""
_LEAST_OVERLAP, _MOST_OVERLAP = pd.Timedelta(days=7), pd.Timedelta(days=180)
_LONGEST_RAIN_TOTAL = pd.Timedelta(days=3)
_WET_ROWS = 5
_COMPARED = ("temperature_c", "humidity_pct", "wind_speed_ms", "rain_mm", "solar_wm2")


@dataclass(frozen=True)
class Checkpoint:
    marks: dict[str, Mark]
    since: pd.Timestamp
    """No row after a mark is earlier."""
    until: pd.Timestamp
    overlap: int
    """A checksum of the rows between the two."""
    utc_offset_h: float | None
    notes: tuple[str, ...]
    memory: Memory
    days: pd.DataFrame
    """Numbers by date."""

    @classmethod
    def of(
        cls,
        record: Record,
        until: pd.Timestamp,
        memory: Memory,
        days: pd.DataFrame,
        earlier: Self | None,
    ) -> Self:
        """The overlap reaches back over some rain, or it could not show how rain is counted."""
        table = record.table
        rain = table.get("rain_mm", pd.Series(0.0, table.index))[: until - _LEAST_OVERLAP]
        wet = rain.index[rain > 0][-_WET_ROWS:]
        since = wet[0] - _LONGEST_RAIN_TOTAL - pd.Timedelta(days=1) if len(wet) else table.index[0]
        since = max(since, until - _MOST_OVERLAP, earlier.since if earlier else since)
        marks = dict(earlier.marks if earlier else {})
        for opened in record.opened:
            moment = since
            if opened.part.weather.table["time"].dt.tz is not None:
                moment = since.tz_localize(zone_at(record.utc_offset_h or 0))
            marks[str(opened.file)] = opened.marked_at(moment)
        overlap = _checksum(table, since, until)
        return cls(marks, since, until, overlap, record.utc_offset_h, record.notes, memory, days)

    def is_continued_by(self, record: Record) -> bool:
        starts_in_time = record.table.index[0] >= self.since
        return starts_in_time and _checksum(record.table, self.since, self.until) == self.overlap

    def save(self, path: Path, key: str) -> None:
        """A folder that cannot be written costs only time."""
        facts = {
            "key": key,
            "marks": self.marks,
            "times": [time.isoformat() for time in (self.since, self.until, self.days.index[0])],
            "overlap": self.overlap,
            "utc_offset_h": self.utc_offset_h,
            "notes": self.notes,
            "doubts": doubts_among(self.notes),
            "columns": [*self.days],
        }
        arrays = {f"memory {name}": values for name, values in self.memory.to_arrays().items()}
        text = np.frombuffer(json.dumps(facts).encode(), np.uint8)
        with suppress(InputError, OSError), working_file(path) as scratch:
            np.savez(scratch, facts=text, days=self.days.to_numpy(float), **arrays)

    @classmethod
    def load(cls, path: Path, key: str) -> Self | None:
        with (
            suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
            np.load(path) as stored,
        ):
            facts = json.loads(stored["facts"].tobytes())
            if facts["key"] == key:
                since, until, first = map(pd.Timestamp, facts["times"])
                days = stored["days"]
                dates = pd.DatetimeIndex(
                    first.to_datetime64() + np.arange(len(days), dtype="m8[D]")
                )
                own = {name[7:]: stored[name] for name in stored if name.startswith("memory ")}
                return cls(
                    {file: Mark(*mark) for file, mark in facts["marks"].items()},
                    since,
                    until,
                    facts["overlap"],
                    facts["utc_offset_h"],
                    tuple(Doubt(n) if n in facts["doubts"] else n for n in facts["notes"]),
                    Memory.from_arrays(own),
                    pd.DataFrame(days, dates, facts["columns"]),
                )
        return None


def _checksum(table: pd.DataFrame, since: pd.Timestamp, until: pd.Timestamp) -> int:
    rows = table.index.slice_indexer(since + _LONGEST_RAIN_TOTAL, until)
    checksum = zlib.crc32(table.index[rows].to_numpy("M8[s]").tobytes())
    for name in _COMPARED:
        values = (
            table[name].to_numpy()[rows] if name in table else np.full(len(table), np.nan)[rows]
        )
        checksum = zlib.crc32(np.rint(1000 * np.nan_to_num(values, nan=-999)).astype(int), checksum)
    return checksum
