"""FEMS's two endpoints, in the form of its recorded replies."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from . import synthetic_earth as earth

HEADINGS = (
    "StationName DateTime ObservationType Temperature(F) RelativeHumidity(%) Precipitation(in) "
    "WindSpeed(mph) WindAzimuth(degrees) GustSpeed(mph) GustAzimuth(degrees) SnowFlag "
    "SolarRadiation(W/m2) Tflag RHflag PCPflag WSflag WAflag SRflag GSflag GAflag StationId VPD(Pa)"
)
WARMER_C, WINDIER = 5, 1.5
"""Than the weather model of `synthetic_earth`."""


@dataclass
class Raws:
    """`changes` give an hour another temperature in °F, or with None, no observation."""

    name: str
    lon: float
    lat: float
    first: pd.Timestamp
    last: pd.Timestamp
    zone: str = "PST"
    changes: dict = field(default_factory=dict)


def metadata(stations, request):
    assert "stationMetaData(returnAll:$returnAll)" in request["query"]
    assert request["variables"] == {"returnAll": True}
    rows = [
        {"station_id": number, "station_name": each.name, "time_zone": each.zone}
        | {"latitude": each.lat, "longitude": each.lon}
        for number, each in stations.items()
    ]
    return {"data": {"stationMetaData": {"data": rows}}}


def weather(stations, query):
    """A station that is unknown, or has no hour in the window, gets a row of only its number."""
    assert (query["dataFormat"], query["dataset"]) == ("csv", "observation")
    first, last = (
        pd.to_datetime(query[name], format="%Y-%m-%dT%H:%M:%SZ", utc=True)
        for name in ("startDate", "endDate")
    )
    lines = [",".join(f'"{heading}"' for heading in HEADINGS.split())]
    for number in map(int, query["stationIds"].split(",")):
        each = stations.get(number)
        span = (max(first, each.first).ceil("h"), min(last, each.last)) if each else (last, first)
        lines += _rows(number, each, pd.date_range(*span, freq="h")) or [f'{"," * 20}"{number}",']
    return "\n".join(lines)


def _rows(number, station, times):
    if times.empty:
        return []
    seconds = times.as_unit("s").asi8
    model = {name: v for name, (_, v) in earth.hourly_weather(seconds, station.lon).items()}
    columns = [
        np.rint(1.8 * (model["temperature_2m"] + WARMER_C) + 32),
        model["relative_humidity_2m"],
        model["precipitation"] / 25,
        # At 20 ft, and never quite steady.
        np.rint(WINDIER * model["wind_speed_10m"] / 1.609 / 1.15)
        + np.resize([-1, 0, 1], len(times)),
        model["shortwave_radiation"].round(),
    ]
    rows = []
    stamps = np.char.add(times.tz_localize(None).to_numpy("M8[s]").astype(str), "Z")
    for stamp, (warmth, humidity, rain, wind, sun) in zip(
        stamps, np.transpose(columns), strict=True
    ):
        warmth, start = station.changes.get(stamp, warmth), f'"{station.name}","{stamp}"'
        if warmth is None:
            rows.append(f"{start}{',' * 19}{number},")
        else:
            values = f"{warmth:g},{humidity:g},{rain:g},{wind:g},225,30,220,0,{sun:g}"
            rows.append(f'{start},"O",{values}{"," * 9}{number},900')
    return rows
