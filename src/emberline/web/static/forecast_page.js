// From a click or a change of the form to a forecast on the map.

import { remember } from "./address.js";
import { afterClicksIn } from "./after_click.js";
import { job, turns, within } from "./api.js";
import { setUpBaseMap } from "./base_map.js";
import { button, byId, choose, chosen } from "./dom.js";
import { moveOnFrom, pickTool, setUpDrawing } from "./drawing.js";
import * as shapes from "./drawn.js";
import * as inputs from "./forecast_form.js";
import { chooseFile, forgetLastFile, listFiles, onUpload, setField } from "./forms.js";
import { boundsOf, closeLandscape, map, openLandscape } from "./map.js";
import { action, Cancelled, say } from "./messages.js";
import { showPlaces } from "./places.js";
import * as view from "./run_view.js";
import { listRuns, markShownRun, setUpSavedRuns } from "./saved_runs.js";
import { forgetOtherPlace, startButton } from "./start_time.js";

const { form } = inputs;
const { collection, drawn, feature } = shapes;
const nextTurn = turns();
/** The paths of finished runs by their request, so that none is made twice. */
const finished = new Map();

/** Cancel whatever would change the map, and give the signal of what comes next. */
function supersede() {
  view.clearRun();
  showInAddress();
  return nextTurn();
}

function showInAddress(run) {
  remember("forecast", { run, landscape: run ? "" : form.landscape.value });
  markShownRun();
}

/** Gives whether the landscape lies apart from the one before. */
async function showGround(signal) {
  const { landscape, ...given } = inputs.conditions();
  const needsFuel = !given.fought && chosen("-weather") !== "none";
  const opening = landscape ? openLandscape(landscape, given, needsFuel, signal) : closeLandscape();
  try {
    return (await Promise.all([opening, shapes.showBurnt(signal)]))[0];
  } finally {
    showPlaces(form["-assets"].value || inputs.ownFile("-assets"));
  }
}

const request = (changes) => ({ ...inputs.conditions(), ...shapes.drawnRequest(), ...changes });

async function runOf(asked, signal) {
  const key = JSON.stringify(asked);
  const earlier = finished.has(key) && (await view.loadRun(finished.get(key)).catch(() => {}));
  signal.throwIfAborted();
  if (earlier?.is_fresh) return earlier;
  const path = (await job("runs", asked, signal)).run;
  finished.set(key, path);
  return within(signal, view.loadRun(path));
}

async function burn(signal) {
  const { fire, line, active, cold } = drawn;
  if (!fire.ignition) {
    if (chosen("tool") === "ask") pickTool("ignite");
    if (!(line.length + active.length + cold.length)) return;
    throw new Error("Click an ignition or draw a perimeter too.");
  }
  inputs.checkComplete();
  const asked = request();
  const withoutLines = line.length && request({ fire_lines: collection([]) });
  view.showFirstOutline(await job("outlines", asked, signal));
  moveOnFrom(fire.tool);
  delete fire.tool;
  display(await runOf(asked, signal));
  await within(signal, listRuns());
  if (!withoutLines) return;
  const free = await runOf(withoutLines, signal);
  await within(signal, listRuns());
  view.compareWith(free, "the run without lines");
}

function offerToRunAgain() {
  const what = view.shownRun() ? "The run without lines, to compare with," : "The forecast";
  if (!view.shownRun()) view.clearRun();
  const again = button("Run again", action(forecast), "primary");
  say(`${what} was cancelled.`, again);
  again.focus({ preventScroll: true });
}

async function showFire(signal) {
  const [{ fire }, start] = [drawn, await shapes.showFire(signal)];
  if (start && fire.isNewFile)
    say("This file has the fire's own times.", startButton(start, "primary"));
  delete fire.isNewFile;
}

async function forecast() {
  const signal = supersede();
  shapes.showMarks();
  try {
    const opening = showGround(signal).then((isElsewhere) => isElsewhere && forgetOtherPlace());
    await Promise.all([opening, showFire(signal)]);
    await burn(signal);
  } catch (error) {
    if (!(error instanceof Cancelled) || signal.aborted) throw error;
    offerToRunAgain();
  }
}

function display(run) {
  view.showRun({ ...run, canChange: Boolean(drawn.fire.ignition) });
  showInAddress(run.path);
}

/** Show a saved run, and take its settings so that it can be changed. */
export async function openRun(path, tool = "ask") {
  const signal = supersede();
  pickTool(tool);
  const run = await within(signal, view.loadRun(path));
  shapes.forgetDrawn();
  try {
    await takeInputs(run, signal);
  } catch (error) {
    signal.throwIfAborted();
    shapes.forgetDrawn();
    inputs.resetForm();
    await Promise.all([showGround(signal), showFire(signal)]);
    run.warnings.push(`This run has no relief here, and cannot be changed. ${error.message}`);
  }
  shapes.showMarks();
  display(run);
  const bounds = boundsOf(run.layer.likely_bounds);
  map.invalidateSize().fitBounds(bounds, { animate: false, maxZoom: 16 });
  for (const id of ["headline", "tools"]) byId(id).scrollIntoView({ block: "nearest" });
  const hasLostFocus = !document.activeElement.offsetParent;
  if (hasLostFocus) byId("headline").focus({ preventScroll: true });
  await Promise.all([listRuns(), inputs.showWeatherSpan()]);
}

async function takeInputs({ settings, ...run }, signal) {
  if (!settings) throw new Error("Its inputs are not in the workspace.");
  const period = { start: run.start, hours: run.duration / 60 };
  inputs.takeSettings({ ...period, ...shapes.withoutDrawn(settings) });
  form["-ignition"].value = settings.ignition;
  if (form["-ignition"].selectedIndex < 0) form["-ignition"].value = "";
  await Promise.all([showGround(signal), shapes.takeDrawn(settings, signal)]);
  await showFire(signal);
  const written = { brief: Boolean(settings.brief), units: run.units };
  if (settings.ignition) finished.set(JSON.stringify(request(written)), run.path);
  else run.warnings.push("A forecast made from this page does not keep this calibration's fit.");
}

/** Choose a landscape, and its own weather if it has any. */
export async function openGround(path) {
  const { was = "" } = form.landscape.dataset;
  setField(form.landscape, path);
  form.landscape.dataset.was = was;
  forgetLastFile(form.landscape);
  inputs.followLandscape();
  if (form["weather.file"].value) choose("-weather", "file");
  await changed({ target: form.landscape });
}

/** For a forecast that ends after the page was loaded again. */
export const openUnlessBusy = ({ run }) => drawn.fire.ignition || view.shownRun() || openRun(run);

/** From an alert's place and time, on the landscape and in the weather of the form. */
export async function forecastAlert({ file, index }) {
  inputs.checkComplete();
  const { start, timezone, engine, ...conditions } = inputs.conditions();
  const { run } = await job("alerts/forecast", { ...conditions, file, index }, supersede());
  await openRun(run);
}

function changed({ target }) {
  if (target === form.landscape) {
    shapes.forgetDrawn();
    inputs.followLandscape();
    pickTool("ignite");
  }
  if (target === form["-ignition"]) {
    drawn.fire = target.value
      ? { ignition: target.value, tool: chosen("tool"), isNewFile: true }
      : {};
  }
  inputs.showFields();
  return Promise.all([forecast(), inputs.showWeatherSpan()]);
}

function light(ignition) {
  drawn.fire = { ignition, tool: chosen("tool") };
  form["-ignition"].value = "";
  return forecast();
}

function mark(kind, features) {
  drawn[kind] = [...drawn[kind], ...features];
  return forecast();
}

function unmark(...kinds) {
  for (const kind of kinds) drawn[kind] = [];
  byId("map").focus({ preventScroll: true });
  return forecast();
}

async function loadShapes({ main: file }) {
  const kind = chosen("tool");
  if (kind in drawn) await mark(kind, await shapes.readMarks(kind, file));
  else chooseFile(form["-ignition"], file);
}

async function openDemo() {
  const signal = supersede();
  const { run } = await job("demo", {}, signal);
  await within(signal, listFiles());
  await openRun(run, "ignite");
  await job("demo?cameras=true");
}

/** A button that changes the form and forecasts again. */
function onPress(id, change) {
  byId(id).onclick = action(() => {
    change();
    inputs.showFields();
    byId("map").focus({ preventScroll: true });
    return forecast();
  });
}

export async function setUpForecasts() {
  inputs.resetForm();
  form.onchange = afterClicksIn(form)(action(changed));
  form.onsubmit = (event) => event.preventDefault();
  const marker = (kind) => action((line) => mark(kind, [feature(line)]));
  setUpDrawing({
    ignite: action(light),
    perimeter: action((area) => light(collection([feature(area)]))),
    line: marker("line"),
    active: marker("active"),
    cold: marker("cold"),
    ask: action(view.askArrival),
  });
  setUpBaseMap();
  onUpload(byId("load-shapes").lastChild, loadShapes);
  byId("clear-lines").onclick = action(() => unmark("line"));
  byId("clear-marks").onclick = action(() => unmark("active", "cold"));
  onPress("drop-carried", () => inputs.carry({}));
  onPress("write-briefing", () => (form.brief.checked = true));
  onPress("show-other-case", () => choose("-case", view.shownRun().fought ? "unfought" : "fought"));
  byId("demo").onclick = byId("welcome-demo").onclick = action(openDemo);
  await setUpSavedRuns({ open: openRun, openGround, close: supersede });
}
