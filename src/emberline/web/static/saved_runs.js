// The forecast's part of the address, and the saved run that it is compared with.

import { byId } from "./dom.js";
import { factsOf, keptOf, onDeleted, onKept, refreshKept } from "./kept.js";
import { markOnShow } from "./kept_list.js";
import { action } from "./messages.js";
import * as view from "./run_view.js";
import { onUnitsChange } from "./units.js";

const baseline = byId("baseline");
let handlers;

export const listRuns = refreshKept;

export const markShownRun = () => markOnShow("run", view.shownRun()?.path);

function listBaselines() {
  const kept = baseline.value;
  const options = keptOf("run").map((run) => new Option(`${run.title} · ${factsOf(run)}`, run.path));
  baseline.replaceChildren(new Option("Nothing", ""), ...options);
  baseline.value = kept;
}

async function compare(path) {
  view.compareWith(undefined);
  baseline.value = path;
  const listed = baseline.value;
  const [shown, run] = [view.shownRun(), path && (await view.loadRun(path))];
  const isStillWanted = view.shownRun() === shown && baseline.value === listed;
  if (run && isStillWanted) view.compareWith(run);
}

export async function openForecast({ run, compare: other = "", landscape }) {
  if (!run) return landscape && handlers.openGround(landscape);
  if (run !== view.shownRun()?.path) await handlers.open(run);
  if (other !== baseline.value) await compare(other);
}

/** `open` and `openGround` are given a path, and `close` takes the run on show off the map. */
export function setUpSavedRuns(given) {
  handlers = given;
  baseline.onchange = action(() => compare(baseline.value));
  onKept(listBaselines);
  onUnitsChange(listBaselines);
  onDeleted((path) => {
    if (view.shownRun()?.path === path) handlers.close();
    else if (baseline.value === path) view.compareWith(undefined);
  });
}
