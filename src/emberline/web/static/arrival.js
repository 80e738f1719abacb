// When the fire reaches a place.

import { get, turns, within } from "./api.js";
import { clock, length, percent, zoneOf } from "./format.js";
import { map, showPopup } from "./map.js";

const nextQuestion = turns();

export function forgetQuestion() {
  nextQuestion();
  map.closePopup();
}

export async function tellArrival([lon, lat], run, compared) {
  if (!run) throw new Error("There is no finished forecast to ask. Light a fire, or wait for it.");
  const signal = nextQuestion();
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
  showPopup([lon, lat], first, rest, `${lon.toFixed(5)}, ${lat.toFixed(5)} · ${zoneOf(run.start)}`);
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
  if (place.flame_length_m) lines.push(`Flames of about ${length(place.flame_length_m)}.`);
  if (place.is_edge) lines.push("That is for the edge of the ground here that cannot burn.");
  return lines;
}
