"""Inputs to try the library on, which need no download."""

from typing import Any, Literal

from emberline.runtime.errors import InputError


def example(name: Literal["landscape", "weather", "station", "picture", "camera"]) -> Any:
    """Give a sample input. The terrain is real, and everything else is generated.

    Parameters
    ----------
    name : str
        "landscape" is an xarray Dataset of 20 by 16 km near Jacksboro, Tennessee, in 30 m cells.
        "weather" is a DataFrame of its hourly weather on 26 and 27 October 2024. "station" is a
        DataFrame of six years of daily weather and fires at latitude 36.6. "picture" is a Pillow
        image of rendered smoke, from a lookout camera, and "camera" the path of a folder of that
        camera's frames, which are 120 s apart.

    Returns
    -------
    xarray.Dataset, pandas.DataFrame, PIL.Image.Image or pathlib.Path

    Examples
    --------
    >>> em.example("landscape")["dem"].shape
    (520, 680)
    """
    from emberline.spread import demo

    makers = {
        "landscape": demo.landscape,
        "weather": demo.weather,
        "station": _station,
        "picture": _picture,
        "camera": _camera,
    }
    if name not in makers:
        raise InputError(f"There is no example {name!r}. Give one of {', '.join(makers)}.")
    return makers[name]()


def _station() -> Any:
    """Dry spells come and go, and fires follow the heat and the dryness."""
    import numpy as np
    import pandas as pd
    from scipy.signal import lfilter

    days, random = pd.date_range("2018-01-01", "2023-12-31"), np.random.default_rng(0)
    summer = -np.cos(2 * np.pi * (days.day_of_year.to_numpy() - 20) / 365.25)
    dry = lfilter([0.6], [1, -0.8], random.standard_normal(len(days)))
    is_wet = dry + 0.7 * random.standard_normal(len(days)) < -0.6
    table = {
        "temperature_c": 18 + 11 * summer + 2.5 * dry,
        "humidity_pct": (48 - 5 * summer - 11 * dry + 15 * is_wet).clip(10, 100),
        "wind_speed_ms": random.gamma(5, 0.7, len(days)),
        "rain_mm": is_wet * random.exponential(9, len(days)),
        "fires": random.poisson(np.exp(-2.4 + 0.5 * summer + 0.9 * dry) * ~is_wet),
    }
    return pd.DataFrame(table).round(1).set_index(days.rename("date")).reset_index()


def _picture() -> Any:
    from PIL import Image

    return Image.open(_camera() / "2.jpg").convert("RGB")


def _camera() -> Any:
    from emberline.workflows.demo import CAMERAS

    return CAMERAS / "west"
