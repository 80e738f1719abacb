"""Rating hours in each system, whole or in stretches."""

import io

import numpy as np
import pandas as pd
import pytest

from emberline.danger.daily.hours import Hours
from emberline.danger.indices.memory import Memory
from emberline.danger.indices.running import rate_hours
from emberline.danger.site import Site
from emberline.danger.systems import SYSTEMS


def rate(table, system="nfdrs4", memory=None, latitude=40.0, **site):
    site = Site(system=system, annual_rain_mm=500, **site)
    return rate_hours(Hours(table, latitude), site, memory)


def stored(memory):
    file = io.BytesIO()
    np.savez(file, **memory.to_arrays())
    file.seek(0)
    return Memory.from_arrays(np.load(file))


@pytest.fixture(scope="module")
def ragged(make_hours):
    """Four years with cold winters, gaps of many lengths, dead sensors and snow."""
    table = make_hours(1500, warmth=8.0)
    table["snow_flag"] = (table["temperature_c"].rolling(99, 1).mean() < -4).astype(float)
    random, hour = np.random.default_rng(1), np.arange(len(table))
    for column in table:
        for first in random.integers(0, len(table), 60):
            table.loc[
                (hour >= first) & (hour < first + random.choice([1, 4, 9, 50, 200])), column
            ] = np.nan
    return table[(random.random(len(table)) > 0.02) & ((hour < 30_000) | (hour > 30_300))]


@pytest.mark.parametrize(
    ("system", "site"),
    [
        ("nfdrs4", {"fuel_model": "W", "annual_herbs": True}),
        ("nfdrs78", {}),
        ("fwi", {"overwinter": True}),
        ("fwi2025", {"overwinter": True}),
        ("afdrs", {}),
        ("ffdi", {}),
    ],
)
def test_stopping_and_going_on_changes_nothing(ragged, system, site):
    whole = rate(ragged, system, **site).days
    random = np.random.default_rng(2)
    ends = [*np.sort(random.integers(5000, len(ragged), 12)), len(ragged)]
    in_gap = ragged.index.searchsorted(ragged.index[0] + pd.Timedelta(hours=30_150))
    memory, parts = None, []
    for end in sorted([*ends, in_gap, in_gap + 3, in_gap + 9]):
        # The rows that were seen before are passed over.
        rated = rate(ragged.iloc[:end], system, memory, **site)
        memory = stored(rated.memory)
        parts.append(rated.days)
    joined = pd.concat(parts)
    joined = joined[~joined.index.duplicated(keep="last")]
    assert len(memory.days.times) < 1000
    # The stand-in for a dead anemometer is the mean of the years that are remembered.
    measured = ~whole["flags"].str.contains("wind_estimated").rolling(9, 1).max().astype(bool)
    pd.testing.assert_frame_equal(joined[measured], whole[measured], atol=0.01, check_freq=False)
    assert list(whole)[: len(SYSTEMS[system].columns)] == list(SYSTEMS[system].columns)
