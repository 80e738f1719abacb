"""`emberline spread risk`: many fires on one landscape, written as GIS files and a report."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from emberline.danger.daily.days import HUMIDITIES, stand_ins
from emberline.danger.daily.stations import daily_records
from emberline.report.risk import write_risk_report
from emberline.risk.assets import ValuedAssets, valued_assets
from emberline.risk.ignitions import read_density
from emberline.risk.outputs import risk_writers
from emberline.risk.result import Risk, mean_and_error
from emberline.risk.simulated_fires import FireSet
from emberline.risk.tally import TREATED, RiskJob, of_ground
from emberline.risk.treatment import read_treatment
from emberline.risk.treatment_effect import TreatmentEffect
from emberline.runtime.arrays import Mask
from emberline.runtime.atomic import check_folder, new_folder, reserves_out
from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import InMemory, each_source, files_of
from emberline.runtime.journal import Journal
from emberline.runtime.ownership import overwriting
from emberline.runtime.parallel import map_in_order
from emberline.runtime.progress import Progress, silent
from emberline.runtime.wording import doubts_among
from emberline.runtime.workers import LOCAL, Workers
from emberline.spread.fire_days import fire_days
from emberline.spread.forecast_inputs import MOST_HOURS, open_fuelled_landscape
from emberline.spread.forecasting import NO_CROWNS
from emberline.spread.front.fuel_state import custom_fuels
from emberline.spread.front.ground import lacks_crowns
from emberline.spread.idle_options import idle_on
from emberline.spread.inputs.assets import read_assets
from emberline.spread.inputs.barriers import read_barriers
from emberline.spread.inputs.hourly_record import wind_over_its_mean
from emberline.spread.opening import read_edge_model
from emberline.spread.results.ground_kinds import ground_kinds
from emberline.spread.risk_settings import REACH_M, DaySettings, FireSettings, RiskSettings
from emberline.weather.read import read_weather
from emberline.weather.readings import Weather
from emberline.workflows.spread_record import write_record
from emberline.workflows.spread_station import fuel_history

KIND = "spread risk"
MOST_CELLS = 25_000_000
_FEW_BURNS = 10
_FEW_CHANGED = 30
_MANY_AT_EDGE = 0.1
_AT_MIDDAY, _MIDDAY_H = ("temperature_c", "humidity_pct"), 12.5


@dataclass(frozen=True)
class Study:
    """The settings' files, read."""

    fires: FireSet
    assets: ValuedAssets | None
    files: tuple[Path, ...]
    assumptions: tuple[str, ...]
    warnings: tuple[str, ...]
    treated: FireSet | None = None
    treated_cells: Mask | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class RiskRun(Risk):
    """The risk with what it was made from."""

    settings: RiskSettings
    inputs: tuple[Path, ...]
    effect: TreatmentEffect | None = None

    def write(self, folder: Path | str, *, overwrite: bool = False) -> None:
        """Write the rasters, tables, report and run.json, as `emberline spread risk` does."""
        mean_ha, error_ha = mean_and_error(self.sizes_ha)
        figures = {"mean_fire_ha": mean_ha, "mean_fire_error_ha": error_ha}
        about: dict[str, Any] = {
            "fires_per_year": self.fires_per_year,
            "assumptions": self.assumptions,
            "warnings": self.warnings,
            **{name: value for name, value in figures.items() if math.isfinite(value)},
        }
        if self.effect and self.count > 1:
            about["treatment"] = {name: c._asdict() for name, c in self.effect.changes.items()}
        with (
            overwriting(overwrite),
            new_folder(Path(folder), KIND, self.inputs) as new,
        ):
            len(self.path_table)  # Traced on every core first, since two writers need it.
            report: Callable[[], None] = partial(
                write_risk_report, self, self.effect, new / "report.html"
            )
            list(map_in_order(lambda job: job(), [report, *risk_writers(self, self.effect, new)]))
            write_record(new, KIND, self.settings, self.inputs, about)


@reserves_out
def run_risk(
    settings: FireSettings,
    out: Path | None = None,
    *,
    workers: Workers = LOCAL,
    progress: Progress = silent,
    **more: Any,
) -> RiskRun:
    """Burn the fires and, given `out`, write its folder. A stopped run towards `out` goes on.

    `more` are further fields of `RiskSettings`, such as `fires_per_year`.
    """
    settings = RiskSettings.model_validate(dict(settings, **more))
    if out:
        check_folder(out, KIND)
    if settings.treatment_fuel and not settings.treatment:
        raise InputError("`treatment_fuel=` is for the polygons of `treatment=`. Give them too.")
    study = open_study(settings)
    study = _with_treatment(study, settings) if settings.treatment else study
    journal = journal_of(settings, study, out)
    tally = RiskJob(study.fires, settings.fires, study.assets, study.treated).run(
        workers, journal, progress
    )
    run = RiskRun(
        study.fires,
        study.assets,
        tally,
        study.assumptions,
        fires_per_year=settings.fires_per_year,
        settings=settings,
        inputs=study.files,
    )
    if study.treated and study.treated_cells is not None:
        treated = Risk(study.treated, study.assets, of_ground(tally, TREATED))
        run = replace(run, effect=TreatmentEffect(run, treated, study.treated_cells))
    run = replace(run, warnings=(*study.warnings, *_warnings(run)))
    if out:
        progress("Writing", 0, 1)
        run.write(out)
        journal.close()
        progress("Writing", 1, 1)
    return run


def journal_of(settings: FireSettings, study: Study, out: Path | None) -> Journal:
    # Nothing tells whether an object is the one that a stopped run was given.
    objects: list[InMemory] = []
    each_source(settings.model_dump(), objects.append, InMemory)
    identity = settings.model_dump_json(exclude={"fires_per_year"})
    return Journal(None if objects else out, identity, study.files)


def open_study(settings: FireSettings) -> Study:
    if settings.hours > MOST_HOURS:
        raise InputError(f"`hours=` must be at most {MOST_HOURS}, not {settings.hours:g}.")
    source = open_fuelled_landscape(settings.landscape, settings.layers, settings.fuel)
    if math.prod(source.grid.shape) > MOST_CELLS:
        raise InputError(
            f"{settings.landscape} has {math.prod(source.grid.shape):,} cells, and the limit here "
            f"is {MOST_CELLS:,}. Give a larger `cell_size=`, or a part of it."
        )
    landscape, crs = replace(source.read(), source=None), settings.layers.crs
    barriers = read_barriers(settings.barriers, None, crs, settings.barriers_hold)
    fuel = landscape.burnable & (barriers.on(landscape.grid) > 0)
    if not fuel.any():
        raise InputError(f"{settings.landscape} has no fuel that can burn. Check its fuel map.")
    weather = _read_record(settings.weather, landscape.grid.centre_lon_lat[1])
    history = fuel_history(settings.fuel, settings.weather.options, landscape.grid)
    station = history.at if history else None
    days = fire_days(weather, settings.weather, settings.hours, landscape, settings.fuel, station)
    density, warnings = None, list[str]()
    if settings.ignitions:
        density, warnings = read_density(settings.ignitions, landscape.grid, fuel, crs)
    model, widths_m = read_edge_model(settings), barriers.widths_on(landscape.grid)
    clock = days.clock(settings.burn_period) if settings.burn_period else None
    fires = FireSet(
        landscape,
        fuel,
        density,
        days,
        model,
        settings.spotting,
        settings.seed,
        widths_m,
        clock,
        settings.terrain_wind,
    )
    warnings += [*(model.warnings if model else ()), *landscape.fuel_doubts]
    if lacks_crowns(landscape, days.fuels):
        warnings.append(NO_CROWNS)
    needs_humidity = settings.fuel.follows_the_air and days.record.humidity_pct is None
    warnings += idle_on(
        settings, source, landscape, model, by_the_laws=True, needs_humidity=needs_humidity
    )
    notes = [
        "Every chance is for one fire that starts somewhere on this landscape and burns for "
        f"{settings.hours:g} hours. No fire comes in from outside, so ground near the edge is "
        "rated too low.",
        f"Ignitions follow {settings.ignitions.name}."
        if settings.ignitions
        else "A fire is equally likely to start on any cell of fuel.",
        *barriers.assumptions,
        "As in `spread run`, nobody fights a fire. Each goes at the likeliest rate."
        if model
        else "Fires spread freely by the physics alone, with no firefighting.",
    ]
    if assets := _assets(settings, fires):
        notes.append(assets.assumption)
        warnings += assets.warnings
    notes += [*days.assumptions, *landscape.assumptions, *fires.ground.assumptions]
    named = settings.ignitions, settings.barriers, settings.assets, settings.model
    files = files_of(*source.files, *settings.weather.files, *named, *settings.fuel.files)
    warnings += doubts_among(notes)
    return Study(fires, assets, files, tuple(dict.fromkeys(notes)), (*days.warnings, *warnings))


def _with_treatment(study: Study, settings: RiskSettings) -> Study:
    assert settings.treatment
    fires, custom = study.fires, custom_fuels(settings.fuel)
    treatment = read_treatment(
        settings.treatment, fires.landscape, settings.treatment_fuel, custom, settings.layers.crs
    )
    treated = fires.on(treatment.landscape, fires.days.on(treatment.landscape))
    notes = (
        *treatment.assumptions,
        "Each fire is burned twice, from the same cell, in the same weather and with the same luck "
        "for its embers. One that starts where the treatment leaves no fuel burns nothing.",
    )
    return replace(
        study,
        files=files_of(*study.files, settings.treatment),
        assumptions=(*notes, *study.assumptions),
        warnings=(*study.warnings, *treatment.warnings),
        treated=treated,
        treated_cells=treatment.inside,
    )


def _read_record(given: DaySettings, latitude_deg: float) -> Weather:
    """A daily table gets its extremes of temperature and humidity by `danger`'s rules."""
    if given.wind_speed_ms is None:
        weather = read_weather(given.file, given.options)
    else:  # The height is that of the stated wind, and the file's own wind goes unused.
        weather = read_weather(given.file, given.options.without("wind_height_m"))
        said = tuple(note for note in weather.assumptions if "`wind_height=`" not in note)
        weather = replace(weather, assumptions=said)
    if len(weather.stations) > 1:
        raise InputError(
            f"{given.file} holds {len(weather.stations)} stations "
            f"({', '.join(weather.stations[:8])}). Pick one with `station=`."
        )
    if not weather.daily:
        return weather
    (record,), notes = daily_records(weather, latitude_deg)
    table = record.table.filter(["wind_speed_ms", "wind_from_deg", "rain_mm"])
    if "wind_speed_ms" in table and not weather.table.filter(_AT_MIDDAY).columns.empty:
        table["wind_speed_ms"] /= wind_over_its_mean(_MIDDAY_H)
        notes.append("The table has midday readings, so its wind is taken as that of midday too.")
    if record.has_weather:
        days, humid = record.days(), not record.table.filter(HUMIDITIES).columns.empty
        for name in ("tmin_c", "tmax_c", *(("rh_min_pct", "rh_max_pct") if humid else ())):
            table[name] = np.where(days.snow | days.blank, np.nan, getattr(days, name))[:, 0]
        notes += stand_ins({*record.table, "wind_speed_ms"}) if humid else []
        if days.snow.any():
            notes.append("No fire starts on a day with snow on the ground.")
    if weather.stations:
        table["station"] = record.name
    return replace(weather, table=table.reset_index(), assumptions=tuple(notes))


def _assets(settings: FireSettings, fires: FireSet) -> ValuedAssets | None:
    if settings.assets is None:
        if settings.asset_value:
            raise InputError("`asset_value=` names a field of `assets=`. Give them too.")
        if settings.asset_reach != REACH_M:
            raise InputError("`asset_reach=` is a distance from `assets=`. Give them too.")
        return None
    assets = read_assets(settings.assets, fires.landscape.grid, settings.layers.crs)
    kinds = ground_kinds(fires.landscape, fires.ground.fire)
    return valued_assets(
        assets, kinds, value_field=settings.asset_value, reach_m=settings.asset_reach
    )


def _warnings(risk: RiskRun) -> Iterator[str]:
    if effect := risk.effect:
        changed = np.count_nonzero(effect.treated.sizes_ha != risk.sizes_ha)
        if changed < _FEW_CHANGED:
            yield (
                f"The treatment changed only {changed} of the fires, so its effect and the "
                "sampling error are both rough. Give more `fires=`, or `ignitions=` nearer to it."
            )
    if float(np.median(risk.probability[risk.fires.fuel])) * risk.count < _FEW_BURNS:
        yield (
            f"Most cells of fuel burned in fewer than {_FEW_BURNS} of the fires, so the map's "
            "detail is largely chance, and a probability of 0 does not mean safe. Give more "
            "`fires=`."
        )
    if (at_edge := risk.tally["fires"]["at_edge"].mean()) > _MANY_AT_EDGE:
        yield (
            f"{at_edge:.0%} of the fires reach the edge of the landscape or of its data, so their "
            "sizes are too small. Give a landscape that reaches well beyond the ground of interest."
        )
