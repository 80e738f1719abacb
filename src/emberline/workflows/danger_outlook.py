"""`emberline danger outlook`: one page for every station, today and in the days ahead."""

from datetime import UTC, date, datetime
from pathlib import Path
from statistics import median_low

from emberline.danger.outlook.result import Outlook, StationOutlook
from emberline.danger.outlook.settings import Morning, OutlookSettings
from emberline.danger.outlook.station_list import Confine, ListedStation, read_stations
from emberline.danger.outlook.supplied import Supplied
from emberline.danger.table_file import write_table
from emberline.runtime.atomic import check_folder, new_folder, reserves_out
from emberline.runtime.errors import InputError
from emberline.runtime.extras import require
from emberline.runtime.in_memory import files_of
from emberline.runtime.processes import map_on_processes
from emberline.runtime.progress import Progress, silent
from emberline.runtime.wording import Doubt, doubts_among
from emberline.workflows.danger_outlook_stations import StationsJob

PAGE, TABLE = "outlook.html", "outlook.csv"
_KIND = "danger outlook"
_FEWEST_FOR_PROCESSES = 16


@reserves_out
def write_outlook(
    settings: OutlookSettings,
    out: Path,
    progress: Progress = silent,
    confine: Confine = id,
) -> Outlook:
    check_folder(out, _KIND, files_of(settings.stations))
    history = history_folder(settings)
    if history and history.resolve().is_relative_to(out.resolve()):
        raise InputError(f"{out} is written anew each time. Give a `history=` outside it.")
    outlook = make_outlook(settings, progress, confine)
    write_files(outlook, out)
    return outlook


def write_files(outlook: Outlook, out: Path) -> None:
    from emberline.report.outlook import write_outlook_page

    with new_folder(out, _KIND) as folder:
        write_table(outlook.table, folder / TABLE)
        write_outlook_page(outlook, folder / PAGE)


def make_outlook(
    settings: OutlookSettings, progress: Progress = silent, confine: Confine = id
) -> Outlook:
    """`confine` sees every path that the table names, and may refuse it."""
    stations, notes = read_stations(settings.stations, confine)
    placed = [station for station in stations if not station.fault]
    if not placed:
        raise InputError(
            stations[0].fault if stations else f"{settings.stations} lists no station."
        )
    now, history = datetime.now(UTC), history_folder(settings)
    real_today = median_low(station.date_at(now) for station in placed)
    morning = Morning(settings.today or real_today, settings.days, now)
    supplied = _fetched(placed, settings, history, morning, real_today, progress)
    groups: dict[object, list[tuple[ListedStation, Supplied]]] = {}
    for station in stations:
        task = station, supplied.get(station.name, Supplied())
        groups.setdefault(station.weather or station.name, []).append(task)
    rated: dict[str, StationOutlook] = {}
    job, tasks = StationsJob(morning, history), list(groups.values())
    for some in (
        map(job, tasks) if len(tasks) < _FEWEST_FOR_PROCESSES else map_on_processes(job, tasks)
    ):
        rated |= {each.name: each for each in some}
        progress("Rating stations", len(rated), len(stations))
    outlooks = [rated[station.name] for station in stations]
    if not any(each.classes for each in outlooks):
        first = outlooks[0]
        cause = first.concerns[0].text.removeprefix("Not rated. ")
        raise InputError(f"No station of {settings.stations} could be rated. {first.name}: {cause}")
    notes += _drop_empty_days(outlooks, morning.today, real_today)
    return Outlook(
        settings.title,
        morning.today,
        now,
        outlooks,
        tuple(note for note in notes if not isinstance(note, Doubt)),
        tuple(dict.fromkeys(credit for each in supplied.values() for credit in each.credits)),
        tuple(doubts_among(notes)),
    )


def history_folder(settings: OutlookSettings) -> Path | None:
    stations = settings.stations
    beside = stations.with_name(f"{stations.stem}-history") if isinstance(stations, Path) else None
    return settings.history or beside


def _fetched(
    stations: list[ListedStation],
    settings: OutlookSettings,
    history: Path | None,
    morning: Morning,
    real_today: date,
    progress: Progress,
) -> dict[str, Supplied]:
    """A station with files of its own causes no request, unless that is asked for."""
    if settings.fetch_forecast and morning.today < real_today:
        raise InputError(
            "The forecast of a past day cannot be fetched. Leave out `fetch_forecast=True`."
        )
    wanted = [station for station in stations if station.is_fetched or settings.fetch_forecast]
    if not wanted:
        return {}
    if history is None and any(station.is_fetched for station in wanted):
        raise InputError("Fetched weather is stored for the next run. Give a folder as `history=`.")
    require("fetch")
    from emberline.danger.outlook.fetching import fetch_stations

    return fetch_stations(
        wanted, settings, history or Path(), morning, morning.today >= real_today, progress
    )


def _drop_empty_days(outlooks: list[StationOutlook], today: date, real_today: date) -> list[str]:
    """Days past every station's forecast would only be blank. Returns what to say of the days."""
    last = max([today, *(day.date for each in outlooks for day in each.days if day.rating)])
    asked = outlooks[0].days[-1].date
    for each in outlooks:
        each.days = [day for day in each.days if day.date <= last]
    if today < real_today and last > today:
        return [
            "This outlook is of a past day, and the weather dated after it stands as the forecast."
        ]
    if last == today < asked:
        remedy = (
            ""
            if today < real_today
            else " For stations with files, give `fetch_forecast=True` or a column `forecast`."
        )
        return [Doubt(f"No station has a forecast beyond today.{remedy}")]
    return [f"No forecast reaches beyond {last:%Y-%m-%d}."] if last < asked else []
