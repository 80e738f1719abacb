"""How a message names a setting, and how each interface words that.

Errors and notes name a setting as the keyword that Python takes: `cell_size=`, or with a value,
`fuel='GR2'`. The command line shows those as its options, and the web page as its fields' labels.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Wording = Callable[[str], str]

_SETTING = re.compile(r"`([a-z][a-z0-9_]*)=('[^`\n]*'|[^`\s]*)`")
_wording: ContextVar[Wording] = ContextVar("wording", default=str)


class Doubt(str):
    """An assumption that drops the user's data or guesses its unit, and so is a warning too."""


class Control(str):
    """An assumption that tells of the analyst's own hand, and so stands on a briefing's front."""


def doubts_among(notes: Iterable[str]) -> list[str]:
    return [note for note in dict.fromkeys(notes) if isinstance(note, Doubt)]


def with_warnings(headline: str, warnings: Iterable[str]) -> str:
    return "\n".join([headline, *(f"Warning: {text}" for text in warnings)])


def named(setting: str) -> str:
    """A setting as a message names it."""
    return f"`{setting}=`"


def settings_in(message: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(found[1] for found in _SETTING.finditer(message)))


def as_options(message: str) -> str:
    """In the command line's terms."""

    def option(found: re.Match[str]) -> str:
        value = found[2] if " " in found[2] else found[2].strip("'")
        name = found[1].replace("_", "-")
        return {"True": f"--{name}", "False": f"--no-{name}"}.get(
            value, f"--{name} {value}".rstrip()
        )

    return _SETTING.sub(option, message)


def reworded(message: str, name: Callable[[str, str], str | None]) -> str:
    """With each setting as `name` gives it from its keyword and value, unless that is None."""
    return _SETTING.sub(lambda found: name(found[1], found[2].strip("'")) or found[0], message)


def worded(message: str) -> str:
    """In the terms of the interface that is in use."""
    return _wording.get()(message)


@contextmanager
def wording(terms: Wording) -> Iterator[None]:
    """Errors, reports and records of this block name settings in these `terms`."""
    token = _wording.set(terms)
    try:
        yield
    finally:
        _wording.reset(token)
