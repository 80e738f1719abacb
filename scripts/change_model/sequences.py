"""The examples that a watch would make of drawn sequences."""

import numpy as np
from scipy import ndimage

from change_model.camera import Camera
from change_model.noise import HEIGHT
from change_model.scene import Scene
from emberline.detect.watch.background import Background
from emberline.detect.watch.change import CELL_PX

LEVELS = 24
"""Planes are stored as bytes, in this many steps to 1."""
CLEAR, SMOKE, UNSURE = 0, 1, 2
SCENES, FRAMES_OF_EACH = 4, 5
# Smoke is labelled once its whole signal is this many times the noise of one pixel.
_PLAIN = 12


def examples(seed):
    """Planes and labels, of the last frames of a few scenes that make up one camera's view."""
    rng = np.random.default_rng(seed)
    night = rng.random() < 0.07
    step_minutes = float(rng.choice([0.5, 1, 2, 4], p=[0.12, 0.62, 0.21, 0.05]))
    minutes = (step_minutes * np.arange(rng.choice([6, 9, 13, 20]))).tolist()
    camera, scenes = Camera(rng, night), [Scene(rng, minutes, night) for _ in range(SCENES)]
    chosen = rng.choice(np.arange(1, len(minutes))[-9:], FRAMES_OF_EACH, replace=False)
    for number, minute in enumerate(minutes):
        lights = [scene.light(minute) for scene in scenes]
        picture = camera.picture(np.concatenate([seen for *_, seen in lights], axis=1), minute)
        if not number:
            background = Background(picture)
            continue
        planes = background.learn(picture, 60 * step_minutes)
        if number in chosen:
            stored = np.rint(LEVELS * planes).clip(-127, 127).astype(np.int8)
            for part, light in zip(np.split(stored, SCENES, axis=1), lights, strict=True):
                yield part, _labels(camera, *light)


def _labels(camera, clear, smoky, seen):
    def cells(values):
        return values.reshape(HEIGHT // CELL_PX, CELL_PX, -1, CELL_PX).mean(axis=(1, 3))

    effect = np.abs(camera.levels(smoky) - camera.levels(clear)).mean(axis=0)
    shown = cells(effect * (np.abs(seen - smoky).max(axis=0) < 0.03))
    noise = np.hypot(camera.noise, 1)
    labels = UNSURE * ndimage.maximum_filter(cells(effect) > 0.4, 3).astype(np.uint8)
    core = shown > max(min(0.25 * shown.max(), 8), 0.9 * noise)
    if CELL_PX * np.linalg.norm(shown[core]) > _PLAIN * noise:
        labels[core] = SMOKE
    return labels
