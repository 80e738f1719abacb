// The landscape, the weather and the method, as the body of a request.

import { post, turns, within } from "./api.js";
import { byId, choose, chosen, fillList } from "./dom.js";
import { dayAndTime, localPart, zoneOf } from "./format.js";
import { checkForm, fillForm, forgetLastFile, readForm } from "./forms.js";
import { FieldError } from "./messages.js";

export const form = byId("forecast-form");
/** The settings of an opened run that the form has no field for. */
let carried = {};
let lastLandscape = "";
const nextSpan = turns();

export const conditions = () => readForm(form, carried);

export function checkComplete() {
  if (!form.landscape.value) throw new FieldError(form.landscape, "Choose a landscape first.");
  checkForm(form);
}

function setStart(time) {
  form.start.value = localPart(time);
  form.timezone.value = zoneOf(time) ?? form.timezone.value;
}

export function resetForm() {
  const unit = form["-unit"].value;
  form.reset();
  form["-unit"].value = unit;
  fillList("fetch-warnings", []);
  const now = new Date();
  setStart(`${new Date(now - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 16)}:00`);
  form.timezone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
  carry({});
  showWeatherFields();
}

export function takeSettings({ start, weather, ...settings }) {
  resetForm();
  choose("-weather", weather.file ? "file" : "steady");
  showWeatherFields();
  setStart(start);
  lastLandscape = settings.landscape;
  if (!weather.file) delete weather.options;
  carry(fillForm(form, { ...settings, weather }));
}

/** A landscape's own weather comes and goes with it. A station that was chosen apart stays. */
export function followLandscape() {
  const list = form["weather.file"];
  if (!list.value || list.value.startsWith(`${lastLandscape}/`)) {
    const own = `${form.landscape.value}/weather.csv`.replace(/^\.\//, "");
    list.value = [...list.options].some(({ value }) => value === own) ? own : "";
    forgetLastFile(list);
  }
  lastLandscape = form.landscape.value;
  fillList("fetch-warnings", []);
  carry({});
}

export function carry(settings) {
  carried = settings;
  const inWords = (part) =>
    Object.entries(part).flatMap(([key, value]) =>
      value?.constructor === Object ? inWords(value) : `${key} = ${value}`,
    );
  const said = inWords(carried).join(", ");
  byId("carried").hidden = !said;
  byId("carried").firstChild.textContent = `Also from the opened run: ${said}.`;
}

export function showWeatherFields() {
  byId("steady").disabled = chosen("-weather") !== "steady";
  byId("from-file").disabled = chosen("-weather") !== "file";
  byId("weather-span").textContent = "";
}

export async function showWeatherSpan() {
  const { file, options } = conditions().weather ?? {};
  // A file that needs the run's start to be read is judged by the forecast itself.
  const asked = file ? post("weather", { file, options }).catch(() => {}) : Promise.resolve();
  const span = await within(nextSpan(), asked);
  if (!span) return;
  const zone = zoneOf(span.last) ?? "in no stated zone";
  byId("weather-span").textContent =
    `From ${dayAndTime(span.first)} to ${dayAndTime(span.last)}, ${zone}.`;
}
