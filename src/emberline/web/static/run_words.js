// The forecast that is on show, in sentences and figures, with its files.

import { address, fileAddress } from "./api.js";
import { byId, fillList } from "./dom.js";
import {
  age,
  area,
  clock,
  dayAndTime,
  distance,
  minutesAgo,
  minutesBetween,
  zoneOf,
} from "./format.js";
import { units } from "./units.js";

/** No country's clocks are further than this from the sun. */
const MOST_HOURS_OFF_SUN = 3.5;
const FOUGHT =
  "It is slowed as other fires were. One that crews do not reach can go much further. ";
const FILES = {
  report: "report.html",
  briefing: "briefing.pdf",
  kmz: "forecast.kmz",
  "threats-file": "threats.csv",
};

export const caseName = (isFought) => (isFought ? "if it is fought" : "if nobody fights it");

const question = (isFought) =>
  `Where it ${isFought ? "will probably" : "could"} go ${caseName(isFought)}.`;

function showResult(headline, range, warnings, isFinished) {
  byId("headline").textContent = byId("news").textContent = headline;
  byId("range").textContent = range;
  fillList("warnings", warnings);
  byId("see-warnings").textContent = `${warnings.length} warning${warnings.length > 1 ? "s" : ""}`;
  byId("see-warnings").hidden = !warnings.length;
  byId("finished").hidden = !isFinished;
  byId("result").hidden = false;
}

export function clearWords() {
  byId("question").textContent = "";
  for (const id of ["result", "other-case", "see-warnings"]) byId(id).hidden = true;
}

export function describeOutline({ area_ha, warnings }) {
  const caution =
    "One run, with the inputs taken as exact. The ensemble can differ widely from it.";
  showResult(`First outline: ${area(area_ha)}`, caution, warnings, false);
}

export function describeRun(run) {
  const { p10, p90 } = run.members_ha;
  const range =
    run.members > 1
      ? `The middle 80% of ${run.members} members cover ${area(p10)} to ${area(p90)}.`
      : "One run, which shows no uncertainty.";
  const burnt = run.burnt_ha ? `, beside ${area(run.burnt_ha)} burnt out` : "";
  const headline = `${area(run.burned_ha)} by ${clock(run.start, run.duration)}${burnt}`;
  const ended = minutesAgo(run.end) > 0 ? ` The forecast's period ended ${age(run.end)}.` : "";
  const times = `From ${dayAndTime(run.start)}. Times are ${zoneOf(run.start)}.${ended}`;
  byId("question").textContent = run.fought === null ? "" : question(run.fought);
  showResult(
    headline,
    `${run.fought ? FOUGHT : ""}${range} ${times}`,
    [...zoneWarnings(run), ...run.warnings],
    true,
  );
  if (run.other_case) describeOtherCase(run);
  fillList("assumptions", run.assumptions);
  linkFiles(run);
}

function describeOtherCase({ other_case: { fought, burned_ha, head_km }, ...run }) {
  const runs = `its head runs ${distance(head_km)} against ${distance(run.head_km)}`;
  byId("other-case").firstChild.textContent =
    `It covers ${area(burned_ha)} ${caseName(fought)}, and ${runs}.`;
  byId("other-case").hidden = false;
  byId("show-other-case").hidden = !run.canChange;
}

function linkFiles(run) {
  for (const [id, name] of Object.entries(FILES)) {
    Object.assign(byId(id), {
      href: fileAddress(`${run.path}/${name}`),
      hidden: !run.files.includes(name),
    });
  }
  byId("zip").href = address("run/zip", { path: run.path });
  const named = (system) => (system === "us" ? "US units" : "metric units");
  const [lacks, differs] = [byId("briefing").hidden, run.units !== units()];
  byId("files-note").hidden = !(differs || (lacks && run.canChange));
  byId("files-note").firstChild.textContent = differs ? `These are in ${named(run.units)}.` : "";
  Object.assign(byId("write-briefing"), {
    hidden: !run.canChange,
    textContent: differs ? `Run again in ${named(units())}` : "Run again with a briefing",
  });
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

export function describeComparison(shown, other) {
  byId("comparison").hidden = !other;
  if (other) byId("comparison").textContent = comparison(shown, other);
}

function comparison(shown, run) {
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
  return `Members burn ${area(shown.layer.mean_ha)} on average: ${words} in ${run.name}, whose best outline has ${size}.`;
}

byId("see-warnings").onclick = () => byId("warnings").focus();
