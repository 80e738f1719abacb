"""The default detector on real photographs, at its shipped thresholds.

Run: python benchmarks/detect_skill.py [development|report]
Choose nothing by the report part. The sets that are too small to halve count as development.
"""

import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, print_table
from detect_photos import PHOTOS, photographs
from PIL import Image

from emberline.detect.boxes import Rectangle
from emberline.detect.detector import Detector
from emberline.detect.scanning import scan_files
from emberline.detect.settings import WatchOptions
from emberline.detect.train.scores import Confusion
from emberline.workflows.detect_watch import watch

DETECTOR = Detector()
ENLARGED = 40


def detections(table):
    return (item.detection for item in scan_files(list(table.path), DETECTOR))


def recognition(name, part):
    table = photographs(name, part)
    judged = np.array([found.fire for found in detections(table)])
    matrix = Confusion.of((table.flame == 1).to_numpy(), judged)
    right = f"{matrix.accuracy:.1%} of {matrix.count} right"
    return f"{right}: {matrix.misses} missed, {matrix.false_alarms} false alarms"


def enlarged(name, part):
    """Tiles multiply the chances of a false alarm. Small photographs stand in for large."""
    table = photographs(name, part)
    paths = table.path[table.flame != 1]
    pictures = [Image.open(path) for path in paths[:: len(paths) // ENLARGED][:ENLARGED]]
    small = sum(DETECTOR.detect(picture).fire for picture in pictures)
    large = sum(DETECTOR.detect(picture.resize((1280, 860))).fire for picture in pictures)
    return f"false alarms in {len(pictures)}: {small} as they are, {large} enlarged to 1280 px"


def lone_frames(name, part):
    """Lookout frames judged one by one. A checksum of its name sets a third of the fires aside."""
    table = pd.read_csv(DATA / "lookouts" / name / "labels.csv")
    held = table.fire.map(lambda fire: zlib.crc32(fire.encode()) % 3 == 0)
    table, counts = table[held == (part == "report")], []
    for minutes in (-10, -1, 5, 10):
        nearest = (table.offset_s - 60 * minutes).abs().groupby(table.sequence).idxmin()
        files = [DATA / "lookouts" / name / file for file in table.file[nearest]]
        counts.append(f"{sum(DETECTOR.detect(file).fire for file in files)} at {minutes:+} min")
    return f"fire in frames of {table.sequence.nunique()} sequences: {', '.join(counts)}"


def mask_overlap(name, part, kind):
    table, overlaps = photographs(name, part), []
    for file, found in zip(table["mask"], detections(table), strict=True):
        truth, mask = (
            np.asarray(Image.open(PHOTOS / name / file).convert("L")) > 0,
            found.mask(kind),
        )
        overlaps.append((truth & mask).sum() / (truth | mask).sum() if (truth | mask).any() else 1)
    groups = pd.Series(overlaps).groupby(table.get("group", pd.Series("all", table.index))).mean()
    return f"{kind} IoU {groups.mean():.3f} on {len(table)} frames {groups.round(2).to_dict()}"


def top_boxes(name, part):
    table, boxes = photographs(name, part), pd.read_csv(PHOTOS / name / "boxes.csv", index_col=0)
    truths = [Rectangle(*row) for row in boxes.loc[table.file, list(Rectangle._fields)].to_numpy()]
    tops = [found.boxes[:1] for found in detections(table)]
    table["hit"] = [
        any(b.bounds.iou(t) >= 0.2 for b in top) for top, t in zip(tops, truths, strict=True)
    ]
    views = ", ".join(f"{view.sum()}/{len(view)}" for _, view in table.groupby("group").hit)
    share = f"{table.hit.sum()} of {len(table)} ({table.hit.mean():.0%})"
    return f"top box right in {share}, none in {tops.count([])}; by view {views}"


def alerts_of(source, interval_s):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "alerts.jsonl"
        return watch(
            source, out, detector=DETECTOR, options=WatchOptions(interval_s=interval_s)
        ).alerts


def alert_times(name, part):
    table = photographs(name, part)
    offsets_s = dict(zip((path.name for path in table.path), table.offset_s, strict=True))
    return f"alerts at {[offsets_s[alert.frame] for alert in alerts_of(PHOTOS / name, 60)]} s"


def video_alerts(name, part):
    videos = sorted((PHOTOS / name).glob("*/*.mp4"))
    return ", ".join(f"{path.parent.name}: {len(alerts_of(path, 1))} alerts" for path in videos)


def main(part="report", *only):
    checks = [
        ("deepfire", recognition),
        ("weather_negatives", recognition),
        ("flame_masks_clips", mask_overlap, "flame"),
        ("smoke_masks_aerial", mask_overlap, "smoke"),
        ("figlib_640", lone_frames),
        ("aiformankind_boxes", top_boxes),
        ("weather_negatives", enlarged),
        ("deepfire", enlarged),
    ]
    if part == "development":
        checks += [
            ("web_forest", recognition),
            ("figlib_sequences", alert_times),
            ("videos", video_alerts),
        ]
    chosen = [check for check in checks if check[0] in only or not only]
    print_table(["Set", part], [[name, check(name, part, *more)] for name, check, *more in chosen])


if __name__ == "__main__":
    main(*sys.argv[1:])
