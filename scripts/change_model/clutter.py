"""What else comes and goes before a lookout's lens. Each gives a function of light and minute."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from change_model.land import colour, tint
from change_model.noise import HEIGHT, WIDTH, Noise, X, Y, between, step


def _blob(rng, radius):
    """A function of how far the blob has moved, which is 1 on its rim."""
    x, y, squash = rng.uniform(0, WIDTH), rng.uniform(0, HEIGHT), between(rng, 0.6, 2.2)
    power, skew = rng.choice([2, 2, 4]), rng.normal(0, 0.3)

    def reach(right=0.0, down=0.0):
        across, up = X - x - right, Y - y - down
        parts = np.abs(across / radius), np.abs((up + skew * across) * squash / radius)
        return (parts[0] ** int(power) + parts[1] ** int(power)) ** (1 / int(power))

    return reach


def mast(rng, land):
    """A pole, a lattice or a broad structure, with sway and hard shadows that creep over it."""
    x, width = rng.uniform(0, WIDTH), between(rng, 0.5, 120)
    top, lean = rng.uniform(-40, 60), rng.normal(0, 0.08)
    holes, marks = (
        Noise(rng, 1)(X / 12, Y / 12) + rng.uniform(-0.6, 5),
        Noise(rng, rng.choice([2.6, 4])),
    )
    paint = between(rng, 0.03, 0.9) * tint(rng, 0.15) * np.exp(0.3 * marks(X / 8, Y / 30))
    sway, creep, size = between(rng, 0.03, 0.8), rng.normal(0, 1.3, 2), between(rng, 8, 70)
    hardness, shade = between(rng, 1.5, 10), rng.uniform(0.08, 0.4)

    def over(light, minute):
        aside = X - x - lean * Y + rng.normal(0, sway)
        cover = step(width / 2 - np.abs(aside)) * step(Y - top) * step(3 * holes)
        sun = step(hardness * marks((X + creep[0] * minute) / size, (Y + creep[1] * minute) / size))
        return light + cover * (paint * (shade + (1 - shade) * sun) - light)

    return over


def foliage(rng, land):
    """Trees close by, in the wind."""
    leaves, gusts, size = Noise(rng, 1), Noise(rng, 2), between(rng, 8, 30)
    reach, wind = _blob(rng, between(rng, 15, 70))(0, 40), between(rng, 0.2, 2.5)
    paint = colour(0.9, 1, 0.55) * tint(rng, 0.15) * between(rng, 0.02, 0.15)

    def over(light, minute):
        gust = wind * gusts(X / 25, Y / 25, rng.uniform(1, 7))
        texture = leaves((X + gust) / size, (Y + 0.4 * gust) / size)
        cover = step(3 * (texture + 5 * (1 - reach)))
        return light + cover * (paint * np.exp(0.8 * texture) - light)

    return over


def passers(rng, land):
    """Birds, insects and traffic, each in one frame."""
    often = between(rng, 0.1, 0.9)

    def over(light, minute):
        if rng.random() > often:
            return light
        radius = between(rng, 0.7, 14)
        cover = step((1 - _blob(rng, radius)()) * between(rng, 1, 1 + 2 * radius))
        return light + cover * rng.uniform(0.3, 1) * (between(rng, 0.01, 1.2) - light)

    return over


def arrival(rng, land):
    """A vehicle that parks or leaves, or dirt on the lens."""
    radius, when, stays = between(rng, 1.2, 12), rng.uniform(0, 14), rng.random() < 0.65
    reach, sharp = _blob(rng, radius), rng.random() < 0.75
    paint = between(rng, 0.02, 1.2) * tint(rng, rng.choice([0.03, 0.5]))
    paint = paint * np.exp(sharp * rng.uniform(0, 0.9) * Noise(rng, 1.6)(X / 6, Y / 4))
    pace = rng.normal(0, 1.5, 2) * (1, 0.3) * (rng.random() < 0.2)

    def over(light, minute):
        if (minute > when) != stays:
            return light
        inside = 1 - reach(*(pace * (minute - when)).tolist())
        cover = step(inside * radius) * land.ground if sharp else 0.6 * step(inside)
        return light + cover * (paint - light)

    return over


def drops(rng, land):
    """Rain on the lens, which blurs and bends what is behind it."""
    spots = [
        (rng.uniform(-5, 15), step(3 * (1 - _blob(rng, between(rng, 3, 22))()))) for _ in "abc"
    ]
    bend, gain = int(rng.integers(-12, 13)), rng.uniform(0.8, 1.3)

    def over(light, minute):
        cover = sum(spot * (minute > when) for when, spot in spots).clip(0, 1)
        blurred = np.roll(ndimage.uniform_filter(light, (1, 7, 7)), bend, 1)
        return light + cover * (gain * blurred - light)

    return over


def flare(rng, land):
    """A ghost of the sun, which creeps, swells and fades."""
    reach, edge = _blob(rng, between(rng, 3, 55)), between(rng, 0.7, 6)
    paint = between(rng, 0.01, 0.35) * tint(rng, rng.choice([0.08, 0.35]))
    pace, swell, when = rng.normal(0, 0.6, 2), rng.normal(0, 0.25), rng.uniform(0, 14)
    rays = np.exp(rng.uniform(0, 0.4) * Noise(rng, 2)((X + rng.normal() * Y) / 15, Y / 150))

    def over(light, minute):
        cover = step(edge * (1 - reach(*(pace * minute).tolist()))) ** 2
        return light + cover * rays * paint * float(1 + np.tanh(swell * (minute - when)))

    return over


def dirt(rng, land):
    """Specks on the lens, out of focus, which keep their shapes as the sun lights them up."""
    radius, edge = between(rng, 1.5, 9), between(rng, 1.2, 6)
    specks = sum(
        between(rng, 0.2, 1) * step(edge * (1 - _blob(rng, radius * rng.uniform(0.7, 1.3))()))
        for _ in range(rng.integers(1, 5))
    )
    shine = specks * between(rng, 0.01, 0.3) * tint(rng, rng.choice([0.05, 0.25]))
    swell, when, twinkle = rng.normal(0.1, 0.4), rng.uniform(0, 14), rng.uniform(0, 0.3)

    def over(light, minute):
        lit = (1 + np.tanh(swell * (minute - when))) * np.exp(rng.normal(0, twinkle))
        return light + shine * float(lit)

    return over


def glare(rng, land):
    """The sun's own blaze, which creeps and throbs behind thin cloud."""
    reach, paint = _blob(rng, between(rng, 25, 90)), between(rng, 0.2, 3) * tint(rng, 0.05)
    pace, throb = rng.normal(0, 0.8, 2), between(rng, 0.02, 0.3)
    veil = Noise(rng, 2)

    def over(light, minute):
        blaze = np.exp(-2 * reach(*(pace * minute).tolist()))
        return light + paint * blaze * np.exp(throb * veil(X / 150, Y / 150, 0.25 * minute))

    return over


def hood(rng, land):
    """The dark rim of a fisheye, or the housing, across a corner or a side."""
    angle, soft = rng.uniform(0, 2 * np.pi), between(rng, 2, 40)
    inward = float(np.cos(angle)) * (X - WIDTH / 2) + float(np.sin(angle)) * (Y - HEIGHT / 2)
    cover = step((inward - rng.uniform(20, 60)) / soft)
    paint = between(rng, 0.003, 0.08) * tint(rng, 0.15)
    return lambda light, minute: light + cover * (paint - light)


def glints(rng, land, night=False):
    """Roofs and water that catch the sun, or lamps that come on, blink and light the haze."""
    lamps = []
    for _ in range(rng.integers(1, 6)):
        reach = _blob(rng, between(rng, 0.6, 3))()
        shine = np.exp(-(reach**2)) * land.ground
        if night:
            shine = shine + between(rng, 0.003, 0.1) / (1 + (reach / between(rng, 2, 8)) ** 2)
        paint = colour(1, 0.6, 0.25) ** rng.uniform(-0.2, 1 if night else 0.3) * between(
            rng, 0.2, 4
        )
        lamps.append((shine * paint, rng.uniform(-3, 16), between(rng, 1, 20), rng.random() < 0.2))

    def over(light, minute):
        for shine, when, span, blinks in lamps:
            on = minute > when if night else np.exp(-(((minute - when) / span) ** 2))
            light = light + shine * float(rng.random() if blinks else on)
        return light

    return over


def sunspots(rng, land):
    """Small patches of ground that the sun reaches or leaves. This one acts on the sunshine."""
    spots = []
    for _ in range(rng.integers(1, 5)):
        radius = between(rng, 1.5, 12)
        inside = (1 - _blob(rng, radius)() + 0.25 * land.relief) * between(rng, 2, 2 + radius)
        swell = between(rng, 0.15, 2) * rng.choice([1, 1, -1])
        spots.append((step(inside) * between(rng, 0.3, 4), swell, rng.uniform(0, 15)))

    def over(direct, minute):
        return direct + sum(
            spot * float(1 + np.tanh(k * (minute - at))) / 2 for spot, k, at in spots
        )

    return over


def caption(rng, land):
    """The time, and other figures that change."""
    place, font = (
        (rng.uniform(-30, 60), rng.uniform(0, 85)),
        ImageFont.load_default(rng.uniform(5, 13)),
    )
    paint, start = colour(1, 1, rng.choice([0, 1])) * rng.choice([0.01, 0.5, 1]), rng.integers(1e7)

    def over(light, minute):
        text, ink = (
            f"{start} {int(start % 40 + minute):02}:{rng.integers(60):02}",
            Image.new("L", (WIDTH, HEIGHT)),
        )
        ImageDraw.Draw(ink).text(place, text, 255, font)
        return light + np.asarray(ink, np.float32) / 255 * (np.float32(paint) - light)

    return over


CHANCES = [
    (mast, 0.17),
    (foliage, 0.15),
    (passers, 0.18),
    (arrival, 0.14),
    (drops, 0.04),
    (flare, 0.11),
    (dirt, 0.1),
    (glare, 0.06),
    (hood, 0.1),
    (glints, 0.1),
    (caption, 0.04),
]
