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

from emberline.detect.notify import Notify
from emberline.detect.records import OPENING, AlertRecord
from emberline.runtime.atomic import check_file, claim_folder, new_file
from emberline.runtime.errors import InputError

Write = Callable[[Mapping[str, object]], None]

FILES_KIND = "detect watch"
_OURS = OPENING.replace(b"{", rb"\{")
_LONGEST_PICTURE_PX = 2048


@contextmanager
def replacing(path: Path, inputs: Iterable[Path]) -> Iterator[Write]:
    """The lines take the place of an earlier file's when the block ends well."""
    with new_file(path, inputs, ours=_OURS) as scratch, scratch.open("wb") as file:
        yield lambda record: _write(record, file)


@contextmanager
def appending(path: Path, notify: Notify) -> Iterator[Write]:
    """Each line is on the disk as soon as it is written. A full disk does not end the watch."""
    check_file(path, ours=_OURS)
    path.parent.mkdir(parents=True, exist_ok=True)
    is_new = not path.exists()

    def append(record: Mapping[str, object]) -> None:
        try:
            with path.open("a+b") as file:
                # A crash or a full disk may have left half a line, which this one must not join.
                file.seek(max(file.tell() - 1, 0))
                file.write(b"\n" * (file.read(1) not in (b"", b"\n")))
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
        raise


def files_folder(path: Path) -> Path:
    """Where the pictures and forecasts of the alerts in `path` are kept."""
    return path.with_name(f"{path.stem}-files")


def save_picture(frame: Image.Image, record: AlertRecord, folder: Path) -> Path:
    """Named by its content too, since every watch counts its alerts from 1."""
    encoded = io.BytesIO()
    _marked(frame, record).save(encoded, "JPEG", quality=88)
    path = folder / f"{record.alert}-{hashlib.sha256(encoded.getvalue()).hexdigest()[:10]}.jpg"
    claim_folder(folder, FILES_KIND)
    with new_file(path) as scratch:
        scratch.write_bytes(encoded.getvalue())
    return path


def _marked(frame: Image.Image, record: AlertRecord) -> Image.Image:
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
