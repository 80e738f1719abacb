"""Every index, from daily weather by day and place."""

from collections.abc import Collection
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from emberline.behaviour.fwi import FwiSeries, daily_severity_rating, fwi_at_places
from emberline.danger.daily.days import Days
from emberline.danger.daily.flags import Flag
from emberline.danger.fuel_models import FUEL_MODELS
from emberline.danger.indices import drought, ratings, severe
from emberline.danger.indices.dead_fuel import dead_fuel
from emberline.danger.indices.live_fuel import growing_season_index, live_moisture
from emberline.danger.indices.overwinter import Winters, overwinter
from emberline.danger.site import Site
from emberline.danger.systems import SYSTEMS
from emberline.runtime.arrays import Floats
from emberline.runtime.display_units import MPH_MS
from emberline.runtime.errors import InputError
from emberline.weather.units import TWENTY_FEET_TO_10_M

# Name -> description and unit, in the order of the output.
INDICES = {
    "fm1": ("1-hour dead fuel moisture", "%"),
    "fm10": ("10-hour dead fuel moisture", "%"),
    "fm100": ("100-hour dead fuel moisture", "%"),
    "fm1000": ("1000-hour dead fuel moisture", "%"),
    "kbdi": ("Keetch-Byram Drought Index", "0.01 in"),
    "erc": ("Energy Release Component", "1"),
    "bi": ("Burning Index", "1"),
    "sfdi": ("Severe Fire Danger Index, a percentile", "%"),
    "ffmc": ("Fine Fuel Moisture Code", "1"),
    "dmc": ("Duff Moisture Code", "1"),
    "dc": ("Drought Code", "1"),
    "isi": ("Initial Spread Index", "1"),
    "bui": ("Buildup Index", "1"),
    "fwi": ("Fire Weather Index", "1"),
    "dsr": ("Daily Severity Rating", "1"),
    "sc": ("Spread Component", "ft min-1"),
    "ic": ("Ignition Component", "1"),
    "fm_herb": ("herbaceous fuel moisture", "%"),
    "fm_woody": ("live woody fuel moisture", "%"),
    "gsi": ("Growing Season Index", "1"),
    "drought_factor": ("Griffiths drought factor", "1"),
    "ffdi": ("McArthur Forest Fire Danger Index", "1"),
}
# Those that only a station's table in one system has.
SYSTEM_INDICES = {
    "curing": ("the share of the grass that is dead", "%"),
    "gfmc": ("Grassland Fuel Moisture Code", "1"),
    "grass_spread_index": ("Grassland Spread Index", "1"),
    "gfwi": ("Grassland Fire Weather Index", "1"),
    "fbi_forest": ("Fire Behaviour Index in forest", "1"),
    "fbi_grass": ("Fire Behaviour Index in grass", "1"),
    "fbi": ("Fire Behaviour Index", "1"),
}
_CANADIAN = {*FwiSeries._fields, "dsr"}
_DROUGHT = {"kbdi", "drought_factor", "ffdi"}
USUAL_ANNUAL_RAIN_MM = 760.0
_FEWEST_DAYS_IN_A_MONTH = 15


def check_names(names: Collection[str], known: Collection[str] = INDICES) -> None:
    for name in names:
        if name not in known:
            owner = next((key for key, each in SYSTEMS.items() if name in each.columns), None)
            hint = f" It needs `system='{owner}'`." if owner else ""
            raise InputError(f"`only=`: '{name}' is none of {', '.join(known)}.{hint}")


def chosen_indices(only: Collection[str], site: Site) -> tuple[str, ...]:
    """Those that were asked for, or else all of the site's system."""
    known = SYSTEMS[site.system].columns if site.system else tuple(INDICES)
    known += ("sfdi",) * (site.system is not None and "erc" in known)
    names = tuple(dict.fromkeys(only or known))
    check_names(names, known)
    check_site(site, names)
    return names


def check_site(site: Site, names: Collection[str]) -> None:
    """Refuse a setting that none of these indices depends on. The annual rain is a mere fact."""
    usual, rated = Site(system=site.system), {"erc", "bi", "sfdi", "sc", "ic"}
    live, dead = rated | {"fm_herb", "fm_woody"}, {"fm10", "fm100", "fm1000"}
    fine, duff, deep = np.not_equal(site.start_codes, usual.start_codes)
    deep_users, grass = {"dc", "bui", "fwi", "dsr"}, {"curing", "fbi", "fbi_grass"}
    drought_users = _DROUGHT | {"fbi", "fbi_forest"}
    if site.system == "nfdrs4":
        if site.climate_class != usual.climate_class or site.green_up:
            raise InputError("Version 4 has no `climate_class=` or `green_up=`. Leave them out.")
        drought_users |= rated
    for option, changed, users in [
        ("`fuel_model=`", site.fuel_model != usual.fuel_model, rated | {"fbi", "fbi_grass"}),
        ("`slope_class=`", site.slope_class != usual.slope_class, rated - {"erc"}),
        ("`climate_class=`", site.climate_class != usual.climate_class, live | dead),
        ("`annual_herbs=True`", site.annual_herbs, rated | {"fm_herb"}),
        ("`green_up=`", site.green_up, live),
        ("`start_ffmc=`", fine, {"ffmc", "isi", "fwi", "dsr"}),
        ("`start_dmc=`", duff, {"dmc", "bui", "fwi", "dsr"}),
        ("`start_dc=`", deep, deep_users),
        ("`start_kbdi=`", site.start_kbdi != usual.start_kbdi, drought_users),
        ("`overwinter=True`", site.overwinter, _CANADIAN),
        ("`curing=`", site.curing is not None, grass | {"gfmc", "grass_spread_index", "gfwi"}),
    ]:
        if changed and users.isdisjoint(names):
            raise InputError(
                f"{option} bears only on {', '.join(sorted(users))}, and none of them is computed. "
                "Leave it out."
            )


class Start(NamedTuple):
    """The codes on the day before the first, and the mean year's rain by place."""

    ffmc: float
    dmc: float
    dc: float
    kbdi: float
    annual_rain_mm: Floats | float

    @classmethod
    def of(cls, site: Site, days: Days | None) -> Self:
        """`days` give the rain, unless the site does or none is needed."""
        rain = annual_rain_mm(days) if days and site.annual_rain_mm is None else site.annual_rain_mm
        return cls(*site.start_codes, site.start_kbdi, np.nan if rain is None else rain)


def flags_of(days: Days, site: Site) -> NDArray[np.uint16]:
    flags = days.flags.copy()
    if site.overwinter:
        flags[Winters.of(days.bridged()).off_season & ~days.blank] |= np.uint16(Flag.OFF_SEASON)
    return flags


def compute_indices(
    days: Days, site: Site, names: Collection[str] = INDICES, start: Start | None = None
) -> dict[str, Floats]:
    """The indices in `names`, NaN on days that cannot be rated. Only what they need is worked."""
    check_names(names)
    found: dict[str, Floats] = {}
    whole, start = days.bridged(), start or Start.of(site, days if _DROUGHT & set(names) else None)
    if _CANADIAN & set(names):
        found |= _canadian(whole, site, start)
    if "dsr" in names:
        found["dsr"] = daily_severity_rating(found["fwi"])
    if _DROUGHT & set(names):
        found |= _drought(whole, start.annual_rain_mm, start.kbdi)
    if set(names) - _CANADIAN - _DROUGHT:
        found["gsi"] = growing_season_index(whole)
    if set(names) - _CANADIAN - _DROUGHT - {"gsi"}:
        found |= _american(whole, found["gsi"], site)
    if whole is not days:
        found = {name: np.where(days.blank, np.nan, values) for name, values in found.items()}
    if "sfdi" in names:
        places = zip(found["erc"].T, found["bi"].T, strict=True)
        found["sfdi"] = np.array([severe.Climatology.of(*both).sfdi(*both) for both in places]).T
    return {name: found[name] for name in INDICES if name in names}


def monthly_rain_mm(days: Days) -> Floats:
    """Each calendar month's mean rain by place, or NaN where the record has too little of it."""
    rain = days.observed.get("rain_mm", np.full(days.shape, np.nan))
    months = [rain[days.calendar.month == month] for month in range(1, 13)]
    counts = np.array([np.sum(~np.isnan(month), axis=0) for month in months])
    totals = np.array([np.nansum(month, axis=0) for month in months])
    means: Floats = (
        365.25 / 12 * totals / np.where(counts < _FEWEST_DAYS_IN_A_MONTH, np.nan, counts)
    )
    return means


def annual_rain_mm(days: Days) -> Floats:
    """The mean year's rain by place. A month that the record lacks counts as a usual one."""
    total: Floats = np.nan_to_num(monthly_rain_mm(days), nan=USUAL_ANNUAL_RAIN_MM / 12).sum(axis=0)
    return total


def _canadian(days: Days, site: Site, start: Start) -> dict[str, Floats]:
    noon = days.at_noon()
    weather = [noon.temperature_c, noon.humidity_pct, 3.6 * noon.wind_ms, noon.rain_mm]
    winters = Winters.of(days) if site.overwinter else None
    restart = winters.spring if winters else days.restart
    series = fwi_at_places(weather, days.calendar.month, days.latitude_deg, start[:3], restart)
    if winters:
        overwinter(series, noon, winters, start.dc, site.overwinter_shares)
    return dict(zip(FwiSeries._fields, series, strict=True))


def _drought(days: Days, annual_mm: Floats | float, start_kbdi: float) -> dict[str, Floats]:
    kbdi = drought.keetch_byram(
        1.8 * days.tmax_c + 32.0,
        days.rain_mm / drought.MM_PER_INCH,
        np.full(days.shape[1], annual_mm / drought.MM_PER_INCH),
        days.restart,
        float(start_kbdi),
    )
    factor = drought.drought_factor(days.rain_mm, kbdi * drought.MM_PER_INCH / 100.0)
    wind_kmh = 3.6 * days.wind_ms
    ffdi = drought.forest_fire_danger_index(factor, days.tmax_c, days.rh_min_pct, wind_kmh)
    return {"kbdi": kbdi, "drought_factor": factor, "ffdi": ffdi}


def _american(days: Days, gsi: Floats, site: Site) -> dict[str, Floats]:
    if site.fuel_model not in FUEL_MODELS:
        raise InputError("The daily NFDRS is that of 1978. Give a `fuel_model=` from A to U.")
    dead = dead_fuel(days, site.climate_class)
    herb, woody = live_moisture(days, dead.fm1, dead.fm1000, gsi, site)
    moistures = ratings.Moistures(dead.fm1, dead.fm10, dead.fm100, dead.fm1000, woody, herb)
    wind_mph = days.wind_ms / TWENTY_FEET_TO_10_M / MPH_MS
    model, cured = FUEL_MODELS[site.fuel_model], ratings.cured_share(herb)
    rated = ratings.rate(model, moistures, cured, wind_mph, dead.surface_c, site.slope_class)
    for index in (rated.sc, rated.bi, rated.ic):
        index[dead.wet] = 0.0
    return dead._asdict() | rated._asdict() | {"fm_herb": herb, "fm_woody": woody}
