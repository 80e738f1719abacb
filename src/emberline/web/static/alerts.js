// The alerts of watched cameras: a list on their page, and marks on the map.

import { fileAddress, get } from "./api.js";
import { button, byId, element, fillList, link } from "./dom.js";
import { forecastAlert, openRun } from "./forecast_page.js";
import { clock, day, zoneOf } from "./format.js";
import { dot, map, placeOf, shapesLayer, showMap } from "./map.js";
import { action } from "./messages.js";
import { showPage } from "./pages.js";

const EVERY_MS = 3000;
const MOST_ON_MAP = 20;
const BEARING_M = 20_000;
const METRES_A_DEGREE = 111_200;
const COLOUR = "#7b2cbf";

const marks = L.layerGroup().addTo(map);
let known;

byId("show-alerts").onchange = ({ target }) => (target.checked ? marks.addTo(map) : marks.remove());

const when = ({ time }) =>
  typeof time === "number"
    ? `${time} s into the recording`
    : `${clock(time).slice(0, 5)} on ${day(time)}, ${zoneOf(time)}`;

const title = (alert) =>
  `${alert.kind === "flame" ? "Flame" : "Smoke"} from ${alert.camera?.name ?? alert.source}`;

function where({ position, bearing_deg, position_note }) {
  const bearing = bearing_deg == null ? "" : `Bearing ${bearing_deg.toFixed(1)}°. `;
  const place = position
    ? `At ${position.lon.toFixed(4)}, ${position.lat.toFixed(4)}, to within ${Math.round(position.radius_m)} m. `
    : "";
  return `${place}${bearing}${position_note ?? ""}`;
}

function sightline({ camera, position, stretch, bearing_deg }) {
  const eye = placeOf([camera.lon, camera.lat]);
  if (position) return [eye, placeOf([position.lon, position.lat])];
  const [degrees, angle] = [
    (stretch?.far_m ?? BEARING_M) / METRES_A_DEGREE,
    (bearing_deg * Math.PI) / 180,
  ];
  const east = (degrees * Math.sin(angle)) / Math.cos((camera.lat * Math.PI) / 180);
  return [eye, L.latLng(eye.lat + degrees * Math.cos(angle), eye.lng + east)];
}

function onMap(work) {
  return action(async () => {
    history.pushState(null, "", "#forecast");
    showPage("forecast");
    showMap();
    map.invalidateSize().closePopup();
    await work();
  });
}

function buttons(alert) {
  const row = element("div", { className: "row" });
  if (alert.forecast)
    row.append(
      button(
        "Open its forecast",
        onMap(() => openRun(alert.forecast)),
        "primary",
      ),
    );
  if (alert.forecast_failure)
    row.append(link("Its forecast failed: why", fileAddress(alert.forecast_failure)));
  if (alert.position && typeof alert.time === "string") {
    row.append(
      button(
        "Forecast from here",
        onMap(() => forecastAlert(alert)),
      ),
    );
  }
  return row;
}

const popup = (alert) =>
  element(
    "div",
    {},
    element("b", {}, title(alert)),
    element("p", {}, when(alert)),
    element("p", {}, where(alert)),
    buttons(alert),
  );

function mark(alert) {
  const [eye, end] = sightline(alert);
  const style = { color: COLOUR, weight: 2, interactive: false, className: "alert-mark" };
  marks.addLayer(L.polyline([eye, end], { ...style, weight: 1.5, dashArray: "2 6" }));
  const region = (alert.position ?? alert.stretch)?.region;
  if (region) marks.addLayer(shapesLayer(region, style));
  const name = element("span", {}, alert.camera.name);
  marks.addLayer(
    dot(eye, COLOUR, { bubblingMouseEvents: false })
      .bindTooltip(name)
      .bindPopup(() => popup(alert)),
  );
}

function entry(alert) {
  const row = buttons(alert);
  if (alert.bearing_deg != null) {
    const show = () => {
      map.fitBounds(L.latLngBounds(sightline(alert)).pad(0.6), { animate: false });
      map.openPopup(popup(alert), sightline(alert)[alert.position ? 1 : 0]);
    };
    row.append(button("Show on the map", onMap(show)));
  }
  const picture = alert.picture
    ? element("img", { src: fileAddress(alert.picture), alt: title(alert), loading: "lazy" })
    : "";
  return element(
    "section",
    { className: "alert" },
    element("h2", {}, `${title(alert)}, ${when(alert)}`),
    picture,
    element("p", {}, where(alert)),
    row,
  );
}

export async function refreshAlerts() {
  const answer = await get("alerts");
  if (known === (known = JSON.stringify(answer))) return;
  const { alerts, errors } = answer;
  fillList("alert-errors", errors);
  byId("no-alerts").hidden = alerts.length > 0;
  Object.assign(byId("alert-count"), { textContent: alerts.length, hidden: !alerts.length });
  byId("alerts").replaceChildren(...alerts.map(entry));
  byId("alert-key").hidden = !alerts.some((alert) => alert.camera);
  marks.clearLayers();
  alerts
    .filter((alert) => alert.camera && alert.bearing_deg != null)
    .slice(0, MOST_ON_MAP)
    .forEach(mark);
}

/** A page that cannot reach the server must not look like one with no news. */
export async function followAlerts() {
  await refreshAlerts().catch((error) => {
    known = undefined;
    fillList("alert-errors", [`New alerts are not being shown. ${error.message}`]);
    Object.assign(byId("alert-count"), { textContent: "offline", hidden: false });
  });
  setTimeout(followAlerts, EVERY_MS);
}
