// The landscape, the weather and the method, as the body of a request.

import { post } from "./api.js";
import { byId, choose, chosen } from "./dom.js";
import { clock, day, localPart, zoneOf } from "./format.js";
import { fillForm, readForm } from "./forms.js";

const METRES_A_SECOND = { "km/h": 1 / 3.6, "m/s": 1, mph: 0.44704, kn: 1852 / 3600 };

export const form = byId("forecast-form");
/** The settings of an opened run that the form has no field for. */
let carried = {};

export function conditions() {
  const request = readForm(form, carried);
  if (chosen("-weather") === "steady") {
    const wind_speed_ms = form["-speed"].valueAsNumber * METRES_A_SECOND[form["-unit"].value];
    request.weather = { ...request.weather, wind_speed_ms };
  }
  return request;
}

export function checkComplete(then) {
  if (!form.landscape.value) throw new Error("Choose a landscape first.");
  const lacking = form.querySelectorAll("input:invalid, select:invalid");
  for (const field of lacking) {
    field.classList.add("wanted");
    field.closest("details")?.setAttribute("open", "");
  }
  if (lacking.length) throw new Error(`Fill in the fields marked in red, and ${then}.`);
}

function setStart(time) {
  form.start.value = localPart(time);
  form.timezone.value = zoneOf(time) ?? form.timezone.value;
}

export function resetForm() {
  form.reset();
  const now = new Date();
  setStart(`${new Date(now - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 16)}:00`);
  form.timezone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
  carry({});
  showWeatherFields();
}

export function takeSettings({ start, weather: { wind_speed_ms, ...weather }, ...settings }) {
  const unit = form["-unit"].value;
  resetForm();
  choose("-weather", weather.file ? "file" : "steady");
  showWeatherFields();
  form["-unit"].value = unit;
  if (wind_speed_ms !== undefined)
    form["-speed"].value = +(wind_speed_ms / METRES_A_SECOND[unit]).toFixed(6);
  if (start) setStart(start);
  carry(fillForm(form, { ...settings, weather }));
}

export function carry(settings) {
  carried = settings;
  const names = (part) =>
    Object.entries(part).flatMap(([key, value]) =>
      value?.constructor === Object ? names(value) : key,
    );
  byId("carried").hidden = !names(carried).length;
  byId("carried").firstChild.textContent =
    `Also from the opened run: ${names(carried).join(", ")}.`;
}

export function showWeatherFields() {
  byId("steady").disabled = chosen("-weather") !== "steady";
  byId("from-file").disabled = chosen("-weather") !== "file";
  byId("weather-span").textContent = "";
}

export async function showWeatherSpan() {
  const { file, options } = conditions().weather ?? {};
  // A file that needs the run's start to be read is judged by the forecast itself.
  const span = file && (await post("weather", { file, options }).catch(() => undefined));
  const said = (time) => `${clock(time).slice(0, 5)} on ${day(time)}`;
  byId("weather-span").textContent = span
    ? `From ${said(span.first)} to ${said(span.last)}, ${zoneOf(span.last) ?? "in no stated zone"}.`
    : "";
}
