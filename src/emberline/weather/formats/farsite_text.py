"""What all of FARSITE's text files share: lines of fields, and the switches of an inputs file."""

import re
from collections.abc import Iterable

Lines = dict[int, list[str]]
"""The fields of each line that has any, by its number from 1."""


def split_lines(lines: Iterable[str]) -> Lines:
    return {number: fields for number, fields in enumerate(map(_fields, lines), 1) if fields}


def _fields(line: str) -> list[str]:
    """Commas separate fields, unless something else does: then they are decimal marks."""
    line = " ".join(line.partition("#")[0].replace('"', "").replace("−", "-").split())
    if re.match(r"\d+ ?[; ] ?[^, ]", line):
        return [field.strip(",").replace(",", ".") for field in re.findall(r"[^;\s]+", line)]
    return re.findall(r"[^,;\s]+", re.sub(r"^([A-Za-z]\w*) ?:", r"\1: ", line))


def switch(lines: Lines, name: str) -> str | None:
    """The value on a line such as `RAWS_UNITS: English`, in lower case."""
    found = (fields for fields in lines.values() if fields[0].upper() == f"{name}:")
    return next(("".join(fields[1:2]).lower() for fields in found), None)


def block(lines: Lines, name: str) -> Lines:
    """The lines from the switch `name` to the next switch. All of them if there is no such one."""
    if switch(lines, name) is None:
        return lines
    rows: Lines = {}
    inside = False
    for number, fields in lines.items():
        if fields[0].endswith(":"):
            # A block's own switches, such as its units, may come before its rows.
            inside = fields[0].upper() == f"{name}:" or (inside and not rows)
        elif inside:
            rows[number] = fields
    return rows
