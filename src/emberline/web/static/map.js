// The map, and the landscape beneath everything else on it.

import { address, get, within } from "./api.js";
import { byId, colourKey, element } from "./dom.js";
import { length } from "./format.js";
import { waiting } from "./messages.js";
import { onUnitsChange } from "./units.js";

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
// The legend and the timeline come and go below the map, and what is on it must not move.
const fitToBox = () => byId("map").offsetWidth && map.invalidateSize({ pan: false });
new ResizeObserver(fitToBox).observe(byId("map"));

/** On a wide screen, the timeline and the keys will take this much off the map. */
const roomBelow = () => (matchMedia("(width > 900px)").matches ? 90 : 0);

const ground = L.layerGroup().addTo(map);
let opened, fuel, lastBounds;

export const openedLandscape = () => opened;

export const boundsOf = ([west, south, east, north]) =>
  L.latLngBounds([south, west], [north, east]);

/** Beyond the 180th meridian, the map counts on past 180. */
export function placeOf([lon, lat]) {
  const middle = opened ? opened.bounds.getCenter().lng : lon;
  return L.latLng(lat, lon + 360 * Math.round((middle - lon) / 360));
}

export const lonLatOf = (place) => [place.wrap().lng, place.lat].map((part) => +part.toFixed(6));

export const shapesLayer = (shapes, style, pane = "overlayPane") =>
  L.geoJSON(shapes, {
    style,
    pane,
    interactive: false,
    coordsToLatLng: placeOf,
    pointToLayer: (_, place) => dot(place, "#1d2329", { interactive: false, pane }),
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

/** It is also read out, since the focus stays where the question was asked. */
export function showPopup(place, title, lines, footnote = "") {
  const content = element(
    "div",
    {},
    element("b", {}, title),
    ...lines.map((line) => element("p", {}, line)),
    element("p", { className: "muted" }, footnote),
  );
  const maxWidth = Math.min(map.getSize().x - 110, 300);
  const clear = { autoPanPaddingTopLeft: [10, 50], autoPanPaddingBottomRight: [50, 10] };
  map.openPopup(content, placeOf(place), { maxWidth, ...clear });
  byId("answer").textContent = [title, ...lines].join(" ");
}

export function showMap() {
  byId("welcome").hidden = true;
  for (const id of ["tools", "on-map", "legend"]) byId(id).hidden = false;
  byId("map").inert = false;
  fitToBox();
}

export function closeLandscape() {
  opened = fuel = undefined;
  ground.clearLayers();
  byId("landscape-facts").textContent = "";
}

/** The view moves only for another landscape. Gives whether it lies apart from the last. */
export async function openLandscape(path, { layers = {}, fuel: given }, needs_fuel, signal) {
  const query = { path, layers: JSON.stringify(layers), fmd: given?.fmd ?? "", needs_fuel };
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
  if (opened?.key === key) return false;
  closeLandscape();
  opened = { path, key, query, facts, bounds: boundsOf(facts.bounds) };
  const isElsewhere = lastBounds && !lastBounds.intersects(opened.bounds);
  lastBounds = opened.bounds;
  showMap();
  if (isNew) map.fitBounds(opened.bounds, { animate: false, paddingBottomRight: [0, roomBelow()] });
  showGround(facts, query);
  return isElsewhere;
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
  describeGround();
}

function describeGround() {
  if (!opened) return;
  const { shape, cell_size_m } = opened.facts;
  const [rows, columns] = shape.map((count) => count.toLocaleString("en"));
  byId("landscape-facts").textContent = `${columns} × ${rows} cells of ${length(cell_size_m)}.`;
}

function showFuel() {
  const wanted = byId("show-fuel").checked;
  byId("fuel-keys").hidden = !wanted;
  if (fuel && wanted) ground.addLayer(fuel);
  else if (fuel) ground.removeLayer(fuel);
}

byId("show-fuel").onchange = showFuel;
byId("to-map").onclick = () => byId(byId("map").inert ? "welcome-demo" : "typed-place").focus();
onUnitsChange(describeGround);
