"""Where the table lies in a text file: its separator, its header, and the lines around it."""

import csv
import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice, repeat, takewhile

import numpy as np

from emberline.runtime.errors import InputError
from emberline.weather.tables.limits import LONGEST_LINE, MOST_COLUMNS
from emberline.weather.units import is_unit

NO_TABLE = "holds no table. It needs a line of column names with rows of values under it."
SPACES = " "
_NONE = "\x1f"  # the separator of a table with one column
_HEAD_LINES, _FEW_ROWS = 300, 5
_SHORT_LINE, _DIGITS_AS_ZERO = 500, str.maketrans("123456789", "0" * 9)
_VALUE = re.compile(
    r"^[-+−]?[\d.,]*\d$|^\W*\d+[-/.:]\d+[-/.:]?\d|\d[-/ ,]+\d{4}\b|^\d+[- ]\w{2,9}[- ]\d"
    r"|^(?i:(multi)?(point|linestring|polygon)) ?Z? ?\(+-?\d"
)
# A spreadsheet's error in the first column, such as #N/A or #DIV/0!, begins a row all the same.
_COMMENT = re.compile(r"#(?!(N/A|[A-Z/0]+[!?])[\t;|,])")
MISSING = re.compile(r"(?i)[-–—*?./]*|m|mm|n/?a|na[nt]|nd|null|none|missing|unknown|#.*")
_NUMBERS_RUN_TOGETHER = re.compile(r"[-+\d.]+( +[-+\d.]+)+")

# A cell may hold a fire's whole outline.
csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_LINE))


@dataclass
class Layout:
    """Line numbers count from 0. `lines` is the whole file, with repairs made."""

    lines: list[str]
    separator: str
    header_line: int
    headers: list[str]
    rows: list[int] = field(default_factory=list)
    titles: dict[int, str] = field(default_factory=dict)
    other_tables: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def split_line(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        return line.split()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def find_layout(lines: list[str], source: str) -> Layout:
    separator, counts = _find_separator(lines[:_HEAD_LINES], source)
    lines = _one_line_each(lines, separator)
    header_line = _longest_table(counts)
    headers = split_line(lines[header_line].lstrip("# "), separator)
    layout = Layout(lines, separator, header_line, headers)
    layout.other_tables = [
        number
        for number, rows in counts.items()
        if number < header_line and rows > 2 and len(split_line(lines[number], separator)) > 2
    ]
    _take_upper_names(layout)
    _collect_rows(layout, _take_units(layout), source)
    return layout


def _find_separator(head: list[str], source: str) -> tuple[str, Counter[int]]:
    """The one that gives the most cells under a header, since a remark may hold any other."""
    best, most_cells, text = None, -1, "".join([*head, _NONE])
    for separator in ("\t", ";", "|", ",", SPACES, _NONE):
        if separator not in text or (best and separator in (SPACES, _NONE)):
            continue
        if best and _count(head, separator).max() > MOST_COLUMNS:
            continue
        lines = _one_line_each(head, separator)
        if counts := _rows_by_header(lines, separator, source):
            first = _longest_table(counts)
            names = len(split_line(lines[first], separator))
            cells = np.minimum(_count(lines[first + 1 :], separator), names - 1).sum()
            if cells > most_cells:
                best, most_cells = (separator, counts), cells
    if best is None:
        raise InputError(f"{source} {NO_TABLE}")
    return best


def _longest_table(counts: Counter[int]) -> int:
    """Its header's line. On a tie the later table wins: what comes first describes it."""
    return max(reversed(counts), key=counts.__getitem__)


def _one_line_each(lines: list[str], separator: str) -> list[str]:
    """A record with quoted line breaks moves to its first line, and leaves the others empty."""
    if separator == SPACES or '"' not in "".join(lines):
        return lines
    lines = lines.copy()
    for first in np.flatnonzero(_count(lines, '"') % 2).tolist():
        rest = (lines[number].rstrip() for number in range(first, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            next(reader)
            record = lines[first : first + reader.line_num]
            lines[first : first + len(record)] = [" ".join(record), *[""] * (len(record) - 1)]
    return lines


def _count(lines: list[str], mark: str) -> np.ndarray:
    return np.fromiter(map(str.count, lines, repeat(mark)), int, len(lines))


def _has_values(cells: list[str]) -> bool:
    return any(_VALUE.search(cell) for cell in cells)


def _is_units(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.strip("-")]
    known = sum(map(is_unit, filled))
    return known > 0 and (known > 1 or len(filled) <= 2) and not _has_values(cells)


def _is_names(cells: list[str], *, first: bool) -> bool:
    """A few names may look like values, as "2020" does, but only in the first header."""
    filled = [cell for cell in cells if cell]
    if 2 * len(filled) + 2 < len(cells) or not filled:
        return False
    if not first or _has_values(filled[:1]):
        return not _has_values(filled)
    return 4 * sum(bool(_VALUE.search(cell)) for cell in filled) < len(filled)


def _value_places(cells: list[str]) -> list[int]:
    return [place for place, cell in enumerate(cells) if _VALUE.search(cell)]


def _is_worded_row(
    cells: list[str], names: Sequence[str], above: list[str], others: list[list[str]]
) -> bool:
    """Whether a line with no number or date is a row under `names`, among the `others`.

    A new header has a name over each value, and follows a gap, repeats a name or changes the rows.
    """
    if len(cells) != len(names):
        return False
    shapes = [_value_places(row) for row in others if len(row) == len(cells)]
    if any(all(MISSING.fullmatch(cells[place]) for place in shape) for shape in shapes):
        return True
    repeats = {cell.lower() for cell in cells} & {name.lower() for name in names}
    is_between = len(above) == len(cells) and _value_places(above) in shapes
    return is_between and all(cells) and not repeats and not _is_units(cells)


def _plain_row(shape: str, separator: str) -> list[str] | None:
    """The cells of a short line that begins with a value. Most rows share a few shapes."""
    return _value_cells(shape, separator) if len(shape) < _SHORT_LINE else None


@lru_cache(maxsize=4096)
def _value_cells(shape: str, separator: str) -> list[str] | None:
    cells = split_line(shape, separator)
    return cells if shape.lstrip('"')[:1] == "0" and _has_values(cells[:1]) else None


def _rows_by_header(lines: list[str], separator: str, source: str) -> Counter[int]:
    """Each line of names, and how many rows of values lie under it or under a repeat of it."""
    plain_rows = [_plain_row(line.translate(_DIGITS_AS_ZERO), separator) for line in lines]
    head = {
        number: plain_rows[number] or split_line(line.lstrip("# "), separator)
        for number, line in enumerate(lines)
        if plain_rows[number] or re.search(r"\w", line)
    }
    rows = [number for number, cells in head.items() if plain_rows[number] or _has_values(cells)]
    counts: Counter[int] = Counter()
    first_seen: dict[tuple[str, ...], int] = {}
    names: tuple[str, ...] = ()
    header, before = None, None
    for number, cells in head.items():
        if len(cells) > MOST_COLUMNS:
            raise InputError(
                f"{source}, line {number + 1} is past the limit of {MOST_COLUMNS:,} columns. Give "
                "a table with a row for each time."
            )
        if plain_rows[number] and header is not None and counts[header] and separator in ",;|\t":
            counts[header] += len(cells) > 1
            continue
        filled = sum(map(bool, cells))
        if _is_names(cells, first=header is None) and (any(cells[1:]) or separator == _NONE):
            below = [head[row] for row in rows[bisect(rows, number) :][:_FEW_ROWS]]
            if _is_worded_row(cells, names, head.get(number - 1, []), below):
                continue
            if header is None or counts[header] or not _is_units(cells):
                before = (header, names) if header is not None and counts[header] else before
                names = tuple(cells)
                header = first_seen.setdefault(names, number)
        elif header is not None and _has_values(cells) and not _COMMENT.match(lines[number]):
            # A remark between rows has too few names to head those after it.
            outgrown = filled > sum(map(bool, names)) or len(cells) > len(names)
            if before and outgrown and not counts[header] and len(cells) == len(before[1]):
                header, names = before
            if separator in (SPACES, _NONE):
                is_one_time = separator == SPACES and len(cells) == 2 and ":" in cells[1]
                counts[header] += len(cells) == len(names) and not is_one_time
            else:
                counts[header] += len(cells) > 1
    return +counts


def _without_trailing_blanks(cells: list[str]) -> list[str]:
    return cells[: len(cells) - len(list(takewhile(lambda cell: not cell, reversed(cells))))]


def _take_upper_names(layout: Layout) -> None:
    """Names that repeat may be the lower halves of names on two lines, as "Hi" over "Temp"."""
    named = list(filter(None, layout.headers))
    if layout.header_line and len(set(named)) < len(named):
        upper = split_line(layout.lines[layout.header_line - 1], layout.separator)
        if len(upper) == len(layout.headers) and _is_names(upper, first=False):
            pairs = zip(upper, layout.headers, strict=True)
            layout.headers = [" ".join(pair).strip() for pair in pairs]


def _take_units(layout: Layout) -> int:
    """Join a row of units to the names above it. Returns the first line after the header."""
    below = layout.header_line + 1
    while not layout.lines[below] and below + 1 < len(layout.lines):
        below += 1
    units = split_line(layout.lines[below], layout.separator)
    if not _is_units(units) or len(units) != len(layout.headers):
        return layout.header_line + 1
    layout.headers = [
        f"{name} ({unit.strip('()[]')})" if unit.strip("-") else name
        for name, unit in zip(layout.headers, units, strict=True)
    ]
    return below + 1


def _collect_rows(layout: Layout, first: int, source: str) -> None:
    """Lines that look like any other row pass unexamined; the few others are read one by one."""
    lines, separator = layout.lines, layout.separator
    if separator == SPACES:
        lines[first:] = [" ".join(line.split()) for line in lines[first:]]
    above = [" ".join(split_line(line, separator)).strip() for line in lines[: layout.header_line]]
    layout.titles[layout.header_line] = next(filter(None, reversed(above)), "")
    header = split_line(lines[layout.header_line].lstrip("# "), separator)
    units = split_line(lines[first - 1], separator)
    top = (split_line(line, separator) for line in lines[first : first + _HEAD_LINES])
    usual = list(islice(filter(_has_values, top), _FEW_ROWS))
    start, title = first, ""
    for number in _unusual_lines(layout, first):
        layout.rows += range(start, number)
        start = number + 1
        if not re.search(r"\w", lines[number]) or _COMMENT.match(lines[number]):
            continue
        cells = _closed_cells(lines[number], separator, f"{source}, line {number + 1}")
        if cells == header:
            layout.titles[number] = title
        elif len(cells) == len(units) and units not in (header, cells) and _is_units(cells):
            raise InputError(
                f"{source}, line {number + 1} gives other units than line {first}. Convert every "
                "part of the file to the same units."
            )
        elif _is_row(cells, layout):
            _fit_row(layout, number, cells, source)
            layout.rows.append(number)
        elif all(map(MISSING.fullmatch, cells)):
            continue
        elif sum(map(bool, cells)) > 1 and _is_worded_row(
            cells, header, split_line(lines[number - 1], separator), usual
        ):
            layout.rows.append(number)
        elif _starts_other_table(layout, number, cells, source):
            layout.other_tables.append(number)
            return
        elif len(cells) == len(header) > 1 and all(cells) and not _is_units(cells):
            # A full line of words is a row, whose reader will say what is wrong with it.
            layout.rows.append(number)
        else:
            title = " ".join(cells).strip()
    layout.rows += range(start, len(lines))


def _unusual_lines(layout: Layout, first: int) -> list[int]:
    """Those with another number of cells, an open quotation or no value."""
    lines = layout.lines[first:]
    if not lines:
        return []
    text = np.frombuffer("\n".join([*lines, ""]).encode(errors="replace"), np.uint8)
    edges = np.r_[0, np.flatnonzero(text == ord("\n")) + 1]

    def count(mark: str) -> np.ndarray:
        return np.diff(np.flatnonzero(text == ord(mark)).searchsorted(edges))

    unusual = (count(layout.separator) != len(layout.headers) - 1) | (count('"') % 2 == 1)
    starts = text[edges[:-1] + (text[edges[:-1]] == ord('"'))]
    doubtful = np.flatnonzero((starts < ord("0")) | (starts > ord("9"))).tolist()
    has_number = re.compile(r"(?!#).*?\b\d").match
    header = layout.lines[layout.header_line]
    unusual[[n for n in doubtful if not has_number(lines[n]) or lines[n] == header]] = True
    return [first + number for number in np.flatnonzero(unusual).tolist()]


def _is_row(cells: list[str], layout: Layout) -> bool:
    """A note or a title may hold a date too, but has few cells and starts with a word."""
    filled = [cell for cell in cells if cell]
    if not _has_values(cells[:1] if layout.separator == SPACES else cells):
        return False
    return len(filled) > 1 or filled[0][0].isdigit() or len(layout.headers) == 1


def _starts_other_table(layout: Layout, number: int, cells: list[str], source: str) -> bool:
    names = sorted(cell.lower() for cell in cells if cell)
    if len(names) < 2 or layout.separator == SPACES or _is_units(cells):
        return False
    if names == sorted(name.lower() for name in layout.headers if name):
        raise InputError(
            f"{source}, line {number + 1} names the columns again, but differently. Give every "
            "part of the file the same header."
        )
    below = split_line("".join(layout.lines[number + 1 : number + 2]), layout.separator)
    same_rows = len(below) == len(layout.headers) and len(names) < len(layout.headers) - 1
    return len(below) == len(cells) and _has_values(below) and not same_rows


def _closed_cells(line: str, separator: str, where: str) -> list[str]:
    # A quotation that stays open swallows the cell that is added here.
    if line.count('"') % 2 and split_line(f"{line}{separator}end", separator)[-1] != "end":
        raise InputError(f"{where}: a quotation mark is never closed. Close it.")
    return split_line(line, separator)


def _fit_row(layout: Layout, number: int, cells: list[str], source: str) -> None:
    """Accept a row whose only extra or missing cells are blank ones, or repair a lost separator."""
    width = len(layout.headers)
    named = len(_without_trailing_blanks(layout.headers))
    if len(cells) >= named and len(_without_trailing_blanks(cells)) <= width:
        return
    parted = [
        part
        for cell in cells
        for part in (cell.split() if _NUMBERS_RUN_TOGETHER.fullmatch(cell) else [cell])
    ]
    if len(parted) != width:
        raise InputError(
            f"{source}, line {number + 1} has {len(cells)} cells, but the header on line "
            f"{layout.header_line + 1} has {named}. Repair or delete that line."
        )
    layout.lines[number] = layout.separator.join(parted)
    layout.notes.append(f"Line {number + 1} had lost a separator between two numbers.")
