"""Time zones by name or offset, and clock times placed in them."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

import pandas as pd

from emberline.runtime.errors import InputError

# Abbreviations with one meaning. CST, BST and IST each have several.
ABBREVIATION_HOURS = {
    "z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3,
    "est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "akst": -9,
    "akdt": -8, "hst": -10, "awst": 8, "acst": 9.5, "acdt": 10.5, "aest": 10, "aedt": 11,
    "nzst": 12, "nzdt": 13,
}  # fmt: skip


def parse_zone(text: str) -> tzinfo:
    """'Europe/Lisbon', 'UTC', '-06:00', 'UTC+2' or 'PDT'."""
    name = text.strip().replace("−", "-").lower()
    offset = re.fullmatch(r"(?:utc|gmt)? ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", name)
    if offset:
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-size if offset[1] == "-" else size)
    # As a zone's name, CET keeps summer time.
    if name in ABBREVIATION_HOURS and name not in ("wet", "cet", "eet"):
        return timezone(timedelta(hours=ABBREVIATION_HOURS[name]))
    for known in available_timezones():
        if known.lower() == name:
            return ZoneInfo(known)
    raise InputError(
        f"'{text}' is no time zone. Give a name such as America/Denver, or an offset such as "
        "UTC-06:00."
    )


def standard_time(zone: tzinfo, when: pd.Timestamp) -> timezone:
    """The zone's offset without daylight saving."""
    seasons = [when.to_pydatetime().replace(month=month, day=1) for month in (1, 7)]
    return timezone(min(zone.utcoffset(day) or timedelta() for day in seasons))


def solar_zone(longitude_deg: float) -> timezone:
    """The whole hours from UTC that are nearest to the sun's time."""
    return timezone(timedelta(hours=round(((longitude_deg + 180.0) % 360.0 - 180.0) / 15.0)))


def place_in_zone(clock_times: pd.Series, zone: tzinfo, where: str) -> pd.Series:
    """Give clock times a zone. The hour that autumn repeats is told apart by the order of rows."""
    placed = clock_times.dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    doubtful = clock_times[placed.isna() & clock_times.notna()]
    if doubtful.empty:
        return placed
    skipped = doubtful.dt.tz_localize(zone, ambiguous=True, nonexistent="NaT").isna()
    if skipped.any():
        raise InputError(
            f"{where}: {doubtful[skipped].iloc[0]:%Y-%m-%d %H:%M} does not exist in {zone}, "
            "where the clocks went forward. If this clock keeps standard time all year, give "
            f"`timezone='{standard_time(zone, doubtful.iloc[0])}'`."
        )
    # Each time's first appearance is before the clocks went back, in a file that runs forward.
    summer = ~clock_times.duplicated(keep="first" if _runs_forward(clock_times) else "last")
    return clock_times.dt.tz_localize(zone, ambiguous=summer.to_numpy())


def _runs_forward(times: pd.Series) -> bool:
    known = times.dropna()
    return bool(known.iloc[0] <= known.iloc[-1])


def with_offsets(clock_times: pd.Series, offset_minutes: pd.Series) -> pd.Series:
    """Times that each state an offset, on the clock of the least of them: standard time."""
    offsets = (60 * offset_minutes.to_numpy(float)).round().astype("m8[s]")
    utc = pd.DatetimeIndex(clock_times.to_numpy() - offsets).tz_localize(UTC)
    zone = timezone(timedelta(minutes=float(offset_minutes.min())))
    return pd.Series(utc.tz_convert(zone), clock_times.index, name=clock_times.name)
