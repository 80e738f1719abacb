// Numbers and times in words. A time keeps its own UTC offset, whatever the browser's zone.

import { inUnit, unitOf } from "./units.js";

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/** Whole from 10 up, and else to two figures, in the chosen units. */
const measure = (quantity) => (value) => {
  const unit = unitOf(quantity);
  const size = inUnit(value, unit);
  const said = Math.abs(size) >= 10 ? Math.round(size).toLocaleString("en") : +size.toPrecision(2);
  return `${said} ${unit.name}`;
};

/** They take ha, km, m, m/s at 10 m, °C and mm. */
export const [area, distance, length, windSpeed, temperature, rain] = [
  "area",
  "distance",
  "length",
  "wind",
  "temperature",
  "rain",
].map(measure);

export const percent = (share) => `${Math.round(100 * share)}%`;

export const localPart = (time) => time.slice(0, 19).replace(/(T\d\d:\d\d):00$/, "$1");

export const zoneOf = (time) =>
  time.endsWith("Z") ? "UTC" : time.match(/[+-]\d\d:\d\d$/)?.[0].replace(/^/, "UTC");

export function clock(time, minutesLater = 0) {
  const face = new Date(Date.parse(`${localPart(time)}Z`) + minutesLater * 60_000);
  return `${face.toISOString().slice(11, 16)} on ${face.getUTCDate()} ${MONTHS[face.getUTCMonth()]}`;
}

export const day = (date) =>
  `${Number(date.slice(8, 10))} ${MONTHS[date.slice(5, 7) - 1]} ${date.slice(0, 4)}`;

/** By the reader's own clock, as 2024-08-31. */
export const today = () => new Date().toLocaleDateString("sv");

export const dayAndTime = (time) => `${time.slice(11, 16)} on ${day(time)}`;

export const minutesAgo = (time) => (Date.now() - Date.parse(time)) / 60_000;

/** Of a time that is past, in whole hours, days or years. */
export function age(time) {
  const hours = minutesAgo(time) / 60;
  if (hours < 1) return "within the hour";
  const [count, unit] =
    hours < 48 ? [hours, "hour"] : hours < 2 * 8766 ? [hours / 24, "day"] : [hours / 8766, "year"];
  return new Intl.RelativeTimeFormat("en").format(-Math.floor(count), unit);
}

export const minutesBetween = (earlier, later) =>
  (Date.parse(later) - Date.parse(earlier)) / 60_000;
