// From a click or a change of the form to a forecast on the map.

import { get, job, remove } from "./api.js";
import { button, byId, choose, element } from "./dom.js";
import { pickTool, setUpDrawing } from "./drawing.js";
import * as inputs from "./forecast_form.js";
import { hectares } from "./format.js";
import { listFiles, onUpload, readForm, setField } from "./forms.js";
import { boundsOf, closeLandscape, map, openLandscape, shapesLayer } from "./map.js";
import { action } from "./messages.js";
import * as view from "./run_view.js";

const { form } = inputs;
const drawn = L.layerGroup().addTo(map);
/** Finished runs by their request, so that none is made twice. */
const finished = new Map();
/** `ignition` is as the API takes it, and `shapes` is how it looks. `doubts` are its warnings. */
let fire = {};
let lines = [];
let current = new AbortController();

const collection = (features) => ({ type: "FeatureCollection", features });
const feature = (geometry) => ({ type: "Feature", geometry });
const point = (coordinates) => ({ ignition: coordinates, shapes: { type: "Point", coordinates } });

/** Cancel whatever would change the map, and give the signal of what comes next. */
function supersede() {
  current.abort();
  view.clearRun();
  history.replaceState(null, "", "#forecast");
  return (current = new AbortController()).signal;
}

function showDrawn() {
  drawn.clearLayers();
  if (fire.shapes)
    drawn.addLayer(
      shapesLayer(fire.shapes, {
        color: "#fff",
        weight: 2,
        fillColor: "#1d2329",
        fillOpacity: 0.75,
      }),
    );
  drawn.addLayer(
    shapesLayer(collection(lines), { color: "#1456c8", weight: 5, className: "fire-line" }),
  );
  byId("clear-lines").hidden = !lines.length;
}

const requestWith = (fireLines) => ({
  ...inputs.conditions(),
  ignition: fire.ignition,
  warnings: fire.doubts ?? [],
  fire_lines: collection(fireLines),
});

async function runOf(request, signal) {
  const key = JSON.stringify(request);
  if (!finished.has(key)) finished.set(key, (await job("runs", request, signal)).run);
  const [run] = await Promise.all([view.loadRun(finished.get(key)), listRuns()]);
  return signal.aborted ? undefined : run;
}

async function forecast() {
  const signal = supersede();
  showDrawn();
  const { landscape, layers } = inputs.conditions();
  if (landscape) await openLandscape(landscape, layers);
  else closeLandscape();
  if (!fire.ignition || signal.aborted) return;
  inputs.checkComplete("the forecast will start");
  const [request, unchecked] = [requestWith(lines), lines.length && requestWith([])];
  view.showFirstOutline(await job("outlines", request, signal));
  const run = await runOf(request, signal);
  if (!run) return;
  display(run);
  const baseline = unchecked && (await runOf(unchecked, signal));
  if (baseline) view.compareWith(baseline, "the run without lines");
}

function display(run) {
  view.showRun(run);
  if (location.hash.startsWith("#forecast")) {
    history.replaceState(null, "", `#forecast?${new URLSearchParams({ run: run.path })}`);
  }
  markShownRun();
}

/** Show a saved run, and take its settings so that it can be changed. */
export async function openRun(path) {
  const signal = supersede();
  const run = await view.loadRun(path);
  if (signal.aborted) return;
  [fire, lines] = [{}, []];
  if (run.settings) await takeInputs(run).catch(() => (run.settings = null));
  if (signal.aborted) return;
  if (!run.settings) {
    [fire, lines] = [{}, []];
    inputs.resetForm();
    closeLandscape();
    run.warnings.push(
      "This run's inputs are not in the workspace, so it has no relief and cannot be changed.",
    );
  }
  showDrawn();
  display(run);
  map
    .invalidateSize()
    .fitBounds(boundsOf(run.layer.likely_bounds), { animate: false, maxZoom: 16 });
  pickTool("ask");
  await Promise.all([listRuns(), inputs.showWeatherSpan()]);
}

async function takeInputs({ path, settings: { ignition, barriers, warnings, ...settings } }) {
  const crs = settings.layers?.crs;
  const shapesOf = (file) => get("shapes", { path: file, ...(crs && { crs }) });
  inputs.takeSettings(settings);
  await openLandscape(settings.landscape, inputs.conditions().layers);
  if (barriers) lines = (await shapesOf(barriers)).features;
  if (!ignition) return;
  fire = Array.isArray(ignition) ? point(ignition) : { ignition, shapes: await shapesOf(ignition) };
  fire.doubts = warnings;
  finished.set(JSON.stringify(requestWith(lines)), path);
}

/** From an alert's place and time, on the landscape and in the weather of the form. */
export async function forecastAlert({ file, index }) {
  inputs.checkComplete("press the button again");
  const { start, timezone, engine, ...conditions } = inputs.conditions();
  await openRun((await job("alerts/forecast", { ...conditions, file, index }, supersede())).run);
}

async function listRuns() {
  const runs = await get("runs");
  const label = (run) => {
    const made = new Date(run.written).toLocaleString("en-GB", {
      dateStyle: "medium",
      timeStyle: "short",
    });
    const name = /^runs\/[\d-]{16}\w{6}$/.test(run.path) ? `made ${made}` : run.path;
    return `${hectares(run.burned_ha)}${run.has_barriers ? " with lines" : ""}, ${name}`;
  };
  const row = (run) => {
    const open = button(
      label(run),
      action(() => openRun(run.path)),
      "link",
    );
    open.value = run.path;
    return element(
      "li",
      {},
      open,
      button(
        "Delete",
        action(() => deleteRun(run)),
        "link",
      ),
    );
  };
  byId("runs").replaceChildren(...runs.map(row));
  const kept = byId("baseline").value;
  byId("baseline").replaceChildren(
    new Option("Nothing", ""),
    ...runs.map((run) => new Option(label(run), run.path)),
  );
  byId("baseline").value = kept;
  markShownRun();
}

function markShownRun() {
  for (const open of byId("runs").querySelectorAll("[value]")) {
    open.ariaCurrent = open.value === view.shownRun()?.path ? "true" : null;
  }
}

async function deleteRun({ path }) {
  if (!confirm(`Delete the forecast in ${path}?`)) return;
  await remove("run", { path });
  finished.clear();
  if (view.shownRun()?.path === path) supersede();
  else if (byId("baseline").value === path) view.compareWith(undefined);
  await listRuns();
}

async function useLandscape(path, weather) {
  if (!path)
    throw new Error(
      "No one landscape is among these files. Give an .lcp, a GeoTIFF, or a folder with dem.tif.",
    );
  setField(form.landscape, path);
  if (weather) {
    choose("-weather", "file");
    inputs.showWeatherFields();
    setField(form["weather.file"], weather);
  }
  await changed({ target: form.landscape });
}

async function changed({ target }) {
  if (target === form.landscape) {
    [fire, lines] = [{}, []];
    for (const field of form.querySelectorAll("[name^='layers.']")) field.value = "";
    inputs.carry({});
    pickTool("ignite");
  }
  if (target.name === "-weather") inputs.showWeatherFields();
  await Promise.all([forecast(), inputs.showWeatherSpan()]);
}

function light(given) {
  fire = given;
  pickTool("ask");
  return forecast();
}

async function loadPerimeter({ files }) {
  const ignition =
    files.find((file) => /\.(shp|geojson|json|gpkg|km[lz]|gpx|tiff?)$/i.test(file)) ?? files[0];
  const crs = form["layers.crs"].value;
  await light({ ignition, shapes: await get("shapes", { path: ignition, ...(crs && { crs }) }) });
}

async function fetchPlace(event) {
  event.preventDefault();
  byId("fetch-dialog").close();
  const request = readForm(event.target);
  const { landscape, weather, warnings } = await job("fetch", request);
  await listFiles();
  if (request.day) form.start.value = `${request.day}T12:00`;
  await useLandscape(landscape, weather);
  byId("landscape-facts").append(...warnings.map((warning) => ` ${warning}`));
}

export async function setUpForecasts() {
  inputs.resetForm();
  form.onchange = action(changed);
  form.onsubmit = (event) => event.preventDefault();
  setUpDrawing({
    ignite: action((place) => light(point(place))),
    perimeter: action((area) => light({ ignition: collection([feature(area)]), shapes: area })),
    line: action((line) => (lines.push(feature(line)), forecast())),
    ask: action(view.tellArrival),
  });
  byId("clear-lines").onclick = action(() => ((lines = []), forecast()));
  byId("carried").lastChild.onclick = action(() => (inputs.carry({}), forecast()));
  byId("baseline").onchange = action(async ({ target: { value } }) => {
    const run = value ? await view.loadRun(value) : undefined;
    if (view.shownRun()) view.compareWith(run);
  });
  byId("demo").onclick = byId("welcome-demo").onclick = action(async () => {
    const { run } = await job("demo");
    await listFiles();
    await openRun(run);
    await job("demo?cameras=true");
  });
  const isAtTop = (file) => file.webkitRelativePath.split("/").length <= 2;
  for (const id of ["landscape-files", "landscape-folder"]) {
    onUpload(byId(id), ({ landscape }) => useLandscape(landscape), isAtTop);
  }
  onUpload(byId("load-perimeter").lastChild, loadPerimeter);
  byId("open-fetch").onclick = () => byId("fetch-dialog").showModal();
  byId("close-fetch").onclick = () => byId("fetch-dialog").close();
  byId("fetch-form").onsubmit = action(fetchPlace);
  await listRuns();
}
