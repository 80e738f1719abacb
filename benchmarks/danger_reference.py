"""How closely the indices agree with the tables of the agencies' own programs."""

from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr
from common import DATA, print_table

from emberline.behaviour.fwi import fwi_series, next_ffmc, spring_dc
from emberline.danger.daily.days import Calendar, Days
from emberline.danger.fuel_models import FUEL_MODELS, VERSION_4_MODELS
from emberline.danger.indices import drought, live_fuel, ratings
from emberline.danger.indices.dead_fuel import WET_PCT, dead_fuel, ten_hour
from emberline.danger.indices.table import index_table, rate_record
from emberline.danger.site import Site
from emberline.workflows.danger_indices import StationFile

REFERENCE = DATA / "danger/reference"
V4_MOISTURES = ["1HourDFM(%)", "10HourDFM(%)", "100HourDFM(%)", "1000HourDFM(%)"]
V4_MOISTURES += ["WoodyLFM(%)", "HerbLFM(%)"]
WIMS_MOISTURES = ["one_hr", "ten_hr", "hu_hr", "th_hr", "wdy", "hrb"]


MODELS = FUEL_MODELS | VERSION_4_MODELS
RAW_FILES = {
    "Siard": ("reference/nfdrs4/siard_2013_2014_input.fw21.gz", "siard_2013_2014", 40.39433, 8),
    "CCaccia": ("formats/fw21/CCaccia_2017.fw21", "ccaccia_2017", 40.56, 20),
}
BUREAU_LATITUDES = {
    "Canberra": -35.3,
    "Darwin": -12.4,
    "Hobart": -42.9,
    "Mildura": -34.2,
    "PerthAirport": -31.9,
}


def ratings_of_25_models():
    table = pd.read_csv(REFERENCE / "nfdrs4/daily_25_fuel_models.csv.gz")
    errors = []
    for (letter, slope), rows in table.groupby(["model", "slope_class"]):
        ours = ratings.rate(
            MODELS[letter],
            ratings.Moistures(*rows[V4_MOISTURES].to_numpy().T),
            live_fuel.cured_by_gsi(rows.GSI.to_numpy()),
            np.floor(rows["WindSpeed(mph)"].to_numpy()),
            rows["FuelTemp(C)"].to_numpy(),
            slope,
            rows.KBDI.to_numpy(),
        )
        errors.append(
            np.abs(np.transpose(ours) - rows[["SC", "ERC", "BI", "IC"]].to_numpy()).max(1)
        )
    yield "SC, ERC, BI and IC, 25 fuel models", "NFDRS4", np.concatenate(errors), 0.00501


def wims():
    table = pd.read_csv(REFERENCE / "wims/wims_nfdrs_rows_2015_2021.csv.gz")
    table["letter"] = table.msgc.str.extract("([A-Z])")
    table = table[table.hu_hr % 1 > 0]  # The other rows are rounded to whole numbers.
    precise, newer = (table[table.msgc.str.startswith(version)] for version in ("7", "16"))
    for name, rows, within in [("A, B, G and L", precise, 0.1), ("V to Z", newer, 0.15)]:
        errors = []
        for letter, part in rows.groupby("letter"):
            moistures = ratings.Moistures(*part[WIMS_MOISTURES].to_numpy(float).T)
            still, kbdi = np.zeros(len(part)), part.kbdi.to_numpy()
            cured = (
                live_fuel.cured_by_gsi(part.herb_gsi.to_numpy())
                if rows is newer
                else ratings.cured_share(moistures.herb)
            )
            errors.append(
                ratings.rate(MODELS[letter], moistures, cured, still, still, 1, kbdi).erc - part.ec
            )
        yield f"ERC, models {name}", "WIMS", np.concatenate(errors), within
    dry = precise[precise.one_hr < WET_PCT]
    dry = dry[dry.ten_hr % 1 > 0]
    yield (
        "BI from SC and ERC",
        "WIMS",
        ratings.burning_index(precise.sc, precise.ec) - precise.bi,
        0.45,
    )
    yield (
        "10-hour moisture, unrounded dry rows",
        "WIMS",
        ten_hour(dry.one_hr, dry.hu_hr) - dry.ten_hr,
        0.02,
    )
    lines = precise.msgc.str[-1].astype(int).map(live_fuel.LINES_BY_CLIMATE_CLASS)
    woody = [
        live_fuel.woody_moisture(*pair, 1.0) for pair in zip(lines, precise.th_hr, strict=True)
    ]
    growing = precise.wdy > [each.dormant_woody for each in lines]
    yield "Woody moisture while growing", "WIMS", (woody - precise.wdy)[growing], 0.09


def herbs():
    """WIMS gives no stage, so living herbs are taken to be grown, except in March's green-up."""
    table = pd.read_csv(REFERENCE / "wims/wims_nfdrs_rows_2015_2021.csv.gz")
    rows = table[table.msgc.str.startswith("7") & (table.hrb > np.maximum(35, table.one_hr))]
    rows = rows[~rows.nfdr_dt.str.startswith("03")]
    ours = [
        live_fuel.herb_moisture(
            live_fuel.LINES_BY_CLIMATE_CLASS[int(code[4])],
            live_fuel.GREEN,
            x1000,
            250.0,
            code[3] == "A",
        )[1]
        for code, x1000 in zip(rows.msgc, rows.xh_hr, strict=True)
    ]
    yield "Herbaceous moisture", "WIMS", ours - rows.hrb, 10


def gridmet():
    def read(name):
        with xr.open_dataset(REFERENCE / f"ncar_gridmet/{name}.nc", decode_coords=False) as file:
            return file[name].to_numpy().reshape(-1, 6).astype(float)

    cells = pd.read_csv(REFERENCE / "ncar_gridmet/rain_duration_coefficient.csv")
    hours = np.minimum(8, np.round(24 * (1 - np.exp(-cells.Z3.to_numpy() * read("prec") / 25.4))))
    calendar = Calendar.of(pd.date_range("2000-01-01", "2001-12-31"))
    # The reference's 1000-hour run took fractions for percentages, so ours is fed the same.
    for name, scale, within in [("fm100", 100, 0.0015), ("fm1000", 1, 0.05)]:
        observed = {"tmax_c": read("tmax"), "tmin_c": read("tmin"), "rain_hours": hours}
        observed |= {
            f"rh_{end}_pct": np.minimum(scale * read(f"rh{end}"), 100) for end in ("min", "max")
        }
        ours = getattr(dead_fuel(Days(observed, calendar, cells.lat.to_numpy()), 3), name)
        spin_up = 60 if name == "fm100" else 150
        yield f"{name[2:]}-hour moisture", "NCAR", (ours - read(name))[spin_up:].ravel(), within


def from_raw_files():
    """Through the weather reader and the choice of each day's observation."""
    for station, (raw, output, latitude, rain_in) in RAW_FILES.items():
        (record,), _ = StationFile(DATA / "danger" / raw, latitude).read()
        ours = index_table(record, Site(annual_rain_mm=25.4 * rain_in))
        theirs = pd.read_csv(REFERENCE / f"nfdrs4/{output}_hourly_model_Y.csv.gz")
        theirs = theirs[theirs.DateTime.str[9:11] == "13"]
        theirs.index = pd.to_datetime(theirs.DateTime.str[:8])
        yield f"KBDI from the {station} file", "NFDRS4", (ours.kbdi - theirs.KBDI).dropna(), 0
        yield f"GSI from the {station} file", "NFDRS4", (ours.gsi - theirs.GSI).dropna(), 5e-5


def version_4_by_hour():
    """From the raw files. An hour that we leave blank counts as a miss."""
    dead = ["fm1", "fm10", "fm100", "fm1000"]
    for station, (raw, output, latitude, rain_in) in RAW_FILES.items():
        (record,), _ = StationFile(DATA / "danger" / raw, latitude).read()
        site = Site(system="nfdrs4", annual_rain_mm=25.4 * rain_in, annual_herbs=True)
        theirs = pd.read_csv(REFERENCE / f"nfdrs4/{output}_hourly_model_Y.csv.gz")
        times = pd.to_datetime(theirs.DateTime.str[:15])
        ours = rate_record(record, site, hourly=True)[0].reindex(times)
        errors = ours[[*dead, "fm_woody", "fm_herb"]].to_numpy() - theirs[V4_MOISTURES].to_numpy()
        for name, own in zip(dead, errors.T, strict=False):
            yield f"{name[2:]}-hour moisture, hours at {station}", "NFDRS4", own, 0.5
        yield f"All four at once, {station}", "NFDRS4", np.abs(errors[:, :4]).max(axis=1), 0.5
        # The hours before the first day's observation have none.
        yield f"Live moistures, {station}", "NFDRS4", np.abs(errors[13:, 4:]).max(axis=1), 0.5
        for name in ("erc", "bi", "sc", "ic"):
            own = ours[name].to_numpy() - theirs[name.upper()].to_numpy()
            yield f"{name.upper()}, hours at {station}", "NFDRS4", own, 1
        sunless = replace(record.hours, table=record.hours.table.drop(columns="solar_wm2"))
        ours = rate_record(replace(record, hours=sunless), site, hourly=True)[0].reindex(times)
        own = ours.erc.to_numpy() - theirs.ERC.to_numpy()
        yield (
            f"ERC with the sunlight estimated, {station} (mean {own.mean():+.1f})",
            "NFDRS4",
            own,
            3,
        )


def canadian_by_hour():
    (record,), _ = StationFile(REFERENCE / "cffdrs_hourly_2025/PRF2007_hourly_wx.csv.gz").read()
    ours = rate_record(record, Site(system="fwi2025"), hourly=True)[0]
    theirs = pd.read_csv(REFERENCE / "cffdrs_hourly_2025/PRF2007_standard_hourly_FWI.csv.gz")
    theirs = theirs.rename(columns={"gsi": "grass_spread_index"})
    names = ["ffmc", "dmc", "dc", "isi", "bui", "fwi", "dsr", "gfmc", "grass_spread_index", "gfwi"]
    errors = ours[names].to_numpy() - theirs[names].to_numpy()
    yield "The ten indices of 2025, by hour", "cffdrs-ng", errors.ravel(), 5e-5
    table = pd.read_csv(REFERENCE / "cffdrs/OverwinterDroughtCode.csv")
    rows = table[np.isfinite(table.OverwinterDroughtCode)].to_numpy(float)
    errors = [spring_dc(*row[:4]) - row[4] for row in rows]
    yield "The overwintered Drought Code", "cffdrs", np.array(errors), 0.00501


def kbdi_tables():
    table = pd.read_csv(REFERENCE / "kbdi/drought_factor_tables.csv")
    closed = table.query("0 < MinMAP and MaxMAP < 9999 and -9999 < MinTemp and MaxTemp < 9999")
    closed = closed.query("MaxDI < 9999")
    kbdi, rain_in = (closed.MinDI + closed.MaxDI) / 2, (closed.MinMAP + closed.MaxMAP) / 2 / 25.4
    # A class is three whole degrees Fahrenheit, and its rain is from the next whole inch.
    middles = zip(kbdi, np.round(1.8 * closed.MinTemp + 32) + 1, rain_in + 1, strict=True)
    ours = np.round([drought.kbdi_drying(*middle) for middle in middles])
    yield "KBDI drying", "Keetch and Byram's tables", ours - closed.DF, 1


def canadian():
    table = pd.read_csv(REFERENCE / "cffdrs/fwi_01.csv")
    ours = fwi_series(table.TEMP, table.RH, table.WS, table.PREC, table.MON, 40.0)
    theirs = table[[name.upper() for name in ours._fields]].to_numpy().T
    yield (
        "FWI system, 48 days, relative",
        "cffdrs",
        np.ravel(ours / np.maximum(theirs, 1e-9) - 1),
        5e-4,
    )
    table = pd.read_csv(REFERENCE / "cffdrs/FineFuelMoistureCode.csv")
    cold = table.query("0 <= rh <= 100 and temp <= 5").dropna().to_numpy(float)
    errors = [next_ffmc(*row[:5]) - row[5] for row in cold]
    yield "FFMC at 5 °C down to -30 °C", "cffdrs", np.array(errors), 0.05


def mcarthur():
    table = pd.read_csv(REFERENCE / "ffdi/victoria_ffdi_at_fires.csv.gz")
    rows = table[["DF_SFC", "T_SFC", "RH_SFC", "WindMagKmh_SFC", "FFDI"]].dropna().to_numpy().T
    yield "FFDI", "Victoria", drought.forest_fire_danger_index(*rows[:4]) - rows[4], 0.6


def australian_ratings():
    """No reference gives these, so only how often they are extreme or worse can be shown."""
    records, _ = StationFile(
        DATA / "danger/formats/bom/daily_five_stations_2007_2026.csv.gz", -35
    ).read()
    for record in records:
        placed = replace(record, latitude=BUREAU_LATITUDES[record.name])
        fbi = rate_record(placed, Site(system="afdrs"))[0].fbi.dropna()
        yield record.name, f"{len(fbi):,}", f"{(fbi >= 50).mean():.1%}"


CHECKS = (
    ratings_of_25_models,
    wims,
    herbs,
    gridmet,
    from_raw_files,
    version_4_by_hour,
    kbdi_tables,
    canadian,
    canadian_by_hour,
    mcarthur,
)

if __name__ == "__main__":
    rows = [
        (
            what,
            source,
            f"{len(e):,}",
            f"{np.mean(np.abs(e) <= within):.1%} within {within:.3g}",
            f"{np.abs(e).max():.3g}",
        )
        for check in CHECKS
        for what, source, e, within in check()
    ]
    print_table(["index", "reference", "values", "agreement", "largest error"], rows)
    print_table(["station", "days", "FBI extreme or worse"], australian_ratings())
