"""Tables whose rows may hold no number, such as a list of names and addresses.

Nothing in such rows tells them from a header or a title, so the header is known by its names. No
message quotes a cell, since an address may hold a password.
"""

from collections.abc import Callable, Sequence
from itertools import islice, product
from pathlib import Path

from emberline.runtime.errors import InputError
from emberline.weather.tables import read_lines
from emberline.weather.tables.layout import split_line

_MOST_TITLES = 50


def read_worded_rows(
    path: Path, columns: Sequence[str], needed: Sequence[str], column_of: Callable[[str], str]
) -> dict[int, dict[str, str]]:
    """By line, the cells of `columns`, blank where absent. `column_of` gives a header's column."""
    lines = {
        number: line
        for number, line in enumerate(read_lines(path, errors="strict"), start=1)
        if line.strip(',;|\t\r "') and not line.startswith("#")
    }
    for first, separator in product(islice(lines, _MOST_TITLES), ",;\t|"):
        if {*needed} <= {*(names := [*map(column_of, split_line(lines[first], separator))])}:
            break
    else:
        wanted = " and ".join(f"`{name}`" for name in needed)
        raise InputError(f"{path} needs a header with {wanted}, and rows under it.")
    if twice := [name for name in columns if names.count(name) > 1]:
        raise InputError(f"{path} has two columns for `{twice[0]}`. Keep one.")
    rows = {}
    for number, line in lines.items():
        cells = split_line(line, separator)
        if number > first and [*map(column_of, cells)] != names:
            if any(cells[len(names) :]):
                raise InputError(
                    f"Line {number} of {path} has more cells than the header. Put quotation marks "
                    f"round a cell that holds '{separator}'."
                )
            given = dict(zip(names, cells, strict=False))
            rows[number] = {name: given.get(name, "") for name in columns}
    return rows
