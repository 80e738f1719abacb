"""Writing an alert file, and the folder of pictures and forecasts beside it."""

import hashlib
import io
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from PIL import Image, ImageDraw

from emberline.detect.media.notify import Notify
from emberline.detect.records import OPENING, AlertRecord
from emberline.detect.watch.status import status_file
from emberline.runtime.atomic import claim_folder, new_file, working_file
from emberline.runtime.errors import InputError

Write = Callable[[Mapping[str, object]], None]

WATCH_KIND = "detect watch"
_LONGEST_PICTURE_PX = 2048


@contextmanager
def replacing(path: Path, kind: str, inputs: Iterable[Path]) -> Iterator[Write]:
    """The lines take the place of an earlier file's when the block ends well."""
    with new_file(path, kind, inputs) as scratch, scratch.open("wb") as file:
        yield lambda record: _write(record, file)


@contextmanager
def appending(path: Path, notify: Notify) -> Iterator[Write]:
    """Each line is on the disk as soon as it is written. A full disk does not end the watch."""
    check_log(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    is_new = not path.exists()

    def append(record: Mapping[str, object]) -> None:
        try:
            with path.open("a+b") as file:
                # A crash or a full disk may have left half a line, which this one must not join.
                file.seek(max(file.tell() - 1, 0))
                if file.read(1) not in (b"", b"\n"):
                    file.write(b"\n")
                _write(record, file)
                os.fsync(file.fileno())
        except OSError as error:
            notify(f"Cannot add to {path} ({error.strerror}): {json.dumps(record)}")

    path.open("ab").close()
    try:
        yield append
    except InputError:
        if is_new and not path.stat().st_size:
            path.unlink()
            status_file(path).unlink(missing_ok=True)
        raise


def files_folder(path: Path) -> Path:
    """Where the pictures and forecasts of the alerts in `path` are kept."""
    return path.with_name(f"{path.stem}-files")


def save_picture(frame: Image.Image, record: AlertRecord, folder: Path) -> Path:
    """Named by its content too, since every watch counts its alerts from 1."""
    encoded = io.BytesIO()
    marked_frame(frame, record).save(encoded, "JPEG", quality=88)
    path = folder / f"{record.alert}-{hashlib.sha256(encoded.getvalue()).hexdigest()[:10]}.jpg"
    claim_folder(folder, WATCH_KIND)
    with working_file(path) as scratch:
        scratch.write_bytes(encoded.getvalue())
    return path


def check_log(path: Path) -> None:
    """Adding loses nothing, so any alert file will do, whoever wrote it."""
    if path.is_file():
        with path.open("rb") as file:
            if OPENING.startswith(file.read(len(OPENING))):
                return
    if path.exists():
        raise InputError(f"{path} is not a file of alerts to add to. Give another name.")


def marked_frame(frame: Image.Image, record: AlertRecord) -> Image.Image:
    """The box, and a ring round the base. The smoke itself stays clear for a person to judge."""
    picture = frame.copy()
    picture.thumbnail((_LONGEST_PICTURE_PX, _LONGEST_PICTURE_PX))
    scale, line_px = picture.width / frame.width, 1 + max(picture.size) // 800
    x, y = (scale * place for place in record.base)
    pen, radius = ImageDraw.Draw(picture), 6 * line_px
    pen.rectangle([scale * edge for edge in record.box], None, "cyan", line_px)
    pen.ellipse((x - radius, y - radius, x + radius, y + radius), None, "magenta", line_px)
    return picture


def _write(record: Mapping[str, object], file: BinaryIO) -> None:
    file.write(json.dumps(record).encode() + b"\n")
    file.flush()
