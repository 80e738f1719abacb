"""`emberline spread plan`: the breaks that a budget buys, and what they change."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from emberline.report.plan import write_plan_report
from emberline.risk.outputs import plan_writers
from emberline.risk.plan import HIGHEST, PLAN, BreakPlan, make_plan
from emberline.risk.result import mean_and_error
from emberline.runtime.atomic import check_folder, new_folder, reserves_out
from emberline.runtime.errors import InputError
from emberline.runtime.ownership import overwriting
from emberline.runtime.progress import Progress, silent
from emberline.runtime.workers import Workers
from emberline.spread.risk_settings import Budget, FireSettings, PlanSettings
from emberline.workflows.spread_record import write_record
from emberline.workflows.spread_risk import journal_of, open_study

KIND = "spread plan"
LEAST_FIRES, MOST_FIRES = 20, 100_000
_FEW_LOSSES = 30
_SPENT = 0.95
_OFTEN_FIERCE = 0.25


@dataclass(frozen=True, eq=False, kw_only=True)
class PlanRun(BreakPlan):
    """A plan with what it was made from."""

    settings: PlanSettings
    inputs: tuple[Path, ...]

    def write(self, folder: Path | str, *, overwrite: bool = False) -> None:
        """Write the breaks, rasters, report and run.json, as `emberline spread plan` does."""
        about = {
            "budget": vars(self.settings.budget),
            "reduce": "loss" if self.objective.assets else "area",
            "cost": self.cost,
            "expected_before": self.loss_before,
            "removed_and_error": {name: self.removed(name) for name in self.savings},
            "assumptions": self.assumptions,
            "warnings": self.warnings,
        }
        with (
            overwriting(overwrite),
            new_folder(Path(folder), KIND, self.inputs) as new,
        ):
            for write in plan_writers(self, new):
                write()
            write_plan_report(self, new / "report.html")
            write_record(new, KIND, self.settings, self.inputs, about)


@reserves_out
def run_plan(
    settings: FireSettings,
    budget: Budget,
    out: Path | None = None,
    *,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **more: Any,
) -> PlanRun:
    """Plan, and given `out`, write its folder. With assets, their loss is reduced by default.

    `more` are further fields of `PlanSettings`, such as `reduce`.
    """
    settings = PlanSettings.model_validate(dict(settings, budget=budget, **more))
    if not LEAST_FIRES <= settings.fires <= MOST_FIRES:
        raise InputError(f"A plan takes {LEAST_FIRES} to {MOST_FIRES:,} `fires=`.")
    if settings.reduce == "loss" and not settings.assets:
        raise InputError("`reduce='loss'` needs `assets=FILE`.")
    workers = Workers(scheduler, threads)
    if out:
        check_folder(out, KIND)
    study = open_study(settings)
    journal = journal_of(settings, study, out)
    protect = study.assets is not None and settings.reduce != "area"
    plan = make_plan(
        study.fires,
        settings.fires,
        budget,
        study.assets,
        protect_assets=protect,
        workers=workers,
        journal=journal,
        progress=progress,
    )
    if not plan.breaks:
        journal.close()
        raise InputError(
            f"No break within {budget.amount:g} {budget.unit} made any difference to "
            f"{'the assets' if protect else 'the burned area'} in these {settings.fires:,} fires. "
            "Give a larger `budget=`, more `fires=`, more `hours=` or drier `months=`."
        )
    notes = (*_assumptions(plan), *study.assumptions)
    plan = replace(plan, assumptions=notes, warnings=(*_warnings(plan), *study.warnings))
    run = PlanRun(**vars(plan), settings=settings, inputs=study.files)
    if out:
        run.write(out)
        journal.close()
    return run


def _assumptions(plan: BreakPlan) -> list[str]:
    width_m = 10 * plan.table["area_ha"].sum() / plan.table["length_km"].sum()
    return [
        f"A {plan.cutter.budget.kind} has no fuel left and is there before the fire starts. "
        "Embers cross it, and so do flames that are long for its width. Real ones grow back, so "
        "the saving is an upper bound.",
        f"The cleared strips are {plan.cutter.line_m or width_m:.0f} m wide on average. "
        "Ground without fuel costs nothing. Access, slope, ownership and upkeep are not weighed.",
    ]


def _warnings(plan: BreakPlan) -> Iterator[str]:
    budget = plan.cutter.budget
    saved, error = plan.removed(PLAN)
    if saved <= 2 * error:
        yield (
            "On fresh fires the saving is within twice its sampling error, so it may be none. "
            "Give more `fires=`."
        )
    elif mean_and_error(plan.savings[PLAN] - plan.savings[HIGHEST])[0] < 0:
        yield (
            "On fresh fires, clearing the cells of highest burn probability saved more than the "
            "plan. If embers cross the breaks, try a greater `width=`; else give more `fires=`."
        )
    if (damaging := np.count_nonzero(plan.trial.losses[:, 0])) < _FEW_LOSSES:
        yield (
            f"Only {damaging} of the fresh fires did any damage, so the saving is rough, and a "
            "chance of 0 after the plan does not mean safe. Give more `fires=`."
        )
    if plan.cost < _SPENT * budget.amount:
        yield (
            f"Only {plan.cost:,.1f} of the {budget.amount:g} {budget.unit} is spent: no further "
            "break that was tried saved anything."
        )
    if fierce := (plan.table["share_over_2_4_m"] > _OFTEN_FIERCE).sum():
        yield (
            f"At {fierce} of the {len(plan.breaks)} breaks, over {_OFTEN_FIERCE:.0%} of the fire "
            "arrives with flames above 2.4 m. A narrow break may not hold there."
        )
