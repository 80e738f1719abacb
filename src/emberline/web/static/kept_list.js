// Lists of kept things: `<ul data-kept="rating">`. Each can be opened, renamed and deleted.

import { addressOf } from "./address.js";
import { get } from "./api.js";
import { ask } from "./asking.js";
import { button, byId, element, refill } from "./dom.js";
import { listFiles } from "./forms.js";
import { discard, factsOf, keptOf, onKept, rename } from "./kept.js";
import { action } from "./messages.js";
import { onUnitsChange } from "./units.js";

const MOST_NAMED = 8;
const KINDS = {
  run: { noun: "forecast", page: "forecast" },
  rating: { noun: "rating", page: "danger", stays: "A model that it trained stays." },
  outlook: { noun: "outlook", page: "danger" },
  model: { noun: "model", page: "danger" },
  scan: { noun: "scan", page: "cameras" },
  watch: {
    noun: "watch",
    page: "cameras",
    stays: "Its alerts, their pictures and its marks of false alerts go. Its forecasts stay.",
  },
  place: { noun: "place", page: "forecast", key: "landscape" },
  upload: { noun: "upload" },
};
/** By kind, the path of the one on show. */
const onShow = {};

export function markOnShow(kind, path) {
  onShow[kind] = path;
  for (const name of document.querySelectorAll(`[data-kept="${kind}"] [data-path]`)) {
    name.ariaCurrent = name.dataset.path === path ? "true" : null;
  }
}

function nameLink({ kind, path, title }) {
  const { page, key = kind } = KINDS[kind];
  const name = page
    ? element("a", { href: addressOf(page, { [key]: path }) }, title)
    : element("span", {}, title);
  name.className = "title";
  Object.assign(name.dataset, { path, key: `open ${path}` });
  return name;
}

function row(thing) {
  const buttons = Object.entries({ Rename: askName, Delete: askToDelete }).map(([verb, work]) => {
    const made = button(verb, action(() => work(thing)), "link");
    made.ariaLabel = `${verb} ${thing.title}`;
    made.dataset.key = `${verb} ${thing.path}`;
    return made;
  });
  const refusal = thing.refusal && "Not offered in the lists of files, since it could not be read.";
  return element(
    "li",
    {},
    nameLink(thing),
    element("span", { className: "verbs" }, ...buttons),
    element("span", { className: "muted", title: thing.path }, factsOf(thing)),
    element("p", { className: "muted" }, refusal ?? ""),
  );
}

async function askName(thing) {
  const field = element("input", { value: thing.title, maxLength: 200, autofocus: true });
  field.onfocus = () => field.select();
  const body = [
    element("label", {}, "Name", field),
    element("p", { className: "muted" }, `Leave it empty for the usual name. Its files stay in ${thing.path}.`),
  ];
  if (!(await ask(`Rename this ${KINDS[thing.kind].noun}`, body, "Rename"))) return;
  await rename(thing, field.value);
  await listFiles();
}

function named(warning, things) {
  if (!things.length) return [];
  const names = things.map((thing) => `The ${KINDS[thing.kind].noun} “${thing.title}”`);
  const rest = names.splice(MOST_NAMED).length;
  const items = [...names, ...(rest ? [`and ${rest} more`] : [])].map((name) => element("li", {}, name));
  return [element("p", {}, warning), element("ul", { className: "warnings" }, ...items)];
}

async function askToDelete(thing) {
  const { made_from_it, within_it } = await get("kept/dependants", { path: thing.path });
  const { noun, stays = "Files that you added or changed stay." } = KINDS[thing.kind];
  const body = [
    element("p", { className: "muted" }, factsOf(thing)),
    element("p", {}, `This cannot be undone. ${thing.kind === "model" ? "" : stays}`),
    ...named("These are deleted with it:", within_it),
    ...named("These were made from it. They will still open, but cannot be made again:", made_from_it),
  ];
  if (!(await ask(`Delete the ${noun} “${thing.title}”?`, body, "Delete"))) return;
  await discard(thing, within_it);
  await listFiles(thing.path);
}

function redraw() {
  const words = byId("find-kept").value.toLowerCase().split(/\s+/).filter(Boolean);
  const isWanted = (thing) => {
    const text = `${thing.title} ${factsOf(thing)} ${thing.path}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
  for (const list of document.querySelectorAll("[data-kept]")) {
    const { kept: kind, most } = list.dataset;
    const all = keptOf(kind);
    const shown = most ? all.slice(0, most) : words.length ? all.filter(isWanted) : all;
    const rows = shown.map(row);
    if (most && all.length > most)
      rows.push(element("li", {}, element("a", { href: addressOf("saved") }, `All ${all.length}`)));
    refill(list, rows);
    list.closest("section").hidden = !rows.length;
    markOnShow(kind, onShow[kind]);
  }
  byId("nothing-kept").hidden = !!document.querySelector("#saved-page li");
}

export function setUpKeptLists() {
  byId("find-kept").oninput = redraw;
  onKept(redraw);
  onUnitsChange(redraw);
}
