"""One contract for every command that writes: no kill, full disk or wrong --out loses a file."""

import json
import os
import re
import resource
from contextlib import contextmanager
from contextvars import Context
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pytest
import typer

from emberline.cli import console
from emberline.cli.app import build_app
from emberline.runtime import atomic, scratch
from emberline.runtime.errors import InputError
from emberline.sources.area import Area
from emberline.workflows import demo

from ..sources.conftest import services, waits  # noqa: F401
from ..sources.synthetic_earth import scene_files

pytestmark = pytest.mark.usefixtures("released", "alerts", "own_tables", "scenes", "quickly")


class Case(NamedTuple):
    """`options` end with the one that names the output. `source` is an input of the command."""

    options: str
    source: str
    suffix: str = ""


WEATHER = "--weather fire/weather.csv --hours 1 --model none"
IGNITION = "--ignition fire/origin.geojson --start 2024-08-01T19:00Z"
PERIMETERS = "--perimeters fire/perimeters.gpkg --until 2024-08-01T22:00Z"
PLACE = "--place 102.25,27.83 --date 2024-07-24 --size 3"
FIRES = f"fire {WEATHER} --fires 20"
DANGER = "days.csv --latitude 40"
SCAN = "pictures --model recogniser.onnx"
CASES = {
    "demo": Case("--out", "fire"),
    "fetch": Case(
        f"{PLACE} --only sentinel --after 2024-07-30 --out",
        "fire",
    ),
    "forecast": Case(
        "--place 102.25,27.83 --start 2024-07-24T06:00Z --size 2 --hours 0.2 --members 1 --out",
        "fire",
    ),
    "spread run": Case(f"fire {IGNITION} {WEATHER} --members 1 --out", "fire"),
    "spread repeat": Case("run --out", "fire"),
    "spread calibrate": Case(
        f"fire {PERIMETERS} {WEATHER} --members 1 --out",
        "fire",
    ),
    "spread behaviour": Case("fire --wind-speed 5m/s --wind-from 270 --out", "fire"),
    "spread table": Case("--fuel 14 --fmd own.fmd --wind-speed 5m/s --out", "own.fmd", ".csv"),
    "spread risk": Case(f"{FIRES} --out", "fire"),
    "spread plan": Case(f"{FIRES} --budget 1km --out", "fire"),
    "spread train": Case("fire --samples 60 --out", "fire/final.geojson", ".json"),
    "spread score": Case("run --observed fire/final.geojson --out", "run"),
    "spread scar": Case("--before before --after after --out", "after"),
    "danger outlook": Case("stations.csv --today 2024-07-20 --out", "stations.csv"),
    "danger indices": Case(f"{DANGER} --out", "days.csv", ".csv"),
    "danger train": Case(f"{DANGER} --method logistic --out", "days.csv", ".json"),
    "danger train --report": Case(
        f"{DANGER} --method logistic --out trained.json --report", "days.csv", ".html"
    ),
    "danger predict": Case("recent.csv --model danger.json --out", "danger.json", ".csv"),
    "synth render": Case("scene.toml --out", "scene.toml"),
    "synth dataset": Case("--count 1 --size 32x24 --out", "pictures"),
    "detect scan": Case(f"{SCAN} --out", "pictures/fire/1.png", ".csv"),
    "detect scan --overlays": Case(f"{SCAN} --out found.csv --overlays", "pictures"),
    "detect watch": Case(
        "pictures/fire --model recogniser.onnx --out", "pictures/fire/1.png", ".jsonl"
    ),
    "detect locate": Case("west.jsonl east.jsonl --out", "east.jsonl", ".jsonl"),
    "detect forecast": Case(f"west.jsonl fire {WEATHER} --members 1 --out", "fire"),
    "detect train": Case(
        "pictures --backbone test_efficientnet --no-pretrained --epochs 1 --out",
        "pictures/fire/1.png",
        ".safetensors",
    ),
    "detect evaluate": Case(f"{SCAN} --out", "pictures"),
    "detect export": Case("--model recogniser.onnx --out", "recogniser.onnx", ".onnx"),
}
# The web app writes through the workflows of the commands above.
WITH_NO_OUTPUT = {"synth scenes", "serve"}
# It keeps one file of its own beside the alerts, whose name the user does not choose.
WITH_NO_OUTPUT |= {"detect dismiss"}
# A data set grows file by file, so that it can be resumed.
GROWS = {"synth dataset": "--count=2"}


@pytest.fixture
def quickly(monkeypatch):
    """No waiting for the disk, and a demo of one member and no cameras."""
    monkeypatch.setattr(os, "fsync", lambda file: None)
    monkeypatch.setattr(demo, "RunSettings", partial(demo.RunSettings, members=1))
    monkeypatch.setattr(demo, "run_demo_chain", lambda *arguments, **options: [])


@pytest.fixture
def own_tables(released):
    Path("stations.csv").write_text("station,latitude,longitude,weather\nA,40,-4,days.csv\n")
    Path("own.fmd").write_text("14 OWN 1 0 0 0 0 static 3500 1500 1500 1 12 8000 8000\n")


@pytest.fixture
def scenes(request, services):  # noqa: F811
    """Satellite scenes before and after a fire, on a loopback server."""
    if "fetch" in request.node.name:
        area = Area(102.25, 27.83, 3)
        for day in ("2024-07-10", "2024-08-01"):
            services.add_scene(day, f"{day}T03:50:00Z", area, scene_files(area.grid))


@pytest.fixture
def alerts(released):
    """Two cameras' alerts of a fire at the middle of the landscape."""
    corners = [(-121.501, 40.199), (-121.499, 40.199), (-121.5, 40.201), (-121.501, 40.199)]
    position = {"lon": -121.5, "lat": 40.2, "distance_m": 2400, "radius_m": 120}
    position |= {"method": "terrain", "region": {"type": "Polygon", "coordinates": [corners]}}
    for name, lon, bearing_deg in (("west", -121.52, 45), ("east", -121.48, 315)):
        camera = {"name": name, "lon": lon, "lat": 40.1847, "heading_deg": 0, "fov_deg": 100}
        alert = {"alert": 1, "frame": 3, "time": "2024-08-01T19:00:00+00:00", "kind": "smoke"}
        alert |= {"score": 0.9, "box": [1, 1, 5, 5], "base": [3, 5], "size": [8, 6]}
        alert |= {"elapsed_s": 3, "first_seen_s": 1, "source": name, "camera": camera}
        alert |= {"bearing_deg": bearing_deg, "bearing_error_deg": 1, "position": position}
        Path(f"{name}.jsonl").write_text(json.dumps(alert | {"position_note": ""}) + "\n")


def commands(group, above=()):
    for name, command in group.commands.items():
        is_group = hasattr(command, "commands")
        yield from commands(command, (*above, name)) if is_group else [" ".join((*above, name))]


def arguments(name, out):
    return [*name.partition(" --")[0].split(), *CASES[name].options.split(), out]


def seen(path):
    """What a user finds at `path`: each file's bytes, but for hidden ones."""
    if not path.is_dir():
        return {path: path.read_bytes()} if path.exists() else {}
    shown = (entry for entry in path.iterdir() if not entry.name.startswith(".emberline"))
    return {file: content for entry in shown for file, content in seen(entry).items()}


@contextmanager
def left_by_each_kill(out):
    """What SIGKILL would leave at `out` before each rename or removal, since it runs no code."""
    states = []

    def watched(change):
        def run(*arguments, **options):
            states.append(seen(out))
            return change(*arguments, **options)

        return run

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in ((os, "rename"), (os, "replace"), (os, "unlink"), (atomic, "swap")):
            patch.setattr(owner, name, watched(getattr(owner, name)))
        yield states


@contextmanager
def rival_at_each_step(out):
    """Whenever the command tells of its progress, another that wants `out` is refused."""

    def rival(*stage):
        with pytest.raises(InputError, match="Another command is writing"):
            Context().run(atomic.reserves_out(lambda out: None), out)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(console, "silent", rival)
        patch.setattr(scratch, "PATIENCE_S", 0)
        yield


@contextmanager
def room_for(size):
    """Writing a file of over `size` bytes fails, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_every_command_is_listed():
    listed = {name.partition(" --")[0] for name in CASES} | WITH_NO_OUTPUT
    assert set(commands(typer.main.get_command(build_app()))) <= listed


@pytest.mark.parametrize("name", CASES)
def test_an_edit_a_kill_or_a_full_disk_leaves_the_earlier_output_whole(emberline, name):
    out = Path(f"résultat 1{CASES[name].suffix}")
    with rival_at_each_step(out):
        first = emberline(*arguments(name, out))
    assert first.status == 0, first.err
    # The demo's landscape is an output of its own.
    edited = [file for file in seen(out) if file.parent.name != "landscape"]
    for file in [out / "labels.csv"] if name in GROWS else edited:
        file.write_bytes(file.read_bytes() + b"\n")
    if out.is_dir():
        (out / "notes.txt").write_text("mine")
    earlier, again = seen(out), [*arguments(name, out), *GROWS.get(name, "").split()]
    refused = emberline(*again)
    assert refused.status == 2 and re.search("has changed.*--overwrite", refused.err)
    assert seen(out) == earlier
    again.append("--overwrite")

    with room_for(max(map(len, earlier.values())) // 2):
        full = emberline(*again)
    assert full.status == 2 and re.search("disk is full|File too large", full.err)
    out.with_suffix(".checkpoint").unlink(missing_ok=True)  # Or training would ask for --resume.
    after_full_disk = seen(out)

    with left_by_each_kill(out) as states:
        assert emberline(*again).status == 0
    later = seen(out)
    assert later != earlier and later.keys() >= {out / "notes.txt"} & earlier.keys()
    assert after_full_disk == earlier or name in GROWS
    for state in (after_full_disk, *states):
        if name in GROWS:
            assert state.keys() >= earlier.keys()
            assert all(state[file] in (earlier.get(file), later[file]) for file in state)
        else:
            assert state in (earlier, later)
    assert not list(Path().rglob(".emberline-*"))


@pytest.mark.parametrize("name", CASES)
def test_an_input_or_a_users_own_file_is_not_overwritten(emberline, name):
    case = CASES[name]
    own, link = Path(f"own{case.suffix}"), Path(f"link{case.suffix}")
    link.symlink_to(case.source)
    if case.suffix:
        own.write_text("date,mine\n")
    else:
        own.mkdir()
        (own / "report.html").write_text("mine")
    before = seen(Path())
    for out in (case.source, f"fire/../{case.source}", link, own):
        outcome = emberline(*arguments(name, out))
        assert (outcome.status, outcome.err.count("\n")) == (2, 1)
        assert Path(out).name in outcome.err
    assert seen(Path()) == before
    if case.suffix:
        assert "also an input" in emberline(*arguments(name, link), "--overwrite").err
        assert seen(Path()) == before
