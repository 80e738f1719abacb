// What a place does, clicked or typed: light a fire, add to a drawing, or ask.

import { get } from "./api.js";
import { byId, choose, chosen } from "./dom.js";
import { dot, lonLatOf, map, openedLandscape, placeOf } from "./map.js";
import { action, FieldError } from "./messages.js";

const TOOLS = {
  ignite: { hint: "Click where the fire starts.", verb: "Light" },
  perimeter: { hint: "Click round the fire, then double-click to finish.", corners: 3 },
  line: { hint: "Click along the line, then double-click to finish.", corners: 2 },
  active: { hint: "Click along edge that is alight, then double-click.", corners: 2 },
  cold: { hint: "Click along edge that is out, then double-click.", corners: 2 },
  ask: { hint: "Click a place to see when the fire reaches it.", verb: "Ask" },
};
const SAME_SPOT_PX = 6;

const sketch = L.layerGroup().addTo(map);
const typed = byId("typed-place");
let corners = [];
let handlers;

export function pickTool(tool) {
  choose("tool", tool);
  if (tool !== "ask") map.closePopup();
  byId("use-place").textContent = TOOLS[tool].verb ?? "Add";
  byId("load-shapes").hidden = !TOOLS[tool].corners;
  setCorners([]);
}

/** Unless the user has taken up another tool, or begun another drawing. */
export const moveOnFrom = (tool) => chosen("tool") === tool && !corners.length && pickTool("ask");

function setCorners(places) {
  corners = places;
  const tool = chosen("tool");
  const color = { line: "#1456c8", active: "#e01b24" }[tool] ?? "#1d2329";
  sketch
    .clearLayers()
    .addLayer(L.polyline(corners, { color, dashArray: "6 6", interactive: false }));
  for (const corner of corners) sketch.addLayer(dot(corner, color));
  byId("finish").hidden = !(corners.length >= TOOLS[tool].corners);
  byId("undo").hidden = !corners.length;
  byId("hint").textContent = corners.length
    ? `${corners.length} point${corners.length > 1 ? "s" : ""} so far.`
    : TOOLS[tool].hint;
}

function finish() {
  if (byId("finish").hidden) return undefined;
  const [tool, points] = [chosen("tool"), corners.map(lonLatOf)];
  setCorners([]);
  return handlers[tool](
    tool === "perimeter"
      ? { type: "Polygon", coordinates: [[...points, points[0]]] }
      : { type: "LineString", coordinates: points },
  );
}

function use(place) {
  const tool = chosen("tool");
  return TOOLS[tool].corners ? setCorners([...corners, place]) : handlers[tool](lonLatOf(place));
}

/** A second time at the last corner finishes a drawing. */
function point(place) {
  const [last, here] = [corners.at(-1), place].map(
    (each) => each && map.latLngToContainerPoint(each),
  );
  return last?.distanceTo(here) < SAME_SPOT_PX ? finish() : use(place);
}

async function typedPlace() {
  const [lon, lat] = await get("lon-lat", { text: typed.value }).catch((error) => {
    throw new FieldError(typed, error.message.replace("LON,LAT", "a longitude and a latitude"));
  });
  const bounds = openedLandscape()?.bounds;
  if (!bounds || bounds.contains(placeOf([lon, lat]))) return placeOf([lon, lat]);
  const swapped = bounds.contains(placeOf([lat, lon]))
    ? ` The longitude comes first: ${lat}, ${lon}.`
    : "";
  throw new FieldError(typed, `${typed.value} is off the landscape.${swapped}`);
}

async function useTyped(event) {
  event.preventDefault();
  if (!typed.value.trim()) {
    if (!byId("finish").hidden) return finish();
    throw new FieldError(typed, "Type a longitude and a latitude, such as -121.76, 39.82.");
  }
  const place = await typedPlace();
  map.panInside(place, { padding: [60, 60], animate: false });
  if (TOOLS[chosen("tool")].corners) typed.value = "";
  else typed.select();
  return use(place);
}

/** `given` has a function for each tool, which is given a place or a GeoJSON geometry. */
export function setUpDrawing(given) {
  handlers = given;
  map.on("click", ({ latlng, originalEvent }) => {
    if (originalEvent.detail <= 1 || TOOLS[chosen("tool")].corners) point(latlng);
  });
  map.on("keypress", ({ originalEvent: { key, target } }) => {
    if (key === "Enter" && target === byId("map")) point(map.getCenter());
  });
  // The cross at the map's centre is for the keyboard, and would lie over a clicked place's answer.
  byId("map").onpointerdown = () => byId("map").classList.add("pointed-at");
  document.addEventListener("keyup", () => byId("map").classList.remove("pointed-at"));
  typed.form.onsubmit = action(useTyped);
  // These buttons go once they are used, and would take the focus with them.
  const thenToMap = (work) => () => {
    byId("map").focus({ preventScroll: true });
    work();
  };
  byId("finish").onclick = thenToMap(finish);
  byId("undo").onclick = thenToMap(() => setCorners(corners.slice(0, -1)));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && setCorners([]));
  for (const radio of document.getElementsByName("tool"))
    radio.onchange = () => pickTool(radio.value);
  pickTool("ignite");
}
