"""What the server fetches and keeps, against loopback copies of the services."""

import pandas as pd

from ..sources.conftest import services, waits  # noqa: F401 (fixtures)
from ..sources.local_fems import Raws
from .serving import as_0_2_0_left_it


def test_an_uploaded_tables_history_outlives_it(client, workspace, services):  # noqa: F811
    now = pd.Timestamp.now("UTC").floor("h")
    services.zone = "America/Los_Angeles"
    services.raws = {40615: Raws("WHITMORE", -121.9, 40.62, now - pd.Timedelta(days=20), now)}
    table = b"station,latitude,longitude,weather\nWhitmore,40.62,-121.9,"
    stored = client.upload({"ours.csv": table}).json()
    made = client.work("outlooks", {"stations": stored["main"], "history_years": 1})
    days = pd.read_csv(workspace / made["table"])
    assert days["class"].notna().all() and days["date"][1] == made["today"]
    client.delete("/api/kept", params={"path": stored["folder"], "anyway": True})
    assert list(workspace.glob("station-history/*/*.csv"))
    assert client.ask("files")["tables"] == []


def test_a_fetched_place_is_named_by_where_it_is(client, workspace):
    place = {"lon": 102.25, "lat": 27.83, "size_km": 1, "day": "2024-07-24", "only": ["dem"]}
    client.work("fetch", place)
    title = client.ask("kept")[0]["title"]
    as_0_2_0_left_it(workspace)
    (kept,) = client.ask("kept")
    assert (kept["kind"], kept["title"], title) == ("place", *["Around 102.250, 27.830"] * 2)
    assert client.ask("landscapes/at", lon=102.25, lat=27.83) == [kept["path"]]
    assert client.delete("/api/kept", params={"path": kept["path"]}).status_code == 204
    assert not list(workspace.glob("places/*"))
