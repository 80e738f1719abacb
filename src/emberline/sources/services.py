"""Where each service is, and the user's keys. Every one is a setting."""

import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import platformdirs

from emberline.runtime.errors import InputError


@dataclass(frozen=True)
class Services:
    """The environment variable of a setting is its name in capitals, after `EMBERLINE_`."""

    dem_url: str = "https://copernicus-dem-30m.s3.amazonaws.com"
    dem_90_url: str = "https://copernicus-dem-90m.s3.amazonaws.com"
    worldcover_url: str = "https://esa-worldcover.s3.eu-central-1.amazonaws.com"
    stac_url: str = "https://earth-search.aws.element84.com/v1"
    landfire_url: str = "https://lfps.usgs.gov/api"
    forecast_url: str = "https://api.open-meteo.com/v1"
    history_url: str = "https://archive-api.open-meteo.com/v1"
    ensemble_url: str = "https://ensemble-api.open-meteo.com/v1"
    firms_url: str = "https://firms.modaps.eosdis.nasa.gov"
    wfigs_url: str = "https://services3.arcgis.com/T4QMspbfLg3qTGWY/arcgis/rest/services"
    overpass_url: str = "https://overpass-api.de/api"
    fems_url: str = "https://fems.fs2c.usda.gov/api/climatology"
    firms_key: str = field(default="", repr=False)
    open_meteo_key: str = field(default="", repr=False)
    landfire_email: str = field(default="", repr=False)
    cache: Path = field(default_factory=lambda: platformdirs.user_cache_path("emberline"))
    timeout_s: float = 60.0
    """How long a server may be silent."""

    @classmethod
    def from_environment(cls) -> Self:
        given: dict[str, Any] = {}
        for setting in fields(cls):
            variable = f"EMBERLINE_{setting.name.upper()}"
            if text := os.environ.get(variable, "").strip():
                given[setting.name] = _parsed(variable, text)
        return cls(**given)

    @property
    def secrets(self) -> list[str]:
        """What must appear in no message, log or file."""
        addresses = [getattr(self, each.name) for each in fields(self) if each.name[-4:] == "_url"]
        passwords = [urlsplit(address).password for address in addresses]
        keys = [self.firms_key, self.open_meteo_key, self.landfire_email]
        return [secret for secret in [*keys, *passwords] if secret]


def _parsed(variable: str, text: str) -> str | Path | float:
    if variable.endswith("_URL"):
        if not text.lower().startswith(("http://", "https://")):
            raise InputError(f"{variable} is not a web address. Begin it with https://.")
        return text.rstrip("/")
    if variable.endswith("_S"):
        if not text.replace(".", "", 1).isdecimal() or not float(text):
            raise InputError(f"{variable} is {text!r}. Give a number of seconds, such as 60.")
        return float(text)
    return Path(text).expanduser() if variable.endswith("_CACHE") else text
