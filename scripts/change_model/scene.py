"""One drawn place, with all that happens there."""

import numpy as np

from change_model import clutter
from change_model.land import Clouds, Fog, Land, Shadows, colour, tint
from change_model.noise import Noise, X, Y, between
from change_model.plume import Plume


class Scene:
    def __init__(self, rng, minutes, night):
        self._rng = rng
        self._land = land = Land(rng)
        cloudy = rng.random() < (0.45 if land.has_ground else 0.9)
        self._clouds = [Clouds(rng, land) for _ in range(rng.integers(1, 3) if cloudy else 0)]
        self._shadows = Shadows(rng, land) if rng.random() < (0.6 if cloudy else 0.2) else None
        self._fog = Fog(rng, land) if land.has_ground and rng.random() < 0.1 else None
        self._sunspots = clutter.sunspots(rng, land) if rng.random() < 0.2 else None
        self._things = [make(rng, land) for make, odds in clutter.CHANCES if rng.random() < odds]
        self._plume = None
        if land.has_ground and rng.random() < (0.1 if night else 0.72):
            lit = minutes[-1] - rng.uniform(3, 12) * max(minutes[1], 0.7)
            lit = max(lit, 0) if rng.random() < 0.88 else -rng.uniform(1, 12)
            self._plume = Plume(rng, land, lit, minutes[-1])
        self._lamps = clutter.glints(rng, land, night=True) if night else None
        self._darkness, self._dawn = between(rng, 0.005, 0.5), rng.normal(0, 0.12)
        self._town = land.specks * colour(1, 0.7, 0.35) * between(rng, 0.1, 3)
        haze = Noise(rng, 2.6)
        self._haze = [between(rng, 0.003, 0.05) * haze(X / 120, Y / 25, at) for at in (0, 1.57)]
        self._ambient, self._air_shade = rng.uniform(0.15, 0.5), rng.uniform(0, 0.25)
        # A frame's exposure is corrected as a whole, which leaves some error in each part of it.
        self._slope = rng.normal(0, 0.002) * Noise(rng, 2.6)(X / 200, Y / 100)
        self._slope += rng.normal(0, between(rng, 0.0005, 0.008))
        self._jitter = between(rng, 0.001, 0.02)

    def light(self, minute):
        """Without smoke, with it, and with all that is in front of it too."""
        land, sky, rng = self._land, self._land.sky, self._rng
        for layer in self._clouds:
            sky = layer.over(sky, minute)
        sun = self._shadows.sun(minute) if self._shadows else 1
        direct = (1 - self._ambient) * land.sunlit(minute) * sun
        direct = self._sunspots(direct, minute) if self._sunspots else direct
        ground = land.albedo * (colour(0.85, 1, 1.25) * self._ambient + direct)
        turn = np.float32(0.08 * minute)
        murk = 1 + np.cos(turn) * self._haze[0] + np.sin(turn) * self._haze[1]
        air = land.air * (murk * (1 + self._air_shade * (sun - 1)))
        clear = sky + land.ground * (air + land.clear * (ground - air) - sky)
        clear = self._fog.over(clear, minute) if self._fog else clear
        seen = smoky = self._plume.over(clear, minute) if self._plume else clear
        for over in self._things:
            seen = over(seen, minute)
        gain = np.exp(self._slope * minute) * tint(rng, self._jitter / 3)
        gain *= np.exp(rng.normal(0, self._jitter)) * (self._darkness if self._lamps else 1)
        clear, smoky, seen = (np.float32(gain * each) for each in (clear, smoky, seen))
        if self._lamps:
            # As day breaks the exposure shortens, and lamps seem to fade.
            lamps = self._lamps(self._town * rng.uniform(0.9, 1.1), minute)
            seen += lamps * np.exp(np.clip(self._dawn * minute, -3, 1))
        return clear, smoky, seen
