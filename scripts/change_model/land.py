"""Ridge behind ridge under a sky, and the weather that passes over them. Light is linear."""

import numpy as np

from change_model.noise import HEIGHT, WIDTH, Noise, X, Y, between, step

_SOILS = [(1, 0.95, 0.55), (1.2, 0.9, 0.65), (0.7, 1, 0.55), (1, 1, 1), (1.3, 1.05, 0.6)]


def colour(*levels):
    return np.float32(levels).reshape(3, 1, 1)


def tint(rng, spread):
    return colour(*np.exp(rng.normal(0, spread, 3)))


class Land:
    """`fronts[k]` covers all that is no farther than ridge k, and `clear` is the air's clarity."""

    def __init__(self, rng):
        horizons = rng.uniform([12, -70, 86], [80, 12, 260])
        self.horizon = float(rng.choice(horizons, p=[0.6, 0.24, 0.16]))
        self.has_ground = self.horizon < HEIGHT - 10
        self.level = self.horizon + rng.normal(0, 0.05) * (X - WIDTH / 2)
        count = rng.integers(2, 8)
        drops = np.sort(rng.random(count) ** 1.6) * max(HEIGHT - self.horizon, 10)
        drops[0] = 0
        self.crests, self.fronts = [], []
        for drop in drops:
            rough = Noise(rng, 2).line(X[0] / between(rng, 20, 90))
            self.crests.append(
                self.level[0] + drop + rough * between(rng, 0.3, 4) * (1 + drop / 25)
            )
        for index in range(count):
            self.fronts.append(step(Y - np.min(self.crests[index:], axis=0)))
        self.ground = self.fronts[0]
        farthest, reach = between(rng, 0.03, 0.7), between(rng, 12, 120)
        self.clarity = 1 - (1 - farthest) * np.exp(-drops / reach)
        self.clear = np.zeros_like(X)
        texture, self.relief = np.zeros((2, HEIGHT, WIDTH), np.float32)
        grain, folds = Noise(rng, rng.choice([0.5, 1, 1.3])), Noise(rng, 1.6)
        for index, (front, drop) in enumerate(zip(self.fronts, drops, strict=True)):
            below = (Y - self.crests[index]).clip(0) * rng.uniform(0, 0.8)
            own = 1 - (1 - farthest) * np.exp(-(drop + below) / reach)
            self.clear += front * (own - self.clear)
            size = between(rng, 8, 25) * (1 + drop / 80)
            x, y = X / size + 3 * index, Y / size * rng.uniform(1, 3)
            texture += front * (grain(x, y) + rng.normal(0, 0.5) - texture)
            self.relief += front * (folds(x, y / 2) - self.relief)
        soils = [colour(*_SOILS[number]) for number in rng.choice(len(_SOILS), 2)]
        mix = step(Noise(rng, 1.6)(X / 30, Y / 10))
        self.albedo = (soils[0] + mix * (soils[1] - soils[0])) * tint(rng, 0.08)
        self.albedo *= between(rng, 0.025, 0.22) * np.exp(rng.uniform(0.15, 0.75) * texture)
        towns = Noise(rng, 2)(X / 40, Y / 12) > rng.uniform(-1, 2)
        self.specks = towns * (rng.random(X.shape) < between(rng, 0.005, 0.12)) * self.ground
        self.specks = np.float32(self.specks * rng.random(X.shape) ** 2)
        self.albedo += self.specks * between(rng, 0.1, 0.9)
        if rng.random() < 0.4:
            road = step(1 - np.abs(Noise(rng, 2.6)(X / 70, Y / 25)) * between(rng, 12, 40))
            self.albedo += road * colour(0.3, 0.26, 0.2) * rng.random()
        if rng.random() < 0.2:
            bare = Noise(rng, 1.8)(X / 25, Y / 10) - rng.uniform(1.2, 2.6)
            self.albedo += step(6 * bare) * between(rng, 0.2, 1.2) * np.exp(0.3 * texture)
        glow, blue = between(rng, 0.3, 1.5), rng.uniform(-0.15, 1)
        self.air = colour(1 - 0.45 * blue, 1 - 0.27 * blue, 1 + 0.15 * blue) * tint(rng, 0.04)
        self.air *= min(glow, 1) * rng.uniform(0.35, 0.9)
        low = colour(1 - 0.2 * blue, 1 - 0.05 * blue, 1 + 0.15 * blue) * glow
        low = low if rng.random() < 0.7 else self.air * rng.uniform(1, 1.3)
        high = low * colour(0.3, 0.42, 0.75) ** max(blue + 0.2, 0)
        up = 1 - np.exp(-(self.level - Y).clip(0) / between(rng, 20, 120))
        self.sky = low + (high - low) * up
        self._sun_rate = rng.normal(0, 0.006) * rng.choice([1, 1, 5])
        self._hardness = between(rng, 0.2, 3)

    def sunlit(self, minute):
        """Shadows creep over the slopes."""
        return step(self._hardness * (self.relief + 0.6 + self._sun_rate * minute))


class Clouds:
    """A sheet overhead, heaps along the horizon, or a few small ones that form and melt."""

    def __init__(self, rng, land):
        self._noise, self._shade = Noise(rng, rng.choice([1, 1.4, 1.6, 2, 2.3])), Noise(rng, 1.8)
        up, kind = (land.level - Y).clip(-5), rng.choice(["sheet", "heaps", "few"])
        lift = max(land.horizon - 70, 0)
        size = between(rng, 8, 40) if kind == "heaps" else between(rng, 20, 90)
        self._x, self._y = X / size, -up / size * rng.uniform(1, 3 if kind == "heaps" else 7)
        self._bar = rng.uniform(1.5, 2.6) if kind == "few" else rng.uniform(-0.6, 1.2)
        if kind == "heaps":
            self._bar = self._bar + ((up - rng.uniform(-3, 22) - lift) / between(rng, 2, 22)) ** 2
        else:
            self._y = np.log(up + 25) * between(rng, 100, 400) / size
            self._x = (X - WIDTH / 2) / size * (50 / (up + 25)) ** 0.5 + rng.normal(
                0, 0.4
            ) * self._y
            self._bar = self._bar + np.exp(-up / between(rng, 2, 15))
        self._drift = rng.normal(0, between(rng, 0.2, 9) / size, 2) * (1, 0.4)
        self._boil, self._growth = between(rng, 0.01, 0.3), rng.normal(0, between(rng, 0.015, 0.12))
        self._edge, self._opacity = between(rng, 0.25, 5), min(between(rng, 0.1, 2), 1)
        self._colour = tint(rng, 0.04) * colour(1.03, 1, 1) * between(rng, 0.35, 1.4)
        self._contrast = rng.uniform(0, 0.35)

    def over(self, sky, minute):
        x, y = self._x + self._drift[0] * minute, self._y + self._drift[1] * minute
        depth = self._noise(x, y, self._boil * minute) - self._bar + self._growth * minute
        cover = self._opacity * np.clip(depth * self._edge, 0, 1)
        lit = np.exp(self._contrast * self._shade(x, y, self._boil * minute))
        return sky + cover * (self._colour * lit - sky)


class Shadows:
    """Of clouds. Far away they are thin streaks, and so are the gaps of sunshine between them."""

    def __init__(self, rng, land):
        down, size = (Y - land.level).clip(0) + between(rng, 8, 40), between(rng, 25, 160)
        self._x = (X - WIDTH / 2) / size * (40 / down) ** 0.5
        self._y = np.log(down) * between(rng, 80, 300) / size + land.relief * rng.uniform(0, 0.12)
        self._y = self._y + sum(land.fronts) * rng.uniform(0, 0.6)
        self._noise, self._bar = Noise(rng, rng.choice([2, 2.6])), rng.uniform(-1.8, 1.5)
        self._drift, self._boil = (
            rng.normal(0, between(rng, 0.02, 0.25), 2),
            between(rng, 0.01, 0.2),
        )
        self._edge, self._depth = between(rng, 0.7, 6), rng.uniform(0.3, 1)

    def sun(self, minute):
        x, y = self._x + self._drift[0] * minute, self._y + self._drift[1] * minute
        shade = step((self._noise(x, y, self._boil * minute) - self._bar) * self._edge)
        return 1 - self._depth * shade


class Fog:
    """A level bank behind a ridge, whose top heaves slowly."""

    def __init__(self, rng, land):
        index = rng.integers(len(land.fronts))
        self._shown = 1 - land.fronts[index]
        self._top = land.crests[index].mean() - rng.uniform(-2, 12)
        self._noise, self._size = Noise(rng, 2), between(rng, 15, 70)
        self._rough, self._soft = between(rng, 0.5, 5), between(rng, 1, 12)
        self._drift, self._rise = rng.normal(0, 0.8), rng.normal(0, 0.15)
        self._boil, self._opacity = between(rng, 0.01, 0.12), min(between(rng, 0.2, 2), 1)
        self._colour = tint(rng, 0.03) * between(rng, 0.4, 1.4)

    def over(self, light, minute):
        x = (X + self._drift * minute) / self._size
        heave = self._rough * self._noise(x, 3 * Y / self._size, self._boil * minute)
        cover = step((Y - self._top + heave + self._rise * minute) / self._soft)
        return light + cover * self._shown * self._opacity * (self._colour - light)
