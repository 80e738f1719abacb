"""Options that several commands share, which reach a command as one value."""

import functools
import inspect
import re
from collections.abc import Callable, Collection
from typing import Any

from emberline.runtime.errors import InputError

Command = Callable[..., None]


def option_group(
    name: str, build: Callable[..., Any], without: Collection[str] = ()
) -> Callable[[Command], Command]:
    """Show Typer the parameters of `build` in place of `name`, which gets what `build` returns.

    Those in `without` keep their defaults. An outer group may supply a parameter of `build`.
    """
    options = {
        key: parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for key, parameter in inspect.signature(build).parameters.items()
        if key not in without
    }

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_group(**given: Any) -> None:
            value = _built(build, {key: given.pop(key) for key in options})
            command(**given, **{name: value})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != name]
        parameters = [*own, *options.values()]
        vars(with_group)["__signature__"] = inspect.Signature(parameters)
        with_group.__annotations__ = {p.name: p.annotation for p in parameters}
        return with_group

    return decorate


def pairs(
    flag: str, items: list[str] | None, example: str, may_be_empty: bool = False
) -> dict[str, str]:
    """The names and values of a repeatable NAME=VALUE option."""
    found = {}
    for item in items or []:
        name, equals, value = map(str.strip, item.partition("="))
        if not (name and equals and (value or may_be_empty)):
            raise InputError(f"{flag} '{item}' must be a name, = and a value, as in {example}.")
        found[name] = value
    return found


def _built(build: Callable[..., Any], given: dict[str, Any]) -> Any:
    from pydantic import ValidationError

    try:
        return build(**given)
    except ValidationError as error:
        fault = error.errors()[0]
        option = re.sub(r"_(deg|ms)$", "", str(fault["loc"][0])).replace("_", "-")
        raise InputError(f"--{option} cannot take {fault['input']!r}. {fault['msg']}.") from error
