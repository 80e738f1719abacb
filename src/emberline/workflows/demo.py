"""`emberline demo`: a forecast, and the chain from two cameras to one, with no outside data."""

import json
import shutil
import tempfile
from pathlib import Path

from emberline.geo.pose import CameraPose
from emberline.runtime.atomic import claim_folder, new_folder, reserves_out, working_file
from emberline.runtime.extras import require
from emberline.runtime.ownership import kind_of, write_manifest
from emberline.runtime.progress import Progress, silent
from emberline.spread.demo import ASSETS_FILE, START, WEATHER_FILE, DemoInputs, write_demo_inputs
from emberline.spread.settings import RunSettings, WeatherSettings
from emberline.workflows.spread_record import KIND
from emberline.workflows.spread_run import SpreadRun, run_spread

CAMERAS = Path(__file__).with_name("demo_cameras")
"""Rendered by scripts/render_demo_cameras.py. Each camera's first frame is at ignition."""
FRAME_INTERVAL_S = 90


@reserves_out
def run_demo(out: Path, *, progress: Progress = silent) -> SpreadRun:
    """Forecast a fire into `out`, from inputs that it writes into `out`/landscape."""
    out = Path(out)
    was_deleted = kind_of(out / "landscape") == "demo" and kind_of(out) is None
    if was_deleted:
        write_manifest(out, KIND, {})
    # Claimed before the inputs go in, so that the run and a rerun accept the folder.
    claim_folder(out, KIND)
    if was_deleted:
        inputs = _complete_inputs(out / "landscape")
    else:
        with new_folder(out / "landscape", "demo") as folder:
            inputs = write_demo_inputs(folder)
    settings = RunSettings(
        landscape=out / "landscape",
        weather=WeatherSettings(file=out / "landscape" / WEATHER_FILE),
        ignition=inputs.ignition,
        start=inputs.start,
        hours=inputs.hours,
        assets=(out / "landscape" / ASSETS_FILE,),
        lead_hours=1,
        trigger_for=("Cedar Flat", "Birch Hollow"),
        brief=True,
    )
    return run_spread(settings, out, progress=progress)


def _complete_inputs(landscape: Path) -> DemoInputs:
    """Those that outlived a deleted demo stay as they are, since other forecasts may use them."""
    with tempfile.TemporaryDirectory() as folder:
        inputs = write_demo_inputs(Path(folder))
        for file in Path(folder).iterdir():
            if not (landscape / file.name).exists():
                with working_file(landscape / file.name) as scratch:
                    shutil.copyfile(file, scratch)
    return inputs


def run_demo_chain(
    landscape: Path, out: Path, *, forecast: bool = True, progress: Progress = silent
) -> list[Path]:
    """Watch the demo's fire from two cameras, and give their alert files, which are in `out`.

    The first traces the smoke onto the demo's `landscape`. The second crosses its bearing with
    the first's, and starts the forecast.
    """
    require("detect")
    from emberline.detect.detector import Detector
    from emberline.detect.settings import WatchOptions
    from emberline.workflows.detect_chain import ChainSettings
    from emberline.workflows.detect_settings import ForecastSettings
    from emberline.workflows.detect_watch import watch

    landscape, out = Path(landscape), Path(out)
    first, second = (
        CameraPose.model_validate(pose)
        for pose in json.loads((CAMERAS / "poses.json").read_bytes())
    )
    files = [out / f"{pose.name}.jsonl" for pose in (first, second)]
    weather = WeatherSettings(file=landscape / WEATHER_FILE)
    settings = ForecastSettings(landscape=landscape, weather=weather) if forecast else None
    chains = [
        ChainSettings(first, landscape),
        ChainSettings(second, landscape, cross=files[0], forecast=settings),
    ]
    detector, options = Detector(), WatchOptions(interval_s=FRAME_INTERVAL_S, start=START)
    for file, chain in zip(files, chains, strict=True):
        frames = CAMERAS / file.stem
        watch(frames, file, detector=detector, options=options, chain=chain, progress=progress)
    return files
