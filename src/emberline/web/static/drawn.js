// What the user has put on the map: the fire, fire lines, and edge marked active or cold.

import { get, within } from "./api.js";
import { byId } from "./dom.js";
import { markKey, setKeys } from "./legend.js";
import { map, shapesLayer } from "./map.js";
import { waiting } from "./messages.js";
import { offerPerimeterTimes } from "./start_time.js";

const LIT = { color: "#fff", weight: 2, fillColor: "#1d2329", fillOpacity: 0.75, className: "lit" };
const KINDS = {
  line: { request: "fire_lines", setting: "barriers", route: "barriers", key: "fire line" },
  active: { request: "active_edge", setting: "active", route: "shapes", key: "active edge" },
  cold: { request: "cold_edge", setting: "cold", route: "shapes", key: "cold edge" },
};

const form = byId("forecast-form");
const [fireLayer, burntLayer, markLayer] = [1, 2, 3].map(() => L.layerGroup().addTo(map));

/** `ignition` is as the API takes it. `doubts` and `possibleStarts` come with an alert's. */
export const drawn = {};

export const collection = (features) => ({ type: "FeatureCollection", features });
export const feature = (geometry) => ({ type: "Feature", geometry });

export function forgetDrawn() {
  Object.assign(drawn, { fire: {}, line: [], active: [], cold: [] });
}

function read(route, query) {
  const crs = form["layers.crs"].value.trim();
  return waiting("Reading the shapes", get(route, crs ? { ...query, crs } : query));
}

export const readMarks = async (kind, path) => (await read(KINDS[kind].route, { path })).features;

/** Take what is drawn from a run's settings, and give back the others. */
export async function takeDrawn({ ignition, warnings, possible_starts, ...settings }, signal) {
  for (const [kind, { setting }] of Object.entries(KINDS)) {
    drawn[kind] = settings[setting] ? await within(signal, readMarks(kind, settings[setting])) : [];
  }
  drawn.fire = { ignition, doubts: warnings, possibleStarts: possible_starts };
}

export function withoutDrawn({ ignition, warnings, possible_starts, ...settings }) {
  for (const { setting } of Object.values(KINDS)) delete settings[setting];
  return settings;
}

export const drawnRequest = () => ({
  ignition: drawn.fire.ignition,
  warnings: drawn.fire.doubts ?? [],
  possible_starts: drawn.fire.possibleStarts ?? [],
  ...Object.fromEntries(
    Object.entries(KINDS).map(([kind, { request }]) => [request, collection(drawn[kind])]),
  ),
});

export function showMarks() {
  markLayer.clearLayers();
  for (const kind in KINDS) {
    for (const className of ["casing", kind === "line" ? "fire-line" : `${kind}-edge`]) {
      markLayer.addLayer(shapesLayer(collection(drawn[kind]), { className }, "marks"));
    }
  }
  byId("clear-lines").hidden = !drawn.line.length;
  byId("clear-marks").hidden = !(drawn.active.length || drawn.cold.length);
  const keyOf = ([kind, { key }]) =>
    drawn[kind].length && markKey(kind === "line" ? "fire-line" : `${kind}-edge`, key);
  setKeys("drawn", Object.entries(KINDS).map(keyOf));
}

/** A file is drawn as it stood at the start. Gives any start that it offers. */
export async function showFire(signal) {
  const { ignition } = drawn.fire;
  const when = { start: form.start.value, timezone: form.timezone.value };
  fireLayer.clearLayers();
  let fire = { lit: Array.isArray(ignition) ? { type: "Point", coordinates: ignition } : ignition };
  if (typeof ignition === "string")
    fire = await within(signal, read("fire", { path: ignition, ...when }));
  if (fire.lit) fireLayer.addLayer(shapesLayer(fire.lit, LIT));
  if (fire.earlier) fireLayer.addLayer(shapesLayer(fire.earlier, { className: "earlier" }));
  return offerPerimeterTimes(fire);
}

export async function showBurnt(signal) {
  burntLayer.clearLayers();
  if (!form.burnt.value) return;
  const shapes = await within(signal, read("shapes", { path: form.burnt.value }));
  burntLayer.addLayer(shapesLayer(shapes, { className: "burnt-out" }));
}

map.createPane("marks").style.zIndex = 410;
forgetDrawn();
