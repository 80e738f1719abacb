// The rating that is on show: one station's day, and its history.

import { remember } from "./address.js";
import { fileAddress, get, turns, within } from "./api.js";
import { dailyChart } from "./chart.js";
import { systemNamed } from "./danger_systems.js";
import { bringIntoView, byId, fillList, link } from "./dom.js";
import { day, today } from "./format.js";
import { nameOf, onKept } from "./kept.js";
import { markOnShow } from "./kept_list.js";
import { action, FieldError } from "./messages.js";
import { cardsOf, SERIES, weatherOf } from "./rating_cards.js";
import { onUnitsChange } from "./units.js";

const FLAGS = {
  no_weather: "This day has no weather.",
  temperature_estimated: "This day's temperature is estimated.",
  humidity_estimated: "This day's humidity is estimated.",
  wind_estimated: "This day's wind is estimated.",
  rain_assumed: "This day's rain is unknown, and is taken as none.",
  spin_up: "The record began lately, so the drought indices may be far too low.",
  short_climatology: "The record is under a year long, so its percentiles mean little.",
  outside_training: "The model never saw this month, so its chance is a guess.",
  input_missing: "An input of the model is absent, and was set to its mean.",
  part_day: "This day's afternoon lacks readings, so its worst hour may be missing.",
  sun_estimated: "This day's sunlight is estimated.",
  off_season: "This day is outside the fire season, so the Canadian codes mean little.",
  other_place: "This weather seems to be from another place than the model.",
};
const FILES = {
  "indices.csv": "Indices",
  "chances.csv": "Chances",
  "model.json": "Model",
  "report.html": "The model's report",
};
const USUAL_SPAN = "365";

const [stations, series, span, date] = ["station", "series", "span", "day"].map(byId);
const nextStation = turns();
/** `days` are the chosen station's columns, of which the one at `picked` is on show. */
let rating, days, loaded, picked;
/** The first day on the chart. */
let first;

export const shownRating = () => rating?.path;

const system = () => systemNamed(rating.request?.site?.system);

const withoutCodes = (text) =>
  text.startsWith("Days with flags") ? text.replaceAll("_", " ") : text;

function firstForecast() {
  const from = rating.forecast_from[rating.stations[loaded] ?? ""];
  const index = days.date.findIndex((each) => each >= from);
  return index < 0 ? days.date.length : index;
}

/** Today if the record has it, and else its last day that was observed. */
const usualDay = () =>
  days.date.includes(today()) ? days.date.indexOf(today()) : Math.max(firstForecast() - 1, 0);

function drawChart() {
  const [count, width] = [days.date.length, Number(span.value)];
  // The chart stays where it is while it holds the day.
  if (!(first <= picked && picked < first + width))
    first = picked >= count - width ? count - width : Math.round(picked - width / 2);
  first = Math.max(Math.min(first, count - width), 0);
  const chart = dailyChart({
    label: SERIES[series.value],
    dates: days.date.slice(first, first + width),
    values: days[series.value].slice(first, first + width),
    marked: picked - first,
    forecastFrom: firstForecast() - first,
    width: byId("danger-chart").clientWidth || 800,
    pick: (index) => showDay(first + index),
  });
  byId("danger-chart").replaceChildren(chart);
}

function showDay(index = picked) {
  picked = index;
  const [isForecast, flags] = [picked >= firstForecast(), days.flags[picked]?.split(" ") ?? []];
  byId("rated-day").textContent =
    `${isForecast ? "Forecast fire danger for" : "Fire danger on"} ${day(days.date[picked])}`;
  if (date.value !== days.date[picked]) date.value = days.date[picked];
  byId("day-before").ariaDisabled = picked === 0;
  byId("day-after").ariaDisabled = picked === days.date.length - 1;
  fillList("day-flags", [
    ...(isForecast ? ["This day's weather is forecast, not observed."] : []),
    ...flags.map((flag) => FLAGS[flag] ?? `On this day: ${flag.replaceAll("_", " ")}.`),
  ]);
  byId("day-facts").replaceChildren(...cardsOf(days, picked, rating.weak_model, system()));
  byId("day-weather").textContent = weatherOf(days, picked);
  const drivers = days.drivers?.[picked];
  byId("drivers").textContent = drivers ? `What moves the odds most: ${drivers}.` : "";
  drawChart();
  remember("danger", {
    rating: rating.path,
    station: rating.stations.length > 1 ? rating.stations[loaded] : "",
    day: days.date[picked],
    series: series.value,
    span: span.value === USUAL_SPAN ? "" : span.value,
  });
}

/** `view` is as the address has it. What it leaves out, or the rating lacks, is the usual. */
export async function showView(view) {
  const station = Math.max(rating.stations.indexOf(view.station), 0);
  if (station !== loaded) {
    days = await within(nextStation(), get("danger/days", { path: rating.path, station }));
    days.probability &&= days.probability.map((chance) => chance && 100 * chance);
    stations.selectedIndex = loaded = station;
    first = undefined;
    const names = Object.keys(SERIES).filter((name) => days[name]?.some((value) => value !== null));
    series.replaceChildren(...names.map((name) => new Option(SERIES[name], name)));
    Object.assign(date, { min: days.date[0], max: days.date.at(-1) });
  }
  const offered = (list, ...values) =>
    values.find((value) => [...list.options].some((option) => option.value === value));
  series.value = offered(series, view.series, "probability", system()?.index, "fwi") ?? series.options[0].value;
  span.value = offered(span, view.span, USUAL_SPAN);
  byId("rating").hidden = false;
  byId("no-rating").hidden = true;
  showDay(days.date.includes(view.day) ? days.date.indexOf(view.day) : usualDay());
}

export async function showRating(given, view = {}) {
  closeRating();
  rating = given;
  stations.replaceChildren(...rating.stations.map((name) => new Option(name)));
  stations.parentElement.hidden = rating.stations.length < 2;
  const others = rating.warnings.filter((warning) => warning !== rating.weak_model);
  fillList("danger-warnings", others.map(withoutCodes));
  const scale = system()?.index === system()?.published.index && system()?.published;
  fillList("danger-notes", [...rating.notes.map(withoutCodes), ...(scale ? [`The classes are ${scale.source}.`] : [])]);
  byId("danger-files").replaceChildren(
    ...rating.files.map((file) => link(FILES[file] ?? file, fileAddress(`${rating.path}/${file}`))),
  );
  showName();
  markOnShow("rating", rating.path);
  await showView(view);
  bringIntoView(byId("rating"));
}

export function closeRating() {
  nextStation();
  rating = loaded = undefined;
  byId("rating").hidden = true;
  byId("no-rating").hidden = false;
  markOnShow("rating");
  remember("danger", { rating: "", station: "", day: "", series: "", span: "" });
}

function showName() {
  byId("rated-file").textContent = rating
    ? [nameOf(rating.path), system()?.title].filter(Boolean).join(" · ")
    : "";
}

/** A year that is being typed passes through many that the record lacks. */
function takeDate(isFinished) {
  const index = days.date.indexOf(date.value);
  if (index >= 0) showDay(index);
  else if (isFinished)
    throw new FieldError(date, `Give a day from ${day(date.min)} to ${day(date.max)}.`);
}

export function setUpRatingView() {
  const step = (by) => action(() => days.date[picked + by] && showDay(picked + by));
  byId("day-before").onclick = step(-1);
  byId("day-after").onclick = step(1);
  date.onchange = action(() => takeDate(false));
  date.onblur = (event) => days.date.includes(date.value) || action(() => takeDate(true))(event);
  series.onchange = span.onchange = () => showDay();
  stations.onchange = action(() =>
    showView({ station: stations.value, day: date.value, series: series.value, span: span.value }),
  );
  const chart = byId("danger-chart");
  new ResizeObserver(() => loaded !== undefined && chart.clientWidth && drawChart()).observe(chart);
  onKept(showName);
  onUnitsChange(() => loaded !== undefined && showDay());
}
