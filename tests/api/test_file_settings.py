from pathlib import Path

import pytest

from emberline.runtime.settings import from_names
from emberline.spread.settings import CalibrationSettings
from emberline.spread.training.settings import TrainingSettings


@pytest.mark.parametrize("given", ["a.gpkg", Path("a.gpkg"), ["a.gpkg"], (Path("a.gpkg"),)])
def test_a_setting_of_several_files_takes_one_however_it_is_written(given):
    calibration = from_names(CalibrationSettings, {"landscape": "land", "perimeters": given})
    training = from_names(TrainingSettings, {"fires": given})
    assert calibration.perimeters == training.fires == (Path("a.gpkg"),)
