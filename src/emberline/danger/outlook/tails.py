"""Read only the end of a file whose beginning is as it was."""

import gzip
import io
import zlib
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from emberline.runtime.in_memory import InMemory, Source
from emberline.weather.options import WeatherOptions
from emberline.weather.read import Part, read_part
from emberline.weather.tables.workbooks import is_workbook


class Changed(Exception):
    """What was read before is no longer what the files hold."""


class Mark(NamedTuple):
    """The bytes of a file's header, and those of its beginning with their checksum."""

    header: int
    beginning: int
    checksum: int
    stamp: str
    """Its size and times, if the beginning is all of it. While they stay, it is not opened."""


class Opened(NamedTuple):
    """A file's rows after `mark`, or all of them."""

    file: Source
    mark: Mark | None
    stamp: str
    part: Part

    def marked_at(self, moment: datetime) -> Mark:
        """A mark before every row from `moment` on."""
        assert isinstance(self.file, Path)
        content, lines = _content(self.file), self.part.listing.lines
        if _stamp(self.file) != self.stamp or lines is None:
            raise Changed
        old = self.mark or Mark(0, 0, 0, "")
        text = content[: old.header] + content[old.beginning :] if self.mark else content
        starts = np.r_[0, np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1]
        if lines.max() > len(starts):
            raise Changed
        header = old.header if self.mark else int(starts[lines.min() - 1])
        later = lines[(self.part.weather.table["time"] >= moment).to_numpy()]
        if not len(later):
            return Mark(header, len(content), zlib.crc32(content), self.stamp)
        beginning = int(starts[later.min() - 1]) + old.beginning - old.header
        return Mark(header, beginning, zlib.crc32(memoryview(content)[:beginning]), "")


def can_be_marked(file: Source, options: WeatherOptions) -> bool:
    if isinstance(file, InMemory):
        return False
    is_pair = file.suffix.lower() in (".wtr", ".wnd")
    return not (is_pair or is_workbook(file)) and "\n\n".encode(options.encoding).endswith(b"\n\n")


def open_after(
    file: Source, mark: Mark | None, options: WeatherOptions, wind_height_m: float | None
) -> Opened | None:
    """None if nothing follows the mark."""
    if isinstance(file, InMemory):
        return Opened(file, None, "", read_part(file, options, wind_height_m))
    stamp, lines = _stamp(file), None
    if mark:
        if mark.stamp == stamp:
            return None
        content = _content(file)
        if zlib.crc32(memoryview(content)[: mark.beginning]) != mark.checksum:
            raise Changed
        if not content[mark.beginning :].strip():
            return None
        text = io.BytesIO(content[: mark.header] + content[mark.beginning :])
        lines = [*io.TextIOWrapper(text, options.encoding, "replace").read().split("\n"), ""]
    return Opened(file, mark, stamp, read_part(file, options, wind_height_m, lines))


def _content(file: Path) -> bytes:
    try:
        return (
            gzip.decompress(file.read_bytes())
            if file.suffix.lower() == ".gz"
            else file.read_bytes()
        )
    except (OSError, EOFError, zlib.error) as error:
        raise Changed from error


def _stamp(file: Path) -> str:
    found = file.stat()
    return f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"
