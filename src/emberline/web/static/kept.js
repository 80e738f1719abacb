// What the workspace keeps, of every kind, and the words for it.

import { forget } from "./address.js";
import { get, patch, remove } from "./api.js";
import { area, windSpeed } from "./format.js";

const [TO_THE_MINUTE, TO_THE_SECOND] = ["short", "medium"].map(
  (timeStyle) => new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle }),
);

const [listeners, closers] = [[], []];
let [things, byPath, alike, asked] = [[], new Map(), new Map(), 0];

export const keptOf = (kind) => things.filter((thing) => thing.kind === kind);

export const keptAt = (path) => byPath.get(path);

export const onKept = (redraw) => listeners.push(redraw);

/** `close` is given the path of each thing that is deleted. */
export const onDeleted = (close) => closers.push(close);

export async function refreshKept() {
  const turn = ++asked;
  const found = await get("kept");
  if (turn < asked && things.length) return;
  things = found;
  byPath = new Map(things.map((thing) => [thing.path, thing]));
  alike = Map.groupBy(things, likeness);
  for (const redraw of listeners) redraw();
}

export async function rename({ path }, title) {
  await patch("kept", { path }, { title });
}

export async function discard({ path }, within) {
  await remove("kept", { path, anyway: true });
  for (const gone of [path, ...within.map((thing) => thing.path)]) {
    await Promise.all(closers.map((close) => close(gone)));
    forget(gone);
  }
}

const likeness = ({ kind, title, written }) => `${kind} ${written.slice(0, 16)} ${title}`;

/** To the second, if that is all that tells it from another. */
function madeAt(thing) {
  const clock = alike.get(likeness(thing))?.length > 1 ? TO_THE_SECOND : TO_THE_MINUTE;
  return clock.format(new Date(thing.written));
}

export function factsOf(thing) {
  const { burned_ha, wind_speed_ms, wind_from_deg } = thing.figures;
  const facts = [
    burned_ha !== undefined && area(burned_ha),
    wind_speed_ms !== undefined && `${windSpeed(wind_speed_ms)} from ${wind_from_deg ?? 0}°`,
    ...thing.about,
    madeAt(thing),
  ];
  return facts.filter(Boolean).join(" · ");
}

/** The nearest kept thing that is this file, or holds it. */
export function holderOf(path) {
  const parts = path.split("/");
  const outwards = parts.map((_, cut) => parts.slice(0, parts.length - cut).join("/"));
  return outwards.map(keptAt).find(Boolean);
}

/** The server's own folders are named by the clock, so their files go by their titles. */
export function nameOf(path) {
  const holder = holderOf(path);
  if (holder?.path === path) return holder.title;
  if (!["upload", "place"].includes(holder?.kind)) return path;
  const within = path.slice(holder.path.length + 1);
  const isAlone = holder.about.includes("1 file") || holder.title === within;
  return isAlone ? holder.title : `${within} (${holder.title})`;
}

/** Those of one name also say when they came. */
export function namesOf(paths) {
  const names = paths.map(nameOf);
  return names.map((name, index) => {
    const [isShared, holder] = [names.indexOf(name) !== names.lastIndexOf(name), holderOf(paths[index])];
    return isShared && holder ? `${name}, ${madeAt(holder)}` : name;
  });
}
