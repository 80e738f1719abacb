"""NOAA's archives: the Integrated Surface Database, raw or as CSV, and GHCN-Daily's .dly."""

import re
from datetime import UTC

import numpy as np
import pandas as pd

from emberline.weather.formats.fixed_width import Records
from emberline.weather.listing import Listing
from emberline.weather.times import day_numbers
from emberline.weather.units import plain

# An ISD value, then its quality: 2, 3, 6 and 7 mark it as suspect or wrong.
_GOOD = "[^2367]"
_GHCN = {
    "TMAX": ("tmax_c", 0.1), "TMIN": ("tmin_c", 0.1), "TAVG": ("tmean_c", 0.1),
    "PRCP": ("rain_mm", 0.1), "AWND": ("wind_speed_ms", 0.1), "SNWD": ("snow_cm", 0.1),
    "RHAV": ("rh_mean_pct", 1), "RHMX": ("rh_max_pct", 1), "RHMN": ("rh_min_pct", 1),
}  # fmt: skip
ISD_RECORD = re.compile(r"\d{4}\w{6}\d{17}.[+-]\d{5}[+-]\d{6}.{64}")
GHCN_RECORD = re.compile(r"[A-Z]{2}\w{9}\d{6}[A-Z][A-Z\d]{3}[ \d-]{5}.{240}")


def read_isd(lines: list[str], source: str) -> Listing:
    records = Records(lines, source, 105, ISD_RECORD)
    whole = pd.Series([lines[line - 1] for line in records.lines], records.lines)
    frame = pd.DataFrame(
        {
            "STATION": records.text(5, 15),
            "DATE": records.text(16, 27),
            "LATITUDE": records.number(29, 34) / 1000,
            "LONGITUDE": records.number(35, 41) / 1000,
            "WND": records.text(61, 70),
            "TMP": records.text(88, 93),
            "DEW": records.text(94, 99),
            "AA1": whole.str.extract(r"^.{105}ADDAA1(.{8})")[0],
        }
    )
    listing = Listing(frame, source)
    unpack_isd(listing)
    return listing


def unpack_isd(listing: Listing) -> None:
    """Split the packed fields. Those of the CSV differ from the raw ones only by commas."""
    packed = listing.frame.rename(columns=lambda header: plain(header).upper())
    packed = packed.loc[:, ~packed.columns.duplicated()]

    def field(header: str, pattern: str, missing: int) -> pd.Series:
        if header not in packed:
            return pd.Series(np.nan, packed.index)
        cells = packed[header].astype(object)
        found = {cell: re.match(pattern, str(cell).replace(",", "")) for cell in cells.unique()}
        values = cells.map({cell: float(m[1]) if m else np.nan for cell, m in found.items()})
        return values.astype(float).replace(missing, np.nan)

    frame = packed.filter(["STATION", "DATE", "LATITUDE", "LONGITUDE"]).assign(
        temperature_c=field("TMP", rf"([+-]\d{{4}}){_GOOD}", 9999) / 10,
        dew_point_c=field("DEW", rf"([+-]\d{{4}}){_GOOD}", 9999) / 10,
        wind_from_deg=field("WND", rf"(\d{{3}}){_GOOD}", 999),
        wind_speed_ms=field("WND", rf".{{5}}(\d{{4}}){_GOOD}", 9999) / 10,
    )
    hours = field("AA1", r"(\d\d)", 99)
    rain = field("AA1", rf"\d\d(\d{{4}}).{_GOOD}", 9999).where(hours.notna()) / 10
    if rain.notna().any():
        frame["rain_mm"] = rain.fillna(0)
        listing.rain_window_h = hours.fillna(0)
        listing.notes.append("A report with no rain group was read as no rain.")
    # Several kinds of report can share a minute; daily summaries have no temperature or wind.
    frame = frame.dropna(subset=["temperature_c", "wind_speed_ms"], how="all")
    listing.frame = frame.drop_duplicates(["STATION", "DATE"])
    listing.zone, listing.wind_height_m = UTC, 10


def read_ghcn(lines: list[str], source: str) -> Listing:
    records = Records(lines, source, 269, GHCN_RECORD)
    station, element = records.text(1, 11), records.text(18, 21)
    year, month = records.number(12, 15).to_numpy(), records.number(16, 17).to_numpy()
    parts = []
    for day, first in enumerate(range(22, 269, 8), 1):
        # A quality flag means that the value failed a check.
        values = records.number(first, first + 4).where(records.among(first + 6, " "))
        days = day_numbers(year, month, np.full(len(year), float(day)))
        part = {"station": station, "day": days, "element": element, "value": values}
        parts.append(pd.DataFrame(part)[element.isin(_GHCN) & (values != -9999)].dropna())
    table = pd.concat(parts).pivot_table("value", ["station", "day"], "element", "first")
    frame = pd.DataFrame({_GHCN[code][0]: table[code] * _GHCN[code][1] for code in table})
    frame = frame.reset_index()
    frame["date"] = (frame.pop("day").to_numpy() * 86400).astype("M8[s]")
    return Listing(frame, source, numbered=False)
