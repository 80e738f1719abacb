"""A call of each function at `emberline.`, on the inputs of `everything.py`, from their folder."""

import json
import os
import shutil
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from everything_cases import CASES, PLACE, SIZES, START

import emberline as em


class Given:
    """The inputs as a program would hold them. They are loaded before the clock starts."""

    def __init__(self, large):
        self.large = large

    def either(self, small, large):
        return large if self.large else small

    @cached_property
    def weather(self):
        import pandas as pd

        return pd.read_csv("station.csv")

    @cached_property
    def picture(self):
        from PIL import Image

        return Image.open(min(Path("photos").iterdir())).convert("RGB")

    @cached_property
    def winds_ms(self):
        import numpy as np

        return np.linspace(0, 20, self.either(100, 1_000_000))


class Call(NamedTuple):
    """`arguments` gives the function's arguments, with a dict of its keywords last."""

    name: str
    sizes: tuple[str, ...]
    arguments: Callable[[Given], tuple]
    needs: str | None = None


def _sizes_of(name):
    case = next(case for case in CASES if case.name == name)
    return case.small[0], case.large[0]


_CELLS, _RUNS, _YEARS = map(_sizes_of, ("spread behaviour", "spread run", "danger indices"))
_SEASON, _FETCHED = {"months": "6-9"}, {"skip": ["landfire"]}

CALLS = [
    Call("example", ("the landscape",), lambda given: ("landscape", {})),
    Call("open_landscape", _CELLS, lambda given: ("land", {})),
    Call(
        "forecast",
        _RUNS,
        lambda given: (
            "land",
            PLACE,
            given.weather,
            {"start": START, "hours": given.either(3, 24)},
        ),
    ),
    Call("open_forecast", _RUNS, lambda given: ("out/spread-run", {}), "spread run"),
    Call(
        "score", _RUNS, lambda given: ("out/spread-run", "fire_0/final.geojson", {}), "spread run"
    ),
    Call(
        "calibrate",
        _sizes_of("spread calibrate"),
        lambda given: ("fire_0", "fire_0/perimeters.gpkg", given.weather, {"hours": 6}),
    ),
    Call(
        "forecast_place",
        _sizes_of("forecast"),
        lambda given: (PLACE, {"start": START, "hours": given.either(1, 6), **_FETCHED}),
    ),
    Call(
        "fire_behaviour",
        ("100 winds", "a million winds"),
        lambda given: ("SH5", given.winds_ms, {}),
    ),
    Call(
        "behaviour_table",
        _sizes_of("spread table"),
        lambda given: (
            "GR2,SH5,TU5,10",
            f"0:50:{given.either(10, 0.1)}km/h",
            {"slope": "0:90:10%", "fine_moisture": "3:12:1"},
        ),
    ),
    Call("map_behaviour", _CELLS, lambda given: ("land", {"wind_speed": "8m/s", "wind_from": 315})),
    Call(
        "burn_probability",
        _sizes_of("spread risk"),
        lambda given: (
            *("land", given.weather, 6, given.either(200, 1000)),
            {"assets": "homes.gpkg", **_SEASON},
        ),
    ),
    Call(
        "plan_breaks",
        _sizes_of("spread plan"),
        lambda given: (
            *("fire_0", given.weather, 4, *given.either(("10ha", 200), ("30ha", 500))),
            _SEASON,
        ),
    ),
    Call("map_scar", _CELLS, lambda given: ("before", "after", {})),
    Call(
        "train_spread",
        _sizes_of("spread train"),
        lambda given: ([f"fire_{number}" for number in range(given.either(2, 3))], {}),
    ),
    Call("read_weather", _YEARS, lambda given: (given.weather, {})),
    Call("danger_indices", _YEARS, lambda given: (given.weather, PLACE[1], {})),
    Call(
        "train_danger", _YEARS, lambda given: (given.weather, "fires.csv", {"latitude": PLACE[1]})
    ),
    Call(
        "predict_danger",
        _YEARS,
        lambda given: (given.weather, "out/danger-train.json", {}),
        "danger train",
    ),
    Call(
        "danger_outlook",
        _sizes_of("danger outlook"),
        lambda given: ("stations.csv", {"today": START[:10]}),
    ),
    Call("find_fire", ("480 × 320", "1920 × 1080"), lambda given: (given.picture, {})),
    Call(
        "render",
        _sizes_of("synth render"),
        lambda given: ("scene.toml", {"size": given.either("320x180", "960x540")}),
    ),
    Call("watch", _sizes_of("detect watch"), lambda given: ("clip.mp4", "called/alerts.jsonl", {})),
    Call("dismiss_alert", _sizes_of("detect dismiss"), lambda given: ("north.jsonl", {})),
    Call(
        "fetch",
        _sizes_of("fetch"),
        lambda given: (
            *(PLACE, "called/place"),
            {"date": START[:10], "size": given.either(5, 50), **_FETCHED},
        ),
    ),
]


def untimed_functions():
    return sorted({*em.__all__} - {call.name for call in CALLS} - {"InputError"})


def time_twice(name, size):
    """Keep the seconds, on the clock and of CPU, of this process's first call and of its second."""
    call = next(call for call in CALLS if call.name == name)
    *arguments, keywords = call.arguments(Given(size == SIZES[1]))
    costs = []
    for _ in range(2):
        for kept in ("called", "downloads"):
            shutil.rmtree(kept, ignore_errors=True)
        Path("called").mkdir()
        began, cpu_s = time.perf_counter(), sum(os.times()[:4])
        getattr(em, name)(*arguments, **keywords)
        costs.append((time.perf_counter() - began, sum(os.times()[:4]) - cpu_s))
    Path("calls.json").write_text(json.dumps(costs))
