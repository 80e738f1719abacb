"""A drawn camera: exposure, shake, sharpening, noise and JPEG."""

import io

import numpy as np
from PIL import Image

from change_model.land import tint
from change_model.noise import between


class Camera:
    def __init__(self, rng, night):
        self._rng, self._gamma = rng, 1 / rng.uniform(1.7, 2.4)
        self._shake = between(rng, 0.02, 0.5)
        self._jitter = between(rng, 0.002, 0.06)
        self._fade = rng.normal(0, 0.008) * rng.choice([1, 1, 1, 4])
        self.noise = between(rng, 0.3, 2.6) * (2 if night else 1)
        self._shimmer, self._sharpen = between(rng, 0.03, 0.5), rng.uniform(-0.5, 1.2)
        self._quality = int(rng.choice([50, 65, 75, 75, 75, 85, 92, 98]))
        self._grey = rng.random() < (0.5 if night else 0.08)
        self._exposure, self._speckle = between(rng, 0.85, 1.6), between(rng, 0.1, 1.5)
        # Exposure also steps, as when the sun goes in.
        self._step_from, self._step = rng.uniform(0, 40), float(np.exp(rng.normal(0, 0.25)))
        # Focus hunts, and the picture may change its size.
        self._blurred_from = rng.uniform(0, 15) if rng.random() < 0.06 else np.inf

    def levels(self, light):
        light = light.mean(axis=0, keepdims=True) if self._grey else light
        return 255 * (self._exposure * light).clip(1e-4, 1) ** self._gamma

    def picture(self, light, minute):
        rng = self._rng
        gain = float(np.exp(rng.normal(0, self._jitter) + np.clip(self._fade * minute, -0.7, 0.4)))
        gain *= self._step if minute > self._step_from else 1
        levels = self.levels(light * (gain * tint(rng, self._jitter / 4)))
        for axis in (1, 2):
            shift = float(np.clip(rng.normal(0, self._shake), -0.6, 0.6))
            ahead, behind = _neighbours(levels, axis)
            levels *= 1 - shift**2
            levels += (shift**2 + shift) / 2 * ahead + (shift**2 - shift) / 2 * behind
        detail = levels - sum(_neighbours(levels, 1) + _neighbours(levels, 2)) / 4
        grain, shimmer = rng.standard_normal((2, *levels.shape[1:]), np.float32)
        sharpen = -0.8 if minute > self._blurred_from else self._sharpen / 2
        levels += detail * (sharpen + self._shimmer * shimmer)
        levels += self.noise * grain * (1.2 - levels[0] / 255) * (levels[0] < 254)
        if not self._grey:
            blots = rng.standard_normal((3, len(grain) // 4, grain.shape[1] // 4), np.float32)
            levels += self._speckle * (blots - blots.mean(axis=0)).repeat(4, 1).repeat(4, 2)
        pixels = np.broadcast_to(levels + 0.5, light.shape).clip(0, 255).astype(np.uint8)
        stored = io.BytesIO()
        Image.fromarray(pixels.transpose(1, 2, 0)).save(stored, "JPEG", quality=self._quality)
        return np.asarray(Image.open(stored)).transpose(2, 0, 1).astype(np.float32, order="C")


def _neighbours(levels, axis):
    return [np.roll(levels, by, axis) for by in (-1, 1)]
