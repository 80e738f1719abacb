"""What the indices need to know of a place besides its weather."""

from dataclasses import InitVar
from datetime import date
from typing import Annotated

from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

from emberline.danger.fuel_models import AUSTRALIAN_FUELS, FUEL_MODELS, VERSION_4_MODELS
from emberline.danger.systems import SYSTEMS
from emberline.runtime.errors import InputError
from emberline.runtime.settings import Setting, commas

_Ffmc = Annotated[float, Field(ge=0, le=101)]
_Dmc = Annotated[float, Field(ge=0, le=2000)]
_Dc = Annotated[float, Field(ge=0, le=5000)]
_Share = Annotated[float, Field(gt=0, le=1)]
_BEFORE = "on the day before the record."
_USUAL_SHARES = (0.75, 0.75)
START_SETTINGS = ("start_ffmc", "start_dmc", "start_dc", "start_kbdi")
"""A model has no use for these: it starts its indices on a typical year."""
SYSTEM_SETTINGS = ("system", "curing")
"""Nor for these: it learns from the daily indices of every system that has them."""


@dataclass(frozen=True, config=ConfigDict(extra="forbid", defer_build=True))
class Site:
    """The defaults are the usual ones for comparing stations: fuel model G on gentle slopes."""

    fuel_model: Annotated[
        str,
        Setting(
            "A to U in NFDRS 1978, V to Z in version 4, or in the AFDRS, EUCALYPT or a grass such "
            "as GRASS-GRAZED. Default: G, Y, or the worse of forest and grass.",
            "NAME",
            parse=str.upper,
        ),
    ] = ""
    slope_class: Annotated[
        int, Field(ge=1, le=5), Setting("1 is up to 25%, and 5 is over 75%.", "1-5")
    ] = 1
    climate_class: Annotated[int, Field(ge=1, le=4), Setting("1 is arid, and 4 is wet.", "1-4")] = 2
    annual_herbs: Annotated[bool, Setting("The herbs are annuals, not perennials.")] = False
    green_up: Annotated[
        str | None, Setting("The day that plants green up. Default: by the weather.", "MM-DD")
    ] = None
    annual_rain_mm: Annotated[
        float | None,
        Field(ge=0, le=15000),
        Setting("The mean year's rain, for KBDI. Default: the record's.", "MM", "annual_rain"),
    ] = None
    start_codes: tuple[_Ffmc, _Dmc, _Dc] = (85.0, 6.0, 15.0)
    """FFMC, DMC and DC on the day before the record. Three settings give them one by one."""
    start_kbdi: Annotated[float, Field(ge=0, le=800), Setting(f"KBDI {_BEFORE}", "0-800")] = 100.0
    start_ffmc: InitVar[
        Annotated[_Ffmc | None, Setting(f"FFMC {_BEFORE} Default: 85.", "CODE")]
    ] = None
    start_dmc: InitVar[Annotated[_Dmc | None, Setting(f"DMC {_BEFORE} Default: 6.", "CODE")]] = None
    start_dc: InitVar[Annotated[_Dc | None, Setting(f"DC {_BEFORE} Default: 15.", "CODE")]] = None
    system: Annotated[
        str | None,
        Setting(
            f"{', '.join(SYSTEMS)}. Default: the fuel model's, or else all the daily indices.",
            "NAME",
            parse=str.lower,
        ),
    ] = None
    curing: Annotated[
        float | None,
        Field(ge=0, le=100),
        Setting("The percentage of the grass that is dead, for afdrs and fwi2025.", "PERCENT"),
    ] = None
    overwinter: Annotated[
        bool, Setting("Start the FWI system each spring, from the autumn's Drought Code.")
    ] = False
    overwinter_shares: Annotated[
        tuple[_Share, _Share],
        Setting(
            "Of the autumn's moisture and of the winter's precipitation, the shares that the "
            "soil keeps. Default: 0.75,0.75.",
            "AUTUMN,WINTER",
            parse=commas,
        ),
    ] = _USUAL_SHARES

    def __post_init__(self, *given: float | None) -> None:
        codes = zip(given, self.start_codes, strict=True)
        object.__setattr__(self, "start_codes", tuple(b if a is None else a for a, b in codes))
        self._settle_system()
        if self.overwinter_shares != _USUAL_SHARES and not self.overwinter:
            raise InputError("`overwinter_shares=` can only be given with `overwinter=True`.")
        self.green_up_day()

    def _settle_system(self) -> None:
        """A fuel model names its system, and a system has a usual fuel model."""
        model, name = self.fuel_model, self.system
        if name is not None and name not in SYSTEMS:
            raise InputError(f"`system=`: '{name}' is none of {', '.join(SYSTEMS)}.")
        owner = next((key for key, each in SYSTEMS.items() if model in each.fuel_models), None)
        if model and owner is None:
            known = " ".join([*FUEL_MODELS, *VERSION_4_MODELS, *AUSTRALIAN_FUELS])
            raise InputError(f"`fuel_model=`: '{model}' is none of {known}.")
        if model and name not in (None, owner):
            own = " ".join(SYSTEMS[name].fuel_models)
            remedy = f"Give one of {own}" if own else "Leave it out"
            raise InputError(f"`fuel_model='{model}'` belongs to {owner}, not {name}. {remedy}.")
        if name is None and model not in FUEL_MODELS:
            object.__setattr__(self, "system", owner)
        usual = SYSTEMS[self.system or "nfdrs78"].usual_fuel_model
        object.__setattr__(self, "fuel_model", model or usual)

    def describe(self) -> str:
        """The system, and what it takes of the site."""
        facts = []
        if self.system in (None, "nfdrs78", "nfdrs4"):
            herbs = f"{'annual' if self.annual_herbs else 'perennial'} herbs"
            facts += [f"fuel model {self.fuel_model}", f"slope class {self.slope_class}", herbs]
        if self.system in (None, "nfdrs78"):
            facts.insert(2, f"climate class {self.climate_class}")
            facts.append(f"green-up {f'on {self.green_up}' if self.green_up else 'by the weather'}")
        if self.system == "afdrs":
            facts.append(self.fuel_model or "the worse of EUCALYPT and GRASS-GRAZED")
        if self.overwinter:
            facts.append("the Drought Code overwintered")
        title = SYSTEMS[self.system].title if self.system else "NFDRS"
        return f"{title}: {', '.join(facts)}." if facts else f"{title}."

    def green_up_day(self) -> int | None:
        """The day of the year."""
        if self.green_up is None:
            return None
        try:
            return date.fromisoformat(f"2001-{self.green_up}").timetuple().tm_yday
        except ValueError:
            raise InputError(
                f"`green_up=`: '{self.green_up}' is not a month and day. Write 15 April as 04-15."
            ) from None
