// The workspace's runs: to open, to compare with and to delete.

import { get, remove } from "./api.js";
import { button, byId, element } from "./dom.js";
import { area } from "./format.js";
import { action } from "./messages.js";
import * as view from "./run_view.js";
import { onUnitsChange } from "./units.js";

const MADE_HERE = /^runs\/\d{8}-\d{6}-\w{6}$/;

const baseline = byId("baseline");
let handlers;

function label({ path, written, burned_ha, has_barriers }) {
  const made = new Date(written).toLocaleString("en-GB", {
    dateStyle: "medium",
    timeStyle: "short",
  });
  const name = MADE_HERE.test(path) ? `made ${made}` : path;
  return `${area(burned_ha)}${has_barriers ? " with lines" : ""}, ${name}`;
}

function row(run) {
  const open = action(() => handlers.open(run.path));
  const discard = action(() => deleteRun(run.path));
  const name = Object.assign(button(label(run), open, "link"), { value: run.path });
  return element("li", {}, name, button("Delete", discard, "link"));
}

export async function listRuns() {
  const runs = await get("runs");
  byId("runs").replaceChildren(...runs.map(row));
  const kept = baseline.value;
  const options = runs.map((run) => new Option(label(run), run.path));
  baseline.replaceChildren(new Option("Nothing", ""), ...options);
  baseline.value = kept;
  markShownRun();
}

export function markShownRun() {
  for (const name of byId("runs").querySelectorAll("[value]")) {
    name.ariaCurrent = name.value === view.shownRun()?.path ? "true" : null;
  }
}

async function deleteRun(path) {
  if (!confirm(`Delete the forecast in ${path}?`)) return;
  await remove("run", { path });
  if (view.shownRun()?.path === path) handlers.close();
  else if (baseline.value === path) view.compareWith(undefined);
  await listRuns();
}

async function compare() {
  const path = baseline.value;
  view.compareWith(undefined);
  baseline.value = path;
  const run = path && (await view.loadRun(path));
  if (run && baseline.value === path) view.compareWith(run);
}

/** `open` is given a run's path, and `close` takes the one on show off the map. */
export function setUpSavedRuns(given) {
  onUnitsChange(action(listRuns));
  handlers = given;
  baseline.onchange = action(compare);
  return listRuns();
}
