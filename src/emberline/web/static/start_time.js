// The forecast's start and its time zone, and the starts that its files offer.

import { button, byId, element } from "./dom.js";
import { dayAndTime, localPart, minutesBetween, zoneOf } from "./format.js";

const SUMMER_TIME_MIN = 60;
const LONG_RECORD_MIN = 10 * 24 * 60;

const form = byId("forecast-form");
const perimeterTimes = form["-perimeter-time"];
/** By field, the landscape whose run or file gave its value. What the user typed has none. */
const givenFor = new Map();
let weatherSpan, typedZone;

const browsersZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

const later = (clock, minutes) =>
  new Date(Date.parse(`${clock}Z`) + minutes * 60_000).toISOString().slice(0, 16);

/** What the clocks of a zone show at a time, or nothing if the browser does not know the zone. */
function clockIn(zone, time) {
  try {
    const timeZone = zone.trim().replace(/^UTC(?=[+-])/i, "");
    return localPart(new Date(time).toLocaleString("sv", { timeZone }).replace(" ", "T"));
  } catch {
    return undefined;
  }
}

/** A file's time as a clock and a zone. The form's zone stays if it may be the fire's own. */
export function inLikelyZone(time) {
  const [own, stated] = [form.timezone.value, zoneOf(time)];
  if (!stated) return { clock: localPart(time), zone: own };
  const clock = clockIn(own, time);
  const ahead = minutesBetween(`${localPart(time)}Z`, `${clock}Z`);
  const isLikely =
    clock && (own === typedZone || stated === "UTC" || [0, SUMMER_TIME_MIN].includes(ahead));
  return isLikely ? { clock, zone: own } : { clock: localPart(time), zone: stated };
}

export const nowIn = (zone) => clockIn(zone, Date.now())?.slice(0, 16);

export function setStart({ clock, zone }, landscape = form.landscape.value) {
  if (zone !== form.timezone.value) givenFor.set(form.timezone, landscape);
  givenFor.set(form.start, landscape);
  [form.start.value, form.timezone.value] = [clock, zone];
}

export function resetStart() {
  givenFor.clear();
  [form.start.value, form.timezone.value] = [nowIn(browsersZone()), browsersZone()];
}

/** A start and a zone that came with one place say nothing of another. */
export function forgetOtherPlace() {
  const isStale = (field) => (givenFor.get(field) ?? form.landscape.value) !== form.landscape.value;
  if (isStale(form.timezone)) form.timezone.value = browsersZone();
  if (isStale(form.start)) form.start.value = nowIn(form.timezone.value) ?? "";
  offerWeatherStarts(weatherSpan);
}

const inWords = ({ clock, zone }) => `${dayAndTime(clock)}, ${zone}`;

const isTheStart = ({ clock, zone }) =>
  localPart(form.start.value) === clock && form.timezone.value === zone;

export function startButton(start, className) {
  const take = () => {
    setStart(start);
    if (form.contains(document.activeElement)) form.start.focus();
    form.start.dispatchEvent(new Event("change", { bubbles: true }));
  };
  return button(`Start at ${inWords(start)}`, take, className);
}

/** None if the weather holds the start. A long record also offers its latest start. */
function weatherStarts() {
  const [first, last] = [weatherSpan.first, weatherSpan.last].map(inLikelyZone);
  const ahead = (row) => minutesBetween(`${form.start.value}Z`, `${row.clock}Z`);
  if (ahead(first) <= 0 && (ahead(last) >= 0 || form["weather.hold_last"].checked)) {
    const isInItsZone = first.zone === form.timezone.value;
    return isInItsZone ? [] : [{ clock: localPart(form.start.value), zone: first.zone }];
  }
  if (minutesBetween(weatherSpan.first, weatherSpan.last) < LONG_RECORD_MIN) return [first];
  return [first, { ...last, clock: later(last.clock, -60 * (form.hours.valueAsNumber || 0)) }];
}

export function offerWeatherStarts(span) {
  weatherSpan = span;
  const offers = (span ? weatherStarts() : []).map((start) => startButton(start, "link"));
  byId("weather-starts").replaceChildren(...offers.map((offer) => element("li", {}, offer)));
}

/** Lists the `times` of the fire's file. Gives the last as a start, unless it is that already. */
export function offerPerimeterTimes({ times = [], lit_time } = {}) {
  const starts = times.map(inLikelyZone);
  const options = starts.map((start, index) => new Option(inWords(start), times[index]));
  perimeterTimes.replaceChildren(new Option("Choose…", ""), ...options);
  perimeterTimes.selectedIndex = 1 + starts.findIndex(isTheStart);
  perimeterTimes.closest("label").hidden = !times.length;
  byId("lit-time").textContent = lit_time
    ? `The fire is lit as it was at ${inWords(inLikelyZone(lit_time))}.`
    : "";
  return starts.length && !isTheStart(starts.at(-1)) ? starts.at(-1) : undefined;
}

perimeterTimes.onchange = () =>
  perimeterTimes.value && setStart(inLikelyZone(perimeterTimes.value));
form.start.oninput = () => givenFor.delete(form.start);
form.timezone.oninput = () => {
  givenFor.delete(form.timezone);
  typedZone = form.timezone.value;
};
