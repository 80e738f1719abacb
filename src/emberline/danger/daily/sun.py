"""Day length and sunlight by latitude and day of the year."""

from functools import cached_property

import numpy as np

from emberline.runtime.arrays import Floats, Mask

_SOLAR_CONSTANT_WM2 = 1367.0


def day_length_h(latitude_deg: Floats, day_of_year: Floats) -> Floats:
    """Hours from sunrise to sunset, with the declination that the NFDRS uses."""
    sunset = sunset_angle(0.01745 * latitude_deg, _declination(day_of_year))
    return sunset * (24.0 / np.pi)


def sunset_angle(latitude_rad: Floats, declination_rad: Floats) -> Floats:
    """Radians that the Earth turns from noon to sunset: 0 in polar night and π in polar day."""
    angle: Floats = np.arccos(np.clip(-np.tan(latitude_rad) * np.tan(declination_rad), -1.0, 1.0))
    return angle


def top_of_atmosphere_wm2(latitude_deg: Floats, day_of_year: Floats) -> Floats:
    """The day's mean sunlight on level ground with no air above it (FAO-56, equation 21)."""
    latitude, declination = np.radians(latitude_deg), _declination(day_of_year)
    sunset = sunset_angle(latitude, declination)
    height = sunset * np.sin(latitude) * np.sin(declination)
    height += np.cos(latitude) * np.cos(declination) * np.sin(sunset)
    nearness = 1.0 + 0.033 * np.cos(2.0 * np.pi * day_of_year / 365.0)
    radiation: Floats = _SOLAR_CONSTANT_WM2 / np.pi * nearness * height
    return radiation


class SunCourse:
    """The sun on each hour of some days, by Spencer's (1971) series.

    `turn` is each day's angle into the year, in radians.
    """

    def __init__(self, turn: Floats, latitude_deg: float, clock_ahead_h: float) -> None:
        cos, sin = (wave(np.outer(turn, (0, 1, 2, 3))) for wave in (np.cos, np.sin))
        early_min = 229.18 * (
            cos @ (0.000075, 0.001868, -0.014615, 0.0) + sin @ (0.0, -0.032077, -0.040849, 0.0)
        )
        declination = cos @ (0.006918, -0.399912, -0.006758, -0.002697)
        declination += sin @ (0.0, 0.070257, 0.000907, 0.00148)
        latitude = np.radians(latitude_deg)
        self._mean = (np.sin(latitude) * np.sin(declination))[:, np.newaxis]
        self._swing = (np.cos(latitude) * np.cos(declination))[:, np.newaxis]
        self._noon_h = (12.0 + clock_ahead_h - early_min / 60.0)[:, np.newaxis]

    @cached_property
    def height(self) -> Floats:
        """The sine of its elevation."""
        hour, noon = np.pi / 12.0 * np.arange(24), np.pi / 12.0 * self._noon_h
        from_noon = np.cos(hour) * np.cos(noon) + np.sin(hour) * np.sin(noon)
        return np.ravel(self._mean + self._swing * from_noon)

    @property
    def is_up(self) -> Mask:
        """From sunrise to sunset, when its centre is 0.833° below the horizon."""
        return np.asarray(self.height >= -np.sin(np.radians(0.833)))


def sunlight_wm2(height: Floats, temperature_c: Floats, humidity_pct: Floats) -> Floats:
    """The estimate of the FWI system of 2025, in which dry air means a clear sky."""
    saturation_hpa = 6.11 * np.exp(17.29 * temperature_c / (temperature_c + 237.3))
    clearness = -np.expm1(-0.22 * saturation_hpa * (1.0 - humidity_pct / 100.0))
    return np.asarray(920.0 * np.maximum(height, 0.0) * clearness)


def _declination(day_of_year: Floats) -> Floats:
    return 0.41008 * np.sin(0.01745 * (day_of_year - 82.0))
