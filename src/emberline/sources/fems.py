"""Hourly observations of US fire weather stations (RAWS), from the Forest Service's FEMS."""

import csv
import io
import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import pandas as pd

from emberline.sources.client import Client, Reply, SourceError, TryAgain

CREDIT = "Observations from the US Forest Service's Fire Environment Mapping System (FEMS)."
MOST_STATIONS_A_REQUEST = 20
TIME = "DateTime"
FIRST_HOUR = datetime(2005, 1, 1, tzinfo=UTC)
_NEEDED = {"StationId", TIME, "ObservationType"}
_STATIONS = (
    "query($returnAll:Boolean){stationMetaData(returnAll:$returnAll)"
    "{data{station_id station_name latitude longitude time_zone}}}"
)
# FEMS names only the standard times of the United States, so CST has one meaning here.
_HOURS_FROM_UTC = {
    "AST": -4, "EST": -5, "CST": -6, "MST": -7, "PST": -8, "AKST": -9, "HST": -10, "SST": -11,
    "CHST": 10,
}  # fmt: skip


class RawsStation(NamedTuple):
    id: int
    name: str
    latitude: float
    longitude: float
    utc_offset_h: int | None


def raws_stations(client: Client) -> list[RawsStation]:
    url = f"{client.services.fems_url}/graphql"

    def download() -> bytes:
        reply = client.json(url, post={"query": _STATIONS, "variables": {"returnAll": True}})
        try:
            stations = [
                RawsStation(
                    int(row["station_id"]),
                    client.excerpt(str(row["station_name"])),
                    float(row["latitude"]),
                    float(row["longitude"]),
                    _HOURS_FROM_UTC.get(str(row["time_zone"]).upper()),
                )
                for row in reply["data"]["stationMetaData"]["data"]
                if row["latitude"] is not None and row["longitude"] is not None
            ]
        except (KeyError, TypeError, ValueError):
            stations = []
        if not stations:
            raise SourceError(f"it lists no stations: {client.excerpt(json.dumps(reply))}")
        return json.dumps(stations).encode()

    body = client.remembered(url, download, name="FEMS's stations", fresh=timedelta(days=30))
    return [RawsStation(*row) for row in json.loads(body)]


def observations(
    client: Client, ids: Sequence[int], first: datetime, last: datetime
) -> dict[int, pd.DataFrame]:
    """Each station's rows from `first` to `last`, as FEMS's own text under its own headings.

    FEMS answers an unknown station, a dead hour and a future one with a blank row. Those go.
    """
    assert len(ids) <= MOST_STATIONS_A_REQUEST
    query = {
        "stationIds": ",".join(map(str, ids)),
        "startDate": f"{first.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "endDate": f"{last.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "dataFormat": "csv",
        "dataset": "observation",
    }
    reply = client.request(f"{client.services.fems_url}/download-weather", query, check=_check)
    table = pd.read_csv(io.BytesIO(reply.body), dtype=str, encoding_errors="replace")
    times = pd.to_datetime(table[TIME], format="ISO8601", utc=True, errors="coerce")
    table = table[(table["ObservationType"] == "O") & times.between(first, last)]
    numbers = pd.to_numeric(table["StationId"], errors="coerce")
    return {number: table[numbers == number] for number in ids}


def _check(reply: Reply) -> None:
    try:
        header, *rows = filter(
            None, csv.reader(io.StringIO(reply.body.decode("utf-8-sig", "replace")))
        )
    except (ValueError, csv.Error):
        header, rows = [], []
    if not {*header} >= _NEEDED or any(len(row) != len(header) for row in rows):
        raise TryAgain("sent something other than a whole table of weather")
