"""Rebuild the default detector, and the watch's model of change, from rendered pictures alone.

Run in a clone, with the extras synth and train, and PyTorch 2.9 or later:
    python scripts/train_default_detector.py WORK_DIR [OUT.onnx]
With OUT, only the detector is made, and the shipped files stay as they are.
Finished steps are kept in WORK_DIR, so a stopped run goes on. No photograph is read.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from change_model.training import train as train_change
from default_detector.assembly import assembled
from default_detector.backbone import TokenBatch, distilled_backbone, seen_by
from default_detector.examples import examples_of, rendered_pictures
from default_detector.fitting import fit_judge, fit_outliner
from default_detector.truth import truth_of
from safetensors.torch import load_file, save_file

from emberline.detect.models import DEFAULT_MODEL
from emberline.detect.watch.change import CHANGE_MODEL
from emberline.runtime.atomic import working_file
from emberline.workflows.synth_dataset import make_dataset

SIZE = (320, 224)
SETS = {
    "pictures": {"seed": 1, "count": 1200},
    "lookouts": {"seed": 2, "count": 1200, "lookouts": True, "frames": 3, "interval_s": 420},
}
DISTILLED_ON = {"pictures": slice(0, 320, 8), "lookouts": slice(2, 36, 3)}
PICTURES_PER_FILE = 120
OUTLINER_STEPS = 1200


def examples(name, pictures, numbers):
    return [
        example
        for number in numbers
        for example in examples_of(
            pictures[number], np.random.default_rng([SETS[name]["seed"], number])
        )
    ]


def backbone_for(sets, work):
    file = work / "backbone.onnx"
    if not file.exists():
        chosen = [
            example
            for name, part in DISTILLED_ON.items()
            for example in examples(name, sets[name], range(len(sets[name]))[part])
        ]
        with working_file(file) as scratch:
            scratch.write_bytes(distilled_backbone(chosen))
    return file.read_bytes()


def look_at(backbone, name, pictures, work):
    """The views of a set with their tokens, some at a time."""
    for first in range(0, len(pictures), PICTURES_PER_FILE):
        numbers = range(len(pictures))[first : first + PICTURES_PER_FILE]
        file = work / f"seen-{name}-{first}-{numbers.stop}.safetensors"
        if not file.exists():
            with working_file(file) as scratch:
                save_file(seen_by(backbone, examples(name, pictures, numbers))._asdict(), scratch)
        yield TokenBatch(**load_file(file))


def main(work, out=DEFAULT_MODEL):
    # One thread, so that sums are taken in the same order on any machine.
    torch.set_num_threads(1)
    for name, settings in SETS.items():
        make_dataset(work / name, size=SIZE, **settings)
    sets = {name: rendered_pictures(work / name) for name in SETS}
    backbone = backbone_for(sets, work)
    parts = [part for name in sets for part in look_at(backbone, name, sets[name], work)]
    seen = TokenBatch(*map(torch.cat, zip(*parts, strict=True)))
    truth = truth_of(seen)
    torch.manual_seed(0)
    judge = fit_judge(seen, truth)
    torch.manual_seed(0)
    outliner = fit_outliner(seen, truth, OUTLINER_STEPS)
    trained_on = f"{sum(map(len, sets.values()))} rendered pictures"
    with working_file(out) as scratch:
        scratch.write_bytes(assembled(backbone, judge, outliner, trained_on))
    print(f"Wrote {out}: {out.stat().st_size / 1e6:.1f} MB")
    if out == DEFAULT_MODEL:
        train_change(work, CHANGE_MODEL)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
