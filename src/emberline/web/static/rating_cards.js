// One day of a rating, as a card for each of its main figures.

import { element } from "./dom.js";

export const SERIES = {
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
const CLASSES = ["low", "moderate", "high", "very high", "severe"];

const muted = (text) => element("span", { className: "muted" }, text);

const card = (label, value, ...remarks) =>
  element("div", { className: "fact" }, muted(label), element("b", {}, value), ...remarks);

/** Told by its word, its colour and its count of five, so that no one of them must be seen. */
function classBand(name) {
  const level = CLASSES.indexOf(name);
  const steps = element("small", {}, `${level + 1} of ${CLASSES.length}`);
  return name ? element("span", { className: `class level-${level}` }, name, steps) : "";
}

function chanceCard(on, weakness) {
  const usual = muted(`usually ${(100 * on("climatology")).toFixed(1)}% on this date`);
  const chance = `${on("probability").toFixed(1)}%`;
  const made = card("Chance of a fire", chance, classBand(on("class")), usual);
  if (weakness) made.append(element("p", { className: "doubt" }, weakness));
  made.classList.add("chance");
  return made;
}

export function cardsOf(days, index, weakness) {
  const on = (name) => days[name]?.[index] ?? null;
  const rank = (name) => {
    const known = days[name].filter((value) => value !== null);
    const share = known.filter((value) => value < on(name)).length / known.length;
    return muted(`above ${Math.floor(100 * share)}% of this file's days`);
  };
  const made = on("probability") === null ? [] : [chanceCard(on, weakness)];
  if (on("sfdi_class")) {
    const percentile = `${Math.floor(on("sfdi"))}`;
    made.push(card(SERIES.sfdi, percentile, classBand(on("sfdi_class")), muted("a percentile")));
  }
  for (const name of ON_CARDS.filter((name) => on(name) !== null)) {
    made.push(card(SERIES[name], on(name).toFixed(on(name) < 10 ? 1 : 0), rank(name)));
  }
  return made;
}
