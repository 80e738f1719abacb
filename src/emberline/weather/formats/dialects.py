"""Tables that are known by their headers, and the units, heights and clocks that they imply."""

import re
from collections.abc import Callable
from datetime import timedelta, timezone

import pandas as pd

from emberline.runtime.display_units import FOOT_M
from emberline.runtime.errors import InputError
from emberline.weather.columns import evident_unit
from emberline.weather.formats.noaa import (
    SINCE_HOURLY_REPORT,
    unpack_ghcn_hourly,
    unpack_isd,
    unpack_lcd,
)
from emberline.weather.rain import PER_ROW, Counting
from emberline.weather.raw_table import RawTable
from emberline.weather.tables import Sheet, find_column, parse_numbers, parse_sheet
from emberline.weather.units import TWENTY_FEET_M, parse_height, plain

_US = {"temperature": "F", "wind": "mph", "rain": "in", "solar": "W/m2", "snow": "in"}
_METRIC = {"temperature": "C", "wind": "km/h", "rain": "mm", "solar": "W/m2"}
_SYNOPTIC_SET = re.compile(r"[_ ]set[_ ]1d?\b", re.IGNORECASE)


def as_listing(sheet: Sheet, source: str) -> RawTable:
    if len(sheet.frame.columns) == 1:
        raise InputError(
            f"{source} reads as one column, '{sheet.frame.columns[0][:80]}'. Weather needs a time "
            "and values, with commas, semicolons or tabs between them."
        )
    listing = RawTable(sheet.frame, source, notes=list(sheet.notes))
    listing.notes += [f"Another table, from line {n}, was not read." for n in sheet.other_tables]
    headers = {plain(header) for header in sheet.frame}
    _read_place(listing, sheet.preamble)
    titles = dict(sheet.titles)
    if len(set(titles.values())) > 1 and all(titles.values()):
        listing.parts = pd.Series(titles).reindex(sheet.frame.index, method="ffill")
    if any("utcoffsetseconds" in plain(line) for line in sheet.preamble):
        _open_meteo(listing, sheet.preamble)
    elif any(_SYNOPTIC_SET.search(header) for header in sheet.frame):
        _synoptic(listing)
    elif _is_firefamily(sheet, headers):
        _firefamily(listing)
    else:
        adapt = next((adapt for marks, adapt in _MARKS if headers >= set(marks.split())), None)
        if adapt:
            adapt(listing)
    return listing


def _name(listing: RawTable, **headers: str) -> None:
    """Map tidy names to the first of their space-separated headers that the file has."""
    for name, choices in headers.items():
        if header := find_column(listing.frame, choices.split()):
            listing.columns[name] = header


def _imply(listing: RawTable, kind: str, units: dict[str, str], wind_height_m: float) -> None:
    listing.units, listing.wind_height_m = dict(units), wind_height_m
    usual = ", ".join(units[quantity] for quantity in ("temperature", "wind", "rain"))
    listing.notes.append(f"Read as {kind}, whose units are {usual}.")


def _read_place(listing: RawTable, preamble: tuple[str, ...]) -> None:
    """Lines such as 'Latitude: 38.00' or '# ELEVATION [ft]: 2598' above the table."""
    text = "\n".join(preamble)
    number = r"[ \t]*[:=,;\t][ \t]*(-?\d+(?:\.\d+)?)(?=[,;\t ]*$| +Longitude)"
    flags = re.IGNORECASE | re.MULTILINE
    for name, limit in (("latitude", 90), ("longitude", 180)):
        match = re.search(name + number, text, flags)
        if match and 0 < abs(float(match[1])) <= limit:
            setattr(listing, name, float(match[1]))
    if match := re.search(r"elevation ?[(\[](ft|m)[)\]]" + number, text, flags):
        listing.elevation_m = float(match[2]) * (FOOT_M if match[1].lower() == "ft" else 1)


def _open_meteo(listing: RawTable, preamble: tuple[str, ...]) -> None:
    first = next(n for n, line in enumerate(preamble) if "utcoffsetseconds" in plain(line))
    # The model's wet hours count drizzle, and are twice a gauge's for the same rain.
    listing.columns["rain_hours"] = ""
    listing.rain_counting = PER_ROW
    places = parse_sheet([*preamble[first:], ""], listing.source).frame.rename(columns=plain)
    places = places.apply(pd.to_numeric, errors="coerce")
    if ids := find_column(listing.frame, ["location_id"]):
        _name(listing, station=ids)
        if "locationid" in places:
            rows = places.drop_duplicates("locationid").set_index("locationid")
            rows = rows.reindex(pd.to_numeric(listing.frame[ids], errors="coerce"))
            own = rows.filter(["latitude", "longitude"]).set_axis(listing.frame.index)
            listing.frame = listing.frame.assign(**own)
    facts = places.loc[:, places.nunique() == 1].iloc[0].dropna()
    listing.latitude, listing.longitude, listing.elevation_m = (
        float(facts[name]) if name in facts else None
        for name in ("latitude", "longitude", "elevation")
    )
    if abs(facts.get("utcoffsetseconds", 1e9)) < 86400:
        listing.zone = timezone(timedelta(seconds=float(facts["utcoffsetseconds"])))


def _synoptic(listing: RawTable) -> None:
    frame = listing.frame.dropna(axis="columns", how="all")
    # The measured set comes before the derived one, and keeps the plain name.
    short = pd.Series([_SYNOPTIC_SET.sub("", header) for header in frame], frame.columns)
    listing.frame = frame.rename(columns=short.drop_duplicates().to_dict())
    listing.date_order = "mdy"
    headers = {header.split(" (")[0].lower().replace(" ", "_"): header for header in listing.frame}
    if "precip_accum" in headers:
        listing.columns["rain_mm"] = headers["precip_accum"]
        listing.rain_counting = Counting("gauge")
    for name, hours in (("precip_accum_24_hour", 24.0), ("precip_accum_one_hour", 1.0)):
        if name in headers and listing.rain_counting is None:
            listing.columns["rain_mm"] = headers[name]
            listing.rain_window_h = pd.Series(hours, frame.index)
    if {"fuel_temp", "fuel_moisture"} & headers.keys():
        listing.wind_height_m = TWENTY_FEET_M
        listing.notes.append("A station with fuel sensors was taken for a RAWS, with 20 ft wind.")


def _is_firefamily(sheet: Sheet, headers: set[str]) -> bool:
    own_names = {"mnrh", "mxrh", "hrra", "solr", "vpdm", "vpda", "sflag", "fmh", "rndr"}
    titled = any(re.search("Fire ?Family", line) for line in sheet.preamble)
    padded = re.match("DATE {5,}", sheet.header_line) is not None
    return titled or padded or ("date" in headers and bool(headers & own_names))


def _firefamily(listing: RawTable) -> None:
    frame = listing.frame
    listing.date_order, listing.clock = "mdy", "standard"
    _name(listing, rain_mm="HrRa Rain", rain_hours="RnDr", tmean_c="AvgT", rh_mean_pct="AvRH")
    _name(listing, temperature_c="Temp", humidity_pct="RH", wind_from_deg="WAzi")
    if find_column(frame, ["Temp", "MaxT", "Rain", "HrRa", "Wind"]):
        _imply(listing, "a FireFamilyPlus listing", _US, TWENTY_FEET_M)
    if find_column(frame, ["HrRa"]):
        listing.frame = frame.rename(columns={find_column(frame, ["Rain"]): "running 24 h total"})
    else:
        listing.rain_window_h = pd.Series(24.0, frame.index)
    low, high = find_column(frame, ["MinT"]), find_column(frame, ["MaxT"])
    if low and high:
        lows, highs = (parse_numbers(frame[header], listing.source) for header in (low, high))
        if (unset := (lows == 0) & (highs > 60)).any():
            listing.frame[low] = lows.mask(unset)
            listing.notes.append(f"A minimum of 0 on {unset.sum()} warm days was read as missing.")


def _fw21(listing: RawTable) -> None:
    """FW21 and FEMS. US units win where both are given, and their wind is at 20 ft."""
    _name(
        listing,
        temperature_c="Temperature(F)",
        rain_mm="Precipitation(in)",
        wind_speed_ms="WindSpeed(mph)",
        gust_ms="GustSpeed(mph)",
    )
    in_mph = any("mph" in header.lower() for header in listing.frame)
    listing.wind_height_m = TWENTY_FEET_M if in_mph else 10
    if snow := find_column(listing.frame, ["SnowFlag"]):
        listing.frame[snow] = listing.frame[snow].astype(object).fillna(0).infer_objects()
    frame = listing.frame
    kind = find_column(frame, ["ObservationType"])
    when = find_column(frame, ["DateTime", "Date"])
    if kind and when:
        listing.rain_counting = PER_ROW
        keys = [
            frame[key] for key in (find_column(frame, ["StationName", "StationId"]), when) if key
        ]
        forecast = frame[kind] == "F"
        listing.frame = frame[~forecast | forecast.groupby(keys, dropna=False).transform("all")]


def _eccc(listing: RawTable) -> None:
    flags = [header for header in listing.frame if header.lower().endswith(" flag")]
    listing.frame = listing.frame.drop(columns=flags)
    listing.clock, listing.wind_height_m = "standard", 10


def _windninja_station(listing: RawTable) -> None:
    def only(start: str) -> str:
        header = next((h for h in listing.frame if plain(h).startswith(start)), "")
        values = listing.frame[header].dropna().unique() if header else []
        if len(values) != 1:
            raise InputError(
                f"{listing.source}: column '{header or start}' must hold one value throughout. "
                "Give each station and unit its own file."
            )
        return str(values[0])

    listing.units = {"wind": only("speedunits"), "temperature": only("temperatureunits")}
    listing.wind_height_m = parse_height(only("height") + only("heightunits"))
    if only("coordsys").upper() == "GEOGCS":
        names = {"latycoord": "latitude", "lonxcoord": "longitude"}
        listing.frame = listing.frame.rename(columns=lambda h: names.get(plain(h), h))


def _bom(listing: RawTable) -> None:
    _imply(listing, "the Bureau of Meteorology's daily observations", _METRIC, 10)
    listing.notes.append("The 3 pm readings stand for the midday observation.")


def _mesonet(listing: RawTable) -> None:
    _imply(listing, "Oklahoma Mesonet data", _METRIC | {"wind": "m/s"}, 10)
    _name(listing, wind_speed_ms="WSPD", temperature_c="TAIR", gust_ms="WMAX")
    listing.rain_counting = Counting("restart")


def _prometheus(listing: RawTable) -> None:
    _imply(listing, "a Prometheus weather stream", _METRIC, 10)
    listing.date_order = "dmy"


def _cffdrs(listing: RawTable) -> None:
    _imply(listing, "input to the cffdrs package", _METRIC, 10)


def _iowa_airports(listing: RawTable) -> None:
    _name(listing, rain_mm="p01i")
    listing.units, listing.rain_counting = {"rain": "in", "wind": "kn"}, SINCE_HOURLY_REPORT


def _nasa_power(listing: RawTable) -> None:
    _name(listing, tmean_c="T2M", rh_mean_pct="RH2M")


def _climate_data_online(listing: RawTable) -> None:
    """It comes in US or metric units and does not say which, but the temperatures can."""
    _name(listing, wind_speed_ms="AWND", snow_cm="SNWD")
    highs = parse_numbers(listing.frame[find_column(listing.frame, ["TMAX"])], listing.source)
    if evident_unit("temperature", highs) == "F":
        listing.units = dict(_US)
        listing.notes.append("The temperatures can only be °F, so rain is in inches, wind in mph.")


_MARKS: tuple[tuple[str, Callable[[RawTable], None]], ...] = (
    ("datetime windazimuthdegrees", _fw21),
    ("datetime temperaturef relativehumidity% precipitationin windspeedmph snowflag", _fw21),
    ("stationname observationtype", _fw21),
    ("climateid stationname", _eccc),
    ("radiusofinfluence height speed", _windninja_station),
    ("humidity3pm temp3pm rainfall", _bom),
    ("stid relh tair wspd", _mesonet),
    ("hourly hour temp rh wd ws precip", _prometheus),
    ("yr mon day temp rh ws prec", _cffdrs),
    ("year t2m", _nasa_power),
    ("station date wnd tmp dew", unpack_isd),
    ("temperature temperaturequalitycode", unpack_ghcn_hourly),
    ("date hourlydrybulbtemperature", unpack_lcd),
    ("valid p01i", _iowa_airports),
    ("station name date prcp tmax", _climate_data_online),
)
