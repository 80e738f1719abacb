"""A landscape's fuel codes: mapped, translated from land cover, stated, or inferred from NDVI."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from emberline.behaviour.fbp_fuels import FBP_FUELS, FBP_NON_BURNABLE
from emberline.behaviour.fuel_models import NON_BURNABLE, STANDARD_FUELS, fuel_code
from emberline.geo.raster import Band
from emberline.runtime.arrays import Floats32, Mask
from emberline.runtime.errors import InputError
from emberline.spread.inferred_fuel import NDVI_RULE, land_cover_fuels
from emberline.spread.landscape import FuelSystem
from emberline.spread.layers import LandscapeLayers

WATER: dict[FuelSystem, int] = {"rothermel": 98, "fbp": 102}
NON_FUELS: dict[FuelSystem, Mapping[int, str]] = {
    "rothermel": NON_BURNABLE,
    "fbp": FBP_NON_BURNABLE,
}
_CODES = 2**15


@dataclass(frozen=True)
class FuelSource:
    """A `band` and the fuel code for each of its values, one `stated` code, or neither: NDVI."""

    system: FuelSystem
    note: str | None
    band: Band | None = None
    codes: Mapping[int, int] = field(default_factory=dict)
    mapped: bool = False
    stated: int | None = None

    def translate(self, values: Floats32) -> NDArray[np.int16]:
        """The codes for values of `band`, with 0 for no data."""
        table = np.full(_CODES, -1, dtype=np.int16)
        table[0] = 0
        usable = {value: code for value, code in self.codes.items() if 0 <= value < _CODES - 1}
        table[list(usable)] = list(usable.values())
        values = np.where(np.isnan(values), np.float32(0), values)
        indices = values.clip(0, _CODES - 1).astype(np.int16)
        codes = table[indices]
        unknown = (codes < 0) | (indices != values)
        if unknown.any():
            self._refuse(np.unique(values[unknown]))
        return codes

    def burnable(self, codes: NDArray[np.int16]) -> Mask:
        return ~np.isin(codes, [0, *NON_FUELS[self.system]])

    def _refuse(self, values: Floats32) -> NoReturn:
        assert self.band is not None
        listed = ", ".join(f"{value:g}" for value in values[:8]) + ", ..." * (len(values) > 8)
        if (values != np.rint(values)).any():
            remedy = "Classes must be whole numbers: resample them by nearest neighbour."
        elif not self.mapped:
            remedy = "Give a --land-cover-table that has them."
        elif self.system == "fbp":
            remedy = f"Give each the nearest FBP code (101 for bare): --recode {values[0]:g}=CODE."
        else:
            remedy = (
                "Define them as custom models with --fmd FILE, give each the nearest standard "
                f"model (99 for bare) with --recode {values[0]:g}=CODE, or give Canadian codes as "
                "--fuel-fbp."
            )
        kind = "fuel codes" if self.mapped else "land-cover classes"
        raise InputError(f"{self.band.path} has unknown {kind}: {listed}. {remedy}")


def choose_fuel(bands: Mapping[str, Band], layers: LandscapeLayers) -> FuelSource:
    """The fuel that these layers give, checked against a sample of its map."""
    if layers.fuel_model:
        return _stated(layers.fuel_model, layers.custom_fuels)
    if "fuel_fbp" in bands:
        source = _mapped("fbp", bands["fuel_fbp"], [*FBP_FUELS], layers)
    elif "fuel" in bands:
        source = _mapped(
            "rothermel", bands["fuel"], [*STANDARD_FUELS, *layers.custom_fuels], layers
        )
    elif "land_cover" in bands:
        table = layers.land_cover_table
        rule = table.name if table else "the built-in table for ESA WorldCover's classes"
        note = f"There is no fuel map: fuel is inferred from land cover by {rule}."
        codes = land_cover_fuels(table, layers.custom_fuels)
        source = FuelSource("rothermel", note, bands["land_cover"], codes)
    else:
        return FuelSource("rothermel", NDVI_RULE)
    assert source.band is not None
    source.translate(source.band.sample)
    return source


def _mapped(
    system: FuelSystem, band: Band, fuels: list[int], layers: LandscapeLayers
) -> FuelSource:
    if band.tags.get("FUEL_MODEL_OPTION") in ("2", "3") and not layers.recode:
        raise InputError(
            f"{band.path} says that its fuel codes need a conversion file. "
            "Give that file's pairs as --recode FROM=TO."
        )
    known = {code: code for code in [0, *fuels, *NON_FUELS[system]]}
    for old, new in layers.recode.items():
        if new not in known:
            raise InputError(f"--recode {old}={new}: {new} is not a fuel code. Give a known one.")
    pairs = ", ".join(f"{old} as {new}" for old, new in layers.recode.items())
    note = f"Fuel codes are read as others: {pairs}." if pairs else None
    return FuelSource(system, note, band, known | layers.recode, mapped=True)


def _stated(name: str, custom_fuels: tuple[int, ...]) -> FuelSource:
    note = f"There is no fuel map: all ground has fuel model {name}, even rock, roads and lakes."
    canadian = {fuel.name.replace("-", "").upper(): code for code, fuel in FBP_FUELS.items()}
    if code := canadian.get(name.replace("-", "").upper()):
        return FuelSource("fbp", note, stated=code)
    code = {str(code): code for code in custom_fuels}.get(name) or fuel_code(name)
    if code in NON_BURNABLE:
        raise InputError(f"Fuel model {name} does not burn. State one that does, such as GR2.")
    return FuelSource("rothermel", note, stated=code)
