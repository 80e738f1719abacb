"""Picture files as upright 8-bit RGB, and the files in a folder."""

import os
import re
import warnings
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from emberline.runtime.errors import InputError

Pixels = NDArray[np.uint8]

MOST_PIXELS = 80_000_000
LONGEST_SIDE_PX = 50_000
_BRIGHTEST_HIGHLIGHT = 16
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "PPM", "AVIF", "JPEG2000")
# HEIC and raw files cannot be read. They are listed so that they are reported, not passed over.
PICTURE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".bmp", ".gif"}
    | {".ppm", ".pgm", ".avif", ".jp2", ".heic", ".heif", ".cr3", ".raf", ".orf", ".rw2"}
)


def read_picture(source: Path | BinaryIO) -> Image.Image:
    """The picture as a viewer shows it: turned upright, and on white where it is transparent."""
    name = source if isinstance(source, Path) else "The picture"
    try:
        with Image.open(source, formats=_FORMATS) as image:
            if image.width * image.height > MOST_PIXELS or max(image.size) > LONGEST_SIDE_PX:
                raise Image.DecompressionBombError
            is_deep = image.mode == "RGB" and ";16" in str(image.tile)
            image.load()
            # Pillow keeps the top 8 of 16 bits of colour, which for 12-bit data is nearly black.
            if is_deep and np.asarray(image).max() < 16 and (whole := _deep_colour(source)):
                whole.info["exif"] = image.getexif().tobytes()
                return as_rgb(ImageOps.exif_transpose(whole))
            ImageOps.exif_transpose(image, in_place=True)
            return as_rgb(image)
    except Image.DecompressionBombError:
        cause = (
            f"has more than {MOST_PIXELS // 10**6} megapixels, or {LONGEST_SIDE_PX:,} pixels a "
            "side. Reduce or cut it"
        )
    except UnidentifiedImageError:
        if whole := _deep_colour(source):
            return whole
        cause = "is empty, damaged or not a known kind of picture. Save it as JPEG, PNG or TIFF"
    except Exception as error:  # Pillow's decoders raise many kinds on damaged files.
        cause = f"cannot be read ({getattr(error, 'strerror', None) or error}). Copy it again"
    raise InputError(f"{name} {cause}.")


def as_rgb(image: Image.Image) -> Image.Image:
    """Any of Pillow's modes as 8-bit RGB."""
    if image.mode.startswith(("I", "F")):
        image = _in_8_bits(np.asarray(image))
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _in_8_bits(values: np.ndarray) -> Image.Image:
    """Cameras also store 8, 10 or 12 bits in a wider file, and floats from 0 to about 1."""
    levels = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
    brightest = float(levels.max())
    white = next((top for top in (255, 1023, 4095, 65535) if brightest <= top), brightest)
    if brightest <= (_BRIGHTEST_HIGHLIGHT if values.dtype.kind == "f" else 1):
        white = 1
    return Image.fromarray(np.rint(levels.clip(0, white) * (255 / white)).astype(np.uint8))


def _deep_colour(source: Path | BinaryIO) -> Image.Image | None:
    """A TIFF or PNG of three bands at its full depth, or None for any other file."""
    import rasterio

    if not isinstance(source, Path):
        source.seek(0)
    with warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning):
        try:
            stored = source.read_bytes() if isinstance(source, Path) else source.read()
            with rasterio.MemoryFile(stored or b"0") as file, file.open(["GTiff", "PNG"]) as bands:
                if bands.count == 3 and bands.width * bands.height <= MOST_PIXELS:
                    return _in_8_bits(np.moveaxis(bands.read(), 0, -1))
        except OSError:
            pass
    return None


def files_under(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """Files at any depth, hidden ones apart, in name order with 9 before 10."""
    found = {file.relative_to(folder) for file in _walk(folder, frozenset())}
    wanted = [
        file
        for file in found
        if file.suffix.lower() in suffixes and not any(part.startswith(".") for part in file.parts)
    ]
    return [folder / file for file in sorted(wanted, key=_name_order)]


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Follows links to folders, but not back into a folder `above`."""
    place = folder.resolve()
    if place in above or not os.access(folder, os.R_OK):
        return
    for entry in folder.iterdir():
        yield from _walk(entry, above | {place}) if entry.is_dir() else [entry]


def _name_order(file: Path) -> tuple[list[str | int], Path]:
    pieces = re.split(r"([0-9]+)", file.as_posix().lower())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], file
