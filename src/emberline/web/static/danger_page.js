// A station's fire danger, day by day.

import { fileAddress, get, job, turns, within } from "./api.js";
import { dailyChart } from "./chart.js";
import { byId, chosen, element, fillList, link } from "./dom.js";
import { day } from "./format.js";
import { listFiles, readForm } from "./forms.js";
import { action } from "./messages.js";

const SERIES = {
  probability: "Chance of a fire, %",
  sfdi: "Severe Fire Danger Index",
  fwi: "Fire Weather Index",
  erc: "Energy Release Component",
  bi: "Burning Index",
  ffdi: "Forest Fire Danger Index",
  kbdi: "Keetch-Byram Drought Index",
  dc: "Drought Code",
  ffmc: "Fine Fuel Moisture Code",
  fm1: "1-hour fuel moisture, %",
  fm100: "100-hour fuel moisture, %",
  fm1000: "1000-hour fuel moisture, %",
};
const ON_CARDS = ["fwi", "erc", "bi", "ffdi", "kbdi"];
const FLAGS = {
  no_weather: "This day has no weather.",
  spin_up: "The record began lately, so the drought indices may be far too low.",
  short_climatology: "The record is under a year long, so its percentiles mean little.",
  outside_training: "The model never saw this month, so its chance is a guess.",
  input_missing: "An input of the model is absent, and was set to its mean.",
};

const [nextRating, nextStation] = [turns(), turns()];
let rating, days, picked;

const card = (label, value, remark) =>
  element(
    "div",
    { className: "fact" },
    element("span", { className: "muted" }, label),
    element("b", {}, value),
    element("span", { className: "muted" }, remark),
  );

function cards() {
  const on = (name) => days[name]?.[picked] ?? null;
  const rank = (name) => {
    const known = days[name].filter((value) => value !== null);
    const share = known.filter((value) => value < on(name)).length / known.length;
    return `above ${Math.floor(100 * share)}% of this file's days`;
  };
  const made = [];
  if (on("probability") !== null) {
    const remark = [on("class"), `usually ${(100 * on("climatology")).toFixed(1)}% on this date`];
    made.push(
      card(
        "Chance of a fire",
        `${on("probability").toFixed(1)}%`,
        remark.filter(Boolean).join("; "),
      ),
    );
  }
  if (on("sfdi_class"))
    made.push(card(SERIES.sfdi, on("sfdi_class"), `percentile ${Math.floor(on("sfdi"))}`));
  for (const name of ON_CARDS.filter((name) => on(name) !== null)) {
    made.push(card(SERIES[name], on(name).toFixed(on(name) < 10 ? 1 : 0), rank(name)));
  }
  return made;
}

function showDay() {
  byId("rated-day").textContent = `Fire danger on ${day(days.date[picked])}`;
  const flags = days.flags[picked]?.split(" ") ?? [];
  fillList(
    "day-flags",
    flags.map((flag) => FLAGS[flag] ?? `On this day: ${flag.replaceAll("_", " ")}.`),
  );
  byId("day-facts").replaceChildren(...cards());
  byId("drivers").textContent = days.drivers?.[picked]
    ? `What moves the odds most: ${days.drivers[picked]}.`
    : "";
  const first = Math.max(days.date.length - byId("span").value, 0);
  const chart = dailyChart({
    dates: days.date.slice(first),
    values: days[byId("series").value].slice(first),
    marked: picked - first,
    width: byId("danger-chart").clientWidth || 800,
    pick(index) {
      picked = first + index;
      showDay();
    },
  });
  byId("danger-chart").replaceChildren(chart);
}

async function showStation() {
  const query = { path: rating.path, station: byId("station").value || 0 };
  days = await within(nextStation(), get("danger/days", query));
  days.probability &&= days.probability.map((chance) => chance && 100 * chance);
  const names = Object.keys(SERIES).filter((name) => name in days);
  byId("series").replaceChildren(...names.map((name) => new Option(SERIES[name], name)));
  if (!days.probability) byId("series").value = "fwi";
  picked = days.date.length - 1;
  byId("rating").hidden = false;
  showDay();
}

/** No rating stays on show beside a form that did not make it. */
function supersede() {
  byId("rating").hidden = true;
  byId("no-rating").hidden = false;
  nextStation();
  return nextRating();
}

async function rate(event) {
  event.preventDefault();
  const request = { ...readForm(event.target), train: chosen("-chance") === "train" };
  await showRating(await job("danger", request, supersede()));
}

export async function showRating(result) {
  rating = result;
  byId("no-rating").hidden = true;
  byId("rated-file").textContent = `From ${rating.weather}`;
  byId("station").replaceChildren(...rating.stations.map((name, index) => new Option(name, index)));
  byId("station").hidden = rating.stations.length < 2;
  fillList("danger-warnings", rating.warnings);
  fillList("danger-notes", rating.notes);
  byId("danger-files").replaceChildren(
    ...rating.files.map((file) => link(file, fileAddress(`${rating.path}/${file}`))),
  );
  await Promise.all([showStation(), listFiles()]);
}

export function setUpDanger() {
  byId("danger-form").onsubmit = action(rate);
  byId("danger-form").onchange = () => {
    supersede();
    for (const way of ["train", "model"])
      byId(`chance-${way}`).disabled = chosen("-chance") !== way;
  };
  byId("station").onchange = action(showStation);
  byId("series").onchange = byId("span").onchange = showDay;
}
