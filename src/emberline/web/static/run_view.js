// The forecast that is on show: its figures, its layers through time, and another to compare.

import { remember } from "./address.js";
import { address, fileAddress, get, turns, within } from "./api.js";
import { byId, choose, chosen, colourKey, element, fillList } from "./dom.js";
import { FireLayer, OTHER, OTHER_CASE, POSSIBLE } from "./fire_layer.js";
import {
  age,
  area,
  clock,
  dayAndTime,
  minutesAgo,
  minutesBetween,
  percent,
  zoneOf,
} from "./format.js";
import { map, placeOf, shapesLayer, showMap } from "./map.js";
import { waiting } from "./messages.js";

const PLAY_STEP_MS = 40;
const CLICK_MS = 600;
/** No country's clocks are further than this from the sun. */
const MOST_HOURS_OFF_SUN = 3.5;
const slider = byId("time");
const firstOutline = L.layerGroup().addTo(map);
const nextQuestion = turns();
let shown, other, playing;

export const shownRun = () => shown;

const caseName = (isFought) => (isFought ? "if it is fought" : "if nobody fights it");

export async function loadRun(path) {
  const parts = Promise.all([get("run", { path }), FireLayer.load(path)]);
  const [run, layer] = await waiting("Drawing the forecast", parts);
  return { ...run, layer, duration: minutesBetween(run.start, run.end) };
}

export function clearRun() {
  compareWith(undefined);
  shown?.layer.hide();
  shown = undefined;
  stopPlaying();
  firstOutline.clearLayers();
  byId("fire-keys").replaceChildren();
  byId("other-case").hidden = true;
  byId("result").hidden = byId("timeline").hidden = byId("see-warnings").hidden = true;
}

export function showFirstOutline({ outline, area_ha, warnings }) {
  clearRun();
  const style = {
    color: "#7a0c2e",
    weight: 2,
    dashArray: "5 4",
    fillColor: "#ec6423",
    className: "first-outline",
  };
  firstOutline.addLayer(shapesLayer(outline, style));
  const caution =
    "One run, with the inputs taken as exact. The ensemble can differ widely from it.";
  showResult(`First outline: ${area(area_ha)}`, caution, warnings, false);
}

export function showRun(run) {
  clearRun();
  showMap();
  shown = run;
  const { p10, p90 } = run.members_ha;
  const range =
    run.members > 1
      ? `The middle 80% of ${run.members} members cover ${area(p10)} to ${area(p90)}.`
      : "One run, which shows no uncertainty.";
  const burnt = run.burnt_ha ? `, beside ${area(run.burnt_ha)} burnt out` : "";
  const headline = `${area(run.burned_ha)} by ${clock(run.start, run.duration)}${burnt}`;
  const caseOfRun = run.fought === null ? "" : `This is the fire ${caseName(run.fought)}. `;
  const ended = minutesAgo(run.end) > 0 ? ` The forecast's period ended ${age(run.end)}.` : "";
  const times = `From ${dayAndTime(run.start)}. Times are ${zoneOf(run.start)}.${ended}`;
  const warnings = [...zoneWarnings(run), ...run.warnings];
  showResult(headline, `${caseOfRun}${range} ${times}`, warnings, true);
  if (run.other_case) {
    const { fought, burned_ha, head_km } = run.other_case;
    const runs = `a run of ${head_km.toFixed(1)} km against ${run.head_km.toFixed(1)}`;
    byId("other-case").textContent = `It covers ${area(burned_ha)} ${caseName(fought)}, with ${runs}.`;
    byId("other-case").hidden = false;
  }
  fillList("assumptions", run.assumptions);
  byId("report").href = fileAddress(`${run.path}/report.html`);
  byId("zip").href = address("run/zip", { path: run.path });
  for (const radio of document.getElementsByName("layer"))
    radio.disabled = !run.layer.layers[radio.value];
  if (!run.layer.layers[chosen("layer")]) choose("layer", "arrival");
  slider.value = slider.max = run.layer.areas_ha.length - 1;
  byId("timeline").hidden = false;
  run.layer.show();
  redraw();
}

/** The form's zone is at first the browser's, which may be far from the fire. */
function zoneWarnings({ start, layer }) {
  const offset = minutesBetween(start, `${start.slice(0, 19)}Z`) / 60;
  const apart = Math.abs(offset - layer.bounds.getCenter().lng / 15) % 24;
  const hours = Math.min(apart, 24 - apart);
  if (hours <= MOST_HOURS_OFF_SUN) return [];
  return [
    `${zoneOf(start)} is about ${Math.round(hours)} hours from the fire's own time of day. Check that this zone is meant.`,
  ];
}

function showResult(headline, range, warnings, isFinished) {
  byId("headline").textContent = headline;
  byId("range").textContent = range;
  fillList("warnings", warnings);
  byId("see-warnings").textContent = `${warnings.length} warning${warnings.length > 1 ? "s" : ""}`;
  byId("see-warnings").hidden = !warnings.length;
  byId("finished").hidden = !isFinished;
  byId("result").hidden = false;
}

export function compareWith(run, name = "the other run") {
  other?.layer.hide();
  nextQuestion();
  map.closePopup();
  other = run && { ...run, name };
  byId("baseline").value = run?.path ?? "";
  remember("forecast", { compare: run?.path });
  byId("comparison").hidden = !run;
  if (run) {
    byId("comparison").textContent = comparison(run, name);
    run.layer.show(true);
  }
  if (shown) redraw();
}

function comparison(run, name) {
  const size = area(run.burned_ha);
  if (minutesBetween(shown.end, run.end)) {
    const end = `${dayAndTime(run.end)}, ${zoneOf(run.end)}`;
    return `The other run ends at another time, with ${size} by ${end}. After that it is drawn as it ended.`;
  }
  // Each run picks its own best outline, so only the members' mean is a fair measure of a change.
  const change = shown.layer.mean_ha - run.layer.mean_ha;
  const words = change
    ? `${area(Math.abs(change))} ${change > 0 ? "more" : "less"} than`
    : "the same as";
  return `Members burn ${area(shown.layer.mean_ha)} on average: ${words} in ${name}, whose best outline has ${size}.`;
}

function redraw() {
  const [name, minutes] = [chosen("layer"), (slider.value / slider.max) * shown.duration];
  shown.layer.paint(name, minutes);
  other?.layer.paintAsOther(minutes + minutesBetween(other.start, shown.start));
  byId("clock").textContent =
    `${clock(shown.start, minutes)} · ${area(shown.layer.areas_ha[slider.value])}`;
  const { colours, labels } = shown.layer.legends[name];
  const titles = {
    arrival: "The fire arrives",
    probability: `Chance of fire by ${clock(shown.start, shown.duration)}`,
    flame_length: "Flame length",
  };
  const keys = colours.map((colour, index) => colourKey(colour, labels[index]));
  if (name === "arrival" && shown.members > 1)
    keys.push(colourKey(POSSIBLE, "in a tenth of members"));
  if (shown.other_case)
    keys.push(colourKey(OTHER_CASE, `at the end, ${caseName(shown.other_case.fought)}`));
  if (other) keys.push(colourKey(OTHER, other.name));
  byId("fire-keys").replaceChildren(element("b", {}, titles[name]), ...keys);
}

export async function tellArrival([lon, lat]) {
  if (!shown)
    throw new Error("There is no finished forecast to ask. Light a fire, or wait for it.");
  const [run, compared, signal] = [shown, other, nextQuestion()];
  const ask = ({ path }) => get("run/place", { path, lon, lat });
  const [first, ...rest] = arrivalInWords(await within(signal, ask(run)), run);
  const inOther =
    compared &&
    (await within(
      signal,
      ask(compared).catch(() => {}),
    ));
  if (inOther) {
    const zone = zoneOf(compared.start) === zoneOf(run.start) ? "" : ` (${zoneOf(compared.start)})`;
    rest.push(
      `In ${compared.name}${zone}: ${arrivalInWords(inOther, compared).slice(0, 2).join(" ")}`,
    );
  }
  const lines = [element("b", {}, first), ...rest.map((line) => element("p", {}, line))];
  lines.push(
    element(
      "p",
      { className: "muted" },
      `${lon.toFixed(5)}, ${lat.toFixed(5)} · ${zoneOf(run.start)}`,
    ),
  );
  map.openPopup(element("div", {}, ...lines), placeOf([lon, lat]));
}

function arrivalInWords(place, run) {
  const end = clock(run.start, run.duration);
  if (place.at_start === "no data") return ["The landscape has no data here, so nothing is known."];
  if (place.at_start) return [`This ground is ${place.at_start} at the start.`];
  if (!place.probability)
    return [`Not reached by ${end}.`, "Real fires do make runs beyond the forecast."];
  const lines = [
    place.arrival
      ? `The fire arrives at about ${clock(place.arrival)}.`
      : "Outside the best outline, but at risk.",
  ];
  if (run.members > 1) {
    const share = place.probability < 0.01 ? "Under 1%" : percent(place.probability);
    lines.push(`${share} of members reach it by ${end}.`);
    const ranks = { arrival_early: "A tenth", arrival_median: "Half", arrival_late: "Nine tenths" };
    for (const [rank, words] of Object.entries(ranks)) {
      if (place[rank]) lines.push(`${words} of them by ${clock(place[rank])}.`);
    }
  }
  if (place.flame_length_m) lines.push(`Flames of about ${place.flame_length_m.toFixed(1)} m.`);
  if (place.is_edge) lines.push("That is for the edge of the ground here that cannot burn.");
  return lines;
}

function stopPlaying() {
  clearInterval(playing);
  playing = undefined;
  byId("play").textContent = "Play";
}

byId("play").onclick = () => {
  if (playing) return stopPlaying();
  if (slider.value === slider.max) slider.value = 0;
  byId("play").textContent = "Pause";
  playing = setInterval(() => {
    slider.stepUp();
    redraw();
    if (slider.value === slider.max) stopPlaying();
  }, PLAY_STEP_MS);
};
byId("see-warnings").onclick = () => byId("result").scrollIntoView({ block: "nearest" });
// Pressing on one field ends the edit of another, which clears the result. The form must not move
// from under the pointer before the click is over.
byId("forecast-form").onpointerdown = () => {
  const place = byId("result-place");
  place.style.height = `${place.offsetHeight}px`;
  setTimeout(() => (place.style.height = ""), CLICK_MS);
};
slider.oninput = redraw;
for (const radio of document.getElementsByName("layer")) radio.onchange = redraw;
