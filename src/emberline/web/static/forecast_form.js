// The landscape, the weather and the method, as the body of a request.

import { post, turns, within } from "./api.js";
import { byId, choose, chosen, fillList } from "./dom.js";
import { dayAndTime, localPart, zoneOf } from "./format.js";
import { checkForm, fillForm, forgetLastFile, readForm, setField } from "./forms.js";
import { FieldError } from "./messages.js";
import { offerWeatherStarts, resetStart, setStart } from "./start_time.js";
import { units } from "./units.js";

const OWN_FILES = { "weather.file": ["weather.csv"], "-assets": ["assets.gpkg", "assets.geojson"] };

export const form = byId("forecast-form");
/** The settings of an opened run that the form has no field for. */
let carried = {};
let lastLandscape = "";
const nextSpan = turns();

export function conditions() {
  const request = readForm(form, carried);
  const assets = [form["-assets"].value, ...(request.assets ?? [])].filter(Boolean);
  return { ...request, assets, fought: chosen("-case") === "fought", units: units() };
}

export function checkComplete() {
  if (!form.landscape.value) throw new FieldError(form.landscape, "Choose a landscape first.");
  checkForm(form);
  const mayHaveHistory = form["-ignition"].value || form.hotspots.value;
  if (chosen("-weather") === "none" && chosen("-case") !== "fought" && !mayHaveHistory) {
    throw new FieldError(
      form["-weather"][0],
      "Give a steady wind or a weather file for this fire.",
    );
  }
}

export function resetForm() {
  const unit = form["-unit"].value;
  form.reset();
  form["-unit"].value = unit;
  fillList("fetch-warnings", []);
  resetStart();
  carry({});
  showFields();
}

/** Whether a briefing is written, and in which units, stays as the page has it. */
export function takeSettings({ start, weather = {}, fought, assets = [], ...settings }) {
  resetForm();
  const hasWind = weather.wind_speed_ms !== undefined;
  choose("-weather", weather.file ? "file" : hasWind ? "steady" : "none");
  choose("-case", fought ? "fought" : "unfought");
  setField(form["-assets"], assets[0] ?? "");
  showFields();
  setStart({ clock: localPart(start), zone: zoneOf(start) }, settings.landscape);
  lastLandscape = settings.landscape;
  if (!weather.file) delete weather.options;
  const { brief, units, ...rest } = settings;
  carry(fillForm(form, { ...rest, weather, ...(assets[1] && { assets: assets.slice(1) }) }));
}

/** The file of this field that lies in the landscape's folder, if there is one. */
export function ownFile(field) {
  const names = OWN_FILES[field].map((name) =>
    `${form.landscape.value}/${name}`.replace(/^\.\//, ""),
  );
  return [...form[field].options].find(({ value }) => names.includes(value))?.value ?? "";
}

/** A landscape's own weather and assets come and go with it. Files that were chosen apart stay. */
export function followLandscape() {
  for (const field in OWN_FILES) {
    const list = form[field];
    if (list.value && !list.value.startsWith(`${lastLandscape}/`)) continue;
    list.value = ownFile(field);
    forgetLastFile(list);
  }
  form["-ignition"].value = "";
  lastLandscape = form.landscape.value;
  fillList("fetch-warnings", []);
  carry({});
}

export function carry(settings) {
  carried = settings;
  const inWords = (part) =>
    Object.entries(part).flatMap(([key, value]) =>
      value?.constructor === Object ? inWords(value) : `${key.replaceAll("_", " ")} ${value}`,
    );
  const said = inWords(carried).join(", ");
  byId("carried").hidden = !said;
  byId("carried").firstChild.textContent = `Also from the opened run: ${said}.`;
}

/** Only the fields and the words that go with what is chosen. */
export function showFields() {
  byId("steady").disabled = chosen("-weather") !== "steady";
  byId("from-file").disabled = chosen("-weather") !== "file";
  byId("no-weather").hidden = chosen("-weather") !== "none";
  byId("trigger-fields").disabled = !form["-assets"].value;
  for (const name of ["unfought", "fought"]) byId(`if-${name}`).hidden = chosen("-case") !== name;
}

export async function showWeatherSpan() {
  const { file, options } = conditions().weather ?? {};
  // A file that needs the run's start to be read is judged by the forecast itself.
  const asked = file ? post("weather", { file, options }).catch(() => {}) : Promise.resolve();
  const span = await within(nextSpan(), asked);
  const zone = span && (zoneOf(span.last) ?? "in no stated zone");
  byId("weather-span").textContent = span
    ? `From ${dayAndTime(span.first)} to ${dayAndTime(span.last)}, ${zone}.`
    : "";
  offerWeatherStarts(span);
}
