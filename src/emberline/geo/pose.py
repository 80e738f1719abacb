"""Where a fixed camera stands and where it looks."""

import math
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from emberline.geo.camera import Camera


class Sight(NamedTuple):
    """A direction from a camera, from true north and up from level, with its standard errors."""

    bearing_deg: float
    angle_deg: float
    bearing_error_deg: float
    angle_error_deg: float


class CameraPose(BaseModel):
    """`height_m` is above the ground, and `elevation_m` above the sea, as on the DEM.

    The heading is that of the picture's middle, clockwise from true north. The tilt is up from
    level, the roll lowers the right side, and the field of view is the picture's width.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str = Field(default="camera", min_length=1, max_length=200)
    lon: float = Field(ge=-180, le=180)
    lat: float = Field(ge=-90, le=90)
    height_m: float | None = Field(default=None, ge=0, le=10_000)
    elevation_m: float | None = Field(default=None, ge=-500, le=20_000)
    heading_deg: float = Field(ge=0, le=360)
    tilt_deg: float = Field(ge=-90, le=60)
    roll_deg: float = Field(default=0, ge=-45, le=45)
    fov_deg: float = Field(ge=1, le=120)
    heading_error_deg: float = Field(default=0.5, ge=0, le=10)
    tilt_error_deg: float = Field(default=0.1, ge=0, le=5)

    @model_validator(mode="after")
    def _has_one_height(self) -> Self:
        if (self.height_m is None) == (self.elevation_m is None):
            raise ValueError("give either the camera's height above the ground or its elevation")
        return self

    def sight(
        self, pixel: tuple[float, float], error_px: tuple[float, float], size: tuple[int, int]
    ) -> Sight:
        """Through a pixel of a picture of `size`, with the errors of both pixel and pose."""
        camera = Camera(
            (0, 0, 0), self.heading_deg, self.tilt_deg, self.fov_deg, size, self.roll_deg
        )
        east, north, up = camera.rays(pixel)
        across_deg, up_deg = np.degrees(np.divide(error_px, camera.focal_px))
        return Sight(
            math.degrees(math.atan2(east, north)) % 360,
            math.degrees(math.asin(up)),
            math.hypot(across_deg / max(math.hypot(east, north), 0.05), self.heading_error_deg),
            math.hypot(up_deg, self.tilt_error_deg),
        )
