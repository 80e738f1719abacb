"""Hourly weather from Open-Meteo: reanalysis for the past, and its forecast for the rest."""

import json
import threading
from collections.abc import Collection
from datetime import UTC, date, datetime, timedelta, tzinfo
from io import BytesIO
from typing import Any
from zoneinfo import ZoneInfo

import pandas as pd

from emberline.sources.area import Area
from emberline.sources.client import Client, Forbidden, SourceError
from emberline.sources.fetched import Credit, Fetched
from emberline.weather.zones import standard_time

CREDIT = Credit(
    "Open-Meteo",
    "Weather data by Open-Meteo.com. The history holds modified Copernicus Climate Change Service "
    "information (ERA5 and ERA5-Land).",
    "CC BY 4.0. The free service is for non-commercial use only.",
    "https://open-meteo.com/en/terms",
)
FILE = "weather.csv"
ONE_AT_A_TIME = threading.Lock()
"""The free service takes one request at a time."""
FIRST_DAY = date(1940, 1, 1)
FORECAST_DAYS = 16
# Each variable's tidy name, the unit that the reply must state, and the factor to ours.
_VARIABLES = {
    "temperature_2m": ("temperature_c", "°C", 1),
    "relative_humidity_2m": ("humidity_pct", "%", 1),
    "wind_speed_10m": ("wind_speed_ms", "m/s", 1),
    "wind_direction_10m": ("wind_from_deg", "°", 1),
    "precipitation": ("rain_mm", "mm", 1),
    "wind_gusts_10m": ("gust_ms", "m/s", 1),
    "shortwave_radiation": ("solar_wm2", "W/m²", 1),
    "cloud_cover": ("cloud_pct", "%", 1),
    "snow_depth": ("snow_cm", "m", 100),
}
ESSENTIAL = ["temperature_c", "humidity_pct", "wind_speed_ms", "wind_from_deg", "rain_mm"]
_ALL = [name for name, _, _ in _VARIABLES.values()]
_HISTORY_LAG_DAYS, _OVERLAP_DAYS, _DAYS_PER_CALL = 7, 7, 1830
_MOST_PAST_DAYS = 92
# The archive's default changes to another model in 2017, which would put a step in a long record.
_HISTORY_MODEL = "era5_seamless"
_ONE_DAY = timedelta(days=1)
_PLANS = (
    f"A key of Open-Meteo's Standard plan reaches back only {_MOST_PAST_DAYS} days. For more, use "
    "a Professional key or a station's file, or for non-commercial work unset "
    "EMBERLINE_OPEN_METEO_KEY."
)


class _NoArchive(SourceError):
    """The user's key does not open the archive, and the day is in no forecast."""


def fetch_weather(client: Client, area: Area, first: date, day: date, last: date) -> Fetched:
    """A tidy table from `first` to `last`, which must hold `day`, in local standard time."""
    addresses = client.services.history_url, client.services.forecast_url
    has_key, place = bool(client.services.open_meteo_key), f"{area.lon} {area.lat}"
    try:
        with ONE_AT_A_TIME:
            body = client.remembered(
                f"{addresses} {_HISTORY_MODEL} {has_key} {place} {first} {day} {last}",
                lambda: _download(client, area, first, day, last),
                name="The weather",
                fresh=timedelta(hours=1),
                settled=area.midnight(last + timedelta(days=_HISTORY_LAG_DAYS + 2)),
            )
    except _NoArchive as error:
        warning = f"The weather is left out: {str(error).rstrip('.')}. {_PLANS}"
        return Fetched(CREDIT, "No weather.", warnings=[warning])
    table = pd.read_csv(BytesIO(body))
    begins, ends = table["time"].iloc[[0, -1]]
    fetched = Fetched(CREDIT, f"Hourly weather from {begins} to {ends}.", {FILE: body})
    if gaps := table[ESSENTIAL].isna().any(axis=1).sum():
        fetched.warnings.append(f"The weather has {gaps:,} hours with a gap, which are left empty.")
    if ends[:10] < f"{last}":
        fetched.warnings.append(f"The weather ends on {ends[:10]}, before {last}.")
    if begins[:10] > f"{first}":
        fetched.warnings.append(
            f"The weather begins on {begins[:10]}, after {first}, so drought indices may be too "
            f"low. {_PLANS if has_key else ''}".rstrip()
        )
    return fetched


def renew_forecast(client: Client, area: Area, past_days: int) -> None:
    """Cache the last days as the model had them, and all its days ahead, once in an hour."""
    url, days = f"{client.services.forecast_url}/forecast", {"past_days": past_days}
    key = _forecast_key(client, area, past_days)
    if (entry := client.cache.read(key)) and datetime.now(UTC) - entry.stored < timedelta(hours=1):
        return
    with ONE_AT_A_TIME:
        reply = ask(client, area, url, days | {"forecast_days": FORECAST_DAYS})
    try:
        ZoneInfo(reply["timezone"])
        is_empty = hours_of(reply).dropna(subset=ESSENTIAL).empty
    except (KeyError, TypeError, ValueError):
        is_empty = True
    if is_empty:
        raise SourceError("its reply holds no hourly weather")
    client.cache.write(key, json.dumps(reply).encode())


def last_forecast(
    client: Client, area: Area, past_days: int
) -> tuple[pd.DataFrame, datetime] | None:
    """What `renew_forecast` last got, by the place's standard time, and when."""
    if not (entry := client.cache.read(_forecast_key(client, area, past_days))):
        return None
    reply = json.loads(entry.body)
    zone = _standard_zone(reply["timezone"], entry.stored.date())
    return hours_of(reply).tz_convert(zone), entry.stored


def _forecast_key(client: Client, area: Area, past_days: int) -> str:
    return f"{client.services.forecast_url} ahead {area.lon} {area.lat} {past_days}"


def zone_of(client: Client, area: Area) -> str:
    """The name of the place's time zone, such as Europe/Lisbon."""
    url, days = f"{client.services.forecast_url}/forecast", {"past_days": 0, "forecast_days": 1}

    def download() -> bytes:
        return ZoneInfo(ask(client, area, url, days, ESSENTIAL)["timezone"]).key.encode()

    return client.remembered(f"{url} zone {area.lon} {area.lat}", download).decode()


def _download(client: Client, area: Area, first: date, day: date, last: date) -> bytes:
    replies = _replies(client, area, first, day, last)
    table = pd.concat([hours_of(reply) for reply in replies]).groupby(level=0).first()
    table = table.tz_convert(_standard_zone(replies[0]["timezone"], day))
    table = table.loc[f"{first}" : f"{last}"]
    whole = table.dropna(subset=ESSENTIAL).index
    if day not in set(whole.date):
        raise SourceError(f"it has no weather for {day}")
    return as_csv(table.loc[whole[0] : whole[-1]].dropna(axis=1, how="all"), area)


def as_csv(table: pd.DataFrame, area: Area) -> bytes:
    table = table.round(2)
    table.index = pd.Index(
        [time.isoformat(timespec="minutes") for time in table.index], name="time"
    )
    table = table.assign(latitude=area.lat, longitude=area.lon)
    return str(table.to_csv(lineterminator="\n")).encode()


def _replies(client: Client, area: Area, first: date, day: date, last: date) -> list[Any]:
    """A day more at each end, since the service counts days on today's clock, not that day's."""
    today, replies, past_days = datetime.now(UTC).date(), [], 0
    archived = today - timedelta(days=_HISTORY_LAG_DAYS)
    start, end = max(first - _ONE_DAY, FIRST_DAY), min(last + _ONE_DAY, archived)
    if last >= archived:
        past_days = _HISTORY_LAG_DAYS + _OVERLAP_DAYS
    try:
        while start <= end:
            stop = min(start + timedelta(days=_DAYS_PER_CALL), end)
            days = {"start_date": f"{start}", "end_date": f"{stop}", "models": _HISTORY_MODEL}
            replies.append(ask(client, area, f"{client.services.history_url}/archive", days))
            start = stop + _ONE_DAY
    except Forbidden as error:
        # The free archive would answer, but whoever has a key may be bound to commercial terms.
        if not client.services.open_meteo_key:
            raise
        if (today - day).days >= _MOST_PAST_DAYS:
            raise _NoArchive(error) from None
        past_days = _MOST_PAST_DAYS
    if past_days:
        ahead = min(max((last - today).days + 3, 1), FORECAST_DAYS)
        around = {"past_days": past_days, "forecast_days": ahead}
        replies.append(ask(client, area, f"{client.services.forecast_url}/forecast", around))
    return replies


def ask(
    client: Client, area: Area, url: str, days: dict[str, Any], names: Collection[str] = _ALL
) -> Any:
    """The reply for the variables of these tidy `names`."""
    key = client.services.open_meteo_key
    query = {
        "latitude": f"{area.lat:.5f}",
        "longitude": f"{area.lon:.5f}",
        "hourly": ",".join(each for each in _VARIABLES if _VARIABLES[each][0] in names),
        "wind_speed_unit": "ms",
        "timezone": "auto",
        # Its clock times keep today's offset all year. Seconds since 1970 leave no doubt.
        "timeformat": "unixtime",
    }
    return client.json(url, query | days | ({"apikey": key} if key else {}))


def hours_of(
    reply: dict[str, Any], names: Collection[str] = _ALL, ending: str = ""
) -> pd.DataFrame:
    """A reply as a tidy table. The variables of an ensemble's member have an `ending`."""
    hourly, columns = reply["hourly"], {}
    times = pd.to_datetime(pd.array(hourly["time"], dtype="int64"), unit="s", utc=True)
    # In a zone such as India's, the values are those of whole UTC hours, and the stamps are not.
    times = times.ceil("h") if reply["utc_offset_seconds"] > 0 else times.floor("h")
    for variable, (name, unit, factor) in _VARIABLES.items():
        if name not in names:
            continue
        columns[name] = pd.Series(hourly[variable + ending], times, float) * factor
        stated = reply["hourly_units"][variable + ending]
        if stated != unit and columns[name].notna().any():
            raise SourceError(f"it gives {variable} in {stated!r}, not in {unit}")
    return pd.DataFrame(columns)


def _standard_zone(name: str, day: date) -> tzinfo:
    """Danger indices are read at noon by standard time."""
    return standard_time(ZoneInfo(name), pd.Timestamp(day))
