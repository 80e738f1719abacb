"""Every service on one loopback server, each answering in its documented form."""

import json
import math
import re
import threading
from dataclasses import dataclass, field, fields
from datetime import UTC, date, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from zlib import crc32
from zoneinfo import ZoneInfo

import numpy as np

from emberline.sources.services import Services

from . import local_fems, local_overpass
from . import synthetic_earth as earth

FIRMS_KEY, EMAIL = "0123456789abcdefsecretkey", "ranger+fire@example.org"
STANDARD_KEY = "standard-plan-key"
_VIIRS = "bright_ti4,scan,track,acq_date,acq_time,satellite,confidence,version,bright_ti5,frp"
_MODIS = "brightness,scan,track,acq_date,acq_time,satellite,confidence,version,bright_t31,frp"


@dataclass
class Answer:
    """`cut` drops the connection half way, and `stall` never answers."""

    body: bytes | str | dict = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut: bool = False
    stall: bool = False


_ABSENT = Answer("<Error><Code>NoSuchKey</Code></Error>", 404)


def _degrees(text):
    return int(text[1:]) * (-1 if text[0] in "SW" else 1)


class LocalServices(ThreadingHTTPServer):
    """Tests set the attributes. `asked` lists each request's path, query and bytes sent."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.asked, self.faults, self.files, self.items = [], [], {}, []
        self.hotspots, self.perimeters, self.osm, self.osm_most = [], [], [], None
        self.raws = {}
        self.absent, self.unlisted = set(), set()
        self.dem_tile, self.cover_tile = earth.dem_tile, earth.cover_tile
        self.zone, self.landfire_north_of, self.firms_archived_to = (
            "Asia/Shanghai",
            -90,
            "2024-07-25",
        )
        self.stopped, self._job, self._polls = threading.Event(), {}, 0
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    def environment(self):
        names = [each.name for each in fields(Services) if each.name.endswith("_url")]
        return {f"EMBERLINE_{name.upper()}": f"{self.url}/{name[:-4]}" for name in names}

    def fail(self, text, fault, times=10**6):
        """Answer paths that hold `text` with `fault`: an `Answer`, or a change to the true one."""
        self.faults.append([text, fault, times])

    def requests_for(self, text):
        return [request for request in self.asked if text in request[0]]

    def add_scene(self, name, time, area, files, collection="sentinel-2-c1-l2a", **properties):
        self.files |= {f"/scenes/{name}/{key}.tif": body for key, body in files.items()}
        address = f"{self.url}/scenes/{name}"
        self.items.append(earth.scene_item(name, time, area, address, collection, **properties))

    def answer(self, path, query, byte_range):
        _, service, rest = path.split("/", 2)
        answer = self.files.get(path) or getattr(self, f"_{service}")(rest, query)
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        if byte_range and answer.status == 200:
            first, last = map(int, re.findall(r"\d+", byte_range))
            whole, part = answer.body, answer.body[first : last + 1]
            headers = {"Content-Range": f"bytes {first}-{first + len(part) - 1}/{len(whole)}"}
            answer = Answer(part, 206, headers | {"ETag": f'"{crc32(whole[:9999]):x}"'})
        for fault in self.faults:
            if fault[0] in path and fault[2]:
                fault[2] -= 1
                return fault[1](answer) if callable(fault[1]) else fault[1]
        return answer

    def handle_error(self, request, client_address):
        """A client that gives up on a reply is no error."""

    def _scenes(self, path, query):
        return _ABSENT

    def _dem(self, path, query, spacing=10):
        if path == "tileList.txt":
            listed = {"N00_00_E000_00", *self.absent} - {
                tile for size, tile in self.unlisted if size == spacing
            }
            return "\r\n".join(f"Copernicus_DSM_COG_{spacing}_{tile}_DEM" for tile in listed)
        name = rf"(Copernicus_DSM_COG_{spacing}_(([NS]\d\d)_00_([EW]\d{{3}})_00)_DEM)"
        tile = re.fullmatch(rf"{name}/\1\.tif", path)
        if not tile or tile[2] in self.absent or (spacing, tile[2]) in self.unlisted:
            return _ABSENT
        return self.dem_tile(_degrees(tile[3]), _degrees(tile[4]))

    def _dem_90(self, path, query):
        return self._dem(path, query, 30)

    def _worldcover(self, path, query):
        if path == "v100/2020/esa_worldcover_2020_grid.geojson":
            tile = {"properties": {"ll_tile": "N27E102"}, "geometry": {"type": "Polygon"}}
            return {"type": "FeatureCollection", "features": [tile]}
        name = r"ESA_WorldCover_10m_\2_\1_([NS]\d\d)([EW]\d{3})_Map.tif"
        tile = re.fullmatch(rf"(v100|v200)/(2020|2021)/map/{name}", path)
        if not tile or tile[3] + tile[4] in self.absent:
            return _ABSENT
        south, west = _degrees(tile[3]), _degrees(tile[4])
        return _ABSENT if south % 3 or west % 3 else self.cover_tile(south, west)

    def _stac(self, path, query):
        """Two items to a page, oldest first, and the next by POST, as stac-server links it."""
        first, last = query["datetime"].split("/")
        found = sorted(
            (item for item in self.items if item["collection"] in query["collections"]),
            key=lambda item: item["properties"]["datetime"],
        )
        found = [item for item in found if first <= item["properties"]["datetime"] <= last]
        start = int(query.get("next", 0))
        link = {"rel": "next", "method": "POST", "merge": False, "href": f"{self.url}/stac/{path}"}
        links = [link | {"body": query | {"next": f"{start + 2}"}}] * bool(found[start:])
        return {"type": "FeatureCollection", "features": found[start : start + 2], "links": links}

    def _landfire(self, path, query):
        if path == "products":
            where = {"conus": True, "ak": True, "hi": False, "prvi": False, "geoAreas": "All"}
            kinds = ("FBFM13", "FBFM40", "CC", "CH", "CBH", "CBD")
            names = [f"LF{year}_{kind}" for year in (2016, 2022, 2023, 2024) for kind in kinds]
            unfinished = [where | {"layerName": f"LF2025_{k}", "geoAreas": "SW"} for k in kinds]
            return {"products": [{"layerName": name, **where} for name in names] + unfinished}
        if path == "job/submit":
            if not query.get("Email"):
                lack = [{"parameter": "Email", "message": "Required"}]
                return Answer({"message": lack, "success": False}, 400)
            self._job, self._polls = query, 0
            return {"jobId": "1f0c", "status": "Pending"}
        if path == "job/status" and query["JobId"] == "1f0c":
            self._polls += 1
            state = {"jobId": "1f0c", "status": "Executing", "queuePosition": -1, "messages": []}
            done = {"status": "Succeeded", "outputFile": f"{self.url}/landfire/j1f0c.zip"}
            return state | done if self._polls > 2 else state
        layers, box = self._job["Layer_List"].split(";"), self._job["Area_of_Interest"].split(" ")
        return earth.landfire_zip(layers, [float(edge) for edge in box], self.landfire_north_of)

    def _history(self, path, query):
        first, last = (date.fromisoformat(query[name]) for name in ("start_date", "end_date"))
        assert query["models"] == "era5_seamless"
        if query.get("apikey") == STANDARD_KEY:
            reason = "This API endpoint requires the API Professional or Enterprise plan"
            return Answer({"error": True, "reason": reason}, 403)
        if path != "archive" or last > datetime.now(UTC).date():
            return Answer({"error": True, "reason": "'end_date' is out of allowed range"}, 400)
        return self._hours(query, first, last)

    def _forecast(self, path, query):
        today = datetime.now(ZoneInfo(self.zone)).date()
        past, ahead = int(query["past_days"]), int(query["forecast_days"])
        if path != "forecast" or past > 92 or ahead > 16:
            return Answer({"error": True, "reason": "Forecast days is invalid"}, 400)
        return self._hours(query, today - timedelta(past), today + timedelta(ahead - 1))

    def _ensemble(self, path, query):
        """Five members, cooler and calmer than the forecast, with nulls past the model's end."""
        if path != "ensemble" or query["models"] != "ecmwf_ifs025_ensemble":
            return Answer({"error": True, "reason": "Cannot initialize MultiDomains"}, 400)
        reply = self._forecast("forecast", query)
        hourly, units = reply["hourly"], reply["hourly_units"]
        for name in query["hourly"].split(","):
            usual = np.array(hourly[name])
            for member in range(5):
                values = {
                    "temperature_2m": usual - 3 + (member - 2),
                    "wind_speed_10m": usual / 2,
                    "wind_direction_10m": usual + 20 * (member - 2),
                }.get(name, usual)
                key = f"{name}_member{member:02}" if member else name
                hourly[key], units[key] = [*values.tolist()[:-9], *[None] * 9], units[name]
        return reply

    def _overpass(self, path, query):
        reply = local_overpass.interpret(query["data"], self.osm, self.osm_most)
        return reply if path == "interpreter" and reply else Answer("Error: parse error", 400)

    def _fems(self, path, query):
        """`raws` are `local_fems.Raws` by number."""
        if path == "graphql":
            return local_fems.metadata(self.raws, query)
        if len(query["stationIds"].split(",")) > 20:
            return Answer({"message": "Large requests must be sent as a POST HTTP Protocol"}, 400)
        return local_fems.weather(self.raws, query) if path == "download-weather" else _ABSENT

    def _hours(self, query, first, last):
        """Days begin by the offset that the zone has today, as on the real service."""
        assert (query["timezone"], query["timeformat"]) == ("auto", "unixtime")
        offset_s = int(datetime.now(ZoneInfo(self.zone)).utcoffset().total_seconds())
        start, stop = (86_400 * (day - date(1970, 1, 1)).days for day in (first, last))
        seconds = np.arange(start, stop + 86_400, 3600) - offset_s
        units, hourly = {"time": "unixtime"}, {"time": seconds.tolist()}
        # The values are read at whole UTC hours, whatever the stamps say.
        read_at = seconds + int(math.fmod(offset_s, 3600))
        for name in query["hourly"].split(","):
            unit, values = earth.hourly_weather(read_at, float(query["longitude"]))[name]
            if unit == "km/h" and query.get("wind_speed_unit") == "ms":
                unit, values = "m/s", values / 3.6
            units[name], hourly[name] = unit, values.round(2).tolist()
        place = {name: float(query[name]) for name in ("latitude", "longitude")}
        zone = {"utc_offset_seconds": offset_s, "timezone": self.zone}
        return place | zone | {"hourly_units": units, "hourly": hourly}

    def _firms(self, path, query):
        """`hotspots` are (satellite, longitude, latitude, time, type)."""
        if path.startswith("data/active_fire/"):
            satellite = {"MODIS": "MODIS", "SUOMI": "VIIRS_SNPP", "J1": "VIIRS_NOAA20"}
            name = satellite.get(path.split("/")[-1].split("_")[0], "VIIRS_NOAA21")
            return self._hotspot_table(name, "0", "9", False)
        _, kind, _, key, source, *rest = path.split("/")
        if key != FIRMS_KEY:
            return Answer(f"Invalid MAP_KEY {key}.", 400)
        changed = date.fromisoformat(self.firms_archived_to)
        spans = {"SP": ("2012-01-20", f"{changed}"), "NRT": (f"{changed + timedelta(1)}", "2099")}
        if kind == "data_availability":
            names = ("MODIS", "VIIRS_SNPP", "VIIRS_NOAA20")
            rows = [f"{name}_{k},{a},{b}\n" for name in names for k, (a, b) in spans.items()]
            return "data_id,min_date,max_date\n" + "".join(rows)
        if not 1 <= int(rest[1]) <= 5:
            return Answer("Invalid day range. Expects [1..5].", 400)
        satellite, _, product = source.rpartition("_")
        last = f"{date.fromisoformat(rest[2]) + timedelta(int(rest[1]) - 1)}"
        days = max(rest[2], spans[product][0]), min(last, spans[product][1])
        return self._hotspot_table(satellite, *days, product == "SP")

    def _hotspot_table(self, satellite, first, last, typed):
        lines = [f"latitude,longitude,{_MODIS if satellite == 'MODIS' else _VIIRS},daynight"]
        lines[0] += ",type" * typed
        for name, lon, lat, time, kind in self.hotspots:
            if name == satellite and first <= time[:10] <= last:
                clock = int(time[11:13] + time[14:16])
                row = f"{lat},{lon},340.1,0.4,0.4,{time[:10]},{clock},N,n,2,295.0,12.5,D"
                lines.append(row + f",{kind}" * typed)
        return "\n".join(lines) + "\n"

    def _wfigs(self, path, query):
        """Two rows to a page, whatever was asked for."""
        assert (query["f"], query["outSR"], query["orderByFields"]) == (
            "geojson",
            "4326",
            "OBJECTID",
        )
        rows = self.perimeters if path.startswith("WFIGS_Daily") else self.perimeters[:1]
        start = int(query["resultOffset"])
        more = {"properties": {"exceededTransferLimit": True}} if rows[start + 2 :] else {}
        return {"type": "FeatureCollection", "features": rows[start : start + 2], **more}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self._send(dict(parse_qsl(urlsplit(self.path).query)))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        is_form = self.headers["Content-Type"] == "application/x-www-form-urlencoded"
        self._send(dict(parse_qsl(body)) if is_form else json.loads(body))

    def log_message(self, *arguments):
        pass

    def _send(self, query):
        path = urlsplit(self.path).path
        answer = self.server.answer(path, query, self.headers.get("Range"))
        if "/overpass/" in path and self.headers.get("User-Agent", "python").startswith("python"):
            answer = Answer("Not Acceptable", 406)
        body = json.dumps(answer.body) if isinstance(answer.body, dict) else answer.body
        body = body.encode() if isinstance(body, str) else body
        self.server.asked.append((path, query, len(body)))
        self.close_connection = answer.cut or answer.stall
        if answer.stall:
            self.server.stopped.wait()
            return
        self.send_response(answer.status)
        for name, value in {"Content-Length": len(body), **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if answer.cut else body)
