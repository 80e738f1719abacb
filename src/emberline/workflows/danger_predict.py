"""`emberline danger predict`: each day's chance of a fire."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from emberline.danger.daily.completeness import complete_records
from emberline.danger.daily.days import AT_NOON, SPIN_UP_DAYS, lacking
from emberline.danger.daily.stations import StationRecord
from emberline.danger.model.fire_day import DangerModel, load_model
from emberline.danger.model.station_memory import StationMemory
from emberline.runtime.atomic import new_file
from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import Source, files_of
from emberline.runtime.progress import Progress, silent
from emberline.weather.stations import name_key
from emberline.workflows.danger_indices import RatedDays, StationFile


def predict_danger(
    weather: StationFile,
    model_file: Source,
    out: Path,
    as_station: str | None = None,
    progress: Progress = silent,
) -> RatedDays:
    """Write a row for every day of `weather`, past or forecast. Fires play no part.

    Stations are matched to the model's by name, or all taken to be `as_station`.
    """
    model = load_model(model_file)
    with new_file(out, "danger predict", files_of(*weather.sources(), model_file)) as scratch:
        return predict_days(weather, model, as_station, progress).written(scratch, out)


def predict_days(
    weather: StationFile, model: DangerModel, as_station: str | None, progress: Progress
) -> RatedDays:
    if as_station and _place_of(as_station, model, alone=False) is None:
        raise InputError(
            f"`as_station=`: '{as_station}' is none of the model's stations: {_names(model)}. Give "
            "one of them, or leave it out."
        )
    options = weather.options.model_copy(
        update={"columns": weather.options.columns | {"fires": ""}}
    )
    records, notes = replace(weather, options=options).read(model.wind_height_m)
    trained = {name for place in model.places for name in place.typical_year}
    records, warnings = complete_records(records, options, str(weather.path), lacking(trained))
    warnings += [] if model.beats_climatology else [model.verdict]
    tables = {}
    for done, record in enumerate(records):
        progress("Predicting", done, len(records))
        place = _place_of(as_station or record.name, model, len(records) == 1)
        if place is None:
            warnings.append(f"{record.name} was left out: the model was not trained on it.")
            continue
        warnings += _differences(record, model.places[place], weather.path)
        tables[record.name] = model.predict(place, record)
    if not tables:
        raise InputError(
            f"{weather.path} names no station that the model knows: {_names(model)}. Pick one of "
            "its own with `station=`, and say whose weather it is with `as_station=`."
        )
    return RatedDays.of(tables, notes, (), warnings)


def predict_station(
    record: StationRecord, model: DangerModel, source: str
) -> tuple[pd.DataFrame, list[str]]:
    """One station's chances by date, and warnings."""
    place = _place_of(record.name, model, alone=True)
    if place is None:
        raise InputError(f"Its model knows no station {record.name}, only {_names(model)}.")
    record = replace(record, name=model.places[place].name)
    warnings = _differences(record, model.places[place], source)
    return model.predict(place, record), warnings + [model.verdict] * (not model.beats_climatology)


def _place_of(name: str, model: DangerModel, alone: bool) -> int | None:
    """The model's station of this name. One station on each side is a match whatever its name."""
    names = [name_key(place.name) for place in model.places]
    if name_key(name) in names:
        return names.index(name_key(name))
    return 0 if alone and len(names) == 1 else None


def _names(model: DangerModel) -> str:
    return ", ".join(place.name for place in model.places[:20]) or "one unnamed station"


def _differences(record: StationRecord, place: StationMemory, path: Source | str) -> list[str]:
    """Refuse weather that the model cannot use, and say how the rest differs from its training."""
    has = set(record.table.dropna(axis=1, how="all"))
    absent = [name for name in place.supplied if name not in has]
    if not (record.has_weather if place.site else 2 * len(absent) <= len(place.supplied)):
        needed = "a temperature" if place.site else ", ".join(absent)
        raise InputError(
            f"{path} lacks what the model was trained on: {needed}. Add it, under the headers of "
            "the training file."
        )
    warnings = []
    if missed := [name for name in place.typical_year if name not in {*has, *AT_NOON}]:
        warnings.append(
            f"The model was trained with {', '.join(missed)}, which this weather lacks. What "
            "stands in for them may bias the probabilities."
        )
    if len(record.table) < SPIN_UP_DAYS:
        warnings.append(
            "The days before this weather are taken from a typical training year, so the real "
            "drought and recent rain are unknown. Put the last year's weather before these rows."
        )
    if sign := place.unlike(record):
        warnings.append(
            f"{record.name or 'This weather'} seems to be from another place than the model: "
            f"{sign}. Chances and classes hold only where a model was trained, so train one here."
        )
    if record.name and place.name and name_key(record.name) != name_key(place.name):
        warnings.append(f"The weather is {record.name}'s, but the model is {place.name}'s.")
    return warnings
