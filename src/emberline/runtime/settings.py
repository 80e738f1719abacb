"""A job's settings are stated once, as a pydantic model whose fields carry a `Setting`.

Nested, the model is the web API's request and the record in run.json. By their names alone, its
settings are the command line's options and the keywords of the functions at `emberline.`.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.fields import FieldInfo

from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import InMemory, as_source
from emberline.runtime.wording import named

Model = TypeVar("Model")

_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


class Settings(BaseModel):
    """A pydantic dataclass serves as well, where callers give values by position."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def from_typed(cls, given: dict[str, Any], others: Mapping[str, Any]) -> dict[str, Any]:
        """Interpret fields that bear on one another. `others` is all that was given, by name."""
        return given


@dataclass(frozen=True)
class Setting:
    """How users know a field. `form` shows what to type, such as FILE or LON,LAT."""

    help: str
    form: str | None = None
    name: str | None = None
    """If it is not the field's. `no_` before the name of a switch turns it off."""
    parse: Callable[[Any], Any] | None = None
    """From text to the field's value, or from a list of texts if the setting `repeats`."""
    repeats: bool = False
    is_argument: bool = False


@dataclass(frozen=True)
class Section:
    """The heading of a nested model's settings, in help and in the reference."""

    title: str


@dataclass(frozen=True)
class NamedSetting:
    name: str
    path: tuple[str, ...]
    field: FieldInfo
    setting: Setting
    section: str | None
    is_required: bool

    @property
    def is_negated(self) -> bool:
        return self.name == f"no_{self.path[-1]}"

    @property
    def help(self) -> str:
        usual, text = self.field.default, self.setting.help
        if type(usual) in (int, float, str) and "default" not in f"{text} {usual}".lower():
            text += f" Default: {usual:{'g' if isinstance(usual, float) else ''}}."
        return text + (" Repeatable." if self.setting.repeats else "")

    def admits(self, kind: type) -> bool:
        return kind in _types_in(self.field.annotation)

    def value(self, given: Any) -> Any:
        """What the field is given. A number is read as text, so that it needs any unit."""
        if self.is_negated:
            return not given
        parse = self.setting.parse
        if parse and self.setting.repeats:
            texts = [given] if isinstance(given, str) else given
            is_typed = isinstance(texts, list | tuple) and all(isinstance(t, str) for t in texts)
            return parse(texts) if is_typed else given
        if self.field.annotation in (str, str | None):  # Such as a CRS or a time zone.
            given = str(given)
        return parse(str(given)) if parse and isinstance(given, str | int | float) else given

    def with_sources(self, value: Any) -> Any:
        """Objects that stand in for files, each under the setting's name."""
        if not self.admits(InMemory):
            return value
        if not self.setting.repeats:
            return value if isinstance(value, str) else as_source(value, f"the given {self.name}")
        if isinstance(value, Mapping):
            return {key: as_source(part, f"the given {key}") for key, part in value.items()}
        parts = value if isinstance(value, list | tuple) else [value]
        return [as_source(part, f"the given {self.name}") for part in parts]


@cache
def named_settings(model: type) -> dict[str, NamedSetting]:
    """Those of the model and of the models nested in it."""
    found: dict[str, NamedSetting] = {}
    for each in _walk(model, (), None, is_needed=True):
        if found.setdefault(each.name, each) is not each:
            raise TypeError(f"Two settings of {model.__name__} are called {each.name}.")
    return found


def names_of(model: type) -> dict[str, str]:
    """How messages name each of the model's own fields."""
    own = (each for each in named_settings(model).values() if len(each.path) == 1)
    return {each.path[0]: named(each.name) for each in own}


def from_names(model: type[Model], given: Mapping[str, Any]) -> Model:
    """Build settings from their names, or their fields' own. None stands for the default."""
    by_name = named_settings(model)  # type: ignore[arg-type]
    values: dict[str, Any] = {}
    for name, value in given.items():
        each = by_name.get(name) or _by_field(name, by_name)
        value = value.item() if getattr(value, "shape", None) == () else value
        if value is None or (isinstance(value, str) and not value and not each.admits(Path)):
            continue
        if each.name in values:
            raise InputError(f"{named(name)} and {named(each.name)} are one setting. Give one.")
        values[each.name] = each.value(value) if name == each.name else value
    fields = {by_name[name].path: by_name[name].with_sources(v) for name, v in values.items()}
    names = {each.path: each.name for each in by_name.values()}
    built: Model = _built(model, (), fields, names, values)
    return built


def pairs(name: str, example: str, *, may_be_empty: bool = False) -> Callable[[list[str]], Any]:
    """Parses a setting that repeats as NAME=VALUE."""

    def parse(texts: list[str]) -> dict[str, str]:
        found = {}
        for text in texts:
            key, equals, value = map(str.strip, text.partition("="))
            if not (key and equals and (value or may_be_empty)):
                raise InputError(
                    f"{named(name)} '{text}' must be a name, = and a value, as in {example}."
                )
            found[key] = value
        return found

    return parse


def commas(text: str) -> list[str]:
    return text.split(",")


def _fields(model: type) -> dict[str, FieldInfo]:
    return getattr(model, "__pydantic_fields__", {})


def _types_in(annotation: Any) -> list[Any]:
    return [annotation, *(kind for part in get_args(annotation) for kind in _types_in(part))]


def _marked(field: FieldInfo, kind: type[Model]) -> Model | None:
    return next((mark for mark in reversed(field.metadata) if isinstance(mark, kind)), None)


def _nested(field: FieldInfo) -> type | None:
    if _marked(field, Setting):
        return None
    return next((kind for kind in _types_in(field.annotation) if _fields(kind)), None)


def _walk(
    model: type, above: tuple[str, ...], section: str | None, *, is_needed: bool
) -> Iterator[NamedSetting]:
    for key, field in _fields(model).items():
        path, heading = (*above, key), _marked(field, Section)
        title, is_required = (
            heading.title if heading else section,
            is_needed and field.is_required(),
        )
        if setting := _marked(field, Setting):
            yield NamedSetting(setting.name or key, path, field, setting, title, is_required)
        elif inner := _nested(field):
            yield from _walk(inner, path, title, is_needed=is_required)


def _by_field(name: str, by_name: Mapping[str, NamedSetting]) -> NamedSetting:
    matches = [each for each in by_name.values() if each.path[-1] == name]
    if len(matches) != 1:
        from difflib import get_close_matches

        close = get_close_matches(name, by_name, 1)
        hint = f"Did you mean {named(close[0])}?" if close else f"Give one of {', '.join(by_name)}."
        raise InputError(f"There is no setting {named(name)}. {hint}")
    return matches[0]


def _built(
    model: Any,
    above: tuple[str, ...],
    values: Mapping[tuple[str, ...], Any],
    names: Mapping[tuple[str, ...], str],
    others: Mapping[str, Any],
) -> Any:
    given = {}
    for key, field in _fields(model).items():
        path = (*above, key)
        if path in values:
            given[key] = values[path]
        elif (inner := _nested(field)) and (field.is_required() or _under(path, values)):
            given[key] = _built(inner, path, values, names, others)
    try:
        return model(**(model.from_typed(given, others) if hasattr(model, "from_typed") else given))
    except ValidationError as error:
        fault = error.errors()[0]
        if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
            raise cause from None
        path = (*above, *map(str, fault["loc"][:1]))
        setting = named(names.get(path, path[-1] if path else model.__name__))
        if fault["type"] != "missing" or fault["loc"][1:]:
            remedy = _range_of(_fields(model).get(path[-1])) or fault["msg"]
            raise InputError(f"{setting} cannot take {fault['input']!r}. {remedy}.") from None
        dependent = " and ".join(named(names[each]) for each in _under(above, values))
        raise InputError(
            f"{dependent} can only be given with {setting}."
            if above and dependent
            else f"Give {setting}."
        ) from None


def _range_of(field: FieldInfo | None) -> str:
    """Pydantic would name only the bound that was passed."""
    marks = field.metadata if field else ()
    bounds = [
        f"{word} {getattr(mark, key):,}"
        for key, word in _BOUNDS.items()
        for mark in marks
        if getattr(mark, key, None) is not None
    ]
    return f"Give a number that is {' and '.join(bounds)}" if len(bounds) > 1 else ""


def _under(path: tuple[str, ...], paths: Collection[tuple[str, ...]]) -> list[tuple[str, ...]]:
    return [each for each in paths if each[: len(path)] == path]
