"""`emberline danger train`: learn fire days from a station's weather and its fire record."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from emberline.danger.daily.completeness import complete_records, reversed_seasons
from emberline.danger.daily.stations import StationRecord
from emberline.danger.fires import checked_counts, read_fires, unrecorded_years
from emberline.danger.indices.table import rules_applied
from emberline.danger.model.fire_day import DangerModel
from emberline.danger.model.review import Review, review
from emberline.danger.model.training import train
from emberline.danger.settings import TrainSettings
from emberline.runtime.atomic import new_file
from emberline.runtime.errors import InputError
from emberline.runtime.in_memory import Source, files_of
from emberline.runtime.progress import Progress, silent
from emberline.weather.tables import named_column
from emberline.workflows.danger_indices import StationFile


@dataclass(frozen=True)
class DangerTraining:
    model: DangerModel
    review: Review
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    settings: TrainSettings

    @property
    def summary(self) -> str:
        model = self.model
        trained = f"Trained the method '{model.method}' on {model.first_day} to {model.last_day}."
        return "\n".join([trained, *self.review.verdicts])


def train_danger(
    weather: StationFile,
    out: Path,
    *,
    report: Path | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> DangerTraining:
    """`write_model`, given `fires`, `fire_options`, `until`, `site` and `recipe` one by one."""
    given = {**vars(weather), **{name: v for name, v in settings.items() if v is not None}}
    return write_model(TrainSettings(weather=given.pop("path"), **given), out, report, progress)


def write_model(
    settings: TrainSettings, out: Path, report: Path | None, progress: Progress
) -> DangerTraining:
    with model_files(settings, out, report) as write:
        write(training := train_model(settings, progress))
    return training


@contextmanager
def model_files(
    settings: TrainSettings, out: Path, report: Path | None
) -> Iterator[Callable[[DangerTraining], None]]:
    """Reserve the model's file and perhaps a report's, and yield what writes them."""
    inputs = files_of(*StationFile.of(settings).sources(), settings.fires)
    page = new_file(report, "danger train --report", [*inputs, out]) if report else nullcontext()
    with new_file(out, "danger train", inputs) as model_scratch, page as report_scratch:

        def write(done: DangerTraining) -> None:
            model_scratch.write_text(done.model.model_dump_json(), encoding="utf-8")
            if report_scratch:
                from emberline.report.danger import write_report

                name = settings.weather.name
                write_report(done.review, name, done.notes, done.warnings, report_scratch)

        yield write


def train_model(settings: TrainSettings, progress: Progress) -> DangerTraining:
    """Train on the days up to and including `until`. Later days are only scored."""
    source, site, until = settings.weather, settings.site, settings.until
    records, notes = StationFile.of(settings).read()
    records, warnings = complete_records(records, settings.options, str(source))
    columns, where = records[0].table.drop(columns="fires", errors="ignore"), f"`input=`: {source}"
    inputs = tuple(named_column(columns, name, where) for name in settings.recipe.inputs)
    counts, fire_notes = _fire_counts(records, settings)
    notes += fire_notes
    for place, fires in enumerate(counts):
        if years := unrecorded_years(fires[: pd.Timestamp(until or fires.index[-1])]):
            warnings.append(
                f"No fire is listed in {', '.join(map(str, years))}, which the other years make "
                "next to impossible. Those days were taken as unrecorded, and left out."
            )
        table = records[place].table.assign(fires=fires.mask(fires.index.year.isin(years)))
        records[place] = replace(records[place], table=table)
    known = _up_to(records, until, source)
    for record in known:
        notes += rules_applied(record, site)
        warnings += reversed_seasons(record)
    trained = train(known, site, replace(settings.recipe, inputs=inputs), progress)
    return DangerTraining(
        trained.model.model_copy(update={"wind_height_m": settings.options.wind_height_m}),
        review(trained, records),
        tuple(dict.fromkeys(note for note in (*notes, *trained.notes) if note not in warnings)),
        tuple(dict.fromkeys([*warnings, *trained.warnings])),
        settings,
    )


def _fire_counts(
    records: Sequence[StationRecord], settings: TrainSettings
) -> tuple[list[pd.Series], Sequence[str]]:
    """Each station's fires by date, and notes."""
    options, reading = settings.fire_options, settings.options
    if settings.fires is not None:
        if reading.columns.get("fires"):
            raise InputError("`fires=` and `column='fires='` both give the fires. Leave one out.")
        options = replace(options, timezone=options.timezone or reading.timezone)
        listed = read_fires(settings.fires, options, [each.name for each in records if each.name])
        return [listed.daily_counts(each.name, each.table.index) for each in records], listed.notes
    if options.where or options.date_column or options.station_column or options.sheet:
        raise InputError(
            "`where=` and the other settings of a fire record describe `fires=`. Give it too."
        )
    if "fires" not in records[0].table:
        raise InputError(
            f"{settings.weather} has no column 'fires' with each day's number of fires. Name it "
            "with `column='fires=HEADER'`, or give a table of fires with `fires=`."
        )
    return [checked_counts(each.table["fires"], str(settings.weather)) for each in records], ()


def _up_to(
    records: Sequence[StationRecord], until: date | None, path: Source
) -> list[StationRecord]:
    """Cut before anything is computed, so that later days cannot shape the model."""
    if until is None:
        return list(records)
    cut = [replace(record, table=record.table[: pd.Timestamp(until)]) for record in records]
    if all(record.table.empty for record in cut):
        first = min(record.table.index[0] for record in records)
        raise InputError(f"`until=` {until} is before {path} begins, on {first:%Y-%m-%d}.")
    return [record for record in cut if len(record.table)]
