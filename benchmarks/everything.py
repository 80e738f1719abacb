"""Time every command, function and web endpoint: the tables of docs/speed.md."""

import argparse
import json
import os
import pkgutil
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from common import ROOT, markdown_table
from everything_cases import CASES, SIZES
from everything_functions import CALLS, untimed_functions
from typer.main import get_command

from emberline.cli.app import build_app

PAGE = ROOT / "docs" / "speed.md"
COMMANDS = ["command", "input", "first run, s", "warm, s", "library call, s", "peak, MB"]
FUNCTIONS = ["function", "input", "first call, s", "again, s", "peak, MB"]
ENDPOINTS = ["endpoint", "input", "first, s", "warm, s"]


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float = 0


def commands(group=None, before=()):
    """The name of every command, such as `spread run`."""
    for name, command in (group or get_command(build_app())).commands.items():
        words = (*before, name)
        yield from commands(command, words) if hasattr(command, "commands") else [" ".join(words)]


def untimed_commands():
    """`serve` is timed by its endpoints."""
    return sorted({*commands()} - {case.command for case in CASES} - {"serve"})


def apart(pool, name, *arguments):
    """Call `module:function` in another process, since a child's peak memory starts at ours."""
    return pool.submit(_call, name, *arguments).result()


def _call(name, *arguments):
    return pkgutil.resolve_name(name)(*arguments)


def _clear(case, folder):
    """Leave nothing that the command could resume from or reuse."""
    out = folder / case.out
    out.parent.mkdir(exist_ok=True)
    for path in (out, folder / "downloads", folder / "masks"):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def _run(words, folder, environment):
    with tempfile.TemporaryFile("w+") as said:
        began = time.perf_counter()
        child = subprocess.Popen(words, cwd=folder, env=environment, stdout=said, stderr=said)
        _, status, used = os.wait4(child.pid, 0)
        wall_s, child.returncode = time.perf_counter() - began, status
        if status:
            said.seek(0)
            raise RuntimeError(f"{' '.join(map(str, words))} failed:\n{said.read()}")
    return Cost(wall_s, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def time_command(case, size, scratch, environment):
    _clear(case, scratch / size)
    words = [Path(sys.executable).with_name("emberline"), *case.arguments(size)]
    return _run(words, scratch / size, environment)


def time_calls(name, scratch):
    """Run the command in this process, and time the library call that it makes, imports done."""
    case, costs = next(case for case in CASES if case.name == name), []
    target = f"emberline.workflows.{case.call}"
    call = pkgutil.resolve_name(target)

    def timed(*arguments, **options):
        began, cpu_s = time.perf_counter(), sum(os.times()[:4])
        result = call(*arguments, **options)
        costs.append((time.perf_counter() - began, sum(os.times()[:4]) - cpu_s))
        return result

    with mock.patch(target, timed):
        for size in ("small", *(size for size in SIZES if getattr(case, size))):
            os.chdir(scratch / size)
            _clear(case, scratch / size)
            build_app()(case.arguments(size), standalone_mode=False)
    (scratch / "calls.json").write_text(json.dumps(dict(zip(SIZES, costs[1:], strict=False))))


def _provide(name, size, scratch, environment):
    """Run the command whose output a case or a call needs."""
    for needed in CASES:
        if needed.name == name and not (scratch / size / needed.out).exists():
            time_command(needed, size, scratch, environment)


def time_case(case, scratch, environment, clock):
    """A row for each size."""
    costs = {}
    for size in (size for size in SIZES if getattr(case, size)):
        _provide(case.needs, size, scratch, environment)
        shutil.rmtree(scratch / "cache", ignore_errors=True)
        costs[size] = [time_command(case, size, scratch, environment) for _ in ("first", "warm")]
    calls = {}
    if case.call:
        code = f"import everything as e; e.time_calls({case.name!r}, e.Path({str(scratch)!r}))"
        _run([sys.executable, "-c", code], Path(__file__).parent, environment)
        calls = json.loads((scratch / "calls.json").read_text())
    for size, (first, warm) in costs.items():
        call = [Cost(*calls[size])] if calls else []
        seconds = [f"{getattr(cost, clock):.2f}" for cost in (first, warm, *call)]
        seconds += [""] * (not call)
        yield [_label(case.name), getattr(case, size)[0], *seconds, f"{warm.peak_mb:,.0f}"]


def time_function(call, scratch, environment, clock):
    """A row for each size. The small one is run once before, so that its kernels are compiled."""
    here = {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *sys.path[1:]])}
    for size, label in (SIZES[0], None), *zip(SIZES, call.sizes, strict=False):
        _provide(call.needs, size, scratch, environment)
        code = f"import everything_functions as f; f.time_twice({call.name!r}, {size!r})"
        whole = _run([sys.executable, "-c", code], scratch / size, environment | here)
        costs = json.loads((scratch / size / "calls.json").read_text())
        if label:
            seconds = [f"{getattr(Cost(*cost), clock):.2f}" for cost in costs]
            yield [f"`{call.name}`", label, *seconds, f"{whole.peak_mb:,.0f}"]


@contextmanager
def inputs(seed):
    """A folder of inputs, and the environment of a program that is to use them."""
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as pool:
        scratch = Path(folder)
        for size in SIZES:
            apart(pool, "everything_inputs:write_inputs", scratch / size, size == "large", seed)
        services = apart(pool, "everything_inputs:start_services")
        # Numba's kernels, Matplotlib's fonts and the graphics driver's shaders all go in `cache`.
        caches = {"NUMBA_CACHE_DIR": f"{folder}/cache/numba", "XDG_CACHE_HOME": f"{folder}/cache"}
        yield scratch, os.environ | caches | services | {"EMBERLINE_CACHE": "downloads"}


def _rows(timer, jobs, *arguments):
    for job in jobs:
        for row in timer(job, *arguments):
            print(*row, sep=" | ", file=sys.stderr)
            yield row


def endpoints():
    from emberline.web.app import create_app

    with tempfile.TemporaryDirectory() as workspace:
        paths = create_app(Path(workspace)).openapi()["paths"]
    return {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}


def time_endpoints():
    import web_speed

    timed = list(web_speed.rows())
    if missing := endpoints() - {name.partition(",")[0] for name, *_ in timed}:
        sys.exit(f"web_speed.py has no case for: {', '.join(sorted(missing))}.")
    return [
        [_label(name), size, f"{first:.3f}", f"{warm:.3f}"] for name, size, first, warm in timed
    ]


def _label(name):
    """What follows a comma tells one case of a command from another."""
    return re.sub("^[^,]+", r"`\g<0>`", name)


def show(header, rows, write):
    print(markdown_table(header, rows))
    if write:
        PAGE.write_text(replace_rows(PAGE.read_text("utf-8"), header, rows), "utf-8")


def replace_rows(text, header, rows):
    """Put `rows` in the table that has `header`, and keep the rows of cases that were not run."""
    table = re.search(re.escape(markdown_table(header, [])) + r"(\|.*\n)*", text)[0]
    kept = [line[2:-2].split(" | ") for line in table.splitlines()[2:]]
    merged = {(row[0], row[1]): row for row in kept + rows}
    return text.replace(table, markdown_table(header, merged.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="Only cases whose name holds one; `web` too.")
    parser.add_argument("--seed", type=int, default=1, help="Of the inputs.")
    parser.add_argument("--cpu", action="store_true", help="CPU seconds, for a busy machine.")
    parser.add_argument("--write", action="store_true", help=f"Update {PAGE.name}.")
    given = parser.parse_args()
    if missing := untimed_commands():
        sys.exit(f"everything_cases.py has no case for: {', '.join(missing)}.")
    if missing := untimed_functions():
        sys.exit(f"everything_functions.py has no call of: {', '.join(missing)}.")
    names = given.names or [""]
    cases = [case for case in CASES if any(name in case.name for name in names)]
    calls = [call for call in CALLS if any(name in f"em.{call.name}" for name in names)]
    wants_web = names == [""] or "web" in names
    if not (cases or calls or wants_web):
        sys.exit(f"No case's name holds {' or '.join(names)}.")
    if cases or calls:
        with inputs(given.seed) as place:
            how = *place, "cpu_s" if given.cpu else "wall_s"
            show(COMMANDS, list(_rows(time_case, cases, *how)), given.write)
            show(FUNCTIONS, list(_rows(time_function, calls, *how)), given.write)
    if wants_web:
        show(ENDPOINTS, time_endpoints(), given.write)


if __name__ == "__main__":
    main()
