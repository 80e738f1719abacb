// Who the forecast threatens: a table, numbered marks on the map, and trigger lines.

import { button, byId, element } from "./dom.js";
import { markKey, setKeys } from "./legend.js";
import { map, placeOf, shapesLayer, showPopup } from "./map.js";
import { building } from "./places.js";

const FIRST_ROWS = 8;
/** No fewer than the grey ones of places.js, which would show through as if they were safe. */
const MOST_DOTS = 5000;
const DOTS_APART_PX = 9;
const FIRST_TRIGGERS = 3;
const IF_UNFOUGHT = "reached if nobody fights it";

const marks = L.layerGroup().addTo(map);
const dots = L.layerGroup();
let threatened = [];

const about = ({ kind, probability, is_reached_if_unfought }) =>
  is_reached_if_unfought && probability < 0.5 ? `${kind}, ${IF_UNFOUGHT}` : kind;

function showOnMap(threat) {
  const { name, chance, early, likely, median, place } = threat;
  byId("map").scrollIntoView({ block: "nearest" });
  map.panInside(placeOf(place), { padding: [80, 80], animate: false });
  const times = Object.entries({ Early: early, Likely: likely, Median: median })
    .filter(([, time]) => /\w/.test(time))
    .map(([rank, time]) => `${rank}: ${time}.`);
  showPopup(place, `${name} (${about(threat)})`, [`Chance of being reached: ${chance}.`, ...times]);
}

function row(threat, index) {
  const name = button(threat.name, () => showOnMap(threat), "link");
  const number = element("span", { className: "pin" }, index + 1);
  return element(
    "tr",
    { hidden: index >= FIRST_ROWS },
    element("td", {}, number),
    element("th", { scope: "row" }, name, element("div", { className: "muted" }, about(threat))),
    ...[threat.chance, threat.early, threat.likely].map((text) => element("td", {}, text)),
  );
}

function pin({ place }, index) {
  const icon = L.divIcon({ html: `${index + 1}`, className: "pin", iconSize: [18, 18] });
  const zIndexOffset = -1000 * index;
  return L.marker(placeOf(place), { icon, zIndexOffset, interactive: false, keyboard: false });
}

function triggerInWords({ name, lead_hours, chance, is_crossed, early }) {
  const lead = `${name}, ${lead_hours} h to leave`;
  if (is_crossed) return `${lead}: the fire is ALREADY inside its trigger line.`;
  if (early) return `${lead}: its trigger line may be crossed by ${early}.`;
  return `${lead}: the chance that fire crosses its trigger line is ${chance}.`;
}

/** A sentence with a box that draws the line, since a dozen at once cannot be told apart. */
function triggerItem(trigger, checked) {
  const line = shapesLayer(trigger.zone, { className: "trigger-line" });
  const box = element("input", { type: "checkbox", checked });
  box.onchange = () => (box.checked ? marks.addLayer(line) : marks.removeLayer(line));
  box.onchange();
  return element("li", {}, element("label", { className: "check" }, box, triggerInWords(trigger)));
}

function showTriggers(triggers) {
  const next = [...triggers].sort((a, b) => a.is_crossed - b.is_crossed).slice(0, FIRST_TRIGGERS);
  byId("triggers").replaceChildren(
    ...triggers.map((each) => triggerItem(each, next.includes(each))),
  );
}

/** Of very many, one dot stands for those that would touch it, so that a town hides no fire. */
function showBuildings() {
  const view = map.getBounds();
  const inView = threatened.filter((place) => view.contains(place));
  const squareOf = (place) => `${map.project(place).divideBy(DOTS_APART_PX).floor()}`;
  const thinned = () => new Map(inView.map((place) => [squareOf(place), place])).values();
  dots.clearLayers();
  for (const place of inView.length > MOST_DOTS ? thinned() : inView) {
    dots.addLayer(building(place, "#0b2a6b", 1.75));
  }
}

function showTable(rows) {
  const [table, all, pins] = [byId("threat-table"), byId("all-threats"), rows.map(pin)];
  table.hidden = !rows.length;
  table.tBodies[0].replaceChildren(...rows.map(row));
  for (const mark of pins.slice(0, FIRST_ROWS)) marks.addLayer(mark);
  Object.assign(all, { hidden: rows.length <= FIRST_ROWS, textContent: `Show all ${rows.length}` });
  all.onclick = () => {
    for (const each of table.tBodies[0].rows) each.hidden = false;
    for (const mark of pins) marks.addLayer(mark);
    table.tBodies[0].rows[FIRST_ROWS].querySelector("button").focus();
    all.hidden = true;
  };
}

/** With nothing, take them away. */
export function showThreats(threats) {
  threatened = threats?.buildings.map(placeOf) ?? [];
  marks.clearLayers().addLayer(dots);
  showBuildings();
  byId("threats").hidden = byId("threats-key").hidden = !threats;
  if (!threats) return setKeys("threat", []);
  const { rows, more, tally, buildings, triggers } = threats;
  const others = more ? ` Beyond the table, ${more.toLocaleString("en")} more may be reached.` : "";
  byId("threat-tally").textContent = `${tally}${others}`;
  showTable(rows);
  showTriggers(triggers);
  return setKeys("threat", [
    buildings.length && markKey("threatened", "buildings, 10% or more"),
    triggers.length &&
      markKey("trigger-line", `trigger line, ${triggers[0].lead_hours} h to leave`),
  ]);
}

map.on("moveend", showBuildings);
byId("show-threats").onchange = ({ target }) =>
  target.checked ? marks.addTo(map) : marks.remove();
