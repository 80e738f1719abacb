// From a click or a change of the form to a forecast on the map.

import { remember } from "./address.js";
import { get, job, turns, within } from "./api.js";
import { byId, choose, chosen } from "./dom.js";
import { pickTool, setUpDrawing } from "./drawing.js";
import * as inputs from "./forecast_form.js";
import { forgetLastFile, listFiles, onUpload, setField } from "./forms.js";
import { boundsOf, closeLandscape, map, openLandscape, shapesLayer } from "./map.js";
import { action, waiting } from "./messages.js";
import * as view from "./run_view.js";
import { listRuns, markShownRun, setUpSavedRuns } from "./saved_runs.js";

const FIRE_STYLE = { color: "#fff", weight: 2, fillColor: "#1d2329", fillOpacity: 0.75 };
const LINE_STYLE = { color: "#1456c8", weight: 5, className: "fire-line" };
const BURNT_STYLE = { color: "#77726e", weight: 1, fillOpacity: 0.6, className: "burnt-out" };
const SHAPE_FILE = /\.(shp|geojson|json|gpkg|km[lz]|gpx|tiff?)$/i;

const { form } = inputs;
const drawn = L.layerGroup().addTo(map);
const burntOut = L.layerGroup().addTo(map);
const nextTurn = turns();
/** The paths of finished runs by their request, so that none is made twice. */
const finished = new Map();
/** `ignition` is as the API takes it, and `shapes` is how it looks. `doubts` are its warnings. */
let fire = {};
let lines = [];

const collection = (features) => ({ type: "FeatureCollection", features });
const feature = (geometry) => ({ type: "Feature", geometry });
const point = (coordinates) => ({ ignition: coordinates, shapes: { type: "Point", coordinates } });

function shapesOf(path) {
  const crs = form["layers.crs"].value.trim();
  return waiting("Reading the shapes", get("shapes", crs ? { path, crs } : { path }));
}

/** Cancel whatever would change the map, and give the signal of what comes next. */
function supersede() {
  view.clearRun();
  burntOut.clearLayers();
  showInAddress();
  return nextTurn();
}

function showInAddress(run) {
  remember("forecast", { run, landscape: run ? "" : form.landscape.value });
  markShownRun();
}

function showDrawn() {
  drawn.clearLayers();
  if (fire.shapes) drawn.addLayer(shapesLayer(fire.shapes, FIRE_STYLE));
  drawn.addLayer(shapesLayer(collection(lines), LINE_STYLE));
  byId("clear-lines").hidden = !lines.length;
}

async function showGround(signal) {
  await openLandscape(inputs.conditions(), signal);
  if (!form.burnt.value) return;
  burntOut.addLayer(shapesLayer(await within(signal, shapesOf(form.burnt.value)), BURNT_STYLE));
}

const requestWith = (fireLines) => ({
  ...inputs.conditions(),
  ignition: fire.ignition,
  warnings: fire.doubts ?? [],
  possible_starts: fire.possibleStarts ?? [],
  fire_lines: collection(fireLines),
});

async function runOf(request, signal) {
  const key = JSON.stringify(request);
  const earlier = finished.has(key) && (await view.loadRun(finished.get(key)).catch(() => {}));
  signal.throwIfAborted();
  if (earlier?.is_fresh) return earlier;
  const path = (await job("runs", request, signal)).run;
  finished.set(key, path);
  const [run] = await within(signal, Promise.all([view.loadRun(path), listRuns()]));
  return run;
}

async function forecast() {
  const signal = supersede();
  showDrawn();
  if (form.landscape.value) await showGround(signal);
  else closeLandscape();
  if (!fire.ignition && chosen("tool") === "ask") pickTool("ignite");
  if (!fire.ignition && lines.length) throw new Error("Click an ignition or draw a perimeter too.");
  if (!fire.ignition) return;
  inputs.checkComplete();
  const request = requestWith(lines);
  const withoutLines = lines.length && requestWith([]);
  view.showFirstOutline(await job("outlines", request, signal));
  display(await runOf(request, signal));
  if (withoutLines) view.compareWith(await runOf(withoutLines, signal), "the run without lines");
}

function display(run) {
  view.showRun(run);
  showInAddress(run.path);
}

/** Show a saved run, and take its settings so that it can be changed. */
export async function openRun(path) {
  const signal = supersede();
  pickTool("ask");
  const run = await within(signal, view.loadRun(path));
  [fire, lines] = [{}, []];
  try {
    await takeInputs(run, signal);
  } catch (error) {
    signal.throwIfAborted();
    [fire, lines] = [{}, []];
    inputs.resetForm();
    closeLandscape();
    run.warnings.push(`This run has no relief here, and cannot be changed. ${error.message}`);
  }
  showDrawn();
  display(run);
  const bounds = boundsOf(run.layer.likely_bounds);
  map.invalidateSize().fitBounds(bounds, { animate: false, maxZoom: 16 });
  for (const id of ["result", "tools"]) byId(id).scrollIntoView({ block: "nearest" });
  await Promise.all([listRuns(), inputs.showWeatherSpan()]);
}

async function takeInputs(run, signal) {
  if (!run.settings) throw new Error("Its inputs are not in the workspace.");
  const { ignition, barriers, warnings, possible_starts, ...settings } = run.settings;
  inputs.takeSettings({ start: run.start, hours: run.duration / 60, ...settings });
  await showGround(signal);
  if (barriers) lines = (await within(signal, shapesOf(barriers))).features;
  if (!ignition) {
    run.warnings.push("A forecast made from this page does not keep this calibration's fit.");
    return;
  }
  fire = Array.isArray(ignition)
    ? point(ignition)
    : { ignition, shapes: await within(signal, shapesOf(ignition)) };
  fire.doubts = warnings;
  fire.possibleStarts = possible_starts;
  finished.set(JSON.stringify(requestWith(lines)), run.path);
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
export const openUnlessBusy = ({ run }) => form.landscape.value || openRun(run);

/** From an alert's place and time, on the landscape and in the weather of the form. */
export async function forecastAlert({ file, index }) {
  inputs.checkComplete();
  const { start, timezone, engine, ...conditions } = inputs.conditions();
  const { run } = await job("alerts/forecast", { ...conditions, file, index }, supersede());
  await openRun(run);
}

async function changed({ target }) {
  if (target === form.landscape) {
    [fire, lines] = [{}, []];
    inputs.followLandscape();
    pickTool("ignite");
  }
  inputs.showWeatherFields();
  await Promise.all([forecast(), inputs.showWeatherSpan()]);
}

function light(given) {
  fire = given;
  pickTool("ask");
  return forecast();
}

function setLines(features) {
  lines = features;
  return forecast();
}

const shapeFile = (files) => files.find((file) => SHAPE_FILE.test(file)) ?? files[0];

async function loadPerimeter({ files }) {
  await light({ ignition: shapeFile(files), shapes: await shapesOf(shapeFile(files)) });
}

async function loadLines({ files }) {
  const { features } = await shapesOf(shapeFile(files));
  await setLines([...lines, ...features]);
}

async function openDemo() {
  const signal = supersede();
  const { run } = await job("demo", {}, signal);
  await within(signal, listFiles());
  await openRun(run);
  await job("demo?cameras=true");
}

export async function setUpForecasts() {
  inputs.resetForm();
  form.onchange = action(changed);
  form.onsubmit = (event) => event.preventDefault();
  setUpDrawing({
    ignite: action((place) => light(point(place))),
    perimeter: action((area) => light({ ignition: collection([feature(area)]), shapes: area })),
    line: action((line) => setLines([...lines, feature(line)])),
    ask: action(view.tellArrival),
  });
  onUpload(byId("load-perimeter").lastChild, loadPerimeter);
  onUpload(byId("load-line").lastChild, loadLines);
  byId("clear-lines").onclick = action(() => setLines([]));
  byId("drop-carried").onclick = action(() => {
    inputs.carry({});
    return forecast();
  });
  byId("demo").onclick = byId("welcome-demo").onclick = action(openDemo);
  await setUpSavedRuns({ open: openRun, openGround, close: supersede });
}
