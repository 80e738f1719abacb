"""How soon `detect watch` alerts on real lookout cameras, how often falsely, and on what bearing.

    python benchmarks/watch_skill.py [burning]

Each sequence is watched under neutral names, with the defaults. An alert is true if it comes after
the first smoke and its box touches the smoke's. What the watch saw is then replayed under other
weights of evidence, so that each fire can be scored with weights that the other fires chose.
With `burning`, each watch begins only ten minutes after the first smoke.
"""

import shutil
import sys
import tempfile
import threading
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import DATA, print_table
from PIL import Image

from emberline.detect.boxes import Rectangle
from emberline.detect.detector import Detector
from emberline.detect.locate.lookout import Lookout
from emberline.detect.settings import THRESHOLD, WatchOptions
from emberline.detect.watch.alerts import Tracker
from emberline.detect.watch.candidates import WEIGHTS, Weights, judged
from emberline.detect.watch.watching import observe
from emberline.geo.pose import CameraPose

LOOKOUTS = DATA / "lookouts"
THRESHOLDS = (0.12, 0.27, THRESHOLD, 0.73, 0.88, 0.95)
CHOICES = [
    Weights(*each)
    for each in product((0.2, 0.4), (1, 2), (0, 0.5, 1), np.arange(2, 8, 0.25).tolist())
]
# How many false alerts the choice may have, in the footage that makes it.
ALLOWED = (0, 1, 3)
MINUTES = (5, 10, 15, 20)
# Cameras' clocks put a frame a second or two off the minute.
SLACK_S = 5
LATE_START_S = 600
# All the ground and sky that the smoke covers, at 640 × 480, where the data set has no boxes. These
# are model-labelled, from differences between frames. In the other such sequences none was found.
SMOKE = {
    "20180602_Alison_sp-s-mobo-c": (555, 225, 590, 245),
    "20180602_Alison_sp-w-mobo-c": (70, 255, 110, 272),
    "20180719_Skyline_sp-n-mobo-c": (160, 250, 300, 290),
    "20180720_Cinnamon_wc-e-mobo-c": (165, 255, 195, 280),
    "20180725_Cranston_sp-e-mobo-c": (288, 212, 310, 228),
    "20181112_house_wc-n-mobo-c": (60, 300, 295, 385),
    "20190728_Dehesa_lp-n-mobo": (0, 220, 130, 275),
    "20190801_Caliente_om-w-mobo": (145, 215, 240, 238),
    "20190803_OtaySouth_lp-s-mobo": (370, 258, 392, 280),
    "20190803_OtaySouth_om-s-mobo": (148, 238, 172, 278),
    "20190809_PinosSouth_pi-s-mobo": (315, 208, 375, 235),
}
# The x at which smoke leaves the ground, 640 being the picture's width, where a later frame shows
# it. These are model-labelled, on pictures that were marked with an earlier estimate of the base.
ROOTS = {
    "20170625_BBM_bm-n-mobo": 504,
    "20170708_Whittier_syp-n-mobo-c": 318,
    "20170708_Whittier_syp-n-mobo-m": 322,
    "20171207_Lilac_rm-s-mobo": 99,
    "20180602_Alison_sp-w-mobo-c": 88,
    "20180611_fallbrook_rm-w-mobo-c": 170,
    "20180614_Bridle_hp-n-mobo-c": 336,
    "20180614_Hope_wc-e-mobo-c": 190,
    "20180704_Benton_hp-n-mobo-c": 496,
    "20180706_West_lp-n-mobo-c": 398,
    "20180720_Cinnamon_wc-e-mobo-c": 177,
    "20180725_Cranston_hp-n-mobo-c": 234,
    "20180725_Cranston_sp-e-mobo-c": 302,
    "20180806_Holy_sp-s-mobo-c": 163,
    "20181112_house_wc-n-mobo-c": 276,
    "20190529_94Fire_lp-s-mobo-c": 520,
    "20190529_94Fire_om-n-mobo-c": 506,
    "20190610_FIRE_bh-w-mobo-c": 186,
    "20190712_RockHouse_wc-e-mobo-c": 456,
    "20190714_MLOSouth_lo-s-mobo-c": 210,
    "20190714_PinosSouth_pi-s-mobo-c": 301,
    "20190716_Meadowfire_hp-n-mobo-c": 396,
    "20190803_OtaySouth_om-s-mobo": 168,
    "20190810_SantaFire_rm-w-mobo": 461,
    "20190813_Topanga_69bravo-n-mobo": 594,
    "20160604_FIRE_rm-n-mobo-c": 626,
    "20160604_FIRE_smer-tcs3-mobo-c": 436,
    "20200611_skyline_lp-n-mobo-c": 92,
}
# As the data set's own baseline has it: a plain lens of 90°.
LEVEL = CameraPose(lon=0, lat=0, height_m=10, heading_deg=0, tilt_deg=0, fov_deg=90)


class Watched(NamedTuple):
    """Alerts are seconds from first smoke, and whether each is true. `replayed` has them by weights
    and threshold. `placed` is what the first true alert gains from the camera's pose."""

    name: str
    fire: str | None
    clear_s: float
    alerts: list[tuple[float, bool]]
    replayed: dict[tuple[Weights, float], list[tuple[float, bool]]]
    placed: dict


def sequences():
    """Each one's fire, its rows of labels with `path`, and its smoke as shares of the picture."""
    for folder in (LOOKOUTS / "figlib_640", LOOKOUTS / "figlib_1280"):
        labels, boxes = (pd.read_csv(folder / f"{name}.csv") for name in ("labels", "boxes"))
        for name, rows in labels.sort_values("offset_s").groupby("sequence"):
            rows = rows.assign(path=[folder / file for file in rows.file])
            own = boxes[boxes.file.isin(rows.file)]
            width, height = Image.open(rows.path.iloc[0]).size
            smoke = Rectangle(*SMOKE.get(name, (0, 0, 0, 0))).scaled(1 / 640, 1 / 480)
            if len(own):
                smoke = Rectangle(own.x0.min(), own.y0.min(), own.x1.max(), own.y1.max())
                smoke = smoke.scaled(1 / width, 1 / height)
            yield name, rows.fire.iloc[0], rows, smoke
    rows = pd.read_csv(LOOKOUTS / "shasta_day" / "labels.csv")
    times = pd.to_datetime(rows.local_time)
    rows["offset_s"] = (times - times.max()).dt.total_seconds() - 1
    rows["path"] = [LOOKOUTS / "shasta_day" / file for file in rows.file]
    yield "shasta_day", None, rows, Rectangle(0, 0, 0, 0)


def observations(rows, detector):
    options = WatchOptions(interval_s=rows.offset_s.diff().median())
    with tempfile.TemporaryDirectory() as folder:
        for number, path in enumerate(rows.path):
            shutil.copy(path, Path(folder, f"{number}.jpg"))
        yield from observe(folder, detector, options, lambda note: None, threading.Event())


def watched(name, fire, rows, smoke, seen_in_turn):
    """Other thresholds are replayed on changing smoke alone, not on the detector's finds."""
    rules = [*product(CHOICES, [THRESHOLD]), *product([WEIGHTS], THRESHOLDS)]
    trackers, replayed = {rule: Tracker() for rule in rules}, {rule: [] for rule in rules}
    lookout, alerts, placed = Lookout(LEVEL, None), [], {}

    def is_true(alert, offset_s):
        box = alert.box.bounds.scaled(1 / alert.size[0], 1 / alert.size[1])
        return bool(offset_s >= 0 and box.shared_area(smoke))

    for offset_s, seen in zip(rows.offset_s, seen_in_turn, strict=True):
        for (weights, threshold), tracker in trackers.items():
            sightings = [*seen.finds, *judged(seen.candidates, threshold, weights)]
            for alert in tracker.update(seen.frame, sightings):
                replayed[weights, threshold].append((offset_s, is_true(alert, offset_s)))
        for alert in seen.alerts:
            alerts.append((offset_s, is_true(alert, offset_s)))
            if is_true(alert, offset_s) and not placed:
                placed = lookout.fields(alert, seen)
        lookout.remember(seen)
    clear_s = (rows.offset_s < 0).sum() * rows.offset_s.diff().median()
    return Watched(name, fire, clear_s, alerts, replayed, placed)


def counts(alerts):
    """Of one sequence: a true alert within each of `MINUTES`, false ones, and later stray ones."""
    delay_s = min([s for s, true in alerts if true], default=np.inf)
    false_s = [s for s, true in alerts if not true]
    within = [delay_s <= 60 * minutes + SLACK_S for minutes in MINUTES]
    return np.array([*within, sum(s < 0 for s in false_s), sum(s >= 0 for s in false_s)])


def chosen(totals, allowed):
    """The number of the choice that alerts most fires within 5 and 10 minutes. Of equals, the one
    with the fewest false alerts and then the most evidence."""
    return max(
        (at for at in range(len(CHOICES)) if totals[at, -2] <= allowed),
        key=lambda at: (totals[at, :2].sum(), -totals[at, -2], CHOICES[at].even),
    )


def out_of_fold(results, table, allowed):
    """Each fire, and the morning with no fire, is scored with what all the others choose."""
    for number, each in enumerate(results):
        others = [other.fire != each.fire for other in results]
        yield table[number, chosen(table[others].sum(axis=0), allowed)]


def skill(results, of_each):
    *within, false, stray = np.sum(list(of_each), axis=0)
    fires = sum(bool(each.fire) for each in results)
    hours = sum(each.clear_s for each in results) / 3600
    shares = (f"{count} ({count / fires:.1%})" for count in within)
    return [*shares, f"{false} in {hours:.1f} h", stray]


def turn(degrees):
    return (degrees + 180) % 360 - 180


def bearings(results):
    """Errors against the fire's official place, on the sequences that all methods answer.

    Where two agencies give a place, the data set's baseline takes the nearer, so all methods do.
    """
    table = pd.read_csv(LOOKOUTS / "positions.csv")
    found = {each.name: each.placed.get("bearing_deg") for each in results}
    turns = {
        "First labelled box": np.degrees(np.arctan(2 * table.first_box_x_fraction - 1)),
        "Smoke's root": np.degrees(np.arctan(table.sequence.map(ROOTS) / 320 - 1)),
        "First alert": table.sequence.map(found).astype(float),
    }
    answers = pd.DataFrame(turns).notna()
    both = answers.all(axis=1)
    print(f"Of {len(table)} with a place, {answers.sum().to_dict()}, and {both.sum()} have all.")
    sighted = table.sighted_heading.fillna(table.nominal_heading)
    for title, heading in (("Nominal", table.nominal_heading), ("Sighted", sighted)):
        for method, turn_deg in turns.items():
            misses = table[["calfire_bearing", "wfigs_bearing"]].sub(heading + turn_deg, axis=0)
            size = turn(misses).abs().min(axis=1)[both]
            yield title, method, f"{size.median():.1f}", f"{size.mean():.1f}", (size <= 10).sum()


def roots(results):
    """Errors against the smoke's own root, which are free of the lens, the pose and the records."""
    cases = [
        (each.placed["bearing_deg"], each.placed["bearing_error_deg"], ROOTS[each.name])
        for each in results
        if each.name in ROOTS and each.placed.get("bearing_deg") is not None
    ]
    bearings_deg, stated_deg, xs = np.transpose(cases)
    size = np.abs(turn(bearings_deg - np.degrees(np.arctan(xs / 320 - 1))))
    print(
        f"{len(size)} bearings are a median {np.median(size):.1f}° from the root, a mean "
        f"{size.mean():.1f}° and at most {size.max():.1f}°. "
        f"{np.sum(size <= 2 * stated_deg)} are within twice their stated error."
    )


def report(results):
    header = [*(f"In {minutes} min" for minutes in MINUTES), "False, no fire", "Off the smoke"]
    table = np.array(
        [[counts(each.replayed[choice, THRESHOLD]) for choice in CHOICES] for each in results]
    )
    rows = [["Shipped", *skill(results, (counts(each.alerts) for each in results))]]
    for allowed in ALLOWED:
        scores = skill(results, out_of_fold(results, table, allowed))
        rows.append([f"Out of fold, allowing {allowed} false", *scores])
        print(f"Allowing {allowed} false, all choose {CHOICES[chosen(table.sum(axis=0), allowed)]}")
    print_table(["Weights", *header], rows)
    rows = [
        [threshold, *skill(results, (counts(one.replayed[WEIGHTS, threshold]) for one in results))]
        for threshold in THRESHOLDS
    ]
    print_table(["Threshold", *header], rows)
    print_table(["Heading", "From", "Median error, °", "Mean, °", "Within 10°"], bearings(results))
    roots(results)


def already_burning(detector):
    results = []
    for name, fire, rows, smoke in sequences():
        if fire:
            late = rows.assign(offset_s=rows.offset_s - LATE_START_S).query("offset_s >= 0")
            results.append(watched(name, fire, late, smoke, observations(late, detector)))
    within_5, within_10, *_, stray = sum(counts(each.alerts) for each in results)
    print(
        f"Of {len(results)} fires, {within_5} alert within 5 minutes of the watch's start and "
        f"{within_10} within 10. {stray} alerts are off the smoke."
    )


def main(part=None):
    detector = Detector()
    if part == "burning":
        already_burning(detector)
    else:
        report([watched(*each, observations(each[2], detector)) for each in sequences()])


if __name__ == "__main__":
    main(*sys.argv[1:])
