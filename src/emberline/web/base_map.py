"""The online map that the page offers. The browser asks for its tiles, and the server never."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from emberline.runtime.errors import InputError

_URL, _CREDIT = "EMBERLINE_BASE_MAP_URL", "EMBERLINE_BASE_MAP_CREDIT"
_TILES = re.compile(r"(https?://[a-z0-9.-]+(?::\d+)?)/(?:[^\s{}]|\{(?:[xyz]|-y)\})+", re.IGNORECASE)


class BaseMap(NamedTuple):
    url: str
    origin: str
    credit: str
    links: Mapping[str, str]
    """Addresses that the provider asks for beside its credit, by their text."""


# As operations.osmfoundation.org/policies/tiles asks, with an address that users can replace.
_OPEN_STREET_MAP = BaseMap(
    "https://tile.openstreetmap.org/{z}/{x}/{y}.png",
    "https://tile.openstreetmap.org",
    "",
    {
        "© OpenStreetMap contributors": "https://www.openstreetmap.org/copyright",
        "Fix the map": "https://www.openstreetmap.org/fixthemap",
    },
)


def base_map_of(environment: Mapping[str, str]) -> BaseMap | None:
    url, credit = (environment.get(name, "").strip() for name in (_URL, _CREDIT))
    if url.lower() in ("", "none"):
        return None if url else _OPEN_STREET_MAP
    if not (found := _TILES.fullmatch(url)) or "{z}" not in url:
        raise InputError(
            f"{_URL} is no address of tiles. Write it like {_OPEN_STREET_MAP.url}, or none."
        )
    if not credit:
        raise InputError(f"{_URL} needs {_CREDIT}: the words that its provider asks a map to show.")
    return BaseMap(url, found[1], credit, {})
