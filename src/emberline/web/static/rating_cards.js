// One day of a rating, as a card for each of its main figures.

import { classBand } from "./danger_systems.js";
import { element } from "./dom.js";
import { rain, temperature, windSpeed } from "./format.js";

export const SERIES = {
  probability: "Chance of a fire, %",
  sfdi: "Severe Fire Danger Index",
  fwi: "Fire Weather Index",
  erc: "Energy Release Component",
  bi: "Burning Index",
  ffdi: "Forest Fire Danger Index",
  fbi: "Fire Behaviour Index",
  fbi_forest: "Index in forest",
  fbi_grass: "Index in grass",
  gfwi: "Grassland FWI",
  isi: "Initial Spread Index",
  bui: "Buildup Index",
  sc: "Spread Component",
  ic: "Ignition Component",
  drought_factor: "Drought factor",
  curing: "Grass curing, %",
  kbdi: "Keetch-Byram Drought Index",
  dc: "Drought Code",
  ffmc: "Fine Fuel Moisture Code",
  fm1: "1-hour fuel moisture, %",
  dmc: "Duff Moisture Code",
  fm_herb: "Herbs' moisture, %",
  fm_woody: "Live woody moisture, %",
  fm10: "10-hour fuel moisture, %",
  fm100: "100-hour fuel moisture, %",
  fm1000: "1000-hour fuel moisture, %",
};
/** By the index that the system rates a day by. */
const ON_CARDS = {
  daily: ["fwi", "erc", "bi", "ffdi", "kbdi"],
  erc: ["erc", "bi", "sc", "ic", "kbdi"],
  fwi: ["fwi", "gfwi", "isi", "bui", "ffmc", "dc"],
  fbi: ["fbi", "fbi_forest", "fbi_grass", "drought_factor", "kbdi"],
  ffdi: ["ffdi", "drought_factor", "kbdi"],
};

const muted = (text) => element("span", { className: "muted" }, text);

/** Rounded down, so that one just under a class's bound does not seem to reach it. */
const figure = (value) => (value < 100 ? (Math.floor(10 * value) / 10).toFixed(1) : `${Math.floor(value)}`);

const card = (label, value, ...remarks) =>
  element("div", { className: "fact" }, muted(label), element("b", {}, value), ...remarks);

function chanceCard(on, weakness) {
  const usual = muted(`usually ${(100 * on("climatology")).toFixed(1)}% on this date`);
  const chance = `${on("probability").toFixed(1)}%`;
  const made = card("Chance of a fire", chance, classBand(on("class")), usual);
  if (weakness) made.append(element("p", { className: "doubt" }, weakness));
  made.classList.add("chance");
  return made;
}

export function cardsOf(days, index, weakness, system) {
  const on = (name) => days[name]?.[index] ?? null;
  const rank = (name) => {
    const known = days[name].filter((value) => value !== null);
    const share = known.filter((value) => value < on(name)).length / known.length;
    return muted(`above ${Math.floor(100 * share)}% of its days`);
  };
  const made = on("probability") === null ? [] : [chanceCard(on, weakness)];
  if (on("sfdi_class")) {
    const percentile = `${Math.floor(on("sfdi"))}`;
    made.push(card(SERIES.sfdi, percentile, classBand(on("sfdi_class")), muted("a percentile")));
  }
  for (const name of ON_CARDS[system?.index ?? "daily"].filter((name) => on(name) !== null)) {
    const band = name === system?.index ? classBand(on("index_class"), system.published.classes) : "";
    made.push(card(SERIES[name], figure(on(name)), band, rank(name)));
  }
  return made;
}

export function weatherOf(days, index) {
  const words = {
    temperature_c: temperature,
    humidity_pct: (share) => `${Math.round(share)}% humidity`,
    wind_speed_ms: windSpeed,
    rain_mm: (depth) => (depth ? `${rain(depth)} of rain` : "no rain"),
  };
  const known = Object.keys(words).filter((name) => (days[name]?.[index] ?? null) !== null);
  const said = known.map((name) => words[name](days[name][index]));
  return said.length ? `Weather: ${said.join(", ")}.` : "";
}
