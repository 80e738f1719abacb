"""A name that says what a thing is, and the facts that tell it from its like."""

import csv
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from pathlib import Path

from emberline.danger.model.fire_day import load_model
from emberline.danger.systems import SYSTEMS
from emberline.detect.records import read_alerts
from emberline.detect.watch.status import read_status
from emberline.geo.lon_lat import is_lon_lat, parse_lon_lat
from emberline.runtime.ownership import listed_files
from emberline.web.kept.kinds import MODEL, Kind, Thing
from emberline.web.kept.labels import read_label
from emberline.web.kept.survey import Survey, read_once
from emberline.web.workspace import is_stamped
from emberline.workflows.spread_record import FETCHED, RunRecord, read_record

_MAIN_SUFFIXES = (".shp", ".wtr", ".lcp")
_DRAWN_IN_0_2 = "drawings/ignition-*.geojson"
_OF_THE_METHOD = {"members", "model", "engine", "spotting", "terrain_wind", "burn_period", "fuel"}
_OF_THE_FIRE = {
    "barriers": "with lines",
    "active": "edge marked active",
    "cold": "edge marked cold",
    "hotspots": "with hotspots",
    "burnt": "with burnt ground",
    "fought": "fought",
}


@dataclass(frozen=True)
class Description:
    """`dated_by` is the file whose time is the thing's. `figures` are for the page to word."""

    title: str
    dated_by: Path
    about: list[str] = field(default_factory=list)
    figures: dict[str, float] = field(default_factory=dict)


def describe(thing: Thing, workspace: Survey) -> Description:
    """From its files alone where it has no label, as what 0.2.0 or a command wrote has not."""
    return _DESCRIBERS[thing.kind](thing.path, workspace)


def _source_title(path: Path, workspace: Survey) -> str:
    """Of an input. The server's own folders are named by the clock, so go by their titles."""
    if not workspace.find(path):
        return "deleted files" if is_stamped(path) else path.name
    if title := read_label(path).title:
        return title
    if is_stamped(path) and path.parent.name in ("uploads", "places"):
        return (_upload if path.parent.name == "uploads" else _place)(path, workspace).title
    if is_stamped(path.parent) and len(listed_files(path.parent)) == 1:
        return read_label(path.parent).title or path.name
    return path.name if path.is_file() or is_stamped(path.parent) else workspace.name(path)


def _made_from(path: Path, setting: str, workspace: Survey) -> str | None:
    name = (read_label(path).request or {}).get(setting)
    return _source_title(workspace.root / name, workspace) if name else None


def _run(folder: Path, workspace: Survey) -> Description:
    record = read_once(read_record, folder / "run.json")
    settings, weather = record.settings, record.settings.weather
    place, _ = workspace.inputs(record)

    def named(source: object) -> str:
        file = Path(str(source))
        return str(workspace.once((place, file), lambda: _source_title(place(file), workspace)))

    title = named(settings.landscape).removesuffix("/landscape").removesuffix(f"/{FETCHED}")
    if record.command == "calibrate":
        title = f"Calibration on {title}"
    elif settings.start:
        title += f", {settings.hours:g} h from {settings.start:%H:%M} on {_day(settings.start)}"
    about = ["from a camera's alert"] if getattr(settings, "possible_starts", ()) else []
    if is_lon_lat(start := str(settings.ignition)):
        about.append("lit at {:.4f}, {:.4f}".format(*parse_lon_lat(start, "")))
    elif settings.ignition:
        is_drawn = Path(start) in record.kept or Path(start).match(_DRAWN_IN_0_2)
        about.append("from a perimeter" if is_drawn else f"from {named(start)}")
    about += [f"in {named(weather.file)}"] if weather.file else []
    about += [words for setting, words in _OF_THE_FIRE.items() if getattr(settings, setting, None)]
    figures = {"burned_ha": record.burned_ha}
    figures |= weather.model_dump(include={"wind_speed_ms", "wind_from_deg"}, exclude_none=True)
    return Description(title, folder / "run.json", [*about, *_departures(record)], figures)


def _departures(record: RunRecord) -> Iterator[str]:
    """The method's settings that are not the usual ones."""
    given = record.settings.model_dump(mode="json", include=_OF_THE_METHOD, exclude_defaults=True)
    for name, value in (given.pop("fuel", {}) | given).items():
        words = name.replace("_", " ")
        if isinstance(value, bool):
            yield f"{words} {'on' if value else 'off'}"
        elif isinstance(value, dict):
            yield f"own {words}"
        else:
            values = value if isinstance(value, list) else [value]
            yield f"{words} {', '.join(Path(str(each).removesuffix('.0')).name for each in values)}"


def _rating(folder: Path, workspace: Survey) -> Description:
    has_chances = (folder / "chances.csv").exists()
    table = folder / ("chances.csv" if has_chances else "indices.csv")
    first, last = read_once(_first_and_last_days, table)
    title = f"{_made_from(folder, 'weather', workspace) or 'A station'}, to {_day(last)}"
    about = [f"from {_day(first)}", "with the chance of a fire" if has_chances else "indices"]
    site = (read_label(folder).request or {}).get("site", {})
    about += [SYSTEMS[site["system"]].title] if site.get("system") else []
    about += [f"fuel model {site['fuel_model']}"] if site.get("fuel_model") else []
    return Description(title, table, about)


def day_of_outlook(folder: Path) -> date:
    """Its table begins with the day before."""
    first: date = read_once(_first_and_last_days, folder / "outlook.csv")[0]
    return first + timedelta(days=1)


def _outlook(folder: Path, workspace: Survey) -> Description:
    table = folder / "outlook.csv"
    stations = _count(len({row["station"] for row in read_once(_rows, table)}), "station")
    source = _made_from(folder, "stations", workspace) or workspace.name(folder)
    title = (read_label(folder).request or {}).get("title", "Outlook")
    about = [source, stations, f"to {_day(read_once(_first_and_last_days, table)[1])}"]
    return Description(f"{title} of {_day(day_of_outlook(folder))}", table, about)


def _model(file: Path, workspace: Survey) -> Description:
    names, years, about = read_once(_facts_of_model, file)
    if file.name == MODEL and is_stamped(file.parent):
        name = names or _made_from(file.parent, "weather", workspace) or "one station"
        return Description(f"Model of {name}, {years}", file, about)
    return Description(
        _source_title(file, workspace), file, [*filter(None, [names]), years, *about]
    )


def _scan(folder: Path, workspace: Survey) -> Description:
    rows = [row for row in read_once(_rows, folder / "scan.csv") if not row["error"]]
    title = _made_from(folder, "path", workspace) or _listing([Path(row["file"]) for row in rows])
    found = sum(row["fire"] == "1" for row in rows)
    about = f"flame or smoke in {found} of" if found else "nothing found in"
    return Description(title, folder / "scan.csv", [f"{about} {_count(len(rows), 'picture')}"])


def _watch(file: Path, workspace: Survey) -> Description:
    count, last_source = read_once(_facts_of_alerts, file)
    label = read_label(file)
    title = (label.request or {}).get("camera", {}).get("name")
    title = title or _made_from(file, "source", workspace)
    if not title:
        title = (last_source or "a recording") if is_stamped(file) else file.stem
    about = ["live camera"] if read_status(file) else []
    about += [_count(label.result["frames"], "frame")] if "frames" in label.result else []
    return Description(title, file, [*about, _count(count, "alert")])


def _place(folder: Path, workspace: Survey) -> Description:
    asked = json.loads((folder / "run.json").read_bytes())["request"]
    where = f"Around {asked['area']['lon']:.3f}, {asked['area']['lat']:.3f}"
    about = [f"weather of {_day(date.fromisoformat(asked['day']))}"]
    if is_stamped(folder):
        return Description(where, folder / "run.json", about)
    return Description(workspace.name(folder), folder / "run.json", [where.lower(), *about])


def _upload(folder: Path, workspace: Survey) -> Description:
    files = sorted(listed_files(folder))
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    about = [_count(len(files), "file"), f"{max(megabytes, 0.1):,.1f} MB"]
    title = read_label(folder).result.get("folder") or _listing(files)
    return Description(title, files[0], about)


def _listing(files: list[Path]) -> str:
    """One name for some files."""
    names = list(dict.fromkeys(file.name for file in files))
    main = next((name for name in names if name.lower().endswith(_MAIN_SUFFIXES)), names[0])
    others = [name for name in names if Path(name).stem != Path(main).stem]
    return f"{main} and {len(others):,} more" if others else main


def _rows(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8-sig", errors="replace", newline="") as lines:
        wanted = ("file", "fire", "error", "station")
        return [{name: row.get(name, "") for name in wanted} for row in csv.DictReader(lines)]


def _first_and_last_days(table: Path) -> tuple[date, date]:
    with table.open(encoding="utf-8-sig", errors="replace", newline="") as lines:
        rows = csv.reader(lines)
        column = next(rows).index("date")
        days = {row[column] for row in rows}
    return date.fromisoformat(min(days)), date.fromisoformat(max(days))


def _facts_of_model(file: Path) -> tuple[str, str, list[str]]:
    model = load_model(file)
    names = ", ".join(place.name for place in model.places)
    skill = "beats the season's usual chance" if model.beats_climatology else "no proven skill"
    return (
        _count(len(model.places), "station") if len(model.places) > 2 else names,
        " to ".join(dict.fromkeys(str(day.year) for day in (model.first_day, model.last_day))),
        [skill],
    )


def _facts_of_alerts(file: Path) -> tuple[int, str | None]:
    alerts = read_alerts(file)
    if not alerts:
        return 0, None
    name = alerts[-1].camera.name if alerts[-1].camera else alerts[-1].source
    return len(alerts), None if is_stamped(Path(name)) else name


def _day(day: date | datetime) -> str:
    return f"{day.day} {day:%b %Y}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


_DESCRIBERS: dict[Kind, Callable[[Path, Survey], Description]] = {
    "run": _run,
    "rating": _rating,
    "outlook": _outlook,
    "model": _model,
    "scan": _scan,
    "watch": _watch,
    "place": _place,
    "upload": _upload,
}
