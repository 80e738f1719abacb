// The landscape's roads, buildings and names, asked for afresh for each view.

import { get, turns, within } from "./api.js";
import { byId, element } from "./dom.js";
import { map, openedLandscape, placeOf } from "./map.js";

const LETTER_PX = 7;
const LINE_PX = 18;
const ROOM_FOR_ROAD_PX = 20;
const FEW_ROADS = 300;
const LINES = {
  minor_roads: [{ color: "#6b7078", weight: 1 }],
  roads: [
    { color: "#fff", weight: 4, opacity: 0.7 },
    { color: "#2b2f36", weight: 1.75 },
  ],
  trigger_lines: [{ color: "#0e7490", weight: 3, dashArray: "8 5" }],
};

map.createPane("places").style.zIndex = 350;
map.createPane("names").style.zIndex = 450;
export const onCanvas = { renderer: L.canvas({ pane: "places" }), interactive: false };
const layers = L.layerGroup().addTo(map);
const nextView = turns();
let file, shownOn, covered;

export const building = (place, fillColor, radius) =>
  L.circleMarker(place, { ...onCanvas, radius, stroke: false, fillColor, fillOpacity: 1 });

/** Each is written unless it would cover one that came before. */
function labels(names) {
  const taken = [];
  return names.flatMap(({ text, kind, place }) => {
    const at = map.latLngToContainerPoint(placeOf(place));
    const half = [(text.length * LETTER_PX) / 2, LINE_PX / 2];
    const box = L.bounds(at.subtract(half), at.add(half));
    const room = L.point(1, 1).multiplyBy(kind === "road" ? ROOM_FOR_ROAD_PX : 0);
    const wanted = L.bounds(box.min.subtract(room), box.max.add(room));
    if (taken.some((other) => other.intersects(wanted))) return [];
    taken.push(box);
    const html = element("span", {}, text);
    const icon = L.divIcon({ html, className: `name ${kind}`, iconSize: [0, 0] });
    return L.marker(placeOf(place), { icon, pane: "names", interactive: false, keyboard: false });
  });
}

function draw(places) {
  layers.clearLayers();
  for (const place of places.buildings.map(placeOf))
    building(place, "#7d838c", 1.5).addTo(layers).bringToBack();
  const styles = places.roads.length > FEW_ROADS ? { ...LINES, roads: LINES.minor_roads } : LINES;
  for (const [kind, strokes] of Object.entries(styles)) {
    const lines = places[kind].map((line) => line.map(placeOf));
    for (const stroke of strokes) L.polyline(lines, { ...onCanvas, ...stroke }).addTo(layers);
  }
  for (const label of labels(places.names)) label.addTo(layers);
  byId("places-credit").textContent = places.credit;
}

function clear() {
  covered = undefined;
  layers.clearLayers();
  byId("places-credit").textContent = "";
}

async function refresh() {
  if (covered?.zoom === map.getZoom() && covered.view.contains(map.getBounds())) return;
  const [signal, view] = [nextView(), map.getBounds().pad(0.3)];
  const ground = openedLandscape() === shownOn && shownOn;
  byId("places-key").hidden = !(file && ground);
  if (!file || !ground || !byId("show-places").checked || !view.intersects(ground.bounds)) {
    clear();
    return;
  }
  const around = ground.bounds.pad(0.1);
  const sides = {
    west: Math.max(view.getWest(), around.getWest()),
    south: Math.max(view.getSouth(), around.getSouth()),
    east: Math.min(view.getEast(), around.getEast()),
    north: Math.min(view.getNorth(), around.getNorth()),
  };
  covered = { zoom: map.getZoom(), view };
  const asked = get("landscape/places", { ...ground.query, assets: file, ...sides });
  // What is wrong with the file is for the forecast to say.
  await within(signal, asked).then(draw, () => signal.aborted || clear());
}

/** `assets` is a file's name, or nothing. */
export function showPlaces(assets) {
  if (assets === file && openedLandscape() === shownOn) return;
  [file, shownOn] = [assets, openedLandscape()];
  clear();
  refresh();
}

map.on("moveend", refresh);
byId("show-places").onchange = () => {
  clear();
  refresh();
};
