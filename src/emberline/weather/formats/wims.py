"""The NWCG's observation formats of 2013 (FW13) and 1998 (FW9)."""

import re

import numpy as np
import pandas as pd

from emberline.weather.formats.fixed_width import Records
from emberline.weather.humidity import humidity_from_dew_point, humidity_from_wet_bulb
from emberline.weather.raw_table import RawTable
from emberline.weather.times import times_from_parts
from emberline.weather.units import TWENTY_FEET_M, TWENTY_FEET_TO_10_M, conversion

_LETTERS = {"R": 0, "O": 1, "X": 2, "F": 3}  # which of two records of one time is kept

RECORD = re.compile(r"W(13|98).{6}\d{8}.{46}")


def read_records(lines: list[str], source: str) -> RawTable:
    records = Records(lines, source, 75, RECORD)
    code = records.number(63, 63)
    metric, hourly_rain = code.isin([2, 4]), code.isin([3, 4])
    newer = records.among(2, "1")

    def celsius(first: int, last: int) -> pd.Series:
        values = records.number(first, last)
        return values.where(metric, (values - 32) / 1.8)

    # Metric wind is at 10 m. Among US records it is taken to 20 ft, to be raised with theirs.
    from_kmh = conversion("wind", "km/h")[1] / (1 if metric.all() else TWENTY_FEET_TO_10_M)
    to_ms = np.where(metric, from_kmh, conversion("wind", "mph")[1])
    rain = records.number(52, 56).fillna(0)
    rain = rain.mask(rain == np.where(metric, 1, 5), 0) * np.where(metric, 1, 0.0254)  # a trace
    frame = pd.DataFrame(
        {
            "station": records.text(4, 9),
            "time": _times(records),
            "temperature_c": celsius(24, 26),
            "humidity_pct": _humidity(records, celsius(24, 26), celsius(27, 29)),
            "wind_from_deg": records.number(30, 32).replace(0, np.nan),
            "wind_speed_ms": records.number(33, 35) * to_ms,
            "tmax_c": celsius(38, 40),
            "tmin_c": celsius(41, 43),
            "rh_max_pct": records.number(44, 46),
            "rh_min_pct": records.number(47, 49),
            "rain_hours": records.number(50, 51),
            "rain_mm": rain,
            "state_of_weather": records.number(23, 23),
            "fuel_moisture_10h_pct": records.number(36, 37),
        }
    )
    if newer.all():
        frame["solar_wm2"] = records.number(65, 68)
        frame["gust_ms"] = records.number(72, 74) * to_ms
        frame["snow_flag"] = records.among(75, "Y1").astype(float).where(~records.among(75, " "))
    if records.among(22, "F").any():
        frame["ObservationType"] = records.text(22, 22)
    listing = RawTable(_one_per_time(frame, records), source, clock="standard")
    listing.wind_height_m = 10 if metric.all() else TWENTY_FEET_M
    listing.rain_window_h = pd.Series(np.where(hourly_rain, 0.0, 24.0), frame.index)
    if code.isna().any():
        listing.notes.append("Records with no unit code in column 63 were read in US units.")
    if records.among(62, "1").any():
        listing.notes.append("Humidity was computed from the wet bulb at sea-level pressure.")
    return listing


def _times(records: Records) -> pd.Series:
    fields = ((10, 13), (14, 15), (16, 17), (18, 21))
    year, month, day, hhmm = (records.number(*field) for field in fields)
    return times_from_parts(year, month, day, hhmm, records.source)


def _humidity(records: Records, dry_c: pd.Series, moist_c: pd.Series) -> pd.Series:
    humidity = records.number(27, 29)
    humidity = humidity.mask(records.among(62, "1"), humidity_from_wet_bulb(dry_c, moist_c))
    return humidity.mask(records.among(62, "3"), humidity_from_dew_point(dry_c, moist_c))


def _one_per_time(frame: pd.DataFrame, records: Records) -> pd.DataFrame:
    if frame["time"].is_unique:
        return frame
    rank = records.text(22, 22).map(_LETTERS).fillna(2)
    return frame[rank == rank.groupby([frame["station"], frame["time"]]).transform("min")]
