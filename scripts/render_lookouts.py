"""`emberline synth dataset`, with every picture drawn as a lookout camera's tile by day.

Few of a plain data set's pictures show small, thin smoke near a hazy horizon. This narrows the
ranges from which scenes are drawn. `train_default_detector.py` runs it on the revision of the
renderer that drew the default detector's pictures, and it fits no other.
"""

import math

import numpy as np

from emberline.cli.synth import app
from emberline.synth import batch, variety
from emberline.synth.scene import Scene

any_scene, any_conditions, any_stand = variety.random_scene, variety.random_conditions, batch.stand


def between(rng, low, high):
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def changed(scene, **sections):
    given = scene.model_dump()
    return Scene.model_validate(given | {name: given[name] | new for name, new in sections.items()})


def young_fire(rng, output):
    biome = rng.choice(("shrub", "grass", "temperate", "boreal"), p=(0.4, 0.15, 0.2, 0.25))
    return changed(
        any_scene(rng, output),
        terrain={"biome": biome, "relief_m": between(rng, 150, 1100)},
        weather={"wind_speed_kmh": between(rng, 4, 35), "season": rng.choice(("summer", "autumn"))},
        fire={
            "start_s": between(rng, 100, 480),
            "smokiness": between(rng, 0.12, 1.1),
            "soot": rng.random() ** 2,
        },
    )


def from_a_lookout(rng, scene, sunset_hour):
    drawn = any_conditions(rng, scene, sunset_hour).model_copy(update={"lamps": (), "dust": ()})
    distance_m, field_m = between(rng, 3000, 16_000), between(rng, 1600, 6500)
    weather = {
        "hour": 12 + rng.uniform(-1, 1) * (sunset_hour - 12.3),
        "cloud": max(rng.uniform(-0.6, 0.8), 0),
        "visibility_km": between(rng, max(distance_m / 200, 25), 160),
        "humidity_pct": 30,
        "fog": 0.4 * drawn.weather.fog,
        "low_cloud": drawn.weather.low_cloud * (rng.random() < 0.6),
    }
    camera = {
        "view": "lookout",
        "distance_m": distance_m,
        "from_deg": rng.uniform(0, 360),
        "fov_deg": min(math.degrees(field_m / distance_m), 60),
        "exposure_ev": rng.normal(0.2, 0.35),
        "warmth": rng.uniform(-0.4, 0.2),
    }
    return changed(drawn, weather=weather, camera=camera)


def on_a_summit(land, view, subject, distance_m, from_deg):
    spot = any_stand(land, view, subject, distance_m, from_deg)
    slope = np.random.default_rng(round(100 * distance_m)).uniform(0, 0.06)
    return np.append(spot[:2], max(spot[2], subject[2] + slope * distance_m))


if __name__ == "__main__":
    variety.random_scene, variety.random_conditions = young_fire, from_a_lookout
    batch.stand = on_a_summit
    app()
