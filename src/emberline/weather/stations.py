"""Which station each row of a weather file belongs to, and where that station is."""

import re
import unicodedata

import numpy as np
import pandas as pd

from emberline.runtime.errors import InputError
from emberline.weather.raw_table import RawTable
from emberline.weather.readings import StationPlace
from emberline.weather.tables import find_column
from emberline.weather.tables.limits import MOST_STATIONS
from emberline.weather.units import plain

_STATION_HEADERS = (
    "station", "station id", "stid", "stn", "station name", "station number", "site", "site id",
    "location", "area", "region", "id",
)  # fmt: skip
_OWNER, _DEGREES = "(station|stn|site)?", "(decimal|deg|degrees|dd|wgs84|[nexy]|north|east)*"
_PLACE_HEADERS = {
    "latitude": (f"{_OWNER}lat(itude?|itudine)?{_DEGREES}|(geo)?breite", 90),
    "longitude": (f"{_OWNER}(lon|lng|long|longitude?|longitudine){_DEGREES}|(geo)?laenge", 360),
    "elevation_m": ("(elevation|altitude)m", 9000),
}


def name_parts(listing: RawTable, mapped: dict[str, str], times: pd.Series) -> None:
    """Titled parts of a file that cover the same times are stations."""
    if times.dropna().duplicated().any() and not find_column(listing.frame, _STATION_HEADERS):
        listing.frame = listing.frame.assign(station=listing.parts)
        mapped["station"] = "station"


def station_header(listing: RawTable, mapped: dict[str, str], wanted: str | None) -> str:
    """The column that names stations, or ''. Rows of stations that are not wanted are dropped."""
    frame = listing.frame
    header = mapped.get("station")
    if header is None:
        found = filter(None, (find_column(frame, [name]) for name in _STATION_HEADERS))
        # A column of row numbers or burnt areas has nearly as many values as rows.
        header = next((h for h in found if _names_stations(frame[h])), "")
    if wanted is None:
        if header and (count := frame[header].nunique()) > MOST_STATIONS:
            raise InputError(
                f"{listing.source}: column '{header}' names {count:,} stations, and the limit is "
                f"{MOST_STATIONS:,}. Pick one with `station=`, or give `column='station='` if "
                "these are no stations."
            )
        return header
    if not header:
        raise InputError(
            f"{listing.source} names no stations, so `station=` cannot pick one. Name their "
            "column with `column='station=HEADER'`."
        )
    names = station_names(frame[header])
    chosen = name_keys(names) == name_key(wanted)
    if not chosen.any() and listing.parts is not None:
        chosen = name_keys(names).str.startswith(name_key(wanted))
    if not chosen.any():
        some = ", ".join(names.dropna().unique()[:20])
        raise InputError(f"{listing.source} has no station '{wanted}'. It has: {some}.")
    if not chosen.all():  # The lines above the table place only one of its stations.
        listing.latitude = listing.longitude = listing.elevation_m = None
    listing.frame = frame[chosen]
    return header


def station_names(cells: pd.Series) -> pd.Series:
    """A name holds for the empty cells below it, and keeps its first spelling."""
    codes, written = pd.factorize(cells.ffill().fillna(""))
    names = [unicodedata.normalize("NFC", " ".join(str(name).split())) for name in written]
    first = {name.casefold(): name for name in reversed(names)}
    spelt = np.array([first[name.casefold()] for name in names], object)
    return pd.Series(spelt[codes], cells.index, str)


def name_key(text: str) -> str:
    """Equal for two spellings of a name: in any case and spacing, or as a spreadsheet's number."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    text = text.removesuffix(".0").rstrip(".")
    return text.lstrip("0") or text[:1]


def name_keys(cells: pd.Series) -> pd.Series:
    return cells.map({cell: name_key(cell) for cell in cells.dropna().unique()})


def _names_stations(cells: pd.Series) -> bool:
    names = cells.dropna().unique()
    if str(cells.name).lower() not in ("area", "id"):
        return len(names) > 0
    numbers = pd.to_numeric(pd.Series(names), errors="coerce")
    if str(cells.name).lower() == "area":
        return bool(numbers.isna().any())
    return 0 < len(names) <= max(1, len(cells) // 2)


def one_place(listing: RawTable, mapped: dict[str, str], key: str) -> float | None:
    """The `latitude`, `longitude` or `elevation_m` that a file gives for its one station."""
    stated: float | None = getattr(listing, key)
    if stated is not None and key not in mapped:
        return stated
    if not _place_header(listing, mapped, key):
        return None
    values = _place_column(listing, mapped, key).dropna()
    steady = len(values) and np.ptp(values) <= _PLACE_HEADERS[key][1] / 1000
    return float(values.iloc[-1]) if steady and values.iloc[0] else None


def station_places(
    listing: RawTable, mapped: dict[str, str], names: pd.Series, offsets: pd.Series
) -> dict[str, StationPlace]:
    parts = [
        _place_column(listing, mapped, key).groupby(names).median()
        for key in ("latitude", "longitude")
    ]
    table = pd.concat([*parts, offsets.groupby(names).min()], axis=1)
    return {
        name: StationPlace(*(None if np.isnan(value) else value for value in values))
        for name, values in zip(table.index, table.to_numpy(float).tolist(), strict=True)
    }


def _place_header(listing: RawTable, mapped: dict[str, str], key: str) -> str:
    found = (each for each in listing.frame if re.fullmatch(_PLACE_HEADERS[key][0], plain(each)))
    return mapped.get(key, next(found, ""))


def _place_column(listing: RawTable, mapped: dict[str, str], key: str) -> pd.Series:
    frame, limit = listing.frame, _PLACE_HEADERS[key][1]
    if not (header := _place_header(listing, mapped, key)):
        return pd.Series(np.nan, frame.index)
    values = pd.to_numeric(frame[header], errors="coerce").astype(float)
    values = values.where(values.abs() <= limit)
    if key in mapped and values.isna().all():
        raise InputError(
            f"{listing.source}: '{header}' holds no {key}. Write it in decimal degrees, such as "
            "-33.9."
        )
    return values
