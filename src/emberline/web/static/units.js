// Metric or US units, on every page. Requests and files stay metric.

const { units: UNITS, winds_ms: WINDS_MS } = JSON.parse(
  document.getElementById("shared-units").textContent,
);
const USUAL_WIND = { metric: "km/h at 10 m", us: "mph at 20 ft" };
const list = document.getElementById("units");
const listeners = [];
/** What a field was last given, so that rounding it for show changes no request. */
const exact = new WeakMap();
let system = localStorage.getItem("units") === "us" ? "us" : "metric";

export const units = () => system;

export const onUnitsChange = (redraw) => listeners.push(redraw);

/** Its `name`, and how it reads a value in the metric unit. A wind's is m/s at 10 m. */
export function unitOf(quantity, windName = USUAL_WIND[system]) {
  if (quantity === "wind") return { name: windName, worth: WINDS_MS[windName], zero: 0 };
  const { metric, [system]: unit } = UNITS[quantity];
  return { ...unit, worth: unit.worth / metric.worth };
}

export const metricName = (quantity) => (quantity === "wind" ? "m/s" : UNITS[quantity].metric.name);

export const inUnit = (value, { worth, zero }) => value / worth + zero;

const windList = (field) => field.parentElement.querySelector("[data-wind-unit]");

export const unitOfField = (field) => unitOf(field.dataset.quantity, windList(field)?.value);

/** The metric value of a number field. */
export function readMeasure(field) {
  if (!field.dataset.quantity) return field.valueAsNumber;
  const [{ name, worth, zero }, last] = [unitOfField(field), exact.get(field)];
  const isAsGiven = last?.text === field.value && last.name === name;
  return isAsGiven ? last.value : (field.valueAsNumber - zero) * worth;
}

/** `given` is metric, as a number or as its text. A blank is no number, and never 0. */
export function showMeasure(field, given) {
  const [unit, value] = [unitOfField(field), parseFloat(given)];
  field.value = Number.isFinite(value) ? +inUnit(value, unit).toFixed(2) : "";
  exact.set(field, { text: field.value, name: unit.name, value });
}

const measuredFields = () => [...document.querySelectorAll("input[data-quantity]")];

function takeSystem(chosen) {
  const values = new Map(measuredFields().map((field) => [field, readMeasure(field)]));
  list.value = system = chosen;
  for (const [field, value] of values) {
    const label = field.labels[0]?.querySelector("[data-unit]");
    if (label) label.textContent = unitOf(field.dataset.quantity).name;
    if (windList(field)) windList(field).value = USUAL_WIND[system];
    showMeasure(field, value);
  }
}

/** Call it once every field is on the page. Their first values are metric. */
export function setUpUnits() {
  const kept = system;
  system = "metric";
  // A browser may put back what was typed before a reload, in whichever unit that was.
  for (const field of measuredFields()) field.value = field.defaultValue;
  takeSystem(kept);
  list.onchange = () => {
    takeSystem(list.value);
    localStorage.setItem("units", system);
    for (const redraw of listeners) redraw();
  };
}
