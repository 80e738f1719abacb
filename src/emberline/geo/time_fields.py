"""Which of a feature's fields give its time."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from numpy.typing import NDArray

# In order of preference, in lower case and without separators. KML often has its time as a name.
_FIELDS = (
    *("time", "datetime", "timestamp", "begin", "polygondatetime", "polypolygondatetime"),
    *("polydatecurrent", "perimeterdatetime", "perdattime", "linedatetime", "date", "name"),
    *("acqdate", "acqtime"),
)
_CLOCK = r"\d\d?[:hu.]?\d\d(?::\d\d)?(?:\.\d+)?(?: ?[AaPp]\.?[Mm]\b\.?)?"
_ZONE = r" ?(?:(?:UTC|GMT)? ?[-+]\d\d?(?::?\d\d)?|Z|UTC|[A-Z]{2,3}T)\b"
_ONLY_A_CLOCK = re.compile(rf"{_CLOCK}(?:{_ZONE})?")
_DATED_NAME = re.compile(rf"\d{{4}}[-/]\d\d[-/]\d\d(?:[T_, ]+{_CLOCK}(?:{_ZONE})?(?!\w))?")
_MIDNIGHT = re.compile(r"[ T]00:00(:00(\.0+)?)?$")


def is_time_field(field: str) -> bool:
    return _plain(field) in _FIELDS


def times_as_text(fields: Mapping[str, NDArray[Any]], count: int) -> list[str | None]:
    """Each of `count` features' time as its file spells it, with date and clock joined."""
    columns = {_plain(name): fields[name].tolist() for name in fields if is_time_field(name)}
    time = cache(lambda *values: _time(dict(zip(columns, values, strict=True))))
    rows = zip(*(map(str, column) for column in columns.values()), strict=True)
    return [time(*row) for row in rows] if columns else [None] * count


def _plain(field: str) -> str:
    return re.sub(r"[\W_]", "", field.lower())


def _time(feature: dict[str, str]) -> str | None:
    texts = {name: re.sub(r"^(\d+)\.0$", r"\1", text.strip()) for name, text in feature.items()}
    texts = {name: text for name, text in texts.items() if text not in ("", "None", "nan")}
    if dated := _DATED_NAME.match(texts.pop("name", "")):
        texts["name"] = dated[0].replace("u", ":")
    if "acqdate" in texts:  # FIRMS gives a hotspot's time as hhmm in UTC.
        return f"{_MIDNIGHT.sub('', texts['acqdate'])} {texts.get('acqtime', '0').zfill(4)}Z"
    if _ONLY_A_CLOCK.fullmatch(texts.get("time", "")) and texts.keys() & {"date", "name"}:
        day = texts["name"][:10] if dated else _MIDNIGHT.sub("", texts["date"])
        return f"{day} {texts['time']}"
    return next((texts[name] for name in _FIELDS if name in texts), None)
