"""A station's indices as a table, and what stood in for the weather that it lacks."""

import numpy as np
import pandas as pd

from emberline.danger.daily.days import stand_ins
from emberline.danger.daily.flags import Flag
from emberline.danger.daily.stations import StationRecord
from emberline.danger.indices import severe
from emberline.danger.indices.compute import (
    INDICES,
    USUAL_ANNUAL_RAIN_MM,
    compute_indices,
    flags_of,
    monthly_rain_mm,
)
from emberline.danger.indices.overwinter import Winters
from emberline.danger.indices.rows import day_rows, table_of
from emberline.danger.indices.running import HOUR_BY_HOUR, goes_by_hour, rate_hours
from emberline.danger.site import Site
from emberline.danger.systems import SYSTEMS
from emberline.runtime.errors import InputError


def index_table(record: StationRecord, site: Site) -> pd.DataFrame:
    """The site's system's indices by date, then classes, flags and the weather that was used."""
    return rate_record(record, site)[0]


def rate_record(
    record: StationRecord, site: Site, hourly: bool = False
) -> tuple[pd.DataFrame, list[str]]:
    """`index_table`, or else a row for every hour, and what the system had to assume."""
    days, dates = record.days(), pd.DatetimeIndex(record.table.index)
    system = SYSTEMS[site.system] if site.system else None
    if record.hours and site.system in HOUR_BY_HOUR:
        rated = rate_hours(record.hours, site)
        every_day = rated.days.reindex(dates).fillna({"flags": str(Flag.NO_WEATHER.name).lower()})
        table, notes = rated.hours if hourly else every_day, rated.notes
    elif not (goes_by_hour(site, None) or hourly):
        names = system.columns if system else tuple(INDICES)
        daily = compute_indices(days, site, INDICES.keys() & set(names))
        columns, notes = day_rows(days, dates, site, daily)
        table = table_of({n: columns[n] for n in names}, flags_of(days, site)[:, 0], days, dates)
    else:
        table = None
    if table is None:
        raise InputError(
            f"`hourly=True` needs hourly weather, and one of these as `system=`: "
            f"{', '.join(HOUR_BY_HOUR)}."
        )
    if site.overwinter:
        notes = [*notes, *Winters.of(days.bridged()).doubts(days)]
    if "erc" in table and not hourly:
        _add_sfdi(table)
    elif system and system.index == system.published.index:
        classes = system.published.class_of(table[system.index])
        table.insert(table.columns.get_loc("flags"), "class", classes)
    return table, notes


def _add_sfdi(table: pd.DataFrame) -> None:
    if "sfdi" not in table:
        both = table["erc"].to_numpy(), table["bi"].to_numpy()
        sfdi = severe.Climatology.of(*both).sfdi(*both)
        table.insert(table.columns.get_loc("flags"), "sfdi", sfdi)
    classes = severe.class_names(table["sfdi"].to_numpy())
    table.insert(table.columns.get_loc("flags"), "sfdi_class", classes)
    if table["sfdi"].count() < severe.SHORTEST_CLIMATOLOGY_DAYS:
        rated, short = table["sfdi"].notna(), " " + str(Flag.SHORT_CLIMATOLOGY.name).lower()
        table["sfdi_class"] = ""
        table.loc[rated, "flags"] = (table["flags"][rated] + short).str.strip()


def rules_applied(record: StationRecord, site: Site) -> list[str]:
    """What stood in for the things that this record lacks altogether."""
    if not record.has_weather:
        return []
    rules = stand_ins(record.table.dropna(axis=1, how="all").columns)
    needs_rain = not site.system or "kbdi" in SYSTEMS[site.system].columns
    if (
        needs_rain
        and site.annual_rain_mm is None
        and np.isnan(monthly_rain_mm(record.days())).any()
    ):
        rules.append(
            "KBDI needs the mean annual rain, and the record lacks some months, which are taken as "
            f"{USUAL_ANNUAL_RAIN_MM / 12:.0f} mm each. Give `annual_rain=`."
        )
    return rules
