"""Why a day's values deserve less trust."""

from enum import IntFlag

import numpy as np
from numpy.typing import NDArray


class Flag(IntFlag):
    NO_WEATHER = 1
    TEMPERATURE_ESTIMATED = 2
    HUMIDITY_ESTIMATED = 4
    WIND_ESTIMATED = 8
    RAIN_ASSUMED = 16
    SPIN_UP = 32
    SHORT_CLIMATOLOGY = 64
    INPUT_MISSING = 128
    OUTSIDE_TRAINING = 256
    OTHER_PLACE = 512
    PART_DAY = 1024
    SUN_ESTIMATED = 2048
    OFF_SEASON = 4096
    SNOW_IGNORED = 8192


def flag_names(flags: NDArray[np.uint16]) -> list[str]:
    """Each day's flags in words, separated by spaces."""
    words = {int(v): " ".join(str(f.name).lower() for f in Flag(int(v))) for v in np.unique(flags)}
    return [words[value] for value in flags.tolist()]
