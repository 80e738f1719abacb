"""Why a request is not valid, in words."""

from collections.abc import Mapping, Sequence
from typing import Any

_A_TIME = "must be a time with its UTC offset, such as 2024-08-31T14:00-06:00"
_NEEDS = {
    "missing": "is missing",
    "greater_than": "must be above {gt:g}",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than": "must be below {lt:g}",
    "less_than_equal": "must be at most {le:g}",
    "float_parsing": "must be a number",
    "float_type": "must be a number",
    "finite_number": "must be a number",
    "int_parsing": "must be a whole number",
    "int_type": "must be a whole number",
    "int_from_float": "must be a whole number",
    "literal_error": "must be {expected}",
    "datetime_from_date_parsing": _A_TIME,
    "datetime_parsing": _A_TIME,
    "timezone_aware": _A_TIME,
    "too_long": "has {actual_length} values, and takes {max_length} at most",
}


def in_words(faults: Sequence[Mapping[str, Any]], skip: int = 0) -> str:
    """The field's path without its first `skip` parts, a colon, and the cause."""
    # Of a field that takes several forms, the one that the value came nearest to.
    fault = max(faults, key=lambda fault: len(fault["loc"]))
    path = [part for part in fault["loc"][skip:] if "[" not in str(part)]
    subject = f"Value {path.pop() + 1}" if path[1:] and isinstance(path[-1], int) else "This"
    if need := _NEEDS.get(fault["type"]):
        cause = f"{subject} {need.format_map(fault.get('ctx', {}))}"
    else:
        cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{'.'.join(map(str, path)) or 'The request'}: {cause}."
