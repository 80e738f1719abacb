"""What holds for any fuel, wind and size of cell, with the default settings."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from emberline.behaviour.fire import flame_length_m
from emberline.behaviour.fuel_models import BUILT_IN_FUELS, fuel_code
from emberline.spread.forecasting import ForecastMethod, forecast_scene
from emberline.spread.inputs.landscape import Canopy
from emberline.spread.inputs.start import Sightings
from emberline.spread.learned.steering import default_model, steered
from emberline.spread.perturbations import Member
from emberline.spread.settings import FuelSettings

SHAPE, START = (121, 141), (60, 30)
NAMED = [fuel_code(name) for name in ("GR2", "GR4", "SH5", "TU5", "TL8", "M-EUC", "EUCALYPT")]
CONIFERS = (0.5, 18, 1, 0.11)

fuels = st.sampled_from(NAMED) | st.sampled_from(sorted(BUILT_IN_FUELS))
winds = st.integers(10, 60)
# The cells are sized so that the laws' own run takes this many.
run_cells = st.integers(20, 40)
seeds = st.integers(0, 1000)
few = settings(max_examples=6, phases=[Phase.explicit, Phase.generate])


class Case:
    """A steady west wind over one fuel. Its forecasts all have the same cells."""

    def __init__(self, plain, fuel, kmh, cells, hours=3, **given):
        self.plain, self.given = plain, {"fuel": fuel, "kmh": kmh, "hours": hours, **given}
        self.cell_m = 30.0
        self.law_ms = abs(steered(self.scene(), default_model()).heads(np.array([0]))[0][0, 0])
        self.cell_m = self.law_ms * 3600 * hours / cells

    def scene(self, **changes):
        given = self.given | changes
        fuel, kmh, hours = (given.pop(name) for name in ("fuel", "kmh", "hours"))
        if "canopy" in given:
            given["canopy"] = Canopy(*(np.full(SHAPE, v, np.float32) for v in given["canopy"]))
        point = np.zeros(SHAPE, bool)
        point[START] = True
        given.setdefault("alight", point)
        steady, cell_m = [(kmh / 3.6, 270)] * int(np.ceil(hours)), (self.cell_m,) * 2
        return self.plain.scene(np.full(SHAPE, fuel), hours, steady, cell_m=cell_m, **given)

    def forecast(self, seed=0, **changes):
        return forecast_scene(self.scene(**changes), ForecastMethod(default_model(), seed=seed))


@few
@given(fuels, winds, run_cells, st.booleans())
@example(fuel_code("GR4"), 20, 30, False)
def test_the_head_runs_as_far_from_a_point_a_line_or_a_polygon(plain, fuel, kmh, cells, inferred):
    case, (down, along) = Case(plain, fuel, kmh, cells, inferred=inferred), np.indices(SHAPE)
    line = (along == START[1]) & (abs(down - START[0]) <= 25)
    disc = np.hypot(down - START[0], along - START[1]) <= 22
    runs_m = [case.forecast(**start).head_m for start in ({}, {"alight": line}, {"outlined": disc})]
    assert max(runs_m) < 1.2 * min(runs_m)
    assert runs_m[0] == pytest.approx(cells * case.cell_m, rel=0.3)


@few
@given(fuels, winds, run_cells, st.booleans())
@example(fuel_code("GR4"), 20, 30, False)
def test_a_restart_half_way_changes_little(plain, fuel, kmh, cells, inferred):
    case = Case(plain, fuel, kmh, cells + 10, hours=6, inferred=inferred)
    whole, half = case.forecast(), case.forecast(hours=3)
    rest = case.forecast(hours=3, outlined=half.burned)
    ends = [np.flatnonzero(run.burned.any(axis=0))[-1] - START[1] for run in (whole, rest)]
    assert ends[1] == pytest.approx(ends[0], rel=0.2)
    assert rest.burned_ha == pytest.approx(whole.burned_ha, rel=0.2)


@few
@given(fuels, winds, run_cells, seeds)
def test_more_wind_drier_fuel_or_more_time_never_gives_less_fire(plain, fuel, kmh, cells, seed):
    damp, dry = (FuelSettings(dead_moisture=(pct, pct + 1, pct + 2)) for pct in (8, 5))
    case = Case(plain, fuel, kmh, cells, hours=1, settings=damp)
    less = case.forecast(seed)
    for change in {"kmh": kmh * 1.2}, {"settings": dry}, {"hours": 7 / 6}:
        more = case.forecast(seed, **change)
        assert more.head_m >= less.head_m and more.burned_ha >= less.burned_ha


@pytest.mark.parametrize("kmh", [20, 45, 80])
@pytest.mark.parametrize(
    ("slow", "fast"), [("TU5", "GR2"), ("TL8", "GS2"), ("GR1", "GR7"), ("SH2", "SH5")]
)
def test_a_much_slower_fuel_stays_much_slower_in_a_gale_too(plain, slow, fast, kmh):
    cases = [Case(plain, fuel_code(name), kmh, 25, hours=1) for name in (slow, fast)]
    by_law = cases[1].law_ms / cases[0].law_ms
    slow_m, fast_m = (case.forecast().head_m for case in cases)
    assert by_law > 3.5 and fast_m / slow_m >= 0.6 * by_law


def test_a_gale_drives_no_run_through_green_grass(plain):
    cured, green = (
        Case(plain, fuel_code("GR4"), 40, 25, settings=FuelSettings(curing=pct)) for pct in (100, 5)
    )
    assert green.forecast().head_m < cured.forecast().head_m / 10


@few
@given(fuels, st.integers(10, 40), run_cells, st.booleans())
@example(fuel_code("FM1"), 10, 25, False)
@example(fuel_code("EUCALYPT"), 18, 25, True)
def test_a_little_more_wind_never_lengthens_the_run_by_half(plain, fuel, kmh, cells, inferred):
    case = Case(plain, fuel, kmh, cells, inferred=inferred)
    assert case.forecast(kmh=kmh + 2).head_m < 1.5 * case.forecast().head_m


@pytest.mark.parametrize("kmh", [10, 16, 24])
@pytest.mark.parametrize("dead_pct", [6, 10])
def test_nor_does_it_when_crowns_catch(plain, kmh, dead_pct):
    moisture = FuelSettings(dead_moisture=(dead_pct,) * 3)
    case = Case(plain, fuel_code("TU5"), kmh, 30, canopy=CONIFERS, settings=moisture, inferred=True)
    assert 1 < case.forecast(kmh=kmh + 2).head_m / case.forecast().head_m < 1.5


@few
@given(fuels, winds, run_cells, seeds, st.booleans())
@example(fuel_code("TL8"), 25, 25, 2, False)
def test_no_seed_changes_the_run_by_a_quarter(plain, fuel, kmh, cells, seed, inferred):
    case = Case(plain, fuel, kmh, cells, inferred=inferred)
    runs_m = [case.forecast(one).head_m for one in (seed, seed + 1, seed + 2)]
    assert max(runs_m) < 1.25 * min(runs_m)


@few
@given(st.sampled_from(["GR4", "GR7", "SH5", "FM4", "SHRUB", "EUCALYPT"]), run_cells, seeds)
def test_a_fierce_head_that_is_known_to_be_alight_outruns_the_crews(plain, name, cells, seed):
    case = next(
        case
        for kmh in range(6, 80, 2)
        for case in [Case(plain, fuel_code(name), kmh, cells, hours=4)]
        if head_flame_m(case) >= 4
    )
    down, along = np.indices(SHAPE)
    disc = np.hypot(down - START[0], along - START[1]) <= 20
    head = np.flatnonzero(disc & (along >= START[1] + 15))
    seen = Sightings(head, np.zeros(len(head)), np.full(len(head), 150.0))
    scene = case.scene(outlined=disc)
    known = replace(scene, fire=replace(scene.fire, sightings=seen))
    method = ForecastMethod(default_model(), seed=seed, fought=True, both_cases=True)
    fought = forecast_scene(known, method)
    assert 0.7 * fought.other_case.head_m < fought.head_m <= fought.other_case.head_m
    assert forecast_scene(scene, method).head_m < fought.head_m / 2


def head_flame_m(case):
    burn = case.scene().front(spotting=False).burn(Member())
    return flame_length_m(np.abs(burn.intensity_kw_m).max())
