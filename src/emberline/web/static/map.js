// The map, and the landscape beneath everything else on it.

import { address, get, within } from "./api.js";
import { byId, colourKey } from "./dom.js";
import { waiting } from "./messages.js";

export const map = L.map("map", {
  attributionControl: false,
  doubleClickZoom: false,
  zoomControl: false,
  zoomSnap: 0.25,
  maxZoom: 20,
}).setView([0, 0], 2);
L.control.zoom({ position: "topright" }).addTo(map);
L.control.scale().addTo(map);
map.createPane("fire").style.zIndex = 300;
new ResizeObserver(() => byId("map").offsetWidth && map.invalidateSize()).observe(byId("map"));

const ground = L.layerGroup().addTo(map);
let opened, fuel;

export const boundsOf = ([west, south, east, north]) =>
  L.latLngBounds([south, west], [north, east]);

/** Beyond the 180th meridian, the map counts on past 180. */
export function placeOf([lon, lat]) {
  const middle = opened ? opened.bounds.getCenter().lng : lon;
  return L.latLng(lat, lon + 360 * Math.round((middle - lon) / 360));
}

export const lonLatOf = (place) => [place.wrap().lng, place.lat].map((part) => +part.toFixed(6));

export const shapesLayer = (shapes, style) =>
  L.geoJSON(shapes, {
    style,
    interactive: false,
    coordsToLatLng: placeOf,
    pointToLayer: (_, place) => dot(place, "#1d2329"),
  });

export const dot = (place, fillColor, options = { interactive: false }) =>
  L.circleMarker(place, {
    radius: 6,
    color: "#fff",
    weight: 2,
    fillColor,
    fillOpacity: 1,
    ...options,
  });

export function showMap() {
  byId("welcome").hidden = true;
  byId("tools").hidden = byId("legend").hidden = false;
}

export function closeLandscape() {
  opened = fuel = undefined;
  ground.clearLayers();
  byId("landscape-facts").textContent = "";
}

/** The view moves only if the landscape is another one. */
export async function openLandscape(
  { landscape: path, layers = {}, fuel: { fmd = "" } = {} },
  signal,
) {
  const query = { path, layers: JSON.stringify(layers), fmd };
  const isNew = opened?.path !== path;
  if (isNew) closeLandscape();
  const asked = waiting("Opening the landscape", get("landscape", query));
  const facts = await within(signal, asked).catch((error) => {
    if (!signal.aborted) closeLandscape();
    throw error;
  });
  // In the tiles' address, so that the browser keeps none of an earlier state of the files.
  query.stamp = facts.stamp;
  const key = JSON.stringify(query);
  if (opened?.key === key) return;
  closeLandscape();
  opened = { path, key, bounds: boundsOf(facts.bounds) };
  showMap();
  if (isNew) map.fitBounds(opened.bounds, { animate: false });
  showGround(facts, query);
}

function showGround(facts, query) {
  const tiles = (kind, opacity) =>
    L.tileLayer(address(`landscape/${kind}/{z}/{x}/{y}.png`, query), {
      bounds: opened.bounds,
      opacity,
      tileSize: 512,
      zoomOffset: -1,
      minZoom: facts.zooms[0] + 1,
      maxNativeZoom: facts.zooms[1] + 1,
      maxZoom: 20,
    });
  ground.addLayer(tiles("relief", 1));
  ground.addLayer(
    L.rectangle(opened.bounds, { color: "#9aa1a8", weight: 1, fill: false, interactive: false }),
  );
  fuel = tiles("fuel", 0.55);
  const keys = Object.entries(facts.fuels).map(([label, colour]) => colourKey(colour, label));
  byId("fuel-keys").replaceChildren(...keys);
  showFuel();
  const [rows, columns] = facts.shape.map((count) => count.toLocaleString("en"));
  byId("landscape-facts").textContent =
    `${columns} × ${rows} cells of ${+facts.cell_size_m.toPrecision(3)} m.`;
}

function showFuel() {
  const wanted = byId("show-fuel").checked;
  byId("fuel-keys").hidden = !wanted;
  if (fuel && wanted) ground.addLayer(fuel);
  else if (fuel) ground.removeLayer(fuel);
}

byId("show-fuel").onchange = showFuel;
