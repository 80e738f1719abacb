import numpy as np
import pandas as pd
import pytest

from emberline.danger.daily.stations import StationRecord


def seasonal_weather(days, seed=0, start="2001-01-01", southern=False):
    """Made-up days with a warm season, and fires that follow dry air."""
    random = np.random.default_rng(seed)
    dates = pd.date_range(start, periods=days, name="date")
    summer = -np.cos(2 * np.pi * (dates.day_of_year.to_numpy() - 15) / 365.25 + np.pi * southern)
    wet = random.random(days) < 0.25 - 0.1 * summer
    warmth = 16 + 12 * summer + random.normal(0, 3, days) - 3 * wet
    humidity = np.clip(45 - 10 * summer + 30 * wet + random.normal(0, 13, days), 5, 100)
    columns = {
        "temperature_c": warmth,
        "tmin_c": warmth - 11,
        "humidity_pct": humidity,
        "wind_speed_ms": random.gamma(4, 1, days),
        "rain_mm": wet * random.exponential(8, days),
        "fires": random.poisson(np.exp(-1.4 + 0.3 * summer - 0.045 * (humidity - 50))),
    }
    return pd.DataFrame(columns, dates).round(1)


@pytest.fixture(scope="session")
def make_weather():
    return seasonal_weather


@pytest.fixture(scope="session")
def station():
    """A record from a table."""
    return lambda table, latitude=45.0: StationRecord("", latitude, table)


def hourly_weather(days, seed=0, start="2001-01-01", warmth=16.0):
    """Made-up hours with a daily and a yearly cycle, and showers."""
    random = np.random.default_rng(seed)
    times = pd.date_range(start, periods=24 * days, freq="h", name="time")
    summer = -np.cos(2 * np.pi * (times.day_of_year.to_numpy() - 15) / 365.25)
    afternoon = np.cos(2 * np.pi * (times.hour.to_numpy() - 15) / 24)
    spell = np.interp(np.arange(len(times)), 48 * np.arange(days), random.normal(0, 1, days))
    wet = (spell < -1) & (random.random(len(times)) < 0.3)
    columns = {
        "temperature_c": warmth + 12 * summer + 6 * afternoon + 3 * spell,
        "humidity_pct": np.clip(55 - 10 * summer - 22 * afternoon - 15 * spell + 30 * wet, 5, 100),
        "wind_speed_ms": random.gamma(4, 1, len(times)),
        "rain_mm": wet * random.exponential(1.5, len(times)),
        "solar_wm2": 700 * np.maximum(np.cos(2 * np.pi * (times.hour.to_numpy() - 12) / 24), 0),
    }
    return pd.DataFrame(columns, times).round(1)


@pytest.fixture(scope="session")
def make_hours():
    return hourly_weather
