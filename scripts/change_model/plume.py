"""Smoke as puffs that leave one point, rise, lean, spread and thin out. Lengths are pixels."""

import math

import numba
import numpy as np

from change_model.land import colour, tint
from change_model.noise import HEIGHT, WIDTH, Noise, X, Y, between

_PUFFS_A_MINUTE = 12


@numba.njit(fastmath=True)
def _splat(xs, ys, radii, flatness, depths):
    depth = np.zeros((HEIGHT, WIDTH), np.float32)
    for puff in range(len(xs)):
        x, y, wide, tall = xs[puff], ys[puff], radii[puff], max(radii[puff] / flatness, 0.5)
        left, right = max(int(x - 2.5 * wide), 0), min(int(x + 2.5 * wide) + 2, WIDTH)
        across = np.exp(-0.5 * ((np.arange(left, right) - x) / wide) ** 2).astype(np.float32)
        for row in range(max(int(y - 2.5 * tall), 0), min(int(y + 2.5 * tall) + 2, HEIGHT)):
            down = np.float32(depths[puff] * math.exp(-0.5 * ((row - y) / tall) ** 2))
            for column in range(left, right):
                depth[row, column] += down * across[column - left]
    return depth


class Plume:
    def __init__(self, rng, land, lit_minute, last_minute):
        # It stands on the face of one ridge, or out of sight behind the next.
        layer = rng.integers(-1, len(land.fronts))
        self._x = rng.uniform(10, WIDTH - 10)
        crests = [crest[int(self._x)] for crest in land.crests]
        nearer = min([*crests[layer + 1 :], HEIGHT - 8])
        # Where the air is clear the ground is near, and smoke crosses more pixels in a minute.
        slowest = 0.5 + 1.5 * float(land.clarity[max(layer, 0)]) ** 3
        self._speed = speed = between(rng, slowest, 8) * rng.choice([1, 1, 1, 2.5])
        self._y = nearer + rng.uniform(0, 1.2) * speed
        if layer >= 0 and rng.random() < 0.7:
            self._y = crests[layer] + rng.random() * max(nearer - crests[layer], 0)
        if self._y < 10:
            layer, self._y = len(land.fronts) - 1, rng.uniform(40, HEIGHT - 8)
        self._shown = 1 - land.fronts[layer + 1] if layer + 1 < len(land.fronts) else 1
        self._born = np.arange(lit_minute, last_minute, 1 / _PUFFS_A_MINUTE)
        burnt = np.float32(self._born - lit_minute)
        gusts = [Noise(rng, 2).line(burnt / between(rng, 0.7, 4)) for _ in range(3)]
        vigour = (1 - np.exp(-burnt / between(rng, 0.3, 5))) * (1 + burnt / between(rng, 3, 40))
        self._mass = between(rng, 0.12, 6) * vigour * np.exp(rng.uniform(0.1, 0.8) * gusts[0])
        lean = rng.normal(0, rng.choice([0.3, 1, 1.5]))
        # A strong wind lays smoke along the ground, as a long, torn veil.
        is_flattened = rng.random() < 0.25
        if is_flattened:
            lean = math.copysign(between(rng, 1.5, 5), WIDTH / 2 - self._x)
            self._mass *= abs(lean) ** 0.7
        self._wind = speed * (lean + 0.2 * gusts[1] + rng.normal(0, 0.1, len(burnt)))
        self._rise = (
            speed * between(rng, 0.3, 1.3) * np.exp(0.2 * gusts[2]) * (0.5 + vigour / 2) ** 0.5
        )
        self._rise *= np.exp(rng.normal(0, 0.15, len(burnt)))
        self._front = rng.normal(0, 0.04 * speed, len(burnt)) * burnt.clip(0, 15)
        self._shear, self._lid = rng.normal(0, 0.05) * speed, between(rng, 1.5, 20)
        self._spread, self._flatness = speed * between(rng, 0.1, 0.35), between(rng, 0.9, 2.2)
        self._life, self._lean = between(rng, 1.5, 30), lean
        self._stretch = between(rng, 1, 3 if is_flattened else 1.3)
        self._billows, self._rough = Noise(rng, rng.choice([1.6, 2])), rng.uniform(0.1, 0.9)
        kind = rng.choice(3, p=[0.62, 0.22, 0.16])
        own = [between(rng, 0.35, 1.1), between(rng, 0.15, 0.4), between(rng, 0.015, 0.15)][kind]
        warmth = rng.uniform(-0.22, 0.12) if kind == 0 else rng.uniform(-0.15, 0.25)
        own = own * colour(1 + warmth, 1, 1 - warmth) * tint(rng, 0.02)
        clarity = max(land.clarity[max(layer, 0)], between(rng, 0.06, 0.6))
        self._colour = land.air + float(clarity) * (own - land.air)
        self._shading = rng.uniform(0, 0.25)
        # Smoke that is near shades the ground below it.
        self._shadow = rng.uniform(0, 0.6) * land.clear * land.ground * (rng.random() < 0.4)
        self._shadow_px = int(rng.uniform(0.3, 1.5) * speed) + 1

    def over(self, light, minute):
        out = self._born < minute
        age = minute - self._born[out]
        if not len(age):
            return light
        x = self._x + self._front[out] + self._wind[out] * age + self._shear * age**1.5
        y = self._y - self._rise[out] * self._lid * -np.expm1(-age / self._lid)
        radii = 0.45 + 0.08 * self._speed + self._spread * age**0.8
        thinning = (0.3 + 0.25 * self._speed) / radii * np.exp(-age / self._life)
        depth = _splat(
            x, y, radii, self._flatness, self._mass[out] * thinning * 3 / _PUFFS_A_MINUTE
        )
        size = 3 + 1.5 * self._speed
        across, up = X - self._lean * self._speed * minute, Y + 0.6 * self._speed * minute
        billows = self._billows(across / size / self._stretch, up / size, 0.9 * minute)
        depth *= np.exp(self._rough * billows)
        opacity = -np.expm1(-depth * depth / (depth + 0.05)) * self._shown
        lit = self._colour * np.exp(self._shading * np.roll(billows, 2, 0))
        cast = np.pad(opacity, ((self._shadow_px, 0), (0, 0)))[:HEIGHT]
        light = light * (1 - self._shadow * cast)
        return light + opacity * (lit - light)
