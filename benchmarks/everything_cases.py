"""What `everything.py` times: each command's words, its library call and its two inputs."""

from typing import NamedTuple

SIZES = ("small", "large")
PLACE, START = (-120.4, 38.3), "2023-08-14T12:00-07:00"


class Case(NamedTuple):
    """`words` follow the command, and `{}` in them takes the second item of each size.

    The command writes `out`/NAME`suffix`, where a later case that `needs` it will find it.
    """

    name: str
    call: str | None
    words: str
    small: tuple[str, str]
    large: tuple[str, str] | None
    suffix: str | None = ""
    needs: str | None = None

    @property
    def command(self):
        return self.name.partition(",")[0]

    @property
    def out(self):
        return f"out/{self.name.replace(',', '').replace(' ', '-')}{self.suffix}"

    def arguments(self, size):
        out = [] if self.suffix is None else ["--out", self.out]
        return [*self.command.split(), *self.words.format(getattr(self, size)[1]).split(), *out]


_AT = "{},{}".format(*PLACE)
_FIRE = f"land --weather station.csv --ignition {_AT} --start {START}"
_RUNS = ("200² cells, 3 h", "3"), ("2,000² cells, 24 h", "24")
_FIRES = ("2 fires on 100² cells", ""), ("3 fires on 300² cells", "fire_2")
_YEARS = ("3 years of hours", ""), ("30 years of hours", "")
_CLIPS = ("4 s of 480 × 320", ""), ("4 s of 1920 × 1080", "")
_PICTURES = ("8 pictures", ""), ("32 pictures", "")

CASES = [
    Case("demo", "demo.run_demo", "", ("its own", ""), None),
    Case("spread run", "spread_run.run_spread", _FIRE + " --hours {}", *_RUNS),
    *(
        Case(f"spread run, {name}", "spread_run.run_spread", words + " --hours {}", *_RUNS)
        for name, words in {
            "fought": _FIRE + " --fought",
            "threats and briefing": _FIRE + " --assets homes.gpkg --lead-hours 1 --brief",
            "30 weathers": _FIRE.replace("station.csv", "ensemble.csv"),
            "fuel from a station": _FIRE + " --fuel-history station.csv",
        }.items()
    ),
    Case(
        "spread run, automaton",
        "spread_run.run_spread",
        _FIRE + " --hours {} --engine automaton",
        *_RUNS,
    ),
    Case(
        "spread repeat",
        "spread_repeat.repeat_spread",
        "out/spread-run/run.json",
        *_RUNS,
        needs="spread run",
    ),
    Case(
        "spread score",
        "spread_score.score_forecast",
        "out/spread-run --observed fire_0/final.geojson",
        *_RUNS,
        needs="spread run",
    ),
    Case(
        "spread calibrate",
        "spread_calibrate.calibrate_spread",
        "fire_0 --weather station.csv --perimeters fire_0/perimeters.gpkg --hours 6",
        ("3 perimeters on 100² cells", ""),
        ("3 perimeters on 300² cells", ""),
    ),
    Case("spread train", "spread_train.train_model", "fire_0 fire_1 {}", *_FIRES, ".json"),
    Case(
        "spread train, edge",
        "spread_train.train_edge",
        "fire_0 fire_1 {} --kind edge",
        *_FIRES,
        ".json",
    ),
    Case(
        "spread behaviour",
        "spread_behaviour.run_behaviour",
        "land --wind-speed 8m/s --wind-from 315",
        ("200² cells", ""),
        ("2,000² cells", ""),
    ),
    Case(
        "spread table",
        None,
        "--fuel GR2,SH5,TU5,10 --wind-speed 0:50:{}km/h --slope 0:90:10% --fine-moisture 3:12:1",
        ("2,400 rows", "10"),
        ("200,400 rows", "0.1"),
        ".csv",
    ),
    Case(
        "spread risk",
        "spread_risk.run_risk",
        "land --weather station.csv --months 6-9 --hours 6 --assets homes.gpkg --fires {}",
        ("200 fires, 200² cells", "200"),
        ("1,000 fires, 2,000² cells", "1000"),
    ),
    Case(
        "spread plan",
        "spread_plan.run_plan",
        "fire_0 --weather station.csv --months 6-9 --hours 4 {}",
        ("200 fires, 100² cells, 10 ha", "--fires 200 --budget 10ha"),
        ("500 fires, 300² cells, 30 ha", "--fires 500 --budget 30ha"),
    ),
    Case(
        "spread scar",
        "spread_scar.map_scar",
        "--before before --after after",
        ("200² cells", ""),
        ("2,000² cells", ""),
    ),
    Case(
        "danger outlook",
        "danger_outlook.write_outlook",
        f"stations.csv --today {START[:10]}",
        ("a station with 3 years of hours", ""),
        ("a station with 30 years of hours", ""),
    ),
    Case(
        "danger indices",
        "danger_indices.write_indices",
        "station.csv --latitude 38.3",
        *_YEARS,
        ".csv",
    ),
    *(
        Case(
            f"danger indices, {system}",
            "danger_indices.write_indices",
            f"station.csv --latitude 38.3 --longitude {PLACE[0]} --system {system}",
            *_YEARS,
            ".csv",
        )
        for system in ("nfdrs4", "fwi2025", "afdrs")
    ),
    Case(
        "danger indices, grid",
        "danger_indices.write_indices",
        "grid.nc",
        ("a year of 10² places", ""),
        ("a year of 100² places", ""),
        ".nc",
    ),
    Case(
        "danger train",
        "danger_train.write_model",
        "station.csv --fires fires.csv --latitude 38.3",
        *_YEARS,
        ".json",
    ),
    Case(
        "danger predict",
        "danger_predict.predict_danger",
        "station.csv --model out/danger-train.json",
        *_YEARS,
        ".csv",
        needs="danger train",
    ),
    Case(
        "fetch",
        "fetch.fetch_place",
        f"--place {_AT} --date {START[:10]} --skip landfire --size {{}}",
        ("5 km", "5"),
        ("50 km", "50"),
    ),
    Case(
        "forecast",
        "place_forecast.forecast_place",
        f"--place {_AT} --start {START} --skip landfire --hours {{}}",
        ("1 h", "1"),
        ("6 h", "6"),
    ),
    Case("synth scenes", None, "", ("the list", ""), None, None),
    Case(
        "synth render",
        "synth_render.render_scene",
        "scene.toml --size {}",
        ("320 × 180", "320x180"),
        ("960 × 540", "960x540"),
    ),
    Case(
        "synth dataset",
        "synth_dataset.make_dataset",
        "--seed 731 --count {}",
        ("8 pictures", "8"),
        ("24 pictures", "24"),
    ),
    Case(
        "synth dataset, lookouts",
        "synth_dataset.make_dataset",
        "--lookouts --seed 731 --count {}",
        ("a sequence of 20", "20"),
        ("two", "40"),
    ),
    Case(
        "detect scan",
        "detect_scan.scan",
        "photos --masks masks",
        ("a picture of 480 × 320", ""),
        ("3 of 1920 × 1080", ""),
        ".csv",
    ),
    Case(
        "detect watch",
        "detect_watch.watch",
        "clip.mp4",
        *_CLIPS,
        ".jsonl",
    ),
    Case(
        "detect watch, placing",
        "detect_watch.watch",
        f"clip.mp4 --landscape land --camera {_AT} --camera-height 200m --heading 45 --tilt -10"
        " --fov 40",
        *_CLIPS,
        ".jsonl",
    ),
    Case(
        "detect watch, a list",
        None,
        "cameras.csv",
        ("2 folders of one picture", ""),
        ("4 of 3 at 1920 × 1080", ""),
    ),
    Case("detect dismiss", None, "west.jsonl", ("one alert", ""), ("one of 300", ""), None),
    Case(
        "detect locate",
        "detect_locate.locate_alerts",
        "west.jsonl north.jsonl",
        ("an alert from each camera", ""),
        ("300 from each", ""),
        ".jsonl",
    ),
    Case(
        "detect forecast",
        "detect_forecast.forecast_alert",
        "west.jsonl land --weather station.csv --hours {}",
        *_RUNS,
    ),
    Case("detect evaluate", "detect_evaluate.evaluate", "labelled", *_PICTURES),
    Case(
        "detect train",
        "detect_train.train_recogniser",
        "labelled --no-pretrained",
        *_PICTURES,
        ".safetensors",
    ),
    Case(
        "detect train, masks",
        "detect_train.train_recogniser",
        "outlined --masks --no-pretrained",
        *_PICTURES,
        ".safetensors",
    ),
    Case(
        "detect export",
        "detect_export.export",
        "{}",
        ("the default model", ""),
        ("a trained one", "--model out/detect-train.safetensors"),
        ".onnx",
        needs="detect train",
    ),
]
