// An alert in words.

import { age, dayAndTime, length, minutesAgo, zoneOf } from "./format.js";
import { keptAt } from "./kept.js";

const NEW_FOR_MIN = 6 * 60;

export const hasClock = ({ time }) => typeof time === "string";

export const isNew = (alert) =>
  !alert.dismissed && !alert.acknowledged && hasClock(alert) && minutesAgo(alert.time) < NEW_FOR_MIN;

export const cameraName = (alert) => keptAt(alert.file)?.title ?? alert.camera?.name ?? alert.source;

export const title = (alert) =>
  `${alert.kind === "flame" ? "Flame" : "Smoke"} from ${cameraName(alert)}`;

/** A live camera's time is stored in UTC, and is shown by the reader's own clock. */
function onOwnClock(time) {
  if (!/(Z|\+00:00)$/.test(time)) return `${dayAndTime(time)}, ${zoneOf(time)}`;
  const own = new Date(time).toLocaleString("sv").replace(" ", "T");
  return `${dayAndTime(own)}, your time`;
}

export function when({ time }) {
  if (!hasClock({ time })) return `${time} s into the recording`;
  return minutesAgo(time) < 0 ? onOwnClock(time) : `${onOwnClock(time)} (${age(time)})`;
}

export function where({ position, bearing_deg, position_note }) {
  const bearing = bearing_deg == null ? "" : `Bearing ${bearing_deg.toFixed(1)}°. `;
  const place = position
    ? `At ${position.lon.toFixed(4)}, ${position.lat.toFixed(4)}, to within ${length(position.radius_m)}. `
    : "";
  return `${place}${bearing}${position_note ?? ""}`;
}
