// Alerts on the map: their bearings and regions, and the way from one to a forecast.

import { addressOf, remember, turnTo } from "./address.js";
import { cameraName, hasClock, isNew, title, when, where } from "./alert_words.js";
import { fileAddress, get } from "./api.js";
import { button, byId, element, link } from "./dom.js";
import { forecastAlert, openGround } from "./forecast_page.js";
import { dot, map, placeOf, shapesLayer, showMap } from "./map.js";
import { action, say, waiting } from "./messages.js";

const MOST_ON_MAP = 20;
const BEARING_M = 20_000;
const METRES_A_DEGREE = 111_200;
const [NEW_COLOUR, OLD_COLOUR] = ["#7b2cbf", "#6c6478"];
const NO_GROUND = "No landscape in the workspace holds this place. Fetch or upload one.";

const marks = L.layerGroup().addTo(map);
/** The one that was asked for, which may be too old to be among the `marks`. */
const asked = L.layerGroup().addTo(map);

byId("show-alerts").onchange = ({ target }) => (target.checked ? marks.addTo(map) : marks.remove());

const hasBearing = (alert) => alert.camera && alert.bearing_deg != null;

function sightline({ camera, position, stretch, bearing_deg }) {
  const eye = placeOf([camera.lon, camera.lat]);
  if (position) return [eye, placeOf([position.lon, position.lat])];
  const degrees = (stretch?.far_m ?? BEARING_M) / METRES_A_DEGREE;
  const angle = (bearing_deg * Math.PI) / 180;
  const east = (degrees * Math.sin(angle)) / Math.cos((camera.lat * Math.PI) / 180);
  return [eye, L.latLng(eye.lat + degrees * Math.cos(angle), eye.lng + east)];
}

/** Whether there is a landscape for the alert's place. The one that is open stays, if it will do. */
async function openGroundOf({ position, camera }) {
  const { lon, lat } = position ?? camera;
  const found = await waiting("Finding the landscape", get("landscapes/at", { lon, lat }));
  if (found.length && !found.includes(byId("forecast-form").landscape.value))
    await openGround(found[0]);
  return found.length > 0;
}

async function forecastFrom(alert) {
  turnTo("forecast");
  showMap();
  map.invalidateSize().closePopup();
  if (!(await openGroundOf(alert))) throw new Error(NO_GROUND);
  await forecastAlert(alert);
}

function pageLink(label, state, className = "button") {
  return element("a", { className, href: addressOf("forecast", state) }, label);
}

export function forecastButtons(alert) {
  return [
    alert.forecast && pageLink("Open its forecast", { run: alert.forecast }),
    alert.forecast_failure && link("Its forecast failed: why", fileAddress(alert.forecast_failure)),
    alert.position && hasClock(alert) && button("Forecast from here", action(() => forecastFrom(alert))),
  ].filter(Boolean);
}

export const mapButtons = (alert) =>
  hasBearing(alert) ? [pageLink("Show on the map", { alerts: alert.file, index: alert.index })] : [];

const popup = (alert) =>
  element(
    "div",
    {},
    element("b", {}, title(alert)),
    element("p", {}, when(alert)),
    element("p", {}, where(alert)),
    element("div", { className: "row" }, ...forecastButtons(alert)),
  );

function mark(alert, layer) {
  const [eye, end] = sightline(alert);
  const color = isNew(alert) ? NEW_COLOUR : OLD_COLOUR;
  const style = { color, weight: 2, interactive: false, className: "alert-mark" };
  layer.addLayer(L.polyline([eye, end], { ...style, weight: 1.5, dashArray: "2 6" }));
  const region = (alert.position ?? alert.stretch)?.region;
  if (region) layer.addLayer(shapesLayer(region, style));
  layer.addLayer(
    dot(eye, color, { bubblingMouseEvents: false })
      .bindTooltip(element("span", {}, cameraName(alert)))
      .bindPopup(() => popup(alert)),
  );
}

export function markAlerts(alerts) {
  const placed = alerts.filter((alert) => hasBearing(alert) && !alert.dismissed);
  byId("alert-key").hidden = !placed.length;
  marks.clearLayers();
  for (const alert of placed.slice(0, MOST_ON_MAP)) mark(alert, marks);
}

/** The one that an address names, if it names any. */
export async function openAlert({ alerts: file, index }) {
  if (!file) return;
  const { alerts } = await get("alerts", { file });
  const alert = alerts.find((each) => each.index === +index && hasBearing(each));
  if (!alert) throw new Error("This alert is no longer listed.");
  showMap();
  if (!(await openGroundOf(alert))) say(`The map is blank. ${NO_GROUND}`);
  const line = sightline(alert);
  map.invalidateSize().fitBounds(L.latLngBounds(line).pad(0.6), { animate: false });
  const shown = L.popup(line[alert.position ? 1 : 0], { content: popup(alert) }).openOn(map);
  mark(alert, asked);
  byId("map").scrollIntoView({ block: "nearest" });
  remember("forecast", { alerts: file, index });
  shown.on("remove", () => {
    asked.clearLayers();
    remember("forecast", { alerts: "", index: "" });
  });
}
