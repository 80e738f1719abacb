"""The one reader of users' tables: delimited text, gzipped or not, and workbooks.

table = read_table(path)
acres = parse_numbers(table["GIS_ACRES"], str(path))
"""

import gzip
import io
import re
import unicodedata
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import InMemory, Source, as_source
from emberline.weather.row_names import first_row
from emberline.weather.tables.frames import as_text, flat_table
from emberline.weather.tables.layout import MISSING, NO_TABLE, Layout, find_layout
from emberline.weather.tables.limits import LONGEST_LINE, MOST_CHARACTERS, MOST_ROWS
from emberline.weather.tables.workbooks import is_workbook, workbook_text
from emberline.weather.units import plain

_LONGEST_HEADER = 200
_BLANKS = ["", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "null", "NULL", "None", "#N/A"]
_DECIMAL_COMMA = r"[-+−]?(?:\d+|\d{1,3}(?:[. \u00a0\u202f]\d{3})+),\d+"
_GROUPED_BY_POINTS = r"-?[1-9]\d{0,2}(?:\.\d{3})+"
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")


class NoRows(InputError):
    """A file that holds at most its header."""


@dataclass(frozen=True)
class Sheet:
    """A table, the lines above it, and the titles of its parts by their first line."""

    frame: pd.DataFrame
    preamble: tuple[str, ...] = ()
    header_line: str = ""
    titles: tuple[tuple[int, str], ...] = ()
    other_tables: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()


def read_table(
    path: Source | str,
    *,
    encoding: str = "utf-8-sig",
    sheet: str | None = None,
    errors: str = "replace",
) -> pd.DataFrame:
    """Every cell as trimmed text, or NaN if blank. The index is each row's line or position.

    Titles, comments, empty rows and repeated headers are left out. Leading zeros are kept.
    `errors` is that of `open`: a letter of another encoding, such as Excel's °, becomes U+FFFD.
    """
    path = as_source(path, "the given table")
    if isinstance(path, InMemory):
        return sheet_in_memory(path, encoding, sheet).frame
    found = parse_sheet(read_lines(path, encoding, sheet, errors), str(path))
    if found.other_tables:
        raise InputError(
            f"{path} holds another table, from line {found.other_tables[0]}. Keep only one."
        )
    return found.frame


def read_lines(
    path: Source, encoding: str = "utf-8-sig", sheet: str | None = None, errors: str = "replace"
) -> list[str]:
    if isinstance(path, InMemory):
        return str(flat_table(path).to_csv(index=False, lineterminator="\n")).split("\n")
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path.")
    if is_workbook(path):
        if encoding != "utf-8-sig":
            raise InputError(f"{path} is a workbook, which needs no `encoding=`. Leave it out.")
        return workbook_text(path, sheet).split("\n")
    if sheet:
        raise InputError(f"{path} is no workbook, so it has no sheet '{sheet}'. Name none.")
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding, errors=errors) as file:
            _check_size(file, path)
            file.seek(0)
            return [*file.read().split("\n"), ""]
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{path} is not text in the encoding {encoding.removesuffix('-sig')}. Save it as "
            "UTF-8, or where the command has `encoding=`, give one such as cp1252 or utf-16."
        ) from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Fetch it again.") from error


def sheet_in_memory(
    source: InMemory, encoding: str, sheet: str | None, *, numbers: bool = False
) -> Sheet:
    """With `numbers`, numbers and times stay as they are."""
    if sheet or encoding != "utf-8-sig":
        raise InputError(f"{source} is no file, so it has no sheet and no encoding. Name none.")
    table = flat_table(source)
    table.columns = _distinct(list(table.columns))
    for header, cells in table.items():
        if not numbers or _is_label(header) or cells.dtype.kind == "O":
            table[header] = _trimmed(as_text(cells), ".")
    return Sheet(table.dropna(how="all"))


def _check_size(file: TextIO, path: Path) -> None:
    """Look through the text a block at a time, so that a refusal takes no memory."""
    size, characters, rows = path.stat().st_size, 0, 0
    while block := file.read(LONGEST_LINE):
        characters, rows = characters + len(block), rows + block.count("\n")
        if max(size, characters) > MOST_CHARACTERS or rows > MOST_ROWS:
            raise InputError(
                f"{path} is past the limit of {MOST_CHARACTERS // 10**6} MB of text or "
                f"{MOST_ROWS:,} rows. Split it, by station or by years."
            )
        if "\0" in block:
            raise InputError(
                f"{path} is not plain text. Save it as UTF-8 CSV, or give `encoding=`."
            )
        if len(block) == LONGEST_LINE and "\n" not in block:
            raise InputError(
                f"{path}, line {rows + 1} is past the limit of {LONGEST_LINE:,} characters. Give "
                "a table with a line for each row."
            )


def parse_sheet(lines: list[str], source: str, *, numbers: bool = False) -> Sheet:
    """With `numbers`, columns of plain numbers come as numbers, which is much quicker."""
    if len(lines) < 5 and sum(map(bool, lines)) < 2:
        raise NoRows(f"{source} {NO_TABLE}")
    layout = find_layout(lines, source)
    if not layout.rows:
        raise NoRows(f"{source} has column names but no rows.")
    first, last = layout.rows[0], layout.rows[-1]
    body, rows = layout.lines[first : last + 1], np.arange(first, last + 1)
    if len(body) > len(layout.rows):
        body, rows = [layout.lines[number] for number in layout.rows], np.array(layout.rows)
    decimal = _decimal_mark(layout.separator, "\n".join(body[:2000]))
    if decimal is None and numbers:
        raise InputError(
            f"{source} has numbers such as 1,250, where the comma could mark decimals or "
            "thousands. Save it with decimal points, or with semicolons between the cells."
        )
    decimal = decimal or "."
    frame = _read_rows(layout, body, decimal, source, numbers=numbers)
    frame.index = rows + 1
    for column, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "iuf":
            cells = frame[column]
            frame[column] = cells.astype(float) if dtype.kind == "b" else _trimmed(cells, decimal)
    frame.columns = _distinct(layout.headers)
    unnamed = [name for name, given in zip(frame, layout.headers, strict=True) if not given]
    if empty := [name for name in unnamed if frame[name].isna().all()]:
        frame = frame.drop(columns=empty)
    titles = tuple((number + 1, title) for number, title in layout.titles.items())
    *preamble, header_line = lines[: layout.header_line + 1]
    others = tuple(number + 1 for number in layout.other_tables)
    return Sheet(frame, tuple(preamble), header_line, titles, others, tuple(layout.notes))


def _read_rows(
    layout: Layout, body: list[str], decimal: str, source: str, *, numbers: bool
) -> pd.DataFrame:
    labels = [n for n, name in enumerate(layout.headers) if _is_label(name)]
    width = len(layout.headers)
    with suppress(pd.errors.ParserError):
        frame = pd.read_csv(
            io.BytesIO("\n".join([layout.separator * (width - 1) + "_", *body]).encode()),
            sep=layout.separator,
            header=0,
            names=range(width),
            usecols=range(width),
            index_col=False,
            dtype=dict.fromkeys(labels, str) if numbers else str,
            decimal=decimal,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=_BLANKS,
            low_memory=False,
        )
        if len(frame) == len(body):
            return frame
    raise InputError(f"{source} has quotation marks that do not pair up. Repair them.")


def _is_label(header: str) -> bool:
    """Identifiers keep their leading zeros."""
    return bool(re.search(r"^(station|stn|stid|site|area|region)|id$", plain(header)))


def _decimal_mark(separator: str, text: str) -> str | None:
    """The mark that some number shows to be no thousands mark. None if that stays in doubt."""
    if "," not in text and separator != ";":
        return "."
    edge = rf'(?:^|$|"|{re.escape(separator)})'
    points = re.search(rf"(?m){edge} *[-+−]?[\d,]{{0,20}}\d\.\d+ *{edge}", text)
    if separator == "," and points:
        return "."
    edge = '"' if separator == "," else edge
    commas = re.findall(rf"(?m){edge} *({_DECIMAL_COMMA}) *(?={edge})", text)
    if not all(map(_GROUPED.fullmatch, commas)) or (separator == ";" and not points):
        return ","
    return "." if points or not commas or separator == "," else None


def _trimmed(cells: pd.Series, decimal: str) -> pd.Series:
    if decimal == "." and pd.api.types.is_string_dtype(cells) and cells.notna().all():
        texts = cells.tolist()
        if list(map(str.strip, texts)) == texts:
            return cells
    distinct = cells.dropna().unique()
    number = _marked_number(map(str, distinct)) if decimal == "," else None

    def trim(cell: str) -> str | None:
        cell = cell.strip()
        if number and number.fullmatch(cell):
            return cell.replace(".", "").replace(",", ".")
        return None if cell in _BLANKS else cell

    return cells.map({cell: trim(str(cell)) for cell in distinct})


def _marked_number(cells: Iterable[str]) -> re.Pattern[str]:
    """Beside decimal commas a point marks thousands, unless one of these cells shows otherwise."""
    points = [cell.strip() for cell in cells if re.fullmatch(r"\s*-?\d+\.\d+\s*", cell)]
    grouped = all(re.fullmatch(_GROUPED_BY_POINTS, cell) for cell in points)
    return re.compile(f"{_DECIMAL_COMMA}|{_GROUPED_BY_POINTS}" if grouped else _DECIMAL_COMMA)


def _distinct(headers: list[str]) -> list[str]:
    names: list[str] = []
    for position, header in enumerate(headers, 1):
        name = " ".join(header.split())[:_LONGEST_HEADER] or f"column {position}"
        names.append(f"{name} #{position}" if name in names else name)
    return names


def find_column(table: pd.DataFrame, names: Iterable[str]) -> str | None:
    """The header that spells the earliest of `names`, whatever its case, accents and spacing."""
    headers = {plain(header) or header: header for header in reversed(table.columns)}
    for name in names:
        if name in table.columns:
            return name
        if plain(name) in headers:
            return str(headers[plain(name)])
    return None


def named_column(table: pd.DataFrame, name: str, source: str) -> str:
    """The header that a user means. Its unit, which may stand in a row of its own, is optional."""
    bare = [header for header in table if plain(header.rpartition(" (")[0]) == plain(name)]
    header = find_column(table, [name]) or (bare[0] if len(bare) == 1 else None)
    if header is None:
        raise InputError(f"{source} has no column '{name}'. It has: {list_headers(table)}.")
    return str(header)


def list_headers(table: pd.DataFrame) -> str:
    return ", ".join([*table.columns[:40], "..."] if len(table.columns) > 40 else table.columns)


def parse_numbers(cells: pd.Series, source: str) -> pd.Series:
    """A column of `read_table` as floats, NaN where blank or marked as missing."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype(float)
    numbers = {}
    for cell in cells.dropna().unique():
        try:
            numbers[cell] = parse_number(str(cell))
        except ValueError:
            raise InputError(
                f"{source}, {first_row(cells == cell)}: '{cell!s:.40}' in column "
                f"'{cells.name}' is not a number. Correct it, or leave the cell empty."
            ) from None
    return cells.map(numbers).astype(float)


def parse_number(text: str) -> float:
    """One cell of `read_table`. Raises ValueError."""
    if MISSING.fullmatch(text):
        return np.nan
    if text.lower() in ("true", "false"):
        return float(text.lower() == "true")
    text = unicodedata.normalize("NFKC", text).replace("−", "-").lstrip("'")
    text = re.sub(r"(?<=\d)[\s'’](?=\d{3}\b)", "", text)
    return float(text.replace(",", "" if _GROUPED.fullmatch(text) else "."))
